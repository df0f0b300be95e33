"""Findings on where the breakpoints are, and are not."""

from collections.abc import Iterator
from dataclasses import replace

from workbench.analysis.expense import dollars, usage_after, weight
from workbench.analysis.findings.finding import Finding, Fix, Severity
from workbench.analysis.findings.stakes import NOTABLE, Stakes, priced
from workbench.analysis.inspection import BreakpointReport, Standing
from workbench.analysis.next_call import Basis
from workbench.analysis.optimise.placement import MODE_PATH
from workbench.analysis.retention import set_retention
from workbench.cache.breakpoints import is_explicit_mode
from workbench.cache.prompt import Origin
from workbench.core.block import Section
from workbench.core.cause import Cause
from workbench.core.figures import estimate
from workbench.core.layout import Rate, Retention
from workbench.core.rules import Matching


def caching_off(stakes: Stakes) -> Iterator[Finding]:
    """The request asks for no caching."""
    boundary, rules = stakes.inspection.boundary, stakes.rules
    stable = stakes.ahead(boundary.source)
    if stakes.prompt.stores or stakes.prompt.held or stable < max(rules.minimum, NOTABLE):
        return
    index = max(0, boundary.index - 1)
    path, title = stakes.layout.outline.path(index), "There is no breakpoint, so nothing is cached"
    fix = stakes.placing_fix("Add a breakpoint")
    if rules.implicit and is_explicit_mode(stakes.prompt.outline):
        path, title = MODE_PATH, "Explicit mode with no breakpoint caches nothing"
    elif rules.matching is not Matching.BREAKPOINTS:
        title, fix = "Caching is switched off", Fix("Switch it on", set_retention(stakes.layout, Retention.SHORT))
    amount = stakes.loss(stable)
    severity = Severity.ADVICE if stakes.layout.retention is Retention.NONE else Severity.COSTS
    detail = f"{estimate(stable)} stable tokens are paid for in full on every call{priced(amount)}"
    yield Finding("no-breakpoint", Cause.NO_BREAKPOINT, severity, title, detail, index, path, amount, fix)


def unread_prefix(stakes: Stakes) -> Iterator[Finding]:
    """Text ahead of the cache boundary is not read, or text behind it is written."""
    inspection = stakes.inspection
    if stakes.rules.matching is not Matching.BREAKPOINTS or not stakes.prompt.stores:
        return
    stable = min(stakes.ahead(inspection.boundary.source), stakes.rules.max_cached or stakes.prompt.tokens)
    unread = max(0, stable - (inspection.usage.read or 0)) if stable >= stakes.rules.minimum else 0
    wasted = [each for each in inspection.breakpoints if each.standing is Standing.NEVER_READ]
    if wasted and wasted[-1].point.index < inspection.boundary.index:
        yield from _out_of_reach(stakes, wasted[-1], unread)
    elif wasted and unread >= NOTABLE:
        yield _on_changing(
            stakes, next(each for each in wasted if each.point.index >= inspection.boundary.index), unread
        )
    elif wasted and (inspection.usage.write or 0) >= NOTABLE:
        yield _wasted_write(stakes, wasted[-1])
    elif stakes.is_worth_a_breakpoint(unread) and (fix := stakes.placing_fix("Add a breakpoint after them")):
        amount, index = stakes.loss(unread), inspection.boundary.index - 1
        title = f"{estimate(unread)} stable tokens come after the last breakpoint"
        detail = f"They are paid for in full on every call{priced(amount)}"
        path = stakes.layout.outline.path(index)
        yield Finding("uncovered", Cause.NO_BREAKPOINT, Severity.COSTS, title, detail, index, path, amount, fix)


def _at(stakes: Stakes, report: BreakpointReport, finding: Finding) -> Finding:
    point = report.point
    return replace(finding, index=point.index, path=point.path or stakes.layout.outline.path(point.index))


def _out_of_reach(stakes: Stakes, report: BreakpointReport, unread: int) -> Iterator[Finding]:
    if unread < NOTABLE:
        return
    added = len(stakes.inspection.call.second.blocks) - len(stakes.layout.ids)
    why = f"A turn adds {added:,} blocks, and a breakpoint looks back over only {stakes.rules.lookback}."
    if stakes.rules.implicit:
        why = "In explicit mode an entry is found only where there is still a breakpoint."
    amount = stakes.loss(unread, written=unread)
    detail = f"{why} {estimate(unread)} tokens are written again on every call{priced(amount)}"
    fix = stakes.placing_fix("Keep a breakpoint on the turn before")
    title = "The last call's entry is out of the next one's reach"
    yield _at(
        stakes, report, Finding("lookback", Cause.LOOKBACK, Severity.COSTS, title, detail, dollars=amount, fix=fix)
    )


