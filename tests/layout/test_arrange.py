import random
import textwrap
from collections import Counter
from dataclasses import replace

import pytest

from tests.builders import ESTIMATOR, words
from tests.layout.layouts import BY_PREFIX, ROUTES, texts
from tests.layout.passages.templates import check_spans, template
from tests.layout.passages.test_parser import random_text
from workbench.core.block import Role
from workbench.dialects.render import render
from workbench.layout.findings import find
from workbench.layout.inspection import inspect
from workbench.layout.optimise import Obstacle, optimise
from workbench.layout.optimise.arrange import arrange_text
from workbench.layout.optimise.draft import LayoutDraft
from workbench.layout.optimise.references import refer_to_woven
from workbench.report import sentences

ROLE = "You are a clerk.\n\n"
RULES = "## Rules\n" + "".join(f"- Rule {number}: {words(12, number)}.\n" for number in range(120)) + "\n"
PROSE = "Keep each order in one list. " * 20


def arranged(layout, late=False):
    arrange_text(draft := replace(LayoutDraft.of(inspect(ESTIMATOR, layout)), late=late))
    check_spans(draft.layout)
    return draft


def stripped(draft):
    return [each.strip() for each in texts(draft.layout)]


def said(draft):
    return " ".join(sentences.words(each) for each in draft.changes + draft.notes)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("ahead", "moved", "behind"),
    [
        (ROLE, 'The shopper is: {\n  "tier": 2,\n  "id": "{{user_id}}"\n}\n\n', ""),
        (ROLE, "Read the sheet first:\n\n```\n{{call_sheet}}\n```\n\n", ""),
        (ROLE, "<env>\nPlatform: linux\nFolder: {{conversation_folder}}\n</env>\n\n", ""),
        (ROLE, "Facts:\n\n| key | value |\n|---|---|\n| time | {{call_time}} |\n\n", ""),
        (ROLE, "# Search results\n{{call_found}}\n\n", f"{PROSE}\n\n{PROSE}\n\n"),
        (ROLE, "CONTEXT:\n{{call_found}}\n\n", "TASK: Answer it.\n\n"),
        (ROLE, "## Memory\n{{user_memory}}\n\nUse these notes only if they help.\n\n", ""),
        (ROLE + "# Instructions\n", "Today is {{day_date}}.\n\n", PROSE * 3 + "\n\n"),
        ("", "You are helping {{user_name}}, who is on the {{user_plan}} plan.\n\n", ""),
        ("", "Today is {{day_date}}.\n", ROLE),
        ("You are a clerk. ", "Today is {{day_date}}. Use it for deadlines. ", "Be brief.\n\n"),
        ("You are a clerk.\n", "The time is {{call_time}}, so do not\nsell wine.\n", "Be brief.\n\n"),
        (ROLE + PROSE + "\n", "Today is {{day_date}}.\n", "Be brief.\n\n"),
        ("<system>\n" + ROLE, "<now>{{call_time}}</now>\n", PROSE + "\n</system>\n\n"),
        ("", "It is {{call_time}}. ", "Never break these rules:\n" + RULES[9:]),
        ("", "[{{call_time}}] ", PROSE * 3 + "\n\n"),
        ("<rules>", "Time: {{call_time}}. ", PROSE * 9 + "</rules>\n\n"),
        ("<role>Clerk</role>", "<now>{{call_time}}</now>", f"<rules>{PROSE}</rules>\n\n"),
        (ROLE, "The facts are in triple backticks. Read them.\n\n```\n{{call_facts}}\n```\n\n", ""),
        ("Sum up the report below.\n\n", "Report: {{call_report}}\nTopic: {{call_topic}}\n\n", ""),
        (ROLE, "Known facts\n- {{call_facts}}\n- The shop is open.\n\n", ""),
        (ROLE, "[HISTORY_BEGIN]\n\n{{call_history}}\n\n[HISTORY_END]\n\n", ""),
        ("You are grading an answer. ", "Here is the data:\n[BEGIN DATA]\n{{call_data}}\n[END DATA]\n", ""),
        (ROLE, "Inputs:\nMessages:\n{{call_said}}\n\nMemories:\n{{user_known}}\n\n", ""),
        (ROLE, "Context is below.\n-----\n{{call_found}}\n-----\n\nUse it well.\n\n", ""),
        (ROLE, "<a>{{call_a}}</a>\n\nGo by this, and by nothing else.\n\n", ""),
        (ROLE, "## Customer\nGreet {{user_name}}. Thank {{user_name}}.\n\n", ""),
        (ROLE, "TASK:\n`{{call_goal}}`\n\n", f"{PROSE * 3}\n\n"),
        (ROLE, "Here is the reply:\n<<<\n{{call_reply}}\n>>>\n\n", ""),
        ("Sort the following ticket.\n\n", "<ticket>{{call_ticket}}</ticket>\n\n", "Follow these rules.\n\n"),
        (ROLE + "## Tone\n" + PROSE + "\n\n", "Today is {{day_date}}.\n\n", ""),
        (ROLE, "Order:\n{{call_order}}\n\n*** End of order ***\n\n", ""),
        (ROLE, "=== NOTES ===\n{{call_notes}}\n=== END NOTES ===\n\n", f"{PROSE}\n\n"),
        (ROLE, "Here is the shopper:\n<who>{{user_name}}</who>\n\n", "Here are the rules for you:\n- Be kind.\n\n"),
        ("", "x-desk-header: desk_version=2.1.0; desk_entry=web; trace={{call_id}};\n\n", ROLE),
        ("", "Correlation identifier for support tickets: {{call_id}}\n", ROLE),
        (ROLE, "Here are the results:\n{{call_found}}\n\n", "Never guess a price.\n\n"),
        (ROLE, "Today is {{day_date}}.\n", "This is not a chat.\n\n"),
        (ROLE, "Today is {{day_date}}.\n\n", "After this system prompt, a shopper will write.\n\n"),
        (ROLE, "## Inputs\n- WISH (what the shopper asked): {{call_wish}}\n- REPLY: {{call_reply}}\n\n", ""),
        (ROLE, "It is {{call_time}}.\n\n", "This is a chat.\n\n"),
        (ROLE, "**Date: {{day_date}}**\nNote: sales that end this year are still on.\n\n", "Be brief.\n\n"),
        (ROLE, "ORDER:\n{{call_order}}\n\n", "Pick a size from this list:\n- Small\n- Large\n\n"),
        (ROLE, "===Stock\n{{call_stock}}\n\n", "===Tone\nBe brief.\n\n"),
        (ROLE, "The shop is described in the following note:\n{{user_shop}}\n\n", "Be brief.\n\n"),
        (ROLE, "You have access to the following shelves:\n{{user_shelves}}\n\n", "Be brief.\n\n"),
        (ROLE, "Answer from the stock list:\n{{call_stock}}\n\n", "Guidelines:\n- Be kind.\n\n"),
        ("당신은 상담원입니다.\n\n", "다음은 검색된 문서입니다:\n{{call_found}}\n\n", ""),
        ("あなたは店員です。\n\n", "【検索結果】\n{{call_found}}\n\n", ""),
        ("你是客服。\n", "当前用户是{{user_name}}。\n", "回答要简短。\n\n"),
        ("당신은 상담원입니다.\n\n", "[고객 정보]\n고객명: {{user_name}}\n등급: 골드\n\n", ""),
        ("あなたは店員です。", "今日は{{day_date}}です。", "短く答えてください。\n\n"),
        ("你是客服。\n\n", "参考资料：\n{{call_found}}\n\n", ""),
    ],
)
def test_a_value_moves_with_what_explains_it_and_no_more(ahead, moved, behind, line_end):
    ahead, moved, behind = (each.replace("\n", line_end) for each in (ahead, moved, behind + RULES))
    draft = arranged(template(ahead + moved + behind))
    assert [each.split() for each in texts(draft.layout)[:-1]] == [(ahead + behind).split(), moved.split()]
    assert stripped(draft)[1] == moved.strip()
    assert not arranged(draft.layout).changes


