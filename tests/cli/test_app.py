import io
import json
import subprocess
import sys

import pytest

from tests.builders import claude
from workbench.cli.app import command_names, is_command_line, main
from workbench.cli.safe_output import one_line, print_table, safe
from workbench.session import Session


def test_files_go_to_the_window_and_commands_do_not():
    assert [is_command_line(each) for each in ([], ["a.json"], ["-"], ["common"])] == [False] * 4
    assert [is_command_line(each) for each in (["diff", "a"], ["--help"])] == [True] * 2


def test_help_lists_every_command(capsys):
    assert main(["--help"]) == 0
    listed = capsys.readouterr().out
    assert {"inspect", "diff", "render", "fix", "probe", "traffic", "capture"} <= set(command_names())
    assert all(f"\n  {name} " in listed for name in command_names())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["render"], "Missing argument"),
        (["caches", "firebase", "name"], "Choose from: gemini, vertex."),
        (["render", "a", "--as", "perl"], "workbench render --help"),
        (["render", "gone\x1b[2J.json"], "gone\\x1b[2J.json: No such file"),
        (["diff", "."], ".: Is a directory"),
        (["render", __file__, "--provider", "nobody"], "no provider called nobody"),
    ],
)
def test_a_job_that_cannot_be_done_exits_2_with_one_line(capsys, arguments, message):
    assert main(arguments) == 2
    out, error = capsys.readouterr()
    assert (out, error.count("\n")) == ("", 1)
    assert message in error


def test_a_fault_of_ours_is_not_taken_for_a_cache_problem(capsys, monkeypatch):
    monkeypatch.setattr(Session, "open", lambda *_: {}["a secret"])
    assert main(["render", "a"]) == 2
    assert "secret" not in capsys.readouterr().err


def test_a_dash_is_standard_input(capsys, monkeypatch):
    body = claude("한국어 \ud800")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(body).encode("utf-16"))))
    assert main(["render", "-", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == body


def test_a_command_imports_no_other_and_no_qt():
    code = "import sys; from workbench.cli.app import main; main(['render', '-h']); print(*sys.modules)"
    loaded = set(subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split())
    assert "workbench.cli.render" in loaded
    assert not loaded & {"workbench.cli.diff", "PySide6", "anthropic", "openai", "rich", "workbench.cache.simulator"}


def test_text_cannot_steer_the_terminal():
    assert safe("a\x1b[31m\r\x9b\u202e\ud800\n\t한") == "a\\x1b[31m\\r\\x9b\\u202e\\ud800\n\t한"
    assert one_line("ab\ncdef", 5) == "ab\\nc…"


def test_a_table_lines_up_korean(capsys):
    print_table(("Name", "Tokens"), [("한국어", "7")], right=[1])
    assert capsys.readouterr().out == "Name    Tokens\n한국어       7\n"
