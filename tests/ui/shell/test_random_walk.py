"""Random use of the real window, with nothing but mouse and key events. Any exception in Qt's loop fails the test."""

import gc
import json
import random

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox

from tests.builders import assistant, claude, text, tool, user, words
from tests.ui.shell.driving import press, settle
from workbench.files.layout_file import dump_layout, load_layout

STEPS = 50
LIST_KEYS = ("Up", "Down", "Alt+Up", "Alt+Down", "Ctrl+B", "Ctrl+D", "Del", "Ins", "F8", "Ctrl+Shift+O")
EDITOR_KEYS = ("a", "Space", "Return", "Backspace", "Del", "Shift+Right", "Down", "End", "Ctrl+E", "Ctrl+K")
AWKWARD = "Now: 2026-12-01T09:20:00Z\r\nA\u00a0line 🙂 한글 {{literal}} \r\n"
BODIES = {
    "anthropic": claude(
        [text(AWKWARD), text(words(1200), marked=True)],
        [
            user("Hello"),
            assistant({"type": "tool_use", "id": "t1", "name": "find", "input": {"query": "pan"}}),
            user({"type": "tool_result", "tool_use_id": "t1", "content": "One pan"}, text("And the lid?")),
        ],
        tools=[tool("find"), tool("refund")],
    ),
    "chat": {
        "model": "gpt-4o",
        "messages": [{"role": "system", "content": AWKWARD + words(1200)}, user("Hi"), assistant("Yes?"), user("Well")],
    },
    "responses": {"model": "gpt-5.6-sol", "instructions": AWKWARD + words(1200), "input": "Hello"},
}


class Walker:
    def __init__(self, window, seed):
        self.window, self.chance = window, random.Random(seed)
        self.design = window.view("design")

    def step(self):
        moves = {
            self.drag: 5,
            self.click: 2,
            self.list_key: 5,
            self.type: 4,
            self.undo: 2,
            self.choose: 1,
            self.visit: 2,
        }
        self.chance.choices(list(moves), list(moves.values()))[0]()
        while popup := QApplication.activePopupWidget():
            popup.close()
        # With no window manager, nothing else hands the keyboard back.
        self.window.activateWindow()
        QApplication.processEvents()

    def point(self):
        if self.design.room.is_wide:
            self.design.stop_editing()
            QTest.qWait(1)
        size = self.design.cards.viewport().size()
        return QPoint(self.chance.randrange(20, 200), self.chance.randrange(size.height()))

    def drag(self):
        area, start, end = self.design.cards.viewport(), self.point(), self.point()
        QTest.mousePress(area, Qt.MouseButton.LeftButton, pos=start)
        QTest.mouseMove(area, (start + end) / 2)
        QTest.mouseMove(area, end)
        QTest.mouseRelease(area, Qt.MouseButton.LeftButton, pos=end)

    def click(self):
        keys = Qt.KeyboardModifier
        held = self.chance.choice([keys.NoModifier, keys.NoModifier, keys.ControlModifier, keys.ShiftModifier])
        QTest.mouseClick(self.design.cards.viewport(), Qt.MouseButton.LeftButton, held, self.point())

    def list_key(self):
        self.design.cards.setFocus()
        press(self.window, self.chance.choice(LIST_KEYS))

    def type(self):
        self.design.cards.setFocus()
        for keys in ("Return", *self.chance.choices(EDITOR_KEYS, k=4)):
            press(self.window, keys)
        composed = QInputMethodEvent()
        composed.setCommitString("한")
        for event in (QInputMethodEvent("하", []), composed):
            QApplication.sendEvent(self.window.focusWidget(), event)

    def undo(self):
        for keys in self.chance.choices(("Ctrl+Z", "Ctrl+Shift+Z"), k=3):
            press(self.window, keys)

    def choose(self):
        """Another provider, model or retention."""
        box = self.chance.choice(self.window.top_bar.findChildren(QComboBox))
        QTest.keyClick(box, self.chance.choice((Qt.Key.Key_Up, Qt.Key.Key_Down)))

    def visit(self):
        """Views hand documents to each other, and one that only Qt refers to is lost at the next collection."""
        for keys in self.chance.choices(("Ctrl+2", "Ctrl+3", "Ctrl+4", "Ctrl+Return"), k=2):
            press(self.window, keys)
            gc.collect(1)


@pytest.mark.parametrize(("name", "seed"), [("anthropic", 1), ("chat", 2), ("responses", 3)])
def test_undoing_everything_restores_the_original_bytes(start, write, dialogs, qtbot, name, seed):
    path = write("request.json", json.dumps(BODIES[name], indent=1))
    window = start(path)
    document, walker = window.workspace.current, Walker(window, seed)
    original, seen = dump_layout(document.layout), set()
    for step in range(2 * STEPS):
        # Where a click lands depends on the window's layout, so a walk that has edited little goes on for longer.
        if step >= STEPS and len(seen) > 10:
            break
        dialogs.answers = [lambda dialog: dialog.accept_button.click()] * 5
        walker.step()
        # Mostly the next step comes while work is still running, as it does from a quick user.
        if window.view_name != "design" or walker.chance.random() < 0.2:
            settle(qtbot, window)
        press(window, "Ctrl+1")
        # Whatever state the walk reaches has to survive saving, too.
        seen.add(saved := dump_layout(document.layout))
        assert dump_layout(load_layout(saved)) == saved
    assert len(seen) > 10
    settle(qtbot, window)
    walker.design.cards.setFocus()
    for _ in range(document.undo_stack.index()):
        press(window, "Ctrl+Z")
    assert dump_layout(document.layout) == original
    assert document.layout.source == path.read_bytes()
    assert not document.modified
