"""The scrolling surface of the list. Only the rows in view are ever worded or drawn."""

from collections.abc import Iterable

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from workbench.ui.design.cards.geometry import (
    CARD_HEIGHT,
    PITCH,
    SPACE,
    CardRow,
    Geometry,
    HeadingRow,
    MarkerRow,
    Placed,
)
from workbench.ui.design.cards.painting import Face, RowPainter
from workbench.ui.design.cards.rows import face_of, geometry_of
from workbench.ui.design.state import DesignState
from workbench.ui.document import Document
from workbench.ui.theme import theme

# Room for a selected card's outline.
_INSET = 1
_CONTEXT = 30


class Canvas(QAbstractScrollArea):
    def __init__(self, state: DesignState) -> None:
        super().__init__()
        self.state = state
        self.rows: Geometry | None = None
        self.row_painter = RowPainter()
        self._faces: dict[int, Face] = {}
        self._painted: set[tuple[Placed, Face | None]] = set()
        """The rows in view as they were last painted."""
        self._shown: tuple[Document | None, int | None] = (None, None)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setAutoFillBackground(False)
        self.verticalScrollBar().setSingleStep(PITCH // 2)
        state.changed.connect(self.rebuild)
        state.selection_changed.connect(self._show_selection)

    @property
    def top(self) -> int:
        return self.verticalScrollBar().value()

    def face(self, index: int) -> Face:
        if index not in self._faces:
            self._faces[index] = face_of(self.state.layout, self.state.inspection, index)
        return self._faces[index]

    def area(self, top: int, height: int) -> QRectF:
        """In the viewport."""
        return QRectF(_INSET, top - self.top, self.viewport().width() - 2 * _INSET, height)

    def card_area(self, top: int) -> QRectF:
        return self.area(top + SPACE, CARD_HEIGHT)

    def sizeHint(self) -> QSize:
        return QSize(480, self.rows.height if self.rows else 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_scroll_bar()
        if event.oldSize().height() != event.size().height():
            self._show_selection()

    def paintEvent(self, event: QPaintEvent) -> None:
        self._painted = self._looks()
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for placed in self._rows_in_view():
                if event.region().intersects(self._bounds(placed)):
                    self.paint_row(painter, placed)
            self.paint_overlay(painter)

    def paint_row(self, painter: QPainter, placed: Placed, hovered: bool = False) -> None:
        row, area = placed.row, self.area(placed.top, placed.height)
        if isinstance(row, CardRow):
            outline = self._outline(row.block, hovered)
            self.row_painter.card(painter, self.card_area(placed.top), self.face(row.block), outline)
        elif isinstance(row, HeadingRow):
            self.row_painter.heading(painter, area, row)
        elif isinstance(row, MarkerRow):
            self.row_painter.marker(painter, area, row, removing=hovered and row.explicit)
        else:
            self.row_painter.boundary(painter, area, row)

    def paint_overlay(self, painter: QPainter) -> None:
        """For what follows the pointer."""

    def _outline(self, index: int, hovered: bool) -> QPen:
        colours = theme()
        if index == self.state.index:
            return QPen(colours.accent, 2.5 if self.hasFocus() else 1.5)
        return QPen(colours.border_strong if hovered else colours.border, 1)

    def rebuild(self) -> None:
        state = self.state
        self._faces = {}
        self.rows = geometry_of(state.layout, state.inspection) if state.document else None
        self.updateGeometry()
        self._fit_scroll_bar()
        if state.document is not self._shown[0]:
            self.verticalScrollBar().setValue(0)
        if (state.document, state.index) != self._shown:
            self._show_selection()
        self._describe()
        # Typing changes a row or two, and drawing them all takes a large part of a frame.
        for placed, _ in self._painted ^ self._looks():
            self.viewport().update(self._bounds(placed))

    def _rows_in_view(self) -> Iterable[Placed]:
        return self.rows.rows_in(self.top, self.top + self.viewport().height()) if self.rows else ()

    def _looks(self) -> set[tuple[Placed, Face | None]]:
        rows = self._rows_in_view()
        return {(each, self.face(each.row.block) if isinstance(each.row, CardRow) else None) for each in rows}

    def _bounds(self, placed: Placed) -> QRect:
        return QRect(0, placed.top - self.top, self.viewport().width(), placed.height)

    def _fit_scroll_bar(self) -> None:
        bar, height = self.verticalScrollBar(), self.viewport().height()
        bar.setRange(0, max(0, self.rows.height - height) if self.rows else 0)
        bar.setPageStep(height)

    def _show_selection(self) -> None:
        index = self.state.index
        self._shown = (self.state.document, index)
        if self.rows and index is not None:
            top, height = self.rows.card_top(index), self.viewport().height()
            if top < self.top or top + PITCH > self.top + height:
                wanted = top - _CONTEXT if top < self.top else top + PITCH + _CONTEXT - height
                self.verticalScrollBar().setValue(wanted)
        self._describe()
        self.viewport().update()

    def _describe(self) -> None:
        """For screen readers, which see one widget."""
        index = self.state.index
        if not self.rows or index is None:
            self.setAccessibleDescription("")
            return
        face, marker = self.face(index), self.rows.marker_after(index)
        parts = [f"{face.title}, block {index + 1} of {self.rows.count}", f"{face.tokens} tokens", face.fate or ""]
        if marker and isinstance(marker.row, MarkerRow):
            parts.append(f"breakpoint {marker.row.caption}, {marker.row.words}")
        self.setAccessibleDescription(", ".join(filter(None, parts)))
