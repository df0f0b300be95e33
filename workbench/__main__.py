"""`workbench COMMAND` is the command line, which never loads Qt. Anything else opens the window."""

import gc
import os
import sys
from pathlib import Path

from workbench.cache import quick_prices
from workbench.cli import app as command_line

_FAILED = 2


def main() -> int:
    arguments = sys.argv[1:]
    if command_line.is_command_line(arguments):
        return _run_command(arguments)
    if problem := _why_no_window(arguments):
        from workbench.cli.safe_output import warn

        warn(problem)
        return _FAILED
    from workbench.ui.app import run

    return run([Path(argument) for argument in arguments])


def _run_command(arguments: list[str]) -> int:
    # Modules, requests and the vocabulary are many objects and hardly any garbage. Searching them, above all at exit,
    # takes a quarter of a large diff's time. Most commands end before they have made this many.
    gc.set_threshold(500_000)
    quick_prices.prepare()
    status = command_line.main(arguments)
    gc.freeze()
    return status


def _why_no_window(arguments: list[str]) -> str | None:
    """Qt would abort, or open a window for a mistyped command."""
    for argument in arguments:
        if argument != "-" and not os.path.exists(argument):  # noqa: PTH110
            return f"{argument}: is neither a command nor a file. See `workbench --help`."
    has_display = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    if sys.platform not in ("win32", "darwin") and not has_display:
        return "there is no display for the window. The commands need none: see `workbench --help`."
    try:
        import PySide6.QtWidgets  # noqa: F401
    except ImportError as error:
        return f"Qt cannot be loaded ({error}). docs/install.md lists the system libraries that it needs."
    return None


if __name__ == "__main__":
    sys.exit(main())
