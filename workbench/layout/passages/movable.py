"""Says which stretch of text must move with a changing value to keep its meaning, and which text may not move."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, takewhile
from operator import attrgetter
from typing import NamedTuple

from workbench.core.layout import Rate
from workbench.core.patterns import compiled
from workbench.layout.example_words import EXAMPLE, SPEAKER
from workbench.layout.passages.passage import Passage, PassageKind, path_to
from workbench.layout.passages.stored_text import BLANK_LINE, StoredText
from workbench.layout.passages.wording import (
    ANSWER,
    GENERAL_HEADING,
    ROLE_NAME,
    introduces_the_turn,
    is_cue,
    refers_back,
    share_a_topic,
    states_role,
)

# A passage that moves takes its fixed text out of the cache too. These limits, in characters, say how much of that is
# a fair price for keeping a passage whole.
_PROSE_AHEAD = 200
"""With this much fixed prose ahead of a value's sentence, the sentence leaves the paragraph."""
_SHORT = 400
"""A passage with no more fixed text than this always moves whole."""
_WHOLE_MOST = 1500
"""A section or an element moves whole with up to this much, if that is at most a quarter of the text."""
_SLOWER_VALUE_WEIGHT = 4
"""A value that changes less often counts several times, because it seldom explains its neighbour."""
_WOVEN_PLACES = 3
"""A value that stands in this many places is woven through the text, which is not pulled apart for it."""
_EXAMPLES_APART = 3
"""Two examples of one series are at most this many passages apart."""
_CLOSING_MOST = 600
"""A closing instruction with more fixed text than this is worth more in the cache than at the end."""
_LONGEST_CUE_HEADING = 40
"""A longer heading with nothing below it says something itself, and asks for no answer."""
_PUNCTUATION = 3
"""A sentence with no more fixed text than this is a bare value, which the sentence before it explains."""
_INSTRUCTION = 100
"""A sentence with more fixed text than this is an instruction, and no mere frame for its value."""
_MOST_NUMBERED = 200
"""Only this many numbered lines are compared, which keeps the time linear."""
_TASK = 60
"""An opening sentence such as "Your task is to…" with more fixed text than this is part of the role."""
_ROLE_AMONG = 4
"""The role is looked for in this many of the first sentences."""

_BLANK_LINE = compiled(r"\n[ \t\r]*\n")
_NUMBERED = compiled(r"(?m)^[ \t#*]{0,40}+([^\W\d]{2,20}+) ?\d{1,2}\**[:：.]")
_SELF_CONTAINED = (PassageKind.SECTION, PassageKind.HEADING, PassageKind.ELEMENT, PassageKind.TAG)
_TITLED = (*_SELF_CONTAINED, PassageKind.LABELLED)
_OPENED = (PassageKind.SECTION, PassageKind.ELEMENT, PassageKind.LABELLED, PassageKind.PARAGRAPH, PassageKind.FIELDS)
"""A part can leave only these. A list, a procedure, a table or an example is never taken apart."""
_PROSE = (PassageKind.PARAGRAPH, PassageKind.SENTENCE)
_WORDLESS = (
    *(PassageKind.VALUE, PassageKind.FENCE, PassageKind.JSON, PassageKind.QUOTE),
    *(PassageKind.LIST, PassageKind.STEPS, PassageKind.TABLE),
)
"""These do not say what they are, so they need the heading or the tags around them."""


class ChangingValue(NamedTuple):
    start: int
    end: int
    rate: Rate
    size: int
    """It has this many characters on average, once it is filled in."""


