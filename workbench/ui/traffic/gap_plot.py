"""This plot shows the cost of a call against the gap before it, with the break-even points."""

from math import floor, log, log10

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from workbench.core.durations import DAY, HOUR, MINUTE, duration
from workbench.core.figures import money
from workbench.report.whatif import NAMES, range_cells
from workbench.ui.theme import theme, ui_font
from workbench.ui.widgets.drawing import draw_text
from workbench.ui.widgets.text import RIGHT
from workbench.whatif.gap_chart import CostCurve, GapChart
from workbench.whatif.scenarios import ScenarioKind

_GAP_MARKS = (10, MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 4 * HOUR, 12 * HOUR, 2 * DAY, 7 * DAY)
_LEFT_MARGIN, _RIGHT_MARGIN, _LINE, _BANDS = 68, 8, 20, 24
_SWATCH = 24
_KEY_STEP = 1.15
_CALLS = 1000
"""The plot gives the cost of this many calls."""
_SHORT_NAMES = {
    ScenarioKind.NONE: "No cache",
    ScenarioKind.SHORT: "Short",
    ScenarioKind.LONG: "Long",
    ScenarioKind.HEARTBEAT: "Heartbeat",
}
_CENTRED = Qt.AlignmentFlag.AlignCenter


def _pen(kind: ScenarioKind) -> QPen:
    """Lines often overlap, so each has a pattern of its own."""
    colours = theme()
    colour, style, width = {
        ScenarioKind.NONE: (colours.muted, Qt.PenStyle.DotLine, 2),
        ScenarioKind.SHORT: (colours.written, Qt.PenStyle.SolidLine, 3.5),
        ScenarioKind.LONG: (colours.accent, Qt.PenStyle.DashLine, 2),
        ScenarioKind.HEARTBEAT: (colours.read, Qt.PenStyle.SolidLine, 1.5),
    }[kind]
    return QPen(colour, width, style, Qt.PenCapStyle.FlatCap, Qt.PenJoinStyle.MiterJoin)


def _round_step(most: float) -> float:
    """Returns the smallest step of 1, 2 or 5 times a power of ten of which five cover `most`."""
    unit = 10.0 ** floor(log10(most / 5))
    return next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * 5 >= most)


