"""Two panes scroll as one and share a cursor. Only the rows in view are painted."""

import re
from bisect import bisect_right
from collections.abc import Hashable

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QFrame, QScrollBar, QWidget

from workbench.ui.compare.diff_model import SIDES, A, B, DiffCursor, DiffModel
from workbench.ui.compare.glyphs import edges
from workbench.ui.compare.painting import (
    ROW_HEIGHT,
    TEXT_LEFT,
    TEXT_RIGHT,
    DiffFonts,
    DiffPainter,
    Highlights,
    paint_band,
)
from workbench.ui.compare.rows import DiffRow, RowKind, WrappedDiff, lay_out
from workbench.ui.tasks import Runner
from workbench.ui.theme import theme
from workbench.ui.widgets.controls import ENTER_KEYS
from workbench.ui.widgets.drawing import draw_box

OVERVIEW_WIDTH = 18
_MOST_DRAWN = 1000
_THINNEST = 3
MIDDLE = 22
"""This is the width of the gap between the panes."""
_PADDING = 6
_FEWEST_COLUMNS = 12
_Key = Qt.Key


class OverviewBar(QScrollBar):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(Qt.Orientation.Vertical, parent)
        self.setAccessibleName("Overview of the differences")
        self._differences: list[range] = []
        self._first: int | None = None

    def set_page(self, page: WrappedDiff) -> None:
        self._differences = page.differences[:: 1 + len(page.differences) // _MOST_DRAWN]
        self._first = page.row_of(page.diff.first) if page.diff.first and not page.diff.is_harmless else None
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(OVERVIEW_WIDTH, 100)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.setValue(round(event.position().y() / self._row_height() - self.pageStep() / 2))

    def _row_height(self) -> float:
        return self.height() / (self.maximum() + self.pageStep())

    def _box(self, rows: range, inset: float) -> QRectF:
        height = max(_THINNEST, len(rows) * self._row_height())
        top = min(rows.start * self._row_height(), self.height() - height)
        return QRectF(6 + inset, top, self.width() - 6 - 2 * inset, height)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colours.window)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_box(painter, QRectF(6, 0, self.width() - 6, self.height()), 4, colours.subtle)
            for rows in self._differences:
                painter.fillRect(self._box(rows, 3), colours.uncached)
            if self._first is not None:
                painter.fillRect(self._box(range(self._first, self._first), 0), colours.danger)
            if self.maximum():
                painter.setPen(QPen(colours.muted, 1))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                window = self._box(range(self.value(), self.value() + self.pageStep()), 0.5)
                painter.drawRoundedRect(window.adjusted(0, 0.5, 0, -0.5), 3, 3)