@pytest.mark.parametrize("seed", range(4))
def test_a_paragraph_keeps_its_sentences_at_any_width(seed):
    chance = random.Random(seed)
    fixed = [
        "Do not issue refunds to VIP customers in Seoul without a manager's approval.",
        "Never quote prices from Acme Corp or its partners.",
        "Be brief!",
        "관리자 승인 없이는 환불 처리를 하지 마세요.",
        "Remember one thing: gift cards cannot be returned.",
    ]
    stayed = 0
    for _ in range(25):
        chosen = [*chance.choices(fixed, k=chance.choice([2, 6, 30])), "The time is {{call_time}}, so plan for that."]
        chance.shuffle(chosen)
        paragraph = textwrap.fill(" ".join(chosen), chance.randrange(40, 121))
        blocks = texts(arranged(template(f"{paragraph}\n\n{RULES}")).layout)[:-1]
        kept = " ".join(" | ".join(blocks).split())
        assert all(kept.count(each) == chosen.count(each) for each in chosen), paragraph
        stayed += "{{" in blocks[0]
    # A sentence that shares its line with `Remember one thing:` is taken for part of a field.
    assert stayed <= 2


@pytest.mark.parametrize(
    "closing",
    [
        "Answer:",
        "---Examples---",
        "RESPONSE:\n<types>",
        "Q: Hi?\nA: Hi.\n\nQ: Why?\nA: So.",
        "Now answer.\n# Output",
        "Now write it.\n- Use prose.\n- Be brief.",
        "Please write the reply.",
        "请生成回复",
        "```\nsize, price\n```\nPlease fill it in.",
        "Please weigh the order against the stock. Name the size that fits.",
        "Shopper: a kettle\nTerms:\n",
        "Q: Is it open?\nA: Yes.",
        "User query: a kettle",
        "So what is your verdict? Give it in one word.",
        "Question: {{call_q}}\n\nAnswer:",
    ],
)
def test_a_closing_cue_or_example_stays_last(closing):
    draft = arranged(template(f"{ROLE}Name: {{{{user_name}}}}\n\n{RULES}{closing}"))
    assert "".join(texts(draft.layout)[:-1]) == f"{ROLE}{RULES}Name: {{{{user_name}}}}\n\n{closing}"


