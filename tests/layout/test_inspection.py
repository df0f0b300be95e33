from dataclasses import replace

import pytest

from tests.builders import ESTIMATOR, claude, layout_of, text, tool, words
from tests.layout.layouts import CLOCK, MANUAL, ROUTES, call, conversation
from workbench.core.layout import Note, Rate
from workbench.layout.findings import find
from workbench.layout.inspection import BreakpointStatus, inspect
from workbench.layout.variables import make_variable, set_rate
from workbench.report import sentences
from workbench.report.cards import card
from workbench.report.inspection import breakpoint_effect, headline

CLAUDE = ROUTES[0]


def fates(inspection):
    return [inspection.fate(index) for index in range(len(inspection.layout.ids))]


def test_a_clock_between_two_breakpoints():
    tools = [tool("search", words(1500), cache_control={"type": "ephemeral"})]
    inspection = inspect(ESTIMATOR, layout_of(claude([text(CLOCK), text(MANUAL, marked=True)], tools=tools)))
    assert fates(inspection) == ["read", "written", "written", "uncached"]
    assert [(each.number, breakpoint_effect(inspection, each)) for each in inspection.breakpoints] == [
        (1, "hits"),
        (2, "written on every call, never read"),
    ]
    assert (inspection.boundary.block, inspection.boundary.offset) == (1, 14)
    usage = inspection.usage
    assert usage.read == inspection.breakpoints[0].tokens
    assert inspection.cost.input == pytest.approx((usage.read * 0.3 + usage.write * 3.75 + usage.uncached * 3) / 1e6)
    assert inspection.cost.without_cache == pytest.approx(usage.input * 3 / 1e6)
    assert headline(inspection) == f"If the clock changes, the next call reads {usage.hit_rate:.0%} from the cache"


def test_a_short_prefix_says_by_how_much():
    inspection = inspect(ESTIMATOR, conversation(CLAUDE, words(300), marks=[0]))
    (report,) = inspection.breakpoints
    assert (
        breakpoint_effect(inspection, report) == f"not cached: ≈{1024 - report.tokens:,} short of the minimum of 1,024"
    )


def test_a_rolling_breakpoint_hits():
    inspection = inspect(ESTIMATOR, conversation(CLAUDE, MANUAL, ("Go.", call("c1")), marks=[-1]))
    assert set(fates(inspection)) == {"read"}
    assert inspection.breakpoints[0].status is BreakpointStatus.HITS
    assert inspection.boundary.block == 4


def test_a_boundary_for_each_rate():
    layout = conversation(CLAUDE, [MANUAL, "Today is 2027-03-09.", "You talk to Mina.", CLOCK])
    layout = set_rate(make_variable(layout, 2, 12, 16, "name"), "name", Rate.USER)
    assert [(each.rate, each.block) for each in inspect(ESTIMATOR, layout).boundaries] == [
        ("day", 1),
        ("user", 2),
        ("call", 3),
    ]


@pytest.mark.parametrize("route", ROUTES)
def test_the_headline_warns_of_a_slower_change_that_loses_the_prefix(route):
    today = "Today is 2027-03-09."
    early = conversation(route, f"{today}\n{MANUAL}", marks=[0])
    assert "until the date changes" in headline(inspect(ESTIMATOR, early))
    named = set_rate(make_variable(early, 0, 0, len(today), "name"), "name", Rate.USER)
    assert "until the variable “name” changes" in headline(inspect(ESTIMATOR, named))
    assert "until" not in headline(inspect(ESTIMATOR, conversation(route, [MANUAL, today], marks=[0, 1])))


def test_what_changes_most_often_is_named_first():
    inspection = inspect(ESTIMATOR, conversation(CLAUDE, f"Today is 2027-03-09.\n{CLOCK}\n{MANUAL}"))
    assert [each.text for each in card(inspection.layout, 0, inspection.sources_in.get(0, ())).tags[1:]] == [
        "clock · every call",
        "date · every day",
    ]
    assert "clock" in sentences.words(inspection.assumptions[0].remark)