class DiffPanes(QAbstractScrollArea):
    cursor_moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.diff: DiffModel | None = None
        self.runner = Runner(self)
        self._opened: set[Hashable] = set()
        self._anchor = 0
        self.page: WrappedDiff | None = None
        self.cursor_at: DiffCursor | None = None
        self.current_row = 0
        self.selection = range(0)
        self.pattern: re.Pattern[str] | None = None
        self.drop_side: int | None = None
        self.fonts = DiffFonts()
        self.overview = OverviewBar(self)
        self.setVerticalScrollBar(self.overview)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.viewport().setMouseTracking(True)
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

    def position_at(self, row: DiffRow, side: int, x: float) -> int:
        """Returns the position of the character under `x`, or of the row's last character."""
        span = row.spans[side]
        text = row.text_pair.text(side) if row.text_pair else ""
        cell = (x - self.pane(side).left() - TEXT_LEFT) / self.fonts.cell
        step = bisect_right(edges(text[span.start : span.stop]), cell) - 1
        return span.start + max(0, min(step, len(span) - (span.stop < len(text))))

    def row_area(self, row: int, side: int) -> QRectF:
        pane = self.pane(side)
        return QRectF(pane.left() + 1, _PADDING + (row - self.top) * ROW_HEIGHT, pane.width() - 2, ROW_HEIGHT)

    def resizeEvent(self, event: QResizeEvent) -> None:
        was_in_view = self.top <= self.current_row < self.top + self.overview.pageStep()
        self._fit_scroll_bar()
        if was_in_view:
            self.scroll_to(self.current_row, with_context=False)
        if self.page and self.page.columns != self.columns:
            self._lay_out(self.cursor_at)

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
                if row.style in (RowKind.RULE, RowKind.FOLD):
                    area = self.row_area(number, A).united(self.row_area(number, B))
                    paint_band(painter, self.fonts, row, area, number == self.current_row and self.hasFocus())

    def _paint_pane(self, painter: QPainter, side: int, rows: list[DiffRow]) -> None:
        colours, outline = theme(), QPainterPath()
        outline.addRoundedRect(self.pane(side).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
        painter.fillPath(outline, colours.surface)
        painter.save()
        painter.setClipRect(self.pane(side).adjusted(1, 1, -1, -4))
        first = self.page.diff.first if self.page and not self.page.diff.is_harmless else None
        brush = DiffPainter(painter, self.fonts, Highlights(first, self.cursor_at, self.selection, self.pattern), side)
        for number, row in enumerate(rows, self.top):
            area = self.row_area(number, side)
            brush.paint(row, area)
            is_current = number == self.current_row and self.hasFocus()
            if is_current and row.style in (RowKind.TITLE, RowKind.CAPTION, RowKind.GAP):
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

    def set_diff(self, diff: DiffModel) -> None:
        self.diff, self._opened, self.cursor_at = diff, set(), diff.first
        self._lay_out(diff.first)

    def go_to(self, cursor: DiffCursor, with_context: bool = True, select: bool = False) -> None:
        """Moves the cursor, and unfolds just enough to show it."""
        page = self.page
        row = page.row_of(cursor) if page and page.diff is self.diff else None
        if page is None or row is None or page.rows[row].style is RowKind.FOLD:
            self._lay_out(cursor)
        else:
            self._place(row, cursor, with_context, select)

    @property
    def difference_number(self) -> int:
        """Returns the number, from 1, of the last difference that starts at or above the cursor."""
        return bisect_right(self.page.differences, self.current_row, key=lambda rows: rows.start) if self.page else 0

    def step(self, direction: int) -> None:
        """Moves to the next difference (1) or the previous one (-1), wrapping round at the ends."""
        if not self.page or not self.page.differences:
            return
        differences, number = self.page.differences, self.difference_number
        inside = number and self.current_row in differences[number - 1]
        rows = differences[(number if direction > 0 else number - 1 - inside) % len(differences)]
        marked = ((at, cursor) for at in rows if (cursor := _first_mark(self.page.rows[at])))
        row, cursor = next(marked, (rows.start, DiffCursor(self.page.rows[rows.start].item)))
        self._place(row, cursor, with_context=True)

    def _lay_out(self, target: DiffCursor | None, keep_scroll: bool = False) -> None:
        if (diff := self.diff) is None:
            return
        columns, opened = self.columns, set(self._opened)
        shown = [cursor for cursor in (diff.first, target) if cursor]

        def show(page: WrappedDiff) -> None:
            is_new = self.page is None or self.page.diff is not page.diff
            self.page = page
            self.overview.set_page(page)
            self._fit_scroll_bar()
            self.viewport().update()
            if is_new:
                self.overview.setValue(0)
            if not keep_scroll:
                self._place((page.row_of(target) if target else 0) or 0, target, with_context=True)
            if page.columns != self.columns:
                self._lay_out(target, keep_scroll)

        self.runner.start(lambda job: lay_out(diff, columns, opened, shown, job.check), show)

    def _place(self, row: int, cursor: DiffCursor | None, with_context: bool = False, select: bool = False) -> None:
        old, position = self.cursor_at, cursor.position if cursor else 0
        if not (select and old and cursor and (old.text_pair, old.side) == (cursor.text_pair, cursor.side)):
            self._anchor = position
        self.selection = range(min(self._anchor, position), max(self._anchor, position))
        self.current_row, self.cursor_at = row, cursor
        self.scroll_to(row, with_context)
        self.viewport().update()
        self.cursor_moved.emit()

    def _place_at(self, number: int, side: int, x: float, select: bool) -> None:
        if not self.page or not self.page.rows:
            return
        number = max(0, min(number, len(self.page.rows) - 1))
        row = self.page.rows[number]
        cursor = DiffCursor(row.item, side=side)
        if row.style is RowKind.TEXT and row.text_pair:
            has_text = row.spans[side] or not row.spans[1 - side]
            side, x = (side, x) if has_text else (1 - side, 0)
            cursor = DiffCursor(row.item, row.text_pair, side, self.position_at(row, side, x))
        self._place(number, cursor, select=select)

    def _open_fold(self, number: int) -> bool:
        row = self._row(number)
        if row is None or row.style is not RowKind.FOLD:
            return False
        self._opened.add(row.fold)
        self.current_row = number
        self._lay_out(None, keep_scroll=True)
        return True

    def _row(self, number: int) -> DiffRow | None:
        return self.page.rows[number] if self.page and 0 <= number < len(self.page.rows) else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if event.button() is Qt.MouseButton.LeftButton and not self._open_fold(self.row_at(point.y())):
            self._point_at(point, bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        row = self._row(self.row_at(event.position().y()))
        on_fold = row is not None and row.style is RowKind.FOLD
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if on_fold else Qt.CursorShape.IBeamCursor)
        if event.buttons() & Qt.MouseButton.LeftButton and row and row.style is RowKind.TEXT:
            self._point_at(event.position(), select=True)

    def _point_at(self, point: QPointF, select: bool) -> None:
        self._place_at(self.row_at(point.y()), self.side_at(point.x()), point.x(), select)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, cursor, modifiers = _Key(event.key()), self.cursor_at, event.modifiers()
        select = bool(modifiers & Qt.KeyboardModifier.ShiftModifier)
        side, page = cursor.side if cursor else B, self.rows_in_view
        vertical = {_Key.Key_Up: -1, _Key.Key_Down: 1, _Key.Key_PageUp: -page, _Key.Key_PageDown: page}
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif key in vertical:
            self._place_at(self.current_row + vertical[key], side, self._cursor_x(), select)
        elif key in (_Key.Key_Home, _Key.Key_End):
            far = 10**9 if key is _Key.Key_End else -(10**9)
            whole = modifiers & Qt.KeyboardModifier.ControlModifier
            self._place_at(far if whole else self.current_row, side, far, select)
        elif key in (_Key.Key_Left, _Key.Key_Right) and modifiers & Qt.KeyboardModifier.AltModifier:
            self._change_side(A if key is _Key.Key_Left else B)
        elif key in (_Key.Key_Left, _Key.Key_Right):
            self._move_by(1 if key is _Key.Key_Right else -1, select)
        elif not (key in (*ENTER_KEYS, _Key.Key_Space) and self._open_fold(self.current_row)):
            event.ignore()

    def copy(self) -> None:
        """Copies the selection, or else the whole value under the cursor."""
        if (cursor := self.cursor_at) and cursor.text_pair:
            text, selection = cursor.text_pair.text(cursor.side), self.selection
            QApplication.clipboard().setText(text[selection.start : selection.stop] if selection else text)

    def _cursor_x(self) -> float:
        cursor, row = self.cursor_at, self._row(self.current_row)
        if cursor is None or row is None or cursor.text_pair is None:
            return 0
        before = cursor.text_pair.text(cursor.side)[row.spans[cursor.side].start : cursor.position][: self.columns]
        return self.pane(cursor.side).left() + TEXT_LEFT + (edges(before)[-1] + 0.5) * self.fonts.cell

    def _change_side(self, side: int) -> None:
        if (cursor := self.cursor_at) and cursor.text_pair and cursor.text_pair.texts[side] is not None:
            self.go_to(cursor._replace(side=side, position=cursor.on(side)))

    def _move_by(self, step: int, select: bool) -> None:
        if (cursor := self.cursor_at) and cursor.text_pair:
            position = max(0, min(cursor.position + step, len(cursor.text_pair.text(cursor.side))))
            self.go_to(cursor._replace(position=position), with_context=False, select=select)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()


def _first_mark(row: DiffRow) -> DiffCursor | None:
    if row.style is not RowKind.TEXT or row.text_pair is None:
        return None
    marks = row.text_pair.marks
    for side in (B, A):
        span = row.spans[side]
        at = bisect_right(marks, span.start, key=lambda mark: mark[side].stop)
        if span and at < len(marks) and marks[at][side].start < span.stop:
            return DiffCursor(row.item, row.text_pair, side, max(span.start, marks[at][side].start))
    return None
