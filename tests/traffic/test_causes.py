import random
from dataclasses import replace

import pytest

from tests.builders import ESTIMATOR, assistant, claude, outline_of, text, tool, user, words
from tests.traffic_logs import (
    SYSTEM,
    TURN,
    at,
    body,
    causes,
    claude_usage,
    history,
    incident,
    line,
    log_of,
    size,
    surveyed,
)
from workbench.core.call import Call
from workbench.core.usage import Usage
from workbench.diagnose.miss import SentCall
from workbench.report import traffic as tables
from workbench.traffic import CallContext, Replay, predecessors


def chat(system, messages, **extra):
    return {"model": "gpt-4o", "messages": [{"role": "system", "content": system}, *messages], **extra}


def chat_line(request, whole, read, seconds=0):
    usage = {"prompt_tokens": whole, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": read}}
    return {"time": at(seconds), "request": request, "response": {"usage": usage}}


def test_interleaved_conversations_get_exactly_their_causes(tmp_path):
    lines, wanted, earlier = zip(*incident(), strict=True)
    survey = surveyed(tmp_path, lines)
    assert [report.cause for report in survey.reports] == list(wanted)
    assert [each.earlier for each in survey.reports if each.index != 16] == [*earlier[:16], *earlier[17:]]
    assert [report.conversation for report in survey.reports[:6]] == [1, 2, 3, 1, 2, 3]
    assert max(report.conversation for report in survey.reports) == 4
    assert [(loss.diagnosis.cause, loss.reports[0].index) for loss in survey.causes] == [
        ("volatile-value", 12),
        ("provider-miss", 7),
        ("expired", 10),
        ("cold-start", 0),
    ]
    assert survey.fall.index == 12
    clock = survey.reports[15].diagnosis
    assert (clock.pointer, clock.offset) == ("/system/0/text", len("Now: 2026-12-01T09:"))


def test_a_miss_costs_the_write_price_less_the_read_price(tmp_path):
    missed = surveyed(tmp_path, [each for each, *_ in incident()]).reports[7]
    assert missed.lost_tokens == pytest.approx(size(1), rel=0.02)
    assert missed.lost_cost == pytest.approx(size(1) * (3.75 - 0.30) / 1e6, rel=0.02)


def test_the_order_of_the_file_does_not_matter(tmp_path):
    rows = incident()
    random.Random(1).shuffle(rows)
    assert causes(tmp_path, [each for each, *_ in rows]) == [cause for _, cause, _ in rows]


def test_without_replies_only_the_provider_miss_is_not_foreseen(tmp_path):
    lines = [{key: each[key] for key in ("time", "request")} for each, *_ in incident()]
    assert causes(tmp_path, lines) == [None if cause == "provider-miss" else cause for _, cause, _ in incident()]


@pytest.mark.parametrize("factor", [0.75, 1.3])
def test_causes_survive_an_estimate_that_is_far_off(tmp_path, factor):
    lines = [each for each, *_ in incident()]
    for each in lines:
        each["response"]["usage"] = {key: round(value * factor) for key, value in each["response"]["usage"].items()}
    assert causes(tmp_path, lines) == [cause for _, cause, _ in incident()]


def test_a_break_is_found_where_only_the_estimate_is_below_the_minimum(tmp_path):
    requests = [claude([text(f"2026-12-01T09:0{n}:00Z {words(750)}", marked=True)]) for n in range(2)]
    reports = surveyed(tmp_path, [line(request, 0, 0, 1100) for request in requests]).reports
    assert [(each.predicted.write, each.cause) for each in reports] == [(0, "cold-start"), (0, "volatile-value")]


def test_scopes_never_share_and_a_failed_call_caches_nothing(tmp_path):
    request = body("a", 0)
    lines = [line(request, scope="x", status=529), line(request, scope="x"), line(request, scope="y")]
    reports = surveyed(tmp_path, [*lines, line(request, scope="x")]).reports
    assert [bool(report.predicted.read) for report in reports] == [False, False, False, True]
    assert [report.cause for report in reports] == [None, "cold-start", "cold-start", None]


def test_a_call_with_no_time_follows_the_one_above_it(tmp_path):
    lines = [line(body("a", 0)), line(body("a", 1), 0), line(body("a", 2)), line(body("a", 3), 900), line(body("a", 4))]
    assert causes(tmp_path, lines) == ["cold-start", None, None, "expired", None]


def test_a_measured_size_corrects_the_next_prediction(tmp_path):
    reports = surveyed(tmp_path, [line(body("a", 0), 0, 0, 4321), line(body("a", 1), 5)]).reports
    assert reports[1].predicted.read == 4321


def test_a_cache_warmed_outside_the_log_is_no_miss(tmp_path):
    lines = [line(body("a", 1), 0, size(0), size(1)), line(body("a", 2), 3000, size(1), size(2))]
    assert causes(tmp_path, lines) == [None, None]


@pytest.mark.parametrize(("own_tokens", "conversations"), [(0, 5), (400, 5), (4000, 2)])
def test_tenants_whose_own_prompts_serve_many_conversations_start_cold(tmp_path, own_tokens, conversations):
    lines = [
        line(body(f"{name}{number}", 0, opening=f"You work for {name}.\n{words(own_tokens, name)}\n"))
        for number in range(conversations)
        for name in ("Acme", "Birch", "Cobalt")
    ]
    assert causes(tmp_path, lines) == ["cold-start"] * 3 + [None] * (len(lines) - 3)


@pytest.mark.parametrize("own_tokens", [0, 400, 4000])
def test_a_customers_text_ahead_of_the_rules_is_blamed_although_the_conversation_then_hits(tmp_path, own_tokens):
    lines = [
        line(body(name, turn, opening=f"Customer: {name}\n{words(own_tokens, name)}\n"))
        for turn in range(3)
        for name in ("Ann", "Bob", "Cy")
    ]
    reports = surveyed(tmp_path, lines).reports
    assert [each.cause for each in reports] == ["cold-start", "text-edit", "text-edit"] + [None] * 6
    assert [each.lost_tokens for each in reports[1:3]] == pytest.approx([SYSTEM] * 2, rel=0.15)


USERS = ("Kim", "Lee", "Park", "Choi", "Jung", "Han")


def greeted(name, turn=0, asks="", **extra):
    return body(name + asks, turn, opening=f"You are talking to {name}.\n", **extra)


@pytest.mark.parametrize("converses", [False, True])
def test_a_name_ahead_of_a_shared_prompt_is_blamed_while_another_users_entry_lives(tmp_path, converses):
    calls = [greeted(name, turn) if converses else greeted(name, asks=str(turn)) for turn in range(3) for name in USERS]
    survey = surveyed(tmp_path, [line(request, 70 * n) for n, request in enumerate(calls)])
    assert [report.cause for report in survey.reports] == ["cold-start"] + ["text-edit"] * 17
    for report in survey.reports[1:]:
        assert (report.diagnosis.pointer, report.diagnosis.offset) == ("/system/0/text", len("You are talking to "))
        assert report.earlier == report.index - 1
        assert report.lost_cost == pytest.approx(SYSTEM * (3.75 - 0.30) / 1e6, rel=0.1)
    assert max(report.conversation for report in survey.reports) == (6 if converses else 18)


def test_a_name_is_blamed_in_a_block_of_its_own_and_on_a_prefix_cache(tmp_path):
    def blocks(name):
        return claude([text(f"This is {name}."), text(words(SYSTEM), marked=True)])

    for request in (blocks, lambda name: chat(f"This is {name}.\n{words(SYSTEM)}", [user("Hi")])):
        lines = [line(request(name), 200 * n) for n, name in enumerate(USERS * 2)]
        assert causes(tmp_path, lines) == ["cold-start"] + ["text-edit"] * 11


def test_a_name_is_not_blamed_where_no_entry_would_have_been_alive(tmp_path):
    lines = [line(greeted(name), 400 * n) for n, name in enumerate(USERS[:2] * 2)]
    assert causes(tmp_path, lines) == ["cold-start", "expired", "expired", "expired"]


def test_a_name_is_not_blamed_across_tools_or_for_a_long_conversation_that_expired(tmp_path):
    lines = [line(greeted(name, tools=[tool(name)]), 200 * n) for n, name in enumerate(USERS[:2] * 2)]
    assert causes(tmp_path, lines) == ["cold-start"] * 2 + ["expired"] * 2
    lines = [line(greeted("Kim", 20), 0), line(greeted("Lee"), 200), line(greeted("Kim", 21), 400)]
    assert causes(tmp_path, lines)[2] == "expired"


def test_with_no_breakpoint_a_call_loses_the_prefix_that_it_could_have_read(tmp_path):
    script = [(0, ""), (30, ""), (60, ""), (900, ""), (930, "Changed.\n")]
    lines = [line(claude(opening + words(SYSTEM), [user(f"Is {when} in?")]), when) for when, opening in script]
    reports = surveyed(tmp_path, lines).reports
    assert [report.cause for report in reports] == ["no-breakpoint"] * 5
    whole = SYSTEM * (3 - 0.30) / 1e6
    assert [report.lost_cost for report in reports] == pytest.approx([0, whole, whole, 0, whole], rel=0.1)
    assert [report.earlier for report in reports[1:3]] == [0, 1]


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ({"response": {"type": "error", "error": {"type": "overloaded_error"}}}, "failed"),
        ({"response": {"error": {"message": "Slow down", "code": "rate_limit_exceeded"}}}, "failed"),
        ({"response": {"object": "response", "status": "failed", "usage": None}}, "failed"),
        ({"response": [{"type": "response.created"}, {"type": "response.failed"}]}, "failed"),
        ({"response": [{"error": {"code": 503, "status": "UNAVAILABLE"}}]}, "failed (503)"),
        ({"response": {"message": "Too many requests"}}, "failed"),
        ({"response": {"Error": {"Code": "Throttling"}, "ResponseMetadata": {"HTTPStatusCode": 429}}}, "failed (429)"),
        ({"response": [{"throttlingException": {"message": "Wait"}}]}, "failed"),
        ({"response": 'event: error\r\ndata: {"type": "error"}\r\n\r\n', "status": 200}, "failed"),
        ({"response": '{"error": "no"}', "status": 529}, "failed (529)"),
        ({"error": "Timed out"}, "failed"),
        ({"response": {"id": "a", "status": "completed", "error": None}}, "Not cached yet"),
        ({"response": [{"message": {"usage": claude_usage(0, size(0))}}, {"type": "error"}]}, "Not cached yet, failed"),
    ],
)
def test_an_error_reply_caches_nothing_unless_it_counts_its_input(tmp_path, reply, outcome):
    first, second = surveyed(tmp_path, [line(body("a", 0), 0, **reply), line(body("a", 0), 30, 0, size(0))]).reports
    assert tables.outcome_text(first) == outcome
    assert second.cause == ("cold-start" if first.call.failed else "provider-miss")


