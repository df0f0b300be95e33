"""A block's text as it is stored, with its variables. Cutting and joining it keeps both right."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from operator import attrgetter

from workbench.core.layout import NO_NOTE, Layout, Span
from workbench.core.tree import put_all
from workbench.dialects.render import sample_values
from workbench.dialects.text_edits import replace_text, set_body
from workbench.layout.passages.parser import parse
from workbench.layout.passages.passage import Passage
from workbench.layout.passages.shape import WholeSpan

BLANK_LINE = 2
"""Two line ends make a blank line."""
_CALLS_READ = 200


@dataclass(frozen=True)
class ValueForm:
    """What a variable's values have in common."""

    before: int
    """Each value that is not empty starts with this many line ends."""
    after: int
    """Each ends with this many."""
    size: int
    """The values have this many characters on average."""
    example: str
    is_optional: bool
    """Some values are empty."""


@dataclass(frozen=True)
class StoredText:
    text: str
    spans: tuple[Span, ...]
    forms: Mapping[str, ValueForm]
    newline: str = "\n"

    @classmethod
    def of(cls, layout: Layout, index: int) -> "StoredText":
        return cls.with_spans(layout, layout.outline.blocks[index].text or "", layout.note(index).spans)

    @classmethod
    def with_spans(cls, layout: Layout, text: str, spans: Sequence[Span]) -> "StoredText":
        forms = {name: _form(layout, name) for name in {span.variable for span in spans}}
        return cls(text, tuple(spans), forms, "\r\n" if "\r\n" in text else "\n")

    @classmethod
    def joined(cls, texts: Sequence["StoredText"]) -> "StoredText":
        starts = accumulate((len(each.text) for each in texts), initial=0)
        spans = [span for each, start in zip(texts, starts, strict=False) for span in _shifted(each.spans, start)]
        forms = {name: form for each in texts for name, form in each.forms.items()}
        return cls("".join(each.text for each in texts), tuple(spans), forms)

    def written(self, layout: Layout, index: int) -> Layout:
        """Returns the layout with this as the text of the block."""
        old = layout.outline.blocks[index].text or ""
        if old != self.text:
            layout = replace_text(layout, index, 0, len(old), self.text)
        return layout.with_note(index, replace(layout.note(index), spans=self.spans))

    def passages(self, whole: Iterable[tuple[int, int]] = ()) -> tuple[Passage, ...]:
        own = [
            WholeSpan(start, end, self.forms[name].before, self.forms[name].after) for start, end, name in self.spans
        ]
        return parse(self.text, [*own, *whole])

    def cut(self, start: int, end: int | None = None) -> "StoredText":
        end = len(self.text) if end is None else end
        first, stop = (bisect_left(self.spans, each, key=attrgetter("start")) for each in (start, end))
        return replace(self, text=self.text[start:end], spans=_shifted(self.spans[first:stop], -start))

    def __add__(self, other: "StoredText | str") -> "StoredText":
        if isinstance(other, str):
            return replace(self, text=self.text + other)
        spans = (*self.spans, *_shifted(other.spans, len(self.text)))
        return StoredText(self.text + other.text, spans, {**self.forms, **other.forms}, self.newline)

    @cached_property
    def gap(self) -> str:
        """Returns the white space that ends the text. Spaces ahead of a line end belong to their line."""
        space = self.text[len(self.text.rstrip()) :]
        return space.lstrip(" \t") if "\n" in space else space

    @property
    def trimmed(self) -> "StoredText":
        return self.cut(0, len(self.text) - len(self.gap))

    @property
    def size(self) -> int:
        """Returns how long the text is on average, once it is filled in."""
        return len(self.text) + sum(self.forms[name].size - (end - start) for start, end, name in self.spans)

    @property
    def own_line_ends_before(self) -> int:
        """Returns how many line ends a variable at the very start brings with it."""
        return self.forms[self.spans[0].variable].before if self.spans and self.spans[0].start == 0 else 0

    @property
    def own_line_ends_after(self) -> int:
        """Returns how many line ends a variable at the very end brings with it."""
        return self.forms[self.spans[-1].variable].after if self.spans and self.spans[-1].end == len(self.text) else 0

    def without_blank_lines_ahead(self) -> "StoredText":
        return self.cut(self.text.rfind("\n", 0, len(self.text) - len(self.text.lstrip())) + 1)

    def ended(self, line_ends: int) -> "StoredText":
        """Returns the text with at least this many line ends behind it. An empty text needs none.

        A string in indented code ends in the indentation of its closing quotes, which would indent what comes next.
        """
        if not self.text or self.gap.count("\n") + self.own_line_ends_after >= line_ends:
            return self.cut(0, len(self.text.rstrip(" \t"))) if "\n" in self.gap else self
        return self.trimmed + self.newline * (line_ends - self.own_line_ends_after)

    def then(self, following: "StoredText", line_ends: int = BLANK_LINE) -> "StoredText":
        """Joins two passages. A variable that brings its own line ends gets no more, so it leaves no gap when empty."""
        if following.own_line_ends_before:
            return self.trimmed + following
        return (self.ended(line_ends) if following.text else self) + following.without_blank_lines_ahead()

    def closed_up(self, gap: str, following: "StoredText") -> "StoredText":
        """Joins the texts on both sides of a passage that has gone, and which ended in `gap`. The wider gap stays."""
        if not self.text.strip():
            return following
        if following.own_line_ends_before:
            return self.trimmed + following
        wider = gap.count("\n") > self.gap.count("\n") + self.own_line_ends_after
        return (self.trimmed + gap if wider else self) + following


def all_written(layout: Layout, texts: Mapping[int, StoredText]) -> Layout:
    """Writes the texts of many text blocks, by index. One at a time, each would have the others read again."""
    outline = layout.outline
    new = {outline.text_path(at): each.text for at, each in texts.items() if each.text != outline.blocks[at].text}
    notes = {**layout.notes, **{layout.ids[at]: replace(layout.note(at), spans=texts[at].spans) for at in texts}}
    layout = set_body(layout, put_all(layout.request.body, new)) if new else layout
    return replace(layout, notes={key: note for key, note in notes.items() if note != NO_NOTE})


def passages_of(layout: Layout, index: int) -> tuple[Passage, ...]:
    """Parses a block. Unlike `parse`, it knows which variables bring their own line ends."""
    return StoredText.of(layout, index).passages()


def _shifted(spans: Sequence[Span], shift: int) -> tuple[Span, ...]:
    return tuple(Span(span.start + shift, span.end + shift, span.variable) for span in spans)


def _form(layout: Layout, name: str) -> ValueForm:
    calls = layout.workload.calls if layout.workload else ()
    variable = layout.variable(name)
    values = [call.values.get(name, "") for call in calls[:: len(calls) // _CALLS_READ + 1]]
    values += [*variable.values.values()] if variable and variable.values else [sample_values(layout).get(name, "")]
    filled = [each for each in values if each.strip()]
    before = min((each[: len(each) - len(each.lstrip())].count("\n") for each in filled), default=0)
    after = min((each[len(each.rstrip()) :].count("\n") for each in filled), default=0)
    size = sum(map(len, values)) // len(values)
    return ValueForm(
        min(before, BLANK_LINE), min(after, BLANK_LINE), size, filled[0] if filled else "", len(filled) < len(values)
    )
