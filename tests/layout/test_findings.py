import unicodedata

import pytest

from tests.builders import ESTIMATOR, MARK, assistant, claude, layout_of, text, user, words
from tests.layout.layouts import BY_BREAKPOINTS, CLOCK, MANUAL, ROUTES, call, conversation, marked, texts
from workbench.core.layout import Note, Rate
from workbench.dialects.render import render
from workbench.layout.findings import Severity, find, tidy_up, tidy_ups
from workbench.layout.inspection import inspect
from workbench.layout.next_call import dismiss
from workbench.layout.variables import make_variable, set_rate
from workbench.report import sentences
from workbench.report.findings import detail

CLAUDE, GPT = ROUTES[0], ("responses", "gpt-5.6")
LOOP = ("Refund the order.", call("c1"), call("c2", "c3"))
UUID = "3d6f0a9e-51c2-4b7a-9e08-6a1f27c4d5b3"
THOUGHT = {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}
MANY_PARTS = ("Hi", "Hello", [words(30, seed) for seed in range(25)])


def failing(layout):
    return [each for each in find(inspect(ESTIMATOR, layout)) if each.fails]


def ahead(line):
    return conversation(CLAUDE, f"{line}\n{MANUAL}", marks=[0]), "volatile-value", "/system/0/text"


