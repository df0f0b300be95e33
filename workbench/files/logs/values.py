"""Reads single values as logs write them. A value of the wrong type counts as absent.

A field's name is a key, or a path of keys with dots between them. Of several names, the first that has a value is used:
`text_at(record, "modelId", "model.id")`.
"""

import json
import re
from datetime import UTC, datetime, tzinfo

from workbench.core.tree import Json, JsonObject, get
from workbench.core.usage import Usage
from workbench.dialects.reply import Reply, read_reply, read_reply_text

# Seconds reach this only in the year 5138, so anything larger is in milliseconds or a finer unit.
_LARGEST_SECONDS = 1e11
_YEARS = range(1971, 9999)
_LARGEST_COUNT = 10**15
_TOKEN_COUNT = re.compile(r"(?!max)\w*(input|prompt|cached?|read)_?token(s|_?count)", re.IGNORECASE)
# These are the names of the counts in a usage, such as `gen_ai.usage.output_tokens` and `promptTokenCount`.
_COUNT_NAME = re.compile(
    r"(?!.*max)(?=.*(input|output|prompt|completion|cache|candidates)).*(tokens|token_?count)(\..+)?|(in|out)put_(cache|reasoning)\w*",
    re.IGNORECASE,
)
# Agents have these shorter names, under which other logs keep text.
_SHORT_COUNT_NAMES = ("input", "output", "prompt", "candidates", "cached", "cacheRead", "cacheWrite", "read", "write")
# What a model or a tool wrote may have any key.
_CONTENT_KEYS = frozenset({"content", "contents", "tools", "input", "output", "arguments", "state"})
_DEEPEST_USAGE = 8
# Logs and gateways have these names of their own for providers.
_PROVIDER_ALIASES = {
    "alibaba": ("dashscope",),
    "azure": ("azure.ai.openai",),
    "bedrock": ("amazon-bedrock", "aws.bedrock", "bedrock_converse"),
    "gemini": ("gcp.gemini", "google", "google-gla"),
    "kimi": ("moonshot",),
    "openai": ("openai.chat", "openai.responses"),
    "anthropic": ("anthropic.messages",),
    "fireworks": ("fireworks_ai",),
    "mistral": ("mistral_ai",),
    "ollama": ("ollama_chat",),
    "together": ("together_ai",),
    "vllm": ("hosted_vllm",),
    "vertex": ("anthropic-vertex", "gcp.vertex_ai", "google-vertex", "vertex_ai", "vertex_ai_beta"),
    "xai": ("x_ai",),
}


def value_at(root: Json, name: str) -> Json:
    if not isinstance(root, dict):
        return None
    return root.get(name) if "." not in name or name in root else get(root, tuple(name.split(".")))


def text_at(root: Json, *names: str) -> str:
    for name in names:
        if (value := value_at(root, name)) and isinstance(value, str):
            return value
    return ""


def count_at(root: Json, *names: str) -> int | None:
    for name in names:
        value = value_at(root, name)
        if isinstance(value, str) and value.isdecimal() and len(value) < 20:
            value = int(value)
        if type(value) in (int, float) and 0 <= value < _LARGEST_COUNT:
            return int(value)
    return None


def number_at(root: Json, name: str) -> float | None:
    value = value_at(root, name)
    return float(value) if type(value) in (int, float) and 0 <= value < _LARGEST_COUNT else None


def objects_at(root: Json, name: str) -> list[JsonObject]:
    values = value_at(root, name)
    return [value for value in values if isinstance(value, dict)] if isinstance(values, list) else []


def time_at(root: Json, *names: str, zone: tzinfo | None = None) -> datetime | None:
    for name in names:
        if (value := value_at(root, name)) and (time := parse_time(value, zone)):
            return time
    return None


