import pytest

from tests.builders import assistant, claude, layout_of, text, tool, user
from tests.dialect_names import DIALECTS
from tests.probe.provider import BODIES, CLAUDE, MANUAL, probed, quoted, reply
from workbench.core.cause import Cause
from workbench.core.errors import WorkbenchError
from workbench.core.tree import get
from workbench.probe.endpoints import SANDBOX, EndpointDefinition, at_base_url, presets, resolve
from workbench.probe.planning.plans import Plan

ANTHROPIC, CHAT, RESPONSES, GEMINI, CONVERSE, INTERACTIONS = (BODIES[dialect] for dialect in DIALECTS)
BEDROCK = resolve(EndpointDefinition("aws", "bedrock", region="us-east-1"))
VERTEX = resolve(EndpointDefinition("google", "vertex", project="shop"))


def outgoing(body, endpoint=SANDBOX, **options):
    return quoted(body, endpoint, **options).outgoing[0].request


@pytest.mark.parametrize(
    ("body", "endpoint", "changes"),
    [
        (ANTHROPIC, "anthropic", ["max_tokens set to 1", "stream set to true"]),
        (
            {**ANTHROPIC, "max_tokens": 9000, "thinking": {"type": "enabled", "budget_tokens": 2000}},
            "anthropic",
            ["max_tokens set to 2001", "stream set to true"],
        ),
        (
            {**RESPONSES, "background": True},
            "openai",
            ["max_output_tokens set to 16", "stream set to true", "store set to false", "no background"],
        ),
        (
            {**CHAT, "n": 8},
            "openai",
            [
                "max_completion_tokens set to 16",
                "n set to 1",
                "stream set to true",
                "stream_options.include_usage set to true",
                "store set to false",
            ],
        ),
        (
            {**CHAT, "model": "deepseek-flash", "max_completion_tokens": 900},
            "deepseek",
            [
                "max_completion_tokens set to 16",
                "max_tokens set to 16",
                "stream set to true",
                "stream_options.include_usage set to true",
            ],
        ),
        (
            {**CHAT, "stream": True, "stream_options": {"include_usage": True}},
            "venice",
            ["max_tokens set to 16", "venice_parameters.include_venice_system_prompt set to false"],
        ),
        (
            {**GEMINI, "generation_config": {"candidate_count": 4}},
            "gemini",
            ["generation_config.max_output_tokens set to 1", "generation_config.candidate_count set to 1"],
        ),
    ],
)
def test_every_change_is_listed_and_none_touches_the_prefix(body, endpoint, changes):
    quote = quoted(body, presets()[endpoint], diagnose=False)
    assert list(quote.run.changes) == changes
    assert quote.outgoing[0].outline.blocks == layout_of(body).outline.blocks


def test_an_unknown_server_gets_the_limit_that_every_server_knows():
    sent = outgoing({**CHAT, "model": "house-model"}, at_base_url("https://gateway.example")).body
    assert sent["max_tokens"] == 16 and not {"max_completion_tokens", "store"} & sent.keys()


def test_full_replies_keep_a_modest_limit_and_cut_a_huge_one():
    limits = [outgoing({**CLAUDE, "max_tokens": own}, full_replies=True).body["max_tokens"] for own in (500, 64000)]
    assert limits == [500, 4097]


@pytest.mark.parametrize(
    ("layout", "endpoint", "header", "in_body"),
    [
        (CLAUDE, SANDBOX, "2026-10-21", None),
        ({**CLAUDE, "temperature": 1}, SANDBOX, "2023-06-01", None),
        (claude(messages=[user({**text("a"), "citations": [{}]})]), SANDBOX, "2023-06-01", None),
        (layout_of(CLAUDE, headers={"anthropic-version": "2023-06-01"}), SANDBOX, "2023-06-01", None),
        ({**CLAUDE, "anthropic_version": "bedrock-2023-05-31"}, SANDBOX, "2023-06-01", None),
        (CLAUDE, BEDROCK, None, "bedrock-2023-05-31"),
        ({**CLAUDE, "anthropic_version": "2026-10-21"}, BEDROCK, None, "2026-10-21"),
        (CLAUDE, VERTEX, None, "2026-10-21"),
        ({**CLAUDE, "anthropic_version": "bedrock-2023-05-31"}, VERTEX, None, "vertex-2023-10-16"),
    ],
)
def test_the_api_version_is_the_one_that_the_body_needs(layout, endpoint, header, in_body):
    request = outgoing(layout, endpoint)
    assert (request.headers.get("anthropic-version"), request.body.get("anthropic_version")) == (header, in_body)


