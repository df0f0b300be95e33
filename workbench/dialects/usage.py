"""Reads every provider's usage figures into one convention."""

import re
from dataclasses import replace
from functools import cache, lru_cache

from workbench.core.tree import Json, JsonObject, get
from workbench.core.usage import SubCall, Usage
from workbench.dialects.fields import snake_case
from workbench.dialects.framework_usage import framework_usage, with_cache
from workbench.dialects.registry import reply_formats
from workbench.dialects.server_tools import reported_bill, tool_uses
from workbench.dialects.values import count_in, text_of

_STANDARD_TIERS = ("standard", "standard_only", "default", "auto", "on_demand", "unspecified")


def read_usage(response: Json) -> Usage | None:
    """Reads a reply, or its usage object alone. The names of the counts decide the convention, never the host."""
    if not isinstance(response, dict):
        return None
    formats = reply_formats()
    raw = next(
        (response[key] for key in _usage_keys() if isinstance(response.get(key), dict) and response[key]), response
    )
    fields = {snake_case(key): value for key, value in raw.items() if value is not None}
    if (counts := _counts(fields)) is None:
        return None
    if counts.read is None and (reused := count_in(response.get("timings"), "cache_n")) is not None:
        # llama.cpp reports what it reused beside the usage.
        counts = replace(counts, read=reused)
    tier, sub_calls = _tier(response, fields), []
    first, *others = next(filter(None, (replies.passes(fields) for replies in formats)), [fields])
    if first is not fields:
        counts = _counts(first) or counts
    for step in others:
        if usage := _counts(step):
            sub_calls.append(SubCall(replace(usage, tier=tier), text_of(step.get("model")) or None))
    return Usage(
        *(counts.input, counts.read, counts.write, counts.output, counts.write_long, counts.extra_input),
        tier=tier,
        raw=raw,
        tool_uses=tool_uses({**response, "usage": fields}),
        sub_calls=tuple(sub_calls),
        bill=reported_bill(raw),
    )


@cache
def _usage_keys() -> tuple[str, ...]:
    return tuple(dict.fromkeys(key for replies in reply_formats() for key in replies.usage_keys))


def _counts(fields: JsonObject) -> Usage | None:
    if usage := framework_usage(fields):
        return usage
    formats = reply_formats()
    # Anthropic is listed first and tried last, because other dialects use its names with another meaning.
    counts = next(filter(None, (replies.read_counts(fields) for replies in reversed(formats))), None)
    if counts is None:
        return None
    whole, read, write, output = counts
    if whole is not None and write and read and max(read, write) <= whole < read + write:
        # OpenRouter reports a Gemini cache that it has just made as both written and read.
        read = max(0, read - write)
    extra = sum(replies.extra_input(fields) or 0 for replies in formats)
    long_writes = next((found for replies in formats if (found := replies.long_writes(fields)) is not None), None)
    return Usage(with_cache(whole, read, write), read, write, output, long_writes, extra)


def _tier(response: JsonObject, fields: JsonObject) -> str | None:
    named = fields.get("service_tier") or fields.get("traffic_type") or response.get("service_tier")
    return tier_name(named or get(response, ("serviceTier", "type")))


def tier_name(named: Json) -> str | None:
    """Returns one spelling for each service tier: Vertex's `ON_DEMAND_FLEX` is `flex`."""
    return _tier_spelled(named) if isinstance(named, str) else None


@lru_cache(maxsize=64)
def _tier_spelled(named: str) -> str:
    name = re.sub(r"^(service_tier|traffic_type|on_demand)_", "", named.lower())
    return "default" if name in _STANDARD_TIERS else name
