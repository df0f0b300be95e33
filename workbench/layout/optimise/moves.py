"""Writes a new order of pieces into a layout's blocks, and says what has moved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from workbench.core.block import Kind, Role, Section
from workbench.core.layout import Layout, Note, Rate, fastest
from workbench.core.remark import Remark
from workbench.dialects.block_edits import add_text, delete, move, set_role
from workbench.dialects.markers import clear_marker
from workbench.dialects.registry import FORMATS
from workbench.dialects.splice import Slot
from workbench.layout.next_call.turns import last_turn
from workbench.layout.optimise.draft import LayoutChange, LayoutDraft
from workbench.layout.optimise.pieces import WORTH_MOVING, TextPiece
from workbench.layout.passages.stored_text import BLANK_LINE, StoredText, all_written
from workbench.layout.passages.wording import is_cue, may_mean, pointers, share_a_topic

_MOST_POINTERS = 100
"""Only this many pieces that point upwards are held against each moved one, which keeps the time linear."""
_NEXT_WORDS = 200
"""A pointer within this many characters behind a passage is taken to mean it, whatever it calls it."""


@dataclass
class _NewBlock:
    pieces: list[TextPiece] = field(default_factory=list)
    block_id: int | None = None
    """It keeps the id, the name and the breakpoint of this block."""

    @property
    def rate(self) -> Rate:
        return fastest(each.rate for each in self.pieces)


def rearrange(
    draft: LayoutDraft, run: range, pieces: Sequence[TextPiece], order: Sequence[TextPiece], moved: set[TextPiece]
) -> None:
    """Gives the run's pieces a new order. Those that `order` lacks go behind the last turn.

    If an edit is refused, the draft stays as it was.
    """
    staying = set(order)
    late = [each for each in pieces if each not in staying]
    writer = _Writer(draft, run, pieces, moved | set(late))
    blocks, travelling = writer.blocks(order, late)
    if not moved and not late and len(blocks) == len(run):
        return
    role = writer.role_in_turn() if late else writer.role
    changes = [*_changes(draft, blocks, moved), *_late_changes(draft, late, writer.role, role)]
    writer.write(blocks, travelling, role)
    draft.layout = writer.layout
    draft.rates.update(writer.rates)
    draft.changes += [*changes, *_stale_pointers(pieces, [*order, *late], writer.moved)]
    cut = {each.pieces[0].block_id for each in blocks if each.block_id is None}
    draft.moved |= cut | {each.block_id for each in writer.moved}


class _Writer:
    def __init__(self, draft: LayoutDraft, run: range, pieces: Sequence[TextPiece], moved: set[TextPiece]) -> None:
        self.draft, self.layout, self.run, self.moved = draft, draft.layout, run, moved
        self.section, self.role = draft.layout.outline.blocks[run.start][:2]
        self.last = pieces[-1]
        self.before = {later: earlier for earlier, later in pairwise(pieces) if later.follows(earlier)}
        self.after = {earlier: later for later, earlier in self.before.items()}
        self.rates: dict[int, Rate] = {}
        self._unwritten: dict[int, StoredText] = {}
        """The blocks with these ids are in place, and wait for their new text."""

    def blocks(self, order: Sequence[TextPiece], late: Sequence[TextPiece]) -> tuple[list[_NewBlock], list[_NewBlock]]:
        """Returns the blocks of the run, and those that go behind the last turn."""
        blocks, travelling = self._grouped(order), self._grouped(late)
        free = set(self.layout.ids[self.run.start : self.run.stop])
        for may_have_moved in (False, True):
            for block in [*blocks, *travelling]:
                own = (each.block_id for each in block.pieces if may_have_moved or each not in self.moved)
                if block.block_id is None:
                    block.block_id = next((each for each in own if each in free), None)
                    free.discard(block.block_id or 0)
        return blocks, travelling

    def _grouped(self, order: Sequence[TextPiece]) -> list[_NewBlock]:
        """Starts a block where there was one, and where the rate rises unless the cache can stop anywhere."""
        policy = self.draft.start.prompt.policy
        needs_edges = bool(policy.breakpoint_slots) or policy.warm_up_calls > 1
        blocks: list[_NewBlock] = []
        reached, size, home = Rate.NEVER, 0, None
        for piece in order:
            stays = piece not in self.moved
            is_worth_marking = size >= WORTH_MOVING or reached is not Rate.NEVER
            rises = needs_edges and is_worth_marking and piece.rate.is_faster_than(reached)
            was_a_block = stays and home not in (None, piece.block_id)
            if not blocks or rises or was_a_block or self._is_a_block(piece) or self._is_a_block(blocks[-1].pieces[-1]):
                blocks.append(_NewBlock())
                home = None
            blocks[-1].pieces.append(piece)
            home = piece.block_id if stays else home
            reached, size = fastest([reached, piece.rate]), size + piece.size
        return blocks

    def _is_a_block(self, piece: TextPiece) -> bool:
        """A block that moves whole stays a block of its own."""
        return piece.whole_block or (piece in self.moved and piece not in self.before and piece not in self.after)

    def role_in_turn(self) -> Role:
        """System text stays system text where the provider takes it inside a conversation."""
        wire = FORMATS[self.layout.request.dialect]
        keeps = wire.is_sure_of_system_messages(self.draft.start.rules) and _cue_in_turn(self.layout) is None
        return self.role if keeps else Role.USER

    def write(self, blocks: Sequence[_NewBlock], travelling: Sequence[_NewBlock], role_in_turn: Role) -> None:
        kept = {each.block_id for each in (*blocks, *travelling)}
        emptied = [each for each in self.layout.ids[self.run.start : self.run.stop] if each not in kept]
        for number, block in enumerate(blocks):
            following = blocks[number + 1].pieces if number + 1 < len(blocks) else []
            self._place(block, self._text(block, following), Slot(self.section, self.run.start + number), self.role)
        self._write_texts()
        for block in travelling:
            if block.block_id is not None:
                self.layout = clear_marker(self.layout, self.layout.ids.index(block.block_id))
            slot = _end_of_turn(self.layout, role_in_turn if block.block_id is None else Role.USER)
            self._place(block, self._text(block, []), slot, role_in_turn)
            self._write_texts()
        for block_id in emptied:
            self.layout = delete(self.layout, self.layout.ids.index(block_id))

    def _write_texts(self) -> None:
        if texts := self._unwritten:
            by_index = {index: texts[each] for index, each in enumerate(self.layout.ids) if each in texts}
            self.layout, self._unwritten = all_written(self.layout, by_index), {}

    def _text(self, block: _NewBlock, following: Sequence[TextPiece]) -> StoredText:
        first, last = block.pieces[0], block.pieces[-1]
        text = first.text.without_blank_lines_ahead() if first in self.moved and not first.whole_block else first.text
        for earlier, piece in pairwise(block.pieces):
            if piece.follows(earlier):
                text += piece.text
            elif piece in self.moved or earlier in self.moved:
                text = text.then(piece.text)
            else:
                text = text.closed_up(self.before[piece].text.gap, piece.text)
        if last.whole_block or (following and following[0].follows(last)):
            return text
        if following[1:] and following[0].text.own_line_ends_before:
            return text.trimmed
        if following and (last in self.moved or following[0] in self.moved):
            # Some providers join blocks with nothing between them.
            return text.ended(BLANK_LINE)
        if last in self.moved or last in self.after:
            return text.ended(BLANK_LINE) if following else text.trimmed + self.last.text.gap
        return text

    def _place(self, block: _NewBlock, text: StoredText, slot: Slot, role: Role) -> None:
        if block.block_id is None:
            own = self.layout.note(self.layout.ids.index(block.pieces[0].block_id))
            note = Note(spans=text.spans, changes=own.changes)
            self.layout = add_text(self.layout, slot, text.text, role, note, join=role is Role.USER)
            block_id = self.layout.ids[slot.index]
        else:
            block_id = block.block_id
            self.layout = move(self.layout, self.layout.ids.index(block_id), slot, join=role is Role.USER)
            index = self.layout.ids.index(block_id)
            self.layout = set_role(self.layout, index, role)
            if not block.pieces[0].whole_block:
                self._unwritten[block_id] = text
        self.rates[block_id] = block.rate


def _cue_in_turn(layout: Layout) -> int | None:
    """Returns the last turn's final block, if it is a template's and ends by asking for the answer."""
    index = last_turn(layout.outline).stop - 1
    block = layout.outline.blocks[index]
    is_said = layout.workload and layout.ids[index] in layout.workload.conversation
    ends_in_cue = block.kind is Kind.TEXT and is_cue((block.text or "").rstrip().rpartition("\n")[2])
    return index if ends_in_cue and not is_said else None


def _end_of_turn(layout: Layout, role: Role) -> Slot:
    if (cue := _cue_in_turn(layout)) is not None:
        return Slot(Section.MESSAGES, cue)
    turn = last_turn(layout.outline)
    said = [index + 1 for index in turn if layout.outline.blocks[index].role is Role.USER]
    return Slot(Section.MESSAGES, said[-1] if role is Role.USER and said else turn.stop)


def _title(draft: LayoutDraft, piece: TextPiece) -> str:
    return piece.title or draft.title(draft.layout.ids.index(piece.block_id))


def _changes(draft: LayoutDraft, blocks: Sequence[_NewBlock], moved: set[TextPiece]) -> Iterator[Remark]:
    for block in blocks:
        first = block.pieces[0]
        if block.block_id is None and first not in moved:
            yield Remark(LayoutChange.BLOCK_SPLIT, title=_title(draft, first))
        for piece in block.pieces:
            if piece in moved:
                yield Remark(LayoutChange.PASSAGE_MOVED, title=_title(draft, piece), rate=piece.rate)


def _late_changes(draft: LayoutDraft, late: Sequence[TextPiece], old: Role, new: Role) -> Iterator[Remark]:
    for piece in late:
        yield Remark(LayoutChange.PASSAGE_TO_TURN, title=_title(draft, piece), old_role=old, new_role=new)


def _stale_pointers(old: Sequence[TextPiece], new: Sequence[TextPiece], moved: set[TextPiece]) -> Iterator[Remark]:
    """Finds the words that say "above" of a passage that has moved below them, and "below" in such a passage."""
    place = {piece: number for number, piece in enumerate(new)}
    upwards = [(number, each, found) for number, each in enumerate(old) if (found := pointers(each.text.text, True))]
    titles: dict[str, str] = {}
    for number, piece in enumerate(old):
        if piece not in moved or not piece.title:
            continue
        phrases = []
        for other_number, other, found in upwards[:_MOST_POINTERS]:
            if other_number > number and place[other] < place[piece]:
                near = pointers(other.text.text[:_NEXT_WORDS], True) if other_number == number + 1 else []
                phrases += [each for each in found if each in near or may_mean(each, piece.names)]
        last_value = piece.text.spans[-1].end if piece.text.spans else piece.fixed_head
        phrases += pointers(piece.text.text[last_value:], False)
        for phrase in list(dict.fromkeys(phrases))[:2]:
            # A phrase is reported once, for the passage that it names or else for the nearest.
            if not share_a_topic(titles.get(phrase, ""), phrase):
                titles[phrase] = piece.title
    return (Remark(LayoutChange.POINTER_LEFT, phrase=phrase, title=title) for phrase, title in titles.items())
