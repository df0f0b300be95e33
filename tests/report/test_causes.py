import pytest

from tests.builders import claude, prompt_of, text, tool, user, words
from workbench.core.cause import Cause
from workbench.core.remark import Remark
from workbench.diagnose import Diagnosis, compare
from workbench.diagnose.diagnosis import Reason
from workbench.report.causes import cause_name, remedy, what_and_where, what_happened
from workbench.report.quoting import place_detail

RULES = words(2000)


def diagnosis(a, b):
    return compare(prompt_of(a), prompt_of(b)).diagnosis


def with_line(line):
    return claude([text(f"You are the clerk.\n{line}\n{RULES}", marked=True)], [user("Hello")])


@pytest.mark.parametrize(
    ("old", "new", "headline"),
    [
        ("Customer name: Ada Lovelace", "Customer name: Ada Byron", "The customer name differs"),
        ("- **Plan:** free", "- **Plan:** team", "The plan differs"),
        ("Plan: free, Open tickets: two", "Plan: free, Open tickets: nine", "The open tickets differ"),
        ('{"plan":"free","userName":"ada"}', '{"plan":"free","userName":"bo"}', "The user name differs"),
        ("<city>Oslo</city>", "<city>Lima</city>", "The city differs"),
        ("Current time: 2027-01-04 09:00:01", "Current time: 2027-01-04 09:05:07", "The current time differs"),
        ("It is 2027-01-04 09:00:01.", "It is 2027-01-04 09:05:07.", "A time, date or id differs"),
        ("Important: never give out a code", "Important: never hand out a code", "The system prompt differs"),
        ("You are helping Ada Park today.", "You are helping Ada Berg today.", "A name differs"),
        ("build=a; tags=old", "build=a; tags=new", "The value of tags differs"),
        ("Plan: free. Be brief.", "Plan: free. Be kind.", "The system prompt differs"),
    ],
)
def test_a_headline_names_a_short_value_by_its_label_and_only_if_it_may_quote(old, new, headline):
    found = diagnosis(with_line(old), with_line(new))
    assert what_happened(found) == headline
    unquoted = ("The system prompt differs", "A time, date or id differs", "A name differs")
    assert what_happened(found, with_quotes=False) in unquoted


def test_a_place_is_in_plain_words_and_a_tools_name_counts_as_a_quote():
    a, b = (
        claude([text(RULES, marked=True)], [user("Hello")], tools=[tool("find"), tool("search_orders", description)])
        for description in ("Finds orders.", "Lists orders.")
    )
    assert what_and_where(diagnosis(a, b)) == "The tool search_orders differs"
    assert what_and_where(diagnosis(a, b), with_quotes=False) == "Tool 2 differs"
    assert what_and_where(diagnosis(with_line("a b"), with_line("a  b"))).endswith("differ in the system prompt")


def test_a_new_question_is_not_blamed_for_a_missing_breakpoint():
    a, b = (claude([text(RULES)], [user(text(each, marked=True))]) for each in ("Why?", "When?"))
    assert what_and_where(diagnosis(a, b)) == "The fixed text before the new question has no breakpoint"


def test_every_cause_has_its_own_name_headline_and_a_remedy():
    found = [Diagnosis(cause, Remark(Reason.TEXT)) for cause in (None, *Cause)]
    assert len(set(map(cause_name, found))) == len(set(map(what_happened, found))) == len(found)
    assert all(remedy(each).endswith(".") for each in found)


def test_a_change_that_is_last_already_needs_a_breakpoint_and_no_move():
    def at(time, form):
        return claude([text(form.format(f"Current time: 2027-01-04 {time}"), marked=True)], [user("Hello")])

    forms = ("{}\n" + RULES, RULES + "\n{}")
    first, last = (remedy(diagnosis(at("09:00:01", form), at("09:05:07", form))) for form in forms)
    assert first == "Put the part that changes after the fixed text."
    assert last.startswith("End the fixed text with a breakpoint")


def test_only_the_last_message_is_called_the_new_question():
    def asked(context, question):
        marked = {"role": "user", "content": [text(f"{context} {words(50)}", marked=True)]}
        later = [{"role": "assistant", "content": "Noted."}, user(question)] if question else []
        return claude([text(RULES)], [marked, *later])

    assert "new question" in what_happened(diagnosis(asked("Tea", ""), asked("Milk", "")))
    assert "new question" not in what_happened(diagnosis(asked("Tea", "Why?"), asked("Milk", "How?")))


def test_a_detail_names_a_whole_block_in_words_and_a_part_of_a_tool_by_its_path():
    assert (
        place_detail(diagnosis(with_line("A"), with_line("B"))) == " (first difference: byte 19 of the system prompt)"
    )
    a, b = (claude([text(RULES, marked=True)], [user("Hello")], tools=[tool("find", each)]) for each in "AB")
    assert place_detail(diagnosis(a, b)) == " (first difference: byte 0 of tools[0].description)"
