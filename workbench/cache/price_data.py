"""Loads the price list of genai-prices: the one that came with it, or a newer one that the user has asked for."""

import json
import re
from contextlib import suppress
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from workbench.cache import quick_prices
from workbench.core.errors import WorkbenchError
from workbench.core.home import cache_folder
from workbench.core.patterns import compiled

if TYPE_CHECKING:
    from genai_prices.data_snapshot import DataSnapshot

_SAVED = "genai-prices-{}.json"
# genai-prices does not date its list, but its notes say when a price was checked or a model came out.
_DATED_NOTE = compiled(r"(?:verified|checked|released)\D{1,12}(\d{4}-\d\d-\d\d)", re.IGNORECASE)


class PriceDataAge(NamedTuple):
    version: str
    date: date | None
    fetched: bool
    """If this is true, the date is that of the update. Otherwise it is that of the latest note in the list."""


def _version() -> str:
    # This module is slow to import, and the window's first paint shows no price.
    from importlib.metadata import version

    return version("genai-prices")


def saved_path() -> Path:
    """The name holds the version, so that an old update never hides the list of a newer genai-prices."""
    return cache_folder() / _SAVED.format(_version())


def snapshot() -> "DataSnapshot":
    from genai_prices.data_snapshot import get_snapshot

    return _saved() or get_snapshot()


def age() -> PriceDataAge:
    if _saved():
        return PriceDataAge(_version(), date.fromtimestamp(saved_path().stat().st_mtime), True)
    notes = " ".join(model.price_comments or "" for provider in snapshot().providers for model in provider.models)
    latest = max(_DATED_NOTE.findall(notes), default=None)
    return PriceDataAge(_version(), date.fromisoformat(latest) if latest else None, False)


def parse(data: bytes) -> "DataSnapshot":
    """genai-prices has no public way to read a list that it has not just downloaded."""
    quick_prices.undo()
    from genai_prices.data_snapshot import DataSnapshot
    from genai_prices.types import _providers_from_raw
    from genai_prices.units import UnitRegistry, _get_registry

    try:
        document = json.loads(data)
        has_units = isinstance(document, dict)
        units = UnitRegistry(document["units"]) if has_units else _get_registry()
        providers = _providers_from_raw(document["providers"] if has_units else document, units)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        providers = []
    if not any(provider.models for provider in providers):
        raise WorkbenchError("this is not a price list that genai-prices can read")
    return DataSnapshot(providers, from_auto_update=True, _registry=units)


def _saved() -> "DataSnapshot | None":
    """A damaged update is passed over, and `age` then reports the list that is in use."""
    with suppress(OSError, WorkbenchError):
        # Looking up the version is slow, and most people have no update.
        if any(cache_folder().glob(_SAVED.format("*"))):
            return _read(path := saved_path(), path.stat().st_mtime_ns)
    return None


@lru_cache(maxsize=1)
def _read(path: Path, _modified: int) -> "DataSnapshot":
    return parse(path.read_bytes())
