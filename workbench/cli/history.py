"""`workbench history` shows and manages earlier probes."""

import sys
from pathlib import Path
from typing import Annotated

from workbench.cli import common, probe_common
from workbench.cli.command_signature import Argument, CommandGroup, Option
from workbench.cli.safe_output import print_file, print_json, print_table, say
from workbench.core.errors import WorkbenchError
from workbench.core.figures import call_cost, percent, plural
from workbench.files.csv_export import check_replaceable
from workbench.files.history import History, public_bytes
from workbench.files.history_export import RUN_HEADINGS, export_runs
from workbench.files.json_text import dump_json
from workbench.probe.planning.quote import quote_again
from workbench.report.probe import raw_details, run_json, side_by_side, when
from workbench.session import Session

command = CommandGroup(help="Reopen, rerun, compare, label, delete and export earlier probes.")
RunId = Annotated[int, Argument(metavar="RUN")]


@command.subcommand("list")
def list_all(as_json: common.JsonOption = False) -> None:
    """Every run, newest first."""
    summaries = History().summaries()
    if as_json:
        print_json({"runs": [{**each._asdict(), "time": each.time.isoformat()} for each in summaries]})
    elif not summaries:
        say("No probe has been run yet. Try `workbench probe FILE`.")
    else:
        rows = [
            (
                *(str(each.id), when(each.time), each.title, each.label, each.host),
                *(percent(each.hit_rate), "simulated" if each.simulated else call_cost(each.cost)),
            )
            for each in summaries
        ]
        print_table(("Run", "Sent", "Request", "Label", "To", "Hit rate", "Cost"), rows, right=(0, 5, 6))


@command.subcommand()
def show(
    run_id: RunId,
    sent: Annotated[int | None, Option(metavar="CALL", help="Print only the bytes that this call sent.")] = None,
    as_json: common.JsonOption = False,
) -> None:
    """One run, with its request ids, rate limits and raw usage."""
    run = History().load(run_id)
    if sent is not None:
        if not 1 <= sent <= len(run.results):
            raise WorkbenchError(f"run {run_id} has {plural(len(run.results), 'call')}")
        # A run that an older version stored can still hold a secret.
        data = public_bytes(run.results[sent - 1])
        # A pipe or a file gets the exact bytes. A terminal gets them with its escapes made harmless.
        if sys.stdout.isatty():
            say(data.decode("utf-8", "backslashreplace"))
        else:
            print_file(data)
    elif as_json:
        print_json(run_json(run))
    else:
        probe_common.print_run(run)
        for number, result in enumerate(run.results, 1):
            say(f"\nCall {number}", bold=True)
            say(dump_json(raw_details(result), indent=2))


@command.subcommand()
def compare(first: RunId, second: RunId) -> None:
    """Two runs side by side."""
    history = History()
    print_table(("", f"Run {first}", f"Run {second}"), side_by_side(history.load(first), history.load(second)))


@command.subcommand()
def rerun(
    run_id: RunId,
    where: probe_common.EndpointOptions,
    spending: probe_common.SpendingOptions,
    label: probe_common.LabelOption = "",
    as_json: common.JsonOption = False,
) -> None:
    """Send a run's requests again. To the sandbox, unless an endpoint is named."""
    estimator = Session().estimator
    earlier = History().load(run_id)
    quoted = quote_again(estimator, earlier, where.choose(), spending.max_cost)
    run = probe_common.send_confirmed(quoted, spending, label or earlier.label)
    if as_json:
        print_json(run_json(run))
    else:
        probe_common.print_run(run)
    if run.stopped:
        raise WorkbenchError(run.stopped)


@command.subcommand()
def label(run_id: RunId, text: Annotated[str, Argument(metavar="TEXT")]) -> None:
    """Name the version of the prompt that a run sent."""
    History().set_label(run_id, text)


@command.subcommand()
def delete(run_ids: Annotated[list[int], Argument(metavar="RUN...")]) -> None:
    """Delete runs, with their prompts."""
    History().delete(*run_ids)
    say(f"Deleted {plural(len(set(run_ids)), 'run')}.")


@command.subcommand()
def export(
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="CSV if it ends in .csv; else a log.")],
    run_ids: Annotated[list[int] | None, Argument(metavar="[RUN...]", help="All, unless named.")] = None,
) -> None:
    """Write runs as CSV, or in the plain log format that `workbench traffic` reads."""
    as_csv = output.suffix.lower() == ".csv"
    # An exported log cannot be told from a captured one, so it replaces nothing.
    check_replaceable(output, RUN_HEADINGS if as_csv else ())
    export_runs(History(), run_ids, output, as_csv)
    say(f"Wrote {output}.")
