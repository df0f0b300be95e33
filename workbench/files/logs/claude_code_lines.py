"""Parses the lines of Claude Code's transcripts quickly, without the text and tool output that are most of them.

Whatever has an unusual shape is left to the parser and the usage reader that serve every format.
"""

from typing import Annotated, Any, Literal, TypedDict

import msgspec

from workbench.core.tree import Json, JsonObject
from workbench.core.usage import Usage
from workbench.dialects.usage import tier_name
from workbench.files.logs.values import text_at

SIDE_CALLS = "model-calls"
"""The lines of a compaction have this in place of a subagent's id."""
_Count = Annotated[int, msgspec.Meta(ge=0, lt=10**15)]


class _LineMessage(TypedDict, total=False):
    id: str
    model: str
    usage: Any
    diagnostics: Any
    content: msgspec.Raw


class TranscriptLine(msgspec.Struct, rename="camel", gc=False):
    """These are the fields that are read of a line of the conversation. The parser skips all others."""

    type: str = ""
    session_id: str = ""
    uuid: str = ""
    parent_uuid: str | None = None
    timestamp: Any = None
    is_sidechain: bool = False
    is_api_error_message: bool = False
    agent_id: str = ""
    attribution_agent: str = ""
    request_id: str = ""
    request_ref: str = ""
    message: _LineMessage | None = None
    data: "_Progress | None" = None
    request: None = None
    """A line that has a request is a plain log's, so the parser refuses it."""


class _Progress(msgspec.Struct, rename="camel", gc=False):
    agent_id: str = ""
    message: TranscriptLine | None = None


class _Writes(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    ephemeral_5m_input_tokens: _Count = 0
    ephemeral_1h_input_tokens: _Count = 0


class _ToolUses(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    web_search_requests: Literal[0] = 0
    web_fetch_requests: _Count = 0


class _Pass(msgspec.Struct, gc=False):
    type: Literal["message"]


class _UsualUsage(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    """This is the usage of a reply that ran the model once, and used no tool that has a fee."""

    input_tokens: _Count
    cache_read_input_tokens: _Count
    cache_creation_input_tokens: _Count
    output_tokens: _Count
    cache_creation: _Writes | None = None
    server_tool_use: _ToolUses | None = None
    output_tokens_details: dict[str, _Count] | None = None
    iterations: Annotated[list[_Pass], msgspec.Meta(max_length=1)] | None = None
    service_tier: str | None = None
    inference_geo: str | None = None
    speed: str | None = None
    fallback_credit: None = None


_SKIMMER = msgspec.json.Decoder(TranscriptLine)


def skim_line(text: bytes) -> TranscriptLine | Json:
    """Returns a `TranscriptLine` if that is all that is read of this kind of line, and else the whole JSON."""
    try:
        line = _SKIMMER.decode(text)
    except msgspec.ValidationError:
        return msgspec.json.decode(text)
    kind, nested = line.type, line.data and line.data.message
    if nested:
        # A subagent's line, repeated as its parent's progress, is needed for its usage or to tell whose it is.
        is_enough = bool(line.data and line.data.agent_id) and "usage" not in (nested.message or ())
    elif kind == "assistant":
        is_enough = "usage" in (line.message or ())
    else:
        is_enough = kind in ("user", "progress", "attachment") and line.agent_id != SIDE_CALLS
    return line if is_enough and line.session_id else msgspec.json.decode(text)


def line_of(record: JsonObject) -> TranscriptLine:
    """Takes the same fields from a line that was parsed whole, or from Claude Code's printed JSON."""
    message: Json = record.get("message")
    if isinstance(message, dict):
        message = {**message, "id": text_at(message, "id"), "model": text_at(message, "model")}
    else:
        message = None
    return TranscriptLine(
        type=text_at(record, "type"),
        session_id=text_at(record, "sessionId", "session_id"),
        uuid=text_at(record, "uuid"),
        parent_uuid=text_at(record, "parentUuid"),
        timestamp=record.get("timestamp"),
        is_sidechain=bool(record.get("isSidechain") or record.get("parent_tool_use_id")),
        is_api_error_message=bool(record.get("isApiErrorMessage")),
        agent_id=text_at(record, "agentId", "data.agentId", "parent_tool_use_id"),
        attribution_agent=text_at(record, "attributionAgent"),
        request_id=text_at(record, "requestId"),
        request_ref=text_at(record, "requestRef"),
        message=message,
    )


def usual_usage(message: _LineMessage) -> Usage | None:
    """Returns what `read_usage` would for a skimmed message, several times faster, or None if its usage is unusual."""
    raw, model = message.get("usage"), message.get("model", "")
    # A whole message can show a use of a tool, and so can a gateway's name for a model, such as `claude-opus-4:online`.
    if type(message.get("content")) is not msgspec.Raw or not model.startswith("claude-") or ":" in model:
        return None
    try:
        counts = msgspec.convert(raw, _UsualUsage)
    except msgspec.ValidationError:
        return None
    read, write, split = counts.cache_read_input_tokens, counts.cache_creation_input_tokens, counts.cache_creation
    long, tier = split.ephemeral_1h_input_tokens if split else None, tier_name(counts.service_tier or None)
    return Usage(counts.input_tokens + read + write, read, write, counts.output_tokens, long, 0, tier, raw)
