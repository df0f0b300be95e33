import io
import json
import logging
import sqlite3
import zlib
from contextlib import closing

import pytest

from tests.builders import claude, text
from tests.dialect_names import DIALECTS, Dialects
from tests.probe.fixtures import forgetful, provider, wire
from tests.probe.provider import BODIES, CLAUDE, KEY, MANUAL, events, fixed, reply, serving, sse
from workbench.cli.app import main
from workbench.files.history import History

__all__ = ["forgetful", "provider", "wire"]
UNPRICED = {**BODIES[Dialects.OPENAI_CHAT], "model": "never-heard-of-it"}


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def workbench(tmp_path, capsys):
    """Runs a command. A body among its arguments is written to a file."""

    def saved(position, body):
        (path := tmp_path / f"request{position}.json").write_text(json.dumps(body))
        return path

    def run(*arguments):
        status = main([str(saved(n, each) if isinstance(each, dict) else each) for n, each in enumerate(arguments)])
        return status, *capsys.readouterr()

    return run


def test_the_sandbox_is_the_default_and_says_so(workbench, monkeypatch, wire):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    status, out, _ = workbench("probe", CLAUDE, "--json")
    report = json.loads(out)
    cold, warm = report["calls"]
    assert (status, report["simulated"], wire) == (0, True, [])
    assert list(warm["observed"]) == list(warm["predicted"]) == ["input", "read", "write", "output"]
    assert warm["observed"]["read"] == cold["observed"]["write"] > 0 and warm["cost"] < cold["cost"]
    assert "simulated in the sandbox" in workbench("probe", CLAUDE)[1]


def test_a_then_b(workbench):
    status, out, _ = workbench("probe", CLAUDE, claude([text(" " + MANUAL, marked=True)]))
    assert status == 0 and "Call 2 missed, as predicted." in out and "byte 0 of the system prompt" in out


@pytest.mark.parametrize(("stdin", "calls"), [(io.StringIO("y\n"), 0), (Terminal("\n"), 0), (Terminal("y\n"), 2)])
def test_only_a_person_or_yes_confirms_and_the_quote_comes_first(workbench, provider, monkeypatch, stdin, calls):
    monkeypatch.setattr("sys.stdin", stdin)
    status, _, err = workbench("probe", CLAUDE, "--base-url", provider.url)
    assert (status, len(provider.seen)) == (0 if calls else 2, calls)
    assert err.startswith(f"2 calls to {provider.url.removeprefix('http://')}\nAt most $0.0")


def test_yes_accepts_an_unknown_price_only_on_keyless_loopback(workbench, provider, wire):
    status, _, err = workbench("probe", UNPRICED, "--base-url", "https://gateway.example", "--yes")
    assert (status, wire) == (2, []) and "--accept-unknown-price" in err
    for arguments in (
        ("--base-url", provider.url),
        ("--base-url", "https://gateway.example", "--accept-unknown-price"),
    ):
        status, out, _ = workbench("probe", UNPRICED, *arguments, "--yes", "--json", "--pause", 0)
        assert status == 0 and [call["cost"] for call in json.loads(out)["calls"]] == [None, None]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("--max-cost", "0.001"), "request1.json: This run could cost"),
        (("--key-env", "NOT_SET"), "NOT_SET is not set"),
        (("--min-hit-rate", "90"), "write 0.9"),
        (("--wait", "1", "--plan", "next"), "--wait goes with"),
    ],
)
def test_nothing_is_sent(workbench, provider, arguments, words):
    status, out, err = workbench("probe", CLAUDE, "--base-url", provider.url, "--yes", *arguments)
    assert (status, out, provider.seen) == (2, "", []) and words in err


@pytest.mark.parametrize(
    ("floor", "status"),
    [(("--min-hit-rate", 0.9), 0), (("--min-hit-rate", 0.91), 1), (("--min-read", 9000), 0), (("--min-read", 9001), 1)],
)
def test_the_gate_counts_the_warm_calls(workbench, provider, floor, status):
    provider.script = [reply(whole=10000, write=9000), reply(whole=10000, read=9000)]
    assert workbench("probe", CLAUDE, "--base-url", provider.url, "--yes", *floor)[0] == status


