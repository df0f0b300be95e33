"""Where a request writes cache entries, and where it looks for them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from workbench.cache.prompt import Breakpoint, Origin
from workbench.core.block import Kind, Outline, Role, Section
from workbench.core.rules import Lifetime, Matching, Rules
from workbench.core.tree import get
from workbench.dialects.markers import MODE_PATH, OLD_TTL_PATH, TTL_PATH
from workbench.dialects.split import FORMATS

_LIFETIME_PATHS = (TTL_PATH, OLD_TTL_PATH)
# OpenAI's guide looks up the first 2 and latest 50 markers; its SDK says the latest 80 breakpoints.
_FIRST_MARKERS, _LATEST_MARKERS, _SDK_LATEST = 2, 50, 80
# One outside test of Claude saw a hit just past the documented lookback.
_DISPUTED_POSITIONS = 2


def request_lifetime(outline: Outline, rules: Rules) -> Lifetime:
    paths = _LIFETIME_PATHS if rules.matching is Matching.BREAKPOINTS else (*_LIFETIME_PATHS, ("cache_control", "ttl"))
    named = [rules.lifetime(name) for path in paths if (name := get(outline.request.body, path)) is not None]
    return next(filter(None, named), rules.lifetime() or rules.lifetimes[0])


def is_explicit_mode(outline: Outline) -> bool:
    return bool(get(outline.request.body, MODE_PATH) == "explicit")


def counts_marker(outline: Outline, rules: Rules, key: str) -> bool:
    """Whether the provider honours this marker in this dialect."""
    return key in rules.marker_keys and key in FORMATS[outline.request.dialect].marker_keys


def find_breakpoints(outline: Outline, rules: Rules, unseen: frozenset[int]) -> tuple[Breakpoint, ...]:
    """In cache order, with the markers that the provider ignores."""
    default, by_breakpoints = request_lifetime(outline, rules), rules.matching is Matching.BREAKPOINTS
    found = [
        Breakpoint(
            index,
            (rules.lifetime(marker.ttl) if marker.ttl is not None else None) or default,
            Origin.EXPLICIT,
            outline.group_path(index) + marker.path,
            writes=by_breakpoints and counts_marker(outline, rules, marker.key),
        )
        for index in outline.notable
        for marker in outline.blocks[index].markers
    ]
    if not by_breakpoints:
        return tuple(found)
    marked = {point.index for point in found if point.writes}
    found += [point for point in _unmarked(outline, rules, unseen, default) if point.index not in marked]
    found.sort(key=lambda point: point.index)
    if rules.surplus_rejected:
        return tuple(found)
    explicit = [point for point in found if point.writes and point.origin is Origin.EXPLICIT]
    room = rules.max_breakpoints - sum(point.origin is not Origin.EXPLICIT for point in found)
    surplus = set(explicit[: max(0, len(explicit) - room)])
    return tuple(replace(point, writes=False) if point in surplus else point for point in found)


def automatic_index(outline: Outline, unseen: frozenset[int]) -> int | None:
    """The last block that can take a marker."""
    wire, blocks = FORMATS[outline.request.dialect], outline.blocks
    eligible = (
        index
        for index in reversed(range(len(blocks)))
        if index not in unseen and not wire.cannot_mark(blocks[index], "cache_control")
    )
    return next(eligible, None)


def find_reach(
    outline: Outline, rules: Rules, unseen: frozenset[int], breakpoints: Sequence[Breakpoint]
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The blocks at which entries are looked up, and those at which only some sources say so. Last first."""
    sure: set[int] = set()
    disputed: set[int] = set()
    if rules.implicit:
        markers = [point.index for point in breakpoints if point.origin is Origin.EXPLICIT]
        sure.update(markers[:_FIRST_MARKERS], markers[-_LATEST_MARKERS:])
        disputed.update(markers[-_SDK_LATEST:])
        if not is_explicit_mode(outline):
            ends = list(islice(message_ends(outline), _SDK_LATEST))
            sure.update(ends[: rules.lookback + 1], _opening_end(outline))
            disputed.update(ends)
    else:
        for point in breakpoints:
            if point.writes:
                for position, index in _positions_back(outline, rules, unseen, point.index):
                    (sure if position < rules.lookback else disputed).add(index)
    return tuple(sorted(sure, reverse=True)), tuple(sorted(disputed - sure, reverse=True))


def message_ends(outline: Outline) -> Iterator[int]:
    """OpenAI's eligible messages, last first: a user's, the last tool result of a run, the opening developer run."""
    blocks = outline.blocks
    for index in reversed(outline.section(Section.MESSAGES)):
        block = blocks[index]
        if block.role is not Role.USER or index != outline.siblings(index)[-1]:
            continue
        in_run = block.kind is Kind.TOOL_RESULT and index + 1 < len(blocks) and blocks[index + 1].kind is block.kind
        if not in_run:
            yield index
    yield from _opening_end(outline)


def _opening_end(outline: Outline) -> list[int]:
    return [index for index in outline.section(Section.SYSTEM)[-1:] if outline.group_path(index) != ("instructions",)]


def _unmarked(outline: Outline, rules: Rules, unseen: frozenset[int], default: Lifetime) -> Iterator[Breakpoint]:
    """The breakpoints that no marker on a block asks for."""
    control = outline.request.body.get("cache_control")
    if rules.automatic and isinstance(control, dict) and (last := automatic_index(outline, unseen)) is not None:
        yield Breakpoint(last, rules.lifetime(control.get("ttl")) or default, Origin.AUTOMATIC, ("cache_control",))
    placed: list[int] = []
    if rules.implicit and not is_explicit_mode(outline):
        placed = list(islice(message_ends(outline), 1))
    elif rules.places_own:
        questions = (
            index
            for index in message_ends(outline)
            if outline.blocks[index].section is Section.MESSAGES and outline.blocks[index].kind is not Kind.TOOL_RESULT
        )
        placed = [*outline.section(Section.SYSTEM)[-1:], *islice(questions, 1, 2)]
    for index in placed:
        yield Breakpoint(index, default, Origin.IMPLICIT, None)


def _positions_back(outline: Outline, rules: Rules, unseen: frozenset[int], start: int) -> Iterator[tuple[int, int]]:
    """Each block that a marker can look back to, with its distance in positions."""
    yield 0, start
    position, previous = 0, outline.blocks[start].kind
    for index in reversed(range(start)):
        kind = outline.blocks[index].kind
        same_run = rules.tool_runs_count_once and kind is previous and kind in (Kind.TOOL_CALL, Kind.TOOL_RESULT)
        if index not in unseen:
            position, previous = position + (not same_run), kind
        if position >= rules.lookback + _DISPUTED_POSITIONS:
            return
        yield position, index
