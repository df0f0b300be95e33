"""The words and the JSON for the line of the user's program that is at fault."""

from typing import TypedDict

from workbench.core.source_line import SourceLines
from workbench.report.results import SourceResult

_MOST_NAMED = 4
HOW_TO_POINT_CLIENTS = (
    "no call of the program reached Prompt Workbench. The SDKs of Anthropic, OpenAI and Google read their base URL"
    " from ANTHROPIC_BASE_URL, OPENAI_BASE_URL and GOOGLE_GEMINI_BASE_URL, which were set. If your code or its settings"
    " give a base URL, remove it or take it from those variables. Give any other client their value as its base URL"
)


def after_one_call(run_twice: str) -> str:
    return f"One call cannot miss. {run_twice}, or have the program make calls for two users."


def marker_was_sent(marker: str, shown_by: str) -> str:
    return f"The line {marker} was sent as text. Your code must cut the prompt there, as {shown_by} showed."


class SourceFields(TypedDict):
    source: SourceResult | None
    other_sources: list[SourceResult]


def source_sentence(lines: SourceLines) -> str:
    if not lines:
        return "Its text was not found in the program's files."
    return f"Several places have this text: {source_places(lines)}." if lines[1:] else f"It comes from {lines[0]}."


def source_places(lines: SourceLines) -> str:
    more = f" and {len(lines) - _MOST_NAMED:,} more" if len(lines) > _MOST_NAMED else ""
    return ", ".join(map(str, lines[:_MOST_NAMED])) + more


def source_results(lines: SourceLines | None) -> SourceFields:
    found = [SourceResult(*each) for each in lines or ()]
    return {"source": found[0] if found else None, "other_sources": found[1:]}
