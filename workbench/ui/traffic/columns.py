"""Fits a table's columns to its width."""

from collections.abc import Collection, Mapping, Sequence

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QCheckBox, QTableView

PADDING = 7
_WIDEST = 230
_FIRST_TO_GIVE_WAY = ("Model", "Conversation", "Uncached", "Written", "First token", "Read", "No cache", "Cost", "Time")


class AllColumns(QCheckBox):
    """Unless it is ticked, only the columns that fit whole are shown. It appears when some do not."""

    def __init__(self, table: QTableView, headings: Sequence[str]) -> None:
        super().__init__("All columns")
        self._table, self._headings = table, headings
        self._widths: dict[str, int] = {}
        self.toggled.connect(self._fit)
        table.installEventFilter(self)

    def measure(self, rows: Sequence[Sequence[str]], empty: Collection[str], extra: Mapping[str, int]) -> None:
        """The `empty` columns are never shown, and `extra` is room for what a column has besides its text."""
        width_of, self._widths = self._table.fontMetrics().horizontalAdvance, {}
        for heading, cells in zip(self._headings, zip(*rows, strict=True), strict=True):
            if heading not in empty:
                widest = max(width_of(heading), max(map(width_of, set(cells))) + extra.get(heading, 0))
                self._widths[heading] = min(_WIDEST, widest + 2 * PADDING + 4)
        self._fit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Resize:
            self._fit()
        return False

    def _fit(self) -> None:
        table, widths = self._table, dict(self._widths)
        room = table.width() - 2 * table.frameWidth() - table.verticalScrollBar().sizeHint().width()
        self.setVisible(sum(widths.values()) > room)
        for heading in () if self.isChecked() else _FIRST_TO_GIVE_WAY:
            if sum(widths.values()) > room:
                widths.pop(heading, None)
        spare = max(0, room - sum(widths.values())) // max(1, len(widths))
        for column, heading in enumerate(self._headings):
            table.setColumnHidden(column, heading not in widths)
            if heading in widths:
                table.setColumnWidth(column, widths[heading] + spare)
