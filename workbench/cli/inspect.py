"""`workbench inspect`: blocks, boundary, findings and the next call's cost."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePath
from typing import Annotated

from workbench.cache.prompt import Origin
from workbench.cli import common
from workbench.cli.command_signature import Option
from workbench.cli.log_loading import collector_paused, progress_bar
from workbench.cli.report_options import ReportOptions
from workbench.cli.safe_output import one_line, print_json, say, warn
from workbench.cli.workload_options import WorkloadOptions
from workbench.core import figures
from workbench.core.block import BlockPlace, Section
from workbench.core.tree import place
from workbench.layout.findings import Finding, Severity
from workbench.layout.fingerprints import fingerprints
from workbench.layout.inspection import Inspection, block_title
from workbench.layout.questions import KEY_PREFIX
from workbench.report.cards import card
from workbench.report.findings import Review, asked_about, detail, inspect_result, typical_call
from workbench.report.inspection import (
    SECOND_REQUEST,
    boundaries_to_draw,
    boundary_label,
    breakpoint_facts,
    headline,
    learned_from,
    status_line,
    variable_facts,
)
from workbench.report.quoting import block_name
from workbench.report.sentences import words
from workbench.report.source_lines import source_sentence
from workbench.report.workload import workload_sentence
from workbench.session import Answers, OpenedPrompts

_MOST_ROWS = 60
_AROUND_A_LINE = 2
_LONGEST_EXAMPLE = 40
_COLOURS = {Severity.REJECTED: "red", Severity.COSTS: "red", Severity.ADVICE: "yellow"}

DismissOption = Annotated[
    list[str] | None,
    Option("--dismiss", metavar="KEY", help="Set aside an assumption, a question or a finding, by its key."),
]
ChangesOption = Annotated[
    list[str] | None, Option("--changes", metavar="KEY", help="Answer a question with yes, by its key.")
]
GrowsOption = Annotated[
    bool | None,
    Option("--grows/--no-grows", help="Whether the next call adds a turn. Inferred, unless given."),
]


def command(
    files: common.FilesArgument,
    prompt: common.PromptOption = None,
    source: common.SourceOption = None,
    sample: common.SampleOption = None,
    dismiss: DismissOption = None,
    changes: ChangesOption = None,
    grows: GrowsOption = None,
    every_block: Annotated[bool, Option("--all", help="List every block of a long request.")] = False,
    with_details: Annotated[
        bool, Option("--details", help="Also show the fingerprints, and each block's place in the JSON.")
    ] = False,
    *,
    inputs: common.InputOptions,
    workload: WorkloadOptions,
    handout: ReportOptions,
    as_json: common.JsonOption = False,
) -> int:
    """What the next call reads from the cache, what it costs, and what to change."""
    found, answers = inputs.open_prompts(files, prompt), Answers(dismiss or (), changes or (), grows)
    found = workload.for_prompts(inputs.session.estimator, found)
    with progress_bar("Replaying") as progress, collector_paused():
        reviews = []
        for opened in found.prompts:
            reviews.append(inputs.session.review(opened, sample, answers, source))
            if progress:
                progress(len(reviews) / len(found.prompts))
    keys = {each.key for review in reviews for each in review.inspection.assumptions}
    keys |= {each.key for review in reviews for each in review.findings}
    for key in sorted(set(dismiss or ()) - keys):
        if not key.startswith(KEY_PREFIX):
            warn(f"--dismiss {key} matches no assumption or finding")
    name = " and ".join(PurePath(each).name for each in files[:2] if each != "-") + " and others" * bool(files[2:])
    handout.write_on_prompts(name, found.prompts, reviews)
    if as_json:
        print_json(found.summarised(list(map(inspect_result, reviews))))
    else:
        for number, review in enumerate(reviews):
            print_prompt_name(found, number)
            _print_review(review, every_block, with_details)
        handout.announce()
    fails = any(each.fails for review in reviews for each in review.findings)
    return common.CACHE_PROBLEM if fails else common.OK


def print_prompt_name(found: OpenedPrompts, number: int) -> None:
    if found.is_list:
        title = f"Prompt {number + 1} of {len(found.prompts)}: {one_line(found.prompts[number].name)}"
        say(f"\n\n{title}" if number else title, "blue", bold=True)


def _print_review(review: Review, every_block: bool, with_details: bool) -> None:
    inspection = review.inspection
    _print_summary(inspection)
    _print_blocks(inspection, every_block, with_details)
    _print_variables(inspection)
    print_findings([each for each in review.findings if not each.dismissed], inspection.certain)
    if any(each.fix and each.fails for each in review.findings):
        say("\n`workbench fix` shows the fixed prompt as a diff, and can write it.")
    print_questions(inspection)
    _print_small_print(inspection, review.notes, with_details)


def _print_variables(inspection: Inspection) -> None:
    if inspection.variables:
        say("\nWhat varies", bold=True)
    for each in inspection.variables:
        examples = ", ".join(f"“{figures.excerpt(value, _LONGEST_EXAMPLE)}”" for value in each.examples[:2])
        say(one_line(f"     {each.name} {variable_facts(each)}: {examples}"))


def print_questions(inspection: Inspection) -> None:
    if inspection.questions:
        say("\nQuestions (--changes KEY says yes, and --dismiss KEY says no)", bold=True)
    for number, each in enumerate(inspection.questions, 1):
        say(f"{number:>3}. {one_line(words(each.remark))}", "yellow")
        say(one_line(f"     “{asked_about(inspection.layout, each)}” · key: {each.key}"))
    if not inspection.certain and inspection.layout.keeps_roles:
        say("\nThis rests on guesses. `workbench run -- COMMAND` shows what the program really sends.")
    elif not inspection.certain:
        say(f"\n{SECOND_REQUEST} For example: `workbench inspect A B`.")


def print_findings(findings: Sequence[Finding], certain: bool = True) -> None:
    say("\nFindings" if findings else f"\nNo findings{'' if certain else ', if nothing else changes'}.", bold=True)
    for number, each in enumerate(findings, 1):
        advice = "Advice: " if each.severity is Severity.ADVICE else ""
        say(f"{number:>3}. {advice}{one_line(words(each.problem))}", _COLOURS[each.severity])
        say(f"     {one_line(detail(each))}")
        if each.fix:
            say(f"     Fix: {one_line(words(each.fix.label))}")
        if each.other_fix:
            say(f"     Or, with `fix --tidy references`: {one_line(words(each.other_fix.label))}")
        if each.source_lines is not None:
            say(f"     {one_line(source_sentence(each.source_lines))}", bold=True)
        where = f"at {place(each.diagnosis.path)} · " if each.diagnosis.path else ""
        say(one_line(f"     ({where}key for --dismiss: {each.key})"))


def _print_summary(inspection: Inspection) -> None:
    replayed, rules = inspection.replayed, inspection.rules
    usage, cost = typical_call(inspection, replayed)
    say(one_line(headline(inspection, replayed)), bold=True)
    if not inspection.rejected:
        counts = (("Read", usage.read), ("written", usage.write), ("uncached", usage.uncached))
        typical = " in a typical call" if replayed.from_log else ""
        say(" · ".join(f"{name} {figures.estimate(tokens)}" for name, tokens in counts) + typical)
        if cost:
            with_cache, without = figures.per_thousand(cost.input), figures.money(1000 * cost.without_cache)
            subject = "The part in this request" if inspection.prompt.unknown_state else "Input"
            say(f"{subject} costs {with_cache}, against {without} with no cache")
        else:
            say("The price is unknown")
        if inspection.layout.workload and replayed.per_month is not None:
            say(f"The calls cost {figures.per_month(replayed.per_month)}")
            say(one_line(workload_sentence(replayed)))
    if origin := learned_from(inspection.layout):
        say(one_line(origin))
    say(one_line(f"{rules.model or 'No model named'} on {rules.provider} · {status_line(inspection)}") + "\n")


def _print_blocks(inspection: Inspection, every_block: bool, with_details: bool) -> None:
    size, lines = len(inspection.layout.ids), _lines(inspection)
    near = {index for gap in (0, size, *lines) for index in range(gap - _AROUND_A_LINE, gap + _AROUND_A_LINE)}
    skipped = 0
    for index in range(size + 1):
        if index not in near and size > _MOST_ROWS and not every_block:
            skipped += 1
            continue
        if skipped:
            say(f"{'':>23}… {figures.plural(skipped, 'more block')}, which --all lists")
            skipped = 0
        for text, colour in lines.get(index, ()):
            say(f"  {one_line(text)}", colour)
        if index < size:
            tokens, fate = figures.estimate(inspection.tokens[index]), inspection.fate(index)
            outline, title = inspection.layout.outline, block_title(inspection.layout, index)
            where = place(outline.path(index)) if with_details else _short_place(outline.place(index))
            preview = one_line(card(inspection.layout, index).preview, 40)
            say(f"{tokens:>9}  {fate:<11} {one_line(where):<10}  {one_line(title)}: {preview}")


def _short_place(block: BlockPlace) -> str:
    return "system" if block.section is Section.SYSTEM else block_name(block, with_quotes=False)


def _lines(inspection: Inspection) -> dict[int, list[tuple[str, str]]]:
    """Returns the lines to draw, by the block that each stands above."""
    lines = defaultdict(list)
    for each in inspection.breakpoints:
        origin = "" if each.point.origin is Origin.EXPLICIT else f" ({each.point.origin})"
        facts = f"{each.point.lifetime.label} · {breakpoint_facts(inspection, each)}"
        lines[each.point.index + 1].append((f"◆ Breakpoint {each.number}{origin} · {facts}", "blue"))
    for boundary in boundaries_to_draw(inspection):
        lines[boundary.block].append((f"┄┄ {boundary_label(inspection, boundary)}", "magenta"))
    return lines


def _print_small_print(inspection: Inspection, notes: Sequence[str], with_details: bool) -> None:
    assumed = [f"{words(each.remark)} (key: {each.key})" for each in inspection.assumptions if not each.dismissed]
    marks = [f"{each.value}  {each.label}" for each in fingerprints(inspection.prompt)] if with_details else []
    for heading, lines in (
        ("Assumed (if it is wrong, add --dismiss KEY)", assumed),
        ("Notes", notes),
        ("Why this could be wrong", list(map(words, inspection.doubts))),
        ("Fingerprints", marks),
    ):
        if lines:
            say(f"\n{heading}", bold=True)
        for line in lines:
            say(f"     {one_line(line)}")
