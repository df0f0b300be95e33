"""The titles of findings, the sentences that explain them, and the labels of their fixes."""

from collections.abc import Sequence

from workbench.core.block import Section
from workbench.core.figures import capitalised, estimate, per_thousand, plural
from workbench.layout.findings.finding import Explanation, FindingKind, FixKind
from workbench.layout.inspection import BreakpointReport
from workbench.layout.next_call import ChangeBasis, ChangeSource
from workbench.report.causes import remedy, what_and_where
from workbench.report.inspection import breakpoint_name, source_name
from workbench.report.quoting import when
from workbench.report.sentences import Sentences

_MOST_NAMED = 5
_EVERY_TOOL = "Send every tool to everyone"
_ALLOWED_TOOLS = f"{_EVERY_TOOL}, and narrow the choice with tool_choice of the type allowed_tools."
_TOOL_ADVICE = {
    "openai": _ALLOWED_TOOLS,
    "azure": _ALLOWED_TOOLS,
    "gemini": f"{_EVERY_TOOL}, and narrow the choice with allowedFunctionNames (allowed_tools in Interactions).",
    "anthropic": f"{_EVERY_TOOL}, or set defer_loading on those that vary.",
}
_TIDY_UPS = {
    "date-only": "Keep only the date of each clock",
    "references": "Refer to values inside sentences by name",
    "sort-tools": "Sort the tools by name",
    "line-ends": "Turn line ends into LF",
    "trailing-spaces": "Remove trailing spaces",
    "unicode": "Normalise Unicode (NFC)",
}


def _changes_ahead(sources: Sequence[tuple[ChangeSource, str]], section: Section, tokens: int) -> str:
    """Each source comes with the title of its block."""
    fixed, (source, title) = f"{estimate(tokens)} tokens of fixed text", sources[0]
    if source.basis is ChangeBasis.CACHE_KEY:
        return "The cache key looks new on every call"
    if source.basis is ChangeBasis.TOOL_ORDER:
        return f"The tools are in another order {when(source.rate)}"
    if sources[1:]:
        names = [_name(*each) for each in sources]
        names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED} more"] if names[_MOST_NAMED + 1 :] else names[_MOST_NAMED:]
        verb = "may change" if any(each.is_guess for each, _ in sources) else "change"
        return capitalised(f"{', '.join(names[:-1])} and {names[-1]} {verb}, and come before {fixed}")
    if source.is_guess:
        return capitalised(f"{_name(source, title)} comes before {fixed}")
    if source.basis is not ChangeBasis.MARKED:
        return capitalised(f"{source_name(source)} changes {when(source.rate)}, and comes before {fixed}")
    if section is Section.TOOLS:
        return f"Some tools change {when(source.rate)}, and come before {fixed}"
    return f"“{title}” changes {when(source.rate)}, and comes before {fixed}"


def _name(source: ChangeSource, title: str) -> str:
    if source.is_guess:
        return f"what looks like a {source.kind}"
    return f"“{source.name if source.basis is ChangeBasis.VARIABLE else title}”"


def _after_change(breakpoint: BreakpointReport, source: ChangeSource | None) -> str:
    verb = "may change" if source and source.is_guess else "changes"
    changing = f"{source_name(source)}, which {verb}" if source else "text that changes"
    return f"{breakpoint_name(breakpoint)} comes after {changing}"


