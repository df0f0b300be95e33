"""Estimates the tokens of a request's blocks, and says how far the estimate can be trusted."""

import math
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property, partial
from itertools import takewhile
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

from workbench.cache import vocabulary
from workbench.cache.calibration import Calibration
from workbench.cache.features import GUESSED, KNOWN, block_features, hidden_features
from workbench.cache.prompt import Counts
from workbench.cache.rule_file import built_in_table
from workbench.cache.settings import stated
from workbench.cache.text_tokens import (
    FOREIGN,
    Features,
    TextReader,
    excerpt_features,
    text_features,
    text_reader,
    uses_vocabulary,
)
from workbench.core.block import Block, Kind, Outline, Section
from workbench.core.remark import Remark
from workbench.core.rules import Rules
from workbench.core.text import common_prefix_length
from workbench.core.tree import get
from workbench.dialects.fields import names_tool

if TYPE_CHECKING:
    from tiktoken import Encoding

# Blocks that start after this many tokens are counted from excerpts, which keeps a request of megabytes quick.
_COUNTED_IN_FULL = 200_000
_MOST_REMEMBERED = 1_000_000
# Each of these is a share of the tokens that it applies to.
_NO_VOCABULARY_ERROR = 0.08
_FOREIGN_ERROR = 0.3
_MEASURED_ERROR = 0.02
_WORTH_A_CAVEAT = 0.05
# Built-in tools added about this many tokens to recorded prompts.
_HIDDEN_PROMPT = 1000


class CountCaveat(Enum):
    """A reason to trust an estimate more or less than usual."""

    NO_VOCABULARY = auto()
    UNCHECKED_LANGUAGE = auto()
    GUESSED_MEDIA = auto()
    VENICE_PROMPT = auto()
    BUILT_IN_TOOLS = auto()
    MEASURED = auto()


class _Uncertain(NamedTuple):
    """The parts of one block that are estimated less well than ordinary text."""

    foreign_tokens: float
    guessed_tokens: float


class TokenCounter:
    """Counts requests for any model, and remembers the count of each block.

    A block's count depends only on the block, the model's way of counting, and whether the blocks before it exceed
    `_COUNTED_IN_FULL`. Remembering it therefore changes no answer, requests that share a prefix agree on its size, and
    threads can share a counter without a lock.
    """

    def __init__(self, vocabulary_path: Path | None) -> None:
        self._vocabulary_path = vocabulary_path
        self._counters: dict[Hashable, _BlockCounter] = {}

    def count(self, outline: Outline, rules: Rules, unseen: frozenset[int]) -> Counts:
        whole = self._counter(rules, text_features)
        blocks, uncertain = whole.count(outline, 0, _COUNTED_IN_FULL)
        if (cut := len(blocks)) < len(outline.blocks):
            later, later_uncertain = self._counter(rules, excerpt_features).count(outline, cut)
            blocks += later
            uncertain |= later_uncertain
        for index, tokens in _found_tools(outline, unseen, blocks):
            blocks[index] += tokens
        for index in unseen:
            blocks[index] = 0
        tools, system, messages = map(whole.weigh, hidden_features(outline, rules, whole.read_text))
        uncounted = _uncounted(outline, rules)
        lacks_vocabulary = uses_vocabulary(rules.tokenizer) and self._encoding is None
        margins = [(index, _FOREIGN_ERROR * foreign + guessed) for index, (foreign, guessed) in uncertain.items()]
        return Counts(
            blocks,
            (tools, system, messages),
            tail=whole.weigh({"tail": 1}),
            base_error=whole.error + (_NO_VOCABULARY_ERROR if lacks_vocabulary else 0),
            margins=((0, _HIDDEN_PROMPT), *margins) if uncounted else tuple(margins),
            caveats=(*_caveats(lacks_vocabulary, uncertain.values(), sum(blocks)), *uncounted),
        )

    @cached_property
    def _encoding(self) -> "Encoding | None":
        return vocabulary.load(self._vocabulary_path) if self._vocabulary_path else None

    def _counter(self, rules: Rules, features: Callable[[TextReader, str], Features]) -> "_BlockCounter":
        """Models that count alike share one, so that choosing another of them counts nothing again."""
        key = rules.tokenizer, tuple(rules.image.items()), features
        counter = self._counters.get(key)
        # A full counter is replaced and not cleared, because another thread may still be using it.
        if counter is None or counter.is_full:
            read = text_reader(rules.tokenizer, self._encoding if uses_vocabulary(rules.tokenizer) else None)
            counter = self._counters[key] = _BlockCounter(rules, partial(features, read))
        return counter


