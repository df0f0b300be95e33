"""Prints output in which prompt text stays text."""

import json
import re
import sys
from collections.abc import Collection, Iterable, Sequence

import click
import msgspec

from workbench.core.figures import shortened
from workbench.core.tree import Json, JsonObject

# These are controls, line and paragraph separators, the marks that reorder text, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_LONGEST_DIFF_LINE = 400
_DIFF_COLOURS = {"-": "red", "+": "green", "@": "blue"}


def safe(text: str) -> str:
    """Escapes everything that a terminal would obey. Line feeds and tabs stay."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str, most: int | None = None) -> str:
    """Returns safe text on one line, cut to `most` characters."""
    if most is not None:
        text = shortened(text, most)
    return safe(text).replace("\n", "\\n").replace("\t", "\\t")


def say(text: str = "", colour: str | None = None, bold: bool = False) -> None:
    """Prints safe text. Colours (`red`, `green`, `yellow`, ...) reach only a terminal."""
    click.secho(safe(text), file=sys.stdout, fg=colour, bold=bold or None)


def say_diff_line(kind: str, lead: str, text: str) -> None:
    """Prints a line of a diff behind `lead`, in the colour of its kind."""
    say(f"  {lead}{one_line(text, _LONGEST_DIFF_LINE)}", _DIFF_COLOURS.get(kind))


def warn(text: str) -> None:
    print(f"workbench: {safe(text)}", file=sys.stderr)


def print_json(report: JsonObject | msgspec.Struct, **more: Json) -> None:
    """`more` adds keys, or with `msgspec.UNSET` leaves them out."""
    fields = msgspec.structs.asdict(report) if isinstance(report, msgspec.Struct) else report
    kept = {key: value for key, value in {**fields, **more}.items() if value is not msgspec.UNSET}
    plain = msgspec.to_builtins(kept, enc_hook=str)
    try:
        # Python's own encoder is several times slower when it indents.
        text = msgspec.json.format(json.dumps(plain, allow_nan=False), indent=2)
    except msgspec.DecodeError:
        # msgspec refuses a lone surrogate, which a prompt may hold.
        text = json.dumps(plain, indent=2, allow_nan=False)
    print(text)


def print_file(data: bytes) -> None:
    """Prints what people redirect into a file, as the same UTF-8 whatever the terminal's encoding and line ends."""
    sys.stdout.flush()
    if sys.stdout.isatty():
        data = safe(data.decode(errors="replace").replace("\r\n", "\n")).encode()
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]], right: Collection[int] = ()) -> None:
    """`right` holds the positions of the columns of figures."""
    from rich.cells import cell_len

    lines = [[one_line(cell) for cell in row] for row in (headings, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for position, line in enumerate(lines):
        cells = []
        for column, cell in enumerate(line):
            padding = " " * (widths[column] - cell_len(cell))
            cells.append(padding + cell if column in right else cell + padding)
        say("  ".join(cells).rstrip(), bold=position == 0)
