import random
from functools import reduce

import pytest
from PySide6.QtCore import Qt

from tests.builders import assistant, claude, layout_of, text, tool, user, words
from workbench.core.block import Section
from workbench.core.errors import Refused
from workbench.core.layout import Rate
from workbench.dialects.block_edits import delete, delete_many
from workbench.dialects.render import render
from workbench.dialects.splice import Slot
from workbench.layout.passages import passages_of
from workbench.layout.variables import make_variable
from workbench.ui.design.cards.moves import Cut, Drop
from workbench.ui.design.cards.selection_moves import drop_selection
from workbench.ui.design.selection import Selected

CONTROL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


def sections(*titles):
    return "\n\n".join(f"# {title}\n{words(30, ord(title[0]))}" for title in titles)


def pick(bench, *points, modifier=CONTROL):
    bench.click(points[0])
    for point in points[1:]:
        bench.qtbot.mouseClick(bench.cards.viewport(), Qt.MouseButton.LeftButton, modifier, point)


def undone_in_one_step(bench, before):
    bench.press("Ctrl+Z")
    return bench.document.layout is before


@pytest.fixture
def letters(bench):
    bench.open(claude([text("A"), text("B"), text("C", marked=True), text("D")], [user("Q")]))
    return bench


@pytest.fixture
def passages(bench):
    bench.open(claude([text(sections("A", "B", "C", "D"), marked=True)], [user("Q")]))
    return bench


def test_blocks_that_are_apart_are_dragged_together_and_the_breakpoint_stays(letters):
    before = letters.document.layout
    pick(letters, letters.card(2), letters.card(0))
    assert letters.view.selection_bar.count.text() == "2 blocks selected"
    letters.drag(letters.card(0), letters.card(3, down=45))
    assert letters.order == "B* D A C Q"
    assert [each.block for each in letters.state.selection] == [2, 3]
    assert undone_in_one_step(letters, before)


def test_a_plain_click_or_a_second_control_click_narrows_the_selection(letters):
    pick(letters, letters.card(0), letters.card(1), letters.card(3), letters.card(1))
    assert [each.block for each in letters.state.selection] == [0, 3]
    letters.click(letters.card(3))
    assert letters.state.selection == [Selected(3)]
    assert not letters.view.selection_bar.isVisible()


def test_a_control_click_near_a_gap_adds_no_breakpoint(letters):
    pick(letters, letters.card(3), letters.gap(0))
    assert not letters.document.modified


@pytest.mark.parametrize(
    ("keys", "order"),
    [("Del", "C* D Q"), ("Ctrl+D", "A B A B C* D Q"), ("Alt+Down", "C A B* D Q"), ("Alt+Up", "A B C* D Q")],
)
def test_the_keyboard_selects_and_edits_several_blocks(letters, keys, order):
    before = letters.document.layout
    letters.press("Home", "Shift+Down", "Shift+Down", "Shift+Up", keys)
    assert letters.order == order
    assert undone_in_one_step(letters, before)


def test_everything_can_be_selected_and_deleted(letters):
    letters.press("Ctrl+A", "Del")
    assert letters.order == ""


@pytest.mark.parametrize("seed", range(12))
def test_deleting_many_blocks_gives_the_body_that_deleting_each_does(seed):
    chance = random.Random(seed)
    turns = [
        {"role": role, "content": [text(f"{role} {n}") for n in range(chance.randint(1, 3))]}
        for role in ("user", "assistant") * 3
    ]
    body = (
        claude("S", turns) if seed % 2 else {"model": "gpt-5", "messages": [{"role": "system", "content": "S"}, *turns]}
    )
    layout = layout_of({**body, "tools": [tool("a")]} if seed % 2 else body)
    gone = chance.sample(range(len(layout.ids)), chance.randint(2, len(layout.ids)))
    one_by_one = reduce(delete, sorted(gone, reverse=True), layout)
    at_once = delete_many(layout, gone)
    assert (at_once.request.body, at_once.ids) == (one_by_one.request.body, one_by_one.ids)


def test_a_selection_too_large_to_move_at_once_is_refused(workspace):
    layout = layout_of(claude("S", [user(f"Q{number}") for number in range(1000)]))
    everything, rules = [Selected(index) for index in range(1, 1000)], workspace.estimator.rules_for(layout.request)
    with pytest.raises(Refused, match="at most 599"):
        drop_selection(layout, everything, Drop(Slot(Section.MESSAGES, 1001)), rules)


def test_a_rate_is_set_on_every_selected_block(letters):
    pick(letters, letters.card(0), letters.card(2), modifier=SHIFT)
    letters.choose(letters.view.blocks.changes, "Changes every user")
    assert [letters.state.layout.note(index).changes for index in range(4)] == [*[Rate.USER] * 3, None]
    assert letters.document.undo_stack.count() == 1


def test_a_rate_on_passages_leaves_the_rest_of_their_block_alone(passages):
    sent = render(passages.state.layout).request.body
    pick(passages, passages.passage("B"), passages.passage("D"))
    passages.choose(passages.view.blocks.changes, "Changes every day")
    layout = passages.state.layout
    assert {(each.name, each.rate) for each in layout.variables} == {("b", Rate.DAY), ("d", Rate.DAY)}
    assert "# B\n{{b}}\n\n# C" in layout.outline.blocks[0].text and layout.note(0).changes is None
    assert render(layout).request.body == sent


