"""Token estimates: o200k counts, weighed by a calibration for each model family."""

import random
import tomllib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Any

from workbench.cache import vocabulary
from workbench.cache.base_count import base_count, rough_size
from workbench.cache.features import CJK, GUESSED, KNOWN, Features, block_features, hidden_features, text_features
from workbench.cache.prompt import Counts
from workbench.cache.rulebook import rule_data
from workbench.core.block import Block, Form, Kind, Outline, Role
from workbench.core.rules import Rules

if TYPE_CHECKING:
    from tiktoken import Encoding

_ESTIMATE_ERROR = 0.08
_UNCALIBRATED_ERROR = 0.3
_CORRECTED_ERROR = 0.02
_NOTABLE_SHARE = 0.05
_MOST_REMEMBERED = 1_000_000
_EXACT_CHARACTERS, _SHORT_TEXT, _SAMPLED_BLOCKS = 500_000, 200, 100

_corrections: dict[tuple[str, str], dict[int, float]] = {}
"""By provider and model, then by a block's digest."""


@cache
def calibrations() -> Mapping[str, Any]:
    return tomllib.loads(rule_data("tokens.toml"))


def count(outline: Outline, rules: Rules, unseen: frozenset[int] = frozenset()) -> Counts:
    counts = _counter(rules, vocabulary.encoding()).count(outline, unseen)
    factors = _corrections.get((rules.provider, rules.model))
    return _corrected(counts, outline, factors) if factors else counts


def correct(outline: Outline, rules: Rules, measured: int, unseen: frozenset[int] = frozenset()) -> None:
    """Scales later estimates of prompts that are mostly made of these blocks, until the app closes."""
    estimate = _counter(rules, vocabulary.encoding()).count(outline, unseen).total
    factors = _corrections.setdefault((rules.provider, rules.model), {})
    factors.update(dict.fromkeys([block.digest for block in outline.blocks], measured / max(1, estimate)))


def _corrected(counts: Counts, outline: Outline, factors: Mapping[int, float]) -> Counts:
    measured = [
        (size, factors[block.digest])
        for block, size in zip(outline.blocks, counts.blocks, strict=True)
        if block.digest in factors
    ]
    share = sum(size for size, _ in measured) / max(1, sum(counts.blocks))
    if share < 0.5:
        return counts
    factor = max(measured)[1]
    tools, system, messages = (round(size * factor) for size in counts.hidden)
    blocks = [round(size * factor) for size in counts.blocks]
    rounding = round(counts.total * factor) - sum(blocks) - tools - system - messages - counts.tail
    blocks[blocks.index(max(blocks))] += rounding
    error = _CORRECTED_ERROR + counts.error * (1 - share)
    return Counts(
        blocks, (tools, system, messages), counts.tail, error, ("Corrected by a measured count.",), counts.total
    )


def count_text(text: str, rules: Rules) -> int:
    counter = _counter(rules, vocabulary.encoding())
    return counter.weigh(text_features(text, counter.base))


def _found_tools(outline: Outline, unseen: frozenset[int], sizes: Sequence[int]) -> list[tuple[int, int]]:
    """A deferred tool's tokens arrive with the block that refers to it."""
    deferred = {outline.blocks[index].name: sizes[index] for index in unseen if outline.blocks[index].kind is Kind.TOOL}
    return [
        (index, deferred[field.value])
        for index, block in enumerate(outline.blocks if deferred else ())
        for field in block.fields
        if field.name.endswith("tool_name") and field.form is Form.TEXT and field.value in deferred
    ]


@lru_cache(maxsize=32)
def _counter(rules: Rules, encoding: "Encoding | None") -> "_Counter":
    return _Counter(rules, encoding)