def test_nothing_lands_among_examples():
    examples = "Q: Near me?\nBot: {{user_town}}\n\nQ: Why?\nBot: So.\n\n"
    draft = arranged(template(f"{ROLE}Today: {{{{day_date}}}}\n\n{RULES}{examples}Q: {{{{call_q}}}}\nBot:"))
    assert examples in "".join(texts(draft.layout))


LAYERED = ROLE + "## Found\n{{call_found}}\n\n## Customer\n{{user_name}}\n\n## Day\n{{day_date}}\n\n" + RULES


def test_each_rate_gets_a_block_with_the_slowest_first():
    expected = [
        (ROLE + RULES).strip(),
        "## Day\n{{day_date}}",
        "## Customer\n{{user_name}}",
        "## Found\n{{call_found}}",
    ]
    assert stripped(arranged(template(LAYERED)))[:-1] == expected


@pytest.mark.parametrize("route", BY_PREFIX)
def test_a_cache_without_breakpoints_needs_no_new_block(route):
    whole = ROLE + RULES + "## Day\n{{day_date}}\n\n## Customer\n{{user_name}}\n\n## Found\n{{call_found}}\n\n"
    assert texts(arranged(template(LAYERED, route=route)).layout)[:-1] == [whole]


def test_a_line_that_stays_keeps_its_trailing_space():
    draft = arranged(template("Name: {{user_name}}\n\n" + RULES + "Be brief. \n"))
    assert texts(draft.layout)[0] == RULES + "Be brief. \n\n"


@pytest.mark.parametrize(
    "last", [f"<example>\n{PROSE}\n</example>\n\n" * 3, f"<example>\n{PROSE * 4}\n\nHi.\n</example>\n\n"]
)
def test_nothing_lands_inside_tagged_examples(last):
    draft = arranged(template("Name: {{user_name}}\n\n" + RULES + last))
    assert texts(draft.layout)[0] == RULES + last


def test_a_label_does_not_land_under_a_heading_for_examples():
    moved, last = "Name: {{user_name}}\n\n", "## Examples\n<example>Hi.</example>\n\n<example>Bye.</example>\n\n"
    assert "".join(texts(arranged(template(ROLE + moved + RULES + last)).layout)[:-1]) == ROLE + RULES + moved + last


def test_a_role_paragraph_full_of_values_is_not_picked_apart():
    role = "Your name is {{user_name}}. You sell {{day_goods}}. Our values follow. {{user_values}}. Call {{call_who}}."
    text = f"{role}\n\n{RULES}"
    assert "".join(texts(arranged(template(text)).layout)[:-1]) == text


def test_an_opening_instruction_stays_first():
    opening = "Given a question, first write a correct {{tenant_dialect}} query to run, then look at the results of it "
    text = f"{opening}and give the answer in plain words.\n\n{RULES}"
    assert "".join(texts(arranged(template(text)).layout)[:-1]) == text


