"""Asks about the parts of a lone request that look as if a program fills them in, and applies the answers."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from workbench.core.block import Kind, Role, Section
from workbench.core.layout import Evidence, Layout, Rate
from workbench.core.remark import Remark
from workbench.layout.next_call import ChangeSource, dismiss
from workbench.layout.next_call.turns import last_turn
from workbench.layout.questions.suspicion import Suspicion
from workbench.layout.variables import make_variable, set_rate, unused_name

__all__ = ["KEY_PREFIX", "Question", "Suspicion", "find_questions"]

KEY_PREFIX = "changes:"
_MOST_QUESTIONS = 8
"""What stands first matters most, and further questions come up as these are answered."""
_OPENING_BLOCKS = 4
"""Programs put their context in the system prompt, or in this many blocks at the start of the conversation."""
_MOST_BLOCKS = 50


@dataclass(frozen=True, slots=True)
class Question:
    key: str
    """The key names the passage by its label, so that an answer outlives edits, moves and saving."""
    remark: Remark
    index: int
    spans: tuple[tuple[int, int], ...]
    """These stretches of the block's stored text become one variable if the answer is yes."""
    name: str
    """The variable is named after these words."""
    rate: Rate
    """A yes means that the text changes this often."""

    def answered(self, layout: Layout, changes: bool) -> Layout:
        """Returns the layout with this answer in it. `layout` is the one that the question was asked of."""
        if changes:
            name = unused_name(layout, self.name)
            for start, end in reversed(self.spans):
                layout = make_variable(layout, self.index, start, end, name)
            layout = set_rate(layout, name, self.rate)
        return dismiss(layout, self.key)


def find_questions(layout: Layout, sources: Iterable[ChangeSource]) -> tuple[Question, ...]:
    """Returns the open questions in cache order. `sources` are already known or taken to change."""
    return () if layout.is_learned else tuple(islice(_open_questions(layout, sources), _MOST_QUESTIONS))


def _open_questions(layout: Layout, sources: Iterable[ChangeSource]) -> Iterator[Question]:
    # This loads the parser of passages, which the window's first paint does not need.
    from workbench.layout.questions.suspects import placeholders, suspects

    sources, seen = list(sources), Counter[str]()
    changing = {source.index for source in sources if not source.span}
    # A template spells out what is filled in, so the text that it writes itself is fixed.
    is_template = any(each.evidence in (Evidence.TEMPLATE, Evidence.CALLS) for each in layout.variables)
    for index in _blocks_to_read(layout):
        text, note = layout.outline.blocks[index].text or "", layout.note(index)
        if note.changes or note.file:
            continue
        guessed = {each.span for each in sources if each.index == index and not each.path}
        found = [*placeholders(text), *(() if is_template or index in changing else suspects(text))]
        for each in sorted(found, key=lambda each: each.spans):
            key = KEY_PREFIX + "-".join(each.name.lower().split())
            seen[key] += 1
            key += f"-{seen[key]}" if seen[key] > 1 else ""
            spans = [(a, b) for a, b in each.spans if not any(a < span.end and span.start < b for span in note.spans)]
            if spans and spans[0] not in guessed and key not in layout.dismissed:
                remark = Remark(each.suspicion, label=each.label)
                yield Question(key, remark, index, tuple(spans), each.name, each.rate)


def _blocks_to_read(layout: Layout) -> list[int]:
    outline = layout.outline
    opening = outline.section(Section.MESSAGES)[:_OPENING_BLOCKS]
    places = {*outline.section(Section.SYSTEM)[:_MOST_BLOCKS], *opening, *last_turn(outline)[-_OPENING_BLOCKS:]}
    blocks = [(index, outline.blocks[index]) for index in sorted(places)]
    return [index for index, block in blocks if block.kind is Kind.TEXT and block.role is not Role.ASSISTANT]
