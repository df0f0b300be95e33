"""The find bar takes some text, looks for it off the UI thread, and steps through the matches."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from workbench.ui.tasks import Job, Runner
from workbench.ui.widgets.containers import row
from workbench.ui.widgets.controls import ENTER_KEYS, Button, LineEdit
from workbench.ui.widgets.text import Label

MOST_MATCHES = 10_000
# A regular expression holds the interpreter for as long as it runs, so it gets the text in pieces.
_PIECE = 200_000
_Match = TypeVar("_Match")


class FindBar(QWidget, Generic[_Match]):
    """A subclass says where to look and how to show a match. The widget `home` gets the focus when the bar closes."""

    def __init__(self, name: str, home: QWidget) -> None:
        super().__init__()
        self.runner = Runner(self)
        self.field = LineEdit(name, placeholder=name)
        self.count = Label(tone="muted")
        self._home = home
        self._matches: Sequence[_Match] = ()
        self._current = 0
        earlier = Button("↑", lambda: self.step(-1), tip="Previous match (Shift+Enter)")
        later = Button("↓", lambda: self.step(1), tip="Next match (Enter)")
        self.setLayout(row(self.field, self.count, earlier, later, Button("Close", self.close_bar), spacing=6))
        self.field.textChanged.connect(lambda: self.search(jump=True))
        self.hide()

    def look_for(self, text: str) -> Callable[[Job], Sequence[_Match]] | None:
        """Returns the work that finds `text`, or None if there is nowhere to look. Empty text ends a search."""
        raise NotImplementedError

    def go_to(self, match: _Match) -> None:
        raise NotImplementedError

    def open_bar(self) -> None:
        self.show()
        self.field.setFocus()
        self.field.selectAll()
        self.search(jump=False)

    def close_bar(self) -> None:
        self.hide()
        self.search(jump=False)
        self._home.setFocus()

    def search(self, jump: bool) -> None:
        text = "" if self.isHidden() else self.field.text()
        work = self.look_for(text)
        self._matches = ()
        if not text or work is None:
            self.runner.cancel()
            self.count.setText("")
            return

        def found(matches: Sequence[_Match]) -> None:
            self._matches, self._current = matches, -1
            self.count.setText(f"{len(matches):,} found" if matches else "No match")
            if jump:
                self.step(1)

        self.runner.start(work, found)

    def step(self, direction: int) -> None:
        if self._matches:
            total = len(self._matches)
            self._current = (max(self._current, 0) - 1 if direction < 0 else self._current + 1) % total
            self.count.setText(f"{self._current + 1:,} of {total:,}{'+' if total == MOST_MATCHES else ''}")
            self.go_to(self._matches[self._current])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.close_bar()
        elif event.key() in ENTER_KEYS:
            self.step(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        else:
            event.ignore()


def pattern_for(wanted: str) -> re.Pattern[str]:
    return re.compile(re.escape(wanted), re.IGNORECASE)


def starts_of(wanted: str, text: str, check: Callable[[], object]) -> Iterator[int]:
    """Yields each offset at which `text` has `wanted`, in either case."""
    pattern = pattern_for(wanted)
    for start in range(0, len(text), _PIECE):
        check()
        yield from (match.start() for match in pattern.finditer(text, start, start + _PIECE + len(wanted) - 1))