class _BlockCounter:
    """Counts each distinct block once, for one tokenizer and one way of reading text."""

    def __init__(self, rules: Rules, read_text: TextReader) -> None:
        families = built_in_table("tokens.toml")["families"]
        family = families.get(rules.tokenizer, families["other"])
        self.error: float = family["error"]
        self.read_text = read_text
        self._rules = rules
        self._weights: Mapping[str, float] = {**family["weights"], KNOWN: 1, GUESSED: 1}
        self._tokens: dict[int, int] = {}
        self._uncertain: dict[int, _Uncertain] = {}
        self._last: tuple[list[int], list[int]] = [], []
        """These are the keys and the counts of the last request, which the next one often continues."""

    @property
    def is_full(self) -> bool:
        return len(self._tokens) > _MOST_REMEMBERED

    def weigh(self, features: Features) -> int:
        return round(sum([self._weights.get(name, 0) * amount for name, amount in features.items()]))

    def count(self, outline: Outline, start: int, limit: float = math.inf) -> tuple[list[int], dict[int, _Uncertain]]:
        """Returns each block's tokens from `start` to the one that passes `limit`, and the uncertain ones by index."""
        known, keys = self._tokens, outline.memo_keys[start:]
        # Most requests start with blocks that were counted before, and these lines pass over them without a loop.
        last_keys, last_sizes = self._last
        sizes = last_sizes[: common_prefix_length(keys, last_keys)]
        sizes += cast(Iterator[int], takewhile(bool, map(known.get, keys[len(sizes) :])))
        if (total := sum(sizes)) > limit:
            sizes, total = [], 0
        for index in range(len(sizes), len(keys)):
            sizes.append(size := known.get(keys[index]) or self._learn(outline.blocks[start + index]))
            if (total := total + size) > limit:
                break
        self._last, uncertain = (keys, sizes[:]), self._uncertain
        counted = enumerate(keys[: len(sizes)] if uncertain else (), start)
        return sizes, {index: uncertain[key] for index, key in counted if key in uncertain}

    def _learn(self, block: Block) -> int:
        features = block_features(block, self._rules, self.read_text)
        if features.get(FOREIGN) or features.get(GUESSED):
            self._uncertain[block.memo_key] = _Uncertain(features.get(FOREIGN, 0), features.get(GUESSED, 0))
        return self._tokens.setdefault(block.memo_key, self.weigh(features))


def calibrated(counts: Counts, outline: Outline, by_digest: Mapping[int, Calibration]) -> Counts:
    """Scales a request that is mostly made of measured blocks, by the measurement of the largest of them."""
    measured = [
        (size, digest) for size, digest in zip(counts.blocks, outline.digests, strict=True) if digest in by_digest
    ]
    share = sum(size for size, _ in measured) / max(1, sum(counts.blocks))
    if share < 0.5:
        return counts
    scale = by_digest[max(measured, key=itemgetter(0))[1]].to_measured
    tools, system, messages = map(scale, counts.hidden)
    blocks = list(map(scale, counts.blocks))
    # The largest block takes up the rounding, so that the total is exactly the measured one.
    blocks[blocks.index(max(blocks))] += scale(counts.total) - sum(blocks) - tools - system - messages - counts.tail
    error = _MEASURED_ERROR + counts.error * (1 - share)
    caveats = (Remark(CountCaveat.MEASURED),)
    return Counts(blocks, (tools, system, messages), counts.tail, error, caveats=caveats, uncorrected=counts.total)


def _caveats(lacks_vocabulary: bool, uncertain: Collection[_Uncertain], total: int) -> Iterator[Remark]:
    if lacks_vocabulary:
        yield Remark(CountCaveat.NO_VOCABULARY)
    if sum(each.foreign_tokens for each in uncertain) > _WORTH_A_CAVEAT * total:
        yield Remark(CountCaveat.UNCHECKED_LANGUAGE)
    if sum(each.guessed_tokens for each in uncertain) > _WORTH_A_CAVEAT * total:
        yield Remark(CountCaveat.GUESSED_MEDIA)


def _found_tools(outline: Outline, unseen: frozenset[int], sizes: Sequence[int]) -> list[tuple[int, int]]:
    """A deferred tool's tokens arrive with the block that refers to it."""
    deferred = {outline.blocks[index].name: sizes[index] for index in unseen if outline.blocks[index].kind is Kind.TOOL}
    return [
        (index, deferred[field.value])
        for index in (outline.notable if deferred else ())
        for field in outline.blocks[index].fields
        if names_tool(field) and field.value in deferred and outline.blocks[index].name != "tool_removal"
    ]


def _uncounted(outline: Outline, rules: Rules) -> list[Remark]:
    """Says so if the provider puts text of unknown size into the prompt."""
    if rules.provider == "venice" and stated(outline.request, "venice_prompt")[0] is not False:
        return [Remark(CountCaveat.VENICE_PROMPT)]
    tools = (outline.blocks[index] for index in outline.section(Section.TOOLS))
    if any(map(_is_built_in, tools)):
        return [Remark(CountCaveat.BUILT_IN_TOOLS)]
    return []


def _is_built_in(tool: Block) -> bool:
    """Such a tool has a type of its own and no schema, or is only a key, as Gemini's `googleSearch` is."""
    return get(tool.value, ("type",)) not in (None, "function", "custom", "namespace") or not tool.fields
