"""The card list draws the blocks of a layout, and handles the mouse and the keys."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QFrame, QToolTip

from workbench.ui.design.cards.moves import Cut
from workbench.ui.design.cards.painting import CHEVRON_WIDTH, MENU_WIDTH, TITLE_LEFT, CardPainter
from workbench.ui.design.cards.rows import (
    PITCH,
    SPACE,
    BoundaryRow,
    Card,
    CardGeometry,
    CardRow,
    FoldRow,
    FootRow,
    HeadingRow,
    MarkerRow,
    PlacedRow,
    Row,
    geometry_of,
    selection_of,
)
from workbench.ui.design.cards.texts import CardText, card_text, with_file_lines
from workbench.ui.design.passages import PassageRow
from workbench.ui.design.selection import Selected, outermost
from workbench.ui.design.state import DesignState
from workbench.ui.document import Document
from workbench.ui.tasks import Runner
from workbench.ui.theme import theme
from workbench.ui.widgets.controls import ENTER_KEYS
from workbench.ui.widgets.text import tooltip

if TYPE_CHECKING:
    from workbench.ui.design.cards.drag import Drag

# This leaves room for the outline of a selected card.
_INSET = 1
_CONTEXT = 30
_FRAME_PADDING = 13
_INDENT = 18
_SCROLL_EDGE = 36
_FRAME_MILLISECONDS = 16
_CONTROL, _SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


class CardList(QAbstractScrollArea):
    marker_toggled = Signal(object)
    """This carries the block after which a click adds or removes a breakpoint, or a cut between two passages."""
    marker_menu_requested = Signal(QPoint)
    block_menu_requested = Signal(QPoint)
    activated = Signal()

    def __init__(self, state: DesignState) -> None:
        super().__init__()
        self.state = state
        self.rows: CardGeometry | None = None
        self.row_painter = CardPainter()
        self._card_texts: dict[Card, CardText] = {}
        self._painted: set[tuple[PlacedRow, CardText | None, bool]] = set()
        """An edit repaints only the rows that differ from these."""
        self._outlined: PlacedRow | None = None
        self._blamed: frozenset[str] = frozenset()
        self._anchor: Card | None = None
        """Shift extends the selection from this card."""
        self._clicked: Row | None = None
        self._opening_top: int | None = None
        """A new document was scrolled to here for its selection, perhaps before the list had its final height."""
        self._shown: tuple[Document | None, object] = (None, None)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setAutoFillBackground(False)
        self.verticalScrollBar().setSingleStep(PITCH // 2)
        state.changed.connect(self.rebuild)
        state.open_blocks.changed.connect(self.rebuild)
        state.selection_changed.connect(self.show_selection)
        self._previews = Runner(self)
        self.drag: Drag | None = None
        self._pointer: QPoint | None = None
        self._pressed: QPoint | None = None
        """It is measured from the top of the whole list, which may scroll during a drag."""
        self._scroller = QTimer(self, interval=_FRAME_MILLISECONDS)
        self._scroller.timeout.connect(self._scroll_at_edge)
        self.setAccessibleName("Blocks in cache order")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.verticalScrollBar().valueChanged.connect(self._follow_pointer)

    @property
    def top(self) -> int:
        return self.verticalScrollBar().value()

    @property
    def selected(self) -> PlacedRow | None:
        index = self.state.index
        return self.rows.card(index, self.state.passage) if self.rows and index is not None else None

    def text_of(self, row: Card) -> CardText:
        if row not in self._card_texts:
            state = self.state
            opens = state.open_blocks.opens(state.layout, row.block) if isinstance(row, CardRow) else True
            opens = row.opens if isinstance(row, PassageRow) else opens
            text, origin = card_text(state.layout, state.inspection, row, opens), state.template
            self._card_texts[row] = text
            if origin and isinstance(row, PassageRow):
                self._card_texts[row] = with_file_lines(text, origin, state.layout, row)
        return self._card_texts[row]

    def area(self, top: int, height: int) -> QRectF:
        """Returns the rectangle that this stretch of the list has in the viewport."""
        return QRectF(_INSET, top - self.top, self.viewport().width() - 2 * _INSET, height)

    def card_area(self, placed: PlacedRow) -> QRectF:
        area = self.area(placed.top + SPACE, placed.height - 2 * SPACE)
        if isinstance(placed.row, PassageRow):
            area.adjust(_FRAME_PADDING + _INDENT * placed.row.depth, 0, -_FRAME_PADDING, 0)
        return area

    def reveal_selection(self) -> None:
        """Unfolds the tools or the conversation if the selected block is hidden in them."""
        if (placed := self.selected) and isinstance(placed.row, FoldRow):
            self.state.open_blocks.set_unfolded(placed.row.section, True)
            self.show_selection()

    def show_blame(self, blamed: frozenset[str]) -> None:
        """Colours the boundaries of the changing things with these names."""
        if blamed != self._blamed:
            self._blamed = blamed
            self.rebuild()

    def sizeHint(self) -> QSize:
        return QSize(480, self.rows.height if self.rows else 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A notice under the list changes its height, which must not move the cards under the pointer."""
        self._fit_scroll_bar(hold=self._pointer is not None)
        if event.oldSize().height() != event.size().height() and self._pointer is None:
            self.show_selection(afresh=self.top == self._opening_top)

    def paintEvent(self, event: QPaintEvent) -> None:
        self._painted, self._outlined = self._appearance(), self.selected
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for placed in self._rows_in_view():
                if event.region().intersects(self._bounds(placed)):
                    self._paint_row(painter, placed)
            painter.setOpacity(1)
            self._paint_overlay(painter)

    def _paint_row(self, painter: QPainter, placed: PlacedRow) -> None:
        row, area, hovered = placed.row, self.area(placed.top, placed.height), False
        if not self.drag and self._pointer is not None and placed == self._row_at(self._pointer):
            hovered = isinstance(row, Card) or self._part_of_pill(self._pointer) == "body"
        painter.setOpacity(1)
        if (framed := _frame_of(row)) is not None:
            self._paint_frame(painter, placed, framed)
        is_dragged = self.drag and (row == self.drag.row or (self.drag.selection and self._is_among_several(row)))
        painter.setOpacity(0.35 if is_dragged else 1)
        if isinstance(row, Card):
            self._paint_card(painter, placed, row, self._outline(placed, hovered))
        elif isinstance(row, HeadingRow):
            self.row_painter.heading(painter, area, row)
        elif isinstance(row, MarkerRow):
            self.row_painter.marker(painter, area, row, removing=hovered and row.explicit)
        elif isinstance(row, BoundaryRow):
            padding = _FRAME_PADDING if row.offset else 0
            self.row_painter.boundary(painter, area.adjusted(padding, 0, -padding, 0), row)

    def _paint_card(self, painter: QPainter, placed: PlacedRow, row: Card, outline: QPen) -> None:
        area, text = self.card_area(placed), self.text_of(row)
        if isinstance(row, FoldRow):
            self.row_painter.fold(painter, area, text, outline)
        elif row.is_open:
            if isinstance(row, PassageRow):
                self.row_painter.frame(painter, area, outline)
            self.row_painter.open_title(painter, area, text)
        else:
            self.row_painter.card(painter, area, text, outline)

    def _paint_frame(self, painter: QPainter, placed: PlacedRow, block: int) -> None:
        """Draws this row's slice of the frame around an open block, so that each row can be repainted alone."""
        above, below = (SPACE if isinstance(placed.row, end) else -PITCH for end in (CardRow, FootRow))
        assert self.rows
        painter.save()
        painter.setClipRect(self._bounds(placed), Qt.ClipOperation.IntersectClip)
        area = self.area(placed.top + above, placed.height - above - below)
        self.row_painter.frame(painter, area, self._outline(self.rows.card(block), hovered=False))
        painter.restore()

    def _outline(self, placed: PlacedRow, hovered: bool) -> QPen:
        colours = theme()
        if placed == self._outlined or self._is_among_several(placed.row):
            return QPen(colours.accent, 2.5 if self.hasFocus() else 1.5)
        return QPen(colours.border_strong if hovered else colours.border, 1)

    def _is_among_several(self, row: Row) -> bool:
        several = self.state.several
        return bool(several) and isinstance(row, Card) and not several.isdisjoint(selection_of(row))

    def rebuild(self) -> None:
        state, before = self.state, self.rows
        edited = bool(before and not (state.document and before.outline is state.layout.outline))
        if edited or (before and before.passages != state.open_blocks.rows):
            # What is being dragged may be gone.
            self._end_drag()
        pointed = self._row_at(self._pointer) if self._pointer is not None and not edited else None
        self._card_texts, self.rows, opened = {}, None, state.open_blocks
        if state.document:
            self.rows = geometry_of(state.layout, state.inspection, opened.rows, opened.unfolded, self._blamed)
        self.updateGeometry()
        self._fit_scroll_bar(hold=bool(before and self.rows and self.rows.height >= before.height))
        # Passages and lines can arrive from the background, and must not move the card that is about to be clicked.
        if pointed and self.rows and (top := self.rows.top_of(pointed.row)) is not None:
            self.verticalScrollBar().setValue(self.top + top - pointed.top)
        if state.document is not self._shown[0]:
            self.show_selection(afresh=True)
        elif edited and before and self.rows and self._block_at(before) != self._block_at(self.rows):
            self.reveal_selection()
        if (state.document, self._selection()) != self._shown:
            self.show_selection()
        self._describe()
        # Typing changes a row or two, and drawing them all takes a large part of a frame.
        for placed, *_ in self._painted ^ self._appearance():
            self.viewport().update(self._bounds(placed))

    def _block_at(self, rows: CardGeometry) -> tuple[int, ...]:
        """Returns what an edit of the selected block would change."""
        index = self.state.index
        return () if index is None else tuple(rows.outline.digests[index : index + 1])

    def _selection(self) -> tuple[int | None, int | None]:
        passage = self.state.passage
        return self.state.index, passage.start if passage else None

    def _rows_in_view(self) -> Iterable[PlacedRow]:
        return self.rows.rows_in(self.top, self.top + self.viewport().height()) if self.rows else ()

    def _appearance(self) -> set[tuple[PlacedRow, CardText | None, bool]]:
        return {
            (each, self.text_of(each.row) if isinstance(each.row, Card) else None, self._is_among_several(each.row))
            for each in self._rows_in_view()
        }

    def _bounds(self, placed: PlacedRow) -> QRect:
        return QRect(0, placed.top - self.top, self.viewport().width(), placed.height)

    def _fit_scroll_bar(self, hold: bool) -> None:
        """With `hold`, the list stays where it is, even if that leaves room under its last card."""
        bar, height = self.verticalScrollBar(), self.viewport().height()
        bar.setRange(0, max(self.top * hold, self.rows.height - height) if self.rows else 0)
        bar.setPageStep(height)

    def show_selection(self, afresh: bool = False) -> None:
        if afresh:
            self.verticalScrollBar().setValue(0)
        self._shown = (self.state.document, self._selection())
        # A card that is pressed at the edge of the list would otherwise scroll away before the button comes up.
        if self._pressed is None and (placed := self.selected):
            top, height = placed.top, self.viewport().height()
            if top < self.top or top + PITCH > self.top + height:
                wanted = top - _CONTEXT if top < self.top else top + PITCH + _CONTEXT - height
                self.verticalScrollBar().setValue(wanted)
        if afresh:
            self._opening_top = self.top
        self._describe()
        self.viewport().update()

    def _describe(self) -> None:
        """Describes the selected card to screen readers, which see the whole list as one widget."""
        index, placed = self.state.index, self.selected
        if not self.rows or index is None or not placed or not isinstance(placed.row, Card):
            self.setAccessibleDescription("")
            return
        text, marker = self.text_of(placed.row), self.rows.marker_after(index)
        place = ", ".join(filter(None, (text.lines, f"block {index + 1} of {self.rows.count}")))
        parts = [f"{text.title}, {place}", f"{text.tokens} tokens", text.fate or ""]
        if self.state.several:
            parts.append(f"{self.state.selection_name} selected")
        if text.opens:
            parts.append("open" if _is_open(placed.row) else "closed")
        if marker and isinstance(marker.row, MarkerRow):
            parts.append(f"breakpoint {marker.row.caption}, {marker.row.words}")
        self.setAccessibleDescription(", ".join(filter(None, parts)))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() is not Qt.MouseButton.LeftButton:
            self._end_drag()
            return
        point = self._pointer = event.position().toPoint()
        self._pressed, placed = point + QPoint(0, self.top), self._row_at(point)
        self._clicked, self._opening_top = placed.row if placed else None, None
        if event.modifiers() & (_CONTROL | _SHIFT):
            if placed and isinstance(placed.row, Card):
                (self._extend_to if event.modifiers() & _SHIFT else self._toggle_selected)(placed.row)
            self._pressed = self._clicked = None
        elif placed and isinstance(placed.row, Card) and self._gap_at(point) is None:
            self._take_up(placed.row)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = self._pointer = event.position().toPoint()
        if self._pressed is not None and self.drag is None:
            moved = (point + QPoint(0, self.top) - self._pressed).manhattanLength()
            if moved >= QApplication.startDragDistance():
                self._begin_drag(self._pressed.y())
        self._follow_pointer()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position().toPoint()
        self._follow_pointer()
        drag, pressed = self.drag, self._pressed
        self._end_drag()
        if drag:
            drag.drop()
        elif pressed is not None:
            self._click(pressed - QPoint(0, self.top))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        placed = self._row_at(point := event.position().toPoint())
        if event.modifiers() & (_CONTROL | _SHIFT):
            self.mousePressEvent(event)
        elif placed and placed == self.selected and placed.row == self._clicked and not self._toggles(point):
            self.activated.emit()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if event.reason() is QContextMenuEvent.Reason.Keyboard:
            if placed := self.selected:
                centre = self.card_area(placed).center().toPoint()
                self.block_menu_requested.emit(self.viewport().mapToGlobal(centre))
        elif placed := self._row_at(event.pos()):
            if isinstance(placed.row, Card):
                self._take_up(placed.row)
                self.block_menu_requested.emit(event.globalPos())
            elif isinstance(placed.row, MarkerRow):
                self._open_marker_menu(placed.row, event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, cards = Qt.Key(event.key()), self.rows.cards() if self.rows else []
        count, row = len(cards), placed.row if (placed := self.selected) else None
        page = max(1, self.viewport().height() // PITCH)
        steps = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1, Qt.Key.Key_PageUp: -page, Qt.Key.Key_PageDown: page}
        steps |= {Qt.Key.Key_Home: -count, Qt.Key.Key_End: count}
        if key is Qt.Key.Key_Escape and self.drag:
            self._end_drag()
        elif key in steps and count:
            here = cards.index(row) if isinstance(row, Card) else count
            reached = cards[min(max(here + steps[key], 0), count - 1)]
            (self._extend_to if event.modifiers() & _SHIFT else self._select)(reached)
        elif event.matches(QKeySequence.StandardKey.SelectAll) and count:
            self._anchor = cards[0]
            self.state.select(
                self.state.index or 0, None, [Selected(index) for index in range(len(self.state.layout.ids))]
            )
        elif key in (Qt.Key.Key_Left, Qt.Key.Key_Right) and isinstance(row, Card):
            self._set_open(row, key is Qt.Key.Key_Right)
        elif key in (*ENTER_KEYS, Qt.Key.Key_F2):
            self.activated.emit()
        else:
            super().keyPressEvent(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Leave and not self.drag:
            self._pointer = None
            self.viewport().update()
        elif isinstance(event, QHelpEvent) and event.type() is QEvent.Type.ToolTip:
            QToolTip.showText(event.globalPos(), tooltip(self._tip_at(event.pos())), self)
            return True
        return super().viewportEvent(event)

    def _paint_overlay(self, painter: QPainter) -> None:
        if self._pointer is None or not self.rows:
            return
        if drag := self.drag:
            if drag.line is not None:
                area = self._line_area(drag.line, drag.target)
                self.row_painter.indicator(painter, area, drag.words, drag.refused, drag.gains)
            name = drag.row.caption if isinstance(drag.row, MarkerRow) else self.text_of(drag.row).title
            name = self.state.selection_name if len(drag.selection) > 1 else name
            self.row_painter.chip(painter, QPointF(self._pointer), name)
        elif (gap := self._gap_at(self._pointer)) is not None:
            words = "+ Breakpoint, splitting the block" if isinstance(gap, Cut) else "+ Breakpoint"
            self.row_painter.indicator(painter, self._line_area(self.rows.line_of(gap), gap), words)

    def _line_area(self, y: int, target: object) -> QRectF:
        padding = _FRAME_PADDING if isinstance(target, Cut) else 0
        return self.area(y, 0).adjusted(padding, 0, -padding, 0)

    def _row_at(self, point: QPoint) -> PlacedRow | None:
        return self.rows.row_at(point.y() + self.top) if self.rows else None

    def _gap_at(self, point: QPoint) -> int | Cut | None:
        return self.rows.free_gap_at(point.y() + self.top) if self.rows else None

    def _select(self, row: Card, several: Iterable[Selected] | None = None) -> None:
        """Shows this card in the editor. A folded card stands for all of its blocks."""
        if several is None:
            self._anchor, several = row, selection_of(row)
        self.state.select(row.block, row.part if isinstance(row, PassageRow) else None, set(several))

    def _take_up(self, row: Card) -> None:
        """Selects a card for a drag or a menu. One of several selected cards brings the others along."""
        if not self.state.several.issuperset(selection_of(row)):
            self._select(row)

    def _toggle_selected(self, row: Card) -> None:
        own, chosen = selection_of(row), set(self.state.selection)
        if not chosen.issuperset(own):
            # A passage and the block around it are never both selected, so the later click wins.
            others = [each for each in chosen if not (each.holds(own[0]) or own[0].holds(each))]
            self._anchor = row
            self._select(row, [*others, *own])
        elif rest := sorted(chosen.difference(own)):
            self.state.select(rest[-1].block, range(rest[-1].start, rest[-1].end) or None, rest)

    def _extend_to(self, row: Card) -> None:
        cards, placed = self.rows.cards() if self.rows else [], self.selected
        if not (self.state.several and self._anchor in cards):
            self._anchor = placed.row if placed and isinstance(placed.row, Card) else row
        assert self._anchor
        first, last = sorted((cards.index(self._anchor), cards.index(row)))
        *chosen, end = [each for card in cards[first : last + 1] for each in selection_of(card)]
        # The title of an open card stands for all of its passages, so it is left out where the range ends among them.
        chosen = outermost([*(each for each in chosen if not each.holds(end)), end])
        self._select(row, {*chosen, *selection_of(row)})

    def _toggles(self, point: QPoint) -> bool:
        """Returns whether a click here opens or closes the row."""
        placed = self._row_at(point)
        if placed is None or not isinstance(placed.row, CardRow | PassageRow):
            row = placed.row if placed else None
            return isinstance(row, FoldRow) or (isinstance(row, HeadingRow) and row.can_fold)
        across = point.x() - self.card_area(placed).left() - TITLE_LEFT
        return self.text_of(placed.row).opens and -6 <= across < CHEVRON_WIDTH

    def _set_open(self, row: Row, is_open: bool) -> None:
        """Opens or closes a card. Closing one that is not open closes what it stands in."""
        state, opened = self.state, self.state.open_blocks
        if isinstance(row, FoldRow | HeadingRow):
            opened.set_unfolded(row.section, is_open)
            if isinstance(row, FoldRow) and is_open:
                self._select(CardRow(row.block))
        elif isinstance(row, PassageRow) and (row.is_open or (is_open and row.opens)):
            opened.set_passage_open(row, is_open)
        elif isinstance(row, CardRow | PassageRow) and is_open:
            if self.text_of(row).opens:
                opened.set_block_open(row.block, True)
        elif isinstance(row, PassageRow):
            outer = [each for each in opened.rows[row.block] if each.is_open and row.start in each.part]
            self._select(outer[-1] if outer else CardRow(row.block))
        elif isinstance(row, CardRow) and row.is_open:
            opened.set_block_open(row.block, False)
        elif isinstance(row, CardRow):
            opened.set_unfolded(state.layout.outline.blocks[row.block].section, False)
            if (placed := self.selected) and isinstance(placed.row, FoldRow):
                self._select(placed.row)

    def _part_of_pill(self, point: QPoint) -> str | None:
        placed = self._row_at(point)
        if not placed or not isinstance(placed.row, MarkerRow):
            return None
        pill = self.row_painter.pill_area(self.area(placed.top, placed.height), placed.row)
        if not pill.left() <= point.x() <= pill.right():
            return None
        return "body" if placed.row.explicit and point.x() < pill.right() - MENU_WIDTH else "menu"

    def _click(self, point: QPoint) -> None:
        placed, part = self._row_at(point), self._part_of_pill(point)
        if (gap := self._gap_at(point)) is not None:
            self.marker_toggled.emit(gap)
        elif placed and self._toggles(point):
            if isinstance(placed.row, CardRow | PassageRow) and self.state.several:
                self._select(placed.row)
            self._set_open(placed.row, not _is_open(placed.row))
        elif placed and isinstance(placed.row, Card) and self.state.several:
            self._select(placed.row)
        elif placed and isinstance(placed.row, MarkerRow) and part == "body":
            self.marker_toggled.emit(placed.row.gap - 1)
        elif placed and isinstance(placed.row, MarkerRow) and part == "menu":
            self._open_marker_menu(placed.row, self.viewport().mapToGlobal(point + QPoint(-12, 12)))

    def _open_marker_menu(self, row: MarkerRow, point: QPoint) -> None:
        self.state.select(row.gap - 1)
        self.marker_menu_requested.emit(point)

    def _tip_at(self, point: QPoint) -> str:
        row = placed.row if (placed := self._row_at(point)) else None
        if isinstance(row, MarkerRow):
            yours = "Click to remove it, drag to move it; the arrow chooses its lifetime."
            return f"{row.words}\n{yours if row.explicit else 'The provider places this one itself.'}"
        if isinstance(row, BoundaryRow):
            return f"{row.words}\nThe cache can reuse only what stands above this line."
        if isinstance(row, FoldRow):
            return "Click to unfold."
        return ""

    def _begin_drag(self, y: int) -> None:
        from workbench.ui.design.cards.drag import Drag

        placed = self.rows.row_at(y) if self.rows else None
        if not placed or not isinstance(placed.row, Card | MarkerRow):
            self._pressed = None
            return
        if not isinstance(placed.row, MarkerRow):
            self._take_up(placed.row)
        self.drag = Drag(self.state, placed.row, self._previews, self.viewport().update)
        self._scroller.start()

    def _follow_pointer(self) -> None:
        if self._pointer is None or not self.rows:
            return
        if self.drag:
            inside = min(max(self._pointer.y(), 0), self.viewport().height())
            self.drag.aim(self.rows, inside + self.top)
            cursor = Qt.CursorShape.ForbiddenCursor if self.drag.refused else Qt.CursorShape.ClosedHandCursor
        elif (
            self._gap_at(self._pointer) is not None or self._part_of_pill(self._pointer) or self._toggles(self._pointer)
        ):
            cursor = Qt.CursorShape.PointingHandCursor
        else:
            cursor = Qt.CursorShape.ArrowCursor
        self.viewport().setCursor(cursor)
        self.viewport().update()

    def _end_drag(self) -> None:
        if self.drag:
            self.viewport().update()
        self.drag = self._pressed = None
        self._scroller.stop()
        self._previews.cancel()
        self._follow_pointer()

    def _scroll_at_edge(self) -> None:
        """Scrolls during a drag, and faster the further out the pointer is, so that a long list can be crossed."""
        if self._pointer is None:
            return
        y = self._pointer.y()
        beyond = min(0, y - _SCROLL_EDGE) + max(0, y - self.viewport().height() + _SCROLL_EDGE)
        self.verticalScrollBar().setValue(self.top + round(beyond / 4 + beyond * abs(beyond) / 200))


def _frame_of(row: Row) -> int | None:
    """Returns the open block in whose frame the row stands."""
    if isinstance(row, BoundaryRow):
        return row.gap if row.offset else None
    if isinstance(row, PassageRow | FootRow) or (isinstance(row, CardRow) and row.is_open):
        return row.block
    return None


def _is_open(row: Row) -> bool:
    return row.is_open if isinstance(row, CardRow | PassageRow) else isinstance(row, HeadingRow)
