"""Claude's documented rules, each with the outcome that the documentation gives."""

from dataclasses import replace

import pytest

from tests.builders import MARK, assistant, claude, prompt_of, text, tool, user, words
from workbench.cache.outcome import Effect, Fate
from workbench.cache.simulator import Simulator, send_pair
from workbench.core.tree import pointer
from workbench.core.usage import Usage
from workbench.report import sentences

MANUAL = words(2000)
THINKING = {"type": "thinking", "thinking": "Let me see.", "signature": "s"}
IMAGE = {"type": "image", "source": {"type": "url", "url": "https://example.com/a.png"}}


def second(first, then):
    return send_pair(prompt_of(first), prompt_of(then))[1]


def system_message(content, **extra):
    return {"role": "system", "content": content, **extra}


def marked_manual(question="Where is it?", ttl=None, **extra):
    return claude([text(MANUAL, ttl=ttl, marked=True)], [user(question)], **extra)


def three_tiers(last=(), **extra):
    tools = [*extra.pop("more_tools", []), tool("find", words(1200, 1), cache_control=MARK)]
    messages = [user(text(words(300, 2), marked=True), *last)]
    return claude([text(MANUAL, marked=True)], messages, tools=tools, **extra)


def test_a_marked_prefix_is_written_once_and_then_read():
    first, then = send_pair(prompt_of(marked_manual("One?")), prompt_of(marked_manual("Two?")))
    assert (first.usage.read, first.usage.write) == (0, first.prompt.ends[0])
    assert (then.usage.read, then.usage.write) == (first.usage.write, 0)
    assert [first.fate(0), then.fate(0), then.fate(1)] == [Fate.WRITTEN, Fate.READ, Fate.UNCACHED]
    assert then.effect(then.prompt.breakpoints[0]) is Effect.HITS


def test_a_2000_token_system_prompt_with_three_questions():
    simulator, usages = Simulator(), []
    for size in (50, 80, 120):
        prompt = prompt_of(marked_manual(words(size, size)))
        # Exact sizes stand in for the estimates, so that the sums can be exact.
        exact = replace(prompt, ends=[2000, 2000 + size], tokens=2000 + size)
        usages.append(simulator.send(exact).usage)
    assert sum(usage.input - usage.read for usage in usages) == 2250
    assert sum(usage.read for usage in usages) == 4000


def test_shared_text_earns_nothing_without_an_entry_at_its_end():
    def body(footer):
        return claude([text(MANUAL), text(footer, marked=True)])

    assert second(body("Monday"), body("Tuesday")).usage.read == 0
    assert second(claude(MANUAL), claude(MANUAL)).usage == Usage(prompt_of(claude(MANUAL)).tokens, 0, 0, write_long=0)


@pytest.mark.parametrize(("model", "cached"), [("claude-sonnet-4-6", True), ("claude-haiku-4-5-20251001", False)])
def test_the_minimum_is_the_models(model, cached):
    outcome = Simulator().send(prompt_of(marked_manual(model=model)))
    assert bool(outcome.usage.write) is cached
    assert outcome.effect(outcome.prompt.breakpoints[0]) is (Effect.WRITES if cached else Effect.BELOW_MINIMUM)
    assert outcome.doubts == ()


def test_a_prefix_near_the_minimum_is_in_doubt():
    outcome = Simulator().send(prompt_of(claude([text(words(900), marked=True)])))
    assert "The real count may differ" in sentences.words(outcome.doubts[0])


@pytest.mark.parametrize(("added", "hit", "doubted"), [(19, True, False), (20, False, True), (22, False, False)])
def test_a_marker_tests_twenty_positions_itself_included(added, hit, doubted):
    later = [text(f"part {number}") for number in range(added - 1)]
    outcome = second(
        claude(None, [user(text(MANUAL, marked=True))]),
        claude(None, [user(text(MANUAL), *later, text("last", marked=True))]),
    )
    assert (bool(outcome.usage.read), bool(outcome.doubts)) == (hit, doubted)


def test_a_run_of_tool_calls_or_results_is_one_position():
    calls = [{"type": "tool_use", "id": str(n), "name": "find", "input": {}} for n in range(30)]
    results = [{"type": "tool_result", "tool_use_id": str(n), "content": "x"} for n in range(30)]
    later = claude(None, [user(text(MANUAL)), assistant(*calls), user(*results)], cache_control=MARK)
    assert second(claude(None, [user(text(MANUAL))], cache_control=MARK), later).usage.read > 0


