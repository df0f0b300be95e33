"""Two panes that scroll as one, with the links between them and the overview strip. Only visible rows are painted."""

import re
from bisect import bisect_right

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPainterPath, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from workbench.ui.compare.glyphs import edges
from workbench.ui.compare.overview import Overview
from workbench.ui.compare.painting import ROW_HEIGHT, TEXT_LEFT, TEXT_RIGHT, Fonts, Highlights, RowPainter, paint_band
from workbench.ui.compare.rows import Page, Row, Style
from workbench.ui.compare.sheet import SIDES, A, B, Cursor
from workbench.ui.theme import theme

MIDDLE = 22
"""The width of the gap between the panes."""
_PADDING = 6
_FEWEST_COLUMNS = 12


class Panes(QAbstractScrollArea):
    columns_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.page: Page | None = None
        self.cursor_at: Cursor | None = None
        self.current_row = 0
        self.selection = range(0)
        self.pattern: re.Pattern[str] | None = None
        self.drop_side: int | None = None
        self.fonts = Fonts()
        self.overview = Overview(self)
        self.setVerticalScrollBar(self.overview)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setMinimumHeight(6 * ROW_HEIGHT)
        self.setAccessibleName("A and B side by side")

    @property
    def columns(self) -> int:
        return max(_FEWEST_COLUMNS, int((self.pane(A).width() - TEXT_LEFT - TEXT_RIGHT) / self.fonts.cell))

    @property
    def top(self) -> int:
        return self.overview.value()

    @property
    def rows_in_view(self) -> int:
        return max(1, (self.viewport().height() - 2 * _PADDING) // ROW_HEIGHT)

    def set_page(self, page: Page | None) -> None:
        self.page = page
        self.overview.set_page(page)
        self._fit_scroll_bar()
        self.viewport().update()

    def show_drop_side(self, side: int | None) -> None:
        self.drop_side = side
        self.viewport().update()

    def scroll_to(self, row: int, with_context: bool) -> None:
        visible = self.rows_in_view
        if with_context and not self.top <= row < self.top + visible - 2:
            self.overview.setValue(0 if row < visible - 3 else row - visible // 2)
        else:
            self.overview.setValue(min(row, max(self.top, row - visible + 1)))

    def pane(self, side: int) -> QRectF:
        width = (self.viewport().width() - MIDDLE) // 2
        return QRectF(side * (self.viewport().width() - width), 0, width, self.viewport().height())

    def side_at(self, x: float) -> int:
        return A if x < self.viewport().width() / 2 else B

    def row_at(self, y: float) -> int:
        return self.top + int((y - _PADDING) // ROW_HEIGHT)

    def position_at(self, row: Row, side: int, x: float) -> int:
        """The character of the row under `x`, or its last."""
        span = row.spans[side]
        text = row.passage.text(side) if row.passage else ""
        cell = (x - self.pane(side).left() - TEXT_LEFT) / self.fonts.cell
        step = bisect_right(edges(text[span.start : span.stop]), cell) - 1
        return span.start + max(0, min(step, len(span) - (span.stop < len(text))))

    def row_area(self, row: int, side: int) -> QRectF:
        pane = self.pane(side)
        return QRectF(pane.left() + 1, _PADDING + (row - self.top) * ROW_HEIGHT, pane.width() - 2, ROW_HEIGHT)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_scroll_bar()
        if self.page and self.page.columns != self.columns:
            self.columns_changed.emit()

    def _fit_scroll_bar(self) -> None:
        self.overview.setPageStep(self.rows_in_view)
        self.overview.setRange(0, max(0, len(self.page.rows) - self.rows_in_view) if self.page else 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), theme().window)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            rows = self.page.rows[self.top : self.top + self.rows_in_view + 1] if self.page else []
            for side in SIDES:
                self._paint_pane(painter, side, rows)
            self._paint_links(painter)
            for number, row in enumerate(rows, self.top):
                if row.style in (Style.RULE, Style.FOLD):
                    area = self.row_area(number, A).united(self.row_area(number, B))
                    paint_band(painter, self.fonts, row, area, number == self.current_row and self.hasFocus())

    def _paint_pane(self, painter: QPainter, side: int, rows: list[Row]) -> None:
        colours, outline = theme(), QPainterPath()
        outline.addRoundedRect(self.pane(side).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
        painter.fillPath(outline, colours.surface)
        painter.save()
        painter.setClipRect(self.pane(side).adjusted(1, 1, -1, -4))
        first = self.page.sheet.first if self.page else None
        brush = RowPainter(painter, self.fonts, Highlights(first, self.cursor_at, self.selection, self.pattern), side)
        for number, row in enumerate(rows, self.top):
            area = self.row_area(number, side)
            brush.paint(row, area)
            if number == self.current_row and self.hasFocus() and row.style in (Style.TITLE, Style.CAPTION, Style.GAP):
                painter.fillRect(QRectF(area.left(), area.top(), 2, area.height()), colours.accent)
        painter.restore()
        has_cursor = self.hasFocus() and (self.cursor_at.side if self.cursor_at else B) == side
        is_target = side == self.drop_side
        colour = colours.accent if has_cursor or is_target else colours.border
        painter.strokePath(outline, QPen(colour, 4 if is_target else 1))

    def _paint_links(self, painter: QPainter) -> None:
        left, right, bottom = self.pane(A).right(), self.pane(B).left(), self.top + self.rows_in_view
        for a_row, b_row in self.page.links if self.page else ():
            if self.top <= a_row <= bottom or self.top <= b_row <= bottom:
                start, end = (
                    self.row_area(max(self.top - 2, min(row, bottom + 2)), A).center().y() for row in (a_row, b_row)
                )
                curve = QPainterPath(QPointF(left, start))
                curve.cubicTo(QPointF(right, start), QPointF(left, end), QPointF(right, end))
                painter.strokePath(curve, QPen(theme().accent, 1.5))
