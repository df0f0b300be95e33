import json
import random
from collections import Counter
from dataclasses import replace
from functools import cache

import pytest

from tests.builders import ESTIMATOR, MARK, assistant, claude, layout_of, text, user, words
from tests.layout.layouts import BY_BREAKPOINTS, BY_UNITS, CLOCK, MANUAL, ROUTES, call, conversation, marked, texts
from workbench.core.block import Kind, Role, Section
from workbench.core.layout import Note, Rate, Retention
from workbench.dialects.block_edits import parted_calls
from workbench.dialects.render import render
from workbench.layout.findings import find
from workbench.layout.optimise import changes_role, optimise
from workbench.layout.variables import make_variable, set_rate
from workbench.layout.workload import replay
from workbench.report import sentences

CLAUDE, GPT = ROUTES[0], ("responses", "gpt-5.6")
CHAT = (words(200, 1), words(200, 2), "And the other order?")
LOOP = ("Refund the order.", call("c1"), call("c2", "c3"))
PROSE = MANUAL.replace("\n", ". ")


def with_variable(layout, index, value, name, rate=Rate.CALL):
    start = texts(layout)[index].index(value)
    return set_rate(make_variable(layout, index, start, start + len(value), name), name, rate)


@pytest.mark.parametrize("route", [*ROUTES, BY_UNITS])
@pytest.mark.parametrize(("turns", "marks"), [(("Where is it?",), ()), (CHAT, (0,)), (LOOP, (0, -1))])
def test_a_clock_in_the_first_line_ends_up_behind_everything_stable(route, turns, marks):
    result = optimise(ESTIMATOR, conversation(route, f"{CLOCK}\n{MANUAL}", turns, marks=marks))
    before, _, after = "".join(filter(None, texts(result.layout))).partition(CLOCK)
    assert before.startswith(MANUAL)
    assert MANUAL not in after
    assert result.before.usage.hit_rate < 0.01
    assert result.after.usage.hit_rate > 0.85
    assert result.saving > 0
    assert not [sentences.words(each.problem) for each in find(result.after) if each.fails]


def test_system_text_keeps_its_role_where_it_can():
    kept = optimise(ESTIMATOR, conversation(CLAUDE, f"{CLOCK}\n{MANUAL}"))
    assert kept.layout.request.body["system"] == [text(f"{MANUAL}\n\n", marked=True), text(CLOCK)]
    for route in (ROUTES[1], GPT):
        result = optimise(ESTIMATOR, conversation(route, f"{CLOCK}\n{MANUAL}", LOOP))
        assert result.layout.outline.blocks[-1].role is Role.SYSTEM
        assert not any(changes_role(each) for each in result.changes)


def test_a_change_of_role_is_listed():
    result = optimise(ESTIMATOR, conversation(CLAUDE, f"{CLOCK}\n{MANUAL}", LOOP))
    assert result.layout.outline.blocks[-1].role is Role.USER
    assert [
        "system text becomes user text" in sentences.words(each) for each in result.changes if changes_role(each)
    ] == [True]


def test_a_moved_line_goes_behind_a_conversation_that_grows():
    result = optimise(ESTIMATOR, conversation(("chat", "gpt-4o"), f"{CLOCK}\n{MANUAL}", CHAT))
    assert [each.text for each in result.layout.outline.blocks[-2:]] == [CHAT[-1], CLOCK]


def test_a_clock_that_ends_one_long_line_is_split_off_where_it_stands():
    line = MANUAL.replace("\n", ". ") + ". "
    assert texts(optimise(ESTIMATOR, conversation(CLAUDE, line + CLOCK, marks=[0])).layout)[:2] == [line, CLOCK]


def test_one_line_of_json_is_left_with_the_reason():
    layout = conversation(CLAUDE, json.dumps({"now": "2027-03-09T14:03:22Z", "note": "Hi. ", "rules": PROSE}))
    result = optimise(ESTIMATOR, layout)
    assert result.layout is layout
    assert "cannot move" in sentences.words(result.notes[0])


def test_a_date_stays_in_its_block_where_no_breakpoint_needs_a_new_one():
    layout = conversation(("chat", "gpt-4o"), f"Today is 2027-03-09.\n{MANUAL}")
    result = optimise(ESTIMATOR, with_variable(layout, 0, "2027-03-09", "today", Rate.DAY))
    assert render(result.layout).blocks[0].text == f"{MANUAL}\n\nToday is 2027-03-09."


def test_rates_are_layered_slowest_first_with_a_breakpoint_each():
    profile = words(400, 5)
    layout = conversation(CLAUDE, f"{CLOCK}\nProfile: {profile}\nToday's date is 2027-03-09.\n{MANUAL}", marks=[0])
    result = optimise(ESTIMATOR, with_variable(layout, 0, profile, "profile", Rate.USER))
    assert texts(result.layout)[:4] == [
        f"{MANUAL}\n\n",
        "Today's date is 2027-03-09.\n\n",
        "Profile: {{profile}}\n\n",
        CLOCK,
    ]
    assert marked(result.layout) == [0, 1, 2]
    assert render(result.layout).blocks[2].text == f"Profile: {profile}\n\n"


