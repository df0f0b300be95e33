"""Guesses which values in a text are filled in afresh for each call, and passes over those that are plainly content.

A value counts when a cue stands ahead of it ("current time", "request id"), or when it stands in the first or last
lines, where templates put such things. It does not count where its sentence gives an example, or as one of a series,
such as the timestamps of a log. A long text is searched in pieces, whose results are remembered.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from workbench.core.patterns import compiled
from workbench.diagnose.volatile import cues
from workbench.diagnose.volatile.values import (
    MOMENT,
    UUID,
    VolatileKind,
    VolatileValue,
    kind_of_moment,
    kind_of_value,
    lowered,
)

_PIECE = 32_768
_PIECES_KEPT = 20_000
_EDGE_LINES, _EDGE_SIZE = 3, 400
SERIES = 3
"""This many different values under one label are a log or a table."""
_COLUMN = 8
"""A cue that occurs more often than this in a piece is a column of some data."""
_MOST_JUDGED = 20
"""Only this many matches from each end of a piece are judged, which bounds the time that a piece takes."""
_SENTENCE_END = compiled(r"(?<!e\.g)(?<!i\.e)[.!?;。](?:\s|$)|[\n。|]")

_remembered: dict[tuple[int, bool, bool], tuple[VolatileValue, ...]] = {}


def find_volatile(text: str) -> tuple[VolatileValue, ...]:
    """Returns the values in order, none overlapping. After an edit, only the piece around it is read again."""
    found: list[VolatileValue] = []
    for start, end in _pieces(text):
        piece, first, last = text[start:end], start == 0, end == len(text)
        key = (hash(piece), first, last)
        if (values := _remembered.get(key)) is None:
            if len(_remembered) > _PIECES_KEPT:
                _remembered.clear()
            values = _remembered[key] = _SearchedText(lowered(piece), first, last).values()
        found += [each._replace(start=each.start + start, end=each.end + start) for each in values]
    return _without_series(text, found)


def _pieces(text: str) -> Iterator[tuple[int, int]]:
    """Cuts the text at landmarks and not at fixed offsets, so that typing leaves the later pieces as they were."""
    start = 0
    while len(text) - start > 2 * _PIECE:
        least = start + _PIECE
        landmarks = (text.find(mark, least, least + _PIECE // 2) for mark in ("\n\n", "\n", ". ", "。", "{", " "))
        end = next((found + 1 for found in landmarks if found >= 0), least)
        yield start, end
        start = end
    yield start, len(text)


def _without_series(text: str, found: Iterable[VolatileValue]) -> tuple[VolatileValue, ...]:
    found = list(found)
    values = defaultdict(set)
    for each in found:
        values[each.kind, each.label].add(text[each.start : each.end])
    return tuple(each for each in found if len(values[each.kind, each.label]) < SERIES)


class _SearchedText:
    def __init__(self, text: str, first: bool, last: bool) -> None:
        self.text = text
        self.stretches = [(max(0, each.start() - 150), each.end() + 150) for each in cues.NEAR_A_VALUE.finditer(text)]
        self.head = _edge(text[: 2 * _EDGE_SIZE]) if first else 0
        self.tail = len(text) - _edge(text[: -2 * _EDGE_SIZE : -1]) if last else len(text)
        self.cued = list(self._cued_moments())

    def values(self) -> tuple[VolatileValue, ...]:
        kept: list[VolatileValue] = []
        found = [*self.cued, *self._named_ids(), *self._bare_values(), *self._scratch_folders()]
        for each in sorted(found, key=lambda each: (each.start, -each.end)):
            if (not kept or kept[-1].end <= each.start) and not self._is_example(each.start, each.end):
                kept.append(each)
        return _without_series(self.text, kept)

    def _matches(self, pattern: str) -> list[re.Match[str]]:
        """Returns the matches of a pattern, except those whose words come so often that they are a column."""
        by_words = defaultdict(list)
        for start, end in self.stretches:
            for match in compiled(pattern).finditer(self.text, start, end):
                lead = self.text[max(0, match.start() - 8) : match.start()]
                by_words["".join(filter(str.isalpha, lead)), match[1]].append(match)
        rare = [match for matches in by_words.values() if len(matches) <= _COLUMN for match in matches]
        rare.sort(key=lambda match: match.start())
        return rare if len(rare) <= 2 * _MOST_JUDGED else rare[:_MOST_JUDGED] + rare[-_MOST_JUDGED:]

    def _cued_moments(self) -> Iterator[VolatileValue]:
        for cue in self._matches(cues.TIME_CUE):
            moment = compiled(MOMENT).match(self.text, cue.end())
            if moment and not cues.LONG_AGO.search(moment[0]) and self._is_the_present(cue, moment):
                yield self._value(*moment.span(), kind_of_moment(moment[0]))

    def _is_the_present(self, cue: re.Match[str], moment: re.Match[str]) -> bool:
        word, ahead = cue[1], self._sentence_before(cue.start())
        if re.search(r"[a-z]$", ahead):
            # The cue is the end of a longer word, such as currentTime.
            return ahead.endswith(("current", "local", "server", "todays", "request", "utc"))
        if cues.RANGE.match(self.text, moment.end()):
            return False
        if word.startswith("it"):
            stressed = re.search("now|currently", cue[0])
            return bool(stressed or cues.PRESENT.search(ahead) or not re.search(r"\w", ahead))
        if word == "now" and re.search(r"(?<!time)(?<!date) (?:is|are) $", ahead):
            return False
        if word in cues.NOW_WORDS or cues.PRESENT.search(" ".join([*ahead.split()[-3:], cue[0]])):
            return True
        precise, at_edge = bool(cues.HAS_SECONDS.search(moment[0])), self._at_edge(cue.start())
        if word in ("generated", "rendered", "refreshed", "as of"):
            return precise or (at_edge and kind_of_moment(moment[0]) is VolatileKind.CLOCK)
        # Any other word ahead of it makes it the time of something: check-in time, due date.
        if re.search(r"\w", re.sub(r"\b(?:the|date|and|la|die|das)\b", "", ahead.rpartition(",")[2])):
            return False
        nearby = self.text[max(0, cue.start() - 200) : moment.end() + 120]
        stated = ahead.strip() == "the" and " is" in cue[0]
        stands_out = precise or at_edge or stated or "date" in ahead or cues.SURROUNDINGS.search(nearby)
        return bool(stands_out) and not cues.RECORD.search(nearby)

    def _named_ids(self) -> Iterator[VolatileValue]:
        for match in self._matches(cues.NAMED_ID):
            if kind := self._id_kind(match):
                yield self._value(*match.span("id"), kind)

    def _id_kind(self, match: re.Match[str]) -> VolatileKind | None:
        word, value, ahead = match[1], match["id"], self._sentence_before(match.start())
        kind = cues.OWNER_KINDS[word]
        if re.search(r"[a-z]$", ahead.removesuffix("current")) or cues.LASTING.search(" ".join(ahead.split()[-1:])):
            return None
        if "@" in value:
            return kind if word in ("user", "사용자", "ユーザー", "用户") and match["gap"] != ":" else None
        labelled, random = bool(re.search(r"[:：=>]", match["gap"])), bool(cues.RANDOM.fullmatch(value))
        if not re.search(r"\d", value):
            return kind if labelled and "id" in (match["id_word"] or "") else None
        if word in ("hash", "uuid", "guid"):
            return (kind_of_value(value) or kind) if labelled and random and self._at_edge(match.start()) else None
        if word == "account":
            # An account number is where the money goes.
            return kind if "id" in (match["id_word"] or "") else None
        if match["id_word"] or word == "uid":
            return kind if labelled or len(value) > 3 else None
        if labelled and (random or cues.SHORT_CODE.fullmatch(value) or kind is VolatileKind.HASH):
            return kind
        return kind if random and (not value.isdigit() or word in ("user", "session", "request")) else None

    def _bare_values(self) -> Iterator[VolatileValue]:
        for start, end in {(0, self.head), (max(self.head, self.tail), len(self.text))}:
            if not re.search(r"\d", self.text[start : end + 80]):
                continue
            for pattern, kind_of in ((cues.BARE_ID, self._bare_id), (MOMENT, self._bare_moment)):
                # The search goes far enough past the end to finish a value that starts inside it.
                for match in compiled(pattern).finditer(self.text, start, end + 80):
                    if match.start() < end and (kind := kind_of(match)):
                        yield self._value(*match.span(), kind)

    def _bare_moment(self, match: re.Match[str]) -> VolatileKind | None:
        """A moment counts if it has a line to itself or opens the text, or if it is the time of this call."""
        value, kind = match[0], kind_of_moment(match[0])
        before = self.text[max(0, match.start() - 200) : match.start()]
        after = self.text[match.end() : match.end() + 200]
        if cues.RECORD.search(before + after) or cues.LONG_AGO.search(value) or re.match(r"[0-9a-z]", after):
            return None
        opens, alone = not re.search(r"\w", before), not re.search(r"[\w#]", self._rest_of_line(match))
        if kind is VolatileKind.DATE or not re.search(r"\d{4}", value):
            return kind if alone and (opens or kind is VolatileKind.CLOCK) else None
        sentence = self._sentence_before(match.start()) + " " + _SENTENCE_END.split(after[:60])[0]
        is_in_brackets = before.endswith("(") and after.startswith(")") and not self._sentence_before(match.start())[1:]
        is_log = len(cues.HAS_SECONDS.findall(before + after)) > len(self.cued) or cues.LOG_LEVEL.match(after)
        return kind if not is_log and (alone or opens or is_in_brackets or cues.THIS_CALL.search(sentence)) else None

    def _bare_id(self, match: re.Match[str]) -> VolatileKind | None:
        ahead = self._sentence_before(match.start())
        if cues.LASTING.search(ahead) or cues.SCRATCH.search(ahead):
            return None
        if match["owner"]:
            return cues.OWNER_KINDS[match["owner"]]
        alone = not re.search(r"\w", self._rest_of_line(match))
        return kind_of_value(match[0]) if alone or (match["uuid"] and not re.search(r"\w", ahead)) else None

    def _scratch_folders(self) -> Iterator[VolatileValue]:
        for match in islice(re.finditer(r"-[0-9a-f]{4}-[0-9a-f]{12}", self.text), _MOST_JUDGED):
            start = max(0, match.end() - 36)
            in_path = cues.SCRATCH.search(self.text[max(0, start - 60) : start].rpartition(" ")[2])
            if in_path and re.fullmatch(UUID, self.text[start : match.end()]):
                yield VolatileValue(start, match.end(), VolatileKind.SESSION_ID, in_path[0])

    def _value(self, start: int, end: int, kind: VolatileKind) -> VolatileValue:
        words = re.findall(r"[^\W\d_]+", self._sentence_before(start))
        return VolatileValue(start, end, kind, " ".join(words[-3:])[-40:])

    def _rest_of_line(self, match: re.Match[str]) -> str:
        before, after = self.text[max(0, match.start() - 80) : match.start()], self.text[match.end() : match.end() + 80]
        return before.rpartition("\n")[2] + after.partition("\n")[0]

    def _at_edge(self, position: int) -> bool:
        return position < self.head or position >= self.tail

    def _sentence_before(self, position: int) -> str:
        return _SENTENCE_END.split(self.text[max(0, position - 100) : position])[-1]

    def _is_example(self, position: int, end: int) -> bool:
        ahead = cues.OWN_FORMAT.sub(r"\1", self._sentence_before(position))
        return bool(cues.FIXED.search(ahead) or cues.FIXED_AFTER.match(self.text, end))


def _edge(text: str) -> int:
    """Returns the length of the first few lines that have anything on them."""
    lines = re.match(rf"(?:\s*[^\n]*){{{_EDGE_LINES}}}", text)
    return min(lines.end() if lines else 0, _EDGE_SIZE)
