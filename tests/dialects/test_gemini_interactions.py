"""Gemini's Interactions API, against Google's own SDK where that can show the truth."""

import json
from dataclasses import replace

import pytest
from google import genai
from google.genai.interactions import CreateModelInteraction

from tests.builders import ESTIMATOR, assistant, claude, layout_of, outline_of, prompt_of, text, tool, user, words
from tests.dialect_names import Dialects
from tests.dialects.samples import BODIES
from tests.layout.learning.logs import NAMES, prompts_of
from tests.probe.provider import probed, serving
from workbench.core.block import Role, Section
from workbench.core.layout import Note, Rate, Span, Variable
from workbench.dialects.block_edits import add_text, parted_calls
from workbench.dialects.detect import detect
from workbench.dialects.render import render
from workbench.dialects.reply import read_reply
from workbench.dialects.secrets import PLACEHOLDER, placeholders_in, without_credentials
from workbench.dialects.server_tools import media_tokens
from workbench.dialects.splice import Slot
from workbench.files.logs import read_logs
from workbench.layout.convert import convert
from workbench.layout.next_call import next_call
from workbench.layout.optimise import optimise
from workbench.layout.workload import as_sent
from workbench.probe.capture import Capture
from workbench.probe.endpoints import SANDBOX, at_base_url
from workbench.probe.planning.worst_cost import why_unknown
from workbench.probe.sandbox import Sandbox

INTERACTIONS, RESPONSES = Dialects.GEMINI_INTERACTIONS, Dialects.OPENAI_RESPONSES
MODEL, MANUAL, KEY = "gemini-3.8-flash", words(6000), "Zq7HUSH4mXw9Lp2Rt8Vb"
PLAIN = {"model": MODEL, "system_instruction": MANUAL, "input": "Hi"}
IMAGE = {"type": "image", "mime_type": "image/png", "data": "AAAA"}


def step(kind, *content):
    return {"type": kind, "content": list(content)}


@pytest.fixture
def sandbox():
    """The sandbox behind a socket, which keeps what it was sent."""
    simulated = Sandbox(ESTIMATOR)

    def answer(handler):
        seen = server.seen[-1]
        status, headers, body = simulated.answer(seen.path, seen.data, seen.headers)
        handler.send(status, body, headers["content-type"], {"content-length": str(len(body))})

    with serving() as server:
        server.otherwise = answer
        yield server


def client_at(url):
    return genai.Client(api_key=KEY, http_options={"base_url": url, "client_args": {"trust_env": False}})


def test_what_the_sdk_sends_opens_with_its_blocks_in_cache_order(sandbox):
    with client_at(sandbox.url) as client:
        client.interactions.create(**BODIES[INTERACTIONS])
        client.interactions.create(model=MODEL, input=[{"text": "Look"}, IMAGE])
    whole, short = (outline_of(seen.body) for seen in sandbox.seen)
    assert whole.request.dialect is short.request.dialect is INTERACTIONS
    assert [(block.role, block.kind, block.text) for block in whole.blocks] == [
        (block.role, block.kind, block.text) for block in outline_of(BODIES["anthropic"]).blocks
    ]
    typed = outline_of({"model": MODEL, "input": [text("Look"), IMAGE]})
    assert [block.digest for block in typed.blocks] == [block.digest for block in short.blocks]


def test_the_sdk_reads_the_sandbox_through_capture_and_the_log_has_the_same_figures(sandbox, tmp_path):
    log, warnings = tmp_path / "calls.jsonl", []
    capture = Capture(ESTIMATOR, at_base_url(sandbox.url), lambda call: None, warnings.append, log, port=0)
    try:
        with client_at(capture.address) as client:
            cold = client.interactions.create(**PLAIN)
            events = list(client.interactions.create(**PLAIN, stream=True))
    finally:
        capture.stop()
    warm = events[-1].interaction.usage
    assert "simulated" in cold.output_text
    assert [event.delta.text for event in events if event.event_type == "step.delta"] == [cold.output_text]
    assert cold.usage.total_cached_tokens == 0 and warm.total_cached_tokens > 4096
    calls = [entry.call for entry in read_logs(ESTIMATOR, [log]).entries]
    assert [(call.request.dialect, call.observed.input, call.observed.read) for call in calls] == [
        (INTERACTIONS, usage.total_input_tokens, usage.total_cached_tokens) for usage in (cold.usage, warm)
    ]
    assert not warnings and KEY not in log.read_text()


