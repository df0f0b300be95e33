"""What was assumed in opening the current document, or has happened to its file."""

from dataclasses import replace

from PySide6.QtWidgets import QFrame

from workbench.core.errors import WorkbenchError
from workbench.core.layout import Layout
from workbench.core.request import Dialect
from workbench.dialects.split import split
from workbench.files.stamp import stamp_of
from workbench.ui.document import Document
from workbench.ui.shell.watcher import reload
from workbench.ui.widgets import Button, ComboBox, Label, row, show_error
from workbench.ui.workspace import Workspace

_DIALECTS = list(Dialect)
_LONGEST = 600


class NoticeBar(QFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.text = Label(wrap=True, selectable=True)
        self.dialects = ComboBox("Read it as", [(f"Read as {each.label}", None) for each in _DIALECTS])
        self.dialects.activated.connect(self._read_as)
        self.reload_button = Button("Reload from disk", self._reload, tip="Undo brings your version back")
        bar = row(self.text, self.dialects, self.reload_button, Button("Dismiss", self._dismiss, flat=True))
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
        self.dialects.setCurrentIndex(_DIALECTS.index(document.layout.request.dialect))
        self.dialects.setVisible(document.dialect_assumed)
        self.reload_button.setVisible(bool(document.path and stamp_of(document.path) not in (document.stamp, ())))
        self.show()

    def _dismiss(self) -> None:
        if self._workspace.current:
            self._workspace.current.set_notices(())

    def _reload(self) -> None:
        if self._workspace.current:
            reload(self._workspace, self._workspace.current)

    def _read_as(self, position: int) -> None:
        document, dialect = self._workspace.current, _DIALECTS[position]
        if document and dialect is not document.layout.request.dialect:
            try:
                read_as(document, dialect)
            except WorkbenchError as error:
                show_error(self, f"This cannot be read as {dialect.label}", error)
            self._refresh()


def read_as(document: Document, dialect: Dialect) -> None:
    """The same body, read by another dialect's rules. Nothing is converted."""
    old, was_saved = document.layout, not document.modified
    outline = split(replace(old.request, dialect=dialect))
    if [block.text for block in outline.blocks] == [block.text for block in old.outline.blocks]:
        layout = replace(old, outline=outline)
    elif outline.blocks and not old.notes:
        layout = Layout.of(outline, old.source)
    else:
        raise WorkbenchError("Its blocks would be lost. To convert the request, choose another provider above.")
    document.chosen_dialect = dialect
    document.apply(f"Read as {dialect.label}", layout)
    if was_saved:
        document.mark_saved(layout)
    document.set_notices((f"Read as {dialect.label}, as you chose.",), dialect_assumed=True)
