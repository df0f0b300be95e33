"""The main area of Compare holds the controls, the two panes and their bytes."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDragLeaveEvent, QDragMoveEvent, QDropEvent
from PySide6.QtWidgets import QWidget

from workbench.core.figures import plural
from workbench.ui.compare.diff_model import SIDES, B
from workbench.ui.compare.finding import PaneFindBar
from workbench.ui.compare.hex_pane import HexPane, position_words
from workbench.ui.compare.panes import MIDDLE, OVERVIEW_WIDTH, DiffPanes
from workbench.ui.compare.side_chooser import SideChooser, SidePicker
from workbench.ui.widgets.containers import column, row
from workbench.ui.widgets.controls import Button, Segmented
from workbench.ui.widgets.text import ElidedLabel, Label

CUT_SHORT = "Fine marking ran out of time, so some changes are marked whole. The first difference is exact."


class PaneArea(QWidget):
    position_changed = Signal(str)

    def __init__(self, chooser: SideChooser) -> None:
        super().__init__()
        self._chooser = chooser
        self.mode = Segmented("What the panes show", ["Cache order", "File bytes"])
        self.panes = DiffPanes()
        self.find_bar = PaneFindBar(self.panes)
        self.counter = ElidedLabel(tone="muted")
        self.notice = Label(CUT_SHORT, tone="written", wrap=True)
        self.notice.hide()
        self.pickers = [SidePicker(chooser, side) for side in SIDES]
        self.hex_panes = [HexPane(side) for side in SIDES]
        earlier = Button("↑", partial(self.panes.step, -1), tip="Previous difference (Alt+Up)")
        later = Button("↓", partial(self.panes.step, 1), tip="Next difference (Alt+Down)")
        find = Button("Find", self.find_bar.open_bar, tip="Find in A and B (Ctrl+F)")
        swap = Button("⇄", chooser.swap, tip="Swap A and B (Ctrl+Shift+X)")
        controls = row(self.mode, earlier, later, self.counter, find, spacing=6, grow=self.counter)
        controls.insertSpacing(1, 8)
        heads, feet = row(self.pickers[0], swap, self.pickers[1], spacing=6), row(*self.hex_panes, spacing=MIDDLE)
        for picker in self.pickers:
            heads.setStretchFactor(picker, 1)
        for line in (controls, self.find_bar, heads, feet):
            line.setContentsMargins(0, 0, OVERVIEW_WIDTH, 0)
        self.setLayout(column(controls, self.find_bar, self.notice, heads, self.panes, feet, grow=self.panes))
        self.setAcceptDrops(True)
        self.panes.cursor_moved.connect(self._follow_cursor)

    def _follow_cursor(self) -> None:
        panes = self.panes
        for pane in self.hex_panes:
            pane.follow(panes.cursor_at)
        total, number = len(panes.page.differences) if panes.page else 0, panes.difference_number
        self.counter.setText(f"Difference {number:,} of {total:,}" if number else plural(total, "difference"))
        words = position_words(panes.cursor_at, self.hex_panes[panes.cursor_at.side if panes.cursor_at else B].shown)
        panes.setAccessibleDescription(words)
        self.position_changed.emit(words)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        """Takes one file or some text. Several files at once are left to the window."""
        data = event.mimeData()
        is_one = len(data.urls()) == 1 and data.urls()[0].isLocalFile() if data.hasUrls() else data.hasText()
        if event.source() is None and is_one:
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        self.panes.show_drop_side(self.panes.side_at(event.position().x()))

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self.panes.show_drop_side(None)

    def dropEvent(self, event: QDropEvent) -> None:
        self.panes.show_drop_side(None)
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        side, data = self.panes.side_at(event.position().x()), event.mimeData()
        if data.hasUrls():
            self._chooser.open_path(side, Path(data.urls()[0].toLocalFile()))
        else:
            self._chooser.open_text(side, data.text())
