"""The tabs, the layout's controls and the Probe button."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QFrame, QTabBar, QWidget

from workbench.ui.widgets import Button, row

PROBE_KEYS = ("Ctrl+Return", "Ctrl+Enter")


class TopBar(QFrame):
    def __init__(self, titles: Iterable[str]) -> None:
        super().__init__()
        self.tabs = QTabBar()
        self.tabs.setAccessibleName("Views")
        self.tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tabs.setUsesScrollButtons(False)
        for title in titles:
            self.tabs.addTab(title)
        keys = QKeySequence(PROBE_KEYS[1]).toString(QKeySequence.SequenceFormat.NativeText)
        self.probe_button = Button(f"Probe  {keys}", primary=True, tip="See what the cache really reads and writes")
        self.probe_button.setAccessibleName("Probe")
        self._slot = row()
        bar = row(self.tabs, None, self._slot, self.probe_button, spacing=10)
        bar.setAlignment(self.tabs, Qt.AlignmentFlag.AlignBottom)
        bar.setContentsMargins(12, 0, 12, 0)
        self.setLayout(bar)

    def set_controls(self, controls: QWidget) -> None:
        self._slot.addWidget(controls)
