"""The read-only tables that the dialogs share."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from workbench.ui.widgets import style_table, tooltip

_PADDING = 12


class Table(QTableWidget):
    def __init__(self, name: str, headings: Sequence[str], stretch: Sequence[int], figures: Sequence[int] = ()) -> None:
        """The `stretch` columns share the spare width, and `figures` are aligned right."""
        super().__init__(0, len(headings))
        style_table(self, name)
        self._figures = figures
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setWordWrap(True)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        for place in stretch:
            header.setSectionResizeMode(place, QHeaderView.ResizeMode.Stretch)
        for place, heading in enumerate(headings):
            self.setHorizontalHeaderItem(place, self._cell(place, heading))

    def sizeHintForRow(self, position: int) -> int:
        return super().sizeHintForRow(position) + _PADDING

    def set_row(self, position: int, texts: Sequence[str]) -> None:
        self.setRowCount(max(self.rowCount(), position + 1))
        for place, text in enumerate(texts):
            self.setItem(position, place, self._cell(place, text))

    def _cell(self, place: int, text: str) -> QTableWidgetItem:
        cell = QTableWidgetItem(text)
        cell.setToolTip(tooltip(text))
        side = Qt.AlignmentFlag.AlignRight if place in self._figures else Qt.AlignmentFlag.AlignLeft
        cell.setTextAlignment(side | Qt.AlignmentFlag.AlignVCenter)
        return cell
