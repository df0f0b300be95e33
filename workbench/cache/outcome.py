"""What the simulator says of one call."""

from bisect import bisect_left
from dataclasses import dataclass
from enum import StrEnum

from workbench.cache.prompt import Breakpoint, CacheDoubt, Prompt
from workbench.core.remark import Remark
from workbench.core.usage import Usage

ABOUT_THE_MINIMUM = (CacheDoubt.NEAR_MINIMUM, CacheDoubt.DISPUTED_MINIMUM)
_SUSPECTS = (
    CacheDoubt.UNDOCUMENTED_SETTING,
    CacheDoubt.SYSTEM_MESSAGE_MOVED,
    CacheDoubt.THINKING_DROPPED,
    CacheDoubt.UNKNOWN_HOST,
)


class Fate(StrEnum):
    """What a call does with a block."""

    READ = "read"
    PARTLY_READ = "partly read"
    WRITTEN = "written"
    UNCACHED = "uncached"
    UNSEEN = "not in the prefix"


class Effect(StrEnum):
    """What a breakpoint does in a call."""

    HITS = "hits"
    WRITES = "writes"
    BELOW_MINIMUM = "below the minimum"
    IGNORED = "ignored"


@dataclass(frozen=True, eq=False)
class Outcome:
    prompt: Prompt
    usage: Usage
    """The predicted input counts."""
    read_blocks: int = 0
    """How many leading blocks are read whole."""
    stored_blocks: int = 0
    """How many leading blocks are in the cache afterwards."""
    stored: int = 0
    """How many tokens of this prompt the cache holds afterwards."""
    expired: int = 0
    """What the call would have read had no entry expired, if that is more than it reads. Otherwise it is 0."""
    expires: float | None = None
    """When the longest stored prefix runs out."""
    doubts: tuple[Remark, ...] = ()
    """Why this prediction could be wrong, apart from the provider's cache being a best effort."""

    @property
    def estimated_read(self) -> int:
        """The tokens read, by the estimate. `usage` prefers an entry's measured size, where a reply has told it."""
        return self.prompt.policy.estimated_size(self.prompt, self.read_blocks, self.usage.read or 0)

    @property
    def estimated_stored(self) -> int:
        return self.prompt.policy.estimated_size(self.prompt, self.stored_blocks, self.stored)

    @property
    def is_near_minimum(self) -> bool:
        return any(each.kind in ABOUT_THE_MINIMUM for each in self.doubts)

    @property
    def suspect(self) -> Remark | None:
        """The first doubt that could explain a short read, in which case the provider is not known to be at fault."""
        return next((each for each in self.doubts if each.kind in _SUSPECTS), None)

    @property
    def stored_key(self) -> int | None:
        """Identifies the longest prefix of this prompt that the cache holds afterwards."""
        return self.prompt.keys[self.stored_blocks - 1] if self.stored_blocks else None

    def fate(self, index: int) -> Fate:
        if index in self.prompt.unseen:
            return Fate.UNSEEN
        if index < self.read_blocks:
            return Fate.READ
        if index < self.stored_blocks and self.usage.write:
            return Fate.WRITTEN
        read_into = index == self.read_blocks and (self.usage.read or 0) > self.prompt.tokens_before(index)
        return Fate.PARTLY_READ if read_into else Fate.UNCACHED

    def effect(self, point: Breakpoint) -> Effect:
        if point.index < self.read_blocks and point.index in self.prompt.reach and self._long_enough(point):
            return Effect.HITS
        if not point.writes or self.prompt.rejections:
            return Effect.IGNORED
        return Effect.WRITES if self._long_enough(point) else Effect.BELOW_MINIMUM

    def _long_enough(self, point: Breakpoint) -> bool:
        return self.prompt.ends[point.index] >= self.prompt.rules.minimum


def near_minimum(prompt: Prompt, size: int) -> tuple[Remark, ...]:
    """Returns the doubt about a prefix of this size, if it is too close to the minimum to be sure of."""
    rules, error = prompt.rules, prompt.counts.error_of(bisect_left(prompt.ends, size + prompt.held) + 1, size)
    sure = max(rules.minimum, rules.sure_minimum)
    if not size or size * (1 + error) < rules.minimum or size * (1 - error) >= sure:
        return ()
    if rules.minimum <= size < sure:
        return (Remark(CacheDoubt.DISPUTED_MINIMUM, low=rules.minimum, high=sure, size=size),)
    nearest = rules.minimum if size < rules.minimum else sure
    return (Remark(CacheDoubt.NEAR_MINIMUM, size=size, minimum=nearest),)