def test_first_calls_to_other_models_are_no_fall_in_the_hit_rate(tmp_path):
    lines = [line(body("a", turn), turn * 9, turn and size(turn - 1), size(turn)) for turn in range(3)]
    for turn, model in enumerate(("claude-opus-4-1", "claude-sonnet-4-0"), 3):
        lines.append(line(body("a", turn) | {"model": model}, turn * 9, 0, size(turn)))
    assert tables.headline(surveyed(tmp_path, lines)).startswith("The model differs. 2 of ")


def test_an_edit_that_retires_the_old_prompt_is_blamed_once(tmp_path):
    lines = [line(body(name, 0, opening="Be brief.\n" if name in "cd" else "Be kind.\n")) for name in "abcd"]
    assert causes(tmp_path, lines) == ["cold-start", None, "text-edit", None]


def test_tenants_that_say_the_same_things_are_still_told_apart(tmp_path):
    lines = [line(body("same", turn, prompt)) for turn in range(3) for prompt in ("one", "two")]
    reports = surveyed(tmp_path, lines).reports
    assert [report.cause for report in reports] == ["cold-start"] * 2 + [None] * 4
    assert [report.earlier for report in reports[2:]] == [0, 1, 2, 3]


@pytest.mark.parametrize("parent_goes_on", [True, False])
def test_a_subagent_with_the_same_tools_starts_cold(tmp_path, parent_goes_on):
    tools = [tool("search", words(2500, 9))]
    lines = [line(body("a", 0, tools=tools)), *(line(body("s", turn, "other", tools=tools)) for turn in range(2))]
    lines += [line(body("a", 1, tools=tools))] * parent_goes_on
    assert causes(tmp_path, lines)[:3] == ["cold-start", "cold-start", None]


