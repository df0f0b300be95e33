import csv
import json
import subprocess
import sys

import pytest

from tests.builders import claude, user
from tests.traffic_logs import body, claude_usage, incident, line, write_lines
from workbench.cli.app import main


@pytest.fixture
def log(tmp_path):
    return write_lines(tmp_path / "calls.jsonl", [each for each, *_ in incident()])


def test_json(log, capsys):
    assert main(["traffic", str(log), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert [call["cause"] for call in report["calls"]] == [cause for _, cause, _ in incident()]
    assert report["calls"][0]["observed"] == {"input": 3153, "read": 0, "write": 3150, "output": 20}
    assert report["calls"][0]["cost"] == pytest.approx((3 * 3 + 3150 * 3.75 + 20 * 15) / 1e6)
    totals = report["totals"]
    assert totals["hit_rate"] == totals["read"] / totals["input"]
    assert totals["cost"] == pytest.approx(sum(call["cost"] for call in report["calls"]))
    assert (report["causes"][0]["cause"], report["causes"][0]["first_call"]) == ("volatile-value", 13)


def test_a_log_of_requests_has_predictions_and_no_totals(tmp_path, capsys):
    main(["traffic", str(write_lines(tmp_path / "log", [body("a", 0), body("a", 1)])), "--json"])
    report = json.loads(capsys.readouterr().out)
    assert [report["totals"][key] for key in ("input", "read", "cost", "hit_rate", "cost_ratio")] == [None] * 5
    assert report["predicted_totals"]["read"] == report["calls"][1]["predicted"]["read"] > 0


def test_text(log, capsys):
    assert main(["traffic", str(log), "--calls", "--split-at", "4"]) == 0
    text = capsys.readouterr().out
    assert "at call 13. A time, date or id differs" in text
    assert "1. A time, date or id differs in the system prompt" in text
    assert "Before call 4" in text
    assert text.count("Provider missed") == 1


@pytest.mark.parametrize(
    ("limit", "status"),
    [
        ("--min-hit-rate=0.3", 0),
        ("--min-hit-rate=0.9", 1),
        ("--min-hit-rate=90", 2),
        ("--max-cost-ratio=1", 0),
        ("--max-cost-ratio=0.2", 1),
        ("--split-at=99", 2),
    ],
)
def test_limits(log, limit, status):
    assert main(["traffic", str(log), limit]) == status


@pytest.mark.parametrize("logged", [body("a", 0), line(body("a", 0), 0, 3000, 3000, simulated=True)])
def test_only_a_providers_figures_pass_a_floor(tmp_path, capsys, logged):
    assert main(["traffic", str(write_lines(tmp_path / "log", [logged])), "--min-hit-rate=0"]) == 2
    assert "cannot pass" in capsys.readouterr().err


def test_csv_has_every_call_and_never_replaces_the_log(log, tmp_path):
    before = log.read_bytes()
    assert main(["traffic", str(log), "--csv", str(log)]) == 2
    assert log.read_bytes() == before
    assert main(["traffic", str(log), "--csv", str(tmp_path / "out.csv")]) == 0
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["cause"] or None for row in rows] == [cause for _, cause, _ in incident()]
    assert all(bool(row["explanation"]) == bool(row["cause"]) for row in rows)
    assert ",".join(rows[0]).startswith(
        "call,time,file,line,scope,conversation,provider,model,status,simulated,input,read,write,output,"
        "predicted_input,predicted_read,predicted_write,cost,input_cost,input_cost_without_cache,first_token,"
        "cause,earlier_call,pointer,offset,lost_tokens,lost_cost,explanation,"
    )


def test_a_logs_text_is_not_obeyed_by_the_terminal(tmp_path, capsys):
    path = write_lines(tmp_path / "log", [{"model": "\x1b[2Jx", "usage": claude_usage(1, 1)}])
    assert main(["traffic", str(path), "--calls"]) == 0
    assert "\x1b" not in capsys.readouterr().out


def test_a_missing_file_and_an_unknown_provider_are_named(log, capsys):
    assert main(["traffic", "gone.jsonl"]) == 2
    assert "gone.jsonl" in capsys.readouterr().err
    assert main(["traffic", str(log), "--provider", "acme"]) == 2
    assert "acme" in capsys.readouterr().err


def test_standard_input_with_a_bad_line():
    text = json.dumps(claude_usage(5, 0)) + '\n{"usage": \n'
    command = [sys.executable, "-m", "workbench", "traffic", "-", "--json"]
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert (done.returncode, json.loads(done.stdout)["complete"]) == (2, False)
    assert json.loads(done.stdout)["totals"]["read"] == 5
    assert "standard input, line 2: the JSON is cut off" in done.stderr


@pytest.fixture
def sessions(tmp_path):
    title = claude("Give this chat a title.", [user("Hello")])
    calls = [("one", title), ("one", body("a", 0)), ("two", body("b", 0)), ("two", body("b", 1))]
    lines = [line(request, 9 * n, 0, 3200 + n, session=f"{name}-id") for n, (name, request) in enumerate(calls)]
    return str(write_lines(tmp_path / "sessions.jsonl", lines))


def test_calls_are_grouped_and_filtered_by_session_and_purpose(sessions, tmp_path, capsys):
    def run(*options):
        assert main(["traffic", sessions, "--json", *options]) == 0
        return json.loads(capsys.readouterr().out)

    whole = run()
    assert [(each["purpose"], each["calls"]) for each in whole["purposes"]] == [("main", 3), ("title", 1)]
    assert [(each["session"], each["calls"]) for each in whole["sessions"]] == [("two-id", 2), ("one-id", 2)]
    part = run("--session", "two", "--split-at", "4")
    assert (part["calls"], part["totals"]["cost"]) == (whole["calls"][2:], whole["sessions"][0]["cost"])
    assert run("--session", "one", "--purpose", "title", "--csv", str(tmp_path / "out.csv"))["totals"]["calls"] == 1
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [(row["session"], row["purpose"]) for row in csv.DictReader(file)] == [("one-id", "title")]
    main(["traffic", sessions, "--purpose", "main", "--purpose", "router"])
    said = capsys.readouterr().out
    assert said.startswith("3 calls of 4")
    assert "Session two-id" in said


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--session", "three"], "it has two-id, one-id"),
        (["--session", "two", "--purpose", "title"], "that session has no such call"),
        (["--session", "two", "--split-at", "1"], "leaves that call out"),
        (["--follow", "--json"], "--json"),
        (["--follow", "-"], "files or folders"),
    ],
)
def test_options_that_choose_nothing_are_errors(sessions, capsys, options, message):
    assert main(["traffic", sessions, *options]) == 2
    assert message in capsys.readouterr().err


def test_following_a_folder_prints_each_new_call_once_and_then_the_report(tmp_path, capsys, monkeypatch):
    folder, lines = tmp_path / "logs", [json.dumps(each) + "\n" for each, *_ in incident()]
    folder.mkdir()
    writes = [("b", lines[0]), ("b", lines[3][:50]), ("b", lines[3][50:]), ("a", lines[2]), ("a", ""), ("b", lines[12])]

    def write_instead_of_waiting(seconds):
        if not writes:
            raise KeyboardInterrupt
        name, text = writes.pop(0)
        with (folder / f"{name}.jsonl").open("a", encoding="utf-8") as file:
            file.write(text)

    monkeypatch.setattr("workbench.cli.log_following.time.sleep", write_instead_of_waiting)
    monkeypatch.setattr("workbench.files.logs.watching._REST", 0)
    assert main(["traffic", str(folder), "--follow"]) == 0
    live, report = capsys.readouterr().out.split("\n\n", 1)
    assert [each.split(" · ")[0] for each in live.splitlines()[1:]] == ["Call 1", "Call 2", "Call 1", "Call 4"]
    assert report.startswith("4 calls")
