"""Writes what was made from a request, without giving it more readers than the request had."""

import os
import stat
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import reduce
from operator import and_
from pathlib import Path

from workbench.cli.safe_output import print_file, warn
from workbench.core.errors import WorkbenchError
from workbench.files.atomic import keep_backup, write_atomically
from workbench.files.requests import output_mode


def is_input(path: Path, sources: Iterable[Path]) -> bool:
    return path.is_file() and any(source.exists() and path.samefile(source) for source in sources)


def make_way(path: Path, data: bytes, refusal: Callable[[], str | None]) -> None:
    """Backs up what `data` would replace at `path`, unless `refusal` says what that is and why it must stay."""
    try:
        old = path.read_bytes() if path.is_file() else b""
    except OSError as error:
        raise WorkbenchError(f"{path}: was left as it is, as it cannot be read: {error.strerror}") from None
    if old.strip() and old != data:
        if what := refusal():
            raise WorkbenchError(f"{path}: was left as it is, as it is {what}: name another file, or add --force")
        warn_of_backup(path, keep_backup(path, old))


def warn_of_backup(path: Path, backup: Path) -> None:
    warn(f"{path}: what it held is now in {backup.name}")


def write_request(path: Path, data: bytes, sources: Iterable[Path], has_secret: bool) -> None:
    write_atomically(path, data, reduce(and_, (output_mode(source, has_secret) for source in sources)))
    if has_secret:
        warn(f"{path}: is a request, ready to send, so it still holds those credentials, and only you can read it")


def print_request(data: bytes, has_secret: bool) -> None:
    if has_secret:
        _make_output_private()
        warn("standard output: is a request, ready to send, so it still holds those credentials")
    print_file(data)


def _make_output_private() -> None:
    """Covers `> FILE`, for which the shell makes an empty file that anyone can read. A file in use is left alone."""
    with suppress(OSError):
        output = os.fstat(sys.stdout.fileno())
        if stat.S_ISREG(output.st_mode) and not output.st_size and sys.platform != "win32":
            os.fchmod(sys.stdout.fileno(), output.st_mode & stat.S_IRWXU)
