"""Findings on what the provider refuses, ignores or finds too short."""

from collections.abc import Iterator

from workbench.analysis.findings.finding import Finding, Fix, Severity
from workbench.analysis.findings.stakes import Stakes, priced
from workbench.analysis.inspection import Standing
from workbench.analysis.optimise.repairs import repair_breakpoints
from workbench.cache.prompt import Origin, Rejection
from workbench.core.cause import Cause
from workbench.core.figures import estimate, plural
from workbench.core.rules import Matching
from workbench.core.tree import drop, place
from workbench.dialects.base import is_cache_point
from workbench.dialects.markers import clear_marker
from workbench.dialects.text_edits import set_body

# Removing any other setting would take content with it.
_REMOVABLE = ("temperature", "top_p", "top_k", "stream", "prompt_cache_options")


def rejections(stakes: Stakes) -> Iterator[Finding]:
    repair_breakpoints(repaired := stakes.draft())
    for each in stakes.prompt.rejections:
        fix = Fix("Repair the breakpoints", repaired.layout) if repaired.changes else None
        yield Finding(
            key=f"rejected:{each.cause}:{each.path[-1] if each.path else ''}",
            cause=each.cause,
            severity=Severity.REJECTED,
            title=each.message,
            detail="The provider would refuse the request.",
            index=each.index,
            path=each.path,
            fix=fix if each.cause is Cause.INVALID_BREAKPOINT else _without_setting(stakes, each),
        )


def _without_setting(stakes: Stakes, rejection: Rejection) -> Fix | None:
    if rejection.path[0] not in _REMOVABLE:
        return None
    body = drop(stakes.layout.request.body, rejection.path)
    return Fix(f"Remove {place(rejection.path)}", set_body(stakes.layout, body))


def too_short(stakes: Stakes) -> Iterator[Finding]:
    inspection, minimum = stakes.inspection, stakes.rules.minimum
    asked = [each for each in inspection.breakpoints if each.point.writes and each.point.origin is not Origin.IMPLICIT]
    short = [each for each in asked if each.standing is Standing.BELOW_MINIMUM]
    if short and len(short) == len(asked) and not inspection.usage.read:
        last = short[-1]
        amount = stakes.loss(min(last.tokens, stakes.ahead(inspection.boundary.source)))
        title = f"{last.name.capitalize()} is {estimate(minimum - last.tokens)} tokens below the minimum"
        detail = (
            f"It closes {estimate(last.tokens)} tokens and {stakes.rules.model} caches from {minimum:,}, "
            f"so they are paid for in full with no error{priced(amount)}"
        )
        reaches = stakes.optimised.after.usage.read
        fix = Fix("Cache a longer prefix", stakes.optimised.layout) if reaches else None
        point = last.point
        yield Finding(
            "below-minimum", Cause.BELOW_MINIMUM, Severity.COSTS, title, detail, point.index, point.path, amount, fix
        )
        return
    source = inspection.boundary.source
    stable = stakes.ahead(source) + (stakes.behind(source) if source else 0)
    if 0 < stable < minimum and not inspection.usage.read:
        title = f"The stable text is {estimate(minimum - stable)} tokens below the minimum"
        detail = f"There are {estimate(stable)} stable tokens, and caching starts at {minimum:,}."
        index = max(0, inspection.boundary.index - 1)
        path = stakes.layout.outline.path(index)
        yield Finding("below-minimum", Cause.BELOW_MINIMUM, Severity.ADVICE, title, detail, index, path)


def ignored_markers(stakes: Stakes) -> Iterator[Finding]:
    inspection, blocks = stakes.inspection, stakes.layout.outline.blocks
    ignored = [each.point for each in inspection.breakpoints if each.standing is Standing.IGNORED]
    writing = {point.index for point in stakes.prompt.breakpoints if point.writes and point.origin is Origin.EXPLICIT}
    if not ignored:
        return
    key = ignored[0].path[-1] if ignored[0].path else ""
    surplus = stakes.rules.matching is Matching.BREAKPOINTS and key in stakes.rules.marker_keys
    if surplus and inspection.call.grows:
        return
    layout = stakes.layout
    for point in ignored:
        if point.index not in writing and not is_cache_point(blocks[point.index].value):
            layout = clear_marker(layout, point.index)
    why = f"Only the latest {stakes.rules.max_breakpoints} breakpoints are written."
    why = why if surplus else f"{stakes.rules.model or 'This model'} takes no notice of {key} here."
    title = f"{plural(len(ignored), 'marker')} {'has' if len(ignored) == 1 else 'have'} no effect"
    fix = Fix("Remove what is ignored", layout) if layout is not stakes.layout else None
    yield Finding(
        "ignored", Cause.INVALID_BREAKPOINT, Severity.ADVICE, title, why, ignored[0].index, ignored[0].path, fix=fix
    )
