"""This module builds the menus and carries out their commands.

Dialogs are imported when they are asked for, to keep start-up short.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QPoint
from PySide6.QtGui import QAction, QActionGroup, QKeySequence, QUndoStack
from PySide6.QtWidgets import QApplication, QMenu

from workbench.files.examples import examples
from workbench.files.settings import THEMES
from workbench.ui.document import Document
from workbench.ui.shell.bars import PROBE_KEYS
from workbench.ui.shell.settings_dialog import SettingsDialog, set_theme
from workbench.ui.shell.window import VIEW_NAMES, MainWindow
from workbench.ui.source.links import choose_source_folder
from workbench.ui.widgets.controls import action, fill_menu
from workbench.ui.widgets.dialogs import choose_files, show_message, show_text
from workbench.ui.widgets.text import menu_text

_Key = QKeySequence.StandardKey
# The other menus have taken the access keys F, E, V, T and H.
_VIEW_MENUS = {"design": "&Design", "compare": "&Compare", "probe": "&Probe", "traffic": "T&raffic"}


class Menus(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._workspace = window.workspace
        self._needing_document: list[QAction] = []
        self._view_menus: dict[str, QMenu] = {}
        self.openers = self._make_openers()
        self._add_file_menu()
        self._add_edit_menu()
        self._add_view_menu()
        self._tools = self._add_tools_menu()
        self._add_help_menu()
        window.subject_changed.connect(self._enable)
        window.sidebar.set_openers(self.openers)
        window.sidebar.menu_requested.connect(self.show_for_document)
        window.view_built.connect(self._add_menu_of_view)
        window.view_changed.connect(self._show_view_menu)
        self._enable()

    def _add_menu_of_view(self, name: str) -> None:
        if actions := self._window.views[name].menu_actions():
            menu = self._view_menus[name] = fill_menu(QMenu(_VIEW_MENUS[name], self._window), actions)
            menu.setToolTipsVisible(True)

    def show_for_document(self, document: Document, point: QPoint) -> None:
        menu, workspace, current = QMenu(self._window), self._workspace, self._workspace.current
        if current and current is not document:
            menu.addAction(
                f"Compare with {menu_text(current.title)}", lambda: workspace.show_compare(document, current)
            )
        menu.addAction("Probe", lambda: workspace.show_probe(document))
        menu.addSeparator()
        menu.addAction("Save", lambda: self._window.saver.save(document))
        menu.addAction("Duplicate", lambda: self._duplicate(document))
        menu.addAction("Close", lambda: self._window.close_document(document))
        menu.aboutToHide.connect(menu.deleteLater)
        menu.popup(point)

    def _make_openers(self) -> list[QAction]:
        """Returns the actions that open a document, which the sidebar also shows."""
        paste = action(self._window, "&Paste a request", self._paste)
        paste.setShortcuts([*QKeySequence.keyBindings(_Key.Paste), QKeySequence("Ctrl+Shift+V")])
        return [
            action(self._window, "R&un a program…", self._workspace.run_requested.emit, "Ctrl+Shift+R"),
            paste,
            action(self._window, "&Open a file…", self._open_files, _Key.Open),
            action(self._window, "&New layout", self._new_layout, _Key.New),
        ]

    def _add_file_menu(self) -> None:
        window, (run, paste, open_file, new) = self._window, self.openers
        self._recent = QMenu("Open &recent", window)
        self._recent.aboutToShow.connect(self._fill_recent)
        samples = QMenu("Open an &example", window)
        for example in examples():
            samples.addAction(action(window, menu_text(example.title), partial(self._workspace.open_example, example)))
        settings = action(
            window,
            "Se&ttings…",
            lambda: SettingsDialog(window, self._workspace.settings, self._workspace.providers).ask(),
            "Ctrl+,",
        )
        settings.setMenuRole(QAction.MenuRole.PreferencesRole)
        leave = action(window, "&Quit", window.close, "Ctrl+Q")
        leave.setMenuRole(QAction.MenuRole.QuitRole)
        self._close = self._on_shown("&Close", window.close_document, "Ctrl+W")
        self._add(
            "&File",
            *(new, open_file, self._recent.menuAction(), samples.menuAction(), paste, None),
            run,
            action(window, "Run it a&gain", lambda: window.program.run_again(), "F9"),
            action(window, "Choose the program's &folder…", partial(choose_source_folder, window, self._workspace)),
            None,
            self._on_shown("&Save", window.saver.save, _Key.Save),
            self._on_shown("Save &as…", window.saver.save_as, "Ctrl+Shift+S"),
            self._on_shown("&Duplicate", self._duplicate, "Ctrl+Shift+D"),
            *(self._close, None, settings, None, leave),
        )

    def _add_edit_menu(self) -> None:
        self._undo = action(self._window, "&Undo", self.undo, _Key.Undo)
        self._redo = action(self._window, "&Redo", self.redo)
        keys = [*QKeySequence.keyBindings(_Key.Redo), QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")]
        self._redo.setShortcuts(list({key.toString(): key for key in keys}.values()))
        menu = self._add("&Edit", self._undo, self._redo, None, self.openers[1])
        menu.aboutToShow.connect(self._name_undo_steps)
        menu.aboutToHide.connect(self._free_undo_keys)

    def _add_view_menu(self) -> None:
        window, settings = self._window, self._workspace.settings
        views = [
            action(window, _VIEW_MENUS[name], partial(window.show_view, name), f"Ctrl+{number}")
            for number, name in enumerate(VIEW_NAMES, 1)
        ]
        group = QActionGroup(window)
        for choice in THEMES:
            action(group, f"&{choice.capitalize()}", partial(set_theme, settings, choice)).setCheckable(True)
        themes = fill_menu(QMenu("&Theme", window), group.actions())
        themes.aboutToShow.connect(lambda: group.actions()[THEMES.index(settings.theme)].setChecked(True))
        self._add(
            "&View",
            *(*views, None),
            action(window, "&Next document", partial(self._step, 1), "Ctrl+PgDown"),
            action(window, "Pre&vious document", partial(self._step, -1), "Ctrl+PgUp"),
            action(window, "Go to the &sidebar and back", self._toggle_focus, "F6"),
            *(None, themes.menuAction()),
        )

    def _add_tools_menu(self) -> QMenu:
        probe = action(self._window, "&Probe", self._window.probe)
        probe.setShortcuts([QKeySequence(key) for key in PROBE_KEYS])
        return self._add(
            "&Tools",
            probe,
            self._on_shown("&Count exactly…", self._count_exactly),
            None,
            action(self._window, "&Endpoints and keys…", self._manage_endpoints),
            action(self._window, "&Gemini caches…", self._manage_caches),
        )

    def _add_help_menu(self) -> None:
        about = action(self._window, "&About Prompt Workbench", self._about)
        about.setMenuRole(QAction.MenuRole.AboutRole)
        self._add("&Help", action(self._window, "&Keyboard shortcuts", self._list_shortcuts, "F1"), about)

    def _add(self, title: str, *actions: QAction | None) -> QMenu:
        menu = fill_menu(QMenu(title, self._window), actions)
        self._window.menuBar().addMenu(menu)
        return menu

    def _on_shown(self, text: str, run: Callable[[Document], object], keys: str | _Key | None = None) -> QAction:
        made = action(self._window, text, lambda: (shown := self._window.edited_document()) and run(shown), keys)
        self._needing_document.append(made)
        return made

    def _enable(self) -> None:
        document = self._window.edited_document()
        for each in self._needing_document:
            each.setEnabled(document is not None)
        self._close.setEnabled(document in self._workspace.documents)

    def _show_view_menu(self) -> None:
        """Puts only the front view's menu on the bar. Other menus lose their shortcuts, so views may share keys."""
        bar = self._window.menuBar()
        for name, menu in self._view_menus.items():
            if name == self._window.view_name:
                bar.insertMenu(self._tools.menuAction(), menu)
            else:
                bar.removeAction(menu.menuAction())

    def _fill_recent(self) -> None:
        self._recent.clear()
        settings = self._workspace.settings
        for path in settings.recent_files:
            reopen = partial(self._workspace.open_paths, [path])
            self._recent.addAction(action(self._recent, menu_text(str(path)), reopen))
        self._recent.addSeparator()
        forget = self._recent.addAction("&Clear the list", lambda: settings.set("recent_files", []))
        forget.setEnabled(bool(settings.recent_files))

    def _name_undo_steps(self) -> None:
        stack = self._undo_stack()
        self._undo.setText(f"&Undo {menu_text(stack.undoText()) if stack else ''}".strip())
        self._redo.setText(f"&Redo {menu_text(stack.redoText()) if stack else ''}".strip())
        self._undo.setEnabled(bool(stack and stack.canUndo()))
        self._redo.setEnabled(bool(stack and stack.canRedo()))

    def _free_undo_keys(self) -> None:
        """Enables Undo and Redo while the menu is shut, because the document that they act on depends on the view."""
        self._undo.setEnabled(True)
        self._redo.setEnabled(True)

    def _new_layout(self) -> None:
        from workbench.ui.shell.new_layout import new_layout

        current = self._workspace.current
        layout = new_layout(self._workspace.estimator, self._workspace.settings, current.layout if current else None)
        self._workspace.show_design(self._workspace.add(layout, "Untitled"))

    def _open_files(self) -> None:
        recent = self._workspace.settings.recent_files
        folder = recent[0].parent if recent else Path.cwd()
        self._window.open_paths(
            choose_files(self._window, "Open templates, source files, requests, layouts or logs", folder)
        )

    def _paste(self) -> None:
        self._window.open_data(QApplication.clipboard().mimeData())

    def _duplicate(self, document: Document) -> None:
        copy = self._workspace.add(document.layout, f"{document.title} copy", unsaved=document.modified)
        self._workspace.show_design(copy)

    def _undo_stack(self) -> QUndoStack | None:
        document = self._window.edited_document()
        return document.undo_stack if document else None

    def undo(self) -> None:
        if (stack := self._undo_stack()) and stack.canUndo():
            self._workspace.set_status(f"Undone: {stack.undoText()}")
            stack.undo()

    def redo(self) -> None:
        if (stack := self._undo_stack()) and stack.canRedo():
            self._workspace.set_status(f"Redone: {stack.redoText()}")
            stack.redo()

    def _step(self, step: int) -> None:
        documents, current = self._workspace.documents, self._workspace.current
        if current:
            self._window.choose_document(documents[(documents.index(current) + step) % len(documents)])

    def _toggle_focus(self) -> None:
        sidebar = self._window.sidebar.list
        if not sidebar.hasFocus():
            sidebar.setFocus()
        elif self._window.front:
            self._window.front.take_focus()

    def _count_exactly(self, document: Document) -> None:
        from workbench.ui.probe.count import count_exactly

        count_exactly(self._window, self._workspace, document)

    def _manage_endpoints(self) -> None:
        from workbench.ui.probe.endpoints import EndpointsDialog

        EndpointsDialog(self._window).ask()

    def _manage_caches(self) -> None:
        from workbench.ui.probe.gemini_caches import manage_caches

        manage_caches(self._window, self._workspace)

    def _list_shortcuts(self) -> None:
        sections = []
        for menu in self._window.menuBar().actions():
            if lines := list(_shortcut_lines(menu)):
                sections.append("\n".join([menu.iconText(), *lines]))
        note = "Each view adds a menu of its own while it is in front."
        show_text(self._window, "Keyboard shortcuts", "\n\n".join(sections), note)

    def _about(self) -> None:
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