class GapPlot(QWidget):
    """The pointer or the arrow keys choose a gap, and the legend gives the costs there."""

    def __init__(self) -> None:
        super().__init__()
        self._chart: GapChart | None = None
        self._default_gap: float | None = None
        self._top = 1.0
        self.gap: float | None = None
        self.setAccessibleName("Cost against the gap between calls")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMouseTracking(True)
        self.setMinimumHeight(230)
        self.setFont(ui_font(12))

    def set_chart(self, chart: GapChart | None, gap: float | None) -> None:
        """Shows a chart, with `gap` chosen until the user points at another."""
        self._chart, self._default_gap = chart, gap
        if chart:
            self._top = 1.08 * max(cost for curve in chart.curves for _, cost in curve.steps)
        self._choose(gap)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if chart := self._chart:
            area = self._area()
            across = min(1, (event.position().x() - area.left()) / area.width())
            self._choose(chart.shortest * (chart.longest / chart.shortest) ** across)

    def leaveEvent(self, event: QEvent) -> None:
        self._choose(self._default_gap)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        factor = {Qt.Key.Key_Left.value: 1 / _KEY_STEP, Qt.Key.Key_Right.value: _KEY_STEP}.get(event.key())
        if factor:
            self._choose((self.gap or MINUTE) * factor)
        else:
            super().keyPressEvent(event)

    def _choose(self, gap: float | None) -> None:
        chart = self._chart
        self.gap = min(max(gap, chart.shortest), chart.longest) if chart and gap else None
        bands = [": ".join(range_cells(band)) + "." for band in chart.cheapest] if chart else []
        costs = [f"At {duration(self.gap)}:", *map(self._caption, chart.curves)] if chart and self.gap else []
        self.setAccessibleDescription(" ".join([*costs, *bands]))
        self.update()

    def _caption(self, curve: CostCurve) -> str:
        if self.gap is None:
            return NAMES[curve.scenario.kind]
        cost = curve.cost_at(self.gap)
        return f"{NAMES[curve.scenario.kind]}: {'off the chart' if cost is None else money(_CALLS * cost)}"

    def _area(self) -> QRectF:
        top, bottom = 3 * _LINE + 4, _LINE + _BANDS + 4
        return QRectF(self.rect()).adjusted(_LEFT_MARGIN, top, -_RIGHT_MARGIN, -bottom)

    def _x(self, chart: GapChart, gap: float) -> float:
        area = self._area()
        across = log(max(gap, chart.shortest) / chart.shortest, chart.longest / chart.shortest)
        return area.left() + area.width() * across

    def _y(self, cost: float) -> float:
        area = self._area()
        return area.bottom() - area.height() * cost / self._top

    def paintEvent(self, event: QPaintEvent) -> None:
        if (chart := self._chart) is None:
            return
        with QPainter(self) as painter:
            self._paint_axes(painter, chart)
            self._paint_break_evens(painter, chart)
            self._paint_chosen_gap(painter, chart)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_bands(painter, chart)
            for curve in chart.curves:
                painter.strokePath(self._path(chart, curve), _pen(curve.scenario.kind))
            self._paint_legend(painter, chart)

    def _paint_axes(self, painter: QPainter, chart: GapChart) -> None:
        area, step = self._area(), _round_step(self._top)
        for cost in [step * number for number in range(floor(self._top / step) + 1)]:
            y = self._y(cost)
            painter.setPen(theme().border)
            painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y))
            painter.setPen(theme().muted)
            painter.drawText(QRectF(0, y - 10, _LEFT_MARGIN - 8, 20), RIGHT, money(_CALLS * cost, False))
        taken = [self._gap_box(chart, self.gap)] if self.gap else []
        for gap in [gap for gap in _GAP_MARKS if gap <= chart.longest]:
            if not any(map((box := self._gap_box(chart, gap)).intersects, taken)):
                painter.drawText(box, _CENTRED, duration(gap))
                taken.append(box)

    def _gap_box(self, chart: GapChart, gap: float) -> QRectF:
        return self._label_box(chart, gap, self._area().bottom() + 2, duration(gap))

    def _label_box(self, chart: GapChart, gap: float, top: float, text: str) -> QRectF:
        width = self.fontMetrics().horizontalAdvance(text) + 10
        return QRectF(min(self._x(chart, gap) - width / 2, self.width() - width), top, width, _LINE - 2)

    def _paint_break_evens(self, painter: QPainter, chart: GapChart) -> None:
        area, taken = self._area(), 0.0
        for band in chart.cheapest[1:]:
            x, text = self._x(chart, band.start), duration(band.start)
            painter.setPen(QPen(theme().border_strong, 1, Qt.PenStyle.DashLine))
            painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()))
            text = text if taken else f"Break-even: {text}"
            box = self._label_box(chart, band.start, area.top() - _LINE, text)
            box.moveLeft(max(box.left(), taken))
            painter.setPen(theme().text)
            painter.drawText(box, _CENTRED, text)
            taken = box.right()

    def _paint_chosen_gap(self, painter: QPainter, chart: GapChart) -> None:
        if self.gap is None:
            return
        area, x, text = self._area(), self._x(chart, self.gap), duration(self.gap)
        painter.setPen(QPen(theme().accent if self.hasFocus() else theme().text, 2 if self.hasFocus() else 1))
        painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom() + 2))
        box = self._gap_box(chart, self.gap)
        painter.fillRect(box, theme().text)
        painter.setPen(theme().surface)
        painter.drawText(box, _CENTRED, text)

    def _paint_bands(self, painter: QPainter, chart: GapChart) -> None:
        top = self.height() - _BANDS
        painter.setPen(theme().muted)
        painter.drawText(QRectF(0, top, _LEFT_MARGIN - 8, _BANDS), RIGHT, "Cheapest")
        for band in chart.cheapest:
            left, right = self._x(chart, band.start), self._x(chart, band.end or chart.longest)
            box, colour = QRectF(left, top, right - left - 2, _BANDS), _pen(band.scenario.kind).color()
            colour.setAlphaF(0.2)
            painter.fillRect(box, colour)
            self._paint_band_name(painter, box, band.scenario.kind)

    def _paint_band_name(self, painter: QPainter, box: QRectF, kind: ScenarioKind) -> None:
        """A band too narrow for any name shows its line, as the legend does."""
        names = (NAMES[kind], _SHORT_NAMES[kind])
        if fitting := [name for name in names if self.fontMetrics().horizontalAdvance(name) + 6 <= box.width()]:
            painter.setPen(theme().text)
            painter.drawText(box, _CENTRED, fitting[0])
        else:
            middle, reach = box.center(), QPointF(min(_SWATCH, 0.8 * box.width()) / 2, 0)
            painter.setPen(_pen(kind))
            painter.drawLine(middle - reach, middle + reach)

    def _path(self, chart: GapChart, curve: CostCurve) -> QPainterPath:
        path = QPainterPath(QPointF(self._area().left(), self._y(curve.steps[0][1])))
        for gap, cost in curve.steps:
            path.lineTo(path.currentPosition().x(), self._y(cost))
            path.lineTo(self._x(chart, gap), self._y(cost))
        return path

    def _paint_legend(self, painter: QPainter, chart: GapChart) -> None:
        width = min(240, (self.width() - _LEFT_MARGIN) / 2)
        for position, curve in enumerate(chart.curves):
            left, top = _LEFT_MARGIN + width * (position // 2), _LINE * (position % 2)
            painter.setPen(_pen(curve.scenario.kind))
            painter.drawLine(QPointF(left, top + _LINE / 2), QPointF(left + _SWATCH, top + _LINE / 2))
            box = QRectF(left + _SWATCH + 6, top, width - _SWATCH - 10, _LINE)
            draw_text(painter, box, self._caption(curve), self.font(), theme().text, elide=Qt.TextElideMode.ElideMiddle)
