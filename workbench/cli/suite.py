"""`workbench suite` runs the built-in regression gate for a provider's cache."""

from pathlib import Path
from typing import Annotated

from msgspec.structs import asdict

from workbench.cli import common, probe_common
from workbench.cli.command_signature import Option
from workbench.cli.safe_output import print_json, print_table, say
from workbench.core.errors import WorkbenchError
from workbench.core.figures import count, percent
from workbench.core.run import ProbeOptions
from workbench.core.tree import JsonObject
from workbench.probe.planning.quote import quote
from workbench.probe.suite import LaneResult, judge_lanes, suite_steps
from workbench.probe.suite.floors import floors_for
from workbench.probe.suite.lanes import CONTROL
from workbench.report.probe import run_json
from workbench.session import Session


def command(
    *,
    where: probe_common.EndpointOptions,
    model: Annotated[str | None, Option(metavar="ID", help="The model to call.")] = None,
    provider: common.ProviderOption = None,
    dialect: common.DialectOption = None,
    floors: Annotated[Path | None, Option(metavar="FILE", help="Floors of your own, as TOML.")] = None,
    spending: probe_common.SpendingOptions,
    label: probe_common.LabelOption = "",
    as_json: common.JsonOption = False,
) -> int:
    """Send five built-in lanes (stable, tool, image, mcp, control) and exit 1 if one is below its floor."""
    estimator = Session().estimator
    target = where.choose(provider)
    probe_common.check_gate(target)
    provider = target.provider or provider
    if not provider:
        provider = estimator.rules_of(None, model, dialect, target.base_url).provider if model else ""
    wanted = floors_for(estimator.providers, provider, floors)
    if not (model := model or wanted.model):
        raise WorkbenchError("name the model to call with --model")
    if not wanted.lanes:
        raise WorkbenchError(f"there are no floors for {provider}, so nothing could fail: give some with --floors")
    options = ProbeOptions(start_cold=True, cap=spending.max_cost)
    steps = suite_steps(estimator, provider, model, dialect)
    quoted = quote(estimator, f"Suite on {model}", "Five lanes", steps, target, options)
    run = probe_common.send_confirmed(quoted, spending, label)
    if run.simulated:
        raise WorkbenchError(probe_common.SIMULATED_GATE)
    lanes = [] if run.stopped else judge_lanes(run, wanted)
    if as_json:
        print_json({**run_json(run), "lanes": [_lane_json(lane) for lane in lanes]})
    else:
        probe_common.print_run(run)
        _print_lanes(lanes)
    if run.stopped:
        raise WorkbenchError(run.stopped)
    return common.CACHE_PROBLEM if any(lane.failed for lane in lanes) else common.OK


def _lane_json(lane: LaneResult) -> JsonObject:
    verdict = {"passed": not lane.shortfalls, "advisory": lane.advisory, "shortfalls": lane.shortfalls}
    return {"lane": lane.name, "observed": lane.best.as_json(), "floor": asdict(lane.floor), **verdict}


def _print_lanes(lanes: list[LaneResult]) -> None:
    if not lanes:
        return
    say()
    print_table(("Lane", "Read", "floor", "Hit rate", "floor", "Result"), map(_row, lanes), right=range(1, 5))
    if all(lane.name != CONTROL for lane in lanes):
        say("The control lane was not sent: caching cannot be switched off for this model.")


def _row(lane: LaneResult) -> tuple[str, ...]:
    floor, result = lane.floor, "passed" if lane.floor or lane.name == CONTROL else "no floor"
    if lane.shortfalls:
        result = f"{'FAILED' if lane.failed else 'warning'}: {'; '.join(lane.shortfalls)}"
    return (
        *(lane.name, count(lane.best.read), "–" if floor.read is None else count(floor.read)),
        *(percent(lane.best.hit_rate), "–" if floor.hit_rate is None else percent(floor.hit_rate), result),
    )
