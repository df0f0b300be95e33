"""The view's own line, passing messages, and files being opened."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar, QWidget

from workbench.ui.widgets import Button, ElidedLabel, Label, row
from workbench.ui.workspace import Workspace

_MESSAGE_MILLISECONDS = 6000
_QUICK_MILLISECONDS = 200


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
        cancel = Button("Cancel", workspace.opener.cancel, flat=True)
        cancel.setFixedHeight(24)
        self.opening = QWidget()
        self.opening.setLayout(row(Label("Opening…", "small", "muted"), progress, cancel))
        self.addWidget(self.line, 1)
        self.addPermanentWidget(self.message)
        self.addPermanentWidget(self.opening)
        self.opening.hide()

        self._forget = QTimer(self, singleShot=True, interval=_MESSAGE_MILLISECONDS)
        self._forget.timeout.connect(self.message.clear)
        self._slow = QTimer(self, singleShot=True, interval=_QUICK_MILLISECONDS)
        self._slow.timeout.connect(self.opening.show)
        workspace.status_posted.connect(self._post)
        workspace.opener.busy_changed.connect(self._set_opening)

    def _post(self, text: str) -> None:
        self.message.setText(text)
        self._forget.start()

    def _set_opening(self, busy: bool) -> None:
        if busy:
            self._slow.start()
        else:
            self._slow.stop()
            self.opening.hide()
