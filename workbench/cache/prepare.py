"""Joins a request, its provider's rules and its token counts into what the simulator reads."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from operator import attrgetter
from typing import TYPE_CHECKING

from workbench.cache.keep_alive import kept_alive
from workbench.cache.policies import policy_for
from workbench.cache.prompt import CacheDoubt, Counts, Prompt
from workbench.cache.rejections import find_rejections
from workbench.cache.settings import (
    is_deferred,
    is_web_tool,
    read_settings,
    section_seeds,
    stated,
    undocumented_settings,
)
from workbench.cache.unknown_fields import unknown_fields
from workbench.core.block import Block, Kind, Outline, Role, Section
from workbench.core.remark import Remark
from workbench.core.request import Request
from workbench.core.rules import Binding, Rules
from workbench.core.text import common_prefix_length
from workbench.core.tree import get
from workbench.dialects.base import is_cache_point
from workbench.dialects.registry import FORMATS
from workbench.dialects.split import split

if TYPE_CHECKING:
    from workbench.cache.estimator import Estimator


def build_prompt(estimator: "Estimator", outline: Outline, rules: Rules, similar: Prompt | None = None) -> Prompt:
    """A few passes over the blocks are enough, since they bring their digests and their counts are remembered.

    The keys and sizes of the blocks with which `similar` also starts are copied from it.
    """
    request = outline.request
    unseen = unseen_blocks(outline, rules)
    counts = estimator.count(outline, rules, unseen)
    settings = read_settings(outline, rules)
    seeds = section_seeds(settings)
    root = hash((rules.provider, seeds[Section.TOOLS]))
    held = _held(estimator, request, rules)
    is_alike = similar and (similar.root, similar.seeds, similar.held) == (root, seeds, held or 0)
    if similar and is_alike and (same := _same_start(similar, outline, unseen, counts)):
        keys = [
            *similar.keys[: same - 1],
            *_chained(similar.keys[same - 1], outline, unseen, range(same, len(outline.blocks))),
        ]
        ends = [*similar.ends[: same - 1], *accumulate(counts.blocks[same:], initial=similar.ends[same - 1])]
    else:
        keys, ends = _keys(outline, unseen, root, seeds), _ends(outline, counts, held or 0)
    policy = policy_for(rules)
    breakpoints = policy.breakpoints(outline, unseen)
    reach, doubtful_reach = policy.reach(outline, unseen, breakpoints)
    return Prompt(
        estimator=estimator,
        outline=outline,
        rules=rules,
        policy=policy,
        counts=counts,
        unseen=unseen,
        settings=settings,
        undocumented=undocumented_settings(outline, rules) | unknown_fields(outline, rules),
        seeds=seeds,
        root=root,
        keys=keys,
        ends=ends,
        tokens=(held or 0) + counts.total,
        lifetime=kept_alive(request.body, rules) or policy.request_lifetime(outline),
        breakpoints=breakpoints,
        reach=tuple(sorted(reach, reverse=True)),
        doubtful_reach=tuple(sorted(doubtful_reach - reach, reverse=True)),
        stores=policy.stores(outline, breakpoints),
        held=held or 0,
        bound_until=_bound_until(outline, rules),
        rejections=find_rejections(outline, rules, unseen, breakpoints),
        unknown_state=tuple(_unknown_state(outline, held)),
    )


def unseen_blocks(outline: Outline, rules: Rules) -> frozenset[int]:
    """Returns the blocks that are in the body but that the provider leaves out of the prompt."""
    blocks, unseen = outline.blocks, set[int]()
    stripped_before = 0 if _keeps_thinking(outline.request, rules) else _last(outline, attrgetter("is_question"))
    for index in outline.notable:
        block = blocks[index]
        if block.kind is Kind.TOOL:
            if is_deferred(block) or ("web_tools" in rules.settings and is_web_tool(block)):
                unseen.add(index)
        elif is_cache_point(block.value) or (block.kind is Kind.THINKING and index < stripped_before):
            unseen.add(index)
        elif block.fields and block.fields[0].name == "clear_at" and index < _last(outline, _is_from_user):
            unseen.update(outline.siblings(index))
    if rules.stripped_block and (system := outline.section(Section.SYSTEM)):
        text = blocks[system.start].text or ""
        if text.startswith(rules.stripped_block) and "\n" not in text.rstrip():
            unseen.add(system.start)
    return frozenset(unseen)


def _keeps_thinking(request: Request, rules: Rules) -> bool:
    context = stated(request, "reasoning_context")[0]
    return bool(context == "all_turns" or (rules.keeps_thinking and context != "current_turn"))


def _last(outline: Outline, test: Callable[[Block], bool]) -> int:
    blocks = outline.blocks
    return next((index for index in reversed(range(len(blocks))) if test(blocks[index])), 0)


def _is_from_user(block: Block) -> bool:
    return block.role is Role.USER and bool(block.fields)


def _keys(outline: Outline, unseen: frozenset[int], root: int, seeds: Sequence[int]) -> list[int]:
    key, keys = root, []
    for section in Section:
        if section is not Section.TOOLS:
            key = hash((key, seeds[section]))
        chained = _chained(key, outline, unseen, outline.section(section))
        key = chained[-1]
        keys += chained[1:]
    return keys


def _chained(key: int, outline: Outline, unseen: frozenset[int], span: range) -> list[int]:
    """Returns `key`, and then the key of the prefix through each of these blocks."""
    keys = [key]
    for index, digest in enumerate(outline.digests[span.start : span.stop], span.start):
        if index not in unseen:
            key = hash((key, digest))
        keys.append(key)
    return keys


def _same_start(similar: Prompt, outline: Outline, unseen: frozenset[int], counts: Counts) -> int:
    """Returns how many blocks start both prompts alike, or 0 if they part ahead of their messages."""
    messages = outline.section(Section.MESSAGES).start
    if similar.counts.hidden != counts.hidden or any(
        similar.outline.section(section).start != outline.section(section).start for section in Section
    ):
        return 0
    same = min(
        common_prefix_length(similar.outline.digests, outline.digests),
        common_prefix_length(similar.counts.blocks, counts.blocks),
        *(similar.unseen ^ unseen),
    )
    return same if same > messages else 0


def _ends(outline: Outline, counts: Counts, held: int) -> list[int]:
    sizes = list(counts.blocks)
    for section in Section:
        if (start := outline.section(section).start) < len(sizes):
            sizes[start] += counts.hidden[section]
    return list(accumulate(sizes, initial=held))[1:]


def _held(estimator: "Estimator", request: Request, rules: Rules) -> int | None:
    """Returns the size of the explicit cache that the request names: 0 if it names none, None if that is unknown."""
    if not stated(request, "cached_content")[0]:
        return 0
    reported = get(request.cached_content, ("usageMetadata", "totalTokenCount"))
    if type(reported) is int and reported >= 0:
        return reported
    created = get(request.cached_content, ("request",))
    if not isinstance(created, dict):
        return None
    return sum(estimator.count(split(Request(request.dialect, created)), rules).blocks)


def _unknown_state(outline: Outline, held: int | None) -> Iterator[Remark]:
    for path in FORMATS[outline.request.dialect].state_paths:
        if get(outline.request.body, path):
            yield Remark(CacheDoubt.SERVER_STATE, key=path[0])
    if any(outline.blocks[index].name == "item_reference" for index in outline.notable):
        yield Remark(CacheDoubt.SERVER_STATE, key="item_reference")
    if held is None:
        yield Remark(CacheDoubt.UNKNOWN_EXPLICIT_CACHE)


def _bound_until(outline: Outline, rules: Rules) -> int | None:
    on_mismatch = get(outline.request.body, ("thinking", "block_binding", "prefix_mismatch_behavior"))
    if rules.bound_thinking is Binding.NOBODY or on_mismatch == "drop_block":
        return None
    return max((index for index in outline.notable if outline.blocks[index].kind is Kind.THINKING), default=None)
