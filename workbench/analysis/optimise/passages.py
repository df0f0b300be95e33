"""The whole lines that have to go along with a changing value for it to keep its meaning."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from workbench.analysis.optimise.draft import fastest
from workbench.core.layout import Rate

WORTH_MOVING = 200
"""Characters of stable text. For fewer, nothing is reordered."""
LONG_LINE = 1000
"""A line with more stable text than this is too much to carry along."""
_FRAME_LINES = 12
_OPENING = re.compile(r"<([\w-]+)(?: [^<>]*)?>|(```)\w+|(\{)")
_INTRODUCTION = re.compile(r"#{1,6} .{1,80}|.{1,200}[:：]\**|\[.{1,40}\]")
_SECTION_END = re.compile(r"[ \t\r]*(?:\n|#|\Z)")
_BLANK_LINES = re.compile(r"\s*+\Z|\s*\n")
_SENTENCE_END = re.compile(r"[.!?] +|[。！？]")


class Passage(NamedTuple):
    start: int
    end: int
    rate: Rate


def passages(text: str, values: Iterable[Passage], cut_tail: bool) -> list[Passage]:
    """In order and apart. With `cut_tail`, a long last line is cut at the sentence that holds the value."""
    found: list[Passage] = []
    for passage in sorted(_widened(text, value, cut_tail) for value in values):
        while found and (found[-1].end > passage.start or found[-1][1:] == (passage.start, passage.rate)):
            last = found.pop()
            passage = Passage(last.start, max(last.end, passage.end), fastest([last.rate, passage.rate]))
        found.append(passage)
    if found and not text[: found[0].start].strip():
        found[0] = found[0]._replace(start=0)
    return found


def without(found: Sequence[Passage], removed: Sequence[Passage]) -> list[Passage]:
    """Those that are left once `removed` is cut from the text, at their new places."""
    left = []
    for each in found:
        if not any(gone.start <= each.start < gone.end for gone in removed):
            shift = sum(gone.end - gone.start for gone in removed if gone.end <= each.start)
            left.append(Passage(each.start - shift, each.end - shift, each.rate))
    return left


def line_around(text: str, start: int, end: int) -> tuple[int, int]:
    """With its line end."""
    return text.rfind("\n", 0, start) + 1, text.find("\n", end) + 1 or len(text)


def sentence_around(text: str, start: int, end: int) -> tuple[int, int]:
    first, last = line_around(text, start, end)
    ends_before = [found.end() for found in _SENTENCE_END.finditer(text, max(first, start - LONG_LINE), start)]
    end_after = _SENTENCE_END.search(text, end, last)
    return max([first, *ends_before]), end_after.end() if end_after else last


def _widened(text: str, value: Passage, cut_tail: bool) -> Passage:
    start, end = line_around(text, value.start, value.end)
    near_end = cut_tail and len(text) - value.end < WORTH_MOVING
    if near_end and value.start - start > LONG_LINE:
        return Passage(sentence_around(text, value.start, value.end)[0], len(text), value.rate)
    bare = not re.search(r"\w", text[start : value.start] + text[value.end : end])
    start, end = _framed(text, start, end)
    above = line_around(text, start - 1, start - 1)[0] if start else 0
    closes_section = _SECTION_END.match(text, end)
    if (bare or closes_section) and _INTRODUCTION.fullmatch(text[above:start].strip()):
        start = above
    blank = _BLANK_LINES.match(text, end)
    return Passage(start, blank.end() if blank else end, value.rate)


def _framed(text: str, start: int, end: int) -> tuple[int, int]:
    """Takes in a short tag, fence or JSON object that encloses the lines."""
    above = text[max(0, start - LONG_LINE) : start].split("\n")[:-1][-_FRAME_LINES:]
    below = text[end : end + LONG_LINE].split("\n")[:_FRAME_LINES]
    for up, line in enumerate(reversed(above), 1):
        if not (opening := _OPENING.fullmatch(line.strip())):
            continue
        closing = f"</{opening[1]}>" if opening[1] else opening[2] or "}"
        down = next((down for down, each in enumerate(below, 1) if each.strip() == closing), None)
        if down and closing not in map(str.strip, above[len(above) - up + 1 :]):
            first, last = start - sum(len(each) + 1 for each in above[-up:]), end + len("\n".join(below[:down]))
            return _framed(text, *line_around(text, first, last)) if opening[3] else line_around(text, first, last)
    return start, end
