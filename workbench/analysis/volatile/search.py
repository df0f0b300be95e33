"""Finds the values in a text that are filled in afresh, and passes over those that are plainly content."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from workbench.analysis.volatile import cues
from workbench.analysis.volatile.shapes import UUID, compiled, lowered
from workbench.analysis.volatile.values import Volatile, VolatileKind, kind_of_moment, kind_of_value

_PIECE = 32_768
_PIECES_KEPT = 20_000
_EDGE_LINES, _EDGE_SIZE = 3, 400
_SERIES = 3
"""This many different values under one label are a log or a table."""
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?;。](?:\s|$)|[\n。|]")

_remembered: dict[tuple[int, bool, bool], tuple[Volatile, ...]] = {}


def find_volatile(text: str) -> tuple[Volatile, ...]:
    """In order, and never overlapping. After an edit to a long text, only the piece around it is read again."""
    found: list[Volatile] = []
    for start, end in _pieces(text):
        piece, first, last = text[start:end], start == 0, end == len(text)
        key = (hash(piece), first, last)
        if (values := _remembered.get(key)) is None:
            if len(_remembered) > _PIECES_KEPT:
                _remembered.clear()
            values = _remembered[key] = _Piece(lowered(piece), first, last).values()
        found += [each._replace(start=each.start + start, end=each.end + start) for each in values]
    return _without_series(text, found)


def _pieces(text: str) -> Iterator[tuple[int, int]]:
    """Cut at landmarks and not at fixed offsets, so that typing leaves the later pieces as they were."""
    start = 0
    while len(text) - start > 2 * _PIECE:
        least = start + _PIECE
        landmarks = (text.find(mark, least, least + _PIECE // 2) for mark in ("\n\n", "\n", ". ", "。", "{", " "))
        end = next((found + 1 for found in landmarks if found >= 0), least)
        yield start, end
        start = end
    yield start, len(text)


def _without_series(text: str, found: Iterable[Volatile]) -> tuple[Volatile, ...]:
    found = list(found)
    values = defaultdict(set)
    for each in found:
        values[each.kind, each.label].add(text[each.start : each.end])
    return tuple(each for each in found if len(values[each.kind, each.label]) < _SERIES)


class _Piece:
    """Templates put their values behind a telling word, or at the very start or end of the text."""

    def __init__(self, text: str, first: bool, last: bool) -> None:
        self.text = text
        self.head = _edge(text[: 2 * _EDGE_SIZE]) if first else 0
        self.tail = len(text) - _edge(text[: -2 * _EDGE_SIZE : -1]) if last else len(text)

    def values(self) -> tuple[Volatile, ...]:
        kept: list[Volatile] = []
        for each in sorted([*self._cued(), *self._uncued()], key=lambda each: each.start):
            if not kept or kept[-1].end <= each.start:
                kept.append(each)
        return _without_series(self.text, kept)

    def _cued(self) -> Iterator[Volatile]:
        by_words = defaultdict(list)
        for match in compiled(cues.CUED).finditer(self.text):
            lead = self.text[max(0, match.start() - 8) : match.start(match.lastgroup or 0)]
            by_words[lead].append(match)
        for matches in by_words.values():
            if len(matches) >= _SERIES and len({match[0] for match in matches}) >= _SERIES:
                continue
            for match in matches:
                group = "moment" if match["moment"] else "id"
                word = next(cues.CUE_WORD.finditer(match[0]))[0]
                kind = self._id_kind(match, word) if word in cues.OWNER_KINDS else self._moment_kind(match, word)
                if kind and not self._is_example(match.start(group)):
                    yield self._value(match, group, kind)

    def _moment_kind(self, match: re.Match[str], word: str) -> VolatileKind | None:
        if not match["moment"] or re.match(r"[a-z]", self.text[match.start() - 1 : match.start()]):
            return self._joined_name(match)
        kind, ahead = kind_of_moment(match["moment"]), self._sentence_before(match.start())
        if re.match(r" ?(?:[-–~]|to|부터|から) ?\d|부터|까지|から|まで", self.text[match.end() : match.end() + 8]):
            return None
        if word.startswith("it"):
            return None if re.search(r"\w", ahead) and not cues.PRESENT.search(ahead) else kind
        between = self.text[match.start() : match.start("moment")]
        if word in cues.NOW_WORDS or cues.PRESENT.search(" ".join([*ahead.split()[-3:], between])):
            return kind
        precise = cues.HAS_SECONDS.search(match["moment"]) or cues.IS_EPOCH.fullmatch(match["moment"])
        if word in ("generated", "rendered", "as of"):
            return kind if precise or (kind is VolatileKind.CLOCK and self._at_edge(match.start())) else None
        if re.search(r"\w", re.sub(r"\b(?:the|date|and|la|die|das)\b", "", ahead.rpartition(",")[2])):
            return None
        nearby = self.text[max(0, match.start() - 200) : match.end() + 120]
        stands_out = precise or self._at_edge(match.start()) or cues.SURROUNDINGS.search(nearby)
        return kind if stands_out and not cues.RECORD.search(nearby) else None

    def _joined_name(self, match: re.Match[str]) -> VolatileKind | None:
        """`currentTime` and its like, where the cue is only the end of a word."""
        name = self.text[max(0, match.start() - 8) : match.start()]
        present = match["moment"] and name.endswith(("current", "local", "server", "todays", "request", "utc"))
        return kind_of_moment(match["moment"]) if present else None

    def _id_kind(self, match: re.Match[str], word: str) -> VolatileKind | None:
        kind, value = cues.OWNER_KINDS[word], match["id"] or match["moment"]
        ahead = self._sentence_before(match.start())
        if re.search(r"[a-z]$", ahead.removesuffix("current")) or cues.LASTING.search(" ".join(ahead.split()[-1:])):
            return None
        if match["moment"] and not value.isdigit():
            started = word in ("request", "요청") and kind_of_moment(value) is VolatileKind.CLOCK
            return VolatileKind.CLOCK if started else None
        if "@" in value:
            return kind if word in ("user", "사용자", "ユーザー", "用户") else None
        named = match["id_word"] and not (word == "account" and "id" not in match["id_word"])
        labelled = word == "uid" or re.search(r"[:：=>]", match["gap"] or match[0])
        random = kind_of_value(value) or re.fullmatch(r"(?=.{8})(?:[a-z]{1,8}[_-])?\w*\d[a-z]+\d\w*", value)
        if kind is VolatileKind.HASH:
            if word in ("hash", "uuid", "guid") and not (labelled and random and self._at_edge(match.start())):
                return None
            return (kind_of_value(value) or kind) if labelled and len(value) > 3 else None
        if named:
            return kind if labelled or len(value) > 3 else None
        short_code = labelled and re.fullmatch(r"(?:[a-z]{1,8}[_-])?[0-9a-f]{4,}", value)
        return kind if word != "account" and ((random and (labelled or not value.isdigit())) or short_code) else None

    def _uncued(self) -> Iterator[Volatile]:
        for start, end in {(0, self.head), (max(self.head, self.tail), len(self.text))}:
            # Far enough past the edge to finish a value that starts inside it.
            for match in compiled(cues.UNCUED).finditer(self.text, start, end + 80):
                group = match.lastgroup or ""
                if match.start() < end and (kind := self._uncued_kind(match)) and not self._is_example(match.start()):
                    yield self._value(match, group, kind)
        for match in re.finditer(r"-[0-9a-f]{4}-[0-9a-f]{12}", self.text):
            start = max(0, match.end() - 36)
            in_path = cues.SCRATCH.search(self.text[max(0, start - 60) : start].rpartition(" ")[2])
            if in_path and re.fullmatch(UUID, self.text[start : match.end()]) and not self._is_example(start):
                yield Volatile(start, match.end(), VolatileKind.SESSION_ID, in_path[0])

    def _uncued_kind(self, match: re.Match[str]) -> VolatileKind | None:
        ahead, value = self._sentence_before(match.start()), match[0]
        line_start = self.text.rfind("\n", 0, match.start()) + 1
        rest = self.text[line_start : match.start()] + self.text[match.end() : match.end() + 80].partition("\n")[0]
        alone = not re.search(r"\w", rest)
        if match["moment"]:
            kind = kind_of_moment(value)
            nearby = self.text[max(0, line_start - 200) : match.end() + 200]
            if cues.RECORD.search(nearby) or len(cues.HAS_SECONDS.findall(nearby)) > 1:
                return None
            dated = kind is VolatileKind.CLOCK and re.search(r"\d{4}", value) and not value.isdigit()
            opens = not re.search(r"\w", self.text[: match.start()][:80])
            if dated and (opens or cues.HAS_SECONDS.search(value)):
                return kind
            return kind if alone and "#" not in rest and (opens or kind is VolatileKind.CLOCK) else None
        if cues.LASTING.search(ahead) or cues.SCRATCH.search(ahead):
            return None
        if match["prefixed"]:
            return cues.OWNER_KINDS[match["owner"]]
        return kind_of_value(value) if match["uuid"] or alone else None

    def _value(self, match: re.Match[str], group: str, kind: VolatileKind) -> Volatile:
        start, end = match.span(group)
        words = re.findall(r"[^\W\d_]+", self._sentence_before(start))
        return Volatile(start, end, kind, " ".join(words[-3:])[-40:])

    def _at_edge(self, position: int) -> bool:
        return position < self.head or position >= self.tail

    def _sentence_before(self, position: int) -> str:
        return _SENTENCE_END.split(self.text[max(0, position - 100) : position])[-1]

    def _is_example(self, position: int) -> bool:
        if cues.FIXED.search(self._sentence_before(position)):
            return True
        before = self.text[max(0, position - 2000) : position]
        if before.rfind("<example") > before.rfind("</example"):
            return True
        # An example runs from its heading to the next blank line or the end of its fence.
        lines = [line.strip() for line in before[-600:].split("\n")[:-1]]
        ended = False
        for line in reversed(lines[-12:]):
            if not line or line.startswith("```"):
                ended = ended or not line or not before.count("```") % 2
            elif "</" not in line and cues.EXAMPLE_HEADING.search(line[-120:]):
                return True
            elif ended or line.startswith(("#", "</")):
                break
        return False


def _edge(text: str) -> int:
    """The length of the first few lines that have anything on them."""
    lines = re.match(rf"(?:\s*[^\n]*){{{_EDGE_LINES}}}", text)
    return min(lines.end() if lines else 0, _EDGE_SIZE)
