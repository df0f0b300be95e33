"""The button above a pane that says what stands there, and lets something else take its place."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QSizePolicy

from workbench.ui.compare.sides import Side
from workbench.ui.widgets import Button, menu_text, tooltip


class SidePicker(Button):
    chosen = Signal(object)

    def __init__(
        self, letter: str, choices: Callable[[], Sequence[Side]], commands: Sequence[tuple[str, Callable[[], object]]]
    ) -> None:
        super().__init__("")
        self._letter, self._choices, self._commands = letter, choices, commands
        self._side: Side | None = None
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.choices_menu = QMenu(self)
        self.choices_menu.aboutToShow.connect(self.fill_menu)
        self.setMenu(self.choices_menu)

    def show_side(self, side: Side) -> None:
        self._side = side
        self.setAccessibleName(f"Side {self._letter}: {side.name}")
        self.setToolTip(tooltip(f"{side.document.path or side.name}\nDrop a file on this side to replace it."))
        self._fit_text()

    def fill_menu(self) -> None:
        self.choices_menu.clear()
        for side in self._choices():
            entry = self.choices_menu.addAction(menu_text(side.name), partial(self.chosen.emit, side))
            entry.setCheckable(True)
            entry.setChecked(side == self._side)
        self.choices_menu.addSeparator()
        for text, run in self._commands:
            self.choices_menu.addAction(text, run)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_text()

    def _fit_text(self) -> None:
        text = f"{self._letter}: {self._side.name if self._side else ''}"
        self.setText(menu_text(self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, self.width() - 48)))
