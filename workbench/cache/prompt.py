"""A request as one provider's cache sees it. Made by `Estimator.prepare`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import TYPE_CHECKING, NamedTuple

from workbench.core.block import Outline, Section
from workbench.core.cause import Cause
from workbench.core.remark import Remark
from workbench.core.request import Request
from workbench.core.rules import UNKNOWN_HOST, Lifetime, Rules
from workbench.core.tree import Json, JsonPath

if TYPE_CHECKING:
    from workbench.cache.estimator import Estimator
    from workbench.cache.policies import Policy

_WORST_ERROR = 0.9


class Origin(StrEnum):
    EXPLICIT = "explicit"
    AUTOMATIC = "automatic"
    """Top-level `cache_control` asks for it."""
    IMPLICIT = "implicit"
    """The provider or the gateway places it unasked."""


@dataclass(frozen=True, slots=True)
class Breakpoint:
    index: int
    """The block that it closes."""
    lifetime: Lifetime
    origin: Origin
    path: JsonPath | None
    """Where the body asks for it, if it does."""
    writes: bool = True
    """A marker that the provider ignores, or only looks up, does not write."""


class Setting(NamedTuple):
    """Something outside the blocks that enters the prefix at the start of `section`."""

    name: str
    section: Section
    cause: Cause
    value: Json
    """The value in one spelling for each meaning. It is None if the setting is absent or at its default."""
    path: JsonPath | None
    """Where the body states it, if it does."""
    derived: bool = False
    """It follows from the blocks (images, citations, web search), so a changed block may be the better culprit."""


class UnsureSetting(NamedTuple):
    value: Json
    path: JsonPath | None


class CacheDoubt(Enum):
    """The kinds of remark that say why a prediction could be wrong."""

    NEAR_MINIMUM = auto()
    DISPUTED_MINIMUM = auto()
    DISPUTED_LOOKBACK = auto()
    UNDOCUMENTED_SETTING = auto()
    SYSTEM_MESSAGE_MOVED = auto()
    THINKING_DROPPED = auto()
    UNKNOWN_HOST = auto()
    MAY_CACHE_UNMARKED = auto()
    SERVER_STATE = auto()
    UNKNOWN_EXPLICIT_CACHE = auto()


@dataclass(frozen=True, slots=True)
class Rejection:
    cause: Cause
    path: JsonPath
    reason: Remark
    index: int | None = None


class Counts(NamedTuple):
    """Estimated tokens. Made by `Estimator.count`."""

    blocks: Sequence[int]
    hidden: tuple[int, int, int]
    """What the provider adds ahead of each section."""
    tail: int
    """What it adds after the last block."""
    base_error: float
    """The share by which ordinary text may be off."""
    margins: tuple[tuple[int, float], ...] = ()
    """The blocks that may be further off, each with the tokens by which."""
    caveats: tuple[Remark, ...] = ()
    uncorrected: int | None = None
    """The total before a measured count corrected it, if one did."""

    @property
    def total(self) -> int:
        return sum(self.blocks) + sum(self.hidden) + self.tail

    @property
    def error(self) -> float:
        """The share by which the total may be off."""
        return self.error_of(len(self.blocks), self.total)

    def error_of(self, blocks: int, size: int) -> float:
        """Returns the share by which a prefix of this size, which reaches into so many blocks, may be off."""
        margin = sum(tokens for index, tokens in self.margins if index < blocks)
        return min(self.base_error + margin / max(1, size), _WORST_ERROR)


@dataclass(frozen=True, eq=False)
class Prompt:
    estimator: "Estimator"
    """The one that made it, which prepares the prompts that are compared with it."""
    outline: Outline
    rules: Rules
    policy: "Policy"
    counts: Counts
    unseen: frozenset[int]
    """The blocks that are not in the prefix, such as deferred tools, stripped thinking and cleared system messages."""
    settings: Mapping[str, Setting]
    """Every setting that the rules name, present or not, in cache order. The model is first."""
    undocumented: Mapping[str, UnsureSetting]
    """The settings and other fields that no source ties to the cache or clears of it. They are not in the keys."""
    seeds: Sequence[int]
    """For each section, a digest of the settings that enter the prefix there."""
    root: int
    """Identifies the empty prefix."""
    keys: Sequence[int]
    """`keys[i]` identifies the prefix through block `i`, settings included."""
    ends: Sequence[int]
    """`ends[i]` is the size of that prefix in tokens."""
    tokens: int
    lifetime: Lifetime
    """The lifetime of what the request caches without a marker."""
    breakpoints: tuple[Breakpoint, ...]
    reach: tuple[int, ...]
    """The blocks at which the request looks for an entry, last first."""
    doubtful_reach: tuple[int, ...]
    """The further blocks at which only some sources say that it looks."""
    stores: bool
    """Whether the request asks for any caching."""
    held: int
    """The size of the explicit cache that the request names. Its tokens come first and are always read."""
    bound_until: int | None
    """The last thinking block that is bound to everything before it."""
    rejections: tuple[Rejection, ...]
    unknown_state: tuple[Remark, ...]
    """What the request depends on but does not hold, such as a history that the server keeps."""

    @property
    def request(self) -> Request:
        return self.outline.request

    @property
    def writers(self) -> list[Breakpoint]:
        return [point for point in self.breakpoints if point.writes]

    @property
    def marked_size(self) -> int:
        """The size of the longest prefix that a breakpoint asks to have cached, or 0 if none does."""
        return max((self.ends[point.index] for point in self.writers), default=0)

    @property
    def assumptions(self) -> tuple[Remark, ...]:
        """Says what is assumed of the provider, whatever the cache holds."""
        rules = self.rules
        if rules.provider == UNKNOWN_HOST:
            return (Remark(CacheDoubt.UNKNOWN_HOST, url=self.request.url, family=rules.family),)
        return (Remark(CacheDoubt.MAY_CACHE_UNMARKED),) if rules.may_cache_unmarked and not self.stores else ()

    def tokens_before(self, index: int) -> int:
        """Returns the size of the prefix that ends just ahead of block `index`."""
        return self.ends[index - 1] if index else self.held
