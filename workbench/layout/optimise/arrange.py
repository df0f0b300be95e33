"""Moves what changes behind what changes less often. Text never moves towards the system prompt."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, takewhile

from workbench.core.block import Role, Section
from workbench.core.errors import Refused
from workbench.core.layout import Generator, Rate
from workbench.core.remark import Remark
from workbench.diagnose.volatile import VolatileKind
from workbench.layout.next_call import ChangeBasis
from workbench.layout.next_call.turns import assumed_question, last_turn
from workbench.layout.optimise.draft import FASTEST_FIRST, LayoutDraft, Obstacle
from workbench.layout.optimise.moves import rearrange
from workbench.layout.optimise.pieces import WORTH_MOVING, TextPiece, pieces_of, runs_of, sources_of
from workbench.layout.passages.landing import MayLand
from workbench.layout.passages.wording import may_mean, pointers

_STAMP_SIZE = 120
"""A note of the time is no longer than this."""
_LEAST_REACH = 0.75
"""Where a value that stays ends the cache before this share of the slower text, data would only land mid-text."""
_TAIL_SIZE = 600
"""A value with no more slower text than this behind it is as good as at the end."""


def arrange_tools(draft: LayoutDraft) -> None:
    _arrange(draft, draft.layout.outline.section(Section.TOOLS), Rate.DAY)


def arrange_text(draft: LayoutDraft, slowest: Rate = Rate.DAY) -> None:
    """Moves the text that changes at least as often as `slowest`.

    With `draft.late`, what changes on every call goes behind the last turn, and otherwise to the end of its message.
    """
    for first_id in [draft.layout.ids[run.start] for run in runs_of(draft)]:
        # An earlier run may have given blocks to this one, so it is looked up again.
        index = draft.layout.ids.index(first_id)
        _arrange(draft, next(run for run in runs_of(draft) if index in run), slowest)
    if not draft.start.call.grows:
        _keep_question_changing(draft)


def _arrange(draft: LayoutDraft, run: range, slowest: Rate) -> None:
    if all(draft.rate(index) is Rate.NEVER for index in run):
        return
    if (bound := draft.start.prompt.bound_until) is not None and run.start <= bound:
        draft.notes.append(Remark(Obstacle.BOUND_THINKING))
        return
    pieces = pieces_of(draft, run)
    late = _going_late(draft, run, pieces)
    order, moved = [each for each in pieces if each not in late], set[TextPiece]()
    if not _is_a_record(draft, run):
        for rate in FASTEST_FIRST[: FASTEST_FIRST.index(slowest) + 1]:
            order = _behind_slower(order, rate, moved)
        draft.notes += _obstacles(draft, order, slowest)
    with suppress(Refused):
        rearrange(draft, run, pieces, order, moved)


def _is_a_record(draft: LayoutDraft, run: range) -> bool:
    """An earlier turn stays as it was said, unless it has variables and so is a template."""
    outline = draft.layout.outline
    is_earlier = outline.section(Section.MESSAGES).start <= run.start < last_turn(outline).start
    return is_earlier and not any(draft.layout.note(index).spans for index in run)


def _going_late(draft: LayoutDraft, run: range, pieces: Sequence[TextPiece]) -> set[TextPiece]:
    """Returns the pieces that go behind the last turn. Only a note of the time may leave an earlier turn."""
    outline = draft.layout.outline
    turn, section = last_turn(outline), outline.blocks[run.start].section
    if not draft.late or section is Section.TOOLS or run.start >= turn.start:
        return set()
    if not any(outline.blocks[index].role is Role.USER for index in turn):
        return set()
    fast = {each for each in pieces if each.rate is Rate.CALL}
    # One piece that has to stay ends the cache here anyway, so the others have no reason to leave their message.
    if not all(each.movable for each in fast):
        return set()
    # Data stays ahead of the cue that asks about it, and leaves its message only if that lets more be cached.
    if section is Section.SYSTEM and not any(each.closing for each in pieces) and _has_more_to_cache(draft, run):
        own = {each for each in pieces if each.movable and each.rate in (Rate.CONVERSATION, Rate.USER)}
        return fast | own if sum(each.size for each in own) + WORTH_MOVING < _size_of_examples(draft) else fast
    stamps = {each for each in fast if _is_stamp(draft, each)}
    return stamps if stamps == fast and len(stamps) < len(pieces) else set()


def _has_more_to_cache(draft: LayoutDraft, run: range) -> bool:
    """Returns whether earlier turns or stable text stand behind the run, in this call or in later ones."""
    outline = draft.layout.outline
    turn = last_turn(outline)
    stable = sum(len(outline.blocks[each].text or "") for each in turn if draft.rate(each) is not Rate.CALL)
    return draft.start.call.grows or run.stop < turn.start or stable >= WORTH_MOVING


def _size_of_examples(draft: LayoutDraft) -> int:
    """Returns the size of the first messages that calls showed to be fixed. A user's own text hides them."""
    layout = draft.layout
    if not layout.workload or not layout.is_learned:
        return 0
    said = layout.workload.conversation
    earlier = range(layout.outline.section(Section.MESSAGES).start, last_turn(layout.outline).start)
    fixed = takewhile(lambda index: layout.ids[index] not in said and draft.rate(index) is Rate.NEVER, earlier)
    return sum(len(layout.outline.blocks[index].text or "") for index in fixed)


