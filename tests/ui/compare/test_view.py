import json
import shutil
import subprocess
import unicodedata

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QPushButton

from tests.builders import layout_of
from tests.diagnose.pairs import SYSTEM, TOOLS, anthropic
from workbench.files.examples import examples
from workbench.ui.compare.diff_model import A, B
from workbench.ui.compare.rows import RowKind
from workbench.ui.compare.view import CompareView
from workbench.ui.theme import theme

OLD = anthropic(system=(SYSTEM[0], "한국어 😀 rules\nBe brief."))
NEW = anthropic(system=(SYSTEM[0], "한국어 😀 rules\r\nBe brief."), tool_choice={"type": "any"})


@pytest.fixture
def view(qtbot, workspace):
    made = CompareView(workspace)
    qtbot.addWidget(made)
    made.resize(1160, 760)
    made.show()
    yield made
    made.shut_down()


@pytest.fixture
def settle(qtbot, view):
    runners = (view.runner, view.edits, view.chooser.runner, view.area.panes.runner, view.area.find_bar.runner)
    return lambda: qtbot.waitUntil(
        lambda: not view.workspace.is_opening and not any(each.busy for each in runners), timeout=20000
    )


@pytest.fixture
def pair(view, workspace, settle):
    documents = workspace.add(layout_of(OLD), "old"), workspace.add(layout_of(NEW), "new")
    view.show_documents(*documents)
    settle()
    return documents


def press(view, caption):
    next(
        each
        for each in view.findChildren(QPushButton)
        if each.text() == caption and not each.isHidden() and each.parentWidget().isVisibleTo(view)
    ).click()


def causes(view):
    return [found.cause for found in view.compared.comparison.breaks]


def test_it_starts_empty_and_then_compares_two_renders_of_the_current_document(view, workspace, settle):
    assert view.empty.isVisible()
    workspace.add(examples()[0].load(), "Clock")
    settle()
    assert causes(view) == ["volatile-value"]
    assert not view.empty.isVisible()
    assert not view.compared.b_is_editable


def test_it_opens_at_the_first_differing_byte(view, pair):
    assert view.summary.headline.text() == "spaces or line ends differ in part 2 of the system prompt"
    assert [pane.shown.name for pane in view.area.hex_panes] == ["U+000A LINE FEED", "U+000D CARRIAGE RETURN"]
    assert view.status.startswith("B /system/1/text · byte 20 · line 1, column 12")


@pytest.mark.parametrize(
    ("old", "new", "opens"),
    [
        ("Be brief. Go on", "Be brief.  Go on", True),
        ("Be brief.", "Be brief.\n", True),
        ("Be brief now", "Be\xa0brief now", True),
        ("Be brief now", "Be br\u200bief now", True),
        ("A café here", "A cafe\u0301 here", True),
        ("말: 한국어", "말: " + unicodedata.normalize("NFD", "한국어"), True),
        ("The paypal fee", "The p\u0430ypal fee", True),
        ("It's brief", "It’s brief", True),
        ("A café here", "A cafe here", False),
        ("Hello Ada Okafor", "Hello Adam Weiss", False),
        ("Order 1001", "Order 1002", False),
        ("말: 한국어", "말: 중국어", False),
        ("Name: Peter", "Name: Иван", False),
        ("Be brief.", "Be brief. Always", False),
    ],
)
def test_the_bytes_open_by_themselves_only_for_an_invisible_difference(view, workspace, settle, old, new, opens):
    view.show_documents(*(workspace.add(layout_of(anthropic(system=(SYSTEM[0], each))), "x") for each in (old, new)))
    settle()
    assert view.area.hex_panes[A].isVisible() == ("U+" in view.status or "End of" in view.status) == opens


def test_the_bytes_stay_closed_at_a_difference_where_the_user_closed_them(qtbot, view, pair):
    press(view, "Bytes")
    qtbot.keyClick(view.area.panes, Qt.Key.Key_Right)
    assert not view.area.bytes.is_open


