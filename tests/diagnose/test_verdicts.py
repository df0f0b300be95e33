"""The verdicts and their causes, in the order in which they are tested."""

import pytest

from tests.builders import MARK, assistant, claude, prompt_of, text, user, words
from tests.diagnose.pairs import (
    DIALECTS,
    MORE,
    SYSTEM,
    TURNS,
    answer,
    anthropic,
    chat,
    compared,
    converse,
    gemini,
    responses,
)
from workbench.core.tree import put
from workbench.diagnose import compare
from workbench.report import sentences
from workbench.report.comparison import harmless_results, message

REUSES = ("reuses", None, None, None)
LONG = words(3000)
THINKING = {"type": "thinking", "thinking": words(50), "signature": "c2lnbmVk"}
CALL = {"type": "tool_use", "id": "toolu_1", "name": "find", "input": {}}
RESULT = {"type": "tool_result", "tool_use_id": "toolu_1", "content": "Found."}


def asking(*parts, system=LONG):
    return claude([text(system, marked=True)], [user(*parts)], cache_control=MARK)


@pytest.mark.parametrize("build", DIALECTS)
def test_a_conversation_that_goes_on_reuses(build):
    assert answer(build(), build(turns=TURNS + MORE)) == REUSES
    assert compare(prompt_of(build()), prompt_of(build())).diagnosis is None


def test_a_refusal_comes_before_everything_else():
    b = claude([text(f"Part {n}", marked=True) for n in range(5)], model="claude-opus-4-8")
    assert answer(claude("Short"), b) == ("rejected", "invalid-breakpoint", "/system/4/cache_control", None)


def test_a_refused_setting():
    b = anthropic(max_tokens=0, stream=True)
    assert answer(anthropic(), b) == ("rejected", "setting", "/stream", None)


@pytest.mark.parametrize(
    ("a", "b", "cause", "pointer"),
    [
        (claude(LONG), claude([text(LONG, marked=True)]), "no-breakpoint", None),
        (claude([text(LONG, marked=True)]), claude(LONG), "no-breakpoint", None),
        (claude([text("Short", marked=True)]), claude([text("Other", marked=True)]), "below-minimum", None),
        (chat((), ["Short"], ["Hi"]), chat((), ["Short"], ["Hi"]), "below-minimum", None),
        (
            responses(),
            responses(prompt_cache_options={"mode": "explicit"}),
            "no-breakpoint",
            "/prompt_cache_options/mode",
        ),
        (gemini(cacheControl={"mode": "OFF"}), gemini(), "no-breakpoint", None),
        (claude([text(LONG, marked=True)] * 5), claude([text(LONG, marked=True)]), "no-breakpoint", None),
    ],
)
def test_uncached(a, b, cause, pointer):
    assert answer(a, b) == ("uncached", cause, pointer, None)


def test_gemini_still_reads_with_writing_switched_off():
    assert answer(gemini(), gemini(cacheControl={"mode": "OFF"})) == REUSES


@pytest.mark.parametrize("build", [chat, gemini])
def test_a_new_question_on_a_prefix_cache(build):
    assert answer(build(), build(turns=(*TURNS[:-1], words(400, 99)))) == REUSES


def test_a_new_question_may_share_a_short_opening_and_ending():
    a, b = (asking(f"Question: {question}\nAnswer briefly.") for question in ("where is it?", "how much is it?"))
    assert answer(a, b) == REUSES


def test_a_new_question_may_have_more_parts_or_a_picture():
    picture = {"type": "image", "source": {"type": "url", "url": "https://example.com/a.png"}}
    assert answer(asking(text("Where is it?")), asking(picture, text("What is this?"))) == REUSES


def test_a_new_question_ahead_of_a_prefilled_reply():
    system, model = [text(LONG, marked=True)], "claude-sonnet-4-5"
    a, b = (claude(system, [user(q), assistant("{")], model, cache_control=MARK) for q in ("One?", "Two?"))
    assert answer(a, b) == REUSES


