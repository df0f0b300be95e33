"""Cuts a run of blocks into pieces, each of which changes at one rate and either may move or must stay."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from operator import attrgetter

from workbench.core.block import Kind, Role, Section
from workbench.core.layout import Layout, Rate, fastest
from workbench.core.patterns import compiled
from workbench.layout.inspection import Inspection
from workbench.layout.next_call import ChangeBasis, ChangeSource
from workbench.layout.optimise.draft import LayoutDraft
from workbench.layout.passages import path_to, wording
from workbench.layout.passages.landing import MayLand, closing_of, landings_of
from workbench.layout.passages.movable import Stretch, stretches_of
from workbench.layout.passages.stored_text import BLANK_LINE, StoredText
from workbench.layout.passages.surroundings import ChangingValue, Surroundings

WORTH_MOVING = 200
"""Nothing is reordered for the sake of fewer characters of stable text than this."""
_STAND_IN = "{{block}}"
"""This stands for a block whose text says nothing about the prompt, because each call has its own."""
_STAMP = compiled(r"(?=.*\d)\S{1,40}|(?=(?:.*\d){4}).{1,40}")
"""A short value that is one word with a digit in it, or has several digits, is taken for a time, a date or an id."""


@dataclass(frozen=True, eq=False)
class TextPiece:
    block_id: int
    text: StoredText
    rate: Rate
    start: int = 0
    title: str = ""
    movable: bool = False
    whole_block: bool = False
    """It is a block that is never cut or joined, such as a tool, an image or a followed file."""
    closing: bool = False
    """It is part of the cue or the example that ends the prompt."""
    is_headed: bool = False
    """It starts with a heading or a tag."""
    behind: MayLand = MayLand.NOTHING
    """This says what may land right behind it."""
    fixed_head: int = 0
    """This many of its characters stand ahead of its first value, and may be cached where they are."""
    size: int = 0

    @property
    def end(self) -> int:
        return self.start + len(self.text.text)

    @property
    def names(self) -> str:
        """Returns the words by which other text may call it."""
        return " ".join([self.title, *[span.variable for span in self.text.spans]])

    def follows(self, other: "TextPiece") -> bool:
        return self.block_id == other.block_id and self.start == other.end


def runs_of(draft: LayoutDraft) -> Iterator[range]:
    """Yields the system prompt and each of the user's turns. What was said in a logged conversation is left out."""
    layout, blocks = draft.layout, draft.layout.outline.blocks
    said = layout.own_turns
    indexes = range(layout.outline.section(Section.SYSTEM).start, len(blocks))
    for (_, role, is_said), group in groupby(indexes, lambda each: (*blocks[each][:2], layout.ids[each] in said)):
        run = list(group)
        if role is not Role.ASSISTANT and not is_said and any(layout.ids[each] in draft.rates for each in run):
            yield range(run[0], run[-1] + 1)


def sources_of(start: Inspection, block_id: int) -> Sequence[ChangeSource]:
    found = start.sources_in.get(start.layout.ids.index(block_id), ()) if block_id in start.layout.ids else ()
    return [each for each in found if each.basis not in (ChangeBasis.CACHE_KEY, ChangeBasis.TOOL_ORDER)]


def pieces_of(draft: LayoutDraft, run: range) -> list[TextPiece]:
    message = _MessageCutter(draft, run) if any(not _is_whole(draft, index) for index in run) else None
    return [
        piece
        for index in run
        for piece in (message.pieces(index) if message and not _is_whole(draft, index) else [_whole(draft, index, run)])
    ]


