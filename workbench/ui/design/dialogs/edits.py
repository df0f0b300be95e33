"""These dialogs show what an edit of the whole layout would do before they apply it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from PySide6.QtCore import QSize
from PySide6.QtGui import QTextBlockFormat, QTextCursor
from PySide6.QtWidgets import QFormLayout, QTextEdit, QWidget

from workbench.cache.estimator import Estimator
from workbench.core import figures
from workbench.core.layout import Layout
from workbench.core.remark import Remark
from workbench.dialects.registry import dialect_named
from workbench.layout.convert import Conversion, convert
from workbench.layout.findings import Finding, Fix, tidy_ups
from workbench.layout.inspection import Inspection
from workbench.layout.optimise import changes_role, optimise
from workbench.layout.workload import WorkloadCost
from workbench.report.preview import DiffLine, preview
from workbench.report.sentences import words
from workbench.ui.design.dialogs.text_diff import TextDiff
from workbench.ui.design.pickers import ModelBox, provider_box
from workbench.ui.document import Document
from workbench.ui.tasks import Job, Runner
from workbench.ui.widgets.containers import StatTile, clear, row
from workbench.ui.widgets.controls import Button, ComboBox, Segmented
from workbench.ui.widgets.dialogs import Dialog
from workbench.ui.widgets.text import Label, Tone
from workbench.ui.widgets.token_bar import TokenBar

_Result = TypeVar("_Result")
_GAP = 6
_STEPS_HEIGHT = 110
_PROMISE = "Whole passages are moved, and no text is dropped or reworded. Pinned blocks stay where they are."
_REWORDS = "This rewords the prompt: a name stands where the value did, and the value comes once at the end."
_WARNING = "Each of these changes what the model reads, so make the same change in your code. Each is one undo step."
_NOTHING_TO_TIDY = "Nothing to tidy: clocks, tool order, line ends, trailing spaces and Unicode were checked."


class _ChangeList(QTextEdit):
    """This is a text box because the rows of a Qt list cut off wrapped text that they fail to measure."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("What would change")
        self.setReadOnly(True)
        self.setTabChangesFocus(True)

    def show_lines(self, lines: Sequence[str]) -> None:
        self.setPlainText("\n".join(lines))
        spaced, cursor = QTextBlockFormat(), QTextCursor(self.document())
        spaced.setBottomMargin(_GAP)
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.mergeBlockFormat(spaced)


class PreviewDialog(Dialog):
    """Works an edit out off the UI thread, shows what it would do, and applies it as one undo step."""

    def __init__(self, parent: QWidget, document: Document, title: str, text: str, accept: str) -> None:
        super().__init__(parent, title, text, accept, width=620)
        self.before = document.layout
        self.after: Layout | None = None
        self.verdict = Label(kind="strong", wrap=True)
        self.lines = _ChangeList()
        self.body.addWidget(self.verdict)
        self.body.addWidget(self.lines, 1)
        self._document, self._label = document, accept
        self._runner = Runner(self)

    def work_out(self, work: Callable[[Job], _Result], done: Callable[[_Result], object]) -> None:
        self.offer(None, "Working it out…", tone="muted")
        self._runner.start(work, done, lambda error: self.offer(None, str(error), tone="danger"))

    def offer(self, after: Layout | None, verdict: str, lines: Sequence[str] = (), tone: Tone = "text") -> None:
        self._runner.cancel()
        self.after = after
        self.verdict.setText(verdict)
        self.verdict.set_tone(tone)
        self.lines.show_lines(lines)
        self.accept_button.setEnabled(after is not None)

    def run(self) -> None:
        accepted = self.ask()
        self._runner.cancel()
        # A file that changes on disk can replace the layout while the dialog is open.
        if accepted and self.after and self._document.layout is self.before:
            self._document.apply(self._label, self.after)


class _Repair(NamedTuple):
    layout: Layout
    changes: Sequence[Remark]
    notes: Sequence[Remark]
    before: WorkloadCost
    after: WorkloadCost
    diff: Sequence[DiffLine]


class RepairDialog(PreviewDialog):
    """Shows a repair as a diff of the text, with what the workload costs before and after it."""

    def __init__(self, parent: QWidget, document: Document, title: str, accept: str) -> None:
        super().__init__(parent, document, title, _PROMISE, accept)
        self.now, self.then, self.diff = _CostTile("Now"), _CostTile("Afterwards"), TextDiff()
        self.lines.setMaximumHeight(_STEPS_HEIGHT)
        self.body.insertLayout(0, row(self.now, self.then))
        self.body.addWidget(self.diff, 3)
        self.resize(QSize(820, 680).boundedTo(parent.window().size() * 0.95))

    def show_repair(self, repair: _Repair) -> None:
        before, after = repair.before, repair.after
        self.now.show_cost(before)
        self.then.show_cost(after)
        self.diff.show_lines(repair.diff)
        lines = [
            f"{number}. {'Changes a role: ' if changes_role(change) else ''}{words(change)}"
            for number, change in enumerate(repair.changes, 1)
        ]
        lines += [f"Note: {words(note)}" for note in repair.notes]
        if repair.layout is self.before:
            self.offer(None, "No rearrangement would make these calls cheaper.", lines)
            return
        saved = 0 if before.per_month is None or after.per_month is None else before.per_month - after.per_month
        saving = f", saving {figures.per_month(saved)}" if saved > 0 else ""
        described = "calls at the log's pace" if after.workload.log_seconds else "the assumed calls"
        calls = f"the log's {figures.plural(after.calls, 'call')}" if after.from_log else described
        verdict = f"{figures.plural(max(1, len(repair.changes)), 'change')}{saving}, replayed on {calls}"
        self.offer(repair.layout, verdict, lines, "read")
        self.accept_button.setFocus()


