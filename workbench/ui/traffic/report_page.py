"""This page shows one log. Its totals, chart, table and causes all follow the chosen call."""

from collections.abc import Sequence

from workbench.core.figures import money, percent, plural
from workbench.core.layout import Layout
from workbench.dialects.split import split
from workbench.report import traffic as tables
from workbench.report.causes import what_and_where
from workbench.report.quoting import call_name
from workbench.report.traffic import marked, wait
from workbench.traffic import CallReport, CauseTotal, LogSummary
from workbench.ui.document import Document
from workbench.ui.traffic.call_tables import Breakdown, CallTable
from workbench.ui.traffic.cause_lines import CauseLines
from workbench.ui.traffic.chart import TrafficChart
from workbench.ui.traffic.loading import LoadedLog
from workbench.ui.traffic.panel import CallDetails, CauseList, can_open, cause_to_act_on, comparable_pair
from workbench.ui.widgets.containers import CardFrame, StatTile, TileRow, ViewFrame, row, stack
from workbench.ui.widgets.controls import Button
from workbench.ui.widgets.text import Heading, Label, Tone
from workbench.ui.workspace import Workspace

_TILES = ("Hit rate", "Cost", "With no cache", "Lost to misses", "First token")


class ReportPage(ViewFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(panel_width=320)
        self._workspace = workspace
        self.loaded: LoadedLog | None = None
        self.report: CallReport | None = None
        self.tiles = {caption: StatTile(caption) for caption in _TILES}
        self._tile_row = TileRow(list(self.tiles.values()), [self.tiles["First token"], self.tiles["With no cache"]])
        self.headline, self.chart = Label(kind="strong", wrap=True), TrafficChart()
        self.calls, self.breakdown = CallTable(), Breakdown()
        self.below = stack(self.calls, self.breakdown)
        self.details, self.findings = CallDetails(workspace.settings), CauseList(CauseLines(workspace))
        self._lay_out()
        for source in (self.chart, self.calls, self.findings):
            source.chosen.connect(self.choose)
        for activated in (self.chart.activated, self.calls.activated):
            activated.connect(self._open_chosen)
        self.details.compare_asked.connect(self.compare)
        self.details.design_asked.connect(self.design)
        self.findings.fix_asked.connect(self.fix)

    def _lay_out(self) -> None:
        whole = Button("Show all", lambda: self.chart.zoom(None), flat=True)
        whole.setProperty("flush", True)
        self.chart.zoom_changed.connect(whole.setVisible)
        top = row(self.headline, whole, grow=self.headline)
        chart = CardFrame(top, self.chart, spacing=2, grow=self.chart, margins=(14, 8, 14, 8))
        self.main.setContentsMargins(14, 10, 14, 10)
        self.main.setSpacing(8)
        chart.setMaximumHeight(340)
        self.main.addWidget(self._tile_row)
        self.main.addWidget(chart, 4)
        self.main.addWidget(self.below, 5)
        for widget in (self.findings.first, Heading("Chosen call"), self.details, self.findings):
            self.panel.addWidget(widget)
        self.panel.addStretch(1)

    def set_log(self, loaded: LoadedLog, same_log: bool) -> None:
        """Shows a log. With `same_log`, the choice, the zoom and the filter stay.

        If the latest call was chosen, the choice moves on to the new one, so that a growing log can be followed.
        """
        summary, before = loaded.summary, self.report
        following = bool(self.loaded and before and before is self.loaded.summary.timeline[-1])
        self.loaded = loaded
        self._show_totals(summary)
        self.headline.setText(loaded.headline)
        self.chart.set_series(loaded.series, keep_zoom=same_log)
        kept = _found_again(before, summary.reports) if same_log and before else None
        self.calls.set_log(loaded, keep_filter=same_log, chosen=kept.index if kept else None)
        self.findings.lines.set_causes(loaded.causes, same_log)
        self.findings.set_log(loaded)
        if kept:
            self.choose((summary.timeline[-1] if following and not self.calls.filtered else kept).index)
        else:
            worst = cause_to_act_on(loaded.causes)
            self.choose((summary.fall or (worst.reports if worst else summary.timeline)[0]).index)

    def choose(self, index: int) -> None:
        assert self.loaded
        self.report = self.loaded.summary.reports[index]
        self.chart.select(index)
        self.calls.select(index)
        self.breakdown.show_split(self.loaded.summary, self.report)
        self.details.show_call(self.loaded, self.report)

    def step_to_miss(self, direction: int) -> None:
        if self.loaded and self.report:
            timeline, start = self.loaded.summary.timeline, self.loaded.series.positions[self.report.index]
            ahead = (timeline[at] for at in range(start + direction, len(timeline) if direction > 0 else -1, direction))
            if found := next((report for report in ahead if report.lost_tokens), None):
                self.choose(found.index)
            else:
                self._workspace.set_status("There is no further miss")

    def compare(self) -> None:
        if pair := comparable_pair(self.loaded, self.report):
            self._workspace.show_compare(*(Document(_layout(each), self._name(each)) for each in pair))
        else:
            self._workspace.set_status("Compare needs the requests of this call and of the one before it")

    def fix(self, cause: CauseTotal) -> None:
        """Opens the file that the cause comes from, so that the fix can go back into it, or else the log's prompt."""
        from workbench.ui.source.opening import open_line

        self.choose(cause.reports[0].index)
        if line := self.findings.lines.only_line(cause):
            open_line(self._workspace, *line, otherwise=self.design)
        else:
            self.design()

    def design(self) -> None:
        """Opens the prompt that the chosen call was made from, or else the call alone."""
        workspace, report = self._workspace, self.report
        if not (report and can_open(report)):
            workspace.set_status("The log does not hold this call's request")
            return
        name = self._name(report)

        def show() -> None:
            opened = (each for each in workspace.documents if each.layout.request is report.call.request)
            learned = workspace.prompts.document_of(report.index)
            document = learned or next(opened, None) or workspace.add(_layout(report), name)
            found = report.diagnosis if learned and report.diagnosis and report.lost_tokens else None
            document.found = f"{name} missed. {what_and_where(found)}." if found else ""
            workspace.show_design(document)

        if workspace.prompts.share is not None:
            workspace.set_status("The prompt opens as soon as it has been learned")
        workspace.prompts.when_learned(show)

    def _open_chosen(self) -> None:
        if self.report and self.report.diagnosis and comparable_pair(self.loaded, self.report):
            self.compare()
        else:
            self.design()

    def _name(self, report: CallReport) -> str:
        assert self.loaded
        rebuilt = ", rebuilt" if report.context.rebuilt else ""
        return f"{call_name(report.index).capitalize()} of {self.loaded.title}{rebuilt}"

    def _show_totals(self, summary: LogSummary) -> None:
        """Each tile has this log's sum, and under it what that comes to if the calls go on."""
        tiles, totals = self.tiles, summary.totals

        def show(caption: str, amount: float | None, estimated: bool, tone: Tone = "text") -> None:
            text = money(amount, estimated)
            tiles[caption].set_value(text, tone, tables.ongoing(summary, amount) if amount else "")

        tiles["Hit rate"].set_value(
            marked(percent(totals.hit_rate), totals.estimated), note=plural(totals.calls, "call")
        )
        show("Cost", totals.cost, totals.estimated)
        if totals.cost is None:
            tiles["Cost"].set_value(tables.cost_text(totals))
        show("With no cache", totals.cost_without_cache, totals.estimated)
        show("Lost to misses", totals.lost, True, "danger" if totals.lost else "text")
        tiles["First token"].set_value(wait(totals.first_token))
        self._tile_row.fit()


def _found_again(report: CallReport, reports: Sequence[CallReport]) -> CallReport | None:
    """A call's number changes when a file ahead of its own grows."""
    identity = report.identity
    return next((each for each in (*reports[report.index :], *reports) if each.identity == identity), None)


def _layout(report: CallReport) -> Layout:
    assert report.call.request
    return Layout.of(split(report.call.request))
