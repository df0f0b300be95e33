"""The cache of providers that keep entries only at breakpoints: Claude, and GPT-5.6 and later."""

from collections.abc import Sequence
from typing import NamedTuple

from workbench.cache.outcome import Outcome, near_minimum
from workbench.cache.prompt import Breakpoint, Prompt
from workbench.core.rules import Lifetime
from workbench.core.usage import Usage


class _Entry(NamedTuple):
    expires: float
    lifetime: Lifetime
    measured: int | None = None
    """Its size, where a reply has told it."""


class EntryStore:
    def __init__(self) -> None:
        self._entries: dict[int, _Entry] = {}

    def send(self, prompt: Prompt, time: float, observed: Usage | None) -> Outcome:
        asked = [point for point in prompt.breakpoints if point.writes]
        writers = [point for point in asked if prompt.ends[point.index] >= prompt.rules.minimum]
        hit = self._longest(prompt, prompt.reach, time, writers)
        read = 0 if hit is None else self._size(prompt, hit)
        writes = [point for point in writers if hit is None or point.index > hit]
        stored = max([read, *[self._size(prompt, point.index) for point in writes[-1:]]])
        long_lived = [point.index for point in writes if point.lifetime != prompt.rules.lifetimes[0]]
        write_long = max(0, self._size(prompt, long_lived[-1]) - read) if long_lived else 0
        last = writes[-1].index if writes else hit
        # A measured prefix also corrects the size of the whole.
        correction = 0 if last is None else stored - prompt.ends[last]
        lapsed = self._longest(prompt, prompt.reach, float("-inf"), writers)
        expired = self._size(prompt, lapsed) if lapsed is not None and lapsed != hit else 0
        doubts = self._doubts(prompt, time, hit, asked, writers)

        self._remember(prompt, time, hit, writers, asked, observed)
        entry = None if last is None else self._entries.get(prompt.keys[last])
        return Outcome(
            prompt,
            Usage(prompt.tokens + correction, read, stored - read, write_long=write_long),
            read_blocks=0 if hit is None else hit + 1,
            stored_blocks=0 if last is None else last + 1,
            stored=stored,
            expired=expired,
            expires=entry.expires if entry else None,
            doubts=doubts,
        )

    def _size(self, prompt: Prompt, index: int) -> int:
        entry = self._entries.get(prompt.keys[index])
        size = entry.measured if entry and entry.measured else prompt.ends[index]
        return min(size, prompt.rules.max_cached or size)

    def _longest(self, prompt: Prompt, reach: Sequence[int], time: float, writers: Sequence[Breakpoint]) -> int | None:
        for index in reach:
            entry = self._entries.get(prompt.keys[index])
            if entry is None or entry.expires < time:
                continue
            outlived = any(
                point.index >= index and point.lifetime.seconds > entry.lifetime.seconds for point in writers
            )
            if not (outlived and prompt.rules.long_writes_reread):
                return index
        return None

    def _doubts(
        self, prompt: Prompt, time: float, hit: int | None, asked: Sequence[Breakpoint], writers: Sequence[Breakpoint]
    ) -> tuple[str, ...]:
        deciding = ([hit] if hit is not None else []) + [point.index for point in asked[-1:]]
        doubts = [doubt for index in deciding for doubt in near_minimum(prompt, prompt.ends[index])][:1]
        disputed = self._longest(prompt, prompt.doubtful_reach, time, writers)
        if disputed is not None and (hit is None or disputed > hit):
            doubts.append("An entry lies just past the documented lookback, and some sources say that it is found.")
        return (*doubts, *prompt.unknown_state)

    def _remember(
        self,
        prompt: Prompt,
        time: float,
        hit: int | None,
        writers: Sequence[Breakpoint],
        asked: Sequence[Breakpoint],
        observed: Usage | None,
    ) -> None:
        rules, measured = prompt.rules, None
        if observed and observed.read is not None and observed.write is not None:
            measured = observed.read + observed.write
            if not measured:
                return
            # The reply beats an estimate that fell just short of the minimum.
            writers = writers or asked[-1:]
            hit = hit if observed.read else None
        if hit is not None:
            entry = self._entries[prompt.keys[hit]]
            if rules.reads_renew:
                # On OpenAI a short-lived request does not restart a long-lived entry.
                asked_for = max([point.lifetime.seconds for point in writers], default=prompt.lifetime.seconds)
                seconds = min(asked_for, entry.lifetime.seconds) if rules.long_writes_reread else entry.lifetime.seconds
                self._entries[prompt.keys[hit]] = entry._replace(expires=max(entry.expires, time + seconds))
        for point in writers:
            key, lifetime = prompt.keys[point.index], point.lifetime
            old = self._entries.get(key)
            if hit is not None and point.index <= hit:
                if point.index == hit or not rules.reads_renew:
                    continue
                # Nothing ahead of the hit is paid for, so nothing there gains a longer life.
                lifetime = old.lifetime if old and old.expires >= time else rules.lifetimes[0]
            expires = max(old.expires if old else time, time + lifetime.seconds)
            self._entries[key] = _Entry(expires, lifetime, old.measured if old else None)
        if measured and writers:
            key = prompt.keys[max(writers[-1].index, hit or 0)]
            self._entries[key] = self._entries[key]._replace(measured=measured)