class Surroundings:
    """The passages of one block, with the values that change in it."""

    def __init__(self, stored: StoredText, values: Sequence[ChangingValue], opens_prompt: bool) -> None:
        self.stored, self.text, self.opens_prompt = stored, stored.text, opens_prompt
        self.values = sorted(values)
        placeholders = {span[:2] for span in stored.spans}
        self.passages = stored.passages(each[:2] for each in self.values if each[:2] not in placeholders)
        self._weights: dict[tuple[int, int, Rate], int] = {}
        self._woven: dict[tuple[int, int], bool] = {}
        self._whole = max(_SHORT, min(_WHOLE_MOST, self._carried(0, len(self.text), Rate.NEVER) // 4))

    def values_in(self, start: int, end: int) -> Sequence[ChangingValue]:
        first, stop = (bisect_left(self.values, each, key=attrgetter("start")) for each in (start, end))
        return self.values[first:stop]

    def holds_role(self, start: int, end: int) -> bool:
        return any(start <= each < end for each in self._role)

    def would_be_torn(self, start: int, end: int) -> bool:
        """Returns whether this stretch is part of something that stays: a numbered series, or a run of instructions.

        A value with a short frame says what it is wherever it stands. Instructions need a clear edge on both sides.
        """
        numbered = {name for at, name in self._numbered if start <= at < end}
        if any(name in numbered and not start <= at < end for at, name in self._numbered):
            return True
        fixed = self._carried(start, end, Rate.NEVER)
        if fixed > _INSTRUCTION and self._opens_what_stays(start, end):
            return True
        return fixed > _PROSE_AHEAD and not (
            self._is_an_edge(start, _TITLED) and self._is_an_edge(end, _SELF_CONTAINED)
        )

    def _opens_what_stays(self, start: int, end: int) -> bool:
        """The prose that opens a section or an element says what the rest of it is about."""
        path = path_to(self.passages, start)
        wrappers = (each for each in path if each.kind in (PassageKind.SECTION, PassageKind.ELEMENT) and each.children)
        is_prose = not any(each.start == start and each.kind in _SELF_CONTAINED for each in path)
        return is_prose and any(each.children[0].end == start and end < each.children[-1].end for each in wrappers)

    def _is_an_edge(self, offset: int, kinds: Sequence[PassageKind]) -> bool:
        if not 0 < offset < len(self.text) or self._is_set_off(offset):
            return True
        starting = (each.kind in kinds for each in path_to(self.passages, offset) if each.start == offset)
        ending = (each.kind is PassageKind.ELEMENT for each in path_to(self.passages, offset - 1) if each.end == offset)
        return any(starting) or any(ending)

    @cached_property
    def _numbered(self) -> list[tuple[int, str]]:
        """Returns the start and the word of each line such as `Level 3:`."""
        return [(each.start(1), each[1].lower()) for each in islice(_NUMBERED.finditer(self.text), _MOST_NUMBERED)]

    def is_scattered(self, start: int, end: int) -> bool:
        """Returns whether a value here stands in so many passages that moving them all would be a rewrite."""
        return any(
            self._places[self.text[each.start : each.end]] > _WOVEN_PLACES for each in self.values_in(start, end)
        )

    def is_amid_examples(self, start: int, rate: Rate) -> bool:
        """Returns whether an exchange such as `Q: …` starts here, beside one like it, and is not the real question."""
        siblings = self.passages
        for passage in path_to(self.passages, start):
            place = bisect_left(siblings, passage.start, key=attrgetter("start"))
            if passage.kind in (PassageKind.FIELDS, PassageKind.EXAMPLE) and passage.start == start:
                earlier = () if rate is Rate.CALL else siblings[max(0, place - 1) : place]
                near = [*earlier, *siblings[place + 1 : place + 1 + _EXAMPLES_APART]]
                if any(
                    each.title == passage.title or each.kind is passage.kind is PassageKind.EXAMPLE for each in near
                ):
                    return True
            siblings = passage.children
        return False

    @cached_property
    def stretches(self) -> dict[ChangingValue, tuple[int, int]]:
        """Returns the stretch that must move with each value."""
        return {value: self._stretch_for(value) for value in self.values}

    @cached_property
    def _places(self) -> Counter[str]:
        places = {(self.text[value.start : value.end], stretch) for value, stretch in self.stretches.items()}
        return Counter(value for value, _ in places)

    def _is_woven_through(self, passage: Passage) -> bool:
        if passage[:2] not in self._woven:
            most = Counter(self.text[each.start : each.end] for each in self.values_in(*passage[:2])).most_common(1)
            is_innermost = all(each.kind is not PassageKind.SECTION for each in passage.children)
            self._woven[passage[:2]] = most[0][1] >= _WOVEN_PLACES and is_innermost
        return self._woven[passage[:2]] and not self.holds_role(*passage[:2])

    def title_at(self, start: int, end: int) -> str:
        path = path_to(self.passages, start)
        return next((each for each in path if each.start == start and each.end <= end), path[-1]).title

    def _stretch_for(self, value: ChangingValue) -> tuple[int, int]:
        """Returns the largest passage around the value that is cheap to move, or else the smallest that is whole."""
        path = path_to(self.passages, value.start)
        for depth, passage in enumerate(path):
            child = path[depth + 1] if passage.children else None
            if child is None or not self._can_leave(child, passage) or self._is_woven_through(passage):
                start, end = passage.start, passage.end
            elif passage.kind is PassageKind.PARAGRAPH:
                start, end = self._sentences(passage, child, value.rate)
            elif self._is_an_afterthought(child, passage):
                continue
            elif whole := self._cheap_part(passage, value.rate):
                start, end = whole
                if value.start >= end:
                    continue
            else:
                continue
            is_whole = depth and (start, end) == passage[:2]
            return self._with_context(passage, path[depth - 1]) if is_whole else (start, end)
        return path[-1][:2]

    @cached_property
    def closing(self) -> int:
        """Returns where the closing cue or the final example starts, or else the end of the text."""
        end = len(self.text)
        path = path_to(self.passages, len(self.text.rstrip()) - 1)
        last_line = self.text.rstrip().rpartition("\n")[2].strip()
        kind = path[-1].kind if path else None
        is_bare_heading = kind is PassageKind.HEADING and len(last_line) <= _LONGEST_CUE_HEADING
        is_answer = any(ANSWER.fullmatch(each.title) and each.end - each.start <= _INSTRUCTION for each in path)
        cued = is_bare_heading or is_answer or (kind not in (None, PassageKind.ITEM) and is_cue(last_line))
        if start := self._last_paragraph():
            return start
        if not cued and not any(each.kind is PassageKind.EXAMPLE and self._is_set_off(each.start) for each in path):
            return end
        for depth, passage in enumerate(path):
            most = self._whole if EXAMPLE.match(passage.title) else _SHORT
            if self._carried(passage.start, end, Rate.CALL) <= most and not self.holds_role(passage.start, end):
                siblings = path[depth - 1].children if depth else self.passages
                if cued or passage.kind is not PassageKind.EXAMPLE:
                    return self._with_question(passage, siblings)
                return self._series_start(siblings)
            if not cued and passage.kind is not PassageKind.SECTION:
                break
        return end

    def _last_paragraph(self) -> int | None:
        """Returns where the text after the last blank line starts, if it is an instruction such as "Now write it"."""
        end = len(self.text.rstrip())
        blank_lines = list(_BLANK_LINE.finditer(self.text, max(0, end - _CLOSING_MOST), end))
        start = blank_lines[-1].end() if blank_lines else 0
        if not start or not introduces_the_turn(self.text[start:end]):
            return None
        path = path_to(self.passages, start)
        outer = takewhile(lambda each: each.start != start, path)
        is_free = path[-1].start == start and all(each.kind is PassageKind.SECTION for each in outer)
        return start if is_free else None

    @cached_property
    def _role(self) -> list[int]:
        """Returns where the role's sentences start. If none is stated, an opening instruction stands for it."""
        leaves = list(islice(_leaves(self.passages), _ROLE_AMONG)) if self.opens_prompt else []
        stated = [each for each in leaves if states_role(self._text_of(each)) or self._is_a_role_to_fill_in(each)]
        if stated:
            tasks = [each for each in stated[1:] if self._carried(each.start, each.end, Rate.NEVER) > _TASK]
            return [each.start for each in (stated[0], *tasks)]
        if not leaves or self.passages[0].kind not in _PROSE:
            return []
        end = leaves[0].end
        return [0] if not self.values_in(0, end) or self._carried(0, end, Rate.NEVER) > _INSTRUCTION else []

    def _is_a_role_to_fill_in(self, passage: Passage) -> bool:
        spans = self.stored.cut(passage.start, passage.end).spans if passage.kind is PassageKind.VALUE else ()
        opens = not self.text[: passage.start].strip()
        names = [span.variable for span in spans[:1]]
        return opens and any(ROLE_NAME.search(name) or states_role(self.stored.forms[name].example) for name in names)

    def _text_of(self, passage: Passage) -> str:
        return self.text[passage.start : passage.end]

    def _carried(self, start: int, end: int, rate: Rate) -> int:
        """Returns how much text that changes less often than `rate` would move with this stretch."""
        if (key := (start, end, rate)) not in self._weights:
            values = self.values_in(start, end)
            slower = sum(each.size for each in values if rate.is_faster_than(each.rate))
            self._weights[key] = end - start - sum(v.end - v.start for v in values) + _SLOWER_VALUE_WEIGHT * slower
        return self._weights[key]

    def _is_set_off(self, offset: int) -> bool:
        """Returns whether a blank line stands just ahead of this offset."""
        before = self.text[max(0, offset - 80) : offset]
        return before[len(before.rstrip()) :].count("\n") >= BLANK_LINE

    def _is_wordless(self, passage: Passage) -> bool:
        """A variable whose own text starts with a heading, a tag or a label is not."""
        if passage.kind is PassageKind.VALUE and (spans := self.stored.cut(passage.start, passage.end).spans):
            first_line = self.stored.forms[spans[0].variable].example.lstrip().partition("\n")[0].strip()
            return not (first_line.startswith(("#", "[", "【")) or first_line.endswith((":", "：")))
        return passage.kind in _WORDLESS or self._is_a_quoted_value(passage)

    def _is_a_quoted_value(self, passage: Passage) -> bool:
        values = self.values_in(passage.start, passage.end)
        frame = self.text[passage.start : values[0].start] + self.text[values[-1].end : passage.end] if values else ""
        return len(values) == 1 and len(frame.strip()) <= _PUNCTUATION and not any(map(str.isalnum, frame))

    def _can_leave(self, child: Passage, parent: Passage) -> bool:
        if parent.kind not in _OPENED or child.kind in (PassageKind.HEADING, PassageKind.TAG, PassageKind.LABEL):
            return False
        if parent.kind is PassageKind.LABELLED:
            return child.kind in (PassageKind.PARAGRAPH, PassageKind.FIELDS) and bool(child.children)
        return parent.kind is not PassageKind.ELEMENT or not self._is_wordless(child) or self.holds_role(*parent[:2])

    def _is_an_afterthought(self, child: Passage, parent: Passage) -> bool:
        """Returns whether the child only happens to follow a section of fixed text, after a blank line."""
        if parent.kind is not PassageKind.SECTION or self.values_in(parent.start, child.start):
            return False
        is_apart = child.start - parent.children[0].end >= _PROSE_AHEAD and self._is_set_off(child.start)
        return is_apart and _is_general(parent)

    def _cheap_part(self, passage: Passage, rate: Rate) -> tuple[int, int] | None:
        """Returns the passage if it is cheap to move whole.

        Nothing marks the end of a section, so long fixed text on another topic is left out of it.
        """
        end = passage.end
        if passage.kind is PassageKind.SECTION and (values := self.values_in(passage.start, end)):
            later = passage.children[bisect_left(passage.children, values[-1].end, key=attrgetter("start")) :]
            rest = next((each for each in later if self._is_set_off(each.start)), None)
            if rest and end - rest.start > _SHORT:
                opening = self._text_of(rest)[:_PROSE_AHEAD]
                belongs = rest.kind is PassageKind.SECTION or refers_back(opening)
                belongs = belongs or share_a_topic(passage.title, opening) or _is_general(passage)
                belongs = belongs or self._carried(passage.start, rest.start, Rate.NEVER) > 2 * _SHORT
                end = end if belongs else rest.start
        is_cheap = self._carried(passage.start, end, rate) <= self._whole
        return (passage.start, end) if is_cheap and not self.holds_role(passage.start, end) else None

    def _sentences(self, paragraph: Passage, own: Passage, rate: Rate) -> tuple[int, int]:
        """Returns a short paragraph whole. Of another, it returns the value's sentence and those that lean on it."""
        start, end, sentences = paragraph.start, paragraph.end, paragraph.children
        first = path_to(sentences, self.values_in(start, end)[0].start)[0]
        is_short = first.start - start < _PROSE_AHEAD and self._carried(start, end, rate) <= _SHORT
        if is_short and not self.holds_role(start, end):
            return start, end
        if not self._stands_alone(own, paragraph):
            return start, end
        stop = bisect_left(sentences, own.end, key=attrgetter("start"))
        while stop < len(sentences) and sentences[stop].end - own.end <= _SHORT:
            if self.holds_role(*sentences[stop][:2]) or not refers_back(self._text_of(sentences[stop])):
                break
            stop += 1
        return own.start, sentences[stop - 1].end

    def _stands_alone(self, sentence: Passage, paragraph: Passage) -> bool:
        """A sentence can leave if it ends the paragraph, or if it says little but its value and few others have one."""
        fixed = self._carried(sentence.start, sentence.end, Rate.NEVER)
        if sentence.start > paragraph.start and fixed <= _PUNCTUATION:
            return False
        others = len(self.values_in(*paragraph[:2])) - len(self.values_in(*sentence[:2]))
        return others < _WOVEN_PLACES and (sentence.end == paragraph.end or fixed <= _INSTRUCTION)

    def _with_context(self, passage: Passage, parent: Passage) -> tuple[int, int]:
        """Adds what a passage that leaves a long section needs from above: its introduction, or else its heading."""
        start, end, siblings = passage.start, passage.end, parent.children
        position = bisect_left(siblings, start, key=attrgetter("start"))
        if not position or parent.kind is not PassageKind.SECTION:
            return start, end
        above, wordless = siblings[position - 1], self._is_wordless(passage)
        introduces = above.kind is PassageKind.PARAGRAPH and above.end - above.start <= _SHORT
        if wordless and introduces and not self._is_set_off(start) and not self.holds_role(above.start, start):
            position, start = position - 1, above.start
        below = siblings[bisect_left(siblings, end, key=attrgetter("start")) :][:1]
        heads_fixed_text = _is_general(parent) and any(
            each.kind not in (PassageKind.SECTION, PassageKind.VALUE) for each in below
        )
        # A heading that ends in a colon introduces the value or the list right below it.
        is_label = wordless and self._text_of(siblings[0]).rstrip("*_ \t\r\n").endswith((":", "："))
        if position > 1 or (heads_fixed_text and not is_label) or self.holds_role(*parent[:2]):
            return start, end
        is_all_of_it = end == parent.end or self._is_set_off(end)
        heads_it = wordless or passage.kind in (PassageKind.ELEMENT, PassageKind.LABELLED)
        return (parent.start if heads_it or (is_all_of_it and parent.start) else start), end

    def _series_start(self, siblings: Sequence[Passage]) -> int:
        """Returns where the examples that end the text begin. Too many of them are left ahead of what moves."""
        series = list(takewhile(lambda each: each.kind is PassageKind.EXAMPLE, reversed(siblings)))
        start, end = series[-1].start if series else len(self.text), len(self.text)
        return start if self._carried(start, end, Rate.CALL) <= self._whole else end

    def _with_question(self, cue: Passage, siblings: Sequence[Passage]) -> int:
        """Returns where the lines that the cue completes begin, such as the question ahead of `Answer:`."""
        start = cue.start
        for above in reversed(siblings[: siblings.index(cue)]):
            belongs = not self._is_set_off(start) or SPEAKER.fullmatch(above.title)
            if not belongs or self._carried(above.start, cue.start, Rate.CALL) > _SHORT or self.holds_role(*above[:2]):
                break
            start = above.start
        return start


def _is_general(section: Passage) -> bool:
    return bool(GENERAL_HEADING.search(section.title))


def _leaves(passages: Sequence[Passage]) -> Iterator[Passage]:
    for passage in passages:
        if passage.children:
            yield from _leaves(passage.children)
        elif passage.kind not in (PassageKind.HEADING, PassageKind.TAG):
            yield passage
