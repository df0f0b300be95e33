import json
import subprocess
from types import SimpleNamespace

import pytest

from tests.files.templates.samples import RULES
from tests.support_log import support_prompt, write_support_log
from workbench import Session
from workbench.cli.app import main
from workbench.core.errors import WorkbenchError
from workbench.files.templates.repair import apply_to_file

TEMPLATE = f"The time is {{{{ now }}}}.\n\n{RULES}"
PROGRAM = f'''RULES = """{RULES}"""


def greet(name):
    client.messages.create(model="claude-sonnet-4-5", system=f"Customer: {{name}}\\n\\n{{RULES}}", messages=turns)


def report(now):
    client.messages.create(model="claude-sonnet-4-5", system=f"Time: {{now}}\\n\\n{{RULES}}", messages=turns)
'''


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "desk.j2").write_text(TEMPLATE)
    (tmp_path / "bot.py").write_text(PROGRAM)
    return tmp_path


@pytest.fixture
def run(capsys):
    def run(*arguments):
        status, printed = main(list(arguments)), capsys.readouterr()
        return SimpleNamespace(status=status, out=printed.out, err=printed.err)

    return run


def test_a_template_is_a_guess_and_literal_turns_its_variables_off(run):
    found = json.loads(run("inspect", "desk.j2", "--json").out)
    assert (found["certain"], found["predicted"]["read"]) == (False, 0)
    assert [(each["name"], each["evidence"]) for each in found["variables"]] == [("now", "template")]
    assert json.loads(run("inspect", "desk.j2", "--json", "--literal").out)["variables"] == []


def test_a_template_is_not_asked_about_the_text_that_it_writes_itself(run, folder):
    text = "Search results:\nThe ferry leaves at nine from the north pier.\n\n" + RULES
    (folder / "sent.txt").write_text(text)
    (folder / "own.j2").write_text(text + "\n\nCustomer: {{ name }}")
    sent, own = (json.loads(run("inspect", name, "--json").out)["questions"] for name in ("sent.txt", "own.j2"))
    assert sent and not own


def test_a_template_comes_back_as_a_template_with_the_step_that_remains(run, folder):
    result = run("fix", "desk.j2", "-o", "fixed.j2")
    assert (folder / "fixed.j2").read_text().startswith(RULES)
    assert "Not repaired yet" in result.out
    assert "def cache_blocks" in result.out
    assert "Not repaired yet" not in run("fix", "desk.j2", "--model", "gpt-4o").out


def test_out_can_ask_for_a_request_or_a_layout(run, folder):
    run("fix", "desk.j2", "-o", "request.json")
    run("fix", "desk.j2", "-o", "desk.layout.json")
    assert json.loads((folder / "request.json").read_text())["system"][0]["text"].startswith(RULES)
    assert "now" in json.loads((folder / "desk.layout.json").read_text())["variables"]


def test_every_prompt_of_a_file_is_repaired_and_the_old_file_is_kept(run, folder):
    listed = json.loads(run("inspect", "bot.py", "--json").out)["prompts"]
    assert [each["name"] for each in listed] == ["bot.py: greet", "bot.py: report"]
    assert run("fix", "bot.py", "-o", "bot.py").status == 0
    assert (folder / "bot.py.bak").read_text() == PROGRAM
    assert (folder / "bot.py").read_text().count("cache_blocks(") == 3
    assert run("inspect", "bot.py").status == 0


def test_another_template_is_backed_up_and_another_kind_of_file_is_left_alone(run, folder):
    (folder / "old.j2").write_text("An earlier template.")
    assert "old.j2.bak" in run("fix", "desk.j2", "-o", "old.j2").err
    assert (folder / "old.j2.bak").read_text() == "An earlier template."
    refused = run("fix", "desk.j2", "-o", "bot.py")
    assert (refused.status, (folder / "bot.py").read_text()) == (2, PROGRAM)
    assert "another kind of file" in refused.err


def test_a_log_prices_its_template_at_its_own_pace(run, folder):
    write_support_log(folder / "calls.jsonl")
    (folder / "support.j2").write_text(support_prompt("{{ name }}", "{{ documents }}"))
    of_log, measured, assumed = (
        json.loads(run("fix", *files, "--json").out)["saving_per_month"]
        for files in (["calls.jsonl"], ["support.j2", "calls.jsonl"], ["support.j2"])
    )
    assert measured == pytest.approx(of_log, rel=0.2)
    assert measured > 2 * assumed


def test_prompt_chooses_one(run):
    assert "Customer: {name}\\n\\n{RULES}" in run("fix", "bot.py", "--prompt", "report", "-o", "-").out
    assert "choose from greet, report" in run("fix", "bot.py", "--prompt", "other").err


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_git_takes_the_patch(run, folder, line_end):
    path = folder / "my prompts" / "desk.j2"
    path.parent.mkdir()
    path.write_bytes(TEMPLATE.replace("\n", line_end).encode("utf-8-sig"))
    run("fix", str(path), "-o", "wanted.j2")
    subprocess.run(["git", "apply", "-"], input=run("fix", str(path), "--diff").out.encode(), check=True)
    assert path.read_bytes() == (folder / "wanted.j2").read_bytes()


def test_another_kind_of_file_is_not_replaced(run, folder):
    assert run("fix", "desk.j2", "-o", "bot.py").status == 2
    assert (folder / "bot.py").read_text() == PROGRAM


def test_a_file_that_changed_meanwhile_is_left_alone(folder):
    session = Session()
    repaired = session.repair_file(session.open_prompts(["desk.j2"]))
    assert session.fix("desk.j2").text == repaired.after.text
    (folder / "desk.j2").write_text("Newer")
    with pytest.raises(WorkbenchError, match="has changed since it was read"):
        apply_to_file(folder / "desk.j2", repaired.before, repaired.after)
    assert (folder / "desk.j2").read_text() == "Newer"
