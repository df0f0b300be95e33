"""The logs of agents, tracing tools and proxies, and the providers' CSV exports."""

import base64
import gzip
import hashlib
import json

import brotli
import pytest

from tests.files.logs import samples
from tests.files.logs.samples import SONNET, claude_line
from tests.traffic_logs import ESTIMATOR, START, at, body, claude_usage, counts, log_of, surveyed, write_lines
from workbench.core.errors import WorkbenchError
from workbench.files.logs import call_line, read_log_text, read_logs

CLAUDE = "https://api.anthropic.com/v1/messages"
SECONDS = int(START.timestamp())
MANUAL = "Keep the shelves tidy. " * 400


@pytest.mark.parametrize("name", samples.one_call())
def test_one_call_in_each_format(tmp_path, name):
    log = log_of(tmp_path, samples.one_call()[name])
    assert counts(log) == [(1000, 700, 200, 30)]
    assert (log.calls[0].model, log.calls[0].time, log.problems) == (SONNET, START, [])


def test_claude_code_traces_a_miss_to_the_byte_and_counts_its_compaction(tmp_path):
    def turn(number, build):
        common, system = {"sessionId": "s1"}, [{"type": "text", "text": f"Build {build}. {MANUAL}"}]
        request = {"id": f"q{number}", "shapeHash": build, "params": {"model": SONNET}, "tail": [f"h{number}"]}
        marker = {"path": ["system", 0], "value": {"type": "ephemeral"}}
        request |= {"base": f"q{number - 1}", "keep": number, "cacheControl": [marker]}
        answer = claude_line(f"m{number}", number * 9, 0, 3000, requestRef=f"q{number}")
        answer["message"]["diagnostics"] = {"cache_miss_reason": {"type": "system_changed"}} if number else None
        return [
            {"type": "api-request-shape", "shapeHash": build, "shape": {"system": system}, **common},
            {"type": "api-request-blob", "hash": f"h{number}", "message": {"role": "user", "content": "Hi"}, **common},
            {"type": "api-request", **request, **common},
            answer,
        ]

    side = {"type": "attachment", "sessionId": "s1", "isSidechain": True, "agentId": "model-calls", "timestamp": at(20)}
    sent = {**side, "uuid": "a", "attachment": {"source": "compact", "sent": {"model": SONNET}}}
    asked = {**side, "type": "user", "uuid": "b", "parentUuid": "a", "message": {"content": "Sum up."}}
    came = {**side, "parentUuid": "b", "attachment": {"source": "compact", "came": {"usage": claude_usage(3000, 9)}}}
    first, second, said = turn(0, "101"), turn(1, "102"), [{"text": "Café", "type": "text"}]
    first[-1]["message"]["content"] = said
    answer = json.dumps({"content": said, "role": "assistant"}, separators=(",", ":"), ensure_ascii=False)
    second[2]["tail"].insert(0, hashlib.sha256(answer.encode()).hexdigest())
    _, miss, compaction = surveyed(tmp_path, [*first, *second, sent, asked, came]).reports
    assert (miss.diagnosis.pointer, miss.diagnosis.offset) == ("/system/0/text", 8)
    assert (miss.call.request.body["messages"][1]["content"], miss.call.miss_reason) == (said, "system_changed")
    assert (compaction.model, compaction.context.side_call, compaction.observed.read) == (SONNET, "compaction", 3000)


def test_an_sdks_span_takes_the_prompt_and_the_long_writes_of_the_span_around_it(tmp_path):
    def spans(number, build):
        inner = {"gen_ai.request.model": SONNET, "gen_ai.usage.input_tokens": 3000}
        inner |= {"gen_ai.usage.cache_read.input_tokens": 0, "gen_ai.usage.cache_write.input_tokens": 2990}
        outer = inner | {
            "gen_ai.conversation.id": "c",
            "gen_ai.usage.details.ephemeral_1h_input_tokens": 2990,
            "gen_ai.system_instructions": json.dumps([{"type": "text", "content": f"Build {build}. {MANUAL}"}]),
            "gen_ai.input.messages": json.dumps([{"role": "user", "parts": [{"type": "text", "content": "Hi"}]}]),
        }
        common = {"traceId": f"t{number}", "start_time": at(number * 600)}
        return [
            {**common, "spanId": "in", "parentSpanId": "out", "attributes": inner},
            {**common, "spanId": "out", "attributes": outer},
        ]

    _, miss = surveyed(tmp_path, [*spans(0, 101), *spans(1, 102)]).reports
    assert (miss.observed.write_long, miss.diagnosis.pointer, miss.diagnosis.offset) == (2990, "/system/0/text", 8)


def test_opencode_counts_each_step_once_in_its_events_and_its_export(tmp_path):
    tokens = [{"input": n, "output": 5, "reasoning": 2, "total": n + 7, "cache": {"read": 0}} for n in (40, 60)]
    steps = [{"id": f"p{n}", "messageID": "m", "type": "step-finish", "tokens": each} for n, each in enumerate(tokens)]
    message = {"info": {"id": "m", "role": "assistant", "modelID": SONNET, "tokens": tokens[1]}, "parts": steps}
    write_lines(tmp_path / "a.json", [{"info": {"id": "s"}, "messages": [message]}])
    write_lines(tmp_path / "b.jsonl", [{"type": "step_finish", "sessionID": "s", "part": step} for step in steps])
    assert counts(read_logs(ESTIMATOR, [tmp_path])) == [(40, 0, None, 7), (60, 0, None, 7)]


def test_one_websocket_carries_many_calls(tmp_path):
    done = [{"type": "response.completed", "response": {"usage": {"input_tokens": n}}} for n in (10, 20)]
    record = {"request": {"method": "WEBSOCKET", "path": "/v1/responses"}, "response": {"ws_events": done}}
    assert [row[0] for row in counts(log_of(tmp_path, [record]))] == [10, 20]