def test_automatic_caching_steps_back_over_blocks_that_take_no_marker():
    prompt = prompt_of(claude(MANUAL, [user(text("q"), text(""))], cache_control=MARK))
    assert [(point.index, point.origin) for point in prompt.breakpoints] == [(1, "automatic")]


@pytest.mark.parametrize(
    ("ttl", "times", "reads"),
    [
        (None, [0, 299, 598], [False, True, True]),
        (None, [0, 301, 302], [False, False, True]),
        ("1h", [0, 3000, 6000, 9700], [False, True, True, False]),
    ],
)
def test_reads_renew_the_clock(ttl, times, reads):
    simulator, prompt = Simulator(), prompt_of(marked_manual(ttl=ttl))
    outcomes = [simulator.send(prompt, time) for time in times]
    assert [bool(outcome.usage.read) for outcome in outcomes] == reads
    assert [bool(outcome.expired) for outcome in outcomes] == [False, *[not read for read in reads[1:]]]


def test_mixed_lifetimes_are_billed_by_segment_and_expire_apart():
    prompt = prompt_of(claude([text(MANUAL, ttl="1h"), text(words(500, 1), ttl="5m")]))
    simulator = Simulator()
    cold, later = simulator.send(prompt).usage, simulator.send(prompt, 600).usage
    assert (cold.write, cold.write_long) == (prompt.ends[1], prompt.ends[0])
    assert (later.read, later.write, later.write_long) == (prompt.ends[0], prompt.ends[1] - prompt.ends[0], 0)


@pytest.mark.parametrize(
    ("change", "blocks_read"),
    [
        ({"max_tokens": 9, "stream": True, "metadata": {"user_id": "u"}, "temperature": 0.2}, 3),
        ({"tool_choice": {"type": "auto"}, "output_config": {"effort": "high"}, "thinking": {"type": "disabled"}}, 3),
        ({"tool_choice": {"type": "any"}}, 2),
        ({"tool_choice": {"type": "auto", "disable_parallel_tool_use": True}}, 2),
        ({"thinking": {"type": "enabled", "budget_tokens": 2000}}, 2),
        ({"output_config": {"effort": "low"}}, 2),
        ({"last": [IMAGE]}, 2),
        ({"speed": "fast"}, 1),
        ({"output_config": {"format": {"type": "json_schema", "schema": {"type": "object"}}}}, 1),
        ({"more_tools": [{"type": "web_search_20250305", "name": "web_search"}]}, 2),
        ({"more_tools": [tool("later", defer_loading=True)]}, 4),
        ({"more_tools": [tool("other")]}, 0),
        ({"model": "claude-sonnet-4-5"}, 0),
    ],
)
def test_what_each_setting_invalidates(change, blocks_read):
    assert second(three_tiers(), three_tiers(**change)).read_blocks == blocks_read


@pytest.mark.parametrize(("model", "kept"), [("claude-sonnet-4-6", True), ("claude-sonnet-4-5", False)])
def test_older_models_strip_thinking_at_a_new_user_turn(model, kept):
    loop = [
        user(MANUAL),
        assistant(THINKING, {"type": "tool_use", "id": "1", "name": "find", "input": {}}),
        user({"type": "tool_result", "tool_use_id": "1", "content": "x"}),
    ]
    first, then = (claude(None, each, model, cache_control=MARK) for each in (loop, [*loop, assistant("A"), user("Q")]))
    assert bool(second(first, then).usage.read) is kept


def test_scopes_never_share():
    simulator, prompt = Simulator(), prompt_of(marked_manual())
    assert [bool(simulator.send(prompt, scope=scope).usage.read) for scope in "aba"] == [False, False, True]


def test_a_reply_corrects_later_predictions_but_not_its_own():
    simulator, prompt = Simulator(), prompt_of(marked_manual())
    assert simulator.send(prompt, observed=Usage(2600, 0, 2590)).usage.write == prompt.ends[0]
    assert simulator.send(prompt).usage.read == 2590


def test_a_reply_that_shows_no_write_leaves_no_entry():
    simulator, prompt = Simulator(), prompt_of(marked_manual())
    simulator.send(prompt, observed=Usage(900, 0, 0))
    assert simulator.send(prompt).usage.read == 0