def _on_changing(stakes: Stakes, report: BreakpointReport, unread: int) -> Finding:
    source, outline = stakes.inspection.boundary.source, stakes.layout.outline
    amount = stakes.loss(unread, written=stakes.inspection.usage.write or 0)
    title = f"{report.name.capitalize()} comes after {source.name if source else 'text that changes'}"
    detail = f"Its entry is never read, so {estimate(unread)} stable tokens are written on every call{priced(amount)}"
    fix = stakes.placing_fix("Move the breakpoint up" if report.point.path else "Mark the end of the fixed text")
    finding = Finding(
        "on-changing", Cause.BREAKPOINT_ON_CHANGING_BLOCK, Severity.COSTS, title, detail, dollars=amount, fix=fix
    )
    if source and source.kind and stakes.ahead(source) - stakes.prompt.tokens_before(source.index) >= NOTABLE:
        path = source.path or outline.text_path(source.index)
        return replace(finding, key=source.key, cause=Cause.VOLATILE_VALUE, index=source.index, path=path)
    if report.point.origin is Origin.IMPLICIT and outline.request.body.get("instructions"):
        detail = f"The only breakpoint is the implicit one, after the input, and instructions can take none. {detail}"
        title, index = "Fixed instructions with a changing input are never read", outline.section(Section.SYSTEM).start
        return replace(finding, title=title, detail=detail, index=index, path=("instructions",))
    return _at(stakes, report, finding)


def _wasted_write(stakes: Stakes, report: BreakpointReport) -> Finding:
    usage = stakes.inspection.usage
    amount = stakes.loss(0, written=usage.write or 0)
    excess = weight(usage, stakes.ratio) - (usage.input or 0)
    cause, title = Cause.BREAKPOINT_ON_CHANGING_BLOCK, f"{report.name.capitalize()} is written and never read"
    if excess > 0:
        cause, title, amount = (
            Cause.WASTED_WRITE,
            "Caching costs more than it saves",
            dollars(stakes.inspection, excess),
        )
    detail = f"{estimate(usage.write)} tokens that no call reads are written at the dearer price{priced(amount)}"
    severity = Severity.COSTS if stakes.ratio.write > 1 else Severity.ADVICE
    fix = stakes.placing_fix("Stop writing them")
    return _at(stakes, report, Finding("wasted-write", cause, severity, title, detail, dollars=amount, fix=fix))


def slower_boundaries(stakes: Stakes) -> Iterator[Finding]:
    """A new conversation, user or day loses what it shares with the last, for want of a breakpoint."""
    inspection = stakes.inspection
    if stakes.rules.matching is not Matching.BREAKPOINTS or not inspection.usage.read:
        return
    for boundary in inspection.boundaries[: inspection.boundaries.index(inspection.boundary)]:
        source, shared = boundary.source, stakes.ahead(boundary.source)
        if source is None or shared < stakes.rules.minimum or stakes.behind(source) >= NOTABLE:
            continue
        usage = usage_after(inspection, boundary.rate)
        if (unread := min(shared, inspection.usage.read) - (usage.read or 0)) < NOTABLE:
            continue
        amount = stakes.loss(unread, boundary.rate, unread)
        title = f"No breakpoint stands ahead of {source.name}, which changes {boundary.rate.label}"
        detail = f"{estimate(unread)} stable tokens are written again each time{priced(amount)}"
        fix = Fix("Add one", stakes.optimised.layout) if stakes.optimised.changes else None
        severity = Severity.ADVICE if boundary.rate is Rate.DAY else Severity.COSTS
        key, path = f"on-changing:{boundary.rate}", stakes.layout.outline.path(source.index)
        yield Finding(key, Cause.BREAKPOINT_ON_CHANGING_BLOCK, severity, title, detail, source.index, path, amount, fix)


def long_question(stakes: Stakes) -> Iterator[Finding]:
    """A document ahead of the question is only assumed to change with it."""
    asked = [each.index for each in stakes.inspection.call.sources if each.basis is Basis.QUESTION]
    sizes = stakes.inspection.tokens
    long = [index for index in asked[:-1] if sizes[index] >= max(stakes.rules.minimum, 4 * NOTABLE)]
    if long:
        layout, index = stakes.layout, long[-1]
        fix = Fix(
            "It is the same on every call", layout.with_note(index, replace(layout.note(index), changes=Rate.NEVER))
        )
        title = f"{estimate(sizes[index])} tokens ahead of the question are taken to be new on every call"
        detail = "If they stay the same, say so, and they can be cached."
        yield Finding(
            "long-question", Cause.TEXT_EDIT, Severity.ADVICE, title, detail, index, layout.outline.path(index), fix=fix
        )
