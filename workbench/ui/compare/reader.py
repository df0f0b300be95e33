"""The panes with a cursor: moving, selecting, opening folds and going from one difference to the next."""

from bisect import bisect_right
from collections.abc import Hashable

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence, QMouseEvent
from PySide6.QtWidgets import QApplication

from workbench.ui.compare.glyphs import edges
from workbench.ui.compare.painting import TEXT_LEFT
from workbench.ui.compare.panes import Panes
from workbench.ui.compare.rows import Page, Row, Style, lay_out
from workbench.ui.compare.sheet import A, B, Cursor, Sheet
from workbench.ui.tasks import Runner

_Key = Qt.Key


class Reader(Panes):
    cursor_moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.sheet: Sheet | None = None
        self.runner = Runner(self)
        self._opened: set[Hashable] = set()
        self._anchor = 0
        self.viewport().setMouseTracking(True)
        self.columns_changed.connect(lambda: self._lay_out(self.cursor_at))

    def set_sheet(self, sheet: Sheet) -> None:
        self.sheet, self._opened, self.cursor_at = sheet, set(), sheet.first
        self._lay_out(sheet.first)

    def go_to(self, cursor: Cursor) -> None:
        """Unfolds just enough to show it."""
        page = self.page
        row = page.row_of(cursor) if page and page.sheet is self.sheet else None
        if page is None or row is None or page.rows[row].style is Style.FOLD:
            self._lay_out(cursor)
        else:
            self._place(row, cursor, with_context=True)

    @property
    def difference_number(self) -> int:
        """Of the last difference that starts at or above the cursor, from 1."""
        return bisect_right(self.page.differences, self.current_row, key=lambda rows: rows.start) if self.page else 0

    def step(self, direction: int) -> None:
        """To the next difference or the previous, round the end."""
        if not self.page or not self.page.differences:
            return
        differences, number = self.page.differences, self.difference_number
        inside = number and self.current_row in differences[number - 1]
        rows = differences[(number if direction > 0 else number - 1 - inside) % len(differences)]
        marked = ((at, cursor) for at in rows if (cursor := _first_mark(self.page.rows[at])))
        row, cursor = next(marked, (rows.start, Cursor(self.page.rows[rows.start].item)))
        self._place(row, cursor, with_context=True)

    def _lay_out(self, target: Cursor | None, keep_scroll: bool = False) -> None:
        if (sheet := self.sheet) is None:
            return
        columns, opened = self.columns, set(self._opened)
        shown = [cursor for cursor in (sheet.first, target) if cursor]

        def show(page: Page) -> None:
            is_new = self.page is None or self.page.sheet is not page.sheet
            self.set_page(page)
            if is_new:
                self.overview.setValue(0)
            if not keep_scroll:
                self._place((page.row_of(target) if target else 0) or 0, target, with_context=True)
            if page.columns != self.columns:
                self._lay_out(target, keep_scroll)

        self.runner.start(lambda job: lay_out(sheet, columns, opened, shown, job.check), show)

    def _place(self, row: int, cursor: Cursor | None, with_context: bool = False, select: bool = False) -> None:
        old = self.cursor_at
        if not (select and old and cursor and (old.passage, old.side) == (cursor.passage, cursor.side)):
            self._anchor = cursor.position if cursor else 0
        position = cursor.position if cursor else 0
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
        cursor = Cursor(row.item, side=side)
        if row.style is Style.TEXT and row.passage:
            has_text = row.spans[side] or not row.spans[1 - side]
            side, x = (side, x) if has_text else (1 - side, 0)
            cursor = Cursor(row.item, row.passage, side, self.position_at(row, side, x))
        self._place(number, cursor, select=select)

    def _open_fold(self, number: int) -> bool:
        row = self._row(number)
        if row is None or row.style is not Style.FOLD:
            return False
        self._opened.add(row.fold)
        self.current_row = number
        self._lay_out(None, keep_scroll=True)
        return True

    def _row(self, number: int) -> Row | None:
        return self.page.rows[number] if self.page and 0 <= number < len(self.page.rows) else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if event.button() is Qt.MouseButton.LeftButton and not self._open_fold(self.row_at(point.y())):
            self._point_at(point, bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        row = self._row(self.row_at(event.position().y()))
        on_fold = row is not None and row.style is Style.FOLD
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if on_fold else Qt.CursorShape.IBeamCursor)
        if event.buttons() & Qt.MouseButton.LeftButton and row and row.style is Style.TEXT:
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
        elif not (key in (_Key.Key_Return, _Key.Key_Enter, _Key.Key_Space) and self._open_fold(self.current_row)):
            event.ignore()

    def copy(self) -> None:
        """The selection, or else the whole value under the cursor."""
        if (cursor := self.cursor_at) and cursor.passage:
            text, selection = cursor.passage.text(cursor.side), self.selection
            QApplication.clipboard().setText(text[selection.start : selection.stop] if selection else text)

    def _cursor_x(self) -> float:
        cursor, row = self.cursor_at, self._row(self.current_row)
        if cursor is None or row is None or cursor.passage is None:
            return 0
        before = cursor.passage.text(cursor.side)[row.spans[cursor.side].start : cursor.position][: self.columns]
        return self.pane(cursor.side).left() + TEXT_LEFT + (edges(before)[-1] + 0.5) * self.fonts.cell

    def _change_side(self, side: int) -> None:
        if (cursor := self.cursor_at) and cursor.passage and cursor.passage.texts[side] is not None:
            self.go_to(cursor._replace(side=side, position=cursor.on(side)))

    def _move_by(self, step: int, select: bool) -> None:
        if not (self.page and (cursor := self.cursor_at) and cursor.passage):
            return
        moved = cursor._replace(position=max(0, min(cursor.position + step, len(cursor.passage.text(cursor.side)))))
        row = self.page.row_of(moved)
        if row is None or self.page.rows[row].style is Style.FOLD:
            self._lay_out(moved)
        else:
            self._place(row, moved, select=select)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()


def _first_mark(row: Row) -> Cursor | None:
    if row.style is not Style.TEXT or row.passage is None:
        return None
    marks = row.passage.marks
    for side in (B, A):
        span = row.spans[side]
        at = bisect_right(marks, span.start, key=lambda mark: mark[side].stop)
        if span and at < len(marks) and marks[at][side].start < span.stop:
            return Cursor(row.item, row.passage, side, max(span.start, marks[at][side].start))
    return None
