"""Pointers, offsets, words and costs."""

import json

import pytest

from tests.builders import assistant, text, user
from tests.diagnose.pairs import (
    DIALECTS,
    MORE,
    SCHEMA,
    SYSTEM,
    TOOLS,
    TURNS,
    answer,
    anthropic,
    chat,
    compared,
    resolve,
)
from workbench.core.block import FieldKind
from workbench.core.tree import put
from workbench.diagnose.differences import Mismatch, classify
from workbench.report import sentences
from workbench.report.comparison import harmless_results, message

FIND, MOVE, REPORT, NOTIFY = TOOLS
EXTRA = ("extra", "Is new.")


@pytest.mark.parametrize("build", DIALECTS)
@pytest.mark.parametrize(
    ("tools", "cause", "named", "what"),
    [
        ((FIND, NOTIFY, REPORT, MOVE), "tool-order", "notify", "tools 2 and 4 swapped places (notify and move)"),
        ((FIND, REPORT, NOTIFY, MOVE), "tool-order", "report", "the same tools are in another order, from tool 2 on"),
        ((FIND, EXTRA, MOVE, REPORT, NOTIFY), "tool-set", "extra", "the tool extra was added"),
        ((FIND, REPORT, NOTIFY), "tool-set", "report", "the tool move was removed"),
    ],
)
def test_tools_are_matched_by_name(build, tools, cause, named, what):
    b = build(tools)
    (found,) = compared(build(), b).breaks
    assert (found.cause, found.offset, sentences.words(found.reason)) == (cause, None, what)
    assert f'"name": "{named}"' in json.dumps(resolve(b, found.pointer))


def test_nothing_stands_in_the_place_of_the_last_tool():
    assert answer(anthropic(), anthropic(TOOLS[:-1])) == ("breaks", "tool-set", None, None)


def test_order_set_and_edit_are_three_breaks():
    b = anthropic((("find", "Finds."), REPORT, MOVE, NOTIFY, EXTRA))
    assert [(each.cause, each.pointer) for each in compared(anthropic(), b).breaks] == [
        ("tool-edit", "/tools/0/description"),
        ("tool-order", "/tools/1"),
        ("tool-set", "/tools/4"),
    ]


@pytest.mark.parametrize(
    ("schema", "cause", "inner", "offset"),
    [
        (dict(reversed(SCHEMA.items())), "key-order", "", None),
        (put(SCHEMA, ("properties",), dict(reversed(SCHEMA["properties"].items()))), "key-order", "/properties", None),
        (put(SCHEMA, ("properties",), {"limit": {}, "query": {}}), "tool-edit", "/properties", None),
        (put(SCHEMA, ("properties", "limit", "type"), "int"), "tool-edit", "/properties/limit/type", 3),
        (put(SCHEMA, ("properties", "a/b"), {}), "tool-edit", "/properties/a~1b", None),
        (put(SCHEMA, ("properties",), {"limit": {"type": "integer"}}), "tool-edit", "/properties/limit", None),
        ({"type": "object"}, "tool-edit", "", None),
    ],
)
def test_inside_a_schema(schema, cause, inner, offset):
    b = put(anthropic(), ("tools", 2, "input_schema"), schema)
    assert answer(anthropic(), b) == ("breaks", cause, f"/tools/2/input_schema{inner}", offset)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [({"a": 1, "b": 2}, {"b": 2, "a": 1}, "key-order"), ({"a": 1}, {"a": 1.0}, "history-edit")],
)
def test_a_tool_calls_input_is_rendered_as_written(old, new, cause):
    a, b = (
        put(anthropic(), ("messages", 1), assistant({"type": "tool_use", "id": "t", "name": "find", "input": value}))
        for value in (old, new)
    )
    assert answer(a, b)[1] == cause


@pytest.mark.parametrize(
    ("a", "b", "cause", "what"),
    [
        ("a\nb\n", "a\r\nb\r\n", "whitespace", "line ends changed from LF to CRLF"),
        ("a\r\nb", "a\nb", "whitespace", "line ends changed from CRLF to LF"),
        ("a b ", "a b", "whitespace", "a space was removed at the end"),
        ("a b", "a\xa0b", "whitespace", "a space became U+00A0 NO-BREAK SPACE"),
        ('{"a": 1}', '{"a":1}', "whitespace", "a space was removed"),
        ("café", "cafe\u0301", "unicode", "the same letters are encoded as NFD instead of NFC"),
        ("\u1112\u1161\u11ab", "한", "unicode", "the same letters are encoded as NFC instead of NFD"),
        ("Hi", "\ufeffHi", "unicode", "an invisible U+FEFF ZERO WIDTH NO-BREAK SPACE was added"),
        ('["é"]', '["\\u00e9"]', "unicode", "the JSON in it has the same letters, with other \\u escapes"),
        ('{"a":1,"b":2}', '{"b":2,"a":1}', "key-order", "the JSON in it has the same keys in another order"),
        ("At 09:41:07.", "At 09:41:52.", "volatile-value", "a time, date or id changed from “09:41:07” to “09:41:52”"),
        ("At 09:41:07, go", "At 09:41:52, stop", None, "the text changed from “09:41:07, go” to “09:41:52, stop”"),
        ("a\nb\nc", "b\nc\na", None, "the same lines are in another order"),
        ("Be brief", "Be brief\x1b[2J", None, "“\\x1b[2J” was added at the end"),
        ("a\nb", "\ufeffa\r\nb", None, "the words are the same, but both their spacing and their encoding changed"),
    ],
)
def test_kinds_of_string_difference(a, b, cause, what):
    found, reason = classify(Mismatch((), (), a, b, FieldKind.TEXT))
    assert (found, sentences.words(reason)) == (cause, what)


