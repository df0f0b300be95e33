"""Splits a request into the part that an explicit cache would hold and the part that is left to send."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from workbench.cache.estimator import Estimator
from workbench.cache.prices import cost_of
from workbench.cache.prompt import Prompt
from workbench.core import figures
from workbench.core.block import Kind, Outline, Section
from workbench.core.durations import HOUR
from workbench.core.errors import WorkbenchError
from workbench.core.layout import Layout
from workbench.core.request import Request
from workbench.core.rules import Rules
from workbench.core.text import common_prefix_length
from workbench.core.tree import Json, JsonObject, place
from workbench.core.usage import Usage
from workbench.dialects.gemini import GEMINI, HELD_BY_CACHE
from workbench.dialects.registry import FORMATS
from workbench.layout.next_call import next_call
from workbench.probe.gemini_caches.cache import ExplicitCache, storage_cost
from workbench.probe.planning.worst_cost import has_unknown_size, most_tokens

_FINGERPRINT = re.compile(r" #([0-9a-f]{8})$")
_LONGEST_TITLE = 100


@dataclass(frozen=True)
class CacheDraft:
    prompt: Prompt
    blocks: int
    """The cache holds this many of the leading blocks."""

    @property
    def model(self) -> str:
        return (self.prompt.request.named_model or self.prompt.request.model or "").rpartition("models/")[2]

    @property
    def tokens(self) -> int:
        return self.prompt.tokens_before(self.blocks)

    @property
    def sized(self) -> bool:
        """Says whether the size is known. It is not if the cache holds a file, which only the provider can count."""
        return not any(map(has_unknown_size, self.prompt.outline.blocks[: self.blocks]))

    @property
    def body(self) -> JsonObject:
        held = {key: value for key, value in self.prompt.outline.request.body.items() if key in HELD_BY_CACHE}
        contents = _cut(self.prompt.outline, self.blocks)[0]
        return {**held, "contents": contents} if contents else held

    @property
    def summary(self) -> str:
        size = f" of {figures.estimate(self.tokens)} tokens" if self.sized else ", whose files have an unknown size"
        return f"an explicit cache holds the stable prefix{size}"

    @property
    def economics(self) -> str:
        if not self.sized:
            return "Its storage cost is known once it is made."
        rules = self._billed_by
        hourly = storage_cost(rules, self.tokens, HOUR)
        read = cost_of(Usage(self.tokens, read=self.tokens), rules)
        if hourly is None or read is None or read.input >= read.without_cache:
            return f"The storage price of {self.model} is unknown."
        saving = read.without_cache - read.input
        return (
            f"Storage costs {figures.dollars(hourly)} an hour, and it saves {figures.per_thousand(saving)} "
            f"against no caching: it pays from {hourly / saving:.1f} calls an hour."
        )

    def label(self, title: str) -> str:
        """Returns a label with a fingerprint of the content, because the provider never shows that again."""
        return f"{title[:_LONGEST_TITLE]} #{self._fingerprint()}"

    def check_fits(self, cache: ExplicitCache) -> str | None:
        """Raises if the cache holds something else. Returns a warning if that cannot be told."""
        if cache.model != self.model:
            raise WorkbenchError(f"{cache.name} is for {cache.model}, and the request is for {self.model}")
        if not (found := _FINGERPRINT.search(cache.label)):
            return f"{cache.name} was made elsewhere: check that it holds what the request now leaves out."
        if found[1] != self._fingerprint():
            raise WorkbenchError(f"{cache.name} was made from other content than this request's stable prefix")
        return None

    def cost(self, cache: ExplicitCache | None, seconds: float) -> float | None:
        """Returns the cost of making the cache and keeping it this long, by its measured size if it has one."""
        return self._cost((cache and cache.tokens) or self.tokens, seconds)

    def most_cost(self, seconds: float) -> float | None:
        held = self.tokens / self.prompt.tokens
        return self._cost(round(held * most_tokens(self.prompt)), seconds) if self.sized else None

    def using(self, outline: Outline, cache: ExplicitCache) -> Request:
        """Returns one of the requests that the draft was made from, with the cache's name in place of what it holds."""
        request = outline.request
        rest = {key: value for key, value in request.body.items() if key not in HELD_BY_CACHE}
        body = {"cachedContent": cache.name, **rest, "contents": _cut(outline, self.blocks)[1]}
        held = {"request": self.body, "usageMetadata": {"totalTokenCount": cache.tokens}}
        return replace(request, body=body, cached_content=held)

    @property
    def _billed_by(self) -> Rules:
        """The bill follows the model that the cache is made for, whichever rules were chosen for the request."""
        return self.prompt.estimator.rules_for(replace(self.prompt.request, model=self.model))

    def _fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(sorted(self.body.items())).encode()).hexdigest()[:8]

    def _cost(self, tokens: int, seconds: float) -> float | None:
        making, keeping = cost_of(Usage(tokens), self._billed_by), storage_cost(self._billed_by, tokens, seconds)
        return None if making is None or keeping is None else making.input + keeping


