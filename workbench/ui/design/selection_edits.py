"""These edits take a whole selection. Each returns one new layout, or raises `Refused` and changes nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from workbench.core.block import Block, Kind
from workbench.core.errors import Refused
from workbench.core.figures import plural
from workbench.core.layout import NO_NOTE, Layout, Rate
from workbench.core.tree import JsonObject
from workbench.dialects import block_edits
from workbench.dialects.markers import markers_at, with_markers
from workbench.dialects.text_edits import replace_text
from workbench.layout.next_call import Assumption, dismiss, restore
from workbench.layout.passages import merge_blocks, passages_of, path_to
from workbench.layout.passages.stored_text import StoredText
from workbench.layout.variables import make_variable, set_rate, unused_name
from workbench.ui.design.passages import is_frame
from workbench.ui.design.selection import Selected, check_size, joined, outermost

# The edits run from the end of the prompt, so that what is still to be edited stays where it is.


def delete_all(layout: Layout, selection: Sequence[Selected]) -> Layout:
    parts = joined(layout, selection)
    for each in reversed(parts):
        if each.kind:
            _check_own_text(layout, each.block)
            layout = replace_text(layout, each.block, each.start, each.end, "")
    blocks = [each.block for each in parts if each.kind is None]
    return block_edits.delete_many(layout, blocks) if blocks else layout


def set_notes(layout: Layout, indexes: Iterable[int], **fields: Any) -> Layout:
    changed = {layout.ids[index]: replace(layout.note(index), **fields) for index in indexes}
    notes = {key: note for key, note in {**layout.notes, **changed}.items() if note != NO_NOTE}
    return layout if notes == layout.notes else replace(layout, notes=notes)


def duplicate_all(layout: Layout, selection: Sequence[Selected]) -> Layout:
    """Each copy follows its original. Neighbours are copied as one run, so that turns stay in their order."""
    parts = joined(layout, selection, into_blocks=False)
    check_size(layout, len(parts))
    whole = {each.block for each in parts if each.kind is None}
    last = 0
    for each in reversed(parts):
        if each.kind is None:
            sections = {block.section for block in layout.outline.blocks[each.block : each.block + 2]}
            last = last if each.block + 1 in whole and len(sections) == 1 else each.block
            layout = block_edits.duplicate(layout, each.block, after=last)
        else:
            _check_own_text(layout, each.block)
            stored = StoredText.of(layout, each.block)
            head, tail = stored.cut(0, each.end), stored.cut(each.start)
            layout = (head + tail if each.end < len(stored.text) else head.then(tail)).written(layout, each.block)
    return layout


def merge_all(layout: Layout, blocks: Sequence[int]) -> tuple[Layout, str]:
    """Merges neighbouring text blocks. The sentences say what became of whatever one block has no place for."""
    first, last = blocks[0], blocks[-1]
    if last >= len(layout.ids):
        raise Refused("This is the last block, so there is none to merge it with")
    if last - first >= len(blocks):
        raise Refused("Only blocks that stand next to each other can be merged")
    if any(block.kind is not Kind.TEXT for block in layout.outline.blocks[first : last + 1]):
        raise Refused("Only text blocks can be merged")
    kept = _extras(layout.outline.blocks[first])
    for index in blocks[1:]:
        if lost := [name for name, value in _extras(layout.outline.blocks[index]).items() if kept.get(name) != value]:
            raise Refused(
                f"Merging would lose the field “{lost[0]}” of a later block. Remove it in that block's JSON first"
            )
    check_size(layout, len(blocks))
    merged = layout
    for _ in blocks[1:]:
        merged = merge_blocks(merged, first)
    notes, markers = [layout.note(index) for index in blocks], markers_at(layout.outline, blocks)
    names = [note.name for note in notes if note.name]
    note = replace(merged.note(first), name=names[0] if names else "", pinned=any(each.pinned for each in notes))
    merged = merged.with_note(first, note)
    told = [f"Merged {len(blocks):,} blocks."]
    if len(merged.outline.blocks[first].text or "") > sum(len(layout.outline.blocks[at].text or "") for at in blocks):
        told.append("A blank line keeps their texts apart.")
    if markers and last not in markers:
        merged = replace(merged, outline=with_markers(merged.outline, {first: markers[max(markers)]}))
        told.append("A breakpoint that stood between them has moved to the end.")
    if len(markers) > 1:
        told.append(f"A block has one breakpoint, so this removed {plural(len(markers) - 1, 'other')}.")
    if len(names) > 1:
        told.append(f"It keeps the name “{names[0]}”.")
    return merged, " ".join(told)


def set_rates(
    layout: Layout, selection: Sequence[Selected], rate: Rate | None, assumptions: Sequence[Assumption]
) -> Layout:
    """Says how often the selection changes. None leaves it to what is detected.

    A block has a rate of its own. A passage changes through its variables, so one that has none is made into one.
    """
    parts = outermost(selection)
    layout = set_notes(layout, [each.block for each in parts if each.kind is None], changes=rate)
    for each in reversed([each for each in parts if each.kind]):
        note, part = layout.note(each.block), range(each.start, each.end)
        names = [span.variable for span in note.spans if span.start in part]
        if rate in (None, Rate.NEVER):
            for guess in assumptions:
                if any(block == each.block and start in part for block, start, _ in guess.spans):
                    layout = (dismiss if rate else restore)(layout, guess.key)
        elif not names:
            layout, name = _as_variable(layout, each)
            names = [name]
        if rate:
            for name in names:
                layout = set_rate(layout, name, rate)
    return layout


def _as_variable(layout: Layout, passage: Selected) -> tuple[Layout, str]:
    """Makes a variable of what the passage says, and leaves its heading or its tags as text."""
    path = path_to(passages_of(layout, passage.block), passage.start)
    found = next((each for each in path if (each.start, each.end) == (passage.start, passage.end)), None)
    inner = [child for child in found.children if not is_frame(child.kind)] if found else []
    start, end = (inner[0].start, inner[-1].end) if inner else (passage.start, passage.end)
    text = (layout.outline.blocks[passage.block].text or "")[start:end]
    start, end = end - len(text.lstrip()), start + len(text.rstrip())
    name = unused_name(layout, found.title if found else "")
    return make_variable(layout, passage.block, start, end, name), name


def _extras(block: Block) -> JsonObject:
    return {field.name: field.value for field in block.fields if field.name not in ("role", "type", "text")}


def _check_own_text(layout: Layout, index: int) -> None:
    if file := layout.note(index).file:
        raise Refused(f"This block follows {file}: edit that file, or stop following it")
