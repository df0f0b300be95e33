import json
import random

import msgspec
import pytest

from tests.builders import ESTIMATOR
from tests.files.logs import samples
from tests.traffic_logs import START, at, causes, counts, incident, log_of, surveyed, write_lines
from workbench.core.errors import WorkbenchError
from workbench.files.logs import read_logs
from workbench.report.traffic import traffic_result
from workbench.traffic import replay_log, summarise


def test_har(tmp_path):
    log = log_of(tmp_path, samples.har())
    assert counts(log) == [(3003, 0, 3000, 30), None, (3303, 3000, 300, 20), (100, 96, None, 2)]
    assert [(call.status, call.first_token) for call in log.calls[:3]] == [(200, 0.4), (529, None), (200, None)]
    assert log.calls[0].request.headers == {"anthropic-beta": "b1"}
    assert "SECRET" not in repr(log)
    assert (log.formats, log.problems) == (("HAR",), [])


def test_a_har_that_is_cut_off_gives_its_whole_entries(tmp_path):
    text = json.dumps(samples.har()[0], indent=1)
    (tmp_path / "cut.har").write_text(text[: text.index("converse-stream")])
    log = read_logs(ESTIMATOR, [tmp_path / "cut.har"])
    assert len(log.calls) == 3
    assert "cut off" in log.problems[0].message


def test_claude_code(tmp_path):
    log = log_of(tmp_path, samples.claude_code())
    assert [call.response_id for call in log.calls] == ["m1", "m2", "m3", "m5", "m6", "m7"]
    assert (counts(log)[0], log.calls[0].time, log.problems) == ((9003, 0, 9000, 40), START, [])
    reports = surveyed(tmp_path, samples.claude_code()).reports
    assert [each.diagnosis and (each.cause or "unexplained") for each in reports] == [
        *("cold-start", "cold-start", None, "unexplained", "expired", "history-edit")
    ]
    assert (reports[3].cause, reports[3].earlier, reports[3].lost_tokens) == (None, 2, 7500)


def test_claude_code_keeps_the_parents_copy_whichever_file_comes_first(tmp_path):
    write_lines(tmp_path / "a.jsonl", [samples.claude_line("m1", 9, 0, 9000, requestId="x", isSidechain=True)])
    write_lines(tmp_path / "b.jsonl", [samples.claude_line("m1", 0, 0, 9000)])
    assert [call.time for call in read_logs(ESTIMATOR, [tmp_path]).calls] == [START]


def test_an_hour_long_entry_has_not_expired_after_ten_minutes(tmp_path):
    lines = [samples.claude_line(f"m{n}", *row) for n, row in enumerate([(0, 0, 9000), (9, 9000, 0), (600, 0, 9000)])]
    lines[0]["message"]["usage"]["cache_creation"] = {"ephemeral_1h_input_tokens": 9000}
    assert surveyed(tmp_path, lines).reports[2].diagnosis.cause is None


def test_the_closing_total_of_a_claude_code_run_counts_only_alone(tmp_path):
    result = {"type": "result", "session_id": "s1", "num_turns": 3, "usage": {"input_tokens": 70}}
    assert len(log_of(tmp_path, [samples.claude_line("m1", 0, 0, 9000), result]).calls) == 1
    assert surveyed(tmp_path, [result]).totals.calls == 3


def test_codex_counts_a_call_once_across_events_copies_and_subagents(tmp_path):
    write_lines(tmp_path / "a.jsonl", samples.codex())
    write_lines(tmp_path / "b-archived.jsonl", samples.codex())
    own = samples.codex_event(20, (3000, 0), (18000, 6912))
    write_lines(tmp_path / "c.jsonl", [*samples.codex("c2", forked_from_id="c1"), own])
    assert counts(read_logs(ESTIMATOR, [tmp_path])) == [
        (7000, 0, None, 50),
        (8000, 6912, None, 50),
        (3000, 0, None, 50),
    ]


