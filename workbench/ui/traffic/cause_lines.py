"""This finds the lines of the program that a log's causes come from, off the UI thread."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QWidget

from workbench.core.errors import WorkbenchError
from workbench.core.source_line import SourceLines
from workbench.diagnose import Blame
from workbench.traffic import CauseTotal
from workbench.ui.source.links import SourceLinks, choose_source_folder
from workbench.ui.tasks import STEPS, Job, Runner, step_reporter
from workbench.ui.widgets.containers import as_widget, column, row
from workbench.ui.widgets.controls import Button
from workbench.ui.widgets.text import Label, tooltip
from workbench.ui.workspace import Workspace


class CauseLines(QWidget):
    """This widget offers the search and shows its progress. Each cause gets its links from `links`."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self.runner = workspace, Runner(self)
        self._causes: Sequence[CauseTotal] = ()
        self._links: dict[object, SourceLinks] = {}
        self._found: dict[object, SourceLines | None] = {}
        """These were found in the present folder, for the present log."""
        self._gave_up = False
        self.choose = Button("", partial(choose_source_folder, self, workspace), flat=True)
        self.choose.setProperty("flush", True)
        self.choose.setToolTip(tooltip("Choose your program's folder. The fix can then be written to its file."))
        self.progress = QProgressBar(maximum=STEPS, textVisible=False)
        self.progress.setAccessibleName("Finding the lines")
        cancel = Button("Cancel", self._give_up, flat=True)
        self._searching = as_widget(row(Label("Finding the lines…", "small", "muted"), self.progress, cancel))
        self.setLayout(column(self._searching, self.choose, spacing=0, margins=(13, 0, 0, 0)))
        self.layout().setAlignment(self.choose, Qt.AlignmentFlag.AlignLeft)  # type: ignore[union-attr]
        workspace.source_folder_changed.connect(self._start_afresh)
        self.hide()

    def set_causes(self, causes: Sequence[CauseTotal], same_log: bool) -> None:
        """A log that grows is searched only for its new causes. The links that were given out are forgotten."""
        self._causes, self._links = [each for each in causes if each.diagnosis.blame is Blame.REQUEST], {}
        (self._search if same_log else self._start_afresh)()

    def links(self, cause: CauseTotal) -> SourceLinks:
        self._links[_key(cause)] = links = SourceLinks(self._workspace)
        return links

    def only_line(self, cause: CauseTotal) -> tuple[Path, int] | None:
        """Returns the file and the line of a cause that was found in exactly one place."""
        folder, lines = self._workspace.source_folder, self._found.get(_key(cause))
        return (folder / lines[0].file, lines[0].line) if folder and lines and not lines[1:] else None

    def locator(self) -> Callable[[Sequence[CauseTotal]], Sequence[CauseTotal]]:
        """Returns a function for a worker, which gives causes their lines.

        The lines on show are kept, because the file may have been patched since they were found.
        """
        folder, found = self._workspace.source_folder, dict(self._found)

        def locate(causes: Sequence[CauseTotal]) -> Sequence[CauseTotal]:
            from workbench.files.source_lines import causes_located

            new = [each for each in causes if _key(each) not in found]
            lines = found | {_key(each): each.source_lines for each in (causes_located(new, folder) if folder else ())}
            return [replace(each, source_lines=lines.get(_key(each))) for each in causes]

        return locate

    def show_links(self) -> None:
        """Fills the links. Call it once they have a parent, or each would show as a window of its own."""
        folder = self._workspace.source_folder
        for key, links in self._links.items():
            links.show_lines(folder or Path(), self._found.get(key))
        self.setVisible(bool(self._causes))
        self._searching.setVisible(self.runner.busy)
        self.choose.setVisible(not (self.runner.busy or any(self._found.values())))
        self.choose.setText("Look in another folder…" if folder else "Find the line in your code…")

    def _start_afresh(self) -> None:
        self.runner.cancel()
        self._found, self._gave_up = {}, False
        self._search()

    def _search(self) -> None:
        folder, new = self._workspace.source_folder, [each for each in self._causes if _key(each) not in self._found]
        if folder and new and not (self.runner.busy or self._gave_up):
            self.progress.setValue(0)
            self.runner.start(partial(_located, new, folder), self._take, self._fail, self.progress.setValue)
        self.show_links()

    def _take(self, causes: Sequence[CauseTotal]) -> None:
        self._found |= {_key(each): each.source_lines for each in causes}
        self._search()

    def _fail(self, error: WorkbenchError) -> None:
        self._workspace.set_status(str(error))
        self._give_up()

    def _give_up(self) -> None:
        self._gave_up = True
        self.runner.cancel()
        self.show_links()


def _key(cause: CauseTotal) -> object:
    return cause.reports[0].index, cause.diagnosis.cause


def _located(causes: Sequence[CauseTotal], folder: Path, job: Job) -> Sequence[CauseTotal]:
    from workbench.files.source_lines import causes_located

    return causes_located(causes, folder, step_reporter(job))
