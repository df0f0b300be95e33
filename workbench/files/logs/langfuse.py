"""Reads Langfuse's observations, from a downloaded trace, its API or an export."""

from datetime import UTC

from workbench.core.call import Call
from workbench.core.tree import JsonObject
from workbench.core.usage import Usage
from workbench.dialects.values import total
from workbench.files.logs.spans import SpanReader
from workbench.files.logs.values import count_at, parsed, text_at, time_at
from workbench.traffic.context import CallContext

_DETAILS = ("usageDetails", "usage_details", "usage")
# Each integration has its own names for the kinds of token.
_INPUT = ("input", "input_tokens", "prompt_tokens", "promptTokens", "prompt_token_count")
_OUTPUT = ("output", "output_tokens", "completion_tokens", "completionTokens", "candidates_token_count")
_READ = (
    *("input_cached_tokens", "input_cache_read", "cache_read_input_tokens", "input_cached", "cached_tokens"),
    *("cached_content_token_count", "cache_read_tokens", "cache_read.input_tokens"),
)
_WRITE = ("input_cache_creation", "cache_creation_input_tokens", "input_cache_write", "cache_write_tokens")
_WRITE_SHORT = ("input_cache_creation_5m", "input_ephemeral_5m_input_tokens")
_WRITE_LONG = ("input_cache_creation_1h", "input_ephemeral_1h_input_tokens")
_AUDIO = ("input_audio_tokens", "input_audio")
_REASONING = ("output_reasoning_tokens", "output_reasoning", "reasoning_tokens", "thoughts_token_count")


class LangfuseReader(SpanReader):
    label = "Langfuse"
    limits = "Langfuse keeps no request as it was sent, so its calls have totals and no causes."

    def claims(self, record: JsonObject) -> bool:
        placed = ("traceId" in record or "trace_id" in record) and text_at(record, "type").isupper()
        return placed or (text_at(record, "type").upper() == "GENERATION" and not record.keys().isdisjoint(_DETAILS))

    def read(self, record: JsonObject) -> None:
        details = next((each for name in _DETAILS if (each := parsed(record.get(name))) and isinstance(each, dict)), {})
        usage = None if record.get("type") == "EMBEDDING" else _usage(details or record)
        if record.get("type") != "EMBEDDING" and (details or record.get("type") == "GENERATION"):
            self.calls.check_counts({"usage": details} if details else record, usage)
        model = text_at(record, "model", "providedModelName", "provided_model_name")
        call = Call(
            observed=None if "embed" in model else usage,
            time=time_at(record, "startTime", "start_time", zone=UTC),
            model=model,
        )
        trace = text_at(record, "traceId", "trace_id")
        parent = text_at(record, "parentObservationId", "parent_observation_id")
        context = CallContext(session=text_at(record, "sessionId", "session_id") or trace)
        self.add_span(trace, text_at(record, "id"), parent, call, context)


def _usage(details: JsonObject) -> Usage | None:
    """Langfuse counts each token under one name. Where an integration does not, its total gives that away."""
    plain, output, read = (count_at(details, *names) for names in (_INPUT, _OUTPUT, _READ))
    long, reasoning = count_at(details, *_WRITE_LONG), count_at(details, *_REASONING)
    write = total(count_at(details, *_WRITE_SHORT) or 0, long) or count_at(details, *_WRITE)
    stated = count_at(details, "total", "total_tokens", "totalTokens", "total_token_count")
    cached = (read or 0) + (write or 0)
    if plain is None or not plain + cached:
        return None
    inclusive = cached <= plain and stated in (total(plain, output), total(plain, output, reasoning))
    whole = plain if inclusive else plain + cached + (count_at(details, *_AUDIO) or 0)
    return Usage(whole, read, write, output if stated == total(whole, output) else total(output, reasoning), long)
