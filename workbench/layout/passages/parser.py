"""Nests a text's passages: labels with what they introduce, headings with their sections, tags with their contents."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from operator import attrgetter

from workbench.layout.example_words import EXAMPLE, SPEAKER
from workbench.layout.passages.lines import PLAIN_LEVEL, LineGroup, line_groups
from workbench.layout.passages.passage import Passage, PassageKind, title_of
from workbench.layout.passages.prose import field_name, sentence_starts
from workbench.layout.passages.shape import ELEMENT, VALUE, Element, WholeSpan, hidden, outer_elements, shape_of
from workbench.layout.passages.wording import describes_a_wrapper, leads_in, states_role

_DEEPEST = 5
"""Elements are opened only this deep, which keeps the time linear however they nest."""
_LONGEST_LABEL = 160
"""With more prose than this ahead of it, only a paragraph's last sentence is the label of what it leads into."""
_BLANK_LINES = re.compile(r"\s*\n|[ \t]*")
_BARE_TITLE = re.compile(r"\w+(?: \w+){0,3}")
"""A few words with no punctuation, on a line of their own, name the list or the value below them."""
_UNTITLED = {PassageKind.JSON: "JSON", PassageKind.FENCE: "Fenced text"}
_WRAPPED = (PassageKind.VALUE, PassageKind.FENCE, PassageKind.JSON, PassageKind.ELEMENT)
_INTRODUCED = (*_WRAPPED, PassageKind.LIST, PassageKind.STEPS, PassageKind.TABLE, PassageKind.QUOTE)


def parse(text: str, whole: Sequence[tuple[int, int] | WholeSpan] = ()) -> tuple[Passage, ...]:
    """Returns passages that cover the text with no gap. None starts inside a placeholder or a stretch in `whole`."""
    return _parsed(text, tuple(WholeSpan(*each) for each in whole))


@lru_cache(maxsize=16)
def _parsed(text: str, whole: tuple[WholeSpan, ...]) -> tuple[Passage, ...]:
    if not text:
        return ()
    found = _Level(text, shape_of(text, whole), 0, 0).passages()
    found = found or (Passage(0, len(text), PassageKind.PARAGRAPH, title_of(text, 0, len(text))),)
    return _outside(text, found, sorted(whole), 0, len(text)) if whole else found


