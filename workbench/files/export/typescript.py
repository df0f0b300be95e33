"""Writes a TypeScript program that needs only `fetch`."""

import re
from collections.abc import Mapping
from functools import partial

from workbench.core.tree import Json
from workbench.files.export.blanks import Conditional
from workbench.files.export.destination import Destination
from workbench.files.export.program import (
    ExportedProgram,
    StringPiece,
    Syntax,
    contains,
    expression,
    identifiers,
    is_one_line,
    json_with_parameters,
    literal,
    values_within,
    with_turns,
)
from workbench.files.json_text import dump_json

_INDENT = "  "
_ENV = 'env("{}")'
_RESERVED = re.compile(
    "arguments|await|break|case|catch|class|const|continue|debugger|default|delete|do|else|enum|eval|export|extends"
    "|false|finally|for|function|if|implements|import|in|instanceof|interface|let|new|null|package|private|protected"
    "|public|return|static|super|switch|this|throw|true|try|typeof|var|void|while|with|yield|JSON|env"
)
_LARGEST_EXACT_INTEGER = 2**53
_AS_TEXT = "// JSON text, as an object would reorder this body's keys or rewrite its numbers.\n"
_WITHOUT_STRUCK = r"""
    // A line that starts with # holds a blank block, which providers refuse.
    .split("\n").filter((line) => !/^ *#/.test(line)).join("\n").replace(/,(\n *[\]}])/g, "$1")"""


def typescript_module(program: ExportedProgram) -> str:
    names = identifiers(program.values, lambda name: bool(_RESERVED.fullmatch(name)))
    syntax = Syntax(_INDENT, partial(_text, names), key=_key, conditional=partial(_conditional, names))
    destination, as_text = program.destination, any(map(_is_changed_by_javascript, values_within(program.body)))
    defaults: dict[str, Json] = {}
    if as_text:
        body = f"`{json_with_parameters(program.body, partial(_in_json_text, names), partial(_struck, names))}`"
        body += _WITHOUT_STRUCK if contains(program.body, Conditional) else ""
    else:
        with_parameters, defaults = with_turns(program, names)
        body = literal(with_parameters, syntax, _INDENT)
    kinds = {name: "object[]" if isinstance(defaults.get(name), list) else "string" for name in names.values()}
    types = "; ".join(f"{name}{'?' * (name in defaults)}: {kind}" for name, kind in kinds.items())
    listed = ", ".join(f"{name} = SAMPLE_{name.upper()}" if name in defaults else name for name in kinds)
    parameters = f"{{ {listed} }}: {{ {types} }}{'' if program.values else ' = {}'}" if names else ""
    samples = "".join(
        f"const SAMPLE_{name.upper()}: {kinds[name]} = {literal(each, syntax)};\n\n" for name, each in defaults.items()
    )
    arguments = (
        literal({names[name]: value for name, value in program.values.items()}, syntax) if program.values else ""
    )
    headers = {"Content-Type": "application/json", **destination.headers}
    other_headers = "".join(f"\n      {dump_json(name)}: {dump_json(value)}," for name, value in headers.items())
    return f"""\
{_AS_TEXT if as_text else samples}function buildRequest({parameters}) {{
  return {body};
}}

async function send(request: {"string" if as_text else "object"}): Promise<string> {{
  const baseUrl = {destination.base_url_code(_ENV, "process.env.{} || {}")};
  const response = await fetch(baseUrl + {dump_json(destination.path)}, {{
    method: "POST",
    headers: {{
      {dump_json(destination.key_header[0])}: {_api_key(destination)},{other_headers}
    }},
    body: {"request" if as_text else "JSON.stringify(request)"},
  }});
  const reply = await response.text();
  if (!response.ok) throw new Error(`${{response.status}}: ${{reply}}`);
  return reply;
}}

function env(name: string): string {{
  const value = process.env[name];
  if (!value) throw new Error(`Set ${{name}}`);
  return value;
}}

send(buildRequest({arguments})).then(console.log);
"""


def _in_json_text(names: Mapping[str, str], piece: StringPiece) -> str:
    return f"${{JSON.stringify({expression(piece, names, _ENV)}).slice(1, -1)}}"


def _has_text(names: Mapping[str, str], condition: Conditional) -> str:
    return " || ".join(f"{names[each]}.trim()" for each in condition.variables)


def _conditional(names: Mapping[str, str], condition: Conditional, item: str, brackets: str) -> str:
    held = f"{brackets[0]}{item}{brackets[1]}"
    with_text, blank = (brackets, held) if condition.if_blank else (held, brackets)
    return f"...({_has_text(names, condition)} ? {with_text} : {blank})"


def _struck(names: Mapping[str, str], condition: Conditional) -> str:
    choices = '"#" : ""' if condition.if_blank else '"" : "#"'
    return f"${{{_has_text(names, condition)} ? {choices}}}"


def _is_changed_by_javascript(value: object) -> bool:
    if isinstance(value, dict):
        return any(key.isdecimal() or key == "__proto__" for key in value)
    if isinstance(value, float):
        # JavaScript writes 1.0 as 1, and 1e-05 as 0.00001.
        return value.is_integer() or "e" in repr(value)
    return isinstance(value, int) and abs(value) > _LARGEST_EXACT_INTEGER


def _api_key(destination: Destination) -> str:
    name, scheme = destination.key_variable, destination.key_header[1]
    key = f'env("{name}")' if destination.needs_key else f'(process.env.{name} || "none")'
    return f'"{scheme}" + {key}' if scheme else key


def _key(key: str) -> str:
    return key if key.isascii() and key.isidentifier() else dump_json(key)


def _text(names: Mapping[str, str], pieces: list[StringPiece], margin: str) -> str:
    written = [expression(piece, names, _ENV) for piece in pieces]
    if is_one_line(pieces):
        return " + ".join(written) or '""'
    return "[" + "".join(f"\n{margin}{_INDENT}{line}," for line in written) + f'\n{margin}].join("")'
