"""Adds, moves, splits and deletes blocks. Each edit returns a new layout or raises `Refused` with the reason."""

from collections.abc import Collection
from dataclasses import replace
from itertools import count, filterfalse

from workbench.core.block import Block, Kind, Outline, Role, Section
from workbench.core.errors import Refused
from workbench.core.layout import NO_NOTE, Layout, Note, Span
from workbench.core.tree import Json, get, put
from workbench.dialects.base import is_cache_point
from workbench.dialects.markers import clear_marker, marked, unmarked
from workbench.dialects.registry import FORMATS
from workbench.dialects.splice import Piece, Slot, insert_after, insert_piece, remove_block, with_body
from workbench.dialects.text_edits import replace_text


def add_text(
    layout: Layout, slot: Slot, text: str, role: Role | None = None, note: Note = NO_NOTE, join: bool = False
) -> Layout:
    """In Messages the role defaults to the user's. With `join`, the text joins the message before it if it can."""
    if slot.section is Section.TOOLS:
        raise Refused("Only tool definitions can stand under Tools")
    role = Role.SYSTEM if slot.section is Section.SYSTEM else role or Role.USER
    part = FORMATS[layout.request.dialect].text_part(text, role)
    piece = Piece(role, Kind.TEXT, part, home=_message_before(layout.outline, slot) if join else range(0))
    return _added(layout, insert_piece(layout.outline, slot, piece), slot.index, note)


def add_tool(layout: Layout, index: int, name: str = "new_tool", description: str = "") -> Layout:
    schema = {"type": "object", "properties": {}}
    tool = FORMATS[layout.request.dialect].new_tool(_unused_tool_name(layout.outline, name), description, schema)
    return insert_tool(layout, index, tool)


def insert_tool(layout: Layout, index: int, tool: Json) -> Layout:
    """`tool` is written in the layout's dialect."""
    outline = insert_piece(layout.outline, Slot(Section.TOOLS, index), Piece(Role.SYSTEM, Kind.TOOL, tool))
    return _added(layout, outline, index, NO_NOTE)


def delete(layout: Layout, index: int) -> Layout:
    return _without(layout, remove_block(layout.outline, index), {index})


def delete_many(layout: Layout, indexes: Collection[int]) -> Layout:
    """Whole messages go in one cut, because each cut has the body read again."""
    outline, gone = layout.outline, set(indexes)
    messages = get(outline.request.body, outline.messages_path)
    conversation = outline.section(Section.MESSAGES) if isinstance(messages, list) else range(0)
    whole = {index for index in gone if index in conversation and gone.issuperset(outline.siblings(index))}
    if positions := {outline.group_path(index)[-1] for index in whole}:
        kept = [message for position, message in enumerate(messages) if position not in positions]
        outline = with_body(outline, put(outline.request.body, outline.messages_path, kept))
    left = [index for index in range(len(layout.ids)) if index not in whole]
    for position in reversed([position for position, index in enumerate(left) if index in gone]):
        outline = remove_block(outline, position)
    return _without(layout, outline, gone)


def duplicate(layout: Layout, index: int, after: int | None = None) -> Layout:
    """The copy follows the block, or the one at `after`, and has no breakpoint."""
    block, gap = layout.outline.blocks[index], (index if after is None else after) + 1
    if block.kind in (Kind.TOOL_CALL, Kind.TOOL_RESULT, Kind.THINKING):
        raise Refused(f"A {block.kind} block carries an id or a signature, so it cannot stand twice")
    piece = _piece(unmarked(layout.outline, index), index, block.section)
    if name := next((field for field in block.fields if block.kind is Kind.TOOL and field.value == block.name), None):
        unused = _unused_tool_name(layout.outline, block.name)
        piece = piece._replace(value=put(piece.value, name.path[len(block.inner) :], unused))
    outline = insert_piece(layout.outline, Slot(block.section, gap), piece)
    return _added(layout, outline, gap, layout.note(index))


def remove_marker(layout: Layout, index: int) -> Layout:
    """Takes the marker off a block, or deletes the block if it is a cache point that stands on its own."""
    return (delete if is_cache_point(layout.outline.blocks[index].value) else clear_marker)(layout, index)


def move(layout: Layout, index: int, slot: Slot, join: bool = False, may_part_calls: bool = False) -> Layout:
    """`slot` counts the blocks as they stand before the move. A block takes its marker along.

    A series of moves that uses `may_part_calls` ends with `check_calls`.
    """
    block = layout.outline.blocks[index]
    if slot.section is block.section and slot.index in (index, index + 1):
        return layout
    _check_destination(block, slot.section)
    # A Bedrock cache point is a neighbour in the list, not a key of the block.
    points = [marker for marker in block.markers if marker.key == "cachePoint"]
    outline = unmarked(layout.outline, index) if points else layout.outline
    piece = _piece(outline, index, slot.section)
    outline = insert_piece(outline, slot, piece._replace(home=_message_before(outline, slot)) if join else piece)
    outline = remove_block(outline, index + (slot.index <= index))
    landed = slot.index - (slot.index > index)
    if points:
        outline = marked(outline, landed, "cachePoint", points[-1].ttl)
    ids = list(layout.ids)
    ids.insert(landed, ids.pop(index))
    moved = _checked(replace(layout, outline=outline, ids=tuple(ids), source=None), None if may_part_calls else layout)
    if outline.blocks[landed].section is not slot.section:
        raise Refused("A system message that opens the conversation is part of the system prompt")
    return moved


