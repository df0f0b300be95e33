"""The main area: the controls, the two panes and their bytes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDragLeaveEvent, QDragMoveEvent, QDropEvent
from PySide6.QtWidgets import QWidget

from workbench.core.figures import plural
from workbench.ui.compare.choice import Choice
from workbench.ui.compare.find_bar import FindBar
from workbench.ui.compare.hex_pane import HexPane, position_words
from workbench.ui.compare.overview import STRIP
from workbench.ui.compare.panes import MIDDLE
from workbench.ui.compare.reader import Reader
from workbench.ui.compare.sheet import SIDES, B
from workbench.ui.compare.side_picker import SidePicker
from workbench.ui.widgets import Button, ElidedLabel, Label, Segmented, column, row

CUT_SHORT = "Fine marking ran out of time, so some changes are marked whole. The first difference is exact."


class PaneArea(QWidget):
    position_changed = Signal(str)

    def __init__(self, choice: Choice) -> None:
        super().__init__()
        self._choice = choice
        self.mode = Segmented("What the panes show", ["Cache order", "File bytes"])
        self.reader = Reader()
        self.find_bar = FindBar(self.reader)
        self.counter = ElidedLabel(tone="muted")
        self.notice = Label(CUT_SHORT, tone="written", wrap=True)
        self.notice.hide()
        self.pickers = [self._picker(side) for side in SIDES]
        self.hex_panes = [HexPane(side) for side in SIDES]
        earlier = Button("↑", partial(self.reader.step, -1), tip="Previous difference (Alt+Up)")
        later = Button("↓", partial(self.reader.step, 1), tip="Next difference (Alt+Down)")
        find = Button("Find", self.find_bar.open_bar, tip="Find in A and B (Ctrl+F)")
        swap = Button("⇄", choice.swap, tip="Swap A and B (Ctrl+Shift+X)")
        controls = row(self.mode, earlier, later, self.counter, find, spacing=6)
        controls.insertSpacing(1, 8)
        controls.setStretchFactor(self.counter, 1)
        heads, feet = row(self.pickers[0], swap, self.pickers[1], spacing=6), row(*self.hex_panes, spacing=MIDDLE)
        for picker in self.pickers:
            heads.setStretchFactor(picker, 1)
        for line in (controls, self.find_bar, heads, feet):
            line.setContentsMargins(0, 0, STRIP, 0)
        layout = column(controls, self.find_bar, self.notice, heads, self.reader, feet)
        layout.setStretchFactor(self.reader, 1)
        self.setLayout(layout)
        self.setAcceptDrops(True)
        self.reader.cursor_moved.connect(self._follow_cursor)

    def _picker(self, side: int) -> SidePicker:
        choice = self._choice
        commands: list[tuple[str, Callable[[], object]]] = [
            ("Open a file…", partial(choice.ask_for_file, side)),
            ("Paste", partial(choice.paste, side)),
        ]
        if side != B:
            commands += [("B as saved", choice.against_saved), ("B in a git revision…", choice.against_revision)]
        picker = SidePicker("AB"[side], choice.candidates, commands)
        picker.chosen.connect(partial(choice.put, side))
        return picker

    def _follow_cursor(self) -> None:
        reader = self.reader
        for pane in self.hex_panes:
            pane.follow(reader.cursor_at)
        total, number = len(reader.page.differences) if reader.page else 0, reader.difference_number
        self.counter.setText(f"Difference {number:,} of {total:,}" if number else plural(total, "difference"))
        words = position_words(reader.cursor_at, self.hex_panes[reader.cursor_at.side if reader.cursor_at else B].shown)
        reader.setAccessibleDescription(words)
        self.position_changed.emit(words)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        """Several files at once are left to the window."""
        data = event.mimeData()
        is_one = len(data.urls()) == 1 and data.urls()[0].isLocalFile() if data.hasUrls() else data.hasText()
        if event.source() is None and is_one:
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        self.reader.show_drop_side(self.reader.side_at(event.position().x()))

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self.reader.show_drop_side(None)

    def dropEvent(self, event: QDropEvent) -> None:
        self.reader.show_drop_side(None)
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        side, data = self.reader.side_at(event.position().x()), event.mimeData()
        if data.hasUrls():
            self._choice.open_path(side, Path(data.urls()[0].toLocalFile()))
        else:
            self._choice.open_text(side, data.text())
