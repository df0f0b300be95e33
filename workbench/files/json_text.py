"""Reads and writes JSON text, within the limits that keep a request quick to handle."""

import json
import math

from workbench.core.errors import WorkbenchError
from workbench.core.figures import uncapitalised
from workbench.core.patterns import compiled
from workbench.core.tree import Json, JsonObject

MAX_BYTES = 64 * 2**20
MAX_DEPTH = 200
TOO_LARGE = f"this is larger than {MAX_BYTES // 2**20} MB, which is the limit for a request"
TOO_DEEP = f"this is nested more than {MAX_DEPTH} levels deep, which is the limit"

# An editor would hide, change or fail to save these: controls, odd spaces, zero-width marks and lone surrogates.
INVISIBLE = compiled("[\x7f-\xa0\xad\u061c\u2000-\u200f\u2028-\u202f\u205f-\u206f\ud800-\udfff\ufeff\ufffe\uffff]")
LINE = compiled(r"[^\n]*\n|[^\n]+")
"""This matches a line with its line feed. Nothing else ends a line, as it would for `str.splitlines`."""
_STRING_OR_NUMBER = compiled(r'"(?>[^"\\]++|\\.)*+"|(?P<number>NaN|-?Infinity|-?\d++(?:\.\d++)?(?:[eE][-+]?\d++)?)')


class BrokenJson(WorkbenchError):
    def __init__(self, error: json.JSONDecodeError) -> None:
        error = as_on_every_python(error)
        super().__init__(f"broken JSON at line {error.lineno}, column {error.colno}: {_cause(error)}")
        self.position = error.pos


def decode(data: bytes) -> str:
    """Decodes as `json.loads` does: UTF-8, -16 or -32, with or without a byte order mark."""
    try:
        return data.decode(json.detect_encoding(data), "surrogatepass")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise WorkbenchError(f"line {line} is not {error.encoding.upper()} text: save the file as UTF-8") from None


def parse_json(text: str) -> Json:
    try:
        # The hook returns to Python after each object, which lets the window's thread run during a long parse.
        return json.loads(text, parse_constant=_finite, parse_float=_finite, object_hook=lambda value: value)
    except json.JSONDecodeError as error:
        raise BrokenJson(error) from None
    except RecursionError:
        raise WorkbenchError(TOO_DEEP) from None
    except ValueError:
        raise _unreadable_number(text) from None


def check_depth(value: Json, most: int = MAX_DEPTH) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(most):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return
    raise WorkbenchError(TOO_DEEP)


def dump_json(value: Json, indent: int | None = None) -> str:
    """Writes JSON that is readable in any script, because only invisible characters are escaped."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return INVISIBLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def compact_json(body: JsonObject) -> bytes:
    """Returns a body as a probe sends it: UTF-8 in its own key order. A lone surrogate goes as its JSON escape."""
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "backslashreplace")


def without_none(fields: JsonObject) -> JsonObject:
    return {key: value for key, value in fields.items() if value is not None}


def _finite(number: str) -> float:
    value = float(number)
    if not math.isfinite(value):
        raise ValueError(number)
    return value


def _unreadable_number(text: str) -> WorkbenchError:
    """Finds the number that the parser refused, because its error does not say where that was."""
    numbers = (token for token in _STRING_OR_NUMBER.finditer(text) if token["number"])
    found = next(token for token in numbers if not _can_parse(token[0]))
    line = text.count("\n", 0, found.start()) + 1
    if found[0].lstrip("-").isdigit():
        return WorkbenchError(f"the integer at line {line} has thousands of digits, more than can be read")
    return WorkbenchError(f"line {line} holds {found[0][:24]}, which is not a number that JSON can carry")


def _can_parse(number: str) -> bool:
    try:
        json.loads(number, parse_constant=_finite, parse_float=_finite)
    except ValueError:
        return False
    return True


def as_on_every_python(error: json.JSONDecodeError) -> json.JSONDecodeError:
    """Python 3.13 and later blame a trailing comma itself. Earlier versions, and this, blame the bracket after it."""
    if not error.msg.startswith("Illegal trailing comma"):
        return error
    bracket = len(error.doc) - len(error.doc[error.pos + 1 :].lstrip())
    expected = "value" if error.doc[bracket] == "]" else "property name enclosed in double quotes"
    return json.JSONDecodeError(f"Expecting {expected}", error.doc, bracket)


def _cause(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :].lstrip()
    if not rest or error.msg.startswith("Unterminated"):
        return "it ends too early, as if it were cut off"
    if rest.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        return "a merge conflict is still in the file"
    if rest[0] in "}]" and before.endswith(","):
        return "JSON takes no comma after the last item"
    if rest.startswith(("//", "/*", "#")):
        return "JSON takes no comments"
    if rest[0] in "“”‘’":
        return "this quotation mark is a typographic one"
    if error.msg.startswith("Invalid control"):
        return "a line break or a tab inside a string must be written as \\n or \\t"
    if error.doc[error.pos].isspace():
        return f"this space is U+{ord(error.doc[error.pos]):04X}, not a plain one"
    if error.msg == "Extra data":
        return "more text follows the end of the value"
    return uncapitalised(error.msg)