def holds_counts(value: Json, depth: int = _DEEPEST_USAGE) -> bool:
    """Says whether a record seems to count tokens. If no reader understands such a record, the totals lack it."""
    if isinstance(value, list):
        # The ends of a list stand for the whole, because a conversation may be very long.
        return depth > 0 and any(holds_counts(each, depth - 1) for each in (*value[:4], *value[4:][-4:]))
    if not isinstance(value, dict):
        return False
    # OTLP writes each attribute as a key beside its value.
    if "value" in value and _TOKEN_COUNT.fullmatch(text_at(value, "key").replace(".", "_")):
        return True
    for key, held in value.items():
        if _TOKEN_COUNT.fullmatch(key.replace(".", "_")) and count_at(value, key):
            return True
        if key in ("usage", "tokens") and isinstance(held, dict) and any(count_at(held, name) for name in held):
            return True
        if depth and key not in _CONTENT_KEYS and holds_counts(held, depth - 1):
            return True
    return False


def damaged_count(counts: Json, depth: int = _DEEPEST_USAGE) -> str:
    """Returns the name of a count that has a value but not a usable one, such as NaN or -1, or else ""."""
    for key, value in counts.items() if isinstance(counts, dict) else ():
        if type(value) is int and 0 <= value < _LARGEST_COUNT:
            continue
        if isinstance(value, dict):
            if depth and key not in _CONTENT_KEYS and (name := damaged_count(value, depth - 1)):
                return name
        elif value and not isinstance(value, list) and count_at(counts, key) is None:
            is_text = isinstance(value, str) and value not in ("NaN", "Infinity")
            if _COUNT_NAME.fullmatch(key) or (key in _SHORT_COUNT_NAMES and not is_text):
                return str(key)
    return ""


def is_plain_call(record: JsonObject) -> bool:
    """People add keys of their own to a plain log, so a format that is known by a common key must ask this too."""
    return not record.keys().isdisjoint(("request", "response", "usage", "observed"))


def names_cache_count(counts: Json) -> bool:
    """Says whether some key that speaks of reading a cache has a count above zero."""
    return isinstance(counts, dict) and any(
        names_cache_count(value) or (re.search("cached|cache.?(read|hit)", key.lower()) and count_at(counts, key))
        for key, value in counts.items()
    )


def provider_named(name: str) -> str:
    return next((provider for provider, aliases in _PROVIDER_ALIASES.items() if name in aliases), name)


def parse_time(value: Json, zone: tzinfo | None = None) -> datetime | None:
    """Reads ISO 8601, or a count of seconds or finer units since 1970. A time with no zone is in `zone`, or local."""
    try:
        if isinstance(value, str) and ("-" in value or not re.fullmatch(r"\d{9,20}(\.\d+)?", value)):
            time = datetime.fromisoformat(value.strip().removesuffix(" UTC") + ("Z" if value.endswith(" UTC") else ""))
        elif type(value) in (int, float, str):
            units = (float(value) / 1000**power for power in range(4))
            time = datetime.fromtimestamp(next((each for each in units if each < _LARGEST_SECONDS), 0), UTC)
        else:
            return None
        if time.year not in _YEARS:
            return None
        return time if time.tzinfo else time.replace(tzinfo=zone) if zone else time.astimezone()
    except (ValueError, OverflowError, OSError):
        return None


def parsed(value: Json) -> Json:
    """Parses a string of JSON, which is how many logs hold a body. Any other value comes back as it is."""
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        return value


def reply_of(response: Json) -> Reply:
    """Reads from a reply, the list of its stream's events, or the text of either."""
    return read_reply_text(response) if isinstance(response, str) else read_reply(response)


def usage_beside_cache(root: Json, *names: str) -> Usage | None:
    """Reads the input, read, write and output counts of a log whose input leaves out what was read and written."""
    uncached, read, write, output = (count_at(root, name) for name in names)
    if uncached is None and read is None and write is None:
        return None
    return Usage(None if uncached is None else uncached + (read or 0) + (write or 0), read, write, output)
