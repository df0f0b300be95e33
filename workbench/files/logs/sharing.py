"""Makes the messages, tools and system prompts that repeat from call to call the same objects."""

import marshal
from bisect import bisect_right
from typing import NamedTuple

from workbench.core.text import common_prefix_length
from workbench.core.tree import Json, JsonObject

_CONVERSATIONS = frozenset({"messages", "input", "contents"})
# What marshal writes ahead of a list's elements: a type byte and the length.
_LIST_HEADER = 5
_SPELLINGS_KEPT = 32


class _Spelling(NamedTuple):
    data: bytes
    ends: list[int]
    """Where each message ends in `data`, after a leading 0."""
    messages: list[Json]


class Sharing:
    """Values are the same if marshal writes them alike: unlike `==`, it tells key orders and 1 from 1.0."""

    def __init__(self) -> None:
        self._values: dict[int, Json] = {}
        self._recent: dict[int, _Spelling] = {}

    def body(self, body: JsonObject) -> JsonObject:
        return {
            key: self.messages(value) if key in _CONVERSATIONS and isinstance(value, list) else self.value(value)
            for key, value in body.items()
        }

    def value(self, value: Json) -> Json:
        return self._shared(value, _spelled(value))

    def messages(self, messages: list[Json]) -> list[Json]:
        """A conversation mostly repeats its last call, so one comparison of bytes settles all but its end."""
        data, opening = _spelled(messages)[_LIST_HEADER:], hash(_spelled(messages[1:3]))
        last = self._recent.pop(opening, None) or _Spelling(b"", [0], [])
        same = bisect_right(last.ends, common_prefix_length(data, last.data)) - 1
        shared, ends = last.messages[:same], last.ends[: same + 1]
        for message in messages[same:]:
            spelled = _spelled(message)
            shared.append(self._shared(message, spelled))
            ends.append(ends[-1] + len(spelled))
        self._recent[opening] = _Spelling(data, ends, shared)
        if len(self._recent) > _SPELLINGS_KEPT:
            del self._recent[next(iter(self._recent))]
        return shared

    def _shared(self, value: Json, spelled: bytes) -> Json:
        # Keyed by hash, as the bytes would be a second copy. Equality rules out a collision.
        first = self._values.setdefault(hash(spelled), value)
        return first if first is value or first == value else value


def _spelled(value: Json) -> bytes:
    return marshal.dumps(value, 2)
