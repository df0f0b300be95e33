"""These moves take passages as well as blocks and breakpoints, and split a block where one lands inside it."""

from collections.abc import Iterator, Sequence

from workbench.core.errors import Refused
from workbench.core.layout import Layout, Note, Rate
from workbench.core.rules import Rules
from workbench.diagnose.volatile import find_volatile
from workbench.dialects.block_edits import add_text
from workbench.dialects.markers import move_marker
from workbench.ui.design.cards.moves import Cut, Drop, drop_marker, has_marker, places_at
from workbench.ui.design.passages import PassageRow
from workbench.ui.design.selection import Selected


def split_at(layout: Layout, cut: Cut) -> Layout:
    from workbench.layout.passages import split_block

    return split_block(layout, cut.block, cut.offset)


def drop_marker_at(layout: Layout, source: int, target: Cut | int, rules: Rules) -> Layout:
    if isinstance(target, int):
        return drop_marker(layout, source, target, rules)
    # A block's own marker goes to its second half.
    return drop_marker(split_at(layout, target), source + (source >= target.block), target.block, rules)


def places_beyond_passage(
    layout: Layout, rows: Sequence[PassageRow], row: PassageRow, step: int, rules: Rules
) -> Iterator[Cut | Drop]:
    outer = [each for each in rows if each.depth <= row.depth]
    if step > 0:
        yield from (Cut(row.block, end) for end in sorted({each.end for each in outer if each.end > row.end}))
    else:
        yield from (Cut(row.block, each.start) for each in reversed(outer) if each.start < row.start)
    own = layout.outline.blocks[row.block].section
    for gap in range(row.block + 1, len(layout.ids) + 1) if step > 0 else range(row.block, -1, -1):
        yield from (
            each for each in places_at(layout.outline, gap, rules)[::step] if (each.slot.section - own) * step >= 0
        )


def passage_moved(layout: Layout, passage: Selected, cut: Cut) -> Layout:
    from workbench.layout.passages import Passage, move_passage

    assert passage.kind
    return move_passage(layout, passage.block, Passage(passage.start, passage.end, passage.kind, ""), *cut)


def passage_as_block(layout: Layout, passage: Selected, drop: Drop, rules: Rules) -> Layout:
    index, gap = passage.block, drop.slot.index
    block = layout.outline.blocks[index]
    role = block.role if drop.slot.section is block.section else None
    added = add_text(layout, drop.slot, "", role, Note(changes=layout.note(index).changes))
    moved = passage_moved(added, passage._replace(block=index + (gap <= index)), Cut(gap, 0))
    return move_marker(moved, gap - 1, gap, rules) if drop.above_marker else moved


def passage_changes(layout: Layout, passage: Selected) -> bool:
    spans = [span for span in layout.note(passage.block).spans if passage.start <= span.start < passage.end]
    if any((variable := layout.variable(span.variable)) and variable.rate is not Rate.NEVER for span in spans):
        return True
    return not layout.is_learned and any(True for _ in find_volatile(passage.text_in(layout)))


def below_its_marker(layout: Layout, index: int, passage: str, rules: Rules) -> Layout:
    """Lifts the block's breakpoint above the changing passage that has just become its last.

    The breakpoint would otherwise close a prefix that no later call has, and the move would gain nothing.
    """
    if not has_marker(layout.outline, index, rules):
        return layout
    start = (layout.outline.blocks[index].text or "").rfind(passage)
    try:
        return drop_marker_at(layout, index, Cut(index, start), rules)
    except Refused:
        return layout
