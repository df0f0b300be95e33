"""Chooses what the report on a request, a layout or a template says. Its figures are predictions."""

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from typing import NamedTuple

from workbench.core.cause import Cause
from workbench.core.figures import capitalised, estimate, money, per_month, per_thousand, percent, plural
from workbench.core.usage import added
from workbench.layout.findings import Finding, Severity
from workbench.layout.findings.finding import Explanation, FindingKind, FixKind
from workbench.layout.optimise import Optimisation
from workbench.report.causes import remedy, what_happened
from workbench.report.findings import loss_sentence
from workbench.report.quoting import block_name
from workbench.report.sentences import words
from workbench.report.team_report import content
from workbench.report.team_report.content import Bar, Entry, Figure, TeamReport
from workbench.report.workload import ONLY_THE_TEMPLATE, workload_sentence

_SAY_WHAT_TO_DO = (Explanation.TOOL_HOLDS_VALUE, Explanation.TOOLS_VARY, Explanation.SEEN_IN_LOG)
# The words for these remarks hold only numbers and the provider's own terms. Any other may quote the prompt.
_NEVER_QUOTES = frozenset(
    {
        *(FindingKind.NOT_CACHED, FindingKind.PAST_LAST_BREAKPOINT, FindingKind.OUT_OF_REACH),
        *(FindingKind.SHORT_BREAKPOINT, FindingKind.SHORT_PROMPT, FindingKind.WASTED_WRITE),
        *(FindingKind.IGNORED_MARKERS, FindingKind.LONG_QUESTION, FindingKind.COULD_COST_LESS),
        *(FindingKind.MISSED_IN_LOG, FindingKind.REJECTED, Explanation.WOULD_BE_REFUSED, Explanation.MAY_BE_FIXED),
        *(Explanation.FREE_BELOW_MINIMUM, Explanation.NOT_WORTH_MOVING, Explanation.WRITTEN_FOR_NOTHING),
        *_SAY_WHAT_TO_DO,
    }
)
_NEEDS_CODE = "Change the code that sends the prompt too. The command “workbench fix” shows how."
_OPEN_QUESTIONS = "Some text looks as if it may change, and these figures take it to be fixed."
_UNQUOTED_TITLES: Mapping[Enum, str] = {
    FindingKind.BREAKPOINT_AFTER_CHANGE: "A breakpoint comes after text that changes",
    FindingKind.NO_BREAKPOINT_AHEAD: "The fixed text has no breakpoint of its own",
}


class ReviewedPrompt(NamedTuple):
    findings: Sequence[Finding]
    repair: Optimisation
    needs_code: bool = False
    """A patch to the template is not the whole fix."""
    is_text_only: bool = False
    """It comes from a template, which does not show the rest of the request."""


def layouts_report(name: str, prompts: Sequence[ReviewedPrompt], with_quotes: bool) -> TeamReport:
    """Any sentence that could hold a prompt's text needs `with_quotes`. So do the names of prompts and variables."""
    repairs = [each.repair for each in prompts]
    labels = [f"Prompt {number}" for number, _ in enumerate(prompts, 1)] if prompts[1:] else [""]
    problems = [
        _problem(label, each.repair, finding, with_quotes)
        for label, each in zip(labels, prompts, strict=True)
        for finding in each.findings
        if not finding.dismissed
    ]
    fixes = [_fix(label or "The prompt", each, with_quotes) for label, each in zip(labels, prompts, strict=True)]
    models = ", ".join(dict.fromkeys(filter(None, (each.before.rules.model for each in repairs))))
    size = plural(len(prompts), "prompt") if prompts[1:] else f"{estimate(repairs[0].before.prompt.tokens)} tokens"
    has_fix = any(each.changes for each in repairs)
    return TeamReport(
        content.title_for(name),
        " · ".join(filter(None, (size, models, f"predicted for {_calls(repairs)}"))),
        _headline(prompts),
        list(_figures(repairs)),
        None,
        [("What is wrong", problems), ("The fix, and what it saves" if has_fix else "What a call reads", fixes)],
        [*dict.fromkeys(_notes(prompts, with_quotes)), *content.closing_notes(with_quotes)],
    )


def _calls(repairs: Sequence[Optimisation]) -> str:
    if all(each.cost_before.from_log for each in repairs):
        return plural(sum(each.cost_before.calls for each in repairs), "logged call")
    daily = plural(round(repairs[0].cost_before.workload.calls_per_day), "call")
    return f"{daily} a day, as in a log" if _is_measured(repairs[0]) else f"an assumed {daily} a day"


def _hit_rates(repairs: Sequence[Optimisation]) -> tuple[float | None, float | None]:
    """Returns the share that is read now, and once the prompts are fixed."""
    now, fixed = zip(*((each.cost_before.usage, each.cost_after.usage) for each in repairs), strict=True)
    return added(now).hit_rate, added(fixed).hit_rate


