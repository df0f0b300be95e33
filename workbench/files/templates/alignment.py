"""Works out which stretches of a prompt's old texts stay, which move, and what is new in the edited texts."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

# A fix moves lines or sentences, so those are matched whole. The space between them only extends a match.
# Two named holes that touch are matched apart, because only one of them may have moved.
_BETWEEN = re.compile(r"(\n|(?<=[.!?])[ \t]+|(?<=[。！？])|(?<=\ufdd1)(?=\ufdd0))")
_MOST_CANDIDATES = 50


class OldText(NamedTuple):
    """A stretch of the old text that has this number."""

    text: int
    start: int
    end: int


class TextChange(NamedTuple):
    """A change takes a stretch out, and puts new text and moved stretches in its place."""

    removed: OldText
    added: tuple[str | OldText, ...]


@dataclass
class _TextRun:
    text: int
    start: int
    end: int


def changes(old: Sequence[str], new: Sequence[str]) -> list[TextChange]:
    """Keeps as much as possible where it is, so that the short passage moves and the long one stays."""
    matcher, found = _Matcher(old), []
    for number, text in enumerate(new):
        items = matcher.match(text, number)
        kept, position = _heaviest_in_order(items, number), 0
        added: list[str | OldText] = []
        for index, item in enumerate([*items, OldText(number, len(old[number]), len(old[number]))]):
            if isinstance(item, OldText) and (index in kept or index == len(items)):
                if added or position < item.start:
                    found.append(TextChange(OldText(number, position, item.start), tuple(added)))
                added, position = [], item.end
            else:
                added.append(item)
    return found


def shared_length(first: str, second: str) -> int:
    return sum(len(token) for token in set(_tokens(first)) & set(_tokens(second)) if token.strip())


def _tokens(text: str) -> list[str]:
    return list(filter(None, _BETWEEN.split(text)))


class _Matcher:
    def __init__(self, texts: Sequence[str]) -> None:
        self._tokens = list(map(_tokens, texts))
        self._starts = [[0, *accumulate(map(len, tokens))] for tokens in self._tokens]
        self._used: set[tuple[int, int]] = set()
        self._places: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for number, tokens in enumerate(self._tokens):
            for index, token in enumerate(tokens):
                self._places[token].append((number, index))

    def match(self, text: str, own: int) -> list[str | OldText]:
        tokens, position = _tokens(text), 0
        items: list[str | _TextRun] = []
        while position < len(tokens):
            token = tokens[position]
            places = [each for each in self._places[token] if each not in self._used] if token.strip() else []
            runs = [self._run(place, tokens, position) for place in places[:_MOST_CANDIDATES]]
            run = max(runs, key=lambda each: (each.text == own, each.end - each.start), default=None)
            position += run.end - run.start if run else 1
            while run and items and self._is_free(run.text, run.start - 1, items[-1]):
                items.pop()
                run.start -= 1
            self._used.update((run.text, index) for index in (range(run.start, run.end) if run else ()) if run)
            items.append(run or token)
        return [each if isinstance(each, str) else self._stretch(each) for each in items]

    def _run(self, place: tuple[int, int], tokens: Sequence[str], position: int) -> _TextRun:
        run = _TextRun(*place, place[1])
        while position < len(tokens) and self._is_free(run.text, run.end, tokens[position]):
            run.end, position = run.end + 1, position + 1
        return run

    def _is_free(self, text: int, index: int, token: object) -> bool:
        tokens = self._tokens[text]
        return 0 <= index < len(tokens) and tokens[index] == token and (text, index) not in self._used

    def _stretch(self, run: _TextRun) -> OldText:
        return OldText(run.text, self._starts[run.text][run.start], self._starts[run.text][run.end])


def _heaviest_in_order(items: Sequence[str | OldText], own: int) -> set[int]:
    """Returns the places of the stretches that hold the most text and are still in their old order."""
    chains: list[tuple[int, int, tuple[int, ...]]] = [(0, 0, ())]
    for index, item in enumerate(items):
        if isinstance(item, OldText) and item.text == own:
            weight, _, chain = max(each for each in chains if each[1] <= item.start)
            chains.append((weight + item.end - item.start, item.end, (*chain, index)))
    return set(max(chains)[2])
