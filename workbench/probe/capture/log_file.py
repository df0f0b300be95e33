"""The log that a capture appends to. It holds people's prompts, so only its owner can read it."""

import os
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from workbench.core.errors import WorkbenchError
from workbench.core.home import data_folder

_OWNER_ONLY = 0o600
_OPENING = b'{"time":'


def new_log_path() -> Path:
    folder = data_folder() / "captures"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise WorkbenchError(f"{folder}: {error.strerror}") from error
    return folder / f"capture-{datetime.now():%Y%m%d-%H%M%S}-{os.getpid()}.jsonl"


def start_log(path: Path) -> None:
    """Makes the file, or takes up an earlier capture's. Any other file is left as it is."""
    if path.exists() and not path.is_file():
        raise WorkbenchError(f"{path}: the log must be a file")
    try:
        with _opened(path) as file:
            file.seek(0)
            if not _OPENING.startswith(file.read(len(_OPENING))):
                raise WorkbenchError(f"{path}: this file exists and is not a capture's log, so nothing is added to it")
        path.chmod(_OWNER_ONLY)
    except OSError as error:
        raise WorkbenchError(f"{path}: {error.strerror}") from error


def append_line(path: Path, line: str) -> None:
    """Opens the file each time, so that it can be moved away while the capture runs."""
    try:
        with _opened(path) as file:
            # A line that a full disk cut short must not take the next one with it.
            file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
            unfinished = file.read(1) not in (b"", b"\n")
            file.write(b"\n" * unfinished + line.encode())
    except OSError as error:
        raise WorkbenchError(f"{path}: {error.strerror}") from error


def _opened(path: Path) -> BinaryIO:
    return open(path, "a+b", opener=lambda name, flags: os.open(name, flags, _OWNER_ONLY))