def draft_for(estimator: Estimator, layout: Layout) -> CacheDraft:
    """Drafts a cache of what the layout shares with its next call."""
    calls = next_call(estimator, layout)
    return draft_cache(estimator, [calls.first, calls.second])


def draft_cache(estimator: Estimator, outlines: Sequence[Outline]) -> CacheDraft:
    """Drafts a cache of the longest prefix that all these requests share, short of the last block of each."""
    for outline in outlines:
        _check_request(outline.request)
    prompt = estimator.prepare(outlines[0])
    rules, blocks = prompt.rules, _stable_blocks(outlines)
    if not rules.explicit_caches:
        raise WorkbenchError(f"{rules.model} has no explicit caches")
    if len({outline.request.model_id for outline in outlines}) > 1:
        raise WorkbenchError("the requests name different models, and a cache belongs to one")
    draft = CacheDraft(prompt, blocks)
    # Near the minimum the provider has the last word, and a refusal is free.
    if not blocks or (draft.sized and draft.tokens * (1 + prompt.counts.error) < rules.minimum):
        raise WorkbenchError(
            f"the stable prefix is {figures.estimate(draft.tokens)} tokens, "
            f"and a cache for {rules.model} needs {figures.count(rules.minimum)}"
        )
    return draft


def _check_request(request: Request) -> None:
    if request.dialect is not GEMINI:
        raise WorkbenchError(f"explicit caches are Gemini's, and this request is {request.dialect.label}")
    if not request.model_id:
        raise WorkbenchError("the request names no model, and a cache belongs to one")
    if FORMATS[request.dialect].named_cache(request.body):
        raise WorkbenchError("the request already names a cache")


def _stable_blocks(outlines: Sequence[Outline]) -> int:
    first = outlines[0]
    digests, start = [block.digest for block in first.blocks], first.section(Section.MESSAGES).start
    stable = len(digests)
    for outline in outlines:
        if not outline.section(Section.MESSAGES):
            raise WorkbenchError("the request has no contents")
        shared = common_prefix_length(digests, [block.digest for block in outline.blocks])
        if shared < start or outline.section(Section.MESSAGES).start != start:
            raise WorkbenchError(
                f"{place(outline.path(min(shared, len(outline.blocks) - 1)))} changes between calls, and a cache "
                "must hold the tools and the system instruction whole: optimise the layout first"
            )
        if _tool_config(outline) != _tool_config(first):
            raise WorkbenchError("toolConfig changes between calls, and only the cache can hold it")
        stable = min(stable, shared, len(outline.blocks) - 1)
    while stable > start and _parts_a_tool_turn(first, stable):
        stable -= 1
    return stable


def _parts_a_tool_turn(outline: Outline, cut: int) -> bool:
    return outline.blocks[cut - 1].kind is Kind.TOOL_CALL or outline.blocks[cut].kind is Kind.TOOL_RESULT


def _tool_config(outline: Outline) -> Json:
    return outline.request.body.get("toolConfig") or outline.request.body.get("tool_config")


def _cut(outline: Outline, index: int) -> tuple[Json, Json]:
    """Returns the contents ahead of this block, and those from it on. A cut inside a message makes two of it."""
    contents, position = outline.request.body["contents"], outline.group_path(index)[-1]
    if not isinstance(position, int):
        contents, position = [contents if isinstance(contents, dict) else {"parts": [{"text": contents}]}], 0
    before, message, after = contents[:position], contents[position], contents[position + 1 :]
    if not (part := index - outline.siblings(index).start):
        return before, [message, *after]
    head, tail = ({**message, "parts": parts} for parts in (message["parts"][:part], message["parts"][part:]))
    return [*before, head], [tail, *after]
