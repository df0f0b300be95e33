"""Opens a line of the user's program in this window. No file goes to the system's opener, which might run it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QShowEvent, QTextCursor, QTextFormat
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QTextEdit

from workbench.core.errors import WorkbenchError, errors_in
from workbench.files.importing import open_template
from workbench.files.templates import SUFFIXES, TEXTS
from workbench.files.templates.measuring import measured
from workbench.ui.source.template_lines import place_of, prompt_at
from workbench.ui.theme import mono_font, theme
from workbench.ui.widgets.controls import Button
from workbench.ui.widgets.dialogs import Dialog
from workbench.ui.widgets.text import truncate
from workbench.ui.workspace import OpenResult, Workspace, read_path

_LINES_AROUND = 2000
_LONGEST_LINE = 2000


def open_line(workspace: Workspace, path: Path, line: int, otherwise: Callable[[], object] | None = None) -> None:
    """Shows the line's prompt in Design, measured by the open log.

    A line that is in no prompt is left to `otherwise`, or else shown as text.
    """
    estimator, reports, title = workspace.estimator, workspace.prompts.reports, workspace.prompts.title

    def work() -> OpenResult | None:
        # Code in any other language would be read as one long prompt.
        if path.suffix.lower()[1:] not in (*SUFFIXES, *TEXTS):
            return None
        reading = read_path(estimator, path)
        origin = None if isinstance(reading.result, WorkbenchError) else reading.result.template
        if origin is None or (prompt := prompt_at(origin, line)) is None:
            return None
        origin = replace(origin, name=prompt.name)
        return reading._replace(result=open_template(estimator, measured(origin, reports) or origin))

    def show(reading: OpenResult | None) -> None:
        if reading is None or isinstance(opened := reading.result, WorkbenchError):
            (otherwise or partial(show_file, workspace, path, line))()
            return
        document = workspace.admit(opened, path, reading.stamp)
        if document.layout is not opened.layout and not (document.modified or document.undo_stack.count()):
            document.follow_file("Read again", opened, reading.stamp)
        if document.template and document.template.measured:
            document.measured_by = title
        workspace.settings.add_recent_file(path)
        workspace.show_design(document)
        if document.template and (place := place_of(document.template, document.layout, line)):
            workspace.place_requested.emit(*place)

    workspace.read(work, show)


def show_file(workspace: Workspace, path: Path, line: int) -> None:
    def work() -> str:
        with errors_in(path):
            return path.read_text("utf-8-sig", "replace")

    workspace.read(work, lambda text: FileViewer(path, text, line).ask())


class FileViewer(Dialog):
    def __init__(self, path: Path, text: str, line: int) -> None:
        super().__init__(None, f"{path.name}, line {line}", str(path), accept="Close", cancel=None, width=560)
        lines, first = text.split("\n"), max(1, line - _LINES_AROUND)
        shown, width = lines[first - 1 : line + _LINES_AROUND], len(str(len(lines)))
        self.text = QPlainTextEdit(readOnly=True, lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap)
        self.text.setAccessibleName(self.windowTitle())
        self.text.setFont(mono_font())
        # Qt would start a line at a paragraph separator, where the file has none.
        safe = (truncate(each, _LONGEST_LINE).replace("\u2029", "¶") for each in shown)
        self.text.setPlainText("\n".join(f"{number:>{width}}  {each}" for number, each in enumerate(safe, first)))
        if (block := self.text.document().findBlockByNumber(line - first)).isValid():
            mark = QTextEdit.ExtraSelection()
            mark.cursor = QTextCursor(block)
            mark.format.setBackground(theme().accent_soft)
            mark.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
            self.text.setExtraSelections([mark])
            self.text.setTextCursor(mark.cursor)
        self.body.addWidget(self.text)
        self.add_button(Button("Copy the path and line", lambda: QApplication.clipboard().setText(f"{path}:{line}")))
        self.resize(QSize(860, 600).boundedTo(self.screen().availableSize()))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.text.centerCursor()
