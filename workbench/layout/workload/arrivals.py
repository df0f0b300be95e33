"""Says when the calls of a described workload arrive, and whose they are."""

import random
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from workbench.core.durations import DAY, DAYS_A_MONTH, HOUR, MINUTE, duration
from workbench.core.errors import WorkbenchError
from workbench.core.layout import Rate, Schedule

SCHEDULES: Mapping[str, Schedule] = {
    "steady": Schedule(20 * MINUTE),
    "bursts": Schedule(2 * HOUR, burst=10, spacing=30, repeats=12),
    "nightly": Schedule(DAY, burst=100, spacing=5, repeats=3),
}
LONGEST_CONVERSATION = 20
"""On a schedule, a conversation that grows ends after this many turns."""

_MOST_CALLS = 1000
_LONGEST_BURST = 200
_BUSY_SECONDS = 12 * HOUR
"""Conversations start at random during this part of each day."""
_SECONDS_BETWEEN_TURNS = (10, 60)
_USERS_A_TENANT = 10
_BUSIEST = 8000
"""With more calls a day than this, what everybody shares is never idle for long enough to expire."""
_FEWEST_SHARING = 4


class Arrival(NamedTuple):
    seconds: float
    turn: int
    """Its conversation has had this many calls before it."""
    versions: Mapping[Rate, int]
    """The call, the conversation, the user, the tenant and the day each have a number."""
    weight: float = 1
    """It stands for this many calls."""


@lru_cache(maxsize=16)
def scheduled_arrivals(schedule: Schedule, users: int, turns: int) -> Sequence[Arrival]:
    """A conversation ends with its burst or after `turns` calls.

    A long burst is cut short, and so is a long run of bursts. The calls that are left stand for the rest, except for
    the first of each, which alone finds the cache cold.
    """
    _check(schedule)
    burst = min(schedule.burst, _LONGEST_BURST)
    repeats = min(schedule.repeats, _MOST_CALLS // burst)
    every = schedule.every - (schedule.burst - burst) * schedule.spacing
    arrivals, dice, conversation, user = list[Arrival](), random.Random(0), -1, 0
    for number, (repeat, call) in enumerate(product(range(repeats), range(burst))):
        turn = (call if burst > 1 else repeat) % turns
        if not turn:
            conversation, user = conversation + 1, dice.randrange(users)
        by_the_clock = repeat * schedule.every + call * schedule.spacing
        versions = versions_of(number, conversation, user, user % tenants_of(users), by_the_clock)
        weight = _share(repeat, repeats, schedule.repeats) * _share(call, burst, schedule.burst)
        arrivals.append(Arrival(repeat * every + call * schedule.spacing, turn, versions, weight))
    return arrivals


def _check(schedule: Schedule) -> None:
    if min(schedule.burst, schedule.repeats) < 1:
        raise WorkbenchError("a pattern has at least one call")
    if schedule.every < 1:
        raise WorkbenchError("a pattern repeats at most once a second")
    if (length := (schedule.burst - 1) * schedule.spacing) >= schedule.every:
        raise WorkbenchError(f"a burst takes {duration(length)}, so one cannot start every {duration(schedule.every)}")


def _share(position: int, kept: int, whole: int) -> float:
    return (whole - 1) / (kept - 1) if position else 1


def tenants_of(users: int) -> int:
    return min(users, max(2, users // _USERS_A_TENANT))


@lru_cache(maxsize=16)
def random_arrivals(calls_per_day: float, users: int, turns: float) -> Sequence[Arrival]:
    """Returns the same calls for the same figures, in the order of time: those of a month, or the first 1,000.

    A very busy day is thinned out by taking a share of its users and tenants. Each of them calls as often as before,
    so each call finds the cache as warm as it would have.
    """
    share = min(1, _BUSIEST / calls_per_day)
    everybody = (users, tenants_of(users))
    people, tenants = (max(round(each * share), min(each, _FEWEST_SHARING)) for each in everybody)
    count = max(1, min(_MOST_CALLS, round(calls_per_day * DAYS_A_MONTH)))
    gap = _BUSY_SECONDS * turns / (calls_per_day * share)
    calls = sorted(_conversations(count, gap, people, turns))
    return [
        Arrival(seconds, turn, versions_of(number, conversation, user, user % tenants, seconds))
        for number, (seconds, turn, conversation, user) in enumerate(calls)
    ]


def _conversations(count: int, gap: float, users: int, turns: float) -> Iterator[tuple[float, int, int, int]]:
    """Yields the seconds, turn, conversation and user of about `count` calls."""
    dice, busy = random.Random(0), 0.0
    for conversation in range(max(1, round(count / turns))):
        day, since = divmod(busy, _BUSY_SECONDS)
        seconds, user = day * DAY + since, dice.randrange(users)
        # The lengths are the two whole numbers around `turns`, mixed so that they average it.
        for turn in range(int((conversation + 1) * turns) - int(conversation * turns)):
            yield seconds, turn, conversation, user
            seconds += dice.uniform(*_SECONDS_BETWEEN_TURNS)
        busy += dice.expovariate(1 / gap)


def versions_of(call: int, conversation: int, user: int, tenant: int, seconds: float) -> dict[Rate, int]:
    day = int(seconds // DAY)
    return {Rate.CALL: call, Rate.CONVERSATION: conversation, Rate.USER: user, Rate.TENANT: tenant, Rate.DAY: day}
