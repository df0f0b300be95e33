"""The Probe view: keeps a quote for what is chosen, sends it, and shows the replies as they come."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from workbench.core.errors import WorkbenchError
from workbench.core.figures import plural
from workbench.core.run import Run
from workbench.core.usage import Usage
from workbench.probe.credentials import Credentials, find_credentials
from workbench.probe.endpoints import SANDBOX, endpoints, presets
from workbench.probe.plans import plan_steps
from workbench.probe.quote import Quote, quote
from workbench.probe.recorder import Recorder
from workbench.probe.rerun import quote_again
from workbench.probe.runner import correct_estimates, send
from workbench.probe.stop import Stop
from workbench.ui.document import Document
from workbench.ui.probe.confirmation import confirm_run
from workbench.ui.probe.earlier_runs import EarlierRuns
from workbench.ui.probe.endpoints import enter_key, manage_endpoints
from workbench.ui.probe.panel import Panel
from workbench.ui.probe.results import Results, countdown
from workbench.ui.tasks import Job, Runner
from workbench.ui.view import View
from workbench.ui.widgets import EmptyState, ViewFrame, action, column, confirm, show_message
from workbench.ui.workspace import Workspace

_NO_DOCUMENT = "Choose an example on the left, or open a request. The sandbox probes it for free."


class _Offer(NamedTuple):
    quote: Quote
    predicted: Sequence[Usage]


class _Flight(NamedTuple):
    offer: _Offer
    stop: Stop
    sent: int = 0
    due: float = 0
    """When the next call leaves, by `time.monotonic`."""


class ProbeView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._a = workspace.current
        self._offer: _Offer | None = None
        self._credentials: Credentials | WorkbenchError | None = None
        self._flight: _Flight | None = None
        self._show_plan = True
        self._start_wanted = False
        self._quoting, self._finding, self._sending, self._requoting = (Runner(self) for _ in range(4))
        self.panel, self.results, self.earlier = Panel(), Results(workspace), EarlierRuns(workspace)
        self._empty = EmptyState("Nothing to probe yet", _NO_DOCUMENT)
        self._clock = QTimer(self, interval=1000)
        self._arrange()
        self._connect()
        self.panel.set_documents(self._a, None, workspace.documents)
        self._load_endpoints()

    @property
    def run(self) -> Run | None:
        """The one on show. It has no results until it is sent."""
        return self.results.run

    @property
    def busy(self) -> bool:
        return self._start_wanted or self._flight is not None

    def show_documents(self, a: Document, b: Document | None) -> None:
        self._choose(a, b)

    def start_probe(self) -> None:
        if not self._flight and self._a:
            self._start_wanted = True
            if not (self._offer or self._quoting.busy):
                self._requote()
            self._settle()

    def menu_actions(self) -> Sequence[QAction | None]:
        return (action(self, "&Cancel the run", self.cancel, "Esc"),)

    def cancel(self) -> None:
        self._start_wanted = False
        if self._flight:
            self._flight.stop.set()

    def may_close(self) -> bool:
        text = "Calls that have finished stay in the history."
        return not self._flight or confirm(self, "Stop the probe that is running?", text, "Stop and close")

    def shut_down(self) -> None:
        self.cancel()
        self._clock.stop()
        for runner in (self._quoting, self._finding, self._requoting, self._sending):
            runner.finish()
        self.earlier.shut_down()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._load_endpoints()
        self.earlier.refresh()
        self._clock.start()

    def _arrange(self) -> None:
        inside, area, frame = QWidget(), QScrollArea(), ViewFrame(panel_width=310)
        inside.setLayout(box := column(self._empty, self.results, self.earlier, None, spacing=6))
        box.setContentsMargins(18, 14, 18, 14)
        self._empty.setMinimumHeight(260)
        self.results.hide()
        area.setWidgetResizable(True)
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
        panel.endpoint_changed.connect(self._find_key)
        panel.endpoint_changed.connect(self._replan)
        panel.endpoints_button.clicked.connect(self._manage_endpoints)
        panel.key_button.clicked.connect(lambda: enter_key(self, panel.endpoint, self._find_key))
        panel.send_button.clicked.connect(self._send_offer)
        panel.cancel_button.clicked.connect(self.cancel)
        self.earlier.opened.connect(self._reopen)
        self.earlier.rerun_requested.connect(self._rerun)
        self._sending.busy_changed.connect(self._ground)
        self._clock.timeout.connect(self._tick)

    # What is chosen

    def _follow_current(self) -> None:
        self._choose(self.workspace.current, None)

    def _list_documents(self) -> None:
        self.panel.set_documents(self._a, self.panel.b, self.workspace.documents)

    def _choose(self, a: Document | None, b: Document | None) -> None:
        self._a = a
        self.panel.set_documents(a, b, self.workspace.documents)
        self._replan()

    def _manage_endpoints(self) -> None:
        manage_endpoints(self)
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
        endpoint, self._credentials = self.panel.endpoint, None
        self._finding.start(lambda _: find_credentials(endpoint), self._take_key, self._take_key)
        self._settle()

    def _take_key(self, found: Credentials | WorkbenchError) -> None:
        self._credentials = found
        self._settle()

    # The quote

    def _replan(self) -> None:
        self._show_plan = True
        self._requote()

    def _requote(self) -> None:
        """A hidden or sending view leaves it for later, but never keeps a quote that is out of date."""
        self._offer = None
        self._quoting.cancel()
        if self._flight or not (self.isVisible() or self._start_wanted):
            return
        if self._a is None:
            self._refuse("")
            return
        panel, documents = self.panel, [each for each in (self._a, self.panel.b) if each]
        plan, endpoint, options, wait = panel.plan, panel.endpoint, panel.options, panel.wait_seconds
        a, b, title = (
            self._a.layout,
            panel.b.layout if panel.b else None,
            " and ".join(each.title for each in documents),
        )

        def work(_: Job) -> _Offer:
            steps = plan_steps(plan, a, b, endpoint, wait=wait)
            return _offer(quote(title, plan.label_for(pair=b is not None), steps, endpoint, options))

        self._quoting.start(work, self._take_offer, lambda error: self._refuse(str(error)))
        self._settle()

    def _take_offer(self, offer: _Offer) -> None:
        self._offer = offer
        self.panel.show_quote(offer.quote, offer.quote.over_cap or "")
        if self._show_plan:
            self._show(offer.quote.run, offer.predicted)
        self._settle()

    def _refuse(self, problem: str) -> None:
        self._start_wanted = False
        self.panel.show_quote(None, problem)
        if self._show_plan:
            self._empty.title.setText("This cannot be sent" if problem else "Nothing to probe yet")
            self._empty.text.setText("The panel on the right says why." if problem else _NO_DOCUMENT)
            self._show(None)
        self._settle()

    def _settle(self) -> None:
        """Shows the key and the Send button as they now stand, and answers a Probe button that was waiting."""
        panel, found = self.panel, self._credentials
        lacking = isinstance(found, WorkbenchError)
        panel.key.setText(f"Key: {found.source}" if isinstance(found, Credentials) else f"{found}." if found else "")
        panel.key.set_tone("danger" if lacking else "muted")
        panel.key.setVisible(not (panel.endpoint.simulated or panel.endpoint.missing))
        panel.key_button.setVisible(lacking and not panel.endpoint.missing and not self._flight)
        ready = bool(self._offer and not self._offer.quote.over_cap and isinstance(found, Credentials))
        panel.send_button.setEnabled(ready)
        if self._start_wanted and self._offer and found is not None:
            self._start_wanted = False
            if ready:
                self._send(self._offer, quote_on_show=False)

    # Sending

    def _send_offer(self) -> None:
        if self._offer:
            self._send(self._offer, quote_on_show=True)

    def _rerun(self, run: Run) -> None:
        """To the endpoint that is chosen now: a stored run never chooses one."""
        endpoint, cap = self.panel.endpoint, self.panel.options.cap
        self._requoting.start(lambda _: _offer(quote_again(run, endpoint, cap)), lambda offer: self._send(offer, False))

    def _send(self, offer: _Offer, quote_on_show: bool) -> None:
        quoted, credentials = offer.quote, self._credentials
        if self._flight or quoted.endpoint != self.panel.endpoint or credentials is None:
            return
        if isinstance(credentials, WorkbenchError) or quoted.over_cap:
            show_message(self, "Nothing was sent", f"{quoted.over_cap or credentials}.")
            return
        if not confirm_run(self, quoted, credentials, quote_on_show):
            return
        stop, recorder = Stop(), Recorder(self.panel.label.text().strip())

        def work(job: Job) -> Run:
            run = recorder.keep(send(quoted, credentials, stop, lambda run: job.report(recorder.keep(run))))
            correct_estimates(quoted, run)
            return run

        self._flight, self._offer, self._show_plan = _Flight(offer, stop), None, False
        self.panel.show_quote(quoted)
        self.panel.set_sending(True)
        self._progress(quoted.run)
        self._sending.start(work, lambda run: self._landed(run, recorder.trouble), progress=self._progress)

    def _progress(self, run: Run) -> None:
        if (flight := self._flight) and (sent := len(run.results)) < len(run.steps):
            wait = 0 if run.simulated else flight.offer.quote.waits[sent]
            self._flight = flight._replace(sent=sent, due=time.monotonic() + wait)
            self._show(run, flight.offer.predicted)

    def _landed(self, run: Run, trouble: str) -> None:
        self._show(run)
        self.earlier.refresh()
        if not run.simulated:
            self.workspace.estimates_changed.emit()
        if trouble:
            show_message(self, "The history could not be written", trouble)

    def _ground(self, sending: bool) -> None:
        """However the run has ended."""
        if not sending:
            self._flight = None
            self.panel.set_sending(False)
            self._requote()

    # What is shown

    def _reopen(self, run: Run) -> None:
        if not self._flight:
            self._show_plan = False
            self._show(run)

    def _show(self, run: Run | None, predicted: Sequence[Usage] = ()) -> None:
        self._empty.setVisible(run is None)
        self.results.setVisible(run is not None)
        if run:
            self.results.show_run(run, predicted, sending=self._flight is not None)
        else:
            self.results.run = None
        self._tick()

    def _tick(self) -> None:
        run, flight, state = self.run, self._flight, ""
        if run and flight:
            left = flight.due - time.monotonic()
            self.results.table.set_doing(flight.sent, f"Leaves in {countdown(left)}" if left >= 0.5 else "Sending…")
            state = f"Call {flight.sent + 1} of {len(run.steps)}"
        elif run and run.results:
            state = f"{plural(len(run.results), 'call')} {'simulated in the sandbox' if run.simulated else 'sent'}"
        status = " · ".join(filter(None, (state, self.results.expiry()))) or "Nothing is sent until you say so"
        if status != self.status:
            self.set_status(status)


def _offer(quoted: Quote) -> _Offer:
    return _Offer(quoted, quoted.predicted())
