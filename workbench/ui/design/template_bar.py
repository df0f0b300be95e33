"""This bar stands above a prompt that came from a template or a source file."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QCheckBox, QWidget

from workbench.ui.design.state import DesignState
from workbench.ui.document import Document
from workbench.ui.widgets.containers import row
from workbench.ui.widgets.controls import Button, action
from workbench.ui.widgets.dialogs import confirm, show_message
from workbench.ui.widgets.text import ElidedLabel, tooltip

if TYPE_CHECKING:
    from workbench.files.importing import Opened


class TemplateBar(QWidget):
    def __init__(self, state: DesignState) -> None:
        super().__init__()
        self._state, self._workspace = state, state.workspace
        self.apply = action(self, "App&ly to file…", self._apply, "Ctrl+Shift+A")
        self.place = ElidedLabel(tone="muted")
        self.literal = QCheckBox("Read literally")
        self.literal.setToolTip(tooltip("Treats braces as plain text, and not as placeholders."))
        self.literal.clicked.connect(self._read_literally)
        tip = "The open log's calls replace the guesses about how often each placeholder changes, and name the model."
        self.measure = Button("Use the log", self._measure, flat=True, tip=tip)
        self.apply_button = Button(
            "Apply to file…",
            self.apply.trigger,
            primary=True,
            tip="Shows a diff, and then writes your changes to the file",
        )
        self.steps = Button("Not repaired yet…", self._show_steps, flat=True, tip="See what is left for you to do")
        self.steps.setProperty("tone", "written")
        controls = (self.steps, self.measure, self.literal, self.apply_button)
        self.setLayout(row(self.place, None, *controls, margins=(0, 0, 0, 4)))
        for signal in (state.changed, self._workspace.state_changed, self._workspace.prompts.changed):
            signal.connect(self._refresh)

    def _refresh(self) -> None:
        document = self._state.document
        origin = document.template if document else None
        self.setVisible(origin is not None)
        self.apply.setEnabled(origin is not None)
        if document and document.path and origin:
            self.place.setText(f"From {document.path.name}" + f", line {origin.prompt.line}" * (origin.prompt.line > 1))
            self.literal.setChecked(origin.overrides.literal)
            self.literal.setVisible(bool(origin.overrides.literal or document.layout.variables))
            self.steps.setVisible(bool(document.steps))
            log = self._workspace.prompts
            is_measured = origin.measured and document.measured_by == log.title
            self.measure.setVisible(bool(log.reports and document.layout.variables and not is_measured))
            self.apply_button.setEnabled(document.modified)

    def _apply(self) -> None:
        from workbench.ui.design.dialogs.apply import ApplyDialog

        if self._state.document:
            ApplyDialog(self._workspace, self, self._state.document).ask()

    def _show_steps(self) -> None:
        from workbench.ui.design.dialogs.apply import show_steps

        if self._state.document:
            show_steps(self, self._state.document)

    def _read_literally(self, literal: bool) -> None:
        from workbench.ui.shell.watcher import reload

        document, text = self._state.document, "The file is read again, and the changes that you made here are lost."
        if document and (not document.modified or confirm(self, "Read the file again?", text, "Read it again")):
            reload(self._workspace, document, literal=literal)
        self._refresh()

    def _measure(self) -> None:
        document, estimator, reports = self._state.document, self._state.estimator, self._workspace.prompts.reports
        if document is None or (origin := document.template) is None:
            return

        def work() -> "Opened | None":
            from workbench.files.importing import open_template
            from workbench.files.templates.measuring import measured

            found = measured(origin, reports)
            return open_template(estimator, found) if found else None

        self._workspace.read(work, partial(self._take_measured, document))

    def _take_measured(self, document: Document, opened: "Opened | None") -> None:
        if opened is None or opened.template is None:
            text = f"No call in {self._workspace.prompts.title} has its text. If it has changed since, run it again."
            show_message(self, "The log does not show this prompt", text)
        elif document.template and document.template.file is opened.template.file:
            label, seen = "Measure with the log", {each.name: each for each in opened.template.measured}
            document.measured_by = self._workspace.prompts.title
            if document.modified:
                document.template, layout = opened.template, document.layout
                variables = tuple(seen.get(each.name, each) for each in layout.variables)
                workload = layout.workload or opened.layout.workload
                document.apply(label, replace(layout, variables=variables, workload=workload))
            else:
                document.follow_file(label, opened, document.stamp)
            self._workspace.set_status(f"Measured: {', '.join(seen) or 'none of its placeholders'}")
