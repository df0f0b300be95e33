"""The calls to replay, each of which can be had as any rewrite of it would send it."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from typing import TypeAlias

from workbench.analysis.traffic import CallReport
from workbench.analysis.traffic.outlines import Outlines
from workbench.cache.prepare import prepare
from workbench.cache.prompt import Prompt
from workbench.core.block import Outline, Section
from workbench.core.errors import WorkbenchError
from workbench.core.figures import plural
from workbench.core.layout import Layout
from workbench.core.usage import Usage

Rewrite: TypeAlias = Callable[[Layout], Layout]
"""May raise `Refused`."""


def unchanged(layout: Layout) -> Layout:
    return layout


@dataclass(frozen=True)
class Turn:
    under: Callable[[Rewrite], Prompt]
    seconds: float
    lane: Hashable = None
    """Calls that build on each other: a conversation, or single questions behind one system prompt."""
    scope: str = ""
    time: datetime | None = None
    observed: Usage | None = None


@dataclass(frozen=True)
class Workload:
    description: str
    count: int
    turns: Callable[[], Iterator[Turn]]
    """In the order of time. A rewrite that is asked of one turn must be asked of all."""
    pair: Callable[[], Iterator[Turn]]
    """A typical call, and the one that follows it."""
    typical: Layout
    period: float | None = None
    """For a pattern, which goes on for ever: the seconds that its calls stand for."""
    billed: float | None = None
    """For a log: what its own usage cost."""
    notes: tuple[str, ...] = ()


def from_log(reports: Sequence[CallReport]) -> Workload:
    whole = [each for each in reports if _is_replayable(each)]
    if not whole:
        raise WorkbenchError("this log holds no whole request that was answered, so it cannot be replayed")
    priced = [each for each in whole if each.cost or each.predicted_cost] or whole
    log = _Log(sorted(priced, key=lambda report: report.seconds))
    notes = (
        (len(reports) - len(whole), "that failed, ran in a batch, or whose whole request is not in the log"),
        (len(whole) - len(priced), "with no known price"),
    )
    costs = [each.cost.total for each in priced if each.cost and not each.context.simulated]
    untimed = () if any(each.call.time for each in priced) else ("The log has no times, so no entry ever expires.",)
    return Workload(
        f"{plural(len(priced), 'call')} of the log",
        len(priced),
        lambda: map(log.turn, log.reports),
        lambda: map(log.turn, log.pair),
        log.layout(log.pair[-1]),
        billed=sum(costs) if len(costs) == len(priced) else None,
        notes=(*[f"Left out: {plural(count, 'call')} {why}." for count, why in notes if count], *untimed),
    )


def _is_replayable(report: CallReport) -> bool:
    return bool(report.call.request and report.predicted) and not (report.call.failed or report.context.rebuilt)


class _Log:
    def __init__(self, reports: Sequence[CallReport]) -> None:
        self.reports = reports
        self._outlines = Outlines()
        self._lengths = Counter(report.conversation for report in reports)
        self.pair = _typical_pair(reports)

    def layout(self, report: CallReport) -> Layout:
        assert report.call.request
        layout = Layout.of(self._outlines.of(report.call.request))
        # The log knows what the shape of one request can only suggest.
        return replace(layout, grows=True) if self._lengths[report.conversation] > 1 else layout

    def turn(self, report: CallReport) -> Turn:
        layout, call, prepared = self.layout(report), report.call, cache(prepare)
        lane = report.conversation if layout.grows else _head(layout.outline)
        under = cache(lambda rewrite: prepared(rewrite(layout).outline))
        return Turn(under, report.seconds, (call.scope, report.rules, lane), call.scope, call.time, call.observed)


def _head(outline: Outline) -> tuple[int, ...]:
    return tuple(block.digest for block in outline.blocks[: outline.section(Section.MESSAGES).start])


def _typical_pair(reports: Sequence[CallReport]) -> Sequence[CallReport]:
    """The call of median size among those that follow another, or else among all, sent twice."""
    by_index = {report.index: report for report in reports}
    pairs = [(by_index[each.earlier], each) for each in reports if each.earlier in by_index]
    pairs = pairs or [(each, each) for each in reports]
    pairs.sort(key=lambda pair: (pair[1].predicted and pair[1].predicted.input) or 0)
    return pairs[len(pairs) // 2]
