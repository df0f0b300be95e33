import json
import random
from functools import partial

import pytest

from tests.builders import words
from tests.layout.layouts import body_of
from tests.layout.learning.logs import (
    CLAUDE,
    DIALECTS,
    NAMES,
    RULES,
    layout_of_systems,
    prompts_of,
    rates,
    said,
    template,
)
from workbench.inference.template import fit
from workbench.layout.learning import Learned
from workbench.layout.learning.names import variable_name

ITEMS = {
    "elements": lambda place, number, text: f'<doc id="{number}">\n{text}\nAll rights reserved.\n</doc>',
    "numbered": lambda place, number, text: f"[{place}] {text.replace(chr(10), ' ')}",
    "headed": lambda place, number, text: f"Document {place}:\n{text}\n",
    "fields": lambda place, number, text: f"Title: {words(3, number)}\nBody: {text}\n---",
    "bullets": lambda place, number, text: f"- {text.replace(chr(10), ' ')}",
}


@pytest.mark.parametrize("calls", [2, 40])
@pytest.mark.parametrize(
    ("line", "values", "wanted"),
    [
        ("Name: {}", ["Mina Kim", "Joon Kim"], "Name: {{name}}"),
        ("It is {}.", ["2027-03-09T14:03:22Z", "2027-03-09T14:03:52Z"], "It is {{now}}."),
        ("Today is {}.", ["Monday, 8 March 2027", "Tuesday, 9 March 2027"], "Today is {{today}}."),
        ("Balance: ${} due", ["1,204.50", "1,207.50"], "Balance: ${{balance}} due"),
        ("They are on the {} plan.", ["free", "team"], "They are on the {{plan}} plan."),
        ("Folder: {}", ["/srv/job-1", "/srv/job-2"], "Folder: {{folder}}"),
        ('{{"city": "{}", "unit": "C"}}', ["Oslo", "New York"], '{"city": "{{city}}", "unit": "C"}'),
        ("<memory>{}</memory>", ["Likes the tea.", "Has the dog."], "<memory>{{memory}}</memory>"),
        ("## Open tickets\n{}", ["The lid broke.", "The box came late."], "## Open tickets\n{{open_tickets}}"),
        ("회원 등급: {}", ["일반", "골드"], "회원 등급: {{회원_등급}}"),
        ("지금 {}님과 대화합니다.", ["김민수", "박지수"], "지금 {{name}}님과 대화합니다."),
        ("用户：{}", ["张三", "张四"], "用户：{{用户}}"),
    ],
)
def test_a_value_is_taken_whole_and_named_after_what_stands_beside_it(line, values, wanted, calls):
    layout = layout_of_systems([f"{line.format(values[at % 2])}\n\n{RULES}" for at in range(calls)])
    assert template(layout) == [f"{wanted}\n\nRULES"]
    assert sorted(layout.variables[0].values.values()) == sorted(values)