def test_neither_the_sandbox_nor_silence_nor_a_failure_passes_a_gate(workbench, provider):
    assert workbench("probe", CLAUDE, "--min-read", 0)[0] == 2
    gate = ("probe", BODIES[Dialects.OPENAI_CHAT], "--base-url", provider.url, "--yes", "--min-hit-rate", 0)
    provider.script = [reply(prompt_tokens_details=None)] * 2
    assert workbench(*gate)[0] == 1
    provider.script = [reply(), fixed(500, {})]
    status, out, _ = workbench(*gate, "--json")
    assert status == 2 and [call["status"] for call in json.loads(out)["calls"]] == [200, 500]


def test_what_a_server_says_stays_text(workbench, provider):
    provider.script = [fixed(400, {"error": {"message": "\x1b]0;owned\x07"}})]
    _, out, err = workbench("probe", CLAUDE, "--base-url", provider.url, "--yes")
    assert "owned" in out and "\x1b" not in out + err


def test_ctrl_c_keeps_the_finished_calls(workbench, provider, monkeypatch):
    def interrupt(stop, seconds):
        if seconds:
            raise KeyboardInterrupt

    monkeypatch.setattr("workbench.probe.sending.cancellation.Cancellation.wait", interrupt)
    status, out, _ = workbench("probe", CLAUDE, "--base-url", provider.url, "--yes", "--wait", 600)
    assert status == 2 and "7,777" in out and History().load(1).stopped == "Cancelled."


def test_a_damaged_history_costs_no_results(workbench, home):
    home.mkdir()
    History().path.write_bytes(b"x" * 5000)
    status, out, err = workbench("probe", CLAUDE)
    assert status == 0 and "Call 2 read the cache" in out and "not in the history" in err


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_key_is_in_nothing_written_or_printed(workbench, provider, monkeypatch, tmp_path, caplog, dialect):
    monkeypatch.setenv("MINE", KEY)
    for library in ("anthropic", "openai", "httpx2"):
        caplog.set_level(logging.DEBUG, library)
    parrot = json.loads(json.dumps(events(dialect, name=KEY)).replace("Hi", f"You sent {KEY}"))
    chatty = (
        fixed(200, parrot[0]) if dialect is Dialects.BEDROCK_CONVERSE else fixed(200, sse(parrot), "text/event-stream")
    )
    provider.script = [chatty, fixed(401, {"error": {"message": f"Incorrect key {KEY}"}}, x_request_id=KEY)]
    target = ("--base-url", provider.url, "--key-env", "MINE", "--yes")
    printed = [workbench("probe", BODIES[dialect], *target, "--full-replies")]
    assert "401: Incorrect key [key removed]" in printed[0][2] and KEY in str(provider.seen[0].headers)
    for arguments in (["list"], ["show", 1], ["show", 1, "--json"], ["show", 1, "--sent", 2], ["compare", 1, 1]):
        printed.append(workbench("history", *arguments))
    printed += [workbench("history", "export", "-o", tmp_path / name) for name in ("runs.csv", "runs.jsonl")]
    assert [status for status, _, _ in printed] == [2, *[0] * 7]
    with closing(sqlite3.connect(History().path)) as database:
        bodies = [zlib.decompress(each) for (each,) in database.execute("SELECT deflated FROM bodies")]
    files = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(
        KEY[-12:].encode() in data for data in [repr(printed).encode(), caplog.text.encode(), *bodies, *files]
    )


def test_a_token_in_the_body_is_not_echoed(workbench, provider):
    provider.script = [fixed(400, {"error": {"message": f"the server refused {KEY}"}})]
    body = {**CLAUDE, "mcp_servers": [{"url": "https://a.example", "authorization_token": KEY}]}
    _, out, err = workbench("probe", body, "--base-url", provider.url, "--yes", "--accept-unknown-price")
    assert "refused [key removed]" in err and KEY not in out + err


