"""Writes the code that puts a breakpoint where a prompt has a marker line."""

import ast
import json
import re

from workbench.core.block import Role
from workbench.core.request import Dialect
from workbench.core.tree import JsonObject
from workbench.files.templates.as_layout import text_block
from workbench.files.templates.prompt import MARKER, SPLITTER, Instructions, SdkArgument
from workbench.files.templates.python_strings import parse_python
from workbench.files.templates.splices import Splice, spliced

_PYTHON = '''def {name}(text, markers={markers}):
    """Cuts a prompt at its marker lines, and asks for what is ahead of each to be cached."""
    *cached, rest = text.split("{marker}", markers)
    blocks = [{cached} for part in cached]
    return [*blocks, {rest}] if rest.strip() else blocks
'''
_JAVASCRIPT = """// Cuts a prompt at its marker lines, and asks for what is ahead of each to be cached.
function cacheBlocks(text, markers = {markers}) {{
  const parts = text.split("{marker}");
  const rest = parts.splice(markers).join("{marker}");
  const blocks = parts.map((part) => ({cached}));
  return rest.trim() ? [...blocks, {rest}] : blocks;
}}
"""


def splitter(dialect: Dialect, role: Role, marker: JsonObject, markers: int = 1, javascript: bool = False) -> str:
    """It cuts only at the first markers, so that a value which holds the marker's text cannot add a breakpoint."""
    cached, rest = "part".join(_block_around(dialect, role, marker)), "rest".join(_block_around(dialect, role, None))
    code = _JAVASCRIPT if javascript else _PYTHON
    return code.format(name=SPLITTER, marker=MARKER, markers=markers, cached=cached, rest=rest)


def call_splices(
    argument: SdkArgument, dialect: Dialect, role: Role, splits: int, marker: JsonObject | None
) -> list[Splice]:
    """Rewrites what stands around a text in its call, so that the text is cut at `splits` marker lines."""
    if (splits, marker) == (argument.splits, argument.marker):
        return []
    if splits:
        before, after = f"{'*' if argument.is_block else ''}{SPLITTER}(", f", {splits})" if splits > 1 else ")"
    elif argument.is_block:
        before, after = _block_around(dialect, role, marker)
    elif marker:
        before, after = _block_around(dialect, role, marker)
        before, after = f"[{before}", f"{after}]"
    else:
        before = after = ""
    return [Splice(argument.start, argument.expression[0], before), Splice(argument.expression[1], argument.end, after)]


def into_input(source: str, argument: SdkArgument, instructions: Instructions, splices: list[Splice]) -> list[Splice]:
    """Makes the instructions the first message of `input`. The splices inside them go along."""
    inside = [each for each in splices if argument.start <= each.start and each.end <= argument.end]
    message = f'{{"role": "developer", "content": {spliced(source, inside, argument.start, argument.end)}}}'
    start, end = instructions.input
    if instructions.input_type is list:
        first = end - len(source[start + 1 : end].lstrip())
        around = [Splice(first, first, f"{message},{source[start + 1 : first] or ' '}")]
    elif instructions.input_type is str:
        around = [Splice(start, start, f'[{message}, {{"role": "user", "content": '), Splice(end, end, "}]")]
    else:
        name = source[start:end]
        turns = f'[{{"role": "user", "content": {name}}}] if isinstance({name}, str) else {name}'
        around = [Splice(start, end, f"[{message}, *({turns})]")]
    return [*(each for each in splices if each not in inside), Splice(*instructions.keyword, ""), *around]


def with_splitter(source: str, code: str) -> str:
    """Adds the function behind a Python file's imports, unless the file has it."""
    if re.search(rf"^def {SPLITTER}\(|\bimport\b.*\b{SPLITTER}\b", source, re.MULTILINE):
        return source
    tree, line = parse_python(source), 0
    for statement in getattr(tree, "body", ()):
        is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        if not (is_docstring or isinstance(statement, ast.Import | ast.ImportFrom)):
            break
        line = statement.end_lineno or line
    lines = source.split("\n")
    if not line:
        line = next(number for number, each in enumerate([*lines, ""]) if not each.startswith("#"))
    head, tail = "\n".join(lines[:line]), "\n".join(lines[line:]).lstrip("\n")
    return f"{head}\n\n\n{code}\n\n{tail}" if head else f"{code}\n\n{tail}"


def _block_around(dialect: Dialect, role: Role, marker: JsonObject | None) -> tuple[str, str]:
    before, _, after = json.dumps(text_block(dialect, role, "\0", marker)).partition('"\\u0000"')
    return before, after