@pytest.mark.parametrize(
    "shape",
    [
        lambda question: [text(f"{question}\n{words(400, 5)}")],
        lambda question: [text(question), text(words(400, 5))],
        lambda question: [text(f"{question}\n{words(400, 5)}\n{question}")],
    ],
)
def test_shared_text_after_the_question_is_lost(shape):
    found = answer(asking(*shape("Where?")), asking(*shape("How much?")))
    assert found == ("breaks", "text-edit", "/messages/0/content/0/text", 0)


def test_shared_text_ahead_of_the_question_in_its_block_is_lost():
    document = words(400, 5)
    found = answer(asking(f"{document}Where?"), asking(f"{document}How much?"))
    assert found == ("breaks", "text-edit", "/messages/0/content", len(document))


def test_a_new_question_breaks_when_the_history_has_no_entry():
    found = answer(anthropic(), anthropic(turns=(*TURNS[:-1], "Why?")))
    assert found == ("breaks", "text-edit", "/messages/4/content/0/text", 0)


def test_a_reply_that_can_take_no_breakpoint_need_not_be_read():
    part = {"type": "input_text", "text": TURNS[2], "prompt_cache_breakpoint": {"mode": "explicit"}}
    a, b = (put(responses(turns=(*TURNS[:-1], last)), ("input", 3, "content"), [part]) for last in ("One?", "Two?"))
    assert answer(a, b) == REUSES


def test_deepseek_needs_a_whole_stored_unit():
    a = chat(model="deepseek-flash")
    assert answer(a, chat(turns=TURNS + MORE, model="deepseek-flash")) == REUSES
    assert answer(a, chat(turns=(*TURNS[:-1], "Why?"), model="deepseek-flash"))[:2] == ("breaks", "text-edit")


@pytest.mark.parametrize(
    ("system", "cause"),
    [
        (lambda tail: [text(LONG), text(tail, marked=True)], "breakpoint-on-changing-block"),
        (lambda tail: [text(LONG, marked=True), text(tail, marked=True)], "text-edit"),
        (lambda tail: [text("Too short"), text(tail + LONG, marked=True)], "text-edit"),
        (lambda tail: [text(LONG), text(tail), text("The end", marked=True)], "text-edit"),
    ],
)
def test_when_the_breakpoint_is_to_blame(system, cause):
    assert answer(claude(system("Be brief.")), claude(system("Be kind."))) == ("breaks", cause, "/system/1/text", 3)


def test_an_implicit_breakpoint_on_the_question():
    found = answer(responses(turns=["Where?"]), responses(turns=["When?"]))
    assert found == ("breaks", "breakpoint-on-changing-block", "/input/1/content", 3)


def test_lookback_reaches_twenty_positions():
    def grown(blocks):
        added = [assistant(*[text(f"Step {n}") for n in range(blocks - 1)]), user(text("Go on", marked=True))]
        return put(anthropic(), ("messages",), [*anthropic(turns=TURNS + MORE)["messages"][:5], *added])

    assert answer(anthropic(), grown(19)) == REUSES
    assert answer(anthropic(), grown(30)) == ("breaks", "lookback", None, None)
    assert compared(anthropic(), grown(30)).certain
    assert not compared(anthropic(), grown(20)).certain


def test_a_marker_taken_off_the_messages_leaves_the_entry_out_of_reach():
    b = put(anthropic(), ("messages", 4), user(TURNS[4]))
    assert answer(anthropic(), b) == ("breaks", "lookback", None, None)


def test_extending_a_message_buries_its_implicit_breakpoint():
    def asked(*parts):
        return responses(input=[{"role": "user", "content": [{"type": "input_text", "text": p} for p in parts]}])

    assert answer(asked(LONG), asked(LONG, "And then?")) == ("breaks", "lookback", None, None)


def test_a_longer_lifetime_on_openai_pays_again():
    b = responses(turns=TURNS + MORE, prompt_cache_options={"ttl": "12h"})
    assert answer(responses(), b) == ("breaks", "setting", "/prompt_cache_options/ttl", None)


