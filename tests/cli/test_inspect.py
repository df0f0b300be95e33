import json

import pytest

from tests.layout.layouts import CLOCK, MANUAL, ROUTES, conversation
from workbench.cli.app import main


@pytest.fixture
def run(tmp_path, capsys):
    def run(layout, *options):
        path = tmp_path / "request.json"
        path.write_text(json.dumps(layout.request.body))
        return main(["inspect", str(path), *options]), *capsys.readouterr()

    return run


def clock():
    return conversation(ROUTES[0], f"{CLOCK}\n{MANUAL}", marks=[0])


def test_json_has_the_fields_that_scripts_use(run):
    status, out, _ = run(clock(), "--json")
    report = json.loads(out)
    assert status == 1
    assert [block["pointer"] for block in report["blocks"]] == ["/system/0", "/messages/0/content"]
    assert report["blocks"][0]["tokens"] > 4000
    assert [(each["cause"], each["pointer"]) for each in report["findings"]] == [("volatile-value", "/system/0/text")]
    assert report["predicted"]["read"] == 0 < report["predicted"]["write"]


def test_a_healthy_request_and_mere_advice_pass(run):
    assert run(conversation(ROUTES[0], MANUAL, marks=[0]))[0] == 0
    status, out, _ = run(conversation(ROUTES[0], "Be brief."))
    assert status == 0
    assert "Advice" in out


def test_the_printed_key_dismisses(run):
    assert "key: volatile:clock:current time" in run(clock())[1]
    assert run(clock(), "--dismiss", "volatile:clock:current time")[::2] == (0, "")
    assert "matches no assumption" in run(clock(), "--dismiss", "clock")[2]


def test_a_first_turn_can_be_said_to_grow(run):
    layout = conversation(ROUTES[0], MANUAL, marks=[1])
    assert (run(layout)[0], run(layout, "--grows")[0]) == (1, 0)


def test_a_long_request_is_shortened_around_its_lines(run):
    layout = conversation(ROUTES[0], MANUAL, [f"Turn {number}" for number in range(201)], marks=(0, -1))
    assert "Turn 100" not in run(layout)[1]
    assert "Turn 100" in run(layout, "--all")[1]


def test_prompt_text_stays_text(run):
    out = run(conversation(ROUTES[0], "# \x1b[2J[red]x\x07 \ud800", tools=[("\x1b]0;t", "a")]))[1]
    assert "[red]x" in out
    assert not set(out) & set("\x1b\x07")


def test_an_unknown_sample_names_the_file(run):
    status, out, error = run(clock(), "--sample", "Z")
    assert (status, out) == (2, "")
    assert "request.json: there is no sample called Z" in error


def test_fingerprints_are_shown_on_request_and_a_causes_identifier_only_in_json(run):
    out = run(clock())[1]
    assert "Fingerprints" not in out and "volatile-value" not in out
    assert "Fingerprints" in run(clock(), "--details")[1]
