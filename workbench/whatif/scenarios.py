"""A scenario is another way in which the same calls could have been sent."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cache, lru_cache, partial
from typing import NamedTuple, TypeAlias

from workbench.cache.estimator import Estimator
from workbench.core.durations import duration
from workbench.core.errors import WorkbenchError
from workbench.core.layout import Layout, Retention
from workbench.core.rules import Lifetime
from workbench.layout.convert import convert
from workbench.layout.optimise import optimise
from workbench.layout.retention import choices, set_retention
from workbench.whatif.calls import CallEdits, Edit, ScenarioCalls, unchanged

_Retain: TypeAlias = Callable[[Layout, Retention], Layout]

_SHORTEST_INTERVAL = 10
# A lifetime runs from the start of a request, so a heartbeat has to be sent in good time.
_USUAL_SHARE_OF_LIFETIME = 0.9


class ScenarioKind(StrEnum):
    """Of two kinds that cost the same, the earlier is recommended, because it takes less work."""

    AS_IS = "as-is"
    SHORT = "short"
    LONG = "long"
    NONE = "none"
    OPTIMISED = "optimised"
    OPTIMISED_LONG = "optimised-long"
    HEARTBEAT = "heartbeat"
    OPTIMISED_HEARTBEAT = "optimised-heartbeat"
    PRUNED = "pruned"
    MODEL = "model"

    @property
    def rank(self) -> int:
        return list(ScenarioKind).index(self)


WHEN_OPTIMISED = {
    ScenarioKind.LONG: ScenarioKind.OPTIMISED_LONG,
    ScenarioKind.HEARTBEAT: ScenarioKind.OPTIMISED_HEARTBEAT,
}


class Repairs(NamedTuple):
    """The optimiser's repair of a prompt. Where calls are far apart, one may pay only if entries last longer."""

    as_is: Edit
    kept_warm: Edit


class Heartbeat(NamedTuple):
    interval: float
    renews: Lifetime
    gives_up: bool
    """Whether the beats stop once they have cost as much as the write that they would save.

    A log's conversations end, and nobody knows at the time which have. Stopping at that point never costs more than
    twice what it would cost to know.
    """


@dataclass(frozen=True, eq=False)
class Scenario:
    kind: ScenarioKind
    rewrite: CallEdits = field(default_factory=CallEdits)
    advisable: bool = True
    """It is false for what cannot be switched on, and for what changes the answers as well as the bill."""
    lifetime: str | None = None
    """The label of the lifetime that a short or long retention gives, where the provider offers it."""
    heartbeat: Heartbeat | None = None
    provider: str = ""
    provider_label: str = ""
    model: str = ""


def heartbeat_interval(workload: ScenarioCalls, chosen: float | None) -> float:
    if chosen is not None and chosen < _SHORTEST_INTERVAL:
        raise WorkbenchError(f"heartbeats are at least {duration(_SHORTEST_INTERVAL)} apart")
    shortest = workload.estimator.rules_for(workload.typical.request).lifetimes[0]
    return chosen or shortest.seconds * _USUAL_SHARE_OF_LIFETIME


def retention_scenarios(
    workload: ScenarioCalls,
    interval: float,
    gives_up: bool,
    repairs: Repairs | None = None,
    retain: _Retain | None = None,
) -> list[Scenario]:
    """Returns the scenarios whose cost depends on the gap between calls, with or without repairing the prompts."""
    estimator, layout = workload.estimator, workload.typical
    retain = retain or partial(set_retention, estimator)
    offered, lifetimes = choices(estimator, layout), estimator.rules_for(layout.request).lifetimes
    as_is, kept_warm = repairs or (unchanged, unchanged)
    short, long = (partial(_retained, retain, each) for each in (Retention.SHORT, Retention.LONG))
    needs_long = interval > lifetimes[0].seconds and Retention.LONG in offered
    heartbeat = Heartbeat(interval, lifetimes[-1 if needs_long else 0], gives_up)
    return [
        Scenario(ScenarioKind.NONE, CallEdits(as_is), advisable=Retention.NONE in offered),
        Scenario(ScenarioKind.SHORT, CallEdits(as_is, short), lifetime=offered.get(Retention.SHORT)),
        Scenario(ScenarioKind.LONG, CallEdits(kept_warm, long), lifetime=offered.get(Retention.LONG)),
        Scenario(ScenarioKind.HEARTBEAT, CallEdits(kept_warm, long if needs_long else short), heartbeat=heartbeat),
    ]


def repairs_for(estimator: Estimator, tick: Callable[[], None]) -> Repairs:
    """Each prompt is optimised once, when it is first needed. `tick` is called meanwhile, and cancels by raising."""

    @cache
    def as_is(layout: Layout) -> Layout:
        return optimise(estimator, layout, progress=lambda _: tick()).layout

    @cache
    def kept_warm(layout: Layout) -> Layout:
        if Retention.LONG not in choices(estimator, layout):
            return as_is(layout)
        return as_is(set_retention(estimator, layout, Retention.LONG))

    return Repairs(as_is, kept_warm)


def all_scenarios(
    workload: ScenarioCalls, interval: float, models: Sequence[tuple[str, str]], repairs: Repairs
) -> Iterator[Scenario]:
    estimator, gives_up = workload.estimator, not workload.endless
    # Several scenarios ask for the same rewrite of a call.
    retain = lru_cache(maxsize=4)(partial(set_retention, estimator))
    yield Scenario(ScenarioKind.AS_IS)
    yield from retention_scenarios(workload, interval, gives_up, None, retain)
    yield Scenario(ScenarioKind.OPTIMISED, CallEdits(repairs.as_is))
    for each in retention_scenarios(workload, interval, gives_up, repairs, retain):
        if each.kind in WHEN_OPTIMISED:
            yield replace(each, kind=WHEN_OPTIMISED[each.kind])
    yield Scenario(ScenarioKind.PRUNED, advisable=False)
    for provider, model in models:
        converted = CallEdits(then=partial(_converted, estimator, provider, model))
        label = estimator.rules_of(provider, model, None).served_by.label
        yield Scenario(
            ScenarioKind.MODEL, converted, advisable=False, provider=provider, provider_label=label, model=model
        )


def _retained(retain: _Retain, retention: Retention, layout: Layout) -> Layout:
    return retain(layout, retention)


def _converted(estimator: Estimator, provider: str, model: str, layout: Layout) -> Layout:
    return convert(estimator, layout, provider, model).layout