@pytest.mark.parametrize(
    ("build", "setting", "cause", "pointer"),
    [
        (anthropic, {"model": "claude-opus-4-8"}, "model", "/model"),
        (anthropic, {"speed": "fast"}, "setting", "/speed"),
        (anthropic, {"tool_choice": {"type": "any"}}, "setting", "/tool_choice"),
        (anthropic, {"tool_choice": {"type": "auto", "disable_parallel_tool_use": True}}, "setting", "/tool_choice"),
        (anthropic, {"thinking": {"type": "enabled", "budget_tokens": 2048}}, "setting", "/thinking"),
        (anthropic, {"output_config": {"effort": "low"}}, "setting", "/output_config/effort"),
        (anthropic, {"output_config": {"format": {"type": "json_schema"}}}, "setting", "/output_config/format"),
        (converse, {"modelId": "us.anthropic.claude-opus-4-8"}, "model", "/modelId"),
        (responses, {"prompt_cache_key": "b"}, "cache-key", "/prompt_cache_key"),
        (responses, {"parallel_tool_calls": False}, "setting", "/parallel_tool_calls"),
        (responses, {"text": {"verbosity": "low"}}, "setting", "/text/verbosity"),
        (responses, {"text": {"format": {"type": "json_object"}}}, "setting", "/text/format"),
        (responses, {"service_tier": "flex"}, "setting", "/service_tier"),
        (chat, {"response_format": {"type": "json_object"}}, "setting", "/response_format"),
        (chat, {"prompt_cache_key": "b", "service_tier": "flex", "model": "gpt-4.1"}, "model", "/model"),
        (chat, {"service_tier": "flex", "prompt_cache_key": "b"}, "cache-key", "/prompt_cache_key"),
    ],
)
def test_settings_that_invalidate(build, setting, cause, pointer):
    assert answer(build(), build(**setting)) == ("breaks", cause, pointer, None)


@pytest.mark.parametrize(
    ("build", "setting"),
    [
        (anthropic, {"tool_choice": {"type": "auto"}, "stop_sequences": ["x"], "metadata": {"user_id": "7"}}),
        (responses, {"tool_choice": "none", "store": False}),
        (chat, {"parallel_tool_calls": True, "temperature": 1}),
        (gemini, {"generationConfig": {"temperature": 1}}),
        (converse, {"inferenceConfig": {"maxTokens": 9}}),
    ],
)
def test_settings_that_do_not(build, setting):
    found = compared(build(), build(**setting))
    assert found.verdict == "reuses"
    assert {each.place for each in harmless_results(found)} == set(setting)


def test_a_setting_that_b_drops_has_no_pointer():
    assert answer(responses(prompt_cache_key="a"), responses()) == ("breaks", "cache-key", None, None)


def test_a_setting_only_breaks_what_was_cached_behind_it():
    a = claude([text(LONG, marked=True)])
    assert answer(a, {**a, "tool_choice": {"type": "any"}}) == REUSES
    disputed = compared(a, {**a, "thinking": {"type": "adaptive"}})
    assert (disputed.verdict, disputed.certain) == ("reuses", False)
    assert "thinking" in message(disputed)


def test_a_setting_takes_its_place_in_cache_order():
    edited = (SYSTEM[0], "Other")
    assert answer(anthropic(), anthropic(system=edited, tool_choice={"type": "any"}))[1] == "text-edit"
    assert answer(anthropic(), anthropic(system=edited, speed="fast"))[1] == "setting"


def test_another_provider_is_another_cache():
    found = compare(prompt_of(anthropic()), prompt_of(anthropic(), provider="vertex")).diagnosis
    assert (found.cause, sentences.words(found.reason)) == ("model", "the provider changed from anthropic to vertex")


def test_the_first_picture_is_a_setting_but_a_pruned_one_is_an_edit():
    picture = {"type": "image", "source": {"type": "url", "url": "https://example.com/a.png"}}
    b = put(anthropic(turns=TURNS + MORE), ("messages", 6), user(picture, text("This?", marked=True)))
    assert answer(anthropic(), b) == ("breaks", "setting", "/messages/6/content/0", None)
    a = put(anthropic(), ("messages", 2), user(text(TURNS[2]), picture))
    b = put(anthropic(), ("messages", 2), user(text(TURNS[2]), text("(left out)")))
    assert [(each.cause, each.pointer) for each in compared(a, b).breaks] == [("history-edit", "/messages/2/content/1")]


