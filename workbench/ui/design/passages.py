"""This module knows which blocks are open, and keeps their passages up to date without holding up an edit."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Signal

from workbench.core.block import Kind, Section
from workbench.core.figures import capitalised
from workbench.core.layout import Layout
from workbench.ui.tasks import Runner, single_shot

if TYPE_CHECKING:
    from workbench.layout.passages import Passage, PassageKind

# A shorter block stays one card, unless it has several lines and a variable.
_SHORTEST = 300
# Parsing more characters than this at once would be felt. Typing never waits for the parser.
_QUICK_CHARACTERS = 100_000
# These limits say which blocks open unasked. A click opens any other.
_LONGEST_UNASKED = 300_000
_MOST_BLOCKS_UNASKED = 8
_MOST_PASSAGES_UNASKED = 40
_PAUSE_MILLISECONDS = 400
_PLACEHOLDER = re.compile(r"\{\{(\w+)\}\}")
_MOST_NAMES = 3


class PassageRow(NamedTuple):
    block: int
    start: int
    end: int
    title: str
    kind: "PassageKind"
    depth: int = 0
    opens: bool = False
    is_open: bool = False

    @property
    def part(self) -> range:
        return range(self.start, self.end)

    @property
    def is_leaf(self) -> bool:
        return not self.is_open


class _Shown(NamedTuple):
    text: str
    rows: Sequence[PassageRow]
    passages: "Sequence[Passage] | None" = None
    """This is None while the text awaits parsing. Any rows are then those of an earlier text, moved along by typing."""


def _parsed(layout: Layout, index: int) -> "Sequence[Passage]":
    """Returns the outermost level that has more than one passage, since one card inside another shows nothing."""
    from workbench.layout.passages import passages_of

    passages = passages_of(layout, index)
    level: Sequence[Passage] = passages
    while len(inner := [each for each in level if not is_frame(each.kind)]) == 1:
        at = level.index(inner[0])
        if not inner[0].children:
            return passages
        level = (*level[:at], *inner[0].children, *level[at + 1 :])
    return level


def _title(text: str, passage: "Passage") -> str:
    """A passage with no heading is named after its variables, or else keeps its first words as its title."""
    if passage.kind not in ("section", "element", "labelled"):
        names = dict.fromkeys(_PLACEHOLDER.findall(text, passage.start, passage.end))
        if 0 < len(names) <= _MOST_NAMES:
            return ", ".join(names).replace("_", " ").capitalize()
    return passage.title or capitalised(passage.kind)


def is_frame(kind: "PassageKind") -> bool:
    """A heading, a tag or a label means nothing apart from what it introduces."""
    return kind in ("heading", "tag", "label")


class OpenBlocks(QObject):
    changed = Signal()
    """The rows have changed, although the layout has not."""

    def __init__(self, parent: QObject, held: bool) -> None:
        super().__init__(parent)
        self._held = held
        """Until `release`, nothing is parsed, so that the first paint does not wait for the parser to load."""
        self.rows: Mapping[int, Sequence[PassageRow]] = {}
        """These are the passages of each open block, by the block's index."""
        self.unfolded: set[Section] = set()
        self._layout: Layout | None = None
        self._shown: dict[int, _Shown] = {}
        self._chosen: dict[int, bool] = {}
        """The user has opened or closed the blocks with these ids."""
        self._open_passages: set[tuple[int, str]] = set()
        self._runner = Runner(self)
        self._pause = single_shot(self, self._parse_the_rest, _PAUSE_MILLISECONDS)

    def forget(self) -> None:
        self.rows, self.unfolded, self._shown, self._chosen, self._open_passages = {}, set(), {}, {}, set()

    def release(self) -> None:
        self._held = False
        if self._layout and self._shown:
            self._parse_the_rest()

    def pause(self) -> None:
        self._pause.stop()
        self._runner.cancel()

    def opens(self, layout: Layout, index: int) -> bool:
        """Returns whether the block has passages to show. One that has not been parsed is judged by its look."""
        if shown := self._shown.get(layout.ids[index]):
            return len(shown.rows) > 1
        return _may_open(layout, index)

    def follow(self, layout: Layout, at_once: bool = True) -> None:
        """Without `at_once`, even a short block that is new is parsed in the background."""
        self.pause()
        self._layout, earlier, budget = layout, self._shown, _QUICK_CHARACTERS if at_once and not self._held else 0
        self._shown, rows = {}, {}
        for index in self._wanted(layout, earlier):
            block_id, text = layout.ids[index], layout.outline.blocks[index].text or ""
            shown = earlier.get(block_id)
            if shown is None or shown.text != text:
                budget -= len(text)
                # A block that is on show is worth a short wait, or it would close and open again with every move.
                is_quick = budget >= 0 or (shown and shown.rows and len(text) <= _LONGEST_UNASKED)
                shown = self._with_rows(text, _parsed(layout, index)) if is_quick else _Shown(text, ())
            self._shown[block_id] = shown
            if len(shown.rows) > 1 and self._chosen.get(block_id, len(shown.rows) <= _MOST_PASSAGES_UNASKED):
                rows[index] = [row._replace(block=index) for row in shown.rows]
        self.rows = rows
        waiting = [shown for shown in self._shown.values() if shown.passages is None]
        if waiting and not self._held:
            self._pause.start(_PAUSE_MILLISECONDS if any(shown.rows for shown in waiting) else 0)

    def typed(self, block_id: int, text: str, start: int, end: int) -> None:
        """Notes that typing from `start` to `end` has given the block this text. Only a pause has it parsed."""
        if shown := self._shown.get(block_id):
            growth, size = len(text) - len(shown.text), len(shown.text)

            def moved(offset: int) -> int:
                return offset + growth if offset >= end and (offset > start or offset == size) else min(offset, start)

            rows = [row._replace(start=moved(row.start), end=moved(row.end)) for row in shown.rows]
            self._shown[block_id] = _Shown(text, [row for row in rows if row.part])

    def set_block_open(self, index: int, is_open: bool) -> None:
        assert self._layout
        self._chosen[self._layout.ids[index]] = is_open
        self._refresh()

    def set_passage_open(self, row: PassageRow, is_open: bool) -> None:
        assert self._layout
        (self._open_passages.add if is_open else self._open_passages.discard)((row.depth, row.title))
        block_id = self._layout.ids[row.block]
        self._chosen[block_id] = True
        self._take({block_id: self._shown[block_id].passages or _parsed(self._layout, row.block)})

    def set_unfolded(self, section: Section, unfolded: bool) -> None:
        (self.unfolded.add if unfolded else self.unfolded.discard)(section)
        self.changed.emit()

    def row_for(self, index: int, part: range) -> PassageRow | None:
        """Returns the passage that is exactly `part`, or else the innermost one in which it starts."""
        rows = [row for row in self.rows.get(index, ()) if row.start <= part.start]
        return next((row for row in rows if row.part == part), rows[-1] if rows else None)

    def _wanted(self, layout: Layout, earlier: Collection[int]) -> list[int]:
        """Returns the blocks to parse: the system prompt, those with variables, and those that the user chose.

        Fixed text that the user has given a name is already one unit to them, so it starts closed.
        """
        with_variables = {block_id for block_id, note in layout.notes.items() if note.spans}
        first = layout.outline.section(Section.SYSTEM)[: 4 * _MOST_BLOCKS_UNASKED]
        system = [index for index in first if not layout.note(index).name or layout.ids[index] in earlier]
        unasked = [
            index
            for index in sorted({*system, *_indexes(layout, with_variables)})
            if _may_open(layout, index) and len(layout.outline.blocks[index].text or "") <= _LONGEST_UNASKED
        ]
        chosen = [index for index in _indexes(layout, self._chosen) if layout.outline.blocks[index].kind is Kind.TEXT]
        return sorted({*unasked[:_MOST_BLOCKS_UNASKED], *chosen})

    def _with_rows(self, text: str, passages: "Sequence[Passage]") -> _Shown:
        return _Shown(text, self._rows(text, passages, 0), passages)

    def _rows(self, text: str, passages: "Sequence[Passage]", depth: int) -> list[PassageRow]:
        rows = []
        for each in passages:
            title = _title(text, each)
            inner = [child for child in each.children if not is_frame(child.kind)]
            while len(inner) == 1 and inner[0].children and not is_frame(inner[0].children[0].kind):
                inner = list(inner[0].children)
            # Sentences are worth cards of their own only where one of them has a variable.
            is_prose = all(child.kind == "sentence" for child in inner) and text.find("{{", each.start, each.end) < 0
            opens = len(inner) > 1 and not is_prose
            is_open = opens and (depth, title) in self._open_passages
            rows.append(PassageRow(0, each.start, each.end, title, each.kind, depth, opens, is_open))
            rows += self._rows(text, inner, depth + 1) if is_open else ()
        return rows

    def _parse_the_rest(self) -> None:
        layout = self._layout
        assert layout
        waiting = [block_id for block_id, shown in self._shown.items() if shown.passages is None]
        self._runner.start(lambda job: {each: _parsed(layout, layout.ids.index(each)) for each in waiting}, self._take)

    def _take(self, parsed: "Mapping[int, Sequence[Passage]]") -> None:
        for block_id, passages in parsed.items():
            self._shown[block_id] = self._with_rows(self._shown[block_id].text, passages)
        self._refresh()

    def _refresh(self) -> None:
        assert self._layout
        self.follow(self._layout)
        self.changed.emit()


def _may_open(layout: Layout, index: int) -> bool:
    block = layout.outline.blocks[index]
    text = block.text or ""
    return block.kind is Kind.TEXT and (len(text) >= _SHORTEST or bool(layout.note(index).spans and "\n" in text))


def _indexes(layout: Layout, ids: Collection[int]) -> Iterator[int]:
    return (index for index, block_id in enumerate(layout.ids if ids else ()) if block_id in ids)
