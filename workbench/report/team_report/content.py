"""Chooses what a report says. The two formats only set it out."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from workbench.core.figures import count, dollars, percent, plural
from workbench.layout.optimise import Optimisation
from workbench.report.causes import remedy, what_and_where
from workbench.report.findings import saving_of
from workbench.report.preview import saving_sentence
from workbench.report.sentences import words
from workbench.report.source_lines import source_sentence
from workbench.report.traffic import clock, cost_text, explanation, headline_without_misses, lost_text, marked
from workbench.report.workload import workload_sentence
from workbench.traffic import CauseTotal, LogSummary
from workbench.traffic.series import Series

SIGNATURE = "Written by Prompt Workbench."
_MOST_CAUSES = 10


class Entry(NamedTuple):
    title: str
    facts: str
    sentences: Sequence[str]


class TeamReport(NamedTuple):
    title: str
    subtitle: str
    headline: str
    figures: Sequence[tuple[str, str]]
    series: Series
    causes: Sequence[Entry]
    repairs: Sequence[Entry]
    notes: Sequence[str]


def team_report(
    name: str, summary: LogSummary, repairs: Sequence[Optimisation], is_complete: bool, with_quotes: bool
) -> TeamReport:
    """`repairs` are those of the log's prompts. Any sentence that could hold a prompt's text needs `with_quotes`."""
    totals, losses = summary.totals, [each for each in summary.causes if each.tokens]
    repairs = sorted((each for each in repairs if each.changes), key=lambda each: -(each.saving_per_month or 0))
    times = [clock(each.call.time, "%Y-%m-%d %H:%M") for each in summary.timeline if each.call.time]
    period = " to ".join(dict.fromkeys([*times[:1], *times[-1:]]))
    figures = [
        ("Read from the cache", marked(percent(totals.hit_rate), totals.estimated)),
        ("Cost", cost_text(totals)),
        ("Cost with no cache", marked(dollars(totals.cost_without_cache), totals.estimated)),
        ("Lost to misses", lost_text(totals.lost)),
    ]
    return TeamReport(
        f"Prompt caching in {name}",
        " · ".join(filter(None, (plural(totals.calls, "call"), period, ", ".join(filter(None, summary.models))))),
        _headline(summary, repairs),
        figures,
        Series(summary),
        [_cause(each, totals.calls, with_quotes) for each in losses[:_MOST_CAUSES]],
        [_repair(each, number, with_quotes) for number, each in enumerate(repairs, 1)],
        list(_notes(summary, len(losses), is_complete, with_quotes)),
    )


def _headline(summary: LogSummary, repairs: Sequence[Optimisation]) -> str:
    totals = summary.totals
    if totals.misses:
        missed = f"{count(totals.misses)} of {plural(totals.calls, 'call')} missed the cache."
        saved = sum(each.saving_per_month or 0 for each in repairs)
        return f"{missed} Repairing the prompts saves ≈{dollars(saved)} a month." if saved > 0 else missed
    if totals.lost is None or totals.hit_rate is None:
        return "The log does not hold what it takes to find misses."
    return headline_without_misses(totals)


def _cause(loss: CauseTotal, calls: int, with_quotes: bool) -> Entry:
    found, first = loss.diagnosis, loss.reports[0]
    facts = f"{plural(len(loss.reports), 'call')}, from call {first.index + 1:,} · ≈{count(loss.tokens)} tokens"
    if loss.dollars is not None:
        facts += f" · {lost_text(loss.dollars)} lost, or {lost_text(1000 * loss.dollars / calls)} in 1,000 calls"
    source = [] if loss.source_lines is None else [source_sentence(loss.source_lines)]
    return Entry(
        what_and_where(found, with_quotes), facts, [*[explanation(first)] * with_quotes, remedy(found), *source]
    )


def _repair(repair: Optimisation, number: int, with_quotes: bool) -> Entry:
    changes = [f"{words(each)}." for each in repair.changes] if with_quotes else []
    sentences = [*changes, saving_sentence(saving_of(repair)), workload_sentence(repair.cost_before)]
    return Entry(f"Prompt {number}, on {repair.before.rules.model}", plural(len(repair.changes), "change"), sentences)


def _notes(summary: LogSummary, losses: int, is_complete: bool, with_quotes: bool) -> Iterator[str]:
    if not is_complete:
        yield "These figures are incomplete: a part of the log could not be read."
    if summary.simulated:
        yield "These figures are simulated. The sandbox answered the calls, and no provider did."
    if losses > _MOST_CAUSES:
        yield f"{plural(losses - _MOST_CAUSES, 'smaller cause')} left out."
    yield from map(words, summary.notes)
    yield "A figure with ≈ is an estimate."
    yield "This report quotes the prompts." if with_quotes else "This report quotes no prompt text."