def test_the_instructions_trap():
    result = optimise(ESTIMATOR, conversation(GPT, MANUAL).with_note(1, Note(changes=Rate.CALL)))
    body = result.layout.request.body
    assert "instructions" not in body
    assert body["prompt_cache_options"] == {"mode": "explicit"}
    assert body["input"][0]["role"] == "developer"
    assert marked(result.layout) == [0]
    assert "instructions" in sentences.words(result.changes[-1])


def test_instructions_stay_when_the_server_holds_the_conversation():
    layout = conversation(GPT, f"{CLOCK}\n{MANUAL}", previous_response_id="resp_1")
    assert optimise(ESTIMATOR, layout).layout.request.body["instructions"] == f"{CLOCK}\n{MANUAL}"


def test_a_document_in_the_user_s_turn_stays_the_user_s():
    layout = layout_of(claude(messages=[user(text(f"{CLOCK}\n{MANUAL}", marked=True), text("What is covered?"))]))
    result = optimise(ESTIMATOR, layout)
    assert "system" not in result.layout.request.body
    assert texts(result.layout) == [f"{MANUAL}\n\n", f"{CLOCK}\n\n", "What is covered?"]
    assert marked(result.layout) == [0]


def test_tools_that_vary_go_last():
    tools = [("admin", "Deletes."), ("search", words(1500))]
    layout = conversation(CLAUDE, MANUAL, tools=tools, marks=[2]).with_note(0, Note(changes=Rate.USER))
    result = optimise(ESTIMATOR, layout)
    assert [block.name for block in result.layout.outline.blocks[:2]] == ["search", "admin"]
    assert marked(result.layout) == [0, 2]


def test_a_pinned_block_is_left_with_the_reason():
    layout = conversation(CLAUDE, [CLOCK, MANUAL]).with_note(0, Note(pinned=True))
    result = optimise(ESTIMATOR, layout)
    assert result.layout is layout
    assert "pinned" in sentences.words(result.notes[0])


def test_a_followed_file_is_moved_whole_or_not_at_all():
    layout = conversation(CLAUDE, f"{CLOCK}\n{MANUAL}").with_note(0, Note(file="system.md"))
    assert texts(optimise(ESTIMATOR, layout).layout) == texts(layout)


@pytest.mark.parametrize(("model", "moves"), [("claude-fable-5-2", False), ("claude-sonnet-4-6", True)])
def test_text_that_thinking_is_bound_to_is_not_edited(model, moves):
    thought = {"type": "thinking", "thinking": "Look it up.", "signature": "c2ln"}
    messages = [user("Hi"), assistant(thought, text("Hello")), user(text("Refund it.", marked=True))]
    result = optimise(ESTIMATOR, layout_of(claude(f"{CLOCK}\n{MANUAL}", messages, model)))
    assert (texts(result.layout)[0] == MANUAL) is moves
    assert any("thinking" in sentences.words(note) for note in result.notes) is not moves


def test_lifetimes_are_kept():
    result = optimise(ESTIMATOR, layout_of(claude([text(MANUAL), text(CLOCK, ttl="1h")])))
    assert result.layout.request.body["system"] == [text(MANUAL, ttl="1h"), text(CLOCK)]


def test_automatic_caching_of_a_changing_question_gives_way_to_a_marker():
    layout = layout_of(claude(MANUAL, cache_control=MARK)).with_note(1, Note(changes=Rate.CALL))
    body = optimise(ESTIMATOR, layout).layout.request.body
    assert "cache_control" not in body
    assert body["system"] == [text(MANUAL, marked=True)]


@pytest.mark.parametrize(
    "layout",
    [
        conversation(CLAUDE, MANUAL, [words(900)], marks=(0, 1)),
        conversation(CLAUDE, MANUAL, marks=[0], cache_control=MARK),
        conversation(GPT, MANUAL, marks=[0], prompt_cache_key="7c9e6679-7425-40de-944b-e07fc1f90ae7"),
    ],
)
def test_nothing_is_taken_away_on_a_guess(layout):
    assert optimise(ESTIMATOR, layout).changes == ()


def test_on_a_guess_a_breakpoint_that_works_keeps_its_slot():
    system = [words(1500, 1), words(1500, 2), f"Today is 2027-03-09.\n\n{words(1500, 3)}"]
    layout = conversation(CLAUDE, system, marks=(0, 1, -1))
    after = optimise(ESTIMATOR, layout).layout
    assert {texts(layout)[index] for index in marked(layout)} < {texts(after)[index] for index in marked(after)}


