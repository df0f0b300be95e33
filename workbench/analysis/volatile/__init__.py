"""Clocks, dates and ids in prompt text: which ones change, and what they change to."""

from workbench.analysis.volatile.difference import differs_only_in_volatile
from workbench.analysis.volatile.search import find_volatile
from workbench.analysis.volatile.values import Volatile, VolatileKind, date_part, kind_of_value, next_value

__all__ = [
    "Volatile",
    "VolatileKind",
    "date_part",
    "differs_only_in_volatile",
    "find_volatile",
    "kind_of_value",
    "next_value",
]
