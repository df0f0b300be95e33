"""The provider is blamed only for what nothing else in the log explains."""

import json

import pytest

from tests.builders import assistant, claude, text, user, words
from tests.traffic_logs import SYSTEM, TURN, at, body, causes, claude_usage, history, line, size, surveyed
from workbench.report.causes import remedy
from workbench.report.traffic import explanation


def turns(*reads, gap=20, **columns):
    """One conversation whose calls read these tokens. Each keyword gives a value for each call."""
    return [
        line(
            body("a", turn), gap and gap * turn, read, size(turn), **{key: each[turn] for key, each in columns.items()}
        )
        for turn, read in enumerate(reads)
    ]


def usage_only(*counts, **columns):
    return [
        {"time": at(20 * turn), "model": "claude-sonnet-4-6", "conversation": "a"}
        | {"response": {"usage": claude_usage(*each)}}
        | {key: values[turn] for key, values in columns.items()}
        for turn, each in enumerate(counts)
    ]


@pytest.mark.parametrize("key", ["account", "upstream"])
def test_another_account_or_upstream_explains_a_miss_and_only_a_miss(tmp_path, key):
    reports = surveyed(tmp_path, turns(0, 0, size(0), size(2), 0, **{key: "ABABB"})).reports
    assert [each.cause for each in reports] == ["cold-start", key, key, None, "provider-miss"]
    assert [each.lost_tokens for each in reports[1:3]] == pytest.approx([size(0), 2 * TURN], rel=0.1)
    assert reports[1].diagnosis.blame == "routing"
    assert causes(tmp_path, turns(0, 0, **{key: ["A", None]}))[1] == "provider-miss"
    assert causes(tmp_path, usage_only((0, 5000), (0, 5200), **{key: "AB"}))[1] == key


def test_an_edit_is_blamed_ahead_of_the_account(tmp_path):
    lines = [
        line(body("a", 0), 0, 0, size(0), account="A"),
        line(body("a", 1, opening="Hi.\n"), 9, 0, size(1), account="B"),
    ]
    assert causes(tmp_path, lines)[1] == "text-edit"


@pytest.mark.parametrize(
    ("granted", "gap", "cause", "blame"),
    [
        ("5m", 600, "expired", "routing"),
        ("5m", 4000, "expired", "timing"),
        ("5m", 100, "provider-miss", "provider"),
        ("1h", 600, "provider-miss", "provider"),
        (None, 600, "provider-miss", "provider"),
    ],
)
def test_an_entry_lasts_as_long_as_the_reply_says(tmp_path, granted, gap, cause, blame):
    lines = json.loads(json.dumps(turns(0, 0, gap=gap)).replace('"ephemeral"', '"ephemeral", "ttl": "1h"'))
    for turn, each in enumerate(lines if granted else ()):
        split = {f"ephemeral_{name}_input_tokens": size(turn) * (name == granted) for name in ("5m", "1h")}
        each["response"]["usage"]["cache_creation"] = split
    report = surveyed(tmp_path, lines).reports[1]
    assert (report.cause, report.diagnosis.blame) == (cause, blame)
    assert ("had asked for 1 h" in explanation(report)) == (blame == "routing")
    assert ("gateway" in remedy(report.diagnosis)) == (blame == "routing")


@pytest.mark.parametrize(
    ("model", "read", "cause"),
    [
        ("gemini-2.5-pro", 0, "system-message-moved"),
        ("gemini-2.5-pro", 6500, "provider-miss"),
        ("gpt-4o", 0, "provider-miss"),
    ],
)
def test_a_gateway_moves_a_new_system_message_unless_the_history_was_read(tmp_path, model, read, cause):
    note = {"role": "system", "content": "Two steps remain."}
    messages = [{"role": "system", "content": words(4500)}, user(words(6000, 1)), assistant("Yes"), user("Go"), note]
    lines = [
        {
            "time": at(20 * turn),
            "request": {"model": model, "messages": messages[:length]},
            "response": {"usage": {"prompt_tokens": 10_600 + turn, "prompt_tokens_details": {"cached_tokens": cached}}},
        }
        for turn, (length, cached) in enumerate([(2, 0), (5, read)])
    ]
    report = surveyed(tmp_path, lines).reports[1]
    assert (report.cause, report.diagnosis.pointer) == (cause, None if cause == "provider-miss" else "/messages/4")


def test_with_no_times_expiry_is_left_open_unless_the_read_rules_it_out(tmp_path):
    report = surveyed(tmp_path, turns(0, 0, gap=None)).reports[1]
    assert (report.cause, report.lost_tokens) == (None, pytest.approx(size(0), rel=0.02))
    assert "times" in explanation(report)
    lines = [line(body("a", 9), None, 0, size(9)), line(body("a", 10), None, size(5), size(10))]
    assert causes(tmp_path, lines)[1] == "provider-miss"


def test_a_prompt_that_shrank_says_so_with_both_sizes(tmp_path):
    report = surveyed(tmp_path, usage_only((0, 60_000), (20_000, 15_000))).reports[1]
    assert (report.cause, report.lost_tokens) == ("history-edit", 15_003)
    assert "from 60,003 tokens in call 1 to 35,003" in explanation(report)
    assert causes(tmp_path, usage_only((0, 60_000), (34_900, 100)))[1] is None
    assert "had cached 60,000" in explanation(surveyed(tmp_path, usage_only((0, 60_000), (0, 59_950))).reports[1])


