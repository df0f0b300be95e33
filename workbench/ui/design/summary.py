"""The summary says what the calls read and cost in a month, and which assumptions that rests on."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from workbench.core import figures
from workbench.core.durations import is_short_log
from workbench.core.layout import Layout, Workload
from workbench.core.usage import Usage
from workbench.layout.inspection import Inspection
from workbench.layout.next_call import Assumption, dismiss, restore
from workbench.report.inspection import headline, learned_from
from workbench.report.sentences import words
from workbench.report.workload import ONLY_THE_TEMPLATE, workload_sentence
from workbench.ui.design.review import BackgroundReview
from workbench.ui.design.state import DesignState
from workbench.ui.theme import ui_font
from workbench.ui.widgets.containers import CardFrame, column, row
from workbench.ui.widgets.controls import Button, action
from workbench.ui.widgets.dialogs import Dialog
from workbench.ui.widgets.text import RIGHT, ElidedLabel, Label, restyle, tooltip
from workbench.ui.widgets.token_bar import TokenBar

if TYPE_CHECKING:
    from workbench.layout.workload import WorkloadCost
_HEADLINE_HEIGHT = 42
_COSTS_WIDTH = 132
_TITLE_PIXELS = 16
_MOST_IN_TIP = 8
_ROW_HEIGHT = 28


class CostSummary(CardFrame):
    """Its height does not depend on what it says, so the cards under it never shift beneath the mouse."""

    def __init__(self, state: DesignState, review: BackgroundReview) -> None:
        super().__init__(spacing=3, margins=(14, 5, 14, 6))
        self._state, self._review = state, review
        self._has_steps = False
        self.headline = Label(kind="title", wrap=True)
        self.headline.setFixedHeight(_HEADLINE_HEIGHT)
        self.cost, self.if_fixed = Label(kind="strong"), Label(kind="strong", tone="read")
        self.bar = TokenBar()
        self.doubts = Label(kind="small", tone="written", wrap=True)
        """The view puts this under the cards, because it comes and goes."""
        self.workload, self.scope = ElidedLabel(kind="small", tone="muted"), ElidedLabel(kind="small", tone="muted")
        self.edit_workload = action(self, "&Workload…", self._edit_workload)
        self.assumptions = Button("", self._show_all, flat=True)
        for label in (self.cost, self.if_fixed):
            label.setAlignment(RIGHT)
            label.setMinimumWidth(_COSTS_WIDTH)
        self.body.addLayout(row(self.headline, column(self.cost, self.if_fixed, spacing=0), grow=self.headline))
        self.body.addWidget(self.bar)
        self.workload_button = Button("Workload…", self.edit_workload.trigger, flat=True)
        for button in (self.assumptions, self.workload_button):
            button.setProperty("flush", True)
        basis = row(self.workload, self.assumptions, self.workload_button, spacing=14, grow=self.workload)
        self.body.addLayout(column(basis, self.scope, spacing=0))
        state.changed.connect(self._refresh)
        review.changed.connect(self._refresh)
        state.workspace.started.connect(self._refresh)
        state.workspace.state_changed.connect(self._follow_steps)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_headline()

    def _fit_headline(self) -> None:
        """Sets a headline that would need a third line in smaller letters."""
        room, metrics = QRect(0, 0, self.headline.width(), 0), QFontMetrics(ui_font(_TITLE_PIXELS, bold=True))
        fits = metrics.boundingRect(room, Qt.TextFlag.TextWordWrap, self.headline.text()).height() <= _HEADLINE_HEIGHT
        restyle(self.headline, "kind", "title" if fits else "strong")

    def _follow_steps(self) -> None:
        if self._has_steps != bool(self._state.document and self._state.document.steps):
            self._refresh()

    def _refresh(self) -> None:
        inspection, problem, review = self._state.inspection, self._state.problem, self._review
        self.edit_workload.setEnabled(self._state.document is not None)
        replayed = review.cost if inspection and inspection.layout.is_learned else None
        waiting = "This request cannot be judged" if problem else "Counting tokens…"
        if inspection and inspection.layout.is_learned and not replayed and not inspection.rejected:
            inspection, waiting = None, "Replaying the calls…"
        text = headline(inspection, replayed, asking=not self._state.workspace.is_starting) if inspection else waiting
        self._has_steps = bool(self._state.document and self._state.document.steps)
        if inspection and self._has_steps:
            text = f"Once your code is changed too, {figures.uncapitalised(text)}"
        if text != self.headline.text():
            self.headline.setText(text)
            self.headline.setToolTip(tooltip(text))
            self._fit_headline()
        self.headline.set_tone("danger" if problem or (inspection and inspection.rejected) else "text")
        accepted = inspection if inspection and not inspection.rejected else None
        self.bar.set_usage(None if accepted is None else _average(replayed) if replayed else accepted.usage)
        self.doubts.setText(" ".join(map(words, inspection.doubts)) if inspection else problem)
        self.doubts.setVisible(bool(self.doubts.text()))
        self._show_costs(accepted if review.prices_loaded else None)
        self._list(self._state.inspection.assumptions if self._state.inspection else ())

    def _show_costs(self, inspection: Inspection | None) -> None:
        review, replayed = self._review, self._review.cost
        month = replayed.per_month if inspection and replayed else None
        self.cost.setText(
            figures.per_month(month) if month is not None else "Price unknown" if inspection and replayed else ""
        )
        self.cost.set_tone("text" if review.is_replayed and month is not None else "muted")
        self.cost.setToolTip(tooltip(workload_sentence(replayed) if replayed else ""))
        fixed = review.cost_if_fixed
        self.if_fixed.set_tone("read" if review.cost_is_current else "muted")
        self.if_fixed.setText("" if fixed is None else f"{figures.money(fixed)} if fixed")
        self.if_fixed.setVisible(fixed is not None)
        cost = inspection.cost if inspection and not inspection.layout.is_learned else None
        unseen = " for this body alone" if inspection and inspection.prompt.unknown_state else ""
        each = (
            f"{figures.per_thousand(cost.input)}{unseen} · {figures.per_thousand(cost.without_cache)} with no cache"
            if cost
            else ""
        )
        self.bar.set_note("in the average call" if inspection and inspection.layout.is_learned else each)
        layout = self._state.layout if self._state.document else None
        template = self._state.template
        is_text_only = template is not None and template.prompt.call is None
        used = (layout.workload or (replayed.workload if replayed else None)) if layout else None
        self.workload.setText(_workload_words(layout, used) if layout and used else "")
        self.scope.setText(_scope_words(used, is_text_only) if used else "")

    def _edit_workload(self) -> None:
        from workbench.ui.design.dialogs.workload import WorkloadDialog

        month = workload_sentence(self._review.cost) if self._review.cost else ""
        dialog = WorkloadDialog(self._state.estimator, self, self._state.layout, month)
        if dialog.ask():
            self._state.edit("Change the workload", dialog.edited)

    def _list(self, assumptions: Sequence[Assumption]) -> None:
        lines = (
            f"{'Not assumed' if each.dismissed else 'Assumed'}: {words(each.remark)}"
            for each in assumptions[:_MOST_IN_TIP]
        )
        self.assumptions.setText(f"{figures.plural(len(assumptions), 'assumption')}…")
        self.assumptions.setToolTip(tooltip("\n".join(lines)))
        self.assumptions.setVisible(bool(assumptions))

    def _show_all(self) -> None:
        if self._state.inspection and (dialog := AssumptionsDialog(self, self._state.inspection)).ask():
            self._state.edit("Change assumptions", dialog.edited)


def _average(replayed: "WorkloadCost") -> Usage:
    usage = replayed.usage
    whole, read, written = (round((tokens or 0) / replayed.calls) for tokens in (usage.input, usage.read, usage.write))
    return Usage(whole, read, written)


def _workload_words(layout: Layout, workload: Workload) -> str:
    if workload.calls:
        is_short = is_short_log(workload.log_seconds)
        return f"The month is extrapolated from {workload.log or 'the calls'}." if is_short else learned_from(layout)
    calls, users = figures.plural(round(workload.calls_per_day), "call"), figures.plural(workload.users, "user")
    basis = "As in the log:" if workload.log_seconds else "Priced on" if layout.workload else "Assumed:"
    return f"{basis} {calls} a day from {users}."


def _scope_words(workload: Workload, is_text_only: bool) -> str:
    """Says why Traffic may show another sum for the same program."""
    if is_text_only:
        return ONLY_THE_TEMPLATE
    if workload.calls:
        return "The calls are simulated here, so Traffic's sum may differ a little."
    return "The month includes the replies." if workload.reply_tokens else "This prices the input, not the replies."


class AssumptionsDialog(Dialog):
    def __init__(self, parent: QWidget, inspection: Inspection) -> None:
        super().__init__(
            parent, "What the next call assumes", "Untick whatever is not true of your program.", width=620
        )
        self._assumptions = inspection.assumptions
        self.list = QListWidget()
        self.list.setAccessibleName("Assumptions")
        for assumption in self._assumptions:
            item = QListWidgetItem(words(assumption.remark), self.list)
            item.setSizeHint(QSize(1, _ROW_HEIGHT))
            item.setToolTip(tooltip(item.text()))
            item.setCheckState(Qt.CheckState.Unchecked if assumption.dismissed else Qt.CheckState.Checked)
        self.body.addWidget(self.list)

    def edited(self, layout: Layout) -> Layout:
        for position, assumption in enumerate(self._assumptions):
            holds = self.list.item(position).checkState() is Qt.CheckState.Checked
            if holds == assumption.dismissed:
                layout = (restore if holds else dismiss)(layout, assumption.key)
        return layout
