import json
import shutil
import subprocess

import pytest

from tests.builders import layout_of
from tests.diagnose.pairs import SYSTEM, TOOLS, anthropic, responses
from workbench.cli.app import main
from workbench.files.layout_file import save_layout


@pytest.fixture
def diff(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(a, b, *options):
        for name, body in (("a.json", a), ("b.json", b)):
            (tmp_path / name).write_text(json.dumps(body))
        return main(["diff", "a.json", "b.json", *options]), capsys.readouterr()

    return run


def test_json_gives_the_verdict_and_every_break(diff):
    status, printed = diff(anthropic(), anthropic(TOOLS[::-1], (SYSTEM[0], SYSTEM[1] + " ")), "--json")
    report = json.loads(printed.out)
    assert (status, report["verdict"], report["certain"], report["cause"]) == (1, "breaks", True, "tool-order")
    assert [(each["pointer"], each["offset"]) for each in report["breaks"]] == [
        ("/tools/0", None),
        ("/system/1/text", len(SYSTEM[1])),
    ]
    assert report["predicted"]["read"] == 0


def test_strict_fails_an_uncertain_reuse(diff):
    b = responses(input="And then?", previous_response_id="resp_1")
    assert diff(responses(), b)[0] == 0
    assert diff(responses(), b, "--strict")[0] == 1
    assert diff(responses(), responses(), "--strict")[0] == 0


def test_prompt_text_stays_text_in_the_terminal_and_in_markdown(diff):
    b = anthropic(system=(SYSTEM[0], "\x1b[2J|<b>@all ``` [x](y)"))
    assert "\x1b" not in diff(anthropic(), b)[1].out
    markdown = diff(anthropic(), b, "--markdown")[1].out
    before, _, after = markdown.split("````")
    assert not any(markup in before + after for markup in ("\x1b", " <b>", "|<b>", "@all", "[x]("))
    (row,) = [line for line in after.splitlines() if line.startswith("| 1 ")]
    assert row.replace("\\|", "").count("|") == 7


def test_bad_input_names_the_file(diff):
    status, printed = diff(anthropic(), {"model": "claude-sonnet-4-6", "messages": 7}, "--json")
    assert (status, printed.out) == (2, "")
    assert "b.json" in printed.err


def test_one_request_is_compared_with_its_next_call(tmp_path, capsys):
    path = tmp_path / "clock.json"
    path.write_text(json.dumps(anthropic(system=(SYSTEM[0], "Current time: 2027-01-04 09:41:07"))))
    assert main(["diff", str(path), "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["cause"] == "volatile-value"


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_git_revision_of_a_layout_gives_the_changeover(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "bot.layout.json"
    save_layout(layout_of(anthropic()), path)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for arguments in (["init", "-q"], ["add", path.name], [*identity, "commit", "-qm", "Add"]):
        subprocess.run(["git", *arguments], check=True)
    save_layout(layout_of(anthropic(TOOLS[::-1])), path)
    assert main(["diff", f"HEAD:{path.name}", path.name, "--json"]) == 1
    costs = json.loads(capsys.readouterr().out)["changeover"]
    assert costs["once"] > 0.01
    assert costs["per_call"] == pytest.approx(0, abs=1e-6)


def test_a_sample_is_not_ignored_for_two_requests(diff):
    status, printed = diff(anthropic(), anthropic(), "--sample", "B")
    assert (status, printed.out) == (2, "")
    assert "--sample needs a layout" in printed.err


@pytest.mark.parametrize(
    ("new", "options", "is_named"),
    [("pxy", (), False), ("pxy", ("--details",), True), ("p\u0430y", (), True), ("p\u200bay", (), True)],
)
def test_characters_are_named_only_if_they_cannot_be_seen_or_on_request(diff, new, options, is_named):
    a, b = (anthropic(system=(f"Always {word} first. {SYSTEM[0]}", SYSTEM[1])) for word in ("pay", new))
    out = diff(a, b, *options)[1].out
    assert ("U+0061 LATIN SMALL LETTER A" in out) == is_named
    assert "per 1,000 calls" in out and "byte 8 of part 1 of the system prompt" in out
