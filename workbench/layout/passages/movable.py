"""Finds the stretches of a message that are known to stand alone, and so may move with their values.

A stretch stands alone if it says what it is, and if the text on neither side needs it there. It says what it is with a
heading, a tag or a name over its data, or by being a short statement of the setting, such as "Today is Monday". All
else stays: a value in an instruction, a step, a list of rules or an example, and one with nothing to say what it is.
"""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cached_property
from itertools import groupby, takewhile
from math import inf
from typing import NamedTuple

from workbench.core.layout import Rate, fastest
from workbench.core.patterns import compiled
from workbench.layout.passages import wording
from workbench.layout.passages.parser import parse
from workbench.layout.passages.passage import Passage, PassageKind, path_to
from workbench.layout.passages.surroundings import SHORT, ChangingValue, Surroundings, is_example

# These limits are in characters of fixed text.
_WHOLE_MOST = 1500
"""A section or an element that is about its values has no more than this."""
_SENTENCE = 120
"""A statement of the setting has no more than this. Neither has a section of instructions that only holds a value."""
_FIELD = 60
"""A fixed line among data, such as `Platform: linux`, has no more than this. A longer one is a rule."""
_STAMP_FRAME = 30
"""So little text around a clock or a date can only say that it is one, in whichever language."""

_LONGEST_RECORD = 20
"""A label is looked for this many passages back, which keeps the time linear."""

_FIELD_LINE = compiled(r"[^:：.。]{1,30}[:：] *\S")
_END_MARK = compiled(r"(?i)[^\w\n]*end\b[^\n.]{0,60}(?:\n|$)")
_END_OF_TURN = compiled(r"<\|(?:eot_id|im_end|end|end_of_text)\|>|<end_of_turn>|\[/INST\]")
"""A text with a model's own chat markers holds several turns, and a move could carry a value into another."""
_WRAPPED = (PassageKind.VALUE, PassageKind.FENCE, PassageKind.JSON, PassageKind.TABLE, PassageKind.QUOTE)
_HEADED = (PassageKind.SECTION, PassageKind.ELEMENT)
_FIELDS = (PassageKind.FIELD, PassageKind.FIELDS)
_LISTS = (PassageKind.LIST, PassageKind.STEPS)
_LINES = (PassageKind.PARAGRAPH, PassageKind.FIELDS)


class Stretch(NamedTuple):
    """It holds one or more values, and has the rate of the fastest."""

    start: int
    end: int
    rate: Rate
    movable: bool
    is_headed: bool = False
    """It starts with a heading or a tag, which ends whatever stands ahead of it."""


class _Standing(Enum):
    """How a passage says what it is."""

    HEADED = auto()
    """It has a heading or tags."""
    NAMED = auto()
    """It is data under a name, such as `Documents:`."""
    SETTING = auto()
    """It is a short statement of who is asking, where or when."""
    INTRODUCED = auto()
    """It is data under a sentence, such as "Here is the ticket:". Prose may go on from that, so none may follow."""


class _MayLeave(Enum):
    """What may leave the passage that it stands in."""

    ANYTHING = auto()
    UNHEADED = auto()
    """A subsection would land under another heading, so it stays."""
    SETTING = auto()
    STAMP = auto()


def stretches_of(around: Surroundings) -> list[Stretch]:
    """Returns stretches that cover every value, in order and with no overlap."""
    found: list[Stretch] = []
    has_turns = _END_OF_TURN.search(around.text)
    free = [] if has_turns else list(_MovableFinder(around).among(around.top, _MayLeave.ANYTHING))
    edges = zip([0, *[each.end for each in free]], [*free, None], strict=True)
    for start, following in edges:
        end = following.start if following else len(around.text)
        for value in around.values_in(start, end):
            first, last = _staying(around, value, start)
            if found and first < found[-1].end:
                found[-1] = found[-1]._replace(rate=_fastest([found[-1], value]), end=min(end, last))
            else:
                found.append(Stretch(first, min(end, last), value.rate, movable=False))
            start = found[-1].end
        found += [following] if following else []
    return found


