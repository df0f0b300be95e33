import re

import pytest

from tests.builders import assistant, claude, text, tool, user, words
from tests.support_log import support_prompt

CLOCK = "It is now 2026-03-14T09:26:53Z."
PROMPT = support_prompt(documents=CLOCK)


@pytest.fixture
def bench(bench):
    bench.window.resize(1360, 900)
    bench.open(claude([text(PROMPT, marked=True)], [user("Why?")]))
    return bench


def texts(bench):
    return [block["text"] for block in bench.body["system"]]


def test_a_long_block_opens_with_the_boundary_above_the_passage_that_changes(bench):
    assert bench.picture == "System prompt, Role, Customer, -, Documents, Policies, Tone, ◆, Question"
    cards = [bench.cards.text_of(row) for row in bench.state.open_blocks.rows[0]]
    assert [card.lines for card in cards[:3]] == ["lines 1–2", "lines 4–5", "lines 7–8"]
    assert [[tag.text for tag in card.tags] for card in cards[1:3]] == [[], ["clock · every call"]]
    assert sum(int(card.tokens[1:].replace(",", "")) for card in cards) == bench.state.inspection.tokens[0]
    assert bench.area.text == f"# Documents\n{CLOCK}\n\n"
    assert not bench.document.modified


def test_a_passage_is_dragged_in_one_step_and_stays_selected(bench):
    bench.drag(bench.passage("Customer"), bench.passage("Policies", down=45))
    assert bench.picture == "System prompt, Role, -, Documents, Policies, Customer, Tone, ◆, Question"
    assert bench.area.text.startswith("# Customer")
    bench.press("Ctrl+Z")
    assert texts(bench) == [PROMPT]
    assert bench.area.text.startswith("# Customer")


def test_a_changing_passage_dropped_last_goes_below_the_breakpoint(bench, qtbot):
    bench.hold(bench.passage("Documents"), bench.passage("Tone", down=45))
    qtbot.waitUntil(lambda: "a month" in bench.cards.drag.words, timeout=30_000)
    assert bench.cards.drag.gains
    promised = bench.cards.drag.words.split()[1]
    bench.release(bench.passage("Tone", down=45))
    assert bench.picture == "System prompt 1, Role, Customer, Policies, Tone, ◆, -, Documents, Question"
    assert f"reads {promised} from" in bench.view.summary.headline.text()
    assert bench.document.undo_stack.count() == 1


def test_a_passage_dropped_between_blocks_becomes_one(bench):
    bench.drag(bench.passage("Documents"), bench.card(1, down=8))
    assert bench.document.layout.outline.blocks[1].text == f"# Documents\n{CLOCK}"
    assert len(texts(bench)) == 1
    assert CLOCK not in texts(bench)[0]
    assert bench.state.index == 1


def test_a_block_dropped_between_passages_splits_theirs(bench):
    bench.drag(bench.card(1), bench.passage("Policies", down=12))
    head, dropped, tail = texts(bench)
    assert (head + tail, dropped) == (PROMPT, "Why?")


@pytest.mark.parametrize(
    ("act", "marked"),
    [
        (lambda bench: bench.click(bench.passage("Tone", down=0)), [True, True]),
        (lambda bench: bench.drag(bench.marker(0), bench.passage("Tone", down=5)), [True, False]),
        (lambda bench: bench.press("Down", "Ctrl+B"), [True, True]),
    ],
)
def test_a_breakpoint_between_passages_splits_the_block_and_keeps_every_byte(bench, act, marked):
    act(bench)
    assert "".join(texts(bench)) == PROMPT
    assert texts(bench)[1].startswith("# Tone")
    assert ["cache_control" in block for block in bench.body["system"]] == marked
    assert bench.document.undo_stack.count() == 1


def test_the_keyboard_moves_and_deletes_a_passage(bench):
    bench.press("Alt+Down")
    assert bench.picture == "System prompt, Role, Customer, Policies, -, Documents, Tone, ◆, Question"
    bench.press("Alt+Up", "Alt+Up")
    assert bench.picture == "System prompt, Role, -, Documents, Customer, Policies, Tone, ◆, Question"
    bench.press("Del")
    assert texts(bench) == [PROMPT.replace(f"# Documents\n{CLOCK}\n\n", "")]


def test_a_block_closes_and_opens_by_key_and_by_its_arrow(bench):
    bench.press("Left", "Left")
    assert bench.picture == "-, Role, ◆, Question"
    assert bench.area.text == PROMPT
    bench.click(bench.at(bench.cards.rows.card_top(0) + 18, x=40))
    assert "Policies" in bench.picture


def test_typing_in_a_passage_edits_only_it_and_a_new_heading_gets_a_card(bench, qtbot):
    bench.click(bench.passage("Customer"))
    bench.area.select(len(bench.area.text), len(bench.area.text))
    bench.area.replace_selection("# Plan\nGold\n\n")
    assert texts(bench) == [PROMPT.replace("# Documents", "# Plan\nGold\n\n# Documents")]
    qtbot.waitUntil(lambda: "Customer, Plan, -, Documents" in bench.picture)
    assert bench.area.text.startswith("# Customer") and bench.area.text.endswith("Gold\n\n")
    bench.press("Ctrl+Z")
    assert bench.area.text == "# Customer\nYou are talking to Ada Okafor.\n\n"


def test_a_section_opens_into_its_own_passages(bench):
    parts = f"## Refunds\n{words(100)}\n\n## Repairs\n{words(100, 1)}\n\n"
    bench.open(claude([text(f"# Role\nHelp.\n\n# Rules\n{parts}# Tone\nBe kind.")]))
    bench.click(bench.passage("Rules"))
    bench.press("Right", "Down", "Alt+Down")
    assert "Rules, Repairs, Refunds, Tone" in bench.picture
    assert re.findall("#+ (.*)", texts(bench)[0]) == ["Role", "Rules", "Repairs", "Refunds", "Tone"]


def test_a_very_long_block_is_parsed_off_the_ui_thread(bench, qtbot):
    bench.open(claude(f"# One\n{words(15000)}\n\n# Two\n{words(15000, 1)}"))
    qtbot.waitUntil(lambda: "One, Two" in bench.picture, timeout=30_000)


def test_tools_and_a_long_conversation_are_one_card_each(bench):
    turns = [each for number in range(5) for each in (user(f"Ask{number}"), assistant(f"Reply{number}"))]
    bench.open(claude("Rules", [*turns, user("Why?")], tools=[tool(name) for name in "abcd"]))
    assert bench.picture.startswith("4 tools, System prompt, Conversation")
    bench.click(bench.card(0))
    assert bench.picture.startswith("a, b, c, d, System prompt, Conversation")
    bench.click(bench.at(14))
    assert bench.picture.startswith("4 tools")
    bench.press("Home", "Right", "Del")
    assert bench.picture.startswith("b, c, d, ")


def test_the_cards_stay_put_when_the_headline_grows(bench, qtbot):
    bench.window.resize(1100, 700)
    bench.reviewed()
    top = bench.view.room.y()
    for headline in ("Short", "A headline that goes on and on. " * 5):
        bench.view.summary.headline.setText(headline)
        qtbot.wait(1)
        assert bench.view.room.y() == top
