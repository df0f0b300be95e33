import random

import pytest
from PySide6.QtCore import QMimeData, Qt
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtWidgets import QApplication

from workbench.core.layout import Span
from workbench.ui.design.editor.editor import Editor
from workbench.ui.design.editor.highlighter import language_of, tokens
from workbench.ui.design.editor.page import LONG_LINE_PAGE, page_ranges
from workbench.ui.theme import theme

AWKWARD = ["\r\n", "\r", "\n", "\xa0", "\u2028", "\u2029", "\ufeff", "\ud800", "\udfff", "\0", "\ufffc", "\ufdd0"]
ORDINARY = ["a", "a", " ", "\t", "한", "😀", "␍", "�", "\x0b", "\x85"]


@pytest.fixture
def editor(qtbot):
    editor = Editor("Text")
    qtbot.addWidget(editor)
    editor.edits = []

    def take(edit):
        editor.edits.append(edit)
        editor.area.follow(edit.applied(editor.area.text))

    editor.area.edited.connect(take)
    editor.resize(320, 240)
    editor.show()
    return editor


def compose(area, preedit="", commit=""):
    event = QInputMethodEvent(preedit, [])
    event.setCommitString(commit)
    QApplication.sendEvent(area, event)


def places(text):
    return [offset for offset in range(len(text) + 1) if text[max(offset - 1, 0) : offset + 1] != "\r\n" or not offset]


@pytest.mark.parametrize("seed", range(30))
def test_an_edit_changes_only_the_selected_characters(editor, qtbot, seed):
    chance, area = random.Random(seed), editor.area
    expected = "".join(chance.choices(AWKWARD + ORDINARY, k=40))
    area.load(expected)
    for _ in range(15):
        start = chance.choice(places(expected))
        end = chance.choice([start] + [place for place in places(expected) if start <= place <= start + 3])
        area.select(start, end)
        new = chance.choice(["x", "글", "" if end > start else "y", "p\r\n\xa0\u2028😀"])
        if len(new) > 1:
            pasted = QMimeData()
            pasted.setText(new)
            area.insertFromMimeData(pasted)
        elif new == "글":
            compose(area, commit=new)
        elif new:
            qtbot.keyClicks(area, new)
        else:
            qtbot.keyClick(area, Qt.Key.Key_Delete)
        expected = expected[:start] + new + expected[end:]
        assert area.text == expected
        assert area.document().toRawText().replace("\u2029", "\n") == area.page.shown


@pytest.mark.parametrize(
    ("text", "cursor", "key", "expected"),
    [
        ("a\r\n\nb", 3, Qt.Key.Key_Backspace, "a\nb"),
        ("a\r\n\nb", 4, Qt.Key.Key_Backspace, "a\r\nb"),
        ("\r\n\nb", 0, Qt.Key.Key_Delete, "\nb"),
        ("\ud800\ud801", 0, Qt.Key.Key_Delete, "\ud801"),
        ("a😀b", 2, Qt.Key.Key_Backspace, "ab"),
        ("ab\r\nc", 1, Qt.Key.Key_Return, "a\r\nb\r\nc"),
        ("a\r\nbc", 4, Qt.Key.Key_Return, "a\r\nb\r\nc"),
        ("ab", 1, Qt.Key.Key_Return, "a\nb"),
    ],
)
def test_keys_beside_characters_that_look_alike(editor, qtbot, text, cursor, key, expected):
    editor.area.load(text)
    editor.area.select(cursor, cursor)
    qtbot.keyClick(editor.area, key)
    assert editor.area.text == expected


def test_korean_is_stored_only_once_a_syllable_is_committed(editor):
    area = editor.area
    area.load("앞\r\n\xa0뒤")
    area.select(3, 3)
    for preedit in "ㅎ하한":
        compose(area, preedit)
    assert editor.edits == []
    compose(area, "ㄱ", commit="한")
    assert area.textCursor().block().layout().preeditAreaText() == "ㄱ"
    compose(area, "글")
    compose(area, commit="글")
    assert area.text == "앞\r\n한글\xa0뒤"


def test_typing_a_brace_ahead_of_a_variable_does_not_touch_it(editor, qtbot):
    editor.area.load("a{{now}}")
    editor.area.select(1, 1)
    qtbot.keyClicks(editor.area, "{")
    assert editor.edits == [(1, 1, "{")]


def test_copy_gives_the_stored_characters(editor):
    editor.area.load("a\r\nb\xa0\u2028c")
    editor.area.selectAll()
    assert editor.area.createMimeDataFromSelection().text() == "a\r\nb\xa0\u2028c"


def test_an_edit_that_nobody_takes_is_taken_back(editor, qtbot):
    editor.area.edited.disconnect()
    editor.area.load("kept")
    qtbot.keyClicks(editor.area, "x")
    assert editor.area.toPlainText() == "kept"


def test_one_huge_line_is_shown_a_page_at_a_time_and_edited_in_place(editor, qtbot):
    text = "0123456789" * 100_000 + "needle" + "9876543210" * 5_000
    editor.area.load(text)
    assert editor.area.document().characterCount() <= LONG_LINE_PAGE + 1
    editor.area.select(1_000_000, 1_000_006)
    qtbot.keyClicks(editor.area, "pin")
    assert editor.area.text == text.replace("needle", "pin")
    editor.area.turn_to(0)
    editor.area.follow(text)
    assert "needle" in editor.area.toPlainText()


def test_the_page_buttons_reach_every_character(editor):
    text = "x" * 50_000
    editor.area.load(text)
    seen = [editor.area.page.stored]
    while editor.later.isEnabled():
        editor.later.click()
        seen.append(editor.area.page.stored)
    assert "".join(seen) == text


def test_a_page_never_ends_inside_a_variable_or_a_line_end():
    span = Span(LONG_LINE_PAGE - 2, LONG_LINE_PAGE + 5, "now")
    assert page_ranges("x" * 20_000, [span])[0].stop == span.end
    text = "x" * (LONG_LINE_PAGE - 1) + "\r\n" + "x" * 8_000
    assert text[: page_ranges(text)[0].stop].endswith("\r\n")


def test_json_and_markdown_are_told_apart_and_tokenised():
    assert language_of(' {"a": 1}') == "json"
    assert language_of("{{name}} asks") == language_of("[link](x)") == "markdown"
    line = '  "size": 12,'
    styled = {line[token.start : token.end]: token.colour for token in tokens(line, "json")}
    assert (styled['"size"'], styled["12"]) == ("syntax_key", "syntax_literal")
    assert tokens("# Rules", "markdown") == ((0, 7, "syntax_heading"),)


def test_variables_are_coloured_after_characters_that_qt_counts_differently(editor):
    editor.area.load("😀\r\n😀 {{now}}", [Span(5, 12, "now")])
    editor.highlighter.refresh()
    (selection,) = editor.area.extraSelections()
    assert selection.cursor.selectedText() == "{{now}}"
    assert selection.format.foreground().color() == theme().variable


def test_each_kind_of_syntax_has_a_colour_in_the_theme(editor):
    for language, text in (("json", '{"a": ["b", 1, true]}'), ("markdown", "# Rules")):
        editor.highlighter.language = language
        editor.area.load(text)
        editor.highlighter.refresh()
        shown = [each.format.foreground().color() for each in editor.area.extraSelections()]
        assert shown
        assert shown == [getattr(theme(), token.colour) for token in tokens(text, language)]
