"""A request's estimated tokens, how far they can be trusted, and their correction by measured counts."""

from collections.abc import Mapping, Sequence

from workbench.cache.counter import Counter, counter_for
from workbench.cache.features import hidden_features, text_features
from workbench.cache.prompt import Counts
from workbench.core.block import Block, Kind, Outline, Section
from workbench.core.rules import Rules
from workbench.core.tree import get
from workbench.dialects.fields import names_tool

_ESTIMATE_ERROR = 0.08
_UNCALIBRATED_ERROR = 0.3
_CORRECTED_ERROR = 0.02
_NOTABLE_SHARE = 0.05
# What built-in tools added to recorded prompts, in order of magnitude.
_HIDDEN_PROMPT = 1000

_corrections: dict[tuple[str, str], dict[int, float]] = {}
"""By provider and model, then by a block's digest."""


def count(outline: Outline, rules: Rules, unseen: frozenset[int] = frozenset()) -> Counts:
    counts = _estimate(outline, rules, unseen)
    factors = _corrections.get((rules.provider, rules.model))
    return _corrected(counts, outline, factors) if factors else counts


def correct(outline: Outline, rules: Rules, measured: int, unseen: frozenset[int] = frozenset()) -> None:
    """Scales later estimates of prompts that are mostly made of these blocks, until the app closes."""
    estimate = _estimate(outline, rules, unseen).total
    factors = _corrections.setdefault((rules.provider, rules.model), {})
    factors.update(dict.fromkeys(outline.digests, measured / max(1, estimate)))


def _corrected(counts: Counts, outline: Outline, factors: Mapping[int, float]) -> Counts:
    sizes = zip(outline.digests, counts.blocks, strict=True)
    measured = [(size, factors[digest]) for digest, size in sizes if digest in factors]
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
    counter = counter_for(rules)
    return counter.weigh(text_features(text, counter.base))


def _estimate(outline: Outline, rules: Rules, unseen: frozenset[int]) -> Counts:
    counter = counter_for(rules)
    blocks = counter.sizes(outline)
    for index, tokens in _found_tools(outline, unseen, blocks):
        blocks[index] += tokens
    for index in unseen:
        blocks[index] = 0
    tools, system, messages = map(counter.weigh, hidden_features(outline, rules, counter.base))
    error, caveats = _confidence(outline, rules, counter, max(1, sum(blocks)))
    return Counts(blocks, (tools, system, messages), counter.weigh({"tail": 1}), error, caveats)


def _confidence(outline: Outline, rules: Rules, counter: Counter, total: int) -> tuple[float, tuple[str, ...]]:
    cjk, guessed = (min(1, amount / total) for amount in counter.doubtful(outline))
    error, caveats = counter.error + _UNCALIBRATED_ERROR * cjk + guessed, []
    if not counter.exact:
        error += _ESTIMATE_ERROR
        caveats.append("Counted without the tokeniser's vocabulary, so the error is wider.")
    if cjk > _NOTABLE_SHARE:
        caveats.append("Estimates for Korean, Japanese and Chinese text are not calibrated.")
    if guessed > _NOTABLE_SHARE:
        caveats.append("The tokens of files, and of images that the body only links to, are rough guesses.")
    if hidden := _uncounted(outline, rules):
        error += _HIDDEN_PROMPT / total
        caveats.append(hidden)
    return min(error, 0.9), tuple(caveats)


def _found_tools(outline: Outline, unseen: frozenset[int], sizes: Sequence[int]) -> list[tuple[int, int]]:
    """A deferred tool's tokens arrive with the block that refers to it."""
    deferred = {outline.blocks[index].name: sizes[index] for index in unseen if outline.blocks[index].kind is Kind.TOOL}
    return [
        (index, deferred[field.value])
        for index in (outline.notable if deferred else ())
        for field in outline.blocks[index].fields
        if names_tool(field) and field.value in deferred and outline.blocks[index].name != "tool_removal"
    ]


def _uncounted(outline: Outline, rules: Rules) -> str | None:
    """Text of unknown size that the provider puts into the prompt."""
    adds_own = get(outline.request.body, ("venice_parameters", "include_venice_system_prompt")) is not False
    if rules.provider == "venice" and adds_own:
        return "Venice adds a system prompt of its own, which is not counted."
    tools = (outline.blocks[index] for index in outline.section(Section.TOOLS))
    if any(map(_is_built_in, tools)):
        return "The provider's built-in tools bring hidden text and results, which are not counted."
    return None


def _is_built_in(tool: Block) -> bool:
    """Such a tool has a type of its own and no schema, or is only a key, as Gemini's `googleSearch` is."""
    return get(tool.value, ("type",)) not in (None, "function", "custom", "namespace") or not tool.fields