def test_doubts_are_in_the_headline():
    assert "does not promise a hit" in headline(inspect(ESTIMATOR, conversation(("chat", "gpt-4o"), MANUAL)))
    sizes = [inspect(ESTIMATOR, conversation(CLAUDE, words(size), marks=[0])) for size in range(700, 1100, 20)]
    assert "could go either way" in headline(min(sizes, key=lambda each: abs(each.breakpoints[0].tokens - 1024)))
    assert "server" in headline(
        inspect(ESTIMATOR, conversation(("responses", "gpt-5.6"), MANUAL, previous_response_id="r"))
    )


def on_gemini(fixed_words, question_words):
    parts = [[{"text": words(size, seed)}] for seed, size in enumerate((fixed_words, question_words))]
    body = {"model": "gemini-2.5-pro", "systemInstruction": {"parts": parts[0]}, "contents": [{"parts": parts[1]}]}
    inspection = inspect(ESTIMATOR, layout_of(body))
    (short,) = [each for each in find(inspection) if each.key == "below-minimum"]
    return inspection, sentences.words(short.problem)


def test_a_whole_prompt_near_the_minimum_casts_no_doubt_on_fixed_text_that_is_far_below_it():
    inspection, finding = on_gemini(2500, 1200)
    assert inspection.warm.is_near_minimum
    assert (headline(inspection), inspection.read_doubts) == ("The next call reads nothing from the cache", ())
    assert "is too short to cache" in finding


def test_fixed_text_just_below_the_minimum_is_in_doubt_in_the_headline_and_the_finding_alike():
    inspection, finding = on_gemini(3650, 20)
    assert "could go either way" in headline(inspection)
    assert "may be too short to cache" in finding


def test_a_stored_cache_of_unknown_size_is_not_called_a_miss():
    layout = layout_of({"cachedContent": "cachedContents/a1", "contents": [{"parts": [{"text": "Why?"}]}]})
    assert "is unknown" in headline(inspect(ESTIMATOR, layout))


def test_a_rejected_request():
    inspection = inspect(ESTIMATOR, conversation(CLAUDE, [MANUAL] * 5, marks=range(5)))
    assert "reject" in headline(inspection)
    assert breakpoint_effect(inspection, inspection.breakpoints[4]) == "gets the request rejected"


def test_an_unknown_model_has_no_price_and_says_whose_rules_apply():
    inspection = inspect(ESTIMATOR, conversation(("anthropic", "claude-nonesuch-9"), MANUAL))
    assert inspection.cost is None
    assert any("not a known model" in sentences.words(doubt) for doubt in inspection.doubts)


def test_cards():
    layout = conversation(CLAUDE, [f"# Rules\n{CLOCK}", MANUAL], ("Go.", call("c1")), tools=[("find", "Finds\nit.")])
    inspection = inspect(ESTIMATOR, replace(layout.with_note(2, Note(name="Manual", pinned=True)), grows=True))
    cards = [card(inspection.layout, index, inspection.sources_in.get(index, ())) for index in range(6)]
    assert [each.title for each in cards] == ["find", "Rules", "Manual", "User message", "find", "Tool result"]
    assert cards[0].preview == "Finds it."
    assert cards[1].tags == (("text", False), ("clock · every call", True))
    assert cards[2].tags[-1].text == "pinned"
    assert len(cards[2].preview) == 200


@pytest.mark.parametrize("body", [{"messages": []}, {"system": "Hi", "messages": []}, {"messages": [{"role": "user"}]}])
@pytest.mark.parametrize("grows", [None, True])
def test_a_layout_with_next_to_nothing_in_it(body, grows):
    inspection = inspect(
        ESTIMATOR, replace(layout_of({"model": "claude-sonnet-4-6", "max_tokens": 1, **body}), grows=grows)
    )
    assert headline(inspection) == "The next call reads nothing from the cache"
    assert inspection.boundary.block <= len(inspection.layout.ids)
