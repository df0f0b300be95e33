"""The words for what the simulator, its policies and the token counter say."""

from workbench.cache.policies import CacheReason
from workbench.cache.prompt import CacheDoubt
from workbench.cache.providers import host_of
from workbench.cache.tokens import CountCaveat
from workbench.report.sentences import Sentences

_INTACT = "nothing changed up to {path:part}, where the cached text ends, but the later call"
_SETTINGS = {
    "image_count": "the number of images",
    "forced_tool_choice": "a forced tool_choice",
    "image_compression": "image.context_compression",
    "upstream": "the gateway's choice of upstream",
}
_SERVER_STATE = {
    "previous_response_id": "previous_response_id, and the earlier response's history",
    "conversation": "conversation, and the conversation's history",
    "prompt": "prompt, and the stored prompt",
    "container": "container, and the container's state",
    "thread": "a thread, and the thread's history",
    "item_reference": "an item_reference, and the stored item",
}


def _server_state(key: str) -> str:
    named = _SERVER_STATE.get(key, f"{key}, and the part of the prompt that it stands for")
    return f"The request names {named} is held by the provider, so it cannot be counted."


def _unknown_host(url: str | None, family: str) -> str:
    named = f"{host_of(url)} is not a known host" if host_of(url) else "The request names no known host"
    return (
        f"{named}, so no provider's prices apply, and its cache is assumed to follow the rules of {family}. "
        "Choose its provider, or add it to your own rules."
    )


SENTENCES: Sentences = {
    CacheDoubt.NEAR_MINIMUM: (
        "The text to cache is {size:estimate} tokens and the minimum is {minimum:,}. The real count may differ."
    ),
    CacheDoubt.DISPUTED_MINIMUM: (
        "Sources put the minimum between {low:,} and {high:,} tokens, and this is {size:estimate}."
    ),
    CacheDoubt.DISPUTED_LOOKBACK: (
        "The cached text ends just further back than the provider says that it looks. Some users report a hit."
    ),
    CacheDoubt.UNDOCUMENTED_SETTING: lambda name: (
        f"No source says whether a change of {_SETTINGS.get(name, name)} keeps the cache."
    ),
    CacheDoubt.SYSTEM_MESSAGE_MOVED: (
        "The chat template may move the new system message ({path:part}) to the front, which loses the cached history."
    ),
    CacheDoubt.THINKING_DROPPED: (
        "After a new question the chat template may drop the earlier thinking, and miss from {path:part} on."
    ),
    CacheDoubt.UNKNOWN_HOST: _unknown_host,
    CacheDoubt.MAY_CACHE_UNMARKED: "This provider may cache a request with no breakpoint, but does not promise to.",
    CacheDoubt.SERVER_STATE: _server_state,
    CacheDoubt.UNKNOWN_EXPLICIT_CACHE: "The request names a cachedContent whose size and expiry are not in the body.",
    CountCaveat.NO_VOCABULARY: "Tokens were counted without the tokenizer's vocabulary, so the counts are rougher.",
    CountCaveat.UNCHECKED_LANGUAGE: "Token counts are rougher for this model in this language.",
    CountCaveat.GUESSED_MEDIA: "The tokens of files, and of images that the body only links to, are rough guesses.",
    CountCaveat.VENICE_PROMPT: "Venice adds a system prompt of its own, which is not counted.",
    CountCaveat.BUILT_IN_TOOLS: "The provider's built-in tools bring hidden text and results, which are not counted.",
    CountCaveat.MEASURED: "Token counts are corrected by the provider's own count.",
    # These follow a subject, such as "B" or "the request".
    CacheReason.NO_CACHE: "is for {model}, which has no prompt cache {note}",
    CacheReason.SWITCHED_OFF: "switches caching off",
    CacheReason.UNLOADS: "sets keep_alive to 0, which unloads the model and its cache after the reply",
    CacheReason.EXPLICIT_MODE: "is in explicit mode and has no breakpoint",
    CacheReason.ONLY_IGNORED_MARKERS: "has only breakpoints that this provider ignores",
    CacheReason.NO_BREAKPOINT: "has no breakpoint",
    # These follow the mention of a new question.
    CacheReason.SHARED_TEXT_TOO_SHORT: "the text before it is too short to cache",
    CacheReason.STORED_ONLY_WHOLE: "this provider stored the earlier call only as a whole",
    CacheReason.SHARED_TEXT_UNMARKED: "the fixed text before it has no breakpoint",
    # These are whole clauses.
    CacheReason.NOT_LOOKED_FOR: "nothing changed, but the later call has no breakpoint that finds the cached text",
    CacheReason.NO_LATER_BREAKPOINT: _INTACT + " has no breakpoint there or after it",
    CacheReason.NOT_AT_MESSAGE_END: _INTACT + " looks only at its breakpoints and at the ends of its latest messages",
    CacheReason.BEYOND_LOOKBACK: (
        _INTACT
        + "'s next breakpoint is {distance:plural block} further on, and the provider looks back only {lookback}"
    ),
    # These follow the name of a breakpoint.
    CacheReason.UNKNOWN_MARKER: "ignored by this model",
    CacheReason.SURPLUS_MARKER: "ignored: only the last {slots} breakpoints count",
}
