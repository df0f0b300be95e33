"""How one model caches on one provider. `workbench.cache.rulebook` loads it from dated files."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from workbench.core.block import Section
from workbench.core.errors import WorkbenchError
from workbench.core.request import Dialect
from workbench.core.tree import Json

UNKNOWN_HOST = "unknown"
"""The provider of a request to a host that no provider is known to serve."""
SELF_HOSTED = ("local", "vllm", "ollama")
"""The providers that are the user's own servers, and bill nothing."""


@dataclass(frozen=True)
class Provider:
    id: str
    label: str
    dialects: tuple[Dialect, ...]
    hosts: tuple[re.Pattern[str], ...] = ()
    """Each matches the whole host of a URL, with or without its port."""
    path: str = ""
    """On those hosts it serves only the paths that start with this."""
    models: tuple[str, ...] = ()
    """The models that the window offers, the usual choice first."""
    prices: str = ""
    """Its id in genai-prices."""
    like: tuple[str, ...] = ()
    """The rules for these providers apply to it too."""

    @property
    def usual_model(self) -> str:
        if not self.models:
            raise WorkbenchError(f"{self.id} has no usual model: name one")
        return self.models[0]


class Matching(StrEnum):
    BREAKPOINTS = "breakpoints"
    """Entries exist only where an earlier request had a breakpoint."""
    PREFIX = "prefix"
    """The common prefix, rounded down to a step, also in the middle of a block."""
    UNITS = "units"
    """Whole stored units: an earlier prompt, or a prefix that two earlier prompts shared."""
    NONE = "none"


class Binding(StrEnum):
    """Which accounts get a 400 for editing anything ahead of a thinking block that they send back."""

    NOBODY = "nobody"
    NEW_ACCOUNTS = "new-accounts"
    EVERYONE = "everyone"


class RefusedWhen(StrEnum):
    ALWAYS = "always"
    REASONING = "while-reasoning"
    PERHAPS = "perhaps"
    """No source says so for this model and host. Conversion avoids the thing, but no request is called rejected."""
    NEVER = "never"


class Rewrite(StrEnum):
    """What a chat template may do to the earlier turns of a conversation."""

    SYSTEM_MESSAGES = "system-messages"
    """It moves every system message to the front."""
    THINKING = "thinking"
    """It leaves out the thinking ahead of the last question."""
    TOOL_TURNS = "tool-turns"
    """It prints a thinking block, even an empty one, in each reply after the last question and in no other."""


class Lifetime(NamedTuple):
    name: str
    """The name that a request uses: `5m`, `1h`, `12h`, `in_memory`."""
    seconds: float
    label: str
    """The words that people read: `5 min`."""


class Source(NamedTuple):
    citation: str
    date: str