class _Level:
    """Parses the whole text, or the inside of one element. Its shape starts at `offset` in the text."""

    def __init__(self, text: str, shape: str, offset: int, depth: int) -> None:
        self.text, self.open_shape, self.offset, self.depth = text, shape, offset, depth
        self.elements = outer_elements(shape)
        self.shape = hidden(shape, [(each.start, each.end) for each in self.elements], ELEMENT)
        self.levels: dict[int, int] = {}
        """The rank of each heading and the first number of each numbered list, by their starts."""

    def passages(self) -> tuple[Passage, ...]:
        groups = line_groups(self.shape)
        edges = pairwise([0, *[each.start for each in groups[1:]], len(self.shape)])
        flat = [each for group, edge in zip(groups, edges, strict=False) for each in self._from_group(group, *edge)]
        return self._sections(self._labelled(self._procedures(flat)))

    def _new(self, start: int, end: int, kind: PassageKind, children: Sequence[Passage] = ()) -> Passage:
        start, end = start + self.offset, end + self.offset
        return Passage(start, end, kind, title_of(self.text, start, end), tuple(children))

    def _parts(self, starts: Sequence[int], end: int, kind: PassageKind) -> list[Passage]:
        return [self._new(*edge, kind) for edge in pairwise([*starts, end])]

    def _shape_of(self, passage: Passage) -> str:
        return self.shape[passage.start - self.offset : passage.end - self.offset].strip()

    def _from_group(self, group: LineGroup, start: int, end: int) -> Iterator[Passage]:
        self.levels[start + self.offset] = group.level
        starts = [start, *group.parts[1:]]
        if group.kind is PassageKind.ELEMENT:
            first, stop = (bisect_left(self.elements, each, key=attrgetter("start")) for each in (start, end))
            elements = self.elements[first:stop]
            edges = pairwise([start, *[each.start for each in elements[1:]], end])
            yield from (self._element(each, *edge) for each, edge in zip(elements, edges, strict=True))
        elif group.kind is PassageKind.PARAGRAPH:
            yield _paragraph(self._parts(sentence_starts(self.shape, start, end), end, PassageKind.SENTENCE))
        elif group.kind is PassageKind.FIELDS:
            yield self._fields(self._parts(starts, end, PassageKind.FIELD))
        elif group.kind in _UNTITLED and not self._new(start, end, group.kind).title[:1].isalpha():
            yield self._new(start, end, group.kind)._replace(title=_UNTITLED[group.kind])
        else:
            yield self._new(start, end, group.kind, self._parts(starts, end, PassageKind.ITEM) if starts[1:] else ())

    def _fields(self, fields: Sequence[Passage]) -> Passage:
        names = [field_name(self._shape_of(each).partition("\n")[0]) or "" for each in fields]
        fields = [
            each._replace(title=name) if name.isprintable() and name else each
            for each, name in zip(fields, names, strict=True)
        ]
        is_example = EXAMPLE.match(names[0]) or len({name for name in names if SPEAKER.fullmatch(name)}) > 1
        if is_example:
            return _joined(fields, PassageKind.EXAMPLE)._replace(title="Example")
        return _joined(fields, PassageKind.FIELDS) if fields[1:] else fields[0]

    def _element(self, element: Element, start: int, end: int) -> Passage:
        kind = PassageKind.EXAMPLE if EXAMPLE.match(element.name) else PassageKind.ELEMENT
        blank = _BLANK_LINES.match(self.open_shape, element.inner_start, element.inner_end)
        first = blank.end() if blank else element.inner_start
        inner = self.open_shape[first : element.inner_end].rstrip(" \t")
        inside = _Level(self.text, inner, self.offset + first, self.depth + 1) if self.depth < _DEEPEST else None
        if children := list(inside.passages() if inside else ()):
            opening, closing = (start, first), (first + len(inner), end)
            children = [self._new(*opening, PassageKind.TAG), *children, self._new(*closing, PassageKind.TAG)]
        title = element.name.replace("_", " ").replace("-", " ").capitalize()
        return self._new(start, end, kind, children)._replace(title=title_of(title, 0, len(title)))

    def _procedures(self, flat: Sequence[Passage]) -> list[Passage]:
        """Joins a numbered list that resumes, as at `3.`, to its beginning and to all that stands between."""
        runs: list[list[Passage]] = []
        begun = None
        for passage in flat:
            if passage.kind is PassageKind.STEPS and begun is not None and self.levels[passage.start] > 1:
                runs[begun] += [*[each for run in runs[begun + 1 :] for each in run], passage]
                del runs[begun + 1 :]
                continue
            if passage.kind in (PassageKind.STEPS, PassageKind.HEADING):
                begun = len(runs) if passage.kind is PassageKind.STEPS else None
            runs.append([passage])
        return [_joined(run, PassageKind.STEPS) if run[1:] else run[0] for run in runs]

    def _labelled(self, flat: Sequence[Passage]) -> list[Passage]:
        found: list[Passage] = []
        position = 0
        while position < len(flat):
            first = position
            while position + 1 < len(flat) and self._introduces(flat[position], flat[position + 1]):
                position += 1
            body = flat[position]
            position += 1
            if position == first + 1:
                found.append(body)
                continue
            # A label above another label, as `Inputs:` is above `Messages:`, heads the labelled values that follow too.
            while position > first + 2 and self._labels_a_wrapper(flat[position : position + 2]):
                position += 2
            while position < len(flat) and body.kind in _WRAPPED and _are_alike(body, flat[position]):
                position += 1
            prose, label = self._label_in(flat[first])
            kind = PassageKind.EXAMPLE if EXAMPLE.match(label.title) else PassageKind.LABELLED
            found += [*prose, _joined([label, *flat[first + 1 : position]], kind)]
        return found

    def _labels_a_wrapper(self, pair: Sequence[Passage]) -> bool:
        return len(pair) == 2 and pair[1].kind in _WRAPPED and not pair[0].children and self._introduces(*pair)

    def _introduces(self, passage: Passage, following: Passage) -> bool:
        if passage.kind not in (PassageKind.PARAGRAPH, PassageKind.FIELD) or following.kind is PassageKind.HEADING:
            return False
        last = self._shape_of((passage.children or (passage,))[-1])
        if last.rstrip("*_").endswith((":", "：")):
            return True
        whole = self._shape_of(passage)
        if following.kind in _INTRODUCED and _BARE_TITLE.fullmatch(whole) and not states_role(whole):
            return True
        if following.kind is PassageKind.FENCE and describes_a_wrapper(whole) and not states_role(whole):
            return True
        return following.kind in _INTRODUCED and leads_in(last) and not states_role(last)

    def _label_in(self, paragraph: Passage) -> tuple[list[Passage], Passage]:
        """Returns any prose that only happens to stand ahead of the label, and the label."""
        shape, sentences = self._shape_of(paragraph), paragraph.children
        if describes_a_wrapper(shape) and not states_role(shape):
            sentences = ()
        opens_text = paragraph.start == 0
        is_long = bool(sentences) and sentences[-1].start - paragraph.start > _LONGEST_LABEL
        if sentences and (opens_text or is_long or "\n" in shape or states_role(shape) or VALUE in shape):
            return [_paragraph(sentences[:-1])], sentences[-1]._replace(kind=PassageKind.LABEL)
        return [], paragraph._replace(kind=PassageKind.LABEL)

    def _sections(self, flat: Sequence[Passage]) -> tuple[Passage, ...]:
        stack: list[tuple[int, list[Passage]]] = [(0, [])]

        def close(level: int) -> None:
            while stack[-1][0] >= level:
                members = stack.pop()[1]
                stack[-1][1].append(_joined(members, PassageKind.SECTION) if members[1:] else members[0])

        for passage in flat:
            if passage.kind is PassageKind.HEADING:
                close(self.levels[passage.start])
                stack.append((self.levels[passage.start], []))
            elif passage.kind in (PassageKind.FIELD, PassageKind.FIELDS) and passage.title.isupper():
                # `TASK: Sort them.` ranks with `TOOLS:` on a line of its own, unless it is the first thing below that.
                close(PLAIN_LEVEL + (len(stack[-1][1]) == 1 or len(passage.title) < len("TASK")))
            stack[-1][1].append(passage)
        close(1)
        return tuple(stack[0][1])


