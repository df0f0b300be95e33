"""Gives findings and a log's causes the lines that they come from."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.core.source_line import SourceLines
from workbench.dialects.split import split
from workbench.files.source_lines.search import find_lines
from workbench.files.source_lines.surroundings import TextAround, in_layout, of_diagnosis
from workbench.layout.findings import Finding
from workbench.layout.inspection import Inspection
from workbench.traffic import CauseTotal

if TYPE_CHECKING:
    from workbench.files.templates.origin import TemplateOrigin

_MOST_CAUSES = 30
"""Each place makes the search slower, and the causes behind these lose the least."""


def causes_located(
    causes: Sequence[CauseTotal], folder: Path, progress: Callable[[float], None] | None = None
) -> list[CauseTotal]:
    places = []
    for cause in causes[:_MOST_CAUSES]:
        first = cause.reports[0]
        outline = split(first.call.request) if first.call.request and not first.unreadable else None
        places.append(of_diagnosis(cause.diagnosis, outline))
    found = zip(causes, find_lines(folder, places, progress), strict=False)
    return [*(replace(cause, source_lines=lines) for cause, lines in found), *causes[_MOST_CAUSES:]]


def findings_located(
    inspection: Inspection,
    findings: Sequence[Finding],
    template: "TemplateOrigin | None",
    folder: Path | None,
    progress: Callable[[float], None] | None = None,
) -> tuple[Finding, ...]:
    """A template knows its own lines. For anything else the folder is searched."""
    found: Sequence[SourceLines | None] = [None] * len(findings)
    if template:
        lines = (template.line_of(next(iter(each.variables), None)) for each in findings)
        found = [(each._replace(file=_from(folder, each.file)),) for each in lines]
    elif folder:
        found = find_lines(folder, [_surroundings(inspection, each) for each in findings], progress)
    return tuple(replace(finding, source_lines=lines) for finding, lines in zip(findings, found, strict=True))


def _from(folder: Path | None, file: str) -> str:
    return Path(os.path.relpath(file, folder)).as_posix() if folder else file


def _surroundings(inspection: Inspection, finding: Finding) -> TextAround | None:
    for source in finding.sources[:1]:
        if source.span and not source.path:
            return in_layout(inspection.layout, source.index, *source.span)
    return of_diagnosis(finding.diagnosis, inspection.prompt.outline)