def test_passages_are_dragged_together_and_stay_selected(passages):
    pick(passages, passages.passage("A"), passages.passage("C"))
    passages.drag(passages.passage("A"), passages.passage("D", down=45))
    assert passages.body["system"] == [text(sections("B", "D", "A", "C"), marked=True)]
    passages.press("Alt+Up")
    assert passages.body["system"] == [text(sections("B", "A", "C", "D"), marked=True)]


def test_a_range_of_passages_is_duplicated_or_deleted_without_its_block(passages):
    pick(passages, passages.passage("C"), passages.passage("D"), modifier=SHIFT)
    passages.press("Ctrl+D")
    assert passages.body["system"][0]["text"] == sections("A", "B", "C", "D", "C", "D")
    pick(passages, passages.passage("A"), passages.passage("B"), modifier=SHIFT)
    passages.press("Del")
    assert passages.body["system"][0]["text"] == sections("C", "D", "C", "D")


def test_typing_edits_only_what_the_editor_shows(passages, qtbot):
    pick(passages, passages.passage("A"), passages.passage("C"))
    qtbot.keyClicks(passages.area, "x")
    assert "x# C" in passages.body["system"][0]["text"] and not passages.state.several


def test_a_folded_card_stands_for_all_of_its_blocks(bench):
    bench.open(claude("S", [user("Q")], tools=[tool(name) for name in "abcd"]))
    bench.press("Home", "Del")
    assert bench.order == "S Q"


def test_a_tool_call_moves_with_its_result_but_not_without_it(bench):
    call = {"role": "assistant", "content": [{"type": "tool_use", "id": "t1", "name": "find", "input": {}}]}
    result = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t1", "content": "R"}]}
    bench.open(claude("S", [user("Q"), call, result, assistant("A"), user("Z")]))
    pick(bench, bench.card(2), bench.card(3))
    bench.drag(bench.card(2), bench.card(5, down=45))
    assert [block.call_id for block in bench.state.layout.outline.blocks] == ["", "", "", "", "t1", "t1"]
    pick(bench, bench.card(2), bench.card(4))
    bench.drag(bench.card(4), bench.card(1, down=12))
    assert "followed by its result" in bench.refusal


def test_merging_keeps_bytes_variables_and_the_breakpoint_and_says_so(bench):
    document = bench.open(claude([text("Hi Ada\r\n", marked=True), text("Be  brief "), text("Bye"), text("End")]))
    document.apply("Variable", make_variable(document.layout, 2, 0, 3, "bye"))
    before = document.layout
    pick(bench, bench.card(0), bench.card(2), modifier=SHIFT)
    bench.press("Ctrl+M")
    assert render(document.layout).request.body["system"] == [text("Hi Ada\r\nBe  brief Bye", marked=True), text("End")]
    assert [span.variable for span in document.layout.note(0).spans] == ["bye"]
    assert bench.refusal == "Merged 3 blocks. A breakpoint that stood between them has moved to the end."
    assert undone_in_one_step(bench, before)


def test_merging_joins_messages_but_never_drops_a_field(bench):
    turns = [user("A"), {"role": "user", "content": [text("B")]}, {"role": "user", "name": "ada", "content": "C"}]
    bench.open({"model": "gpt-5", "messages": turns})
    bench.press("Home", "Ctrl+M", "Ctrl+M")
    assert bench.body["messages"] == [user("A\n\nB"), turns[2]]
    assert "name" in bench.refusal


def test_merging_says_when_it_adds_a_blank_line_or_drops_a_breakpoint(bench):
    bench.open(claude([text("A", marked=True), text("B", marked=True)]))
    bench.press("Home", "Ctrl+M")
    assert bench.body["system"] == [text("A\n\nB", marked=True)]
    assert "blank line" in bench.refusal and "removed 1" in bench.refusal


@pytest.mark.parametrize(
    ("indexes", "reason"), [((0, 2), "next to each other"), ((3, 4), "same role"), ((4,), "last block")]
)
def test_merging_is_refused_with_a_reason(letters, indexes, reason):
    pick(letters, *map(letters.card, indexes))
    letters.press("Ctrl+M")
    assert reason in letters.refusal and not letters.document.modified


@pytest.mark.parametrize("seed", range(40))
def test_any_selection_lands_together_and_in_order_with_no_text_lost(workspace, seed):
    chance, groups = random.Random(seed), ("ABCD", "EFG", "HI")
    newline = chance.choice(["\n", "\r\n"])
    layout = layout_of(claude([text(sections(*group).replace("\n", newline)) for group in groups], [user("Q")]))
    parts = [Selected(at, each.start, each.end, each.kind) for at in range(3) for each in passages_of(layout, at)]
    cuts = [Cut(each.block, offset) for each in parts for offset in (each.start, each.end)]
    target = chance.choice([*cuts, *(Drop(Slot(Section.SYSTEM, gap)) for gap in range(4))])
    chosen = sorted(chance.sample(parts, chance.randint(2, 5)))
    moved = drop_selection(layout, chosen, target, workspace.estimator.rules_for(layout.request))

    at = target if isinstance(target, Cut) else (target.slot.index, 0)
    ahead = [each for each in parts if each not in chosen and each[:2] < at]
    behind = [each for each in parts if each not in chosen and each[:2] >= at]
    found = [
        Selected(index, each.start, each.end).text_in(moved)
        for index in moved.outline.section(Section.SYSTEM)
        for each in passages_of(moved, index)
    ]
    is_inside_itself = isinstance(target, Cut) and all(each in chosen for each in parts if each.block == target.block)
    expected = parts if is_inside_itself and moved is layout else [*ahead, *chosen, *behind]
    assert found == [each.text_in(layout) for each in expected]
