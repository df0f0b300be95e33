"""One row a call: what was measured, over what was predicted."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QFontMetrics, QPainter
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableWidget, QTableWidgetItem

from workbench.core.figures import count, dollars, estimate
from workbench.core.run import Result, Run
from workbench.core.usage import Usage
from workbench.probe.wording import seconds
from workbench.ui.theme import theme, ui_font
from workbench.ui.widgets import paint_token_bar, style_table, tooltip

_HEADINGS = ("Call", "", "Read\npredicted", "Written\npredicted", "Uncached", "First token", "Cost")
_BAR = 1
_ROW_HEIGHT = 47
_MOST_ROWS = 6
_PADDING = 8
_NOTHING = "–"
_USAGE, _PREDICTED, _TOP, _UNDER = (Qt.ItemDataRole.UserRole + offset for offset in range(4))
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class CallsTable(QTableWidget):
    def __init__(self) -> None:
        super().__init__(0, len(_HEADINGS))
        style_table(self, "Calls", _ROW_HEIGHT)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setItemDelegate(_Cells(self))
        for column, heading in enumerate(_HEADINGS):
            self.setHorizontalHeaderItem(column, item := QTableWidgetItem(heading))
            if column > _BAR:
                item.setTextAlignment(_RIGHT)
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(_BAR, QHeaderView.ResizeMode.Stretch)

    def show_run(self, run: Run, predicted: Sequence[Usage], doing: str) -> None:
        """`predicted` is for the calls that have no result yet, and `doing` says what the next of them is at."""
        self.setRowCount(len(run.steps))
        for row, step in enumerate(run.steps):
            label = f"{row + 1} · {step.label}"
            self._set(row, 0, label[:28] + "…" * (len(label) > 28), tip=label)
            if row < len(run.results):
                self._show_result(row, run.results[row], run.simulated)
            else:
                state = doing if row == len(run.results) else ""
                self._show_planned(row, predicted[row] if predicted else None, "Not sent" if run.stopped else state)
        shown = min(max(len(run.steps), 1), _MOST_ROWS)
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + shown * _ROW_HEIGHT + 2 * self.frameWidth())

    def set_doing(self, row: int, doing: str) -> None:
        self._set(row, _BAR, doing)

    def _show_result(self, row: int, result: Result, simulated: bool) -> None:
        usage = None if result.error else result.observed
        if usage and usage.read is not None:
            self._set_bar(row, usage, predicted=False, tip=result.headline)
        else:
            self._set(row, _BAR, "No whole reply" if result.error else "Counts not reported", tip=result.explanation)
        usage = usage or Usage()
        self._set_pair(row, 2, _reported(usage.read), result.predicted.read)
        self._set_pair(row, 3, _reported(usage.write), result.predicted.write)
        self._set(row, 4, _NOTHING if usage.read is None else count(usage.uncached))
        self._set(row, 5, _NOTHING if simulated or result.first_token is None else seconds(result.first_token))
        self._set(row, 6, dollars(result.cost))

    def _show_planned(self, row: int, predicted: Usage | None, state: str) -> None:
        for column in range(_BAR, len(_HEADINGS)):
            self._set(row, column, state if column == _BAR else "")
        if predicted:
            if not state:
                self._set_bar(row, predicted, predicted=True, tip="Predicted; not sent yet")
            self._set_pair(row, 2, _NOTHING, predicted.read)
            self._set_pair(row, 3, _NOTHING, predicted.write)

    def _set(self, row: int, column: int, text: str, tip: str = "") -> QTableWidgetItem:
        item = QTableWidgetItem(text if column != _BAR else "")
        item.setToolTip(tooltip(tip))
        if column == _BAR:
            item.setData(_TOP, text)
            item.setData(Qt.ItemDataRole.AccessibleTextRole, text or tip)
        elif column > _BAR:
            item.setTextAlignment(_RIGHT)
        self.setItem(row, column, item)
        return item

    def _set_bar(self, row: int, usage: Usage, predicted: bool, tip: str) -> None:
        item = self._set(row, _BAR, "", tip)
        item.setData(_USAGE, usage)
        item.setData(_PREDICTED, predicted)

    def _set_pair(self, row: int, column: int, measured: str, predicted: int | None) -> None:
        item = self._set(row, column, "")
        item.setData(_TOP, measured)
        item.setData(_UNDER, estimate(predicted))
        widest = max(
            QFontMetrics(ui_font(13, bold=True)).horizontalAdvance(each) for each in (measured, estimate(predicted))
        )
        item.setSizeHint(QSize(widest + 2 * _PADDING, _ROW_HEIGHT))
        item.setData(Qt.ItemDataRole.AccessibleTextRole, f"{measured}, predicted {estimate(predicted)}")


def _reported(tokens: int | None) -> str:
    return _NOTHING if tokens is None else count(tokens)


class _Cells(QStyledItemDelegate):
    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        area: QRect = option.rect.adjusted(_PADDING, 0, -_PADDING, -1)
        painter.save()
        if usage := index.data(_USAGE):
            painter.setOpacity(0.35 if index.data(_PREDICTED) else 1)
            paint_token_bar(painter, QRect(area.left(), area.center().y() - 6, area.width(), 14), usage)
        elif under := index.data(_UNDER):
            painter.setPen(theme().muted)
            painter.drawText(QRect(area.left(), area.center().y() + 1, area.width(), 17), _RIGHT, under)
            painter.setPen(theme().text)
            painter.setFont(ui_font(13, bold=True))
            painter.drawText(QRect(area.left(), area.center().y() - 16, area.width(), 17), _RIGHT, index.data(_TOP))
        elif state := index.data(_TOP):
            painter.setPen(theme().muted)
            shown = painter.fontMetrics().elidedText(state, Qt.TextElideMode.ElideRight, area.width())
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, shown)
        painter.restore()