def _staying(around: Surroundings, value: ChangingValue, earliest: int) -> tuple[int, int]:
    """Returns the stretch of a value that stays. A breakpoint may stand ahead of it, so it starts at a natural edge."""
    path = path_to(around.passages, value.start)
    near = (each.start for each in path if each.start >= earliest and value.start - each.start <= SHORT)
    return next(near, path[-1].start), max(path[-1].end, value.end)


def _fastest(changing: Sequence[ChangingValue | Stretch]) -> Rate:
    return fastest(each.rate for each in changing)


class _MovableFinder:
    def __init__(self, around: Surroundings) -> None:
        self.around = around

    def among(self, passages: Sequence[Passage], leave: _MayLeave) -> Iterator[Stretch]:
        """Yields what stands alone among these neighbours, or else inside them."""
        siblings = [part for each in passages for part in self._parts(each, is_last=each is passages[-1])]
        changing = [number for number, each in enumerate(siblings) if self.around.values_in(*each[:2])]
        standings = {number: self._standing(siblings[number], leave) for number in changing}
        taken = 0
        for group in self._groups(siblings, standings):
            kinds = [standings[number] for number in group]
            if siblings[group[0]].start < taken:
                continue
            if all(kinds) and (end := self._end(siblings, group, kinds)):
                start, taken = siblings[group[0]].start, end
                line = self.around.after(start).partition("\n")[0]
                is_headed = kinds[0] is _Standing.HEADED and not _is_a_label(line)
                yield Stretch(start, end, _fastest(self.around.values_in(start, end)), True, is_headed)
            else:
                yield from (each for number in group for each in self._inside(siblings[number], leave))

    def _groups(self, siblings: Sequence[Passage], standings: dict[int, _Standing | None]) -> Iterator[list[int]]:
        """Yields the numbers of the passages that move together or not at all.

        A sentence that introduces data also introduces the unheaded data right behind it.
        """
        group: list[int] = []
        is_open = False
        for number, standing in standings.items():
            joins = is_open and group[-1] == number - 1 and siblings[number].kind is not PassageKind.SECTION
            if not (joins and standing is not _Standing.INTRODUCED):
                yield from [group] if group else []
                group, is_open = [], self._introduces_more(siblings[number])
            group.append(number)
        yield from [group] if group else []

    def _introduces_more(self, passage: Passage) -> bool:
        """A name is for the one value below it, but a sentence or a group's label is also for those that follow."""
        is_a_name = wording.is_a_name(self._label(passage))
        return passage.kind is PassageKind.LABELLED and (_heads_a_group(passage) or not is_a_name)

    def _inside(self, passage: Passage, leave: _MayLeave) -> Iterator[Stretch]:
        """A list, a procedure, a table and an example are never taken apart, and a label keeps what it needs."""
        around, children = self.around, passage.children
        if not children or is_example(passage):
            return
        if passage.kind in _LINES:
            only_stamps = leave is _MayLeave.STAMP or passage.kind is PassageKind.FIELDS
            yield from self.among(children, _MayLeave.STAMP if only_stamps else _MayLeave.SETTING)
        elif passage.kind is PassageKind.LABELLED and children[1].kind is PassageKind.ELEMENT:
            label, element = around.text_of(children[0]), children[1]
            if around.is_set_off(element.start) and wording.holds_at_a_distance(label, element.title):
                yield from self.among(children[1:], leave)
        elif passage.kind in _HEADED:
            # Text under a heading is about that heading's topic, unless the heading is one for the whole prompt.
            is_general = wording.is_general(passage.title) and around.fixed(*passage[:2]) > SHORT
            if leave is _MayLeave.ANYTHING and passage.kind is PassageKind.SECTION and self._runs_to_the_end(passage):
                inner = _MayLeave.ANYTHING
            elif leave is not _MayLeave.STAMP and (around.holds_role(*passage[:2]) or is_general):
                inner = _MayLeave.UNHEADED
            else:
                inner = _MayLeave.STAMP
            yield from self.among(children[1:] if passage.kind is PassageKind.SECTION else children[1:-1], inner)

    def _runs_to_the_end(self, section: Passage) -> bool:
        return section.end == self.around.top[-1].end

    def _parts(self, passage: Passage, is_last: bool) -> Sequence[Passage]:
        """Parts what only looks like one passage.

        A clock among lines that each name a value is independent of them. A heading with only data right below it is a
        label if nothing else marks its end, and the text behind the next blank line is then no part of it.
        """
        around, children = self.around, passage.children
        if passage.kind is PassageKind.FIELDS and all(around.values_in(*each[:2]) for each in children):
            runs = [list(run) for _, run in groupby(children, self._is_a_clock)]
            return [Passage(each[0].start, each[-1].end, passage.kind, each[0].title, tuple(each)) for each in runs]
        if passage.kind is not PassageKind.SECTION:
            return [passage]
        heading = around.text_of(children[0])
        is_endless = (
            is_last and around.fixed(*passage[:2]) > _WHOLE_MOST and not wording.GENERAL_HEADING.search(heading)
        )
        data = list(takewhile(lambda each: around.values_in(*each[:2]) and self._is_data(each), children[1:]))
        rest = children[1 + len(data) :]
        if not (_is_a_label(heading) or is_endless) or not data or not rest or rest[0].kind is PassageKind.SECTION:
            return [passage]
        is_on_topic = is_endless and wording.share_a_topic(passage.title, around.after(rest[0].start))
        if is_on_topic or not around.is_set_off(rest[0].start):
            return [passage]
        return [passage._replace(end=rest[0].start, children=(children[0], *data)), *rest]

    def _is_a_clock(self, line: Passage) -> bool:
        return all(each.is_stamp and each.rate is Rate.CALL for each in self.around.values_in(*line[:2]))

    # Whether a passage says what it is

    def _standing(self, passage: Passage, leave: _MayLeave) -> _Standing | None:
        around = self.around
        if around.holds_role(*passage[:2]) or is_example(passage) or around.fixed(*passage[:2]) > _WHOLE_MOST:
            return None
        if self._states_the_setting(passage, only_stamps=leave is _MayLeave.STAMP):
            return None if around.is_one_of_a_series(passage) else _Standing.SETTING
        if leave in (_MayLeave.SETTING, _MayLeave.STAMP) or (
            leave is _MayLeave.UNHEADED and passage.kind is PassageKind.SECTION
        ):
            return None
        if passage.kind is PassageKind.VALUE:
            return self._standing_of_value(passage)
        is_opening = around.opens_prompt and passage.start == around.top[0].start
        if around.is_one_of_a_series(passage) or wording.names_the_role(passage.title):
            return None
        if passage.kind in _HEADED:
            return _Standing.HEADED if self._is_about_its_values(passage, is_opening) else None
        if not self._is_data(passage) or around.fixed(*passage[:2]) > SHORT or not (label := self._label(passage)):
            return None
        if wording.presents(label):
            return _Standing.INTRODUCED
        if wording.is_a_name(label):
            return _Standing.NAMED
        return None if is_opening or wording.goes_on(label) or wording.refers_back(label) else _Standing.INTRODUCED

    def _standing_of_value(self, passage: Passage) -> _Standing | None:
        """A value on a line of its own says what it is only if its own text does, or if it has a block to itself."""
        value = self.around.values_in(*passage[:2])[0]
        example = value.example.strip()[:SHORT]
        if example.startswith(("#", "<", "[", "【")) and not example.startswith(("[{", '["')):
            return _Standing.HEADED
        if value.has_own_block:
            return _Standing.NAMED
        first = parse(example)[0] if example else passage
        is_titled = first.kind in (PassageKind.SECTION, PassageKind.LABELLED, PassageKind.FIELD, PassageKind.FIELDS)
        if is_titled and (wording.is_a_name(first.title) or wording.presents(example)):
            return _Standing.NAMED
        return _Standing.SETTING if len(example) <= _SENTENCE and wording.states_the_setting(example) else None

    def _states_the_setting(self, passage: Passage, only_stamps: bool = False) -> bool:
        around, values = self.around, self.around.values_in(*passage[:2])
        if passage.kind in _LINES and passage.children:
            return all(self._states_the_setting(each, only_stamps) for each in passage.children)
        is_line = passage.kind in (*_LINES, PassageKind.SENTENCE, PassageKind.FIELD, PassageKind.ITEM)
        if not values or not (is_line or passage.kind is PassageKind.VALUE) or around.fixed(*passage[:2]) > _SENTENCE:
            return False
        frame, are_stamps = around.frame(*passage[:2]), all(each.is_stamp for each in values)
        if frame.endswith((":", "：")) or wording.goes_on(frame) or (only_stamps and not are_stamps):
            return False
        is_bare = len(frame.replace("{}", "")) <= _STAMP_FRAME or wording.only_shows_values(frame)
        if are_stamps and is_bare and not wording.is_an_instruction(frame):
            # Only its heading says what a bare date is the date of.
            return not only_stamps or any(map(str.isalpha, frame))
        # A sentence that holds each call's own input is the task. A name is short, however often it changes.
        is_input = any(each.rate is Rate.CALL and len(each.example) > _FIELD for each in values)
        return not is_input and wording.states_the_setting(frame)

    def _is_about_its_values(self, passage: Passage, is_opening: bool) -> bool:
        """Tells a section or an element that presents its values from instructions that happen to have one."""
        around, body = self.around, passage.children[1:]
        fixed = around.fixed(*passage[:2])
        if not body or around.values_in(*passage.children[0][:2]):
            # An element with no body is too deep to be opened. A heading or a tag may have a value of its own.
            return fixed <= _SENTENCE and not is_opening and all(map(self._is_data, body[:1]))
        if any(map(self._belongs_in_its_place, _all_of(body))):
            return False
        holders = [each for each in body if around.values_in(*each[:2])]
        is_data = all(map(self._is_data, holders))
        if wording.GENERAL_HEADING.search(passage.title):
            return is_data and fixed <= _SENTENCE and not is_opening
        is_on_topic = wording.share_a_topic(passage.title, around.text_of(holders[0]))
        if fixed <= SHORT:
            # Data that needs a label of its own behind other text only happens to stand under this heading.
            is_unrelated = holders[0].kind is PassageKind.LABELLED and not is_on_topic
            if is_unrelated and around.fixed(body[0].start, holders[0].start) > _SENTENCE:
                return False
            return is_data or _fastest(around.values_in(*passage[:2])) is not Rate.CALL
        # Much fixed text moves only if it leads up to the data that its heading names. Prose behind the data may be on
        # anything, and at the very top it sets the scene. A date can leave by itself.
        leads_up = around.fixed(holders[0].start, passage.end) <= _SENTENCE
        is_setting = all(map(self._states_the_setting, holders))
        return is_data and is_on_topic and leads_up and not (is_opening or is_setting)

    def _belongs_in_its_place(self, passage: Passage) -> bool:
        is_role = not passage.children and wording.states_role(self.around.text_of(passage))
        return passage.kind is PassageKind.STEPS or is_example(passage) or (is_role and not self._is_data(passage))

    def _is_data(self, passage: Passage) -> bool:
        """Returns whether the values are laid out to be read, and are no part of what a sentence asks for."""
        around, children = self.around, passage.children
        if passage.kind in _WRAPPED:
            return True
        if passage.kind in (PassageKind.STEPS, PassageKind.EXAMPLE):
            return False
        if not children:
            return wording.only_shows_values(around.frame(*passage[:2])) or self._states_the_setting(passage)
        is_titled = passage.kind in (*_HEADED, PassageKind.LABELLED)
        most = SHORT if passage.kind in (*_HEADED, PassageKind.PARAGRAPH) else _FIELD
        return all(
            self._is_data(each) if around.values_in(*each[:2]) else len(around.text_of(each)) <= most
            for each in children[is_titled:]
        )

    def _label(self, passage: Passage) -> str:
        """Returns the words that introduce the passage's first value, or nothing if there are none."""
        around = self.around
        if passage.kind is PassageKind.LABELLED:
            return "" if around.values_in(*passage.children[0][:2]) else around.text_of(passage.children[0])
        if passage.kind in _WRAPPED:
            # A wrapper has a label if its first line has words ahead of a colon, or is one such as `BEGIN DATA`.
            label = re.match(r"(\w[^\n{:：]*)[:：]|[-=*#\[( ]*(\w[^\n{]*)\n", around.frame(*passage[:2]))
            return label[1] or label[2] if label and passage.kind is not PassageKind.TABLE else ""
        label = re.match(r"([^{]*?)[:：=]", around.frame(*passage[:2]))
        return label[1] if label and passage.kind is not PassageKind.LIST else ""

    # Whether its neighbours need it

    def _end(self, siblings: Sequence[Passage], group: Sequence[int], kinds: Sequence[_Standing | None]) -> int | None:
        """Returns where the stretch ends, with a remark that follows from it, or None if it cannot leave its place."""
        around, first, stop = self.around, siblings[group[0]], group[-1] + 1
        end, is_setting = siblings[stop - 1].end, kinds[-1] is _Standing.SETTING
        if self._is_introduced(first, kinds[0]) or wording.points_down(self._tail(first.start, end)):
            return None
        if first.kind is not PassageKind.ELEMENT and self._indent(first.start) > self._list_margin:
            return None
        following = siblings[stop] if stop < len(siblings) else None
        if _Standing.SETTING is not kinds[0] and not self._is_apart(siblings, group, kinds):
            return None
        if following and self._leans_on(following.start, is_setting):
            remark = around.text_of(following)
            is_prose = following.kind in (PassageKind.PARAGRAPH, PassageKind.SENTENCE) or wording.is_an_aside(remark)
            is_prose = is_prose and len(remark) <= SHORT
            is_plain = not (around.values_in(*following[:2]) or around.holds_role(*following[:2]))
            is_plain = is_plain and not wording.states_role(remark)
            if not is_prose or not is_plain or wording.goes_on(remark) or wording.points_down(remark):
                return None
            end = following.end
            if not is_setting and not self._is_a_clear_edge(end):
                return None
        if self._leans_on(end, is_setting):
            return None
        is_ended = self._is_a_clear_edge(end) or self._starts_data(end) or self._starts_rules(end)
        return end if is_ended or _Standing.INTRODUCED not in kinds else None

    def _is_apart(self, siblings: Sequence[Passage], group: Sequence[int], kinds: Sequence[_Standing | None]) -> bool:
        """Returns whether the passages are no link in a chain of others that stay."""
        around, first = self.around, siblings[group[0]]
        above = siblings[group[0] - 1] if group[0] else None
        below = siblings[group[-1] + 1] if group[-1] + 1 < len(siblings) else None
        if self._is_under_an_earlier_label(siblings, group[0]):
            return False
        if kinds[0] is _Standing.HEADED:
            return True
        # What follows a procedure may be part of its last step. An instruction may go on from any text but the first.
        is_an_instruction = kinds[0] is _Standing.INTRODUCED and not wording.presents(self._label(first))
        if above and (above.kind is PassageKind.STEPS or (is_an_instruction and group[0] > 1)):
            return False
        if below is None or below.kind is PassageKind.SECTION or around.values_in(*below[:2]):
            return True
        if _heads_a_group(first) and _may_be_in_a_group(below):
            return False
        if below.kind is PassageKind.ELEMENT or around.is_set_off(below.start):
            return True
        # With no blank line between them, prose may be more of what a label heads, and a field more of a record.
        if first.kind is PassageKind.LABELLED:
            return below.kind is PassageKind.LABELLED or first.children[-1].kind is not PassageKind.VALUE
        return not _FIELD_LINE.match(around.text_of(below).partition("\n")[0])

    def _is_under_an_earlier_label(self, siblings: Sequence[Passage], number: int) -> bool:
        """A label over one field or element is also over the like ones that follow it."""
        kinds = _FIELDS if siblings[number].kind in _FIELDS else (siblings[number].kind,)
        above = next(
            (each for each in siblings[max(0, number - _LONGEST_RECORD) : number][::-1] if each.kind not in kinds), None
        )
        is_a_label = above is not None and above.kind is PassageKind.LABELLED and above.children[-1].kind in kinds
        return is_a_label and siblings[number].kind in (*_FIELDS, PassageKind.ELEMENT)

    @cached_property
    def _list_margin(self) -> float:
        """Returns how far a list that ends the text is indented. What is indented further would join its last item."""
        path = path_to(self.around.top, self.around.top[-1].end - 1)
        return next((self._indent(each.start) for each in path if each.kind in _LISTS), inf)

    def _indent(self, offset: int) -> int:
        line = self.around.text[offset : offset + _FIELD].lstrip("\r\n")
        return len(line) - len(line.lstrip(" \t"))

    def _tail(self, start: int, end: int) -> str:
        return self.around.text[self.around.values_in(start, end)[-1].end : end]

    def _is_introduced(self, passage: Passage, standing: _Standing | None) -> bool:
        """Returns whether the text ahead hands over to this passage, or is the heading that says what it is."""
        around, before = self.around, self.around.before(passage.start)
        above = path_to(around.passages, passage.start - 1)[-1] if passage.start else None
        if above and above.kind is PassageKind.HEADING:
            return standing is not _Standing.SETTING and passage.kind is not PassageKind.SECTION
        if standing is _Standing.SETTING:
            return wording.ends_in_a_colon(before)
        has_a_name = standing in (_Standing.HEADED, _Standing.NAMED) and around.is_set_off(passage.start)
        if not around.is_set_off(passage.start) and wording.points_at(before, passage.title):
            return True
        return wording.hands_on(before) and not (has_a_name and wording.holds_at_a_distance(before, passage.title))

    def _leans_on(self, offset: int, is_setting: bool) -> bool:
        """Returns whether the text at this offset needs what stands right ahead of it."""
        text = self.around.after(offset)
        if _END_MARK.match(text):
            return True
        if self._is_a_clear_edge(offset):
            # A sentence right below the next heading may still be about it. A rule in a list is one of many.
            body = text.partition("\n")[2].lstrip()
            is_about_it = body[:1].isalpha() and wording.opens_by_pointing_up(body)
            return not is_setting and (is_about_it or wording.points_up_at_no_name(text))
        if self._starts_data(offset):
            return wording.goes_on(text) and not is_setting
        runs_on = wording.is_an_aside(text) or (not is_setting and text[:1].islower())
        if runs_on and not self.around.is_set_off(offset):
            return True
        return wording.refers_back(text) or (not is_setting and (wording.goes_on(text) or wording.speaks_of_this(text)))

    def _starts_data(self, offset: int) -> bool:
        starting = [each for each in path_to(self.around.passages, offset) if each.start == offset]
        return any(self.around.values_in(*each[:2]) and self._is_data(each) for each in starting[:1])

    def _starts_rules(self, offset: int) -> bool:
        """Returns whether `Guidelines:` or a rule such as "Never guess." starts here, which is as good as a heading."""
        line = self.around.after(offset).partition("\n")[0]
        is_a_label = wording.ends_in_a_colon(line) and wording.names_rules(line)
        return (is_a_label or wording.opens_as_a_rule(line)) and self.around.is_set_off(offset)

    def _is_a_clear_edge(self, offset: int) -> bool:
        """Returns whether a heading or a tag starts here, or the message ends."""
        if offset >= self.around.top[-1].end:
            return True
        path = path_to(self.around.passages, offset)
        return any(each.start == offset and each.kind in (*_HEADED, PassageKind.TAG) for each in path)


def _is_a_label(heading: str) -> bool:
    """Returns whether a heading looks like `ORDER:`, which could as well be a field of whatever stands above it."""
    return not heading.startswith("#") and wording.ends_in_a_colon(heading)


def _heads_a_group(passage: Passage) -> bool:
    """Returns whether a label stands over something with a name of its own, as `Inputs:` does over `<ticket>`."""
    if passage.kind is not PassageKind.LABELLED:
        return False
    below = passage.children[1]
    return below.kind in (*_FIELDS, PassageKind.ELEMENT) or (
        below.kind is PassageKind.PARAGRAPH and len(passage.children) > 2
    )


def _may_be_in_a_group(passage: Passage) -> bool:
    is_a_list = passage.kind is PassageKind.LABELLED and passage.children[-1].kind in _LISTS
    is_named = passage.kind in (*_FIELDS, PassageKind.ELEMENT, PassageKind.LABELLED)
    return is_named and not is_a_list and not wording.names_rules(passage.title)


def _all_of(passages: Sequence[Passage]) -> Iterator[Passage]:
    for passage in passages:
        yield passage
        yield from _all_of(passage.children)
