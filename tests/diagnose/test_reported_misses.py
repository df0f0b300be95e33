"""Misses of the kinds that people report, where two of the rules for a cause or a pointer meet."""

import pytest

from tests.builders import MARK, assistant, claude, text, user, words
from tests.diagnose.pairs import MORE, SYSTEM, TURNS, answer, anthropic, chat, compared, converse, responses
from workbench.core.tree import put
from workbench.report import sentences
from workbench.report.comparison import break_loss, message

LONG = words(1500, 7)


def budget(tokens):
    return {"type": "enabled", "budget_tokens": tokens}


def asking(question, **extra):
    return chat(turns=[question], **extra)


@pytest.mark.parametrize(
    ("build", "key", "old", "new", "pointer"),
    [
        (anthropic, "thinking", budget(2000), budget(3000), "/thinking/budget_tokens"),
        (anthropic, "thinking", {"type": "adaptive"}, budget(3000), "/thinking/type"),
        (anthropic, "tool_choice", {"type": "tool", "name": "a"}, {"type": "tool", "name": "b"}, "/tool_choice/name"),
        (anthropic, "tool_choice", {"disable_parallel_tool_use": True, "type": "any"}, {"type": "any"}, "/tool_choice"),
        (
            converse,
            "additionalModelRequestFields",
            {"thinking": budget(2000)},
            {"thinking": budget(3000)},
            "/additionalModelRequestFields/thinking/budget_tokens",
        ),
    ],
)
def test_a_setting_is_blamed_at_the_value_that_changed(build, key, old, new, pointer):
    assert answer(build(**{key: old}), build(**{key: new})) == ("breaks", "setting", pointer, None)


def test_a_final_turn_of_two_messages_holds_the_implicit_breakpoint():
    a, b = (responses(input=[{"role": "user", "content": part} for part in (f"Page {n}", "Why?")]) for n in "ab")
    assert answer(a, b) == ("breaks", "breakpoint-on-changing-block", "/input/0/content", 5)


def test_another_role_is_another_message_and_no_changed_text():
    b = put(chat(), ("messages", 0, "role"), "developer")
    assert answer(chat(), b) == ("breaks", "text-edit", "/messages/0", None)


def test_a_sliding_window_of_stamped_messages_is_no_clock():
    stamped = [f"[10:0{minute}:00] {turn}" for minute, turn in enumerate(TURNS + MORE)]
    assert answer(chat(turns=stamped[:5]), chat(turns=stamped[2:]))[:2] == ("breaks", "history-edit")


@pytest.mark.parametrize(
    ("build", "reason"),
    [
        (lambda question: asking(f"{question} {LONG}"), "the unchanged text after it is paid for again"),
        (lambda question: asking(question, model="deepseek-v4-pro"), "stored the earlier call only as a whole"),
        (lambda question: chat((), [words(200)], [f"{question} " * 900]), "too short to cache"),
        (
            lambda question: claude([text(SYSTEM[0], marked=True)], [user(text(LONG + question, marked=True))]),
            "the fixed text before it has no breakpoint",
        ),
    ],
)
def test_a_question_that_costs_more_than_itself_says_why(build, reason):
    found = compared(build("When?"), build("Dogs?"))
    assert found.cause == "text-edit"
    assert reason in message(found)


def test_two_dialects_are_not_listed_as_a_fault_in_every_tool():
    found = compared(chat(), anthropic())
    assert ([each.cause for each in found.breaks], found.harmless) == (["model"], ())
    assert "different APIs" in message(found)


def test_parallel_results_replayed_in_another_order_are_one_move():
    calls = [{"type": "tool_use", "id": name, "name": "find", "input": {}} for name in "xyz"]
    results = [{"type": "tool_result", "tool_use_id": name, "content": name} for name in "xyz"]
    start = [user("Go"), assistant(*calls)]
    a = claude(LONG, [*start, user(*results)], cache_control=MARK)
    b = claude(LONG, [*start, user(*results[::-1]), assistant("Done"), user("Thanks")], cache_control=MARK)
    (found,) = compared(a, b).breaks
    assert (found.pointer, sentences.words(found.reason)) == (
        "/messages/2/content/0/tool_use_id",
        "3 blocks are in another order",
    )


def test_a_loss_with_no_price_says_so():
    a, b = (chat(system=[opening + SYSTEM[0]], model="house-model") for opening in "ab")
    assert break_loss(compared(a, b).diagnosis, 1).endswith("tokens, at an unknown price")