def test_text_that_is_in_order_is_only_split():
    text = ROLE + RULES + "Name: {{user_name}}\n\nBe brief."
    assert texts(arranged(template(text)).layout)[:-1] == [ROLE + RULES, "Name: {{user_name}}\n\nBe brief."]


@pytest.mark.parametrize("route", ROUTES)
def test_late_text_goes_behind_the_last_turn(route):
    draft = arranged(template(LAYERED, ("Hi", "Hello", "Why?"), route), late=True)
    assert stripped(draft)[-2:] == ["Why?", "## Found\n{{call_found}}"]


def test_late_text_stays_ahead_of_the_turn_s_cue():
    draft = arranged(template(LAYERED, ["Hi", "Hello", "Question: {{call_q}}\nAnswer:"], ROUTES[1]), late=True)
    assert stripped(draft)[-2:] == ["## Found\n{{call_found}}", "Question: {{call_q}}\nAnswer:"]


def test_a_prompt_that_is_one_user_message():
    draft = arranged(template("Be brief.", ["<ticket>\n{{call_ticket}}\n</ticket>\n\n" + RULES + "Label:"]))
    assert stripped(draft)[1:] == [RULES.strip(), "<ticket>\n{{call_ticket}}\n</ticket>\n\nLabel:"]
    assert [block.role for block in draft.layout.outline.blocks[1:]] == [Role.USER, Role.USER]


@pytest.mark.parametrize("route", [ROUTES[0], BY_PREFIX[0]])
@pytest.mark.parametrize(
    ("head", "value"),
    [(ROLE + "{{user_vip}}", "# VIP\nBe quick.\n\n"), (ROLE.strip() + "{{user_vip}}\n\n", "\n\n# VIP\nBe quick.")],
)
def test_calls_that_lack_a_passage_stay_tidy(route, head, value):
    layout = arranged(template(head + RULES + "Answer:", route=route, user_vip=(value, ""))).layout
    with_it, without = ("".join(block.text for block in render(layout, each).blocks[:-1]) for each in "AB")
    assert with_it == f"{ROLE}{RULES}# VIP\nBe quick.\n\nAnswer:"
    assert without == f"{ROLE}{RULES}Answer:"


def test_words_that_point_at_what_moved_are_named():
    text = (
        ROLE
        + "## Documents\n{{call_found}}\n\n"
        + RULES
        + "Cite the documents above. Obey the rules above.\n\n"
        + RULES
    )
    remarks = said(arranged(template(text)))
    assert "Cite the documents above" in remarks
    assert "rules above" not in remarks
    for vague in ("information above", "ones listed above"):
        assert vague in said(arranged(template(text.replace("documents above", vague))))


def test_a_phrase_that_may_mean_several_passages_is_named_once():
    data = "## Documents\n{{call_found}}\n\n## Order\n{{call_order}}\n\n"
    draft = arranged(template(f"{ROLE}{data}{RULES}Go by the information above.\n\n{RULES}{RULES}"))
    assert said(draft).count("the information above") == 1


WOVEN = "You are the clerk of {{tenant_shop}}.\n\n" + RULES + "- Sign as {{tenant_shop}}.\n\n" + RULES + "Answer:"


def test_the_role_stays_first_with_the_reason():
    draft = arranged(template(WOVEN))
    assert "".join(texts(draft.layout)[:-1]) == WOVEN
    assert "references" in said(draft)


def test_a_role_that_is_filled_in_stays_first():
    draft = arranged(template("{{tenant_text}}\n\n" + RULES, tenant_text=("You are a clerk.", "You are a cook.")))
    assert texts(draft.layout)[0].startswith("{{tenant_text}}")


def test_a_name_in_many_places_does_not_pull_the_text_apart():
    text = ROLE + "".join(f"# Part {n}\n{PROSE * 3}\n\nThank {{{{user_name}}}}.\n\n" for n in range(6)) + RULES
    assert "".join(texts(arranged(template(text)).layout)[:-1]) == text


def test_a_woven_value_gets_a_reference_and_stands_once_at_the_end():
    layout = refer_to_woven(ESTIMATOR, template(WOVEN, marks=[0]))
    check_spans(layout)
    body, _, end = texts(layout)[0].partition("Wherever")
    assert body + "Answer:" == WOVEN.replace("{{tenant_shop}}", "[TENANT_SHOP]")
    assert end.endswith("\n[TENANT_SHOP] = {{tenant_shop}}\n\nAnswer:")
    assert texts(optimise(ESTIMATOR, layout).layout)[0] == body


