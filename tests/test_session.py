import json
import re
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

import workbench
from tests.builders import claude, text, words
from workbench.cli.app import main

A, B = (claude([text(f"Current time: 2027-01-04T09:3{n}:00Z\n{words(3000)}", marked=True)]) for n in range(2))


def test_the_example_in_the_manual_runs_and_loads_no_qt():
    (code,) = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[1] / "docs/library.md").read_text(), re.DOTALL)
    check = "import sys; assert not {'PySide6', 'anthropic', 'openai', 'click'} & set(sys.modules)"
    done = subprocess.run([sys.executable, "-c", f"{code}\n{check}"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(("name", "count"), [("inspect", 1), ("diff", 2), ("fix", 1), ("traffic", 2)])
def test_a_method_gives_what_its_command_prints(tmp_path, capsys, name, count):
    paths = [tmp_path / "a.json", tmp_path / "b.json"][:count]
    for path, body in zip(paths, (A, B), strict=False):
        path.write_text(json.dumps(body))
    main([name, *map(str, paths), "--json"])
    printed = json.loads(capsys.readouterr().out)
    result = msgspec.to_builtins(getattr(workbench.Session(), name)(*paths))
    shared = printed.keys() & result.keys()
    assert printed.keys() ^ result.keys() <= {"output", "request", "text", "missed_limits"}
    assert {key: result[key] for key in shared} == {key: printed[key] for key in shared}


def test_a_body_is_left_as_it_was():
    before = json.dumps(A)
    assert workbench.Session().fix(A).request != A
    assert json.dumps(A) == before


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda session: session.inspect("missing.json"), "missing.json: No such file"),
        (lambda session: session.inspect({**A, "system": {1, 2}}), "must be plain JSON"),
        (lambda session: session.inspect(A, dialect="morse"), "openai-chat"),
        (lambda session: session.fix(A, tidy=["everything"]), "no tidy-up called everything"),
        (lambda session: session.traffic(A, "log.jsonl"), "not both"),
    ],
)
def test_bad_input_raises_one_kind_of_error(ask, message):
    with pytest.raises(workbench.WorkbenchError, match=message):
        ask(workbench.Session())


def test_what_was_assumed_goes_to_the_listener(tmp_path):
    heard, path = [], tmp_path / "prompt.txt"
    path.write_text(words(50))
    workbench.Session(heard.append).inspect(path)
    assert heard
    assert all(each.startswith(str(path)) for each in heard)
