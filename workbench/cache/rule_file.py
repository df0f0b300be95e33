"""Reads and checks one TOML file of rules, which is either built in or the user's own."""

import re
import tomllib
from collections.abc import Callable, Mapping
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple, get_type_hints

from msgspec import Meta, Struct

from workbench.core.block import Section
from workbench.core.errors import WorkbenchError
from workbench.core.request import Dialect
from workbench.core.resources import resource
from workbench.core.rules import Lifetime, RefusedWhen, Rules, Source
from workbench.core.typed_data import checked
from workbench.dialects.registry import dialect_named

_PriceKey = Literal[
    "input", "read", "write", "write_long", "output", "storage",
    "read_times", "write_times", "write_long_times", "regional_times", "batch_times",
    "web_search_fee", "file_search_fee", "x_search_fee", "maps_fee", "code_execution_fee", "image_generation_fee",
    "list_price", "write_plus_read", "one_search_fee",
]  # fmt: skip
_Count = Annotated[int, Meta(ge=0)]
_Positive = Annotated[int, Meta(ge=1)]
_Amount = _Count | Annotated[float, Meta(ge=0)] | bool
_Names = str | tuple[str, ...]
_Compiler = Callable[[str, int], re.Pattern[str]]
_CONDITIONS = {"providers": _Names, "dialects": _Names, "models": str, "url": str, "marked": bool | int}
_SECTIONS = {section.name.lower(): section for section in Section}
_UNITS = {"m": (60, "min"), "h": (3600, "h")}
# These fields of `Rules` come from the request or from the rulebook.
_NOT_SETTABLE = ("provider", "model", "model_id", "region", "sources", "of_model", "served_by")


class _DescribedLifetime(Struct):
    name: str
    seconds: float
    label: str


class RuleSubject(NamedTuple):
    """What the conditions of a rule are tested against."""

    providers: tuple[str, ...]
    """The provider, and then those that it is like."""
    model_names: tuple[str, ...]
    dialect: Dialect
    url: str
    marked: bool


class RuleEntry(NamedTuple):
    """One `[[rule]]`: the fields of `Rules` that it sets, and the requests that it applies to."""

    values: Mapping[str, Any]
    source: Source
    providers: tuple[str, ...] = ()
    dialects: tuple[Dialect, ...] = ()
    models: re.Pattern[str] = re.compile("")
    url: re.Pattern[str] = re.compile("")
    marked: bool = False
    """Whether it applies only to requests that have markers."""

    def applies(self, subject: RuleSubject) -> bool:
        return (
            (not self.providers or any(each in self.providers for each in subject.providers))
            and (not self.dialects or subject.dialect in self.dialects)
            and (subject.marked or not self.marked)
            and any(map(self.models.match, subject.model_names))
            and self.url.search(subject.url) is not None
        )


@cache
def built_in_table(name: str) -> Mapping[str, Any]:
    """Returns the content of a TOML file in `resources/rules`."""
    return tomllib.loads(resource("rules", name).read_text(encoding="utf-8"))


def read_rules(tables: Mapping[str, Any], name: str, as_pattern: _Compiler = re.compile) -> list[RuleEntry]:
    """`as_pattern` may put off compiling, for a file whose patterns are known to be sound."""
    rules = tables.get("rule", [])
    if tables.keys() - {"rule"} or not isinstance(rules, list):
        raise WorkbenchError(f"{name}: every rule starts with [[rule]], and every provider with [provider.ID]")
    return [_entry(table, name, f"{name}: rule {number}", as_pattern) for number, table in enumerate(rules, 1)]


def _entry(table: object, file_name: str, where: str, as_pattern: _Compiler) -> RuleEntry:
    values = {key: _value(key, value, where, as_pattern) for key, value in checked(table, dict, where).items()}
    conditions = {key: values.pop(key) for key in _CONDITIONS if key in values}
    source = Source(str(values.pop("source", file_name)), str(values.pop("date", "")))
    return RuleEntry(values, source, **conditions)


@cache
def _key_types() -> Mapping[str, Any]:
    """Returns the type of each key in a file, which is that of the field of `Rules` unless it is listed here."""
    spellings = {int: _Count, tuple[str, ...]: _Names}
    fields = {key: spellings.get(hint, hint) for key, hint in get_type_hints(Rules).items() if key not in _NOT_SETTABLE}
    return {
        **fields,
        **_CONDITIONS,
        "source": Any,
        "date": Any,
        "step": _Positive,
        "max_cached": _Positive,
        "lifetimes": Annotated[list[str | _DescribedLifetime], Meta(min_length=1)],
        "automatic": bool | Literal["ignored"],
        "refuses": dict[str, RefusedWhen],
        "settings": dict[str, str],
        "more_settings": dict[str, str],
        "tool_prompt": tuple[_Count, _Count],
        "image": dict[str, _Amount],
        "price": dict[_PriceKey, _Amount],
    }


def _value(key: str, written: object, where: str, as_pattern: _Compiler) -> Any:
    if (expected := _key_types().get(key)) is None:
        raise WorkbenchError(f"{where}: there is no such key as {key}")
    value = checked(written, expected, where, (key,))
    try:
        return _interpreted(key, (value,) if expected is _Names and isinstance(value, str) else value, as_pattern)
    except (ValueError, re.error) as error:
        raise WorkbenchError(f"{where}: {key} cannot be {written!r}: {error}") from None


def _interpreted(key: str, value: Any, as_pattern: _Compiler) -> Any:
    match key:
        case "models":
            return as_pattern(value, re.IGNORECASE)
        case "url":
            return as_pattern(value, re.NOFLAG)
        case "dialects":
            return tuple(map(dialect_named, value))
        case "lifetimes":
            return tuple(sorted(map(_lifetime, value), key=lambda lifetime: lifetime.seconds))
        case "settings" | "more_settings":
            return {name: _section(section) for name, section in value.items()}
        case "automatic" if value == "ignored":
            return None
    return value


def _lifetime(value: str | _DescribedLifetime) -> Lifetime:
    if not isinstance(value, str):
        return Lifetime(value.name, value.seconds, value.label)
    if not re.fullmatch(r"\d+[mh]", value):
        raise ValueError('it should look like ["5m", "1h"]')
    seconds, unit = _UNITS[value[-1]]
    return Lifetime(value, int(value[:-1]) * seconds, f"{value[:-1]} {unit}")


def _section(name: str) -> Section:
    if name.lower() not in _SECTIONS:
        raise ValueError(f"choose from {', '.join(_SECTIONS)}")
    return _SECTIONS[name.lower()]