def _headline(prompts: Sequence[ReviewedPrompt]) -> str:
    repairs = [each.repair for each in prompts]
    if any(each.before.rejected for each in repairs):
        return f"The provider would refuse {'one of these requests' if repairs[1:] else 'this request'}."
    if any(each.before.prompt.unknown_state for each in repairs):
        return "The provider holds a part of the prompt, so what is read from the cache is not known."
    rate = _hit_rates(repairs)[0]
    reads = f"{percent(rate) if rate else 'none'} of the input is read from the cache"
    if saving := content.saving_headline(repairs):
        return f"{capitalised(reads)}. {saving}"
    if any(finding.fails for each in prompts for finding in each.findings):
        return f"{capitalised(reads)}, and the problems below cost money."
    if not all(each.before.certain for each in repairs):
        return f"If nothing else in the prompt changes, {reads}."
    is_clear = rate and all(finding.dismissed for each in prompts for finding in each.findings)
    return f"{capitalised(reads)}, and there is nothing to fix." if is_clear else f"{capitalised(reads)}."


def _figures(repairs: Sequence[Optimisation]) -> Iterator[Figure]:
    now, fixed = _hit_rates(repairs)
    if not any(each.before.rejected for each in repairs):
        yield Figure("Read from the cache", f"≈{percent(now)}" if now else percent(now), "of the input tokens")
    if any(each.changes for each in repairs):
        yield Figure("Once fixed", f"≈{percent(fixed)}" if fixed else percent(fixed), "of the input tokens")
    months = [each.cost_before.per_month for each in repairs]
    cost = None if None in months else sum(filter(None, months))
    yield Figure("The calls cost", money(cost), "" if cost is None else "a month")
    if (saved := content.monthly_saving(repairs) or 0) > 0:
        yield Figure("The fix saves", money(saved), "a month")


def _problem(label: str, repair: Optimisation, finding: Finding, with_quotes: bool) -> Entry:
    outline = repair.before.layout.outline
    explanations = [each for each in finding.explanations if with_quotes or each.kind in _NEVER_QUOTES]
    told = [loss_sentence(finding), *map(words, explanations)]
    rows = [("Effect", " ".join(filter(None, told)))] if any(told) else []
    if finding.fix and finding.fix.label.kind is not FixKind.DECLARE_FIXED:
        rows.append(("Change", f"{words(finding.fix.label)}."))
    elif (finding.fails or finding.problem.kind is FindingKind.SHORT_PROMPT) and not any(
        each.kind in _SAY_WHAT_TO_DO for each in explanations
    ):
        rows.append(("Change", remedy(finding.diagnosis)))
    if where := content.where_rows(finding.source_lines):
        rows += where
    elif finding.index is not None and finding.index < len(outline.blocks):
        rows.append(("Where", capitalised(block_name(outline.place(finding.index), with_quotes))))
    title = words(finding.problem) if with_quotes else _unquoted_title(finding)
    return Entry(f"{label}: {title}" if label else title, _cost(finding), rows)


def _unquoted_title(finding: Finding) -> str:
    kind = finding.problem.kind
    if kind in _NEVER_QUOTES:
        return words(finding.problem)
    if kind is not FindingKind.CHANGES_AHEAD:
        return _UNQUOTED_TITLES.get(kind) or what_happened(finding.diagnosis, with_quotes=False)
    if finding.diagnosis.cause in (Cause.TOOL_ORDER, Cause.TOOL_SET, Cause.TOOL_EDIT, Cause.CACHE_KEY):
        return what_happened(finding.diagnosis, with_quotes=False)
    return f"Text that {'may change' if finding.is_guess else 'changes'} comes before the fixed text"


def _cost(finding: Finding) -> str:
    if finding.severity is not Severity.COSTS:
        return "Advice" if finding.severity is Severity.ADVICE else ""
    if finding.saving and (saved := finding.saving.per_month or 0) > 0:
        return f"Costs {per_month(saved)}"
    return f"Costs {per_thousand(finding.dollars / 1000)}" if finding.dollars else ""


def _fix(label: str, prompt: ReviewedPrompt, with_quotes: bool) -> Entry:
    if (repair := prompt.repair).changes:
        return content.repair_entry(label, repair, with_quotes, [_NEEDS_CODE] * prompt.needs_code)
    bars = [] if repair.before.rejected else [Bar("Now", repair.cost_before.usage)]
    return Entry(label, "", [("Based on", workload_sentence(repair.cost_before))], bars)


def _is_measured(repair: Optimisation) -> bool:
    return repair.before.layout.is_learned or repair.cost_before.workload.log_seconds is not None


def _notes(prompts: Sequence[ReviewedPrompt], with_quotes: bool) -> Iterator[str]:
    for prompt in prompts:
        inspection = prompt.repair.before
        if prompt.is_text_only:
            yield ONLY_THE_TEMPLATE + " The calls in the log cost more." * _is_measured(prompt.repair)
        if not _is_measured(prompt.repair):
            yield "No call was measured. The workload is assumed, so the real saving depends on your traffic."
        if not inspection.certain:
            yield "What changes from call to call is partly a guess. A log of real calls would settle it."
        for question in inspection.questions:
            yield f"Open question: {words(question.remark)}" if with_quotes else _OPEN_QUESTIONS
        if inspection.rules.best_effort:
            yield "This provider does not promise to cache, so real hits may be fewer."
        yield from map(words, inspection.doubts)
