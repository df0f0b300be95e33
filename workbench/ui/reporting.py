"""Asks how to write a report, and writes it off the UI thread."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from workbench.core.errors import WorkbenchError
from workbench.ui.tasks import Runner, step_reporter
from workbench.ui.widgets.dialogs import choose, choose_save_path, show_error

_WITH_QUOTES, _WITHOUT_QUOTES = "Quote the prompts", "Leave prompt text out"
_ABOUT = "The report is one file to hand on. It has each cause, the change to make, and what that saves."


def ask_and_report(
    parent: QWidget,
    title: str,
    write: Callable[[Path, bool, Callable[[float], None]], object],
    runner: Runner,
    tell: Callable[[str], object],
) -> None:
    """`write` runs on a worker. It gets the path, whether to quote prompts, and a function that takes its progress."""
    from workbench.files.report_file import check_report_path

    choice = choose(parent, "Write a report", _ABOUT, [_WITHOUT_QUOTES, _WITH_QUOTES])
    suggestion = f"{'-'.join(Path(title).stem.split())}-report.html"
    if not choice or not (path := choose_save_path(parent, "Save the report as .html or .md", suggestion)):
        return
    try:
        check_report_path(path, may_replace=True)
    except WorkbenchError as error:
        show_error(parent, "The report was not written", error)
        return
    tell("Writing the report…")
    runner.start(lambda job: write(path, choice == _WITH_QUOTES, step_reporter(job)), lambda _: tell(f"Wrote {path}"))