FAULTS = {
    "clock": ahead(CLOCK),
    "date": ahead("오늘은 2027년 3월 9일입니다."),
    "uuid": ahead(UUID),
    "request id": ahead("Request ID: req_8fK2mQ9xLw4T"),
    "session id": ahead(f"Session: {UUID}"),
    "user id": ahead("User ID: 48213"),
    "clock that ends the block": (conversation(CLAUDE, f"{MANUAL}\n{CLOCK}", marks=[0]), *ahead("")[1:]),
    "clock on a prefix model": (
        conversation(ROUTES[-2], f"{CLOCK}\n{MANUAL}"),
        "volatile-value",
        "/systemInstruction/parts/0/text",
    ),
    "clock ahead of a history": (
        conversation(CLAUDE, [MANUAL, CLOCK], LOOP, marks=(0, -1)),
        "volatile-value",
        "/system/1/text",
    ),
    "marker on a clock": (
        conversation(CLAUDE, [MANUAL, CLOCK], marks=[1]),
        "volatile-value",
        "/system/1/text",
    ),
    "marker on the question": (
        conversation(CLAUDE, MANUAL, marks=[1]),
        "breakpoint-on-changing-block",
        "/messages/0/content/0/text",
    ),
    "automatic": (
        conversation(CLAUDE, MANUAL, cache_control=MARK),
        "breakpoint-on-changing-block",
        "/messages/0/content",
    ),
    "no marker": (conversation(CLAUDE, MANUAL), "no-breakpoint", None),
    "history after the last marker": (
        conversation(CLAUDE, MANUAL, ("Go.", words(2000), "Why?"), marks=[0]),
        "no-breakpoint",
        None,
    ),
    "marker too early": (
        conversation(CLAUDE, ["Be brief.", MANUAL], marks=[0]),
        "below-minimum",
        None,
    ),
    "five markers": (
        conversation(CLAUDE, [MANUAL] * 5, marks=range(5)),
        "invalid-breakpoint",
        "/system/4/cache_control",
    ),
    "no slot for automatic": (
        conversation(CLAUDE, [MANUAL] * 4, LOOP, marks=range(4), cache_control=MARK),
        "invalid-breakpoint",
        "/cache_control",
    ),
    "lifetimes": (
        layout_of(claude([text(MANUAL, ttl="5m"), text(MANUAL, ttl="1h")])),
        "invalid-breakpoint",
        "/system/1/cache_control",
    ),
    "unknown lifetime": (layout_of(claude([text(MANUAL, ttl="2h")])), "invalid-breakpoint", "/system/0/cache_control"),
    "removed setting": (
        conversation(CLAUDE, MANUAL, marks=[0], anthropic_version="2026-10-21", temperature=0),
        "setting",
        "/temperature",
    ),
    "marker on thinking": (
        layout_of(claude("Hi", [user("Hi"), assistant({**THOUGHT, "cache_control": MARK}, text("Yes")), user("So?")])),
        "invalid-breakpoint",
        "/messages/1/content/0/cache_control",
    ),
    "lookback": (
        conversation(CLAUDE, MANUAL, MANY_PARTS, marks=(0, -1)),
        "lookback",
        None,
    ),
    "instructions": (conversation(GPT, MANUAL), "breakpoint-on-changing-block", "/input/0/content"),
    "explicit mode": (
        conversation(GPT, MANUAL, prompt_cache_options={"mode": "explicit"}),
        "no-breakpoint",
        "/prompt_cache_options/mode",
    ),
    "cache key": (
        conversation(("chat", "gpt-4o"), MANUAL, prompt_cache_key=f"shop-{UUID}"),
        "cache-key",
        "/prompt_cache_key",
    ),
    "switched off": (
        conversation(ROUTES[-2], MANUAL, cacheControl={"mode": "OFF"}),
        "no-breakpoint",
        "/cacheControl/mode",
    ),
    "nothing to share": (
        conversation(CLAUDE, "Be brief.", [MANUAL], marks=[1]).with_note(1, Note(changes=Rate.CALL)),
        "wasted-write",
        "/messages/0/content/0/cache_control",
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_is_found_priced_fixed_and_can_be_dismissed(name):
    layout, cause, pointer = FAULTS[name]
    finding = failing(layout)[0]
    assert (finding.diagnosis.cause, finding.diagnosis.pointer) == (cause, pointer)
    assert finding.severity is Severity.REJECTED or finding.dollars > 0
    assert [sentences.words(each.problem) for each in failing(finding.fix.layout)] == []
    assert finding.key not in [each.key for each in failing(dismiss(layout, finding.key))]


def test_the_price_of_a_clock_is_what_fixing_it_saves():
    layout = FAULTS["clock"][0]
    (finding,) = failing(layout)
    saved = inspect(ESTIMATOR, layout).cost.input - inspect(ESTIMATOR, finding.fix.layout).cost.input
    assert finding.dollars == pytest.approx(1000 * saved, rel=0.02)


def test_a_fix_of_the_text_leaves_the_tools():
    tools = [("admin", "Deletes."), ("search", words(1500))]
    layout = conversation(CLAUDE, f"{CLOCK}\n{MANUAL}", tools=tools, marks=[2])
    findings = failing(layout.with_note(0, Note(changes=Rate.USER)))
    fix = next(each.fix for each in findings if each.is_guess)
    assert sentences.words(fix.label) == "Move it below the breakpoint"
    assert [each.strip() for each in texts(fix.layout)[:4]] == ["Deletes.", words(1500).strip(), MANUAL.strip(), CLOCK]


@pytest.mark.parametrize(
    ("layout", "label"),
    [
        (conversation(CLAUDE, f"{CLOCK}\n{MANUAL}"), "Move it below a new breakpoint"),
        (ahead(f"{CLOCK}\nUser ID: 48213")[0], "Move what changes below the fixed text"),
        (conversation(CLAUDE, f"{CLOCK}\n{MANUAL}", LOOP, marks=(0, -1)), "Move it into the user's turn"),
    ],
)
def test_a_fix_says_what_it_does(layout, label):
    finding = next(each for each in failing(layout) if "clock" in sentences.words(each.problem))
    assert sentences.words(finding.fix.label) == label
    assert ("turns system text into user text" in detail(finding)) == ("user's turn" in label)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("rest", [[], [words(2000, 1)]])
def test_a_date_in_the_first_line_has_a_fix_on_every_provider(route, rest):
    layout = conversation(route, [f"Today is 2027-03-09.\n{MANUAL}", *rest], marks=[len(rest)])
    (finding,) = failing(layout)
    assert "".join(texts(finding.fix.layout)).index("Today") >= len(MANUAL + "".join(rest))
    assert failing(finding.fix.layout) == []


def test_all_that_changes_ahead_of_stable_text_is_one_finding_worded_as_a_guess():
    layout = conversation(CLAUDE, f"Today is 2027-03-09.\n{MANUAL}\n{CLOCK}\n{words(400)}", marks=[0])
    (finding,) = failing(layout)
    assert sentences.words(finding.problem).startswith("What looks like a date and what looks like a clock may change")
    assert detail(finding).startswith("If they change, ")
    assert finding.saving.per_month > 0
    assert failing(dismiss(layout, finding.key)) == []
    assert failing(dismiss(layout, finding.key.split("+")[1]))[0].key == finding.key.split("+")[0]


def test_a_woven_value_is_offered_a_reference_and_any_other_is_not():
    def second_fix(system):
        layout = conversation(CLAUDE, system, marks=[0])
        while (at := texts(layout)[0].find("Mina")) >= 0:
            layout = make_variable(layout, 0, at, at + 4, "name")
        return failing(set_rate(layout, "name", Rate.USER))[0].other_fix

    steps = "".join(f"{number}. Tell Mina this: {' '.join(words(300, number).split())}\n" for number in range(1, 9))
    fixed = render(second_fix(f"You answer for a shop.\n\n{steps}").layout)
    assert "".join(block.text for block in fixed.blocks).count("Mina") == 1
    assert second_fix(f"Name: Mina\n\n{MANUAL}") is None


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("turns", "marks"), [(["Why?"], [0]), (LOOP, (0, -1)), (("A?", "B.", "C?"), (0, -1)), (LOOP, [-1])]
)
def test_healthy_requests_have_no_findings(route, turns, marks):
    system = f"This agreement is dated 9 March 2021.\n{MANUAL}"
    assert find(inspect(ESTIMATOR, conversation(route, system, turns, marks=marks))) == ()


@pytest.mark.parametrize("route", BY_BREAKPOINTS)
def test_a_clock_below_the_breakpoint_is_fine(route):
    assert failing(conversation(route, [MANUAL, CLOCK], marks=[0])) == []


@pytest.mark.parametrize("route", ROUTES)
def test_a_prompt_too_short_to_cache_only_gets_advice(route):
    findings = find(inspect(ESTIMATOR, conversation(route, f"{CLOCK}\nBe brief.")))
    # With the text that xAI adds, even this prompt is above its minimum.
    assert {each.severity for each in findings} == (set() if "grok" in route[1] else {Severity.ADVICE})


def test_a_marker_below_the_minimum_says_by_how_much():
    layout = conversation(("anthropic", "claude-haiku-4-5"), words(2000), marks=[0])
    (finding,) = failing(layout)
    assert f"≈{4096 - inspect(ESTIMATOR, layout).breakpoints[0].tokens:,} tokens below" in sentences.words(
        finding.problem
    )
    assert finding.fix is None


@pytest.mark.parametrize(("route", "advice"), [(GPT, "allowed_tools"), (CLAUDE, "defer_loading")])
def test_tools_that_vary_by_user(route, advice):
    layout = conversation(route, MANUAL, tools=[("admin", "Deletes.")], marks=[1]).with_note(0, Note(changes=Rate.USER))
    (finding,) = failing(layout)
    assert (finding.diagnosis.cause, finding.index) == ("tool-edit", 0)
    assert advice in detail(finding)


def test_markers_that_the_model_ignores():
    body = {"model": "gpt-4o", "messages": [{"role": "system", "content": [text(MANUAL, marked=True)]}, user("Why?")]}
    (finding,) = find(inspect(ESTIMATOR, layout_of(body)))
    assert not finding.fails
    assert marked(finding.fix.layout) == []


def test_a_document_ahead_of_the_question_can_be_declared_fixed():
    advice = next(each for each in find(inspect(ESTIMATOR, conversation(CLAUDE, "Hi", [[MANUAL, "Why?"]]))) if each.fix)
    assert marked(failing(advice.fix.layout)[0].fix.layout) == [1]


def test_a_tidy_layout_is_offered_nothing():
    assert tidy_ups(ESTIMATOR, conversation(CLAUDE, MANUAL, tools=[("a", "A."), ("b", "B.")])) == ()


def test_keeping_only_the_date():
    layout = conversation(CLAUDE, f"{CLOCK}\n{MANUAL}", marks=[0])
    for start in (layout, make_variable(layout, 0, 14, len(CLOCK), "now")):
        tidied = tidy_up(ESTIMATOR, start, "date-only").layout
        assert render(tidied).blocks[0].text == f"Current time: 2027-03-09\n{MANUAL}"
        assert inspect(ESTIMATOR, tidied).usage.hit_rate > 0.9


@pytest.mark.parametrize("route", ROUTES)
def test_sorting_tools_leaves_the_breakpoint_last(route):
    layout = conversation(route, MANUAL, tools=[("c", "C."), ("a", "A."), ("b", "B.")], marks=[2])
    tidied = tidy_up(ESTIMATOR, layout, "sort-tools").layout
    assert [block.name for block in tidied.outline.blocks[:3]] == ["a", "b", "c"]
    assert marked(tidied) == marked(layout)


def test_normalising_text_keeps_variables_and_leaves_pinned_blocks():
    messy = unicodedata.normalize("NFD", "Café \t\r\nName: Mina \r\n한글  ")
    layout = make_variable(conversation(CLAUDE, [messy] * 3), 0, messy.index("Mina"), messy.index("Mina") + 4, "name")
    layout = layout.with_note(2, Note(pinned=True))
    assert len(tidy_ups(ESTIMATOR, layout)) == 3
    for name in ("line-ends", "trailing-spaces", "unicode"):
        layout = tidy_up(ESTIMATOR, layout, name).layout
    assert [block.text for block in render(layout).blocks[:3]] == ["Café\nName: Mina\n한글"] * 2 + [messy]


def test_uncovered_text_behind_a_clock_is_the_block_that_its_finding_selects():
    layout = conversation(CLAUDE, [f"{CLOCK}\n{MANUAL}", words(3000, 2)], marks=[0])
    assert [each.index for each in failing(layout) if each.key == "uncovered"] == [1]
