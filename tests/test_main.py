import json
import os
import subprocess
import sys

import pytest

from tests.builders import claude, words


def run(*arguments):
    hidden = ("DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    command = [sys.executable, "-X", "importtime", "-m", "workbench", *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_a_command_needs_no_display_and_never_loads_qt(tmp_path):
    path = tmp_path / "a.json"
    path.write_text(json.dumps(claude(words(20))))
    done = run("render", path)
    assert json.loads(done.stdout) == claude(words(20))
    assert "workbench.files" in done.stderr
    assert "PySide6" not in done.stderr


def test_a_plain_inspect_is_priced_without_the_slow_libraries(tmp_path):
    path = tmp_path / "a.json"
    path.write_text(json.dumps(claude(words(2000))))
    done = run("inspect", path)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "$" in done.stdout
    assert "genai_prices.data" in loaded
    assert not loaded & {"pydantic", "asyncio", "httpx2", "rich", "tiktoken", "jinja2", "importlib.metadata"}
    assert not loaded & {"workbench.files.logs", "workbench.traffic", "workbench.probe", "workbench.inference"}


def test_a_mistyped_command_opens_no_window():
    done = run("inspekt", "a.json")
    assert done.returncode == 2
    assert "inspekt: is neither a command nor a file" in done.stderr


@pytest.mark.skipif(sys.platform in ("win32", "darwin"), reason="there is always a display")
def test_the_window_says_when_there_is_no_display():
    done = run()
    assert done.returncode == 2
    assert "there is no display" in done.stderr
