"""The words and table cells for a replayed log, and the JSON of `workbench traffic`."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import islice
from typing import Any

from workbench.core.block import Section
from workbench.core.cause import Cause
from workbench.core.durations import DAYS_A_MONTH, MINUTE, daily_calls, duration, is_short_log
from workbench.core.figures import (
    A_MONTH,
    PER_THOUSAND,
    UNKNOWN,
    call_cost,
    count,
    dollars,
    money,
    percent,
    plural,
    uncapitalised,
)
from workbench.core.usage import Usage
from workbench.diagnose import Blame
from workbench.report import results
from workbench.report.causes import NAMED_BY_VALUE, cause_name, remedy, what_and_where
from workbench.report.quoting import call_name, place_name
from workbench.report.sentences import words
from workbench.report.source_lines import source_results
from workbench.traffic import CallReport, CauseTotal, LogSummary, Purpose, Totals
from workbench.traffic.summary import totals_of

DATE_AND_TIME = "%Y-%m-%d %H:%M:%S"
BLAME_NAMES = {
    Blame.REQUEST: "your request",
    Blame.TIMING: "timing",
    Blame.ROUTING: "routing",
    Blame.PROVIDER: "the provider",
    Blame.NOBODY: "expected",
    Blame.UNKNOWN: "cause not in the log",
}
TOTALS_HEADINGS = ("Calls", "Hit rate", "Cost", "No cache", "Lost", "First token", "Read", "Written", "Uncached")
CALL_HEADINGS = (
    *("Call", "Time", "Hit rate", "Cause", "Lost", "Cost", "Read", "Written", "Uncached"),
    *("Purpose", "Conversation", "Model", "First token"),
)
WORD_HEADINGS = ("", "Time", "Cause", "Purpose", "Model")
"""These columns hold no figure."""
NOT_REPORTED = "–"
PURPOSE_NAMES = {
    Purpose.MAIN: "Main conversation",
    Purpose.SUBAGENT: "Subagents",
    Purpose.COMPACTION: "Compaction",
    Purpose.TITLE: "Titles",
    Purpose.ROUTER: "Routers",
    Purpose.OTHER: "Other side calls",
}
_SESSIONS_SHOWN = 10
# A log shows how busy a program is only if it has this many calls, over this many seconds.
_PACE_CALLS, _PACE_SECONDS = 20, 10 * MINUTE


def totals_cells(totals: Totals) -> list[str]:
    hit_rate, *counts = _usage_cells(totals.usage, totals.hit_rate, totals.estimated)
    return [
        count(totals.calls),
        hit_rate,
        cost_text(totals),
        money(totals.cost_without_cache, totals.estimated),
        money(totals.lost),
        wait(totals.first_token),
        *counts,
    ]


def breakdown(summary: LogSummary, split: CallReport | None) -> list[tuple[str, Totals]]:
    """Gives rows for all calls, for those before `split` and the rest, and for each group of calls.

    Purposes and sessions get rows only where there are several, and only the dearest sessions do.
    """
    rows = [("All", summary.totals)]
    if split:
        name = call_name(split.index)
        rows += zip((f"Before {name}", f"From {name}"), summary.around(split.index), strict=True)
    rows += [(day.isoformat(), totals) for day, totals in summary.days.items()]
    rows += [(model or "No model", totals) for model, totals in summary.models.items()]
    if len(summary.purposes) > 1:
        rows += [(PURPOSE_NAMES[purpose], totals) for purpose, totals in summary.purposes.items()]
    if len(summary.sessions) > 1:
        names = session_names(summary)
        rows += [(names[name], totals) for name, totals in islice(summary.sessions.items(), _SESSIONS_SHOWN)]
        if rest := list(summary.sessions.keys())[_SESSIONS_SHOWN:]:
            rows.append((plural(len(rest), "other session"), summary.of_sessions(rest)))
    return rows


def session_names(summary: LogSummary) -> dict[str, str]:
    """Names each session by as much of the start of its id as tells them all apart."""
    ids = summary.sessions
    length = next((size for size in range(13, 64, 5) if len({each[:size] for each in ids}) == len(ids)), None)
    return {each: f"Session {each[:length]}" for each in ids}


def call_cells(report: CallReport, time_form: str = DATE_AND_TIME) -> list[str]:
    usage, estimated = report.usage or Usage(), report.observed is None
    cost = report.cost
    least = "over " if cost and report.cost_is_partial else ""
    hit_rate, *counts = _usage_cells(usage, usage.hit_rate, estimated)
    return [
        count(report.index + 1),
        clock(report.call.time, time_form),
        hit_rate,
        outcome_text(report),
        lost_text(report.lost_cost) if report.lost_tokens else "",
        least + marked(call_cost(cost.total if cost else None), estimated) if report.usage else NOT_REPORTED,
        *counts,
        "" if report.purpose is Purpose.MAIN else report.purpose,
        str(report.conversation or ""),
        report.model,
        wait(report.call.first_token),
    ]


def call_line(report: CallReport) -> str:
    """Sums up a call in one line, with the explanation if it lost anything."""
    cells = dict(zip(CALL_HEADINGS, call_cells(report, "%H:%M:%S"), strict=True))
    parts = [call_name(report.index).capitalize(), cells["Time"], cells["Purpose"], cells["Model"]]
    parts += [f"{cells['Hit rate']} read", cells["Cost"]] if report.usage else []
    line = " · ".join(filter(None, (*parts, cells["Cause"])))
    return f"{line}, {cells['Lost']} lost. {explanation(report)}" if report.lost_tokens else line


def outcome_text(report: CallReport) -> str:
    if (found := report.diagnosis) or report.call.incomplete:
        return ", ".join(filter(None, (cause_name(found) if found else "", report.call.incomplete)))
    if report.call.failed:
        return f"failed ({report.call.status})" if report.call.status else "failed"
    return "unreadable" if report.unreadable else ""


def cost_text(totals: Totals) -> str:
    if totals.cost is None and totals.priced_cost:
        # The known part is a lower bound, which "under $0.01" would contradict.
        return f"over {dollars(totals.priced_cost)}"
    return money(totals.cost, totals.estimated)


def lost_text(amount: float | None) -> str:
    """A loss is always an estimate, as it rests on what a call that was never made would have read."""
    return marked(call_cost(amount), bool(amount))


def ongoing(summary: LogSummary, amount: float | None) -> str:
    """Scales dollars of this log to a month at its pace or, if it is too short to show a pace, to 1,000 calls."""
    return " ".join(filter(None, ongoing_parts(summary, amount)))


def ongoing_parts(summary: LogSummary, amount: float | None) -> tuple[str, str]:
    """Returns the dollars and their unit apart, for a tile."""
    if amount is None or not (calls := summary.totals.calls):
        return UNKNOWN, ""
    if daily := daily_pace(summary):
        return money(amount / calls * daily * DAYS_A_MONTH), A_MONTH
    return money(amount / calls * 1000), PER_THOUSAND


def daily_pace(summary: LogSummary) -> float | None:
    """Returns the calls a day, or None if the log is too short to show that."""
    calls, seconds = summary.totals.calls, seconds_covered(summary)
    return daily_calls(calls, seconds) if calls >= _PACE_CALLS and seconds >= _PACE_SECONDS else None


def pace_notes(summary: LogSummary) -> list[str]:
    """Warns that the month's losses come from less than a day of calls, if they do."""
    if not (summary.totals.lost and daily_pace(summary)) or not is_short_log(seconds := seconds_covered(summary)):
        return []
    return [f"The log covers only {duration(seconds)}. A month assumes that calls keep this pace day and night."]


