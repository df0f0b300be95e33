"""The What if page simulates the same calls cached in other ways, and sets their costs side by side."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QFontMetrics, QHideEvent, QPainter, QResizeEvent, QShowEvent
from PySide6.QtWidgets import (
    QFormLayout,
    QFrame,
    QHeaderView,
    QProgressBar,
    QScrollArea,
    QSpinBox,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from workbench.core.durations import duration, parse_duration
from workbench.core.errors import WorkbenchError
from workbench.core.figures import plural, sentence
from workbench.core.layout import Schedule
from workbench.core.rules import Provider
from workbench.layout.workload import described
from workbench.layout.workload.arrivals import SCHEDULES
from workbench.report import whatif as report
from workbench.report.sentences import words
from workbench.traffic import CallReport
from workbench.ui.tasks import STEPS, Job, Runner, single_shot, step_reporter
from workbench.ui.theme import theme
from workbench.ui.traffic.gap_plot import GapPlot
from workbench.ui.widgets.containers import Callout, CardFrame, EmptyState, ViewFrame, as_widget, column, row, stack
from workbench.ui.widgets.controls import Button, ComboBox, LineEdit
from workbench.ui.widgets.drawing import draw_box
from workbench.ui.widgets.fold import Fold
from workbench.ui.widgets.tables import Table
from workbench.ui.widgets.text import ElidedLabel, Heading, Label, Pill, tooltip
from workbench.ui.workspace import Workspace
from workbench.whatif.calls import ScenarioCalls, from_layout, from_log
from workbench.whatif.comparison import ScenarioComparison, compare_scenarios
from workbench.whatif.replay import ScenarioResult
from workbench.whatif.scenarios import ScenarioKind

_LOG = "log"
_SOURCES = {
    "steady": "A call every so often",
    "bursts": "Bursts of calls",
    "nightly": "A nightly job",
    "own": "As described in Design",
}
_ROW_HEIGHT, _SIDE_PADDING = 26, 20
_BEFORE_UNIT = re.compile(r"(?<=\d) ")
_BAR_COLUMN = 1
_WIDTH_FOR_BARS = 660
_BAR = Qt.ItemDataRole.UserRole
_PAUSE_MS = 350
_MOST_CALLS = 100_000_000


class WhatIfControls(QWidget):
    changed = Signal()

    def __init__(self, providers: Iterable[Provider]) -> None:
        super().__init__()
        self.source = ComboBox("Calls", [(label, name) for name, label in _SOURCES.items()])
        self.every, self.spacing = LineEdit("Every"), LineEdit("Between calls")
        self.heartbeat = LineEdit("Heartbeat every", placeholder="Automatic")
        self.heartbeat.setToolTip(tooltip("A heartbeat sends the last request again, to keep the cache from expiring"))
        self.burst, self.repeats = _call_count("Calls in a burst"), _call_count("Repeats")
        self.model = ComboBox("Another model", [("None", None)])
        for provider in providers:
            for model in provider.models:
                self.model.addItem(f"{model} ({provider.label})", f"{provider.id}:{model}")
        self.model.setSizeAdjustPolicy(ComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._schedule = _form(self.every, self.burst, self.spacing, self.repeats)
        tried = _form(self.heartbeat, self.model)
        self.setLayout(column(Heading("Calls"), self.source, self._schedule, Heading("Also try"), tried))
        self._show_source()

        self.source.currentIndexChanged.connect(self._show_source)
        for box in (self.source, self.model):
            box.currentIndexChanged.connect(self.changed)
        for field in (self.every, self.spacing, self.heartbeat):
            field.textEdited.connect(self.changed)
        for number in (self.burst, self.repeats):
            number.valueChanged.connect(self.changed)

    @property
    def replays_log(self) -> bool:
        return bool(self.source.currentData() == _LOG)

    def offer_log(self, offered: bool) -> None:
        """Adds the log to the choices and selects it, or takes it away."""
        if offered and self.source.findData(_LOG) < 0:
            self.source.insertItem(0, "The log", _LOG)
            self.source.setCurrentIndex(0)
        elif not offered:
            self.source.removeItem(self.source.findData(_LOG))

    def pattern(self) -> Schedule | None:
        if self.source.currentData() not in SCHEDULES:
            return None
        every, spacing = parse_duration(self.every.text()), parse_duration(self.spacing.text())
        return Schedule(every, self.burst.value(), spacing, self.repeats.value())

    def interval(self) -> float | None:
        return parse_duration(self.heartbeat.text()) if self.heartbeat.text().strip() else None

    def models(self) -> list[tuple[str, str]]:
        provider, _, model = (self.model.currentData() or "").partition(":")
        return [(provider, model)] if model else []

    def asked_for(self) -> list[ScenarioKind]:
        return [ScenarioKind.HEARTBEAT, ScenarioKind.OPTIMISED_HEARTBEAT] if self.heartbeat.text().strip() else []

    def _show_source(self) -> None:
        pattern = SCHEDULES.get(self.source.currentData())
        for field in (self.every, self.repeats):
            self._schedule.setRowVisible(field, pattern is not None)
        for field in (self.burst, self.spacing):
            self._schedule.setRowVisible(field, pattern is not None and pattern.burst > 1)
        if pattern:
            self.every.setText(duration(pattern.every))
            self.spacing.setText(duration(pattern.spacing))
            self.burst.setValue(pattern.burst)
            self.repeats.setValue(pattern.repeats)


def _call_count(name: str) -> QSpinBox:
    number = QSpinBox(minimum=1, maximum=_MOST_CALLS)
    number.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
    number.setAccessibleName(name)
    return number


def _form(*fields: QWidget) -> QFormLayout:
    form = QFormLayout()
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for field in fields:
        label = Label(field.accessibleName())
        label.setMinimumWidth(110)
        form.addRow(label, field)
    return form


class ScenarioTable(Table):
    def __init__(self) -> None:
        headings = (report.HEADINGS[0], "", *report.HEADINGS[1:])
        super().__init__("Scenarios", headings, [_BAR_COLUMN], figures=range(1, len(headings)), row_height=_ROW_HEIGHT)
        self._results: tuple[ScenarioResult, ...] = ()
        self.losing: list[int] = []
        """These rows save nothing, so they fold away."""
        self.make_sortable()
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setItemDelegateForColumn(_BAR_COLUMN, _BarDelegate(self))
        self.setWordWrap(True)
        # The signal is queued, because a change of height during Qt's own layout would not reach the viewport.
        self.horizontalHeader().sectionResized.connect(self._fit_rows, Qt.ConnectionType.QueuedConnection)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In a narrow window the bars give way first, and then the titles wrap."""
        super().resizeEvent(event)
        narrow, modes = self.width() < _WIDTH_FOR_BARS, QHeaderView.ResizeMode
        self.setColumnHidden(_BAR_COLUMN, narrow)
        self.horizontalHeader().setSectionResizeMode(0, modes.Stretch if narrow else modes.ResizeToContents)

    def _fit_rows(self) -> None:
        """Sets the rows' heights by measuring them, because Qt's own hint leaves out the style sheet's padding."""
        room = QRect(0, 0, self.columnWidth(0) - _SIDE_PADDING, 0)
        for line in range(self.rowCount()):
            if self.isColumnHidden(_BAR_COLUMN) and (title := self.item(line, 0)):
                metrics = QFontMetrics(title.font().resolve(self.font()))
                height = metrics.boundingRect(room, Qt.TextFlag.TextWordWrap, title.text()).height()
                self.setRowHeight(line, height + _ROW_HEIGHT - metrics.height())
            else:
                self.setRowHeight(line, _ROW_HEIGHT)
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + self.verticalHeader().length() + 4)

    @property
    def chosen(self) -> ScenarioResult | None:
        return self._results[self.currentRow()] if self.selectedItems() else None

    def show_losing(self, shown: bool) -> None:
        for line in range(self.rowCount()):
            self.setRowHidden(line, not shown and line in self.losing)
        self._fit_rows()

    def show_comparison(self, found: ScenarioComparison, asked_for: Collection[ScenarioKind]) -> None:
        """A scenario that the user has `asked_for` stays on show even if it loses."""
        self.clearSelection()
        for position, heading in enumerate(report.headings(found)[1:], _BAR_COLUMN + 1):
            self.model().setHeaderData(position, Qt.Orientation.Horizontal, heading)
        self._results, best = found.results, found.recommended
        kept = {each.kind for each in report.worth_showing(found)}.union(asked_for)
        self.losing = [line for line, each in enumerate(found.results) if each.kind not in kept]
        dearest = max(each.cost or 0 for each in found.results) or 1
        bold = self.font()
        bold.setBold(True)
        self.setRowCount(len(found.results))
        for line, result in enumerate(found.results):
            title, *figures = report.cells(found, result)
            title = _BEFORE_UNIT.sub("\N{NO-BREAK SPACE}", title)
            for position, text in enumerate((f"✓ {title}" if result is best else title, "", *figures)):
                item = self.set_cell(line, position, text, report.explanation(result))
                item.setData(_BAR, [(result.cost or 0) / dearest, result is best])
                if result is best:
                    item.setFont(bold)
        self._fit_rows()
        self.selectRow(found.results.index(best) if best else 0)