class OptimiseDialog(RepairDialog):
    def __init__(self, estimator: Estimator, parent: QWidget, document: Document) -> None:
        super().__init__(parent, document, "Optimise layout", "Optimise")
        before = self.before

        def work(job: Job) -> _Repair:
            best = optimise(estimator, before, progress=lambda *_: job.check())
            after = best.layout if best.changes else before
            return _Repair(after, best.changes, best.notes, best.cost_before, best.cost_after, preview(before, after))

        self.work_out(work, self.show_repair)


class FixDialog(RepairDialog):
    def __init__(
        self, inspection: Inspection, parent: QWidget, document: Document, finding: Finding, other: bool
    ) -> None:
        super().__init__(parent, document, words(finding.problem), "Apply")
        self._inspection, self._fixes = inspection, (finding.fix, finding.other_fix)
        self.choice = Segmented("Fix", ("Move whole passages", "Refer to it by name"))
        self.choice.set_index(int(other))
        self.choice.changed.connect(self._choose)
        self.body.insertLayout(0, row(self.choice, None))
        self.choice.setVisible(all(self._fixes))
        self._choose()

    def _choose(self) -> None:
        before, fix = self.before, self._fixes[self.choice.index]
        assert fix
        self._label = words(fix.label)
        self.message.setText(_REWORDS if self.choice.index else f"{self._label}.")

        def work(job: Job) -> _Repair:
            now, then = self._inspection.replayed, self._inspection.replayed_as(fix.layout)
            return _Repair(fix.layout, fix.changes or (fix.label,), (), now, then, preview(before, fix.layout))

        self.work_out(work, self.show_repair)


class _CostTile(StatTile):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._name = name
        self._bar = TokenBar(legend=False)
        self.body.addSpacing(4)
        self.body.addWidget(self._bar)

    def show_cost(self, cost: WorkloadCost) -> None:
        if cost.rejected:
            self.set_value("Rejected", "danger")
            return
        self.caption.setText(f"{self._name}: reads {figures.percent(cost.hit_rate or 0)} from the cache")
        self.set_value("Price unknown" if cost.per_month is None else figures.per_month(cost.per_month))
        self._bar.set_usage(cost.usage)


class ConvertDialog(PreviewDialog):
    def __init__(
        self, estimator: Estimator, parent: QWidget, document: Document, provider: str, model: str | None = None
    ) -> None:
        self._estimator = estimator
        present = f"This is a request in {document.layout.request.dialect.label}. Undo brings it back as it is."
        super().__init__(parent, document, "Convert the layout", present, "Convert")
        self.provider, self.model, self.dialect = provider_box(estimator.providers), ModelBox(), ComboBox("API format")
        form = QFormLayout()
        for box in (self.provider, self.model, self.dialect):
            form.addRow(box.accessibleName(), box)
        self.body.insertLayout(0, form)
        self.provider.setCurrentIndex(self.provider.findData(provider))
        self._offer_models()
        if model:
            self.model.setCurrentText(model)
        self.provider.currentIndexChanged.connect(self._offer_models)
        self.model.currentTextChanged.connect(self._convert)
        self.dialect.currentIndexChanged.connect(self._convert)
        self._convert()

    def _offer_models(self) -> None:
        provider, present = self._estimator.providers[self.provider.currentData()], self.before.request.model_id
        self.dialect.clear()
        self.dialect.addItem("Keep it if the provider takes it", None)
        for dialect in provider.dialects:
            self.dialect.addItem(dialect.label, str(dialect))
        self.model.offer(provider)
        if present and (present in provider.models or not provider.models):
            self.model.setCurrentText(present)

    def _convert(self) -> None:
        model, dialect = self.model.currentText().strip(), self.dialect.currentData()
        if not model:
            self.offer(None, "Name a model.", tone="muted")
            return
        chosen = dialect_named(dialect) if dialect else None
        provider = self.provider.currentData()
        self.work_out(lambda job: convert(self._estimator, self.before, provider, model, chosen), self._show)

    def _show(self, conversion: Conversion) -> None:
        target, losses = conversion.layout.request.dialect.label, [words(loss) for loss in conversion.losses]
        if losses:
            verdict = f"In {target}, {figures.plural(len(losses), 'thing')} cannot be carried over unchanged:"
            self.offer(conversion.layout, verdict, losses, "written")
        else:
            self.offer(conversion.layout, f"Everything carries over to {target}.", tone="read")


class TidyDialog(Dialog):
    def __init__(self, estimator: Estimator, parent: QWidget, document: Document) -> None:
        super().__init__(parent, "Tidy up", _WARNING, accept="Close", cancel=None, width=520)
        self._estimator = estimator
        self._document = document
        self._runner = Runner(self)
        self.offers: dict[str, Button] = {}
        self.resize(560, 380)
        self._find_fixes()

    def _find_fixes(self) -> None:
        layout = self._document.layout
        self._list(layout, (), if_none="Looking…")
        self._runner.start(lambda _: tidy_ups(self._estimator, layout), partial(self._list, layout))

    def _list(self, layout: Layout, fixes: Sequence[Fix], if_none: str = _NOTHING_TO_TIDY) -> None:
        self.offers = {}
        clear(self.body)
        for fix in fixes:
            button = self.offers[words(fix.label)] = Button("Apply", partial(self._apply, layout, fix))
            button.setAccessibleName(words(fix.label))
            self.body.addLayout(row(Label(words(fix.label)), None, button))
        if not fixes:
            self.body.addWidget(Label(if_none, tone="muted", wrap=True))
        self.body.addStretch()

    def _apply(self, layout: Layout, fix: Fix) -> None:
        if self._document.layout is layout:
            self._document.apply(words(fix.label), fix.layout)
        self._find_fixes()
