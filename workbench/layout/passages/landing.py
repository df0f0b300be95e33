"""Finds where moved text may land: where it joins no section, list or example, and ahead of the closing cue."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import pairwise

from workbench.core.layout import Rate
from workbench.core.patterns import compiled
from workbench.layout.example_words import SPEAKER
from workbench.layout.passages import wording
from workbench.layout.passages.movable import Stretch
from workbench.layout.passages.passage import Passage, PassageKind, path_to
from workbench.layout.passages.surroundings import SHORT, Surroundings, is_example

_CLOSING_MOST = 600
"""A closing instruction with more fixed characters than this is worth more in the cache than at the end."""
_LONGEST_CUE = 100
"""A longer heading with nothing below it, or a longer `Answer: …`, says something itself and asks for no answer."""
_LONGEST_REQUEST = 250
"""A last paragraph such as "Please write the reply." has no more than this. A longer one is more of the rules."""
_BLANK_TO_FILL = compiled(r"(?m)(?:^[ \t*-]*|[:：][*\s]*)(?:<[^/<>\n][^<>\n]+>|\[[^\[\]\n]{3,}\])\Z")
"""A form for the answer ends with a line such as `Reason: <one sentence>`."""
_SELF_CLOSING = (PassageKind.FENCE, PassageKind.JSON, PassageKind.LIST)
_IN_FORMS = (PassageKind.FIELD, PassageKind.FIELDS, PassageKind.LABELLED, PassageKind.LIST, PassageKind.PARAGRAPH)
_IN_EXAMPLES = (PassageKind.FIELD, PassageKind.FIELDS, PassageKind.JSON, PassageKind.FENCE, PassageKind.QUOTE)


class MayLand(Enum):
    """What may land at a place."""

    NOTHING = auto()
    HEADED = auto()
    """An example with no marked end stands ahead. Text without a heading or a tag would be read as more of it."""
    ANYTHING = auto()


def closing_of(around: Surroundings, stretches: Sequence[Stretch]) -> int:
    """Returns where the text starts that has to stay last, such as a question and `Answer:`. It may be the end."""
    flat, end = list(_flat(around.top)), around.top[-1].end
    last = flat[-1]
    is_input = any(_is_the_input(around, each) for each in stretches[-1:] if each.end == end)
    is_input = is_input or (_is_a_question(last) and around.fixed(*last[:2]) <= SHORT)
    is_last_example = last.kind is PassageKind.EXAMPLE and not _is_closed(around, last)
    number = len(flat) - 1
    while number and not around.is_set_off(flat[number].start) and end - flat[number - 1].start <= _CLOSING_MOST:
        number -= 1
    hands_over = around.is_set_off(flat[number].start) and wording.introduces_the_turn(around.after(flat[number].start))
    if not (
        hands_over or _is_a_cue(around, last) or is_input or (is_last_example and around.fixed(*last[:2]) <= SHORT)
    ):
        return end
    number = number if hands_over else len(flat) - 1
    while number and _belongs_to(around, flat[number - 1], flat[number]):
        if around.fixed(flat[number - 1].start, end) > _CLOSING_MOST or around.holds_role(*flat[number - 1][:2]):
            break
        number -= 1
    start = flat[number].start
    if around.fixed(start, end) > _CLOSING_MOST:
        return path_to(around.passages, end - 1)[-1].start
    sections = (each for each in path_to(around.top, start) if each.kind is PassageKind.SECTION)
    short = (
        each for each in sections if around.fixed(each.start, end) <= SHORT and not around.holds_role(each.start, end)
    )
    return next((each.start for each in short if not around.values_in(each.start, start)), start)


def _is_the_input(around: Surroundings, stretch: Stretch) -> bool:
    """The last stretch is what the call asks about, unless much fixed text goes on behind its last value."""
    tail = max((each.end for each in around.values_in(stretch.start, stretch.end)), default=stretch.start)
    return stretch.rate is Rate.CALL and not stretch.movable and around.fixed(tail, stretch.end) <= _CLOSING_MOST


def _is_a_question(passage: Passage) -> bool:
    """Its name says so. One request cannot show that it changes, and it stays last either way."""
    title = (passage.children[-1] if passage.kind is PassageKind.FIELDS else passage).title
    return bool(SPEAKER.fullmatch(title) or wording.QUESTION.fullmatch(title))


def _is_a_cue(around: Surroundings, last: Passage) -> bool:
    path = path_to([last], last.start + len(around.text[last.start : last.end].rstrip()) - 1)
    line = around.text_of(last).rpartition("\n")[2].strip()
    names_the_answer = path[-1].kind is PassageKind.HEADING or any(
        wording.ANSWER.fullmatch(each.title) for each in path
    )
    if names_the_answer and path[-1].end - path[-1].start <= _LONGEST_CUE:
        return True
    asks = line.endswith(("?", "？")) or (last.kind is PassageKind.PARAGRAPH and wording.opens_with_a_question(line))
    is_short = last.kind is PassageKind.PARAGRAPH and around.fixed(*last[:2]) <= _LONGEST_REQUEST
    asks = asks or (is_short and wording.asks_for_output(around.text_of(last)))
    is_closed = path[-1].kind in (PassageKind.ITEM, PassageKind.FENCE)
    return not is_closed and (wording.is_cue(line) or asks)


def _belongs_to(around: Surroundings, above: Passage, below: Passage) -> bool:
    """Returns whether a passage is part of the closing text below it, as a question is of its `Answer:`."""
    is_input = any(each.rate is Rate.CALL for each in around.values_in(*above[:2]))
    if is_input or above.kind is PassageKind.HEADING or wording.hands_on(around.text_of(above)):
        return True
    if above.kind is below.kind is PassageKind.EXAMPLE or _is_a_question(above):
        return True
    return not around.is_set_off(below.start) and above.kind not in (PassageKind.LIST, PassageKind.STEPS)


def landings_of(
    around: Surroundings, stretches: Sequence[Stretch], closing: int, blocks: Sequence[int]
) -> dict[int, MayLand]:
    """Returns where text may land, up to the closing text. The author started a new block at each of `blocks`."""
    flat = list(_flat(around.top))
    examples = dict(zip((each.end for each in flat), _in_examples(around, flat), strict=True))
    places = {closing, *blocks, *[each.start for each in _sections(around.top)]}
    places |= {edge for each in stretches if each.movable for edge in each[:2] if _is_outside_sections(around, edge)}
    # A single example belongs to the instruction above it, but a series stands apart.
    series = (each.start for each in around.top if wording.EXAMPLES.search(each.title))
    places |= {start for start in series if not examples.get(start)}
    if closing not in blocks and not around.is_set_off(closing) and around.fixed(closing, flat[-1].end) > SHORT:
        # The closing text reached its greatest length in the middle of a run of lines.
        places -= {closing} - {each.start for each in _sections(around.top)}
    if (outline := _outline_of(around, flat)) is not None:
        # Nothing says where the answer's own headings end, so they are one example with no marked end.
        headings = {each.start for each in flat if each.kind is PassageKind.HEADING}
        places = {place for place in places if place < outline or (place == closing and place not in headings)}
        examples = {end: is_open or end > outline for end, is_open in examples.items()}
    found = {place: _may_land(around, place, examples[place]) for place in places & examples.keys() if place <= closing}
    return {place: each for place, each in found.items() if each is not MayLand.NOTHING}


def _outline_of(around: Surroundings, flat: Sequence[Passage]) -> int | None:
    """Returns where the headings start that the answer is told to have."""
    for above, each in pairwise(flat):
        is_announced = each.kind is PassageKind.HEADING and above.kind is not PassageKind.HEADING
        if is_announced and around.text_of(each)[:1] == "#" and wording.announces_an_outline(around.before(each.start)):
            return each.start
    return None


def _in_examples(around: Surroundings, flat: Sequence[Passage]) -> Iterator[bool]:
    """Says of each passage whether it is part of an example or of a form for the answer.

    One with no closing tag goes on until prose resumes, and a heading over examples covers whatever follows them.
    """
    is_open = False
    for passage in flat:
        if examples := list(filter(is_example, path_to(around.top, passage.start))):
            is_open = examples[0].kind is PassageKind.SECTION or not _is_closed(around, passage)
        elif SPEAKER.fullmatch(passage.title):
            is_open = is_open or around.is_one_of_a_series(passage)
        elif passage.kind in _IN_FORMS and _ends_in_a_blank(around, passage):
            is_open = True
        elif passage.kind not in _IN_EXAMPLES:
            is_open = False
        yield is_open


def _ends_in_a_blank(around: Surroundings, passage: Passage) -> bool:
    return not around.values_in(*passage[:2]) and bool(_BLANK_TO_FILL.search(around.before(passage.end)))


def _is_closed(around: Surroundings, example: Passage) -> bool:
    """Returns whether the example's end is marked, by a tag or because it is only one fence, JSON value or list."""
    is_wrapped = len(example.children) == 2 and example.children[1].kind in _SELF_CLOSING
    return is_wrapped or path_to([example], example.end - 1)[-1].kind is PassageKind.TAG


