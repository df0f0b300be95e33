"""Asks how long a cache should last, and shows the host and the most that this can cost."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from workbench.core.durations import parse_duration
from workbench.core.endpoint import Endpoint
from workbench.core.errors import WorkbenchError
from workbench.core.figures import dollars, sentence
from workbench.core.run import DEFAULT_CAP
from workbench.ui.widgets import Dialog, Label, row


class LifetimeDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        title: str,
        text: str,
        accept: str,
        endpoint: Endpoint,
        cost: Callable[[float], float | None],
    ) -> None:
        super().__init__(parent, title, text, accept)
        self._endpoint, self._cost = endpoint, cost
        self.seconds = 0.0
        self.field = QLineEdit("1 h")
        self.field.setAccessibleName("Keep it for")
        self.price, self.agreed = Label(kind="strong", wrap=True), QCheckBox()
        self.body.addLayout(row(Label("Keep it for"), self.field))
        self.body.addWidget(self.price)
        self.body.addWidget(self.agreed)
        self.field.textChanged.connect(self._quote)
        self.agreed.toggled.connect(self.accept_button.setEnabled)
        self.field.selectAll()
        self.field.setFocus()
        self._quote()

    def _quote(self) -> None:
        self.agreed.setChecked(False)
        try:
            self.seconds = parse_duration(self.field.text())
        except WorkbenchError as error:
            self._offer(sentence(error), valid=False)
            return
        cost, host = self._cost(self.seconds), self._endpoint.host
        if self._endpoint.simulated:
            self._offer("Free: it is simulated, and gone when the list of caches is closed.")
        elif cost is None:
            self._offer(f"On {host}, at an unknown cost.", "Accept an unknown cost")
        else:
            over = f"Go over the cap of {dollars(DEFAULT_CAP)}" if cost > DEFAULT_CAP else ""
            self._offer(f"On {host}, for at most {dollars(cost)}.", over)

    def _offer(self, price: str, condition: str = "", valid: bool = True) -> None:
        self.price.setText(price)
        self.agreed.setText(condition)
        self.agreed.setVisible(bool(condition))
        self.accept_button.setEnabled(valid and not condition)
