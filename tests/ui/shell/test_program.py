import os
import shlex
import sys
from pathlib import Path

import pytest
from PySide6.QtWidgets import QPushButton

from tests.cli.test_run import POST
from tests.files.templates.samples import RULES
from tests.ui.shell.driving import finish_reading, press, settle
from tests.ui.shell.test_templates import reviewed
from workbench.core.errors import WorkbenchError
from workbench.core.layout import Evidence
from workbench.probe.capture.running import KEPT_CHARACTERS
from workbench.ui.design.selection import Selected
from workbench.ui.source.links import SourceLinks
from workbench.ui.source.program_dialog import Program

DESK = f"You answer for a harbour office.\n\nYou are talking to {{guest}} at the desk.\n\n{RULES}\n"
BOT = f"""{POST}
import sys
for guest in ("Ada", "Bram", "Chidi"):
    text = open(sys.argv[1]).read().replace("{{guest}}", guest)
    post(system=[{{"type": "text", "text": text, "cache_control": {{"type": "ephemeral"}}}}])
print("<b>done</b>")
"""


@pytest.fixture
def run(qtbot, window, dialogs, write):
    def ran(source, arguments="", times=1, wait=True):
        folder = write("program/bot.py", source).parent

        def answer(dialog):
            dialog.command.setText(f"{shlex.quote(sys.executable)} bot.py {arguments}")
            dialog.folder.setText(str(folder))
            dialog.times.setValue(times)
            dialog.accept_button.click()

        dialogs.answers = [answer]
        press(window, "Ctrl+Shift+R")
        if wait:
            settle(qtbot, window)
        return window.program

    return ran


def cause_links(window):
    return next(each for each in window.front.findChildren(SourceLinks) if each.isVisible())


def test_a_run_ends_in_traffic_and_its_line_opens_the_template_as_measured(qtbot, window, run, write):
    write("program/desk.md", DESK)
    panel = run(BOT, "desk.md", times=2)
    assert (window.view_name, panel.state.text()) == ("traffic", "Finished · 6 calls")
    assert panel.output.toPlainText() == "<b>done</b>\n" * 2
    assert cause_links(window).link.text() == "desk.md:3"
    cause_links(window).link.click()
    finish_reading(qtbot, window)
    state = window.views["design"].state
    assert (window.view_name, state.document.title) == ("design", "desk.md")
    assert Selected.of(state.passage).text_in(state.layout) == "You are talking to {{guest}} at the desk."
    assert state.layout.variable("guest").evidence is Evidence.CALLS
    assert not window.front.template.measure.isVisible()


@pytest.mark.parametrize(("name", "is_the_file"), [("desk.md", True), ("desk.rb", False)])
def test_fix_in_design_opens_the_file_if_it_is_a_template_and_else_the_logs_prompt(
    qtbot, window, run, write, name, is_the_file
):
    path = write(f"program/{name}", DESK)
    run(BOT, name)
    next(each for each in window.front.findChildren(QPushButton) if each.text() == "Fix in Design").click()
    qtbot.waitUntil(lambda: window.view_name == "design", timeout=30_000)
    assert window.workspace.current.path == (path if is_the_file else None)


def test_a_runs_report_names_the_line_that_is_on_show(qtbot, window, run, write, dialogs, tmp_path):
    write("program/desk.md", DESK)
    run(BOT, "desk.md")
    write("program/desk.md", f"Patched\nsince.\n\n{DESK}")
    dialogs.answers, dialogs.paths = ["Leave prompt text out"], [path := tmp_path / "out.md"]
    window.front.report.click()
    qtbot.waitUntil(path.exists, timeout=60_000)
    assert dialogs.suggested == ["Run-1-of-program-report.html"]
    assert "desk.md:3" in path.read_text(encoding="utf-8").replace("\\", "")