def test_no_retention_means_no_breakpoints():
    layout = replace(conversation(CLAUDE, MANUAL), retention=Retention.NONE)
    assert optimise(ESTIMATOR, layout).layout is layout


@pytest.mark.parametrize("route", BY_BREAKPOINTS)
def test_a_healthy_loop_is_left_alone(route):
    assert optimise(ESTIMATOR, conversation(route, MANUAL, LOOP, marks=(0, -1))).changes == ()


def random_layout(chance):
    def passage():
        lines = [CLOCK, "Today is 2027-03-09.", "Session ID: 9f31c2aa", "Name: Mina", "", "한국어 안내문입니다."]
        pieces = [
            *chance.sample(lines, chance.randrange(3)),
            words(chance.choice([5, 80, 1300, 2600]), chance.random()),
        ]
        chance.shuffle(pieces)
        return chance.choice(["\n", "\r\n", "\n\n"]).join(pieces)

    turns = [passage() if chance.random() < 0.3 else "Hello?"]
    for number in range(chance.choice([0, 0, 1, 3])):
        turns += (
            [call(f"a{number}", f"b{number}")] if chance.random() < 0.5 else [words(90, number), [passage(), "Why?"]]
        )
    tools = [(f"tool{number}", passage()) for number in range(chance.choice([0, 0, 2]))]
    marks = [chance.randrange(30) for _ in range(chance.choice([0, 1, 2, 6]))]
    layout = conversation(chance.choice(ROUTES), [passage() for _ in range(chance.randint(1, 3))], turns, tools, marks)
    if chance.random() < 0.5:
        return layout
    for index, block in enumerate(layout.outline.blocks):
        if "Mina" in (block.text or ""):
            layout = with_variable(layout, index, "Mina", f"name{index}", chance.choice(list(Rate)))
        if chance.random() < 0.2:
            changes = chance.choice([None, None, *Rate])
            layout = layout.with_note(index, replace(layout.note(index), pinned=chance.random() < 0.5, changes=changes))
    return replace(layout, grows=chance.choice([None, None, True, False]))


def lines_of(layout, roles=tuple(Role)):
    blocks = [block for block in render(layout).blocks if block.text and block.role in roles]
    return Counter(line for block in blocks for line in block.text.splitlines() if line)


def history_of(layout, among):
    blocks = dict(zip(layout.ids, layout.outline.blocks, strict=True))
    return [
        each
        for each in layout.ids
        if each in among and (blocks[each].kind, blocks[each].role) != (Kind.TEXT, Role.SYSTEM)
    ]


@pytest.mark.parametrize("seed", range(12))
def test_the_guarantees_hold_for_random_layouts(seed):
    chance = random.Random(seed)
    for number in range(20):
        # The findings run the optimiser several times more, so only some layouts have theirs checked.
        check_guarantees(random_layout(chance), with_findings=number % 5 == 0)


def expense(layout, start):
    cost = replay(ESTIMATOR, replace(layout, grows=start.call.grows), 18)
    return float("inf") if cost.rejected else cost.expense


def check_guarantees(layout, with_findings):
    frozen = json.dumps(layout.request.body)
    result = optimise(ESTIMATOR, layout)
    after, outline = result.layout, layout.outline
    assert json.dumps(layout.request.body) == frozen
    assert bool(result.changes) == (json.dumps(after.request.body) != frozen)

    assert lines_of(after) == lines_of(layout)
    assert not lines_of(after, [Role.SYSTEM]) - lines_of(layout, [Role.SYSTEM])
    demoted = lines_of(layout, [Role.SYSTEM]) != lines_of(after, [Role.SYSTEM])
    assert demoted == any(changes_role(each) for each in result.changes)
    assert all(block.text.strip() for block in after.outline.blocks if block.kind is Kind.TEXT)
    earlier = set(layout.ids[outline.section(Section.MESSAGES).start : outline.final_turn.start])
    assert history_of(after, earlier) == history_of(layout, earlier)
    assert not parted_calls(after.outline)
    pinned = [index for index in range(len(layout.ids)) if layout.note(index).pinned]
    for index in pinned:
        old, new = outline.blocks[index], after.outline.blocks[after.ids.index(layout.ids[index])]
        assert (new.text, new.section, len(new.markers)) == (old.text, old.section, len(old.markers))

    assert not result.after.rejected or pinned
    assert result.after.rejected or not result.after.warm.prompt.rejections
    before = cache(lambda: expense(layout, result.before))
    if after is not layout:
        assert expense(after, result.before) <= 1.01 * before()
        assert optimise(ESTIMATOR, after).changes == ()
    for finding in find(result.before, result) if with_findings else ():
        assert not (finding.fix and finding.fails) or expense(finding.fix.layout, result.before) < 1.01 * before()
