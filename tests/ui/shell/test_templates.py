import pytest
from PySide6.QtCore import QMimeData, QUrl
from PySide6.QtWidgets import QApplication, QPushButton

from tests.cli.test_run import CLAUDE_BOT, DESK
from tests.files.templates.samples import RULES
from tests.ui.shell.driving import click_in_sidebar, edit, finish_reading, first_text, press, settle, titles
from workbench.core.layout import Rate
from workbench.files.overrides import Overrides
from workbench.files.templates.prompt import MARKER
from workbench.layout.variables import set_rate
from workbench.ui.design.dialogs.apply import ApplyDialog
from workbench.ui.workspace import PromptChoice, read_path

TWO_PROMPTS = f'''GREETING_PROMPT = """Greet {{guest}} warmly, and offer them some tea."""

DESK_PROMPT = """You answer for a harbour office.

{RULES}
"""
'''


@pytest.fixture
def apply(qtbot, dialogs):
    """Opens Apply to file, presses its button if that is enabled, and returns what it showed before and after."""

    def applied(window, meanwhile=lambda: None, keys="Ctrl+Shift+A"):
        shown = {}

        def answer(dialog):
            assert isinstance(dialog, ApplyDialog)
            qtbot.waitUntil(lambda: not dialog.runner.busy)
            shown.update(diff=dialog.diff.toPlainText(), before=dialog.verdict.text())
            meanwhile()
            for button in dialog.findChildren(QPushButton):
                if button.text() == "Copy the code":
                    button.click()
            dialog.accept_button.click()
            shown.update(after=dialog.verdict.text())

        dialogs.answers.append(answer)
        press(window, keys)
        return shown

    return applied


def reviewed(qtbot, window):
    qtbot.waitUntil(lambda: window.front.review.cost_is_current, timeout=60_000)
    settle(qtbot, window)
    return window.front


def fix_first(qtbot, window):
    fix = next(each.fix for each in reviewed(qtbot, window).review.findings if each.fix)
    window.workspace.current.apply("Fix", fix.layout)


def test_a_dropped_source_file_shows_its_guesses_and_the_line_of_each_finding(qtbot, window, write, dialogs):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(write("bot.py", CLAUDE_BOT))])
    window.open_data(data)
    finish_reading(qtbot, window)
    view = reviewed(qtbot, window)
    assert view.variables.list.item(0).text().startswith("name, every user, a guess")
    link = view.findings.entries[0].source.link
    assert link.text() == "bot.py:9"
    view.findings.reveal(view.findings.entries[0].finding.key)
    qtbot.waitUntil(view.block.source.link.isVisible)
    assert view.block.source.link.text() == "bot.py:9"
    dialogs.answers = [lambda viewer: dialogs.seen.append(viewer.text.textCursor().block().text())]
    assert view.cards.text_of(view.state.passage).lines == "line 9"
    link.click()
    finish_reading(qtbot, window)
    assert dialogs.seen[-1].split() == ["9", "Customer:", "{name}"]


def test_a_file_with_several_prompts_lists_them_and_they_come_back_at_the_next_start(qtbot, start, write):
    path = write("prompts.py", TWO_PROMPTS)
    window = start(path)
    listed = [(each.text, each.note) for each in window.sidebar.entries[1:4]]
    assert listed == [("prompts.py", ""), ("GREETING_PROMPT", ":1"), ("DESK_PROMPT", ":3")]
    click_in_sidebar(window, "GREETING_PROMPT")
    finish_reading(qtbot, window)
    assert first_text(window.workspace.current).startswith("Greet")
    path.write_text(TWO_PROMPTS.replace("Greet", "Welcome"))
    qtbot.waitUntil(lambda: first_text(window.workspace.current).startswith("Welcome"))
    window.close()
    again = start()
    assert titles(again) == ["prompts.py: DESK_PROMPT", "prompts.py: GREETING_PROMPT"]
    assert first_text(again.workspace.current).startswith("Welcome")


