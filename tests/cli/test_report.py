import json
from html.parser import HTMLParser

import pytest

from tests.files.templates.samples import RULES
from workbench.cli.app import main

NAMES = [f"<script>Skipper{letter * 3}</script>" for letter in "abcdefghijkl"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (folder := tmp_path / "program").mkdir()
    monkeypatch.chdir(folder)
    lines = []
    for minute, name in enumerate(NAMES):
        text = f"You are the clerk.\n\nQuayholder: {name}\n\n{RULES}"
        system = [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]
        body = {"model": "claude-sonnet-4-5", "system": system, "messages": [{"role": "user", "content": "Hello"}]}
        lines.append(json.dumps({"time": f"2027-01-04T09:{minute:02}:00Z", "request": body}))
    (folder / "calls.jsonl").write_text("\n".join(lines))
    (folder / "<b>bot.py").write_text('x = 1\ntext = f"You are the clerk.\\n\\nQuayholder: {name}"')
    return folder


@pytest.mark.parametrize("name", ["report.html", "report.md"])
def test_it_has_the_cause_its_line_and_the_saving_and_no_prompt_text(folder, name):
    assert main(["traffic", "calls.jsonl", "--source", ".", "--report", name]) == 0
    text = (folder / name).read_text(encoding="utf-8")
    for wanted in ("11 of 12 calls missed the cache", "a month", "The system prompt differs", "bot.py:2"):
        assert wanted in text
    assert [word for word in ("Skipper", "Quayholder", "clerk", "Harbour", "dinghy", "<b>") if word in text] == []


def test_quotes_stay_text_and_the_page_loads_nothing(folder):
    main(["traffic", "calls.jsonl", "--report", "report.html", "--quote"])
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    parser.feed(text := (folder / "report.html").read_text(encoding="utf-8"))
    assert "Skipper" in text
    assert {"svg", "rect"} <= set(tags)
    assert not {"script", "src", "href", "link"} & set(tags)


def test_only_an_earlier_report_is_replaced(folder, capsys):
    (folder / "notes.md").write_text("Mine")
    statuses = [main(["traffic", "calls.jsonl", "--report", name]) for name in ("a.md", "a.md", "notes.md", "a.pdf")]
    assert (statuses, (folder / "notes.md").read_text()) == ([0, 0, 2, 2], "Mine")
