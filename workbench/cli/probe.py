"""`workbench probe` sends requests and sets the provider's counts beside the prediction."""

from pathlib import PurePath
from typing import Annotated

from workbench.cli import common, probe_common
from workbench.cli.command_signature import Argument, Option
from workbench.cli.safe_output import print_json, say
from workbench.core.errors import WorkbenchError
from workbench.core.run import ProbeOptions
from workbench.probe.planning.plans import Plan
from workbench.probe.planning.quote import ProbeChoice
from workbench.probe.suite.floors import Floor, shortfalls, warm_results
from workbench.report.probe import run_json
from workbench.session import about

_PLANS = "; ".join(f"{plan.value}: {plan.label}" for plan in Plan)


def command(
    a: Annotated[str, Argument(metavar="A", help="A request, a layout or a log, or - for standard input.")],
    b: Annotated[str | None, Argument(metavar="[B]", help="Sent after A. Otherwise A's next call is.")] = None,
    plan: Annotated[Plan | None, Option("--plan", metavar="PLAN", help=f"{_PLANS}.")] = None,
    *,
    where: probe_common.EndpointOptions,
    spending: probe_common.SpendingOptions,
    start_cold: Annotated[bool, Option("--start-cold", help="Put a fresh run token at the front.")] = False,
    full_replies: Annotated[bool, Option("--full-replies", help="Let the model answer, and show it.")] = False,
    diagnose: Annotated[bool, Option(help="Ask for the provider's own cache diagnosis.")] = True,
    explicit_cache: Annotated[
        bool, Option("--explicit-cache", help="For Gemini: make a cache, use it, and delete it.")
    ] = False,
    wait: Annotated[
        float | None, Option(metavar="SECONDS", help="Wait and resend. By default, just past the lifetime.")
    ] = None,
    pause: Annotated[
        float | None, Option(metavar="SECONDS", help="Between calls. By default, what the provider needs.")
    ] = None,
    timeout: Annotated[float, Option(metavar="SECONDS", help="The longest silence.")] = ProbeOptions.timeout,
    min_hit_rate: Annotated[
        float | None, Option(metavar="R", help="Exit 1 if the warm calls read less than this share, 0 to 1.")
    ] = None,
    min_read: Annotated[int | None, Option(metavar="N", help="Exit 1 if a warm call reads fewer tokens.")] = None,
    label: probe_common.LabelOption = "",
    prompt: common.PromptOption = None,
    sample: common.SampleOption = None,
    inputs: common.InputOptions,
    as_json: common.JsonOption = False,
) -> int:
    """Send A and then B, or A and then its next call. To the sandbox, unless an endpoint is named."""
    estimator = inputs.session.estimator
    target, floor = where.choose(inputs.provider), Floor(min_hit_rate, min_read)
    if floor:
        probe_common.check_gate(target)
    plan = plan or (Plan.WAIT if wait is not None else Plan.NEXT if b is None else Plan.PAIR)
    if wait is not None and plan is not Plan.WAIT:
        raise WorkbenchError("--wait goes with --plan wait; for other plans, use --pause")
    if b is not None and prompt is not None:
        raise WorkbenchError("--prompt goes with one log, and not with A and B")
    opened = [inputs.open_prompt(a, prompt)] if b is None else inputs.open_pair(a, b)
    title = " and ".join(PurePath(each.name).name for each in opened)
    options = ProbeOptions(start_cold, full_replies, diagnose, explicit_cache, pause, spending.max_cost, timeout)
    first, second = opened[0].layout, opened[1].layout if b else None
    with about(title):
        quoted = ProbeChoice(estimator, title, plan, first, second, target, options, wait, sample).quote()
        run = probe_common.send_confirmed(quoted, spending, label)
    if floor and run.simulated:
        raise WorkbenchError(probe_common.SIMULATED_GATE)
    missed = [] if run.stopped else shortfalls(warm_results(run), floor)
    if as_json:
        print_json({**run_json(run), "most_cost": quoted.most_cost, "shortfalls": missed})
    else:
        probe_common.print_run(run)
        for shortfall in missed:
            say(f"Below the floor: {shortfall}.", "red", bold=True)
    if run.stopped:
        raise WorkbenchError(f"{title}: {run.stopped}")
    return common.CACHE_PROBLEM if missed else common.OK
