"""Shows what a fix does to a prompt as a text diff, and says what it saves. The command and the window share it."""

from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple

from workbench.core import figures
from workbench.core.block import Kind, Section
from workbench.core.layout import Layout, Rate
from workbench.dialects.registry import FORMATS
from workbench.dialects.secrets import public_request
from workbench.layout.findings import Saving
from workbench.report.cards import card
from workbench.report.quoting import shown_value

_CONTEXT = 2
_LONG_LINE = 300
"""A longer line is shown a sentence at a time, so that one sentence that moves does not mark the whole of it."""
_SENTENCE_ENDS = (". ", "! ", "? ", "。", "！", "？")
_LEAST_SAVING = 0.005


class DiffLine(NamedTuple):
    kind: str
    """It is a space for a line that stays, `-`, `+`, or `@` for a note of how many lines are left out."""
    text: str
    """This is the prompt's own text, so whoever shows it must escape it."""


def preview(before: Layout, after: Layout) -> Sequence[DiffLine]:
    """Returns the lines that differ, with a few around them. Variables stand as their placeholders."""
    # Most texts are in both layouts, and are cut into lines only once.
    lines_of = cache(_text_lines)
    old, new = list(_lines(before, lines_of)), list(_lines(after, lines_of))
    lines: list[DiffLine] = []
    edits = SequenceMatcher(None, old, new).get_opcodes() if old != new else []
    for number, (edit, start, stop, new_start, new_stop) in enumerate(edits):
        if edit == "equal":
            lines += _unchanged(old[start:stop], _CONTEXT * (number > 0), _CONTEXT * (number < len(edits) - 1))
        else:
            lines += [DiffLine("-", each) for each in old[start:stop]]
            lines += [DiffLine("+", each) for each in new[new_start:new_stop]]
    return lines


def _unchanged(texts: Sequence[str], first: int, last: int) -> list[DiffLine]:
    lines = [DiffLine(" ", each) for each in texts]
    if (hidden := len(lines) - first - last) < 2:
        return lines
    return [*lines[:first], DiffLine("@", f"{hidden:,} unchanged lines"), *lines[len(lines) - last :]]


def _lines(layout: Layout, lines_of: Callable[[str], list[str]]) -> Iterator[str]:
    body = public_request(layout.request).body
    prompt_keys = {path[0] for path in FORMATS[layout.request.dialect].prompt_paths(body)}
    yield from (f"[{key}: {shown_value(value)}]" for key, value in body.items() if key not in prompt_keys)
    if layout.tool_order is not Rate.NEVER:
        yield f"[the tools come in another order {layout.tool_order.label}]"
    speaker = None
    for index, block in enumerate(layout.outline.blocks):
        if speaker != (speaker := "tools" if block.section is Section.TOOLS else block.role):
            yield f"[{speaker}]"
        if block.kind is Kind.TEXT:
            yield from lines_of(block.text or "")
        else:
            title, text, _ = card(layout, index)
            yield f"[{block.kind}] {title}: {text}"
        yield from (f"[breakpoint{f', {each.ttl}' if each.ttl else ''}]" for each in block.markers)


def _text_lines(text: str) -> list[str]:
    return [each for line in text.splitlines() for each in (_sentences(line) if len(line) > _LONG_LINE else (line,))]


def _sentences(line: str) -> list[str]:
    for end in _SENTENCE_ENDS:
        # A search for one character is many times faster than one for two.
        if end[0] in line:
            line = line.replace(end, f"{end}\n")
    return line.splitlines()


def saving_sentence(saving: Saving) -> str:
    """Says what a fix saves in a month, and how much more is then read."""
    before, after = (figures.percent(each.hit_rate) for each in (saving.before, saving.after))
    calls = f"the {figures.plural(saving.before.calls, 'call')}" if saving.before.from_log else "a day's calls"
    rates = (
        f"Over {calls}, the hit rate {f'stays at {after}' if before == after else f'goes from {before} to {after}'}."
    )
    if (dollars := saving.per_month) is None:
        return rates
    if dollars < _LEAST_SAVING:
        return f"The fix saves next to nothing. {rates}"
    saves = "The fix saves" if saving.share == 1 else "This part of the fix saves"
    return f"{saves} {figures.per_month(dollars)}{assumed_pace(saving)}. {rates}"


def assumed_pace(saving: Saving) -> str:
    """Returns the words that follow a month's dollars, unless a log has shown how many calls a day there are."""
    workload = saving.before.workload
    if workload.log_seconds is not None:
        return ""
    is_assumed = saving.is_assumed or saving.before.from_log
    return f" at {'an assumed ' * is_assumed}{figures.plural(round(workload.calls_per_day), 'call')} a day"