def test_what_can_move_gets_no_reference():
    layout = template(LAYERED)
    assert refer_to_woven(ESTIMATOR, layout) is layout


@pytest.mark.parametrize("seed", range(4))
def test_arranging_any_text_loses_and_repeats_nothing(seed):
    chance = random.Random(seed)

    def block():
        parts = [random_text(chance), chance.choice(["", PROSE, RULES]), random_text(chance), "."]
        first, *rest = "".join(parts).split("{{name}}")
        return first + "".join(f"{{{{{chance.choice(['call', 'user', 'day'])}_x}}}}{each}" for each in rest)

    for _ in range(60):
        value = chance.choice(["Mina", "\n\nMina", "Mina\n"])
        layout = template([block(), block()], [block()], chance.choice(ROUTES), user_x=(value, ""))
        after = arranged(layout, late=chance.random() < 0.5).layout
        assert Counter("".join("".join(texts(after)).split())) == Counter("".join("".join(texts(layout)).split()))
        assert all(each.strip() for each in texts(after))
        check_spans(refer_to_woven(ESTIMATOR, layout))


@pytest.mark.parametrize(
    "text",
    [
        f"{ROLE}Level 1: A shop\n\nLevel 2: A {{{{call_place}}}}\n\nLevel 3: A bank\n\n",
        "You are a clerk. Your task is to check the order that follows for each kind of fault ({{call_kinds}}).\n\n",
        f"{ROLE}<store>\nYou have a store at {{{{user_folder}}}}. {PROSE[:116]}\n\n{PROSE * 4}\n</store>\n\n",
        f"{ROLE}{PROSE}\n1. Look for {{{{call_kinds}}}}.\n2. {PROSE}\n\n",
    ],
)
def test_a_part_of_a_series_a_task_or_a_run_of_instructions_stays_and_is_called_woven(text):
    draft = arranged(template(text + RULES))
    assert "".join(texts(draft.layout)[:-1]) == text + RULES
    assert "references" in said(draft)


def test_an_examples_last_line_is_no_heading_to_put_text_ahead_of():
    example = "Example:\n(apple, fruit)\n<|COMPLETE|>"
    draft = arranged(template(f"{ROLE}Name: {{{{user_name}}}}\n\n{RULES}{example}"))
    assert example in "".join(texts(draft.layout))


