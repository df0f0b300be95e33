"""Replays a workload under every scenario, and chooses the one to recommend."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from workbench.cache.prompt import Prompt
from workbench.core.durations import DAYS_A_MONTH
from workbench.core.remark import Remark
from workbench.whatif.calls import ScenarioCalls, WhatIfRemark
from workbench.whatif.gap_chart import GapChart, gap_chart
from workbench.whatif.replay import ScenarioReplay, ScenarioResult, start_replay
from workbench.whatif.scenarios import WHEN_OPTIMISED, ScenarioKind, all_scenarios, heartbeat_interval, repairs_for

_CALLS_BETWEEN_INTERIMS = 100
# A smaller saving than this is inside the error of the token estimates, and not worth a change.
_LEAST_SAVING = 0.01


@dataclass(frozen=True)
class ScenarioComparison:
    description: Remark
    calls: int
    results: tuple[ScenarioResult, ...]
    """The first is that of the calls as they are."""
    calls_per_day: float | None = None
    billed: float | None = None
    best_effort: bool = False
    chart: GapChart | None = None
    notes: tuple[Remark, ...] = ()
    finished: bool = True

    @property
    def recommended(self) -> ScenarioResult | None:
        """Returns the scenario that takes the least work, among the cheapest of those that are advisable."""
        if not self.finished:
            return None
        priced = [(each.cost, each) for each in self.results if each.advisable and each.cost is not None]
        least = min([cost for cost, _ in priced], default=0)
        close = [each for cost, each in priced if cost * (1 - _LEAST_SAVING) <= least]
        return min(close, key=lambda each: each.kind.rank, default=None)

    def per_month(self, dollars: float | None) -> float | None:
        """Scales the dollars of these calls to thirty days."""
        if dollars is None or self.calls_per_day is None:
            return None
        return dollars / self.calls * self.calls_per_day * DAYS_A_MONTH

    def cheaper_with_other_answers(self, cost: float) -> list[ScenarioResult]:
        """Returns the scenarios that cost clearly less than `cost`, but send other text or use another model."""
        others = [each for each in self.results if each.kind in (ScenarioKind.PRUNED, ScenarioKind.MODEL)]
        return [each for each in others if each.cost is not None and each.cost < cost * (1 - _LEAST_SAVING)]


def compare_scenarios(
    workload: ScenarioCalls,
    heartbeat: float | None = None,
    models: Sequence[tuple[str, str]] = (),
    progress: Callable[[float], None] | None = None,
    interim: Callable[[ScenarioComparison], None] | None = None,
) -> ScenarioComparison:
    """Each of `models` is a provider and a model. `progress` is told the share that is done, and cancels by raising.

    A long log takes a while, so `interim` is given the figures so far from time to time.
    """
    tell = progress or (lambda share: None)
    interval = heartbeat_interval(workload, heartbeat)
    done, calls = 0, 0.0
    repairs = repairs_for(workload.estimator, lambda: tell(done / workload.count))
    replays = [start_replay(scenario) for scenario in all_scenarios(workload, interval, models, repairs)]
    notes, best_effort = dict.fromkeys(workload.notes), False
    # The scenarios go through the calls together, so that they share their work and no request has to be kept.
    for done, call in enumerate(workload.calls()):
        if interim and done and not done % _CALLS_BETWEEN_INTERIMS:
            description = Remark(WhatIfRemark.FIRST_CALLS, calls=round(calls), whole=workload.description)
            interim(
                ScenarioComparison(description, round(calls), _results(replays), workload.calls_per_day, finished=False)
            )
        calls += call.weight
        notes.update(dict.fromkeys(_caveats(call.original)))
        best_effort |= call.original.rules.best_effort
        for replay in replays:
            tell(done / workload.count)
            replay.send(call)
    for replay in replays:
        replay.finish()
    results, daily, billed = _results(replays), workload.calls_per_day, workload.billed
    found = ScenarioComparison(workload.description, round(calls), results, daily, billed, best_effort)
    # A layout that breaks its own cache costs the same at any gap, so the chart shows it optimised.
    best = found.recommended
    optimised = best is not None and best.kind in (ScenarioKind.OPTIMISED, *WHEN_OPTIMISED.values())
    chart = gap_chart(workload, repairs if optimised else None, interval, lambda: tell(1))
    return replace(found, notes=tuple(notes), chart=chart)


def _results(replays: Sequence[ScenarioReplay]) -> tuple[ScenarioResult, ...]:
    """Leaves out an optimised scenario whose figures are the same without optimising."""
    results = [replay.result() for replay in replays]
    figures = {each.kind: (each.cost, each.hit_rate) for each in results}
    same = [optimised for plain, optimised in WHEN_OPTIMISED.items() if figures[plain] == figures[optimised]]
    return tuple(each for each in results if each.kind not in same)


def _caveats(prompt: Prompt) -> Iterator[Remark]:
    if not prompt.rules.known_model:
        yield Remark(WhatIfRemark.UNKNOWN_MODEL, model=prompt.rules.model)
    yield from prompt.unknown_state
    yield from prompt.assumptions
