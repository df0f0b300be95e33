import random
from dataclasses import replace

import pytest
from msgspec import structs

from tests.builders import ESTIMATOR, outline_of, words
from tests.layout.layouts import body_of, call
from tests.layout.learning.logs import (
    CLAUDE,
    DIALECTS,
    NAMES,
    RULES,
    layout_of_systems,
    prompts_of,
    rates,
    reports_of,
    said,
    template,
)
from workbench.core.block import Section
from workbench.core.errors import Refused, WorkbenchError
from workbench.dialects.render import render, render_with
from workbench.layout.learning import Learned, layout_from, learn
from workbench.report.sentences import worded
from workbench.report.sentences import words as in_words

in_each_dialect = pytest.mark.parametrize("route", DIALECTS, ids="-".join)


@in_each_dialect
def test_programs_that_share_a_log_are_told_apart(route):
    preamble, bodies = words(60, "preamble"), []
    for at, name in enumerate(NAMES):
        bodies += [
            body_of(route, f"You answer for a shop. Customer: {name}\n{RULES}", said(at), [("find", "Finds.")]),
            body_of(route, f"You search files.\n{preamble}\n{words(300, 1)}", said(name), [("grep", "Greps.")]),
            body_of(route, f"You review code.\n{preamble}\n{words(300, 2)}", said(-at - 1), [("read", "Reads.")]),
            body_of(route, "Be brief.", [f"Write a title for this chat. {words(40, 3)}\nChat: {words(9, name)}"]),
            body_of(route, "Be brief.", [f"Translate this into French. {words(40, 4)}\nText: {words(9, at)}"]),
        ]
    prompts = prompts_of(bodies)
    assert [[each.position for each in prompt.calls] for prompt in prompts] == [
        list(range(n, 105, 5)) for n in range(5)
    ]
    assert [prompt.name for prompt in prompts] == [
        "Answer for a shop",
        "Search files",
        "Review code",
        "Chat titles",
        "Translate this into French",
    ]


@pytest.mark.parametrize("rules", [RULES, "Be brief."], ids=["long", "short"])
def test_tenants_with_long_handbooks_are_one_prompt(rules):
    layout = layout_of_systems([f"# Handbook\n{words(4000, at % 5)}\n\n# Rules\n{rules}" for at in range(40)])
    assert rates(layout) == {"handbook": ("tenant", 5)}


def test_a_document_far_longer_than_the_rules_is_a_variable():
    layout = layout_of_systems([f"{RULES}\n{words(20_000, at)}" for at in range(3)])
    assert template(layout) == ["RULES\n{{call_context}}"]


def test_programs_with_one_preamble_keep_their_own_variables():
    systems = [
        f"{RULES}\n{words(200, at % 2)}\n{('Order', 'Seat')[at % 2]}: {at}\n{words(200, at % 2 + 2)}"
        for at in range(40)
    ]
    prompts = prompts_of([body_of(CLAUDE, system, said(at)) for at, system in enumerate(systems)])
    assert [rates(prompt.layout) for prompt in prompts] == [{"order": ("call", 20)}, {"seat": ("call", 20)}]


def test_one_odd_call_does_not_spoil_the_template():
    systems = [f"{RULES}\nOrder: {at}\n{words(600, 1)}" if at != 7 else RULES for at in range(40)]
    usual, odd = prompts_of([body_of(CLAUDE, system, said(at)) for at, system in enumerate(systems)])
    assert rates(usual.layout) == {"order": ("call", 39)}
    assert [each.kind for each in odd.remarks] == [Learned.ONE_CALL]


@in_each_dialect
@pytest.mark.parametrize("history_is_wrapped", [False, True])
def test_a_wrapper_around_the_question_is_template_text(route, history_is_wrapped):
    def turns(conversation, turn):
        plain = said(conversation, turn)
        wrapped = [f"<question>{each}</question>\nAnswer in English." for each in plain]
        return [
            wrapped[at] if at == 2 * turn or (history_is_wrapped and at % 2 == 0) else each
            for at, each in enumerate(plain)
        ]

    [prompt] = prompts_of([body_of(route, RULES, turns(at, turn)) for at in range(5) for turn in range(3)])
    assert template(prompt.layout) == ["RULES", "<question>{{question}}</question>\nAnswer in English."]
    assert [len(each.turns) for each in prompt.calls] == [0, 2, 4] * 5
    assert (prompt.layout.grows, prompt.layout.workload.turns) == (True, 3)


@in_each_dialect
def test_examples_are_template_text_and_turns_are_not(route):
    examples = ["Is 2 even?", "Yes.", "Is 3 even?", "No."]
    bodies = [body_of(route, RULES, examples + said(at, turn)) for turn in range(2) for at in range(4)]
    [prompt] = prompts_of(bodies)
    assert template(prompt.layout) == ["RULES", *examples]
    assert [each.conversation for each in prompt.calls] == [1, 2, 3, 4] * 2
    [alone] = prompts_of([body_of(route, RULES, said("one", turn)) for turn in range(1, 5)])
    assert template(alone.layout) == ["RULES"]


@in_each_dialect
def test_an_agents_task_is_a_template_that_stays_for_the_conversation(route):
    def turns(job, steps):
        return [f"Fix this issue.\nIssue: {words(20, job)}\n{RULES}", *(call(f"c{job}_{n}") for n in range(steps))]

    [prompt] = prompts_of([body_of(route, "You code.", turns(job, steps)) for job in range(4) for steps in range(4)])
    assert template(prompt.layout) == ["You code.", "Fix this issue.\nIssue: {{issue}}\nRULES"]
    assert rates(prompt.layout) == {"issue": ("conversation", 4)}


