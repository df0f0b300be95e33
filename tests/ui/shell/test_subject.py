"""All that stands around a view speaks of what that view shows."""

import json

import pytest

from tests.ui.shell.driving import edit, finish_reading, press, settle
from workbench.files.examples import examples
from workbench.ui.design.toolbar import LayoutControls
from workbench.ui.document import Document


def around(window):
    """The title, the lit rows of the sidebar, and whether the layout's controls are there."""
    lit = [each.text for each in window.sidebar.entries if any(each.target is one for one in window.sidebar.shown)]
    return window.windowTitle().partition("[*]")[0], lit, window.findChild(LayoutControls).isVisible()


@pytest.fixture
def in_traffic(window, qtbot):
    window.show_view("traffic").show_example()
    settle(qtbot, window)
    return window


def test_traffic_shows_nothing_of_a_hidden_document(in_traffic):
    window, hidden = in_traffic, in_traffic.workspace.current
    hidden.set_notices(("Something about the layout.",))
    assert around(window) == ("Example log", ["Example log"], False)
    assert not (window.notice_bar.isVisible() or window.top_bar.probe_button.isVisible())
    assert window.front.report.isVisible()
    window.show_view("design")
    assert around(window) == (hidden.title, [hidden.title], True)
    assert window.notice_bar.isVisible()
    assert not window.views["traffic"].report.isVisible()


def test_commands_in_traffic_leave_a_hidden_document_alone(in_traffic, dialogs):
    window, hidden = in_traffic, in_traffic.workspace.current
    edit(hidden)
    before = hidden.layout, list(window.workspace.documents)
    for keys in ("Ctrl+Z", "Ctrl+S", "Ctrl+Shift+S", "Ctrl+Shift+D", "Ctrl+W", "Ctrl+Return"):
        press(window, keys)
    assert (hidden.layout, window.workspace.documents) == before
    assert (dialogs.seen, dialogs.suggested) == ([], [])
    assert (window.view_name, window.front.busy) == ("probe", False)


@pytest.mark.parametrize("show", ["show_compare", "show_probe"])
def test_a_pair_is_named_and_saved_in_place_of_the_current_document(window, dialogs, tmp_path, show):
    hidden = window.workspace.current
    a, b = (Document(examples()[1].load(), name) for name in ("Call 1", "Call 2"))
    getattr(window.workspace, show)(a, b)
    assert around(window) == ("Call 1 and Call 2", [], False)
    press(window, "Ctrl+W")
    dialogs.paths = [tmp_path / "kept"]
    press(window, "Ctrl+S")
    assert (window.workspace.documents, hidden.path, b.title) == ([hidden, b], None, "kept")


def test_compare_shows_a_notice_about_a_under_its_name(window):
    a = window.workspace.current
    b = window.workspace.add(a.layout, "Later")
    window.workspace.show_compare(a, b)
    a.set_notices(("It changed on disk.",))
    assert window.notice_bar.text.text() == f"{a.title}: It changed on disk."
    assert around(window)[1:] == ([a.title, "Later"], False)


def test_a_look_at_compare_does_not_change_what_design_shows(window):
    workspace, a = window.workspace, window.workspace.current
    workspace.show_compare(a, workspace.add(a.layout, "Later"))
    workspace.show_design(third := workspace.add(a.layout, "Third"))
    window.show_view("compare")
    assert workspace.current is third


def test_design_does_not_start_on_a_pair_that_opens_in_compare(window, write, qtbot):
    design, body = window.front, {"model": "gpt-4o", "messages": [{"role": "user", "content": "Hello"}]}
    before = design.state.document
    window.open_paths([write("a.json", body), write("b.json", body)])
    finish_reading(qtbot, window)
    assert (window.view_name, window.workspace.current.title, design.state.document) == ("compare", "b.json", before)


def test_the_examples_are_open_for_a_newcomer_and_fold_once_a_file_was_opened(start, write):
    first = start()
    assert first.sidebar.examples.isVisible()
    first.workspace.settings.add_recent_file(write("mine.json", json.dumps({})))
    assert not start().sidebar.examples.isVisible()


def test_a_small_window_keeps_its_size_from_view_to_view(window, qtbot):
    window.resize(1100, 700)
    window.show_view("traffic").show_example()
    for name in ("design", "traffic", "compare", "traffic", "probe", "design"):
        window.show_view(name)
        qtbot.wait(1)
    assert window.size().toTuple() == (1100, 700)
