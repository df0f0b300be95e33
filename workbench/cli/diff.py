"""`workbench diff`: can B read what A cached?"""

from collections.abc import Sequence
from typing import Annotated

from workbench.cli import common
from workbench.cli.command_signature import Argument, Option
from workbench.cli.safe_output import one_line, print_json, say
from workbench.core.errors import WorkbenchError
from workbench.core.source_line import SourceLines
from workbench.diagnose import Comparison, Verdict
from workbench.diagnose.diagnosis import FirstDifference
from workbench.report.causes import remedy, what_and_where
from workbench.report.comparison import (
    break_loss,
    break_sentence,
    changeover_sentences,
    details,
    diff_result,
    harmless_lines,
    headline,
    is_invisible,
)
from workbench.report.comparison_markdown import as_markdown
from workbench.report.quoting import character_name, excerpts
from workbench.report.sentences import words
from workbench.report.source_lines import source_sentence

_MOST_LISTED = 50


def command(
    a: Annotated[str, Argument(metavar="A", help="The earlier request or layout: a path, LOG#N, REVISION:PATH or -.")],
    b: Annotated[
        str | None, Argument(metavar="[B]", help="The later one. Without it, A is compared with its own next call.")
    ] = None,
    *,
    inputs: common.InputOptions,
    source: common.SourceOption = None,
    sample: common.SampleOption = None,
    strict: Annotated[bool, Option("--strict", help="Also exit 1 when the verdict is not certain.")] = False,
    markdown: Annotated[bool, Option("--markdown", help="Print Markdown for a pull request.")] = False,
    with_names: Annotated[bool, Option("--details", help="Also name the characters that differ.")] = False,
    as_json: common.JsonOption = False,
) -> int:
    """Can B read what A cached? If not: what differs, what that costs, and what to change."""
    if markdown and as_json:
        raise WorkbenchError("choose one of --json and --markdown")
    versions = b is not None and a != b and _file(a) == _file(b)
    comparison, names, assumed, costs, lines = inputs.session.compare(inputs.open_pair(a, b), sample, versions, source)
    remarks = [*map(words, assumed), *changeover_sentences(costs)]
    if as_json:
        print_json(diff_result(comparison, costs, lines))
    elif markdown:
        say(as_markdown(comparison, names, remarks).rstrip())
    else:
        _print_report(comparison, names, remarks, lines, with_names)
    passed = comparison.verdict is Verdict.REUSES and (comparison.certain or not strict)
    return common.OK if passed else common.CACHE_PROBLEM


def _file(source: str) -> str:
    """Returns the path, without any revision."""
    return source.rpartition(":")[2].removeprefix("./")


def _print_report(
    comparison: Comparison,
    names: tuple[str, str],
    remarks: Sequence[str],
    lines: Sequence[SourceLines | None],
    with_names: bool,
) -> None:
    say(f"A  {one_line(names[0])}\nB  {one_line(names[1])}\n")
    colour = "red" if comparison.verdict is not Verdict.REUSES else "green" if comparison.certain else "yellow"
    say(headline(comparison), colour, bold=True)
    for sentence in (*details(comparison), *remarks):
        say(sentence)
    if comparison.diagnosis and comparison.diagnosis.difference:
        _print_difference(comparison.diagnosis.difference, with_names or is_invisible(comparison.diagnosis))
    if comparison.verdict is Verdict.UNCACHED and comparison.diagnosis:
        say(f"What to do: {remedy(comparison.diagnosis)}")
    if comparison.breaks:
        say("\nWhat differs, from the top of the prompt down" if comparison.breaks[1:] else "\nWhat differs", bold=True)
    for number, found in enumerate(comparison.breaks[:_MOST_LISTED], 1):
        if comparison.breaks[1:]:
            say(f"{number:>3}. {what_and_where(found)}. {break_loss(found, number)}.")
        say(f"     {break_sentence(found)}")
        if found.lost_tokens != 0:
            say(f"     What to do: {remedy(found)}")
        if lines and (own := lines[number - 1]) is not None:
            say(f"     {one_line(source_sentence(own))}", bold=True)
    if len(comparison.breaks) > _MOST_LISTED:
        say(f"     and {len(comparison.breaks) - _MOST_LISTED:,} more, which --json lists")
    if comparison.harmless:
        say("\nDifferences that cost nothing", bold=True)
    for each in harmless_lines(comparison):
        say(f"     {each}")


def _print_difference(at: FirstDifference, with_names: bool) -> None:
    from rich.cells import cell_len

    old, new, lead = excerpts(at.a, at.b, at.position)
    characters = (text[at.position : at.position + 1] for text in (at.a, at.b))
    was, now = (character_name(each) if each else "the end of the text" for each in characters)
    say(f"\n  A  {old}\n  B  {new}\n     {' ' * cell_len(lead)}^{f' {was} → {now}' * with_names}")