STAYING = {
    "a step": ROLE + "## Returns\n1. Find it.\n2. Count from {{day_date}}.\n3. Refuse.\n\n",
    "a rule in a list": ROLE + "Do not:\n- swear\n- name {{user_name}}\n- guess\n\n",
    "an instruction with a clock": ROLE + "If the order is older than {{call_time}}, refuse it.\n\n",
    "the task": ROLE + "Write a reply to the complaint {{call_complaint}} in two lines.\n\n",
    "the opening instruction": "Sum up this report:\n{{call_report}}\n\n",
    "a value with no name": ROLE + "{{call_text}}\n\n",
    "a role under its name": "# Persona\n{{tenant_text}}\n\n",
    "half a sentence": ROLE + "Given the notes:\n{{call_notes}}\n\nWrite a report.\n\n",
    "data that the task points at": ROLE + "Notes:\n{{call_notes}}\n\nWrite a report on these notes.\n\nBe brief.\n\n",
    "data that a narrative goes on from": ROLE + "<order>{{call_order}}</order>\n\nThen check the stock.\n\n",
    "a link in a narrative": ROLE + "Next, read the order:\n{{call_order}}\n\n",
    "data that a heading's text calls the above": ROLE + "## Order\n{{call_order}}\n\n## Job\nCheck the above.\n\n",
    "data that a colon announces": "You are a clerk who checks:\n\n## Order\n{{call_order}}\n\n",
    "one of two things presented": ROLE
    + "Here is the order:\n{{call_order}}\n\nHere is the form:\n- Size\n- Price\n\n",
    "one of the inputs": ROLE + "Inputs:\n<order>{{call_order}}</order>\n\n<shop>Seoul</shop>\n\n",
    "a line of a record": ROLE + f"Mood: {{{{call_mood}}}}\nManner: {PROSE[:290]}\n\n",
    "the inside of a short element": ROLE + "<persona>\nYour manner is:\n{{user_manner}}\n</persona>\n\n",
    "data in a section on its topic": ROLE + f"## Refunds\n{PROSE * 3}\n\nLimit: {{{{user_limit}}}}\n\n{PROSE}\n\n",
    "a subsection": ROLE + f"## Shop\n### Stock\n{{{{call_stock}}}}\n\n### Hours\n{PROSE * 3}\n\n",
    "a numbered section": ROLE + "## 1. Order\n{{call_order}}\n\n",
    "data behind the last step": ROLE + "1. Greet.\n2. Pick a size.\n\nSizes:\n{{call_sizes}}\n\n",
    "a line of an example": ROLE + "## Examples\nToday is {{day_date}}.\n\nQ: When?\nA: Now.\n\n",
    "text that would join a list": ROLE + "    Order: {{call_order}}\n\n",
    "data right under its announcement": "You are a clerk who got the following order.\nOrder: {{call_order}}\n\n",
    "data that a question runs on from": ROLE + "Here is the order:\n```\n{{call_order}}\n```\nIs the size right?\n\n",
    "data that a list calls they": ROLE + "Orders:\n{{call_orders}}\n\nYour job:\n- Say if they match.\n\n",
    "a section with a role in it": ROLE + "## Order\n{{call_order}}\n\nYou are also its judge.\n\n",
    "a value whose label heads more": ROLE + "Criteria:\n{{user_criteria}}\nThe reply is short.\n\n",
    "a later field under one label": ROLE + "About the shopper:\n\nName: Mina\n\nMood: {{call_mood}}\n\n",
    "the first field under one label": ROLE + "About the shopper:\n\nMood: {{call_mood}}\n\nName: Mina\n\n",
    "data that a Korean heading's text points at": "## 문서\n{{call_found}}\n\n## 요청\n위 문서를 요약하세요.\n\n",
    "data whose remark is the task": ROLE + "Here are the notes:\n{{call_notes}}\n\nYour task is to sort them.\n\n",
    "a section that the line above points at": ROLE + "Learn from these orders.\n## Orders\n{{call_orders}}\n\n",
    "a Chinese sentence that a pronoun needs": "# 书库\n\n用户已打开书库{{user_shelf}}。它的目录见下面。\n\n",
    "an opening section of instructions": f"## Till\nTill number: {{{{call_till}}}}\n\n{PROSE}\n\n",
    "data under a sentence, which prose goes on from": ROLE + "Here is the order:\n{{call_order}}\n\nPick a size.\n\n",
    "data that the task calls that": ROLE
    + "Order:\n{{call_order}}\n\nWrite a note to go with that order.\n\nBe brief.\n\n",
    "a sentence that states the task": ROLE + "The user's task is to {{user_task}}.\n\n",
    "a section whose instructions go on behind the data": ROLE + f"## Stock\n{{{{call_stock}}}}\n\n{PROSE}\n\n",
    "data that ends an unrelated section": ROLE + f"## Tone\n{PROSE[:174]}\n\nOrder:\n{{{{call_order}}}}\n\n",
    "a Korean narrative": "당신은 상담원입니다.\n\n주문:\n{{call_order}}\n\n그리고 재고를 확인하세요.\n\n",
    "a Japanese task": "あなたは店員です。\n\n{{call_order}}を確認してください。\n\n",
    "half a Chinese sentence": "你是客服。\n\n根据以下资料：\n{{call_found}}\n\n回答问题。\n\n",
}


@pytest.mark.parametrize("text", STAYING.values(), ids=STAYING)
def test_what_is_not_known_to_stand_alone_stays_and_is_still_a_finding(text):
    layout = template(text + RULES, marks=[0])
    result = optimise(ESTIMATOR, layout)
    assert "".join(texts(result.layout)[:-1]) == text + RULES
    assert any(each.kind is Obstacle.WOVEN for each in result.notes)
    if "{{day_" not in text:
        assert any(each.fails and each.other_fix for each in find(result.before, result))


def test_a_breakpoint_inside_an_example_does_not_free_its_lines():
    blocks = [ROLE + "<example>\n", "Order: {{call_order}}\n\n", "Refuse it.\n</example>\n\n" + RULES]
    assert texts(arranged(template(blocks)).layout)[:-1] == blocks


def test_a_section_that_has_moved_to_the_end_is_not_cut_there():
    section = f"## Stock\n{PROSE}\n\nIn stock:\n{{{{call_stock}}}}"
    assert texts(optimise(ESTIMATOR, template(f"{ROLE}{section}\n\n{RULES}")).layout)[1].strip() == section.strip()


