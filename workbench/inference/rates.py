"""Measures how often a value changes, from the calls that it stood in."""

from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from itertools import count, groupby
from typing import NamedTuple

from workbench.core.block import Role
from workbench.core.layout import Rate
from workbench.core.patterns import compiled
from workbench.diagnose.volatile import VolatileKind, kind_of_value
from workbench.diagnose.volatile.values import WEEKDAY, lowered
from workbench.inference.prompts import InferredPrompt
from workbench.inference.template import Column

# A value that changes in more than this share of a conversation's steps changes with the call.
_OFTEN = 0.15
# Text is edited at most this many times in a log, and each version then serves this many conversations on average.
_MOST_EDITS, _USES_OF_A_VERSION = 3, 4
# One conversation with other text, among this many, is a trial and no variable.
_AMONG = 20
# There are at most this many tenants, unless each has very many conversations.
_FEW_TENANTS, _SHARED_BY, _SHARED_BY_MANY = 12, 4, 50
# Two conversations get the same short id or the same documents by chance, so a few repeats show no returning user.
_CHANCE_REPEATS = 0.1
_HOUR = 3600
# A value with more characters than this is a passage, and no mere name or plan.
_LONG = 200


class Timeline(NamedTuple):
    """It has an entry for each call, in the order of time."""

    conversations: Sequence[int]
    seconds: Sequence[float]

    @classmethod
    def of(cls, prompt: InferredPrompt, linked: Sequence[int | None], seconds: Sequence[float]) -> "Timeline":
        """`linked` gives the conversations that were found from shared messages, before the template was known.

        A template's examples make different conversations look alike, and a wrapper that is left out of the history
        makes one look like two. The first turn that is the call's own settles both.
        """
        numbers, current, found = count(1), dict[Hashable, int](), []
        for call, link in zip(prompt.calls, linked, strict=True):
            own = prompt.turns(call)
            keys: list[Hashable] = [link] if len(prompt.opening) < 2 else []
            if own and (len(own) + bool(prompt.closing) > 1 or call.messages[own.start].role is Role.ASSISTANT):
                first = call.messages[own.start]
                keys.append((first.role is Role.USER and first.text.strip()) or link)
                # Two users can open with the same words, so a link that holds is trusted first.
                number = next(filter(None, map(current.get, keys)), None) or next(numbers)
            else:
                last = call.messages[-1].text if call.messages else ""
                keys += [each.strip() for each in (last, *(prompt.closing.values[last] if prompt.closing else ()))]
                keys = keys if own or prompt.closing else [link]
                number = next(numbers)
            current.update(dict.fromkeys(keys, number))
            found.append(number)
        return cls(found, seconds)


def rate_of(values: Sequence[Hashable], timeline: Timeline) -> Rate:
    """Returns `Rate.NEVER` for text that stayed, and for text that was edited once or twice and then stayed."""
    distinct = len(set(values))
    if distinct == 1:
        return Rate.NEVER
    first: dict[int, Hashable] = {}
    latest: dict[int, Hashable] = {}
    changes = 0
    for conversation, value in zip(timeline.conversations, values, strict=True):
        changes += latest.get(conversation, value) != value
        latest[conversation] = value
        first.setdefault(conversation, value)
    steps, kinds = len(values) - len(first), {_kind(values[0]), _kind(values[-1])}
    # A conversation may keep the text that it began with, so only new conversations show when a value was replaced.
    never_returns = _runs(values) == distinct or (not changes and _runs(list(first.values())) == distinct)
    if never_returns and kinds == {VolatileKind.DATE}:
        return Rate.DAY
    if never_returns and (slow := _slow_rate(distinct, len(values) if changes else len(first), kinds, timeline)):
        return slow
    if changes > _OFTEN * steps:
        return Rate.CALL
    counts = Counter(first.values())
    if len(first) >= _AMONG and max(counts.values()) >= len(first) - 1 and changes <= 2:
        return Rate.NEVER
    # The calls that lack a passage share nothing by that, so it is judged by those that have it.
    if len(counts) > _MOST_EDITS:
        del counts[""]
    if len(counts) >= (1 - _CHANCE_REPEATS) * counts.total() or VolatileKind.CLOCK in kinds:
        return Rate.CONVERSATION if steps else Rate.CALL
    shared_by = counts.total() / len(counts)
    is_tenant = shared_by >= (_SHARED_BY if len(counts) <= _FEW_TENANTS else _SHARED_BY_MANY)
    return Rate.TENANT if is_tenant and (len(counts) <= _FEW_TENANTS or _is_long(values)) else Rate.USER


def rates_of(
    columns: Collection[Column], neighbours: Mapping[Column, Collection[Column]], timeline: Timeline
) -> dict[Column, Rate]:
    """Judges a prompt's variables together. `neighbours` gives those that share a paragraph with each.

    A few values that many calls share may still be facts about users. They are if they stand beside a user's value
    and follow from it, as a plan does, or if each tenant's long text goes with several of them.
    """
    rates = {column: rate_of(column, timeline) for column in columns}
    few = [column for column in columns if rates[column] is Rate.TENANT]
    for column in few:
        coarser = (each for each in few if _is_long(each) and 2 * len(set(each)) <= len(set(column)))
        if any(_follows_from(each, column) for each in coarser):
            rates[column] = Rate.USER
    for column in few:
        users = (each for each in neighbours[column] if rates[each] is Rate.USER)
        if not _is_long(column) and any(_follows_from(column, each) for each in users):
            rates[column] = Rate.USER
    return rates


def _follows_from(column: Column, other: Column) -> bool:
    return len(set(zip(column, other, strict=True))) == len(set(other))


def _is_long(values: Sequence[Hashable]) -> bool:
    return len(str(next(filter(None, values), ""))) > _LONG


def _slow_rate(distinct: int, uses: int, kinds: set[VolatileKind | None], timeline: Timeline) -> Rate | None:
    """Judges values that each take the place of the one before for good."""
    if uses < _USES_OF_A_VERSION * distinct:
        return None
    lasts = (timeline.seconds[-1] - timeline.seconds[0]) / distinct
    is_daily = distinct > 2 and 12 * _HOUR <= lasts <= 30 * _HOUR
    if distinct <= _MOST_EDITS + 1 and VolatileKind.CLOCK not in kinds and not is_daily:
        return Rate.NEVER
    return Rate.DAY if lasts >= _HOUR / 2 else None


def _runs(values: Sequence[Hashable]) -> int:
    return sum(1 for _ in groupby(values))


def _kind(value: Hashable) -> VolatileKind | None:
    if not isinstance(value, str):
        return None
    return VolatileKind.DATE if compiled(WEEKDAY).fullmatch(lowered(value[:20])) else kind_of_value(value)
