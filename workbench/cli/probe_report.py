"""A run, for the terminal."""

from workbench.cli.safe_output import print_table, say
from workbench.core.figures import UNKNOWN, dollars, estimate, percent
from workbench.core.run import Result, Run
from workbench.core.usage import Usage
from workbench.probe.wording import NOTHING, measured, seconds, source, spending


def print_run(run: Run) -> None:
    if not run.results:
        return
    say(f"\n{run.title}: {run.plan} ({source(run)})", bold=True)
    pairs = list(zip(run.steps, run.results, strict=False))
    print_table(
        ("Call", "Read", "predicted", "Written", "predicted", "Uncached", "First token", "Cost"),
        [(f"{number} {step.label}", *_figures(run, result)) for number, (step, result) in enumerate(pairs, 1)],
        right=range(1, 8),
    )
    say()
    for step, result in pairs:
        say(" ".join(filter(None, (result.headline, result.explanation, result.diagnosis))), _colour(result, step.warm))
    if run.options.full_replies:
        for number, (step, result) in enumerate(pairs, 1):
            say(f"\nReply {number}, {step.label}", bold=True)
            say(result.text or "(no text)")
    say(f"\n{_totals(run)}")
    if run.id is not None:
        say(f"Kept as run {run.id}: `workbench history show {run.id}` has the request ids and raw usage.")


def _totals(run: Run) -> str:
    """Leaves out what is unknown, as the calls have said why."""
    totals = run.totals
    rate = "" if totals.hit_rate is None else f"Hit rate of the warm calls {percent(totals.hit_rate)}. "
    if (spent := spending(run)) == UNKNOWN:
        return f"{rate}The cost is unknown."
    plain = f", against {dollars(totals.cost_without_cache)} with no cache" if rate and totals.cost else ""
    return f"{rate}{'Would cost' if run.simulated else 'Spent'} {spent}{plain}."


def _figures(run: Run, result: Result) -> tuple[str, ...]:
    usage, predicted = result.observed or Usage(), result.predicted
    return (
        *(measured(usage.read), estimate(predicted.read), measured(usage.write), estimate(predicted.write)),
        NOTHING if usage.read is None else measured(usage.uncached),
        NOTHING if run.simulated or result.first_token is None else seconds(result.first_token),
        dollars(result.cost),
    )


def _colour(result: Result, warm: bool) -> str | None:
    return "red" if result.error else "yellow" if warm and result.cause else None