class _Counter:
    """Counts each distinct block once."""

    def __init__(self, rules: Rules, encoding: "Encoding | None") -> None:
        families = calibrations()["families"]
        calibration = families.get(rules.tokenizer, families["other"])
        self._rules, self._exact = rules, encoding is not None
        self._weights: Mapping[str, float] = {**calibration["weights"], KNOWN: 1, GUESSED: 1}
        self._error: float = calibration["error"]
        self.base = partial(base_count, encoding=encoding, shape_weights=calibrations()["shape_weights"])
        self._tokens: dict[int, int] = {}
        self._doubtful: dict[int, tuple[float, float]] = {}
        """The CJK characters and guessed tokens of the blocks that have any."""

    def weigh(self, features: Features) -> int:
        return round(sum([self._weights.get(name, 0) * amount for name, amount in features.items()]))

    def count(self, outline: Outline, unseen: frozenset[int]) -> Counts:
        if len(self._tokens) > _MOST_REMEMBERED:
            # A thread that is still counting keeps this counter; the next count starts a fresh one.
            _counter.cache_clear()
        known = self._tokens
        if new := [block for block in outline.blocks if block.digest not in known]:
            self._learn_all(new)
        blocks = [known[block.digest] for block in outline.blocks]
        for index, tokens in _found_tools(outline, unseen, blocks):
            blocks[index] += tokens
        for index in unseen:
            blocks[index] = 0
        tools, system, messages = (self.weigh(each) for each in hidden_features(outline, self._rules, self.base))
        tail = round(self._weights["tail"])
        return Counts(blocks, (tools, system, messages), tail, *self._confidence(outline, sum(blocks)))

    def _learn_all(self, blocks: Sequence[Block]) -> None:
        """Past half a megabyte of new text, like blocks are sampled and the rest scaled by their size."""
        alike: defaultdict[tuple[Kind, Role, bool], list[Block]] = defaultdict(list)
        room = _EXACT_CHARACTERS
        for block in blocks:
            if room > 0 or not block.text or block.kind is Kind.TOOL or len(block.text) < _SHORT_TEXT:
                room -= len(block.text or "")
                self._learn(block)
            else:
                alike[block.kind, block.role, block.text.isascii()].append(block)
        for group in alike.values():
            # A seeded draw: a fixed stride would fall in step with a conversation's own rhythm.
            sample = random.Random(0).sample(group, min(len(group), _SAMPLED_BLOCKS))
            size = sum(rough_size(block.text or "") for block in sample)
            density = sum(map(self._learn, sample)) / size
            cjk = sum(self._doubtful.get(block.digest, (0, 0))[0] for block in sample) / size
            for block in group:
                size = rough_size(block.text or "")
                self._tokens.setdefault(block.digest, round(density * size))
                if cjk:
                    self._doubtful.setdefault(block.digest, (cjk * size, 0))

    def _learn(self, block: Block) -> int:
        if block.digest in self._tokens:
            return self._tokens[block.digest]
        features = block_features(block, self._rules, self.base)
        if features.get(CJK) or features.get(GUESSED):
            self._doubtful[block.digest] = features.get(CJK, 0), features.get(GUESSED, 0)
        tokens = self._tokens[block.digest] = self.weigh(features)
        return tokens

    def _confidence(self, outline: Outline, total: int) -> tuple[float, tuple[str, ...]]:
        doubtful = self._doubtful
        found = [doubtful[block.digest] for block in outline.blocks if block.digest in doubtful] if doubtful else []
        cjk, guessed = (min(1, sum(each[part] for each in found) / max(1, total)) for part in (0, 1))
        error, caveats = self._error + _UNCALIBRATED_ERROR * cjk + guessed, []
        if not self._exact:
            error += _ESTIMATE_ERROR
            caveats.append("Counted without the tokeniser's vocabulary, so the error is wider.")
        if cjk > _NOTABLE_SHARE:
            caveats.append("Estimates for Korean, Japanese and Chinese text are not calibrated.")
        if guessed > _NOTABLE_SHARE:
            caveats.append("The tokens of files, and of images that the body only links to, are rough guesses.")
        return min(error, 0.9), tuple(caveats)
