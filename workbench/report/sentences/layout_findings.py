"""The titles of findings, the sentences that explain them, and the labels of their fixes."""

from collections.abc import Sequence

from workbench.core.block import Section
from workbench.core.figures import capitalised, estimate, plural
from workbench.layout.findings.finding import Explanation, FindingKind, FixKind
from workbench.layout.inspection import BreakpointReport
from workbench.layout.next_call import ChangeBasis, ChangeSource
from workbench.report.causes import remedy, what_and_where
from workbench.report.inspection import breakpoint_name, per_thousand_calls, source_name
from workbench.report.sentences import Sentences

_MOST_NAMED = 5
_EVERY_TOOL = "Send every tool to everyone"
_ALLOWED_TOOLS = f"{_EVERY_TOOL}, and narrow the choice with tool_choice of the type allowed_tools."
_TOOL_ADVICE = {
    "openai": _ALLOWED_TOOLS,
    "azure": _ALLOWED_TOOLS,
    "gemini": f"{_EVERY_TOOL}, and narrow the choice with allowedFunctionNames (allowed_tools in Interactions).",
    "anthropic": f"{_EVERY_TOOL}, or keep those that vary out of the prefix with defer_loading.",
}
_TIDY_UPS = {
    "date-only": "Keep only the date of each clock",
    "references": "Refer to woven values by name",
    "sort-tools": "Sort the tools by name",
    "line-ends": "Turn line ends into LF",
    "trailing-spaces": "Remove trailing spaces",
    "unicode": "Normalise Unicode (NFC)",
}


def _changes_ahead(sources: Sequence[tuple[ChangeSource, str]], section: Section, tokens: int) -> str:
    """Each source comes with the title of its block."""
    stable, (source, title) = f"{estimate(tokens)} stable tokens", sources[0]
    if source.basis is ChangeBasis.CACHE_KEY:
        return f"A cache key that looks new on every call would hide {stable}"
    if source.basis is ChangeBasis.TOOL_ORDER:
        return f"The tools come in another order {source.rate.label}, ahead of {stable}"
    if sources[1:]:
        names = [_name(*each) for each in sources]
        names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED} more"] if names[_MOST_NAMED + 1 :] else names[_MOST_NAMED:]
        return capitalised(f"{', '.join(names[:-1])} and {names[-1]} stand ahead of {stable}")
    if source.basis is not ChangeBasis.MARKED:
        return capitalised(
            f"{_name(source, title) if source.is_guess else source_name(source)} stands ahead of {stable}"
        )
    if section is Section.TOOLS:
        return f"Tools that change {source.rate.label} stand ahead of {stable}"
    return f"“{title}” changes {source.rate.label}, ahead of {stable}"


def _name(source: ChangeSource, title: str) -> str:
    if source.is_guess:
        return f"what looks like a {source.kind}"
    return f"“{source.name if source.basis is ChangeBasis.VARIABLE else title}”"


def _after_change(breakpoint: BreakpointReport, source: ChangeSource | None) -> str:
    return f"{breakpoint_name(breakpoint)} comes after {source_name(source) if source else 'text that changes'}"


SENTENCES: Sentences = {
    FindingKind.REJECTED: "{why:capitalised}",
    FindingKind.CHANGES_AHEAD: _changes_ahead,
    FindingKind.BREAKPOINT_AFTER_CHANGE: _after_change,
    FindingKind.NO_BREAKPOINT_AHEAD: lambda source: f"No breakpoint stands just ahead of {source_name(source)}",
    FindingKind.NOT_CACHED: "The request {why}, so nothing is cached",
    FindingKind.PAST_LAST_BREAKPOINT: "Stable text comes after the last breakpoint",
    FindingKind.OUT_OF_REACH: "The last call's entry is out of the next one's reach",
    FindingKind.SHORT_BREAKPOINT: lambda breakpoint, minimum: (
        f"{breakpoint_name(breakpoint)} is {estimate(minimum - breakpoint.tokens)} tokens below the minimum"
    ),
    FindingKind.SHORT_PROMPT: "The stable text is {missing:estimate} tokens below the minimum",
    FindingKind.WASTED_WRITE: lambda breakpoint: f"{breakpoint_name(breakpoint)} is never read",
    FindingKind.IGNORED_MARKERS: lambda markers: (
        f"{plural(markers, 'marker')} {'has' if markers == 1 else 'have'} no effect"
    ),
    FindingKind.LONG_QUESTION: "{tokens:estimate} tokens ahead of the question are taken to be new on every call",
    FindingKind.COULD_COST_LESS: "Another layout would serve these calls for less",
    FindingKind.MISSED_IN_LOG: lambda found: what_and_where(found, with_quotes=False),
    Explanation.SEEN_IN_LOG: lambda found, calls, of: (
        f"That is an average: {calls:,} of the {plural(of, 'call')} missed for this reason. {remedy(found)}"
    ),
    Explanation.WOULD_BE_REFUSED: "The provider would refuse the request.",
    Explanation.FREE_BELOW_MINIMUM: "That costs nothing until the prompt reaches {minimum:count} tokens.",
    Explanation.NOT_WORTH_MOVING: "Moving it would save no more than it costs.",
    Explanation.TOOL_HOLDS_VALUE: (
        "Tools come first in the prefix: keep the definition fixed, and give the value in the last turn."
    ),
    Explanation.TOOLS_VARY: lambda provider: _TOOL_ADVICE.get(
        provider, f"{_EVERY_TOOL}, and refuse calls that a user may not make."
    ),
    Explanation.REASON: "{why:capitalised}.",
    Explanation.WRITTEN_FOR_NOTHING: lambda tokens, cost: (
        f"{estimate(tokens)} tokens are written for nothing on every call{per_thousand_calls(cost and 1000 * cost)}."
    ),
    Explanation.MAY_GROW: "If a conversation goes on from here, say that it grows.",
    Explanation.MAY_BE_FIXED: "If they stay the same, say so or put a breakpoint after them, and they can be cached.",
    FixKind.REPAIR_BREAKPOINTS: "Repair the breakpoints",
    FixKind.REMOVE_SETTING: "Remove {path:place}",
    FixKind.REMOVE_IGNORED: "Remove what is ignored",
    FixKind.SWITCH_ON: "Switch it on",
    FixKind.ADD_BREAKPOINT: "Add a breakpoint",
    FixKind.MOVE_BREAKPOINT_UP: "Move the breakpoint up",
    FixKind.MARK_TURN_BEFORE: "Keep a breakpoint on the turn before",
    FixKind.CACHE_MORE: "Cache a longer prefix",
    FixKind.STOP_WRITING: "Stop writing them",
    FixKind.SPLIT_OFF: "Split off what changes and cache the rest",
    FixKind.STEADY_CACHE_KEY: "Keep the key the same",
    FixKind.STEADY_TOOLS: "Keep the tools in one order",
    FixKind.REFER: "Refer to it by name, and give its value once at the end",
    FixKind.MOVE_TOOL: "Move it behind the other tools",
    FixKind.MOVE_SEVERAL: "Move them below the stable text",
    FixKind.MOVE_INTO_TURN: "Move it into the user's turn",
    FixKind.MOVE_BELOW_TEXT: "Move it below the stable text",
    FixKind.MOVE_BELOW_BREAKPOINT: lambda is_new: f"Move it below {'a new' if is_new else 'the'} breakpoint",
    FixKind.OPTIMISE: "Optimise the whole layout",
    FixKind.DECLARE_FIXED: "They are the same on every call",
    FixKind.TIDY: lambda name: _TIDY_UPS[name],
}
