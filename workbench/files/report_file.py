"""Writes a report to hand on, as HTML or as Markdown by the file's name."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.cache.estimator import Estimator
from workbench.core.errors import WorkbenchError, errors_in
from workbench.core.layout import Layout
from workbench.files.atomic import write_atomically
from workbench.files.logs import Log
from workbench.files.prompts import Progress, log_name, repairs_of
from workbench.files.source_lines import findings_located
from workbench.files.templates.repair import repair_file
from workbench.layout.findings import Finding, find
from workbench.layout.optimise import Optimisation, optimise
from workbench.report.team_report import (
    SIGNATURE,
    ReviewedPrompt,
    TeamReport,
    as_html,
    as_markdown,
    layouts_report,
    log_report,
)
from workbench.traffic import LogSummary

if TYPE_CHECKING:
    from workbench.files.templates.origin import TemplateOrigin

_WRITERS = {".html": as_html, ".htm": as_html, ".md": as_markdown}


def check_report_path(path: Path, may_replace: bool = False) -> None:
    """Refuses a name that gives no format, and any file but an earlier report unless the user has agreed."""
    with errors_in(path):
        if path.suffix.lower() not in _WRITERS:
            raise WorkbenchError("a report's name must end in .html or .md")
        if not path.resolve().parent.is_dir():
            raise WorkbenchError("its folder does not exist")
        if not may_replace and path.is_file():
            with path.open("rb") as file:
                start = file.read(100)
            if start and SIGNATURE.encode() not in start:
                raise WorkbenchError("is there already, and would be replaced: choose a new name")


def write_report(
    estimator: Estimator,
    log: Log,
    summary: LogSummary,
    path: Path,
    with_quotes: bool,
    progress: Progress | None = None,
    *,
    name: str = "",
) -> None:
    """Writes the report on a log. `name` is for its title, in place of the log's."""
    repairs = repairs_of(estimator, summary.reports, "" if name else log_name(log), progress)
    _write(log_report(name or log_name(log), summary, repairs, log.complete, with_quotes), path, with_quotes)


def write_layout_report(
    estimator: Estimator,
    layout: Layout,
    path: Path,
    with_quotes: bool,
    progress: Progress | None = None,
    *,
    name: str,
    template: "TemplateOrigin | None" = None,
    folder: Path | None = None,
) -> None:
    """`name` is that of a file. A name that was learned from the prompt is prompt text, and must not be given."""
    repair = optimise(estimator, layout, progress=progress)
    findings = findings_located(repair.before, find(repair.before, repair), template, folder)
    write_prompts_report(name, [reviewed(findings, repair, template)], path, with_quotes)


def reviewed(findings: Sequence[Finding], repair: Optimisation, template: "TemplateOrigin | None") -> ReviewedPrompt:
    """A template cannot spell every layout, so its saving is that of the patched file, as `workbench fix` gives it."""
    is_text_only = template is not None and template.prompt.call is None
    if not (template and repair.changes):
        return ReviewedPrompt(findings, repair, is_text_only=is_text_only)
    patched = repair_file(repair.before.estimator, [template], lambda _: repair).prompts[0]
    result = patched.result if patched.result.changes else repair
    return ReviewedPrompt(findings, result, bool(patched.steps), is_text_only)


def write_prompts_report(name: str, prompts: Sequence[ReviewedPrompt], path: Path, with_quotes: bool) -> None:
    _write(layouts_report(name, prompts, with_quotes), path, with_quotes)


def _write(report: TeamReport, path: Path, with_quotes: bool) -> None:
    """Only its owner can read a report that quotes prompts."""
    text = _WRITERS[path.suffix.lower()](report)
    write_atomically(path, text.encode(errors="backslashreplace"), 0o600 if with_quotes else 0o666)
