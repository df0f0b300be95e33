"""What a report holds, and the parts that a log's report shares with a layout's. The two formats only set it out."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from workbench.core.figures import money, per_month, percent, plural
from workbench.core.source_line import SourceLines
from workbench.core.usage import Usage
from workbench.layout.optimise import LayoutChange, Optimisation, changes_role
from workbench.report.findings import saving_of
from workbench.report.preview import DiffLine, assumed_pace, preview
from workbench.report.sentences import words
from workbench.report.source_lines import source_places
from workbench.report.workload import workload_sentence
from workbench.traffic.series import Series

SIGNATURE = "Written by Prompt Workbench."
ABOUT_CACHING = (
    "A provider charges much less for the start of a prompt that it has seen lately. One change near the top makes"
    " it charge again for all that follows. A breakpoint marks the end of the text to cache."
)
LONGEST_DIFF_LINE, _MOST_DIFF_LINES = 200, 60
# A change's own sentence quotes the passage. These say the same with nothing of the prompt in them.
_STEPS: Mapping[Enum, str] = {
    LayoutChange.PASSAGE_MOVED: "Move a changing passage below the fixed text",
    LayoutChange.PASSAGE_TO_TURN: "Move a changing passage into the last message",
    LayoutChange.BLOCK_SPLIT: "Split a block, so that a breakpoint can follow its first part",
    LayoutChange.POINTER_LEFT: "Check words such as “above” that point at a passage which moves",
    LayoutChange.BREAKPOINT_ADDED: "Add a breakpoint",
    LayoutChange.BREAKPOINT_REMOVED: "Remove a breakpoint",
    LayoutChange.CHANGING_BREAKPOINT_REMOVED: "Remove a breakpoint that comes after text that changes",
    LayoutChange.IDLE_BREAKPOINT_REMOVED: "Remove a breakpoint that costs more than it saves",
    LayoutChange.TOOLS_STEADIED: "List the tools in the same order on every call",
    LayoutChange.BREAKPOINT_SHORTENED: "Shorten a breakpoint's lifetime",
    LayoutChange.AUTOMATIC_ADDED: "Switch on automatic caching (top-level cache_control)",
    LayoutChange.AUTOMATIC_REMOVED: "Remove top-level cache_control",
    LayoutChange.CHANGING_AUTOMATIC_REMOVED: "Remove top-level cache_control, which caches text that changes",
    LayoutChange.EXPLICIT_MODE: "Set prompt_cache_options.mode to explicit",
    LayoutChange.REJECTION_REPAIRED: "Correct what the provider would refuse",
    LayoutChange.INSTRUCTIONS_TO_MESSAGE: "Send the instructions as a developer message",
    LayoutChange.CACHE_KEY_CUT: "Cut prompt_cache_key to the part that stays the same",
    LayoutChange.CACHE_KEY_REMOVED: "Remove prompt_cache_key, which is new on every call",
    LayoutChange.TIDIED: "Tidy the text",
}


class Figure(NamedTuple):
    name: str
    value: str
    note: str = ""


class Bar(NamedTuple):
    """A bar shows what becomes of the input tokens of some calls."""

    name: str
    usage: Usage


class Entry(NamedTuple):
    title: str
    cost: str
    rows: Sequence[tuple[str, str]]
    """Each is a label and its text. A row with no label goes on from the one above."""
    bars: Sequence[Bar] = ()
    diff: Sequence[DiffLine] = ()


class TeamReport(NamedTuple):
    title: str
    subtitle: str
    headline: str
    figures: Sequence[Figure]
    series: Series | None
    """Only a log has calls to draw in the order of time."""
    sections: Sequence[tuple[str, Sequence[Entry]]]
    notes: Sequence[str]


def title_for(name: str) -> str:
    return f"Prompt caching in {name}" if name else "Prompt caching"


def where_rows(lines: SourceLines | None) -> list[tuple[str, str]]:
    """A full path would tell the report's readers about the author's own folders, so only its file is named."""
    if lines is None:
        return []
    named = tuple(each._replace(file=Path(each.file).name) if Path(each.file).is_absolute() else each for each in lines)
    return [("Where", source_places(named) or "Not found in the program's files")]


def monthly_saving(repairs: Sequence[Optimisation]) -> float | None:
    """Adds up the fixes that have a price. It returns None if none has."""
    known = [each.saving_per_month for each in repairs if each.changes and each.saving_per_month is not None]
    return sum(known) if known else None


def saving_headline(repairs: Sequence[Optimisation]) -> str:
    """Returns nothing where the fixes save no money that is known."""
    if (saved := monthly_saving(repairs) or 0) <= 0:
        return ""
    changed = [each for each in repairs if each.changes]
    pace, *other_paces = {assumed_pace(saving_of(each)) for each in changed} or {""}
    subject = f"Fixing {len(changed):,} prompts" if changed[1:] else "Fixing the prompt"
    if other_paces:
        pace = ", at the number of calls that is given for each below"
    elif pace and changed[1:]:
        pace += " each"
    elif any(each.cost_before.extrapolated for each in changed):
        pace = ", if calls keep the pace of this short log"
    return f"{subject} would save {per_month(saved)}{pace}."


def repair_entry(title: str, repair: Optimisation, with_quotes: bool, more_steps: Sequence[str] = ()) -> Entry:
    before, after, saved = repair.cost_before, repair.cost_after, repair.saving_per_month
    steps = [*_steps(repair, with_quotes), *more_steps]
    rows = [("" if number else "Changes", step) for number, step in enumerate(steps)]
    if any(map(changes_role, repair.changes)):
        rows.append(("Take care", "Some system text becomes user text, so check the model's answers."))
    if saved is not None:
        rows.append(("A month", f"{money(before.per_month)} now, and {money(after.per_month)} once fixed"))
    rows.append(("Based on", workload_sentence(before)))
    cost = f"Saves {per_month(saved)}" if saved and saved > 0 else f"{percent(after.hit_rate)} read once fixed"
    bars = [*[Bar("Now", before.usage)] * (not repair.before.rejected), Bar("Fixed", after.usage)]
    return Entry(title, cost, rows, bars, _diff(repair) if with_quotes else ())


def _steps(repair: Optimisation, with_quotes: bool) -> list[str]:
    if with_quotes:
        return list(map(words, (*repair.changes, *repair.notes)))
    steps = Counter(_STEPS.get(each.kind, "Make another change") for each in repair.changes)
    return [f"{step} ({times:,} times)." if times > 1 else f"{step}." for step, times in steps.items()]


def _diff(repair: Optimisation) -> Sequence[DiffLine]:
    lines = preview(repair.before.layout, repair.layout)
    rest = len(lines) - _MOST_DIFF_LINES
    return [*lines[:_MOST_DIFF_LINES], DiffLine("@", plural(rest, "more line"))] if rest > 0 else lines


def closing_notes(with_quotes: bool) -> Iterator[str]:
    yield ABOUT_CACHING
    quotes = "quotes the prompts" if with_quotes else "quotes no prompt text"
    yield f"A figure with ≈ is an estimate. This report {quotes}. {SIGNATURE}"
