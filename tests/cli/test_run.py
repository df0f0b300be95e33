import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.files.templates.samples import RULES
from workbench.cli.app import main
from workbench.files.templates.prompt import MARKER
from workbench.probe.capture.recorder import new_log_path
from workbench.probe.capture.running import PLACEHOLDER_KEY

CLAUDE_BOT = f'''import anthropic

client = anthropic.Anthropic()


def answer(name, question):
    system = f"""You answer for a harbour office.

Customer: {{name}}

{RULES}
"""
    turns = [{{"role": "user", "content": question}}]
    client.messages.create(
        model="claude-sonnet-4-5",
        max_tokens=50,
        system=[{{"type": "text", "text": system, "cache_control": {{"type": "ephemeral"}}}}],
        messages=turns,
    )


for name, question in [("Ada", "When is high tide?"), ("Bram", "Is berth 4 free?"), ("Chidi", "Who has the key?")]:
    answer(name, question)
'''
GPT_BOT = """import jinja2, openai

template = jinja2.Template(open("prompts/desk.j2").read())
client = openai.OpenAI()
for guest, hits in [("Ada", ["tide"]), ("Bram", ["berths", "fees"]), ("Chidi", [])]:
    system = template.render(guest=guest, hits=hits)
    turns = [{"role": "system", "content": system}, {"role": "user", "content": f"A question from {guest}"}]
    client.chat.completions.create(model="gpt-4o", messages=turns)
"""
DESK = f"""{{# The desk's prompt. #}}
You answer for a harbour office.

You are talking to {{{{ guest }}}}.

## Search results
{{% for hit in hits %}}
- {{{{ hit }}}}
{{% endfor %}}

{RULES}
"""
POST = """import json, os, urllib.request
def post(**body):
    body = {"model": "claude-sonnet-4-5", "max_tokens": 9, "messages": [{"role": "user", "content": "Hi"}], **body}
    url, headers = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", {"content-type": "application/json"}
    urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)).read()
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (folder := tmp_path / "program").mkdir()
    monkeypatch.chdir(folder)
    return folder


def run(capfd, *options):
    status = main(["run", "--json", *options, "--", sys.executable, "bot.py"])
    printed = capfd.readouterr()
    return status, json.loads(printed.out) if printed.out else None, printed.err


def first_source(result):
    return next(each["source"] for each in result["causes"] if each["lost_tokens"])


def test_a_name_in_an_f_string_on_claude_is_found_fixed_and_proved(folder, capfd):
    (folder / "bot.py").write_text(CLAUDE_BOT)
    status, result, _ = run(capfd)
    assert (status, first_source(result), result["totals"]["read"]) == (1, {"file": "bot.py", "line": 9}, 0)
    assert main(["fix", "bot.py", "-o", "bot.py"]) == 0
    assert "Not repaired" not in capfd.readouterr().out
    status, result, _ = run(capfd)
    assert status == 0
    assert result["totals"]["cost"] > 0
    assert [each["observed"]["read"] > 1024 for each in result["calls"]] == [False, True, True]


def test_a_jinja_file_on_gpt_is_found_fixed_and_proved(folder, capfd):
    (folder / "bot.py").write_text(GPT_BOT)
    (folder / "prompts").mkdir()
    (folder / "prompts/desk.j2").write_text(DESK)
    status, result, _ = run(capfd)
    assert (status, first_source(result)) == (1, {"file": "prompts/desk.j2", "line": 4})
    main(["inspect", "prompts/desk.j2", result["log"], "--json"])
    seen = json.loads(capfd.readouterr().out)
    assert (seen["model"], seen["findings"][0]["source"]) == ("gpt-4o", {"file": "prompts/desk.j2", "line": 4})
    assert [(each["name"], each["evidence"]) for each in seen["variables"]] == [("guest", "calls"), ("hits", "calls")]
    assert main(["fix", "prompts/desk.j2", result["log"], "-o", "prompts/desk.j2"]) == 0
    assert "Not repaired" not in capfd.readouterr().out
    status, result, _ = run(capfd)
    assert status == 0
    assert [each["observed"]["read"] >= 1024 for each in result["calls"]] == [False, True, True]


def test_rules_that_are_read_from_a_file_are_measured_and_moved(folder, capfd):
    (folder / "rules.md").write_text(RULES)
    (folder / "bot.py").write_text('manual = open("rules.md").read()\n' + CLAUDE_BOT.replace(RULES, "{manual}"))
    assert main(["fix", "bot.py", run(capfd)[1]["log"], "-o", "bot.py"]) == 0
    capfd.readouterr()
    status, result, _ = run(capfd)
    assert (status, result["calls"][-1]["observed"]["read"] > 1024) == (0, True)


def test_a_miss_that_the_file_does_not_show_is_no_all_clear(folder, capfd):
    (folder / "rules.md").write_text(RULES)
    (folder / "bot.py").write_text(f"{POST}for _ in 'ab':\n    post(system=open('rules.md').read())")
    main(["fix", "rules.md", run(capfd)[1]["log"], "--json"])
    (step,) = json.loads(capfd.readouterr().out)["steps"]
    assert "no breakpoint" in step["message"]


def test_a_marker_line_that_reaches_the_model_is_named(folder, capfd):
    (folder / "bot.py").write_text(f"{POST}post(system='Rules {MARKER} Ada')")
    main(["run", "--", sys.executable, "bot.py"])
    assert "was sent as text" in capfd.readouterr().out


def test_twice_shows_what_differs_between_processes(folder, capfd):
    text = f'f"""Worker: {{os.getpid()}}\n\n{RULES}"""'
    block = f'{{"type": "text", "text": {text}, "cache_control": {{"type": "ephemeral"}}}}'
    (folder / "bot.py").write_text(f"{POST}post(system=[{block}])\npost(system=[{block}])")
    assert run(capfd)[0] == 0
    assert run(capfd, "--times", "2")[0] == 1


def test_the_program_gets_no_provider_key_and_keeps_its_other_secrets(folder, capfd, monkeypatch):
    for name in ("ANTHROPIC_AUTH_TOKEN", "GROQ_API_KEY", "MY_OPENAI_KEY", "STRIPE_API_KEY"):
        monkeypatch.setenv(name, "real")
    monkeypatch.setenv("ANTHROPIC_API_KEY_PROD", "real")
    monkeypatch.setenv("API_KEY", "sk-ant-" + "x" * 30)
    monkeypatch.setenv("LLM_MAX_TOKEN", "500")
    (folder.parent / ".env").write_text("MISTRAL_API_KEY=real\n")
    (folder / ".env").write_text("export XAI_API_KEY=real\nDATABASE_URL=x\n")
    (folder / "bot.py").write_text(f"{POST}post()\njson.dump(dict(os.environ), open('seen', 'w'))\nprint('Said')")
    status, _, errors = run(capfd)
    seen = json.loads((folder / "seen").read_text())
    replaced = ("ANTHROPIC_AUTH_TOKEN", "GROQ_API_KEY", "MY_OPENAI_KEY", "XAI_API_KEY", "OPENAI_API_KEY")
    replaced += ("ANTHROPIC_API_KEY_PROD", "API_KEY", "MISTRAL_API_KEY")
    assert {seen[name] for name in replaced} == {PLACEHOLDER_KEY}
    assert seen["LLM_MAX_TOKEN"] == "500"
    assert (seen["STRIPE_API_KEY"], "DATABASE_URL" in seen, status, "Said" in errors) == ("real", False, 0, True)


@pytest.mark.parametrize(
    ("source", "message"), [("pass", "ANTHROPIC_BASE_URL"), (f"{POST}post()\nexit(3)", "failed with status 3")]
)
def test_no_call_and_a_failed_program_exit_2(folder, capfd, source, message):
    (folder / "bot.py").write_text(source)
    status, _, errors = run(capfd)
    assert (status, message in errors) == (2, True)


def test_a_missing_program_is_named(capfd):
    assert main(["run", "--", "no-such-program"]) == 2
    assert "no-such-program: could not be started" in capfd.readouterr().err


@pytest.mark.skipif(os.name != "posix", reason="Signals")
@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 0), (signal.SIGTERM, 2)])
def test_a_signal_reaches_the_program_and_its_calls_are_reported(folder, number, status):
    waits = "import signal, time\nfor n in (2, 15): signal.signal(n, lambda *_: exit('Told'))\n"
    (folder / "bot.py").write_text(f"{POST}{waits}post()\nprint('Ready', flush=True)\ntime.sleep(60)")
    command = [sys.executable, "-m", "workbench", "run", "--", sys.executable, "bot.py"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        assert process.stdout.readline() == "Ready\n"
        process.send_signal(number)
        out, errors = process.communicate(timeout=50)
    assert (process.returncode, "Told" in errors, "1 call" in out) == (status, True, True)


def test_the_readme_repairs_its_example(folder, capfd):
    shutil.copy(Path(__file__).parents[2] / "examples" / "bot.py", folder)
    assert main(["run", "--", sys.executable, "bot.py"]) == 1
    printed = capfd.readouterr().out
    assert "bot.py:9" in printed
    main(["inspect", "bot.py", re.search(r"\S+\.jsonl", printed)[0], "--json"])
    rates = {each["name"]: each["changes"] for each in json.loads(capfd.readouterr().out)["variables"]}
    assert (rates["name"], rates["plan"], rates["articles"]) == ("user", "user", "call")
    assert main(["fix", "bot.py", "-o", "bot.py"]) == 0
    assert main(["run", "--", sys.executable, "bot.py"]) == 0


def test_a_run_leads_to_a_report_with_the_line_and_says_that_it_is_simulated(folder):
    block = f'{{"type": "text", "text": f"""Guest: {{name}}\n\n{RULES}""", "cache_control": {{"type": "ephemeral"}}}}'
    (folder / "bot.py").write_text(f"{POST}for name in ('Ada', 'Bram'):\n    post(system=[{block}])")
    assert main(["run", "--report", "report.md", "--", sys.executable, "bot.py"]) == 1
    text = (folder / "report.md").read_text(encoding="utf-8")
    assert [each for each in ("Where: bot.py:", "simulated", "a month at an assumed") if each not in text] == []
    assert "guest" not in text.lower()


def test_two_runs_in_quick_succession_have_logs_of_their_own():
    assert len({new_log_path() for _ in range(3)}) == 3