def _joined(children: Sequence[Passage], kind: PassageKind) -> Passage:
    return Passage(children[0].start, children[-1].end, kind, children[0].title, tuple(children))


def _paragraph(sentences: Sequence[Passage]) -> Passage:
    paragraph = _joined(sentences, PassageKind.PARAGRAPH)
    return paragraph if sentences[1:] else paragraph._replace(children=())


def _are_alike(first: Passage, second: Passage) -> bool:
    return first.kind is second.kind and (first.kind is not PassageKind.ELEMENT or first.title == second.title)


def _outside(
    text: str, passages: Sequence[Passage], whole: Sequence[WholeSpan], start: int, end: int
) -> tuple[Passage, ...]:
    """Moves each edge that fell among a value's own line ends to the edge of its placeholder."""

    def snapped(offset: int) -> int:
        before = bisect_left(whole, offset, key=attrgetter("start"))
        if before and offset < (stretch := whole[before - 1]).end:
            offset = stretch.start if offset <= stretch.start + stretch.before else stretch.end
        return min(max(offset, start), end)

    edges = pairwise([start, *[snapped(each.start) for each in passages[1:]], end])
    found = []
    for each, (first, last) in zip(passages, edges, strict=True):
        title = each.title if first == each.start else title_of(text, first, last)
        children = each.children and _outside(text, each.children, whole, first, last)
        if first < last:
            found.append(Passage(first, last, each.kind, title, children))
    return tuple(found)