def set_role(layout: Layout, index: int, role: Role) -> Layout:
    """Gives a text block in Messages to another speaker."""
    block, wire = layout.outline.blocks[index], FORMATS[layout.request.dialect]
    if block.role is role:
        return layout
    if block.section is not Section.MESSAGES or block.kind is not Kind.TEXT:
        raise Refused("Only a text block in Messages can change its role")
    if role is Role.SYSTEM and not wire.has_system_role:
        raise Refused(f"{layout.request.dialect.label} has no system messages inside the conversation")
    part = wire.text_part(block.text or "", role)
    outline = remove_block(layout.outline, index)
    if index < outline.section(Section.MESSAGES).start:
        raise Refused("The system message after it would become part of the system prompt")
    outline = insert_piece(outline, Slot(Section.MESSAGES, index), Piece(role, Kind.TEXT, part))
    for marker in block.markers[-1:]:
        if reason := wire.cannot_mark(outline.blocks[index], marker.key):
            raise Refused(reason)
        outline = marked(outline, index, marker.key, marker.ttl)
    return _checked(replace(layout, outline=outline, source=None), layout)


def split_text(layout: Layout, index: int, offset: int) -> Layout:
    """Cuts a text block in two at a code point. Its marker goes to the second half."""
    block, note = layout.outline.blocks[index], layout.note(index)
    if block.kind is not Kind.TEXT or block.text is None or not 0 < offset < len(block.text):
        raise Refused("Only a text block can be split, and only inside its text")
    if any(span.start < offset < span.end for span in note.spans):
        raise Refused("A block cannot be split inside a variable")
    if note.file:
        raise Refused(f"This block follows {note.file}: split that file, or stop following it")
    spans = [Span(span.start - offset, span.end - offset, span.variable) for span in note.spans if span.start >= offset]
    head = replace_text(layout, index, offset, len(block.text), "")
    part = FORMATS[layout.request.dialect].text_part(block.text[offset:], block.role)
    outline = insert_after(unmarked(head.outline, index), index, part)
    for marker in block.markers[-1:]:
        outline = marked(outline, index + 1, marker.key, marker.ttl)
    return _added(head, outline, index + 1, replace(note, name="", spans=tuple(spans)))


def check_calls(before: Layout, after: Layout) -> None:
    """Refuses an edit that has parted a tool call from its result."""
    parted = parted_calls(after.outline)
    if parted and not parted <= parted_calls(before.outline):
        raise Refused("A tool call must be followed by its result, with nothing else between them")


def parted_calls(outline: Outline) -> set[str]:
    """Returns the ids of results that do not follow their call, and of calls that something else answers first."""
    waiting: list[str] = []
    parted: set[str] = set()
    answering = False
    call, result = Kind.TOOL_CALL, Kind.TOOL_RESULT
    for block in outline.blocks:
        if block.kind is result:
            answering = True
            if block.call_id in waiting:
                waiting.remove(block.call_id)
            else:
                parted.add(block.call_id)
            continue
        if waiting and (answering or block.role is not Role.ASSISTANT):
            parted.update(waiting)
            waiting.clear()
        answering = False
        if block.kind is call:
            waiting.append(block.call_id)
    return parted


def _check_destination(block: Block, section: Section) -> None:
    if (block.section is Section.TOOLS) != (section is Section.TOOLS):
        raise Refused("Tool definitions stay under Tools, and nothing else can stand there")
    if section is Section.SYSTEM and block.section is not section and block.kind is not Kind.TEXT:
        raise Refused(f"The system prompt takes only text, and this is a block of the kind {block.kind}")
    if block.kind is Kind.THINKING:
        raise Refused("A thinking block is signed for its place in the reply and cannot be moved")


def _message_before(outline: Outline, slot: Slot) -> range:
    return outline.siblings(slot.index - 1) if slot.index > outline.section(slot.section).start else range(0)


def _piece(outline: Outline, index: int, section: Section) -> Piece:
    wire, block, siblings = FORMATS[outline.request.dialect], outline.blocks[index], outline.siblings(index)
    stays = section is block.section
    role = block.role if stays else Role.SYSTEM if section is Section.SYSTEM else Role.USER
    value: Json = block.value
    if isinstance(value, str):
        value = wire.text_part(value, role)
    elif block.kind is Kind.TEXT and not stays and isinstance(value, dict):
        value = {**value, **wire.text_part(block.text or "", role)}
    group_path = outline.group_path(index)
    whole = stays and len(siblings) == 1 and isinstance(group_path[-1], int)
    message = get(outline.request.body, group_path) if whole else None
    list_key = block.inner[0] if block.inner and block.inner[0] in wire.other_block_lists else None
    return Piece(role, block.kind, value, message, siblings if len(siblings) > 1 else range(0), list_key)


def _without(layout: Layout, outline: Outline, indexes: Collection[int]) -> Layout:
    gone = {layout.ids[index] for index in indexes}
    notes = {key: note for key, note in layout.notes.items() if key not in gone}
    ids = tuple(filterfalse(gone.__contains__, layout.ids))
    return _checked(replace(layout, outline=outline, ids=ids, notes=notes, source=None))


def _added(layout: Layout, outline: Outline, index: int, note: Note) -> Layout:
    ids = (*layout.ids[:index], max(layout.ids, default=0) + 1, *layout.ids[index:])
    return _checked(replace(layout, outline=outline, ids=ids, source=None), layout).with_note(index, note)


def _checked(layout: Layout, before: Layout | None = None) -> Layout:
    if len(layout.outline.blocks) != len(layout.ids):
        raise Refused(f"{layout.request.dialect.label} cannot express this")
    if before:
        check_calls(before, layout)
    return layout


def _unused_tool_name(outline: Outline, name: str) -> str:
    taken = {outline.blocks[index].name for index in outline.section(Section.TOOLS)}
    return name if name not in taken else next(f"{name}_{n}" for n in count(2) if f"{name}_{n}" not in taken)
