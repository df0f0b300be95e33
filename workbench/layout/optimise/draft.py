"""A layout that the optimiser is editing, with a record of what it has done and what it had to leave."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from workbench.core.layout import Layout, Rate, fastest
from workbench.core.remark import Remark
from workbench.layout.inspection import Inspection, block_title
from workbench.layout.next_call import ChangeBasis

FASTEST_FIRST = (Rate.CALL, Rate.CONVERSATION, Rate.USER, Rate.TENANT, Rate.DAY)
_OUTSIDE_BLOCKS = (ChangeBasis.CACHE_KEY, ChangeBasis.TOOL_ORDER)
_CALLS_THAT_CONVINCE = 10


class LayoutChange(Enum):
    """The kinds of remark that say what the optimiser did."""

    PASSAGE_MOVED = auto()
    PASSAGE_TO_TURN = auto()
    BLOCK_SPLIT = auto()
    POINTER_LEFT = auto()
    BREAKPOINT_ADDED = auto()
    BREAKPOINT_REMOVED = auto()
    CHANGING_BREAKPOINT_REMOVED = auto()
    IDLE_BREAKPOINT_REMOVED = auto()
    TOOLS_STEADIED = auto()
    BREAKPOINT_SHORTENED = auto()
    AUTOMATIC_ADDED = auto()
    AUTOMATIC_REMOVED = auto()
    CHANGING_AUTOMATIC_REMOVED = auto()
    EXPLICIT_MODE = auto()
    REJECTION_REPAIRED = auto()
    INSTRUCTIONS_TO_MESSAGE = auto()
    CACHE_KEY_CUT = auto()
    CACHE_KEY_REMOVED = auto()
    TIDIED = auto()


class Obstacle(Enum):
    """The kinds of remark that say why the optimiser left something as it was."""

    WOVEN = auto()
    NO_PLACE = auto()
    BOUND_THINKING = auto()
    PINNED = auto()
    PINNED_UNMARKED = auto()
    PINNED_BREAKPOINT = auto()
    NO_RETENTION = auto()
    REJECTED = auto()
    REPAIR_REFUSED = auto()
    NO_ROOM_FOR_BREAKPOINT = auto()


@dataclass
class LayoutDraft:
    start: Inspection
    layout: Layout
    rates: dict[int, Rate]
    """The fastest rate in each block that changes, by id. It is found once, so a move cannot alter what is assumed."""
    changes: list[Remark]
    """Each is a `LayoutChange`."""
    notes: list[Remark]
    """Each is an `Obstacle`."""
    moved: set[int]
    """The ids of the blocks that were moved, or that gave up lines."""
    late: bool = False
    """What changes on every call goes behind the last turn, and not to the end of its own section."""

    @classmethod
    def of(cls, start: Inspection) -> "LayoutDraft":
        rates = {
            start.layout.ids[index]: fastest(each.rate for each in sources if each.basis not in _OUTSIDE_BLOCKS)
            for index, sources in start.sources_in.items()
        }
        return cls(start, start.layout, rates, [], [], set())

    @property
    def is_guess(self) -> bool:
        """Says whether too little is known to take anything away. A few calls may all be first turns, for example."""
        workload = self.start.layout.workload
        return not self.start.certain or bool(workload and 0 < len(workload.calls) < _CALLS_THAT_CONVINCE)

    def copy(self) -> "LayoutDraft":
        return replace(self, rates={**self.rates}, changes=[*self.changes], notes=[*self.notes], moved={*self.moved})

    def record(self, layout: Layout, change: Remark) -> None:
        self.layout = layout
        self.changes.append(change)

    def rate(self, index: int) -> Rate:
        return self.rates.get(self.layout.ids[index], Rate.NEVER)

    def title(self, index: int) -> str:
        return block_title(self.layout, index)


def changes_role(change: Remark) -> bool:
    """Returns whether a change gave text another role, as when system text becomes user text."""
    return change.facts.get("old_role") is not change.facts.get("new_role")
