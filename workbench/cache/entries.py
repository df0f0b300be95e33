"""The cache of providers that keep entries only at breakpoints: Claude, and GPT-5.6 and later."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from workbench.cache.outcome import Outcome, near_minimum
from workbench.cache.prompt import Breakpoint, CacheDoubt, Prompt
from workbench.core.remark import Remark
from workbench.core.rules import Lifetime
from workbench.core.usage import Usage


class _CacheEntry(NamedTuple):
    expires: float
    lifetime: Lifetime
    measured: int | None = None
    """The entry's size, if a reply has reported it."""


class EntryStore:
    """Holds entries by the key of their prefix. A call reads the longest in its reach, and writes those after it."""

    def __init__(self) -> None:
        self._entries: dict[int, _CacheEntry] = {}

    def send(self, prompt: Prompt, time: float, observed: Usage | None) -> Outcome:
        asked = prompt.writers
        writers = [point for point in asked if self._size(prompt, point.index) >= prompt.rules.minimum]
        hit = self._longest(prompt, prompt.reach, time, writers)
        writes = [point for point in writers if hit is None or point.index > hit]
        last = writes[-1].index if writes else hit
        usage = self._usage(prompt, hit, writes)
        lapsed = self._longest(prompt, prompt.reach, float("-inf"), writers)
        expired = self._size(prompt, lapsed) if lapsed is not None and lapsed != hit else 0
        doubts = self._doubts(prompt, time, hit, asked, writers)

        if observed is None or observed.read is None or observed.write is None:
            self._remember(prompt, time, hit, writers)
        else:
            # If the estimate fell just short of the minimum, the reply shows whether the last breakpoint wrote.
            granted = writers or asked[-1:]
            if observed.write and observed.write_long == 0:
                granted = [replace(point, lifetime=prompt.rules.lifetimes[0]) for point in granted]
            self._remember_observed(prompt, time, hit, granted, observed.read, observed.write)
        entry = None if last is None else self._entries.get(prompt.keys[last])
        return Outcome(
            prompt,
            usage,
            read_blocks=0 if hit is None else hit + 1,
            stored_blocks=0 if last is None else last + 1,
            stored=(usage.read or 0) + (usage.write or 0),
            expired=expired,
            expires=entry.expires if entry else None,
            doubts=doubts,
        )

    def _usage(self, prompt: Prompt, hit: int | None, writes: Sequence[Breakpoint]) -> Usage:
        read = 0 if hit is None else self._size(prompt, hit)
        long_lived = [point for point in writes if point.lifetime != prompt.rules.lifetimes[0]]
        write, write_long = (
            max(0, self._size(prompt, points[-1].index, hit) - read) if points else 0 for points in (writes, long_lived)
        )
        error = self._error(prompt, writes[-1].index if writes else None, hit)
        return Usage(prompt.tokens + error, read, write, write_long=write_long)

    def _error(self, prompt: Prompt, *indexes: int | None) -> int:
        """Returns by how many tokens the estimate fell short, at the first of these blocks whose prefix was measured.

        The error is added to later sizes, and does not scale them as a `Calibration` would. A measured entry may hold
        what the estimate cannot see, such as a server tool's turns, and that says nothing about the blocks after it.
        """
        for index in indexes:
            if index is not None and (entry := self._entries.get(prompt.keys[index])) and entry.measured:
                return entry.measured - prompt.ends[index]
        return 0

    def _size(self, prompt: Prompt, index: int, hit: int | None = None) -> int:
        size = prompt.ends[index] + self._error(prompt, index, hit)
        return min(size, prompt.rules.max_cached or size)

    def _longest(self, prompt: Prompt, reach: Sequence[int], time: float, writers: Sequence[Breakpoint]) -> int | None:
        """Returns the last block in `reach` at which there is a live entry that this call can use."""
        for index in reach:
            entry = self._entries.get(prompt.keys[index])
            if entry is None or entry.expires < time:
                continue
            # Some providers write a prefix again if it is asked to last longer than its entry does.
            outlived = any(
                point.index >= index and point.lifetime.seconds > entry.lifetime.seconds for point in writers
            )
            if not (outlived and prompt.rules.long_writes_reread):
                return index
        return None

    def _doubts(
        self, prompt: Prompt, time: float, hit: int | None, asked: Sequence[Breakpoint], writers: Sequence[Breakpoint]
    ) -> tuple[Remark, ...]:
        deciding = ([hit] if hit is not None else []) + [point.index for point in asked[-1:]]
        estimated = [index for index in deciding if not self._error(prompt, index)]
        doubts = [doubt for index in estimated for doubt in near_minimum(prompt, prompt.ends[index])][:1]
        disputed = self._longest(prompt, prompt.doubtful_reach, time, writers)
        if disputed is not None and (hit is None or disputed > hit):
            doubts.append(Remark(CacheDoubt.DISPUTED_LOOKBACK))
        return tuple(doubts)

    def _remember(self, prompt: Prompt, time: float, hit: int | None, writers: Sequence[Breakpoint]) -> None:
        renews = prompt.rules.reads_renew
        if hit is not None and renews:
            self._renew(prompt, time, hit, writers)
        for point in writers:
            key = prompt.keys[point.index]
            if hit is None or point.index > hit:
                self._keep(key, time, point.lifetime)
            elif point.index < hit and renews:
                # Nothing ahead of the hit is paid for, so nothing there gains a longer life.
                old = self._entries.get(key)
                self._keep(key, time, old.lifetime if old and old.expires >= time else prompt.rules.lifetimes[0])

    def _remember_observed(
        self, prompt: Prompt, time: float, hit: int | None, writers: Sequence[Breakpoint], read: int, write: int
    ) -> None:
        """Keeps what the reply shows to be in the cache, which may be more or less than was predicted."""
        if not read:
            for index in prompt.reach:
                self._entries.pop(prompt.keys[index], None)
            hit = None
        if not read + write:
            return
        self._remember(prompt, time, hit, writers)
        if writers:
            key = prompt.keys[max(writers[-1].index, hit or 0)]
            self._entries[key] = self._entries[key]._replace(measured=read + write)

    def _renew(self, prompt: Prompt, time: float, hit: int, writers: Sequence[Breakpoint]) -> None:
        entry = self._entries[prompt.keys[hit]]
        seconds = entry.lifetime.seconds
        if prompt.rules.long_writes_reread:
            # On OpenAI a short-lived request does not restart a long-lived entry.
            seconds = min(seconds, max((point.lifetime.seconds for point in writers), default=prompt.lifetime.seconds))
        self._entries[prompt.keys[hit]] = entry._replace(expires=max(entry.expires, time + seconds))

    def _keep(self, key: int, time: float, lifetime: Lifetime) -> None:
        old = self._entries.get(key, _CacheEntry(time, lifetime))
        self._entries[key] = _CacheEntry(max(old.expires, time + lifetime.seconds), lifetime, old.measured)
