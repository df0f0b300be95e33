"""What the menus do. Dialogs and the modules behind them are imported when asked for, to keep start-up short."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence, QUndoStack
from PySide6.QtWidgets import QApplication, QMenu

from workbench.ui.document import Document
from workbench.ui.widgets import choose_files, show_message, show_text

if TYPE_CHECKING:
    from workbench.ui.shell.window import MainWindow


class Commands:
    def __init__(self, window: "MainWindow") -> None:
        self._window = window
        self._workspace = window.workspace

    def new_layout(self) -> None:
        from workbench.ui.shell.new_layout import new_layout

        current = self._workspace.current
        layout = new_layout(self._workspace.settings, current.layout if current else None)
        self._workspace.show_design(self._workspace.add(layout, "Untitled"))

    def open_files(self) -> None:
        recent = self._workspace.settings.recent_files
        folder = recent[0].parent if recent else Path.cwd()
        self._window.open_paths(choose_files(self._window, "Open requests, layouts or logs", folder))

    def paste(self) -> None:
        self._window.open_data(QApplication.clipboard().mimeData())

    def duplicate(self, document: Document) -> None:
        copy = self._workspace.add(document.layout, f"{document.title} copy", unsaved=document.modified)
        self._workspace.show_design(copy)

    def save(self, current: Document) -> None:
        self._window.saver.save(self._to_save(current))

    def save_as(self, current: Document) -> None:
        self._window.saver.save_as(self._to_save(current))

    def _to_save(self, current: Document) -> Document:
        """A view can also show what is not open, such as a call from a log."""
        edited = self._window.edited_document()
        return edited if edited in self._workspace.documents else current

    def undo_stack(self) -> QUndoStack | None:
        document = self._window.edited_document()
        return document.undo_stack if document else None

    def undo(self) -> None:
        if (stack := self.undo_stack()) and stack.canUndo():
            self._workspace.set_status(f"Undone: {stack.undoText()}")
            stack.undo()

    def redo(self) -> None:
        if (stack := self.undo_stack()) and stack.canRedo():
            self._workspace.set_status(f"Redone: {stack.redoText()}")
            stack.redo()

    def step_from(self, step: int, document: Document) -> None:
        documents = self._workspace.documents
        self._window.choose_document(documents[(documents.index(document) + step) % len(documents)])

    def toggle_focus(self) -> None:
        sidebar = self._window.sidebar.list
        if not sidebar.hasFocus():
            sidebar.setFocus()
        elif self._window.front:
            self._window.front.take_focus()

    def set_theme(self, choice: str) -> None:
        from workbench.ui.shell.settings_dialog import set_theme

        set_theme(self._workspace.settings, choice)

    def edit_settings(self) -> None:
        from workbench.ui.shell.settings_dialog import SettingsDialog

        SettingsDialog(self._window, self._workspace.settings).ask()

    def count_exactly(self, document: Document) -> None:
        from workbench.ui.probe.count import count_exactly

        count_exactly(self._window, self._workspace, document)

    def manage_endpoints(self) -> None:
        from workbench.ui.probe.endpoints import manage_endpoints

        manage_endpoints(self._window)

    def manage_caches(self) -> None:
        from workbench.ui.probe.gemini_caches import manage_caches

        manage_caches(self._window, self._workspace)

    def list_shortcuts(self) -> None:
        sections = []
        for menu in self._window.menuBar().actions():
            if lines := list(_shortcut_lines(menu)):
                sections.append("\n".join([menu.iconText(), *lines]))
        note = "Each view adds a menu of its own while it is in front."
        show_text(self._window, "Keyboard shortcuts", "\n\n".join(sections), note)

    def about(self) -> None:
        from importlib.metadata import version

        text = (
            "See how much of a request the provider reads from its prompt cache, and which byte is to blame.\n\n"
            "Built with Qt for Python, which is used under the GNU LGPL, version 3."
        )
        show_message(self._window, f"Prompt Workbench {version('prompt-workbench')}", text)


def _shortcut_lines(action: QAction) -> Iterator[str]:
    if isinstance(menu := action.menu(), QMenu):
        for each in menu.actions():
            yield from _shortcut_lines(each)
    elif keys := action.shortcut().toString(QKeySequence.SequenceFormat.NativeText):
        yield f"  {keys:<18}{action.iconText()}"
