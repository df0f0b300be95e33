"""Tables as CSV that a spreadsheet opens without running any of it."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from workbench.files.atomic import write_atomically

Cell = str | int | float | None

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def csv_text(headings: Sequence[str], rows: Iterable[Sequence[Cell]]) -> str:
    """None is an empty cell. Text is always quoted, so that a `;` in it cannot start a cell either."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_inert, headings))
    writer.writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def write_csv(path: Path, headings: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """With the byte order mark without which Excel misreads UTF-8."""
    write_atomically(path, csv_text(headings, rows).encode("utf-8-sig", "backslashreplace"))


def _inert(cell: Cell) -> Cell:
    if isinstance(cell, float):
        return round(cell, 9)
    if isinstance(cell, str) and (cell.lstrip().startswith(_FORMULA_STARTS) or cell.startswith(("\t", "\r"))):
        return f"'{cell}"
    return cell
