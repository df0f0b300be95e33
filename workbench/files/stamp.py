"""Tells whether a file is still as it was."""

from pathlib import Path
from typing import TypeAlias

Stamp: TypeAlias = tuple[int, ...]


def stamp_of(path: Path) -> Stamp:
    """Empty for a file that is not there. Take it before reading, so that a write in between is noticed."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return ()
    return status.st_mtime_ns, status.st_size, status.st_ino