@pytest.mark.parametrize(
    ("a", "b", "offset"), [("한국어", "한국인", 7), ("😀😀x", "😀😁x", 7), ("\ud800a", "\ud800b", 3), ("é", "éa", 2)]
)
def test_the_offset_is_the_first_differing_byte_even_inside_a_character(a, b, offset):
    assert answer(anthropic(system=(SYSTEM[0], a)), anthropic(system=(SYSTEM[0], b)))[2:] == ("/system/1/text", offset)


@pytest.mark.parametrize("build", DIALECTS)
def test_the_oldest_exchange_dropped_is_one_break(build):
    b = build(turns=TURNS[2:] + MORE)
    (found,) = compared(build(), b).breaks
    assert (found.cause, sentences.words(found.reason)) == ("history-edit", "the oldest exchange was dropped")
    assert resolve(b, found.pointer) == TURNS[2]
    assert found.offset is not None


def test_a_window_over_templated_messages_is_not_a_volatile_value():
    turns = [f"Order {100000 + 7 * n}: {TURNS[0]}" for n in range(7)]
    assert answer(anthropic(turns=turns[:5]), anthropic(turns=turns[2:]))[1] == "history-edit"


def test_a_message_of_another_role_is_an_element():
    b = chat()
    b["messages"].insert(2, {"role": "system", "content": "Note"})
    assert answer(chat(), b) == ("breaks", "text-edit", "/messages/2", None)


def test_a_key_that_a_message_lost_blames_the_message():
    a = put(chat(), ("messages", 3, "reasoning_content"), TURNS[0])
    assert answer(a, chat()) == ("breaks", "history-edit", "/messages/3", None)


def test_swapped_system_blocks_are_one_break():
    (found,) = compared(anthropic(system=(SYSTEM[0], "X", "Y")), anthropic(system=(SYSTEM[0], "Y", "X"))).breaks
    assert (found.pointer, found.offset) == ("/system/1/text", 0)
    assert "moved from" in sentences.words(found.reason)


def test_a_reminder_that_follows_the_newest_message_is_a_removal():
    a = put(anthropic(), ("messages", 4), user(text(TURNS[4]), text("Remember", marked=True)))
    b = put(anthropic(turns=TURNS + MORE), ("messages", 6), user(text(MORE[1]), text("Remember", marked=True)))
    (found,) = compared(a, b).breaks
    assert (found.cause, sentences.words(found.reason)) == ("history-edit", "the text “Remember” was removed")


def test_reordered_tools_a_clock_and_tool_choice_are_all_listed():
    a = anthropic(system=(SYSTEM[0], "Now: 09:41:07"))
    b = anthropic((MOVE, FIND, REPORT, NOTIFY), (SYSTEM[0], "Now: 09:41:52"), tool_choice={"type": "any"}, max_tokens=9)
    found = compared(a, b)
    assert [each.cause for each in found.breaks] == ["tool-order", "volatile-value", "setting"]
    assert [each.place for each in harmless_results(found)] == ["max_tokens"]
    # Sonnet 4.6 writes at $3.75 a million and reads at $0.30.
    assert [each.lost_cost for each in found.breaks] == pytest.approx(
        [each.lost_tokens * 3.45e-6 for each in found.breaks]
    )


@pytest.mark.parametrize("build", [anthropic, chat])
def test_a_later_break_loses_what_it_would_on_its_own(build):
    turns = (*TURNS[:2], "Edited", *TURNS[3:])
    later = compared(build(), build(TOOLS[::-1], turns=turns)).breaks[1]
    alone = compared(build(), build(turns=turns))
    assert (later.pointer, later.read) == (alone.diagnosis.pointer, alone.predicted.read)


def test_lookback_is_listed_behind_the_break_that_hides_it():
    b = anthropic(system=(SYSTEM[0], "Other"), turns=TURNS + MORE * 15)
    assert [each.cause for each in compared(anthropic(), b).breaks] == ["text-edit", "lookback"]


def test_an_unknown_price_is_not_zero():
    found = compared(chat(model="house-model"), chat(TOOLS[::-1], model="house-model"))
    assert found.diagnosis.lost_cost is None
    assert "$" not in message(found)
