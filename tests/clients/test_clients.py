import json

import httpx2
import pytest

from tests.clients.clients import EDIT, ClaudeCode, Codex, GeminiCli
from tests.clients.mock_provider import ANSWER
from tests.clients.sessions import RULES, capturing, mock_provider
from workbench.cli.app import main

COUNTS = ("input", "read", "write", "output")
# Writing costs a quarter more than plain input, and reading costs a tenth of it.
WRITE_SURCHARGE, READ_DISCOUNT = 0.25, 0.9


@pytest.fixture
def workbench(capsys):
    def run(*arguments):
        status, printed = main([*map(str, arguments), "--json"]), capsys.readouterr()
        assert status == 0, printed.err
        return json.loads(printed.out)

    return run


def counts(totals):
    return {name: totals.get(name) or 0 for name in COUNTS}


def blamed(report):
    """Returns each miss that is somebody's fault, or that has no known cause."""
    causes = {each["cause"] for each in report["causes"] if each["blame"] != "nobody"}
    misses = [call for call in report["calls"] if call["cause"] or call["lost_tokens"]]
    return [f"{call['cause']}: {call['message']}" for call in misses if call["cause"] in causes]


def assert_blames(report, words):
    """One call is blamed in these words. If there are no words, none is blamed."""
    found = blamed(report)
    assert [words in each for each in found] == ([True] if words else []), found


def lines_of(log):
    return [json.loads(line) for line in log.read_text().splitlines()]


def breakpoints(value):
    """Returns the blocks that have a breakpoint, each by its id, its name, its model or the end of its text."""
    if isinstance(value, list):
        return set().union(*map(breakpoints, value))
    if not isinstance(value, dict):
        return set()
    label = next((value[key] for key in ("tool_use_id", "name", "model", "text") if key in value), "")
    return ({str(label)[-60:]} if value.get("cache_control") else set()) | breakpoints(list(value.values()))


def cost_at_the_mock(lines):
    """Sends a log's requests to a new mock, and returns their cost in tokens of plain input."""
    with mock_provider() as provider:
        for line in lines:
            httpx2.post(provider.url + httpx2.URL(line["url"]).path, json=line["request"]).raise_for_status()
    bill = counts(provider.totals())
    return bill["input"] + WRITE_SURCHARGE * bill["write"] - READ_DISCOUNT * bill["read"]


def test_the_capture_matches_the_mock(session, workbench):
    totals = workbench("traffic", session.edited.capture)["totals"]
    assert counts(totals) == counts(session.edited.totals)
    assert totals["calls"] == session.edited.totals["calls"]
    assert totals["read"] > 0


def test_its_own_logs_match_the_mock(session, workbench):
    for files in session.edited.own_logs:
        assert counts(workbench("traffic", *files)["totals"]) == counts(session.edited.totals), files


def test_a_call_in_both_the_capture_and_its_own_log_counts_once(session, workbench):
    capture, own_logs, expected = session.edited
    for files in own_logs:
        for together in ([capture, *files], [*files, capture]):
            totals = workbench("traffic", *together)["totals"]
            assert (counts(totals), totals["calls"]) == (counts(expected), expected["calls"]), together


def test_a_healthy_session_gets_no_blame(session, workbench):
    for files in ([session.healthy.capture], *session.healthy.own_logs):
        assert blamed(workbench("traffic", *files)) == [], files


def test_fixing_a_healthy_log_does_no_harm(session, workbench, tmp_path):
    workbench("fix", session.healthy.capture, "-o", tmp_path / "fixed.jsonl")
    before, after = lines_of(session.healthy.capture), lines_of(tmp_path / "fixed.jsonl")
    for old, new in zip(before, after, strict=True):
        assert breakpoints(new["request"]) >= breakpoints(old["request"])
    assert cost_at_the_mock(after) <= cost_at_the_mock(before)


def test_fixing_the_first_request_does_no_harm(session, workbench, tmp_path):
    first = next(line for line in lines_of(session.healthy.capture) if "politely" in json.dumps(line["request"]))
    (tmp_path / "first.json").write_text(
        json.dumps({key: first[key] for key in first.keys() & {"url", "headers", "request"}})
    )
    result = workbench("fix", tmp_path / "first.json", "-o", tmp_path / "fixed.json")
    assert breakpoints(json.loads((tmp_path / "fixed.json").read_text())) >= breakpoints(first["request"])
    assert result["after"]["cost"] <= result["before"]["cost"]
    assert result["saving_per_month"] >= 0


def test_a_planted_edit_is_found(session, client_type, workbench):
    assert_blames(workbench("traffic", session.edited.capture), EDIT)
    assert_blames(workbench("traffic", *session.edited.own_logs[0]), client_type.edit_in_log)


@pytest.mark.parametrize(
    ("agent", "loss"),
    [(ClaudeCode, "the fixed text before it has no breakpoint"), (Codex, "the cache key changed"), (GeminiCli, "")],
)
def test_a_second_conversation_is_blamed_only_for_what_it_really_loses(agent, loss, tmp_path, workbench):
    with mock_provider() as provider, capturing(tmp_path, "--base-url", provider.url) as url:
        client = agent(tmp_path, url)
        for question in ("How much honey is there?", "Who dusts the shelves?"):
            client.resumes = False
            client.say(question, RULES)
    assert_blames(workbench("traffic", tmp_path / "capture.jsonl"), loss)
    own_log = [path for pattern in agent.logs[0] for path in tmp_path.glob(pattern)]
    assert counts(workbench("traffic", *own_log)["totals"]) == counts(provider.totals())


def test_claude_codes_compaction_is_counted_and_named_and_gets_no_blame(tmp_path, workbench):
    with mock_provider() as provider, capturing(tmp_path, "--base-url", provider.url) as url:
        claude = ClaudeCode(tmp_path, url)
        for question in ("How much honey is there?", "Is that enough?", "/compact", "What should we order?"):
            claude.say(question, RULES)
    for log in (tmp_path / "capture.jsonl", claude.home / ".claude/projects"):
        report = workbench("traffic", log)
        assert counts(report["totals"]) == counts(provider.totals()), log
        assert blamed(report) == [], log
        assert any("compacted" in (call["message"] or "") for call in report["calls"]), log


def test_the_sandbox_answers_it(client_type, tmp_path, workbench):
    with capturing(tmp_path, "--sandbox") as url:
        assert "simulated" in client_type(tmp_path, url).say("How much honey is there?", RULES)
    assert {call["status"] for call in workbench("traffic", tmp_path / "capture.jsonl")["calls"]} == {200}


def test_codex_gives_up_websockets_after_one_attempt(tmp_path):
    with mock_provider() as provider, capturing(tmp_path, "--base-url", provider.url) as url:
        codex = Codex(tmp_path, url)
        codex.tries_websockets = True
        assert ANSWER in codex.say("How much honey is there?", RULES)
    assert (tmp_path / "capture.txt").read_text().count("WebSocket") == 1