@pytest.mark.parametrize("order", [1, -1])
def test_codex_prefers_the_record_to_the_event(tmp_path, order):
    usage = samples.codex_usage(8000, 7000) | {"cache_write_input_tokens": 900}
    record = {"type": "token_usage_record", "payload": {"response_id": "r", "usage": usage}}
    event = samples.codex_event(1, (8000, 7000), (8000, 7000))
    assert counts(log_of(tmp_path, [record, event][::order])) == [(8000, 7000, 900, 50)]


def test_gemini_cli(tmp_path):
    assert counts(log_of(tmp_path, samples.gemini_run())) == [(9100, 4100, None, 100)]
    assert surveyed(tmp_path, samples.gemini_run()).totals.calls == 2
    streamed = {"type": "result", "stats": {"input_tokens": 9100, "input": 5000, "cached": 4100, "output_tokens": 30}}
    log = log_of(
        tmp_path, [{"type": "init", "session_id": "s", "model": "gemini-2.5-pro"}, {"type": "message"}, streamed]
    )
    assert (counts(log), log.calls[0].model) == ([(9100, 4100, None, 30)], "gemini-2.5-pro")
    calls = [(4500, 0, None, 50), (4600, 4100, None, 50)]
    header, *messages = samples.gemini_chat()
    assert counts(log_of(tmp_path, [header | {"messages": messages}])) == calls
    assert counts(log_of(tmp_path, samples.gemini_run() + samples.gemini_chat())) == calls
    assert counts(log_of(tmp_path, samples.gemini_chat() + samples.gemini_run())) == calls


def test_litellm(tmp_path):
    log = log_of(tmp_path, samples.litellm())
    assert counts(log) == [(3410, 0, 3400, 6), (3410, 3150, 250, 6), (3410, 3000, 400, 6)]
    assert [(bool(call.request), call.first_token) for call in log.calls] == [(True, 0.5), (True, 0.5), (False, 0.5)]
    assert "SECRET" not in repr(log)
    assert causes(tmp_path, samples.litellm()) == ["cold-start", None, None]


def test_bedrock(tmp_path):
    assert counts(log_of(tmp_path, samples.bedrock())) == [(2407, None, 2400, 4), (2403, 2400, 0, 20)]
    first = surveyed(tmp_path, samples.bedrock()).reports[0]
    assert (first.provider, first.model, bool(first.predicted.write)) == ("bedrock", samples.SONNET, True)


def test_batch(tmp_path):
    log = log_of(tmp_path, samples.batch())
    assert counts(log) == [(2100, 2048, None, 6), (2003, 2000, 0, 20), None]
    assert [(bool(call.request), call.failed) for call in log.calls] == [(True, False), (True, False), (True, True)]
    report = surveyed(tmp_path, samples.batch()).reports[1]
    assert (report.predicted, report.diagnosis) == (None, None)
    assert report.cost.total == pytest.approx((3 * 3 + 2000 * 0.3 + 20 * 15) / 2e6)


def test_open_telemetry(tmp_path):
    log = log_of(tmp_path, samples.open_telemetry())
    assert counts(log) == [(3110, None, 3000, None), (3110, 3000, 100, None)]
    assert log.calls[0].time == START


@pytest.mark.parametrize("text", [True, False])
def test_openclaw_trace(tmp_path, text):
    clocks = ["09:00:00"] * 2 + ["09:00:20"] * 3
    systems = [samples.openclaw_system(changing=f"Now 2026-12-01T{clock}Z") for clock in clocks]
    trace = samples.openclaw(systems, [0, 5000, 4700, 0, 0], text, tools="tttuu")
    reports = surveyed(tmp_path, trace).reports
    changed = "volatile-value" if text else "text-edit"
    assert [report.cause for report in reports] == ["cold-start", None, changed, "tool-edit", "provider-miss"]
    assert reports[2].diagnosis.pointer == ("/system/1/text" if text else None)
    assert reports[1].observed.as_json() == {"input": 5409, "read": 5000, "write": 400, "output": None}
    assert "BOUNDARY" not in repr(reports[0].call.request)