def test_a_model_that_is_edited_in_the_file_outranks_the_one_that_a_log_showed(window, write):
    choice = PromptChoice("answer", Overrides(model="claude-haiku-4-5"))
    for name, text, model in (("bot.py", CLAUDE_BOT, "claude-sonnet-4-5"), ("desk.j2", DESK, "claude-haiku-4-5")):
        opened = read_path(window.workspace.estimator, write(name, text), None, choice).result
        assert opened.layout.request.model_id == model


def test_one_switch_reads_a_file_literally_and_back(qtbot, start, write):
    window = start(write("desk.md", "You are talking to {guest} today."))
    document, switch = window.workspace.current, window.front.template.literal
    for text, variables in (("to {guest} today", 0), ("to {{guest}} today", 1)):
        switch.click()
        finish_reading(qtbot, window)
        assert text in first_text(document)
        assert (len(document.layout.variables), switch.isChecked()) == (variables, not variables)
        assert not document.undo_stack.canUndo()


def test_apply_writes_the_patch_keeps_the_old_file_and_works_again(qtbot, start, write, apply):
    path = write("bot.py", CLAUDE_BOT)
    window = start(path)
    document = window.workspace.current
    document.apply("Rate", set_rate(document.layout, "name", Rate.CALL))
    fix_first(qtbot, window)
    assert "- Customer: {name}" in apply(window)["diff"]
    fixed = path.read_text()
    assert fixed.index("Customer: {name}") > fixed.index(RULES[-30:])
    assert path.with_name("bot.py.bak").read_text() == CLAUDE_BOT
    assert "bot.py.bak" in window.notice_bar.text.text()
    assert not document.modified
    assert window.front.variables.list.item(0).text().startswith("name, every call, set by you")
    edit(document, "Be brief. ")
    apply(window)
    assert path.read_text() == fixed.replace("You answer", "Be brief. You answer")
    assert path.with_name("bot.py.bak1").read_text() == fixed


def test_a_step_is_said_until_the_user_has_done_it(qtbot, start, write, apply, dialogs):
    path = write("desk.j2", DESK)
    window = start(path)
    fix_first(qtbot, window)
    shown = apply(window)
    assert MARKER in path.read_text()
    assert "does not repair" in shown["before"]
    assert "not repaired yet" in shown["after"]
    assert "not repaired yet" in window.notice_bar.text.text()
    assert "def cache_blocks" in QApplication.clipboard().text()
    edit(window.workspace.current)
    assert "not repaired yet" in apply(window)["after"]
    dialogs.answers = ["I have done this"]
    assert window.front.template.steps.isVisible()
    assert reviewed(qtbot, window).summary.headline.text().startswith("Once your code is changed too")
    assert "your code still needs a change" in window.front.findings.none.text()
    window.front.template.steps.click()
    assert "your code" not in window.front.summary.headline.text() + window.front.findings.none.text()
    assert not window.front.template.steps.isVisible()


def test_a_file_that_changed_meanwhile_is_left_alone(start, write, apply):
    path = write("bot.py", CLAUDE_BOT)
    window = start(path)
    edit(window.workspace.current)
    assert "has changed since it was read" in apply(window, lambda: path.write_text(f"# Mine\n{CLAUDE_BOT}"))["after"]
    assert path.read_text() == f"# Mine\n{CLAUDE_BOT}"
    assert window.workspace.current.modified


def test_save_offers_the_patch_and_never_writes_json_over_the_template(start, write, dialogs, apply):
    path = write("desk.j2", DESK)
    window = start(path)
    edit(window.workspace.current)
    dialogs.answers, dialogs.paths = ["Save as a layout…"], [path]
    press(window, "Ctrl+S")
    assert "only Apply to file writes its format" in dialogs.seen[-1]
    assert path.read_text() == DESK
    dialogs.answers = ["Apply to file…"]
    apply(window, keys="Ctrl+S")
    assert path.read_text() == DESK.replace("You answer", "Edited. You answer")
