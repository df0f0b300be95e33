"""A floor is the least that a run's warm calls must read. The suite has built-in ones, which users can override."""

import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from workbench.core.errors import WorkbenchError, errors_in
from workbench.core.figures import count
from workbench.core.home import config_folder
from workbench.core.resources import resource
from workbench.core.run import Run, StepResult, hit_rate
from workbench.core.typed_data import checked

_LANES = ("stable", "tool", "image", "mcp")


class _FloorOutOfRange(WorkbenchError, ValueError):
    """Being a `ValueError` too makes msgspec add the floor's place in a file."""


class Floor(Struct, frozen=True, forbid_unknown_fields=True):
    hit_rate: int | float | None = None
    """The warm calls must reach this rate together."""
    read: int | None = None
    """Each warm call must read this many tokens."""

    def __post_init__(self) -> None:
        if self.hit_rate is not None and not 0 <= self.hit_rate <= 1:
            raise _FloorOutOfRange("a hit rate is between 0 and 1: write 0.9 for 90%")
        if self.read is not None and self.read < 0:
            raise _FloorOutOfRange("a number of tokens to read cannot be negative")

    def __bool__(self) -> bool:
        return self.hit_rate is not None or self.read is not None


def warm_results(run: Run) -> dict[int, StepResult]:
    """Returns the results of the warm calls by their number, counted from 1."""
    return {number: result for number, (step, result) in enumerate(run.sent_steps, 1) if step.warm}


def shortfalls(warm: Mapping[int, StepResult], floor: Floor) -> list[str]:
    """Returns each way in which the calls miss the floor. Counts that were not reported never pass."""
    rate = hit_rate(list(warm.values()))
    if not floor:
        return []
    if rate is None:
        return ["the endpoint reported no cache counts, so the floor cannot be shown to hold"]
    found = []
    if floor.hit_rate is not None and rate < floor.hit_rate:
        found.append(f"the hit rate is {rate:.2%}, under the floor of {floor.hit_rate:.2%}")
    for number, result in warm.items():
        read = (result.observed.read if result.observed else None) or 0
        if floor.read is not None and read < floor.read:
            found.append(f"call {number} read {count(read)} tokens, under the floor of {count(floor.read)}")
    return found


@dataclass(frozen=True)
class SuiteFloors:
    model: str | None
    lanes: Mapping[str, Floor]
    advisory: frozenset[str]
    """A shortfall in one of these lanes is only a warning."""


class _ProviderFloors(Struct, forbid_unknown_fields=True):
    """`floors.toml` has one such table for each provider."""

    model: str | None = None
    advisory: bool | None = None
    stable: Floor | None = None
    tool: Floor | None = None
    image: Floor | None = None
    mcp: Floor | None = None


def floors_for(providers: Collection[str], provider: str, path: Path | None = None) -> SuiteFloors:
    """Returns the built-in floors, overridden lane by lane by those in `path` or else in the user's `floors.toml`."""
    built_in = _read(resource("endpoints", "floors.toml"), providers, provider)
    usual = config_folder() / "floors.toml"
    own = _read(path or usual, providers, provider) if path or usual.exists() else _ProviderFloors()
    source = {lane: table for table in (built_in, own) for lane in _LANES if getattr(table, lane) is not None}
    return SuiteFloors(
        built_in.model if own.model is None else own.model,
        {lane: getattr(table, lane) for lane, table in source.items()},
        frozenset(lane for lane, table in source.items() if (table.advisory if own.advisory is None else own.advisory)),
    )


def _read(file: Path, providers: Collection[str], provider: str) -> _ProviderFloors:
    with errors_in(file):
        try:
            document = tomllib.loads(file.read_text("utf-8-sig"))
        except UnicodeDecodeError as error:
            raise WorkbenchError("this is not UTF-8 text") from error
        except (ValueError, RecursionError) as error:
            raise WorkbenchError(str(error)) from error
        if not document:
            raise WorkbenchError("this is empty: start a table for a provider, such as [anthropic]")
        if unknown := [name for name in document if name not in providers]:
            raise WorkbenchError(f"{unknown[0]} should be the table of a provider: {', '.join(providers)}")
        tables: dict[str, _ProviderFloors] = checked(document, dict[str, _ProviderFloors])
    return tables.get(provider, _ProviderFloors())