@dataclass(frozen=True, eq=False)
class Rules:
    """Rules are compared and hashed by identity: one estimator gives the same object for the same question."""

    provider: str
    model: str
    """The name has no region or gateway prefix, so that aliases of one model share a cache."""
    model_id: str = ""
    """The model's name as the request spells it."""
    region: str = ""
    """The region of a cloud's endpoint or inference profile."""
    family: str = ""
    known_model: bool = True
    """False when the model has only its family's rules."""
    matching: Matching = Matching.PREFIX
    no_cache_note: str = ""
    """Where the model has a cache on another route, these words follow "has no prompt cache"."""
    minimum: int = 0
    sure_minimum: int = 0
    """Sources disagree on whether a prefix between `minimum` and this size is cached."""
    step: int = 1
    best_effort: bool = False
    lifetimes: tuple[Lifetime, ...] = (Lifetime("5m", 300, "5 min"),)
    """Shortest first. With breakpoints, the second is the one that `Usage.write_long` counts."""
    default_lifetime: str = ""
    """The name of the lifetime that applies when a request asks for none. If it is empty, the shortest applies."""
    reads_renew: bool = True
    explicit_caches: bool = False
    """Whether Gemini's `cachedContents` work with this model."""
    reports_writes: bool = False
    """For prefix matching: what is newly stored counts as written, as on Kimi."""

    marker_keys: tuple[str, ...] = ()
    """The markers that count; edits write the first that the dialect has. Others are ignored."""
    converts_markers: bool = False
    """The gateway turns markers into the upstream's own, and drops their lifetime."""
    rejected_marker_keys: tuple[str, ...] = ()
    marks_tools: bool = True
    max_breakpoints: int = 4
    surplus_rejected: bool = True
    """Whether more breakpoints are a 400. Otherwise only the latest write."""
    longest_first: bool = False
    """Whether a long lifetime after a short one is a 400."""
    long_writes_reread: bool = False
    """Whether a long-lived write pays again for a prefix that only a short-lived entry holds."""
    automatic: bool | None = None
    """Top-level `cache_control` works (True), is a 400 (False) or is ignored (None)."""
    implicit: bool = False
    """The provider marks the latest eligible message, and looks back over message ends, not blocks."""
    places_own: bool = False
    """The gateway marks the system prompt and the second-to-last user message."""
    lookback: int = 20
    tool_runs_count_once: bool = False
    max_cached: int | None = None

    settings: Mapping[str, Section] = field(default_factory=dict)
    """The first section that each setting invalidates, by the names in `workbench.cache.settings`."""
    setting_defaults: Mapping[str, Json] = field(default_factory=dict)
    """Stating one of these equals leaving it out."""
    unsure_settings: tuple[str, ...] = ()
    """Those whose section is disputed or, if `settings` lacks them, unknown: a change makes a verdict uncertain."""
    harmless_fields: tuple[str, ...] = ()
    """The fields that are known to leave the prefix alone. A change of any other makes a verdict uncertain."""
    template_rewrites: tuple[Rewrite, ...] = ()
    stripped_block: str = ""
    """The provider removes a first system block of one line that starts with this text."""
    may_cache_unmarked: bool = False
    """Whether a provider that takes breakpoints also tries to cache a request that has none."""
    keep_alive: bool = False
    """Whether the body's `keep_alive` says how long the model, and with it the cache, stays loaded."""
    keeps_thinking: bool = True
    """False when a new user turn strips the earlier thinking blocks."""
    bound_thinking: Binding = Binding.NOBODY
    system_messages: bool | None = None
    """For Claude: whether `role: system` may stand among the messages. None where it is not known."""
    refuses: Mapping[str, RefusedWhen] = field(default_factory=dict)
    """What the model answers with a 400, by the names in `workbench.cache.refusals`."""
    reasons_by_default: bool = False
    """Whether the model reasons when a request sets neither an effort nor `thinking`."""

    tokenizer: str = "other"
    """The family in `resources/rules/tokens.toml` whose weights estimate this model's tokens."""
    tool_prompt: tuple[int, int] = (0, 0)
    """Hidden tokens that tools bring: with a free choice of tool, and with a forced one."""
    image: Mapping[str, float] = field(default_factory=dict)
    """The terms of the formula in `workbench.cache.media`."""
    price: Mapping[str, float] = field(default_factory=dict)
    """What overrides or completes genai-prices: see `workbench.cache.prices`."""

    unknowns: tuple[str, ...] = ()
    """Sentences on what the sources dispute or do not say."""
    sources: Mapping[str, Source] = field(default_factory=dict)
    """Where the value of each field comes from."""
    of_model: Callable[[str], "Rules"] = field(kw_only=True, repr=False)
    """Gives the rules of another model of this provider, from the same rule files."""
    served_by: Provider = field(kw_only=True, repr=False)

    @cached_property
    def self_hosted(self) -> bool:
        return any(each in SELF_HOSTED for each in (self.provider, *self.served_by.like))

    def lifetime(self, name: Json = None) -> Lifetime | None:
        """Returns the lifetime of that name, or the default lifetime if no name is given."""
        # Older editions of OpenAI's SDK spell `in_memory` with a hyphen.
        name = "in_memory" if name == "in-memory" else name
        wanted = name if name is not None else self.default_lifetime or self.lifetimes[0].name
        for lifetime in self.lifetimes:
            if lifetime.name == wanted:
                return lifetime
        return None
