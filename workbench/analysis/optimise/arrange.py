"""Moves what changes behind what does not. Text moves as whole lines or blocks, and never towards the system."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from workbench.analysis.next_call import Basis, Source
from workbench.analysis.next_call.turns import assumed_question, has_history, last_turn
from workbench.analysis.optimise.draft import Draft, is_faster
from workbench.analysis.optimise.passages import LONG_LINE, WORTH_MOVING, Passage, passages
from workbench.core import figures
from workbench.core.block import Block, Kind, Role, Section
from workbench.core.errors import Refused
from workbench.core.layout import Layout, Note, Rate, Span
from workbench.core.request import Dialect
from workbench.core.rules import Matching
from workbench.dialects.block_edits import add_text, move, set_role
from workbench.dialects.markers import clear_marker
from workbench.dialects.splice import Slot
from workbench.dialects.text_edits import replace_text

_FASTEST_FIRST = (Rate.CALL, Rate.CONVERSATION, Rate.USER, Rate.DAY)
_STAMP_SIZE = 120
BOUND = "Nothing ahead of the last thinking block was edited: it is bound to that text, and an edit gets a 400."


def arrange_tools(draft: Draft) -> None:
    _sort(draft, Section.TOOLS)


def arrange_text(draft: Draft) -> None:
    start = draft.start
    question = [start.layout.ids[index] for index in assumed_question(start.layout) if not start.call.grows]
    to_turn = _belongs_in_last_turn(draft)
    for index, sources in start.sources_in.items():
        position = draft.layout.ids.index(start.layout.ids[index])
        if _can_leave(draft, position) and draft.layout.outline.blocks[position].kind is Kind.TEXT:
            with suppress(Refused):
                _take_out(draft, position, sources, to_turn)
    _sort(draft, Section.SYSTEM)
    if not start.call.grows:
        _sort(draft, Section.MESSAGES)
    if question and not assumed_question(draft.layout):
        # A variable that has joined the turn must not make the question look fixed.
        for index in map(draft.layout.ids.index, question):
            draft.layout = draft.layout.with_note(index, replace(draft.layout.note(index), changes=Rate.CALL))


def _belongs_in_last_turn(draft: Draft) -> bool:
    """Whether the end of the system prompt is still too early for what changes on every call."""
    outline, rules = draft.layout.outline, draft.start.rules
    if not any(outline.blocks[index].role is Role.USER for index in last_turn(outline)):
        return False
    if draft.start.call.grows or rules.matching is not Matching.BREAKPOINTS or rules.places_own:
        return True
    return _stable_size(draft, outline.section(Section.MESSAGES), Rate.CALL) >= WORTH_MOVING


def _can_leave(draft: Draft, index: int) -> bool:
    bound, start = draft.start.prompt.bound_until, draft.start.layout
    if bound is not None and draft.layout.ids[index] in start.ids[: bound + 1]:
        draft.notes.append(BOUND)
        return False
    if draft.layout.note(index).pinned:
        draft.notes.append(f"{draft.title(index)} changes {draft.rate(index).label}, but is pinned.")
        return False
    return True


def _take_out(draft: Draft, index: int, sources: Sequence[Source], to_turn: bool) -> None:
    """Gives the lines of each rate a block of their own, except for the slowest, which stay."""
    block, block_id = draft.layout.outline.blocks[index], draft.layout.ids[index]
    text, whole = block.text or "", [each.rate for each in sources if not each.span]
    in_history = block.section is Section.MESSAGES and index < last_turn(draft.layout.outline).start
    if Basis.QUESTION in [each.basis for each in sources] or (in_history and block.role is not Role.USER):
        return
    values = [Passage(*each.span, each.rate) for each in sources if each.span and not each.path]
    found = [] if draft.layout.note(index).file else _passages(draft, index, values, to_turn)
    covered = sum(each.end - each.start for each in found) == len(text)
    kept = whole[0] if whole else Rate.NEVER
    if covered and not whole:
        kept = next(rate for rate in reversed(_FASTEST_FIRST) if rate in [each.rate for each in found])
    leaving = [each for each in found if is_faster(each.rate, kept)]
    if in_history:
        leaving = [each for each in leaving if _is_stamp(text, each, sources)]
    for rate in _FASTEST_FIRST:
        if chosen := [each for each in leaving if each.rate is rate]:
            _extract(draft, index, chosen, to_turn or in_history)
            leaving = [_shifted(each, chosen) for each in leaving if each.rate is not rate]
            gone = [each for each in values if any(other.start <= each.start < other.end for other in chosen)]
            values = [_shifted(each, chosen) for each in values if each not in gone]
            left = [*whole, *[each.rate for each in values]]
            draft.rates[block_id] = next((each for each in _FASTEST_FIRST if each in left), Rate.NEVER)
    if draft.rate(index) is not Rate.CALL or (block.section is Section.MESSAGES and not in_history):
        return
    text = draft.layout.outline.blocks[index].text or ""
    if in_history:
        has_company = len(draft.layout.outline.siblings(index)) > 1
        if covered and has_company and _is_stamp(text, Passage(0, len(text), Rate.CALL), sources):
            _move_to_turn(draft, index)
    elif to_turn and (whole or covered or len(text) < LONG_LINE):
        _move_to_turn(draft, index)


def _passages(draft: Draft, index: int, values: Sequence[Passage], to_turn: bool) -> list[Passage]:
    text = draft.layout.outline.blocks[index].text or ""
    found = passages(text, values, cut_tail=not to_turn and index == _container(draft, index)[-1])
    carried = [each for each in found if _longest_stable_line(text, each, values) <= LONG_LINE]
    if len(carried) < len(found):
        draft.notes.append(f"A changing value in {draft.title(index)} is inside a very long line: give it its own.")
    if not carried:
        return []
    later = range(index + 1, _container(draft, index).stop)
    last = carried[-1]
    behind = len(text) - last.end + _stable_size(draft, later, last.rate)
    leaves_system = to_turn and last.rate is Rate.CALL and draft.layout.outline.blocks[index].section is Section.SYSTEM
    if behind < WORTH_MOVING and last is found[-1] and not leaves_system and index in _movable(draft, index):
        carried[-1] = last._replace(end=len(text))
    return carried


def _longest_stable_line(text: str, passage: Passage, values: Sequence[Passage]) -> int:
    changing = sum(each.end - each.start for each in values if passage.start <= each.start < passage.end)
    return max(map(len, text[passage.start : passage.end].split("\n"))) - changing


def _is_stamp(text: str, passage: Passage, sources: Sequence[Source]) -> bool:
    """Only a note of the time may leave an earlier turn: what was said there stays where it was said."""
    lines = text[passage.start : passage.end]
    timed = all(each.kind or each.basis is Basis.VARIABLE for each in sources)
    return timed and passage.rate is Rate.CALL and max(map(len, lines.split("\n"))) <= _STAMP_SIZE and "?" not in lines


def _shifted(passage: Passage, removed: Sequence[Passage]) -> Passage:
    shift = sum(each.end - each.start for each in removed if each.end <= passage.start)
    return Passage(passage.start - shift, passage.end - shift, passage.rate)


def _extract(draft: Draft, index: int, chosen: Sequence[Passage], to_turn: bool) -> None:
    layout, block, rate = draft.layout, draft.layout.outline.blocks[index], chosen[0].rate
    lines, spans = "", []
    for passage in chosen:
        shift = len(lines) - passage.start
        inside = [span for span in layout.note(index).spans if passage.start <= span.start < passage.end]
        spans += [Span(span.start + shift, span.end + shift, span.variable) for span in inside]
        lines += (block.text or "")[passage.start : passage.end]
    for passage in reversed(chosen):
        layout = replace_text(layout, index, passage.start, passage.end, "")
    travels = to_turn and rate is Rate.CALL and index not in last_turn(layout.outline)
    role = _role_in_turn(draft, block) if travels else block.role
    slot = _end_of_turn(layout, role) if travels else Slot(block.section, index + 1)
    layout = add_text(layout, slot, lines, role, Note(spans=tuple(spans)), join=role is Role.USER)
    count = figures.plural(len([line for line in lines.split("\n") if line.strip()]), "line")
    where = _arrival(block, role) if travels else "into a block of its own"
    sentence = f"Took {count} ({_quoted(lines)}) out of {draft.title(index)} {where}."
    draft.moved.add(layout.ids[index])
    draft.rates[layout.ids[slot.index]] = rate
    draft.record(layout, sentence, role is not block.role)


def _move_to_turn(draft: Draft, index: int) -> None:
    block, block_id = draft.layout.outline.blocks[index], draft.layout.ids[index]
    role = _role_in_turn(draft, block)
    layout = clear_marker(draft.layout, index)
    layout = move(layout, index, _end_of_turn(layout, Role.USER), join=role is Role.USER)
    layout = set_role(layout, layout.ids.index(block_id), role)
    without = ", without its breakpoint" if block.markers else ""
    draft.moved.add(block_id)
    draft.record(layout, f"Moved {draft.title(index)} {_arrival(block, role)}{without}.", role is not block.role)


def _role_in_turn(draft: Draft, block: Block) -> Role:
    """System text stays system text where the provider takes it inside a conversation."""
    rules, dialect = draft.start.rules, draft.layout.request.dialect
    claude = dialect is Dialect.ANTHROPIC and rules.provider == "anthropic" and rules.system_messages
    return block.role if claude or rules.provider in ("openai", "azure") else Role.USER


def _end_of_turn(layout: Layout, role: Role) -> Slot:
    turn = last_turn(layout.outline)
    said = [index + 1 for index in turn if layout.outline.blocks[index].role is Role.USER]
    return Slot(Section.MESSAGES, said[-1] if role is Role.USER and said else turn.stop)


def _arrival(block: Block, role: Role) -> str:
    return "to the end of the final turn" + (
        "" if role is block.role else f", where {block.role} text becomes {role} text"
    )


def _sort(draft: Draft, section: Section) -> None:
    """Slowest first, keeping the order within each rate. In Messages only the final turn is touched."""
    outline = draft.layout.outline
    span = last_turn(outline) if section is Section.MESSAGES else outline.section(section)
    for rate in _FASTEST_FIRST:
        for block_id in reversed([draft.layout.ids[index] for index in span if draft.rate(index) is rate]):
            index = draft.layout.ids.index(block_id)
            block, later = draft.layout.outline.blocks[index], range(index + 1, span.stop)
            if block.kind not in (Kind.TEXT, Kind.TOOL) or _stable_size(draft, later, rate) < WORTH_MOVING:
                continue
            slower = max(other for other in later if is_faster(rate, draft.rate(other)))
            if draft.layout.outline.blocks[slower].role is block.role and _can_leave(draft, index):
                with suppress(Refused):
                    layout = move(draft.layout, index, Slot(section, slower + 1))
                    name = draft.title(index) if block.kind is Kind.TOOL else _quoted(block.text or "")
                    draft.moved.add(block_id)
                    draft.record(layout, f"Moved {name}, which changes {rate.label}, below {draft.title(slower)}.")


def _container(draft: Draft, index: int) -> range:
    outline = draft.layout.outline
    return outline.section(outline.blocks[index].section)


def _movable(draft: Draft, index: int) -> range:
    outline = draft.layout.outline
    return (
        last_turn(outline)
        if has_history(outline) and index in outline.section(Section.MESSAGES)
        else _container(draft, index)
    )


def _stable_size(draft: Draft, span: range, rate: Rate) -> int:
    """Roughly, in characters."""
    slower = [draft.layout.outline.blocks[index] for index in span if is_faster(rate, draft.rate(index))]
    return sum(len(block.text or "") if block.kind is Kind.TEXT else WORTH_MOVING for block in slower)


def _quoted(text: str) -> str:
    words = " ".join(text[:400].split())
    return f"“{words if len(words) <= 50 else words[:49] + '…'}”"
