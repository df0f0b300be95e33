"""The Probe view turns the panel's choices into a quote, the quote into a run, and the run into results."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QScrollArea

from workbench.core.errors import WorkbenchError
from workbench.core.figures import plural, sentence
from workbench.core.run import Run
from workbench.core.usage import Usage
from workbench.probe.endpoints import SANDBOX, endpoints, presets
from workbench.probe.endpoints.credentials import Credentials, find_credentials
from workbench.probe.planning.quote import quote_again
from workbench.ui.document import Document
from workbench.ui.probe.earlier_runs import EarlierRuns
from workbench.ui.probe.endpoints import EndpointsDialog, enter_key
from workbench.ui.probe.panel import ProbePanel
from workbench.ui.probe.results import RunResults, countdown
from workbench.ui.probe.sending import QuotedRun, Sender, confirm_run
from workbench.ui.tasks import Runner
from workbench.ui.view import View
from workbench.ui.widgets.containers import EmptyState, ViewFrame, as_widget, column
from workbench.ui.widgets.controls import Button, action
from workbench.ui.widgets.dialogs import confirm, show_message
from workbench.ui.workspace import Workspace

_NO_DOCUMENT = "A probe sends a request twice, to see what the cache really reads. Open a request or an example first."


class ProbeView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._showing_plan = True
        """This is false while a sent run is on show, which a new quote must not replace."""
        self._start_wanted = False
        self._offer: QuotedRun | None = None
        self._credentials: Credentials | WorkbenchError | None = None
        """This is None while the credentials are being looked for."""
        self._quoting, self._finding_key, self._rerunning = Runner(self), Runner(self), Runner(self)
        self._sender = Sender(workspace, self)
        self.panel, self.results, self.earlier = ProbePanel(workspace), RunResults(workspace), EarlierRuns(workspace)
        run = Button("Run a program…", workspace.run_requested.emit)
        self._empty = EmptyState("Nothing to probe yet", _NO_DOCUMENT, run)
        self._clock = QTimer(self, interval=1000)
        self._arrange()
        self._connect()
        self.panel.set_documents(workspace.current, None, workspace.documents)
        self._load_endpoints()

    @property
    def run(self) -> Run | None:
        """Returns the run on show, which has no results until it is sent."""
        return self.results.run

    @property
    def busy(self) -> bool:
        return self._start_wanted or self._sender.busy

    def show_documents(self, a: Document | None, b: Document | None) -> None:
        self.panel.set_documents(a, b, self.workspace.documents)
        self.subject_changed.emit()
        self._replan()

    def shown_documents(self) -> Sequence[Document]:
        return list(dict.fromkeys(filter(None, (self.panel.a, self.panel.b))))

    def start_probe(self) -> None:
        if self.panel.a and not self._sender.busy:
            self._start_wanted = True
            if self._offer:
                self._show_readiness()
            else:
                self._requote()

    def menu_actions(self) -> Sequence[QAction | None]:
        return (action(self, "&Cancel the run", self.cancel, "Esc"),)

    def cancel(self) -> None:
        self._start_wanted = False
        self._sender.cancel()

    def may_close(self) -> bool:
        text = "Every call that was sent stays in the history."
        return not self._sender.busy or confirm(self, "Stop the probe that is running?", text, "Stop and close")

    def shut_down(self) -> None:
        self.cancel()
        self._clock.stop()
        for runner in self.findChildren(Runner):
            runner.finish()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._load_endpoints()
        self.earlier.refresh()
        self._clock.start()

    def _arrange(self) -> None:
        area, frame = QScrollArea(widgetResizable=True), ViewFrame(panel_width=310)
        inside = as_widget(column(self._empty, self.results, self.earlier, None, spacing=6, margins=(18, 14, 18, 14)))
        self._empty.setMinimumHeight(260)
        self.results.hide()
        area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        area.setWidget(inside)
        frame.main.setContentsMargins(0, 0, 0, 0)
        frame.main.addWidget(area)
        frame.panel.addWidget(self.panel)
        self.setLayout(column(frame))

    def _connect(self) -> None:
        workspace, panel = self.workspace, self.panel
        workspace.current_changed.connect(self._follow_current)
        workspace.documents_changed.connect(self._list_documents)
        workspace.estimates_changed.connect(self._requote)
        workspace.layout_changed.connect(self._replan)
        panel.changed.connect(self._replan)
        panel.changed.connect(self.subject_changed)
        panel.endpoint_changed.connect(self._find_key)
        panel.endpoint_changed.connect(self._replan)
        panel.endpoints_button.clicked.connect(self._manage_endpoints)
        panel.key_button.clicked.connect(lambda: enter_key(self, panel.endpoint, self._find_key))
        panel.send_button.clicked.connect(self._send_offer)
        panel.cancel_button.clicked.connect(self.cancel)
        self.earlier.opened.connect(self._reopen)
        self.earlier.rerun_requested.connect(self._rerun)
        self._sender.busy_changed.connect(panel.set_sending)
        self._sender.busy_changed.connect(self._requote)
        self._sender.progressed.connect(self._show_run)
        self._sender.finished.connect(self._show_finished)
        self._clock.timeout.connect(self._show_status)

    def _follow_current(self) -> None:
        self.show_documents(self.workspace.current, None)

    def _list_documents(self) -> None:
        self.panel.set_documents(self.panel.a, self.panel.b, self.workspace.documents)

    def _manage_endpoints(self) -> None:
        EndpointsDialog(self).ask()
        self._load_endpoints()

    def _load_endpoints(self) -> None:
        try:
            offered = list(endpoints().values())
        except WorkbenchError as error:
            offered = [SANDBOX, *presets().values()]
            self.workspace.set_status(str(error))
        self.panel.set_endpoints(offered)
        self._find_key()
        self._requote()

    def _find_key(self) -> None:
        endpoint = self.panel.endpoint
        self._finding_key.start(lambda _: find_credentials(endpoint), self._show_key, self._show_key)
        self._show_key(None)

    def _show_key(self, found: Credentials | WorkbenchError | None) -> None:
        self._credentials = found
        self.panel.show_key(found)
        self._show_readiness()

    def _replan(self) -> None:
        self._showing_plan = True
        self._requote()

    def _requote(self) -> None:
        """Drops the quote and asks for a new one. While hidden or sending, the view leaves the asking for later."""
        self._offer = None
        self._quoting.cancel()
        self._show_readiness()
        if self._sender.busy or not (self.isVisible() or self._start_wanted):
            return
        if choice := self.panel.choice:
            self._quoting.start(lambda _: QuotedRun.of(choice.quote()), self._show_offer, self._show_refusal)
        else:
            self._show_refusal(None)

    def _send_offer(self) -> None:
        if self._offer:
            self._send(self._offer, self.panel.version_label, quote_on_show=True)

    def _rerun(self, run: Run) -> None:
        """Sends a stored run again, to the endpoint that is chosen in the panel. A stored run never chooses one."""
        endpoint, cap, label = self.panel.endpoint, self.panel.options.cap, self.panel.version_label or run.label
        self._rerunning.start(
            lambda _: QuotedRun.of(quote_again(self.workspace.estimator, run, endpoint, cap)),
            lambda offer: self._send(offer, label),
        )

    def _send(self, offer: QuotedRun, label: str, quote_on_show: bool = False) -> None:
        quote, credentials = offer.quote, self._credentials
        if self._sender.busy or quote.endpoint != self.panel.endpoint or credentials is None:
            return
        if isinstance(credentials, WorkbenchError) or quote.over_cap:
            show_message(self, "Nothing was sent", sentence(quote.over_cap or credentials))
        elif confirm_run(self, quote, credentials, quote_on_show):
            self.panel.show_quote(quote)
            self._sender.start(offer, credentials, label)

    def _reopen(self, run: Run) -> None:
        if not self._sender.busy:
            self._showing_plan = False
            self._show_run(run)

    def _show_offer(self, offer: QuotedRun) -> None:
        self._offer = offer
        self.panel.show_quote(offer.quote, offer.quote.over_cap or "")
        if self._showing_plan:
            self._show_run(offer.quote.run, offer.predicted)
        self._show_readiness()

    def _show_refusal(self, problem: WorkbenchError | None) -> None:
        self._start_wanted = False
        self.panel.show_quote(None, str(problem or ""))
        if self._showing_plan:
            self._empty.title.setText("This cannot be sent" if problem else "Nothing to probe yet")
            self._empty.text.setText("The panel on the right says why." if problem else _NO_DOCUMENT)
            self._show_run(None)

    def _show_readiness(self) -> None:
        """Enables Send if it can, and starts a probe that was waiting for the quote or the key."""
        offer = self._offer
        can_send = bool(offer and not offer.quote.over_cap and isinstance(self._credentials, Credentials))
        self.panel.send_button.setEnabled(can_send)
        if self._start_wanted and offer and not self._finding_key.busy:
            self._start_wanted = False
            if can_send:
                self._send(offer, self.panel.version_label)

    def _show_finished(self, run: Run, trouble: str) -> None:
        self._reopen(run)
        self.earlier.refresh()
        if trouble:
            show_message(self, "The history could not be written", trouble)

    def _show_run(self, run: Run | None, predicted: Sequence[Usage] = ()) -> None:
        self._empty.setVisible(run is None)
        self.results.setVisible(run is not None)
        if run:
            self.results.show_run(run, predicted, sending=self._sender.busy)
        else:
            self.results.run = None
        self._show_status()

    def _show_status(self) -> None:
        run, state = self.run, ""
        if run and self._sender.busy:
            sent, left = len(run.results), self._sender.seconds_to_next_call
            self.results.table.set_state(sent, f"Leaves in {countdown(left)}" if left >= 0.5 else "Sending…")
            state = f"Call {sent + 1} of {len(run.steps)}"
        elif run and run.results:
            state = f"{plural(len(run.results), 'call')} {'simulated in the sandbox' if run.simulated else 'sent'}"
        status = " · ".join(filter(None, (state, self.results.expiry()))) or "Nothing is sent until you say so"
        if status != self.status:
            self.set_status(status)
