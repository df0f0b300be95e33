"""A fold keeps details out of the way until the user asks for them."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QWidget

from workbench.files.settings import Settings
from workbench.ui.theme import icon_path
from workbench.ui.widgets.containers import column, row
from workbench.ui.widgets.controls import Button


class Fold(QWidget):
    """A click on the title shows or hides `content`. The user's choice is kept in the settings, under `key`.

    What folds away need not be a widget: with no `content`, connect to `toggled`.
    """

    toggled = Signal(bool)

    def __init__(
        self, title: str, content: QWidget | None, settings: Settings, key: str, is_open: bool = False
    ) -> None:
        super().__init__()
        self.content, self.is_open = content, False
        self._settings, self._key, self._default = settings, f"show_{key}", is_open
        self.button = Button(title, self.toggle, flat=True)
        self.button.setProperty("fold", True)
        self.title_row = row(self.button, None)
        self.setLayout(column(self.title_row, *filter(None, [content]), spacing=4, grow=content))
        self.reveal(False)

    def toggle(self) -> None:
        self._settings.set(self._key, not self.is_open)
        self.reveal(False)

    def reveal(self, needed: bool) -> None:
        """Opens the fold while its content is `needed`, and otherwise leaves it as the user last chose."""
        self.is_open = is_open = needed or self._settings.get(self._key, self._default)
        if self.content:
            self.content.setVisible(is_open)
        self.button.setIcon(QIcon(icon_path("down.svg" if is_open else "right.svg")))
        self.button.setAccessibleDescription("Expanded" if is_open else "Collapsed")
        self.toggled.emit(is_open)
