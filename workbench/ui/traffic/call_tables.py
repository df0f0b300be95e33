"""These tables list the calls of a log and their totals."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QObject, QPersistentModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainter, QShowEvent
from PySide6.QtWidgets import QCheckBox, QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from workbench.core.usage import Usage
from workbench.diagnose import Blame
from workbench.report import traffic as tables
from workbench.report.traffic import DATE_AND_TIME
from workbench.traffic import CallReport, LogSummary, Purpose, Totals
from workbench.ui.tasks import Runner
from workbench.ui.theme import theme
from workbench.ui.traffic.loading import LoadedLog
from workbench.ui.widgets.containers import CardFrame, row
from workbench.ui.widgets.controls import ComboBox, LineEdit
from workbench.ui.widgets.tables import Table, style_table
from workbench.ui.widgets.text import LEFT, RIGHT, Label, tooltip
from workbench.ui.widgets.token_bar import paint_token_bar

PADDING = 7
_WIDEST = 230
_FIRST_TO_GIVE_WAY = (
    "Model",
    "Conversation",
    "Uncached",
    "Written",
    "First token",
    "Read",
    "No cache",
    "Cost",
    "Time",
    "Purpose",
)
Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
_Role = Qt.ItemDataRole
_NO_USAGE = Usage()
_ROWS_KEPT = 512

_SORT_KEYS: Mapping[str, Callable[[CallReport], Any]] = {
    "Call": lambda report: report.index,
    "Time": lambda report: report.seconds,
    "Hit rate": lambda report: (report.usage or _NO_USAGE).hit_rate,
    "Cause": lambda report: tables.outcome_text(report) or None,
    "Lost": lambda report: report.lost_cost or None,
    "Cost": lambda report: cost.total if (cost := report.cost) else None,
    "Read": lambda report: (report.usage or _NO_USAGE).read,
    "Written": lambda report: (report.usage or _NO_USAGE).write,
    "Uncached": lambda report: (report.usage or _NO_USAGE).uncached,
    "Purpose": lambda report: None if report.purpose is Purpose.MAIN else report.purpose,
    "Conversation": lambda report: report.conversation,
    "Model": lambda report: report.model or None,
    "First token": lambda report: report.call.first_token,
}
_ALL, _MISSES, _CONVERSATION = "All calls", "Calls that missed", "The chosen call's conversation"
_SESSION = "The chosen call's session"
_PURPOSES = {name: purpose for purpose, name in tables.PURPOSE_NAMES.items()}
_OPTIONAL = ("Time", "Cause", "Lost", "Written", "Purpose", "Conversation", "Model", "First token")
_BAR_WIDTH = 48
_ROW_HEIGHT, _ROWS_MEASURED = 28, 200
_HEADINGS = ("", *tables.TOTALS_HEADINGS)


class AllColumns(QCheckBox):
    """This check box appears when some columns do not fit. Until it is ticked, those columns are hidden."""

    def __init__(self, table: QTableView, headings: Sequence[str]) -> None:
        super().__init__("All columns")
        self._table, self._headings = table, headings
        self._widths: dict[str, int] = {}
        self.toggled.connect(self._fit)
        table.installEventFilter(self)

    def measure(self, rows: Sequence[Sequence[str]], empty: Collection[str], extra: Mapping[str, int]) -> None:
        """Sizes the columns for `rows`. The `empty` ones are hidden, and `extra` is room for more than text."""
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


def alignment(heading: str) -> Qt.AlignmentFlag:
    return LEFT if heading in tables.WORD_HEADINGS else RIGHT


def in_order(reports: list[CallReport], heading: str, descending: bool) -> list[CallReport]:
    """Sorts calls by a column. Calls that lack its value come last in either direction."""
    keys = list(map(_SORT_KEYS[heading], reports))
    known = sorted((row for row, key in enumerate(keys) if key is not None), key=keys.__getitem__, reverse=descending)
    return [reports[row] for row in known] + [each for each, key in zip(reports, keys, strict=True) if key is None]


class CallModel(QAbstractTableModel):
    """Cells are written only when they come into view, so a long log scrolls as fast as a short one."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[CallReport] = []
        self.time_form = DATE_AND_TIME
        self._cells = lru_cache(_ROWS_KEPT)(lambda row: tables.call_cells(self.rows[row], self.time_form))

    def set_rows(self, rows: list[CallReport]) -> None:
        self.beginResetModel()
        self.rows = rows
        self._cells.cache_clear()
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(tables.CALL_HEADINGS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> object:
        if orientation is Qt.Orientation.Vertical:
            return None
        heading = tables.CALL_HEADINGS[section]
        return heading if role == _Role.DisplayRole else alignment(heading) if role == _Role.TextAlignmentRole else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> object:
        if role == _Role.DisplayRole:
            return self.text(index.row(), index.column())
        return tooltip(tables.explanation(self.rows[index.row()])) if role == _Role.ToolTipRole else None

    def text(self, row: int, column: int) -> str:
        return self._cells(row)[column]


def cause_colour(report: CallReport) -> QColor:
    found = report.diagnosis
    if report.call.failed or (found and found.blame is Blame.REQUEST):
        return theme().danger
    return theme().written_text if report.lost_tokens else theme().muted


class CallTable(CardFrame):
    chosen = Signal(int)
    """This carries the index of a call."""
    activated = Signal()

    def __init__(self) -> None:
        self.model, self.table = CallModel(), QTableView()
        self.kind, self.tally = ComboBox("Which calls"), Label(tone="muted")
        self.search = LineEdit("Filter the calls", placeholder="Filter")
        self.search.setToolTip(tooltip("Type a cause, a place, a model, a session or a time"))
        self.all_columns = AllColumns(self.table, tables.CALL_HEADINGS)
        filters = row(self.kind, self.search, self.all_columns, self.tally)
        super().__init__(filters, self.table, spacing=4, margins=(10, 10, 10, 6))
        self._loaded: LoadedLog | None = None
        self._index: int | None = None
        self.search.setClearButtonEnabled(True)
        self.search.textChanged.connect(self._arrange)
        self.kind.setSizeAdjustPolicy(ComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.kind.setMinimumContentsLength(16)
        self.kind.activated.connect(self._arrange)
        self._set_up_table()

    def _set_up_table(self) -> None:
        table, header = self.table, self.table.horizontalHeader()
        style_table(table, "Calls", _ROW_HEIGHT)
        table.setModel(self.model)
        table.setItemDelegate(_CellPainter(self.model, table))
        table.activated.connect(self.activated)
        table.selectionModel().currentRowChanged.connect(self._moved)
        header.setSectionsClickable(True)
        header.setSortIndicatorShown(True)
        header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._arrange)
        header.sortIndicatorChanged.connect(table.scrollToTop)

    def set_log(self, loaded: LoadedLog, keep_filter: bool, chosen: int | None) -> None:
        kept, self._loaded = self.kind.currentText() if keep_filter else _ALL, loaded
        outcomes = sorted({tables.outcome_text(report) for report in loaded.summary.reports} - {""})
        self.kind.clear()
        sessions, purposes = loaded.summary.sessions, loaded.summary.purposes
        self.kind.addItems([_ALL, _MISSES, _CONVERSATION, *([_SESSION] if sessions else [])])
        self.kind.addItems([*(tables.PURPOSE_NAMES[each] for each in purposes if len(purposes) > 1), *outcomes])
        self.kind.setCurrentText(kept)
        self._index = chosen
        if not keep_filter:
            self.search.clear()
        self.model.time_form = "%d %b %H:%M:%S" if len(loaded.summary.days) > 1 else "%H:%M:%S"
        self._arrange()
        self._measure_columns(loaded.summary)
        # The table has its height, and so can centre the row, only after the next turn of the event loop.
        QTimer.singleShot(0, self, self._show_choice)

    @property
    def filtered(self) -> bool:
        return self.kind.currentText() != _ALL or bool(self.search.text())

    def select(self, index: int) -> None:
        """Selects a call, and lifts the filter if that hides it."""
        if index != self._index:
            self._index = index
            if not self._show_choice():
                self.kind.setCurrentText(_ALL)
                self.search.clear()
                self._arrange()

    def _arrange(self) -> None:
        if self._loaded is None:
            return
        reports, header = self._loaded.summary.reports, self.table.horizontalHeader()
        rows = list(filter(self._wanted(self._loaded), reports))
        for word in self.search.text().casefold().split():
            rows = [report for report in rows if word in self._loaded.searchable[report.index]]
        descending = header.sortIndicatorOrder() is Qt.SortOrder.DescendingOrder
        self.model.set_rows(in_order(rows, tables.CALL_HEADINGS[header.sortIndicatorSection()], descending))
        self.tally.setText(f"{len(rows):,} of {len(reports):,}" if rows else "No call matches")
        self._show_choice()

    def _wanted(self, loaded: LoadedLog) -> Callable[[CallReport], object]:
        kind = self.kind.currentText()
        if kind == _CONVERSATION:
            chosen = loaded.summary.reports[self._index or 0]
            return lambda report: report is chosen or (report.conversation or 0) == chosen.conversation
        if kind == _SESSION:
            session = loaded.summary.reports[self._index or 0].session
            return lambda report: report.session == session
        if kind in _PURPOSES:
            return lambda report: report.purpose is _PURPOSES[kind]
        if kind == _MISSES:
            return lambda report: report.lost_tokens
        return lambda report: kind == _ALL or tables.outcome_text(report) == kind

    def _show_choice(self) -> bool:
        found = next((row for row, report in enumerate(self.model.rows) if report.index == self._index), None)
        if found is not None:
            across = self.table.horizontalScrollBar().value()
            if not 0 <= self.table.rowViewportPosition(found) < self.table.viewport().height() - 2 * _ROW_HEIGHT:
                self.table.scrollTo(self.model.index(found, 0), QTableView.ScrollHint.PositionAtCenter)
            self.table.setCurrentIndex(self.model.index(found, 0))
            self.table.horizontalScrollBar().setValue(across)
        return found is not None

    def _moved(self, current: QModelIndex) -> None:
        if current.isValid() and (index := self.model.rows[current.row()].index) != self._index:
            self._index = index
            self.chosen.emit(index)

    def _measure_columns(self, summary: LogSummary) -> None:
        """Sizes the columns from a sample of the calls, which includes the first call of each cause."""
        reports, firsts = summary.reports, [loss.reports[0] for loss in summary.causes[:_ROWS_MEASURED]]
        spread = reports[:: -1 - len(reports) // _ROWS_MEASURED]
        sample = [tables.call_cells(each, self.model.time_form) for each in (*spread, *firsts)]
        empty = [heading for heading in _OPTIONAL if all(_SORT_KEYS[heading](each) is None for each in reports)]
        self.all_columns.measure(sample, empty, extra={"Hit rate": _BAR_WIDTH + PADDING})


class _CellPainter(QStyledItemDelegate):
    """Qt's own delegate asks the model seven questions for each cell, which makes a Python table slow."""

    def __init__(self, model: CallModel, table: QTableView) -> None:
        super().__init__(table)
        self._model, self._table = model, table

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, column, cell, colours = index.row(), index.column(), option.rect, theme()
        report, heading = self._model.rows[row], tables.CALL_HEADINGS[column]
        if row == self._table.currentIndex().row():
            painter.fillRect(cell, colours.selection if self._table.hasFocus() else colours.accent_soft)
        painter.fillRect(cell.left(), cell.bottom(), cell.width(), 1, colours.border)
        area = cell.adjusted(PADDING, 0, -PADDING, 0)
        if heading == "Hit rate":
            paint_token_bar(painter, area.adjusted(0, 9, _BAR_WIDTH - area.width(), -9), report.usage)
        painter.setPen(cause_colour(report) if heading == "Cause" else colours.muted if column < 2 else colours.text)
        text = option.fontMetrics.elidedText(self._model.text(row, column), Qt.TextElideMode.ElideRight, area.width())
        painter.drawText(area, alignment(heading) | Qt.TextFlag.TextSingleLine, text)


class Breakdown(CardFrame):
    def __init__(self) -> None:
        figures = [place for place, heading in enumerate(_HEADINGS) if heading not in tables.WORD_HEADINGS]
        self.table = Table("Totals", _HEADINGS, stretch=(), figures=figures, row_height=_ROW_HEIGHT)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        self.table.make_sortable()
        hint = Label("Click a call in the chart to compare the calls before it with the rest.", "small", "muted", True)
        self.all_columns = AllColumns(self.table, _HEADINGS)
        super().__init__(self.table, row(hint, self.all_columns, grow=hint), spacing=4, margins=(10, 6, 10, 8))
        self.runner = Runner(self)
        self._waiting: tuple[LogSummary, CallReport] | None = None

    def show_split(self, summary: LogSummary, split: CallReport) -> None:
        self._waiting = summary, split
        if self.isVisible():
            self._add_up()

    def showEvent(self, event: QShowEvent) -> None:
        self._add_up()

    def _add_up(self) -> None:
        if self._waiting:
            (summary, chosen), self._waiting = self._waiting, None
            split = None if chosen is summary.timeline[0] else chosen
            self.runner.start(lambda job: tables.breakdown(summary, split), self._fill)

    def _fill(self, rows: list[tuple[str, Totals]]) -> None:
        self.table.setRowCount(0)
        lines = [(name, *tables.totals_cells(totals)) for name, totals in rows]
        for position, cells in enumerate(lines):
            self.table.set_row(position, cells, tip="")
        self.all_columns.measure(lines, empty=["First token"] if rows[0][1].first_token is None else [], extra={})
