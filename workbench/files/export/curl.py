"""Writes a POSIX shell script. The body goes through standard input, as an argument cannot be as long as a prompt."""

import re
import shlex

from workbench.core.errors import WorkbenchError
from workbench.files.export.blanks import Conditional
from workbench.files.export.destination import Destination, EnvironmentVariable
from workbench.files.export.program import ExportedProgram, Parameter, contains, identifiers, json_with_parameters
from workbench.files.json_text import INVISIBLE, dump_json

_UNPRINTABLE = re.compile(f"([\x01-\x08\x0b-\x1f]|{INVISIBLE.pattern})")
_JSON_FUNCTION = r"""# Writes a value as it must stand inside a JSON string.
json() {
  printf '%s\n' "$1" | LC_ALL=C awk '
    BEGIN { for (i = 1; i < 32; i++) e[sprintf("%c", i)] = sprintf("\\u%04x", i); e["\\"] = "\\\\"; e["\""] = "\\\"" }
    NR > 1 { printf "\\n" }
    { for (i = 1; i <= length($0); i++) { c = substr($0, i, 1); printf "%s", (c in e) ? e[c] : c } }'
}
"""
_BLANK_FUNCTIONS = r"""
# Providers refuse a blank block, so its lines are marked with # and left out, with any comma that is then spare.
if_text() { case $1 in *[![:space:]]*) ;; *) printf '#' ;; esac; }
if_blank() { case $1 in *[![:space:]]*) printf '#' ;; esac; }
unmarked() {
  LC_ALL=C awk '/^ *#/ { next } /^ *[]}]/ { sub(/,$/, "", last) } n++ { print last } { last = $0 } END { print last }'
}
"""


def curl_script(program: ExportedProgram) -> str:
    if not program.values and not program.secrets:
        return f"{_command(program.destination)} <<'JSON'\n{dump_json(program.body, indent=2)}\nJSON\n"
    # The prefix keeps a variable called PATH or path from changing the shell that this is pasted into.
    names = {key: f"var_{name}" for key, name in identifiers(program.values, lambda _: False).items()}
    assignments = "".join(f"{names[name]}={_word(name, value)}\n" for name, value in program.values.items())
    # An unset variable inside the here-document would end only its own subshell, and the request would still be sent.
    assignments += "".join(f': "${{{name}:?}}"\n' for name in program.secrets)

    def parameter(each: Parameter | EnvironmentVariable) -> str:
        return f'$(json "${names[each.variable] if isinstance(each, Parameter) else each.name}")'

    def struck(condition: Conditional) -> str:
        values = "".join(f"${names[each]}" for each in condition.variables)
        return f'$({"if_blank" if condition.if_blank else "if_text"} "{values}")'

    body, command = json_with_parameters(program.body, parameter, struck), _command(program.destination)
    if contains(program.body, Conditional):
        return f"{assignments}\n{_JSON_FUNCTION}{_BLANK_FUNCTIONS}\n{{ unmarked | {command}; }} <<JSON\n{body}\nJSON\n"
    return f"{assignments}\n{_JSON_FUNCTION}\n{command} <<JSON\n{body}\nJSON\n"


def _command(destination: Destination) -> str:
    usual = "".join(
        f"${{{each.name}:?}}" if isinstance(each, EnvironmentVariable) else each for each in destination.base_url
    )
    url = f"${{{destination.base_variable}:{f'-{usual}' if usual else '?'}}}{destination.path}"
    header, scheme = destination.key_header
    key = f"${{{destination.key_variable}:{'?' if destination.needs_key else '-none'}}}"
    headers = {"Content-Type": "application/json", **destination.headers}
    options = [f'-H "{header}: {scheme}{key}"', *(f"-H {shlex.quote(': '.join(pair))}" for pair in headers.items())]
    return " \\\n  ".join([f'curl -sS "{url}"', *options, "--data-binary @-"])


def _word(variable: str, value: str) -> str:
    if re.search("[\0\ud800-\udfff]", value):
        raise WorkbenchError(f"no shell can hold the value of {variable}: it has a NUL or a lone surrogate")
    pieces = enumerate(_UNPRINTABLE.split(value))
    return "".join(_printed(piece) if position % 2 else shlex.quote(piece) for position, piece in pieces)


def _printed(character: str) -> str:
    octal = "".join(f"\\{byte:03o}" for byte in character.encode())
    return f"\"$(printf '{octal}')\""
