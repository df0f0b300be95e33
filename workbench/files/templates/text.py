"""A prompt's text, in pieces that each know where the file spells them. This lets an edit be written back."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from workbench.core.errors import Refused
from workbench.files.json_text import LINE

HOLE = "\ufffc"
"""This character stands for a placeholder until the placeholder has a variable's name."""
_ANY_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")


@dataclass(frozen=True, eq=False)
class Buffer:
    """Edits are made in a buffer, which is a whole file or a string that was decoded out of its parent."""

    text: str
    encode: Callable[[str], str] = str
    """This spells an edited text as the parent would."""
    parent: "Buffer | None" = None
    start: int = 0
    end: int = 0
    keeps_lines: bool = True

    def line(self, offset: int) -> int:
        first = self.parent.line(self.start) if self.parent else 1
        return first + (bisect_left(self._line_ends, offset) if self.keeps_lines else 0)

    @cached_property
    def _line_ends(self) -> list[int]:
        return [found.start() for found in re.finditer("\n", self.text)]


def decoded_by_line(raw: str, decode: Callable[[str], str], encode: Callable[[str], str]) -> Buffer:
    """Returns a buffer of the decoded lines, in which a line that stays or moves keeps its exact spelling."""
    spelled = _ANY_LINE.findall(raw)
    lines = list(map(decode, spelled))

    def encode_lines(text: str) -> str:
        edited, known = LINE.findall(text), dict(zip(lines, spelled, strict=True))
        result = [known.get(line) or encode(line) for line in edited]
        for old, new, size in SequenceMatcher(None, lines, edited).get_matching_blocks():
            result[new : new + size] = spelled[old : old + size]
        return "".join(result)

    return Buffer("".join(lines), encode_lines)


def unindented(parent: Buffer, start: int, end: int, margin: str) -> Buffer:
    """Returns a buffer of these whole lines without their margin."""
    lines = decoded_by_line(
        parent.text[start:end],
        lambda line: line.removeprefix(margin) if line.strip() or line.startswith(margin) else line.lstrip(" \t"),
        lambda line: margin + line if line.strip() else line,
    )
    return replace(lines, parent=parent, start=start, end=end)


@dataclass(frozen=True, eq=False)
class Hole:
    """A hole is a placeholder, a loop or a condition: text that only the running program knows."""

    expression: str
    spellings: Mapping[object, str] = field(default_factory=dict)
    """The hole can be written only in these places, each of which is a template or a scope of code."""
    depends_on: tuple[str, ...] = ()
    """These further expressions help to guess how often it changes."""
    branches: "tuple[tuple[str | Hole, ...], ...]" = ()
    """A loop has its body here, and a condition has the text of each branch."""
    offset: int = 0
    """In code, its expression has a value only from this place on."""
    is_constant: bool = False
    is_unknown: bool = False
    """It stands for text that could not be followed, such as an included file."""


Parts: TypeAlias = Sequence[str | Hole]


@dataclass(frozen=True, eq=False)
class Spelling:
    """A spelling says how one string of the file writes text."""

    buffer: Buffer
    write: Callable[[Parts], str | None]
    """This returns None for what the string cannot hold."""
    other_uses: int = 0
    """Other code uses the string in this many places. Text may then move within it, but not into or out of it."""
    whole: tuple[int, int] | None = None
    """This stretch, the string and its operator, goes when no text is left in the string."""
    preference: int = 0
    """Where new text could go into several strings, the highest preference gets it."""


@dataclass(frozen=True, eq=False)
class SourcePiece:
    """A piece with no text is a comment, a statement or just a place where text could be added."""

    text: str
    start: int
    end: int
    spelling: Spelling
    hole: Hole | None = None
    defines: frozenset[str] | None = None
    """A statement defines these names, and never moves."""
    reference: "SourcePiece | None" = None
    """The text is that of a constant, which this piece names. If all of the text moves, the name moves."""

    @property
    def raw(self) -> str:
        return self.spelling.buffer.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.spelling.buffer.line(self.start)

    def cut(self, start: int, end: int) -> "SourcePiece":
        if (start, end) == (0, len(self.text)):
            return self
        if self.hole or self.end - self.start != len(self.text):
            raise Refused(f"line {self.line} cannot be cut where the change needs it")
        return replace(self, text=self.text[start:end], start=self.start + start, end=self.start + end)


