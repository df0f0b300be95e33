"""Sends a layout's workload through the simulator, and adds up what it costs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from workbench.cache.calibration import Calibration
from workbench.cache.estimator import Estimator
from workbench.cache.outcome import Outcome
from workbench.cache.prices import Cost, token_cost
from workbench.cache.simulator import Simulator
from workbench.core.durations import DAYS_A_MONTH, is_short_log
from workbench.core.layout import Layout, Workload
from workbench.core.usage import Usage
from workbench.layout.workload.calls import WorkloadCall, calls_of, workload_of
from workbench.layout.workload.sending import logged_outline

PREVIEW_CALLS = 40
"""A replay of about this many calls is quick enough to follow a drag."""
REPORT_CALLS = 300
"""A replay of about this many calls gives the figures of a report."""

# A free or unpriced model still has a best layout, which is taken to be the one for Claude's prices.
_READ, _WRITE, _LONG_WRITE = 0.1, 1.25, 2


@dataclass(frozen=True, eq=False)
class WorkloadCost:
    workload: Workload
    calls: int
    """The figures are for this many calls: those of the log, or those that were made up."""
    usage: Usage
    """The tokens of all the calls together."""
    cost: Cost | None
    """The dollars of all the calls together. It is None if a price is unknown or a call would be rejected."""
    typical: Outcome
    """This is the call with the median hit rate."""
    expense: float
    """The average call's input costs as much as this many uncached tokens. An unpriced model has this figure too."""
    rejected: int
    """The provider would refuse this many of the calls."""
    from_log: bool
    sampled: bool
    """Some of the calls were replayed, and stand for the others."""

    @property
    def hit_rate(self) -> float | None:
        return self.usage.hit_rate

    @property
    def per_month(self) -> float | None:
        """Returns the dollars of thirty days, replies included."""
        return self.monthly(self.cost.total) if self.cost else None

    @property
    def extrapolated(self) -> bool:
        """Says whether the calls a day were worked out from less than a day of log: see `Workload.log_seconds`."""
        return is_short_log(self.workload.log_seconds)

    def monthly(self, dollars: float) -> float:
        """Scales the dollars of these calls to thirty days."""
        return dollars / self.calls * self.workload.calls_per_day * DAYS_A_MONTH


def replay(
    estimator: Estimator,
    layout: Layout,
    most_calls: int | None = None,
    sample: str | None = None,
    progress: Callable[[], None] | None = None,
) -> WorkloadCost:
    """With `most_calls`, about that many are sent and stand for the rest. `progress` may raise to cancel."""
    calls = calls_of(estimator, layout, most_calls, sample)
    return replay_calls(estimator, workload_of(estimator, layout), calls, progress)


def replay_calls(
    estimator: Estimator, workload: Workload, calls: Iterable[WorkloadCall], progress: Callable[[], None] | None = None
) -> WorkloadCost:
    bill, simulator, from_log = _WorkloadBill(estimator, workload), Simulator(), False
    prompt = None
    for call in calls:
        if progress:
            progress()
        prompt = estimator.prepare(call.outline, similar=prompt)
        outcome, from_log = simulator.send(prompt, call.seconds, call.scope), bool(call.logged)
        if call.weight:
            bill.add(call, outcome)
    return bill.total(from_log)


class _WorkloadBill:
    def __init__(self, estimator: Estimator, workload: Workload) -> None:
        self._estimator, self._workload = estimator, workload
        self._weights: list[float] = []
        self._usages: list[Usage] = []
        self._costs: list[Cost | None] = []
        self._rejected = self._expense = 0.0
        self._by_hit_rate: dict[int, tuple[float, Outcome]] = {}

    def add(self, call: WorkloadCall, outcome: Outcome) -> None:
        prompt, logged = outcome.prompt, call.logged.call if call.logged else None
        observed = logged.observed if logged else None
        usage = replace(
            self._calibration(call).usage(outcome.usage),
            output=observed.output if observed else self._workload.reply_tokens,
            tier=observed.tier if observed else None,
        )
        cost = token_cost(usage, prompt.rules, prompt.request, logged.time if logged else None)
        self._weights.append(call.weight)
        self._usages.append(usage)
        self._costs.append(None if prompt.rejections else cost)
        self._rejected += call.weight * bool(prompt.rejections)
        self._expense += call.weight * _in_uncached_tokens(usage, cost)
        percent = round(100 * (usage.hit_rate or 0))
        self._by_hit_rate[percent] = (self._by_hit_rate.get(percent, (0,))[0] + call.weight, outcome)

    def _calibration(self, call: WorkloadCall) -> Calibration:
        """A call is corrected by as much as its reply shows the estimate of the logged request to be off."""
        observed = call.logged.call.observed if call.logged else None
        if not (call.logged and observed and observed.input):
            return Calibration()
        return Calibration.of(self._estimator.prepare(logged_outline(self._workload, call.logged)), observed.input)

    def total(self, from_log: bool) -> WorkloadCost:
        calls, names = round(sum(self._weights)), ("input", "read", "write", "output", "write_long")
        tokens = [round(self._sum([getattr(each, name) or 0 for each in self._usages])) for name in names]
        costs, cost = [each for each in self._costs if each], None
        if len(costs) == len(self._costs):
            parts = zip(*[(each.input, each.output, each.without_cache) for each in costs], strict=True)
            cost = Cost(*[self._sum(list(part)) for part in parts])
        usage, sampled = Usage(tokens[0], tokens[1], tokens[2], tokens[3], tokens[4]), calls != len(self._weights)
        rejected, expense = round(self._rejected), self._expense / calls
        return WorkloadCost(self._workload, calls, usage, cost, self._median(), expense, rejected, from_log, sampled)

    def _sum(self, figures: list[float]) -> float:
        return sum(weight * figure for weight, figure in zip(self._weights, figures, strict=True))

    def _median(self) -> Outcome:
        left = sum(self._weights) / 2
        for percent in sorted(self._by_hit_rate):
            weight, outcome = self._by_hit_rate[percent]
            if (left := left - weight) < 0:
                break
        return outcome


def _in_uncached_tokens(usage: Usage, cost: Cost | None) -> float:
    if cost and cost.without_cache:
        return (usage.input or 0) * cost.input / cost.without_cache
    long = usage.write_long or 0
    return (usage.uncached or 0) + (usage.read or 0) * _READ + ((usage.write or 0) - long) * _WRITE + long * _LONG_WRITE
