"""Adds up a replayed log. What is unknown stays unknown."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from enum import Enum, auto
from functools import cache
from itertools import accumulate, compress
from operator import attrgetter
from statistics import median
from typing import Any, TypeVar

import msgspec
from msgspec.structs import astuple

from workbench.core.block import Section
from workbench.core.remark import Remark
from workbench.core.rules import UNKNOWN_HOST
from workbench.core.source_line import SourceLines
from workbench.core.usage import Usage
from workbench.diagnose import Diagnosis
from workbench.traffic.call_report import CallReport
from workbench.traffic.context import Purpose

_Key = TypeVar("_Key")
_Item = TypeVar("_Item")
# The hit rate has fallen if it is lower by at least this much.
_LEAST_FALL = 0.1


class TotalsNote(Enum):
    """What a log's figures leave out."""

    BROKE_OFF = auto()
    ALL_PREDICTED = auto()
    NO_USAGE = auto()
    NO_READS = auto()
    NO_INPUT = auto()
    NO_OUTPUT = auto()
    NO_REQUEST = auto()
    FAILED = auto()
    NO_PRICE = auto()
    NO_FEE = auto()
    UNKNOWN_MODEL = auto()
    UNKNOWN_HOST = auto()


@dataclass(frozen=True)
class Totals:
    """The sums over the calls that have usage. A figure that none of them reports is None."""

    calls: int
    counted: int
    """This many of the calls have usage."""
    estimated: bool
    """The figures are predictions, as the log has no usage at all."""
    usage: Usage
    hit_rate: float | None
    """It is taken over the calls that report their reads."""
    unpriced: int
    incomplete: int
    """This many calls broke off before their final counts, or used a tool whose fee is unknown."""
    priced_cost: float
    """All the cost that is known."""
    cost: float | None
    """It is None unless the whole cost of every counted call is known, and so is the next."""
    cost_without_cache: float | None
    cost_ratio: float | None
    first_token: float | None
    """The median, in seconds."""
    misses: int
    """This many calls lost tokens which they could have read."""
    lost: float | None


class _CallFigures(msgspec.Struct):
    """What one call adds to totals. It is worked out once, as a call counts in those of its day, model and session."""

    calls: int
    first_token: float | None
    incomplete: bool
    has_conversation: bool
    miss: CallReport | None = None
    counted: int = 0
    input: int | None = None
    read: int | None = None
    write: int | None = None
    output: int | None = None
    rated_input: int = 0
    rated_read: int = 0
    input_cost: float | None = None
    output_cost: float = 0
    plain_cost: float = 0
    bill: float | None = None
    unpriced: bool = False


@dataclass(frozen=True)
class CauseTotal:
    """The misses that have one cause at one place."""

    diagnosis: Diagnosis
    """The diagnosis of the first miss."""
    reports: Sequence[CallReport]
    """They stand in the order of time, so the first is where it began."""
    tokens: int
    dollars: float | None
    source_lines: SourceLines | None = None
    """It is None unless the program's files were searched for its text."""


@dataclass(frozen=True, eq=False)
class LogSummary:
    reports: Sequence[CallReport]
    """They stand in the log's order."""
    timeline: Sequence[CallReport]
    """The same reports in the order of time."""
    totals: Totals
    days: dict[date, Totals]
    """The days are local ones, in order. A call with no time is in none."""
    models: dict[str, Totals]
    purposes: dict[Purpose, Totals]
    sessions: dict[str, Totals]
    """The dearest comes first. A call whose session is not known is in none."""
    causes: Sequence[CauseTotal]
    """The dearest comes first."""
    fall: CallReport | None
    """The hit rate is clearly lower from this call on."""
    simulated: bool
    notes: tuple[Remark, ...]
    _figures: Sequence[_CallFigures] = field(repr=False)
    """There is one for each call of the timeline."""

    def of_sessions(self, names: Iterable[str]) -> Totals:
        wanted = set(names)
        chosen = compress(self._figures, [each.session in wanted for each in self.timeline])
        return _added(list(chosen), self.totals.estimated)

    def around(self, index: int) -> tuple[Totals, Totals]:
        """Returns the totals of the calls before this one, and of those from it on."""
        cut = next(position for position, report in enumerate(self.timeline) if report.index == index)
        estimated = self.totals.estimated
        return _added(self._figures[:cut], estimated), _added(self._figures[cut:], estimated)


