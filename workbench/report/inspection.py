"""The words for an inspection: its headline, and the lines that are drawn through its blocks."""

from typing import TYPE_CHECKING

from workbench.cache.prompt import Origin
from workbench.core import figures
from workbench.core.layout import Evidence, Layout, Rate
from workbench.core.rules import UNKNOWN_HOST
from workbench.core.usage import Usage
from workbench.layout.inspection import Boundary, BreakpointReport, BreakpointStatus, Inspection, VariableReport
from workbench.layout.next_call import ChangeBasis, ChangeSource
from workbench.report.quoting import when
from workbench.report.sentences import words

if TYPE_CHECKING:
    from workbench.layout.workload import WorkloadCost
SECOND_REQUEST = "One request or conversation cannot show all that changes. Add a second user's, or a log of calls."
_MOSTLY_MISSES = 0.5


def headline(inspection: Inspection, replayed: "WorkloadCost | None" = None, asking: bool = True) -> str:
    """Says in one sentence what the next call reads, with any doubt in it.

    Given the replay of a learned layout, it speaks of that layout's calls instead. For `asking`, see `is_certain`.
    """
    prompt, rules, usage = inspection.prompt, inspection.rules, inspection.usage
    if inspection.rejected:
        return "The provider would reject this request"
    if not prompt.policy.has_cache:
        return f"{rules.model or 'This model'} has no prompt cache {rules.no_cache_note}".rstrip()
    if prompt.unknown_state and not usage.read:
        return "What the next call reads is unknown, as the server holds part of the prompt"
    if replayed and inspection.layout.is_learned:
        usage = replayed.usage
        parts = [f"{_calls_read(inspection.layout, replayed)} {_share(usage)} from the cache"]
    else:
        condition = _condition(inspection, asking)
        parts = [figures.capitalised(f"{condition}the next call reads {_share(usage)} from the cache")]
        if source := inspection.lasts_until:
            parts.append(f"until {source_name(source)} changes")
    if rules.provider == UNKNOWN_HOST:
        parts.append("if this host caches as assumed")
    elif rules.best_effort and usage.read:
        parts.append("though this provider does not promise a hit")
    if prompt.unknown_state:
        parts.append("not counting what the server holds")
    if inspection.is_near_minimum:
        parts.append("but its fixed text is so near the minimum that this could go either way")
    elif set(inspection.read_doubts) - {*prompt.unknown_state, *prompt.assumptions}:
        parts += [] if rules.best_effort and usage.read else ["though the provider may do otherwise"]
    return ", ".join(parts)


def _share(usage: Usage) -> str:
    return figures.percent(usage.hit_rate) if usage.read else "nothing"


def _calls_read(layout: Layout, replayed: "WorkloadCost") -> str:
    if not replayed.from_log:
        return "Calls like those that it was learned from read"
    learned = replayed.workload.learned or layout
    is_edited = layout.request.body != learned.request.body or layout.tool_order is not learned.tool_order
    return f"These {replayed.calls:,} calls {'would read' if is_edited else 'read'}"


def _condition(inspection: Inspection, asking: bool) -> str:
    """Returns the guess that the headline rests on, as the start of a sentence."""
    source, usage = inspection.boundary.source, inspection.usage
    if source and source.is_guess and inspection.cold.stored and (usage.hit_rate or 0) < _MOSTLY_MISSES:
        return f"if {source.name} changes, "
    return "if nothing else changes, " if usage.read and not inspection.is_certain(asking) else ""


def learned_from(layout: Layout) -> str:
    """Says which calls a layout was learned from, or returns nothing if it was not."""
    if not layout.is_learned or not (workload := layout.workload):
        return ""
    counts = [figures.plural(len({call.conversation for call in workload.calls}), "conversation")] * bool(
        workload.calls
    )
    if any(variable.rate is Rate.USER for variable in layout.variables):
        counts.append(figures.plural(workload.users, "user"))
    return f"Learned from {workload.log or 'the calls'}{': ' if counts else ''}{', '.join(counts)}."


def variable_facts(variable: VariableReport) -> str:
    """Says how often a variable changes, and how that is known."""
    if variable.evidence is Evidence.GUESS:
        return f"looks as if it changes {when(variable.rate)}"
    seen = f", {figures.plural(variable.values_seen, 'value')} seen" if variable.values_seen else ""
    return f"changes {when(variable.rate)}{seen}"


def status_line(inspection: Inspection) -> str:
    """Gives the size, the minimum and the breakpoints in use."""
    parts = [f"{figures.estimate(inspection.prompt.tokens)} tokens", f"minimum {inspection.rules.minimum:,}"]
    if slots := inspection.prompt.policy.breakpoint_slots:
        parts.append(f"{len(inspection.breakpoints)} of {slots} breakpoints")
    return " · ".join(parts)


def source_name(source: ChangeSource) -> str:
    return f"the variable “{source.name}”" if source.basis is ChangeBasis.VARIABLE else source.name


def breakpoint_name(report: BreakpointReport) -> str:
    origin = report.point.origin
    return f"Breakpoint {report.number}" if origin is Origin.EXPLICIT else f"The {origin} breakpoint"


def breakpoint_facts(inspection: Inspection, report: BreakpointReport) -> str:
    return f"{figures.estimate(report.tokens)} tokens · {breakpoint_effect(inspection, report)}"


def breakpoint_effect(inspection: Inspection, report: BreakpointReport) -> str:
    prompt, call, point = inspection.prompt, inspection.call, report.point
    match report.status:
        case BreakpointStatus.REJECTED:
            at_fault = any(each.path == point.path for each in prompt.rejections)
            return "gets the request rejected" if at_fault else "no effect: the request is rejected"
        case BreakpointStatus.IGNORED:
            return words(prompt.policy.why_ignored(point))
        case BreakpointStatus.BELOW_MINIMUM:
            minimum = prompt.rules.minimum
            return f"not cached: {figures.estimate(minimum - report.tokens)} short of the minimum of {minimum:,}"
        case BreakpointStatus.HITS:
            rolls = call.grows and point.index in call.first.final_turn
            return "hits, then moves on to the new turn" if rolls else "hits"
    is_intact = inspection.warm.prompt.keys[call.second_index(point.index)] == prompt.keys[point.index]
    return "written, but the next call does not find it" if is_intact else "written on every call, never read"


def boundaries_to_draw(inspection: Inspection) -> list[Boundary]:
    """Leaves out any boundary below one that changes more often, because the cache is lost by then anyway."""
    drawn: list[Boundary] = []
    for each in inspection.boundaries:
        if not drawn or each.rate.is_faster_than(drawn[-1].rate):
            drawn.append(each)
    return drawn


def boundary_label(inspection: Inspection, boundary: Boundary) -> str:
    if (source := boundary.source) is None:
        ending = "the next turn is added here" if inspection.call.grows else "the next call is the same to the end"
        return f"Cache boundary · {ending}"
    name = f"“{source.name}”" if source.basis is ChangeBasis.VARIABLE else source.name
    if source.rate is not Rate.CALL:
        return f"From here on, the prompt differs {when(source.rate)} · {name}"
    if source.basis is ChangeBasis.QUESTION:
        return "Cache boundary · the question is new on every call"
    return f"Cache boundary · {name} {'may change' if source.is_guess else 'changes'} on every call"
