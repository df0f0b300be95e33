"""Reads LiteLLM's standard logging payload and its spend logs, which hold a request before its translation."""

from datetime import UTC

from workbench.core.call import Call
from workbench.core.request import Request
from workbench.core.tree import JsonObject, get
from workbench.dialects.usage import read_usage
from workbench.files.logs.reader import Reader
from workbench.files.logs.values import (
    count_at,
    damaged_count,
    holds_counts,
    objects_at,
    parsed,
    provider_named,
    text_at,
    time_at,
)
from workbench.files.requests import public_url
from workbench.traffic.context import CallContext

_MODEL_CALLS = ("completion", "responses", "messages", "generate_content", "pass_through")
# These kinds of call have no prompt that could be cached.
_OTHER_CALLS = (
    *("embed", "image", "video", "speech", "transcription", "moderation", "rerank", "ocr", "search"),
    *("mcp", "vector_store", "file", "fine_tuning"),
)
# Only these are kept, because the parameters also hold keys and headers.
_PARAMETERS = frozenset(
    {
        *("system", "instructions", "tools", "tool_choice", "parallel_tool_calls", "response_format", "text"),
        *("thinking", "reasoning", "reasoning_effort", "output_config", "verbosity", "service_tier"),
        *("max_tokens", "max_completion_tokens", "max_output_tokens", "previous_response_id"),
        *("cache_control", "prompt_cache_key", "prompt_cache_options", "prompt_cache_retention"),
    }
)
_USAGE_PATHS = (("metadata", "usage_object"), ("hidden_params", "usage_object"), ("response",))
# A row of the spend logs holds these as JSON text.
_NESTED = ("metadata", "response", "messages", "proxy_server_request")
_REDACTED = "redacted-by-litellm"
_CUT = "litellm_truncated"
_FAILED = 500


class LiteLlmReader(Reader):
    label = "LiteLLM"
    limits = "LiteLLM logs a request before translating it. Answers from its own response cache are left out."

    def claims(self, record: JsonObject) -> bool:
        return "call_type" in record and "startTime" in record

    def read(self, record: JsonObject) -> None:
        kind = text_at(record, "call_type").lower() or "completion"
        is_model_call = any(name in kind for name in _MODEL_CALLS)
        is_other_call = not is_model_call and any(name in kind for name in _OTHER_CALLS)
        if is_other_call or str(record.get("cache_hit")).lower() == "true":
            return
        record = {**record, **{key: parsed(record.get(key)) for key in _NESTED}}
        if not is_model_call:
            if holds_counts(record) or damaged_count(record):
                self.calls.report_problem(f"its call_type, {kind[:60]}, is not known here, so the totals leave it out")
            return
        provider, failed = text_at(record, "custom_llm_provider"), record.get("status") == "failure"
        model = text_at(record, "model").removeprefix(f"{provider}/")
        # Older spend logs keep the cache's counts apart from the others.
        more = get(record, ("metadata", "additional_usage_values"))
        counts = {key: count_at(record, key) for key in ("prompt_tokens", "completion_tokens")}
        holders = [
            *(get(record, path) for path in _USAGE_PATHS),
            {**more, **counts} if isinstance(more, dict) else counts,
        ]
        usages = [usage for usage in map(read_usage, holders) if usage and usage.input]
        usage = next((each for each in usages if each.read is not None), usages[0] if usages else None)
        self.calls.check_counts({key: record.get(key) for key in (*counts, "metadata")}, usage)
        start, answered, end = (
            time_at(record, key, zone=UTC) for key in ("startTime", "completionStartTime", "endTime")
        )
        call = Call(
            request=self._request(record, model, kind),
            observed=usage,
            time=start,
            status=(
                count_at(record, "error_information.error_code", "metadata.error_information.error_code") or _FAILED
            )
            if failed
            else None,
            # Each deployment behind the proxy has a cache of its own.
            scope=_host(text_at(record, "api_base")),
            model=model,
            provider=provider_named(provider),
            response_id=text_at(record, "id", "request_id"),
            first_token=(answered - start).total_seconds() if start and answered and start < answered != end else None,
        )
        context = CallContext(session=text_at(record, "session_id"), before_translation=True)
        self.calls.put((self, call.response_id or object(), call.time), call, context)

    def _request(self, record: JsonObject, model: str, kind: str) -> Request | None:
        parameters = record.get("model_parameters") or record.get("proxy_server_request")
        messages = (
            objects_at(record, "messages") or objects_at(parameters, "messages") or objects_at(parameters, "input")
        )
        if not messages or any(
            message.get("content") == _REDACTED or _CUT in str(message.get("content")) for message in messages
        ):
            return None
        given = parameters.items() if isinstance(parameters, dict) else ()
        body = {"model": model, **{key: value for key, value in given if key in _PARAMETERS}}
        return self.calls.request(body | {"input" if "responses" in kind else "messages": messages})


def _host(url: str) -> str:
    return (public_url(url) or "").partition("://")[2].partition("/")[0] if url else ""
