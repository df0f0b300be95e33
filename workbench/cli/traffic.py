"""`workbench traffic`: usage, cost and the cause of each miss in a log."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated

from workbench.cli.command_signature import Argument, Option
from workbench.cli.common import CACHE_PROBLEM, FAILED, OK, JsonOption, ModelOption, ProviderOption, SourceOption
from workbench.cli.log_following import follow
from workbench.cli.log_loading import collector_paused, is_incomplete, load_logs, progress_bar
from workbench.cli.report_options import ReportOptions
from workbench.cli.safe_output import one_line, print_json, print_table, say, warn
from workbench.core.errors import WorkbenchError
from workbench.core.figures import estimate, plural
from workbench.files.csv_export import check_replaceable
from workbench.files.logs import Log
from workbench.files.logs.export import CALL_HEADINGS, export_calls
from workbench.report import traffic as tables
from workbench.report.causes import remedy, what_and_where
from workbench.report.sentences import words
from workbench.report.source_lines import source_sentence
from workbench.session import Session
from workbench.traffic import CallReport, LogSummary, Purpose, summarise
from workbench.traffic.summary import chosen_calls

_CAUSES_SHOWN = 10


def command(
    logs: Annotated[list[str], Argument(metavar="LOG...", help="Files or folders of logs, or - for standard input.")],
    min_hit_rate: Annotated[
        float | None, Option(min=0, max=1, metavar="SHARE", help="Exit 1 below this hit rate, from 0 to 1.")
    ] = None,
    max_cost_ratio: Annotated[
        float | None, Option(min=0, metavar="RATIO", help="Exit 1 above this share of the cost with no caching.")
    ] = None,
    split_at: Annotated[
        int | None, Option(min=1, metavar="CALL", help="Compare the calls before this one with the rest.")
    ] = None,
    every_call: Annotated[bool, Option("--calls", help="List every call.")] = False,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Also write every call to a CSV file.")] = None,
    *,
    handout: ReportOptions,
    session_id: Annotated[
        str | None, Option("--session", metavar="ID", help="Only the sessions whose ids start like this.")
    ] = None,
    purposes: Annotated[
        list[Purpose] | None, Option("--purpose", help="Only the calls with this purpose. It may be repeated.")
    ] = None,
    following: Annotated[
        bool, Option("--follow", help="Print each new call as the log grows, and the report at Ctrl+C.")
    ] = False,
    source: SourceOption = None,
    model: ModelOption = None,
    provider: ProviderOption = None,
    as_json: JsonOption = False,
) -> int:
    """Usage, cost and the cause of each miss in a log."""
    session = Session(warn)
    if csv:
        check_replaceable(csv, CALL_HEADINGS)
    if following:
        if as_json:
            raise WorkbenchError("--follow prints lines for people to read, so it cannot be used with --json")

        def read() -> list[CallReport]:
            with collector_paused():
                whole = session.replay(session.read_logs(logs, model, provider))
            return chosen_calls(whole.reports, session_id, purposes or ())

        follow(logs, read)
        say()
    with collector_paused():
        log = load_logs(session, logs, model, provider)
        with progress_bar("Replaying") as progress:
            summary = session.replay(log, progress)
        if session_id or purposes:
            summary = _narrowed(summary, session_id, purposes or ())
        with progress_bar("Finding the lines") as progress:
            summary = session.with_source_lines(summary, source, progress)
    split = _call_numbered(summary, split_at, len(log.entries)) if split_at else summary.fall
    missed = list(_missed_limits(summary, min_hit_rate, max_cost_ratio))
    if csv:
        export_calls(summary.reports, csv)
    handout.write_on_log(session.estimator, log, summary)
    if as_json:
        print_json(tables.traffic_result(summary, split, log.formats, log.notes, log.problems), missed_limits=missed)
    else:
        print_summary(log, summary, split, every_call)
        handout.announce()
    for sentence in missed:
        warn(sentence)
    if is_incomplete(log):
        return FAILED
    return CACHE_PROBLEM if missed else OK


def _narrowed(summary: LogSummary, session_id: str | None, purposes: Sequence[Purpose]) -> LogSummary:
    """The whole log has been replayed, so a call that is left out still explains those that are kept."""
    if chosen := chosen_calls(summary.reports, session_id, purposes):
        return summarise(chosen)
    if session_id and not chosen_calls(summary.reports, session_id, ()):
        known = f"it has {', '.join(islice(summary.sessions, 3))}" if summary.sessions else "it names none"
        more = " and more" if len(summary.sessions) > 3 else ""
        raise WorkbenchError(f"--session {session_id}: the log has no such session ({known}{more})")
    where = "that session" if session_id else "the log"
    raise WorkbenchError(f"--purpose {', '.join(purposes)}: {where} has no such call")


def _call_numbered(summary: LogSummary, number: int, logged: int) -> CallReport:
    if found := next((report for report in summary.reports if report.index == number - 1), None):
        return found
    why = f"the log has {plural(logged, 'call')}" if number > logged else "--session or --purpose leaves that call out"
    raise WorkbenchError(f"--split-at {number}: {why}")


def _missed_limits(summary: LogSummary, min_hit_rate: float | None, max_cost_ratio: float | None) -> Iterator[str]:
    """A limit is judged by what a provider reported, or not at all."""
    totals = summary.totals
    if min_hit_rate is None and max_cost_ratio is None:
        return
    if summary.simulated or totals.estimated:
        lack = "its usage is simulated" if summary.simulated else "it has no usage"
        raise WorkbenchError(f"this log cannot pass a limit: {lack}")
    if min_hit_rate is not None:
        if totals.hit_rate is None:
            raise WorkbenchError("--min-hit-rate cannot be judged: the log does not say what was read")
        if not totals.hit_rate >= min_hit_rate:
            yield f"the hit rate, {totals.hit_rate:.2%}, is below the floor of {min_hit_rate:.2%}"
    if max_cost_ratio is not None:
        if totals.cost_ratio is None:
            raise WorkbenchError("--max-cost-ratio cannot be judged: not every call has a known price")
        if not totals.cost_ratio <= max_cost_ratio:
            yield f"the cost ratio, {totals.cost_ratio:.3f}, is above the limit of {max_cost_ratio:g}"


def print_summary(log: Log, summary: LogSummary, split: CallReport | None, every_call: bool) -> None:
    simulated = ", simulated" if summary.simulated else ""
    part = (
        f" of {sum(each.context.covers for each in log.entries):,}" if len(summary.reports) < len(log.entries) else ""
    )
    say(f"{plural(summary.totals.calls, 'call')}{part} ({', '.join(log.formats)}{simulated})")
    if unread := sum(problem.left_out for problem in log.problems):
        say(f"Incomplete: these figures leave out {plural(unread, 'part')} of the log that could not be read.", "red")
    say(tables.headline(summary), bold=True)
    say()
    rows = [[name, *tables.totals_cells(totals)] for name, totals in tables.breakdown(summary, split)]
    _print_filled(("", *tables.TOTALS_HEADINGS), rows)
    if summary.causes:
        missed = summary.totals.misses
        say("\nWhy calls missed, the costliest first" if missed else "\nCalls that read nothing", bold=True)
        _print_losses(summary)
    if every_call:
        say()
        _print_filled(tables.CALL_HEADINGS, [tables.call_cells(report) for report in summary.reports])
    if notes := (*tables.pace_notes(summary), *log.notes, *map(words, summary.notes)):
        say()
        for note in notes:
            say(one_line(note))


def _print_filled(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Prints a table without the columns for which the log has nothing."""
    kept = [column for column in range(len(headings)) if any(row[column] for row in rows)]
    names = [headings[column] for column in kept]
    figures = [column for column, name in enumerate(names) if name not in tables.WORD_HEADINGS]
    print_table(names, ([row[column] for column in kept] for row in rows), right=figures)


def _print_losses(summary: LogSummary) -> None:
    causes = tables.merged_causes(summary.causes)
    for rank, loss in enumerate(causes[:_CAUSES_SHOWN], 1):
        lost = f": {tables.ongoing(summary, loss.dollars)}" if loss.dollars else ""
        say(f"{rank:>2}. {one_line(what_and_where(loss.diagnosis))}{lost}", "red" if loss.tokens else None)
        tokens = f"{estimate(loss.tokens)} tokens paid for again" if loss.tokens else "nothing lost"
        say(f"    {tables.loss_summary(loss)} · {tokens} · {tables.BLAME_NAMES[loss.diagnosis.blame]}")
        say(f"    {one_line(tables.explanation(loss.reports[0]))}")
        if loss.tokens:
            say(f"    What to do: {remedy(loss.diagnosis)}")
        if loss.source_lines is not None:
            say(f"    {one_line(source_sentence(loss.source_lines))}", bold=True)
    if len(causes) > _CAUSES_SHOWN:
        say(f"and {len(causes) - _CAUSES_SHOWN:,} smaller, which --json lists")