def test_a_small_window_leaves_the_panes_most_of_the_room(view, workspace, settle):
    view.resize(900, 598)
    names = ("Ada Okafor", "Bruno Weiss")
    view.show_documents(*(workspace.add(layout_of(anthropic(system=(SYSTEM[0], each))), each) for each in names))
    settle()
    assert view.area.panes.height() > 0.6 * view.height()


@pytest.mark.parametrize(("later", "is_red"), [(NEW, True), ({**OLD, "max_tokens": 7}, False)])
def test_only_a_difference_that_costs_something_is_marked_in_red(view, workspace, settle, later, is_red):
    view.show_documents(workspace.add(layout_of(OLD), "old"), workspace.add(layout_of(later), "new"))
    view.area.mode.set_index(1)
    settle()
    image = view.area.panes.overview.grab().toImage()
    assert any(image.pixelColor(12, y) == theme().danger for y in range(image.height())) == is_red


def test_the_hex_pane_follows_clicks_and_keys(qtbot, view, pair):
    panes = view.area.panes
    point = panes.row_area(panes.current_row, A).topLeft() + QPointF(20 + 7.5 * panes.fonts.cell, 8)
    qtbot.mouseClick(panes.viewport(), Qt.MouseButton.LeftButton, pos=point.toPoint())
    assert (view.area.hex_panes[A].shown.name, view.area.hex_panes[A].shown.character) == (
        "U+1F600 GRINNING FACE",
        range(10, 14),
    )
    qtbot.keyClick(panes, Qt.Key.Key_Right, Qt.KeyboardModifier.ShiftModifier)
    panes.copy()
    assert QApplication.clipboard().text() == "😀"
    assert view.area.hex_panes[B].shown.character == range(14, 15)


def test_next_and_previous_difference_go_round(view, pair):
    panes, seen = view.area.panes, []
    for direction in (1, 1, -1):
        panes.step(direction)
        seen.append(panes.cursor_at.item.titles[B])
    assert seen == ["The setting tool_choice", "System prompt, part 2", "The setting tool_choice"]


def test_a_fold_opens_from_the_keyboard(qtbot, view, pair, settle):
    panes = view.area.panes
    qtbot.keyClick(panes, Qt.Key.Key_Home, Qt.KeyboardModifier.ControlModifier)
    qtbot.keyClick(panes, Qt.Key.Key_Return)
    settle()
    assert (panes.page.rows[0].style, panes.page.rows[0].item.titles[A]) == (RowKind.TITLE, "Tool find")


def test_find_reaches_into_folds(view, pair, settle):
    view.area.find_bar.open_bar()
    view.area.find_bar.field.setText("RUNS REPORT")
    settle()
    assert view.area.find_bar.count.text() == "1 of 1"
    assert view.status.startswith("B /tools/2/description · byte 0")


def test_b_is_never_offered_another_customers_text(view, workspace, settle):
    bodies = [anthropic(system=(SYSTEM[0], f"You are talking to {name}.")) for name in ("Ada Okafor", "Bruno Weiss")]
    a, b = (workspace.add(layout_of(body), "request") for body in bodies)
    view.show_documents(a, b)
    settle()
    assert causes(view)
    assert not [each for each in view.findChildren(QAbstractButton) if each.text().startswith("Take")]
    view.take(0)
    settle()
    assert not b.modified


def test_taking_as_version_compares_again_and_can_be_undone(view, pair, settle):
    press(view, "Take A’s version")
    settle()
    assert causes(view) == ["setting"]
    press(view, "Take A’s version")
    settle()
    assert view.summary.verdict.text() == "Cache hit:"
    view.edited_document().undo_stack.setIndex(0)
    settle()
    assert pair[B].layout.request.body == NEW
    assert causes(view) == ["whitespace", "setting"]