@pytest.mark.parametrize(
    ("body", "url", "dialect"),
    [
        ({"model": MODEL, "input": "Hi"}, None, INTERACTIONS),
        ({"model": "house", "input": "Hi"}, "https://example.test/v1beta/interactions?alt=sse", INTERACTIONS),
        ({"model": "house", "input": [step("user_input", text("Hi"))]}, None, INTERACTIONS),
        ({"model": MODEL, "input": [user("Hi"), {"role": "model", "content": "Yes?"}]}, None, INTERACTIONS),
        ({"agent": "deep-research-preview-04-2026", "input": "Hi"}, None, INTERACTIONS),
        ({"model": MODEL, "previous_interaction_id": "a"}, None, INTERACTIONS),
        ({"model": "gpt-5.6", "input": "Hi"}, None, RESPONSES),
        ({"model": f"google/{MODEL}", "input": "Hi"}, None, RESPONSES),
        ({"model": MODEL, "input": "Hi"}, "https://example.test/v1/responses", RESPONSES),
        ({"model": MODEL, "input": "Hi", "instructions": "Be brief"}, None, RESPONSES),
        ({"model": MODEL, "input": "Hi", "temperature": 0}, None, RESPONSES),
        ({"model": MODEL, "input": [user("Hi")]}, None, RESPONSES),
    ],
)
def test_it_is_told_from_responses(body, url, dialect):
    assert detect(body, url) == (dialect, True)


@pytest.mark.parametrize("bare", ["Look", text("Look"), [text("Look"), IMAGE]])
def test_a_shorthand_becomes_a_step_when_it_gets_a_neighbour(bare):
    layout = layout_of({"model": MODEL, "input": bare})
    edited = add_text(layout, Slot(Section.MESSAGES, len(layout.ids)), "Yes?", Role.ASSISTANT)
    said = bare if isinstance(bare, list) else [text("Look")]
    assert edited.request.body["input"] == [step("user_input", *said), step("model_output", text("Yes?"))]
    assert [block.digest for block in edited.outline.blocks[:-1]] == [block.digest for block in layout.outline.blocks]


def test_a_result_that_is_an_object_is_read_as_written():
    def result(value):
        body = {"model": MODEL, "input": [{"type": "function_result", "call_id": "1", "result": value}]}
        return outline_of(body)

    assert result({"a": 1, "b": 2}).blocks[0].digest != result({"b": 2, "a": 1}).blocks[0].digest
    assert result([text("found")]).text_path(0) == ("input", 0, "result", 0, "text")


def test_a_growing_conversation_keeps_each_call_with_its_result():
    body = {**BODIES[INTERACTIONS], "input": BODIES[INTERACTIONS]["input"][:4]}
    grown = next_call(ESTIMATOR, layout_of(body)).second
    ids = [each["id"] for each in grown.request.body["input"] if each["type"] == "function_call"]
    assert len(set(ids)) == 2 and not parted_calls(grown)


def test_a_clock_leaves_the_front_of_a_system_instruction_that_stays_one_text():
    layout = layout_of({**PLAIN, "system_instruction": f"The time is {{{{now}}}}.\n\n{MANUAL}"})
    layout = replace(layout, variables=(Variable("now", Rate.CALL, {"A": "09:30"}),))
    fixed = optimise(ESTIMATOR, layout.with_note(0, Note(spans=(Span(12, 19, "now"),))))
    body = render(fixed.after.layout).request.body
    assert fixed.before.usage.read == 0 and fixed.after.usage.read > 4096
    assert body["system_instruction"].startswith(MANUAL) and "09:30" in json.dumps(body)


@pytest.mark.parametrize(
    "spelled", [str, lambda said: [text(said), IMAGE], lambda said: [step("user_input", text(said))]]
)
def test_a_log_is_learned_and_repaired_however_its_input_is_spelled(spelled):
    bodies = [
        {**PLAIN, "system_instruction": f"You are helping {name}.\n\n{MANUAL}", "input": spelled(words(12, name))}
        for name in NAMES[:12]
    ]
    [learned] = prompts_of(bodies)
    fixed = optimise(ESTIMATOR, learned.layout).after.layout
    for call, name in zip(fixed.workload.calls, NAMES, strict=False):
        body = as_sent(fixed, call).body
        CreateModelInteraction.model_validate(body)
        assert body["system_instruction"].startswith(MANUAL)
        assert [json.dumps(body).count(each) for each in (name, json.dumps(words(12, name))[1:-1])] == [1, 1]


def test_conversion_writes_what_the_sdk_would_send_and_loses_no_system_text(sandbox):
    call = {"type": "tool_use", "id": "a", "name": "find", "input": {"query": "x"}}
    result = {"type": "tool_result", "tool_use_id": "a", "content": "none", "is_error": True}
    source = claude([text("One"), text("Two")], [user("Hi"), assistant(call), user(result)], tools=[tool("find")])
    body = convert(ESTIMATOR, layout_of(source), "gemini", MODEL, INTERACTIONS).layout.request.body
    with client_at(sandbox.url) as client:
        client.interactions.create(**body)
    assert sandbox.seen[0].body == body
    assert body["system_instruction"].startswith("One") and "Two" in json.dumps(body)


