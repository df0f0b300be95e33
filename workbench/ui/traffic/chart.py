"""The chart of a log shows the hit rate above, the tokens of each call below, and the misses between them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from workbench.core.durations import DAY, MINUTE, duration
from workbench.core.figures import count, percent
from workbench.diagnose import Blame
from workbench.report.causes import cause_name
from workbench.report.traffic import clock, marked
from workbench.traffic import CallReport
from workbench.traffic.series import Bucket, Series
from workbench.ui.theme import theme, ui_font
from workbench.ui.widgets.controls import ENTER_KEYS
from workbench.ui.widgets.drawing import draw_box
from workbench.ui.widgets.text import RIGHT, tooltip

AXIS_WIDTH = 42
# Within this many seconds, the axis would repeat the same time.
_TOO_BRIEF_FOR_TIMES = 10
_RIGHT_MARGIN, _TOP_MARGIN, _TIME_HEIGHT, _MARK_HEIGHT, _LEGEND_HEIGHT = 4, 7, 20, 24, 18
_RATE_SHARE, _HEADROOM = 0.34, 1.1
_WIDEST_STEP = 44
_LABEL_SPACING = 96
_SHORTEST_PAUSE = 5 * MINUTE
_Align = Qt.AlignmentFlag
_NARROWEST_STEP = 3
_SHORTEST_DRAG = 8
_FEWEST_CALLS = 8
_Key = Qt.Key


@dataclass(frozen=True)
class ChartGeometry:
    """Holds the buckets on show and works out where they stand. A slot is the position of a bucket."""

    series: Series
    buckets: Sequence[Bucket]
    width: int
    height: int

    @cached_property
    def step(self) -> float:
        return min(_WIDEST_STEP, room_for_bars(self.width) / len(self.buckets))

    @cached_property
    def rates(self) -> QRectF:
        room = self.height - _TOP_MARGIN - _MARK_HEIGHT - _TIME_HEIGHT - _LEGEND_HEIGHT
        return QRectF(AXIS_WIDTH, _TOP_MARGIN, room_for_bars(self.width), round(room * _RATE_SHARE))

    @cached_property
    def bars(self) -> QRectF:
        top = self.rates.bottom() + _MARK_HEIGHT
        return QRectF(AXIS_WIDTH, top, self.rates.width(), self.height - _TIME_HEIGHT - _LEGEND_HEIGHT - top)

    @cached_property
    def ceiling(self) -> float:
        """Returns a round number of tokens above the tallest bar."""
        tallest = _HEADROOM * max(10, *(bucket.read + bucket.write + bucket.uncached for bucket in self.buckets))
        unit: float = 10 ** math.floor(math.log10(tallest))
        return next(unit * factor for factor in (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10) if unit * factor >= tallest)

    def middle(self, slot: int) -> float:
        return AXIS_WIDTH + (slot + 0.5) * self.step

    def slot_at(self, x: float) -> int:
        return max(0, min(len(self.buckets) - 1, int((x - AXIS_WIDTH) / self.step)))

    def band(self, first: int, last: int) -> QRectF:
        return QRectF(AXIS_WIDTH + first * self.step, 1, (last - first + 1) * self.step, self.bars.bottom() + 2)


def room_for_bars(width: int) -> int:
    return max(1, width - AXIS_WIDTH - _RIGHT_MARGIN)


def paint_plot(painter: QPainter, plot: ChartGeometry) -> None:
    painter.setFont(ui_font(11))
    _paint_scale(painter, plot.rates, ("0%", "100%"))
    _paint_scale(painter, plot.bars, ("0", _short(plot.ceiling / 2), _short(plot.ceiling)))
    _paint_bars(painter, plot)
    _paint_pauses(painter, plot)
    _paint_times(painter, plot)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    _paint_rates(painter, plot)
    _paint_misses(painter, plot)
    _paint_legend(painter, plot)


def _paint_scale(painter: QPainter, area: QRectF, labels: Sequence[str]) -> None:
    for position, label in enumerate(labels):
        y = round(area.bottom() - area.height() * position / (len(labels) - 1))
        painter.setPen(theme().border)
        painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y))
        painter.setPen(theme().muted)
        painter.drawText(QRectF(0, y - 8, AXIS_WIDTH - 7, 16), RIGHT, label)


def _paint_bars(painter: QPainter, plot: ChartGeometry) -> None:
    colours, scale = theme(), plot.bars.height() / plot.ceiling
    gap = 0 if plot.step < 5 else max(1, round(plot.step / 5))
    for slot, bucket in enumerate(plot.buckets):
        left, right = (round(AXIS_WIDTH + edge * plot.step) for edge in (slot, slot + 1))
        bottom = plot.bars.bottom()
        parts = ((bucket.read, colours.read), (bucket.write, colours.written), (bucket.uncached, colours.uncached))
        for tokens, colour in parts:
            height = round(tokens * scale)
            painter.fillRect(QRectF(left + gap // 2, bottom - height, right - left - gap, height), colour)
            bottom -= height


def _paint_rates(painter: QPainter, plot: ChartGeometry) -> None:
    """Draws the hit rate as a line, with a gap where the log does not say what was read."""
    area, wash = plot.rates, QColor(theme().accent)
    wash.setAlpha(26)
    for known, run in groupby(enumerate(plot.buckets), key=lambda each: each[1].hit_rate is not None):
        if not known:
            continue
        points = [QPointF(plot.middle(at), area.bottom() - area.height() * (each.hit_rate or 0)) for at, each in run]
        feet = [QPointF(points[-1].x(), area.bottom()), QPointF(points[0].x(), area.bottom())]
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(wash)
        painter.drawPolygon(QPolygonF([*points, *feet]))
        painter.setBrush(theme().accent)
        for point in points if plot.step >= 12 or len(points) == 1 else ():
            painter.drawEllipse(point, 2.5, 2.5)
        painter.setPen(QPen(theme().accent, 1.6, j=Qt.PenJoinStyle.RoundJoin))
        painter.drawPolyline(QPolygonF(points))


def _paint_misses(painter: QPainter, plot: ChartGeometry) -> None:
    y, last = plot.rates.bottom() + _MARK_HEIGHT / 2, -math.inf
    for slot, bucket in enumerate(plot.buckets):
        if bucket.worst and bucket.worst.diagnosis and plot.middle(slot) - last >= 8:
            last = plot.middle(slot)
            _paint_mark(painter, QPointF(last, y), bucket.worst.diagnosis.blame is Blame.REQUEST)


def _paint_mark(painter: QPainter, centre: QPointF, own_fault: bool) -> None:
    if own_fault:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme().danger)
        painter.drawPolygon(QPolygonF([centre + QPointF(x, y) for x, y in ((-3.5, -3), (3.5, -3), (0, 4))]))
    else:
        painter.setPen(QPen(theme().text, 1.3))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawEllipse(centre, 3, 3)


def _paint_pauses(painter: QPainter, plot: ChartGeometry) -> None:
    """Marks long pauses, which would not show otherwise because calls are evenly spaced.

    A pause is long if it lasts five minutes and four times the average time between bars. One that would overlap the
    label of the last is left out.
    """
    timeline, spans = plot.series.timeline, [bucket.span for bucket in plot.buckets]
    usual = (timeline[spans[-1][-1]].seconds - timeline[spans[0].start].seconds) / len(spans)
    free = -math.inf
    for slot, span in enumerate(spans[1:], 1):
        least, x = max(_SHORTEST_PAUSE, 4 * usual), round(AXIS_WIDTH + slot * plot.step) - 1
        if x < free or timeline[span[-1]].seconds - timeline[span.start - 1].seconds < least:
            continue
        pause = max(timeline[at].seconds - timeline[at - 1].seconds for at in span)
        if pause >= least:
            label = f"{duration(round(pause / MINUTE) * MINUTE)} later"
            free = x + painter.fontMetrics().horizontalAdvance(label) + 8
            painter.setPen(QPen(theme().muted, 1, Qt.PenStyle.DotLine))
            painter.drawLine(QPointF(x, plot.bars.top()), QPointF(x, plot.bars.bottom()))
            if free <= plot.width:
                # The label has a background of its own, because a bar may reach this high.
                tag = QRectF(x + 1, plot.bars.top() - 4, free - x - 2, 14)
                painter.fillRect(tag, theme().surface)
                painter.drawText(tag, _Align.AlignCenter, label)


def _paint_times(painter: QPainter, plot: ChartGeometry) -> None:
    reports = [plot.series.timeline[bucket.span.start] for bucket in plot.buckets]
    length, bottom = reports[-1].seconds - reports[0].seconds, plot.bars.bottom()
    slots = range(0, len(reports), math.ceil(_LABEL_SPACING / plot.step))
    labels = [_moment(reports[slot], length) for slot in slots]
    if len(set(labels)) < len(labels):
        # Labels repeat when calls come in bursts that are far apart, so they are given to the second.
        labels = [_moment(reports[slot], 0) for slot in slots]
    for slot, label in zip(slots, labels, strict=True):
        x = plot.middle(slot)
        half = painter.fontMetrics().horizontalAdvance(label) / 2 + 1
        if x + half <= plot.width:
            painter.setPen(theme().border_strong)
            painter.drawLine(QPointF(x, bottom), QPointF(x, bottom + 3))
            painter.setPen(theme().muted)
            painter.drawText(QRectF(x - half, bottom + 3, 2 * half, 16), _Align.AlignCenter, label)


def _paint_legend(painter: QPainter, plot: ChartGeometry) -> None:
    colours, y = theme(), plot.height - _LEGEND_HEIGHT / 2 + 1
    swatches = {"Read": colours.read, "Written": colours.written, "Uncached": colours.uncached}
    left = 4.0
    for caption in ("Hit rate", *swatches, "Your request's miss", "Other miss"):
        if caption in swatches:
            painter.fillRect(QRectF(left, y - 4, 8, 8), swatches[caption])
        elif caption == "Hit rate":
            painter.fillRect(QRectF(left - 2, y - 1, 11, 2), colours.accent)
        else:
            _paint_mark(painter, QPointF(left + 4, y), caption != "Other miss")
        width = painter.fontMetrics().horizontalAdvance(caption)
        painter.setPen(colours.muted)
        painter.drawText(QRectF(left + 13, y - 8, width + 2, 16), _Align.AlignVCenter, caption)
        left += width + 26


def _moment(report: CallReport, length: float) -> str:
    time = report.call.time
    if time is None or length < _TOO_BRIEF_FOR_TIMES:
        return f"Call {report.index + 1:,}"
    pattern = "%d %b %H:%M" if length > DAY / 2 else "%H:%M" if length > 15 * MINUTE else "%H:%M:%S"
    return time.astimezone().strftime(pattern)


def _short(tokens: float) -> str:
    size, suffix = next((each for each in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if tokens >= each[0]), (1, ""))
    return f"{tokens / size:.3g}{suffix}"


class TrafficChart(QWidget):
    chosen = Signal(int)
    """This carries the index of a call."""
    activated = Signal()
    zoom_changed = Signal(bool)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Tokens and hit rate of each call")
        self.setAccessibleDescription("Left and Right choose a call, Plus and Minus zoom, Escape shows all.")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.plot: ChartGeometry | None = None
        self._series: Series | None = None
        self._zoom: range | None = None
        self._position: int | None = None
        self._hovered: int | None = None
        self._pressed: float | None = None
        self._dragging = False

    def minimumSizeHint(self) -> QSize:
        return QSize(300, 170)

    def set_series(self, series: Series, keep_zoom: bool) -> None:
        self._series, self._position, self._hovered = series, None, None
        self.zoom(self._zoom if keep_zoom else None)

    def select(self, index: int) -> None:
        assert self._series
        self._position = self._series.positions[index]
        if self._zoom and self._position not in self._zoom:
            self._zoom_around(len(self._zoom))
        self.update()

    def zoom(self, span: range | None) -> None:
        """Shows only the calls in `span`, or every call if it is None."""
        whole = range(len(self._series.timeline) if self._series else 0)
        self._zoom, self._hovered = span if span and len(span) < len(whole) else None, None
        if self._series:
            most = max(1, room_for_bars(self.width()) // _NARROWEST_STEP)
            buckets = self._series.buckets(self._zoom or whole, most)
            self.plot = ChartGeometry(self._series, buckets, self.width(), self.height())
        self.zoom_changed.emit(self._zoom is not None)
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.zoom(self._zoom)

    def paintEvent(self, event: QPaintEvent) -> None:
        if plot := self.plot:
            with QPainter(self) as painter:
                self._paint_bands(painter, plot)
                paint_plot(painter, plot)
                self._paint_choice(painter, plot)

    def _paint_bands(self, painter: QPainter, plot: ChartGeometry) -> None:
        if self._hovered is not None:
            start = plot.slot_at(self._pressed) if self._dragging and self._pressed is not None else self._hovered
            colour = theme().selection if self._dragging else theme().subtle
            painter.fillRect(plot.band(min(start, self._hovered), max(start, self._hovered)), colour)

    def _paint_choice(self, painter: QPainter, plot: ChartGeometry) -> None:
        slot = next((slot for slot, bucket in enumerate(plot.buckets) if self._position in bucket.span), None)
        if self._position is not None and slot is not None:
            wash = QColor(theme().accent)
            wash.setAlpha(60 if self.hasFocus() else 24)
            draw_box(painter, plot.band(slot, slot).adjusted(-1, 0, 1, 0), 2, wash, outline=theme().accent)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() is Qt.MouseButton.LeftButton:
            self._pressed, self._dragging = event.position().x(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.plot is None:
            return
        x = event.position().x()
        self._dragging = self._pressed is not None and abs(x - self._pressed) >= _SHORTEST_DRAG
        self._hovered = self.plot.slot_at(x)
        words = "" if self._dragging else _describe(self.plot.series, self.plot.buckets[self._hovered])
        # The tooltip goes under the bars, so that it hides none of them.
        QToolTip.showText(self.mapToGlobal(QPoint(round(x), round(self.plot.bars.bottom()))), tooltip(words), self)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, x = self._pressed, event.position().x()
        self._pressed, self._dragging = None, False
        if self.plot is None or pressed is None:
            return
        first, last = (self.plot.buckets[self.plot.slot_at(each)] for each in sorted((pressed, x)))
        if abs(x - pressed) >= _SHORTEST_DRAG and first is not last:
            self.zoom(range(first.span.start, last.span.stop))
        else:
            self.chosen.emit(_representative_call(self.plot.series, last).index)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.activated.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self._hovered = None
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._series is None:
            return
        timeline, position, key = self._series.timeline, self._position or 0, event.key()
        moves: dict[int, int] = {
            _Key.Key_Left: position - 1,
            _Key.Key_Right: position + 1,
            _Key.Key_Home: 0,
            _Key.Key_End: len(timeline),
        }
        if key in moves:
            self.chosen.emit(timeline[max(0, min(len(timeline) - 1, moves[key]))].index)
        elif key in (_Key.Key_Plus, _Key.Key_Equal, _Key.Key_Minus):
            shown = len(self._zoom or timeline)
            self._zoom_around(shown * 2 if key == _Key.Key_Minus else max(_FEWEST_CALLS, shown // 2))
        elif key == _Key.Key_Escape:
            self.zoom(None)
        elif key in ENTER_KEYS:
            self.activated.emit()
        else:
            super().keyPressEvent(event)

    def _zoom_around(self, size: int) -> None:
        assert self._series
        start = max(0, min((self._position or 0) - size // 2, len(self._series.timeline) - size))
        self.zoom(range(start, start + size))


def _representative_call(series: Series, bucket: Bucket) -> CallReport:
    return bucket.worst or series.timeline[bucket.span.start]


def _describe(series: Series, bucket: Bucket) -> str:
    report, several = _representative_call(series, bucket), len(bucket.span) > 1
    name = f"{len(bucket.span):,} calls, on average" if several else f"Call {report.index + 1:,}"
    lines = [f"{name}\n{clock(series.timeline[bucket.span.start].call.time)}".strip()]
    if any(tokens := (bucket.read, bucket.write, bucket.uncached)):
        read, write, uncached = (marked(count(round(each)), series.estimated) for each in tokens)
        lines.append(f"Hit rate {marked(percent(bucket.hit_rate), series.estimated)}")
        lines += [f"Read {read}", f"Written {write}", f"Uncached {uncached}"]
    else:
        lines.append("No usage")
    if report.diagnosis:
        lines.append(f"Call {report.index + 1:,}: " * several + cause_name(report.diagnosis))
    lines.append("Drag to zoom")
    return "\n".join(lines)