@in_each_dialect
def test_the_number_of_system_blocks_may_differ(route):
    def blocks(at):
        return ["Be kind.", *["Offer: free delivery."] * (at % 3 == 0), RULES, *[f"Note: {at}"] * (at % 3 == 1)]

    layout = layout_of_systems([blocks(at) for at in range(12)], route)
    assert template(layout) == ["Be kind.", "{{offer}}", "RULES", "{{note}}"]


@in_each_dialect
def test_tools_that_reorder_vary_or_hold_a_value(route):
    bodies = []
    for at in range(12):
        tools = [("find", f"Finds orders. Shop: {NAMES[at]}"), *[(name, "Acts.") for name in "abcd"]]
        random.Random(at).shuffle(tools)
        tools += [("admin", "Deletes.")] * (at % 2)
        bodies += [body_of(route, RULES, said(at, turn), tools) for turn in range(2)]
    [prompt] = prompts_of(bodies)
    layout = prompt.layout
    assert (layout.tool_order, rates(layout)) == ("conversation", {"shop": ("conversation", 12)})
    assert [block.name for at, block in enumerate(layout.outline.blocks) if layout.note(at).changes] == ["admin"]
    assert [each.facts for each in prompt.remarks] == [{"names": ("admin",)}]


BITS = [
    "a",
    "shop ",
    "\n",
    "\r\n",
    " ",
    "14:03",
    "14:04",
    "{{x}}",
    "한님",
    "İ",
    "id: 7",
    "\ud800",
    "- ",
    "<d>",
    "</d>\n",
]


def random_texts(pick):
    """Returns a function that fills a random template with random values, in a varying number of blocks."""

    def noise(most):
        return "".join(pick.choices([*BITS, "a long shared stretch "], k=pick.randrange(most)))

    blocks = [[f"x{noise(30)}" for _ in range(pick.randint(1, 4))] for _ in range(pick.randint(1, 3))]
    return lambda: [
        "".join(piece + noise(6) * pick.randint(0, 1) for piece in block)
        for at, block in enumerate(blocks)
        if not at or pick.random() < 0.8
    ]


@in_each_dialect
def test_filling_in_a_calls_values_gives_its_text_back(route):
    pick = random.Random(str(route))
    for _ in range(40):
        system, question = random_texts(pick), random_texts(pick)
        turns = [[*said(at, pick.randrange(2))[:-1], question()] for at in range(pick.choice([2, 3, 12]))]
        prompts = prompts_of([body_of(route, system(), each) for each in turns])
        assert sorted(each.position for prompt in prompts for each in prompt.calls) == list(range(len(turns)))
        for layout, logged in [(prompt.layout, each) for prompt in prompts for each in prompt.calls]:
            filled, real = render_with(layout, logged.values), outline_of(logged.call.request.body)
            ours = [
                b for at, b in zip(layout.ids, filled.blocks, strict=True) if at not in layout.workload.conversation
            ]
            own = [len(real.head_paths) + at for at in logged.turns]
            theirs = [block for at, block in enumerate(real.blocks) if real.group_index(at) not in own]
            assert [(b.section, b.text) for b in ours if b.text] == [(b.section, b.text) for b in theirs]


def test_calls_that_show_no_template_are_counted():
    reports = reports_of([body_of(CLAUDE, RULES, said(at)) for at in range(12)])
    reports[3] = structs.replace(reports[3], call=replace(reports[3].call, request=None))
    [prompt] = learn(ESTIMATOR, reports, "log")
    assert [in_words(each)[:23] for each in prompt.remarks] == ["Left out: 1 of 12 calls"]
    with pytest.raises(WorkbenchError) as raised:
        learn(ESTIMATOR, reports[3:4], "usage.jsonl")
    assert "none of its calls has a whole request" in str(worded(raised.value))


def test_progress_rises_and_cancels():
    reports, shares = reports_of([body_of(CLAUDE, f"{at}\n{RULES}", said(at)) for at in range(30)]), []
    learn(ESTIMATOR, reports, "log", shares.append)
    assert shares == sorted(shares) and 0.6 < shares[-1] <= 1
    with pytest.raises(ZeroDivisionError):
        learn(ESTIMATOR, reports, "log", lambda share: share > 0.4 and 1 / 0)


@in_each_dialect
def test_two_requests_are_one_prompt_whose_samples_they_are(route):
    a, b = (outline_of(body_of(route, f"Name: {name}\n{RULES}\nBye {name}.", said(name))) for name in NAMES[:2])
    layout = layout_from(ESTIMATOR, a, b).layout
    assert template(layout) == ["Name: {{name}}\nRULES\nBye {{name}}."]
    assert render(layout, "A").request.body == a.request.body
    assert render(layout, "B").blocks[0].text == b.blocks[b.section(Section.SYSTEM).start].text


def test_two_requests_for_different_models_or_dialects():
    a, b, c = (outline_of(body_of(route, RULES)) for route in (CLAUDE, ("anthropic", "claude-opus-4-6"), DIALECTS[1]))
    assert "model" in in_words(layout_from(ESTIMATOR, a, b).remarks[0])
    with pytest.raises(Refused, match="convert"):
        layout_from(ESTIMATOR, a, c)