def test_a_breakpoint_line_that_was_sent_as_text_is_pointed_out(run, write):
    write("program/desk.md", f"{RULES}\n<!-- cache breakpoint -->\nYou are talking to {{guest}}.")
    assert "was sent as text" in run(BOT, "desk.md").advice.text()


def test_the_open_log_replaces_a_templates_guesses(qtbot, window, run, write):
    path = write("program/desk.md", DESK)
    run(BOT, "desk.md")
    window.open_paths([path])
    finish_reading(qtbot, window)
    assert "a guess" in window.front.variables.list.item(0).text()
    window.front.template.measure.click()
    finish_reading(qtbot, window)
    assert "3 values seen" in window.front.variables.list.item(0).text()
    assert not window.front.template.measure.isVisible()


def test_a_learned_prompt_shows_its_lines_and_other_files_open_as_text(qtbot, window, run, write, dialogs):
    write("program/desk.rb", DESK)
    run(BOT, "desk.rb")
    window.front.page.design()
    qtbot.waitUntil(lambda: window.view_name == "design", timeout=30_000)
    view = reviewed(qtbot, window)
    assert view.findings.entries[0].source.link.text() == "desk.rb:3"
    qtbot.waitUntil(view.block.source.link.isVisible)
    assert view.block.source.link.text() == "desk.rb:3"
    view.block.source.link.click()
    finish_reading(qtbot, window)
    assert dialogs.seen[-1].startswith("desk.rb, line 3")


def test_several_matches_and_none_are_said(qtbot, window, run, write, dialogs):
    write("program/desk.md", DESK)
    write("program/copy.md", DESK)
    run(BOT, "desk.md")
    links = cause_links(window)
    links.link.click()
    assert sorted(each.text() for each in links.menu.actions()) == ["copy.md:3", "desk.md:3"]
    links.menu.close()
    dialogs.paths = [write("other/notes.txt", "Nothing of the kind.").parent]
    window.front.page.findings.lines.choose.click()
    settle(qtbot, window)
    assert "not found" in links.note.text()
    assert not links.link.isVisible()


def test_a_program_that_makes_no_call_is_told_how_and_its_output_is_bounded(window, run):
    panel = run("import sys\nprint('x' * 79, *['y' * 79] * 9000, sep='\\n')\nsys.exit('\\x1b[31mbroken\\x1b[0m')")
    assert (window.view_name, panel.state.text()) == ("design", "Failed with status 1 · no call")
    assert "ANTHROPIC_BASE_URL" in panel.advice.text()
    assert panel.output.isVisible()
    assert panel.output.toPlainText().endswith("y\nbroken\n")
    assert len(panel.output.toPlainText()) <= KEPT_CHARACTERS


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("by_closing", [False, True])
def test_a_program_that_will_not_end_is_stopped(qtbot, window, run, dialogs, by_closing):
    stubborn = "import signal, time\nsignal.signal(signal.SIGTERM, signal.SIG_IGN)\nprint(os.getpid())\ntime.sleep(99)"
    panel = run(f"{POST}post()\n{stubborn}", wait=False)
    qtbot.waitUntil(lambda: bool(panel.output.toPlainText()), timeout=30_000)
    if by_closing:
        dialogs.answers = ["Stop and close"]
        assert window.close()
    else:
        panel.stop.click()
        settle(qtbot, window)
        assert (window.view_name, panel.state.text()) == ("traffic", "Stopped · 1 call")
    with pytest.raises(ProcessLookupError):
        os.kill(int(panel.output.toPlainText()), 0)


def test_a_command_is_split_without_a_shell():
    assert Program("""python "my bot.py" '|' $HOME *""", Path()).arguments == ["python", "my bot.py", "|", "$HOME", "*"]


@pytest.mark.parametrize("command", ["python bot.py | tee log", "cd x && make", "A=1 python bot.py", "python 'bot", ""])
def test_what_only_a_shell_could_do_is_refused(command):
    with pytest.raises(WorkbenchError):
        _ = Program(command, Path()).arguments