@pytest.mark.parametrize("counts", [[3], [1, 2, 4]])
@pytest.mark.parametrize("calls", [2, 5, 60])
@pytest.mark.parametrize("style", ITEMS)
def test_a_list_of_documents_is_one_variable(style, calls, counts):
    found = [[(at + step * (1 + at // 12)) % 13 for step in range(counts[at % len(counts)])] for at in range(calls)]
    lists = ["\n".join(ITEMS[style](at, n, words(40, n)) for at, n in enumerate(each, 1)) for each in found]
    layout = layout_of_systems([f"Be kind.\n\n# Sources\n{each}\n\n# Rules\n{RULES}" for each in lists])
    assert [each.name for each in layout.variables] == ["sources"]
    assert [call.values["sources"].strip("-\n") for call in layout.workload.calls] == [
        each.strip("-\n") for each in lists
    ]


def test_a_table_is_one_variable():
    pick = random.Random(0)
    tables = ["\n".join(f"| {pick.choice(NAMES)} | {pick.randrange(900)} |" for _ in range(9)) for _ in range(20)]
    layout = layout_of_systems([f"# Orders\n{table}\n\n{RULES}" for table in tables])
    assert template(layout) == ["# Orders\n{{orders}}\n\nRULES"]


def test_one_name_in_twenty_places_is_one_variable():
    def system(name):
        return "\n".join(f"- {words(9, step)}\n- Ask {name} first." for step in range(20))

    layout = layout_of_systems(list(map(system, NAMES[:3])))
    assert list(rates(layout)) == ["name"]
    assert len(layout.note(0).spans) == 20


def test_labelled_values_in_a_list_stay_apart():
    systems = [f"- Name: {name}\n- Seats: {at}\n- Region: EU\n{RULES}" for at, name in enumerate(NAMES)]
    assert template(layout_of_systems(systems)) == ["- Name: {{name}}\n- Seats: {{seats}}\n- Region: EU\nRULES"]


@pytest.mark.parametrize("every", [2, 150])
def test_a_passage_that_comes_and_goes_is_sometimes_empty(every):
    offer = "Customer offer: delivery is free.\n"
    systems = [f"Be kind.\n{offer * (at % every == 1)}Customer id: {at}\n{RULES}" for at in range(400)]
    layout = layout_of_systems(systems)
    assert template(layout) == ["Be kind.\n{{customer_offer}}Customer id: {{customer_id}}\nRULES"]
    assert set(layout.variables[0].values.values()) == {"", offer}


def test_two_passages_that_come_and_go_side_by_side_are_two_variables():
    passages = [("## VIP\nBe quick.\n\n" * (at % 3 == 0), f"Alert: {at}\n\n" * (at % 2)) for at in range(40)]
    layout = layout_of_systems([f"Be kind.\n\n{vip}{alert}{RULES}" for vip, alert in passages])
    assert template(layout) == ["Be kind.\n\n{{vip}}{{alert}}RULES"]
    assert [tuple(call.values.values()) for call in layout.workload.calls] == passages


@pytest.mark.parametrize("calls", [2, 20])
@pytest.mark.parametrize("counts", [[3], [1, 2, 4], [0, 2]])
@pytest.mark.parametrize("written", [json.dumps, partial(json.dumps, indent=2), repr], ids=["line", "indented", "repr"])
def test_a_list_in_brackets_is_one_variable(written, counts, calls):
    def item(number):
        return {"id": number, "title": words(2, -number), "text": f"See [{number}], it's {words(9, number)}", "ok": 1}

    lists = [written([item(7 * at + n) for n in range(counts[at % len(counts)])]) for at in range(calls)]
    layout = layout_of_systems([f"Results: {each}\n\n{RULES}" for each in lists])
    assert template(layout) == ["Results: {{results}}\n\nRULES"]
    assert [call.values["results"] for call in layout.workload.calls] == lists


def test_one_value_in_a_long_fixed_list_leaves_the_list_fixed():
    lists = [[{"shop": name}, *({"rule": words(9, n)} for n in range(5))] for name in NAMES]
    layout = layout_of_systems([f"{json.dumps(each)}\n\n{RULES}" for each in lists])
    assert [call.values for call in layout.workload.calls] == [{"shop": name} for name in NAMES]


def test_a_name_in_an_examples_list_is_the_same_variable():
    layout = layout_of_systems([f'User: {name}\nSearch as ["news of {name}"].\n{RULES}' for name in NAMES])
    assert template(layout) == ['User: {{user_name}}\nSearch as ["news of {{user_name}}"].\nRULES']


def test_two_transcripts_under_their_own_headings_are_two_variables():
    def transcript(seed):
        return "\n".join(
            f"User: {words(8, f'{seed}u{n}')}\nBot: {words(8, f'{seed}b{n}')}" for n in range(1 + seed % 3)
        )

    systems = [f"# Earlier\n{transcript(at)}\n\n# Today\n{transcript(at + 100)}\n\n{RULES}" for at in range(24)]
    assert template(layout_of_systems(systems)) == ["# Earlier\n{{earlier}}\n\n# Today\n{{today}}\n\nRULES"]


def test_a_clock_that_stays_is_fixed():
    assert layout_of_systems([f"Current time: 2027-03-09T14:03:22Z\n{RULES}"] * 3).variables == ()


@pytest.mark.parametrize("route", DIALECTS, ids="-".join)
def test_each_rate_is_measured(route):
    pick, bodies = random.Random(1), []
    for conversation in range(60):
        user = pick.randrange(len(NAMES))
        for turn in range(2):
            lines = [
                f"Date: 2027-01-0{1 + len(bodies) // 41}",
                f"Company: {('Acme', 'Birch', 'Cobalt')[user % 3]}",
                f"User: {NAMES[user]}",
                f"Ticket: T-{conversation}",
                f"Trace: {pick.getrandbits(40)}",
            ]
            bodies.append(body_of(route, "\n\n".join([*lines, RULES]), said(conversation, turn)))
    [prompt] = prompts_of(bodies)
    users = len({call.values["user_name"] for call in prompt.calls})
    assert rates(prompt.layout) == {
        "date": ("day", 3),
        "company": ("tenant", 3),
        "user_name": ("user", users),
        "ticket": ("conversation", 60),
        "trace": ("call", 120),
    }
    workload = prompt.layout.workload
    assert (workload.users, workload.turns, prompt.layout.grows) == (users, 2, True)
    assert workload.calls_per_day == pytest.approx(2880, rel=0.02)
    assert len(set(prompt.layout.variable("user_name").values.values())) == 3


def test_neighbours_with_no_heading_are_told_apart_by_their_rates():
    systems = [f"{RULES}\n\n{words(200, at % 3)}\n\n{words(30, f'own {at}')}" for at in range(40)]
    assert [each.rate for each in layout_of_systems(systems).variables] == ["tenant", "call"]


def test_a_deploy_is_an_edit_and_the_layout_has_its_latest_text():
    systems = [f"Answer {'briefly' if at < 30 else 'in full'}.\n{RULES}" for at in range(40)]
    [prompt] = prompts_of([body_of(CLAUDE, system, said(at)) for at, system in enumerate(systems)])
    [edited] = prompt.layout.variables
    assert (edited.rate, set(edited.values.values())) == ("never", {"in full"})
    assert [(each.kind, each.facts["call"]) for each in prompt.remarks] == [(Learned.EDITED, 30)]


@pytest.mark.parametrize("counts", [[3], [1, 2, 4]])
def test_documents_and_a_handbook_with_only_a_blank_line_between_them_are_two_variables(counts):
    handbooks = [f"{words(150, f'a{n}')}\n\n{words(150, f'b{n}')}" for n in range(3)]
    found = ["\n\n".join(words(30, f"{at}/{n}") for n in range(counts[at // 3 % len(counts)])) for at in range(60)]
    systems = [f"Be kind.\n\n{each}\n\n{handbooks[at % 3]}\n\n# Rules\n{RULES * 2}" for at, each in enumerate(found)]
    documents, handbook = layout_of_systems(systems).variables
    assert (documents.rate, handbook.rate, handbook.values_seen) == ("call", "tenant", 3)
    assert all(any(value.strip(".") == each.strip(".") for each in found) for value in documents.values.values())


def test_a_separator_that_also_stands_inside_a_value_is_sought_from_the_end():
    texts = [f"Start\n\n{words(9, f'x{n}')}\n\n{words(9, f'y{n}')}\n\nteam{n % 2}\nEnd" for n in range(12)]
    assert {values[-1] for values in fit(texts)[1].values()} == {"team0", "team1"}


def test_a_transcript_that_grows_is_one_variable():
    said_so_far = ["\n\n".join(words(20, f"{at // 5}/{n}") for n in range(2 + at % 5)) for at in range(40)]
    assert len(layout_of_systems([f"# Chat\n{each}\n\n# Rules\n{RULES}" for each in said_so_far]).variables) == 1


def test_passages_that_come_and_go_side_by_side_need_no_label():
    minor = ["This customer is a minor, so take care.\n\n" * (at % 3 == 0) for at in range(40)]
    alerts = [f"Open alerts\n{words(9, at)}\n\n" * (at % 2) for at in range(40)]
    layout = layout_of_systems([f"Be kind.\n\n{a}{b}# Rules\n{RULES}" for a, b in zip(minor, alerts, strict=True)])
    assert list(rates(layout).values()) == [("tenant", 2), ("call", 21)]


def test_a_plan_beside_a_name_is_the_users_and_a_shop_elsewhere_is_the_tenants():
    users = [at % 20 for at in range(60)]
    lines = [f"Shop: s{n % 4}\n\nName: {NAMES[n]}\nPlan: {['free', 'team'][n // 10]}" for n in users]
    found = rates(layout_of_systems([f"{each}\n\n{RULES}" for each in lines]))
    assert found == {"shop": ("tenant", 4), "name": ("user", 20), "plan": ("user", 2)}


def test_a_few_users_are_not_taken_for_the_tenants_that_they_belong_to():
    systems = [f"Name: {NAMES[at % 8]}\n\n# Handbook\n{words(200, at % 4)}\n\n# Rules\n{RULES}" for at in range(64)]
    assert rates(layout_of_systems(systems)) == {"name": ("user", 8), "handbook": ("tenant", 4)}


@pytest.mark.parametrize(
    ("before", "values", "name"),
    [
        ('{"to": "', ["Oslo", "Lima"], "to"),
        ('"tags": [', ['\n"a"\n', ""], "tags"),
        ("一、店铺说明\n", ["甲", "乙"], "店铺说明"),
        ("", ["The time is 2027-01-04T09:30:00", ""], "time"),
    ],
)
def test_a_name_comes_from_the_label_and_not_from_the_value(before, values, name):
    assert variable_name(before, "\n", values) == name
