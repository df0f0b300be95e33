"""This finds the lines of the user's files that the findings and the selected passage come from."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from workbench.core.errors import WorkbenchError
from workbench.core.layout import Layout
from workbench.core.source_line import SourceLine, SourceLines
from workbench.ui.design.panel.findings import FindingsPanel
from workbench.ui.design.review import BackgroundReview
from workbench.ui.design.state import DesignState
from workbench.ui.source.links import SourceLinks
from workbench.ui.tasks import Job, Runner, single_shot, step_reporter

if TYPE_CHECKING:
    from workbench.files.templates.origin import TemplateOrigin

_PAUSE_MILLISECONDS = 150


class DesignLines(QObject):
    """A template knows its own lines. For any other prompt, the program's folder is searched once it is known."""

    def __init__(
        self, state: DesignState, review: BackgroundReview, findings: FindingsPanel, passage: SourceLinks
    ) -> None:
        super().__init__(state)
        self._state, self._review, self._findings, self._passage = state, review, findings, passage
        self._finder, self._passage_finder = Runner(self), Runner(self)
        self._pause = single_shot(self, self._find_passage, _PAUSE_MILLISECONDS)
        self._searched: object = None
        self._selected: object = None
        self._found: dict[str, SourceLines | None] = {}
        self._share: int | None = None
        review.changed.connect(self._find_findings)
        findings.listed.connect(self._show_findings)
        state.changed.connect(self._follow_selection)
        state.selection_changed.connect(self._follow_selection)
        state.workspace.source_folder_changed.connect(self._find_findings)
        state.workspace.source_folder_changed.connect(self._follow_selection)

    def shut_down(self) -> None:
        self._pause.stop()
        self._finder.cancel()
        self._passage_finder.cancel()
        self._searched = self._selected = self._share = None

    @property
    def _folder(self) -> Path | None:
        document = self._state.document
        if document is None or document.example:
            return None
        return document.path.parent if document.template and document.path else self._state.workspace.source_folder

    def _find_findings(self) -> None:
        findings, inspection, template, folder = (
            self._review.findings,
            self._review.reviewed,
            self._state.template,
            self._folder,
        )
        if (subject := (id(findings), template and template.file, folder)) == self._searched:
            return
        self._searched = subject
        self._finder.cancel()
        if not (findings and inspection and folder):
            self._take({})
            return

        def work(job: Job) -> dict[str, SourceLines | None]:
            from workbench.files.source_lines import findings_located

            located = findings_located(inspection, findings, template, folder, step_reporter(job))
            return {each.key: each.source_lines for each in located}

        self._finder.start(work, self._take, self._fail, self._advance)

    def _advance(self, share: int) -> None:
        self._share = share
        self._show_findings()

    def _take(self, found: dict[str, SourceLines | None]) -> None:
        self._found, self._share = found, None
        self._show_findings()

    def _fail(self, error: WorkbenchError) -> None:
        self._state.workspace.set_status(str(error))
        self._take({})

    def _show_findings(self) -> None:
        for entry in self._findings.entries:
            if self._share is not None and entry.finding.key not in self._found:
                entry.source.show_note(_searching(self._share))
            else:
                lines = self._found.get(entry.finding.key)
                self._show(entry.source, lines if lines or entry.finding.sources or self._is_learned else None)

    @property
    def _is_learned(self) -> bool:
        """Only a prompt from a log is expected to be in the program, so only there is a missing text worth a note."""
        return self._state.document is not None and self._state.layout.is_learned

    def _show_passage(self, lines: SourceLines | None) -> None:
        if lines or self._is_learned:
            self._show(self._passage, lines)
        else:
            self._passage.show_note(" ")

    def _show(self, links: SourceLinks, lines: SourceLines | None) -> None:
        links.show_lines(self._folder or Path(), lines, as_text=self._state.template is not None)

    def _follow_selection(self) -> None:
        """Typing keeps the line that is on show, so it starts no search."""
        state, template = self._state, self._state.template
        place = (state.selected_id, state.part and state.part.start) if state.document else None
        if (selected := (state.document, place, template and template.file, self._folder)) != self._selected:
            self._selected = selected
            self._passage_finder.cancel()
            is_sought = self._folder is not None and state.index is not None
            # The row keeps its room, or the editor under it would jump with every click.
            self._passage.show_note(" " if is_sought else "")
            (self._pause.start if is_sought else self._pause.stop)()

    def _find_passage(self) -> None:
        state, links = self._state, self._passage
        if (folder := self._folder) and state.index is not None:
            offset = state.part.start if state.part else 0
            self._passage_finder.start(
                partial(_lines_at, self._state.template, folder, state.layout, state.index, offset),
                self._show_passage,
                lambda error: links.show_note(str(error)),
                lambda share: links.show_note(_searching(share)),
            )


def _searching(share: int) -> str:
    return f"Finding the line… {share}%"


def _lines_at(
    template: "TemplateOrigin | None", folder: Path, layout: Layout, index: int, offset: int, job: Job
) -> SourceLines | None:
    from workbench.files.source_lines import find_lines, in_layout
    from workbench.ui.source.template_lines import line_at

    if template:
        line = line_at(template, layout, index, offset)
        return (SourceLine(Path(template.file.name).name, line),) if line else None
    # The text ahead of a passage belongs to another, which may come from another file.
    place = in_layout(layout, index, offset)
    return find_lines(folder, [place if place.is_variable else place._replace(before="")], step_reporter(job))[0]