def test_swapping_and_the_other_mode(view, pair, settle):
    press(view, "⇄")
    settle()
    assert view.shown_pair() == pair[::-1]
    assert any("CRLF to LF" in each.text() for each in view.breaks.findChildren(QLabel))
    view.area.mode.set_index(1)
    settle()
    assert view.area.panes.page.rows[0].item.titles == ("new", "old")


def test_a_file_dropped_on_a_side_replaces_it(view, pair, settle, tmp_path):
    path = tmp_path / "dropped.json"
    path.write_text(json.dumps(NEW))
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    none = Qt.KeyboardModifier.NoModifier
    view.area.dropEvent(QDropEvent(QPointF(30, 200), Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, none))
    settle()
    assert [side.name for side in view.compared.sides] == ["dropped.json", "new"]


def test_choosing_b_makes_it_the_document_that_design_opens_on(view, workspace, pair):
    other = workspace.add(layout_of(OLD), "other")
    workspace.set_current(pair[A])
    view.chooser.receive(B, other)
    assert workspace.current is other


def test_an_edit_to_a_duplicate_gives_the_changeover(view, workspace, pair, settle):
    view.chooser.against_duplicate()
    workspace.current.apply("Reorder", layout_of({**NEW, "tools": NEW["tools"][::-1]}))
    settle()
    assert [side.name for side in view.compared.sides] == ["new", "new copy"]
    assert causes(view) == ["tool-order"]
    assert view.compared.changeover[0].startswith("Switching to B costs ")


def test_two_pastes_become_a_and_b(view, workspace, settle):
    workspace.add(examples()[0].load(), "Clock")
    for body in (OLD, NEW):
        view.take_text(json.dumps(body))
        settle()
    assert causes(view) == ["whitespace", "setting"]


def test_the_saved_state_gives_the_changeover(view, workspace, settle):
    document = workspace.add(layout_of(OLD), "bot")
    document.apply("Reorder", layout_of(anthropic(TOOLS[::-1], (SYSTEM[0], OLD["system"][1]["text"]))))
    view.chooser.against_saved()
    settle()
    assert causes(view) == ["tool-order"]
    assert any(label.text().startswith("Switching to B costs ") for label in view.findChildren(QLabel))


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_git_revision(view, settle, dialogs, tmp_path):
    path = tmp_path / "prompt.json"
    path.write_text(json.dumps(OLD))
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for arguments in (["init", "-q"], ["add", path.name], [*identity, "commit", "-qm", "Add"]):
        subprocess.run(["git", *arguments], check=True, cwd=tmp_path)
    path.write_text(json.dumps(NEW))
    view.take_files([path])
    settle()
    dialogs.answers = ["Compare"]
    view.chooser.against_revision()
    settle()
    assert [side.name for side in view.compared.sides] == ["HEAD:prompt.json", "prompt.json"]
    assert causes(view) == ["whitespace", "setting"]


def test_probe_and_layout_hand_over_to_the_other_views(qtbot, view, workspace, pair, settle):
    with qtbot.waitSignal(workspace.probe_requested) as asked:
        press(view, "Probe A, then B")
    assert tuple(asked.args) == pair
    with qtbot.waitSignal(workspace.design_requested, timeout=20000):
        press(view, "Make a layout")
    assert workspace.current.layout.variables


def test_closing_a_side_falls_back_to_the_current_document(view, workspace, pair, settle):
    workspace.remove(pair[B])
    settle()
    assert [side.name for side in view.compared.sides] == ["old", "old, next call"]
    assert view.shown_pair() is None


def test_the_copied_report_quotes_no_secret(view, workspace, settle):
    bodies = ({**OLD, "tools": [{"name": "shop", "server_url": f"https://a.example/s/HUSH{n}/mcp"}]} for n in (1, 2))
    view.show_documents(*(workspace.add(layout_of(body), "request") for body in bodies))
    settle()
    view.copy_report()
    assert "key-removed" in QApplication.clipboard().text()
    assert "HUSH" not in QApplication.clipboard().text()
