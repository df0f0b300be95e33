"""Gives the calls that the scenarios are replayed on: those of a log, or those of one layout's workload."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from enum import Enum, auto
from functools import cache, partial
from typing import NamedTuple, TypeAlias

from workbench.cache.calibration import Calibration
from workbench.cache.estimator import Estimator
from workbench.cache.prices import fee_for, token_cost
from workbench.cache.prompt import Prompt
from workbench.core.durations import DAY, MINUTE, daily_calls
from workbench.core.errors import WorkbenchError
from workbench.core.layout import Layout, Rate, Workload
from workbench.core.remark import Remark
from workbench.core.rules import Rules
from workbench.core.usage import Usage
from workbench.layout.learning import LearnedPrompt, learn
from workbench.layout.next_call import call_series, next_call
from workbench.layout.workload import LogSender, WorkloadCall, calls_of, workload_of
from workbench.layout.workload.arrivals import LONGEST_CONVERSATION
from workbench.layout.workload.calls import arrivals_of, has_logged_calls
from workbench.traffic import CallReport
from workbench.traffic.predecessors import Outlines, head_of

Edit: TypeAlias = Callable[[Layout], Layout]
"""An edit may raise `Refused`."""

# A call may read this many times the prediction merely because the token estimate is off.
_FORESEEN = 1.1


def unchanged(layout: Layout) -> Layout:
    return layout


class CallEdits(NamedTuple):
    """How a scenario changes the calls."""

    repair: Edit = unchanged
    """This edits the layout of each prompt."""
    then: Edit = unchanged
    """This edits what each call asks for, such as its retention or model."""


class WhatIfRemark(Enum):
    """The kinds of remark that describe a workload, or that qualify its replay."""

    LOG = auto()
    STEADY = auto()
    BURSTS = auto()
    DESCRIBED = auto()
    EXTRAPOLATED = auto()
    FIRST_CALLS = auto()
    NOT_REPLAYABLE = auto()
    UNPRICED = auto()
    NO_TIMES = auto()
    ALREADY_WARM = auto()
    NO_REPLIES = auto()
    GROWS = auto()
    UNKNOWN_MODEL = auto()
    REJECTED = auto()
    REFUSED = auto()
    LEFT_UNCHANGED = auto()
    NOTHING_TO_PRUNE = auto()
    TOO_MANY_BEATS = auto()


@dataclass(frozen=True)
class ScenarioCall:
    rewritten: Callable[[CallEdits], Prompt]
    seconds: float
    series: Hashable = None
    """Calls with the same value build on each other: a conversation, or single questions behind one system prompt."""
    scope: str = ""
    time: datetime | None = None
    observed: Usage | None = None
    billed_by: Rules | None = None
    """The rules of the model that answered."""
    warm_share: float = 0
    """The share of its input that it read, where the log's other calls do not account for that."""
    weight: float = 1
    """It stands for this many calls of a long pattern."""
    reply_tokens: int | None = None

    @property
    def original(self) -> Prompt:
        return self.rewritten(CallEdits())

    @property
    def calibration(self) -> Calibration:
        """Every rewrite of the call is corrected by as much as the log shows the original's estimate to be off."""
        return Calibration.of(self.original, self.observed.input if self.observed else None)


@dataclass(frozen=True)
class ScenarioCalls:
    estimator: Estimator
    description: Remark
    count: int
    """This many calls are sent, though they may stand for more."""
    calls: Callable[[], Iterator[ScenarioCall]]
    """Gives the calls in the order of time. A rewrite that is asked of one call must be asked of them all."""
    typical_pair: Callable[[], Iterator[ScenarioCall]]
    """Gives a typical call, and the one that follows it."""
    typical: Layout
    calls_per_day: float | None
    """It is None for a log whose times say nothing of a day."""
    endless: bool = False
    """The calls come by the clock, for ever."""
    billed: float | None = None
    """What a log's own usage cost, without the fees of tools and gateways."""
    notes: tuple[Remark, ...] = ()


