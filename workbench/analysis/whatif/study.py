"""Replays a workload under every scenario."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from workbench.analysis.whatif.curve import gap_chart
from workbench.analysis.whatif.report import Result, Study
from workbench.analysis.whatif.scenarios import (
    WHEN_OPTIMISED,
    Key,
    all_scenarios,
    heartbeat_interval,
    optimised_layout,
    retention_scenarios,
)
from workbench.analysis.whatif.trial import Trial
from workbench.analysis.whatif.workload import Workload, unchanged
from workbench.cache.prompt import Prompt
from workbench.core.figures import dollars, estimate


def study(
    workload: Workload,
    heartbeat: float | None = None,
    models: Sequence[tuple[str, str]] = (),
    progress: Callable[[float], None] | None = None,
) -> Study:
    """`models` are providers and models. `progress` is told the share that is done, and cancels by raising."""
    tell = progress or (lambda share: None)
    interval = heartbeat_interval(workload.typical, heartbeat)
    trials = [Trial(scenario) for scenario in all_scenarios(workload, interval, models)]
    notes = dict.fromkeys(workload.notes)
    # Call by call, so that the scenarios share what they have in common and no request is kept.
    for done, turn in enumerate(workload.turns()):
        notes.update(dict.fromkeys(_caveats(turn.under(unchanged))))
        for trial in trials:
            tell(done / workload.count)
            trial.send(turn)
    if workload.billed is not None:
        notes[f"By the log's own usage these calls cost {dollars(workload.billed)}."] = None
    found = Study(
        workload.description, tuple(_telling([trial.result() for trial in trials])), workload.period, notes=tuple(notes)
    )

    # A layout that breaks its own cache costs the same at any gap, so the chart shows it mended.
    mended = found.recommended is not None and found.recommended.key in (Key.OPTIMISED, *WHEN_OPTIMISED.values())
    scenarios = retention_scenarios(workload.typical, interval, False, optimised_layout if mended else unchanged)
    pair = list(workload.pair())
    subject = f"one {'optimised ' if mended else ''}call of {estimate(pair[0].under(unchanged).tokens)} tokens"
    return replace(found, chart=gap_chart(subject, pair, scenarios, interval, lambda: tell(1)))


def _telling(results: Sequence[Result]) -> list[Result]:
    """Without the combinations to which optimising makes no difference."""
    figures = {each.key: (each.cost, each.hit_rate) for each in results}
    idle = [combined for plain, combined in WHEN_OPTIMISED.items() if figures[plain] == figures[combined]]
    return [each for each in results if each.key not in idle]


def _caveats(prompt: Prompt) -> Iterator[str]:
    rules = prompt.rules
    if rules.best_effort:
        yield f"{rules.model or 'This model'} is cached on a best-effort basis, so real hits may be fewer."
    if not rules.known_model:
        yield f"{rules.model or 'A call with no model'} is simulated by the rules of its family."
    yield from prompt.unknown_state
