"""This strip, under every view, shows the user's program as it runs, and runs it again."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QPlainTextEdit

from workbench.cache.estimator import Estimator
from workbench.core.errors import WorkbenchError
from workbench.core.figures import plural, sentence
from workbench.files.templates.prompt import MARKER
from workbench.probe.capture.running import KEPT_CHARACTERS, RunProgress, RunResult, run_program
from workbench.probe.endpoints import SANDBOX
from workbench.report.source_lines import HOW_TO_POINT_CLIENTS, after_one_call, marker_was_sent
from workbench.ui.source.program_dialog import Program, ProgramDialog
from workbench.ui.tasks import Job, Runner
from workbench.ui.theme import mono_font
from workbench.ui.view import View
from workbench.ui.widgets.containers import column, row
from workbench.ui.widgets.controls import Button
from workbench.ui.widgets.dialogs import confirm
from workbench.ui.widgets.text import ElidedLabel, Label, Tone
from workbench.ui.workspace import Workspace

# The command is not stored, because its arguments may hold a secret.
_FOLDER_SETTING = "program_folder"
_OUTPUT_SHARE = 0.12
"""The output takes this much of the window's height."""


class ProgramPanel(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.program: Program | None = None
        self.runner, self._runs = Runner(self), 0
        self.command, self.state = ElidedLabel(kind="strong"), Label(tone="muted")
        self.advice = Label(tone="written", wrap=True, selectable=True)
        self.output = QPlainTextEdit(readOnly=True, undoRedoEnabled=False, placeholderText="It has printed nothing.")
        self.output.setAccessibleName("The program's output")
        self.output.setFont(mono_font())
        self.fold = Button("", lambda: self._show_output(self.output.isHidden()), flat=True)
        self.change = Button("Change…", self.ask, flat=True)
        self.again, self.stop = Button("Run again", self.run_again), Button("Stop", self._stop)
        self.dismiss = Button("Close", self.hide, flat=True)
        buttons = (self.fold, self.change, self.dismiss, self.again, self.stop)
        top = row(self.command, self.state, None, *buttons)
        self.setLayout(column(top, self.advice, self.output, spacing=4, margins=(18, 6, 16, 6)))
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.runner.busy_changed.connect(self._show_buttons)
        self.hide()

    def ask(self) -> None:
        if self.runner.busy:
            self.workspace.set_status("Stop the program that is running first")
            return
        folder = self.workspace.source_folder or Path(self.workspace.settings.get(_FOLDER_SETTING, "") or Path.cwd())
        dialog = ProgramDialog(self.window(), self.program or Program("", folder))
        if dialog.ask():
            self.program = dialog.program()
            self.workspace.settings.set(_FOLDER_SETTING, str(self.program.folder))
            self.run_again()

    def run_again(self) -> None:
        if (program := self.program) is None or self.runner.busy:
            self.ask()
            return
        self.command.setText(program.command)
        self.output.clear()
        self._say("Starting…")
        self._show_output(True)
        work = partial(_run, self.workspace.estimator, program)
        self.runner.start(work, partial(self._finish, program), self._fail, partial(self._advance, program))
        self.show()

    def may_close(self) -> bool:
        text = "It is stopped, with the processes that it started. The calls so far stay in the log."
        return not self.runner.busy or confirm(self, "Stop the program that is running?", text, "Stop and close")

    def shut_down(self) -> None:
        self.runner.finish()

    def _stop(self) -> None:
        self.stop.setEnabled(False)
        self.runner.ask_to_stop()

    def _show_buttons(self, running: bool) -> None:
        for button in (self.change, self.dismiss, self.again):
            button.setVisible(not running)
        self.stop.setVisible(running)
        self.stop.setEnabled(True)

    def _show_output(self, shown: bool) -> None:
        self.output.setFixedHeight(round(_OUTPUT_SHARE * self.window().height()))
        self.output.setVisible(shown)
        self.fold.setText("Hide output" if shown else "Show output")

    def _say(self, state: str, advice: str = "", tone: Tone = "muted") -> None:
        self.state.setText(state)
        self.state.set_tone(tone)
        self.advice.setText(advice)
        self.advice.setVisible(bool(advice))

    def _advance(self, program: Program, progress: RunProgress) -> None:
        which = f"Run {progress.run} of {program.times}" if program.times > 1 else "Running"
        self._say(f"{which} · {plural(progress.calls, 'call')} so far")
        if progress.output:
            bar, cursor = self.output.verticalScrollBar(), QTextCursor(self.output.document())
            follows = bar.value() == bar.maximum()
            excess = self.output.document().characterCount() - 1 + len(progress.output) - KEPT_CHARACTERS
            cursor.movePosition(QTextCursor.MoveOperation.Right, QTextCursor.MoveMode.KeepAnchor, max(excess, 0))
            cursor.removeSelectedText()
            cursor.movePosition(QTextCursor.MoveOperation.End)
            cursor.insertText(progress.output)
            if follows:
                bar.setValue(bar.maximum())

    def _finish(self, program: Program, result: RunResult) -> None:
        failed = bool(result.status) and not result.stopped
        ending = "Stopped" if result.stopped else f"Failed with status {result.status}" if failed else "Finished"
        advice = list(result.warnings)
        if result.sent_marker:
            advice.append(marker_was_sent(MARKER, "Apply to file"))
        if not result.calls:
            # A client that ignores the base URL fails on the placeholder key, so a failure gets this advice too.
            advice.append(sentence(WorkbenchError(HOW_TO_POINT_CLIENTS)))
        elif result.calls == 1:
            advice.append(after_one_call("Run it twice"))
        calls = plural(result.calls, "call") if result.calls else "no call"
        self._say(f"{ending} · {calls}", " ".join(advice), "danger" if failed or not result.calls else "muted")
        self._show_output(failed or not result.calls)
        if result.calls:
            self.workspace.set_source_folder(program.folder)
            self._runs += 1
            self.workspace.show_traffic([result.log], f"Run {self._runs} of {program.folder.name}")

    def _fail(self, error: WorkbenchError) -> None:
        self._say("Not started", str(error), "danger")
        self._show_output(False)


def _run(estimator: Estimator, program: Program, job: Job) -> RunResult:
    def attend(progress: RunProgress) -> bool:
        job.report(progress)
        return job.stop.is_set()

    return run_program(
        estimator, SANDBOX, program.arguments, program.times, attend, folder=program.folder, detached=True
    )
