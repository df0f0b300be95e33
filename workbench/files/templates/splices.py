"""Turns changes to a prompt's texts into splices of its file, spelled as the file spells them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from workbench.core.errors import Refused
from workbench.files.templates.alignment import OldText, TextChange
from workbench.files.templates.as_layout import NAMED_HOLE
from workbench.files.templates.text import Buffer, Hole, SourcePiece, Spelling, Text


class Splice(NamedTuple):
    start: int
    end: int
    text: str


class _Place(NamedTuple):
    spelling: Spelling
    offset: int


def spliced(text: str, splices: Iterable[Splice], position: int = 0, stop: int | None = None) -> str:
    """Returns the text from `position` to `stop`, with the splices made."""
    parts = []
    for start, end, new in sorted(splices, key=lambda each: each[:2]):
        if start < position:
            raise Refused("two changes meet in one place of the file")
        parts += [text[position:start], new]
        position = end
    return "".join([*parts, text[position:stop]])


class Splicer:
    """`late` puts new text behind the tags that stand where it goes, and not ahead of them."""

    def __init__(self, texts: Sequence[Text], holes: Mapping[str, Hole], late: bool) -> None:
        self._texts, self._holes, self._late = texts, holes, late
        self._pieces = [piece for text in texts for piece in text.pieces]
        self._moved_names: set[SourcePiece] = set()

    def splices(self, changes: Sequence[TextChange]) -> list[Splice]:
        """Returns splices of the file's own buffer."""
        added = [[each for item in change.added for each in self._items(item)] for change in changes]
        found: dict[Buffer, list[Splice]] = defaultdict(list)
        receivers = set()
        for change, items in zip(changes, added, strict=True):
            if items:
                place, raw = self._insertion(change.removed, items)
                found[place.spelling.buffer].append(Splice(place.offset, place.offset, raw))
                receivers.add(place.spelling)
        cut = [piece for change in changes for piece in self._slice(change.removed)]
        removed = [*self._moved_names, *(piece for piece in cut if piece.reference not in self._moved_names)]
        for spelling, pieces in _by_spelling(removed).items():
            if spelling.whole and spelling not in receivers and self._is_emptied(spelling, pieces):
                found[spelling.buffer].append(Splice(*spelling.whole, ""))
            else:
                found[spelling.buffer] += [Splice(each.start, each.end, "") for each in pieces if each.start < each.end]
        return [each for buffer, splices in found.items() for each in _in_the_file(buffer, splices)]

    def _slice(self, stretch: OldText) -> list[SourcePiece]:
        pieces = self._texts[stretch.text].slice(stretch.start, stretch.end).pieces
        return [piece for piece in pieces if piece.defines is None and (piece.text or piece.start < piece.end)]

    def _items(self, item: str | OldText) -> Iterator[str | Hole | SourcePiece]:
        if isinstance(item, str):
            yield from (self._holes[part] if n % 2 else part for n, part in enumerate(NAMED_HOLE.split(item)) if part)
            return
        for reference, run in groupby(self._slice(item), lambda piece: piece.reference):
            pieces = list(run)
            whole = "".join(each.text for each in self._pieces if each.reference is reference) if reference else ""
            if reference and "".join(each.text for each in pieces).strip() == whole.strip():
                self._moved_names.add(reference)
                yield reference
            else:
                yield from pieces

    def _is_emptied(self, spelling: Spelling, removed: Sequence[SourcePiece]) -> bool:
        own = {
            each for piece in self._pieces for each in (piece, piece.reference) if each and each.spelling is spelling
        }
        return sum(each.end - each.start for each in removed) == sum(each.end - each.start for each in own)

    def _insertion(self, gap: OldText, items: Sequence[str | Hole | SourcePiece]) -> tuple[_Place, str]:
        """Chooses among the strings that touch the gap. The best is the one that the moved text comes from."""
        moved = [each for each in items if isinstance(each, SourcePiece) and each.text.strip()]
        origins = {each.spelling for each in moved}

        def rank(place: _Place) -> tuple[bool, bool, int]:
            return place.spelling in origins, not place.spelling.other_uses, place.spelling.preference

        for place in sorted(self._places(gap), key=rank, reverse=True):
            if all(self._may_move(each, place) for each in moved) and (raw := _written(items, place.spelling)):
                return place, raw
        moved = moved or [piece for piece in self._pieces if piece.hole and piece.hole in items]
        if not moved:
            raise Refused(f"the string at line {self._texts[gap.text].line_at(gap.start)} cannot take the new text")
        stuck = next((each for each in moved if each.hole), moved[0])
        raise Refused(
            f"the text at line {stuck.line} belongs at line {self._texts[gap.text].line_at(gap.start)},"
            " but moving it there could change what the program does"
        )

    def _places(self, gap: OldText) -> list[_Place]:
        text, places = self._texts[gap.text], []
        for start, piece in zip(text.starts, text.pieces, strict=False):
            end = start + len(piece.text)
            if start > gap.end or end < gap.start or piece.reference in self._moved_names:
                continue
            for at in (max(gap.start, start), min(gap.end, end)):
                if at in (start, end) or piece.end - piece.start == len(piece.text):
                    places.append(_Place(piece.spelling, piece.end if at == end else piece.start + at - start))
        # A comment or a statement at the very top stays at the top.
        return places[::-1] if self._late != (gap.start == 0) else places

    def _may_move(self, piece: SourcePiece, place: _Place) -> bool:
        if piece.spelling is not place.spelling and (piece.spelling.other_uses or place.spelling.other_uses):
            return False
        if not piece.hole:
            return True
        low, high = sorted((piece.start, place.offset))
        passed = (each for each in self._pieces if each.defines and each.spelling is place.spelling)
        uses = " ".join([piece.hole.expression, *piece.hole.depends_on])
        is_redefined = any(low <= each.start < high and name in uses for each in passed for name in each.defines or ())
        return bool(piece.hole.spellings or piece.spelling is place.spelling) and not is_redefined


def _by_spelling(pieces: Iterable[SourcePiece]) -> dict[Spelling, list[SourcePiece]]:
    grouped = defaultdict(list)
    for piece in pieces:
        grouped[piece.spelling].append(piece)
    return grouped


def _written(items: Sequence[str | Hole | SourcePiece], spelling: Spelling) -> str | None:
    """Text that stays in its own string keeps its exact spelling, with its escapes and comments."""
    written = []
    for is_own, run in groupby(items, lambda each: isinstance(each, SourcePiece) and each.spelling is spelling):
        pieces = list(run)
        if is_own:
            written += [each.raw for each in pieces if isinstance(each, SourcePiece)]
            continue
        raw = spelling.write([(each.hole or each.text) if isinstance(each, SourcePiece) else each for each in pieces])
        if raw is None:
            return None
        written.append(raw)
    return "".join(written)


def _in_the_file(buffer: Buffer, splices: list[Splice]) -> list[Splice]:
    if buffer.parent is None or not splices:
        return splices
    return [Splice(buffer.start, buffer.end, buffer.encode(spliced(buffer.text, splices)))]