def test_an_edit_far_back_is_compared_with_the_latest_call(tmp_path):
    edited = body("a", 6)
    edited["messages"][2] = user("[cleared]")
    last = surveyed(tmp_path, [*(line(body("a", turn)) for turn in range(6)), line(edited)]).reports[-1]
    assert (last.cause, last.earlier, last.diagnosis.pointer) == ("history-edit", 5, "/messages/2/content")
    assert last.lost_tokens > 8 * TURN


def test_a_sliding_window_is_one_cause(tmp_path):
    lines = [line({**body("a", turn), "messages": history("a", turn)[-5:]}) for turn in range(7)]
    survey = surveyed(tmp_path, lines)
    assert [report.cause for report in survey.reports] == ["cold-start", None, None] + ["history-edit"] * 4
    assert [(loss.diagnosis.cause, len(loss.reports)) for loss in survey.causes] == [
        ("history-edit", 4),
        ("cold-start", 1),
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model": "claude-opus-4-5"}, "model"),
        ({"tools": [tool("b"), tool("a")]}, "tool-order"),
        ({"tools": [tool("a")]}, "tool-set"),
        ({"tool_choice": {"type": "any"}}, "setting"),
        ({"system": words(SYSTEM, "support"), "messages": [*history("a", 3)[:-1], user("Well?")]}, "no-breakpoint"),
    ],
)
def test_a_change_in_mid_conversation(tmp_path, change, cause):
    first, second = (body("a", turn, tools=[tool("a"), tool("b")]) for turn in (2, 3))
    report = surveyed(tmp_path, [line(first), line(second | change)]).reports[1]
    assert (report.cause, report.earlier) == (cause, 0)
    assert report.lost_cost > 0


