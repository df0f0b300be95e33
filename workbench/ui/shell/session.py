"""Brings back the window and its documents as they were."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QObject, QTimer

from workbench.core.errors import WorkbenchError
from workbench.core.request import Dialect
from workbench.core.tree import Json, JsonObject
from workbench.files.examples import examples
from workbench.files.stamp import stamp_of
from workbench.ui.document import Document
from workbench.ui.opening import Reading, read_path
from workbench.ui.shell.views import VIEW_NAMES
from workbench.ui.shell.window import MainWindow

_PAUSE_MILLISECONDS = 1000


def _read(path: Path, dialect: Dialect | None) -> Reading:
    return read_path(path, dialect) if stamp_of(path) else Reading(path, (), WorkbenchError(f"{path} was not found"))


class Session(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._workspace = window.workspace
        self._stored: JsonObject = window.workspace.settings.get("session", {})
        self._restored = False
        # Stored as it changes, and not only on closing, so that it also outlives a crash.
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE_MILLISECONDS)
        self._timer.timeout.connect(self.store)
        workspace = self._workspace
        for signal in (workspace.documents_changed, workspace.current_changed, workspace.state_changed):
            signal.connect(self._timer.start)

    def restore(self, quietly: bool, done: Callable[[], object]) -> None:
        """`quietly` leaves the front to the files that the window was started with."""
        self._window.restoreGeometry(QByteArray.fromBase64(str(self._stored.get("geometry")).encode(errors="ignore")))
        stored = self._stored.get("documents")
        entries = [entry for entry in stored if isinstance(entry, dict)] if isinstance(stored, list) else []
        wanted = {
            position: (Path(entry["path"]), next((each for each in Dialect if each == entry.get("dialect")), None))
            for position, entry in enumerate(entries)
            if isinstance(entry.get("path"), str)
        }
        finish = partial(self._finish, entries, quietly, done)
        if wanted:
            self._workspace.opener.read(lambda: {key: _read(*each) for key, each in wanted.items()}, finish)
        else:
            finish({})
        view = self._stored.get("view")
        self._window.show_view(view if view in VIEW_NAMES and not quietly else VIEW_NAMES[0])

    def store(self) -> None:
        self._timer.stop()
        if self._restored:
            entries = [self._entry(each) for each in self._workspace.documents if each.path or each.example]
            geometry = bytes(self._window.saveGeometry().toBase64().data()).decode()
            session = {"documents": entries, "view": self._window.view_name, "geometry": geometry}
            self._workspace.settings.set("session", session)

    def _entry(self, document: Document) -> JsonObject:
        entry: dict[str, Json] = {
            "path": document.path and str(document.path),
            "example": document.example,
            "dialect": document.chosen_dialect,
            "current": document is self._workspace.current,
        }
        return {key: value for key, value in entry.items() if value}

    def _finish(
        self, entries: Sequence[JsonObject], quietly: bool, done: Callable[[], object], readings: Mapping[int, Reading]
    ) -> None:
        workspace, front = self._workspace, None
        for position, entry in enumerate(entries):
            document = self._reopen(entry, readings.get(position))
            if document and (front is None or entry.get("current")):
                front = document
        if workspace.current is None and (front or not quietly):
            workspace.set_current(front or workspace.opener.add_example(examples()[0]))
        self._restored = True
        done()

    def _reopen(self, entry: JsonObject, reading: Reading | None) -> Document | None:
        opener = self._workspace.opener
        if reading is None:
            return next((opener.add_example(each) for each in examples() if each.id == entry.get("example")), None)
        if isinstance(reading.result, WorkbenchError):
            self._workspace.set_status(f"Not opened again: {reading.result}")
            return None
        document = opener.admit(reading.result, reading.path, reading.stamp)
        if entry.get("dialect"):
            document.chosen_dialect = document.layout.request.dialect
        return document
