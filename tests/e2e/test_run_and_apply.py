import shlex
import sys

from tests.cli.test_run import CLAUDE_BOT


def test_a_program_goes_from_its_miss_through_its_line_and_a_patch_to_reads(desktop, tmp_path, monkeypatch):
    (folder := tmp_path / "program").mkdir()
    (folder / "bot.py").write_text(CLAUDE_BOT)
    monkeypatch.chdir(folder)
    desktop.start()
    desktop.click("sidebar Run a program")
    desktop.answer("Run a program")
    desktop.type(f"{shlex.quote(sys.executable)} bot.py")
    desktop.click("Run")
    before = desktop.wait_for(lambda shown: shown["view"] == "traffic" and "bot.py:9" in shown["targets"])
    assert before["lost"] > 0
    assert before["hit rate"] == 0

    desktop.click("Fix in Design")
    desktop.wait_for(lambda shown: shown["view"] == "design" and shown["title"] == "bot.py" and shown["settled"])
    for caption in ("Preview the change…", "Apply", "Apply to file…", "Write the file"):
        desktop.click(caption)
    for caption in ("Report…", "Before my changes", "Leave prompt text out", "&Save"):
        desktop.click(caption)
    desktop.wait_for(lambda shown: (folder / "bot-report.html").exists())
    assert "bot.py:9" in (folder / "bot-report.html").read_text(encoding="utf-8")
    desktop.click("Run again")
    after = desktop.wait_for(lambda shown: shown.get("log") not in (None, before["log"]))
    assert after["lost"] == 0
    assert after["hit rate"] > 0.6
    assert (folder / "bot.py.bak").read_text() == CLAUDE_BOT
