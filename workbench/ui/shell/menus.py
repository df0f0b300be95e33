"""The menu bar, and the menu of a document in the sidebar."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from workbench.files.examples import examples
from workbench.files.settings import THEMES
from workbench.ui.document import Document
from workbench.ui.shell.commands import Commands
from workbench.ui.shell.top_bar import PROBE_KEYS
from workbench.ui.shell.views import VIEW_NAMES
from workbench.ui.view import View
from workbench.ui.widgets import action, fill_menu, menu_text

if TYPE_CHECKING:
    from workbench.ui.shell.window import MainWindow

_Key = QKeySequence.StandardKey
# F, E, V and H are taken.
_VIEW_MENUS = {"design": "&Design", "compare": "&Compare", "probe": "&Probe", "traffic": "T&raffic"}


class Menus:
    def __init__(self, window: "MainWindow") -> None:
        self._window = window
        self._workspace = window.workspace
        self._commands = Commands(window)
        self._needing_document: list[QAction] = []
        self._view_menus: dict[str, QMenu] = {}
        self.openers = self._make_openers()
        self._add_file_menu()
        self._add_edit_menu()
        self._add_view_menu()
        self._tools = self._add_tools_menu()
        self._add_help_menu()
        self._workspace.current_changed.connect(self._enable)
        window.view_changed.connect(self._show_view_menu)
        self._enable()

    def add_view(self, name: str, view: View) -> None:
        if actions := view.menu_actions():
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
        menu.addAction("Duplicate", lambda: self._commands.duplicate(document))
        menu.addAction("Close", lambda: self._window.close_document(document))
        menu.aboutToHide.connect(menu.deleteLater)
        menu.popup(point)

    def _make_openers(self) -> list[QAction]:
        """Also shown in the sidebar."""
        paste = action(self._window, "&Paste a request", self._commands.paste)
        paste.setShortcuts([*QKeySequence.keyBindings(_Key.Paste), QKeySequence("Ctrl+Shift+V")])
        return [
            paste,
            action(self._window, "&Open a file…", self._commands.open_files, _Key.Open),
            action(self._window, "&New layout", self._commands.new_layout, _Key.New),
        ]

    def _add_file_menu(self) -> None:
        window, (paste, open_file, new) = self._window, self.openers
        self._recent = QMenu("Open &recent", window)
        self._recent.aboutToShow.connect(self._fill_recent)
        samples = QMenu("Open an &example", window)
        for example in examples():
            samples.addAction(
                action(window, menu_text(example.title), partial(self._workspace.opener.open_example, example))
            )
        settings = action(window, "Se&ttings…", self._commands.edit_settings, "Ctrl+,")
        settings.setMenuRole(QAction.MenuRole.PreferencesRole)
        leave = action(window, "&Quit", window.close, "Ctrl+Q")
        leave.setMenuRole(QAction.MenuRole.QuitRole)
        close = self._on_current("&Close", window.close_document)
        close.setShortcut("Ctrl+W")
        self._add(
            "&File",
            *(new, open_file, self._recent.menuAction(), samples.menuAction(), paste, None),
            self._on_current("&Save", self._commands.save, _Key.Save),
            self._on_current("Save &as…", self._commands.save_as, "Ctrl+Shift+S"),
            self._on_current("&Duplicate", self._commands.duplicate, "Ctrl+Shift+D"),
            *(close, None, settings, None, leave),
        )

    def _add_edit_menu(self) -> None:
        self._undo = action(self._window, "&Undo", self._commands.undo, _Key.Undo)
        self._redo = action(self._window, "&Redo", self._commands.redo)
        keys = [*QKeySequence.keyBindings(_Key.Redo), QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")]
        self._redo.setShortcuts(list({key.toString(): key for key in keys}.values()))
        menu = self._add("&Edit", self._undo, self._redo, None, self.openers[0])
        menu.aboutToShow.connect(self._name_undo_steps)
        menu.aboutToHide.connect(self._free_undo_keys)

    def _add_view_menu(self) -> None:
        window = self._window
        views = [
            action(window, _VIEW_MENUS[name], partial(window.show_view, name), f"Ctrl+{number}")
            for number, name in enumerate(VIEW_NAMES, 1)
        ]
        self._themes = QActionGroup(window)
        for choice in THEMES:
            each = action(self._themes, f"&{choice.capitalize()}", partial(self._commands.set_theme, choice))
            each.setCheckable(True)
        themes = fill_menu(QMenu("&Theme", window), self._themes.actions())
        themes.aboutToShow.connect(self._tick_theme)
        self._add(
            "&View",
            *(*views, None),
            self._on_current("&Next document", partial(self._commands.step_from, 1), "Ctrl+PgDown"),
            self._on_current("Pre&vious document", partial(self._commands.step_from, -1), "Ctrl+PgUp"),
            action(window, "Go to the &sidebar and back", self._commands.toggle_focus, "F6"),
            *(None, themes.menuAction()),
        )

    def _add_tools_menu(self) -> QMenu:
        probe = action(self._window, "&Probe", self._window.probe)
        probe.setShortcuts([QKeySequence(key) for key in PROBE_KEYS])
        return self._add(
            "&Tools",
            probe,
            self._on_current("&Count exactly…", self._commands.count_exactly),
            None,
            action(self._window, "&Endpoints and keys…", self._commands.manage_endpoints),
            action(self._window, "&Gemini caches…", self._commands.manage_caches),
        )

    def _add_help_menu(self) -> None:
        about = action(self._window, "&About Prompt Workbench", self._commands.about)
        about.setMenuRole(QAction.MenuRole.AboutRole)
        self._add("&Help", action(self._window, "&Keyboard shortcuts", self._commands.list_shortcuts, "F1"), about)

    def _add(self, title: str, *actions: QAction | None) -> QMenu:
        menu = fill_menu(QMenu(title, self._window), actions)
        self._window.menuBar().addMenu(menu)
        return menu

    def _on_current(self, text: str, run: Callable[[Document], object], keys: str | _Key | None = None) -> QAction:
        made = action(self._window, text, lambda: self._workspace.current and run(self._workspace.current), keys)
        self._needing_document.append(made)
        return made

    def _enable(self) -> None:
        for each in self._needing_document:
            each.setEnabled(self._workspace.current is not None)

    def _show_view_menu(self) -> None:
        """A menu that is off the bar has no shortcuts, so views may use the same keys."""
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
            self._recent.addAction(action(self._recent, menu_text(str(path)), partial(self._workspace.open_path, path)))
        self._recent.addSeparator()
        forget = self._recent.addAction("&Clear the list", lambda: settings.set("recent_files", []))
        forget.setEnabled(bool(settings.recent_files))

    def _name_undo_steps(self) -> None:
        stack = self._commands.undo_stack()
        self._undo.setText(f"&Undo {menu_text(stack.undoText()) if stack else ''}".strip())
        self._redo.setText(f"&Redo {menu_text(stack.redoText()) if stack else ''}".strip())
        self._undo.setEnabled(bool(stack and stack.canUndo()))
        self._redo.setEnabled(bool(stack and stack.canRedo()))

    def _free_undo_keys(self) -> None:
        """Which document they act on depends on the view, so they stay live while the menu is shut."""
        self._undo.setEnabled(True)
        self._redo.setEnabled(True)

    def _tick_theme(self) -> None:
        self._themes.actions()[THEMES.index(self._workspace.settings.theme)].setChecked(True)
