"""Looks for the words around some places of a prompt in a program's files, and chooses the line that fits best."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.core.source_line import SourceLine, SourceLines
from workbench.files.source_lines.surroundings import TextAround
from workbench.files.source_lines.walking import program_files

# Source code escapes these characters or ends a string at them, so no phrase that is looked for holds one.
_UNESCAPED = re.compile(r"""[^\n\r\t"'`\\{}$%&]+""")
_WORD = re.compile(r"[!-~]+|[^\s!-~]{1,6}")
_PLACEHOLDER = re.compile(rb"""\$?\{[{%]?\s*[^\s"'{}]|%\(?\w|\$\w|["'`]\s*(?:\+|\.\.?\s|<<)|\\\(|<%""")
_PHRASES_ON_THE_LINE, _PHRASES_BEYOND = 4, 3
_SLACK = 200
"""Quotes, indentation and expressions can make a file's text this much longer than the prompt's."""
_LEAST_EVIDENCE = 8
"""A match of fewer bytes is a coincidence."""
_MOST_OCCURRENCES = 50
_ADJACENT = 4
"""A phrase within this many characters of the place stands right beside it."""


class _Phrase(NamedTuple):
    text: str
    distance: int
    """It stands this many characters from the place: ahead of it if negative."""
    is_on_the_line: bool


class _Fit(NamedTuple):
    """A greater fit is better. The numbers count the bytes that the file has in common with the prompt."""

    is_by_placeholder: bool
    on_the_line: int
    nearby: int
    in_file: int


class _Candidate(NamedTuple):
    limit: _Fit
    name: str
    found: dict[_Phrase, bytes]


def find_lines(
    folder: Path, places: Sequence[TextAround | None], progress: Callable[[float], None] | None = None
) -> list[SourceLines | None]:
    """Reads the folder once for all the places. `progress` is told the share that is done, and cancels by raising."""
    if not folder.is_dir():
        raise WorkbenchError(f"{folder}: is not a folder")
    phrases = {place: _phrases(place) for place in places if place}
    needles = {phrase.text: _spellings(phrase.text) for each in phrases.values() for phrase in each}
    candidates: dict[TextAround, list[_Candidate]] = {place: [] for place in phrases}
    files = list(program_files(folder)) if needles else []
    for number, name in enumerate(files):
        if progress and not number % 100:
            progress(number / len(files))
        data = _text_of(folder / name)
        found = {text: needle for text, spellings in needles.items() for needle in spellings if needle in data}
        for place, own in phrases.items():
            if in_file := {each: found[each.text] for each in own if each.text in found}:
                candidates[place].append(_Candidate(_best_possible_fit(in_file), name, in_file))
    return [_best_lines(folder, place, candidates[place]) if place else None for place in places]


def _best_possible_fit(found: dict[_Phrase, bytes]) -> _Fit:
    """Returns the fit that a file would have if all the phrases in it stood together, beside a placeholder."""
    on_the_line = [each for each in found if each.is_on_the_line]
    in_file = sum(map(len, found.values()))
    is_adjacent = any(abs(each.distance) < _ADJACENT for each in on_the_line)
    return _Fit(is_adjacent, sum(len(found[each]) for each in on_the_line), in_file, in_file)


def _best_lines(folder: Path, place: TextAround, candidates: Sequence[_Candidate]) -> SourceLines:
    """Common words stand in thousands of files, so only those that could still fit best are looked at closely."""
    best, lines = _Fit(False, 0, 0, 0), list[SourceLine]()
    for limit, name, found in sorted(candidates, key=lambda each: each.limit, reverse=True):
        if limit < best:
            break
        for fit, line in _matches(name, _text_of(folder / name), place, found):
            if fit > best:
                best, lines = fit, []
            if fit == best:
                lines.append(line)
    return tuple(sorted(set(lines)))


def _text_of(path: Path) -> bytes:
    with suppress(OSError):
        data = path.read_bytes()
        return b"" if b"\0" in data[:1024] else data
    return b""


