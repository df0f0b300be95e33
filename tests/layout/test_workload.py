from dataclasses import replace

import pytest

from tests.builders import ESTIMATOR, claude, layout_of, text, tool, user, words
from tests.builders import assistant as reply
from workbench.core.block import Role, Section
from workbench.core.call import Call
from workbench.core.layout import LoggedCall, Note, Rate, Span, Workload
from workbench.dialects.block_edits import add_text, delete, split_text
from workbench.dialects.markers import set_marker
from workbench.dialects.splice import Slot
from workbench.dialects.text_edits import replace_text, set_body
from workbench.layout.variables import make_variable, set_rate
from workbench.layout.workload import PREVIEW_CALLS, as_sent, calls_of, replay, with_calls
from workbench.layout.workload.calls import LogSpan

RULES = words(2500)
MARK = {"cache_control": {"type": "ephemeral"}}


def body(name, turns, tools="abc", **extra):
    said = [(reply if number % 2 else user)(f"{name} {words(60, number)}") for number in range(2 * turns - 1)]
    return claude([text(f"{name}\n{RULES}", marked=True)], said, tools=[tool(each) for each in tools], **extra)


def learned(bodies, gap=20):
    """The second body is the example, and the first line of each system prompt is a variable."""
    layout = layout_of(bodies[1])
    names = [each["system"][0]["text"].partition("\n")[0] for each in bodies]
    layout = set_rate(make_variable(layout, 3, 0, len(names[1]), "name"), "name", Rate.USER)
    calls = [
        LoggedCall(n, Call(layout_of(each).request), n * gap, n, {"name": names[n]}, range(len(each["messages"])))
        for n, each in enumerate(bodies)
    ]
    span = LogSpan(len(calls), calls[-1].seconds)
    return with_calls(replace(layout, tool_order=Rate.CALL), calls, frozenset(layout.ids[4:]), span)


BODIES = [body("Ada", 1, "cab"), body("Jon", 2), body("", 3, "dba", temperature=1)]


def sent(layout):
    return [as_sent(layout, call).body for call in layout.workload.calls]


def name_last(layout):
    layout = replace_text(layout, 3, 0, len("{{name}}\n"), "")
    slot = Slot(Section.MESSAGES, len(layout.ids))
    return add_text(layout, slot, "{{name}}", Role.USER, Note(spans=(Span(0, 8, "name"),)), join=True)


def test_a_layout_that_says_the_same_gives_every_call_back():
    layout = learned(BODIES)
    assert sent(layout) == BODIES
    assert sent(set_body(layout, {**layout.request.body})) == BODIES


def test_a_call_keeps_its_settings_unless_the_layout_changed_them():
    layout = learned(BODIES)
    last = sent(set_body(layout, {**layout.request.body, "max_tokens": 7}))[2]
    assert last == {**BODIES[2], "max_tokens": 7}


def test_steadied_tools_take_the_layouts_order_with_unknown_ones_last():
    layout = replace(learned(BODIES), tool_order=Rate.NEVER)
    assert ["".join(each["name"] for each in call["tools"]) for call in sent(layout)] == ["abc", "abc", "abd"]
    assert ["".join(each["name"] for each in call["tools"]) for call in sent(delete(layout, 0))] == ["bc", "bc", "bd"]


def test_a_marker_rolls_and_text_behind_the_last_turn_is_not_kept_in_history():
    layout = name_last(learned(BODIES))
    first, second, third = sent(set_marker(layout, 6, ESTIMATOR.rules_for(layout.request)))
    assert first["system"] == [text(RULES, marked=True)]
    assert first["messages"] == [{"role": "user", "content": [text(f"Ada {words(60, 0)}") | MARK, text("Ada")]}]
    assert second["messages"][:-1] == BODIES[1]["messages"][:-1]
    # This call's value is empty.
    assert third["messages"][-1]["content"] == [text(f" {words(60, 4)}") | MARK]


def test_text_that_is_put_inside_the_last_turn_is_sent_with_every_last_turn():
    layout = learned(BODIES)
    end = len(layout.outline.blocks[6].text)
    layout = replace_text(layout, 6, end, end, "{{name}}", "name")
    assert sent(layout)[0]["messages"][0]["content"] == [text(f"Ada {words(60, 0)}"), text("Ada")]


def test_a_turn_that_is_split_is_still_the_examples_own():
    assert sent(split_text(learned(BODIES), 6, 20)) == BODIES


def test_a_variable_that_is_made_after_learning_changes_at_its_rate():
    layout = replace(name_last(learned([body("Ada", 2)] * 20)), tool_order=Rate.NEVER)
    assert replay(ESTIMATOR, layout).hit_rate > 0.7
    assert replay(ESTIMATOR, make_variable(layout, 3, 0, 4, "first")).hit_rate == 0


@pytest.mark.parametrize("gap", [2, 40, 200])
def test_a_sample_costs_what_the_whole_log_does(gap):
    layout = learned([body(f"User {n * n % 37}", 1 + n % 2) for n in range(400)], gap)
    for each in (layout, replace(name_last(layout), tool_order=Rate.NEVER)):
        whole, some = replay(ESTIMATOR, each), replay(ESTIMATOR, each, PREVIEW_CALLS)
        assert (some.calls, some.sampled, whole.sampled) == (400, True, False)
        assert some.cost.total == pytest.approx(whole.cost.total, rel=0.1)
        assert len(list(calls_of(ESTIMATOR, each, PREVIEW_CALLS))) < 2 * PREVIEW_CALLS


def test_a_month_is_extrapolated_from_a_short_log():
    cost = replay(ESTIMATOR, learned(BODIES, gap=60))
    assert cost.extrapolated
    assert cost.per_month == pytest.approx(cost.cost.total / 3 * 1440 * 30)


def described(**figures):
    layout = set_rate(make_variable(layout_of(body("Ada", 1)), 3, 0, 3, "name"), "name", Rate.USER)
    return replay(ESTIMATOR, replace(layout, workload=Workload(**figures)), 100)


def test_described_users_come_back_as_often_as_the_figures_say():
    # One of 100 users who share 50,000 calls in twelve hours is away for five minutes with a chance of e^-3.47.
    warm = described(calls_per_day=50_000, users=1).typical.usage.hit_rate
    assert described(calls_per_day=50_000, users=100).hit_rate == pytest.approx(0.969 * warm, abs=0.02)
    assert described(calls_per_day=50_000, users=50_000).hit_rate < 0.02
    assert described(calls_per_day=50_000_000, users=1000).hit_rate == pytest.approx(warm, abs=0.01)
    assert described(calls_per_day=3, users=1).hit_rate < 0.1


def test_replies_are_part_of_the_month():
    extra = described(calls_per_day=100, reply_tokens=1000).per_month - described(calls_per_day=100).per_month
    assert extra == pytest.approx(3000 * 1000 * 15 / 1e6)