class _BarDelegate(QStyledItemDelegate):
    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        share, recommended = index.data(_BAR)
        area = QRectF(option.rect).adjusted(6, 8, -6, -8)
        if not share:
            return
        area.setWidth(max(3, share * area.width()))
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        draw_box(painter, area, 3, theme().read if recommended else theme().uncached)
        painter.restore()


class WhatIfPanel(ViewFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(panel_width=300)
        self._workspace, self._runner = workspace, Runner(self)
        self._reports: Sequence[CallReport] = ()
        self._stale, self._growing = True, False
        self._pause = single_shot(self, self._start, _PAUSE_MS)
        self.comparison: ScenarioComparison | None = None
        self._build_main()
        self._build_panel()

        self.controls.changed.connect(self._mark_stale)
        workspace.estimates_changed.connect(self._mark_stale)
        workspace.current_changed.connect(self._layout_changed)
        workspace.layout_changed.connect(self._layout_changed)
        self.table.itemSelectionChanged.connect(self._explain)
        self._runner.busy_changed.connect(self._show_busy)
        self._show_busy(False)

    def set_reports(self, reports: Sequence[CallReport]) -> None:
        """Takes the calls of the open log. An empty sequence means that there is no log."""
        self._growing = 0 < len(self._reports) < len(reports) and reports[0].identity == self._reports[0].identity
        self._reports = reports
        self.controls.offer_log(bool(reports))
        if not self.controls.replays_log:
            return
        if self._growing and (self._runner.busy or self._pause.isActive()):
            # Starting again for each call of a busy capture would never get to a result.
            self._stale = True
        else:
            self._mark_stale()

    def shut_down(self) -> None:
        self._pause.stop()
        self._runner.finish()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._stale:
            self._start()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._pause.stop()

    def _build_main(self) -> None:
        self.subject = ElidedLabel(tone="muted")
        self.progress = QProgressBar(maximum=STEPS, textVisible=False)
        self.progress.setAccessibleName("Simulating")
        self.progress.setFixedWidth(140)
        self.cancel_button = Button("Cancel", self._cancel, flat=True)
        self.headline, self.advice = Label(kind="strong", wrap=True), Label(wrap=True, selectable=True)
        self.table, self.plot, self.plot_title = ScenarioTable(), GapPlot(), ElidedLabel(kind="strong")
        self._plot_card = CardFrame(self.plot_title, self.plot, grow=self.plot)
        self.losing = Fold("", None, self._workspace.settings, "losing_scenarios")
        self.losing.toggled.connect(self.table.show_losing)
        advice = Callout(self.headline, self.advice, tone="read")
        results = column(CardFrame(advice, self.table, self.losing), spacing=10)
        results.addWidget(self._plot_card, 100)
        results.addStretch(1)
        self._results = QScrollArea(widgetResizable=True)
        self._results.setFrameShape(QFrame.Shape.NoFrame)
        self._results.setWidget(as_widget(results))
        self.again_button = Button("Simulate", self._start)
        self.empty = EmptyState("", "", self.again_button)
        self._pages = stack(self.empty, self._results)
        self.subject.setMinimumHeight(self.cancel_button.sizeHint().height())
        self.main.addLayout(row(Pill("simulated"), self.subject, None, self.progress, self.cancel_button))
        self.main.addWidget(self._pages, 1)

    def _build_panel(self) -> None:
        self.controls = WhatIfControls(self._workspace.providers)
        self.chosen_title, self.explanation = Label(kind="strong", wrap=True), Label(wrap=True)
        self.notes = Label(tone="muted", wrap=True)
        self._details = as_widget(column(Heading("The chosen row"), self.chosen_title, self.explanation, self.notes))
        self.panel.addLayout(column(self.controls, self._details, None))

    def _layout_changed(self) -> None:
        if not self.controls.replays_log:
            self._mark_stale()

    def _mark_stale(self) -> None:
        self._stale = True
        self._runner.cancel()
        if self.isVisible():
            self._pause.start()

    def _start(self) -> None:
        self._stale, document, estimator = False, self._workspace.current, self._workspace.estimator
        try:
            if self.controls.replays_log:
                self._run(partial(from_log, estimator, self._reports), "", None)
            elif document:
                pattern = self.controls.pattern()
                layout = described(estimator, document.layout, schedule=pattern)
                gap = (pattern.spacing if pattern.burst > 1 else pattern.every) if pattern else None
                self._run(lambda _: from_layout(estimator, layout), f"{document.title}: ", gap)
            else:
                advice = "Open a log to replay it, or a request to try a pattern of calls."
                self._show_message("Nothing to simulate yet", advice)
        except WorkbenchError as error:
            self._fail(error)

    def _run(
        self, workload: Callable[[Callable[[float], None]], ScenarioCalls], prefix: str, gap: float | None
    ) -> None:
        interval, models = self.controls.interval(), self.controls.models()

        def work(job: Job) -> ScenarioComparison:
            return compare_scenarios(workload(lambda _: job.check()), interval, models, step_reporter(job), job.report)

        if self.comparison is None:
            self._show_message(
                "Simulating…", "The same calls are priced with each way of caching them. Nothing is sent."
            )
        self.progress.setValue(0)
        self._runner.start(work, partial(self._show, prefix, gap), self._fail, partial(self._advance, prefix))

    def _advance(self, prefix: str, news: int | ScenarioComparison) -> None:
        if isinstance(news, int):
            self.progress.setValue(news)
        elif not self._growing:  # A capture keeps its last whole result on show.
            self._show(prefix, None, news)

    def _show(self, prefix: str, gap: float | None, found: ScenarioComparison) -> None:
        self.comparison = found
        self.subject.setText(prefix + words(found.description))
        self.headline.setText(report.headline(found))
        self.advice.setText(report.advice(found))
        self.advice.setVisible(bool(self.advice.text()))
        self.notes.setText("\n\n".join(map(words, found.notes)))
        self.table.show_comparison(found, self.controls.asked_for())
        self.table.show_losing(self.losing.is_open)
        losing = len(self.table.losing)
        self.losing.button.setText(f"{plural(losing, 'other way')} that {'saves' if losing == 1 else 'save'} nothing")
        self.losing.setVisible(losing > 0)
        self.plot.set_chart(found.chart, gap)
        if found.chart:
            calls = "optimised calls" if found.chart.optimised else "calls"
            self.plot_title.setText(f"What 1,000 {calls} cost, by the time between them")
            self.plot_title.setToolTip(tooltip(f"Each is priced as {report.chart_subject(found.chart)}"))
        self._plot_card.setVisible(found.chart is not None)
        self._details.show()
        self._pages.setCurrentWidget(self._results)
        if self._stale:
            self._mark_stale()

    def _explain(self) -> None:
        if result := self.table.chosen:
            self.chosen_title.setText(report.title(result.scenario))
            self.explanation.setText(report.explanation(result))

    def _show_busy(self, busy: bool) -> None:
        self.progress.setVisible(busy)
        self.cancel_button.setVisible(busy)

    def _cancel(self) -> None:
        self._runner.cancel()
        self._show_message("Cancelled", "Simulate again, or choose other calls on the right.")
        self.again_button.show()

    def _fail(self, error: WorkbenchError) -> None:
        self._show_message("These calls cannot be simulated", f"{sentence(error)} Change them on the right.")

    def _show_message(self, title: str, text: str) -> None:
        self.comparison = None
        self.subject.setText("")
        self.empty.title.setText(title)
        self.empty.text.setText(text)
        self.again_button.hide()
        self._details.hide()
        self._pages.setCurrentWidget(self.empty)
