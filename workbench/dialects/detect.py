"""Which wire format a body is in."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.core.request import Dialect
from workbench.core.tree import Json, JsonObject

_URL_ENDINGS = (
    (re.compile(r"/chat/completions/?$"), Dialect.OPENAI_CHAT),
    (re.compile(r"/converse(-stream)?/?$"), Dialect.BEDROCK_CONVERSE),
    (re.compile(r"/messages/?$"), Dialect.ANTHROPIC),
)
BODY_KEYS = frozenset({"messages", "contents", "input", "instructions"})
"""A request body has at least one of these."""
_CONVERSE_KEYS = {"modelId", "inferenceConfig", "toolConfig", "additionalModelRequestFields", "schemaVersion"}
_ANTHROPIC_KEYS = {"system", "anthropic_version", "stop_sequences", "output_config", "context_management"}
_CHAT_KEYS = {
    "max_completion_tokens",
    "response_format",
    "reasoning_effort",
    "stream_options",
    "parallel_tool_calls",
    "prompt_cache_key",
    "prompt_cache_options",
    "functions",
    "venice_parameters",
    "seed",
    "n",
}
_ANTHROPIC_PARTS = ("tool_use", "tool_result", "image", "document", "thinking", "redacted_thinking")
_CHAT_PARTS = ("image_url", "file", "input_audio")
_ENOUGH_MESSAGES = 50


class Detection(NamedTuple):
    dialect: Dialect
    certain: bool
    """False when the body is valid in several dialects and only its model, or nothing, decided."""


def detect(body: JsonObject, url: str | None = None, model: str | None = None) -> Detection:
    """`model` stands in when the body names none."""
    if "contents" in body:
        return Detection(Dialect.GEMINI, True)
    if "messages" not in body:
        if body.keys() & {"input", "instructions", "previous_response_id"} or isinstance(body.get("prompt"), dict):
            return Detection(Dialect.OPENAI_RESPONSES, True)
        raise WorkbenchError("this is not a request body: it has no messages, input or contents")
    for ending, dialect in _URL_ENDINGS:
        if ending.search((url or "").partition("?")[0]):
            return Detection(dialect, True)
    if told := next(_signs(body), None):
        return Detection(told, True)
    name = str(body.get("model") or model or "").lower()
    # A slash is a gateway's name for the model, and gateways speak Chat.
    claude = ("claude" in name and "/" not in name) or (not name and "max_tokens" in body)
    marked = any("cache_control" in part for part in (body, *_parts(body))) and "/" not in name
    return Detection(Dialect.ANTHROPIC if claude or marked else Dialect.OPENAI_CHAT, False)


def _signs(body: JsonObject) -> Iterator[Dialect]:
    """What only one dialect would write, the strongest signs first."""
    if "anthropic_version" in body:
        yield Dialect.ANTHROPIC
    for part in _parts(body):
        if "type" not in part:
            yield Dialect.BEDROCK_CONVERSE
        elif part["type"] in _ANTHROPIC_PARTS:
            yield Dialect.ANTHROPIC
        elif part["type"] in _CHAT_PARTS or "prompt_cache_breakpoint" in part:
            yield Dialect.OPENAI_CHAT
    for tool in _objects(body.get("tools")):
        if "function" in tool:
            yield Dialect.OPENAI_CHAT
        elif "input_schema" in tool:
            yield Dialect.ANTHROPIC
    if body.keys() & _ANTHROPIC_KEYS and not body.keys() & (_CONVERSE_KEYS - {"modelId"}):
        yield Dialect.ANTHROPIC
    for position, message in enumerate(_objects(body["messages"])):
        role = message.get("role")
        if "tool_calls" in message or role in ("tool", "developer") or (role == "system" and position == 0):
            yield Dialect.OPENAI_CHAT
    if body.keys() & _CHAT_KEYS:
        yield Dialect.OPENAI_CHAT
    if body.keys() & _CONVERSE_KEYS:
        yield Dialect.BEDROCK_CONVERSE


def _parts(body: JsonObject) -> Iterator[JsonObject]:
    yield from _objects(body.get("system"))
    for message in _objects(body["messages"]):
        yield from _objects(message.get("content"))


def _objects(values: Json) -> list[JsonObject]:
    return [value for value in values[:_ENOUGH_MESSAGES] if isinstance(value, dict)] if isinstance(values, list) else []