SENTENCES: Sentences = {
    FindingKind.REJECTED: "{why:capitalised}",
    FindingKind.CHANGES_AHEAD: _changes_ahead,
    FindingKind.BREAKPOINT_AFTER_CHANGE: _after_change,
    FindingKind.NO_BREAKPOINT_AHEAD: lambda source: f"The fixed text above {source_name(source)} has no breakpoint",
    FindingKind.NOT_CACHED: "The request {why}, so nothing is cached",
    FindingKind.PAST_LAST_BREAKPOINT: "Some fixed text is not cached, because it comes after the last breakpoint",
    FindingKind.OUT_OF_REACH: "The next call does not find what this one cached",
    FindingKind.SHORT_BREAKPOINT: lambda breakpoint, minimum: (
        f"{breakpoint_name(breakpoint)} is {estimate(minimum - breakpoint.tokens)} tokens below the minimum"
    ),
    FindingKind.SHORT_PROMPT: lambda missing, is_near: (
        f"The fixed text {'may be' if is_near else 'is'} too short to cache, by {estimate(missing)} tokens"
    ),
    FindingKind.WASTED_WRITE: lambda breakpoint: f"{breakpoint_name(breakpoint)} caches text that is never read",
    FindingKind.IGNORED_MARKERS: lambda markers: (
        f"{plural(markers, 'breakpoint')} {'has' if markers == 1 else 'have'} no effect"
    ),
    FindingKind.LONG_QUESTION: "The {tokens:estimate} tokens before the question are assumed to be new on every call",
    FindingKind.COULD_COST_LESS: "These calls would cost less with the prompt laid out another way",
    FindingKind.MISSED_IN_LOG: lambda found: what_and_where(found, with_quotes=False),
    Explanation.SEEN_IN_LOG: lambda found, calls, of: (
        f"That is an average: {calls:,} of the {plural(of, 'call')} missed for this reason. {remedy(found)}"
    ),
    Explanation.WOULD_BE_REFUSED: "The provider would refuse the request.",
    Explanation.FREE_BELOW_MINIMUM: "That costs nothing yet, as a prompt under {minimum:count} tokens is not cached.",
    Explanation.NOT_WORTH_MOVING: "Moving it would save no more than it costs.",
    Explanation.TOOL_HOLDS_VALUE: (
        "The cache reads the tools first. Keep the definition fixed, and give the value in the last message."
    ),
    Explanation.TOOLS_VARY: lambda provider: _TOOL_ADVICE.get(
        provider, f"{_EVERY_TOOL}, and refuse calls that a user may not make."
    ),
    Explanation.REASON: "{why:capitalised}.",
    Explanation.WRITTEN_FOR_NOTHING: lambda tokens, cost: (
        f"Every call writes {estimate(tokens)} tokens to the cache for nothing"
        + (f", which costs {per_thousand(cost)}." if cost else ".")
    ),
    Explanation.MAY_GROW: "That is fine if the next call continues this conversation. If it does, say that it grows.",
    Explanation.MAY_BE_FIXED: "If they stay the same, say so or put a breakpoint after them, and they can be cached.",
    FixKind.REPAIR_BREAKPOINTS: "Repair the breakpoints",
    FixKind.REMOVE_SETTING: "Remove {path:place}",
    FixKind.REMOVE_IGNORED: "Remove what is ignored",
    FixKind.SWITCH_ON: "Switch caching on",
    FixKind.ADD_BREAKPOINT: "Add a breakpoint",
    FixKind.MOVE_BREAKPOINT_UP: "Move the breakpoint up",
    FixKind.MARK_TURN_BEFORE: "Keep a breakpoint on the previous turn",
    FixKind.CACHE_MORE: "Cache more of the prompt",
    FixKind.STOP_WRITING: "Stop caching that text",
    FixKind.SPLIT_OFF: "Split off what changes and cache the rest",
    FixKind.STEADY_CACHE_KEY: "Keep the key the same",
    FixKind.STEADY_TOOLS: "Keep the tools in one order",
    FixKind.REFER: "Refer to it by name, and give its value once at the end",
    FixKind.MOVE_TOOL: "Move it after the other tools",
    FixKind.MOVE_SEVERAL: "Move what changes below the fixed text",
    FixKind.MOVE_INTO_TURN: "Move it into the user's turn",
    FixKind.MOVE_BELOW_TEXT: "Move it below the fixed text",
    FixKind.MOVE_BELOW_BREAKPOINT: lambda is_new: f"Move it below {'a new' if is_new else 'the'} breakpoint",
    FixKind.OPTIMISE: "Optimise the whole layout",
    FixKind.DECLARE_FIXED: "They are the same on every call",
    FixKind.TIDY: lambda name: _TIDY_UPS[name],
}
