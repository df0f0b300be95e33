"""The cache of providers that need no breakpoints: by common prefix, or by whole stored units."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from workbench.cache.chat_templates import template_doubts
from workbench.cache.outcome import Outcome, near_minimum
from workbench.cache.prompt import Prompt
from workbench.core.block import Block, Field, FieldKind, Section
from workbench.core.rules import Lifetime
from workbench.core.text import common_prefix_length
from workbench.core.usage import Usage

# How many ways onward are remembered from one prefix. Eight are enough for conversations that take turns, and the
# limit keeps a prompt with a clock in it from adding one for every call.
_BRANCHES_KEPT = 8
_NEVER = float("-inf")


class _Branch(NamedTuple):
    """A block that some earlier prompt had after a given prefix."""

    key: int
    block: Block
    settings: int


class _StoredPrompt(NamedTuple):
    """What is kept of one prompt. Each of its prefixes points here, so a long prompt costs one record."""

    expires: float
    lifetime: Lifetime
    keys: Sequence[int]
    blocks: Sequence[Block]
    unseen: frozenset[int]
    settings: Mapping[int, int]
    """For the first block of each section, a digest of the settings that have entered the prefix by then."""

    def branch_from(self, start: int) -> _Branch | None:
        """Returns the first block from `start` on that the cache sees."""
        index = next((index for index in range(start, len(self.keys)) if index not in self.unseen), None)
        return None if index is None else _Branch(self.keys[index], self.blocks[index], self.settings.get(index, 0))


class PrefixStore:
    def __init__(self) -> None:
        self._stored: dict[int, _StoredPrompt] = {}
        """For each prefix, the prompt that keeps it alive the longest."""
        self._forks: dict[int, dict[int, _Branch]] = {}
        """For each prefix at which prompts have parted, the blocks that came next, with the oldest first."""

    def send(self, prompt: Prompt, time: float, observed: Usage | None) -> Outcome:
        rules, readable = prompt.rules, prompt.policy.readable
        if prompt.request.body.get("cache_prompt") is False:
            return Outcome(prompt, Usage(prompt.tokens, 0, 0, write_long=0))
        blocks = self._live_blocks(prompt, time)
        record = _record(prompt, time, self._lifetime(prompt, blocks))
        shared = self._shared(prompt, record, blocks, time)
        read = readable(prompt, self._usable(prompt, blocks, shared))
        whole = prompt.tokens_before(len(prompt.keys))
        stored = max(read, readable(prompt, whole)) if prompt.stores else read
        lapsed = readable(prompt, self._shared_without_expiry(prompt, record, blocks))
        write = stored - read if rules.reports_writes else 0
        too_close = near_minimum(prompt, shared - prompt.held) or near_minimum(prompt, whole - prompt.held)

        if prompt.stores and (stored or (observed and observed.read)):
            self._remember(prompt, record, time, blocks, shared)
        return Outcome(
            prompt,
            Usage(prompt.tokens, read, write, write_long=0 if prompt.lifetime == rules.lifetimes[0] else write),
            read_blocks=bisect_right(prompt.ends, read) if read else 0,
            stored_blocks=len(prompt.ends) if stored > read else bisect_right(prompt.ends, stored),
            stored=stored,
            expired=lapsed if lapsed > read else 0,
            expires=record.expires if stored and prompt.stores else None,
            doubts=(*too_close, *(template_doubts(prompt, blocks) if read else ())),
        )

    def _alive(self, key: int, time: float) -> bool:
        return key in self._stored and self._stored[key].expires >= time

    def _live_blocks(self, prompt: Prompt, time: float) -> int:
        # Storing a prefix stores all shorter ones, so the live ones come first.
        blocks = bisect_left(prompt.keys, True, key=lambda key: key != prompt.root and not self._alive(key, time))
        while blocks in prompt.unseen:
            blocks += 1
        return blocks

    def _lifetime(self, prompt: Prompt, blocks: int) -> Lifetime:
        """Where writes are billed, the first write fixes the lifetime."""
        earlier = self._stored.get(_key_before(prompt, blocks)) if prompt.rules.reports_writes and blocks else None
        return earlier.lifetime if earlier else prompt.lifetime

    def _shared(self, prompt: Prompt, record: _StoredPrompt, blocks: int, time: float) -> int:
        """Returns the size of the longest live prefix, which is `blocks` whole blocks and the start of the next."""
        tokens, own = prompt.tokens_before(blocks), record.branch_from(blocks)
        if own is None:
            return tokens
        shares = [
            shared_share(branch.block, own.block)
            for branch in self._branches(_key_before(prompt, blocks)).values()
            if branch.settings == own.settings and self._alive(branch.key, time)
        ]
        return tokens + int(max(shares, default=0) * prompt.counts.blocks[blocks])

    def _branches(self, key: int) -> dict[int, _Branch]:
        """Returns the blocks that came after this prefix in earlier prompts."""
        branches = dict(self._forks.get(key, {}))
        if (holder := self._stored.get(key)) and (branch := holder.branch_from(holder.keys.index(key) + 1)):
            branches[branch.key] = branch
        return branches

    def _usable(self, prompt: Prompt, blocks: int, shared: int) -> int:
        """Returns how many of the `shared` tokens, which cover `blocks` whole blocks, are stored in a usable form."""
        return shared

    def _shared_without_expiry(self, prompt: Prompt, record: _StoredPrompt, blocks: int) -> int:
        return self._shared(prompt, record, self._live_blocks(prompt, _NEVER), _NEVER)

    def _remember(self, prompt: Prompt, record: _StoredPrompt, time: float, blocks: int, shared: int) -> None:
        known = self._live_blocks(prompt, _NEVER)
        fork = _key_before(prompt, known)
        branches = self._branches(fork)
        if own := record.branch_from(known):
            branches[own.key] = own
        self._forks[fork] = dict(list(branches.items())[-_BRANCHES_KEPT:])
        outlasting = self._live_blocks(prompt, record.expires if prompt.rules.reads_renew else time)
        self._stored.update(dict.fromkeys(prompt.keys[outlasting:], record))


class UnitStore(PrefixStore):
    """Reads only up to where an earlier prompt ended, or to where two earlier prompts parted."""

    def __init__(self) -> None:
        super().__init__()
        self._units: dict[int, int] = {}
        """For each prefix at which a unit ends, how many tokens into the next block it does."""

    def _usable(self, prompt: Prompt, blocks: int, shared: int) -> int:
        for index in reversed(range(blocks + 1)):
            beyond = self._units.get(_key_before(prompt, index))
            if beyond is not None:
                size = prompt.tokens_before(index)
                # A unit is stored in whole steps. Two clocks that happen to share a further digit make it no longer.
                return min(size + beyond, shared) if size + beyond - shared < prompt.rules.step else size
        return 0

    def _shared_without_expiry(self, prompt: Prompt, record: _StoredPrompt, blocks: int) -> int:
        # A live prefix that is not read was never a unit, so expiry is not to blame.
        return 0 if blocks else super()._shared_without_expiry(prompt, record, blocks)

    def _remember(self, prompt: Prompt, record: _StoredPrompt, time: float, blocks: int, shared: int) -> None:
        super()._remember(prompt, record, time, blocks, shared)
        if prompt.keys:
            self._units[_key_before(prompt, blocks)] = shared - prompt.tokens_before(blocks)
            self._units[prompt.keys[-1]] = 0


def _key_before(prompt: Prompt, index: int) -> int:
    return prompt.keys[index - 1] if index else prompt.root


def _record(prompt: Prompt, time: float, lifetime: Lifetime) -> _StoredPrompt:
    outline, seeds = prompt.outline, prompt.seeds
    starts = {section: span.start for section in Section if (span := outline.section(section))}
    settings = {start: hash(tuple(seeds[: section + 1])) for section, start in starts.items()}
    return _StoredPrompt(time + lifetime.seconds, lifetime, prompt.keys, outline.blocks, prompt.unseen, settings)


def shared_share(first: Block, second: Block) -> float:
    """Returns the share of `second`, from 0 to 1, that comes before its first difference from `first`."""
    if first.role is not second.role:
        return 0
    mine, theirs = ("".join(map(_spelled, block.fields)) for block in (second, first))
    return common_prefix_length(mine, theirs) / max(1, len(mine))


def _spelled(field: Field) -> str:
    if field.form is FieldKind.JSON:
        return json.dumps(field.value, ensure_ascii=False)
    # Media and signatures are all or nothing, and their length says nothing of their tokens.
    return str(field.value if field.form in (FieldKind.TEXT, FieldKind.LABEL) else hash(field.value))