class _MessageCutter:
    """Reads a run's blocks as one text, as the model does. A breakpoint may have split a list or an example."""

    def __init__(self, draft: LayoutDraft, run: range) -> None:
        self.draft, self.run = draft, run
        self.starts: dict[int, int] = {}
        texts: list[StoredText] = []
        values: list[ChangingValue] = []
        size, block_edges = 0, []
        for index in run:
            stored = StoredText.of(draft.layout, index)
            if not _is_whole(draft, index):
                values += self._values(index, stored, size)
            elif draft.rate(index) is Rate.CALL or draft.layout.outline.blocks[index].kind is not Kind.TEXT:
                stored = StoredText(_STAND_IN, (), {})
            # A block that was split off goes on from the white space ahead of it. Others are parted by their edges.
            is_parted = not stored.gap and index != run[-1]
            texts.append(stored + "\n\n" if is_parted else stored)
            self.starts[index], size = size, size + len(texts[-1].text)
            block_edges += [size] if is_parted or stored.gap.count("\n") >= BLANK_LINE else []
        self.around = Surroundings(StoredText.joined(texts), values, _opens_prompt(draft.layout, run.start))
        self.stretches = stretches_of(self.around)
        closing = closing_of(self.around, self.stretches)
        # A stretch is never cut. One that the closing text starts in is all part of that.
        self.closing = stretch.start if (stretch := self._stretch_at(closing)) else closing
        landings = landings_of(self.around, self.stretches, self.closing, block_edges)
        self.landings = {place: each for place, each in landings.items() if not self._is_inside_a_stretch(place)}
        self.edges = sorted({self.closing, *self.landings, *[edge for each in self.stretches for edge in each[:2]]})

    def _values(self, index: int, stored: StoredText, shift: int) -> Iterator[ChangingValue]:
        layout, base = self.draft.layout, _base_rate(self.draft, index)
        names = {(start, end): name for start, end, name in stored.spans}
        for each in sources_of(self.draft.start, layout.ids[index]):
            if each.span and not each.path and each.rate.is_faster_than(base):
                (start, end), variable = each.span, layout.variable(names.get(each.span, ""))
                example = stored.forms[variable.name].example if variable else stored.text[start:end]
                is_daily = each.rate is Rate.DAY and len(example) <= WORTH_MOVING
                is_stamp = each.kind or is_daily or (variable and variable.generator) or _STAMP.fullmatch(example)
                has_own_block = end - start == len(stored.text)
                yield ChangingValue(start + shift, end + shift, each.rate, example, bool(is_stamp), has_own_block)

    def _stretch_at(self, offset: int) -> Stretch | None:
        number = bisect_right(self.stretches, offset, key=attrgetter("start"))
        return self.stretches[number - 1] if number and offset < self.stretches[number - 1].end else None

    def _is_inside_a_stretch(self, offset: int) -> bool:
        return (stretch := self._stretch_at(offset)) is not None and stretch.start < offset

    def pieces(self, index: int) -> Iterator[TextPiece]:
        layout, around, base = self.draft.layout, self.around, _base_rate(self.draft, index)
        stored, first = StoredText.of(layout, index), self.starts[index]
        last, following = first + len(stored.text), self.starts.get(index + 1, len(around.text))
        inner = self.edges[bisect_right(self.edges, first) : bisect_left(self.edges, last)]
        # White space alone is no piece. It joins the text ahead of it, or at the very start the text behind it.
        starts = [start for start, end in pairwise([first, *inner, last]) if around.text[start:end].strip()]
        # The rest of a block that changes as a whole moves in one piece or not at all.
        is_free = base is not Rate.NEVER and last <= self.closing and _is_free(layout, index, self.run)
        is_free = is_free and all(each.movable for start in starts if (each := self._stretch_at(start)))
        for text_start, (start, end) in zip(starts, pairwise([first, *starts[1:], last]), strict=False):
            text, stretch = stored.cut(start - first, end - first), self._stretch_at(text_start)
            values, path = around.values_in(start, end), path_to(around.passages, text_start)
            behind = self.landings.get(following if end == last else end, MayLand.NOTHING)
            yield TextPiece(
                layout.ids[index],
                text,
                fastest([base, stretch.rate]) if stretch else base,
                start - first,
                next((each for each in path if each.start == text_start and each.end <= end), path[-1]).title,
                movable=stretch.movable and start < self.closing if stretch else is_free,
                closing=start >= self.closing,
                is_headed=bool(stretch and stretch.is_headed),
                behind=behind if base is Rate.NEVER or end == last else MayLand.NOTHING,
                fixed_head=values[0].start - start if values else 0,
                size=text.size,
            )


def _base_rate(draft: LayoutDraft, index: int) -> Rate:
    """Returns how often the block changes as a whole, apart from the values in it."""
    sources = sources_of(draft.start, draft.layout.ids[index])
    return fastest(each.rate for each in sources if not each.span) if sources else draft.rate(index)


def _is_whole(draft: LayoutDraft, index: int) -> bool:
    block, note = draft.layout.outline.blocks[index], draft.layout.note(index)
    is_text = block.kind is Kind.TEXT and (block.text or "").strip()
    return bool(not is_text or note.pinned or note.file or _base_rate(draft, index) is Rate.CALL)


def _opens_prompt(layout: Layout, index: int) -> bool:
    blocks, first = layout.outline.blocks, layout.outline.section(Section.SYSTEM).start
    return index == first or (blocks[index].role is Role.USER and blocks[index - 1].section is Section.SYSTEM)


def _neighbours(layout: Layout, index: int, run: range) -> tuple[str, str]:
    blocks = layout.outline.blocks
    ahead, behind = (
        blocks[each].text or "" if each in run and blocks[each].kind is Kind.TEXT else ""
        for each in (index - 1, index + 1)
    )
    return ahead, behind


def _is_free(layout: Layout, index: int, run: range) -> bool:
    """A block that changes as a whole stands alone, unless it states the role or a block beside it needs it."""
    ahead, behind = _neighbours(layout, index, run)
    text = layout.outline.blocks[index].text or ""
    is_role = _opens_prompt(layout, index) and wording.states_role(text)
    return not (is_role or wording.hands_on(ahead) or wording.ends_in_a_colon(text) or wording.refers_back(behind))


def _whole(draft: LayoutDraft, index: int, run: range) -> TextPiece:
    layout, block_id, rate = draft.layout, draft.layout.ids[index], draft.rate(index)
    block, stored = layout.outline.blocks[index], StoredText.of(layout, index)
    is_text = block.kind is Kind.TEXT
    spans = [each.span for each in sources_of(draft.start, block_id) if each.span]
    is_free = _is_free(layout, index, run) if is_text else block.kind is Kind.TOOL
    return TextPiece(
        block_id,
        stored,
        rate,
        movable=is_free and not layout.note(index).pinned and rate is not Rate.NEVER,
        whole_block=True,
        is_headed=True,
        behind=MayLand.NOTHING if is_text and wording.ends_in_a_colon(stored.text) else MayLand.ANYTHING,
        fixed_head=min(spans)[0] if spans and is_text and _base_rate(draft, index) is Rate.NEVER else 0,
        size=stored.size if is_text else WORTH_MOVING,
    )