FOUR = [text(str(number), marked=True) for number in range(4)]
BEDROCK = "https://bedrock-runtime.us-east-1.amazonaws.com/model/us.anthropic.claude-opus-4-8/invoke"


@pytest.mark.parametrize(
    ("body", "request_parts", "place"),
    [
        (claude([*FOUR, text("5", marked=True)]), {}, "/system/4/cache_control"),
        (claude(FOUR, cache_control=MARK), {}, "/cache_control"),
        (claude([text("a", ttl="5m"), text("b", ttl="1h")]), {}, "/system/1/cache_control"),
        (claude([text("a", ttl="5m")], cache_control={**MARK, "ttl": "1h"}), {}, "/cache_control"),
        (claude(None, [user(text("a", ttl="1h"))], cache_control=MARK), {}, "/messages/0/content/0/cache_control"),
        (claude([text("a", ttl="2h")]), {}, "/system/0/cache_control"),
        (claude([text("", marked=True)]), {}, "/system/0/cache_control"),
        (claude(None, [assistant({**THINKING, "cache_control": MARK})]), {}, "/messages/0/content/0/cache_control"),
        (claude(tools=[tool("a", defer_loading=True, cache_control=MARK)]), {}, "/tools/0/cache_control"),
        (claude("a", cache_control=MARK), {"url": BEDROCK}, "/cache_control"),
        (claude("a", max_tokens=0, stream=True), {}, "/stream"),
        (claude("a", temperature=0), {"headers": {"anthropic-version": "2026-10-21"}}, "/temperature"),
        (claude("a", [user("q"), {"role": "system", "content": "s"}], "claude-sonnet-5"), {}, "/messages/1/role"),
        (
            claude("a", [user("q"), {"role": "system", "content": "s"}, user("q")], "claude-opus-5"),
            {},
            "/messages/1/role",
        ),
    ],
)
def test_what_gets_a_400(body, request_parts, place):
    assert [pointer(rejection.path) for rejection in prompt_of(body, **request_parts).rejections] == [place]


@pytest.mark.parametrize(
    "body",
    [
        claude(FOUR),
        claude("a", temperature=0),
        claude(None, [user(text("a", marked=True))], cache_control=MARK),
        claude("a", [user("q"), {"role": "system", "content": "s"}], "claude-opus-5"),
    ],
)
def test_what_does_not(body):
    assert prompt_of(body).rejections == ()


@pytest.mark.parametrize(
    ("body", "place"),
    [
        (claude([{**text("a"), "cache_control": "ephemeral"}]), "/system/0/cache_control"),
        (claude([{**text("a"), "cache_control": {"type": "persistent"}}]), "/system/0/cache_control"),
        (claude("a", cache_control=True), "/cache_control"),
        (claude(None, [{**user("q"), "cache_control": MARK}]), "/messages/0/cache_control"),
        (
            claude(
                None,
                [assistant({**text("a"), "citations": [{"type": "char_location", "cache_control": MARK}]}), user("q")],
            ),
            "/messages/0/content/0/citations/0/cache_control",
        ),
        (claude("a", [user("q"), system_message("s")], "claude-sonnet-4-6"), "/messages/1/role"),
    ],
)
def test_a_misspelled_or_misplaced_marker_or_message_gets_a_400(body, place):
    assert [pointer(rejection.path) for rejection in prompt_of(body).rejections] == [place]


@pytest.mark.parametrize("error", [-400, 400])
def test_a_measured_prefix_leaves_the_size_of_the_next_write_alone(error):
    first = prompt_of(claude(MANUAL, cache_control=MARK))
    later = prompt_of(
        claude(MANUAL, [user("Where is my order?"), assistant(words(100)), user("?")], cache_control=MARK)
    )
    simulator, measured = Simulator(), first.ends[-1] + error
    simulator.send(first, observed=Usage(measured + 3, 0, measured))
    usage = simulator.send(later).usage
    assert usage == Usage(later.tokens + error, measured, later.ends[-1] - first.ends[-1], write_long=0)


def test_a_read_of_what_the_log_never_saw_leaves_a_warm_cache():
    simulator, prompt = Simulator(), prompt_of(marked_manual())
    assert simulator.send(prompt, observed=Usage(2210, 2200, 0)).usage.read == 0
    assert simulator.send(prompt, 200).usage.read == 2200


