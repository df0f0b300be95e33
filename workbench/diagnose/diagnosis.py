"""The answer to "why did this call miss, and what did it cost?", as data."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import TYPE_CHECKING, NamedTuple

from workbench.core.block import BlockPlace, Section
from workbench.core.cause import Cause
from workbench.core.remark import Remark
from workbench.core.text import byte_offset, common_prefix_length, utf8
from workbench.core.tree import JsonPath, pointer

if TYPE_CHECKING:
    from workbench.diagnose.alignment import Change


class Blame(StrEnum):
    """Who can do something about a miss."""

    REQUEST = auto()
    TIMING = auto()
    ROUTING = auto()
    PROVIDER = auto()
    NOBODY = auto()
    UNKNOWN = auto()


_BLAME = {
    None: Blame.UNKNOWN,
    Cause.COLD_START: Blame.NOBODY,
    Cause.EXPIRED: Blame.TIMING,
    Cause.ACCOUNT: Blame.ROUTING,
    Cause.UPSTREAM: Blame.ROUTING,
    Cause.PROVIDER_MISS: Blame.PROVIDER,
}


class Reason(Enum):
    """What two requests, A and then B, show. The words are in `workbench.report.sentences.diagnose_differences`."""

    SPACING = auto()
    CODE_POINTS = auto()
    SPACING_AND_CODE_POINTS = auto()
    JSON_KEY_ORDER = auto()
    JSON_ESCAPES = auto()
    JSON_SPELLING = auto()
    VOLATILE_VALUE = auto()
    TEXT = auto()
    VALUE = auto()
    SEALED_CONTENT = auto()
    MEDIA = auto()
    ROLE = auto()
    TOOL_ORDER = auto()
    TOOL_SET = auto()
    TOOL_DEFERRED = auto()
    BLOCK_MOVED = auto()
    BLOCKS_REORDERED = auto()
    BLOCKS_REPLACED = auto()
    BLOCK_LEFT_OUT = auto()
    SETTING = auto()
    PROVIDER = auto()
    LONGER_LIFETIME = auto()
    ONLY_BREAKPOINT_CHANGES = auto()
    COSTLY_QUESTION = auto()
    SHARED_TEXT_FOLLOWS = auto()
    AHEAD_OF_BOUND_THINKING = auto()
    NOT_STORED = auto()
    EARLIER_REFUSED = auto()
    TOO_SHORT = auto()
    PAST_LAST_BREAKPOINT = auto()
    NEVER_READ = auto()


class FirstDifference(NamedTuple):
    """Two strings, and the place at which they first differ."""

    a_path: JsonPath
    a: str
    b: str
    position: int
    """The place in code points."""

    @property
    def offset(self) -> int:
        """The place in UTF-8 bytes. Two different characters can begin with the same bytes."""
        old, new = (utf8(text[self.position : self.position + 1]) for text in (self.a, self.b))
        return byte_offset(self.a, self.position) + common_prefix_length(old, new)


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """Why a call read less than it could. Paths and indexes are those of the later call."""

    cause: Cause | None
    """It is None where the counts show a miss, and the log does not hold what would explain it."""
    reason: Remark
    path: JsonPath | None = None
    """The one value that is to blame, if there is one."""
    near: JsonPath | Section | None = None
    """What to name as the place where that is not `path`: a setting that is gone, or the end of a section."""
    index: int | None = None
    """The block that is to blame, if there is one."""
    difference: FirstDifference | None = None
    changes: "tuple[Change, ...]" = ()
    """The blocks that differ: a single change, or both ends of a move."""
    setting: str | None = None
    read: int = 0
    """The tokens that the call reads if nothing ahead of this is wrong."""
    lost_tokens: int | None = 0
    """The tokens that it could have read besides. It is None where the provider holds part of the prompt."""
    lost_cost: float | None = 0
    """The dollars that those tokens add to this one call. It is None where they or their price are unknown."""
    shared: int = 0
    """The tokens that the two calls share, wherever they stand."""
    shared_ahead: int = 0
    """Those of them that come before the difference."""
    blamed: Blame | None = None
    """It is set where the log shows that the usual blame for this cause is wrong."""
    block: BlockPlace | None = None
    """Where the block at `index` stands, if the difference between two requests is in a block."""

    @property
    def shared_behind(self) -> int:
        return max(0, self.shared - self.shared_ahead)

    @property
    def pointer(self) -> str | None:
        return None if self.path is None else pointer(self.path)

    @property
    def offset(self) -> int | None:
        return self.difference.offset if self.difference else None

    @property
    def place(self) -> JsonPath | Section | None:
        return self.path if self.near is None else self.near

    @property
    def blame(self) -> Blame:
        return self.blamed or _BLAME.get(self.cause, Blame.REQUEST)


class Caveat(Enum):
    """Why the provider may do otherwise than a prediction says."""

    DISPUTED_SETTING = auto()
    SHARED_BY_DIALECTS = auto()
    TWO_DIALECTS = auto()
    BEST_EFFORT = auto()
    UNKNOWN_MODEL = auto()
    BOUND_THINKING = auto()
    SLOW_START = auto()
