import json
import threading

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QPushButton

from tests.builders import claude, user
from tests.dialect_names import Dialects
from tests.ui.shell.driving import click_in_sidebar, edit, finish_reading, first_text, paste, press, settle, titles
from workbench.files.examples import examples
from workbench.ui import workspace as workspace_module

CLOCK = examples()[0].title
RESPONSE = {
    "type": "message",
    "role": "assistant",
    "model": "claude-sonnet-4-6",
    "content": [],
    "usage": {"input_tokens": 1000, "cache_read_input_tokens": 10_000, "output_tokens": 0},
}


def test_the_first_start_shows_the_clock_example_in_design(window):
    assert (window.view_name, window.workspace.current.title) == ("design", CLOCK)
    assert "tokens" in window.status_bar.line.text()


def test_one_file_opens_in_design_two_in_compare_and_a_log_in_traffic(start, write):
    a, b = write("a.json", claude("One")), write("b.json", claude("Two"))
    log = write("log.jsonl", "\n".join([json.dumps({"request": claude("One"), "response": RESPONSE})] * 3))
    window = start(a)
    assert (window.view_name, titles(window), first_text(window.workspace.current)) == ("design", ["a.json"], "One")
    assert start(a, b).view_name == "compare"
    assert start(log).view_name == "traffic"


def test_files_are_read_off_the_ui_thread_and_can_be_cancelled(window, write, qtbot, monkeypatch):
    threads, go = [], threading.Event()

    def slow(estimator, path, read=workspace_module.read_path):
        go.wait(5)
        reading = read(estimator, path)
        threads.append(threading.current_thread())
        return reading

    monkeypatch.setattr(workspace_module, "read_path", slow)
    window.open_paths([write("a.json", claude("One"))])
    qtbot.waitUntil(window.status_bar.opening.isVisible)
    window.workspace.cancel_opening()
    go.set()
    qtbot.waitUntil(lambda: bool(threads))
    qtbot.wait(20)
    assert threads != [threading.main_thread()]
    assert titles(window) == [CLOCK]
    assert not window.status_bar.opening.isVisible()


def test_bad_input_names_file_place_and_cause_and_leaves_what_was_open(window, write, dialogs, qtbot):
    document = window.workspace.current
    edit(document)
    layout = document.layout
    dialogs.paths = [write("broken.json", '{"messages": [\n  1,\n]}')]
    press(window, "Ctrl+O")
    finish_reading(qtbot, window)
    assert all(part in dialogs.seen[0] for part in ("broken.json", "line 3", "no comma"))
    assert window.workspace.documents == [document]
    assert document.layout is layout


def test_a_file_is_open_once_and_namesakes_are_told_apart(window, write, qtbot):
    first, second = write("old/a.json", claude("One")), write("new/a.json", claude("Two"))
    for path in (first, second, first):
        window.open_paths([path])
        finish_reading(qtbot, window)
    assert titles(window) == [CLOCK, "a.json", "new/a.json"]
    assert window.workspace.settings.recent_files == [first, second]


@pytest.mark.parametrize("as_file", [True, False])
def test_a_drop_opens_a_copy(window, write, qtbot, as_file):
    data = QMimeData()
    if as_file:
        data.setUrls([QUrl.fromLocalFile(write("한 글.json", claude("Dropped")))])
    else:
        data.setText(json.dumps(claude("Dropped")))
    rest = (
        Qt.DropAction.MoveAction | Qt.DropAction.CopyAction,
        data,
        Qt.MouseButton.LeftButton,
        Qt.KeyboardModifier.ShiftModifier,
    )
    for event in (QDragEnterEvent(QPointF(9, 9), *rest), QDropEvent(QPointF(9, 9), *rest)):
        QApplication.sendEvent(window, event)
        assert event.dropAction() is Qt.DropAction.CopyAction
    finish_reading(qtbot, window)
    assert first_text(window.workspace.current) == "Dropped"


def test_a_pasted_request_is_unsaved_work(window, qtbot):
    paste(qtbot, window, repr(claude("Pasted")))
    assert first_text(window.workspace.current) == "Pasted"
    assert window.isWindowModified()


def test_a_pasted_log_opens_in_traffic_and_reaches_no_file(window, qtbot, dialogs, home):
    paste(qtbot, window, "\n".join([json.dumps({"request": claude("Hush"), "response": RESPONSE})] * 3))
    settle(qtbot, window)
    assert (window.view_name, dialogs.seen) == ("traffic", [])
    assert window.front.status.startswith("3 calls")
    window.close()
    assert not [path for path in home.rglob("*.*") if b"Hush" in path.read_bytes()]


def test_a_pasted_response_shows_its_usage_and_cost(window, qtbot, dialogs):
    paste(qtbot, window, json.dumps(RESPONSE))
    # 1,000 tokens at $3 a million, and 10,000 read at $0.30.
    assert all(part in dialogs.seen[0] for part in ("This is a response", "10,000", "$0.006"))
    assert titles(window) == [CLOCK]


def test_an_assumed_dialect_is_named_and_can_be_changed_for_good(start, write, qtbot):
    path = write("a.json", {"model": "mystery", "messages": [user("Hello")]})
    window = start(path)
    document = window.workspace.current
    assert "Read as OpenAI Chat" in window.notice_bar.text.text()
    window.notice_bar.dialect_button.click()
    assert document.layout.request.dialect is Dialects.ANTHROPIC
    assert document.layout.source == path.read_bytes()
    assert not document.modified
    window.close()
    assert start().workspace.current.layout.request.dialect is Dialects.ANTHROPIC


def test_an_example_is_opened_afresh_only_once_it_has_been_edited(window):
    def choose_example():
        window.sidebar.examples.findChild(QPushButton).click()

    choose_example()
    assert titles(window) == [CLOCK]
    edit(window.workspace.current)
    choose_example()
    assert titles(window) == [CLOCK, f"{CLOCK} 2"]


def test_new_duplicate_step_and_close(window, dialogs):
    click_in_sidebar(window, "New layout")
    press(window, "Ctrl+Shift+D")
    assert titles(window) == [CLOCK, "Untitled", "Untitled copy"]
    edit(window.workspace.current)
    assert not window.workspace.documents[1].modified
    press(window, "Ctrl+PgUp")
    press(window, "Ctrl+W")
    click_in_sidebar(window, CLOCK, on_cross=True)
    assert titles(window) == ["Untitled copy"]
    assert dialogs.seen == []
