"""This panel lists what varies: how often it changes, how that is known, and samples of it."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QRectF, QSize, Qt
from PySide6.QtGui import QAction, QPainter
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QMenu,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from workbench.core.figures import excerpt, plural
from workbench.core.layout import Evidence, Layout, Rate, Variable
from workbench.core.text import common_prefix_length
from workbench.dialects.render import sample_values
from workbench.layout import variables
from workbench.layout.inspection import VariableReport
from workbench.ui.design.state import DesignState
from workbench.ui.theme import theme, ui_font
from workbench.ui.widgets.containers import column, heading_row
from workbench.ui.widgets.controls import Button, add_choice, live_menu
from workbench.ui.widgets.dialogs import ask_text
from workbench.ui.widgets.drawing import draw_box, draw_text
from workbench.ui.widgets.text import RIGHT, Label, menu_text, tooltip, truncate

_MOST_ROWS = 4
_ROW_HEIGHT = 44
_LONGEST_SAMPLE = 36
_LONGEST_TIP = 300
_SHORT_OPENING = 5
_CELLS = Qt.ItemDataRole.UserRole
_EVIDENCE = {
    Evidence.CALLS: "seen to change",
    Evidence.LAYOUT: "set by you",
    Evidence.TEMPLATE: "a guess",
    Evidence.GUESS: "a guess",
}


class VariablesPanel(QWidget):
    def __init__(self, state: DesignState, make_variable: QAction) -> None:
        super().__init__()
        self._state = state
        self._shown: Sequence[VariableReport] | None = None
        self.none = Label(
            "Select text that changes from call to call, and make it a variable.", tone="muted", wrap=True
        )
        self.list = QListWidget()
        self.list.setAccessibleName("What varies")
        self.list.setProperty("bare", True)
        self.list.setItemDelegate(_VariableDelegate(self))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.customContextMenuRequested.connect(self._show_menu)
        self.list.activated.connect(lambda index: self._open(index.row()))
        self.list.clicked.connect(lambda index: self._reveal(index.row()))
        self.menu = live_menu("Variable", self, self._fill_menu)
        self.samples = live_menu("Sa&mples", self, self._fill_samples)
        self.samples_button = Button(
            "Samples", self._show_samples, flat=True, tip="A sample is one set of example values for the variables"
        )
        make = Button(
            "Make variable",
            make_variable.trigger,
            flat=True,
            tip="From the text that is selected in the editor (Ctrl+E)",
        )
        top = heading_row("What varies", self.samples_button, make)
        self.setLayout(column(top, self.none, self.list, spacing=2))
        state.changed.connect(self._refresh)

    def _refresh(self) -> None:
        self.samples.menuAction().setEnabled(self._state.document is not None)
        if self._state.document is None:
            return
        layout, inspection = self._state.layout, self._state.inspection
        reports = list(inspection.variables if inspection else ())
        reports += _unplaced(layout, {each.name for each in reports})
        self.samples_button.setVisible(bool(layout.variables))
        if reports == self._shown:
            return
        self._shown = reports
        self.list.setVisible(bool(reports))
        self.none.setVisible(not reports)
        self.list.clear()
        for report in reports:
            is_corrected = self._state.document.first_rates.get(report.name, report.rate) is not report.rate
            evidence = Evidence.LAYOUT if is_corrected and report.evidence is Evidence.TEMPLATE else report.evidence
            seen = f"{plural(report.values_seen, 'value')} seen" if report.values_seen else _EVIDENCE[evidence]
            # A template holds no values, so the ones on show were made up.
            samples = "Stand-ins: " * (report.evidence is Evidence.TEMPLATE) + _samples(report.examples)
            cells = [report.name, report.rate.label, seen, samples]
            item = QListWidgetItem(", ".join(cells), self.list)
            item.setData(_CELLS, cells)
            item.setToolTip(tooltip("\n\n".join(truncate(each, _LONGEST_TIP) for each in report.examples)))
        self.list.setFixedHeight(_ROW_HEIGHT * min(len(reports), _MOST_ROWS) + 10)

    def _variable_at(self, position: int) -> Variable | None:
        """Returns None for a clock or an id that was only guessed."""
        return self._state.layout.variable(self._shown[position].name) if self._shown and position >= 0 else None

    def _reveal(self, position: int) -> None:
        inspection, name = self._state.inspection, (self._shown or ())[position].name
        for source in inspection.call.sources if inspection and self._state.is_inspected else ():
            if name in (source.name, source.kind):
                self._state.select_at(source.index, source.span[0] if source.span and not source.path else None)
                return

    def _open(self, position: int) -> None:
        from workbench.ui.design.dialogs.variable import VariableDialog

        if (variable := self._variable_at(position)) is None:
            self._reveal(position)
        elif (dialog := VariableDialog(self, self._state.layout, variable)).ask():
            self._state.edit("Edit variable", dialog.edited)

    def _show_menu(self, point: QPoint) -> None:
        if self._variable_at(self.list.currentRow()):
            self.menu.popup(self.list.viewport().mapToGlobal(point))

    def _show_samples(self) -> None:
        self.samples.popup(self.samples_button.mapToGlobal(self.samples_button.rect().bottomLeft()))

    def _edit_command(self, label: str, change: Callable[..., Layout], *arguments: object) -> Callable[[], bool]:
        return lambda: self._state.edit(label, lambda layout: change(layout, *arguments))

    def _fill_menu(self, menu: QMenu) -> None:
        if (variable := self._variable_at(position := self.list.currentRow())) is None:
            return
        menu.addAction("Edit its name and values…", partial(self._open, position))
        menu.addSeparator()
        for rate in Rate:
            run = self._edit_command("Change rate", variables.set_rate, variable.name, rate)
            add_choice(menu, f"Changes {rate.label}", rate is variable.rate, run)
        menu.addSeparator()
        remove = self._edit_command("Remove variable", variables.remove_variable, variable.name)
        menu.addAction("Turn back into text", remove)

    def _fill_samples(self, menu: QMenu) -> None:
        menu.addAction("Add a sample", self._edit_command("Add sample", variables.add_sample))
        for sample in self._state.layout.samples:
            menu.addSeparator()
            menu.addAction(f"Rename {menu_text(sample)}…", partial(self._rename_sample, sample))
            remove = self._edit_command("Remove sample", variables.remove_sample, sample)
            menu.addAction(f"Remove {menu_text(sample)}", remove)

    def _rename_sample(self, sample: str) -> None:
        if name := ask_text(self, "Rename a sample", "Its new name", sample, "Rename"):
            self._state.edit("Rename sample", lambda layout: variables.rename_sample(layout, sample, name.strip()))


class _VariableDelegate(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(1, _ROW_HEIGHT)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        (name, rate, evidence, samples), colours, area = index.data(_CELLS), theme(), QRectF(option.rect)
        painter.save()
        if option.state & QStyle.StateFlag.State_HasFocus:
            draw_box(painter, area, 4, colours.accent_soft)
        painter.fillRect(QRectF(area.left(), area.bottom() - 1, area.width(), 1), colours.border)
        upper = QRectF(area.left(), area.top() + 4, area.width(), 18)
        draw_text(painter, upper.translated(0, 17), samples, ui_font(12), colours.muted)
        upper.setRight(upper.right() - draw_text(painter, upper, evidence, ui_font(12), colours.muted, RIGHT) - 10)
        upper.setRight(upper.right() - draw_text(painter, upper, rate, ui_font(12), colours.variable, RIGHT) - 10)
        draw_text(painter, upper, name, ui_font(bold=True), colours.text)
        painter.restore()


def _unplaced(layout: Layout, reported: set[str]) -> list[VariableReport]:
    """Returns the variables that change nothing in the next call, which the user must still be able to edit."""
    others = [each for each in layout.variables if each.name not in reported]
    samples = [sample_values(layout, sample) for sample in layout.samples] if others else []
    return [
        VariableReport(
            each.name,
            each.rate,
            each.evidence,
            tuple(dict.fromkeys(one[each.name] for one in samples)),
            each.values_seen,
            0,
        )
        for each in others
    ]


def _samples(values: Sequence[str]) -> str:
    if any(len(value) > _LONGEST_TIP for value in values):
        return excerpt(max(values, key=len), _LONGEST_TIP)
    start = _first_shown_offset(list(values)) if values else 0
    return ", ".join("…" * bool(start) + (excerpt(value[start:], _LONGEST_SAMPLE) or "(empty)") for value in values)


def _first_shown_offset(values: list[str]) -> int:
    """Returns the offset from which to show the values, so that the part in which they differ is visible.

    A row has room for only a few characters, so a long shared opening is left out. The cut backs up over a few letters
    or the start of a time, so that "09:26" is not shown as "6".
    """
    shared = values[0][: min(common_prefix_length(values[0], other) for other in values)]
    if len(shared) <= _SHORT_OPENING or len(set(values)) == 1:
        return 0
    in_the_word = re.search(r"(?:\d\d?:\d{0,2}|[^\W_]{0,4})\Z", shared[-_SHORT_OPENING:])
    return len(shared) - (len(in_the_word[0]) if in_the_word else 0)
