"""This module draws the rows of the card list."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPainterPath, QPen, QPolygonF

from workbench.cache.outcome import Fate
from workbench.report.cards import Tag
from workbench.ui.design.cards.rows import BoundaryRow, HeadingRow, MarkerRow
from workbench.ui.design.cards.texts import CardText
from workbench.ui.theme import theme, ui_font
from workbench.ui.widgets.drawing import draw_box, draw_text
from workbench.ui.widgets.text import RIGHT

MENU_WIDTH = 20
"""This much of the end of a marker's pill opens its menu."""
CHEVRON_WIDTH = 18
"""The arrow that opens a card stands just ahead of its title."""
TITLE_LEFT = 34
_PILL_HEIGHT = 19
_WIDEST_CHIP = 220
_TAG_GAP, _NARROWEST_TAG, _MOST_TAGS = 5, 40, 6


class CardPainter:
    def __init__(self) -> None:
        self.body, self.strong = ui_font(), ui_font(bold=True)
        self.small, self.line = ui_font(11), ui_font(12, bold=True)
        self.capitals = ui_font(11, bold=True)
        self.capitals.setLetterSpacing(QFont.SpacingType.AbsoluteSpacing, 0.5)

    def card(self, painter: QPainter, area: QRectF, text: CardText, outline: QPen) -> None:
        self._surface(painter, area, text, outline)
        _grip(painter, QPointF(area.left() + 20, area.center().y()))
        upper = QRectF(area.left() + TITLE_LEFT, area.top() + 6, area.width() - TITLE_LEFT - 13, 19)
        lower = upper.translated(0, 17)
        lines = draw_text(painter, lower, text.lines, self.small, theme().muted, RIGHT)
        draw_text(painter, lower.adjusted(0, 0, -lines - 24, 0), text.preview, self.body, theme().muted)
        self._title_line(painter, upper, text, _amount(text), is_open=False)

    def fold(self, painter: QPainter, area: QRectF, text: CardText, outline: QPen) -> None:
        self._surface(painter, area, text, outline)
        rest = self._title_line(painter, area.adjusted(16, 0, -13, 0), text, _amount(text), is_open=False)
        draw_text(painter, rest.adjusted(3, 0, -12, 0), text.preview, self.body, theme().muted)

    def frame(self, painter: QPainter, area: QRectF, outline: QPen) -> None:
        draw_box(painter, area.adjusted(0.5, 0.5, -0.5, -0.5), 7, theme().surface, outline)

    def open_title(self, painter: QPainter, area: QRectF, text: CardText) -> None:
        """Draws the title above the passages that a block or a passage has opened into."""
        _grip(painter, QPointF(area.left() + 20, area.center().y()))
        self._title_line(painter, area.adjusted(TITLE_LEFT, 0, -13, 0), text, text.tokens, is_open=True)

    def _surface(self, painter: QPainter, area: QRectF, text: CardText, outline: QPen) -> None:
        colours, shape = theme(), QPainterPath()
        shape.addRoundedRect(area.adjusted(0.5, 0.5, -0.5, -0.5), 7, 7)
        painter.fillPath(shape, colours.surface)
        stripe = QPainterPath()
        stripe.addRect(area.left(), area.top(), 6, area.height())
        painter.fillPath(shape.intersected(stripe), _fate_colour(text.fate))
        if text.fate is Fate.PARTLY_READ:
            painter.fillRect(QRectF(area.left(), area.center().y(), 6, area.height() / 2 - 4), colours.uncached)
        painter.strokePath(shape, outline)

    def _title_line(self, painter: QPainter, room: QRectF, text: CardText, amount: str, is_open: bool) -> QRectF:
        """Draws the arrow, the title, the tags and the amount, and returns the room that is left between them."""
        colours, room = theme(), QRectF(room)
        room.setRight(
            room.right()
            - draw_text(painter, room, amount, self.body, colours.muted if is_open else colours.text, RIGHT)
            - 12
        )
        if text.opens:
            _chevron(painter, QPointF(room.left() + 5, room.center().y()), is_open, colours.text)
            room.setLeft(room.left() + CHEVRON_WIDTH)
        title_room = room.adjusted(0, 0, -room.width() * (0.45 if text.tags else 0), 0)
        room.setLeft(room.left() + draw_text(painter, title_room, text.title, self.strong, colours.text) + 7)
        for tag in self.tags_that_fit(text.tags, room.width()):
            room.setLeft(room.left() + self._tag(painter, room, tag) + _TAG_GAP)
        return room

    def tags_that_fit(self, tags: Sequence[Tag], room: float) -> list[Tag]:
        """Puts a count, such as `+2`, in place of the tags that would be cut short. The first one always stays."""
        for kept in range(min(len(tags), _MOST_TAGS), 0, -1):
            rest = tags[kept:]
            shown = [*tags[:kept], *[Tag(f"+{len(rest)}", any(each.changing for each in rest))] * bool(rest)]
            if sum(self._tag_width(each) + _TAG_GAP for each in shown) <= room + _TAG_GAP:
                return shown
        return list(tags[:1]) if room > _NARROWEST_TAG else []

    def _tag_width(self, tag: Tag) -> float:
        return QFontMetricsF(self.small).horizontalAdvance(tag.text) + 15

    def heading(self, painter: QPainter, area: QRectF, row: HeadingRow) -> None:
        area = area.adjusted(6, 4, 0, 0)
        area.setLeft(
            area.left() + draw_text(painter, area, row.section.label.upper(), self.capitals, theme().muted) + 8
        )
        if row.empty:
            draw_text(painter, area, "none", self.small, theme().muted)
        elif row.can_fold:
            _chevron(painter, QPointF(area.left() + 6, area.center().y()), True, theme().accent)
            draw_text(painter, area.adjusted(15, 0, 0, 0), "Fold", self.small, theme().accent)

    def pill_area(self, area: QRectF, row: MarkerRow) -> QRectF:
        width = QFontMetricsF(self.line).horizontalAdvance(row.caption) + 24 + MENU_WIDTH
        return QRectF(area.left(), area.center().y() - _PILL_HEIGHT / 2, width, _PILL_HEIGHT)

    def marker(self, painter: QPainter, area: QRectF, row: MarkerRow, removing: bool = False) -> None:
        """Draws a breakpoint. One that the request does not spell out on a block is hollow and dotted."""
        colours, pill = theme(), self.pill_area(area, row)
        colour = colours.accent if row.works else colours.muted
        ink = colours.on_accent if row.explicit else colour
        fill = colour if row.explicit else colours.surface
        draw_box(painter, pill.adjusted(0.5, 0.5, -0.5, -0.5), 9, fill, outline=QPen(colour, 1.2))
        centre = QPointF(pill.left() + 13, pill.center().y())
        painter.setPen(QPen(ink, 1.5))
        painter.setBrush(ink if row.explicit else Qt.BrushStyle.NoBrush)
        if removing:
            painter.drawLine(centre + QPointF(-3, -3), centre + QPointF(3, 3))
            painter.drawLine(centre + QPointF(-3, 3), centre + QPointF(3, -3))
        else:
            painter.drawPolygon(_points(centre, (0, -4), (4, 0), (0, 4), (-4, 0)))
        painter.drawPolyline(_points(QPointF(pill.right() - 12, centre.y()), (-3, -1.5), (0, 1.5), (3, -1.5)))
        draw_text(painter, pill.adjusted(22, 0, 0, 0), row.caption, self.line, ink)
        style = Qt.PenStyle.SolidLine if row.explicit else Qt.PenStyle.DotLine
        self._ruled(painter, area.adjusted(pill.width() + 8, 0, 0, 0), row.words, QPen(colour, 2, style))

    def boundary(self, painter: QPainter, area: QRectF, row: BoundaryRow) -> None:
        colour = theme().danger if row.costs else theme().muted
        # The words hold the name of what changes, which may be long.
        words = QFontMetricsF(self.line).elidedText(row.words, Qt.TextElideMode.ElideMiddle, area.width() - 26)
        self._ruled(painter, area, words, QPen(colour, 2 if row.main else 1, Qt.PenStyle.DashLine))

    def indicator(
        self, painter: QPainter, area: QRectF, words: str, refused: bool = False, gains: bool = False
    ) -> None:
        """Draws the line at which a click or a drop would act, and says what it would do."""
        colours, y = theme(), area.center().y()
        colour, behind = (colours.read_text, colours.read_soft) if gains else (colours.accent, colours.accent_soft)
        if refused:
            colour, behind = colours.danger, colours.danger_soft
        painter.setPen(QPen(colour, 2, Qt.PenStyle.DashLine if refused else Qt.PenStyle.SolidLine))
        painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y))
        if not words:
            return
        width = min(area.width(), QFontMetricsF(self.line).horizontalAdvance(words) + 22)
        pill = QRectF(area.right() - width, y - _PILL_HEIGHT / 2, width, _PILL_HEIGHT)
        draw_box(painter, pill, 9, behind, outline=QPen(colour, 1))
        draw_text(painter, pill.adjusted(10, 0, -8, 0), words, self.line, colour)

    def chip(self, painter: QPainter, pointer: QPointF, name: str) -> None:
        """Draws the name of what is being dragged. A whole card would hide the breakpoint that it is aimed at."""
        width = min(_WIDEST_CHIP, QFontMetricsF(self.strong).horizontalAdvance(name) + 38)
        area = QRectF(pointer.x() + 12, pointer.y() + 14, width, 28)
        draw_box(painter, area, 7, theme().surface, outline=QPen(theme().accent, 1.5))
        _grip(painter, QPointF(area.left() + 13, area.center().y()))
        draw_text(painter, area.adjusted(26, 0, -10, 0), name, self.strong, theme().text)

    def _ruled(self, painter: QPainter, area: QRectF, words: str, pen: QPen) -> None:
        width = draw_text(painter, area.adjusted(0, 0, -24, 0), words, self.line, pen.color())
        y = round(area.center().y())
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        painter.setPen(pen)
        painter.drawLine(QPointF(area.left() + width + 8, y), QPointF(area.right(), y))

    def _tag(self, painter: QPainter, room: QRectF, tag: Tag) -> float:
        colours = theme()
        ink, behind = (colours.variable, colours.variable_soft) if tag.changing else (colours.muted, colours.subtle)
        width = min(room.width(), self._tag_width(tag))
        pill = QRectF(room.left(), room.center().y() - 7.5, width, 16)
        draw_box(painter, pill, 8, behind)
        draw_text(painter, pill.adjusted(7, 0, -6, 0), tag.text, self.small, ink)
        return width


def _fate_colour(fate: Fate | None) -> QColor:
    colours = theme()
    if fate in (Fate.READ, Fate.PARTLY_READ):
        return colours.read
    return colours.written if fate is Fate.WRITTEN else colours.uncached if fate is Fate.UNCACHED else colours.border


def _amount(text: CardText) -> str:
    return f"{text.tokens} · {text.fate}" if text.fate else text.tokens


def _chevron(painter: QPainter, centre: QPointF, is_open: bool, colour: QColor) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    corners = ((-4, -2), (4, -2), (0, 3)) if is_open else ((-2, -4), (3, 0), (-2, 4))
    painter.drawPolygon(_points(centre, *corners))


def _grip(painter: QPainter, centre: QPointF) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme().disabled)
    for across in (-2, 2):
        for down in (-4, 0, 4):
            painter.drawEllipse(centre + QPointF(across, down), 1, 1)


def _points(centre: QPointF, *steps: tuple[float, float]) -> QPolygonF:
    return QPolygonF([centre + QPointF(*step) for step in steps])
