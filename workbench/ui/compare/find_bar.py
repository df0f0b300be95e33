"""Find, in both panes and inside folds."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from workbench.ui.compare.reader import Reader
from workbench.ui.compare.search import MOST_MATCHES, find_all, pattern_for
from workbench.ui.compare.sheet import Cursor
from workbench.ui.tasks import Runner
from workbench.ui.widgets import Button, Label, row


class FindBar(QWidget):
    def __init__(self, reader: Reader) -> None:
        super().__init__()
        self.reader = reader
        self.runner = Runner(self)
        self.field = QLineEdit()
        self.field.setPlaceholderText("Find in A and B")
        self.field.setAccessibleName("Find in A and B")
        self.count = Label(tone="muted")
        self._matches: list[Cursor] = []
        self._current = 0
        earlier = Button("↑", lambda: self.step(-1), tip="Previous match (Shift+Enter)")
        later = Button("↓", lambda: self.step(1), tip="Next match (Enter)")
        self.setLayout(row(self.field, self.count, earlier, later, Button("Close", self.close_bar), spacing=6))
        self.field.textChanged.connect(lambda: self.search(jump=True))
        self.hide()

    def open_bar(self) -> None:
        self.show()
        self.field.setFocus()
        self.field.selectAll()
        self.search(jump=False)

    def close_bar(self) -> None:
        self.hide()
        self.search(jump=False)
        self.reader.setFocus()

    def search(self, jump: bool) -> None:
        text, sheet = "" if self.isHidden() else self.field.text(), self.reader.sheet
        self.reader.pattern = pattern_for(text) if text else None
        self.reader.viewport().update()
        self._matches = []
        if not text or sheet is None:
            self.runner.cancel()
            self.count.setText("")
            return

        def found(matches: list[Cursor]) -> None:
            self._matches, self._current = matches, -1
            self.count.setText(f"{len(matches):,} found" if matches else "No match")
            if jump:
                self.step(1)

        self.runner.start(lambda job: find_all(sheet, text, job.check), found)

    def step(self, direction: int) -> None:
        if self._matches:
            total = len(self._matches)
            self._current = (max(self._current, 0) - 1 if direction < 0 else self._current + 1) % total
            self.count.setText(f"{self._current + 1:,} of {total:,}{'+' if total == MOST_MATCHES else ''}")
            self.reader.go_to(self._matches[self._current])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.close_bar()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.step(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        else:
            event.ignore()
