"""What the shape of a request says about the call that follows it."""

from workbench.analysis.volatile import find_volatile
from workbench.cache.breakpoints import is_explicit_mode
from workbench.core.block import Block, Kind, Outline, Role, Section
from workbench.core.layout import Layout, Rate
from workbench.core.rules import Matching, Rules

_NOTE_SIZE = 2000


def last_turn(outline: Outline) -> range:
    """The final user turn, also when a prefilled reply follows it."""
    messages, blocks = outline.section(Section.MESSAGES), outline.blocks
    stop = messages.stop
    while stop > messages.start and blocks[stop - 1].role is Role.ASSISTANT:
        stop -= 1
    return range(run_start(outline, stop, assistant=False), stop)


def run_start(outline: Outline, stop: int, assistant: bool) -> int:
    """Where the assistant's blocks, or the others, that end at `stop` begin."""
    first, blocks = outline.section(Section.MESSAGES).start, outline.blocks
    while stop > first and (blocks[stop - 1].role is Role.ASSISTANT) is assistant:
        stop -= 1
    return stop


def has_history(outline: Outline) -> bool:
    return last_turn(outline).start > outline.section(Section.MESSAGES).start


def looks_growing(outline: Outline, rules: Rules) -> bool:
    """Earlier turns are fixed examples unless the request is a tool loop or caches its last turn."""
    turn = outline.final_turn
    if not turn or not has_history(outline):
        return False
    if any(outline.blocks[index].kind is Kind.TOOL_RESULT or outline.blocks[index].markers for index in turn):
        return True
    automatic = rules.automatic and bool(outline.request.body.get("cache_control"))
    implicit = rules.implicit and not is_explicit_mode(outline)
    return bool(rules.matching is not Matching.BREAKPOINTS or rules.places_own or automatic or implicit)


def question_index(outline: Outline) -> int | None:
    """The last thing that the user says, leaving aside notes of the time and the like."""
    said = [index for index in last_turn(outline) if outline.blocks[index].role is Role.USER]
    prose = [index for index in said if outline.blocks[index].text]
    asked = next((index for index in reversed(prose) if not _is_context_note(outline.blocks[index])), None)
    return asked if asked is not None else next(reversed(prose or said), None)


def assumed_question(layout: Layout) -> range:
    """The blocks that are taken to be new on every call: none where the layout says what changes in the turn."""
    turn, question = last_turn(layout.outline), question_index(layout.outline)
    if question is None or layout.note(question).changes or any(_describes_turn(layout, index) for index in turn):
        return range(0)
    # A breakpoint ahead of the question is its author's word that the text up to there stays.
    kept = [i for i in range(turn.start, question) if layout.outline.blocks[i].markers or layout.note(i).changes]
    return range(kept[-1] + 1 if kept else turn.start, question + 1)


def _describes_turn(layout: Layout, index: int) -> bool:
    variables = [layout.variable(span.variable) for span in layout.note(index).spans]
    return any(each and each.rate is Rate.CALL and not each.generator for each in variables)


def _is_context_note(block: Block) -> bool:
    text = block.text or ""
    if block.kind is not Kind.TEXT or len(text) > _NOTE_SIZE:
        return False
    filled = {text.count("\n", 0, each.start) for each in find_volatile(text)}
    return all(number in filled or not line.strip() for number, line in enumerate(text.split("\n")))
