"""Gives a repaired template or source file back: as a file, as a patch, and as the lines that change."""

from collections.abc import Sequence
from pathlib import Path

from workbench.cli.request_output import is_input, make_way, warn_of_backup, write_request
from workbench.cli.safe_output import one_line, print_file, say, say_diff_line
from workbench.files.templates.patching import Step
from workbench.files.templates.repair import RepairedFile, apply_to_file, changed_lines


def write_template(repaired: RepairedFile, out: str, force: bool) -> None:
    """Replaces only the input or a file of the same kind, and keeps what that held."""
    path, source, data = Path(out), Path(repaired.before.name), repaired.after.data
    if out == "-":
        print_file(data)
    elif not is_input(path, [source]):
        if not force:
            make_way(path, data, lambda: None if path.suffix == source.suffix else "another kind of file")
        write_request(path, data, [source], has_secret=False)
    elif data != repaired.before.data:
        warn_of_backup(path, apply_to_file(path, repaired.before, repaired.after))


def print_changed_lines(repaired: RepairedFile) -> None:
    if lines := changed_lines(repaired.before, repaired.after):
        say(f"\nThe patch to {one_line(repaired.before.name)}", bold=True)
    for kind, text in lines:
        say_diff_line(kind, kind, text)


def print_steps(steps: Sequence[Step]) -> None:
    if steps:
        say("\nNot repaired yet. This is left for you to do:", "yellow", bold=True)
    for number, step in enumerate(steps, 1):
        say(f"{number:>3}. {one_line(step.sentence)}", "yellow")
        for line in ["", *step.code.splitlines()] if step.code else ():
            say(f"       {line}".rstrip())
