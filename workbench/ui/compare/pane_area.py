"""The main area of Compare holds the controls, the two panes and their bytes."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDragLeaveEvent, QDragMoveEvent, QDropEvent
from PySide6.QtWidgets import QWidget

from workbench.core.figures import plural
from workbench.diagnose.text_diff import Hunk
from workbench.files.settings import Settings
from workbench.ui.compare.diff_model import SIDES, B, DiffModel
from workbench.ui.compare.find_bar import PaneFindBar
from workbench.ui.compare.hex_pane import HexPane, invisible_difference, position_words
from workbench.ui.compare.panes import MIDDLE, OVERVIEW_WIDTH, DiffPanes
from workbench.ui.compare.side_chooser import SideChooser, SidePicker
from workbench.ui.widgets.containers import as_widget, column, row
from workbench.ui.widgets.controls import Button, Segmented
from workbench.ui.widgets.fold import Fold
from workbench.ui.widgets.text import ElidedLabel, Label, tooltip

CUT_SHORT = "There are too many changes to mark letter by letter. The first difference is exact."
_MODES = "Prompt: what the cache sees, in the order that it reads it.\nWhole file: the two files, byte for byte."


class PaneArea(QWidget):
    position_changed = Signal(str)

    def __init__(self, chooser: SideChooser, settings: Settings) -> None:
        super().__init__()
        self._chooser = chooser
        self.mode = Segmented("What the panes show", ["Prompt", "Whole file"])
        self.mode.setToolTip(tooltip(_MODES))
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
        self.bytes = Fold("Bytes", as_widget(row(*self.hex_panes, spacing=MIDDLE)), settings, "bytes")
        self.bytes.button.setToolTip(tooltip("Show the bytes under the cursor, and name the character"))
        self._revealed: Hunk | None = None
        # The controls share the fold's line, which leaves one more line to the panes.
        for place, control in enumerate((self.mode, earlier, later, self.counter, find)):
            self.bytes.title_row.insertWidget(place, control, int(control is self.counter))
        self.bytes.title_row.takeAt(self.bytes.title_row.count() - 1)
        self.bytes.title_row.setSpacing(6)
        heads = row(self.pickers[0], swap, self.pickers[1], spacing=6)
        for picker in self.pickers:
            heads.setStretchFactor(picker, 1)
        for line in (self.find_bar, heads, self.bytes):
            line.setContentsMargins(0, 0, OVERVIEW_WIDTH, 0)
        self.setLayout(column(self.notice, heads, self.panes, self.find_bar, self.bytes, spacing=6, grow=self.panes))
        self.setAcceptDrops(True)
        self.panes.cursor_moved.connect(self._follow_cursor)
        self.bytes.toggled.connect(self._tell_position)

    def set_diff(self, diff: DiffModel) -> None:
        self._revealed = invisible_difference(diff.first)
        self.bytes.reveal(self._revealed is not None)
        self.notice.setVisible(diff.cut_short)
        self.panes.set_diff(diff)
        self.find_bar.search(jump=False)

    def _follow_cursor(self) -> None:
        panes = self.panes
        for pane in self.hex_panes:
            pane.follow(panes.cursor_at)
        total, number = len(panes.page.differences) if panes.page else 0, panes.difference_number
        self.counter.setText(f"Difference {number:,} of {total:,}" if number else plural(total, "difference"))
        # The bytes open once for each invisible difference, so the user can still close them there.
        if (mark := invisible_difference(panes.cursor_at)) and mark is not self._revealed:
            self._revealed = mark
            self.bytes.reveal(True)
        self._tell_position()

    def _tell_position(self) -> None:
        cursor = self.panes.cursor_at
        words = position_words(cursor, self.hex_panes[cursor.side if cursor else B].shown, self.bytes.is_open)
        self.panes.setAccessibleDescription(words)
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
