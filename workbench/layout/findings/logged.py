"""Gives a learned layout the causes that Traffic found in its calls, where its next call does not show them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from workbench.core.block import Section
from workbench.core.cause import Cause
from workbench.core.layout import Layout, LoggedMiss, Rate
from workbench.core.remark import Remark
from workbench.diagnose import Diagnosis
from workbench.diagnose.loss import NOTABLE_TOKENS
from workbench.layout.findings.finding import Explanation, Finding, FindingKind, Fix, FixKind
from workbench.layout.findings.pricing import priced
from workbench.layout.inspection import Inspection, block_title
from workbench.layout.next_call import ChangeSource
from workbench.layout.next_call.turns import last_turn
from workbench.layout.optimise import Optimisation
from workbench.layout.workload.misses import missed_again

_EDITS = (Cause.TEXT_EDIT, Cause.VOLATILE_VALUE)


def with_logged_causes(
    inspection: Inspection, found: Sequence[Finding], best: Callable[[], Optimisation]
) -> list[Finding]:
    """Adds a finding for each cause that none of `found` names or mends. `best` gives the whole repair."""
    layout, estimator, found = inspection.layout, inspection.estimator, list(found)
    for miss in layout.workload.misses if layout.workload and not inspection.rejected else ():
        diagnosis = missed_again(estimator, layout, miss)
        if not diagnosis or any(each.diagnosis.cause is diagnosis.cause for each in found):
            continue
        # The next call stands in for a tool that comes and goes by rewording it.
        edits = [at for at, each in enumerate(found) if each.diagnosis.cause is Cause.TOOL_EDIT]
        if diagnosis.cause is Cause.TOOL_SET and edits and not found[edits[0]].variables:
            found[edits[0]] = replace(found[edits[0]], diagnosis=diagnosis)
            continue
        blaming = [each for each in found if each.problem.kind is FindingKind.CHANGES_AHEAD]
        fixes = [fix.layout for each in blaming for fix in (each.fix, each.other_fix) if fix]
        if any(not missed_again(estimator, each, miss) for each in fixes):
            continue
        finding, repair = _with_variables(inspection, _finding(layout, miss, diagnosis)), best()
        if repair.changes and not missed_again(estimator, repair.layout, miss):
            finding = replace(finding, fix=Fix(Remark(FixKind.OPTIMISE), repair.layout, repair.changes))
        found.append(priced(inspection, finding))
    return found


def _finding(layout: Layout, miss: LoggedMiss, diagnosis: Diagnosis) -> Finding:
    """A finding states the loss of one conversation or one call, so the log's total is divided among them."""
    assert layout.workload
    calls = len(layout.workload.calls)
    conversations = calls / layout.workload.turns
    rate, among = (Rate.CONVERSATION, conversations) if miss.calls <= conversations < calls else (Rate.CALL, calls)
    scale = miss.lost_in_all / miss.lost_tokens / among
    average = replace(
        diagnosis,
        lost_tokens=round(scale * (diagnosis.lost_tokens or 0)),
        lost_cost=diagnosis.lost_cost and scale * diagnosis.lost_cost,
    )
    key, seen = (
        f"missed:{diagnosis.cause}",
        Remark(Explanation.SEEN_IN_LOG, found=diagnosis, calls=miss.calls, of=calls),
    )
    problem, index = Remark(FindingKind.MISSED_IN_LOG, found=diagnosis), _block_like(layout, diagnosis)
    return Finding(
        key, average, problem, index=index, rate=rate, explanations=(seen,), dismissed=key in layout.dismissed
    )


def _with_variables(inspection: Inspection, finding: Finding) -> Finding:
    """Names the variables of a wrapper that stand ahead of its fixed text, which says more than a message's number."""
    layout, index, found = inspection.layout, finding.index, finding.diagnosis
    if index is None or found.cause not in _EDITS or found.shared_behind < NOTABLE_TOKENS:
        return finding
    size, sources = len(layout.outline.blocks[index].text or ""), dict[str, ChangeSource]()
    for each in inspection.sources_in.get(index, ()):
        if (variable := layout.variable(each.name)) and each.span and size - each.span[1] >= NOTABLE_TOKENS:
            sources.setdefault(each.name, replace(each, rate=variable.rate))
    titled = tuple((each, block_title(layout, index)) for each in sources.values())
    section = layout.outline.blocks[index].section
    problem = Remark(FindingKind.CHANGES_AHEAD, sources=titled, section=section, tokens=found.shared_behind)
    return replace(finding, problem=problem, sources=tuple(sources.values())) if sources else finding


def _block_like(layout: Layout, diagnosis: Diagnosis) -> int | None:
    """A logged call has other turns than the layout's example, so a place among them is shown in the last turn."""
    if diagnosis.index is None or diagnosis.index < layout.outline.section(Section.MESSAGES).start:
        return diagnosis.index
    return next(iter(last_turn(layout.outline)), None)
