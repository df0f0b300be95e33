"""These layouts and frames hold other widgets."""

from collections.abc import Sequence
from typing import TypeAlias, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QSplitter,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from workbench.ui.widgets.text import ElidedLabel, Heading, Label, Tone, restyle

Item: TypeAlias = QWidget | QLayout | None
"""In a layout, None stands for empty space that stretches."""
Margins: TypeAlias = tuple[int, int, int, int]
"""Margins are given as left, top, right and bottom."""
_NO_MARGINS = (0, 0, 0, 0)
_Box = TypeVar("_Box", bound=QBoxLayout)


def row(*items: Item, spacing: int = 8, grow: QWidget | None = None, margins: Margins = _NO_MARGINS) -> QHBoxLayout:
    """Lays `items` out from left to right. The item `grow` takes the spare room."""
    return _filled(QHBoxLayout(), items, spacing, margins, grow)


def column(*items: Item, spacing: int = 8, grow: QWidget | None = None, margins: Margins = _NO_MARGINS) -> QVBoxLayout:
    """Lays `items` out from top to bottom. The item `grow` takes the spare room."""
    return _filled(QVBoxLayout(), items, spacing, margins, grow)


def as_widget(layout: QLayout) -> QWidget:
    """Wraps a layout, so that it can be hidden as a whole or go where Qt wants a widget."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def stack(*pages: QWidget) -> QStackedWidget:
    """Returns a widget that shows one of `pages` at a time, starting with the first."""
    widget = QStackedWidget()
    for page in pages:
        widget.addWidget(page)
    return widget


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)


def first_stop(holder: QWidget, skip: QWidget | None = None) -> QWidget | None:
    """Returns the first widget inside `holder`, and outside `skip`, that the Tab key would stop at."""
    for each in holder.findChildren(QWidget):
        usable = each.focusPolicy() & Qt.FocusPolicy.TabFocus and each.isEnabled() and each.isVisibleTo(holder)
        if usable and not (skip and skip.isAncestorOf(each)):
            return each
    return None


def _filled(box: _Box, items: tuple[Item, ...], spacing: int, margins: Margins, grow: QWidget | None = None) -> _Box:
    box.setContentsMargins(*margins)
    box.setSpacing(spacing)
    for item in items:
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item)
        else:
            box.addWidget(item, int(item is grow))
    return box


class CardFrame(QFrame):
    """This is a rounded surface. More can be added to `body`."""

    def __init__(
        self, *items: Item, spacing: int = 8, grow: QWidget | None = None, margins: Margins = (14, 12, 14, 12)
    ) -> None:
        super().__init__()
        self.body = _filled(QVBoxLayout(self), items, spacing, margins, grow)


class Callout(QFrame):
    """This puts a coloured stripe beside its items, as for a finding or a break."""

    def __init__(self, *items: Item, tone: Tone = "danger") -> None:
        super().__init__()
        self.setProperty("tone", tone)
        self.body = _filled(QVBoxLayout(self), items, 4, margins=(10, 2, 0, 2))

    def set_tone(self, tone: Tone) -> None:
        restyle(self, "tone", tone)


class StatTile(CardFrame):
    def __init__(self, caption: str, value: str = "–") -> None:
        super().__init__(spacing=1, margins=(12, 9, 12, 9))
        self.caption = ElidedLabel(caption, tone="muted")
        self.value = ElidedLabel(value, "figure")
        self.note = ElidedLabel("", "small", "muted")
        for label in (self.caption, self.value, self.note):
            self.body.addWidget(label)
        self.body.addStretch(1)
        self.note.hide()

    def set_value(self, value: str, tone: Tone = "text", note: str = "") -> None:
        self.note.setText(note)
        self.note.setVisible(bool(note))
        self.value.setText(value)
        self.value.set_tone(tone)
        self.setAccessibleName(f"{self.caption.text()}: {value} {note}".strip())


class TileRow(QWidget):
    """Lays tiles side by side. Where their figures would be cut short, the `spare` ones give way, in that order."""

    _GAP = 10

    def __init__(self, tiles: Sequence[StatTile], spare: Sequence[StatTile]) -> None:
        super().__init__()
        self._tiles, self._spare = tiles, spare
        self.setLayout(row(*tiles, spacing=self._GAP))

    def fit(self) -> None:
        """Call this when the values have changed. A tile with no value is left out."""
        shown = [tile for tile in self._tiles if tile.value.text()]
        for spare in self._spare:
            if sum(tile.sizeHint().width() + self._GAP for tile in shown) - self._GAP > self.width():
                shown = [tile for tile in shown if tile is not spare]
        for tile in self._tiles:
            tile.setVisible(tile in shown)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit()


class EmptyState(QWidget):
    """Says what to do next, with buttons that do it."""

    def __init__(self, title: str, text: str, *buttons: QWidget) -> None:
        super().__init__()
        self.title = Label(title, "title", wrap=True)
        self.text = Label(text, tone="muted", wrap=True)
        middle = QWidget()
        middle.setMaximumWidth(560)
        box = _filled(QVBoxLayout(middle), (None, self.title, self.text), 8, _NO_MARGINS)
        box.addSpacing(8)
        box.addLayout(row(None, *buttons, None))
        box.addStretch(1)
        for label in (self.title, self.text):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        QHBoxLayout(self).addWidget(middle)
        self._box = box

    def add_choices(self, caption: str, *buttons: QWidget) -> None:
        """Adds a further row of buttons under a caption."""
        label = Label(caption, tone="muted", wrap=True)
        label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        choices = column(label, row(None, *buttons, None), spacing=8, margins=(0, 18, 0, 0))
        self._box.insertLayout(self._box.count() - 1, choices)


class ViewFrame(QSplitter):
    """This splits a view into a main area and a scrolling panel. Add to the layouts `main` and `panel`."""

    def __init__(self, panel_width: int = 340) -> None:
        super().__init__()
        self.setObjectName("frame")
        self.setHandleWidth(1)
        self.setChildrenCollapsible(False)
        self.main = column(spacing=10, margins=(18, 14, 18, 14))
        self.panel = column(margins=(16, 8, 16, 14))
        self.panel_area = QScrollArea()
        self.panel_area.setObjectName("panel")
        self.panel_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.panel_area.setWidgetResizable(True)
        self.panel_area.setMinimumWidth(300)
        self.panel_area.setWidget(as_widget(self.panel))
        self.addWidget(as_widget(self.main))
        self.addWidget(self.panel_area)
        self.setStretchFactor(0, 1)
        self.setSizes([1, panel_width])


def heading_row(text: str, *links: QWidget) -> QHBoxLayout:
    """Returns a heading with its links on the same line."""
    heading = Heading(text)
    heading.setContentsMargins(0, 0, 0, 0)
    return row(heading, None, *links, spacing=0)


class FieldForm(QFormLayout):
    def __init__(self) -> None:
        super().__init__()
        self.setContentsMargins(0, 0, 0, 0)
        self.setVerticalSpacing(6)
        self.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

    def add(self, *fields: QWidget) -> None:
        """Adds a row for each field, with its accessible name as a label that stands level with it."""
        for field in fields:
            label = Label(field.accessibleName())
            label.setMinimumHeight(field.sizeHint().height())
            self.addRow(label, field)
