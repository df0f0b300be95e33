"""The scenarios and their costs."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, Qt
from PySide6.QtGui import QPainter, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem

from workbench.analysis.whatif import Result, Study
from workbench.analysis.whatif.report import HEADINGS
from workbench.ui.theme import theme
from workbench.ui.widgets import Table

_ROW_HEIGHT = 26
_BAR_COLUMN = 1
_WIDTH_FOR_BARS = 660
_BAR = Qt.ItemDataRole.UserRole


class ScenarioTable(Table):
    def __init__(self) -> None:
        headings = (HEADINGS[0], "", *HEADINGS[1:])
        super().__init__("Scenarios", headings, [_BAR_COLUMN], figures=range(1, len(headings)), row_height=_ROW_HEIGHT)
        self._results: tuple[Result, ...] = ()
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setItemDelegateForColumn(_BAR_COLUMN, _BarDelegate(self))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In a narrow window the bars give way first, and then the titles."""
        super().resizeEvent(event)
        narrow, modes = self.width() < _WIDTH_FOR_BARS, QHeaderView.ResizeMode
        self.setColumnHidden(_BAR_COLUMN, narrow)
        self.horizontalHeader().setSectionResizeMode(0, modes.Stretch if narrow else modes.ResizeToContents)

    @property
    def chosen(self) -> Result | None:
        return self._results[self.currentRow()] if self.selectedItems() else None

    def show_study(self, study: Study) -> None:
        self.clearSelection()
        self._results, best = study.results, study.recommended
        dearest = max(each.cost or 0 for each in study.results) or 1
        bold = self.font()
        bold.setBold(True)
        self.setRowCount(len(study.results))
        for line, result in enumerate(study.results):
            title, *figures = study.cells(result)
            for position, text in enumerate((f"✓ {title}" if result is best else title, "", *figures)):
                item = self.set_cell(line, position, text, result.explanation)
                item.setData(_BAR, [(result.cost or 0) / dearest, result is best])
                if result is best:
                    item.setFont(bold)
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + _ROW_HEIGHT * len(study.results) + 4)
        self.selectRow(study.results.index(best) if best else 0)


class _BarDelegate(QStyledItemDelegate):
    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        share, recommended = index.data(_BAR)
        area = QRectF(option.rect).adjusted(6, 8, -6, -8)
        if not share:
            return
        area.setWidth(max(3, share * area.width()))
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme().read if recommended else theme().uncached)
        painter.drawRoundedRect(area, 3, 3)
        painter.restore()
