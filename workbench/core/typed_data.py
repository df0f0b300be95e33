"""Checks parsed JSON or TOML against a type with msgspec, and words a mistake for the person who wrote the file."""

import re
import reprlib
from typing import Any

import msgspec

from workbench.core.errors import WorkbenchError
from workbench.core.patterns import compiled
from workbench.core.tree import JsonPath, get, place, put

_PROBLEM = compiled(r"(.*?)(?: - at (`key` in )?`\$([^`]*)`)?", re.DOTALL)
_STEP = compiled(r"\.([^.\[]+)|\[(\d+|\.\.\.)\]")
_TYPE_NAMES = {
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "str": "text",
    "array": "a list",
    "object": "a table of keys and values",
    "datetime": "a date and time",
    "date": "a date",
}
_MOST_KEYS_LISTED = 20
_LIMITS = (
    (r" >= (\S+?)(?:\.0)?$", r", \1 or more"),
    (r" <= (\S+?)(?:\.0)?$", r", \1 or less"),
    (r" > (\S+?)(?:\.0)?$", r" above \1"),
    (r" < (\S+?)(?:\.0)?$", r" below \1"),
)


def checked(value: Any, expected: Any, where: str = "", path: JsonPath = (), may_hold_keys: bool = False) -> Any:
    """Returns `value` as the type `expected`, which is anything that `msgspec.convert` takes.

    A mistake raises `WorkbenchError`, such as "rules.toml: rule 2: step cannot be 0: it should be a whole number, 1 or
    more". `where` starts that message, and `path` names `value` itself if it is only a part of the file. Where the
    file `may_hold_keys`, the message does not quote a value that has the wrong type.
    """
    try:
        return msgspec.convert(value, expected)
    except msgspec.ValidationError as error:
        problem = _explained(str(error), value, expected, path, may_hold_keys)
    except UnicodeEncodeError as error:
        problem = f"{reprlib.repr(error.object)} has half of a surrogate pair in it, which no name can have"
    raise WorkbenchError(f"{where}: {problem}" if where else problem)


def _explained(message: str, value: Any, expected: Any, outer: JsonPath, may_hold_keys: bool) -> str:
    parts = _PROBLEM.fullmatch(message)
    assert parts
    problem, in_key, location = parts.groups("")
    path = _path(location, message, value, expected)
    name = place((*outer, *path)) if outer or path else ""
    within = f" in {name}" if name else ""
    if found := re.fullmatch("Object contains unknown field `(.*)`", problem, re.DOTALL):
        keys = [field.encode_name for each in _types_at(expected, path) for field in getattr(each, "fields", ())]
        listed = f": its keys are {', '.join(keys)}" if len(keys) <= _MOST_KEYS_LISTED else ""
        return f"there is no such key as {found[1]}{within}{listed}"
    if found := re.fullmatch("Object missing required field `(.*)`", problem):
        return f"the key {found[1]} is missing{within}"
    if in_key:
        keys = _choices(expected, path, of_keys=True)
        wrong = next((key for key in get(value, path) if key not in keys), "")
        return f"there is no such key as {wrong}{within}" + (f": its keys are {', '.join(keys)}" if keys else "")
    if problem.startswith(("Invalid enum value", "Expected `str`")) and (choices := _choices(expected, path)):
        problem = f"choose from {', '.join(choices)}"
    elif found := re.fullmatch(r"Expected `(.*?)`(.*?)(?:, got `(.*)`)?", problem):
        if may_hold_keys and found[3]:
            return f"{name or 'the content'} should be {_type_words(found[1])}, but is {_type_words(found[3])}"
        problem = f"it should be {_type_words(found[1])}{found[2]}"
        for limit, words in _LIMITS:
            problem = re.sub(limit, words, problem)
    return f"{name or 'the content'} cannot be {reprlib.repr(get(value, path))}: {problem}"


def _type_words(union: str) -> str:
    names = union.split(" | ")
    shown = [name for name in names if name != "null" and not (name == "int" and "float" in names)]
    return " or ".join(_TYPE_NAMES.get(name, name) for name in shown or names)


def _path(location: str, message: str, value: Any, expected: Any) -> JsonPath:
    """msgspec writes `[...]` for any key of a mapping, so each key is tried alone to see which gives the message."""
    path: JsonPath = ()
    for field, index in _STEP.findall(location):
        if index != "...":
            path += (field or int(index),)
            continue
        for key, child in get(value, path).items():
            alone = put(value, path, {key: child}) if path else {key: child}
            if _failure(alone, expected) == message:
                path += (key,)
                break
        else:
            return path
    return path


def _failure(value: Any, expected: Any) -> str | None:
    try:
        msgspec.convert(value, expected)
    except msgspec.ValidationError as error:
        return str(error)
    return None


def _choices(expected: Any, path: JsonPath, of_keys: bool = False) -> list[str]:
    """Returns the values of the enum or literal type at `path`."""
    types = _types_at(expected, path)
    if of_keys:
        types = [each.key_type for each in types if hasattr(each, "key_type")]
    enums = [member.value for each in types if isinstance(each, msgspec.inspect.EnumType) for member in each.cls]
    return [str(choice) for choice in (*enums, *(value for each in types for value in getattr(each, "values", ())))]


def _types_at(expected: Any, path: JsonPath) -> list[Any]:
    types = _alternatives(msgspec.inspect.type_info(expected))
    for step in path:
        types = [inner for each in types for inner in _alternatives(_type_at(each, step))]
    return types


def _alternatives(info: Any) -> list[Any]:
    return list(info.types) if isinstance(info, msgspec.inspect.UnionType) else [info]


def _type_at(info: Any, step: str | int) -> Any:
    fields = {field.encode_name: field.type for field in getattr(info, "fields", ())}
    return fields.get(step) or getattr(info, "value_type", None) or getattr(info, "item_type", None)
