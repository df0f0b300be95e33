"""The tables are model-labelled."""

import random

import pytest

from tests.builders import ESTIMATOR
from tests.layout.layouts import CLOCK, MANUAL, ROUTES, call, conversation
from workbench.core.layout import Rate
from workbench.dialects.render import render
from workbench.files.layout_file import dump_layout, load_layout
from workbench.layout.inspection import inspect
from workbench.layout.questions.suspects import suspects
from workbench.layout.variables import make_variable

# The text that a yes turns into a variable stands between « and ».
ASKED = [
    (Rate.CALL, "<search_results>\n«The blue tent sleeps four.»\n</search_results>"),
    (Rate.CALL, "## Retrieved documents\n«The blue tent sleeps four.\n\nThe red one sleeps two.»"),
    (Rate.CALL, "«<doc>Tents leak.</doc>\n<doc>Poles bend.</doc>»"),
    (Rate.CALL, "Answer briefly, and use the following context to do so:\n«The blue tent sleeps four.»"),
    (Rate.CALL, "## 참고 문서\n«파란 텐트는 4인용입니다.»"),
    (Rate.CALL, "【検索結果】\n«青いテントは四人用です。»"),
    (Rate.CALL, "The shop is called «{{shop}}», and is in Leeds."),
    (Rate.CALL, "Answer in «${language}»."),
    (Rate.CALL, "Be kind.\nBe brief.\nBe right.\nLog everything under «3d6f0a9e-51c2-4b7a-9e08-6a1f27c4d5b3»."),
    (Rate.CALL, "# Tide tables\n«High water is at six.\n\nSlack water follows at nine.»\n\nYou must quote them."),
    (Rate.CALL, "Weather at the site: «Rain moves in from the west. Gusts reach forty knots.»\nBe brief."),
    (Rate.CALL, 'Grade this review: "«Pegs bent on the first night, sadly.»" Be fair.'),
    (Rate.CALL, 'Stock levels:\n```json\n«[{"sku": 4471, "left": 3}]»\n```'),
    (
        Rate.CALL,
        "Read it with care.\n\n==========\n«High water is at six, and slack water follows at nine.»\n==========",
    ),
    (Rate.CALL, "<articles>\n«You can return a tent. Send the form to the shop.»\n</articles>"),
    (Rate.CALL, "# Search results\n«[1] You can return a tent.\n\n[2] Always dry it first.»"),
    (Rate.USER, 'Guest profile:\n«{\n  "name": "Dana",\n  "nights": 3\n}»'),
    (Rate.CALL, "Pitch: «B-14»"),
    (Rate.USER, "## Customer\n«Dana Whitfield, Business plan»"),
    (Rate.USER, "<userProfile>«Likes hiking.»</userProfile>"),
    (Rate.USER, "«Name: Dana Whitfield\nLocation: Leeds»"),
    (Rate.USER, "You are talking to «Dana Whitfield.»"),
    (Rate.USER, "用户信息：\n«张伟，金卡»"),
]
PASSED_OVER = [
    "## Rules for documents\nQuote them exactly.",
    "## Memory\nYou must save what the user tells you. Never save passwords.",
    "<example>\n<context>The blue tent sleeps four.</context>\nHello {name}\n</example>",
    "## Output format\nName: the product's name",
    "You are talking to a customer of the shop.",
    'Reply as {"answer": "yes"}.',
    "## Tone\nKeep it short. Avoid the word cheap.",
    "## 1. Returns\nUnused goods go back within thirty days.",
    "Signs of an upset buyer may include:\n- Capital letters\n- Repeated complaints",
    "1. Accuracy: Whether prices match the list.\n2. Warmth: Friendly wording throughout.",
    "Fields:\nsummary: <one line about the order>",
    "".join(f"<skill>\n<name>{name}</name>\nUse it when you must.\n</skill>\n" for name in ("Pegs", "Maps", "Rope")),
]


def inspected(system, turns=("Why?",)):
    return inspect(ESTIMATOR, conversation(ROUTES[0], system, turns, marks=[0]))


def around(text):
    return f"You answer for a camping shop.\n\n{text}\n\n## Rules\n{MANUAL}"


@pytest.mark.parametrize(("rate", "marked"), ASKED)
def test_a_yes_makes_a_variable_of_the_passage_and_keeps_the_bytes(rate, marked):
    before = inspected(around(marked.replace("«", "").replace("»", "")))
    (question,) = before.questions
    after = inspect(ESTIMATOR, question.answered(before.layout, True))
    (variable,) = after.variables
    assert (variable.rate, variable.examples[0]) == (rate, marked.partition("«")[2].partition("»")[0])
    assert render(after.layout).request.body == before.layout.request.body
    assert (after.questions, before.certain, after.certain) == ((), False, False)


@pytest.mark.parametrize("text", PASSED_OVER)
def test_instructions_and_examples_raise_no_question(text):
    assert inspected(around(text)).questions == ()


def test_a_no_is_remembered_for_that_passage_alone():
    first = inspected(around("<context>Tents.</context>\n\nBe brief.\n\n<context>Poles.</context>"))
    layout = load_layout(dump_layout(first.questions[0].answered(first.layout, False)))
    assert inspect(ESTIMATOR, layout).questions == first.questions[1:] != ()
    assert layout.variables == ()


def test_what_is_already_taken_to_change_raises_no_question():
    assert inspected(around(CLOCK), ["<context>Tents.</context>\nWhy?"]).questions == ()


def test_a_clock_in_the_first_message_of_a_loop_is_asked_about():
    (question,) = inspected(MANUAL, (f"{CLOCK}\nRefund it.", call("c1"))).questions
    assert (question.key, question.index) == ("changes:clock", 1)


def test_only_a_described_layout_with_no_guess_is_certain():
    assert not inspected(MANUAL).certain
    for line, certain in (("", True), (CLOCK, False)):
        layout = make_variable(inspected(f"{MANUAL}\n{line}").layout, 1, 0, 4, "question")
        assert inspect(ESTIMATOR, layout).certain is certain


def test_every_question_about_any_text_can_be_answered():
    chance = random.Random(2)
    bits = [
        "<context>",
        "</context>",
        "\n",
        "\n\n",
        "## Customer",
        "Name: ",
        "Dana ",
        "{x1}",
        "{{y}}",
        "- ",
        "```",
        CLOCK,
    ]
    for _ in range(60):
        start = current = inspected("Hi " + "".join(chance.choices(bits, k=chance.randrange(14))))
        for _ in range(20):
            if current.questions:
                current = inspect(ESTIMATOR, chance.choice(current.questions).answered(current.layout, True))
        assert current.questions == ()
        assert render(current.layout).request.body == start.layout.request.body


@pytest.mark.parametrize(("label", "value"), [("now", "2026-03-04T10:15:00Z"), ("Customer", "Dana Weiss")])
def test_a_value_in_brackets_ends_with_them(label, value):
    text = f"[{label}: {value}] Can my boat go to the north pier today?"
    assert [(each.label, text[slice(*each.spans[0])]) for each in suspects(text)] == [(label, value)]
