"""Reduces a text to its shape, in which nothing inside a variable or a wrapper can be taken for structure.

The shape is as long as the text, so offsets hold in both. Each hidden stretch is a run of one private-use character,
line ends included, which makes it part of a single line.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from workbench.core.patterns import compiled

VALUE, FENCE, JSON, ELEMENT = "\ue000", "\ue001", "\ue002", "\ue003"
HIDDEN = VALUE + FENCE + JSON + ELEMENT

_PLACEHOLDER = compiled(r"\{\{ ?[^\W\d][\w.]*+ ?\}\}")
_FENCE_MARK = compiled(r"(?m)`{3,}+|^[ \t]*+~{3,}+|\"\"\"|'''")
_RULE_LINE = compiled(r"(?m)^[ \t]*+([-=*_#~+])\1{2,}+[ \t\r]*+$")
_BEGIN_OR_END = compiled(
    r"(?im)^[ \t]*+[-=*#<\[(]*+ ?(?:[a-z]{1,30}+[_ ])?(?:(begin|start)|end)(?![a-z])[^\n.:]{0,60}$"
)
_BETWEEN_MARKS = compiled(rf"(?m)^[ \t]*+[<\[({{]{{2,8}}+\s*+{VALUE}++\s*+[>\])}}]{{2,8}}+(?=[ \t\r]*+$)")
_MOST_RULED_LINES = 8
_MOST_BETWEEN_LINES = 2000
_BRACKET = compiled(r"[\[\]{}]")
_BRACKET_OR_STRING = compiled(r'[\[\]{}]|"(?>[^"\\\n]|\\.)*+"?')
_OPENS_JSON = compiled(r"""[\[{]{1,3}[ \t]*+(?:\r?\n|["'][^\n"']{0,80}["'] ?[:,])""")
_TAG = compiled(r"<(/?)([^\W\d][\w.:-]{0,60}+)(?:[ \t][^<>\n]{0,300}+)?(?<!/)>")
_LINE_GOES_ON = compiled(rf"[ \t]*+[^\s<{HIDDEN}]")


class WholeSpan(NamedTuple):
    start: int
    end: int
    before: int = 0
    """The value that fills this stretch starts with this many line ends of its own."""
    after: int = 0
    """It ends with this many."""


class Element(NamedTuple):
    start: int
    inner_start: int
    inner_end: int
    end: int
    name: str


def shape_of(text: str, whole: Iterable[WholeSpan]) -> str:
    """Hides variables, fences and JSON. Elements are hidden one level at a time, by the parser."""
    shape = re.sub(f"[{HIDDEN}]", "x", text)
    shape = _replaced(shape, [(each.start, each.end, _value_shape(text, each)) for each in sorted(whole)])
    shape = _PLACEHOLDER.sub(lambda found: VALUE * len(found[0]), shape)
    shape = hidden(
        shape, [(each.end() - len(each[0].lstrip()), each.end()) for each in _BETWEEN_MARKS.finditer(shape)], FENCE
    )
    for find, filler in ((_fences, FENCE), (_ruled, FENCE), (_begun_and_ended, FENCE), (_json, JSON)):
        shape = hidden(shape, find(shape), filler)
    return shape


def hidden(shape: str, stretches: Iterable[tuple[int, int]], filler: str) -> str:
    return _replaced(shape, [(start, end, filler * (end - start)) for start, end in stretches])


def outer_elements(shape: str) -> list[Element]:
    """Returns the outermost pairs of tags. A tag in the middle of a sentence is only being talked about."""
    opened: list[re.Match[str]] = []
    waiting: Counter[str] = Counter()
    found: list[Element] = []
    for tag in _TAG.finditer(shape):
        if not tag[1]:
            before = shape[max(0, tag.start() - 40) : tag.start()].rstrip(" \t")
            if not before or before[-1] in "\n>:：" or not _LINE_GOES_ON.match(shape, tag.end()):
                opened.append(tag)
                waiting[tag[2]] += 1
        elif waiting[tag[2]]:
            while (opening := opened.pop())[2] != tag[2]:
                waiting[opening[2]] -= 1
            waiting[tag[2]] -= 1
            while found and found[-1].start > opening.start():
                found.pop()
            found.append(Element(opening.start(), opening.end(), tag.start(), tag.end(), tag[2]))
    return found


def _replaced(shape: str, replacements: Iterable[tuple[int, int, str]]) -> str:
    """The replacements are in order. One that overlaps an earlier one is skipped."""
    pieces, position = [], 0
    for start, end, new in replacements:
        if start >= position:
            pieces += [shape[position:start], new]
            position = end
    return "".join([*pieces, shape[position:]])


def _value_shape(text: str, stretch: WholeSpan) -> str:
    """Shows the line ends at a value's edges, since they part it from its neighbours."""
    stored = text[stretch.start : stretch.end]
    after = stretch.after or min(2, stored[len(stored.rstrip()) :].count("\n"))
    size = len(stored) - stretch.before - after
    return "\n" * stretch.before + VALUE * size + "\n" * after if size > 0 else VALUE * len(stored)


def _fences(shape: str) -> Iterator[tuple[int, int]]:
    """Finds text between backticks, tildes or triple quotes. A mark that is never closed wraps nothing."""
    marks = list(_FENCE_MARK.finditer(shape))
    left = Counter(mark[0].strip() for mark in marks)
    opening = None
    for number, mark in enumerate(marks):
        spelling = mark[0].strip()
        left[spelling] -= 1
        if opening is None:
            if left[spelling] and _opens_fence(shape, mark, marks[number + 1]):
                opening = mark
        elif spelling == opening[0].strip():
            yield opening.end() - len(spelling), mark.end()
            opening = None


def _opens_fence(shape: str, mark: re.Match[str], following: re.Match[str]) -> bool:
    """A mark in the middle of a line, as in "delimited by ``` marks", opens nothing unless the line closes it."""
    before = shape[max(0, mark.start() - 40) : mark.start()].rstrip(" \t")
    if not before or before[-1] in "\n:：" or shape[mark.end() : mark.end() + 1] == VALUE:
        return True
    rest, line_end, _ = shape[mark.end() : following.start()].partition("\n")
    return not line_end or not rest.strip() or rest.strip().isalnum()


def _ruled(shape: str) -> Iterator[tuple[int, int]]:
    """Finds a few lines with a variable in them, set tightly between two equal rules."""
    opening = None
    for rule in _RULE_LINE.finditer(shape):
        inner = shape[opening.end() + 1 : rule.start()] if opening and opening[0] == rule[0] else ""
        lines = inner.splitlines()
        tight = lines and len(lines) <= _MOST_RULED_LINES and lines[0].strip() and lines[-1].strip()
        if opening and VALUE in inner and (tight or not inner.replace(VALUE, "").strip()):
            yield opening.start(), rule.end()
            opening = None
        else:
            opening = rule


def _begun_and_ended(shape: str) -> Iterator[tuple[int, int]]:
    """Finds text between lines such as `--- BEGIN DOCUMENT ---` and `END OF DOCUMENT`."""
    opening = None
    for line in _BEGIN_OR_END.finditer(shape):
        if line[0].isupper() or line[0].rstrip()[-1] in "-=*#>]":
            if opening and not line[1]:
                yield opening.start(), line.end()
            elif not line[1] and (start := _same_line_without_end(shape, line)) is not None:
                yield start, line.end()
            opening = line if line[1] else None


def _same_line_without_end(shape: str, end: re.Match[str]) -> int | None:
    """Returns where `=== NOTES ===` starts above `=== END NOTES ===`, if a variable stands between them."""
    opening = re.sub(r"(?i)end(?: of)?[ _]", "", end[0].strip(), count=1)
    start = shape.rfind(opening, max(0, end.start() - _MOST_BETWEEN_LINES), end.start())
    is_a_line = start >= 0 and shape[max(0, start - 1) : start] in ("", "\n") and shape[start + len(opening)] in "\r\n"
    return start if is_a_line and VALUE in shape[start : end.start()] else None


def _json(shape: str) -> list[tuple[int, int]]:
    """Returns the outermost brackets that look like JSON. It need not be valid: prompts often sketch it."""
    opened: list[int] = []
    found: list[tuple[int, int]] = []
    position = 0
    while token := (_BRACKET_OR_STRING if opened else _BRACKET).search(shape, position):
        position = token.end()
        if token[0] in "[{":
            if opened or _OPENS_JSON.match(shape, token.start()):
                opened.append(token.start())
        elif token[0] in "]}" and opened and _OPENS_JSON.match(shape, start := opened.pop()):
            while found and found[-1][0] > start:
                found.pop()
            found.append((start, position))
    return found