def _is_stamp(draft: LayoutDraft, piece: TextPiece) -> bool:
    for source in sources_of(draft.start, piece.block_id):
        if not source.span or piece.start <= source.span[0] < piece.end:
            variable = draft.layout.variable(source.name) if source.basis is ChangeBasis.VARIABLE else None
            if source.kind is not VolatileKind.CLOCK and not (variable and variable.generator is Generator.CLOCK):
                return False
    return piece.size <= _STAMP_SIZE and "?" not in piece.text.text


def _behind_slower(order: list[TextPiece], rate: Rate, moved: set[TextPiece]) -> list[TextPiece]:
    """Puts the pieces of this rate behind the slower text, in their order, and adds them to `moved`.

    They go no further than it takes: the cache ends at the first piece that changes this often and stays.
    """
    reach = _reach(order, rate, moved)
    chosen = [each for each in order[:reach] if each.rate is rate]
    if not chosen:
        return order
    first = order.index(chosen[0])
    places = [place for place in range(first + 1, len(order) + 1) if _lets_in(order[place - 1], chosen[0], moved)]
    places = _ahead_of_pointers(order, chosen, places)
    slower = [each.size if rate.is_faster_than(each.rate) else 0 for each in order[first:reach]]
    gains = [0, *accumulate(slower)]
    stop = max(places, key=lambda place: gains[min(place, reach) - first], default=first)
    chosen = [each for each in order[: min(stop, reach)] if each.rate is rate]
    gain = gains[min(stop, reach) - first] - order[first].fixed_head
    missed = sum(each.size for each in order[first:] if rate.is_faster_than(each.rate))
    is_a_line = all(each.size <= _STAMP_SIZE and not each.is_headed for each in chosen)
    if not is_a_line and gains[-1] < min(_LEAST_REACH * missed, missed - _TAIL_SIZE):
        return order
    # Much fixed text is not reordered for the sake of a little, and no move is made that leaves most of the miss.
    if gain < max(WORTH_MOVING, missed / 2, sum(len(each.text.text) for each in chosen if each.title)):
        return order
    moved.update(chosen)
    return [*[each for each in order[:stop] if each not in moved or each.rate is not rate], *chosen, *order[stop:]]


def _ahead_of_pointers(order: Sequence[TextPiece], chosen: Sequence[TextPiece], places: list[int]) -> list[int]:
    """Keeps the places at which "the documents above" stays true, unless that leaves most of the fixed text behind.

    Then the pieces move past those words, which are reported for the author to change.
    """
    names, first = " ".join(each.names for each in chosen), order.index(chosen[0])
    for place, piece in enumerate(order[first:], first):
        if piece.rate is not chosen[0].rate and any(may_mean(each, names) for each in pointers(piece.text.text, True)):
            ahead = [each for each in places if each <= place]
            fixed = [each.size if each.rate is Rate.NEVER else 0 for each in order]
            return ahead if 2 * sum(fixed[: max(ahead, default=first)]) >= sum(fixed) else places
    return places


def _reach(order: Sequence[TextPiece], rate: Rate, moved: set[TextPiece]) -> int:
    """Returns the place of the first piece that changes this often, and cannot move or has too little to get behind."""
    reach, slower = len(order), 0
    for place, piece in reversed(list(enumerate(order))):
        if rate.is_faster_than(piece.rate):
            slower += piece.size
        elif piece.rate is not rate or not piece.movable or piece in moved or slower < WORTH_MOVING:
            reach, slower = place, 0
    return reach


def _lets_in(piece: TextPiece, newcomer: TextPiece, moved: set[TextPiece]) -> bool:
    return piece in moved or piece.behind is MayLand.ANYTHING or (piece.behind is MayLand.HEADED and newcomer.is_headed)


def _obstacles(draft: LayoutDraft, order: Sequence[TextPiece], slowest: Rate) -> Iterator[Remark]:
    """Says why a piece that changes still stands ahead of much slower text."""
    behind = dict.fromkeys(Rate, 0)
    first: dict[Rate, TextPiece] = {}
    for piece in reversed(order):
        slower = sum(size for rate, size in behind.items() if piece.rate.is_faster_than(rate))
        own = len(piece.text.text) - piece.fixed_head if piece.title else 0
        is_in_the_way = own > 5 * WORTH_MOVING or slower >= (5 if piece.movable else 1) * WORTH_MOVING
        # One that cannot move is the reason why the others stayed.
        is_to_blame = not piece.movable or piece.rate not in first or first[piece.rate].movable
        if is_in_the_way and is_to_blame and not slowest.is_faster_than(piece.rate):
            first[piece.rate] = piece
        behind[piece.rate] += piece.size
    for rate, piece in first.items():
        index = draft.layout.ids.index(piece.block_id)
        if draft.layout.note(index).pinned:
            yield Remark(Obstacle.PINNED, title=draft.title(index), rate=rate)
        elif piece.title or not piece.movable:
            kind = Obstacle.NO_PLACE if piece.movable else Obstacle.WOVEN
            yield Remark(kind, title=piece.title or draft.title(index), rate=rate)


def _keep_question_changing(draft: LayoutDraft) -> None:
    """A variable that has joined the final turn must not make the question look fixed."""
    before = draft.start.layout
    if assumed_question(draft.layout):
        return
    for index in [draft.layout.ids.index(before.ids[original]) for original in assumed_question(before)]:
        if draft.rate(index) is Rate.CALL:
            draft.layout = draft.layout.with_note(index, replace(draft.layout.note(index), changes=Rate.CALL))
