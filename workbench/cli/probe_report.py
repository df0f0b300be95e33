"""A run, for the terminal."""

from workbench.cli.common import print_table, say
from workbench.core.figures import count, dollars, estimate, percent
from workbench.core.run import Result, Run
from workbench.core.usage import Usage
from workbench.probe.wording import seconds, source, spending


def print_run(run: Run) -> None:
    say(f"\n{run.title}: {run.plan} ({source(run)})", bold=True)
    if not run.results:
        return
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
    totals = run.totals
    say(
        f"\nHit rate of the warm calls {percent(totals.hit_rate)}. "
        f"{'Would cost' if run.simulated else 'Spent'} {spending(run)}, "
        f"against {dollars(totals.cost_without_cache)} with no cache."
    )
    if run.id is not None:
        say(f"Kept as run {run.id}: `workbench history show {run.id}` has the request ids and raw usage.")


def _figures(run: Run, result: Result) -> tuple[str, ...]:
    usage = result.observed or Usage()
    return (
        *(count(usage.read), estimate(result.predicted.read), count(usage.write), estimate(result.predicted.write)),
        *(count(usage.uncached), "–" if run.simulated else seconds(result.first_token), dollars(result.cost)),
    )


def _colour(result: Result, warm: bool) -> str | None:
    return "red" if result.error else "yellow" if warm and result.cause else None
