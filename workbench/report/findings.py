"""The words for a finding, and the JSON of `workbench inspect` and `workbench fix`."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from workbench.cache.prices import Cost, token_cost
from workbench.core.figures import estimate, excerpt, per_month, per_thousand, percent, shortened
from workbench.core.layout import Layout
from workbench.core.tree import pointer
from workbench.core.usage import Usage
from workbench.layout.findings import Finding, Saving, Severity, remaining
from workbench.layout.fingerprints import fingerprints
from workbench.layout.inspection import Inspection
from workbench.layout.optimise import Optimisation, changes_role
from workbench.layout.questions import Question
from workbench.layout.workload import WorkloadCost
from workbench.report import results
from workbench.report.inspection import headline
from workbench.report.preview import preview, saving_sentence
from workbench.report.quoting import when
from workbench.report.sentences import words
from workbench.report.source_lines import source_results

_EXAMPLES, _LONGEST_EXAMPLE, _LONGEST_EXCERPT = 3, 200, 80


class Review(NamedTuple):
    name: str
    inspection: Inspection
    findings: Sequence[Finding]
    notes: Sequence[str] = ()
    """These sentences say what the calls showed besides."""


def typical_call(inspection: Inspection, replayed: WorkloadCost) -> tuple[Usage, Cost | None]:
    """Returns the usage and the cost of a typical logged call or, where there is no log, of the next call."""
    if not replayed.from_log:
        return inspection.usage, inspection.cost
    typical = replayed.typical
    return typical.usage, token_cost(typical.usage, typical.prompt.rules, typical.prompt.request)


def asked_about(layout: Layout, question: Question) -> str:
    return excerpt((layout.outline.blocks[question.index].text or "")[slice(*question.spans[0])], _LONGEST_EXCERPT)


def examples_of(values: Sequence[str]) -> list[str]:
    return [shortened(each, _LONGEST_EXAMPLE) for each in values[:_EXAMPLES]]


def saving_of(result: Optimisation) -> Saving:
    return Saving(result.cost_before, result.cost_after, result.layout.workload is None)


def loss_sentence(finding: Finding) -> str:
    """Says how many tokens a finding loses and how often, or returns nothing if it loses none."""
    if not (lost := finding.diagnosis.lost_tokens):
        return ""
    fate = f"{'written to the cache' if finding.written else 'paid for'} again {when(finding.rate)}"
    guess = f"If {'they change' if finding.sources[1:] else 'it changes'}, " if finding.is_guess else ""
    price = f", which costs {per_thousand(finding.dollars / 1000)}" if finding.dollars and not finding.saving else ""
    return f"{guess}{estimate(lost)} tokens are {fate}{price}."


def detail(finding: Finding) -> str:
    """Says what a finding loses, and whatever else there is to know. Its title is the words of its problem."""
    sentences = list(map(words, finding.explanations))
    if lost := loss_sentence(finding):
        sentences.insert(0, lost)
    if finding.saving and (finding.severity is Severity.COSTS or finding.saving.before.from_log):
        sentences.append(saving_sentence(finding.saving))
    if finding.other_saving:
        saved = f", and save {per_month(amount)}" if (amount := finding.other_saving.per_month) else ""
        read = percent(finding.other_saving.after.hit_rate)
        sentences.append(f"Giving the value once at the end, and naming it in the text, would read {read}{saved}.")
    if finding.fix and any(map(changes_role, finding.fix.changes)):
        sentences.append("The fix turns system text into user text.")
    return " ".join(sentences)


def inspect_result(review: Review) -> results.InspectResult:
    inspection, replayed = review.inspection, review.inspection.replayed
    outline, workload, (usage, cost) = inspection.prompt.outline, replayed.workload, typical_call(inspection, replayed)

    def at(index: int) -> str | None:
        return pointer(outline.path(index)) if index < len(outline.blocks) else None

    return results.InspectResult(
        name=review.name,
        message=headline(inspection, replayed),
        certain=inspection.certain,
        dialect=str(outline.request.dialect),
        provider=inspection.rules.provider,
        model=inspection.rules.model or None,
        predicted=results.counts_of(usage),
        cost=cost.input if cost else None,
        cost_without_cache=cost.without_cache if cost else None,
        doubts=list(map(words, inspection.doubts)),
        findings=_findings(review.findings),
        assumptions=[
            results.AssumptionResult(each.key, words(each.remark))
            for each in inspection.assumptions
            if not each.dismissed
        ],
        boundaries=[results.BoundaryResult(each.rate, at(each.block)) for each in inspection.boundaries],
        breakpoints=[
            results.BreakpointResult(at(point.index), point.origin, point.lifetime.name, tokens, status)
            for _, point, tokens, status in inspection.breakpoints
        ],
        fingerprints={each.label: each.value for each in fingerprints(inspection.prompt)},
        blocks=[
            results.BlockResult(at(index), inspection.tokens[index], block.kind, inspection.fate(index))
            for index, block in enumerate(outline.blocks)
        ],
        questions=[
            results.QuestionResult(each.key, words(each.remark), at(each.index), asked_about(inspection.layout, each))
            for each in inspection.questions
        ],
        variables=[
            results.VariableResult(
                each.name, each.rate, each.evidence, examples_of(each.examples), each.values_seen, at(each.index)
            )
            for each in inspection.variables
        ],
        workload=results.WorkloadResult(
            replayed.calls if replayed.from_log else None,
            *(workload.calls_per_day, workload.users, workload.turns, replayed.hit_rate, replayed.per_month),
        ),
        notes=list(review.notes),
        prompts=[],
    )


def fix_result(
    name: str, result: Optimisation, steps: Iterable[tuple[str, str]] = (), text: str | None = None
) -> results.FixResult:
    before, after = _predicted(result.before, result.cost_before), _predicted(result.after, result.cost_after)
    return results.FixResult(
        name=name,
        certain=result.after.certain and result.before.certain,
        changes=[results.ChangeResult(words(each), changes_role(each)) for each in result.changes],
        notes=list(map(words, result.notes)),
        before=before,
        after=after,
        saving_per_1000_calls=result.saving,
        saving_per_month=saving_of(result).per_month,
        diff=[line.kind + line.text for line in preview(result.before.layout, result.layout)],
        findings=_findings(remaining(result)),
        prompts=[],
        request=result.after.call.first.request.body,
        steps=[results.StepResult(*each) for each in steps],
        text=text,
    )


def _predicted(inspection: Inspection, replayed: WorkloadCost) -> results.PredictedCall:
    usage, cost = typical_call(inspection, replayed)
    price = cost.input if cost and not inspection.rejected else None
    return results.PredictedCall(results.counts_of(usage), price, replayed.hit_rate, replayed.per_month)


def _findings(findings: Sequence[Finding]) -> list[results.FindingResult]:
    return [
        results.FindingResult(
            cause=each.diagnosis.cause,
            pointer=each.diagnosis.pointer,
            offset=each.diagnosis.offset,
            message=f"{words(each.problem)}. {detail(each)}",
            severity=each.severity,
            lost_tokens=each.diagnosis.lost_tokens,
            cost_per_1000_calls=each.dollars,
            key=each.key,
            fix=words(each.fix.label) if each.fix else None,
            saving_per_month=each.saving.per_month if each.saving else None,
            variables=list(each.variables),
            other_fix=words(each.other_fix.label) if each.other_fix else None,
            **source_results(each.source_lines),
        )
        for each in findings
        if not each.dismissed
    ]
