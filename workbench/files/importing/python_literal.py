"""Reads a dict or a list as Python prints it. It is parsed into a syntax tree and never run."""

import ast
import json
import re
import warnings

from workbench.core.errors import WorkbenchError
from workbench.core.patterns import compiled
from workbench.core.tree import Json
from workbench.files.json_text import TOO_DEEP, parse_json

# The SDKs print these for an argument that was not given.
_ABSENT = frozenset({"NOT_GIVEN", "NotGiven", "Omit", "omit"})
# Two things that they print are not Python. Strings match too, so that nothing inside one is touched.
_PRINTED_OBJECT = compiled(
    r"""'(?>[^'\\\n]++|\\.)*+'|"(?>[^"\\\n]++|\\.)*+"
    |(?P<absent><(?:[\w.]*Omit\ object|(?<='post_parser':\ <)function\ \S++)\ at\ 0x\w++>)""",
    re.VERBOSE,
)


def read_python(text: str) -> Json:
    if " at 0x" in text:
        text = _PRINTED_OBJECT.sub(lambda found: "omit".ljust(len(found[0])) if found["absent"] else found[0], text)
    try:
        with warnings.catch_warnings(action="ignore"):
            # Brackets make leading blank lines and indentation harmless, and keep the line numbers.
            tree = ast.parse(f"(\n{text}\n)", mode="eval")
        # The value goes through JSON, so that keys, numbers and surrogate pairs are what the SDK would send.
        return parse_json(json.dumps(_value(tree.body)))
    except SyntaxError as error:
        if "too many nested" in error.msg:
            raise WorkbenchError(TOO_DEEP) from None
        last = text.rstrip().count("\n") + 1
        line = min(max((error.lineno or 2) - 1, 1), last)
        cut_off = line == last and error.msg.startswith(("unterminated", "closing parenthesis ')'"))
        cause = "it ends too early, as if it were cut off" if cut_off else error.msg.partition(" (detected")[0]
        raise WorkbenchError(f"broken Python at line {line}, column {error.offset or 1}: {cause}") from None
    except (RecursionError, MemoryError):
        raise WorkbenchError(TOO_DEEP) from None
    except (ValueError, TypeError) as error:
        raise WorkbenchError(f"this Python value cannot be sent as JSON: {error}") from None


def _value(node: ast.expr) -> Json:
    match node:
        case ast.Constant(value=bytes() as data):
            return data.decode()
        case ast.Constant(value=str() | int() | float() | None as constant):
            return constant
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.List(elts=elements) | ast.Tuple(elts=elements):
            return [_value(element) for element in elements]
        case ast.Dict(keys=keys, values=values) if None not in keys:
            pairs = zip(keys, values, strict=True)
            return {_value(key): _value(child) for key, child in pairs if key and not _absent(child)}
        case ast.Call(func=ast.Name(), args=[], keywords=[_, *_] as keywords):
            # This is an SDK object from an earlier reply, such as TextBlock(...). Its unset fields are not sent.
            fields = {keyword.arg: _value(keyword.value) for keyword in keywords if not _absent(keyword.value)}
            return {name: field for name, field in fields.items() if field is not None}
    where = f"line {node.lineno - 1}, column {node.col_offset + 1}"
    raise WorkbenchError(f"at {where} there is Python code and not a value, and nothing here is run: print it first")


def _absent(node: ast.expr) -> bool:
    name = node.func if isinstance(node, ast.Call) else node
    return isinstance(name, ast.Name) and name.id in _ABSENT
