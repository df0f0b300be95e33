"""Runs one command. Only its own module is imported, and the window's start-up pays for none of them."""

import importlib
import io
import pkgutil
import sys
from collections.abc import Sequence

import workbench.cli
from workbench.core.errors import WorkbenchError

_HELP = """See how much of an LLM request the provider reads from its prompt cache, and which byte is to blame.

With no command, `workbench [FILE...]` opens the window: one request or layout in Design, two in Compare, a log in
Traffic.

Exit status: 0 all is well, 1 a cache problem, 2 the job could not be done."""
_INTERRUPTED = 130


def command_names() -> list[str]:
    """Every module here is a command, apart from this one, `common`, and helpers with an underscore in their name."""
    names = [module.name for module in pkgutil.iter_modules(workbench.cli.__path__)]
    return [name for name in names if "_" not in name and name not in ("app", "common")]


def is_command_line(arguments: Sequence[str]) -> bool:
    """Returns False when the arguments are files for the window."""
    return bool(arguments) and (arguments[0] in command_names() or (arguments[0] != "-" and arguments[0][:1] == "-"))


def main(arguments: Sequence[str]) -> int:
    """Returns the exit status. A failure never gives 1, which scripts take for a cache problem."""
    import click

    from workbench.cli.common import FAILED
    from workbench.cli.safe_output import warn

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        return _run(arguments)
    except click.ClickException as error:
        asked = f"{arguments[0]} " if arguments and arguments[0] in command_names() else ""
        message = " ".join(error.format_message().split())
        warn(f"{message}{'' if message.endswith(('.', '?')) else '.'} See `workbench {asked}--help`.")
    except click.Abort as error:
        if isinstance(error.__cause__, KeyboardInterrupt):
            return _INTERRUPTED
        warn("cancelled")
    except WorkbenchError as error:
        from workbench.report.sentences import worded

        warn(str(worded(error)))
    except OSError as error:
        warn(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        return _INTERRUPTED
    except SystemExit:
        pass  # Click's way out when the reader of a pipe has gone.
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        warn(f"internal error ({type(error).__name__}). Run again with PYTHONDEVMODE=1 for the details.")
    return FAILED


def _run(arguments: Sequence[str]) -> int:
    if list(arguments) == ["--version"]:
        from importlib.metadata import version

        print(f"workbench {version('prompt-workbench')}")
        return 0
    from workbench.cli.command_signature import CommandGroup, as_command

    names = command_names()
    chosen = [arguments[0]] if arguments and arguments[0] in names else names
    application = CommandGroup(_HELP)
    for name in chosen:
        command = importlib.import_module(f"workbench.cli.{name}").command
        application.add_command(command if isinstance(command, CommandGroup) else as_command(command), name)
    status = application.main(
        arguments, "workbench", standalone_mode=False, help_option_names=["-h", "--help"], max_content_width=120
    )
    return int(status or 0)