def test_history(workbench, provider):
    assert "No probe has been run yet" in workbench("history", "list")[1]
    workbench("probe", CLAUDE, "--base-url", provider.url, "--yes", "--label", "v1")
    assert workbench("history", "show", 1, "--sent", 1)[1].encode() == provider.seen[0].data
    assert "req-42" in workbench("history", "show", 1)[1]
    assert json.loads(workbench("history", "rerun", 1, "--json")[1])["simulated"] and len(provider.seen) == 2
    workbench("history", "label", 2, "v2")
    compared = workbench("history", "compare", 1, 2)[1]
    assert "measured at 127.0.0.1" in compared and "simulated in the sandbox" in compared
    assert compared.rindex("Call 2") < compared.index("Fingerprint")
    assert workbench("history", "delete", 1)[0] == 0 and workbench("history", "show", 1)[0] == 2
    assert [(run["id"], run["label"]) for run in json.loads(workbench("history", "list", "--json")[1])["runs"]] == [
        (2, "v2")
    ]


def test_count_asks_only_when_told_to(workbench, provider):
    provider.otherwise = fixed(200, {"input_tokens": 6543})
    assert workbench("count", CLAUDE)[0] == workbench("count", CLAUDE, "--base-url", provider.url)[0] == 2
    assert provider.seen == []
    assert json.loads(workbench("count", CLAUDE, "--base-url", provider.url, "--yes", "--json")[1])["input"] == 6543


def test_endpoints(workbench, provider, monkeypatch):
    monkeypatch.setenv("MINE", KEY)
    assert (
        workbench("endpoints", "add", "mine", "--like", "local", "--base-url", provider.url, "--key-env", "MINE")[0]
        == 0
    )
    listed = json.loads(workbench("endpoints", "list", "--json")[1])["endpoints"][-1]
    assert (listed["name"], listed["provider"], listed["key"]) == ("mine", "local", "$MINE")
    assert workbench("probe", CLAUDE, "--endpoint", "mine", "--yes")[0] == 0 and len(provider.seen) == 2
    monkeypatch.setattr("sys.stdin", io.StringIO(KEY))
    status, _, err = workbench("endpoints", "key", "mine")
    assert status == 2 and "no system keyring, so the key was not stored" in err


def test_the_quote_says_what_the_next_call_assumes(workbench):
    clocked = claude([text("Now: 2027-01-04T09:30:00Z"), text(MANUAL, marked=True)])
    (assumed,) = [line for line in workbench("probe", clocked)[2].splitlines() if line.startswith("The probe assumes")]
    assert "2027-01-04T09:30:00Z" in assumed
    assert "Assumed" not in workbench("probe", clocked, "--plan", "again")[2]


def test_two_base_urls_share_no_cache_in_the_history(workbench, provider):
    with serving() as other:
        for server in (provider, other):
            workbench("probe", CLAUDE, "--base-url", server.url, "--yes")
    assert len({call.scope for kept in History().runs() for call in kept.calls()}) == 2


def test_the_sandbox_behind_a_url_is_still_simulated_and_passes_no_gate(workbench, provider):
    provider.script = [
        fixed(200, sse(events(Dialects.ANTHROPIC)), "text/event-stream", request_id="req_simulated_1")
    ] * 4
    assert json.loads(workbench("probe", CLAUDE, "--base-url", provider.url, "--yes", "--json")[1])["simulated"] is True
    status, _, err = workbench("probe", CLAUDE, "--base-url", provider.url, "--yes", "--min-hit-rate", 0)
    assert status == 2 and "cannot pass a gate" in err


def test_an_export_never_replaces_a_log(workbench, tmp_path):
    workbench("probe", CLAUDE)
    (log := tmp_path / "calls.jsonl").write_text("mine")
    status, _, err = workbench("history", "export", "-o", log)
    assert (status, log.read_text()) == (2, "mine") and "is there already" in err
