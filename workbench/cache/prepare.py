"""Joins a request, its provider's rules and its token counts into what the simulator reads."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from operator import attrgetter

from workbench.cache import tokens
from workbench.cache.breakpoints import find_breakpoints, find_reach, request_lifetime
from workbench.cache.prompt import Counts, Prompt
from workbench.cache.rejections import find_rejections
from workbench.cache.rulebook import rules_for
from workbench.cache.settings import is_web_tool, read_settings, section_seeds
from workbench.core.block import Kind, Outline, Role, Section
from workbench.core.request import Request
from workbench.core.rules import Binding, Matching, Rules
from workbench.core.tree import get
from workbench.dialects.base import is_cache_point
from workbench.dialects.split import split

_SERVER_STATE = {
    "previous_response_id": "the earlier response's history",
    "conversation": "the conversation's history",
    "prompt": "the stored prompt",
    "container": "the container's state",
}


def prepare(outline: Outline, rules: Rules | None = None) -> Prompt:
    """Costs a few list passes: digests come with the blocks, and token counts are remembered."""
    request = outline.request
    rules = rules or rules_for(request, marked=any(map(attrgetter("markers"), outline.blocks)))
    unseen = unseen_blocks(outline, rules)
    counts = tokens.count(outline, rules, unseen)
    settings = read_settings(outline, rules)
    seeds = section_seeds(settings)
    root = hash((rules.provider, seeds[Section.TOOLS]))
    held = _held(request, rules)
    ends = _ends(outline, counts, held or 0)
    breakpoints = find_breakpoints(outline, rules, unseen)
    by_breakpoints = rules.matching is Matching.BREAKPOINTS
    reach, doubtful_reach = find_reach(outline, rules, unseen, breakpoints) if by_breakpoints else ((), ())
    return Prompt(
        outline=outline,
        rules=rules,
        counts=counts,
        unseen=unseen,
        settings=settings,
        root=root,
        keys=_keys(outline, unseen, root, seeds),
        ends=ends,
        tokens=(held or 0) + counts.total,
        lifetime=request_lifetime(outline, rules),
        breakpoints=breakpoints,
        reach=reach,
        doubtful_reach=doubtful_reach,
        stores=any(point.writes for point in breakpoints) if by_breakpoints else _stores_prefix(request, rules),
        held=held or 0,
        bound_until=_bound_until(outline, rules),
        rejections=find_rejections(outline, rules, unseen, breakpoints),
        unknown_state=tuple(_unknown_state(request, held)),
    )


def unseen_blocks(outline: Outline, rules: Rules) -> frozenset[int]:
    return frozenset(_unseen(outline, rules))


def _unseen(outline: Outline, rules: Rules) -> Iterator[int]:
    blocks, text = outline.blocks, Kind.TEXT
    for index in outline.section(Section.TOOLS):
        if get(blocks[index].value, ("defer_loading",)) or (
            "web_tools" in rules.settings and is_web_tool(blocks[index])
        ):
            yield index
    asked = (index for index in reversed(range(len(blocks))) if _is_question(outline, index))
    last_question = next(asked, 0)
    for index, block in enumerate(blocks):
        if block.kind is text and len(block.fields) == 1:
            continue
        if block.kind is Kind.THINKING:
            if not rules.keeps_thinking and index < last_question:
                yield index
        elif not block.fields:
            if is_cache_point(block.value):
                yield index
        elif block.fields[0].name == "clear_at" and index < last_question:
            yield from outline.siblings(index)


def _is_question(outline: Outline, index: int) -> bool:
    block = outline.blocks[index]
    return block.role is Role.USER and block.kind is not Kind.TOOL_RESULT and bool(block.fields)


def _keys(outline: Outline, unseen: frozenset[int], key: int, seeds: Sequence[int]) -> list[int]:
    keys: list[int] = []
    for section in Section:
        span = outline.section(section)
        if section is not Section.TOOLS:
            key = hash((key, seeds[section]))
        for index, block in enumerate(outline.blocks[span.start : span.stop], span.start):
            if index not in unseen:
                key = hash((key, block.digest))
            keys.append(key)
    return keys


def _ends(outline: Outline, counts: Counts, held: int) -> list[int]:
    sizes = list(counts.blocks)
    for section in Section:
        if (start := outline.section(section).start) < len(sizes):
            sizes[start] += counts.hidden[section]
    return list(accumulate(sizes, initial=held))[1:]


def _stores_prefix(request: Request, rules: Rules) -> bool:
    body = request.body
    switched_off = "OFF" in (get(body, ("cacheControl", "mode")), get(body, ("cache_control", "mode")))
    # Kimi's Messages dialect matches by prefix, but writes only when asked to.
    unasked = rules.automatic is True and not body.get("cache_control")
    return rules.matching is not Matching.NONE and not (switched_off or unasked or body.get("cache_prompt") is False)


def _held(request: Request, rules: Rules) -> int | None:
    """The size of the explicit cache that the request names: 0 for none, None when it is not known."""
    if not (request.body.get("cachedContent") or request.body.get("cached_content")):
        return 0
    reported = get(request.cached_content, ("usageMetadata", "totalTokenCount"))
    if isinstance(reported, int):
        return reported
    created = get(request.cached_content, ("request",))
    return (
        sum(tokens.count(split(Request(request.dialect, created)), rules).blocks) if isinstance(created, dict) else None
    )


def _unknown_state(request: Request, held: int | None) -> Iterator[str]:
    body: Mapping[str, object] = request.body
    for key, state in _SERVER_STATE.items():
        if body.get(key):
            yield f"The request names {key}, and {state} is not in the body."
    if held is None:
        yield "The request names a cachedContent whose size and expiry are not in the body."


def _bound_until(outline: Outline, rules: Rules) -> int | None:
    on_mismatch = get(outline.request.body, ("thinking", "block_binding", "prefix_mismatch_behavior"))
    if rules.bound_thinking is Binding.NOBODY or on_mismatch == "drop_block":
        return None
    thinking = Kind.THINKING
    return max([index for index, block in enumerate(outline.blocks) if block.kind is thinking], default=None)
