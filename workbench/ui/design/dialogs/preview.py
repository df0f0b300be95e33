"""A dialog that works an edit out off the UI thread, shows what it would do, and applies it as one undo step."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtGui import QTextBlockFormat, QTextCursor
from PySide6.QtWidgets import QTextEdit, QWidget

from workbench.core.layout import Layout
from workbench.ui.document import Document
from workbench.ui.tasks import Runner
from workbench.ui.widgets import Dialog, Label, Tone

_Result = TypeVar("_Result")
_GAP = 10


class _Lines(QTextEdit):
    """Text and not a list, whose rows cut short what they fail to measure."""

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
    def __init__(self, parent: QWidget, document: Document, title: str, text: str, accept: str) -> None:
        super().__init__(parent, title, text, accept, width=620)
        self.before = document.layout
        self.after: Layout | None = None
        self.verdict = Label(kind="strong", wrap=True)
        self.lines = _Lines()
        self.body.addWidget(self.verdict)
        self.body.addWidget(self.lines, 1)
        self._document, self._label = document, accept
        self._runner = Runner(self)

    def work_out(self, work: Callable[[], _Result], done: Callable[[_Result], object]) -> None:
        self.offer(None, "Working it out…", tone="muted")
        self._runner.start(lambda _: work(), done, lambda error: self.offer(None, str(error), tone="danger"))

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
