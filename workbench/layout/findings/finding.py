"""One problem in a layout. The words for the kinds here are in `workbench.report.sentences.layout_findings`."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from workbench.core.layout import Layout, Rate
from workbench.core.remark import Remark
from workbench.core.source_line import SourceLines
from workbench.diagnose import Diagnosis
from workbench.layout.findings.saving import Saving
from workbench.layout.next_call import ChangeBasis, ChangeSource


class Severity(StrEnum):
    """The gravest comes first."""

    REJECTED = "rejected"
    COSTS = "costs"
    ADVICE = "advice"


class FindingKind(Enum):
    """What a diagnosis means for the layout."""

    REJECTED = auto()
    CHANGES_AHEAD = auto()
    BREAKPOINT_AFTER_CHANGE = auto()
    NO_BREAKPOINT_AHEAD = auto()
    NOT_CACHED = auto()
    PAST_LAST_BREAKPOINT = auto()
    OUT_OF_REACH = auto()
    SHORT_BREAKPOINT = auto()
    SHORT_PROMPT = auto()
    WASTED_WRITE = auto()
    IGNORED_MARKERS = auto()
    LONG_QUESTION = auto()
    COULD_COST_LESS = auto()
    MISSED_IN_LOG = auto()


class Explanation(Enum):
    """What a finding says besides its kind and its loss."""

    WOULD_BE_REFUSED = auto()
    FREE_BELOW_MINIMUM = auto()
    NOT_WORTH_MOVING = auto()
    TOOL_HOLDS_VALUE = auto()
    TOOLS_VARY = auto()
    REASON = auto()
    WRITTEN_FOR_NOTHING = auto()
    MAY_GROW = auto()
    MAY_BE_FIXED = auto()
    SEEN_IN_LOG = auto()


class FixKind(Enum):
    REPAIR_BREAKPOINTS = auto()
    REMOVE_SETTING = auto()
    REMOVE_IGNORED = auto()
    SWITCH_ON = auto()
    ADD_BREAKPOINT = auto()
    MOVE_BREAKPOINT_UP = auto()
    MARK_TURN_BEFORE = auto()
    CACHE_MORE = auto()
    STOP_WRITING = auto()
    SPLIT_OFF = auto()
    STEADY_CACHE_KEY = auto()
    MOVE_TOOL = auto()
    STEADY_TOOLS = auto()
    REFER = auto()
    MOVE_SEVERAL = auto()
    MOVE_INTO_TURN = auto()
    MOVE_BELOW_TEXT = auto()
    MOVE_BELOW_BREAKPOINT = auto()
    OPTIMISE = auto()
    DECLARE_FIXED = auto()
    TIDY = auto()


class Fix(NamedTuple):
    label: Remark
    layout: Layout
    changes: tuple[Remark, ...] = ()
    """Its steps, where the label does not say it all."""


@dataclass(frozen=True, eq=False)
class Finding:
    key: str
    """`Layout.dismissed` holds this. It has no position in it, so it outlives edits and saving."""
    diagnosis: Diagnosis
    problem: Remark
    severity: Severity = Severity.COSTS
    index: int | None = None
    """The block of the layout to select."""
    fix: Fix | None = None
    rate: Rate = Rate.CALL
    """The miss comes this often."""
    written: bool = False
    """The lost tokens are written again, and not only paid for."""
    explanations: tuple[Remark, ...] = ()
    dismissed: bool = False
    sources: tuple[ChangeSource, ...] = ()
    """These are the things whose change is to blame, in cache order."""
    other_fix: Fix | None = None
    """This fix rewords the prompt, so it is made only on request."""
    saving: Saving | None = None
    """This is what `fix` saves."""
    other_saving: Saving | None = None
    dollars: float | None = None
    """This is the loss in 1,000 calls, or None where the price is unknown or nothing is lost."""
    source_lines: SourceLines | None = None
    """It is None unless the layout is a template's, or the program's files were searched."""

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.sources if each.basis is ChangeBasis.VARIABLE)

    @property
    def is_guess(self) -> bool:
        return bool(self.sources) and all(each.is_guess for each in self.sources)

    @property
    def fails(self) -> bool:
        """It costs money or gets the request rejected, and has not been dismissed."""
        return self.severity is not Severity.ADVICE and not self.dismissed
