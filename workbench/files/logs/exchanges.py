"""Reads logs of HTTP exchanges: HAR files, claude-trace and claude-tap. Whatever is not a model call is passed over."""

import base64
import re
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from workbench.core.call import Call
from workbench.core.text import utf8
from workbench.core.tree import Json, JsonObject
from workbench.dialects.events import AwsEvents
from workbench.dialects.reply import Reply, read_reply
from workbench.files.logs.accounts import account_of
from workbench.files.logs.collector import CallCollector
from workbench.files.logs.compression import decompressed
from workbench.files.logs.failures import outcome_of
from workbench.files.logs.reader import Reader
from workbench.files.logs.values import count_at, number_at, objects_at, parsed, reply_of, text_at, time_at, value_at

_MODEL_CALL = re.compile(
    r"(/messages|/chat/completions|/responses|/converse(-stream)?|/invoke(-with-response-stream)?"
    r"|generateContent|rawPredict)/?$",
    re.IGNORECASE,
)
_LAST_EVENTS = ("response.completed", "response.incomplete")


class _LoggedExchange(NamedTuple):
    url: str
    body: Json
    reply: Reply
    status: int | None
    time: datetime | None
    first_token: float | None = None
    has_reply_text: bool = False


class HarReader(Reader):
    label = "HAR"

    def claims(self, record: JsonObject) -> bool:
        return "startedDateTime" in record and isinstance(record.get("request"), dict)

    def read(self, record: JsonObject) -> None:
        if text_at(record, "request.method").upper() in ("GET", "OPTIONS"):
            return
        sent, received = _content(record["request"], "postData"), _content(record.get("response"), "content")
        kind = text_at(record, "response.content.mimeType")
        events = list(AwsEvents().feed(received)) if "amazon.eventstream" in kind else None
        wait = number_at(record, "timings.wait") if "stream" in kind else None
        exchange = _LoggedExchange(
            text_at(record, "request.url"),
            parsed(sent.decode("utf-8", "surrogateescape")) or None,
            reply_of(events or received.decode("utf-8", "replace")),
            count_at(record, "response.status"),
            time_at(record, "startedDateTime"),
            None if wait is None else wait / 1000,
            bool(text_at(record, "response.content.text")),
        )
        _add(self.calls, record, exchange)


class ProxyTraceReader(Reader):
    label = "claude-trace or claude-tap"

    def claims(self, record: JsonObject) -> bool:
        request = record.get("request")
        return (
            isinstance(request, dict)
            and ("body" in request or "method" in request)
            and bool(text_at(request, "url", "path"))
        )

    def read(self, record: JsonObject) -> None:
        if text_at(record, "request.method").upper() in ("GET", "OPTIONS"):
            return
        url = text_at(record, "request.url") or text_at(record, "upstream_base_url").rstrip("/") + text_at(
            record, "request.path"
        )
        # claude-tap stamps the end of a call.
        end, taken = time_at(record, "timestamp", "logged_at"), min(count_at(record, "duration_ms") or 0, 10**9)
        time = time_at(record, "request.timestamp") or (end and end - timedelta(milliseconds=taken))
        answers = [each for each in objects_at(record, "response.ws_events") if each.get("type") in _LAST_EVENTS]
        if answers:
            # One WebSocket carries many calls.
            asked = [each for each in objects_at(record, "request.ws_events") if each.get("type") == "response.create"]
            for position, answer in enumerate(answers):
                body = asked[position] if len(asked) == len(answers) else None
                start = time_at(answer, "response.created_at") or time
                _add(self.calls, record, _LoggedExchange(url, body, read_reply(answer.get("response")), None, start))
            return
        events = [parsed(each.get("data", each)) for each in objects_at(record, "response.sse_events")]
        forms = [
            form for form in (value_at(record, "response.body"), value_at(record, "response.body_raw"), events) if form
        ]
        replies = list(map(reply_of, forms)) or [Reply()]
        reply = next((each for each in replies if each.usage), replies[0])
        status = count_at(record, "response.status_code", "response.status")
        body = parsed(value_at(record, "request.body"))
        # The status 101 only opens a WebSocket.
        _add(
            self.calls,
            record,
            _LoggedExchange(url, body, reply, None if status == 101 else status, time, None, bool(forms)),
        )


def _add(calls: CallCollector, record: JsonObject, exchange: _LoggedExchange) -> None:
    url, reply = exchange.url, exchange.reply
    if not _is_model_call(url, exchange.body, reply, calls.is_provider(url)):
        return
    status, incomplete = outcome_of(exchange.status, reply)
    headers = _headers(record.get("request"))
    call = Call(
        request=calls.request(exchange.body, url, headers),
        observed=reply.usage,
        time=exchange.time,
        # A browser writes 0 for a stream that was closed early, which the provider had still answered.
        status=None if (reply.usage or reply.began) and not status else status,
        model=reply.model,
        response_id=reply.id,
        first_token=exchange.first_token,
        incomplete=incomplete,
        account=account_of(headers, _headers(record.get("response"))),
        upstream=reply.upstream,
        miss_reason=reply.miss_reason,
    )
    if exchange.has_reply_text and not call.failed and replace(reply, incomplete=None) == Reply():
        calls.report_problem("the reply cannot be read, so the totals leave out its usage")
    elif reply.usage:
        calls.check_counts(None, reply.usage)
    calls.add(call, url=url)


def _is_model_call(url: str, body: Json, reply: Reply, to_provider: bool) -> bool:
    """Needs more than the path, because many sites have a /messages and a proxy may have any path."""
    if _MODEL_CALL.search(url.partition("?")[0]):
        return bool(reply.usage or to_provider or value_at(body, "model"))
    return bool(reply.usage and reply.usage.output)


def _headers(message: Json) -> list[tuple[str, object]]:
    if isinstance(headers := value_at(message, "headers"), dict):
        return list(headers.items())
    return [(text_at(each, "name"), each.get("value")) for each in objects_at(message, "headers")]


def _content(message: Json, key: str) -> bytes:
    """Returns a body of a HAR. Polly.JS keeps a compressed one as a list of chunks, in base64 or in hexadecimal."""
    holder = value_at(message, key)
    text, in_hex = text_at(holder, "text"), value_at(holder, "_isBinary") is True
    if text_at(holder, "encoding") != "base64" and not in_hex:
        return utf8(text)
    chunks = listed if isinstance(listed := parsed(text), list) else [text]
    try:
        data = b"".join(bytes.fromhex(chunk) if in_hex else base64.b64decode(chunk) for chunk in chunks)
    except (ValueError, TypeError):
        return b""
    coding = next((str(value) for name, value in _headers(message) if name.lower() == "content-encoding"), "")
    return decompressed(data, coding)