class Statement(NamedTuple):
    defines: frozenset[str] = frozenset()


class Substitution(NamedTuple):
    """A template engine puts `value` in place of this stretch of a text."""

    start: int
    end: int
    value: "str | Hole | Statement"
    constant: "Text | None" = None
    """The hole's value is known, and is this."""


@dataclass(frozen=True, eq=False)
class Text:
    pieces: tuple[SourcePiece, ...]

    @classmethod
    def of(cls, buffer: Buffer) -> "Text":
        spelling = Spelling(buffer, lambda parts: spelled(parts, None, str))
        return cls((SourcePiece(buffer.text, 0, len(buffer.text), spelling),))

    @classmethod
    def join(cls, texts: Iterable["Text"]) -> "Text":
        return cls(tuple(piece for text in texts for piece in text.pieces))

    @cached_property
    def string(self) -> str:
        return "".join([piece.text for piece in self.pieces])

    @cached_property
    def starts(self) -> Sequence[int]:
        return [0, *accumulate([len(piece.text) for piece in self.pieces])]

    @property
    def holes(self) -> list[Hole]:
        return [piece.hole for piece in self.pieces if piece.hole]

    def slice(self, start: int, end: int, with_edges: bool = False) -> "Text":
        """`with_edges` also takes the pieces without text that stand at either end."""
        found = []
        for index in range(max(bisect_left(self.starts, start) - 1, 0), bisect_right(self.starts, end)):
            if index == len(self.pieces):
                break
            piece, at = self.pieces[index], self.starts[index]
            low, high = max(start - at, 0), min(end - at, len(piece.text))
            if low < high:
                found.append(piece.cut(low, high))
            elif not piece.text and (start < at < end or (with_edges and start <= at <= end)):
                found.append(piece)
        return Text(tuple(found))

    def stripped(self, left: bool = True, right: bool = True) -> "Text":
        start = len(self.string) - len(self.string.lstrip()) if left else 0
        return self.slice(start, max(len(self.string.rstrip()), start) if right else len(self.string), True)

    def line_at(self, offset: int) -> int:
        index = min(bisect_right(self.starts, offset), len(self.pieces)) - 1
        piece = self.pieces[index]
        return piece.spelling.buffer.line(min(piece.start + offset - self.starts[index], piece.end))

    def named_by(self, reference: SourcePiece) -> "Text":
        """Returns a constant's text as it stands where `reference` names it."""
        inner = (replace(piece, reference=reference) for piece in self.pieces)
        before, after = (SourcePiece("", at, at, reference.spelling) for at in (reference.start, reference.end))
        return Text((before, *inner, after))

    def substituted(self, found: Iterable[Substitution], engine: object, escape: Callable[[str], str] = str) -> "Text":
        """Returns what a template engine makes of this text. `engine` is the key to its holes' spellings."""
        layered = {each: _through(each, engine, escape) for each in {piece.spelling for piece in self.pieces}}
        own = Text(tuple(replace(piece, spelling=layered[piece.spelling]) for piece in self.pieces))
        texts, position = [], 0
        for start, end, value, constant in found:
            covered = own.slice(start, end)
            if covered.holes:
                continue
            first, last = covered.pieces[0], covered.pieces[-1]
            piece = SourcePiece(value if isinstance(value, str) else "", first.start, last.end, first.spelling)
            if last.spelling is not first.spelling:
                piece = replace(piece, spelling=replace(first.spelling, whole=None))
            if isinstance(value, Hole):
                piece = replace(piece, text=HOLE, hole=value)
            elif isinstance(value, Statement):
                piece = replace(piece, defines=value.defines)
            texts += [own.slice(position, start, True), constant.named_by(piece) if constant else Text((piece,))]
            position = end
        return Text.join([*texts, own.slice(position, len(own.string), True)])


def spelled(parts: Parts, place: object, escape: Callable[[str], str]) -> str | None:
    """Writes text and holes for a template or a scope. Returns None if a hole cannot be written there."""
    written = [escape(part) if isinstance(part, str) else part.spellings.get(place) for part in parts]
    return None if None in written else "".join(filter(None, written))


def _through(inner: Spelling, engine: object, escape: Callable[[str], str]) -> Spelling:
    def write(parts: Parts) -> str | None:
        text = spelled(parts, engine, escape)
        return None if text is None else inner.write([text])

    return replace(inner, write=write)
