"""Turns files, pasted text and examples into open documents."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from PySide6.QtCore import QObject, Signal

from workbench.core.errors import WorkbenchError
from workbench.core.figures import sentence
from workbench.core.request import Dialect
from workbench.core.text import utf8
from workbench.files.examples import Example
from workbench.files.layout_file import SUFFIX
from workbench.files.stamp import Stamp, stamp_of
from workbench.ui.document import Document
from workbench.ui.tasks import Runner
from workbench.ui.widgets import show_error, show_message

if TYPE_CHECKING:
    from workbench.files.importing import Opened
    from workbench.ui.workspace import Workspace

PASTED = "Pasted request"
_Result = TypeVar("_Result")


class Reading(NamedTuple):
    path: Path | None
    stamp: Stamp
    result: "Opened | WorkbenchError"


def read_path(path: Path, dialect: Dialect | None = None) -> Reading:
    """For a worker thread, which also spares start-up the import of every reader."""
    from workbench.files.importing import IsALog, open_file

    stamp = stamp_of(path)
    try:
        if path.is_dir():
            raise IsALog(f"{path}: is a folder")
        return Reading(path, stamp, open_file("-" if path == Path("-") else path, dialect=dialect))
    except WorkbenchError as error:
        return Reading(path, stamp, error)


def _read_text(text: str) -> Reading:
    from workbench.files.importing import open_bytes

    try:
        return Reading(None, (), open_bytes(utf8(text), "The pasted text"))
    except WorkbenchError as error:
        return Reading(None, (), error)


def title_of(path: Path) -> str:
    return path.name.removesuffix(SUFFIX) or path.name


def document_of(opened: "Opened", path: Path | None, stamp: Stamp) -> Document:
    # A pipe, such as standard input, cannot be read again.
    path = path if path and path.is_file() else None
    document = Document(opened.layout, title_of(path) if path else PASTED, path)
    document.is_import, document.stamp = not opened.is_layout, stamp
    document.notices, document.assumed = opened.notices, opened.layout if opened.dialect_assumed else None
    if path is None:
        document.saved_layout = None
    return document


class Opener(QObject):
    busy_changed = Signal(bool)

    def __init__(self, workspace: "Workspace") -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._runners: dict[Runner, Callable[[], object] | None] = {}
        """Each with what to do if it is cancelled."""

    @property
    def busy(self) -> bool:
        return bool(self._runners)

    def open_paths(self, paths: Sequence[Path], done: Callable[[Document], object] | None) -> None:
        paths = [path if path == Path("-") else Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100
        self.read(lambda: [read_path(path) for path in paths], partial(self._arrived, done))

    def open_text(self, text: str, done: Callable[[Document], object] | None) -> None:
        self.read(lambda: _read_text(text), partial(self._text_arrived, text, done))

    def open_example(self, example: Example) -> None:
        """An example that is open and unedited is shown again, not opened twice."""
        workspace = self._workspace
        for document in workspace.documents:
            if document.example == example.id and not document.modified:
                break
        else:
            document = self.add_example(example)
        if earlier := example.load_earlier():
            workspace.set_current(document)
            workspace.show_compare(Document(earlier, f"{example.title}, before"), document)
        else:
            workspace.show_design(document)

    def add_example(self, example: Example) -> Document:
        document = Document(example.load(), self._workspace.unused_title(example.title))
        document.example = example.id
        self._workspace.adopt(document)
        return document

    def read(
        self,
        work: Callable[[], _Result],
        done: Callable[[_Result], object],
        cancelled: Callable[[], object] | None = None,
    ) -> None:
        """Each reading has a runner of its own, as a later one must not drop an earlier."""
        runner = Runner(self)
        self._runners[runner] = cancelled
        runner.busy_changed.connect(lambda busy: None if busy else self._release(runner))
        runner.start(lambda job: work(), done)
        self.busy_changed.emit(True)

    def cancel(self) -> None:
        for runner, cancelled in list(self._runners.items()):
            runner.cancel()
            if cancelled:
                cancelled()

    def shut_down(self) -> None:
        for runner in list(self._runners):
            runner.cancel()

    def _release(self, runner: Runner) -> None:
        del self._runners[runner]
        runner.deleteLater()
        self.busy_changed.emit(self.busy)

    def _text_arrived(self, text: str, done: Callable[[Document], object] | None, reading: Reading) -> None:
        from workbench.files.importing import IsALog

        if isinstance(reading.result, IsALog):
            self._workspace.log_pasted.emit(text)
        else:
            self._arrived(done, [reading])

    def _arrived(self, done: Callable[[Document], object] | None, readings: Sequence[Reading]) -> None:
        from workbench.files.importing import IsALog

        documents, logs, errors = [], [], []
        for path, stamp, result in readings:
            if isinstance(result, IsALog) and path and path.exists():
                logs.append(path)
                self._workspace.settings.add_recent_file(path)
            elif isinstance(result, WorkbenchError):
                errors.append(result)
            else:
                documents.append(self.admit(result, path, stamp))
                if path and path.is_file():
                    self._workspace.settings.add_recent_file(path)
        if documents:
            self._show(documents, done)
        if logs:
            self._workspace.show_traffic(logs)
        if errors:
            _report(errors)

    def admit(self, opened: "Opened", path: Path | None, stamp: Stamp) -> Document:
        """A file that is open already keeps its document."""
        workspace, document = self._workspace, document_of(opened, path, stamp)
        if document.path:
            for other in workspace.documents:
                if other.path and other.path.resolve() == document.path.resolve():
                    return other
        if document.path and workspace.unused_title(document.title) != document.title:
            document.title = f"{document.path.parent.name}/{document.title}"
        document.title = workspace.unused_title(document.title)
        workspace.adopt(document)
        return document

    def _show(self, documents: Sequence[Document], done: Callable[[Document], object] | None) -> None:
        if done:
            self._workspace.set_current(self._workspace.current or documents[0])
            done(documents[0])
        elif len(documents) == 2:
            self._workspace.set_current(documents[1])
            self._workspace.show_compare(*documents)
        else:
            self._workspace.show_design(documents[0])


def _report(errors: Sequence[WorkbenchError]) -> None:
    from workbench.files.importing import IsAResponse

    if len(errors) > 1:
        show_message(None, f"{len(errors)} files could not be opened", "\n\n".join(map(sentence, errors)))
    else:
        title = "This is a response" if isinstance(errors[0], IsAResponse) else "This could not be opened"
        show_error(None, title, errors[0])