def _sections(passages: Sequence[Passage]) -> Iterator[Passage]:
    """Yields the outermost sections and elements, and those under a title for the whole text."""
    yield from (each for each in passages if each.kind in (PassageKind.SECTION, PassageKind.ELEMENT))
    sections = [each for each in passages if each.kind is PassageKind.SECTION]
    if len(sections) == 1 and sections[0].start == 0:
        yield from _sections(sections[0].children[1:])


def _is_outside_sections(around: Surroundings, offset: int) -> bool:
    """The last section does not count, because nothing says where it ends."""
    holders = (each for each in path_to(around.top, offset) if each.kind is PassageKind.SECTION and each.start < offset)
    return around.is_set_off(offset) and all(each.end == around.top[-1].end for each in holders)


def _may_land(around: Surroundings, offset: int, follows_example: bool) -> MayLand:
    path, before = path_to(around.top, offset - 1), around.before(offset)
    is_last = offset == around.top[-1].end
    is_a_heading = path[-1].kind is PassageKind.HEADING and path[-1].end - path[-1].start <= SHORT
    if is_a_heading or wording.ends_in_a_colon(before):
        return MayLand.NOTHING
    if not is_last and path[-1].kind in (PassageKind.PARAGRAPH, PassageKind.SENTENCE) and wording.hands_on(before):
        return MayLand.NOTHING
    following = [] if is_last else [each for each in path_to(around.top, offset) if each.start == offset]
    # A value with no label on the line below a list is more of that list.
    is_bare = any(each.kind is PassageKind.VALUE for each in following[:1]) and not around.is_set_off(offset)
    if is_bare and any(each.kind in (PassageKind.LIST, PassageKind.STEPS) for each in path):
        return MayLand.NOTHING
    # A heading that is numbered or repeated is in the middle of a series, such as a run of worked cases.
    if any(each.kind is PassageKind.SECTION and around.is_one_of_a_series(each) for each in following[:1]):
        return MayLand.NOTHING
    if not follows_example:
        return MayLand.ANYTHING
    # The real question often ends a series of examples in their form, and nothing may part it from them.
    goes_on = any(is_example(each) or SPEAKER.fullmatch(each.title) for each in following[:1])
    return MayLand.NOTHING if goes_on else MayLand.HEADED


def _flat(passages: Sequence[Passage]) -> Iterator[Passage]:
    """Yields the passages with each section opened into its heading and its body."""
    for passage in passages:
        yield from _flat(passage.children) if passage.kind is PassageKind.SECTION else [passage]
