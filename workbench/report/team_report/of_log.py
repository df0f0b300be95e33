"""Chooses what the report on a log says."""

from collections.abc import Iterator, Sequence

from workbench.core.figures import count, estimate, money, percent, plural, uncapitalised
from workbench.layout.optimise import Optimisation
from workbench.report.causes import remedy, what_and_where
from workbench.report.sentences import words
from workbench.report.team_report import content
from workbench.report.team_report.content import Entry, Figure, TeamReport
from workbench.report.traffic import (
    clock,
    cost_text,
    daily_pace,
    explanation,
    headline_without_misses,
    loss_summary,
    marked,
    merged_causes,
    ongoing,
    ongoing_parts,
    pace_notes,
)
from workbench.traffic import CauseTotal, LogSummary
from workbench.traffic.series import Series

_MOST_CAUSES = 10
_CLEARLY_MORE = 1.05


def log_report(
    name: str, summary: LogSummary, repairs: Sequence[Optimisation], is_complete: bool, with_quotes: bool
) -> TeamReport:
    """`repairs` are those of the log's prompts. Any sentence that could hold a prompt's text needs `with_quotes`."""
    losses = [each for each in merged_causes(summary.causes) if each.tokens]
    repairs = sorted((each for each in repairs if each.changes), key=lambda each: -(each.saving_per_month or 0))
    times = [each.call.time for each in summary.timeline if each.call.time]
    period = " to ".join(dict.fromkeys(clock(each, "%Y-%m-%d %H:%M") for each in (*times[:1], *times[-1:])))
    basis = "simulated" if summary.simulated else "predicted" if summary.totals.estimated else ""
    about = (plural(summary.totals.calls, "call"), period, ", ".join(filter(None, summary.models)))
    fixes = [
        content.repair_entry(_repair_title(each, number, len(repairs)), each, with_quotes)
        for number, each in enumerate(repairs, 1)
    ]
    return TeamReport(
        content.title_for(name),
        " · ".join(filter(None, (*about, basis and f"{basis} figures", "incomplete" * (not is_complete)))),
        _headline(summary, losses, repairs, with_quotes),
        list(_figures(summary, repairs)),
        Series(summary),
        [
            ("Why calls missed", [_cause(summary, each, with_quotes) for each in losses[:_MOST_CAUSES]]),
            ("The fix, and what it saves", fixes),
        ],
        [*_notes(summary, repairs, len(losses), is_complete), *content.closing_notes(with_quotes)],
    )


def _headline(
    summary: LogSummary, losses: Sequence[CauseTotal], repairs: Sequence[Optimisation], with_quotes: bool
) -> str:
    totals = summary.totals
    if totals.misses:
        missed = f"{count(totals.misses)} of {plural(totals.calls, 'call')} missed the cache"
        found = losses[0].diagnosis
        what = uncapitalised(what_and_where(found, with_quotes))
        why = f" The {'main ' * bool(losses[1:])}cause: {what}." if found.cause else ""
        cost = f"That costs {ongoing(summary, totals.lost)}." if totals.lost else ""
        return f"{missed}.{why} {content.saving_headline(repairs) or cost}".rstrip()
    if totals.lost is None or totals.hit_rate is None:
        return "The log holds too little to show whether calls missed the cache."
    return headline_without_misses(totals)


def _figures(summary: LogSummary, repairs: Sequence[Optimisation]) -> Iterator[Figure]:
    totals = summary.totals
    yield Figure("Read from the cache", marked(percent(totals.hit_rate), totals.estimated), "of the input tokens")
    if totals.cost is None:
        yield Figure("The calls cost", cost_text(totals), "in the log" if totals.priced_cost else "")
    else:
        yield Figure("The calls cost", *ongoing_parts(summary, totals.cost))
    yield Figure("Lost to misses", *ongoing_parts(summary, totals.lost))
    if (saved := content.monthly_saving(repairs) or 0) > 0:
        # Figures that stand side by side have one unit.
        shown = (money(saved), "a month") if daily_pace(summary) else ongoing_parts(summary, _saved_in_log(repairs))
        yield Figure("The fix saves", *shown)


def _saved_in_log(repairs: Sequence[Optimisation]) -> float:
    return sum((each.saving or 0) * each.cost_before.calls / 1000 for each in repairs)


def _cause(summary: LogSummary, loss: CauseTotal, with_quotes: bool) -> Entry:
    found = loss.diagnosis
    rows = [("Calls", loss_summary(loss)), ("Effect", f"{estimate(loss.tokens)} tokens were paid for again.")]
    if with_quotes:
        rows.append(("Example", explanation(loss.reports[0])))
    rows += [("Change", remedy(found)), *content.where_rows(loss.source_lines)]
    cost = "Price unknown" if loss.dollars is None else f"Costs {ongoing(summary, loss.dollars)}"
    return Entry(what_and_where(found, with_quotes), cost, rows)


def _repair_title(repair: Optimisation, number: int, prompts: int) -> str:
    calls = f"{plural(repair.cost_before.calls, 'call')} to {repair.before.rules.model or 'an unnamed model'}"
    return f"Prompt {number}: {calls}" if prompts > 1 else f"The prompt of {calls}"


def _notes(summary: LogSummary, repairs: Sequence[Optimisation], losses: int, is_complete: bool) -> Iterator[str]:
    if not is_complete:
        yield "These figures are incomplete: a part of the log could not be read."
    if summary.simulated:
        yield "These figures are simulated. The sandbox answered the calls, and no provider did."
    yield from pace_notes(summary)
    if (totals := summary.totals).cost and totals.cost_without_cache:
        plain = money(totals.cost_without_cache, totals.estimated)
        yield f"The calls in the log cost {cost_text(totals)}, and would have cost {plain} with no cache."
    saved = _saved_in_log(repairs)
    if summary.totals.lost and saved > summary.totals.lost * _CLEARLY_MORE:
        yield "The fix saves more than the misses cost, because it also caches text that no call has cached so far."
    elif repairs and saved * _CLEARLY_MORE < (summary.totals.lost or 0):
        yield "The fix saves less than the misses cost, because some calls would still miss, as after a long pause."
    if repairs and not daily_pace(summary):
        yield "The saving is that of these few calls, of which the first must miss. A whole day's may differ."
    elif repairs and not (totals.estimated or summary.simulated):
        yield "A fix is priced by simulating the calls, so its “now” may differ a little from what they really cost."
    if losses > _MOST_CAUSES:
        yield f"The report leaves out {plural(losses - _MOST_CAUSES, 'smaller cause')}."
    yield from map(words, summary.notes)