def test_a_prompt_that_was_cut_after_it_was_logged_is_no_provider_miss(tmp_path):
    lines = [line(body("a", 9), 0, 0, size(9)), line(body("a", 10), 20, 1500, size(4))]
    assert "shrank" in explanation(surveyed(tmp_path, lines).reports[1])


@pytest.mark.parametrize(
    ("word", "cause"),
    [("tools_changed", "tool-edit"), ("verbosity_changed", "setting"), ("unavailable", "provider-miss")],
)
def test_the_providers_own_diagnosis_is_used_and_shown(tmp_path, word, cause):
    report = surveyed(tmp_path, turns(0, 0, miss_reason=[None, word])).reports[1]
    assert report.cause == cause
    assert word in explanation(report)
    lines = usage_only((0, 5000), (0, 5200), miss_reason=[None, word])
    assert causes(tmp_path, lines)[1] == (None if word == "unavailable" else cause)


@pytest.mark.parametrize(("read", "cause"), [(0, "setting"), (SYSTEM, "setting"), (size(8), None), (size(5), None)])
def test_a_change_that_the_call_read_past_is_not_blamed(tmp_path, read, cause):
    second = body("a", 10, tool_choice={"type": "none"})
    report = surveyed(tmp_path, [line(body("a", 9), 0, 0, size(9)), line(second, 20, read, size(10))]).reports[1]
    assert report.cause == cause
    assert bool(report.lost_tokens) == (read != size(8))


def test_the_break_behind_a_change_that_was_read_past_is_blamed(tmp_path):
    second = body("a", 10, tool_choice={"type": "none"})
    second["messages"][12] = user("[cleared]")
    report = surveyed(tmp_path, [line(body("a", 9), 0, 0, size(9)), line(second, 20, size(5), size(10))]).reports[1]
    assert (report.cause, report.diagnosis.pointer) == ("history-edit", "/messages/12/content")


@pytest.mark.parametrize("spell", [str, json.dumps])
def test_a_history_pasted_into_one_text_loses_what_a_next_turn_would_have_read(tmp_path, spell):
    said = [each["content"] for each in history("a", 10)[:-1]]
    request = claude("Summarise this.", [user("\n".join(map(spell, said)))])

    def last(seconds, **extra):
        pasted = {"time": at(seconds), "request": request | extra, "response": {"usage": claude_usage(0, 0, 20 * TURN)}}
        return surveyed(tmp_path, [line(body("a", 10), 0, 0, size(10)), pasted]).reports[1]

    report = last(30)
    assert (report.earlier, report.lost_tokens) == (0, pytest.approx(20 * TURN, rel=0.05))
    assert report.lost_cost == pytest.approx((20 * TURN * 3 - size(10) * 0.3) / 1e6, rel=0.1)
    assert (last(400).lost_tokens, last(30, model="claude-haiku-4-5").lost_tokens) == (0, 0)


def test_history_that_is_sent_again_with_no_breakpoint_is_priced(tmp_path):
    counts = [(0, SYSTEM, 10), *((SYSTEM, 0, 1000 * turn) for turn in range(1, 5))]
    reports = surveyed(tmp_path, usage_only(*counts)).reports
    assert [each.cause for each in reports] == ["cold-start", None, *["no-breakpoint"] * 3]
    assert reports[4].lost_cost == pytest.approx(3000 * (3 - 0.3) / 1e6)
    system = [text(words(SYSTEM), marked=True)]
    lines = [
        {"time": at(turn), "request": claude(system, history("a", 4 * turn + 1)[:-2])}
        | {"response": {"usage": claude_usage(SYSTEM * bool(turn), SYSTEM * (not turn), TURN * (8 * turn + 1))}}
        for turn in range(3)
    ]
    report = surveyed(tmp_path, lines).reports[2]
    assert (report.cause, report.lost_cost) == ("no-breakpoint", pytest.approx(9 * TURN * 2.7 / 1e6, rel=0.1))


def test_questions_of_different_lengths_are_no_history(tmp_path):
    counts = [(0, SYSTEM, 900), *((SYSTEM, 0, plain) for plain in (700, 2000, 800, 1500))]
    assert causes(tmp_path, usage_only(*counts))[1:] == [None] * 4


def test_a_short_prompt_is_a_fault_only_if_it_asks_for_caching(tmp_path):
    requests = [claude([text("Be brief.", marked=True)]), {"model": "gpt-4o", "messages": [user("Hello")]}]
    found = [each.diagnosis for each in surveyed(tmp_path, map(line, requests)).reports]
    assert [(each.cause, each.blame) for each in found] == [("below-minimum", "request"), ("below-minimum", "nobody")]


def test_a_beta_that_breaks_the_cache_is_named(tmp_path):
    lines = turns(0, 0, headers=[{"anthropic-beta": "old-1"}, {"anthropic-beta": "old-1, compact-2"}])
    assert "the beta compact-2 was added" in explanation(surveyed(tmp_path, lines).reports[1])
