"""These moves take a whole selection to one place, where its parts stand together and in their order."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from workbench.core.errors import Refused
from workbench.core.layout import Layout
from workbench.core.rules import Rules
from workbench.dialects.block_edits import check_calls
from workbench.dialects.splice import Slot
from workbench.ui.design.cards.moves import Cut, Drop, drop_block, has_marker, places_beyond_block
from workbench.ui.design.cards.passage_moves import (
    below_its_marker,
    passage_as_block,
    passage_changes,
    passage_moved,
    places_beyond_passage,
    split_at,
)
from workbench.ui.design.passages import PassageRow, is_frame
from workbench.ui.design.selection import Selected, check_size, joined, outermost

# A key press steps over at most this many refused places, such as those among parallel tool calls.
_FURTHEST_STEP = 24
_WORD = re.compile(r"\S+")


@dataclass
class _Point:
    """A point of a block's text that can be found again after a passage has moved.

    A move changes the white space around both of its ends, so the point counts only the other characters ahead of it.
    """

    block_id: int
    characters: int

    @classmethod
    def at(cls, layout: Layout, index: int, offset: int) -> "_Point":
        return cls(layout.ids[index], _count((layout.outline.blocks[index].text or "")[:offset]))

    def cut_in(self, layout: Layout) -> Cut:
        """Returns the place where the next passage starts, which is ahead of its indentation."""
        index, left, end = layout.ids.index(self.block_id), self.characters, 0
        text = layout.outline.blocks[index].text or ""
        for word in _WORD.finditer(text):
            if not left:
                return Cut(index, (text.rfind("\n", end, word.start()) + 1 or word.start()) if end else 0)
            if left < len(word[0]):
                return Cut(index, word.start() + left)
            left, end = left - len(word[0]), word.end()
        return Cut(index, len(text))


def drop_selection(layout: Layout, selection: Sequence[Selected], target: Cut | Drop, rules: Rules) -> Layout:
    """Passages stay passages at a cut. Between two blocks, or in the company of one, they become a block."""
    if frame := next((each.kind for each in outermost(selection) if each.kind and is_frame(each.kind)), None):
        raise Refused(f"A {frame} stays with the text that it belongs to")
    parts = joined(layout, selection)
    check_size(layout, len(parts))
    if all(each.kind for each in parts):
        if isinstance(target, Drop) and target.above_marker and target.slot.index - 1 in [one.block for one in parts]:
            target = Cut(target.slot.index - 1, len(layout.outline.blocks[target.slot.index - 1].text or ""))
        if isinstance(target, Cut):
            return _among_passages(layout, parts, target, rules)
    moved = (
        _between_blocks(layout, parts, target, rules)
        if isinstance(target, Drop)
        else _into(layout, parts, target, rules)
    )
    check_calls(layout, moved)
    return layout if moved.ids == layout.ids and moved.request.body == layout.request.body else moved


def step_selection(
    layout: Layout, selection: Sequence[Selected], rows: Mapping[int, Sequence[PassageRow]], step: int, rules: Rules
) -> Layout:
    """Moves the selection to the nearest place above (-1) or below (1) that takes it."""
    edge, refusal = outermost(selection)[0 if step < 0 else -1], None
    own = rows.get(edge.block, ())
    places: Iterator[Cut | Drop] = places_beyond_block(layout.outline, edge.block, step, rules)
    if row := next((row for row in own if Selected.of(row) == edge), None):
        places = places_beyond_passage(layout, own, row, step, rules)
    for target in islice(places, _FURTHEST_STEP):
        try:
            if (moved := drop_selection(layout, selection, target, rules)) is not layout:
                return moved
        except Refused as error:
            refusal = refusal or error
    subject = "The selection" if len(selection) > 1 else "This passage" if row else "This block"
    raise refusal or Refused(f"{subject} is the {'first' if step < 0 else 'last'} already")


def _among_passages(layout: Layout, parts: Sequence[Selected], cut: Cut, rules: Rules) -> Layout:
    around = (each.start for each in parts if each.block == cut.block and each.start < cut.offset < each.end)
    cut = Cut(cut.block, next(around, cut.offset))
    moved, target = layout, _Point.at(layout, *cut)
    starts = [_Point.at(layout, each.block, each.start) for each in parts]
    for position, part in enumerate(parts):
        size, start = _count(part.text_in(layout)), starts[position]
        moved = passage_moved(
            moved, *((_found(moved, part, start, size), target.cut_in(moved)) if position else (part, cut))
        )
        _close_up([target, *starts[position + 1 :]], start, size)
        for later in starts[position + 1 :]:
            if later.block_id == target.block_id and later.characters >= target.characters:
                later.characters += size
        target.characters += size
    changing = next((each for each in parts if passage_changes(layout, each)), None)
    if changing and moved is not layout and cut.offset == len(layout.outline.blocks[cut.block].text or ""):
        return below_its_marker(moved, moved.ids.index(target.block_id), changing.text_in(layout), rules)
    return moved


def _into(layout: Layout, parts: Sequence[Selected], cut: Cut, rules: Rules) -> Layout:
    """Drops blocks at a cut, which splits the block that it is in."""
    if any(each.block == cut.block and (not each.kind or each.start < cut.offset < each.end) for each in parts):
        return layout
    section = layout.outline.blocks[cut.block].section
    if cut.is_inside(layout.outline):
        layout = split_at(layout, cut)
        parts = joined(layout, [_after_split(each, cut) for each in parts])
    return _between_blocks(layout, parts, Drop(Slot(section, cut.block + bool(cut.offset))), rules)


def _after_split(part: Selected, cut: Cut) -> Selected:
    if part.block == cut.block and part.start >= cut.offset:
        return Selected(part.block + 1, part.start - cut.offset, part.end - cut.offset, part.kind)
    return part._replace(block=part.block + (part.block > cut.block))


def _between_blocks(layout: Layout, parts: Sequence[Selected], drop: Drop, rules: Rules) -> Layout:
    moved, last = layout, 0
    starts = [_Point.at(layout, each.block, each.start) for each in parts]
    for position, (part, start) in enumerate(zip(parts, starts, strict=True)):
        if part.kind is None:
            # A tool call is parted from its result until that has followed it.
            moved = drop_block(moved, moved.ids.index(start.block_id), drop, rules, may_part_calls=True)
            last = moved.ids.index(start.block_id)
        else:
            size = _count(part.text_in(layout))
            passage = _found(moved, part, start, size) if position else part
            if position and parts[position - 1].kind:
                moved = passage_moved(moved, passage, Cut(last, len(moved.outline.blocks[last].text or "")))
            else:
                moved, last = passage_as_block(moved, passage, drop, rules), drop.slot.index
            _close_up(starts[position + 1 :], start, size)
        drop = Drop(Slot(drop.slot.section, last + 1), has_marker(moved.outline, last, rules))
    return moved


def _found(layout: Layout, passage: Selected, start: _Point, size: int) -> Selected:
    (index, offset), end = start.cut_in(layout), _Point(start.block_id, start.characters + size).cut_in(layout)
    return Selected(index, offset, end.offset, passage.kind)


def _close_up(points: Sequence[_Point], gone: _Point, size: int) -> None:
    for point in points:
        if point.block_id == gone.block_id and point.characters > gone.characters:
            point.characters -= size


def _count(text: str) -> int:
    return sum(map(len, text.split()))
