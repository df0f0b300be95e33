"""A message's passages together with the values that change in them, and the measures that are taken of both."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, islice
from operator import attrgetter
from typing import NamedTuple

from workbench.core.layout import Rate
from workbench.core.patterns import compiled
from workbench.layout.example_words import EXAMPLE
from workbench.layout.passages.passage import Passage, PassageKind
from workbench.layout.passages.stored_text import BLANK_LINE, StoredText
from workbench.layout.passages.wording import ROLE_NAME, states_role

SHORT = 400
"""A passage with no more fixed characters than this is cheap to keep whole, in the cache or out of it."""
_ROLE_AMONG = 4
"""The role is looked for in this many of the first sentences."""
_READ = 300
"""This many characters on each side of an edge are read."""
_LABEL = compiled(r"(?m)^[ \t#*\[【=-]{0,40}+([^\n:：\]】]{1,40}+)(?:[:：\]】]|$)")
_INDENT = compiled(r"(?m)^[ \t]++")
_NUMBERED = compiled(r"\W*(?:\d+[.)、]|[IVX]+\.|[一二三四五六七八九十]、)")


class ChangingValue(NamedTuple):
    start: int
    end: int
    rate: Rate
    example: str
    is_stamp: bool
    """It is a clock, a date or an id, which no instruction is about in the way that one is about its input."""
    has_own_block: bool


class Surroundings:
    def __init__(self, stored: StoredText, values: Sequence[ChangingValue], opens_prompt: bool) -> None:
        self.text, self.opens_prompt = stored.text, opens_prompt
        self.values = sorted(values)
        placeholders = {span[:2] for span in stored.spans}
        self.passages = stored.passages(each[:2] for each in self.values if each[:2] not in placeholders)
        unread = [each[:2] for each in self.values]
        unread += [each.span() for each in _INDENT.finditer(self.text) if not self._is_in_a_value(each.start())]
        self._unread = sorted(unread)
        self._lengths = [0, *accumulate(end - start for start, end in self._unread)]

    def _is_in_a_value(self, offset: int) -> bool:
        number = bisect_right(self.values, offset, key=attrgetter("start"))
        return bool(number) and offset < self.values[number - 1].end

    @cached_property
    def top(self) -> Sequence[Passage]:
        """Returns the outermost passages, looking through a pair of tags around the whole of a long text."""
        first = self.passages[0]
        is_wrapper = not self.passages[1:] and first.kind is PassageKind.ELEMENT and self.fixed(*first[:2]) > SHORT
        return (is_wrapper and first.children[1:-1]) or self.passages

    def values_in(self, start: int, end: int) -> Sequence[ChangingValue]:
        first, stop = (bisect_left(self.values, each, key=attrgetter("start")) for each in (start, end))
        return self.values[first:stop]

    def fixed(self, start: int, end: int) -> int:
        """Returns how many characters of the stretch never change, apart from the indentation of its lines."""
        first, stop = (bisect_left(self._unread, (each, 0)) for each in (start, end))
        return end - start - (self._lengths[stop] - self._lengths[first])

    def frame(self, start: int, end: int) -> str:
        """Returns the stretch with `{}` in the place of each value."""
        values = self.values_in(start, end)
        edges = zip([start, *[each.end for each in values]], [*[each.start for each in values], end], strict=True)
        return "{}".join(self.text[first:last] for first, last in edges).strip()

    def text_of(self, passage: Passage) -> str:
        return self.text[passage.start : passage.end].strip()

    def before(self, offset: int) -> str:
        return self.text[max(0, offset - _READ) : offset].rstrip()

    def after(self, offset: int) -> str:
        return self.text[offset : offset + _READ].lstrip()

    def is_set_off(self, offset: int) -> bool:
        """Returns whether a blank line stands just ahead of this offset, or the text starts or ends there."""
        before = self.text[max(0, offset - _READ) : offset]
        return offset in (0, len(self.text)) or before[len(before.rstrip()) :].count("\n") >= BLANK_LINE

    def is_one_of_a_series(self, passage: Passage) -> bool:
        """A title that is numbered, or that other lines have too, belongs to a sequence or to a run of examples."""
        text = self.text_of(passage)
        if passage.kind is PassageKind.ELEMENT:
            return False
        own = Counter(_label_key(each) for each in _LABEL.finditer(text))
        first = _LABEL.match(text)
        return bool(_NUMBERED.match(text) or (first and self._labels[key := _label_key(first)] > own[key] and key))

    @cached_property
    def _labels(self) -> Counter[str]:
        return Counter(_label_key(each) for each in _LABEL.finditer(self.text))

    def holds_role(self, start: int, end: int) -> bool:
        return self._role is not None and start <= self._role < end

    @cached_property
    def _role(self) -> int | None:
        """Returns where the sentence starts that tells the model who it is, or the value that does."""
        for leaf in islice(_leaves(self.passages), _ROLE_AMONG if self.opens_prompt else 0):
            values = self.values_in(*leaf[:2]) if leaf.kind is PassageKind.VALUE else ()
            is_filled_in = any(states_role(each.example) for each in values)
            is_named = values and not self.text[: leaf.start].strip() and ROLE_NAME.search(leaf.title)
            if is_filled_in or is_named or states_role(self.text_of(leaf)):
                return leaf.start
        return None


def is_example(passage: Passage) -> bool:
    is_titled = passage.kind in (PassageKind.SECTION, PassageKind.ELEMENT, PassageKind.LABELLED)
    return passage.kind is PassageKind.EXAMPLE or (is_titled and bool(EXAMPLE.search(passage.title)))


def _label_key(label: re.Match[str]) -> str:
    return re.sub(r"[\W\d_]+", "", label[1]).lower()


def _leaves(passages: Sequence[Passage]) -> Iterator[Passage]:
    for passage in passages:
        if passage.children:
            yield from _leaves(passage.children)
        elif passage.kind not in (PassageKind.HEADING, PassageKind.TAG):
            yield passage
