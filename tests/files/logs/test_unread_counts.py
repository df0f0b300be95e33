"""A total never lacks a count without a word, and an unknown count is never zero."""

import json
import re

import pytest

from tests.files.logs import samples
from tests.traffic_logs import ESTIMATOR, claude_usage, counts, log_of
from workbench.core.errors import WorkbenchError
from workbench.files.logs import read_log_text

LOGS = samples.every_format() | samples.one_call()
# A count may stand in JSON that is itself inside a string. A total only confirms the other counts.
COUNT = re.compile(r'"(?!total)[\w.]+\\*": ("?)(\d+)\1')


def read(text):
    return read_log_text(ESTIMATOR, text, "log")


@pytest.mark.parametrize("name", LOGS)
@pytest.mark.parametrize("damage", ["NaN", "-7"])
def test_a_damaged_count_changes_nothing_or_is_reported(name, damage):
    text = "\n".join(map(json.dumps, LOGS[name]))
    sound, reported = read(text), 0
    assert sound.complete
    for found in COUNT.finditer(text):
        if int(found[2]) == 0 or not re.search("(?i)token|input|output|cache|read|write|prompt|intValue", found[0]):
            continue
        try:
            log = read(text[: found.start(2)] + damage + text[found.end(2) :])
        except WorkbenchError as error:
            assert "is not a number of tokens" in str(error)
            reported += 1
            continue
        assert not log.complete or counts(log) == counts(sound), found[0]
        reported += not log.complete
    assert reported


@pytest.mark.parametrize("value", [{"doubleValue": "NaN"}, {"doubleValue": None}, {"stringValue": "many"}, {}])
def test_a_span_whose_input_is_no_number_is_reported(tmp_path, value):
    attributes = [{"key": "gen_ai.usage.input_tokens", "value": value}]
    log = log_of(tmp_path, [*LOGS["Python spans"], {"spanId": "9", "attributes": attributes}])
    assert [(each.line, each.left_out) for each in log.problems] == [(3, True)]
    assert "gen_ai.usage.input_tokens" in log.problems[0].message


@pytest.mark.parametrize(
    ("name", "record"),
    [
        ("litellm", LOGS["litellm"][0] | {"id": "new", "call_type": "aconverse"}),
        ("claude_code", {"type": "advice", "sessionId": "s1", "usage": claude_usage(5, 5)}),
        ("openclaw", {"stage": "retry:usage", "runId": "r", "usage": {"input": 9}}),
        ("pi", {"type": "message", "message": {"role": "critic", "usage": {"input": 9}}}),
        ("gemini_chat", {"projectHash": "p", "messages": [{"type": "router", "tokens": {"input": 9}}]}),
        ("codex", {"type": "event_msg", "payload": {"type": "side_call", "usage": {"input_tokens": 9}}}),
        ("opencode message", {"sessionID": "s", "type": "side-step", "tokens": {"input": 9}}),
        ("Langfuse API", {"traceId": "t", "type": "REALTIME", "usageDetails": {"heard": 9}}),
    ],
)
def test_an_unknown_kind_of_record_with_counts_is_reported(tmp_path, name, record):
    log = log_of(tmp_path, [*LOGS[name], record])
    assert [(each.line, each.left_out) for each in log.problems] == [(len(LOGS[name]) + 1, True)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("3,50,0,400,9", (453, 400, 50, 9)),
        (",50,0,400,9", (None, 400, 50, 9)),
        ("3,,0,400,9", (None, 400, None, 9)),
        ("3,50,,400,9", (None, 400, None, 9)),
        ("3,50,0,,9", (None, None, 50, 9)),
        ("3,50,0,400,", (453, 400, 50, None)),
    ],
)
def test_an_empty_cell_is_unknown(cells, expected):
    kinds = ("no_cache", "cache_write_5m", "cache_write_1h", "cache_read")
    header = ",".join(f"usage_input_tokens_{kind}" for kind in kinds)
    assert counts(read(f"model,{header},usage_output_tokens\n{samples.SONNET},{cells}\n")) == [expected]
