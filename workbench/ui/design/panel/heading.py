"""A heading with its links on the same line."""

from PySide6.QtWidgets import QHBoxLayout, QWidget

from workbench.ui.widgets import Heading, row


def heading_row(text: str, *links: QWidget) -> QHBoxLayout:
    heading = Heading(text)
    heading.setContentsMargins(0, 0, 0, 0)
    return row(heading, None, *links, spacing=0)
