"""Reads OpenTelemetry's GenAI spans, from OTLP JSON or as the Python and JavaScript SDKs print them."""

from dataclasses import replace
from datetime import datetime

from workbench.core.call import Call
from workbench.core.request import Request
from workbench.core.tree import Json, JsonObject
from workbench.core.usage import Usage
from workbench.dialects.framework_usage import with_cache
from workbench.dialects.usage import read_usage
from workbench.files.logs.rebuilt import rebuilt_body
from workbench.files.logs.spans import SpanReader
from workbench.files.logs.values import (
    count_at,
    is_plain_call,
    objects_at,
    parse_time,
    parsed,
    provider_named,
    text_at,
    time_at,
    value_at,
)
from workbench.traffic.context import CallContext

_INPUT = (
    *("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
    *("ai.usage.inputTokens", "ai.usage.promptTokens"),
)
_OUTPUT = (
    *("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"),
    *("ai.usage.outputTokens", "ai.usage.completionTokens"),
)
_READ = (
    *("gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens"),
    *(
        "gen_ai.usage.input_tokens.cached",
        "gen_ai.usage.cached_tokens",
        "gen_ai.usage.input_cached_tokens",
        "llm.token_count.prompt_details.cache_read",
    ),
    *("gen_ai.usage.details.cache_read_tokens", "gen_ai.usage.details.cache_read_input_tokens"),
    *("gen_ai.usage.details.cached_tokens", "ai.usage.inputTokenDetails.cacheReadTokens", "ai.usage.cachedInputTokens"),
)
_WRITE = (
    *("gen_ai.usage.cache_write.input_tokens", "gen_ai.usage.cache_creation.input_tokens"),
    *("gen_ai.usage.cache_creation_input_tokens", "gen_ai.usage.cache_write_input_tokens"),
    *("gen_ai.usage.input_tokens.cache_write", "llm.token_count.prompt_details.cache_write"),
    *("gen_ai.usage.details.cache_write_tokens", "gen_ai.usage.details.cache_creation_input_tokens"),
    "ai.usage.inputTokenDetails.cacheWriteTokens",
)
_WRITE_LONG = "gen_ai.usage.details.ephemeral_1h_input_tokens"
_MODEL = ("gen_ai.response.model", "gen_ai.request.model", "llm.model_name", "ai.response.model", "ai.model.id")
_PROVIDER = ("gen_ai.provider.name", "gen_ai.system", "llm.provider", "ai.model.provider")
_WRAPPING_OPERATIONS = ("invoke_agent", "ai.generateText", "ai.streamText", "ai.generateObject", "ai.streamObject")
_TRACE_ID = ("traceId", "trace_id", "context.trace_id", "spanContext.traceId", "_spanContext.traceId")
_SPAN_ID = ("spanId", "span_id", "context.span_id", "spanContext.spanId", "_spanContext.spanId", "id")
_PARENT_ID = ("parentSpanId", "parent_span_id", "parent_id", "parentId", "parent.span_id", "parentSpanContext.spanId")
_START = ("startTimeUnixNano", "start_time_unix_nano", "start_time", "start_timestamp", "startTime", "timestamp")


class OpenTelemetryReader(SpanReader):
    label = "OpenTelemetry"
    limits = "Spans hold no request as it was sent, so a miss is traced to a byte only if they record the messages."

    def claims(self, record: JsonObject) -> bool:
        has_span = ("attributes" in record or "startTimeUnixNano" in record) and not is_plain_call(record)
        return has_span and bool(_id(record, _SPAN_ID) or not record.keys().isdisjoint(_START))

    def read(self, record: JsonObject) -> None:
        values = _attributes(record)
        usage, model = self._usage(values), text_at(values, *_MODEL)
        request = self._request(values, model, usage) if usage else None
        call = Call(
            request,
            usage,
            _start(record),
            model=model,
            provider=provider_named(text_at(values, *_PROVIDER)),
            response_id=text_at(values, "gen_ai.response.id", "ai.response.id"),
        )
        trace, named = _id(record, _TRACE_ID), text_at(values, "gen_ai.conversation.id")
        # Calls that show their prompts can be compared within a run, even if no conversation is named.
        conversation = named or (trace if request else "")
        agent = text_at(values, "gen_ai.agent.name")
        context = CallContext(
            conversation=f"{conversation}/{agent}" if conversation and agent else conversation,
            rebuilt=request is not None,
            session=text_at(values, "session.id") or named,
        )
        wraps = text_at(values, "ai.operationId", "gen_ai.operation.name") in _WRAPPING_OPERATIONS
        self.add_span(trace, _id(record, _SPAN_ID), _id(record, _PARENT_ID), call, context, wraps)

    def _usage(self, values: JsonObject) -> Usage | None:
        kind = text_at(values, "gen_ai.operation.name", "openinference.span.kind", "ai.operationId", "llm.request.type")
        if "embed" in kind.lower():
            return None
        # The Vercel AI SDK passes Claude's own usage on, and its older versions count the cache nowhere else.
        native = read_usage(value_at(parsed(values.get("ai.response.providerMetadata")), "anthropic.usage"))
        if native and text_at(values, "ai.operationId") not in _WRAPPING_OPERATIONS:
            return replace(native, output=count_at(values, *_OUTPUT) or native.output)
        whole, read, write, output = (count_at(values, *names) for names in (_INPUT, _READ, _WRITE, _OUTPUT))
        usage = Usage(with_cache(whole, read, write), read, write, output, count_at(values, _WRITE_LONG))
        # An agent's span adds up the calls inside it under this name.
        own = {key: value for key, value in values.items() if "aggregated_usage" not in key}
        if whole is not None:
            self.calls.check_counts({key: own[key] for key in own if "usage" in key or "token" in key}, usage)
            return usage
        # JavaScript writes NaN as null.
        self.calls.check_counts(own | {key: own[key] or "NaN" for key in _INPUT if key in own}, None)
        return usage if output else None

    def _request(self, values: JsonObject, model: str, usage: Usage) -> Request | None:
        def listed(name: str) -> list[JsonObject]:
            return objects_at({name: parsed(value_at(values, name))}, name)

        messages = listed("gen_ai.input.messages")
        leading = next((position for position, each in enumerate(messages) if each.get("role") != "system"), 0)
        parts = [
            *listed("gen_ai.system_instructions"),
            *(part for each in messages[:leading] for part in objects_at(each, "parts")),
        ]
        turns = [turn for message in messages[leading:] for turn in _turns(message)]
        # With content turned off, a span keeps the messages' shape and none of their text.
        if not any(text_at(part, "text") for turn in turns for part in objects_at(turn, "content")):
            return None
        retention = "long" if usage.write_long else "short" if usage.read or usage.write else "none"
        system = [text_at(part, "content") for part in parts]
        return self.calls.request(rebuilt_body(model, system, turns, retention, listed("gen_ai.tool.definitions")))


def _turns(message: JsonObject) -> list[JsonObject]:
    """Puts a message into the shape that `rebuilt_body` takes, in which a tool's result is a message of its own."""
    results, content = [], []
    for part in objects_at(message, "parts"):
        if part.get("type") == "tool_call_response":
            text = str(part.get("result", part.get("response", "")))
            results.append({"role": "toolResult", "toolCallId": part.get("id"), "content": text})
        elif part.get("type") == "tool_call":
            content.append({**part, "type": "toolCall", "arguments": parsed(part.get("arguments"))})
        elif part.get("type") == "text":
            content.append({"type": "text", "text": part.get("content")})
    return [*results, {"role": message.get("role"), "content": content}] if content else results


def _id(span: JsonObject, names: tuple[str, ...]) -> str:
    """Some SDKs write an id as a number."""
    return next((str(value) for name in names if (value := value_at(span, name))), "")


def _start(span: JsonObject) -> datetime | None:
    """JavaScript writes a time as a pair of seconds and nanoseconds."""
    match span.get("startTime"):
        case [int(seconds), int(nanoseconds)]:
            return parse_time(seconds * 10**9 + nanoseconds)
    return time_at(span, *_START)


def _attributes(span: JsonObject) -> JsonObject:
    plain: Json = parsed(span.get("attributes"))
    if isinstance(plain, dict):
        return plain
    typed = {text_at(each, "key"): each.get("value") for each in objects_at(span, "attributes")}
    return {key: next(iter(value.values()), None) if isinstance(value, dict) else value for key, value in typed.items()}
