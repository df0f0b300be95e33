"""What was assumed in opening the current document, or has happened to its file."""

from dataclasses import replace

from PySide6.QtWidgets import QFrame

from workbench.core.layout import Layout
from workbench.core.request import Dialect
from workbench.dialects.split import split
from workbench.files.stamp import stamp_of
from workbench.ui.document import Document
from workbench.ui.shell.watcher import reload
from workbench.ui.widgets import Button, Label, row
from workbench.ui.workspace import Workspace

# A plain conversation is valid in both.
_OTHER_READING = {Dialect.ANTHROPIC: Dialect.OPENAI_CHAT, Dialect.OPENAI_CHAT: Dialect.ANTHROPIC}
_LONGEST = 600


class NoticeBar(QFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.text = Label(wrap=True, selectable=True)
        self.dialect_button = Button("", self._read_otherwise, tip="The same body: nothing is converted")
        self.reload_button = Button("Reload from disk", self._reload, tip="Undo brings your version back")
        bar = row(self.text, self.dialect_button, self.reload_button, Button("Dismiss", self._dismiss, flat=True))
        bar.setStretchFactor(self.text, 1)
        bar.setContentsMargins(18, 6, 12, 6)
        self.setLayout(bar)
        for signal in (workspace.current_changed, workspace.state_changed, workspace.layout_changed):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        document = self._workspace.current
        if document is None or not document.notices:
            self.hide()
            return
        text = " ".join(document.notices)
        self.text.setText(text if len(text) <= _LONGEST else text[:_LONGEST] + "…")
        other = _other_reading(document)
        self.dialect_button.setText(f"Read as {other.label}" if other else "")
        self.dialect_button.setVisible(other is not None)
        self.reload_button.setVisible(bool(document.path and stamp_of(document.path) not in (document.stamp, ())))
        self.show()

    def _dismiss(self) -> None:
        if self._workspace.current:
            self._workspace.current.set_notices(())

    def _reload(self) -> None:
        if self._workspace.current:
            reload(self._workspace, self._workspace.current)

    def _read_otherwise(self) -> None:
        document = self._workspace.current
        if document is None or (dialect := _other_reading(document)) is None:
            return
        old, was_saved = document.layout, not document.modified
        document.apply(f"Read as {dialect.label}", Layout.of(split(replace(old.request, dialect=dialect)), old.source))
        document.chosen_dialect = dialect
        if was_saved:
            document.mark_saved(document.layout)
        document.set_notices(())
        self._workspace.set_status(f"Read as {dialect.label}")


def _other_reading(document: Document) -> Dialect | None:
    """Only before any edit: after one, the body has been written for the dialect that was assumed."""
    untouched = document.layout is document.assumed
    return _OTHER_READING.get(document.layout.request.dialect) if untouched else None