def test_betas_go_where_the_endpoint_reads_them(provider):
    layout = layout_of({**CLAUDE, "betas": ["two"]}, headers={"anthropic-beta": "one"})
    probed(layout, at_base_url(provider.url))
    assert provider.seen[0].headers["anthropic-beta"] == "one,two" and "betas" not in provider.seen[0].body
    on_bedrock = outgoing(layout, BEDROCK)
    assert on_bedrock.body["anthropic_beta"] == ["one", "two"] and "betas" not in on_bedrock.body


def test_a_real_endpoint_needs_a_model():
    nameless = {key: value for key, value in GEMINI.items() if key != "model"}
    with pytest.raises(WorkbenchError, match="names no model"):
        quoted(nameless, presets()["gemini"])
    assert outgoing(layout_of(nameless, model="gemini-4-neon"), presets()["gemini"]).named_model == "gemini-4-neon"


@pytest.mark.parametrize("body", [*BODIES.values(), claude(), {**CLAUDE, "tools": [tool("a")]}])
def test_a_run_token_leads_the_prefix_and_is_new_for_each_run(body):
    first, second = (quoted(body, SANDBOX, start_cold=True) for _ in range(2))
    assert first.outgoing[0].keys == first.outgoing[1].keys
    assert first.outgoing[0].keys[0] != second.outgoing[0].keys[0]
    assert "a random word at the front so that nothing is cached yet" in first.run.changes


def test_a_run_token_goes_to_the_system_prompt_where_no_tool_can_be_added():
    request = outgoing({**GEMINI, "tools": [{"googleSearch": {}}]}, start_cold=True)
    assert request.body["systemInstruction"]["parts"][0]["text"].startswith("Run ")


def test_a_run_token_hides_no_break_and_shifts_no_byte():
    tools = [tool("a"), tool("b")]
    swapped = probed(
        {**CLAUDE, "tools": tools}, SANDBOX, Plan.PAIR, b={**CLAUDE, "tools": tools[::-1]}, start_cold=True
    )
    assert swapped.results[1].cause is Cause.TOOL_ORDER and "tools 1 and 2" in swapped.results[1].explanation
    a, b = (claude([text(f"{opening} {MANUAL}", marked=True)]) for opening in ("Be kind.", "Be firm."))
    assert "byte 3 of the system prompt" in probed(a, SANDBOX, Plan.PAIR, b=b, start_cold=True).results[1].explanation


def test_no_run_token_ahead_of_bound_thinking():
    thought = {"type": "thinking", "thinking": "Hm.", "signature": "abc"}
    body = claude(MANUAL, [user("Hi"), assistant(thought, text("Hello")), user("And?")], model="claude-fable-5-2")
    quote = quoted(body, SANDBOX, start_cold=True)
    assert quote.outgoing[0].request.body["system"] == MANUAL
    assert "may read what earlier calls cached" in quote.warnings[0]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (CLAUDE, {"max_tokens": 0, "stream": None}),
        ({**CLAUDE, "tools": [tool("a")], "tool_choice": {"type": "any"}}, {"max_tokens": 1, "stream": True}),
        (RESPONSES, {"prompt_cache_options": {"prewarm": True}, "stream": None}),
        (CHAT, {"prompt_cache_options": None, "stream": True}),
    ],
)
def test_a_pre_warm_is_the_providers_own_where_it_has_one(body, expected):
    warming, warm = probed(body, SANDBOX, Plan.PREWARM).results
    assert {key: warming.request.body.get(key) for key in expected} == expected
    assert warm.cause is None and warm.observed.read > 4000


@pytest.mark.parametrize(
    ("body", "path"),
    [(CLAUDE, ("diagnostics", "previous_message_id")), (RESPONSES, ("prompt_cache_options", "comparison_response_id"))],
)
def test_the_second_call_asks_to_be_compared_with_the_first(provider, body, path):
    provider.script = [reply(name="first-id")]
    probed(body, at_base_url(provider.url))
    assert [get(seen.body, path) for seen in provider.seen] == [None, "first-id"]
    assert (path[0] in provider.seen[0].body) is (body is CLAUDE)
    for endpoint in (at_base_url("https://gateway.example"), presets()["openrouter"]):
        assert not any("diagnosis" in change for change in quoted(body, endpoint).run.changes)