def from_layout(estimator: Estimator, layout: Layout, sample: str | None = None) -> ScenarioCalls:
    first, workload = next_call(estimator, layout, sample), workload_of(estimator, layout)
    if rejections := estimator.prepare(first.first).rejections:
        raise WorkbenchError(Remark(WhatIfRemark.REJECTED, reason=rejections[0].reason))
    # A rewrite moves markers, from which the kind of conversation would otherwise be inferred anew.
    layout = replace(layout, grows=first.grows, workload=workload)
    notes = list(_workload_notes(workload, first.grows))
    if has_logged_calls(layout):
        description, count = Remark(WhatIfRemark.LOG, calls=len(workload.calls)), len(workload.calls)
    else:
        description, count = _description(workload), len(arrivals_of(workload, first.grows))

    def pair(edited: Layout) -> Iterator[WorkloadCall]:
        return (WorkloadCall(each, 0) for each in call_series(estimator, edited, [Rate.CALL], sample))

    return ScenarioCalls(
        estimator,
        description,
        count,
        lambda: _in_step(estimator, layout, partial(calls_of, estimator, sample=sample)),
        lambda: _in_step(estimator, layout, pair),
        layout,
        workload.calls_per_day,
        endless=workload.schedule is not None,
        notes=tuple(notes),
    )


def _description(workload: Workload) -> Remark:
    if schedule := workload.schedule:
        return Remark(WhatIfRemark.STEADY if schedule.burst == 1 else WhatIfRemark.BURSTS, **asdict(schedule))
    return Remark(WhatIfRemark.DESCRIBED, calls=workload.calls_per_day, users=workload.users, turns=workload.turns)


def _workload_notes(workload: Workload, grows: bool) -> Iterator[Remark]:
    if not workload.reply_tokens:
        yield Remark(WhatIfRemark.NO_REPLIES)
    if grows and workload.schedule:
        yield Remark(WhatIfRemark.GROWS, turns=LONGEST_CONVERSATION)
    if workload.log_seconds and workload.log_seconds < DAY:
        yield Remark(WhatIfRemark.EXTRAPOLATED, seconds=workload.log_seconds)


def _in_step(
    estimator: Estimator, layout: Layout, calls: Callable[[Layout], Iterator[WorkloadCall]]
) -> Iterator[ScenarioCall]:
    """Goes through the calls of the layout and of each rewrite of it together."""
    assert layout.workload
    each_call = has_logged_calls(layout)

    @cache
    def series(rewrite: CallEdits) -> Iterator[WorkloadCall]:
        repaired = rewrite.repair(layout)
        return calls(repaired if each_call else rewrite.then(repaired))

    def prompt(own: WorkloadCall, rewrite: CallEdits) -> Prompt:
        outline = (own if rewrite == CallEdits() else next(series(rewrite))).outline
        if each_call:
            outline = rewrite.then(replace(Layout.of(outline), grows=layout.grows)).outline
        return estimator.prepare(outline)

    for call in calls(layout):
        replies = layout.workload.reply_tokens
        yield ScenarioCall(
            cache(partial(prompt, call)), call.seconds, scope=call.scope, weight=call.weight, reply_tokens=replies
        )


def from_log(
    estimator: Estimator, reports: Sequence[CallReport], progress: Callable[[float], None] | None = None
) -> ScenarioCalls:
    """`progress` is told the share of the log's prompts that has been learned, and cancels by raising."""
    whole = [each for each in reports if _is_replayable(each)]
    if not whole:
        raise WorkbenchError("this log holds no whole request that was answered, so it cannot be replayed")
    priced = [each for each in whole if each.cost] or whole
    timeline = sorted(priced, key=lambda report: report.seconds)
    log = _LoggedCalls(estimator, timeline, learn(estimator, reports, "the log", progress))
    pair, seconds = _typical_pair(timeline), timeline[-1].seconds - timeline[0].seconds
    bills = [bill for bill in map(_billed, priced) if bill is not None]
    notes = list(_notes(priced, unfit=len(reports) - len(whole), unpriced=len(whole) - len(priced)))
    if MINUTE <= seconds < DAY:
        notes.append(Remark(WhatIfRemark.EXTRAPOLATED, seconds=seconds))
    return ScenarioCalls(
        estimator,
        Remark(WhatIfRemark.LOG, calls=len(priced)),
        len(priced),
        lambda: map(log.call, timeline),
        lambda: map(log.call, pair),
        log.layout(pair[-1]),
        daily_calls(len(priced), seconds),
        billed=sum(bills) if len(bills) == len(priced) else None,
        notes=tuple(notes),
    )


