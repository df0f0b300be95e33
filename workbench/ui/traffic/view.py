"""In Traffic, the user opens a log, sees the call where the hit rate fell, and goes to the byte."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QCheckBox, QFileDialog, QMenu, QProgressBar, QWidget

from workbench.core.call import Call
from workbench.core.errors import WorkbenchError
from workbench.core.figures import plural
from workbench.files.history import history_path
from workbench.files.logs.agent_folders import agent_folders
from workbench.files.logs.example import example_log
from workbench.files.logs.export import export_calls
from workbench.files.logs.watching import POLL_SECONDS
from workbench.report.sentences import worded
from workbench.ui.document import Document
from workbench.ui.reporting import ask_and_report
from workbench.ui.tasks import STEPS, Job, Runner
from workbench.ui.theme import theme
from workbench.ui.traffic.capture import CaptureButton
from workbench.ui.traffic.loading import CapturedCalls, Feed, LoadedLog, LogFiles, load_log, load_text
from workbench.ui.traffic.report_page import ReportPage
from workbench.ui.traffic.what_if import WhatIfPanel
from workbench.ui.view import View
from workbench.ui.widgets.containers import EmptyState, as_widget, column, row, stack
from workbench.ui.widgets.controls import Button, Segmented, action, fill_menu
from workbench.ui.widgets.dialogs import choose_files, choose_save_path, show_error, show_message
from workbench.ui.widgets.text import ElidedLabel, Pill, tooltip
from workbench.ui.workspace import Workspace

_PAGES = ("Calls", "Totals", "What if")
_INVITATION = (
    "Run your program here, free and with no key, or open a log of its calls. Logs can be JSON Lines, HAR, "
    "Claude Code, Codex, Gemini CLI, OpenClaw, LiteLLM, Bedrock or OpenTelemetry."
)


class TrafficView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.runner, self._exporter = Runner(self), Runner(self)
        self._paths: Sequence[Path] = ()
        self._feed: Feed | None = None
        self._poll = QTimer(self, interval=1000 * POLL_SECONDS)
        self.follow = QCheckBox("Follow new calls")
        self.follow.setToolTip("Show new calls as they are written to the log")
        self._loading = False
        self.pages = Segmented("Page", _PAGES)
        self.title, self.simulated = ElidedLabel(kind="strong"), Pill("simulated")
        self.page, self.what_if, self.capture = ReportPage(workspace), WhatIfPanel(workspace), CaptureButton(workspace)
        self.export = Button("Export CSV…", self._export, tip="Write a row for each call, for a spreadsheet")
        self.report = Button("Report…", self._report, True, tip="Write the causes, the fixes and the saving to hand on")
        self.empty = EmptyState(
            "See which calls miss the cache, and why",
            _INVITATION,
            Button("Run a program…", workspace.run_requested.emit, primary=True),
            Button("Open a log…", self._open_files),
            Button("Open a folder…", self._open_folder),
            Button("Try an example log", self.show_example),
        )
        self.listening = EmptyState("Waiting for the first call", "")
        self.listening.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.progress = QProgressBar(maximum=STEPS, textVisible=False)
        self.progress.setAccessibleName("Loading")
        self.progress.setMinimumWidth(260)
        self.loading = EmptyState("Reading the log", "", self.progress, Button("Cancel", self.runner.cancel))
        self._sources = [
            action(self, "Open a &log…", self._open_files, "Ctrl+L"),
            action(self, "Open a &folder…", self._open_folder),
            action(self, "Open the probe &history", self._open_history),
            action(self, "Open the e&xample log", self.show_example),
        ]
        self._offer_agent_folders()
        self._lay_out()
        self._poll.timeout.connect(self._look_for_calls)
        self.follow.toggled.connect(lambda on: self._poll.start() if on else self._poll.stop())
        self.runner.busy_changed.connect(self._end_loading)
        self.runner.busy_changed.connect(self._catch_up, Qt.ConnectionType.QueuedConnection)
        self.pages.changed.connect(self._show_state)
        self.what_if.controls.source.currentIndexChanged.connect(self._show_state)
        self.page.findings.what_if_asked.connect(lambda: self.pages.set_index(_PAGES.index("What if")))
        self.capture.started.connect(self._start_recording)
        self.capture.captured.connect(self._record)
        self.capture.stopped.connect(self._show_state)
        workspace.estimates_changed.connect(self._count_again)
        self._show_state()

    def _offer_agent_folders(self) -> None:
        buttons = []
        for agent, path in agent_folders():
            show = partial(self.show_paths, [path])
            buttons.append(Button(agent, show, tip=str(path)))
            self._sources.append(action(self, f"Open the logs of {agent}", show))
        if buttons:
            self.empty.add_choices("Or open the logs of an agent on this machine:", *buttons)

    def _lay_out(self) -> None:
        run = action(self, "Run a program…", self.workspace.run_requested.emit)
        opener = Button("Open", menu=fill_menu(QMenu(self), [*self._sources, None, run]))
        self.stack = stack(self.empty, self.listening, self.loading, self.page, self.what_if)
        self.top_controls = as_widget(row(opener, self.capture, self.export, self.report))
        top = row(self.pages, self.title, self.simulated, None, self.follow, self.top_controls, margins=(18, 7, 16, 8))
        top.insertSpacing(1, 10)
        self.setLayout(column(top, self.stack, spacing=0))

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paints a background behind the top row, so that it looks like a toolbar."""
        with QPainter(self) as painter:
            painter.fillRect(0, 0, self.width(), self.stack.y(), theme().surface)
            painter.fillRect(0, self.stack.y() - 1, self.width(), 1, theme().border)

    def menu_actions(self) -> Sequence[QAction | None]:
        return (
            *self._sources,
            action(self, "&Reload", self._reload, QKeySequence.StandardKey.Refresh),
            None,
            action(self, "&Next miss", partial(self.page.step_to_miss, 1), "F7"),
            action(self, "&Previous miss", partial(self.page.step_to_miss, -1), "Shift+F7"),
            action(self, "Show the call in &Compare", self.page.compare),
            action(self, "Open the call in &Design", self.page.design),
            action(self, "F&ilter the calls", self._filter, QKeySequence.StandardKey.Find),
            None,
            action(self, "Re&port…", self._report),
            action(self, "&Export CSV…", self._export, "Ctrl+E"),
        )

    def show_paths(self, paths: Sequence[Path], title: str = "") -> None:
        files = LogFiles(lambda: self.workspace.estimator, paths, title)
        self._load(files.load, files.title, files)

    def shown_paths(self) -> Sequence[Path]:
        return self._paths

    def shown_documents(self) -> Sequence[Document]:
        return super().shown_documents() if self._simulates_layout else ()

    def shown_log(self) -> str:
        return self.page.loaded.title if self.page.loaded and not self._simulates_layout else ""

    @property
    def _simulates_layout(self) -> bool:
        return self.stack.currentWidget() is self.what_if and not self.what_if.controls.replays_log

    def show_log_text(self, text: str) -> None:
        self._load(partial(load_text, self.workspace.estimator, "Pasted log", text), "The pasted log")

    def show_example(self) -> None:
        estimator = self.workspace.estimator
        self._load(lambda job: load_log(estimator, "Example log", example_log(estimator), job), "The example log")

    def may_close(self) -> bool:
        return self.capture.may_close()

    def shut_down(self) -> None:
        self._poll.stop()
        self.capture.shut_down()
        self.what_if.shut_down()
        self.page.findings.lines.runner.cancel()
        self.runner.cancel()
        self._exporter.finish()

    def _load(self, work: Callable[[Job], LoadedLog], name: str, feed: Feed | None = None) -> None:
        def show(loaded: LoadedLog) -> None:
            self._paths, self._feed = feed.paths if feed else (), feed
            self._show_log(loaded, same_log=False)
            if self.isVisible() and self.stack.currentWidget() is self.page:
                self.page.calls.table.setFocus()

        self._loading = True
        self.loading.text.setText(name)
        self.progress.setValue(0)
        self._show_state()
        failed = partial(show_error, self, "This log could not be opened")
        self.runner.start(work, show, failed, self.progress.setValue)

    def _end_loading(self, busy: bool) -> None:
        """Leaves the progress page. After a failure or a cancellation, the log that was open before shows again."""
        if self._loading and not busy:
            self._loading = False
            self._show_state()

    def _show_log(self, loaded: LoadedLog, same_log: bool = True) -> None:
        self.page.set_log(loaded, same_log)
        self.workspace.prompts.set_log(loaded.title, loaded.summary.reports, same_log)
        self.what_if.set_reports(loaded.summary.reports)
        self._show_state()

    def _show_state(self) -> None:
        waiting = self._recording is not None and not self._recording.has_calls and self.capture.running
        loaded, chosen = None if waiting else self.page.loaded, _PAGES[self.pages.index]
        page: QWidget = self.listening if waiting else self.page if loaded else self.empty
        self.stack.setCurrentWidget(self.loading if self._loading else self.what_if if chosen == "What if" else page)
        self.page.below.setCurrentWidget(self.page.breakdown if chosen == "Totals" else self.page.calls)
        self.title.setText(self.shown_log())
        self.title.setToolTip(tooltip("\n".join(map(str, self._paths))))
        self.simulated.setVisible(bool(loaded and loaded.summary.simulated and self.shown_log()))
        self.follow.setVisible(isinstance(self._feed, LogFiles))
        self.export.setEnabled(loaded is not None)
        self.report.setEnabled(loaded is not None)
        self.set_status(_status(loaded) if loaded else "")
        self.subject_changed.emit()

    @property
    def _recording(self) -> CapturedCalls | None:
        return self._feed if isinstance(self._feed, CapturedCalls) else None

    def _start_recording(self, path: Path) -> None:
        self._feed = CapturedCalls(self.workspace.estimator, path, self.capture.simulated)
        self.listening.text.setText(self.capture.instructions)
        self.runner.cancel()
        self._show_state()

    def _record(self, call: Call) -> None:
        """Adds a captured call, unless the user has opened a log since the capture began."""
        if self._recording:
            self._recording.arrived.append(call)
            self._catch_up()

    def _catch_up(self) -> None:
        """Replays new calls once the runner is free. Restarting for each call of a busy program would show none."""
        if self._recording and self._recording.arrived:
            self._look_for_calls()

    def _look_for_calls(self) -> None:
        feed = self._feed
        if feed and not self.runner.busy and (self._recording is None or self._recording.arrived):
            self.runner.start(feed.catch_up, partial(self._show_news, feed), self._keep_last_reading)

    def _keep_last_reading(self, error: WorkbenchError) -> None:
        """A log that is being replaced may be whole at the next look, so no dialog interrupts."""
        self.workspace.set_status(f"The log on show is the last that could be read: {worded(error)}")

    def _show_news(self, feed: Feed, loaded: LoadedLog | None) -> None:
        if loaded is None:
            return
        same_log, feed.has_calls, self._paths = feed.has_calls, True, feed.paths
        self._show_log(loaded, same_log)
        if not same_log:
            self.page.choose(loaded.summary.reports[-1].index)

    def _count_again(self) -> None:
        loaded = self.page.loaded
        if loaded and not self.runner.busy and self._recording is None:
            self.runner.start(partial(load_log, self.workspace.estimator, loaded.title, loaded.log), self._show_log)

    def _reload(self) -> None:
        if self._paths and not (self._recording and self.capture.running):
            self.show_paths(self._paths, self.page.loaded.title if self.page.loaded else "")

    def _open_files(self) -> None:
        if paths := choose_files(self, "Open a log"):
            self.show_paths(paths)

    def _open_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Open a folder of logs"):
            self.show_paths([Path(folder)])

    def _open_history(self) -> None:
        if history_path().exists():
            self.show_paths([history_path()])
        else:
            text = "Every run of the Probe view is kept, and can be opened here."
            show_message(self, "There is no history yet", text)

    def _filter(self) -> None:
        self.pages.set_index(0)
        self.page.calls.search.setFocus()

    def _report(self) -> None:
        from workbench.files.report_file import write_report

        if (loaded := self.page.loaded) is None:
            return
        estimator, locate = self.workspace.estimator, self.page.findings.lines.locator()

        def write(path: Path, with_quotes: bool, progress: Callable[[float], None]) -> None:
            summary = replace(loaded.summary, causes=locate(loaded.causes))
            write_report(estimator, loaded.log, summary, path, with_quotes, progress, name=loaded.title)

        ask_and_report(self, loaded.title, write, self._exporter, self.workspace.set_status)

    def _export(self) -> None:
        loaded = self.page.loaded
        if loaded and (path := choose_save_path(self, "Export the calls", f"{Path(loaded.title).stem}.csv")):
            said = f"Exported {plural(len(loaded.summary.reports), 'call')} to {path.name}"
            work = partial(export_calls, loaded.summary.reports, path)
            self._exporter.start(lambda job: work(), lambda _: self.workspace.set_status(said))


def _status(loaded: LoadedLog) -> str:
    totals, problems = loaded.summary.totals, loaded.log.problems
    kind = "simulated" if loaded.summary.simulated else "predicted" if totals.estimated else "measured"
    unread = f"{plural(len(problems), 'part')} not read" if problems else ""
    if not loaded.log.complete:
        unread += ", so the totals are incomplete"
    return " · ".join(
        filter(None, (plural(totals.calls, "call"), *loaded.log.formats, f"the figures are {kind}", unread))
    )
