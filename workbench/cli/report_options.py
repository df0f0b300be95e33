"""The options with which `traffic`, `inspect` and `run` also write a report to hand on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from workbench.cli.command_signature import Option
from workbench.cli.log_loading import collector_paused, progress_bar
from workbench.cli.safe_output import one_line, say

if TYPE_CHECKING:
    from workbench.cache.estimator import Estimator
    from workbench.files.importing import Opened
    from workbench.files.logs import Log
    from workbench.report.findings import Review
    from workbench.traffic import LogSummary


@dataclass
class ReportOptions:
    """A name that will not do is refused before the command does any work."""

    report: Annotated[Path | None, Option(metavar="FILE", help="Also write a report to hand on, as .html or .md.")] = (
        None
    )
    with_quotes: Annotated[bool, Option("--quote", help="Let the report quote the prompts.")] = False

    def __post_init__(self) -> None:
        if self.report:
            from workbench.files.report_file import check_report_path

            check_report_path(self.report)

    def write_on_log(self, estimator: "Estimator", log: "Log", summary: "LogSummary", name: str = "") -> None:
        if self.report:
            from workbench.files.report_file import write_report

            with collector_paused(), progress_bar("Repairing") as progress:
                write_report(estimator, log, summary, self.report, self.with_quotes, progress, name=name)

    def write_on_prompts(self, name: str, prompts: "Sequence[Opened]", reviews: "Sequence[Review]") -> None:
        if self.report:
            from workbench.files.report_file import reviewed, write_prompts_report
            from workbench.layout.optimise import optimise

            with collector_paused():
                fixed = [
                    reviewed(findings, optimise(each.estimator, each.layout, each.sample), opened.template)
                    for opened, (_, each, findings, _) in zip(prompts, reviews, strict=True)
                ]
                write_prompts_report(name, fixed, self.report, self.with_quotes)

    def announce(self) -> None:
        if self.report:
            say(f"\nWrote the report {one_line(str(self.report))}.")