def _billed(report: CallReport) -> float | None:
    """Leaves out the fees of tools and gateways, as a replay does, or they would pass for an error of the replay."""
    call = report.call
    if call.observed is None or call.cost_unknown or report.context.simulated:
        return None
    cost = token_cost(call.observed, report.billed_by, call.request, call.time)
    return cost.total + (fee_for(report.billed_by, "request", call.time) or 0) if cost else None


def _notes(replayed: Sequence[CallReport], unfit: int, unpriced: int) -> Iterator[Remark]:
    if unfit:
        yield Remark(WhatIfRemark.NOT_REPLAYABLE, calls=unfit)
    if unpriced:
        yield Remark(WhatIfRemark.UNPRICED, calls=unpriced)
    if not any(each.call.time for each in replayed):
        yield Remark(WhatIfRemark.NO_TIMES)
    if warm := sum(_warm_share(each) > 0 for each in replayed):
        yield Remark(WhatIfRemark.ALREADY_WARM, calls=warm)


def _warm_share(report: CallReport) -> float:
    """Returns the share of its input that a call read, if that is more than the replay predicts, or else 0.

    Calls outside the log warm a cache, entries outlive their promise, and server tools read their own turns.
    """
    observed, predicted = report.observed, report.predicted
    if not (observed and observed.read and observed.input and predicted):
        return 0
    return observed.read / observed.input if observed.read > _FORESEEN * (predicted.read or 0) else 0


def _is_replayable(report: CallReport) -> bool:
    return bool(report.call.request and report.predicted) and not (report.call.failed or report.context.rebuilt)


class _LoggedCalls:
    def __init__(self, estimator: Estimator, reports: Sequence[CallReport], prompts: Sequence[LearnedPrompt]) -> None:
        self._estimator, self._outlines = estimator, Outlines()
        self._lengths = Counter(report.conversation for report in reports)
        self._learned = {id(call.call): (prompt.layout, call) for prompt in prompts for call in prompt.calls}
        self._sender = cache(lambda repair, layout: LogSender(repair(layout)))

    def layout(self, report: CallReport, repair: Edit = unchanged) -> Layout:
        """Returns the call as a layout. A call that belongs to no learned prompt is never repaired."""
        assert report.call.request
        if repair is not unchanged and (learned := self._learned.get(id(report.call))):
            layout = Layout.of(self._sender(repair, learned[0]).outline(learned[1]))
        else:
            layout = Layout.of(self._outlines.of(report.call.request))
        # The log knows what the shape of one request can only suggest.
        return replace(layout, grows=True) if self._lengths[report.conversation] > 1 else layout

    def call(self, report: CallReport) -> ScenarioCall:
        call, repaired, prepared = report.call, cache(partial(self.layout, report)), cache(self._estimator.prepare)
        layout = repaired(unchanged)
        series = report.conversation if layout.grows else tuple(block.digest for block in head_of(layout.outline))
        return ScenarioCall(
            cache(lambda rewrite: prepared(rewrite.then(repaired(rewrite.repair)).outline)),
            report.seconds,
            series=(call.scope, report.rules, series),
            scope=call.scope,
            time=call.time,
            observed=call.observed,
            reply_tokens=call.observed.output if call.observed else None,
            billed_by=report.billed_by,
            warm_share=_warm_share(report),
        )


def _typical_pair(reports: Sequence[CallReport]) -> Sequence[CallReport]:
    """Returns the call of median size that follows another, with that other. If none does, a call follows itself."""
    by_index = {report.index: report for report in reports}
    pairs = [(by_index[each.earlier], each) for each in reports if each.earlier in by_index]
    pairs = pairs or [(each, each) for each in reports]
    pairs.sort(key=lambda pair: (pair[1].predicted and pair[1].predicted.input) or 0)
    return pairs[len(pairs) // 2]
