"""Reads and writes the plain log format, which capture and the probe history also use."""

import json
from dataclasses import replace
from datetime import datetime

from workbench.core.call import Call, Interruption
from workbench.core.request import Request
from workbench.core.tree import JsonObject, get
from workbench.core.usage import Usage
from workbench.dialects.registry import body_keys, caching_headers
from workbench.dialects.reply import read_reply
from workbench.dialects.secrets import public_request
from workbench.dialects.usage import read_usage
from workbench.files.json_text import without_none
from workbench.files.logs.collector import UNKNOWN_COUNTS
from workbench.files.logs.failures import outcome_of
from workbench.files.logs.reader import Reader
from workbench.files.logs.values import count_at, holds_counts, number_at, reply_of, text_at, time_at
from workbench.files.requests import public_url
from workbench.traffic.context import CallContext

_KEYS = frozenset(
    {
        "url",
        "time",
        "status",
        "headers",
        "cached_content",
        "scope",
        "provider",
        "first_token",
        "simulated",
        "incomplete",
    }
)
_TIMES = (
    *("time", "timestamp", "ts", "@timestamp", "start_time", "startTime", "started_at", "startedAt"),
    *("created_at", "createdAt", "datetime", "date", "logged_at", "created", "createTime"),
    *("response.created", "response.created_at", "response.createTime", "response.timestamp"),
)
_MODELS = (
    "model",
    "model_name",
    "modelId",
    "model_id",
    "response_metadata.model_name",
    "response_metadata.model",
    "response.modelId",
)
_COUNTS = ("input", "read", "write", "output", "write_long", "extra_input")


class PlainReader(Reader):
    label = "Plain log"

    def claims(self, record: JsonObject) -> bool:
        if "request" in record or "response" in record or "observed" in record or record.keys() <= _KEYS:
            return True
        return _is_body(record) or read_usage(record) is not None

    def read(self, record: JsonObject) -> None:
        if "request" not in record and "response" not in record and _is_body(record):
            if holds_counts(record):
                self.calls.report_problem(UNKNOWN_COUNTS)
            self.calls.add(Call(self.calls.request(record), time=time_at(record, *_TIMES)))
            return
        reply = reply_of(record["response"]) if "response" in record else read_reply(record)
        scope, observed = record.get("scope"), reply.usage or _own_usage(record) or read_usage(record)
        if observed and isinstance(uses := record.get("tool_uses"), dict):
            observed = replace(observed, tool_uses={name: n for name in uses if (n := count_at(uses, name))})
        error = reply.error if record.get("response") else read_reply({"error": record.get("error")}).error
        status, incomplete = outcome_of(count_at(record, "status"), replace(reply, usage=observed, error=error))
        call = Call(
            request=self._request(record),
            observed=observed,
            time=self._time(record),
            status=status,
            scope="" if scope is None else str(scope),
            model=reply.model or text_at(record, *_MODELS),
            provider=text_at(record, "provider") or None,
            response_id=reply.id,
            first_token=number_at(record, "first_token"),
            incomplete=next((each for each in Interruption if each == record.get("incomplete")), incomplete),
            account=text_at(record, "account"),
            upstream=reply.upstream if "response" in record and reply.upstream else text_at(record, "upstream"),
            miss_reason=reply.miss_reason or text_at(record, "miss_reason"),
        )
        if call.observed is None and any(get(record, ("response", key)) for key in ("usage", "usageMetadata")):
            self.calls.report_problem("the reply's usage has no count that is known here, as a number")
        else:
            self.calls.check_counts({**record, "request": None}, observed)
        context = CallContext(
            conversation=text_at(record, "conversation"),
            session=text_at(record, "session"),
            simulated=record.get("simulated") is True,
        )
        self.calls.add(call, context, text_at(record, "url"))

    def _request(self, record: JsonObject) -> Request | None:
        headers, held = record.get("headers"), record.get("cached_content")
        pairs = headers.items() if isinstance(headers, dict) else ()
        request = self.calls.request(record.get("request"), text_at(record, "url"), pairs, held)
        return replace(request, model=model) if request and (model := text_at(record, "model")) else request

    def _time(self, record: JsonObject) -> datetime | None:
        time = time_at(record, *_TIMES)
        if time is None and record.get("time", record.get("timestamp")) is not None:
            message = "the time is not ISO 8601 (2026-12-31T09:00:00Z), so the call is read without it"
            self.calls.report_problem(message, left_out=False)
        return time


def call_line(call: Call, simulated: bool = False, url: str | None = None) -> str:
    """Returns a call as one line, with its line end. It is ASCII, so that even lone surrogates survive.

    `url` is for a call that has no request.
    """
    request, usage = call.request and public_request(call.request), call.observed
    response = {"id": call.response_id, "model": call.model, "service_tier": usage.tier if usage else None}
    reported = {"usage": usage.raw, "service_tier": usage.tier} if usage else {}
    reread = read_usage(reported)
    native = usage and reread and replace(reread, tool_uses=usage.tool_uses) == usage
    line = {
        "time": call.time.isoformat() if call.time else None,
        "url": public_url(request.url) if request and request.url else url,
        "provider": (request.provider if request else None) or call.provider,
        "scope": call.scope or None,
        "account": call.account or None,
        "upstream": call.upstream or None,
        "miss_reason": call.miss_reason or None,
        "status": call.status,
        "incomplete": call.incomplete,
        "simulated": simulated or None,
        "first_token": call.first_token,
        "headers": (caching_headers(request.headers.items()) or None) if request else None,
        "cached_content": request.cached_content if request else None,
        "model": request.model if request else None,
        "request": request.body if request else None,
        "response": without_none(response | reported if native else response) or None,
        "observed": without_none({key: getattr(usage, key) for key in _COUNTS}) if usage and not native else None,
        "tool_uses": dict(usage.tool_uses) if usage and usage.tool_uses else None,
    }
    return json.dumps(without_none(line), separators=(",", ":")) + "\n"


def _is_body(record: JsonObject) -> bool:
    """Says whether a record is a bare request body.

    The keys alone cannot tell: a Responses reply repeats `instructions`, and `input` is also the name of a count.
    """
    return (
        "usage" not in record
        and "usage_metadata" not in record
        and any(isinstance(record.get(key), str | list | dict) for key in body_keys())
    )


def _own_usage(record: JsonObject) -> Usage | None:
    """Reads counts in this product's convention, for a call whose native usage was not kept."""
    if not isinstance(record.get("observed"), dict):
        return None
    whole, read, write, output, write_long, extra = (count_at(record["observed"], key) for key in _COUNTS)
    return Usage(whole, read, write, output, write_long, extra or 0, text_at(record, "response.service_tier") or None)
