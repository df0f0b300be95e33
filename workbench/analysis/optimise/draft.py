"""A layout on its way to a better one, with the list of what was done to it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from workbench.analysis.expense import CHANGES
from workbench.analysis.inspection import Inspection, block_title
from workbench.analysis.next_call import Basis
from workbench.core.layout import Layout, Rate


class Change(NamedTuple):
    sentence: str
    role_change: bool = False


@dataclass
class Draft:
    start: Inspection
    layout: Layout
    rates: dict[int, Rate]
    """The fastest rate in each block that changes, by id. Carried along, so moves cannot alter what is assumed."""
    changes: list[Change]
    notes: list[str]
    """What had to be left, and why."""
    moved: set[int]
    """The ids of the blocks that were moved, or that gave up lines."""

    @classmethod
    def of(cls, start: Inspection) -> "Draft":
        rates = {
            start.layout.ids[index]: max(found, key=CHANGES.__getitem__)
            for index, sources in start.sources_in.items()
            if (found := [source.rate for source in sources if source.basis is not Basis.CACHE_KEY])
        }
        return cls(start, start.layout, rates, [], [], set())

    def copy(self) -> "Draft":
        return replace(self, rates={**self.rates}, changes=[*self.changes], notes=[*self.notes], moved={*self.moved})

    def record(self, layout: Layout, sentence: str, role_change: bool = False) -> None:
        self.layout = layout
        self.changes.append(Change(sentence, role_change))

    def rate(self, index: int) -> Rate:
        return self.rates.get(self.layout.ids[index], Rate.NEVER)

    def title(self, index: int) -> str:
        return f"“{block_title(self.layout, index)}”"


def is_faster(rate: Rate, other: Rate) -> bool:
    return CHANGES[rate] > CHANGES[other]