def _spellings(text: str) -> set[bytes]:
    return {text.encode(errors="replace"), json.dumps(text)[1:-1].encode()}


def _phrases(place: TextAround) -> list[_Phrase]:
    """Returns the pairs of words nearest to the place, on its own line and on the lines around it."""
    chosen: list[_Phrase] = []
    ahead = [
        _Phrase(place.before[start:end], end - len(place.before) - 1, "\n" not in place.before[end:])
        for start, end in _word_pairs(place.before)
    ]
    # Where no value stands at the place, its line is the first that holds text.
    blank = 0 if place.is_variable else len(place.after) - len(place.after.lstrip())
    behind = [
        _Phrase(place.after[start:end], start, "\n" not in place.after[blank:start])
        for start, end in _word_pairs(place.after)
    ]
    for side in (ahead[::-1], behind):
        chosen += [each for each in side if each.is_on_the_line][:_PHRASES_ON_THE_LINE]
        chosen += [each for each in side if not each.is_on_the_line][: 2 * _PHRASES_BEYOND : 2]
    return chosen


def _word_pairs(text: str) -> Iterator[tuple[int, int]]:
    """A run's first word also stands alone if it is a label or a tag, since the word behind it may be a value."""
    for run in _UNESCAPED.finditer(text):
        words = [each.span() for each in _WORD.finditer(text, *run.span())]
        is_label = len(words) == 1 or (words and text[words[0][1] - 1] in ":>=")
        spans = [*words[: bool(is_label)], *((first[0], second[1]) for first, second in pairwise(words))]
        yield from (span for span in spans if sum(map(str.isalpha, text[slice(*span)])) >= 2)


def _matches(
    name: str, data: bytes, place: TextAround, found: dict[_Phrase, bytes]
) -> Iterator[tuple[_Fit, SourceLine]]:
    in_file = sum(map(len, found.values()))
    if in_file < _LEAST_EVIDENCE and not any(each.is_on_the_line for each in found):
        return
    occurrences = {
        phrase: [each.start() for each in islice(re.finditer(re.escape(needle), data), _MOST_OCCURRENCES)]
        for phrase, needle in found.items()
    }
    for phrase, positions in occurrences.items():
        for position in positions:
            near = [
                other
                for other, others in occurrences.items()
                if any(_is_in_step(each - position, other.distance - phrase.distance) for each in others)
            ]
            # Of the phrases that are found together, the nearest to the place tells its line.
            if phrase != min(near, key=lambda each: (not each.is_on_the_line, abs(each.distance))):
                continue
            at, is_by_placeholder = _position(data, position, len(found[phrase]), phrase, place)
            on_the_line = sum(len(found[each]) for each in near if each.is_on_the_line)
            nearby = sum(len(found[each]) for each in near)
            is_labelled = is_by_placeholder and phrase.is_on_the_line
            if nearby >= _LEAST_EVIDENCE * (1 if phrase.is_on_the_line else 2) or is_labelled:
                line = SourceLine(name, data.count(b"\n", 0, at) + 1)
                yield _Fit(is_labelled and abs(phrase.distance) < _ADJACENT, on_the_line, nearby, in_file), line


def _is_in_step(in_file: int, in_prompt: int) -> bool:
    return abs(in_file) <= 3 * abs(in_prompt) + _SLACK


def _position(data: bytes, start: int, length: int, phrase: _Phrase, place: TextAround) -> tuple[int, bool]:
    """Returns where the placeholder beside the phrase stands, or else where the phrase does."""
    reach = abs(phrase.distance) + (12 if phrase.is_on_the_line else _SLACK)
    if not place.is_variable:
        return start, False
    if phrase.distance < 0:
        found = _PLACEHOLDER.search(data, start + length, start + length + reach)
    else:
        found = next(reversed(list(_PLACEHOLDER.finditer(data, max(start - reach - 60, 0), start))), None)
    return found.start() if found and not phrase.is_on_the_line else start, bool(found)
