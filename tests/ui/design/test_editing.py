import json

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication

from tests.builders import assistant, claude, text, tool, user, words
from tests.support_log import support_prompt
from workbench.ui.design.cards.rows import BoundaryRow


def long_request():
    turns = [each(f"Turn {number}") for number in range(5) for each in (user, assistant)]
    tools = [tool(f"tool_{number}") for number in range(12)]
    return claude([text(support_prompt(), marked=True)], [*turns, user("Question?")], tools=tools)


def test_a_double_click_gives_the_editor_the_wide_column_until_escape(bench, qtbot):
    bench.window.resize(1100, 700)
    bench.open(long_request())
    bench.click(point := bench.card(12, down=20))
    qtbot.mouseDClick(bench.cards.viewport(), Qt.MouseButton.LeftButton, pos=point)
    qtbot.waitUntil(lambda: bench.area.viewport().height() // bench.area.fontMetrics().lineSpacing() >= 20)
    assert bench.area.hasFocus() and bench.area.width() > 450 and bench.view.summary.headline.isVisible()
    qtbot.keyClicks(bench.area, "x")
    assert bench.body["system"][0]["text"].startswith("x# Role")
    bench.press("Esc")
    assert bench.cards.hasFocus() and bench.view.frame.panel_area.isAncestorOf(bench.area)
    assert bench.cards.height() > 200


def test_the_splitter_is_remembered(bench, qtbot):
    bench.open()
    bench.view.block.room.click()
    bench.view.room.moveSplitter(200, 1)
    sizes = bench.view.room.sizes()
    qtbot.waitUntil(lambda: bench.workspace.settings.get("editor_height", 0) == sizes[1])
    bench.press("Esc", "Return")
    assert bench.view.room.sizes()[1] == sizes[1] != 440


def test_the_cards_give_way_before_the_window_grows(bench, qtbot):
    bench.open()
    bench.press("Return")
    bench.view.room.moveSplitter(5000, 1)
    qtbot.wait(1)
    bench.window.resize(1100, 520)
    bench.press("Ctrl+F")
    qtbot.wait(1)
    assert bench.window.height() == 520 and bench.view.room.sizes()[0] == 0


def test_a_double_click_on_a_folded_card_only_unfolds_it(bench, qtbot):
    bench.open(long_request())
    bench.cards.verticalScrollBar().setValue(0)
    bench.click(point := bench.card(0))
    qtbot.mouseDClick(bench.cards.viewport(), Qt.MouseButton.LeftButton, pos=point)
    assert "tool_11" in bench.picture and not bench.view.room.is_wide


def find(bench, wanted, count):
    bench.press("Ctrl+F")
    bench.qtbot.keyClicks(bench.window.focusWidget(), wanted)
    bench.qtbot.waitUntil(lambda: bench.view.find_bar.count.text() == count)


def matched(bench):
    return bench.state.index, bench.view.block.editor.area.textCursor().selectedText()


def test_search_steps_through_tools_passages_and_folded_turns(bench):
    body = long_request()
    body["tools"][7]["input_schema"]["properties"]["bicycle"] = {"type": "string"}
    body["messages"][3] = assistant("A Bicycle 😀 bicycle")
    bench.open(body)
    assert "12 tools" in bench.picture and "Conversation" in bench.picture
    find(bench, "bicycle", "1 of 4")
    assert matched(bench) == (7, "bicycle") and "tool_7" in bench.picture
    bench.press("Return")
    assert matched(bench) == (12, "bicycle") and bench.state.passage.title == "Role"
    bench.press("Return")
    assert matched(bench) == (16, "Bicycle") and "Conversation" not in bench.picture
    bench.press("Return")
    assert matched(bench) == (16, "bicycle") and bench.view.find_bar.count.text() == "4 of 4"
    assert not bench.document.modified


def test_search_says_when_nothing_matches_and_follows_edits(bench, qtbot):
    bench.open()
    find(bench, "zebra", "No match")
    qtbot.keyClicks(bench.area, "zebra")
    qtbot.waitUntil(lambda: bench.view.find_bar.count.text() == "1 found")
    find(bench, "max_tokens", "1 of 1")
    assert matched(bench) == (None, "max_tokens")
    bench.press("Esc")
    assert bench.cards.hasFocus() and not bench.view.find_bar.isVisible()


def test_pasted_tools_join_the_open_layout_in_one_step(bench):
    bench.open()
    listed = [
        {"name": name, "description": "Does it.", "inputSchema": {"type": "object"}} for name in ("a", "find", "b")
    ]
    QApplication.clipboard().setText(json.dumps({"jsonrpc": "2.0", "id": 1, "result": {"tools": listed}}))
    bench.press("Ctrl+V")
    assert bench.order.startswith("find refund a b Now") and bench.document.undo_stack.count() == 1
    assert bench.refusal == "Added 2 tools. These names were taken, so their tools are left out: find."


@pytest.mark.parametrize(("copied", "reason"), [("hello", "Copy a list"), ('[{"name": ', "line 1"), ("[]", "no tools")])
def test_a_clipboard_without_tools_is_refused(bench, copied, reason):
    bench.open()
    QApplication.clipboard().setText(copied)
    bench.choose(bench.view.blocks.new_menu, "Tools from the clipboard")
    assert reason in bench.refusal and not bench.document.modified


def test_a_pasted_request_with_tools_still_opens_as_a_document(bench, qtbot):
    bench.open()
    QApplication.clipboard().setText(json.dumps(long_request()))
    bench.press("Ctrl+V")
    qtbot.waitUntil(lambda: len(bench.workspace.documents) == 2)
    assert not bench.document.modified


@pytest.mark.parametrize(("which", "has_fault"), [("Before my changes", True), ("As it is now", False)])
def test_a_report_is_on_the_prompt_before_or_after_the_changes(bench, dialogs, qtbot, tmp_path, which, has_fault):
    bench.open()
    bench.state.select(2)
    bench.press("Del")
    dialogs.answers, dialogs.paths = [which, "Leave prompt text out"], [path := tmp_path / "report.md"]
    bench.view.commands.report.trigger()
    qtbot.waitUntil(path.exists, timeout=30_000)
    assert ("fix saves" in path.read_text(encoding="utf-8")) is has_fault
    assert "Manual" not in path.read_text(encoding="utf-8")


def place_on_screen(bench, index):
    bench.qtbot.wait(1)
    return bench.cards.viewport().mapTo(bench.window, bench.card(index))


def test_cards_stay_put_when_an_assumption_and_a_longer_headline_appear(bench, qtbot):
    bench.window.resize(1100, 700)
    bench.open(claude([text("Hello"), text(words(2000), marked=True)], [user("Q")]))
    bench.state.select(0)
    before = place_on_screen(bench, 0)
    bench.area.replace_selection("Now: 2026-03-14T09:26:53Z ")
    bench.reviewed()
    assert "clock" in bench.view.summary.headline.text()
    bench.press("Ctrl+Z")
    assert place_on_screen(bench, 0) == before
    heights = {bench.view.summary.height()}
    bench.press("Ctrl+Shift+Z")
    bench.reviewed()
    assert heights == {bench.view.summary.height()}


def test_cards_stay_put_under_the_mouse_when_a_notice_comes_and_goes(bench, qtbot):
    bench.open(claude([text(f"B{number}") for number in range(30)], [user("Q")]))
    bench.state.select(0)
    bar = bench.cards.verticalScrollBar()
    bar.setValue(bar.maximum())
    qtbot.mouseMove(bench.cards.viewport(), QPoint(200, 100))
    before = place_on_screen(bench, 28)
    bench.state.refused.emit("No")
    assert place_on_screen(bench, 28) == before
    bar.setValue(bar.maximum())
    before = place_on_screen(bench, 28)
    bench.click(bench.card(28))
    assert bench.refusal is None and place_on_screen(bench, 28) == before


def test_a_request_with_a_finding_asks_for_the_programs_folder(bench, dialogs, tmp_path):
    bench.open()
    bench.reviewed()
    dialogs.paths = [tmp_path]
    assert bench.view.findings.locate.isVisible()
    bench.view.findings.locate.click()
    assert bench.workspace.source_folder == tmp_path and not bench.view.findings.locate.isVisible()


def test_a_report_names_the_line_in_the_programs_folder(bench, dialogs, qtbot, tmp_path):
    (tmp_path / "bot.py").write_text('import os\nSYSTEM = f"The current time at the shop is {now}"\n')
    bench.open(claude([text("The current time at the shop is 2026-03-14T09:26:53Z"), text(words(2000), marked=True)]))
    bench.workspace.set_source_folder(tmp_path)
    dialogs.answers, dialogs.paths = ["Leave prompt text out"], [path := tmp_path / "report.md"]
    bench.view.commands.report.trigger()
    qtbot.waitUntil(path.exists, timeout=30_000)
    assert "bot.py:2" in path.read_text(encoding="utf-8")


def test_only_a_boundary_that_a_finding_blames_is_red(bench):
    def red():
        bench.reviewed()
        return [row.costs for row in bench.cards.rows.between if isinstance(row, BoundaryRow)]

    bench.open()
    assert red() == [True]
    bench.open(claude([text(words(2000), marked=True), text("Now: 2026-03-14T09:26:53Z")], [user("Q")]))
    assert red() == [False]
    assert "per 1,000 calls" in bench.view.summary.bar.note
