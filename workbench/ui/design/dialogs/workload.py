"""This dialog shows the workload that was measured from a log, or edits a described one."""

from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from workbench.cache.estimator import Estimator
from workbench.core.layout import Layout
from workbench.layout.workload import described, workload_of
from workbench.layout.workload.calls import has_logged_calls
from workbench.ui.widgets.containers import FieldForm
from workbench.ui.widgets.dialogs import Dialog
from workbench.ui.widgets.text import Label

_DESCRIBED = "Describe the calls that this prompt gets. Findings, what-if and the table of models are priced on them."


class WorkloadDialog(Dialog):
    def __init__(self, estimator: Estimator, parent: QWidget, layout: Layout, month: str) -> None:
        """`month` says which calls a month's dollars stand for."""
        measured, workload = has_logged_calls(layout), workload_of(estimator, layout)
        super().__init__(parent, "Workload", month if measured else _DESCRIBED, width=460)
        self._estimator = estimator
        self.calls = _number("Calls a day", workload.calls_per_day, least=1)
        self.users = _number("Users", workload.users, least=1)
        self.turns = _number("Calls in a conversation", workload.turns, least=1, most=1000, decimals=1)
        self.reply = _number("Tokens in a reply", workload.reply_tokens, most=1_000_000)
        self._first = self._values()
        form = FieldForm()
        form.add(self.calls, self.users, self.turns, self.reply)
        self.body.addLayout(form)
        for field in (self.users, self.turns, self.reply):
            field.setEnabled(not measured)
        if measured:
            note = "The calls a day scale the log to a month. Correct them if the log is not typical."
            self.body.addWidget(Label(note, "small", "muted", wrap=True))

    def edited(self, layout: Layout) -> Layout:
        """Takes only the figures that were changed, because the fields round the others."""
        calls, users, turns, reply = (
            None if now == first else now for now, first in zip(self._values(), self._first, strict=True)
        )
        people, tokens = (None if each is None else round(each) for each in (users, reply))
        return described(self._estimator, layout, calls, people, turns, tokens)

    def _values(self) -> list[float]:
        return [field.value() for field in (self.calls, self.users, self.turns, self.reply)]


def _number(name: str, value: float, least: int = 0, most: int = 100_000_000, decimals: int = 0) -> QDoubleSpinBox:
    field = QDoubleSpinBox(decimals=decimals, minimum=least, maximum=most, value=value)
    field.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
    field.setGroupSeparatorShown(True)
    field.setAccessibleName(name)
    return field
