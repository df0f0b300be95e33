"""This row stands under the cards while several of them are selected."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from workbench.ui.design.block_commands import BlockCommands
from workbench.ui.widgets.containers import row
from workbench.ui.widgets.controls import Button
from workbench.ui.widgets.text import ElidedLabel


class SelectionBar(QWidget):
    def __init__(self, commands: BlockCommands) -> None:
        super().__init__()
        self.count = ElidedLabel(kind="strong")
        edits = {"Merge": commands.merge, "Duplicate": commands.duplicate, "Delete": commands.delete}
        buttons = [_button(caption, edit) for caption, edit in edits.items()]
        changes = Button("How often it changes", menu=commands.changes, flat=True)
        self.setLayout(row(self.count, *buttons, changes, spacing=0, grow=self.count, margins=(6, 0, 0, 0)))


def _button(caption: str, edit: QAction) -> Button:
    button = Button(caption, edit.trigger, flat=True)
    button.setEnabled(edit.isEnabled())
    edit.enabledChanged.connect(button.setEnabled)
    return button
