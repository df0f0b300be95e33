import json
import os
import subprocess
import sys

import httpx2
import pytest

from tests.builders import claude
from workbench.cli.app import main


@pytest.mark.parametrize("options", [[], ["--sandbox", "--endpoint", "local"]])
def test_the_user_must_choose_who_answers(capsys, options):
    assert main(["capture", *options]) == 2
    assert "choose who answers" in capsys.readouterr().err


@pytest.mark.skipif(os.name != "posix", reason="Signals")
def test_a_script_starts_it_calls_it_and_ends_it(tmp_path):
    log = tmp_path / "calls.jsonl"
    command = [sys.executable, "-m", "workbench", "capture", "--sandbox", "--port", "0", "--log", log, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as capture:
        try:
            printed = capture.stdout.readline()
            while not printed.endswith("\n}\n"):
                printed += capture.stdout.readline() or pytest.fail(capture.stderr.read())
            url = json.loads(printed)["variables"]["ANTHROPIC_BASE_URL"]
            httpx2.post(f"{url}/v1/messages", json=claude(model="claude-\x1b[2J"), trust_env=False, timeout=20)
        finally:
            capture.terminate()
        rest, errors = capture.communicate()

    assert (capture.returncode, rest) == (0, "")
    assert "claude-\\x1b[2J" in errors
    assert "simulated" in errors
    assert json.loads(log.read_text())["simulated"] is True