def seconds_covered(summary: LogSummary) -> float:
    first, last = (
        next((each.seconds for each in reports if each.call.time), 0)
        for reports in (summary.timeline, reversed(summary.timeline))
    )
    return last - first


def explanation(report: CallReport) -> str:
    """Says in a few sentences how the call fared, and ends with the provider's own word for that if it gave one."""
    stated = report.call.miss_reason
    return _how_it_fared(report) + (f" The provider's own diagnosis is {stated}." if stated else "")


def explanation_and_remedy(report: CallReport) -> str:
    found = report.diagnosis
    return f"{explanation(report)} {remedy(found)}" if found and report.lost_tokens else explanation(report)


def _how_it_fared(report: CallReport) -> str:
    call = report.call
    if report.diagnosis:
        return words(report.diagnosis.reason)
    if call.incomplete:
        return f"The reply is incomplete ({call.incomplete})."
    if call.failed:
        return f"The call failed{f' with status {call.status}' if call.status else ''}, so it cached nothing."
    if report.unreadable:
        return f"The request cannot be read: {report.unreadable}."
    if report.predicted or (report.earlier is not None and report.observed):
        return "It read all that it could from the cache."
    return "The log holds too little to show whether this call could have read more."


def merged_causes(causes: Sequence[CauseTotal]) -> list[CauseTotal]:
    """Adds up the causes that are one fault to a reader."""
    alike: dict[object, CauseTotal] = {}
    for loss in causes:
        if (first := alike.setdefault(key := _fault(loss), loss)) is not loss:
            reports = sorted([*first.reports, *loss.reports], key=lambda each: each.seconds)
            lost = None if first.dollars is None or loss.dollars is None else first.dollars + loss.dollars
            earlier = first if reports[0] is first.reports[0] else loss
            alike[key] = replace(earlier, reports=reports, tokens=first.tokens + loss.tokens, dollars=lost)
    return sorted(alike.values(), key=lambda each: (-(each.dollars or 0), -each.tokens))


