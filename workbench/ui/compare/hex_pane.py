"""A hex pane shows the bytes around the cursor on one side, and names the character there."""

from bisect import bisect_right
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QFontMetricsF, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from workbench.core.text import byte_offset
from workbench.diagnose.text_diff import Hunk
from workbench.report.comparison import look_the_same
from workbench.report.quoting import character_name
from workbench.ui.compare.diff_model import A, B, DiffCursor
from workbench.ui.theme import mono_font, theme
from workbench.ui.widgets.drawing import draw_box, draw_text

_LINES = 3
_LINE_HEIGHT = 17
_MARGIN = 12
_AROUND = 64


class ByteWindow(NamedTuple):
    """Holds the bytes around one character of an encoded text."""

    data: bytes
    start: int
    """This is the offset of `data` in the whole text."""
    character: range
    """These are the offsets of the character under the cursor. The range is empty at the end of the text."""
    name: str


def bytes_around(text: str, position: int, encoding: str) -> ByteWindow:
    def encoded(start: int, stop: int) -> bytes:
        return text[max(0, start) : stop].encode(encoding, "surrogatepass")

    position = min(position, len(text))
    offset = byte_offset(text, position, encoding)
    before, own = encoded(position - _AROUND, position), encoded(position, position + 1)
    name = character_name(text[position]) if own else "End of the text"
    data = before + encoded(position, position + _AROUND)
    return ByteWindow(data, offset - len(before), range(offset, offset + len(own)), name)


def invisible_difference(cursor: DiffCursor | None) -> Hunk | None:
    """Returns the difference under the cursor, if a reader could not see it."""
    if cursor is None or (pair := cursor.text_pair) is None or None in pair.texts:
        return None
    side = cursor.side
    before = bisect_right(pair.marks, cursor.position, key=lambda mark: mark[side].start)
    if not before or cursor.position > (mark := pair.marks[before - 1])[side].stop:
        return None
    return mark if look_the_same(pair.text(A), mark.a.start, pair.text(B), mark.b.start) else None


class HexPane(QWidget):
    def __init__(self, side: int) -> None:
        super().__init__()
        self.side = side
        self.shown: ByteWindow | None = None
        self._differs: int | None = None
        self._note = ""
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setAccessibleName(f"Bytes of {'AB'[side]}")

    def follow(self, cursor: DiffCursor | None) -> None:
        text_pair = cursor.text_pair if cursor else None
        self.shown, self._differs = None, None
        self._note = f"Not in {'AB'[self.side]}" if text_pair else "Click text to see its bytes"
        if cursor and text_pair and text_pair.texts[self.side] is not None:
            mine, theirs = (
                bytes_around(text_pair.text(side), cursor.on(side), text_pair.encodings[side])
                for side in (self.side, 1 - self.side)
            )
            own, other = (each.data[each.character.start - each.start :] for each in (mine, theirs))
            differing = (step for step in range(len(mine.character)) if own[step : step + 1] != other[step : step + 1])
            self.shown, self._note = mine, mine.name
            self._differs = next((mine.character.start + step for step in differing), None)
        self.setAccessibleDescription(self._note)
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(300, (_LINES + 1) * _LINE_HEIGHT + 16)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, font = theme(), mono_font(11)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_box(painter, QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, colours.surface, colours.border)
            painter.setFont(font)
            if self.shown:
                self._paint_bytes(painter, self.shown, QFontMetricsF(font).horizontalAdvance("0"))
            line = QRectF(_MARGIN, 8 + _LINE_HEIGHT * (_LINES if self.shown else 1.5), 0, _LINE_HEIGHT)
            line.setRight(self.width() - _MARGIN)
            draw_text(painter, line, self._note, font, colours.text if self.shown else colours.muted)

    def _paint_bytes(self, painter: QPainter, shown: ByteWindow, cell: float) -> None:
        colours, digits = theme(), max(4, len(f"{shown.start + len(shown.data):x}"))
        left, step = _MARGIN + (digits + 1) * cell, 2.75 * cell
        per_line = 16 if left + 16 * step < self.width() else 8
        first = max(0, shown.character.start // per_line - 1) * per_line
        for offset in range(first, min(first + _LINES * per_line, shown.start + len(shown.data))):
            line, column = divmod(offset - first, per_line)
            box = QRectF(left + column * step - 2, 8 + line * _LINE_HEIGHT, 2 * cell + 4, _LINE_HEIGHT)
            if not column:
                painter.setPen(colours.muted)
                painter.drawText(QPointF(_MARGIN, box.top() + 12.5), f"{offset:0{digits}x}")
            if offset in shown.character:
                mark = (colours.removed_mark, colours.added_mark)[self.side]
                painter.fillRect(box, colours.accent_soft if self._differs is None else mark)
            if offset == self._differs:
                painter.fillRect(QRectF(box.left() - 1, box.top(), 2, box.height()), colours.danger)
            painter.setPen(colours.text)
            painter.drawText(QPointF(box.left() + 2, box.top() + 12.5), f"{shown.data[offset - shown.start]:02x}")


def position_words(cursor: DiffCursor | None, shown: ByteWindow | None, with_name: bool) -> str:
    """Returns the status line, such as `/system/0/text · byte 34 · line 1, column 35`."""
    if cursor is None or cursor.text_pair is None or shown is None:
        return ""
    text, position = cursor.text_pair.text(cursor.side), cursor.position
    line, column = text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position)
    place = f"{'AB'[cursor.side]} {cursor.text_pair.places[cursor.side]}"
    return (
        f"{place} · byte {shown.character.start:,} · line {line:,}, column {column:,}" + f" · {shown.name}" * with_name
    )
