"""Makes a Click command of a function whose parameters are annotated with `Option` and `Argument`.

Typer does the same, but it checks the values with pydantic, which takes longer to load than most commands take to run.
"""

import inspect
import math
from collections.abc import Callable
from dataclasses import is_dataclass
from enum import Enum
from pathlib import Path
from types import UnionType
from typing import Any, NamedTuple, TypeVar, get_args, get_origin

import click

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Argument(NamedTuple):
    metavar: str
    help: str | None = None


class Option:
    """Without `names`, the option is named after its parameter. `parser` may raise `ValueError`."""

    def __init__(
        self,
        *names: str,
        metavar: str | None = None,
        help: str | None = None,
        min: float | None = None,
        max: float | None = None,
        parser: Callable[[str], Any] | None = None,
    ) -> None:
        self.names, self.metavar, self.help, self.min, self.max, self.parser = names, metavar, help, min, max, parser


class CommandGroup(click.Group):
    def __init__(self, help: str) -> None:
        super().__init__(help=help, short_help=help, no_args_is_help=False)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def subcommand(self, name: str | None = None) -> Callable[[_Function], _Function]:
        def add(function: _Function) -> _Function:
            self.add_command(as_command(function), name or function.__name__)
            return function

        return add


def as_command(function: Callable[..., Any]) -> click.Command:
    """A parameter may be a dataclass of options. The command line has its fields in its place."""
    own = inspect.signature(function).parameters
    groups = {name: inspect.signature(own[name].annotation) for name in own if is_dataclass(own[name].annotation)}
    shown = [each for name in own for each in (groups[name].parameters.values() if name in groups else [own[name]])]

    def run(**given: Any) -> Any:
        # Click gives a tuple for a parameter that repeats, also when it was left out.
        values = {name: (list(value) or None) if type(value) is tuple else value for name, value in given.items()}
        for name, group in groups.items():
            values[name] = own[name].annotation(**{field: values.pop(field) for field in group.parameters})
        return function(**values)

    # Click would cut the summary off at the end of the line.
    summary = (function.__doc__ or "").partition("\n\n")[0]
    parameters = list(map(_parameter, shown))
    return click.Command(None, callback=run, params=parameters, help=function.__doc__, short_help=summary)


def _parameter(parameter: inspect.Parameter) -> click.Parameter:
    kind, declared = get_args(parameter.annotation)
    kind = get_args(kind)[0] if isinstance(kind, UnionType) else kind
    repeats = get_origin(kind) is list
    kind = get_args(kind)[0] if repeats else kind
    default = parameter.default.value if isinstance(parameter.default, Enum) else parameter.default
    shared: dict[str, Any] = {"required": True} if default is parameter.empty else {"default": default}
    shared |= {"metavar": declared.metavar, "help": declared.help}
    if isinstance(declared, Argument):
        return click.Argument([parameter.name], type=kind, nargs=-1 if repeats else 1, **shared)
    word = parameter.name.replace("_", "-")
    names = [parameter.name, *(declared.names or [f"--{word}/--no-{word}" if kind is bool else f"--{word}"])]
    if kind is bool:
        return click.Option(names, is_flag=True, show_default=bool(default), **shared)
    return click.Option(names, type=_type(kind, declared), multiple=repeats, show_default=bool(default), **shared)


def _type(kind: Any, option: Option) -> Any:
    if option.parser:
        return option.parser
    if issubclass(kind, Enum):
        return _EnumValue(kind)
    if option.min is not None or option.max is not None:
        limits: Any = (option.min, option.max)
        limited = click.IntRange(*limits) if kind is int else _NumberRange(*limits)
        # Click would say that "x" is not a valid "integer range".
        limited.name = "whole number" if kind is int else "number"
        return limited
    return click.Path(path_type=Path) if kind is Path else kind


class _EnumValue(click.Choice[Enum]):
    """People type a member's value, where Click would expect its name."""

    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        return str(choice.value if isinstance(choice, Enum) else choice)


class _NumberRange(click.FloatRange):
    """Click takes `nan` to be within any range, and a limit of `nan` would pass every check."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail(f"{value!r} is not a number.", param, ctx)
        return number