def test_a_breakpoint_on_the_question_is_blamed_in_every_call(tmp_path):
    lines = [line(claude(words(SYSTEM), [user(text(f"Is {name} in?", marked=True))])) for name in ("Al", "Bo", "Cy")]
    assert causes(tmp_path, lines) == ["cold-start", *["breakpoint-on-changing-block"] * 2]


def test_a_clock_ahead_of_a_shared_document(tmp_path):
    def ask(minute):
        return chat("Answer.", [user(f"Sent 2026-12-01T09:{minute}:00Z\n{words(3000)}")])

    assert causes(tmp_path, [line(ask(minute)) for minute in (10, 11, 12)]) == ["cold-start", *["volatile-value"] * 2]


def test_a_prefix_cache_that_reads_to_its_step_has_not_missed(tmp_path):
    system, turns = words(2000), [user("Hi"), assistant(words(300, 1)), user("More"), assistant("Yes"), user("And?")]
    lines = [
        chat_line(chat(system, turns[:1]), 2130, 0),
        chat_line(chat(system, turns[:3]), 2460, 2048),
        chat_line(chat(system, [user("Another matter")]), 2131, 2048),
        chat_line(chat(system, turns), 2472, 0),
    ]
    assert causes(tmp_path, lines) == ["cold-start", None, None, "provider-miss"]


def test_what_was_never_cached_says_why(tmp_path):
    short, bare = claude([text("Be brief.", marked=True)]), claude(words(SYSTEM))
    refused = claude([text(words(400, seed), marked=True) for seed in range(5)])
    lines = [line(short), line(short), line(bare), line(refused, status=400)]
    assert causes(tmp_path, lines) == ["below-minimum", "below-minimum", "no-breakpoint", "invalid-breakpoint"]


