"""What the commands share: options, exit statuses, and output in which prompt text stays text."""

import json
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer

from workbench.cache.model_names import suggested_provider
from workbench.cache.rulebook import providers
from workbench.core.errors import WorkbenchError
from workbench.core.figures import shortened
from workbench.core.request import Dialect
from workbench.core.tree import JsonObject
from workbench.files.importing import Opened, open_file

OK = 0
CACHE_PROBLEM = 1
FAILED = 2

FileArgument = Annotated[
    str, typer.Argument(metavar="FILE", help="A request or a layout: a path, REVISION:PATH, or - for standard input.")
]
ModelOption = Annotated[
    str | None, typer.Option("--model", metavar="ID", help="The model whose rules and prices apply.")
]
ProviderOption = Annotated[
    str | None, typer.Option("--provider", metavar="NAME", help="The provider, where the file does not say.")
]
DialectOption = Annotated[
    Dialect | None, typer.Option("--dialect", help="The wire format, where the body fits more than one.")
]
SampleOption = Annotated[
    str | None, typer.Option("--sample", metavar="NAME", help="The layout's sample. The first, unless named.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object, and nothing else.")]

# Controls, line and paragraph separators, the marks that reorder text, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def open_input(
    source: str, model: str | None = None, provider: str | None = None, dialect: Dialect | None = None
) -> Opened:
    """Opens a request or a layout, and says on standard error what was assumed."""
    opened = open_file(source, model, provider, dialect)
    for notice in opened.notices:
        warn(f"{opened.name}: {notice}")
    return opened


@contextmanager
def about(name: str) -> Iterator[None]:
    """Puts the file's name ahead of any failure inside."""
    try:
        yield
    except WorkbenchError as error:
        raise WorkbenchError(f"{name}: {error}") from None


def provider_and_model(target: str) -> tuple[str, str]:
    """From `PROVIDER:MODEL`, a model alone, or a provider alone, which stands for its usual model."""
    provider, _, model = target.partition(":")
    if provider in providers():
        return provider, model or providers()[provider].models[0]
    if suggested := suggested_provider(target):
        return suggested, target
    raise WorkbenchError(f"whose model is {target}? Write PROVIDER:MODEL, with one of {', '.join(providers())}")


def safe(text: str) -> str:
    """With everything that a terminal would obey written as an escape. Line feeds and tabs stay."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str, most: int | None = None) -> str:
    """Safe text on one line, cut to `most` characters."""
    if most is not None:
        text = shortened(text, most)
    return safe(text).replace("\n", "\\n").replace("\t", "\\t")


def say(text: str = "", colour: str | None = None, bold: bool = False) -> None:
    """Prints safe text. Colours (`red`, `green`, `yellow`, ...) reach only a terminal."""
    typer.secho(safe(text), file=sys.stdout, fg=colour, bold=bold or None)


def warn(text: str) -> None:
    print(f"workbench: {safe(text)}", file=sys.stderr)


def print_json(report: JsonObject) -> None:
    print(json.dumps(report, indent=2, allow_nan=False))


def print_file(data: bytes) -> None:
    """For what people redirect into a file: the same UTF-8 whatever the terminal's encoding and line ends."""
    sys.stdout.flush()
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