@pytest.mark.parametrize(("coding", "pack"), [("gzip", gzip.compress), ("br", brotli.compress), ("br", bytes)])
@pytest.mark.parametrize("chunked", [False, True])
def test_a_compressed_reply_in_a_har(tmp_path, coding, pack, chunked):
    data = pack(json.dumps({"usage": claude_usage(700, 200, output=30)}).encode())
    entry = samples.har_entry(CLAUDE, body("a", 0), data)
    entry["response"]["headers"] = [{"name": "Content-Encoding", "value": coding}]
    if chunked:
        chunks = [base64.b64encode(part).decode() for part in (data[:7], data[7:])]
        entry["response"]["content"]["text"] = json.dumps(chunks)
    assert counts(log_of(tmp_path, [entry])) == [(903, 700, 200, 30)]


def test_accounts_are_told_apart_without_their_keys(tmp_path):
    entries = [
        samples.har_entry(CLAUDE, body("a", 0), '{"provider": "North", "usage": {"input_tokens": 5}}') for _ in "abc"
    ]
    entries[2]["request"]["headers"][0]["value"] = "SECRET-2"
    first, second, third = log_of(tmp_path, entries).calls
    assert first.account == second.account != third.account
    assert "SECRET" not in call_line(third)
    (reread,) = read_log_text(ESTIMATOR, call_line(third), "line").calls
    assert (reread.account, reread.upstream) == (third.account, "North")


def test_openclaws_placeholders_are_never_taken_for_the_request(tmp_path):
    def payload(run, second):
        system = [{"type": "text", "text": "A", "cache_control": {"type": "ephemeral"}}, {"type": "text", **second}]
        return {"runId": run, "stage": "request", "payload": {"model": SONNET, "system": system, "messages": []}}

    lines = [payload("a", {"text": "B", "cache_control": "[Circular]"}), payload("b", {"text": "[Truncated]"})]
    restored, cut = log_of(tmp_path, lines).calls
    assert (restored.request.body["system"][1]["cache_control"], cut.request) == ({"type": "ephemeral"}, None)


@pytest.mark.parametrize(
    "stamp", [{"ts": at(0)}, {"createdAt": SECONDS * 1000}, {"start_time": str(SECONDS * 10**9)}, {"created": SECONDS}]
)
def test_a_time_under_its_usual_names(tmp_path, stamp):
    assert log_of(tmp_path, [{**stamp, "usage": {"input_tokens": 5}}]).calls[0].time == START


def activity(*rows, delimiter=";", title=""):
    header = "generation_id;created_at;tokens_prompt;tokens_cached;cost_total;model_permaslug"
    text = "\r\n".join([header, *(f"g{n};{row};maker/unlisted" for n, row in enumerate(rows))])
    return read_log_text(ESTIMATOR, title + text.replace(";", delimiter), "activity.csv")


@pytest.mark.parametrize(
    ("row", "options"),
    [
        ("2026-09-14 06:00:00.000;12000;1024;0.25", {"delimiter": ","}),
        ("14.09.2026 06:00;12.000;1.024;0,25", {"title": "\ufeffSeptember\r\n\r\n"}),
        ("9/14/26 6:00 AM;12,000;1,024;$0.25", {"delimiter": "\t"}),
        ("46279,25;12 000;1,024E+03;2,5E-01", {}),
        ("14-Sep-2026 06:00;12000.0;1024.0;.25", {}),
    ],
)
def test_a_csv_is_the_same_however_it_was_saved(row, options):
    log = activity(row, **options)
    ((call, _),) = log.entries
    assert (call.observed.input, call.observed.read, call.observed.bill) == (12000, 1024, 0.25)
    assert (call.time.isoformat(), log.problems) == ("2026-09-14T06:00:00+00:00", [])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("01/02/2026;5;0;1", "line 2: the date 01/02/2026 could have the day or the month first"),
        ("2026-02-01;12.000;0;1", "line 2: 12.000 in tokens_prompt could have a decimal mark or a thousands"),
        ("2026-02-01;1.23E+05;0;1", "line 2: 1.23E+05 in tokens_prompt is not a number written in full"),
    ],
)
def test_an_ambiguous_cell_is_named(row, message):
    with pytest.raises(WorkbenchError) as raised:
        activity(row)
    assert message in str(raised.value)


def test_one_clear_date_settles_the_others():
    assert [call.time.month for call in activity("01/02/2026;5;0;1", "13/02/2026;5;0;1").calls] == [2, 2]


def test_a_bill_is_the_cost_of_a_model_that_has_no_price(tmp_path):
    row = {"generation_id": "g", "tokens_prompt": 900, "cost_total": 0.25, "model_permaslug": "maker/unlisted"}
    totals = surveyed(tmp_path, [row, {**row, "generation_id": "h", "cost_total": 0}]).totals
    assert (totals.cost, totals.cost_ratio) == (0.25, None)


@pytest.mark.parametrize(
    ("kind", "window", "cost"), [("standard", "≤ 200k", 9), ("batch", "≤ 200k", 4.5), ("standard", "200k - 1M", 18)]
)
def test_a_row_of_the_anthropic_console_is_priced_by_its_tier_and_window(tmp_path, kind, window, cost):
    row = {"usage_date_utc": "2026-11-03", "model_version": "claude-sonnet-4-5", "usage_type": kind}
    row |= {"context_window": window, "usage_input_tokens_no_cache": 10**6, "usage_input_tokens_cache_write_1h": 10**6}
    assert surveyed(tmp_path, [row]).totals.cost == pytest.approx(cost)
