"""Takes the fixed text around a place in a prompt, which is what the program's files have in common with it."""

import re
from typing import NamedTuple

from workbench.core.block import Kind, Outline
from workbench.core.cause import Cause
from workbench.core.layout import Layout
from workbench.core.text import common_prefix_length
from workbench.diagnose import Blame, Diagnosis

REACH = 400
"""This many characters are taken on each side."""


class TextAround(NamedTuple):
    before: str
    after: str
    is_variable: bool = True
    """A value stands between the two, so the file has a placeholder or an expression there."""


def in_layout(layout: Layout, index: int, offset: int = 0, end: int | None = None) -> TextAround:
    """`offset` starts a passage or a value in the block's stored text. `end` ends a value that is no variable."""
    block, spans = layout.outline.blocks[index], layout.note(index).spans
    if block.kind is not Kind.TEXT:
        return _start_of_block(layout.outline, index)
    text = block.text or ""
    for span in spans:
        # No word is looked for across a quotation mark, so this keeps placeholders out of the search.
        text = text[: span.start] + '"' * (span.end - span.start) + text[span.end :]
    end = end or next((span.end for span in spans if span.start == offset), offset)
    return TextAround(text[max(offset - REACH, 0) : offset], text[end : end + REACH], end > offset)


def of_diagnosis(found: Diagnosis, later: Outline | None) -> TextAround | None:
    """Returns None where no text of the request is to blame."""
    if found.blame is not Blame.REQUEST:
        return None
    if at := found.difference:
        old, new = at.a[at.position :], at.b[at.position :]
        # The word in which the two differ is part of the value.
        before = re.sub(r"[0-9A-Za-z:.+-]{1,60}\Z", "", at.b[max(at.position - REACH, 0) : at.position])
        return TextAround(before, _shared_behind(old, new))
    if later and found.index is not None and found.index < len(later.blocks):
        return _start_of_block(later, found.index)
    if later and found.cause in (Cause.NO_BREAKPOINT, Cause.BELOW_MINIMUM):
        texts = (index for index, block in enumerate(later.blocks) if block.kind is Kind.TEXT)
        return next((_start_of_block(later, index) for index in texts), None)
    return None


def _start_of_block(outline: Outline, index: int) -> TextAround:
    block = outline.blocks[index]
    name = f'{block.name}"' if block.kind is Kind.TOOL else ""
    return TextAround("", name + (block.text or "")[:REACH], is_variable=False)


def _shared_behind(old: str, new: str) -> str:
    """Returns the end of the changed line that both texts have, and then the next lines that both have."""
    (old_line, *old_rest), (new_line, *new_rest) = old.split("\n"), new.split("\n")
    shared = common_prefix_length(old_line[::-1], new_line[::-1])
    known = set(old_rest)
    lines = [new_line[len(new_line) - shared :], *(line if line in known else "" for line in new_rest)]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))[:REACH]