def test_an_entry_that_the_provider_lost_lives_only_as_long_as_its_new_write():
    simulator = Simulator()
    simulator.send(prompt_of(marked_manual(ttl="1h")))
    simulator.send(prompt_of(marked_manual()), 10, observed=Usage(2210, 0, 2200))
    assert simulator.send(prompt_of(marked_manual()), 1000).usage.read == 0


def test_a_measured_entry_settles_a_prefix_near_the_minimum():
    simulator, prompt = Simulator(), prompt_of(claude([text(words(920), marked=True)]))
    assert simulator.send(prompt, observed=Usage(1040, 0, 1030)).doubts
    outcome = simulator.send(prompt)
    assert (outcome.usage.read, outcome.doubts) == (1030, ())


@pytest.mark.parametrize(
    ("first", "then", "name"),
    [
        ({}, {"service_tier": "standard_only"}, "service_tier"),
        ({}, {"inference_geo": "us"}, "inference_geo"),
        ({"last": [IMAGE]}, {"last": [IMAGE, IMAGE]}, "number of images"),
    ],
)
def test_a_change_that_no_source_covers_keeps_the_read_and_says_so(first, then, name):
    outcome = second(three_tiers(**first), three_tiers(**then))
    assert outcome.read_blocks == 3
    assert [name in sentences.words(doubt) for doubt in outcome.doubts] == [True]


def with_notes(*later, **extra):
    return claude(MANUAL, [user("Hello"), *later], "claude-opus-5", cache_control=MARK, **extra)


@pytest.mark.parametrize(
    ("tools", "kept"), [([tool("a")], True), ([tool("a", defer_loading=True)], False), ([], False)]
)
def test_the_first_tool_of_all_is_a_full_miss_even_when_a_message_adds_it(tools, kept):
    addition = {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": tool("b")}}
    assert bool(second(with_notes(tools=tools), with_notes(system_message([addition]), tools=tools)).usage.read) is kept


def test_a_deferred_tool_is_counted_where_a_message_adds_it():
    def size(change):
        note = system_message([{"type": change, "tool": {"type": "tool_reference", "name": "a"}}])
        return prompt_of(with_notes(note, tools=[tool("a", words(500), defer_loading=True)])).counts.blocks[-1]

    assert size("tool_addition") > 500 > size("tool_removal")


def test_a_messages_own_effort_keeps_what_comes_before_and_is_part_of_what_follows():
    low, high = (with_notes(system_message("Go", output_config={"effort": each})) for each in ("low", "high"))
    assert second(with_notes(), low).read_blocks == 2
    assert second(low, high).read_blocks < 3


@pytest.mark.parametrize(("clear_at", "unseen"), [("next_user_message", {2}), ("never", set())])
def test_a_system_message_clears_at_any_later_user_message(clear_at, unseen):
    call = assistant({"type": "tool_use", "id": "1", "name": "find", "input": {}})
    result = user({"type": "tool_result", "tool_use_id": "1", "content": "x"})
    note = system_message("Be brief.", clear_at=clear_at)
    assert (prompt_of(with_notes(note)).unseen, prompt_of(with_notes(note, call, result)).unseen) == (set(), unseen)


def test_a_file_of_unknown_size_casts_doubt_on_the_prefix_that_holds_it():
    assert Simulator().send(prompt_of(claude(None, [user(IMAGE, text("?", marked=True))]))).doubts


def test_an_image_casts_no_doubt_on_a_read_of_the_system_prompt():
    outcome = second(marked_manual(), claude([text(MANUAL, marked=True)], [user(IMAGE)]))
    assert (outcome.read_blocks, outcome.doubts) == (1, ())


def test_only_a_continued_thread_has_history_on_the_server():
    continued = prompt_of(marked_manual(thread={"type": "continue", "previous_message_id": "msg_1"}))
    assert [sentences.words(doubt) for doubt in Simulator().send(continued).doubts] == [
        "The request names a thread, and the thread's history is held by the provider, so it cannot be counted."
    ]
    assert not prompt_of(marked_manual(thread={"type": "create"})).unknown_state
    assert not prompt_of(marked_manual(diagnostics={"previous_message_id": "msg_1"})).unknown_state
