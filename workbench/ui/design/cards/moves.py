"""On screen a breakpoint stands between cards, so these moves leave it in place when a card moves."""

from collections.abc import Iterator
from typing import NamedTuple

from workbench.core.block import Outline, Section
from workbench.core.errors import Refused
from workbench.core.layout import Layout
from workbench.core.remark import Remark
from workbench.core.rules import Rules
from workbench.dialects.block_edits import move
from workbench.dialects.markers import cannot_mark, marker_key, move_marker
from workbench.dialects.splice import Slot


class Drop(NamedTuple):
    slot: Slot
    above_marker: bool = False
    """This is true for a drop between the block ahead of the slot and that block's breakpoint."""


class Cut(NamedTuple):
    """A cut is a place among the passages of a block."""

    block: int
    offset: int

    def is_inside(self, outline: Outline) -> bool:
        return 0 < self.offset < len(outline.blocks[self.block].text or "")


def has_marker(outline: Outline, index: int, rules: Rules) -> bool:
    """Returns whether the block has a marker that the provider honours. Any other marker moves with its block."""
    markers = outline.blocks[index].markers
    return bool(markers) and markers[-1].key == marker_key(outline, rules)


def drop_block(layout: Layout, index: int, drop: Drop, rules: Rules, may_part_calls: bool = False) -> Layout:
    outline, slot = layout.outline, drop.slot
    if _stays(outline, index, drop, rules):
        return layout
    moving = layout.ids[index]
    overtaken = layout.ids[slot.index - 1] if drop.above_marker else None
    only_changes_section = drop == Drop(Slot(slot.section, index))
    if has_marker(outline, index, rules) and not only_changes_section:
        reason = _cannot_leave_marker(outline, index, rules)
        if reason is None:
            layout = move_marker(layout, index, index - 1, rules)
        elif drop.above_marker or slot == Slot(outline.blocks[index].section, index + 1):
            raise Refused(reason)
    layout = move(layout, index, slot, may_part_calls=may_part_calls)
    if overtaken is None:
        return layout
    return move_marker(layout, layout.ids.index(overtaken), layout.ids.index(moving), rules)


def drop_marker(layout: Layout, source: int, target: int, rules: Rules) -> Layout:
    if target != source and layout.outline.blocks[target].markers:
        raise Refused("There is a breakpoint here already")
    return move_marker(layout, source, target, rules)


def next_marker_place(outline: Outline, index: int, step: int, rules: Rules) -> int:
    for target in range(index + step, len(outline.blocks) if step > 0 else -1, step):
        if not outline.blocks[target].markers and not cannot_mark(outline, target, rules):
            return target
    raise Refused(f"No block {'above' if step < 0 else 'below'} can take this breakpoint")


def _stays(outline: Outline, index: int, drop: Drop, rules: Rules) -> bool:
    if drop.slot.section is not outline.blocks[index].section:
        return False
    if drop.slot.index == index:
        return not drop.above_marker
    return drop.slot.index == index + 1 and (drop.above_marker or not has_marker(outline, index, rules))


def _cannot_leave_marker(outline: Outline, index: int, rules: Rules) -> Remark | str | None:
    if index == 0:
        return "Nothing would be left above this breakpoint"
    if outline.blocks[index - 1].markers:
        return "This would leave two breakpoints with nothing between them"
    return cannot_mark(outline, index - 1, rules)


def places_beyond_block(outline: Outline, index: int, step: int, rules: Rules) -> Iterator[Drop]:
    own = outline.blocks[index].section
    for gap in range(index + 1, len(outline.blocks) + 1) if step > 0 else range(index, -1, -1):
        for drop in places_at(outline, gap, rules)[::step]:
            onward = (drop.slot.section - own) * step >= 0
            if onward and not _stays(outline, index, drop, rules):
                yield drop


def places_at(outline: Outline, gap: int, rules: Rules) -> list[Drop]:
    """Returns the places in a gap at which a block can be dropped, from top to bottom."""
    spans = {section: outline.section(section) for section in Section}
    places = [Drop(Slot(section, gap)) for section, span in spans.items() if span.start <= gap <= span.stop]
    if gap and has_marker(outline, gap - 1, rules):
        places.insert(0, Drop(Slot(outline.blocks[gap - 1].section, gap), above_marker=True))
    return places