def _fault(loss: CauseTotal) -> object:
    """Returns a key that is equal for causes that have the same fix.

    One changing line is a changed value within a conversation, and a breakpoint that comes too late between two.
    Tools that are shuffled differ from various places on.
    """
    found, at = loss.diagnosis, loss.diagnosis.difference
    if at and found.cause in NAMED_BY_VALUE and found.block and found.block.section is Section.SYSTEM:
        return found.blame, found.block, at.b[: at.b.rfind("\n", 0, at.position) + 1]
    place = found.place if at and found.cause is not Cause.TOOL_ORDER else None
    return found.blame, what_and_where(found), remedy(found), place


def loss_summary(loss: CauseTotal) -> str:
    began = loss.reports[0]
    when = f" ({clock(began.call.time)})" if began.call.time else ""
    opening = f"{plural(len(loss.reports), 'call')}, starting with" if len(loss.reports) > 1 else "Only"
    return f"{opening} {call_name(began.index)}{when}{purposes_of(loss)}"


def purposes_of(loss: CauseTotal) -> str:
    """Returns a clause that says whose calls these are, unless any of them is of the main conversation."""
    purposes = dict.fromkeys(report.purpose for report in loss.reports)
    return "" if Purpose.MAIN in purposes else f" · {', '.join(PURPOSE_NAMES[each].lower() for each in purposes)}"


def headline(summary: LogSummary) -> str:
    """Says the one thing to know about the log."""
    totals, worst = summary.totals, next((loss for loss in merged_causes(summary.causes) if loss.tokens), None)
    if summary.fall:
        before, after = (
            marked(percent(part.hit_rate), totals.estimated) for part in summary.around(summary.fall.index)
        )
        why = f" {what_and_where(found)}." if (found := summary.fall.diagnosis) and found.cause else ""
        cost = f" Misses cost {ongoing(summary, totals.lost)}." if totals.lost else ""
        return f"The hit rate fell from {before} to {after} at {call_name(summary.fall.index)}.{why}{cost}"
    if worst:
        cost = f", which costs {ongoing(summary, totals.lost)}" if totals.lost else ""
        missed = f"{count(totals.misses)} of {plural(totals.calls, 'call')} missed the cache{cost}"
        if worst.diagnosis.cause is None:
            return f"{missed}. The log does not show the main cause."
        is_only = len(worst.reports) == totals.misses
        why = what_and_where(worst.diagnosis)
        return f"{why}. {missed}." if is_only else f"{missed}. The main cause: {uncapitalised(why)}."
    if totals.hit_rate is None:
        return "The log does not say what was read from the cache."
    if totals.lost is None:
        return f"The hit rate is {percent(totals.hit_rate)}. The log holds too little to show whether calls missed."
    return headline_without_misses(totals)


def headline_without_misses(totals: Totals) -> str:
    return "No call missed the cache." if totals.hit_rate else "No call read from the cache."


