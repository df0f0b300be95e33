"""Writes a Python module. It uses the provider's SDK where that sends the body as it is, and otherwise urllib."""

import keyword
import re
from collections.abc import Mapping
from functools import partial
from itertools import pairwise

from workbench.core.tree import Json, JsonObject
from workbench.dialects.api import PythonSdk
from workbench.dialects.registry import api_of
from workbench.files.export.blanks import Conditional
from workbench.files.export.destination import Destination
from workbench.files.export.program import (
    ExportedProgram,
    StringPiece,
    Syntax,
    expression,
    identifiers,
    is_one_line,
    literal,
    values_within,
    with_turns,
)
from workbench.files.json_text import dump_json

_INDENT = "    "
_ENV = 'os.environ["{}"]'
_ENV_OR = 'os.environ.get("{}") or {}'


def python_module(program: ExportedProgram) -> str:
    names = identifiers(program.values, lambda name: keyword.iskeyword(name) or name == "os")
    syntax = Syntax(_INDENT, partial(_text, names), scalar=repr, spread="*", conditional=partial(_conditional, names))
    destination, (body, defaults) = program.destination, with_turns(program, names)
    api = api_of(program.dialect)
    # The SDKs encode their JSON as UTF-8, which cannot hold a lone surrogate. `json.dumps` escapes it.
    unencodable = _has_surrogate([program.body, dict(program.values)])
    if (sdk := api.sdk) is None or destination.auth in api.model_in_url or unencodable:
        imports, send = "import json\nimport os\nimport urllib.request", _http_send(destination)
        show = "    print(send(request))"
    else:
        imports, send = f"import os\n\nimport {sdk.package}", _sdk_send(sdk, destination)
        streamed = "    for event in send(request):\n        print(event.to_json(indent=None))"
        show = streamed if body.get("stream") else "    print(send(request).to_json())"
        body = _as_arguments(body, sdk)
    margin = _INDENT * 2
    parameters = ", ".join(
        f"{name}: {type(defaults[name]).__name__} = SAMPLE_{name.upper()}" if name in defaults else f"{name}: str"
        for name in names.values()
    )
    samples = "".join(f"\nSAMPLE_{name.upper()} = {literal(value, syntax)}\n" for name, value in defaults.items())
    lines = [f"\n{margin}{names[name]}={literal(value, syntax, margin)}," for name, value in program.values.items()]
    arguments = "".join(lines) + f"\n{_INDENT}" if lines else ""
    return f"""\
{imports}
{samples}

def build_request({parameters}) -> dict:
    return {literal(body, syntax, _INDENT)}


{send}


if __name__ == "__main__":
    request = build_request({arguments})
{show}
"""


def _has_surrogate(value: Json) -> bool:
    return any(isinstance(each, str) and re.search("[\ud800-\udfff]", each) for each in values_within(value))


def _as_arguments(body: JsonObject, sdk: PythonSdk) -> JsonObject:
    extra = {key: value for key, value in body.items() if key not in sdk.arguments}
    known = {key: value for key, value in body.items() if key in sdk.arguments}
    return {**known, "extra_body": extra} if extra else known


def _sdk_send(sdk: PythonSdk, destination: Destination) -> str:
    headers = f"\n        default_headers={dump_json(destination.headers)}," if destination.headers else ""
    return f"""\
def send(request: dict):
    client = {sdk.package}.{sdk.client}(
        base_url={destination.base_url_code(_ENV, _ENV_OR)},
        api_key={_key(destination)},{headers}
        timeout=900,
    )
    return client.{sdk.resource}.create(**request)"""


def _http_send(destination: Destination) -> str:
    key_header, scheme = destination.key_header
    key = f'"{scheme}" + {_key(destination)}' if scheme else _key(destination)
    headers = {"Content-Type": "application/json", **destination.headers}
    other_headers = "".join(f"\n        {dump_json(name)}: {dump_json(value)}," for name, value in headers.items())
    return f"""\
def send(request: dict) -> str:
    base_url = {destination.base_url_code(_ENV, _ENV_OR)}
    headers = {{
        {dump_json(key_header)}: {key},{other_headers}
    }}
    call = urllib.request.Request(base_url + {dump_json(destination.path)}, json.dumps(request).encode(), headers)
    with urllib.request.urlopen(call, timeout=900) as response:
        return response.read().decode()"""


def _key(destination: Destination) -> str:
    name = destination.key_variable
    return _ENV.format(name) if destination.needs_key else _ENV_OR.format(name, '"none"')


def _conditional(names: Mapping[str, str], condition: Conditional, item: str, brackets: str) -> str:
    test = " or ".join(f"{names[each]}.strip()" for each in condition.variables)
    held, stars = f"{brackets[0]}{item}{brackets[1]}", "**" if brackets == "{}" else "*"
    with_text, blank = (brackets, held) if condition.if_blank else (held, brackets)
    return f"{stars}({with_text} if {test} else {blank})"


def _text(names: Mapping[str, str], pieces: list[StringPiece], margin: str) -> str:
    written = [expression(piece, names, _ENV) for piece in pieces]
    if is_one_line(pieces):
        return " + ".join(written) or '""'
    # Neighbouring strings join by themselves, which keeps a long text within the compiler's depth.
    joints = ["", *("" if all(isinstance(each, str) for each in pair) else "+ " for pair in pairwise(pieces))]
    lines = "".join(f"\n{margin}{_INDENT}{joint}{line}" for joint, line in zip(joints, written, strict=True))
    return f"({lines}\n{margin})"