def test_openclaws_passing_message_and_hidden_system_text_are_not_taken_for_edits(tmp_path):
    systems = [samples.openclaw_system(stable) for stable in ("", "", "", "New. ")]
    trace = samples.openclaw(systems, [0, 5000, 0, 0])
    for turn, record in enumerate(each for each in trace if "messages" in each):
        record["system"] = "[Oversized diagnostic JSON redacted]"
        record["messages"].append({"role": "user", "content": "Context", "runtimeContextCarrier": True})
        record["messageFingerprints"] = [f"{turn}-{step}" for step in range(len(record["messages"]))]
        if turn:
            record["messages"][1]["usage"] = {"input": 9, "cacheRead": 0, "cacheWrite": 5000, "output": 7}
    reports = surveyed(tmp_path, trace).reports
    assert [report.cause for report in reports] == ["cold-start", None, "provider-miss", "text-edit"]
    assert (reports[0].observed.output, reports[0].call.request) == (7, None)


def test_an_early_openclaw_trace_has_usage_only_on_its_messages(tmp_path):
    question = {"role": "user", "content": "Open?"}
    answer = {
        "role": "assistant",
        "content": "Yes",
        "usage": {"input": 9, "cacheRead": 0, "cacheWrite": 90, "output": 2},
    }
    stages = [("stream:context", [question]), *[("session:after", [question, answer])] * 2]
    trace = [{"ts": at(0), "seq": n, "stage": stage, "messages": said} for n, (stage, said) in enumerate(stages, 1)]
    assert counts(log_of(tmp_path, trace)) == [(99, 0, 90, 2)]


def test_openclaws_two_files_make_one_log(tmp_path):
    payloads = write_lines(tmp_path / "anthropic-payload.jsonl", samples.openclaw_payloads())
    assert counts(read_logs(ESTIMATOR, [payloads])) == [None, (5409, 5000, 400, 12)]
    for name in ("cache-trace.jsonl", "copy.jsonl"):
        write_lines(tmp_path / name, samples.openclaw([samples.openclaw_system()] * 2, [0, 5000]))
    log = read_logs(ESTIMATOR, [tmp_path])
    assert counts(log) == [(5009, 0, 5000, None), (5409, 5000, 400, 12)]
    assert [call.request.body for call in log.calls] == [each["payload"] for each in samples.openclaw_payloads()[:2]]


def test_an_attempt_that_was_never_answered_does_not_shift_openclaws_pairs(tmp_path):
    trace = samples.openclaw([samples.openclaw_system()], [70])
    assert counts(log_of(tmp_path, [*trace[:2], *trace])) == [None, (5009, 70, 4930, None)]


def _mutated(value, rng):
    odd = [None, True, -1, 0, 1.5, 1e308, 10**30, float("nan"), "", "x\ud800", [], [[]], [None], {}, {"type": {}}]
    if not isinstance(value, dict | list) or not value or rng.random() < 0.15:
        return rng.choice(odd)
    key = rng.choice(list(value)) if isinstance(value, dict) else rng.randrange(len(value))
    copy = value.copy()
    copy[key] = _mutated(value[key], rng)
    return copy


@pytest.mark.parametrize("name", [*samples.every_format(), *samples.one_call(), "plain"])
def test_damaged_records_give_a_report_or_a_message(tmp_path, name, rounds=25):
    records = (samples.every_format() | samples.one_call()).get(name) or [each for each, *_ in incident()[:4]]
    rng, reported = random.Random(name), 0
    for _ in range(rounds):
        damaged = [_mutated(record, rng) if rng.random() < 0.6 else record for record in records]
        try:
            log = log_of(tmp_path, damaged)
        except WorkbenchError:
            continue
        survey = summarise(replay_log(ESTIMATOR, log.entries).reports())
        reported += bool(
            json.dumps(msgspec.to_builtins(traffic_result(survey, survey.fall, (), (), log.problems)), allow_nan=False)
        )
    assert reported