@pytest.mark.parametrize("off", ["off", {"mode": "off"}])
def test_caching_can_be_switched_off(off):
    reads = [probed(body, SANDBOX).results[-1].observed.read for body in (PLAIN, {**PLAIN, "cache_control": off})]
    assert reads[0] > 4096 and reads[1] == 0


@pytest.mark.parametrize(
    ("extra", "named"),
    [
        ({"previous_interaction_id": "a"}, "previous_interaction_id"),
        ({"cached_content": "cachedContents/a"}, "cachedContent"),
        ({"tools": [{"type": "google_search"}]}, "google_search"),
        ({"input": [{"type": "system_input", "added_tools": [{"type": "mcp_server"}]}]}, "mcp_server"),
        ({"environment": "remote"}, "environment"),
        ({"agent": "antigravity-preview-09-2026"}, "agent"),
        ({"input": [{"type": "video", "uri": "https://example.com/a.mp4"}]}, "a file"),
    ],
)
def test_a_probe_knows_what_has_no_bound(extra, named):
    assert named in why_unknown(prompt_of({**PLAIN, **extra}), at_base_url("https://example.test"))


def test_a_probe_is_small_and_leaves_nothing_behind(sandbox):
    body = {**PLAIN, "background": True, "webhook_config": {"uris": ["https://example.com/done"]}}
    probed(body, at_base_url(sandbox.url))
    assert sandbox.seen[0].body == {
        **PLAIN,
        "generation_config": {"max_output_tokens": 1},
        "stream": True,
        "store": False,
    }


def test_secrets_are_removed_and_results_are_not():
    link = f"https://user:{KEY}@example.com/a"
    environment = {
        "env": {"API_TOKEN": {"value": "hunter2"}, "OTHER": KEY, "MODE": {"value": "fast"}},
        "network": {"allowlist": [{"domain": "example.com", "transform": [{"X-Own": KEY}]}]},
        "sources": [{"type": "repository", "source": link}],
    }
    server = {"type": "mcp_server", "url": f"https://example.com/{KEY}/mcp", "headers": {"X-Own": KEY}}
    said = {"type": "function_result", "call_id": "1", "result": {"password": "as the model reads it"}}
    steps = [
        said,
        {**said, "result": [{"type": "image", "uri": link}]},
        {"type": "system_input", "added_tools": [server]},
    ]
    hooks = {"uris": [f"https://example.com/hooks/{KEY}"]}
    public = without_credentials(
        {"environment": environment, "tools": [server], "input": steps, "webhook_config": hooks}
    )
    assert KEY not in json.dumps(public) and "hunter2" not in json.dumps(public)
    assert public["input"][0] == said and public["environment"]["env"]["MODE"] == {"value": "fast"}


@pytest.mark.parametrize("line", ["SHOP_API_KEY={}", "export GH_TOKEN='{}'", '{{"apiKey": "{}"}}', "password: {}"])
def test_a_key_in_an_inline_file_is_removed_and_the_rest_of_the_file_stays(line):
    rest = "\napi_key = self.settings.api_key\ncommit = 3f786850e387550fdab836ed7e6dc881de23001b\n"
    public = without_credentials({"environment": {"sources": [{"type": "inline", "content": line.format(KEY) + rest}]}})
    content = public["environment"]["sources"][0]["content"]
    assert PLACEHOLDER.sub("", content) == line.format("") + rest
    assert without_credentials(public) == public
    assert list(placeholders_in(public)) == [("environment", "sources", 0, "content")]


def test_usage_counts_thoughts_tools_and_media():
    usage = {"total_input_tokens": 90, "total_cached_tokens": 60, "total_output_tokens": 5, "total_thought_tokens": 7}
    usage |= {"total_tool_use_tokens": 11, "output_tokens_by_modality": [{"modality": "image", "tokens": 4}]}
    steps = [{"type": "google_search_call", "arguments": {"queries": ["a", "b"]}}]
    read = read_reply({"usage": usage, "steps": steps}).usage
    assert (read.input, read.read, read.output, read.extra_input, read.tool_uses) == (90, 60, 12, 11, {"web_search": 2})
    assert media_tokens(read.raw) == {"output_image": 4}
    usage["grounding_tool_count"] = [{"type": "google_search", "count": 3}, {"type": "google_maps", "count": 2}]
    ended = {"event_type": "interaction.completed", "interaction": {"status": "completed", "usage": usage}}
    assert read_reply([ended]).usage.tool_uses == {"web_search": 3, "maps": 2}


def test_a_stream_that_fails_or_stops_short_says_so():
    running = {"event_type": "step.stop", "index": 0, "usage": {"total_input_tokens": 9, "total_output_tokens": 2}}
    dropped = read_reply([{"event_type": "step.delta", "index": 0, "delta": text("Hi")}, running])
    assert dropped.text == "Hi"
    assert dropped.incomplete and (dropped.usage.input, dropped.usage.output) == (9, None)
    assert read_reply([{"event_type": "interaction.completed", "interaction": {"status": "failed"}}]).error
