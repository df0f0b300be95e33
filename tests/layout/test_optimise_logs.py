"""What the optimiser does on the evidence of a log."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from tests.builders import ESTIMATOR, assistant, claude, outline_of, text, tool, user, words
from workbench.core.call import Call
from workbench.files.export import export
from workbench.layout.findings import find
from workbench.layout.inspection import inspect
from workbench.layout.learning import learn
from workbench.layout.optimise import optimise
from workbench.layout.workload import as_sent
from workbench.probe.planning.plans import Plan, plan_steps
from workbench.traffic import LogEntry, replay_log

START = datetime(2026, 12, 1, tzinfo=UTC)
MANUAL = f"# Manual\n{words(3000)}"


def learned(bodies):
    calls = [Call(outline_of(each).request, time=START + timedelta(seconds=20 * n)) for n, each in enumerate(bodies)]
    [prompt] = learn(ESTIMATOR, replay_log(ESTIMATOR, [LogEntry(each) for each in calls]).reports(), "log")
    return prompt.layout


def repaired(bodies):
    layout = optimise(ESTIMATOR, learned(bodies)).layout
    return [as_sent(layout, call).body for call in layout.workload.calls]


def chat(number, turns, marked=True):
    said = [(assistant if turn % 2 else user)(text(words(300, f"{number}/{turn}"))) for turn in range(2 * turns - 1)]
    return [*said[:-1], user(text(said[-1]["content"][0]["text"], marked=marked))]


def test_a_healthy_log_is_left_alone():
    bodies = [claude([text(MANUAL, marked=True)], chat(number // 4, 1 + number % 4)) for number in range(16)]
    assert repaired(bodies) == bodies


@pytest.mark.parametrize(("calls", "stays"), [(3, True), (16, False)])
def test_a_marker_on_the_question_goes_only_when_enough_calls_show_that_none_follows(calls, stays):
    last = repaired([claude([text(MANUAL, marked=True)], chat(number, 1)) for number in range(calls)])[-1]
    assert ("cache_control" in last["messages"][0]["content"][0]) is stays


def test_conversations_get_a_rolling_marker_and_per_call_text_behind_it():
    systems = [f"# Results\n{words(40, 500 + number)}\n\n{MANUAL}" for number in range(20)]
    last = repaired([claude(system, chat(n // 5, 1 + n % 5, marked=False)) for n, system in enumerate(systems)])[-1]
    question, results = last["messages"][-1]["content"]
    assert ("cache_control" in question, results["text"].startswith("# Results")) == (True, True)
    assert all(len(message["content"]) == 1 for message in last["messages"][:-1])


def test_rules_behind_the_question_are_cached_for_each_conversation_s_first_call():
    rules = "Follow these rules:\n" + "".join(f"- {words(20, 900 + number)}.\n" for number in range(40))

    def call(number, turns):
        *history, last = chat(number, turns, marked=False)
        wrapped = f"<question>\n{last['content'][0]['text']}\n</question>\n\n{rules}"
        return claude([text(MANUAL, marked=True)], [*history, user(text(wrapped))])

    bodies = [call(number, turns) for number in range(15) for turns in (1, 2)]
    first, second = repaired(bodies)[-2]["messages"][0]["content"]
    assert (first["text"].strip(), "cache_control" in first) == (rules.strip(), True)
    assert second["text"].startswith("<question>")


def test_a_cache_key_that_was_new_on_every_call_keeps_its_steady_part():
    messages = [{"role": "system", "content": MANUAL}]
    bodies = [
        {"model": "gpt-4o", "prompt_cache_key": f"shop-{n}", "messages": [*messages, user(words(9, n))]}
        for n in range(12)
    ]
    assert {each["prompt_cache_key"] for each in repaired(bodies)} == {"shop"}


def test_an_occasional_tool_goes_behind_the_others():
    usual = [tool("search", words(1500, 1)), tool("order", words(1500, 2))]
    tools = [[tool(f"extra_{number % 6}"), *usual] for number in range(18)]
    bodies = [claude([text(MANUAL, marked=True)], chat(n, 1, False), tools=each) for n, each in enumerate(tools)]
    result = optimise(ESTIMATOR, learned(bodies))
    for call, own in zip(result.layout.workload.calls, tools, strict=True):
        assert [each["name"] for each in as_sent(result.layout, call).body["tools"]] == [
            "search",
            "order",
            own[0]["name"],
        ]
    assert result.saving > 0


def test_progress_can_cancel():
    def cancel(share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        optimise(ESTIMATOR, learned([claude(MANUAL, chat(number, 1)) for number in range(12)]), progress=cancel)


def test_a_users_name_goes_behind_examples_that_are_messages():
    examples = [{"role": ("user", "assistant")[n % 2], "content": words(300, f"example {n}")} for n in range(10)]
    systems = [{"role": "system", "content": f"You are a clerk.\n\nName: n{n % 15}"} for n in range(30)]
    bodies = [{"model": "gpt-4o", "messages": [each, *examples, user(words(9, n))]} for n, each in enumerate(systems)]
    [finding] = find(inspect(ESTIMATOR, learned(bodies)))
    assert (finding.variables, finding.fails) == (("name",), True)
    first, *middle, _, last = repaired(bodies)[-1]["messages"]
    assert ("Name" in str(first), middle, last["role"], "Name: n14" in str(last)) == (False, examples, "system", True)


def test_two_causes_are_two_findings_that_claim_no_more_than_the_repair_saves():
    tools = [tool(f"tool_{n}", words(300, n)) for n in range(6)]
    systems = [[text(f"# Results\n{words(40, 500 + n)}\n\n{MANUAL}", marked=True)] for n in range(18)]
    orders = [tools[n % 6 :] + tools[: n % 6] for n in range(18)]
    layout = learned([claude(each, chat(n, 1, False), tools=orders[n]) for n, each in enumerate(systems)])
    found = find(inspect(ESTIMATOR, layout))
    assert {each.key for each in found} == {"tool-order", "variable:results"}
    claims = [each.saving.per_month for each in found]
    assert min(claims) > 0
    assert sum(claims) <= optimise(ESTIMATOR, layout).saving_per_month * 1.001


def test_a_block_that_comes_out_empty_is_neither_rendered_nor_probed():
    memories = [[text(f"Memories\n{words(40, n % 9)}")] * (n % 2) for n in range(36)]
    layout = learned([claude([text(MANUAL, marked=True), *each], chat(n, 1, False)) for n, each in enumerate(memories)])
    [variable] = layout.variables
    layout = replace(layout, variables=(replace(variable, values={**variable.values, "B": ""}),))
    assert [len(json.loads(export(ESTIMATOR, layout, "json", each))["system"]) for each in "AB"] == [2, 1]
    steps = plan_steps(ESTIMATOR, Plan.SAMPLES, layout, None, SimpleNamespace(provider=None))
    assert [len(step.request.body["system"]) for step in steps[:2]] == [2, 1]