def summarise(reports: Sequence[CallReport]) -> LogSummary:
    timeline = sorted(reports, key=attrgetter("seconds"))
    estimated = not any(report.observed for report in reports)
    figures = [_figures_of(report, estimated) for report in timeline]
    totals = _added(figures, estimated)

    def by(key: Callable[[CallReport], _Key]) -> dict[_Key, Totals]:
        names = list(map(key, timeline))
        if len(set(names)) == 1:
            return {names[0]: totals}
        return {name: _added(group, estimated) for name, group in _grouped(figures, names).items()}

    # A date is slow to work out, and no time zone changes it within a quarter of an hour.
    day_of = cache(lambda quarter: date.fromtimestamp(quarter * 900))
    days = by(lambda each: day_of(each.seconds // 900) if each.call.time else None)
    models, purposes, sessions = (by(attrgetter(name)) for name in ("model", "purpose", "session"))
    return LogSummary(
        reports=reports,
        timeline=timeline,
        totals=totals,
        days={day: days[day] for day in sorted(filter(None, days))},
        models={model: models[model] for model in sorted(models)},
        purposes={purpose: purposes[purpose] for purpose in Purpose if purpose in purposes},
        sessions={name: sessions[name] for name in sorted(sessions, key=lambda at: -sessions[at].priced_cost) if name},
        causes=_ranked_causes(timeline),
        fall=_fall(timeline, estimated),
        simulated=any(report.context.simulated for report in reports),
        notes=tuple(_notes(reports, totals)),
        _figures=figures,
    )


def chosen_calls(reports: Sequence[CallReport], session: str | None, purposes: Collection[Purpose]) -> list[CallReport]:
    """Keeps the calls of the sessions whose ids start with `session`, and with these purposes if any are given."""
    chosen = [each for each in reports if each.session.startswith(session or "")]
    return [each for each in chosen if each.purpose in purposes] if purposes else chosen


def totals_of(reports: Sequence[CallReport], estimated: bool = False) -> Totals:
    """With `estimated`, predictions are added up. The two kinds are never mixed."""
    return _added([_figures_of(report, estimated) for report in reports], estimated)


def _figures_of(report: CallReport, estimated: bool) -> _CallFigures:
    call, covers, found = report.call, report.context.covers, report.diagnosis
    figures = _CallFigures(
        covers, call.first_token, not estimated and report.cost_is_partial, bool(report.conversation)
    )
    if found and found.lost_tokens:
        figures.miss = report
    if usage := report.usage if estimated else call.observed:
        billed = usage.billed
        figures.counted, figures.input, figures.read = covers, billed.input, billed.read
        figures.write, figures.output = billed.write, billed.output
        if billed.input and billed.read is not None:
            figures.rated_input, figures.rated_read = billed.input, billed.read
        if cost := report.cost:
            figures.input_cost, figures.output_cost, figures.plain_cost = cost.input, cost.output, cost.without_cache
        else:
            # A provider's bill gives a call's cost even where its model has no price, but not its cost without a cache.
            figures.bill, figures.unpriced = usage.bill, usage.bill is None
    return figures


def _added(figures: Sequence[_CallFigures], estimated: bool) -> Totals:
    columns = dict(zip(_CallFigures.__struct_fields__, zip(*map(astuple, figures), strict=True), strict=False))

    def known(name: str) -> list[Any]:
        return [value for value in columns.get(name, ()) if value is not None]

    def total(name: str) -> Any:
        return sum(columns.get(name, ()))

    counts: list[Any] = [sum(each) if each else None for each in map(known, ("input", "read", "write", "output"))]
    counted, unpriced, incomplete, rated = map(total, ("counted", "unpriced", "incomplete", "rated_input"))
    costs, bills, waits, misses = map(known, ("input_cost", "bill", "first_token", "miss"))
    paid, output, plain = sum(costs), total("output_cost"), total("plain_cost")
    all_priced = bool(costs) and not bills and not unpriced
    return Totals(
        calls=total("calls"),
        counted=counted,
        estimated=estimated,
        usage=Usage(*counts),
        hit_rate=total("rated_read") / rated if rated else None,
        unpriced=unpriced,
        incomplete=incomplete,
        priced_cost=paid + output + sum(bills),
        cost=paid + output + sum(bills) if counted and not unpriced and not incomplete else None,
        cost_without_cache=plain + output if all_priced and not incomplete else None,
        cost_ratio=paid / plain if all_priced and plain else None,
        first_token=median(waits) if waits else None,
        misses=len(misses),
        lost=_dollars_lost(misses) if total("has_conversation") else None,
    )


def _ranked_causes(reports: Sequence[CallReport]) -> list[CauseTotal]:
    """A loss that has no price is not taken for nothing: it ranks above those that cost nothing."""
    missed = [each for each in reports if each.diagnosis]
    kinds = [each.diagnosis and _kind_of_miss(each.diagnosis) for each in missed]
    causes = [
        CauseTotal(first, group, sum(each.lost_tokens for each in group), _dollars_lost(group))
        for group in _grouped(missed, kinds).values()
        if (first := group[0].diagnosis)
    ]
    return sorted(causes, key=lambda each: (-(each.dollars or 0), -each.tokens, -len(each.reports)))


def _kind_of_miss(found: Diagnosis) -> Hashable:
    """One bug edits a later message in every call, so places among the messages are not told apart."""
    in_messages = any(change.section is Section.MESSAGES for change in found.changes)
    return found.cause, found.blame, None if in_messages else found.place


def _grouped(items: Iterable[_Item], keys: Iterable[_Key]) -> dict[_Key, list[_Item]]:
    groups = defaultdict(list)
    for item, key in zip(items, keys, strict=True):
        groups[key].append(item)
    return groups


def _dollars_lost(reports: Sequence[CallReport]) -> float | None:
    known = [each.lost_cost for each in reports if each.lost_cost is not None]
    return sum(known) if len(known) == len(reports) else None


def _fall(timeline: Sequence[CallReport], estimated: bool) -> CallReport | None:
    """Finds where the running sum of reads above the mean peaks, which is the likeliest point of one change."""
    rated = [
        (report, usage.read, usage.input)
        for report in timeline
        if (usage := report.usage if estimated else report.call.observed) and usage.input and usage.read is not None
    ]
    reads, sizes = list(accumulate(read for _, read, _ in rated)), list(accumulate(size for _, _, size in rated))
    if len(rated) < 3:
        return None
    mean = reads[-1] / sizes[-1]
    last = max(range(len(rated) - 1), key=lambda position: reads[position] - mean * sizes[position])
    before, after = reads[last] / sizes[last], (reads[-1] - reads[last]) / (sizes[-1] - sizes[last])
    if before - after < _LEAST_FALL:
        return None
    # The first call to a model, or in a scope, has nothing to read.
    firsts = {(report.call.scope, report.model): report.index for report, _, _ in reversed(rated)}
    low = {report.index for report, read, size in rated[last + 1 :] if read / size <= before - _LEAST_FALL}
    # One miss near the end of a log also lowers the rate of the few calls from there on.
    return rated[last + 1][0] if len(low.difference(firsts.values())) > 1 else None


def _notes(reports: Sequence[CallReport], totals: Totals) -> Iterator[Remark]:
    counts = Counter({TotalsNote.ALL_PREDICTED: totals.counted if totals.estimated else 0})
    names = defaultdict[TotalsNote, set[str]](set)
    for report in reports:
        call, context, observed = report.call, report.context, report.call.observed
        if call.incomplete:
            counts[TotalsNote.BROKE_OFF] += call.cost_unknown
        if call.failed:
            counts[TotalsNote.FAILED] += not call.incomplete
            continue
        if observed is None:
            counts[TotalsNote.NO_USAGE] += not totals.estimated
        elif None in (observed.input, observed.read, observed.output):
            counts[TotalsNote.NO_READS] += observed.read is None
            counts[TotalsNote.NO_INPUT] += observed.input is None
            counts[TotalsNote.NO_OUTPUT] += observed.output is None and report.measured_cost is not None
        if not (call.request or context.conversation or context.batch):
            counts[TotalsNote.NO_REQUEST] += context.covers
        if (report.unknown_fee or not report.cost) and (usage := report.usage) and usage.input is not None:
            if not report.cost and usage.bill is None:
                names[TotalsNote.NO_PRICE].add(report.model)
            if report.unknown_fee:
                names[TotalsNote.NO_FEE].update(usage.tool_uses)
        if report.predicted and not report.rules.known_model and report.model:
            names[TotalsNote.UNKNOWN_MODEL].add(report.model)
        if report.rules.provider == UNKNOWN_HOST:
            names[TotalsNote.UNKNOWN_HOST].add(report.model)
    yield from (Remark(kind, calls=counts[kind]) for kind in TotalsNote if counts[kind])
    yield from (Remark(kind, names=sorted(names[kind])) for kind in TotalsNote if names[kind])