def _usage_cells(usage: Usage, hit_rate: float | None, estimated: bool) -> list[str]:
    counts = [NOT_REPORTED if each is None else count(each) for each in (usage.read, usage.write, usage.uncached)]
    cells = [NOT_REPORTED if hit_rate is None else percent(hit_rate), *counts]
    return [marked(cell, estimated and cell != NOT_REPORTED) for cell in cells]


def clock(time: datetime | None, form: str = DATE_AND_TIME) -> str:
    return time.astimezone().strftime(form) if time else ""


def wait(seconds: float | None) -> str:
    return "" if seconds is None else f"{seconds:.2f} s"


def marked(figure: str, estimated: bool) -> str:
    return f"≈{figure}" if estimated and figure != UNKNOWN else figure


def traffic_result(
    summary: LogSummary,
    split: CallReport | None,
    formats: Sequence[str],
    notes: Sequence[str],
    problems: Sequence[tuple[str, int | None, str, bool]],
) -> results.TrafficResult:
    """The last three arguments come from reading the log."""
    estimated = summary.totals.estimated
    return results.TrafficResult(
        calls=list(map(_call_result, summary.reports)),
        totals=_totals_result(totals_of(summary.reports) if estimated else summary.totals),
        predicted_totals=_totals_result(summary.totals) if estimated else None,
        simulated=summary.simulated,
        causes=list(map(_cause_result, summary.causes)),
        days=[results.DayResult(**_totals(totals), day=day.isoformat()) for day, totals in summary.days.items()],
        models=[results.ModelResult(**_totals(totals), model=name or None) for name, totals in summary.models.items()],
        purposes=[results.PurposeResult(**_totals(totals), purpose=name) for name, totals in summary.purposes.items()],
        sessions=[results.SessionResult(**_totals(totals), session=name) for name, totals in summary.sessions.items()],
        split=results.SplitResult(split.index + 1, *map(_totals_result, summary.around(split.index)))
        if split
        else None,
        formats=list(formats),
        notes=[*notes, *map(words, summary.notes)],
        problems=[results.ProblemResult(file, line, message) for file, line, message, _ in problems],
        complete=not any(left_out for *_, left_out in problems),
    )


def _call_result(report: CallReport) -> results.CallResult:
    call, found, cost = report.call, report.diagnosis, report.measured_cost
    return results.CallResult(
        call=report.index + 1,
        file=report.context.file,
        line=report.context.line or None,
        time=call.time.isoformat() if call.time else None,
        model=report.model or None,
        status=call.status,
        incomplete=call.incomplete,
        conversation=report.conversation,
        observed=results.counts_of(report.observed.billed) if report.observed else None,
        predicted=results.counts_of(report.predicted) if report.predicted else None,
        cost=cost.total if cost else None,
        first_token=call.first_token,
        cause=report.cause,
        earlier_call=None if report.earlier is None else report.earlier + 1,
        pointer=found.pointer if found else None,
        offset=found.offset if found else None,
        lost_tokens=report.lost_tokens if found else None,
        lost_cost=found.lost_cost if found else None,
        message=explanation_and_remedy(report) if found else None,
        miss_reason=call.miss_reason or None,
        session=report.session or None,
        purpose=report.purpose,
    )


def _totals_result(totals: Totals) -> results.TotalsResult:
    return results.TotalsResult(**_totals(totals))


def _totals(totals: Totals) -> dict[str, Any]:
    return {
        **totals.usage.as_json(),
        "cost": totals.cost,
        "hit_rate": totals.hit_rate,
        "cost_ratio": totals.cost_ratio,
        "cost_without_cache": totals.cost_without_cache,
        "priced_cost": totals.priced_cost if totals.counted > totals.unpriced else None,
        "unpriced_calls": totals.unpriced,
        "incomplete_calls": totals.incomplete,
        "calls": totals.calls,
        "counted_calls": totals.counted,
        "estimated": totals.estimated,
        "first_token": totals.first_token,
        "lost_cost": totals.lost,
    }


def _cause_result(total: CauseTotal) -> results.CauseResult:
    found, first = total.diagnosis, total.reports[0].index + 1
    place = place_name(found.place) or None
    return results.CauseResult(
        found.cause,
        place,
        found.blame,
        len(total.reports),
        first,
        total.tokens,
        total.dollars,
        **source_results(total.source_lines),
    )
