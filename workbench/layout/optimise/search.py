"""Tries ever bolder edits, and keeps the most modest of those whose replayed workload is as cheap as any."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf

from workbench.cache.estimator import Estimator
from workbench.core.cause import Cause
from workbench.core.layout import Layout, Rate, Retention
from workbench.core.remark import Remark
from workbench.diagnose.loss import NOTABLE_TOKENS
from workbench.dialects.registry import FORMATS
from workbench.layout.inspection import Inspection, inspect
from workbench.layout.next_call.turns import last_turn
from workbench.layout.optimise.arrange import arrange_text, arrange_tools
from workbench.layout.optimise.draft import LayoutChange, LayoutDraft, Obstacle
from workbench.layout.optimise.placement import place_breakpoints, with_fewer_breakpoints
from workbench.layout.optimise.repairs import repair_breakpoints, steady_seen_cache_key, steady_tools
from workbench.layout.workload import WorkloadCost, replay

OptimiserStep = Callable[[LayoutDraft], None]
EVERY_STEP: Sequence[OptimiserStep] = (steady_seen_cache_key, steady_tools, arrange_tools, arrange_text)

_LEAST_GAIN = 0.002
"""A repair must save this share of the cost, and at least a token a call, to beat a more modest one."""
_LOGGED_CALLS, _DESCRIBED_CALLS = 60, 18
"""Each repair is tried on a sample of this size. Made-up calls are much alike, so fewer of them will do."""
_USUAL_REPLAYS = 12


@dataclass(frozen=True, eq=False)
class Optimisation:
    before: Inspection
    after: Inspection
    changes: tuple[Remark, ...]
    """Each is a `LayoutChange`. There are none when there is nothing to gain."""
    notes: tuple[Remark, ...]
    """Each is an `Obstacle`."""
    moved: frozenset[int]
    """The ids of the blocks that were moved, or that gave up lines."""

    @property
    def layout(self) -> Layout:
        return self.after.layout

    @cached_property
    def cost_before(self) -> WorkloadCost:
        return self.before.replayed

    @cached_property
    def cost_after(self) -> WorkloadCost:
        return self.before.replayed_as(self.layout)

    @property
    def saving(self) -> float | None:
        """Returns the dollars saved in 1,000 calls, or None without a price or if the request was rejected before."""
        before, after = self.cost_before, self.cost_after
        return (before.cost.input - after.cost.input) * 1000 / before.calls if before.cost and after.cost else None

    @property
    def saving_per_month(self) -> float | None:
        before, after = self.cost_before.per_month, self.cost_after.per_month
        return None if before is None or after is None else before - after


def optimise(
    estimator: Estimator,
    layout: Layout,
    sample: str | None = None,
    steps: Sequence[OptimiserStep] = EVERY_STEP,
    progress: Callable[[float], None] | None = None,
) -> Optimisation:
    """With no `steps`, only breakpoints change. `progress` is told the share that is done, and cancels by raising."""
    before = inspect(estimator, layout, sample)
    repaired = LayoutDraft.of(before)
    repair_breakpoints(repaired)
    after = _inspected(repaired) if repaired.changes else before
    changes, notes, moved = repaired.changes, repaired.notes, set[int]()
    while not after.rejected:
        best = _Search(after, steps, progress).best()
        after = _inspected(best) if best.changes else after
        changes, moved = changes + best.changes, moved | best.moved
        # In a layout that was not learned, a move can uncover more that is taken to change. Each round gains something.
        if not best.moved or layout.is_learned:
            notes += best.notes
            break
    refused_settings = (each for each in after.prompt.rejections if each.cause is Cause.SETTING)
    notes += [Remark(Obstacle.REJECTED, reason=each.reason) for each in refused_settings]
    if layout.request.body.get("instructions") and "instructions" not in after.layout.request.body:
        changes.append(Remark(LayoutChange.INSTRUCTIONS_TO_MESSAGE))
    return Optimisation(before, after, tuple(changes), tuple(dict.fromkeys(notes)), frozenset(moved))


class _Search:
    def __init__(
        self, start: Inspection, steps: Sequence[OptimiserStep], progress: Callable[[float], None] | None
    ) -> None:
        self._start, self._steps, self._progress = start, steps, progress
        self._untouched = LayoutDraft.of(start)
        self._expenses: dict[Layout, float] = {}

    def best(self) -> LayoutDraft:
        best, notes = self._untouched, list[Remark]()
        for arranged in self._arrangements():
            for draft in _placements(arranged):
                notes = draft.notes or notes
                if draft.changes and self._is_allowed(draft) and self._beats(draft, best):
                    best = draft
        best = self._thinned(best)
        return replace(best, notes=notes)

    def _arrangements(self) -> Iterator[LayoutDraft]:
        """Yields the layout after each step, and last with what changes on every call behind the last turn.

        Such text first stays in its role if a breakpoint can end the fixed text ahead of it. Otherwise it goes at once.
        """
        may_move = not self._start.layout.keeps_roles
        draft = replace(self._untouched.copy(), late=may_move and not self._start.prompt.policy.request_places_entries)
        yield draft
        for step in self._steps:
            done = len(draft.changes), len(draft.notes)
            step(draft := draft.copy())
            if (len(draft.changes), len(draft.notes)) != done:
                yield draft
        if may_move and not draft.late and Rate.CALL in self._untouched.rates.values():
            other = replace(self._untouched.copy(), late=True)
            for step in self._steps:
                step(other)
            if other.layout.outline.digests != draft.layout.outline.digests:
                yield other

    def _thinned(self, best: LayoutDraft) -> LayoutDraft:
        """Leaves out each new breakpoint that gains nothing, and each old one that costs more than it gains.

        An assumed workload is too little to go by, and a breakpoint that it finds idle costs next to nothing.
        In a template, though, each new one is a line in the user's file.
        """
        is_measured = self._start.layout.workload and not best.is_guess
        if not (is_measured or self._start.layout.keeps_roles):
            return best
        for block_id in reversed(best.layout.ids):
            if (fewer := with_fewer_breakpoints(best, block_id)) is None:
                continue
            is_new = len(fewer.changes) < len(best.changes)
            if not self._is_cheaper(best, fewer) if is_new else is_measured and self._is_cheaper(fewer, best):
                best = fewer
        return best

    def _beats(self, draft: LayoutDraft, best: LayoutDraft) -> bool:
        return self._is_cheaper(draft, best) or (not self._is_cheaper(best, draft) and self._wins_back(draft, best))

    def _is_cheaper(self, draft: LayoutDraft, other: LayoutDraft) -> bool:
        expense = self._expense(draft)
        return expense + max(1, _LEAST_GAIN * expense) < self._expense(other)

    def _wins_back(self, draft: LayoutDraft, best: LayoutDraft) -> bool:
        """Says whether a new day, user or conversation reads much more, which hardly shows in an assumed workload."""
        slower = {source.rate for source in self._start.call.sources} - {Rate.CALL}
        if self._start.layout.workload or not slower:
            return False
        new, old = _inspected(draft), _inspected(best)
        return any(read_after(new, rate) - read_after(old, rate) >= NOTABLE_TOKENS for rate in slower)

    def _expense(self, draft: LayoutDraft) -> float:
        if draft.layout not in self._expenses:
            start, layout = self._start, replace(draft.layout, grows=self._start.call.grows)
            size = _LOGGED_CALLS if layout.workload and layout.workload.calls else _DESCRIBED_CALLS
            cost = replay(start.estimator, layout, size, start.sample, self._tell)
            # The log shows that the provider took the calls as they were, whatever our rules say.
            self._expenses[draft.layout] = inf if cost.rejected and draft.changes else cost.expense
        return self._expenses[draft.layout]

    def _tell(self) -> None:
        if self._progress:
            self._progress(min(1, len(self._expenses) / _USUAL_REPLAYS))

    def _is_allowed(self, draft: LayoutDraft) -> bool:
        old, new = self._start.layout, draft.layout
        if draft.is_guess and _count_markers(new) < _count_markers(old):
            return False
        # A stored conversation keeps its messages but not its instructions, so they would pile up.
        is_stored = FORMATS[old.request.dialect].continues_on_server(old.request.body)
        return not is_stored or old.request.body.get("instructions") == new.request.body.get("instructions")


def _placements(draft: LayoutDraft) -> Iterator[LayoutDraft]:
    """Yields the draft with each way of placing its breakpoints that differs from the ones before."""
    if draft.layout.retention is Retention.NONE:
        yield replace(draft, notes=[*draft.notes, Remark(Obstacle.NO_RETENTION)])
        return
    seen = []
    # Only a workload can show that a conversation's calls are too few or too far apart to be worth caching.
    is_measured = draft.layout.workload and not draft.is_guess
    ways = [(True, False), *([(False, False)] if is_measured else [])]
    if is_measured and draft.start.call.grows and _has_wrapper(draft):
        ways.append((True, True))
    for rolling, in_wrapper in ways:
        place_breakpoints(placed := draft.copy(), rolling, in_wrapper)
        if placed.layout.request.body not in seen:
            seen.append(placed.layout.request.body)
            yield placed


def _has_wrapper(draft: LayoutDraft) -> bool:
    """Returns whether the last turn has several blocks, of which the first never changes."""
    turn = last_turn(draft.layout.outline)
    return len(turn) > 1 and draft.rate(turn.start) is Rate.NEVER


def read_after(inspection: Inspection, rate: Rate) -> int:
    """Returns what the first call reads on which everything of this rate has changed."""
    if rate is not Rate.CALL:
        inspection = inspect(inspection.estimator, inspection.layout, inspection.sample, rate)
    return inspection.usage.read or 0


def _count_markers(layout: Layout) -> int:
    return sum(len(layout.outline.blocks[index].markers) for index in layout.outline.notable)


def _inspected(draft: LayoutDraft) -> Inspection:
    """A moved marker can change what the request looks like, but not what kind of conversation it is."""
    start = draft.start
    result = inspect(start.estimator, draft.layout, start.sample)
    if result.call.grows == start.call.grows:
        return result
    return inspect(start.estimator, replace(draft.layout, grows=start.call.grows), start.sample)
