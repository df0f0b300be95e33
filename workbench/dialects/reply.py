"""What matters of a provider's reply, whole or streamed, in any dialect."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from workbench.core.tree import Json, JsonObject, get
from workbench.core.usage import Usage
from workbench.dialects.usage import USAGE_KEYS, read_usage

_KEPT = (
    "id",
    "responseId",
    "model",
    "modelVersion",
    "service_tier",
    "serviceTier",
    "diagnostics",
    "prompt_cache_diagnostics",
)


@dataclass(frozen=True)
class Reply:
    usage: Usage | None = None
    model: str | None = None
    id: str | None = None
    text: str = ""
    diagnostics: Json = None
    """The provider's own account of a cache miss, as it came."""


class ReplyStream:
    """Takes a stream's events as they arrive. Counts in later events replace earlier ones; they never add."""

    def __init__(self) -> None:
        self._summary: JsonObject = {}
        self._pieces: list[str] = []
        self.finished = False
        """Whether the event that ends the answer has come."""

    def add(self, event: Json) -> None:
        if not isinstance(event, dict):
            return
        self._pieces += [piece for piece in _delta_text(event) if isinstance(piece, str)]
        self.finished |= _ends_answer(event)
        for holder in (event.get("message"), event.get("response"), event.get("metadata"), event):
            if isinstance(holder, dict):
                self._keep(holder)

    def _keep(self, holder: JsonObject) -> None:
        self._summary.update({key: holder[key] for key in _KEPT if holder.get(key)})
        for key in USAGE_KEYS:
            if isinstance(usage := holder.get(key), dict):
                earlier = self._summary.get(key, {})
                # Some servers close a stream with zeros for what they reported at its start.
                later = {name: value for name, value in usage.items() if value or not earlier.get(name)}
                self._summary[key] = earlier | later

    @property
    def reply(self) -> Reply:
        return _reply(self._summary, "".join(self._pieces))


def read_reply(response: Json) -> Reply:
    """A whole reply, or the list of a stream's events."""
    if isinstance(response, list):
        stream = ReplyStream()
        for event in response:
            stream.add(event)
        return stream.reply
    if not isinstance(response, dict):
        return Reply()
    return _reply(response, "".join(piece for piece in _whole_text(response) if isinstance(piece, str)))


def read_reply_text(text: str) -> Reply:
    """A body as it crossed the wire: JSON, or server-sent events. What is cut off or neither is passed over."""
    try:
        return read_reply(json.loads(text))
    except (ValueError, RecursionError):
        return read_reply(list(_events(text)))


def _events(text: str) -> Iterator[Json]:
    for event in re.split(r"\r?\n\r?\n", text):
        data = "\n".join(line[5:] for line in event.split("\n") if line.startswith("data:"))
        try:
            yield json.loads(data)
        except (ValueError, RecursionError):
            continue


def _reply(response: JsonObject, text: str) -> Reply:
    model, response_id = response.get("model") or response.get("modelVersion"), response.get("id")
    response_id = response_id or response.get("responseId")
    return Reply(
        read_usage(response),
        model if isinstance(model, str) else None,
        response_id if isinstance(response_id, str) else None,
        text,
        response.get("diagnostics") or response.get("prompt_cache_diagnostics"),
    )


def _ends_answer(event: JsonObject) -> bool:
    return (
        event.get("type") in ("message_stop", "response.completed", "response.incomplete")
        or "messageStop" in event
        or bool(get(event, ("choices", 0, "finish_reason")) or get(event, ("candidates", 0, "finishReason")))
    )


def _delta_text(event: JsonObject) -> Iterator[Json]:
    if event.get("type") == "response.output_text.delta":
        yield event.get("delta")
    yield get(event, ("delta", "text"))
    yield get(event, ("contentBlockDelta", "delta", "text"))
    yield get(event, ("choices", 0, "delta", "content"))
    yield from _part_texts(get(event, ("candidates", 0, "content", "parts")))


def _whole_text(response: JsonObject) -> Iterator[Json]:
    yield get(response, ("choices", 0, "message", "content"))
    for path in (("content",), ("candidates", 0, "content", "parts"), ("output", "message", "content")):
        yield from _part_texts(get(response, path))
    if isinstance(items := response.get("output"), list):
        for item in items:
            if get(item, ("type",)) == "message":
                yield from _part_texts(item.get("content"))


def _part_texts(parts: Json) -> list[Json]:
    return [get(part, ("text",)) for part in parts if not get(part, ("thought",))] if isinstance(parts, list) else []
