"""The token bar shows how many of a prompt's tokens are read, written and uncached."""

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from workbench.core import figures
from workbench.core.usage import Usage
from workbench.ui.theme import theme
from workbench.ui.widgets.drawing import draw_box, draw_text
from workbench.ui.widgets.text import RIGHT, tooltip

_BAR_HEIGHT = 14
_LEGEND_HEIGHT = 26
_THINNEST = 4
_GAP = 1.5


def _parts(usage: Usage) -> list[tuple[str, int | None, QColor]]:
    colours = theme()
    return [
        ("Read", usage.read, colours.read),
        ("Written", usage.write, colours.written),
        ("Uncached", usage.uncached, colours.uncached),
    ]


def paint_token_bar(painter: QPainter, area: QRect | QRectF, usage: Usage | None) -> None:
    """Draws the bar, which table cells use too. A part that is not zero is always wide enough to see."""
    area = QRectF(area)
    parts = [(tokens, colour) for _, tokens, colour in _parts(usage or Usage()) if tokens]
    parts = parts or [(1, theme().subtle)]
    spare = area.width() - _THINNEST * len(parts) - _GAP * (len(parts) - 1)
    total, left = sum(tokens for tokens, _ in parts), area.left()
    outline = QPainterPath()
    outline.addRoundedRect(area, 4, 4)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for tokens, colour in parts:
        width = _THINNEST + spare * tokens / total
        piece = QPainterPath()
        piece.addRect(left, area.top() - 1, width, area.height() + 2)
        painter.fillPath(outline.intersected(piece), colour)
        left += width + _GAP
    painter.restore()


class TokenBar(QWidget):
    def __init__(self, legend: bool = True) -> None:
        super().__init__()
        self._legend = legend
        self._usage: Usage | None = None
        self._captions: list[str] = []
        self.note = ""
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def set_usage(self, usage: Usage | None, estimated: bool = True) -> None:
        write = figures.estimate if estimated else figures.count
        self._usage = usage
        self._captions = (
            [f"{name} {0 if tokens == 0 else write(tokens)}" for name, tokens, _ in _parts(usage)] if usage else []
        )
        self.setAccessibleName(", ".join(self._captions))
        self.update()

    def set_note(self, note: str) -> None:
        """Sets the words at the end of the legend."""
        if note != self.note:
            self.note = note
            self.setToolTip(tooltip(note))
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(320, _BAR_HEIGHT + _LEGEND_HEIGHT * self._legend)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_token_bar(painter, QRect(0, 0, self.width(), _BAR_HEIGHT), self._usage)
            if self._legend and self._usage:
                self._paint_legend(painter, self._usage)

    def _paint_legend(self, painter: QPainter, usage: Usage) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        left, middle = 0, self.height() - 9
        for caption, (_, _, colour) in zip(self._captions, _parts(usage), strict=True):
            width = self.fontMetrics().horizontalAdvance(caption)
            draw_box(painter, QRectF(left, middle - 4.5, 9, 9), 2, colour)
            painter.setPen(theme().text)
            painter.drawText(QRect(left + 15, middle - 9, width + 2, 18), Qt.AlignmentFlag.AlignVCenter, caption)
            left += width + 32
        room = QRectF(left - 8, middle - 9, self.width() - left + 8, 18)
        fits = self.fontMetrics().horizontalAdvance(self.note) <= room.width()
        draw_text(
            painter, room, self.note if fits else self.note.partition(" · ")[0], self.font(), theme().muted, RIGHT
        )
