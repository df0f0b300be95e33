"""Loads a log in the terminal with a progress bar, and says on standard error what was skipped."""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from time import monotonic
from typing import TYPE_CHECKING

from workbench.cli.safe_output import warn
from workbench.session import Session

if TYPE_CHECKING:
    from rich.progress import Progress

    from workbench.files.logs import Log

_SECONDS_WITHOUT_BAR = 0.3
"""Work that is over this soon needs no bar, and does not wait for rich to load."""


def load_logs(session: Session, paths: list[str], model: str | None, provider: str | None) -> "Log":
    with progress_bar("Reading") as progress:
        log = session.read_logs(paths, model, provider, progress)
    session.report_problems(log)
    return log


def is_incomplete(log: "Log") -> bool:
    """Says whether a part of the log could not be read, and warns if so. A command that adds up a log then fails."""
    if not log.complete:
        warn("the totals are incomplete, as they leave out what could not be read")
    return not log.complete


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None] | None]:
    """Yields a function that takes the share that is done, or None if standard error is not a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    due = monotonic() + _SECONDS_WITHOUT_BAR
    with ExitStack() as stack:

        @cache
        def bar() -> "Progress":
            from rich.console import Console
            from rich.progress import Progress

            shown = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            shown.add_task(f"{label} (Ctrl+C cancels)", total=1)
            return shown

        yield lambda share: bar().update(bar().task_ids[0], completed=share) if monotonic() > due else None


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pauses garbage collection, which would walk a whole log again and again although parsed JSON has no cycles."""
    gc.disable()
    try:
        yield
    finally:
        # This makes all that was allocated old. Otherwise the first collection would walk it at once.
        gc.freeze()
        gc.unfreeze()
        gc.enable()
