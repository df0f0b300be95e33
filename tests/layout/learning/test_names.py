import pytest

from tests.builders import words
from tests.layout.learning.logs import NAMES, RULES, layout_of_systems
from workbench.layout.learning.titles import prompt_name
from workbench.traffic.context import Purpose


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("You answer for Larch Kitchen, a shop that sells pans.", "Larch Kitchen"),
        ("You are a friendly support assistant for a bank.", "Support assistant"),
        ("<role>You are Quill, a coding agent.</role>", "Quill"),
        ("You are an assistant for Birch Air. Be kind.", "Birch Air assistant"),
        ("You are {{bot}}, a travel planner working for {{shop}}.", "Travel planner"),
        ("Time: {{now}}\n# Role\nYou run the stock desk of a small shop.", "Stock desk"),
        ("Using the notes above, write a summary for a busy reader.", "Write a summary"),
        ("You are helping {{name}}, who pays monthly.", "Assistant"),
        ("あなたは通販サイトの担当です。", "通販サイトの担当"),
        ("당신은 쇼핑몰 상담원입니다.", "쇼핑몰 상담원"),
        ("你是一名客服助手，请礼貌回答。", "客服助手"),
        ("YOU ARE A TAX ADVISER.", "Tax adviser"),
        ("You are a deterministic multilingual warehouse stock assistant.", "Warehouse stock assistant"),
        ("## Rules of the house\nNever promise a refund.", "Prompt"),
    ],
)
def test_a_prompt_is_named_as_its_owner_would(text, name):
    assert prompt_name([text], Purpose.MAIN, "Prompt") == name


@pytest.mark.parametrize(
    ("line", "names"),
    [
        (lambda at: f"Customer: {NAMES[at]}", ["customer_name"]),
        (lambda at: f"# Patient\nAge: {at}\nName: {NAMES[at]}", ["age", "patient_name"]),
        (lambda at: f'<order id="{at}"/>', ["order_id"]),
        (lambda at: f"The student is called {NAMES[at]}.", ["student_name"]),
        (lambda at: f"Use the following documents to answer the user:\n{words(40, at)}", ["documents"]),
        (lambda at: f"Their nickname is {NAMES[at]}.\n" * (at % 2), ["nickname"]),
        (lambda at: words(60, at % 3), ["tenant_details"]),
    ],
)
def test_a_variable_is_named_as_its_owner_would(line, names):
    layout = layout_of_systems([f"Be kind to all who ask.\n\n{line(at)}\n\n{RULES}" for at in range(len(NAMES))])
    assert [each.name for each in layout.variables] == names
