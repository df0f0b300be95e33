import json
from html.parser import HTMLParser

import pytest

from tests.builders import ESTIMATOR, claude, layout_of, text, tool
from tests.files.templates.samples import RULES
from workbench.cli.app import main
from workbench.files.report_file import write_layout_report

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
    (folder / "<u>bot.py").write_text('x = 1\ntext = f"You are the clerk.\\n\\nQuayholder: {name}"')
    return folder


@pytest.mark.parametrize("name", ["report.html", "report.md"])
def test_it_has_the_cause_its_line_and_the_saving_and_no_prompt_text(folder, name):
    assert main(["traffic", "calls.jsonl", "--source", ".", "--report", name]) == 0
    text = (folder / name).read_text(encoding="utf-8")
    for wanted in ("11 of 12 calls missed the cache", "a month", "The system prompt differs", "bot.py:2"):
        assert wanted in text
    assert [word for word in ("Skipper", "Quayholder", "clerk", "Harbour", "dinghy", "<u>") if word in text] == []


def test_prompts_that_share_an_assumed_pace_are_not_said_to_have_the_same_one(folder):
    lines = []
    for role, rules, names in (("You are the clerk.", RULES, NAMES), ("Pilot.", RULES.upper(), NAMES[:4])):
        for name in names:
            prompt = f"{role}\n\nGuest: {name}\n\n{rules}"
            system = [{"type": "text", "text": prompt, "cache_control": {"type": "ephemeral"}}]
            body = {"model": "claude-sonnet-4-5", "system": system, "messages": [{"role": "user", "content": "Hello"}]}
            lines.append(json.dumps({"request": body}))
    (folder / "untimed.jsonl").write_text("\n".join(lines))
    main(["traffic", "untimed.jsonl", "--report", "report.md"])
    text = (folder / "report.md").read_text(encoding="utf-8")
    for wanted in ("Fixing 2 prompts", "given for each below", "750 calls a day", "250 calls a day"):
        assert wanted in text
    assert "a day each" not in text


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


PRIVATE = ("Skipper", "Quayholder", "quayholder", "clerk", "Harbour", "dinghy", "berth_finder", "skipper_name")


@pytest.fixture
def template(folder):
    (folder / "prompt.j2").write_text(f"You are the clerk.\n\nQuayholder: {{{{ skipper_name }}}}\n\n{RULES}")
    return "prompt.j2"


@pytest.mark.parametrize("name", ["report.html", "report.md"])
def test_a_template_with_no_log_gets_its_line_its_saving_and_the_assumption(folder, template, name):
    assert main(["inspect", template, "--model", "claude-sonnet-4-5", "--report", name]) == 1
    text = (folder / name).read_text(encoding="utf-8")
    for wanted in ("prompt.j2:3", "a month at an assumed 1,000 calls a day", "No call was measured", "Fixed"):
        assert wanted in text
    assert [word for word in PRIVATE if word in text] == []


def test_the_saving_in_a_report_is_that_of_fix(folder, template, capsys):
    arguments = [template, "--model", "claude-sonnet-4-5", "--calls-per-day", "40000"]
    main(["fix", *arguments, "--json"])
    saved = json.loads(capsys.readouterr().out)["saving_per_month"]
    main(["inspect", *arguments, "--report", "report.html", "--quote"])
    text = (folder / "report.html").read_text(encoding="utf-8")
    assert f"would save ≈${saved:,.0f} a month at 40,000 calls a day" in text
    assert "+ Quayholder" in text


def test_names_that_were_learned_from_a_log_are_prompt_text(folder):
    assert main(["inspect", "calls.jsonl", "--report", "report.md"]) == 1
    text = (folder / "report.md").read_text(encoding="utf-8")
    assert "12 logged calls" in text
    assert [word for word in PRIVATE if word in text] == []


@pytest.mark.parametrize(
    ("change", "headline"),
    [
        ({}, "If nothing else in the prompt changes"),
        ({"cache_control": {"type": "forever"}}, "The provider would refuse this request"),
    ],
)
def test_a_lone_request_gets_no_all_clear(folder, change, headline):
    body = claude([text(RULES, marked=True)], tools=[tool("berth_finder")], model="claude-sonnet-4-5", **change)
    write_layout_report(ESTIMATOR, layout_of(body), folder / "report.md", False, name="")
    written = (folder / "report.md").read_text(encoding="utf-8")
    assert headline in written
    assert [word for word in PRIVATE if word in written] == []


