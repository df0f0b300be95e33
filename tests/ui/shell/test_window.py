import gc
import sys
import weakref
from collections import Counter

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QAbstractButton, QMenu, QPlainTextEdit, QWidget

from tests.ui.shell.driving import edit, press
from workbench.ui.shell.crash import CrashGuard
from workbench.ui.shell.views import VIEW_NAMES


def menu_actions(holder):
    for action in holder.actions():
        yield from menu_actions(action.menu()) if isinstance(action.menu(), QMenu) else [action]


def is_named(widget):
    caption = widget.text() if isinstance(widget, QAbstractButton) else ""
    inside_named = widget.parent().focusProxy() is widget and widget.parent().accessibleName()
    return widget.accessibleName() or any(letter.isalpha() for letter in caption) or inside_named


@pytest.mark.parametrize("empty", [False, True], ids=["example", "empty"])
def test_every_view_fits_is_named_and_has_its_own_keys(window, empty, qtbot):
    if empty:
        press(window, "Ctrl+W")
    for number, name in enumerate(VIEW_NAMES, 1):
        press(window, f"Ctrl+{number}")
        qtbot.wait(10)
        assert window.view_name == name
        assert window.minimumSizeHint().width() <= 1100
        assert window.minimumSizeHint().height() <= 700
        stops = [
            widget
            for widget in window.findChildren(QWidget)
            if widget.isVisible() and widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy()
        ]
        assert [widget for widget in stops if not is_named(widget)] == []
        keys = Counter(key.toString() for action in set(menu_actions(window.menuBar())) for key in action.shortcuts())
        assert [key for key, uses in keys.items() if uses > 1] == []


def test_the_sidebar_works_by_keyboard(window):
    for keys in ("F6", "Down", "Down", "Down", "Return"):
        press(window, keys)
    assert window.workspace.current.title == "Untitled"
    press(window, "F6")
    assert window.front.isAncestorOf(window.focusWidget())


def test_help_lists_the_shortcuts(window, dialogs):
    listed = []
    dialogs.answers = [lambda dialog: listed.extend(dialog.findChild(QPlainTextEdit).toPlainText().splitlines())]
    press(window, "F1")
    assert ["Ctrl+Shift+S", "Save", "as"] in [line.rstrip("…").split() for line in listed]


def test_an_unexpected_exception_is_shown_once_without_its_message(window, dialogs, qtbot, monkeypatch, capsys):
    def fault():
        raise ValueError("-".join(["sk", "secret"]))

    edit(window.workspace.current)
    monkeypatch.setattr(sys, "excepthook", CrashGuard(window).handle)
    dialogs.answers = ["Details…"]
    for _ in range(3):
        QTimer.singleShot(0, fault)
    qtbot.wait(50)
    printed = capsys.readouterr().err
    assert [text.splitlines()[0] for text in dialogs.seen] == ["Something went wrong", "Where it happened"]
    assert "in fault" in printed
    assert "sk-secret" not in printed
    assert window.isVisible()
    assert window.workspace.current.modified


def test_a_closed_document_is_freed(window, dialogs, qtbot):
    press(window, "Ctrl+N")
    edit(window.workspace.current)
    closed = weakref.ref(window.workspace.current)
    dialogs.answers = ["Don't save"]
    press(window, "Ctrl+W")
    qtbot.waitUntil(lambda: gc.collect() >= 0 and closed() is None)
