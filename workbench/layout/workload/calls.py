"""Gives the calls of a layout's workload: those of its log, or calls that are made up from its figures."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

from workbench.cache.estimator import Estimator
from workbench.cache.policies import policy_for
from workbench.core.block import Outline
from workbench.core.durations import DAY, daily_calls
from workbench.core.layout import Layout, LoggedCall, LoggedMiss, Rate, Schedule, Variable, Workload
from workbench.core.tree import get
from workbench.dialects.registry import FORMATS
from workbench.dialects.render import sample_values
from workbench.layout.next_call.calls import CallSeries
from workbench.layout.workload.arrivals import (
    LONGEST_CONVERSATION,
    Arrival,
    random_arrivals,
    scheduled_arrivals,
    tenants_of,
    versions_of,
)
from workbench.layout.workload.sampling import Sampler
from workbench.layout.workload.sending import LogSender

if TYPE_CHECKING:
    from workbench.traffic import CallReport

_USUAL_TURNS = 4
_ENOUGH_MADE_UP = 45
"""Made-up calls of one kind are all alike, so a larger sample of them would show no more."""
_SLOWEST_FIRST = (Rate.DAY, Rate.TENANT, Rate.USER, Rate.CONVERSATION)
_log_samplers: WeakKeyDictionary[Workload, Sampler] = WeakKeyDictionary()


class WorkloadCall(NamedTuple):
    outline: Outline
    seconds: float
    scope: str = ""
    weight: float = 1
    """It stands for this many of the workload's calls. A call that is sent only to warm the cache stands for none."""
    logged: LoggedCall | None = None


class LogSpan(NamedTuple):
    """How many calls a whole log has, and how long it covers."""

    calls: int
    seconds: float
    name: str = ""

    @classmethod
    def of(cls, reports: "Sequence[CallReport]", name: str = "") -> "LogSpan":
        times = [each.seconds for each in reports if each.call.time]
        return cls(len(reports), max(times, default=0) - min(times, default=0), name)


def measured_workload(calls: Sequence[LoggedCall], variables: Iterable[Variable], log: LogSpan) -> Workload:
    """Returns the figures that one prompt's calls show.

    The prompt gets its share of the whole log's calls a day, so that the savings of several prompts add up. By its
    own first and last call, a job that ran for a part of the log would count as running all day.
    """
    daily = daily_calls(log.calls, log.seconds)
    personal = [each.name for each in variables if each.rate is Rate.USER]
    conversations = len({each.conversation for each in calls})
    replies = [each.call.observed.output or 0 for each in calls if each.call.observed]
    return Workload(
        calls_per_day=(daily or Workload.calls_per_day) * len(calls) / log.calls,
        users=len({tuple(map(each.values.get, personal)) for each in calls}) if personal else conversations,
        turns=len(calls) / conversations,
        reply_tokens=round(sum(replies) / len(replies)) if replies else 0,
        log=log.name,
        log_seconds=log.seconds if daily else None,
    )


def with_calls(
    layout: Layout,
    calls: Sequence[LoggedCall],
    conversation: frozenset[int],
    log: LogSpan,
    misses: tuple[LoggedMiss, ...] = (),
) -> Layout:
    """Gives a layout that has just been learned its calls, and the figures that they show."""
    figures, learned = measured_workload(calls, layout.variables, log), replace(layout, workload=None)
    workload = replace(figures, calls=tuple(calls), conversation=conversation, misses=misses, learned=learned)
    return replace(layout, workload=workload)


def workload_of(estimator: Estimator, layout: Layout) -> Workload:
    """Returns the layout's workload, or the one that is assumed for a layout that has none."""
    return layout.workload or Workload(turns=_USUAL_TURNS if CallSeries(estimator, layout, None).grows else 1)


def described(
    estimator: Estimator,
    layout: Layout,
    calls_per_day: float | None = None,
    users: int | None = None,
    turns: float | None = None,
    reply_tokens: int | None = None,
    schedule: Schedule | None = None,
) -> Layout:
    """Returns the layout with these figures in its workload.

    The calls a day alone only scale the month of any logged calls. Other figures take the place of those calls.
    """
    if schedule:
        calls_per_day = schedule.burst * DAY / max(1, schedule.every)
    figures = {"calls_per_day": calls_per_day, "users": users, "turns": turns, "reply_tokens": reply_tokens}
    given: dict[str, Any] = {name: value for name, value in figures.items() if value is not None}
    if not given:
        return layout
    old = workload_of(estimator, layout)
    log_seconds = old.log_seconds if calls_per_day is None else None
    if schedule or given.keys() != {"calls_per_day"}:
        given |= {"calls": (), "misses": (), "learned": None}
    workload = replace(old, schedule=schedule, log_seconds=log_seconds, **given)
    return replace(layout, workload=workload, grows=layout.grows if turns is None else turns > 1)


