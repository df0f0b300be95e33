"""This dialog writes an edited layout back into its template or source file, after showing the file's own diff."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QWidget

from workbench.cache.estimator import Estimator
from workbench.core.errors import WorkbenchError
from workbench.core.figures import plural, sentence
from workbench.core.layout import Layout
from workbench.files.stamp import stamp_of
from workbench.files.templates.origin import TemplateOrigin
from workbench.files.templates.patching import Patch, Step, patch
from workbench.files.templates.repair import apply_to_file, changed_lines
from workbench.report.preview import DiffLine
from workbench.ui.design.dialogs.text_diff import TextDiff
from workbench.ui.document import Document
from workbench.ui.tasks import Runner
from workbench.ui.theme import mono_font
from workbench.ui.widgets.containers import Callout, column, row
from workbench.ui.widgets.controls import Button
from workbench.ui.widgets.dialogs import Dialog
from workbench.ui.widgets.text import Label, Tone
from workbench.ui.workspace import Workspace

_PROMISE = "Only these lines change, and the old file is kept beside it."
_CODE_HEIGHT = 130


class ApplyDialog(Dialog):
    """It stays open after the write only if a step remains, since the user may still need that step's code."""

    def __init__(self, workspace: Workspace, parent: QWidget, document: Document) -> None:
        assert document.template
        assert document.path
        # A syllable that an input method is still composing belongs to the text.
        QGuiApplication.inputMethod().commit()
        super().__init__(parent, f"Apply to {document.path.name}", _PROMISE, "Write the file", width=620)
        self._workspace, self._document, self._path = workspace, document, document.path
        self._origin, self._edited = document.template, document.layout
        self._patch: Patch | None = None
        self.verdict, self.diff, self.steps = Label(kind="strong", wrap=True), TextDiff(), column()
        self.body.addWidget(self.verdict)
        self.body.addWidget(self.diff, 1)
        self.body.addLayout(self.steps)
        self.resize(QSize(820, 640).boundedTo(parent.window().size() * 0.95))
        self._say("Working it out…", "muted")
        self.runner, estimator = Runner(self), workspace.estimator
        self.runner.start(lambda _: _patched(estimator, self._origin, self._edited), self._offer, self._refuse)

    def accept(self) -> None:
        if (patched := self._patch) is None:
            return
        try:
            backup = apply_to_file(self._path, self._origin.file, patched.origin.file)
        except WorkbenchError as error:
            self._say(str(error), "danger")
            return
        document, layout = self._document, _carried_over(self._edited, patched.layout)
        document.template, document.stamp = patched.origin, stamp_of(self._path)
        document.steps = steps = self._steps_after(patched)
        document.apply("Apply to file", layout)
        document.mark_saved(layout)
        written = f"{self._path.name} was written, and the old file is kept as {backup.name}."
        if not steps:
            document.set_notices((written, "Run your program to see what its calls read."))
            super().accept()
            return
        document.set_notices((written, "The prompt is not repaired yet.", *(each.sentence for each in steps)))
        self.message.setText(written)
        self._say(f"The prompt is not repaired yet. {_left(steps)}", "written")
        self.accept_button.hide()
        for button in self.buttons.buttons():
            button.setText("Close")

    def _steps_after(self, patched: Patch) -> tuple[Step, ...]:
        return tuple(dict.fromkeys((*self._document.steps, *patched.steps)))

    def _say(self, verdict: str, tone: Tone, offered: Patch | None = None) -> None:
        self._patch = offered
        self.verdict.setText(verdict)
        self.verdict.set_tone(tone)
        self.accept_button.setEnabled(offered is not None)

    def _offer(self, found: tuple[Patch, Sequence[DiffLine]]) -> None:
        patched, lines = found
        self.diff.show_lines([_in_words(each) for each in lines])
        for step in (steps := self._steps_after(patched)):
            self.steps.addWidget(_step_box(step))
        removed, added = (sum(each.kind == kind for each in lines) for kind in "-+")
        verdict = (
            f"The file gains {plural(added, 'line')} and loses {removed:,}." if lines else "The file does not change."
        )
        if steps:
            verdict += f" That alone does not repair the prompt. {_left(steps)}"
        self._say(verdict, "written" if steps else "text", patched if lines else None)
        self.accept_button.setFocus()

    def _refuse(self, error: WorkbenchError) -> None:
        """Shows the change to the prompt's text, which the user can still make by hand."""
        from workbench.report.preview import preview

        self.message.setText("The file is left as it is. You can make this change to the prompt by hand.")
        self._say(sentence(error), "danger")
        self.diff.show_lines(preview(self._document.saved_layout or self._edited, self._edited))


def show_steps(parent: QWidget, document: Document) -> None:
    text = "The file was patched, but the prompt is not repaired until this is done."
    dialog = Dialog(parent, "Left for you to do", text, "Close", cancel=None, width=760)
    for step in document.steps:
        dialog.body.addWidget(_step_box(step))

    def forget() -> None:
        document.steps = ()
        document.set_notices(())
        dialog.accept()

    dialog.add_button(Button("I have done this", forget))
    dialog.ask()


def _in_words(line: DiffLine) -> DiffLine:
    hunk = re.search(r"-(\d+)", line.text) if line.kind == "@" else None
    return line._replace(text=f"From line {hunk[1]}") if hunk else line


def _patched(estimator: Estimator, origin: TemplateOrigin, edited: Layout) -> tuple[Patch, Sequence[DiffLine]]:
    """A file that names no model is patched for the one that the user chose in the window."""
    if origin.prompt.call is None and origin.prompt.model is None:
        request = edited.request
        chosen = replace(origin.overrides, model=request.model_id, provider=request.provider, dialect=request.dialect)
        origin = replace(origin, overrides=chosen)
    patched = patch(estimator, origin, edited)
    return patched, changed_lines(origin.file, patched.origin.file)


def _carried_over(edited: Layout, patched: Layout) -> Layout:
    """Keeps what the user said about the prompt, which no template holds."""
    own = {each.name: each for each in edited.variables}
    variables = tuple(own.get(each.name, each) for each in patched.variables)
    kept = replace(patched, variables=variables, samples=edited.samples, dismissed=edited.dismissed)
    return replace(kept, grows=edited.grows, workload=edited.workload)


def _left(steps: Sequence[Step]) -> str:
    return f"{plural(len(steps), 'step')} {'are' if steps[1:] else 'is'} left for you, below."


def _step_box(step: Step) -> Callout:
    said = Label(step.sentence, wrap=True, selectable=True)
    if not step.code:
        return Callout(said, tone="written")
    code = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
    code.setAccessibleName("The code for this step")
    code.setFont(mono_font())
    code.setPlainText(step.code)
    code.setFixedHeight(_CODE_HEIGHT)
    copy = Button("Copy the code", partial(QApplication.clipboard().setText, step.code))
    copy.clicked.connect(lambda: copy.setText("Copied"))
    return Callout(row(said, copy, grow=said), code, tone="written")
