"""Edits a value as JSON. Text that is not valid yet is kept as a draft and changes nothing."""

from collections.abc import Callable, Hashable

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QWidget

from workbench.core.errors import WorkbenchError
from workbench.core.tree import Json
from workbench.files.json_text import check_depth, dump_json, parse_json
from workbench.ui.design.editor.editor import Editor
from workbench.ui.design.editor.page import Edit
from workbench.ui.design.editor.syntax import Language
from workbench.ui.widgets import Button, Label, column, row


class JsonEditor(QWidget):
    def __init__(self, commit: Callable[[Json], None]) -> None:
        """`commit` raises `WorkbenchError` for a value that it cannot take."""
        super().__init__()
        self.drafts: dict[Hashable, tuple[str, str]] = {}
        """The text and what is wrong with it, by what it is a draft of."""
        self._commit = commit
        self._key: Hashable = None
        self._value: Json = None
        self._valid_text = ""
        self._committing = False
        self._undone: tuple[str, str] | None = None
        self.editor = Editor("JSON")
        self.editor.highlighter.language = Language.JSON
        self.editor.area.edited.connect(self._edited)
        self.editor.area.installEventFilter(self)
        self.problem = Label(kind="small", tone="danger", wrap=True)
        self._notice = QWidget()
        notice = row(self.problem, Button("Discard", self.discard, flat=True))
        notice.setStretch(0, 1)
        self._notice.setLayout(notice)
        self.setLayout(column(self.editor, self._notice, spacing=4))
        self.setFocusProxy(self.editor)

    def show_value(self, key: Hashable, value: Json) -> None:
        same_subject = key == self._key
        if self._committing or (same_subject and value is self._value):
            self._value = value
            return
        self._key, self._value, self._valid_text, self._undone = key, value, dump_json(value, 2), None
        text = self.drafts[key][0] if key in self.drafts else self._valid_text
        (self.editor.area.follow if same_subject else self.editor.area.load)(text)
        self._show_problem()

    def discard(self) -> None:
        self._undone = self.drafts.pop(self._key, None)
        self.editor.area.follow(self._valid_text)
        self._show_problem()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A draft is not in the document's history, so Undo and Redo act on it first."""
        if not isinstance(event, QKeyEvent) or event.type() is QEvent.Type.KeyRelease:
            return False
        undoes = event.matches(QKeySequence.StandardKey.Undo) and self._key in self.drafts
        redoes = event.matches(QKeySequence.StandardKey.Redo) and self._undone is not None
        if event.type() is QEvent.Type.KeyPress and undoes:
            self.discard()
        elif event.type() is QEvent.Type.KeyPress and redoes and self._undone:
            self._try(self._undone[0])
        if undoes or redoes:
            event.accept()
        return undoes or redoes

    def _edited(self, edit: Edit) -> None:
        self._try(edit.applied(self.editor.area.text))

    def _try(self, text: str) -> None:
        self.editor.area.follow(text)
        self._committing, self._undone = True, None
        try:
            value = parse_json(text)
            check_depth(value)
            self._commit(value)
        except WorkbenchError as error:
            self.drafts[self._key] = (text, str(error))
        else:
            self._valid_text = text
            self.drafts.pop(self._key, None)
        finally:
            self._committing = False
        self._show_problem()

    def _show_problem(self) -> None:
        draft = self.drafts.get(self._key)
        self.problem.setText(f"Not applied yet: {draft[1]}." if draft else "")
        self._notice.setVisible(draft is not None)
