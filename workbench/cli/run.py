"""`workbench run` runs a program with its calls captured, and reports each miss with its line."""

import os
import shlex
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from workbench.cli import common, probe_common
from workbench.cli.capture import stop_signals
from workbench.cli.command_signature import Argument, Option
from workbench.cli.log_loading import collector_paused, load_logs, progress_bar
from workbench.cli.report_options import ReportOptions
from workbench.cli.safe_output import one_line, print_json, say, warn
from workbench.cli.traffic import print_summary
from workbench.core.errors import WorkbenchError
from workbench.diagnose import Blame
from workbench.files.templates import SUFFIXES, TEXTS
from workbench.files.templates.prompt import MARKER
from workbench.probe.endpoints import choose_endpoint
from workbench.report.source_lines import HOW_TO_POINT_CLIENTS, after_one_call, marker_was_sent
from workbench.report.traffic import traffic_result
from workbench.session import Session
from workbench.traffic import LogSummary

if TYPE_CHECKING:
    from workbench.probe.capture.running import RunProgress, RunResult


def command(
    program: Annotated[list[str], Argument(metavar="-- COMMAND...", help="The program, with its arguments.")],
    times: Annotated[int, Option(min=1, metavar="N", help="Run it this often, one after another.")] = 1,
    source: common.SourceOption = Path(),
    endpoint: probe_common.EndpointOption = None,
    base_url: probe_common.BaseUrlOption = None,
    *,
    handout: ReportOptions,
    as_json: common.JsonOption = False,
) -> int:
    """Run a program with its calls captured, and report each miss with its line.

    The sandbox answers, free and with no key, unless an endpoint is named. Exits 1 if a miss is the requests' fault.
    """
    from workbench.probe.capture.running import run_program

    if source and not source.is_dir():
        raise WorkbenchError(f"{source}: is not a folder")
    session, target = Session(warn), choose_endpoint(endpoint, base_url)
    if not target.simulated:
        warn(f"calls go on to {target.host} with the program's own key, and are billed as usual")
    with stop_signals() as received:
        output = sys.__stderr__ if as_json else None
        ran = run_program(session.estimator, target, program, times, _passing_on(received), output=output)
    failure = _failure(ran.status, received)
    for warning in filter(None, (*ran.warnings, failure)):
        warn(warning)
    if not ran.calls:
        raise WorkbenchError("it made no call" if failure else HOW_TO_POINT_CLIENTS)
    with collector_paused():
        log = load_logs(session, [str(ran.log)], None, None)
        with progress_bar("Finding the lines") as progress:
            summary = session.with_source_lines(session.replay(log), source, progress)
    handout.write_on_log(session.estimator, log, summary, (source or Path()).resolve().name)
    if as_json:
        print_json(traffic_result(summary, summary.fall, log.formats, log.notes, log.problems), log=str(ran.log))
    else:
        say()
        print_summary(log, summary, summary.fall, every_call=False)
        say("\n" + "\n".join(map(one_line, _next_steps(summary, source or Path(), ran))))
        handout.announce()
    if all(report.call.failed for report in summary.reports) and not _has_fault(summary):
        raise WorkbenchError("every call failed, so nothing can be said about the cache")
    return (
        common.FAILED if failure or not ran.is_complete else common.CACHE_PROBLEM if _has_fault(summary) else common.OK
    )


def _has_fault(summary: LogSummary) -> bool:
    return any(each.diagnosis.blame is Blame.REQUEST and each.tokens for each in summary.causes)


def _passing_on(received: list[int]) -> "Callable[[RunProgress], bool]":
    """Returns a function that sends the program each signal that this process has received since its last call."""
    passed_on = 0

    def attend(progress: "RunProgress") -> bool:
        nonlocal passed_on
        for number in received[passed_on:]:
            passed_on += 1
            if number != signal.SIGINT or not _shares_terminal():
                progress.process.send_signal(number)
        return bool(received)

    return attend


def _failure(status: int, received: list[int]) -> str:
    """Returns how the program failed, if it did. Ctrl+C is how a server is stopped, so it is no failure."""
    if received:
        return "" if set(received) == {signal.SIGINT} else "the run was stopped before its end"
    return f"the program failed with status {status}" if status else ""


def _shares_terminal() -> bool:
    """A terminal sends Ctrl+C to the program too, and a second one would cut its own clean-up short."""
    if sys.platform == "win32":
        return True
    with suppress(OSError), Path("/dev/tty").open() as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


def _next_steps(summary: LogSummary, folder: Path, ran: "RunResult") -> list[str]:
    log = ran.log
    steps = [f"The calls are in {log}."]
    if ran.sent_marker:
        steps.append(marker_was_sent(MARKER, "`fix`"))
    if len(summary.reports) == 1:
        steps.append(after_one_call("Add --times 2"))
    lines = (each.source_lines[0] for each in summary.causes if each.tokens and each.source_lines)
    if (line := next(lines, None)) and line.file.lower().rpartition(".")[2] in (*SUFFIXES, *TEXTS):
        steps.append(f"Next: workbench fix {shlex.join([str(folder / line.file), str(log)])} --diff")
    elif _has_fault(summary):
        steps.append(f"Next: workbench fix {shlex.quote(str(log))}")
    return steps
