"""The right-hand panel chooses where to send and what, and shows what that can cost."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QWidget

from workbench.core.endpoint import Endpoint
from workbench.core.errors import WorkbenchError
from workbench.core.figures import plural, sentence
from workbench.core.run import DEFAULT_CAP, ProbeOptions
from workbench.dialects.gemini import GEMINI
from workbench.probe.endpoints.credentials import Credentials
from workbench.probe.planning.plans import Plan
from workbench.probe.planning.quote import ProbeChoice, Quote
from workbench.report.probe import pair_title
from workbench.ui.document import Document
from workbench.ui.widgets.containers import Callout, FieldForm, as_widget, clear, column, row
from workbench.ui.widgets.controls import Button, ComboBox, LineEdit
from workbench.ui.widgets.fold import Fold
from workbench.ui.widgets.text import Heading, Label, tooltip
from workbench.ui.workspace import Workspace

_WEEK = 7 * 86400


class ProbePanel(QWidget):
    changed = Signal()
    """This is emitted when the user chooses another plan or option."""
    endpoint_changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.a: Document | None = None
        # Item data would not keep a document alive, and Compare hands over some that nothing else holds.
        self._b_choices: list[Document | None] = [None]
        self.endpoint_box = _narrow(ComboBox("Endpoint"))
        self.endpoints_button = Button("Edit…", tip="Add endpoints and enter keys")
        self.plan_box = _narrow(ComboBox("Plan"))
        self.b_box = _narrow(ComboBox("Request B"))
        self.start_cold = _check(
            "Start from a cold cache", "Starts the prompt with a new mark, so that nothing cached earlier is read"
        )
        self.diagnose = _check("Ask for the provider’s diagnosis", "Anthropic and OpenAI can say what changed", True)
        self.full_replies = _check("Full replies", "Lets the model answer in full. The spending cap still holds")
        self.explicit_cache = _check(
            "Use an explicit cache", "Gemini keeps the fixed text in a named cache, which is deleted afterwards"
        )
        self.wait = _seconds("Wait", "just past the lifetime")
        self.pause = _seconds("Pause between calls", "as needed")
        self.cap = QDoubleSpinBox(maximum=10_000, prefix="$", singleStep=0.25)
        self.cap.setValue(DEFAULT_CAP)
        self.cap.setAccessibleName("Spending cap")
        self.label = LineEdit("Version label", placeholder="such as v2")
        self.key = Label(tone="muted", wrap=True)
        self.key_button = Button("Enter key…")
        self.send_button = Button("Send", primary=True)
        self.cancel_button = Button("Cancel")
        self._lines = column(spacing=5)
        self._details = Label(tone="muted", wrap=True, selectable=True)
        self._choices = QWidget()
        self._arrange()
        self._connect()

    @property
    def endpoint(self) -> Endpoint:
        chosen: Endpoint = self.endpoint_box.currentData()
        return chosen

    @property
    def plan(self) -> Plan:
        return Plan(self.plan_box.currentData())

    @property
    def b(self) -> Document | None:
        return self._b_choices[self.b_box.currentIndex()]

    @property
    def version_label(self) -> str:
        return self.label.text().strip()

    @property
    def choice(self) -> ProbeChoice | None:
        if (a := self.a) is None:
            return None
        title, b = (pair_title(a.title, self.b.title), self.b.layout) if self.b else (a.title, None)
        estimator, wait = self._workspace.estimator, _seconds_in(self.wait)
        return ProbeChoice(estimator, title, self.plan, a.layout, b, self.endpoint, self.options, wait)

    @property
    def options(self) -> ProbeOptions:
        return ProbeOptions(
            self.start_cold.isChecked(),
            self.full_replies.isChecked(),
            self.diagnose.isChecked(),
            self.explicit_cache.isChecked() and not self.explicit_cache.isHidden(),
            _seconds_in(self.pause),
            self.cap.value(),
        )

    def set_endpoints(self, endpoints: Sequence[Endpoint]) -> None:
        chosen = self.endpoint.name if self.endpoint_box.count() else None
        with QSignalBlocker(self.endpoint_box):
            self.endpoint_box.clear()
            for endpoint in endpoints:
                label = "Sandbox (simulated, free)" if endpoint.simulated else endpoint.label
                self.endpoint_box.addItem(label, endpoint)
            names = [endpoint.name for endpoint in endpoints]
            self.endpoint_box.setCurrentIndex(names.index(chosen) if chosen in names else 0)

    def set_documents(self, a: Document | None, b: Document | None, others: Sequence[Document]) -> None:
        self.a = a
        with QSignalBlocker(self.b_box):
            self.b_box.clear()
            choices = [each for each in dict.fromkeys([*others, b]) if each and (each is not a or each is b)]
            self._b_choices = [None, *choices]
            self.b_box.addItems(["None", *[document.title for document in choices]])
            self.b_box.setCurrentIndex(choices.index(b) + 1 if b in choices else 0)
        self.explicit_cache.setVisible(a is not None and a.layout.request.dialect is GEMINI)
        self._form.setRowVisible(self.b_box, bool(choices))
        self._offer_plans()

    def show_quote(self, quote: Quote | None, problem: str = "") -> None:
        clear(self._lines)
        self._details.setText("\n".join(quote.details()) if quote else "")
        for line in quote.summary() if quote else ():
            self._add_line(Label(line, wrap=True, selectable=True))
        for warning in quote.warnings if quote else ():
            self._add_line(Callout(Label(warning, wrap=True), tone="written"))
        if problem:
            self._add_line(Callout(Label(sentence(problem), wrap=True)))
        self.send_button.setText(f"Send {plural(len(quote.prompts), 'call')}" if quote else "Send")

    def show_key(self, found: Credentials | WorkbenchError | None) -> None:
        lacking, usable = isinstance(found, WorkbenchError), not self.endpoint.missing
        self.key.setText(f"Key: {found.source}" if isinstance(found, Credentials) else sentence(found) if found else "")
        self.key.set_tone("danger" if lacking else "muted")
        self.key.setVisible(usable and not self.endpoint.simulated)
        self.key_button.setVisible(usable and lacking)

    def set_sending(self, sending: bool) -> None:
        self._choices.setEnabled(not sending)
        self.send_button.setVisible(not sending)
        self.cancel_button.setVisible(sending)

    def _add_line(self, line: QWidget) -> None:
        """Adds a line and shows it at once, so that Send is never enabled ahead of its quote."""
        self._lines.addWidget(line)
        line.show()

    def _arrange(self) -> None:
        self._form, numbers = FieldForm(), FieldForm()
        self._form.add(self.b_box)
        self._form.addRow(self.plan_box)
        self._form.add(self.wait)
        numbers.add(self.pause, self.label)
        cap = FieldForm()
        cap.add(self.cap)
        where = row(self.endpoint_box, self.endpoints_button, spacing=6, grow=self.endpoint_box)
        rare = as_widget(column(self.diagnose, self.full_replies, numbers))
        more = Fold("More options", rare, self._workspace.settings, "probe_options")
        plan = (Heading("Plan"), self._form, self.start_cold, self.explicit_cache, cap, more)
        self._choices.setLayout(column(Heading("Send to"), where, *plan))
        buttons = row(self.send_button, self.cancel_button, self.key_button, None)
        # The details come last, so that a long list never pushes Send or Cancel out of a small window.
        quote = (Heading("Will be sent"), self._lines, self.key, buttons, self._details)
        self.setLayout(column(self._choices, *quote, None))
        self.set_sending(False)

    def _connect(self) -> None:
        self.endpoint_box.currentIndexChanged.connect(self.endpoint_changed)
        self.b_box.currentIndexChanged.connect(self._offer_plans)
        self.plan_box.currentIndexChanged.connect(self._show_wait)
        for box in (self.b_box, self.plan_box):
            box.currentIndexChanged.connect(self.changed)
        for check in (self.start_cold, self.diagnose, self.full_replies, self.explicit_cache):
            check.toggled.connect(self.changed)
        for number in (self.wait, self.pause, self.cap):
            number.valueChanged.connect(self.changed)

    def _offer_plans(self) -> None:
        pair, chosen = self.b is not None, self.plan_box.currentText()
        plans = [Plan.PAIR, Plan.FIXED] if pair else [plan for plan in Plan if plan is not Plan.PAIR]
        with QSignalBlocker(self.plan_box):
            self.plan_box.clear()
            for plan in plans:
                self.plan_box.addItem(plan.label_for(pair), plan.value)
            self.plan_box.setCurrentIndex(max(0, self.plan_box.findText(chosen)))
        self._show_wait()

    def _show_wait(self) -> None:
        self._form.setRowVisible(self.wait, self.plan is Plan.WAIT)


def _narrow(box: ComboBox) -> ComboBox:
    """A long name must not widen the panel."""
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(8)
    return box


def _check(text: str, tip: str, checked: bool = False) -> QCheckBox:
    check = QCheckBox(text)
    check.setToolTip(tooltip(tip))
    check.setChecked(checked)
    return check


def _seconds(name: str, unset: str) -> QDoubleSpinBox:
    """Returns a box for a number of seconds, whose least value stands for none and is shown as `unset`."""
    number = QDoubleSpinBox(decimals=0, minimum=-1, maximum=_WEEK, suffix=" s")
    number.setAccessibleName(name)
    number.setValue(-1)
    number.setSpecialValueText(unset)
    return number


def _seconds_in(number: QDoubleSpinBox) -> float | None:
    return None if number.value() < 0 else number.value()
