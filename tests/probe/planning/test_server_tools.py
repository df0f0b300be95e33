from dataclasses import replace

import pytest

from tests.builders import ESTIMATOR, claude, text, tool, user
from tests.dialect_names import Dialects
from tests.probe.provider import BODIES, CLAUDE, MANUAL, probed, quoted, reply
from workbench.files.history import History
from workbench.probe.endpoints import SANDBOX, at_base_url, presets
from workbench.probe.planning.quote import quote_again

GATEWAY = replace(at_base_url("http://127.0.0.1:4000"), needs_key=True)
"""A proxy in front of each request's own provider. Nothing is sent to it."""
CHAT, RESPONSES, GEMINI, CONVERSE = (
    BODIES[each]
    for each in (Dialects.OPENAI_CHAT, Dialects.OPENAI_RESPONSES, Dialects.GEMINI, Dialects.BEDROCK_CONVERSE)
)
SEARCH = {"type": "web_search_20260209", "name": "web_search"}
SEARCHING = {**CLAUDE, "tools": [tool("mine"), SEARCH]}
PAUSED = {"role": "assistant", "content": [{"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {}}]}
ADDED = {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": {"type": "new_20270101"}}}


def with_tools(body, *tools, **more):
    return {**body, "tools": list(tools), **more}


def compacting(**trigger):
    return {**CLAUDE, "context_management": {"edits": [{"type": "compact_20260112", **trigger}]}}


@pytest.mark.parametrize(
    ("body", "choice"),
    [
        (SEARCHING, {"type": "none"}),
        ({**SEARCHING, "tool_choice": {"type": "any"}}, {"type": "none"}),
        (with_tools(CLAUDE, {"type": "advisor_20260301", "name": "advisor", "model": "m"}), {"type": "none"}),
        (with_tools(RESPONSES, {"type": "web_search"}, {"type": "file_search"}), "none"),
        (with_tools(RESPONSES, {"type": "image_generation"}, tool_choice="auto"), "none"),
    ],
)
def test_tools_are_kept_idle_where_the_cached_prefix_stays_the_same(body, choice, provider):
    quote = quoted(body, at_base_url(provider.url))
    assert quote.most_cost and not quote.warnings
    assert "tool_choice set to none so that the provider runs no tool" in quote.lines()[-1]
    probed(body, at_base_url(provider.url))
    assert [(seen.body["tool_choice"], seen.body["tools"]) for seen in provider.seen] == [(choice, body["tools"])] * 2


@pytest.mark.parametrize(
    "body",
    [
        with_tools(claude(messages=[user(text(MANUAL, marked=True))]), SEARCH),
        {**SEARCHING, "cache_control": {"type": "ephemeral"}},
        with_tools(RESPONSES, {"type": "web_search"}, tool_choice="required"),
        with_tools(RESPONSES, {"type": "web_search"}, tool_choice={"type": "web_search"}),
        with_tools(RESPONSES, {"type": "x_search"}, model="grok-4.20-non-reasoning"),
    ],
)
def test_a_choice_that_could_change_what_is_cached_is_left_and_the_cost_is_unknown(body):
    quote = quoted(body, GATEWAY)
    assert quote.outgoing[0].request.body.get("tool_choice") == body.get("tool_choice")
    assert quote.most_cost is None


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({**CLAUDE, "mcp_servers": [{"url": "https://a.example"}]}, "mcp_servers"),
        (with_tools(CLAUDE, {"type": "code_execution_20260521", "name": "code_execution"}), "code_execution_20260521"),
        (with_tools(CLAUDE, {"type": "memory_search_20270101", "name": "recall"}), "memory_search_20270101"),
        ({**SEARCHING, "messages": [*CLAUDE["messages"], PAUSED]}, "a tool call that the conversation leaves open"),
        ({**CLAUDE, "messages": [*CLAUDE["messages"], {"role": "system", "content": [ADDED]}]}, "new_20270101"),
        (compacting(trigger={"type": "input_tokens", "value": 1000}), "compaction"),
        ({**RESPONSES, "context_management": [{"type": "compaction", "compact_threshold": 1000}]}, "compaction"),
        (with_tools(RESPONSES, {"type": "mcp", "server_label": "billing"}), "billing"),
        (with_tools(RESPONSES, {"type": "shell", "environment": {"type": "container_auto"}}), "shell"),
        (with_tools(RESPONSES, {"type": "code_interpreter"}), "code_interpreter"),
        ({**RESPONSES, "input": [{"type": "additional_tools", "tools": [{"type": "web_search"}]}]}, "web_search"),
        (with_tools(GEMINI, {"functionDeclarations": [{"name": "mine"}], "googleSearch": {}}), "googleSearch"),
        ({**GEMINI, "tools": {"url_context": {}}}, "url_context"),
        ({**CONVERSE, "toolConfig": {"tools": [{"systemTool": {"name": "nova_grounding"}}]}}, "systemTool"),
        ({**CONVERSE, "guardrailConfig": {"guardrailIdentifier": "g"}}, "guardrail_config"),
        ({**CHAT, "model": "gpt-5-search-api"}, "the model's own tools"),
        ({**CHAT, "web_search_options": {}}, "web_search_options"),
        ({**CHAT, "search_parameters": {"mode": "auto"}}, "search_parameters"),
        ({**CHAT, "plugins": [{"id": "web"}]}, "plugins"),
        ({**CHAT, "venice_parameters": {"enable_web_scraping": True}}, "venice_parameters.enable_web_scraping"),
        (with_tools(CHAT, {"type": "openrouter:web_search"}), "openrouter:web_search"),
    ],
)
def test_what_may_still_run_makes_the_cost_unknown(body, named):
    quote = quoted(body, GATEWAY)
    assert quote.most_cost is None and f"The provider itself runs {named}:" in " ".join(quote.warnings)
    assert quoted(body, SANDBOX).most_cost == 0


@pytest.mark.parametrize(
    "body",
    [
        with_tools(CLAUDE, tool("mine"), {"type": "bash_20250124", "name": "bash"}),
        compacting(),
        with_tools(RESPONSES, {"type": "apply_patch"}, {"type": "tool_search", "execution": "client"}),
        with_tools(GEMINI, {"functionDeclarations": [{"name": "mine"}], "googleSearch": None}),
        {**CONVERSE, "toolConfig": {"tools": [{"toolSpec": {"name": "mine"}}, {"cachePoint": {"type": "default"}}]}},
        {**CHAT, "search_parameters": {"mode": "off"}, "plugins": [{"id": "web", "enabled": False}]},
    ],
)
def test_what_the_provider_does_not_run_changes_nothing(body):
    quote = quoted(body, GATEWAY)
    assert quote.most_cost and not quote.warnings and "tool_choice" not in quote.outgoing[0].request.body


def test_openrouter_searches_only_when_the_request_asks_and_then_at_an_unknown_cost():
    plain, online = (
        quoted({**CHAT, "model": f"openai/gpt-5.4{end}"}, presets()["openrouter"]) for end in ("", ":online")
    )
    assert plain.most_cost and plain.outgoing[0].request.body["plugins"] == [{"id": "web", "enabled": False}]
    assert online.most_cost is None and "plugins" not in online.outgoing[0].request.body


def test_reported_searches_are_spent_stop_the_run_and_are_kept(provider):
    provider.otherwise = reply(tool_usage={"web_search": {"num_requests": 60}})
    run = probed(with_tools({**RESPONSES, "model": "gpt-5.4"}, {"type": "web_search"}), at_base_url(provider.url))
    assert len(provider.seen) == 1 and 0.6 < run.totals.cost < 0.65
    kept = History().load(History().save(run).id)
    assert kept.calls()[0].observed.tool_uses == {"web_search": 60}
    assert quote_again(ESTIMATOR, kept, GATEWAY, 1).outgoing[0].request.body["tool_choice"] == "none"