def test_tools_that_are_shuffled_from_various_places_on_are_one_cause(folder):
    orders = ("abcd", "bacd", "badc", "bdac")
    bodies = (claude([text(RULES, marked=True)], tools=list(map(tool, order))) for order in orders)
    (folder / "tools.jsonl").write_text("\n".join(map(json.dumps, bodies)))
    main(["traffic", "tools.jsonl", "--report", "report.md"])
    written = (folder / "report.md").read_text(encoding="utf-8")
    assert written.count("### The tools are in another order") == 1
    assert "3 calls, starting with call 2" in written


@pytest.mark.parametrize(("calls", "minutes"), [(12, 1), (25, 2)])
def test_a_loss_is_by_the_month_only_if_the_log_shows_a_pace(folder, capsys, calls, minutes):
    first, *_ = (folder / "calls.jsonl").read_text().splitlines()
    lines = [first.replace("09:00", f"09:{at * minutes:02}").replace("aaa", "x" * at) for at in range(calls)]
    (folder / "paced.jsonl").write_text("\n".join(lines))
    main(["traffic", "paced.jsonl", "--json"])
    one_call = json.loads(capsys.readouterr().out)["predicted_totals"]["lost_cost"] / calls
    main(["traffic", "paced.jsonl"])
    # A call every two minutes makes 21,600 in thirty days.
    expected = f"≈${21_600 * one_call:,.0f} a month" if calls > 20 else f"≈${1000 * one_call:.2f} per 1,000 calls"
    assert expected in capsys.readouterr().out


def test_a_short_job_in_a_long_log_is_not_taken_to_run_all_day(folder, capsys):
    later = json.dumps({"time": "2027-01-05T09:00:00Z", "request": claude("Be brief.", model="claude-haiku-4-5")})
    (folder / "day.jsonl").write_text(f"{(folder / 'calls.jsonl').read_text()}\n{later}")
    main(["traffic", "day.jsonl", "--report", "report.md"])
    assert "30 days of 11 calls each" in (folder / "report.md").read_text(encoding="utf-8")
    capsys.readouterr()
    main(["inspect", "day.jsonl"])
    assert "30 days of 11 calls each" in capsys.readouterr().out


def clock_log(folder, *starts):
    """Each start opens a system prompt with a clock, for three users who make two calls each."""
    lines = []
    for call in range(6 * len(starts)):
        time = f"2027-01-04T09:{call:02}:00Z"
        system = [text(f"{starts[call // 6]}\nTime: {time}\nGuest: {'ABC'[call // 2 % 3]}nn\n\n{RULES}", marked=True)]
        turns = [{"role": role, "content": f"Hello {call // 2}"} for role in ("user", "assistant", "user")]
        lines.append(json.dumps({"time": time, "request": claude(system, turns[: 1 + call % 2 * 2])}))
    (folder / "calls.jsonl").write_text("\n".join(lines))


def test_one_changing_line_is_one_cause_within_and_between_conversations(folder, capsys):
    clock_log(folder, "You are the clerk.")
    main(["traffic", "calls.jsonl", "--json"])
    assert len([each for each in json.loads(capsys.readouterr().out)["causes"] if each["lost_tokens"]]) == 2
    main(["traffic", "calls.jsonl", "--report", "report.md"])
    report = (folder / "report.md").read_text(encoding="utf-8")
    assert report.count("starting with call") == 1
    assert "5 calls, starting with call 2" in report


def test_a_templates_report_says_what_it_prices_and_names_none_of_the_authors_folders(folder, template):
    main(["inspect", str(folder / template), "--report", "report.md"])
    report = (folder / "report.md").read_text(encoding="utf-8").replace("\\", "")
    assert "not the tools and messages that your code adds" in report
    assert "prompt.j2:3" in report
    assert str(folder) not in report


def test_a_log_with_no_pace_has_all_its_figures_by_the_thousand_calls(folder):
    main(["traffic", "calls.jsonl", "--report", "report.md"])
    report = (folder / "report.md").read_text(encoding="utf-8")
    figures = next(line for line in report.splitlines() if "of the input tokens" in line)
    assert figures.count("per 1,000 calls") == 3
    assert "these few calls" in report
