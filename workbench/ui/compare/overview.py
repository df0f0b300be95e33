"""The scroll bar of the panes, drawn as a map of where they differ."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QScrollBar, QWidget

from workbench.ui.compare.rows import Page
from workbench.ui.theme import theme

STRIP = 18
_MOST_DRAWN = 1000
_THINNEST = 3


class Overview(QScrollBar):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(Qt.Orientation.Vertical, parent)
        self.setAccessibleName("Overview of the differences")
        self._differences: list[range] = []
        self._first: int | None = None

    def set_page(self, page: Page | None) -> None:
        self._differences = page.differences[:: 1 + len(page.differences) // _MOST_DRAWN] if page else []
        self._first = page.row_of(page.sheet.first) if page and page.sheet.first else None
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(STRIP, 100)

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
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colours.subtle)
            painter.drawRoundedRect(QRectF(6, 0, self.width() - 6, self.height()), 4, 4)
            for rows in self._differences:
                painter.fillRect(self._box(rows, 3), colours.uncached)
            if self._first is not None:
                painter.fillRect(self._box(range(self._first, self._first), 0), colours.danger)
            if self.maximum():
                painter.setPen(QPen(colours.muted, 1))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                window = self._box(range(self.value(), self.value() + self.pageStep()), 0.5)
                painter.drawRoundedRect(window.adjusted(0, 0.5, 0, -0.5), 3, 3)
