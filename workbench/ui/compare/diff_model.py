"""A diff model is what the panes show before it is wrapped: pairs of texts, and where they differ."""

import codecs
import json
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from workbench.core.block import Outline
from workbench.core.text import common_prefix_length
from workbench.diagnose.text_diff import Hunk, TextDiffer
from workbench.files.json_text import dump_json

A, B = 0, 1
SIDES = (A, B)


@dataclass(eq=False, slots=True)
class TextPair:
    """Holds one value as it is on both sides. A side that lacks the value has None."""

    texts: tuple[str | None, str | None]
    marks: Sequence[Hunk] = ()
    places: tuple[str, str] = ("", "")
    """The status line shows these. Each is a JSON Pointer or a file's name."""
    caption: str = ""
    encodings: tuple[str, str] = ("utf-8", "utf-8")

    def text(self, side: int) -> str:
        return self.texts[side] or ""

    def across(self, side: int, position: int) -> int:
        """Returns the position on the other side that corresponds to this one."""
        before = bisect_right(self.marks, position, key=lambda mark: mark[side].start)
        if not before:
            return position
        mine, theirs = self.marks[before - 1][side], self.marks[before - 1][1 - side]
        if position < mine.stop or position == mine.start:
            return theirs.start + min(position - mine.start, max(0, len(theirs) - 1))
        return theirs.stop + position - mine.stop


@dataclass(eq=False, slots=True)
class DiffItem:
    """Holds a block, a setting or a file, on one side or both."""

    titles: tuple[str, str]
    text_pairs: Sequence[TextPair] = ()
    notes: tuple[str, str] = ("", "")
    """A note stands beside the title, and names a breakpoint or says where the block went."""
    blocks: tuple[int | None, int | None] = (None, None)
    changed: bool = False
    group: tuple[str, str] | None = None
    """Neighbours with the same group fold together. A group is a noun and a description, such as "tool", "changed"."""
    moved: tuple[int | None, int | None] = (None, None)
    """The two ends of one move have the same number, one on each side."""
    rule: str = ""
    """If this is set, the item is only a line across both panes, with this text on it."""

    def first_difference(self) -> "DiffCursor":
        text_pair = next((each for each in self.text_pairs if each.marks), None)
        if text_pair is None:
            return DiffCursor(self, self.text_pairs[0] if self.text_pairs else None, B if self.titles[B] else A)
        position = common_prefix_length(text_pair.text(A), text_pair.text(B))
        return DiffCursor(self, text_pair, A if text_pair.texts[B] is None else B, position)


class DiffCursor(NamedTuple):
    item: DiffItem
    text_pair: TextPair | None = None
    side: int = B
    position: int = 0

    def on(self, side: int) -> int:
        if side == self.side or self.text_pair is None:
            return self.position
        return self.text_pair.across(self.side, self.position)


@dataclass(eq=False)
class DiffModel:
    items: list[DiffItem]
    cut_short: bool = False
    first: DiffCursor | None = None
    """This is the byte that the verdict blames, or else the first that differs."""
    is_harmless: bool = False
    """The first difference costs nothing, so it is not marked in red."""
    breaks: list[DiffCursor | None] = field(default_factory=list)


Check = Callable[[], None]
"""A check raises an exception when the work is no longer wanted."""


class FileContent(NamedTuple):
    name: str
    outline: Outline
    data: bytes | None
    """This is None for a render, an edited request or anything else that no file holds."""


def file_diff(a: FileContent, b: FileContent) -> DiffModel:
    (old, a_encoding, a_note), (new, b_encoding, b_note) = _decoded(a), _decoded(b)
    marking = TextDiffer()
    text_pair = TextPair((old, new), marking.marks(old, new), (a.name, b.name), encodings=(a_encoding, b_encoding))
    item = DiffItem((a.name, b.name), [text_pair], (a_note, b_note), changed=bool(text_pair.marks))
    return DiffModel([item], marking.cut_short, item.first_difference() if item.changed else None)


def _decoded(source: FileContent) -> tuple[str, str, str]:
    """Returns the text, a codec that encodes it back to the same bytes, and a note for the title."""
    if source.data is None:
        return dump_json(source.outline.request.body, 2), "utf-8", "rendered: no file holds it"
    encoding = json.detect_encoding(source.data).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if source.data.startswith(codecs.BOM_LE) else "-be"
    return source.data.decode(encoding, "surrogatepass"), encoding, f"{encoding.upper()}, {len(source.data):,} bytes"
