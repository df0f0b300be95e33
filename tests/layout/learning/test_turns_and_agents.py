import pytest
from msgspec import structs

from tests.builders import ESTIMATOR, words
from tests.layout.layouts import body_of, call
from tests.layout.learning.logs import CLAUDE, RULES, prompts_of, rates, reports_of, said, template
from workbench.files.logs.example import example_log
from workbench.layout.learning import learn
from workbench.traffic import replay_log
from workbench.traffic.context import Purpose

STOCK = ["Can I return a pan that I have used?", "When will my kettle arrive?", "Do you deliver to islands?"]


def chat(opening, turns=3):
    bodies = [body_of(CLAUDE, RULES, [opening(at), *said(at, turn)[1:]]) for at in range(24) for turn in range(turns)]
    [prompt] = prompts_of(bodies)
    return prompt.layout


def test_the_example_log_has_only_its_clock():
    [prompt] = learn(ESTIMATOR, replay_log(ESTIMATOR, example_log(ESTIMATOR).entries).reports(), "log")
    assert (prompt.name, [each.rate for each in prompt.layout.variables]) == ("Larch Kitchen", ["call"])


@pytest.mark.parametrize(
    ("opening", "turns"),
    [
        (lambda at: f"{STOCK[at % 3]} My order is LK-{at}.", 1),
        (lambda at: f"{STOCK[at % 3]} My order is LK-{at}.", 3),
        (lambda at: f"What does https://shop.example/p/{at} cost?", 1),
        (lambda at: f"Hello, I would like to know where my order {at} is, and when it will come.", 3),
        (lambda at: STOCK[at % 3], 3),
        (lambda at: STOCK[0], 3),
    ],
)
def test_stock_questions_are_the_users_own_turns(opening, turns):
    layout = chat(opening, turns)
    assert (template(layout), layout.workload.turns) == (["RULES"], turns)


@pytest.mark.parametrize(("turns", "rate"), [(1, "call"), (3, "conversation")])
@pytest.mark.parametrize("order", ["", " My order is LK-{}."])
@pytest.mark.parametrize("wrapper", ["<question>{}</question>", "Answer this in plain English.\n{}\nBe brief."])
def test_a_stock_question_in_a_wrapper_is_one_variable_and_no_tenants(wrapper, order, turns, rate):
    layout = chat(lambda at: wrapper.format(STOCK[at % 3] + order.format(at)), turns)
    assert [(each.name, each.rate) for each in layout.variables] == [("question", rate)]


def agent(instructions, tools, job, steps):
    turns = [words(12, job), *(call(f"c{job}_{n}") for n in range(steps))]
    system = ["You are Quill, a coding agent.", f"{instructions}\n{words(200, 'shared')}"]
    return body_of(CLAUDE, system, turns, [(name, "Acts.") for name in tools])


def test_agents_with_their_own_tools_and_instructions_are_apart_though_they_share_much():
    bodies = [agent(words(900, "main"), "abcd", 1, n) for n in range(4)] + [agent(words(300, "own"), "abc", 2, 0)]
    assert [(len(each.calls), each.layout.variables) for each in prompts_of(bodies)] == [(4, ()), (1, ())]


def test_tools_that_vary_beside_long_documents_are_one_prompt():
    bodies = [agent(f"# Found\n{words(900, at)}", "abcd"[: 3 + at % 2], at, 0) for at in range(12)]
    assert [rates(each.layout) for each in prompts_of(bodies)] == [{"found": ("call", 12)}]


def test_subagents_with_the_main_tools_are_apart_and_a_fork_or_a_compaction_is_not():
    kinds = [("main", Purpose.MAIN)] * 2 + [("main", Purpose.SUBAGENT), ("main", Purpose.COMPACTION)]
    kinds += [("search", Purpose.SUBAGENT), ("review", Purpose.SUBAGENT)] * 2
    reports = reports_of([agent(words(400, text), "abc", at, 0) for at, (text, _) in enumerate(kinds)])
    prompts = learn(ESTIMATOR, [structs.replace(each, purpose=kinds[each.index][1]) for each in reports], "log")
    assert [(each.name, [logged.position for logged in each.calls]) for each in prompts] == [
        ("Quill", [0, 1, 2, 3]),
        ("Quill subagent", [4, 6]),
        ("Quill subagent 2", [5, 7]),
    ]


def test_a_question_about_a_router_is_no_side_call():
    questions = ["How do I reset my router?", "Which model should I pick, and which agent sells it?", *STOCK]
    questions += ["Help me choose a model of kettle.", "What is the title of this chat?"]
    bodies = [body_of(CLAUDE, RULES, [each]) for each in questions]
    bodies += [body_of(CLAUDE, "You chat.", said(0, turn)) for turn in range(2)]
    assert [len(each.calls) for each in prompts_of(bodies)] == [7, 2]


def test_a_summary_in_the_first_message_is_no_variable():
    note = f"<reminder>{words(60, 'note')}</reminder>"
    openings = [[note, "Count the jars."]] * 2 + [[f"Summary: {words(30, 'so far')}", note, "Go on."]]
    bodies = [body_of(CLAUDE, RULES, [each, *said(0, at % 2)[1:]]) for at, each in enumerate(openings)]
    reports = reports_of(bodies)
    reports[1] = structs.replace(reports[1], purpose=Purpose.COMPACTION)
    assert [template(each.layout) for each in learn(ESTIMATOR, reports, "log")] == [["RULES"]]
