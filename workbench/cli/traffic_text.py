"""`workbench traffic` as people read it."""

from collections.abc import Mapping

from workbench.analysis.traffic import CallReport, Survey, Totals, tables
from workbench.analysis.traffic.wording import call_name
from workbench.cli.common import one_line, print_table, say
from workbench.core.figures import estimate, plural
from workbench.files.logs import Log

_CAUSES_SHOWN = 10


def print_survey(log: Log, survey: Survey, split: CallReport | None, every_call: bool) -> None:
    simulated = ", simulated" if survey.simulated else ""
    say(f"{plural(survey.totals.calls, 'call')} ({', '.join(log.formats)}{simulated})")
    say(tables.headline(survey), bold=True)
    say()
    _print_totals(_groups(survey, split))
    if survey.losses:
        say()
        say("Causes, by what they lost", bold=True)
        _print_losses(survey)
    if every_call:
        say()
        print_table(tables.CALL_HEADINGS, map(tables.call_cells, survey.reports), right=(0, 2, *range(4, 10)))
    if notes := (*log.notes, *survey.notes):
        say()
        for note in notes:
            say(one_line(note))


def _groups(survey: Survey, split: CallReport | None) -> dict[str, Totals]:
    groups = {"All": survey.totals}
    if split:
        name = call_name(split.index)
        groups[f"Before {name}"], groups[f"From {name}"] = survey.around(split.index)
    if len(survey.days) > 1:
        groups |= {day.isoformat(): totals for day, totals in survey.days.items()}
    if len(survey.models) > 1:
        groups |= {model or "No model": totals for model, totals in survey.models.items()}
    return groups


def _print_totals(groups: Mapping[str, Totals]) -> None:
    timed = any(totals.first_token is not None for totals in groups.values())
    headings = ("", *(tables.TOTALS_HEADINGS if timed else tables.TOTALS_HEADINGS[:-1]))
    rows = [[name, *tables.totals_cells(totals)][: len(headings)] for name, totals in groups.items()]
    print_table(headings, rows, right=range(1, len(headings)))


def _print_losses(survey: Survey) -> None:
    for rank, loss in enumerate(survey.losses[:_CAUSES_SHOWN], 1):
        lost = f": {tables.lost_text(loss.dollars)} lost, {estimate(loss.tokens)} tokens" if loss.tokens else ""
        say(f"{rank:>2}. {one_line(tables.loss_title(loss))}{lost}", colour="red" if loss.tokens else None)
        say(f"    {tables.loss_summary(loss)}. To blame: {loss.blame}.")
        say(f"    {one_line(loss.reports[0].sentence)}")
    if len(survey.losses) > _CAUSES_SHOWN:
        say(f"and {len(survey.losses) - _CAUSES_SHOWN:,} smaller, which --json lists")
