"""These widgets edit a block, either as text or as JSON."""

from collections.abc import Callable, Hashable, Sequence

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu, QSizePolicy, QWidget

from workbench.core import figures
from workbench.core.errors import WorkbenchError
from workbench.core.tree import Json
from workbench.files.json_text import check_depth, dump_json, parse_json
from workbench.ui.design.editor.area import TextArea
from workbench.ui.design.editor.highlighter import Highlighter
from workbench.ui.widgets.containers import as_widget, column, row
from workbench.ui.widgets.controls import Button
from workbench.ui.widgets.text import ElidedLabel, Label


def json_text(value: Json) -> str:
    return dump_json(value, 2)


class Editor(QWidget):
    def __init__(self, accessible_name: str, commands: Sequence[QAction] = ()) -> None:
        super().__init__()
        self.area = TextArea()
        self.area.setAccessibleName(accessible_name)
        self.area.setMinimumHeight(104)
        self.area.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.area.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.area.customContextMenuRequested.connect(self._show_menu)
        self.area.page_changed.connect(self._show_place)
        self.highlighter = Highlighter(self.area)
        self.place = ElidedLabel(kind="small", tone="muted")
        self.earlier = Button("‹", lambda: self.area.turn_by(-1), tip="Earlier part")
        self.later = Button("›", lambda: self.area.turn_by(1), tip="Later part")
        self._pager = as_widget(row(self.place, None, self.earlier, self.later, spacing=4))
        self._commands = commands
        self.setLayout(column(self.area, self._pager, spacing=4, grow=self.area))
        self.setFocusProxy(self.area)
        self._pager.hide()

    def _show_place(self) -> None:
        page, size = self.area.page, len(self.area.text)
        self._pager.setVisible(len(page.stored) < size)
        self.place.setText(f"Characters {page.start + 1:,} to {page.end:,} of {figures.count(size)}")
        self.earlier.setEnabled(page.start > 0)
        self.later.setEnabled(page.end < size)

    def _show_menu(self, point: QPoint) -> None:
        area, menu = self.area, QMenu(self)
        selected, writable = area.textCursor().hasSelection(), not area.isReadOnly()
        menu.addActions(self._commands)
        menu.addSeparator()
        menu.addAction("Cut", area.cut).setEnabled(selected and writable)
        menu.addAction("Copy", area.copy).setEnabled(selected)
        menu.addAction("Paste", area.paste).setEnabled(writable)
        menu.addAction("Copy the whole text", lambda: QApplication.clipboard().setText(area.text))
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.popup(area.viewport().mapToGlobal(point))


class JsonEditor(QWidget):
    def __init__(self, commit: Callable[[Json], None], commands: Sequence[QAction] = ()) -> None:
        """`commit` raises `WorkbenchError` for a value that it cannot take."""
        super().__init__()
        self.drafts: dict[Hashable, tuple[str, str]] = {}
        """This maps each block to its invalid text and what is wrong with that text."""
        self._commit = commit
        self._key: Hashable = None
        self._value: Json = None
        self._valid_text = ""
        self._committing = False
        self._undone: tuple[str, str] | None = None
        self.editor = Editor("JSON", commands)
        self.editor.highlighter.language = "json"
        self.editor.area.edited.connect(lambda edit: self._try(edit.applied(self.editor.area.text)))
        self.editor.area.installEventFilter(self)
        self.problem = Label(kind="small", tone="danger", wrap=True)
        self._notice = as_widget(row(self.problem, Button("Discard", self.discard, flat=True), grow=self.problem))
        self.setLayout(column(self.editor, self._notice, spacing=4))
        self.setFocusProxy(self.editor)

    def show_value(self, key: Hashable, value: Json) -> None:
        same_subject = key == self._key
        if self._committing or (same_subject and value is self._value):
            self._value = value
            return
        self._key, self._value, self._valid_text, self._undone = key, value, json_text(value), None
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