def test_nothing_lands_in_the_middle_of_a_section():
    last = f"## Reply\n{PROSE}\n\nSign as {{{{call_clerk}}}} does.\n\n{PROSE}\n\n"
    draft = arranged(template(f"{ROLE}Order: {{{{call_order}}}}\n\n{RULES}{last}"))
    assert "".join(texts(draft.layout)[:-1]) == f"{ROLE}{RULES}{last}Order: {{{{call_order}}}}\n\n"


def test_indentation_changes_nothing_about_a_move():
    data = "SHOPPER'S INSTRUCTIONS:\n{{call_wish}}\n\nEarlier wishes of the same shopper (if any):\n{{call_old}}\n\n"
    role, data, rules = (textwrap.indent(each, " " * 16) for each in (ROLE, data, RULES))
    draft = arranged(template(role + data + rules + " " * 16))
    assert "".join(texts(draft.layout)[:-1]).rstrip() == (role + rules + data).rstrip()


def test_nothing_lands_between_a_list_and_a_value_that_goes_on_with_it():
    text = f"{ROLE}## Order\n{{{{call_order}}}}\n\n{RULES[:-1]}{{{{call_more}}}}\n\nAnswer:"
    assert RULES[:-1] + "{{call_more}}" in "".join(texts(arranged(template(text)).layout))


def test_a_list_of_examples_ends_with_its_last_item():
    last = "Examples:\n- A kettle\n- A spoon\n\n"
    draft = arranged(template(f"{ROLE}Name: {{{{user_name}}}}\n\n{RULES}{last}"))
    assert "".join(texts(draft.layout)[:-1]) == f"{ROLE}{RULES}{last}Name: {{{{user_name}}}}\n\n"


def test_a_little_fixed_text_behind_a_value_that_stays_is_no_all_clear():
    fixed = optimise(ESTIMATOR, template(f"{ROLE}{RULES}Reply to {{{{call_who}}}} kindly. {PROSE * 2}")).after
    assert fixed.usage.read
    assert [each.variables for each in find(fixed)] == [("call_who",)]


def test_a_closed_fence_is_no_cue():
    last = "## Form\nFill it in.\n\nUse this form:\n```\nsize, price\n```\n\n"
    assert texts(arranged(template(f"{ROLE}## Order\n{{{{call_order}}}}\n\n{RULES}{last}")).layout)[0].endswith(last)


@pytest.mark.parametrize(
    ("moved", "is_last"), [("Name: {{user_name}}\n\n", False), ("## Name\n{{user_name}}\n\n", True)]
)
def test_only_a_heading_or_a_tag_may_follow_an_example_with_no_end(moved, is_last):
    examples = f"## Examples\nQ: Why?\n\n{PROSE * 2}\n\n"
    expected = ROLE + RULES + (examples + moved if is_last else moved + examples)
    assert "".join(texts(arranged(template(ROLE + moved + RULES + examples)).layout)[:-1]) == expected


@pytest.mark.parametrize("form", ["SIZE: <a number>\nREASON: <one sentence>", "Size: 2\nNotes:\n- [one on each line]"])
@pytest.mark.parametrize(
    ("moved", "is_last"),
    [
        ("Order:\n{{call_order}}\n\n", False),
        ("ORDER:\n{{call_order}}\n\n", False),
        ("## Order\n{{call_order}}\n\n", True),
    ],
)
def test_a_label_does_not_land_where_it_would_be_a_field_of_the_answer_s_form(form, moved, is_last):
    last = f"## Reply\nReply in this form.\n\n{form}\n\n"
    expected = ROLE + RULES + (last + moved if is_last else moved + last)
    assert "".join(texts(arranged(template(ROLE + moved + RULES + last)).layout)[:-1]) == expected


def test_nothing_moves_where_most_of_the_miss_would_remain():
    text = f"{ROLE}## Order\n{{{{call_order}}}}\n\n## Tone\n{PROSE}\n\n## Job\nThank {{{{call_who}}}} first.\n\n{RULES}"
    draft = arranged(template(text))
    assert "".join(texts(draft.layout)[:-1]) == text
    assert "references" in said(draft)


@pytest.mark.parametrize("last", ["Be brief.\n\n", "Keep to the format above.\n\n"])
def test_no_label_lands_among_the_headings_that_the_answer_is_to_have(last):
    outline = f"Write a report with this structure:\n\n## Stock\n{PROSE}\n\n## Sales\n- Totals\n\n{last}"
    text = f"{ROLE}Order:\n{{{{call_order}}}}\n\n{RULES[3:].replace('Rules', 'Rules:')}{outline}"
    draft = arranged(template(text))
    assert "".join(texts(draft.layout)[:-1]).endswith(outline)


