"""Puts a `Remark` into words.

Each module here is named after the package whose remarks it words, and has an entry for each kind in `SENTENCES`.
An entry is a function of the remark's facts or, more often, a template. In a template, `{size:estimate}` passes
a fact through one of `_STYLES`, `{calls:plural call}` counts it, and a fact that is itself a remark is put into words.
"""

from collections.abc import Callable, Iterator, Mapping
from enum import Enum
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from string import Formatter
from typing import Any, TypeAlias

from workbench.core import figures
from workbench.core.durations import duration
from workbench.core.errors import Refused, WorkbenchError
from workbench.core.remark import Remark
from workbench.report import quoting

Sentences: TypeAlias = Mapping[Enum, str | Callable[..., str]]

_STYLES: Mapping[str, Callable[[Any], str]] = {
    "count": figures.count,
    "estimate": figures.estimate,
    "dollars": figures.dollars,
    "percent": figures.percent,
    "capitalised": lambda fact: figures.capitalised(words(fact) if isinstance(fact, Remark) else fact),
    "duration": duration,
    "call": quoting.call_name,
    "place": quoting.place_name,
    "part": quoting.part_name,
    "when": quoting.when,
    "quoted": quoting.quoted,
    "shown": quoting.shown,
}


class _TemplateFormatter(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec in _STYLES:
            return _STYLES[format_spec](value)
        if format_spec.startswith("plural "):
            return figures.plural(value, format_spec.removeprefix("plural "))
        return words(value) if isinstance(value, Remark) else format(value, format_spec)


@cache
def sentence_for(kind: Enum) -> str | Callable[..., str]:
    """Looks first in the tables of the kind's own package, so that a command does not load the whole engine."""
    package = type(kind).__module__.split(".")[1]
    names = sorted((module.name for module in iter_modules(__path__)), key=lambda name: not name.startswith(package))
    tables: Iterator[Sentences] = (import_module(f"{__name__}.{name}").SENTENCES for name in names)
    return next(table[kind] for table in tables if kind in table)


def worded(error: WorkbenchError) -> WorkbenchError:
    """Returns the same error, with the remark that it may hold replaced by its words.

    A refusal is shown on its own, so it starts with a capital. Other errors follow the name of a file or a command.
    """
    if isinstance(error.reason, Remark):
        error.args = (figures.capitalised(words(error.reason)) if isinstance(error, Refused) else words(error.reason),)
    return error


def words(remark: Remark) -> str:
    entry = sentence_for(remark.kind)
    return _TemplateFormatter().format(entry, **remark.facts) if isinstance(entry, str) else entry(**remark.facts)
