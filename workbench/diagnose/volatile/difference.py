"""Decides whether clocks, dates, hashes and ids explain all that differs between two texts."""

import re
from functools import lru_cache

from workbench.core.patterns import compiled
from workbench.core.text import common_prefix_length
from workbench.diagnose.volatile.cues import NAMED_ID
from workbench.diagnose.volatile.values import MOMENT, START, UUID, WEEKDAY, lowered

_STRIDE = 4096
_AROUND = 160
_GROUPED = r"(?:\d{3}|\d{1,3},\d{3})(?:,\d{3})+(?!\d)"
# `date` pads a short day or hour with a space.
_SHAPED = rf" {{0,2}}{START}(?:{UUID}|{MOMENT}(?![0-9a-z])|{WEEKDAY}|{_GROUPED})"
# A moment has a digit or the Chinese sign for a year. Text with neither gets this pattern, at a tenth of the cost.
_SHAPED_WITHOUT_NUMERALS = rf" {{0,2}}{START}(?:{UUID}|{WEEKDAY})"
_NUMERAL = compiled(r"[\d年]")
_WORD = compiled(r"[0-9a-z]+")
_HEX = compiled(r"[0-9a-f]{5,}")
_LONG_NUMBER = 6
_Found = re.Match[str] | None


def differs_only_in_volatile(first: str, second: str) -> bool:
    """Returns False for equal texts.

    It skips what the texts share, checks that each difference lies in such a value on both sides, and goes on behind
    the two values. The difference itself proves that the value changes, so its shape is enough and no cue is needed.
    """
    here = there = 0
    while True:
        same = common_prefix_length(first[here : here + _STRIDE], second[there : there + _STRIDE])
        here, there = here + same, there + same
        if same == _STRIDE:
            continue
        if here == len(first) and there == len(second):
            return first != second
        back = min(_AROUND, here, there)
        ends = _value_ends(first[here - back : here + _AROUND], second[there - back : there + _AROUND], back)
        if ends is None or ends == (back, back):
            return False
        here, there = here + ends[0] - back, there + ends[1] - back


def _value_ends(first: str, second: str, position: int) -> tuple[int, int] | None:
    """Returns where the two values that hold the difference at `position` end, or None if they are not volatile."""
    first, second = lowered(first), lowered(second)
    shaped = compiled(_SHAPED if _NUMERAL.search(first + second) else _SHAPED_WITHOUT_NUMERALS)
    mine, theirs = _covering_both(shaped, first, second, position)
    if mine and theirs and mine[0].split() != theirs[0].split():
        return mine.end(), theirs.end()
    mine, theirs = _covering_both(_WORD, first, second, position)
    if mine and theirs and _are_random(mine[0], theirs[0]):
        return mine.end(), theirs.end()
    mine, theirs = _covering_both(compiled(NAMED_ID), first, second, position)
    if mine and theirs and all(each["id_word"] and each.start("id") <= position for each in (mine, theirs)):
        return mine.end(), theirs.end()
    return None


def _covering_both(pattern: re.Pattern[str], first: str, second: str, position: int) -> tuple[_Found, _Found]:
    mine = _covering(pattern, first, position)
    return mine, mine and _covering(pattern, second, position)


@lru_cache(maxsize=4096)
def _covering(pattern: re.Pattern[str], text: str, position: int) -> _Found:
    """The answer is remembered, because a log compares one user's or one tenant's text with many others."""
    found = next((match for match in pattern.finditer(text) if position <= match.end()), None)
    return found if found and found.start() <= position else None


def _are_random(first: str, second: str) -> bool:
    """Recognises long numbers, hexadecimal, and words that switch between letters and digits several times."""
    both = first + second
    if both.isdigit():
        return min(len(first), len(second)) >= _LONG_NUMBER
    if _HEX.fullmatch(first) and _HEX.fullmatch(second):
        return any(character.isdigit() for character in both)
    mixed = len(re.findall(r"\d[a-z]|[a-z]\d", first)) + len(re.findall(r"\d[a-z]|[a-z]\d", second))
    return min(len(first), len(second)) >= 6 and mixed >= 3