def test_web_search_and_citations_are_settings():
    b = anthropic()
    b["tools"].append({"type": "web_search_20250305", "name": "web_search"})
    assert answer(anthropic(), b) == ("breaks", "setting", "/tools/4", None)
    document = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "Terms."}}
    a, b = (put(anthropic(), ("messages", 0), user({**document, "citations": {"enabled": on}})) for on in (False, True))
    found = compared(a, b)
    assert [(each.cause, each.pointer) for each in found.breaks] == [("setting", "/messages/0/content/0/citations")]


def test_deferred_tools_are_outside_the_prefix():
    b = anthropic()
    b["tools"].insert(1, {"name": "late", "input_schema": {}, "defer_loading": True})
    assert answer(anthropic(), b) == REUSES
    b = put(anthropic(), ("tools", 1, "defer_loading"), True)
    assert answer(anthropic(), b) == ("breaks", "tool-set", "/tools/1", None)


def tool_loop(model, system=LONG, more=()):
    messages = [user("Find it"), assistant(THINKING, CALL), user(RESULT), *more]
    return claude([text(words(5000), marked=True), text(system)], messages, model, cache_control=MARK)


def test_a_model_that_strips_thinking_breaks_at_the_new_turn():
    more = [assistant("Here."), user("Thanks")]
    found = answer(tool_loop("claude-haiku-4-5"), tool_loop("claude-haiku-4-5", more=more))
    assert found == ("breaks", "history-edit", "/messages/1/content/0", None)
    assert answer(tool_loop("claude-sonnet-4-6"), tool_loop("claude-sonnet-4-6", more=more)) == REUSES


def test_an_edit_ahead_of_bound_thinking():
    everyone = compared(tool_loop("claude-fable-5-2"), tool_loop("claude-fable-5-2", "Other"))
    assert (everyone.verdict, everyone.cause, everyone.diagnosis.pointer) == ("rejected", "setting", "/system/1/text")
    newer = compared(tool_loop("claude-opus-5-5"), tool_loop("claude-opus-5-5", "Other"))
    assert newer.verdict == "breaks"
    assert "the provider refuses" in message(newer)
    assert (
        answer(tool_loop("claude-fable-5-2"), tool_loop("claude-fable-5-2", more=[assistant("A"), user("B")])) == REUSES
    )


def test_near_the_minimum_is_not_certain():
    a = next(
        body
        for size in range(800, 1100, 5)
        if prompt_of(body := claude([text(words(size), marked=True)])).ends[0] > 1024
    )
    found = compared(a, a)
    assert (found.verdict, found.certain) == ("reuses", False)
    assert "minimum" in message(found)


def test_best_effort_is_said_but_stays_certain():
    found = compared(chat(), chat())
    assert found.certain
    assert "does not promise a hit" in message(found)


def test_a_continued_response_is_judged_on_what_its_body_holds():
    b = responses(input="And then?", previous_response_id="resp_1")
    found = compared(responses(), b)
    assert (found.verdict, found.certain) == ("reuses", False)
    assert answer(responses(), {**b, "instructions": "Other"}) == ("breaks", "text-edit", "/instructions", 0)


def test_the_new_turn_of_a_claude_thread_is_not_compared_with_the_old_messages():
    turn = {
        **anthropic(),
        "messages": [{"role": "user", "content": [{"type": "text", "text": "And then?", "cache_control": MARK}]}],
    }
    assert compared(anthropic(), turn).verdict == "breaks"
    found = compared(anthropic(), {**turn, "thread": {"type": "continue", "previous_message_id": "msg_1"}})
    assert found.verdict == "reuses"


def test_an_explicit_gemini_cache_of_unknown_size():
    def using(name, question):
        return {"model": "gemini-2.5-flash", "cachedContent": name, "contents": [{"parts": [{"text": question}]}]}

    found = compared(using("cachedContents/a", "One?"), using("cachedContents/a", "Two?"))
    assert (found.verdict, found.certain) == ("reuses", False)
    other = answer(using("cachedContents/a", "One?"), using("cachedContents/b", "One?"))
    assert other == ("breaks", "cache-key", "/cachedContent", None)


def test_different_dialects_are_named():
    assert "A is OpenAI Chat, B is OpenAI Responses" in message(compared(chat(model="gpt-5.6"), responses()))
