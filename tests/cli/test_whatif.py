import json

import pytest

from tests.builders import claude, text, words
from workbench.cli.app import main

BODY = claude([text(words(5000), marked=True)])


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "request.json").write_text(json.dumps(BODY))
    lines = [json.dumps({"time": f"2026-12-01T09:{minute}:00Z", "request": BODY}) for minute in (10, 30, 50)]
    (tmp_path / "log.jsonl").write_text("\n".join(lines))


@pytest.mark.parametrize("arguments", [["log.jsonl"], ["request.json", "--every", "20m", "--repeats", "3"]])
def test_a_log_and_the_pattern_that_describes_it_agree(files, capsys, arguments):
    assert main(["whatif", *arguments, "--on", "claude-haiku-4-5", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    ratios = {each["key"]: each["cost_ratio"] for each in report["scenarios"]}
    assert (report["calls"], report["recommended"]) == (3, "long")
    assert (ratios["long"], ratios["model"]) == pytest.approx((2.2 / 3, 1.25), abs=0.005)
    assert report["cheapest_by_gap"][1] == {"from": 300, "to": 3600, "key": "long"}


def test_a_log_that_cannot_be_read_whole_gives_its_figures_and_fails(files, tmp_path, capsys):
    with (tmp_path / "log.jsonl").open("a") as log:
        log.write('\n{"request": {"model": \n')
    assert main(["whatif", "log.jsonl", "--json"]) == 2
    out, err = capsys.readouterr()
    assert json.loads(out)["calls"] == 3 and "incomplete" in err


def test_a_request_alone_is_called_every_twenty_minutes(files, capsys):
    assert main(["whatif", "request.json"]) == 0
    out = capsys.readouterr().out
    assert "one every 20 min" in out
    assert "Use the long retention." in out


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["log.jsonl", "--every", "5m"], "log.jsonl: a log has its own times"),
        (["request.json", "--every", "5"], "a number and a unit"),
        (["request.json", "--every", "0s"], "once a second"),
        (["request.json", "--pattern", "weekly"], "choose from steady"),
        (["request.json", "--heartbeat", "1s"], "at least 10 s"),
        (["missing.json"], "missing.json"),
    ],
)
def test_bad_input_names_the_cause(files, capsys, arguments, reason):
    assert main(["whatif", *arguments]) == 2
    assert reason in capsys.readouterr().err


def test_a_request_that_would_be_rejected_is_named_with_the_reason(files, tmp_path, capsys):
    (tmp_path / "five.json").write_text(json.dumps(claude([text(words(2000), marked=True)] * 5)))
    assert main(["whatif", "five.json"]) == 2
    assert "five.json: the provider would refuse this request. There are 5 breakpoints" in capsys.readouterr().err


def test_a_described_workload_sets_the_month_of_every_command(files, capsys):
    def month(*arguments, calls):
        main([*arguments, "request.json", "--calls-per-day", calls, "--users", "5", "--json"])
        return json.loads(capsys.readouterr().out)

    (priced, *_), found = month("prices", calls="50000")["models"], month("whatif", calls="20")
    uncached = next(each for each in found["scenarios"] if each["key"] == "none")
    assert uncached["cost_per_month"] == pytest.approx(uncached["cost"] * 600 / found["calls"])
    assert priced["cost_per_month"] == pytest.approx(priced["cost"] * 1_500_000, rel=0.05)
    main(["inspect", "log.jsonl", "--calls-per-day", "700"])
    assert "assumes 700 calls a day like the 3 calls" in capsys.readouterr().out
    assert main(["fix", "log.jsonl", "--users", "5"]) == 2
    assert "give only --calls-per-day" in capsys.readouterr().err


def test_scenarios_that_save_nothing_are_listed_on_request(files, capsys):
    main(["whatif", "log.jsonl"])
    brief = capsys.readouterr().out
    main(["whatif", "log.jsonl", "--details"])
    assert "Long retention" in brief and "Prune after expiry" not in brief
    assert "Prune after expiry" in capsys.readouterr().out
