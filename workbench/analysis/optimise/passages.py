"""What has to go along with a changing value for it to keep its meaning: its lines, or a long line's sentence."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from workbench.analysis.optimise.draft import fastest
from workbench.core.layout import Rate

WORTH_MOVING = 200
"""Characters of stable text. For fewer, nothing is reordered."""
LONG_LINE = 1000
"""A line with more stable text than this is too much to carry along, so it is split at a sentence."""
_FRAME_LINES = 12
_OPENING = re.compile(r"<([\w-]+)(?: [^<>]*)?>|(```)\w+|(\{)")
_INTRODUCTION = re.compile(r"#{1,6} .{1,80}|.{1,200}[:：]\**|\[.{1,40}\]")
_SECTION_END = re.compile(r"[ \t\r]*(?:\n|#|\Z)")
_BLANK_LINES = re.compile(r"\s*+\Z|\s*\n")
_SENTENCE_END = re.compile(r"[.!?][\"'”’)]? +|[。！？] *|</[\w-]+> *| \| ")
_AFTER_A_LABELLED_VALUE = re.compile(r"[\]),;]? +")
_TAG = re.compile(r"<(/?)([\w-]+)[^<>]*> *")
_JSON = re.compile(r'\s*[\[{]+\s*"')
_LONGEST_LABEL = 60


class Passage(NamedTuple):
    start: int
    end: int
    rate: Rate


def passages(text: str, values: Iterable[Passage]) -> list[Passage]:
    """In order and apart."""
    found: list[Passage] = []
    for passage in sorted(_widened(text, value) for value in values):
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


def is_whole_lines(text: str, passage: Passage) -> bool:
    return _line_around(text, passage.start, passage.end - 1) == (passage.start, passage.end)


def _line_around(text: str, start: int, end: int) -> tuple[int, int]:
    """With its line end."""
    return text.rfind("\n", 0, start) + 1, text.find("\n", end) + 1 or len(text)


def _sentence(text: str, value: Passage, first: int, last: int) -> Passage | None:
    """Within the line from `first` to `last`, whose line end stays. None where a cut would break up JSON."""
    if _JSON.match(text, first):
        return None
    last = first + len(text[first:last].rstrip("\r\n"))
    earlier = _SENTENCE_END.finditer(text, max(first, value.start - LONG_LINE), value.start)
    start = max((each.end() for each in earlier), default=first)
    later = _SENTENCE_END.search(text, value.end, min(last, value.end + LONG_LINE))
    if not later and last - value.end > LONG_LINE and value.start - start <= _LONGEST_LABEL:
        later = _AFTER_A_LABELLED_VALUE.match(text, value.end)
    return _without_stray_tags(text, value, start, later.end() if later else last)


def _without_stray_tags(text: str, value: Passage, start: int, end: int) -> Passage:
    """A tag stays behind unless its partner goes along too."""
    tags = list(_TAG.finditer(text, start, end))
    paired = {(tag[1], tag[2]) for tag in tags}
    stray = [tag for tag in tags if ("" if tag[1] else "/", tag[2]) not in paired]
    start = max((tag.end() for tag in stray if tag.end() <= value.start), default=start)
    end = min((tag.start() for tag in stray if tag.start() >= value.end), default=end)
    return Passage(start, end, value.rate)


def _widened(text: str, value: Passage) -> Passage:
    start, end = _line_around(text, value.start, value.end)
    if (end - start) - (value.end - value.start) > LONG_LINE:
        return _sentence(text, value, start, end) or Passage(start, end, value.rate)
    bare = not re.search(r"\w", text[start : value.start] + text[value.end : end])
    start, end = _framed(text, start, end)
    above = _line_around(text, start - 1, start - 1)[0] if start else 0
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
            return _framed(text, *_line_around(text, first, last)) if opening[3] else _line_around(text, first, last)
    return start, end
