"""Fills in a layout's variables to give the request for one sample."""

import random
import uuid
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta

from workbench.core.block import Kind, Outline, Section
from workbench.core.errors import WorkbenchError
from workbench.core.layout import Generator, Layout, Rate, Span, Variable
from workbench.core.tree import put
from workbench.dialects.markers import with_markers
from workbench.dialects.splice import remove_block, with_body

# Generated values are fixed, so that a layout renders to the same bytes on every run and machine.
_FIRST_MOMENT = datetime(2027, 1, 4, 9, 30, tzinfo=UTC)


def render(layout: Layout, sample: str | None = None) -> Outline:
    """Renders the first sample, unless another is named."""
    return render_with(layout, sample_values(layout, sample))


def sample_values(layout: Layout, sample: str | None = None) -> dict[str, str]:
    if sample is not None and sample not in layout.samples:
        raise WorkbenchError(f"there is no sample called {sample}: choose from {', '.join(layout.samples)}")
    position = 0 if sample is None else layout.samples.index(sample)
    return {variable.name: _value(variable, layout.samples, position) for variable in layout.variables}


def render_with(layout: Layout, values: Mapping[str, str]) -> Outline:
    texts = {}
    for block_id, note in layout.notes.items():
        if note.spans:
            index = layout.ids.index(block_id)
            texts[index] = fill(layout.outline.blocks[index].text or "", note.spans, values)
    return with_texts(layout.outline, texts)


def render_to_send(layout: Layout, sample: str | None = None) -> Outline:
    """Providers refuse an empty text block, so it is left out. Blocks may then not have the layout's indexes."""
    return without_blanks(render(layout, sample), blocks_with_variables(layout))[0]


def blocks_with_variables(layout: Layout) -> list[int]:
    turns = layout.own_turns
    return [layout.ids.index(each) for each, note in layout.notes.items() if note.spans and each not in turns]


def without_blanks(outline: Outline, among: Iterable[int]) -> tuple[Outline, list[int]]:
    """Removes those of these blocks that are blank text. It also returns the old index of each block that is left."""
    indexes = list(range(len(outline.blocks)))
    for index in sorted(among, reverse=True):
        block, is_all_said = outline.blocks[index], outline.section(Section.MESSAGES) == range(index, index + 1)
        if block.kind is not Kind.TEXT or (block.text or "").strip() or is_all_said:
            continue
        outline = remove_block(outline, index)
        # Its breakpoint closes the text ahead of it instead.
        before = outline.blocks[index - 1] if index else None
        if block.markers and before and before.kind is Kind.TEXT and not before.markers:
            outline = with_markers(outline, {index - 1: block.markers[-1]})
        del indexes[index]
    return outline, indexes


def with_texts(outline: Outline, texts: Mapping[int, str]) -> Outline:
    """Returns the outline with other text in the blocks at these indexes."""
    body = outline.request.body
    for index, text in texts.items():
        body = put(body, outline.text_path(index), text)
    return with_body(outline, body) if texts else outline


def fill(text: str, spans: Sequence[Span], values: Mapping[str, str]) -> str:
    pieces, position = [], 0
    for span in spans:
        pieces += [text[position : span.start], values[span.variable]]
        position = span.end
    return "".join([*pieces, text[position:]])


def generate(generator: Generator, name: str, position: int) -> str:
    """Returns the value for the sample at this position."""
    if generator is Generator.CLOCK:
        return (_FIRST_MOMENT + timedelta(seconds=25 * position)).strftime("%Y-%m-%dT%H:%M:%SZ")
    if generator is Generator.DATE:
        return (_FIRST_MOMENT + timedelta(days=position)).date().isoformat()
    return str(uuid.UUID(int=random.Random(f"{name}/{position}").getrandbits(128), version=4))


def _value(variable: Variable, samples: Sequence[str], position: int) -> str:
    """A sample with no value of its own gets a generated one, or else the first sample's."""
    if samples[position] in variable.values:
        return variable.values[samples[position]]
    if variable.generator:
        return generate(variable.generator, variable.name, 0 if variable.rate is Rate.NEVER else position)
    return variable.values.get(samples[0], "")