@pytest.mark.parametrize(("first", "stays"), [("## Order\n{{call_order}}", True), ("Time: {{call_time}}", False)])
def test_only_a_line_moves_where_another_value_ends_the_cache_two_thirds_of_the_way(first, stays):
    text = f"{ROLE}{first}\n\n{RULES}{RULES}## Job\nThank {{{{call_who}}}} first.\n\n{RULES}"
    assert ("".join(texts(arranged(template(text)).layout)[:-1]) == text) is stays


def test_nothing_lands_inside_a_long_run_of_closing_lines():
    lines = "".join(f"Part {name}: {words(9, name)},\n{words(5, name)}.\nKeep it short.\n" for name in "ABCDEFGHIJKL")
    last = f"## Reply\n{lines}Use the form shown above."
    draft = arranged(template(f"{ROLE}## Order\n{{{{call_order}}}}\n\n{RULES}{last}"))
    assert last in "".join(texts(draft.layout))


def test_nothing_moves_into_another_turn_of_a_text_with_chat_markers():
    text = f"<|im_start|>user\n\n## Order\n{{{{call_order}}}}\n\n{RULES}<|im_end|>\n<|im_start|>assistant\n"
    assert "".join(texts(arranged(template(text)).layout)[:-1]) == text


def test_text_lands_inside_the_tags_around_the_whole_prompt():
    draft = arranged(template(f"<system>\n{ROLE}Name: {{{{user_name}}}}\n\n{RULES}</system>"))
    assert "".join(texts(draft.layout)[:-1]) == f"<system>\n{ROLE}{RULES}Name: {{{{user_name}}}}\n\n</system>"


def test_nothing_moves_behind_a_value_that_stays_and_changes_as_often():
    text = f"{ROLE}Reply to {{{{call_who}}}} kindly.\n\n## Order\n{{{{call_order}}}}\n\n{RULES}"
    assert "".join(texts(arranged(template(text, ("Hi", "Hello", "Why?")), late=True).layout)[:-3]) == text


def test_data_does_not_go_into_the_turn_past_the_cue_that_asks_about_it():
    text = f"{ROLE}## Order\n{{{{call_order}}}}\n\n{RULES}Verdict:"
    assert (
        stripped(arranged(template(text, ("Hi", "Hello", "Why?")), late=True))[1]
        == "## Order\n{{call_order}}\n\nVerdict:"
    )


def test_data_with_nowhere_to_land_is_reported():
    draft = arranged(template(f"{ROLE}Order: {{{{call_order}}}}\n\n## Reply\n{PROSE * 9}\nThe verdict is:"))
    assert [each.kind for each in draft.notes] == [Obstacle.NO_PLACE]


def test_data_stays_above_the_words_that_call_it_that_where_little_is_lost():
    last = f"## Reply\n{PROSE}Cite the documents above. {PROSE}"
    result = optimise(ESTIMATOR, template(f"{ROLE}## Documents\n{{{{call_found}}}}\n\n{RULES}{last}"))
    assert "".join(texts(result.layout)[:-1]) == f"{ROLE}{RULES}## Documents\n{{{{call_found}}}}\n\n{last}"


def test_a_single_example_stays_with_its_instruction():
    last = 'Reply in JSON.\n\nExample:\n{"size": 2}\n\n'
    assert texts(arranged(template(f"{ROLE}Name: {{{{user_name}}}}\n\n{RULES}{last}")).layout)[0].endswith(last)


def test_nothing_lands_at_a_heading_that_each_example_has():
    examples = f"CASE\nA kettle.\n\nVERDICT\nRefund.\n\nCASE\nA pan.\n\nVERDICT\nSee the order above. {PROSE}\n\n"
    draft = arranged(template(f"{ROLE}ORDER\n{{{{call_order}}}}\n\nRULES\n{RULES[9:]}{examples}"))
    assert examples in "".join(texts(draft.layout))


def test_repeated_exchanges_are_examples_whatever_the_other_speaker_is_called():
    last = "Q: Why?\nBot: So.\n\nQ: When?\nBot: Now.\n\nNow it is your turn."
    assert last in "".join(texts(arranged(template(f"{ROLE}Name: {{{{user_name}}}}\n\n{RULES}{last}")).layout))
