"""Finds text in a sheet, folded or not, on either side."""

import re
from collections.abc import Iterator

from workbench.ui.compare.sheet import SIDES, A, B, Check, Cursor, Item, Passage, Sheet

MOST_MATCHES = 10_000
# A regular expression holds the interpreter for as long as it runs, so it gets the text in pieces.
_PIECE = 200_000


def pattern_for(text: str) -> re.Pattern[str]:
    return re.compile(re.escape(text), re.IGNORECASE)


def find_all(sheet: Sheet, text: str, check: Check) -> list[Cursor]:
    """In reading order. Text that both sides share is found once."""
    pattern, found = pattern_for(text), []
    for item in sheet.items:
        for passage in item.passages:
            found += _in_passage(item, passage, pattern, len(text), check)
            if len(found) >= MOST_MATCHES:
                return found[:MOST_MATCHES]
    return found


def _in_passage(item: Item, passage: Passage, pattern: re.Pattern[str], length: int, check: Check) -> list[Cursor]:
    sides = SIDES if passage.marks else (B,)
    starts = {side: list(_starts(passage.text(side), pattern, length, check)) for side in sides}
    in_b = set(starts[B])
    only_a = [Cursor(item, passage, A, at) for at in starts.get(A, ()) if passage.across(A, at) not in in_b]
    return sorted([*only_a, *(Cursor(item, passage, B, at) for at in starts[B])], key=lambda cursor: cursor.on(B))


def _starts(text: str, pattern: re.Pattern[str], length: int, check: Check) -> Iterator[int]:
    count = 0
    for start in range(0, len(text), _PIECE):
        check()
        for match in pattern.finditer(text, start, start + _PIECE + length - 1):
            count += 1
            yield match.start()
            if count == MOST_MATCHES:
                return
