"""The quick way to read a transcript gives what the general one does."""

import json

import pytest

from tests.files.logs import samples
from tests.traffic_logs import ESTIMATOR, claude_usage
from workbench.dialects.usage import read_usage
from workbench.files.logs import read_log_text
from workbench.files.logs.claude_code_lines import skim_line, usual_usage

LINE = samples.claude_line("m", 0, 700, 200)
USAGE = claude_usage(700, 200)


def message_with(model=samples.SONNET, **usage):
    return {"id": "m", "model": model, "content": [], "usage": USAGE | usage}


def skimmed(message):
    return skim_line(json.dumps(LINE | {"message": message}).encode()).message


@pytest.mark.parametrize(
    "usage",
    [
        {},
        {"cache_creation": {"ephemeral_5m_input_tokens": 50, "ephemeral_1h_input_tokens": 150}},
        {"cache_creation": {}, "service_tier": ""},
        {"service_tier": "standard", "speed": "fast", "inference_geo": "us", "iterations": []},
        {"service_tier": "batch", "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 2}},
        {"iterations": [{"type": "message", **USAGE}], "output_tokens_details": {"thinking_tokens": 4}},
    ],
)
def test_a_usual_usage_is_read_as_any_other(usage):
    message = message_with(**usage)
    quick, general = usual_usage(skimmed(message)), read_usage(message)
    assert (quick, quick.raw) == (general, general.raw)


@pytest.mark.parametrize(
    "message",
    [
        message_with("claude-sonnet-4-6:online"),
        message_with(server_tool_use={"web_search_requests": 1}),
        message_with(iterations=[{"type": "compaction", **USAGE}]),
        message_with(cache_creation={"ephemeral_12h_input_tokens": 200}),
        message_with(cost=0.01),
        message_with(input_tokens=-1),
    ],
)
def test_an_unusual_usage_is_left_to_the_general_reader(message):
    assert usual_usage(skimmed(message)) is None


def test_skimmed_lines_give_the_calls_of_whole_ones():
    reply = samples.claude_line("nested", 9, 0, 900)
    lines = [
        *samples.claude_code(),
        {"type": "progress", "sessionId": "s1", "data": {"agentId": "a", "message": {"type": "user", "message": {}}}},
        {"type": "progress", "sessionId": "s1", "data": {"agentId": "a", "message": reply}},
        {"type": "progress", "sessionId": "s1", "data": {"message": "Running"}},
        samples.claude_line("odd", 20, 0, 900, requestId=None, isSidechain=None),
    ]
    text = "\n".join(map(json.dumps, lines))
    # A list is not skimmed.
    quick, whole = (read_log_text(ESTIMATOR, each, "log") for each in (text, f"[{text}]"))
    assert quick == whole
    assert [call.response_id for call in quick.calls[-2:]] == ["nested", "odd"]


def test_a_damaged_line_of_tool_output_is_reported_and_the_rest_is_read():
    output = json.dumps({"type": "user", "sessionId": "s1", "message": {"content": "ok " * 5000}})
    lines = [json.dumps(LINE), output[:-900], json.dumps(samples.claude_line("n", 5, 900, 10))]
    log = read_log_text(ESTIMATOR, "\n".join(lines), "log")
    assert ([call.response_id for call in log.calls], [each.line for each in log.problems]) == (["m", "n"], [2])


def test_reading_a_transcript_can_be_cancelled():
    shares = []

    def progress(share):
        shares.append(share)
        if len(shares) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        read_log_text(ESTIMATOR, f"{json.dumps(LINE)}\n" * 4, "log", progress)
    assert 0 < shares[0] < shares[1] < 1
