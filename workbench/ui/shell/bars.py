"""These are the bars above and below a view: its tabs, its notices and its status line."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QFrame, QProgressBar, QStatusBar, QTabBar, QWidget

from workbench.core.layout import Layout
from workbench.core.request import Dialect
from workbench.dialects.detect import possible_readings
from workbench.dialects.split import split
from workbench.files.stamp import stamp_of
from workbench.ui.document import Document
from workbench.ui.shell.watcher import reload
from workbench.ui.tasks import single_shot
from workbench.ui.widgets.containers import as_widget, row
from workbench.ui.widgets.controls import Button
from workbench.ui.widgets.text import ElidedLabel, Label, truncate
from workbench.ui.workspace import Workspace

PROBE_KEYS = ("Ctrl+Return", "Ctrl+Enter")
_LONGEST_NOTICE = 600
_MESSAGE_MILLISECONDS = 6000
_QUICK_MILLISECONDS = 200


class TopBar(QFrame):
    def __init__(self, titles: Iterable[str]) -> None:
        super().__init__()
        self.tabs = QTabBar()
        self.tabs.setAccessibleName("Views")
        self.tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tabs.setUsesScrollButtons(False)
        for title in titles:
            self.tabs.addTab(title)
        keys = QKeySequence(PROBE_KEYS[1]).toString(QKeySequence.SequenceFormat.NativeText)
        self.probe_button = Button(f"Probe  {keys}", primary=True, tip="See what the cache really reads and writes")
        self.probe_button.setAccessibleName("Probe")
        self._slot = row()
        self.layout_controls: QWidget | None = None
        bar = row(self.tabs, None, self._slot, self.probe_button, spacing=10, margins=(12, 0, 12, 0))
        bar.setAlignment(self.tabs, Qt.AlignmentFlag.AlignBottom)
        self.setLayout(bar)

    def set_controls(self, controls: QWidget) -> None:
        """Adds the controls that edit the current document."""
        self.layout_controls = controls
        self._slot.addWidget(controls)

    def add_view_controls(self, controls: QWidget) -> None:
        controls.hide()
        self._slot.insertWidget(0, controls)

    def show_only(self, wanted: Sequence[QWidget | None]) -> None:
        """Hides before it shows, or the window would grow to hold the controls of two views."""
        held = [self._slot.itemAt(place) for place in range(self._slot.count())]
        controls = [self.probe_button, *(widget for item in held if item and (widget := item.widget()))]
        for each in sorted(controls, key=wanted.__contains__):
            each.setVisible(each in wanted)


class NoticeBar(QFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._document: Document | None = None
        self.text = Label(wrap=True, selectable=True)
        self.dialect_button = Button("", self._read_otherwise, tip="The same body: nothing is converted")
        self.reload_button = Button("Reload from disk", self._reload, tip="Undo brings your version back")
        buttons = (self.dialect_button, self.reload_button, Button("Dismiss", self._dismiss, flat=True))
        self.setLayout(row(self.text, *buttons, grow=self.text, margins=(18, 6, 12, 6)))

    def follow(self, shown: Sequence[Document]) -> None:
        """Shows the notices of the first document that has any, under its name if several are on show."""
        self._document = document = next((each for each in shown if each.notices), None)
        if document is None:
            self.hide()
            return
        name = f"{document.title}: " if len(shown) > 1 else ""
        self.text.setText(truncate(name + " ".join(document.notices), _LONGEST_NOTICE))
        other = _other_reading(document)
        self.dialect_button.setText(f"Read as {other.label}" if other else "")
        self.dialect_button.setVisible(other is not None)
        self.reload_button.setVisible(bool(document.path and stamp_of(document.path) not in (document.stamp, ())))
        self.show()

    def _dismiss(self) -> None:
        if self._document:
            self._document.set_notices(())

    def _reload(self) -> None:
        if self._document:
            reload(self._workspace, self._document)

    def _read_otherwise(self) -> None:
        document = self._document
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
    """Returns the other dialect that the request could be in, unless it has been edited as the assumed one."""
    request = document.layout.request
    readings = possible_readings(request.body) if document.layout is document.assumed else []
    return next((each for each in readings if each != request.dialect), None)


class StatusBar(QStatusBar):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setSizeGripEnabled(False)
        self.setContentsMargins(10, 0, 8, 0)
        self.setFixedHeight(30)
        self.line = ElidedLabel(kind="small", tone="muted")
        self.message = ElidedLabel(kind="small", tone="accent")
        progress = QProgressBar(maximum=0)
        progress.setFixedWidth(90)
        cancel = Button("Cancel", workspace.cancel_opening, flat=True)
        cancel.setFixedHeight(24)
        self.opening = as_widget(row(Label("Opening…", "small", "muted"), progress, cancel))
        self.addWidget(self.line, 1)
        self.addPermanentWidget(self.message)
        self.addPermanentWidget(self.opening)
        self.opening.hide()

        self._forget = single_shot(self, self.message.clear, _MESSAGE_MILLISECONDS)
        self._slow = single_shot(self, self.opening.show, _QUICK_MILLISECONDS)
        workspace.status_posted.connect(self._post)
        workspace.opening_changed.connect(self._set_opening)

    def _post(self, text: str) -> None:
        self.message.setText(text)
        self._forget.start()

    def _set_opening(self, busy: bool) -> None:
        if busy:
            self._slow.start()
        else:
            self._slow.stop()
            self.opening.hide()
