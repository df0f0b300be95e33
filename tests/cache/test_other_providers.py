import pytest

from tests.builders import MARK, assistant, claude, prompt_of, text, user, words
from workbench.cache.simulator import Simulator

MANUAL = words(5000)
POINT = {"cachePoint": {"type": "default"}}


def reads(bodies, **request):
    simulator = Simulator()
    return [simulator.send(prompt_of(body, **request)).usage.read for body in bodies]


def chat(model, *messages, **extra):
    return {"model": model, "messages": [{"role": "system", "content": MANUAL}, *messages], **extra}


def gemini(model="gemini-3.8-flash", **extra):
    return {"model": model, "contents": [{"role": "user", "parts": [{"text": MANUAL}]}], **extra}


def test_deepseek_needs_a_third_call_to_read_a_shared_prefix():
    assert [bool(read) for read in reads(chat("deepseek-flash", user(q)) for q in "BCD")] == [False, False, True]


def test_deepseek_reads_a_whole_earlier_prompt():
    first = chat("deepseek-flash", user("B"))
    assert (
        reads([first, chat("deepseek-flash", user("B"), assistant("b"), user("C"))])[1] >= prompt_of(first).tokens - 140
    )


def test_gemini_caches_implicitly_from_2_5_on_unless_switched_off():
    assert reads([gemini(), gemini()])[1] > 4096
    assert reads([gemini("gemini-2.0-flash")] * 2) == [0, 0]
    off = gemini(cacheControl={"mode": "OFF"})
    assert [bool(read) for read in reads([off, gemini(), off])] == [False, False, True]


def test_a_gemini_explicit_cache_is_read_whole_or_said_to_be_unknown():
    body = {"model": "gemini-2.5-flash", "cachedContent": "cachedContents/x", "contents": [{"parts": [{"text": "Q"}]}]}
    assert reads([body], cached_content={"usageMetadata": {"totalTokenCount": 3512}}) == [3512]
    assert "cachedContent" in prompt_of(body).unknown_state[0]
    assert prompt_of({**body, "tools": [{"googleSearch": {}}]}).rejections[0].path == ("tools",)


@pytest.mark.parametrize(
    ("model", "rejected"),
    [("us.anthropic.claude-sonnet-4-6", False), ("amazon.nova-pro-v1:0", False), ("moonshot.kimi-k3", True)],
)
def test_bedrock_takes_a_cache_point_only_for_claude_and_nova(model, rejected):
    body = {"modelId": model, "system": [{"text": MANUAL}, POINT], "messages": [user({"text": "Q"})]}
    assert bool(prompt_of(body).rejections) is rejected
    assert bool(reads([body, body])[1]) is not rejected


def test_nova_caches_at_most_20000_tokens():
    body = {"modelId": "amazon.nova-pro-v1:0", "system": [{"text": words(30000)}, POINT], "messages": []}
    assert reads([body, body]) == [0, 20000]


def test_a_cache_point_that_opens_a_message_closes_the_one_before():
    body = {"modelId": "anthropic.claude-sonnet-4-6", "messages": [user({"text": MANUAL}), user(POINT, {"text": "Q"})]}
    assert reads([body, body])[1] == prompt_of(body).ends[0]


def test_openrouter_follows_the_upstream():
    marked = [{"role": "system", "content": [text(MANUAL, marked=True)]}, user("Q")]
    assert reads([{"model": "anthropic/claude-sonnet-4.6", "messages": marked}] * 2)[1] > 0
    assert reads([chat("anthropic/claude-sonnet-4.6", user("Q"))] * 2) == [0, 0]
    assert reads([chat("openai/gpt-4o", user("Q"))] * 2)[1] > 0


def test_openrouter_gemini_counts_only_the_last_marker_and_never_renews():
    parts = [text(MANUAL, marked=True), text("tail", marked=True)]
    prompt = prompt_of({"model": "google/gemini-2.5-flash", "messages": [{"role": "system", "content": parts}]})
    assert [point.writes for point in prompt.breakpoints] == [False, True]
    simulator = Simulator()
    assert [bool(simulator.send(prompt, time).usage.read) for time in (0, 200, 400)] == [False, True, False]


def test_venice_marks_the_system_prompt_and_the_second_to_last_user_message():
    body = chat("claude-opus-4-5", user("1"), assistant("a"), user("2"), assistant("b"), user("3"))
    assert [point.index for point in prompt_of(body, provider="venice").breakpoints] == [0, 3]


def test_kimi_messages_writes_only_with_top_level_cache_control():
    assert reads([claude([text(MANUAL, marked=True)], model="kimi-k3")] * 2) == [0, 0]
    assert reads([claude(MANUAL, model="kimi-k3", cache_control=MARK)] * 2)[1] > 0


def test_kimi_reports_a_long_write():
    usage = Simulator().send(prompt_of(chat("kimi-k3", prompt_cache_options={"ttl": "1h"}))).usage
    assert usage.write == usage.write_long > 0


def test_xai_and_minimax_have_lower_minimums_than_openai():
    short = [{"role": "system", "content": words(700)}]
    hits = [bool(reads([{"model": model, "messages": short}] * 2)[1]) for model in ("grok-4.7", "MiniMax-M4", "gpt-4o")]
    assert hits == [True, True, False]


def test_a_local_server_ignores_markers_and_has_no_minimum():
    body = claude([text(str(number), marked=True) for number in range(5)], model="smol")
    prompt = prompt_of(body, url="http://127.0.0.1:9931/v1/messages")
    assert (prompt.rules.provider, prompt.rejections) == ("local", ())
    assert reads([body, body], provider="local")[1] == prompt.ends[-1]


def test_deepseek_reads_the_same_blocks_whatever_the_hidden_overhead():
    thinking = chat("deepseek-flash", user("B"), thinking={"type": "enabled"})
    assert reads([thinking, chat("deepseek-flash", user("B"))])[1] > 0