def test_a_gateway_that_drops_the_markers_is_not_a_cold_start_for_ever(tmp_path):
    lines = [{"request": body("a", turn), "response": {"usage": claude_usage(0, 0, size(turn))}} for turn in range(2)]
    assert causes(tmp_path, lines) == ["provider-miss"] * 2


def test_a_call_sent_before_the_first_was_answered_starts_cold(tmp_path):
    lines = [line(body(name, 0), seconds, 0, size(0), first_token=2.0) for name, seconds in (("a", 0), ("b", 1))]
    report = surveyed(tmp_path, lines).reports[1]
    assert report.cause == "cold-start"
    assert "before call 1 had been answered" in tables.explanation(report)


def test_a_change_after_the_entry_ran_out_is_an_expiry_that_names_the_change(tmp_path):
    lines = [line(body("a", day, opening=f"Today is 2026-12-0{day + 1}.\n"), 86400 * day) for day in range(2)]
    report = surveyed(tmp_path, lines).reports[1]
    assert report.cause == "expired"
    assert "1 d after call 1" in tables.explanation(report)
    assert "of the system prompt" in tables.explanation(report)


def test_a_new_conversation_under_a_clock_is_compared_with_a_call_that_is_still_cached(tmp_path):
    calls = [("a", 0), ("a", 1), ("a", 2), ("b", 0)]
    lines = [line(body(*call, opening=f"{at(200 * n)}\n"), 200 * n) for n, call in enumerate(calls)]
    report = surveyed(tmp_path, lines).reports[-1]
    assert (report.cause, report.earlier) == ("volatile-value", 2)


def test_the_search_for_the_earlier_call_does_not_grow_with_the_log(tmp_path, monkeypatch):
    weighed, overlap = [], predecessors.overlap
    monkeypatch.setattr(predecessors, "overlap", lambda *pair: weighed.append(1) or overlap(*pair))
    lines = [line(body(name, turn, opening=f"{1e9 + name * 7 + turn}\n")) for turn in range(2) for name in range(60)]
    assert len(surveyed(tmp_path, lines).reports) == 120
    assert 119 <= len(weighed) <= 8 * 120


def test_a_call_whose_analysis_fails_leaves_the_replay_usable(tmp_path, monkeypatch):
    lines = [line(body("a", turn), turn, turn and size(turn - 1), size(turn)) for turn in range(2)]
    first, second, third = log_of(tmp_path, [*lines, line(body("a", 2), 1000, 0, size(2))]).calls
    replay = Replay(ESTIMATOR)
    with monkeypatch.context() as patch:
        patch.setattr(SentCall, "diagnose", lambda self: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            replay.add(first)
    replay.add(second)
    replay.add(third)
    assert [(each.call, each.cause) for each in replay.reports()] == [(first, None), (second, None), (third, "expired")]


def test_calls_sent_side_by_side_start_cold_and_are_not_the_providers_fault(tmp_path):
    lines = [line(body(f"user {step}", 0), 0.4 * step, 0, size(0)) for step in range(5)]
    survey = surveyed(tmp_path, lines)
    assert [report.cause for report in survey.reports] == ["cold-start"] * 3 + ["provider-miss"] * 2
    assert "within a second of call 1" in tables.explanation(survey.reports[2])


def test_a_busy_log_does_not_excuse_the_provider(tmp_path):
    script = [("a", 0, 0, 0), ("b", 0, 60, SYSTEM), ("c", 0, 60.1, 0), ("b", 1, 60.5, 0)]
    lines = [line(body(name, turn), when, read, size(turn), first_token=2) for name, turn, when, read in script]
    assert causes(tmp_path, lines) == ["cold-start", None, "provider-miss", "provider-miss"]


def test_a_rebuilt_request_that_cannot_be_read_leaves_its_miss_unexplained():
    request = replace(outline_of(body("ann", 0)).request, body={"model": "claude-sonnet-4-6", "messages": 5})
    replay, context = Replay(ESTIMATOR), CallContext(conversation="one", rebuilt=True)
    for _ in range(2):
        report = replay.add(Call(request, observed=Usage(5003, 0, 5000, 10)), context)
    assert (report.cause, report.lost_tokens) == (None, 5000)