def calls_of(
    estimator: Estimator, layout: Layout, most_calls: int | None = None, sample: str | None = None
) -> Iterator[WorkloadCall]:
    """Yields the calls in the order of time. With `most_calls`, about that many stand for them all."""
    workload = workload_of(estimator, layout)
    depth = policy_for(estimator.rules_for(layout.request)).warm_up_calls
    if has_logged_calls(layout):
        return _logged(layout, workload, most_calls, depth)
    return _described(CallSeries(estimator, layout, sample), workload, most_calls, depth)


def has_logged_calls(layout: Layout) -> bool:
    """A layout that was converted to another dialect cannot send its log's calls, so it goes by their figures."""
    request = layout.workload.calls[0].call.request if layout.workload and layout.workload.calls else None
    return request is not None and request.dialect == layout.request.dialect


def _logged(layout: Layout, workload: Workload, most_calls: int | None, depth: int) -> Iterator[WorkloadCall]:
    if workload not in _log_samplers:
        shared = ((each.seconds, _shared(workload.learned or layout, each)) for each in workload.calls)
        _log_samplers[workload] = Sampler(shared, [len(each.turns) for each in workload.calls])
    sender = LogSender(layout)
    for position, weight in _log_samplers[workload].weights(most_calls, depth).items():
        call = workload.calls[position]
        yield WorkloadCall(
            sender.outline(call, _made_up(layout, workload, call)), call.seconds, call.call.scope, weight, call
        )


def _made_up(layout: Layout, workload: Workload, call: LoggedCall) -> dict[str, str]:
    """Returns values for the variables that were made after the log was learned. Each changes as its rate says."""
    new = [each for each in layout.variables if each.name not in call.values and each.rate is not Rate.NEVER]
    if not new:
        return {}
    user, values = call.conversation % workload.users, sample_values(layout)
    versions = versions_of(call.position, call.conversation, user, user % tenants_of(workload.users), call.seconds)
    return {each.name: f"{versions[each.rate]} {values[each.name]}" for each in new}


def _shared(learned: Layout, call: LoggedCall) -> list[Hashable]:
    """Returns what the call may share with others: its scope, its conversation, its slower values and its tools."""
    assert call.call.request
    request, scope = call.call.request, call.call.scope
    shared: list[Hashable] = [scope, call.conversation]
    values: list[str | None] = []
    for rate in _SLOWEST_FIRST:
        if names := [each.name for each in learned.variables if each.rate is rate]:
            values += map(call.values.get, names)
            shared.append(hash((scope, *values)))
    if learned.tool_order is Rate.NEVER:
        tools = get(request.body, FORMATS[request.dialect].tools_path(request.body))
        shared.append((scope, len(tools) if isinstance(tools, list) else 0))
    return shared


def _described(series: CallSeries, workload: Workload, most_calls: int | None, depth: int) -> Iterator[WorkloadCall]:
    arrivals, sampler = _arrivals(*_figures(workload, series.grows))
    for position, weight in sampler.weights(most_calls and min(most_calls, _ENOUGH_MADE_UP), depth).items():
        seconds, turn, versions, share = arrivals[position]
        yield WorkloadCall(series.call(versions, turn)[0], seconds, weight=weight * share)


def arrivals_of(workload: Workload, grows: bool) -> Sequence[Arrival]:
    """Returns the arrivals of a described workload, one for each call that `calls_of` gives."""
    return _arrivals(*_figures(workload, grows))[0]


def _figures(workload: Workload, grows: bool) -> tuple[Schedule | None, float, int, float]:
    turns = LONGEST_CONVERSATION if workload.schedule and grows else workload.turns
    return workload.schedule, workload.calls_per_day, workload.users, turns


@lru_cache(maxsize=16)
def _arrivals(
    schedule: Schedule | None, calls_per_day: float, users: int, turns: float
) -> tuple[Sequence[Arrival], Sampler]:
    arrivals = (
        scheduled_arrivals(schedule, users, round(turns)) if schedule else random_arrivals(calls_per_day, users, turns)
    )
    shared = ((each.seconds, [each.versions[rate] for rate in _SLOWEST_FIRST]) for each in arrivals)
    return arrivals, Sampler(shared, [each.turn for each in arrivals])
