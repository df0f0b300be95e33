"""`workbench whatif`: what a log, or a pattern of calls, would cost if it were cached in other ways."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from workbench.cli import common
from workbench.cli.command_signature import Argument, Option
from workbench.cli.log_loading import is_incomplete, load_logs, progress_bar
from workbench.cli.safe_output import print_json, print_table, say, warn
from workbench.cli.workload_options import WorkloadOptions
from workbench.core.durations import parse_duration
from workbench.core.errors import WorkbenchError
from workbench.core.figures import plural
from workbench.core.layout import Schedule
from workbench.core.tree import JsonObject
from workbench.files.importing import IsALog
from workbench.files.logs import Log
from workbench.layout.workload.arrivals import SCHEDULES
from workbench.report import whatif as report
from workbench.report.sentences import words
from workbench.session import Session, about
from workbench.whatif.calls import ScenarioCalls, from_layout, from_log
from workbench.whatif.comparison import ScenarioComparison, compare_scenarios
from workbench.whatif.scenarios import ScenarioKind


def command(
    files: Annotated[list[str], Argument(metavar="FILE...", help="Logs to replay, or one request or layout.")],
    pattern: Annotated[
        str | None, Option(metavar="NAME", help=f"For a request or layout: {', '.join(SCHEDULES)}.")
    ] = None,
    every: Annotated[str | None, Option(metavar="TIME", help="Between calls or bursts, as in 20m.")] = None,
    burst: Annotated[int | None, Option(min=1, metavar="N", help="Calls in a burst.")] = None,
    spacing: Annotated[str | None, Option(metavar="TIME", help="Between the calls of a burst.")] = None,
    repeats: Annotated[int | None, Option(min=1, metavar="N", help="How many calls or bursts.")] = None,
    heartbeat: Annotated[
        str | None, Option(metavar="TIME", help="The keep-warm interval. By default, just inside the lifetime.")
    ] = None,
    on: Annotated[
        list[str] | None, Option("--on", metavar="[PROVIDER:]MODEL", help="Another model. May be repeated.")
    ] = None,
    sample: common.SampleOption = None,
    model: common.ModelOption = None,
    provider: common.ProviderOption = None,
    every_row: Annotated[bool, Option("--details", help="Also list the scenarios that save nothing.")] = False,
    *,
    figures: WorkloadOptions,
    as_json: common.JsonOption = False,
) -> int:
    """Replay a log, or a pattern of calls to a layout, with other retentions, a heartbeat, pruning or another model."""
    session = Session(warn)
    given = {"every": every and parse_duration(every), "spacing": spacing and parse_duration(spacing)}
    described = _pattern(pattern, {**given, "burst": burst, "repeats": repeats})
    interval = None if heartbeat is None else parse_duration(heartbeat)
    models = [common.provider_and_model(session, target) for target in on or ()]
    workload, log = _calls(session, files, described, figures, sample, model, provider)
    with progress_bar("Simulating") as progress:
        found = compare_scenarios(workload, interval, models, progress)
    if as_json:
        print_json(report.as_json(found))
    else:
        _print(found, every_row or heartbeat is not None)
    return common.FAILED if log and is_incomplete(log) else common.OK


def _pattern(name: str | None, fields: JsonObject) -> Schedule | None:
    given = {key: value for key, value in fields.items() if value not in (None, "")}
    if name is not None and name not in SCHEDULES:
        raise WorkbenchError(f"there is no pattern called {name}: choose from {', '.join(SCHEDULES)}")
    if name is None and not given:
        return None
    return replace(SCHEDULES[name or ("bursts" if given.get("burst", 1) > 1 else "steady")], **given)


def _calls(
    session: Session,
    files: list[str],
    pattern: Schedule | None,
    figures: WorkloadOptions,
    sample: str | None,
    model: str | None,
    provider: str | None,
) -> tuple[ScenarioCalls, Log | None]:
    """Standard input can be read only once, so there a description of the calls says that it is a request."""
    if pattern and figures.calls_per_day:
        raise WorkbenchError("a pattern says how many calls a day there are, so leave out --calls-per-day")
    is_described = pattern or figures.given
    if len(files) == 1 and (is_described or (files[0] != "-" and not Path(files[0]).is_dir())):
        with suppress(IsALog):
            opened = session.open(files[0], model, provider)
            usual = None if opened.layout.workload or figures.given else SCHEDULES["steady"]
            with about(opened.name):
                layout = figures.applied(session.estimator, opened.layout, pattern or usual)
                return from_layout(session.estimator, layout, sample), None
    if is_described:
        raise WorkbenchError(f"{', '.join(files)}: a log has its own times, so only a request takes a workload")
    log = load_logs(session, files, model, provider)
    with progress_bar("Replaying") as progress, about(", ".join(files)):
        return from_log(session.estimator, session.replay(log, progress).reports, progress), log


def _print(found: ScenarioComparison, every_row: bool) -> None:
    say(f"Simulated: {words(found.description)}\n")
    best, shown = found.recommended, found.results if every_row else report.worth_showing(found)
    rows = [(*report.cells(found, each), "recommended" if each is best else "") for each in shown]
    print_table((*report.headings(found), ""), rows, right=range(1, len(report.HEADINGS)))
    if hidden := len(found.results) - len(shown):
        say(f"{plural(hidden, 'other scenario')} would save nothing. --details lists every one.")
    say(f"\n{report.headline(found)}", "green", bold=True)
    say(report.advice(found))
    if found.chart:
        say(f"\nThe cheapest by the gap between calls, for {report.chart_subject(found.chart)}:")
        print_table(("Gap", "Cheapest"), [report.range_cells(each) for each in found.chart.cheapest])
    say()
    for each in shown:
        if each.beats or each.kind is ScenarioKind.PRUNED or each.unavailable or each is best:
            say(f"{report.title(each.scenario)}: {report.explanation(each)}")
    for note in found.notes:
        say(words(note))
