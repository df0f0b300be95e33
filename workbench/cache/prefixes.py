"""The cache of providers that need no breakpoints: by common prefix, or by whole stored units."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from workbench.cache.outcome import Outcome, near_minimum
from workbench.cache.prompt import Prompt
from workbench.core.block import Block, Field, Form
from workbench.core.rules import Matching
from workbench.core.text import common_prefix_length
from workbench.core.usage import Usage

# Enough for interleaved conversations, and keeps a prompt with a clock in it from piling up.
_BRANCHES_KEPT = 8
_NEVER = float("-inf")


class _Branch(NamedTuple):
    """A block that some earlier prompt had after a given prefix."""

    key: int
    block: Block
    settings: int


class PrefixStore:
    def __init__(self) -> None:
        self._expiry: dict[int, float] = {}
        self._branches: dict[int, list[_Branch]] = {}
        self._units: dict[int, int] = {}
        """For a prefix at which a unit ends: how many tokens into the next block it does."""

    def send(self, prompt: Prompt, time: float, observed: Usage | None) -> Outcome:
        rules = prompt.rules
        blocks, shared = self._shared(prompt, time)
        if prompt.request.body.get("cache_prompt") is False:
            blocks = shared = 0
        by_units = rules.matching is Matching.UNITS
        read = max(prompt.held, readable(prompt, self._longest_unit(prompt, blocks, shared) if by_units else shared))
        whole = prompt.ends[-1] if prompt.ends else 0
        stored = max(read, readable(prompt, whole)) if prompt.stores else read
        lapsed = 0 if by_units and blocks else readable(prompt, self._shared(prompt, _NEVER)[1])
        write = stored - read if rules.reports_writes else 0
        long_lived = prompt.lifetime != rules.lifetimes[0]

        if prompt.stores and (stored or (observed and observed.read)):
            self._remember(prompt, time)
            if by_units and prompt.keys:
                self._units[prompt.keys[blocks - 1] if blocks else prompt.root] = shared - prompt.tokens_before(blocks)
                self._units[prompt.keys[-1]] = 0
        return Outcome(
            prompt,
            Usage(prompt.tokens, read, write, write_long=write if long_lived else 0),
            read_blocks=bisect_right(prompt.ends, read) if read else 0,
            stored_blocks=len(prompt.ends) if stored > read else bisect_right(prompt.ends, stored),
            stored=stored,
            expired=lapsed if lapsed > read else 0,
            expires=time + prompt.lifetime.seconds if stored and prompt.stores else None,
            doubts=(*(near_minimum(prompt, shared) or near_minimum(prompt, whole)), *prompt.unknown_state),
        )

    def _alive(self, key: int, time: float) -> bool:
        return key in self._expiry and self._expiry[key] >= time

    def _shared(self, prompt: Prompt, time: float) -> tuple[int, int]:
        """The whole blocks, and the tokens, of the longest live prefix."""
        # Storing a prefix stores all shorter ones, so the live ones come first.
        blocks = bisect_left(prompt.keys, True, key=lambda key: not self._alive(key, time))
        tokens = prompt.tokens_before(blocks)
        while blocks in prompt.unseen:
            blocks += 1
        if blocks >= len(prompt.keys):
            return len(prompt.keys), tokens
        block, settings = prompt.outline.blocks[blocks], _settings_through(prompt, blocks)
        shares = [
            shared_share(branch.block, block)
            for branch in self._branches.get(prompt.keys[blocks - 1] if blocks else prompt.root, ())
            if branch.settings == settings and self._alive(branch.key, time)
        ]
        return blocks, tokens + int(max(shares, default=0) * prompt.counts.blocks[blocks])

    def _longest_unit(self, prompt: Prompt, blocks: int, shared: int) -> int:
        for index in reversed(range(blocks + 1)):
            beyond = self._units.get(prompt.keys[index - 1] if index else prompt.root)
            if beyond is not None:
                size = prompt.tokens_before(index)
                return size + beyond if size + beyond <= shared else size
        return 0

    def _remember(self, prompt: Prompt, time: float) -> None:
        keys, expires = prompt.keys, time + prompt.lifetime.seconds
        known = bisect_left(keys, True, key=lambda key: key not in self._expiry)
        for index in range(known, len(keys)):
            if index not in prompt.unseen:
                branches = self._branches.setdefault(keys[index - 1] if index else prompt.root, [])
                branches.append(_Branch(keys[index], prompt.outline.blocks[index], _settings_through(prompt, index)))
                del branches[:-_BRANCHES_KEPT]
        kept_until = expires if prompt.rules.reads_renew else time
        fresh = bisect_left(keys, True, key=lambda key: not self._alive(key, kept_until))
        self._expiry.update(dict.fromkeys(keys[fresh:], expires))


def readable(prompt: Prompt, tokens: int) -> int:
    """How much of a shared prefix of this size the provider reads."""
    rules = prompt.rules
    stepped = min(tokens, rules.max_cached or tokens) // rules.step * rules.step
    return stepped if tokens >= rules.minimum else 0


def _settings_through(prompt: Prompt, index: int) -> int:
    """Tells apart the settings that enter the prefix just ahead of this block."""
    section = prompt.outline.blocks[index].section
    if index and prompt.outline.blocks[index - 1].section is section:
        return 0
    return hash(json.dumps([each.value for each in prompt.settings.values() if each.section <= section]))


def shared_share(first: Block, second: Block) -> float:
    """How much of `second`, from 0 to 1, comes before its first difference from `first`."""
    if first.role is not second.role:
        return 0
    mine, theirs = _spelled(second.fields), _spelled(first.fields)
    return common_prefix_length(mine, theirs) / max(1, len(mine))


def _spelled(fields: Sequence[Field]) -> str:
    """Media and signatures are all or nothing, and their length says nothing of their tokens."""
    return "".join(
        str(field.value)
        if field.form in (Form.TEXT, Form.LABEL)
        else json.dumps(field.value, ensure_ascii=False)
        if field.form is Form.JSON
        else str(hash(field.value))
        for field in fields
    )
