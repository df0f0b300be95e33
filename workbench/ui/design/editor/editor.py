"""The text area with its colours, its context menu, a search field, and page buttons for very long text."""

from collections.abc import Sequence

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu, QSizePolicy, QWidget

from workbench.core import figures
from workbench.ui.design.editor.area import TextArea
from workbench.ui.design.editor.highlighter import Highlighter
from workbench.ui.widgets import Button, ElidedLabel, column, row


class Editor(QWidget):
    def __init__(self, accessible_name: str, commands: Sequence[QAction] = ()) -> None:
        super().__init__()
        self.area = TextArea()
        self.area.setAccessibleName(accessible_name)
        self.area.setMinimumHeight(130)
        self.area.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.area.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.area.customContextMenuRequested.connect(self._show_menu)
        self.area.page_changed.connect(self._show_place)
        self.highlighter = Highlighter(self.area)
        self.search = QLineEdit(placeholderText="Find, then Enter for the next")
        self.search.setAccessibleName("Find in this block")
        self.search.returnPressed.connect(self.find_next)
        self.place = ElidedLabel(kind="small", tone="muted")
        self.earlier = Button("‹", lambda: self.area.turn_by(-1), tip="Earlier part")
        self.later = Button("›", lambda: self.area.turn_by(1), tip="Later part")
        self._pager = QWidget()
        self._pager.setLayout(row(self.place, None, self.earlier, self.later, spacing=4))
        self._commands = commands
        box = column(self.search, self.area, self._pager, spacing=4)
        box.setStretchFactor(self.area, 1)
        self.setLayout(box)
        self.setFocusProxy(self.area)
        self.search.hide()
        self._pager.hide()

    def open_search(self) -> None:
        self.search.show()
        self.search.selectAll()
        self.search.setFocus()

    def find_next(self) -> None:
        wanted, text = self.search.text(), self.area.text
        found = text.find(wanted, self.area.selection().stop)
        found = found if found >= 0 else text.find(wanted)
        if found >= 0:
            self.area.select(found, found + len(wanted))
        else:
            self.search.selectAll()
            QApplication.beep()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.search.isVisible():
            self.search.hide()
            self.area.setFocus()
        else:
            super().keyPressEvent(event)

    def _show_place(self) -> None:
        page, size = self.area.page, len(self.area.text)
        self._pager.setVisible(len(page.stored) < size)
        self.place.setText(f"Characters {page.start + 1:,} to {page.end:,} of {figures.count(size)}")
        self.earlier.setEnabled(page.start > 0)
        self.later.setEnabled(page.end < size)

    def _show_menu(self, point: QPoint) -> None:
        area, menu = self.area, QMenu(self)
        selected, writable = area.textCursor().hasSelection(), not area.isReadOnly()
        menu.addActions(self._commands)
        menu.addSeparator()
        menu.addAction("Cut", area.cut).setEnabled(selected and writable)
        menu.addAction("Copy", area.copy).setEnabled(selected)
        menu.addAction("Paste", area.paste).setEnabled(writable)
        menu.addAction("Copy the whole text", lambda: QApplication.clipboard().setText(area.text))
        menu.addAction("Find…", self.open_search)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.popup(area.viewport().mapToGlobal(point))
