"""These tables are read-only."""

import re
from collections.abc import Collection, Iterable, Sequence

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView, QTableWidget, QTableWidgetItem

from workbench.ui.widgets.text import LEFT, RIGHT, tooltip

ROW_HEIGHT = 30
_PADDING = 12
_SORT_KEY = Qt.ItemDataRole.UserRole + 1
_FIGURE = re.compile(r"([-−]?)\$?(\d[\d,]*(?:\.\d+)?)(¢?)")


def style_table(table: QTableView, accessible_name: str, row_height: int = ROW_HEIGHT) -> None:
    """Makes a table read-only and without a grid. Whole rows are selected, and the Tab key leaves the table."""
    table.setAccessibleName(accessible_name)
    table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setTabKeyNavigation(False)
    table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
    table.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(row_height)
    table.horizontalHeader().setHighlightSections(False)
    table.horizontalHeader().setDefaultAlignment(LEFT)


class Table(QTableWidget):
    def __init__(
        self,
        name: str,
        headings: Sequence[str],
        stretch: Iterable[int],
        figures: Collection[int] = (),
        row_height: int = ROW_HEIGHT,
    ) -> None:
        """The `stretch` columns share the spare width, and `figures` are aligned right."""
        super().__init__(0, len(headings))
        style_table(self, name, row_height)
        self._headings, self._figures, self._row_height = headings, figures, row_height
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        for place in stretch:
            header.setSectionResizeMode(place, QHeaderView.ResizeMode.Stretch)
        for place, heading in enumerate(headings):
            self.setHorizontalHeaderItem(place, self._item(place, heading))

    def set_cell(self, position: int, place: int, text: str, tip: str = "") -> QTableWidgetItem:
        item = self._item(place, text)
        item.setToolTip(tooltip(tip))
        self.setItem(position, place, item)
        return item

    def set_row(self, position: int, texts: Iterable[str], tip: str | None = None) -> None:
        """Without a `tip`, each cell's tooltip is its own text."""
        self.setRowCount(max(self.rowCount(), position + 1))
        for place, text in enumerate(texts):
            self.set_cell(position, place, text, text if tip is None else tip)

    def fit_height(self, most_rows: int) -> None:
        rows = min(self.rowCount(), most_rows) * self._row_height
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + rows + 2 * self.frameWidth())

    def make_sortable(self) -> None:
        """A click on a heading sorts by it, a second reverses that, and a third restores the order.

        Only the display is sorted, so a row keeps the position that it was given.
        """
        header = self.horizontalHeader()
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._sort)
        header.sortIndicatorChanged.connect(self._mark_heading)
        filled = QTimer(self, singleShot=True, interval=0)
        filled.timeout.connect(self._sort)
        self.itemChanged.connect(lambda: filled.start())

    def set_sort_key(self, position: int, place: int, key: float) -> None:
        """Gives a key to a cell whose text does not sort, such as "Yesterday"."""
        if item := self.item(position, place):
            item.setData(_SORT_KEY, key)

    def _mark_heading(self, sorted_by: int, order: Qt.SortOrder) -> None:
        """Qt's own arrow would widen every column, sorted or not."""
        arrow = " ↓" if order is Qt.SortOrder.DescendingOrder else " ↑"
        self.setHorizontalHeaderLabels([each + arrow * (at == sorted_by) for at, each in enumerate(self._headings)])

    def _sort(self) -> None:
        """Cells that have no value, such as an unknown price, come last in either direction."""
        place, rows = self.horizontalHeader().sortIndicatorSection(), list(range(self.rowCount()))
        if place >= 0:
            keys = [_sort_key(self.item(row, place), place in self._figures) for row in rows]
            descending = self.horizontalHeader().sortIndicatorOrder() is Qt.SortOrder.DescendingOrder
            known = sorted((row for row in rows if keys[row]), key=keys.__getitem__, reverse=descending)
            rows = known + [row for row in rows if not keys[row]]
        for shown_at, row in enumerate(rows):
            self.verticalHeader().moveSection(self.visualRow(row), shown_at)

    def _item(self, place: int, text: str) -> QTableWidgetItem:
        item = QTableWidgetItem(text)
        item.setTextAlignment(RIGHT if place in self._figures else LEFT)
        return item


def _sort_key(item: QTableWidgetItem | None, is_figure: bool) -> tuple[float | str, ...]:
    if item and (key := item.data(_SORT_KEY)) is not None:
        return (key,)
    text = item.text() if item else ""
    if not is_figure:
        return (text.removeprefix("✓ ").casefold(),) if text else ()
    if found := _FIGURE.search(text):
        # "under $0.01" and "<1%" stand just below the figure that they name.
        size = float(found[2].replace(",", "")) / (100 if found[3] else 1)
        return -size if found[1] else size, not text.startswith(("under", "<"))
    return (0, True) if text == "same" else ()


class WrappingTable(Table):
    """Each row is as tall as its text needs."""

    def __init__(
        self, name: str, headings: Sequence[str], stretch: Iterable[int], figures: Collection[int] = ()
    ) -> None:
        super().__init__(name, headings, stretch, figures)
        self.setWordWrap(True)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)

    def sizeHintForRow(self, position: int) -> int:
        return super().sizeHintForRow(position) + _PADDING
