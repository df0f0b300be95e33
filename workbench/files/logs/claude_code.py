"""Reads Claude Code's transcripts and its printed JSON, which repeat a reply's usage for each of its blocks."""

import re
from collections.abc import Hashable
from dataclasses import replace
from datetime import datetime
from typing import Any, TypedDict

import msgspec

from workbench.core.call import Call
from workbench.core.tree import Json, JsonObject
from workbench.core.usage import Usage
from workbench.dialects.reply import miss_reason_in
from workbench.dialects.usage import read_usage
from workbench.files.logs.claude_code_prompts import TranscriptPrompts
from workbench.files.logs.reader import Reader
from workbench.files.logs.values import count_at, text_at, time_at, usage_beside_cache, value_at
from workbench.traffic.context import CallContext

_PRINTED_TYPES = ("assistant", "user", "system", "result", "stream_event")
_COMPACTIONS = ("compact_boundary", "microcompact_boundary")
_MODEL_COUNTS = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens")


class _Part(TypedDict, total=False):
    """These are the keys that are read of the bulky kinds of line, at any depth. The parser skips all others."""

    type: Any
    sessionId: Any
    uuid: Any
    parentUuid: Any
    timestamp: Any
    isSidechain: Any
    isApiErrorMessage: Any
    agentId: Any
    attributionAgent: Any
    requestId: Any
    requestRef: Any
    request: Any
    id: Any
    model: Any
    usage: Any
    diagnostics: Any
    source: Any
    content: msgspec.Raw
    message: "_Part"
    data: "_Part"
    attachment: "_Part"
    sent: "_Part"
    came: "_Part"


_SKIMMER = msgspec.json.Decoder(_Part)


def skim_line(line: bytes) -> Json:
    """Parses a line without the text and tool output that are most of a transcript. Any other line is parsed whole."""
    try:
        record = _SKIMMER.decode(line)
    except msgspec.ValidationError:
        return msgspec.json.decode(line)
    kind = record.get("type")
    bulky = kind in ("user", "progress", "attachment") or (kind == "assistant" and "usage" in record.get("message", ()))
    return record if bulky and "sessionId" in record and "request" not in record else msgspec.json.decode(line)


class ClaudeCodeReader(Reader):
    label = "Claude Code"
    limits = "Only newer transcripts of Claude Code hold the prompt, which it takes to trace a miss to a byte."
    has_other_records = True

    def start(self) -> None:
        self._first_of_message: dict[str, tuple[Hashable, bool]] = {}
        """This maps a message's id to the key of its first call, and to whether a subagent's line gave that."""
        self._roots: dict[str, str] = {}
        self._sent: dict[str, tuple[str, datetime | None]] = {}
        """This maps each line of a side call to the call's model and start."""
        self._prompts = TranscriptPrompts(self.calls)

    def claims(self, record: JsonObject) -> bool:
        if "sessionId" in record:
            return "type" in record
        return "session_id" in record and record.get("type") in _PRINTED_TYPES and "stats" not in record

    def read(self, record: JsonObject) -> None:
        session = text_at(record, "sessionId", "session_id")
        nested = value_at(record, "data.message") if "data" in record else None
        line = {**record, **nested, "isSidechain": True} if isinstance(nested, dict) else record
        agent, kind = self._agent(line), line.get("type")
        if kind in ("user", "assistant") and line is record:
            self._prompts.note_message(kind, line.get("message"))
        if kind == "assistant" or value_at(line.get("message"), "usage"):
            self._read_message(line, session, agent)
        elif kind == "result":
            self._read_run(line, session)
        elif line.get("subtype") in _COMPACTIONS:
            self.note_compaction(f"{session}/{agent}")
        elif agent == "model-calls":
            self._read_side_call(line, session)
        elif kind not in ("user", "system") and "usage" in line:
            # A kind of line that is not known here may be a call. The system's lines only add up a subagent's calls.
            self.calls.check_counts(line, None)
        elif kind != "user":
            self._prompts.read(line)

    def _agent(self, line: JsonObject) -> str:
        """Names the subagent that wrote a line, or returns "" for the main conversation.

        Older subagents have no id, and are known by their first line.
        """
        if not (line.get("isSidechain") or line.get("parent_tool_use_id")):
            return ""
        named = text_at(line, "agentId", "data.agentId", "parent_tool_use_id")
        own, parent = text_at(line, "uuid"), text_at(line, "parentUuid")
        root = named or (self._roots.get(parent, self.calls.file) if parent or not own else own)
        self._roots[own] = root
        return root

    def _read_message(self, line: JsonObject, session: str, agent: str) -> None:
        message, conversation = line.get("message"), f"{session}/{agent}"
        model, response = text_at(message, "model"), text_at(message, "id")
        if line.get("isApiErrorMessage") or model == "<synthetic>":
            return
        name = response or text_at(line, "uuid") or f"{self.calls.file}:{self.calls.line}"
        key: Hashable = (self, name, text_at(line, "requestId"))
        compacted, held = self.take_compaction(conversation), self.calls.find(key)
        first, first_side = self._first_of_message.setdefault(name, (key, bool(agent)))
        # A subagent's file can replay a message of its parent under a new request id.
        if agent and not first_side:
            return
        if first_side and not agent:
            self.calls.drop(first)
            self._first_of_message[name], held = (key, False), None
        if held and held.call.observed and held.call.observed.raw == value_at(message, "usage"):
            return
        usage = read_usage(message)
        self.calls.check_counts(line, usage)
        if usage is None:
            return
        reason = miss_reason_in(value_at(message, "diagnostics"))
        if held:
            if _size(usage) > _size(held.call.observed):
                self.calls.put(
                    key, replace(held.call, observed=usage, miss_reason=reason or held.call.miss_reason), held.context
                )
            return
        request, start = self._prompts.request(text_at(line, "requestRef"))
        call = Call(
            request, usage, start or time_at(line, "timestamp"), model=model, response_id=response, miss_reason=reason
        )
        context = CallContext(
            self.calls.file,
            self.calls.line,
            conversation,
            rebuilt=request is not None,
            session=session,
            subagent=agent and (text_at(line, "attributionAgent") or agent),
            compacted=compacted,
            log_format=self.label,
        )
        self.calls.put(key, call, context)

    def _read_side_call(self, line: JsonObject, session: str) -> None:
        """A compaction is logged in a file of its own, as a line for what was sent and a later one for what came."""
        record = line.get("attachment")
        model, start = self._sent.get(text_at(line, "parentUuid"), ("", None))
        if sent := value_at(record, "sent"):
            model, start = text_at(sent, "model"), time_at(line, "timestamp")
        self._sent[text_at(line, "uuid")] = model, start
        usage = read_usage(came := value_at(record, "came"))
        self.calls.check_counts(came, usage)
        if usage:
            source = text_at(record, "source")
            context = CallContext(session=session, side_call="compaction" if source == "compact" else source)
            key = (self, text_at(record, "came.requestId") or text_at(line, "uuid") or object())
            self.calls.put(key, Call(observed=usage, time=start or time_at(line, "timestamp"), model=model), context)

    def _read_run(self, line: JsonObject, session: str) -> None:
        """The closing line has the main conversation's usage in this run, and each model's in the whole session."""
        latest, models = read_usage(line) or Usage(), line.get("modelUsage")
        by_model = models.items() if isinstance(models, dict) else ()
        usages = {name: usage for name, counts in by_model if (usage := _model_usage(counts))}
        for name, counts in by_model:
            self.calls.check_counts(counts, usages.get(name))
        if not by_model:
            self.calls.check_counts(line, read_usage(line))
        usages = usages or ({"": latest} if latest.input else {})
        main = max(usages, key=lambda name: usages[name].input or 0, default="")
        totals = []
        for name, usage in usages.items():
            if name == main and usage.write_long is None and latest.write_long:
                usage = replace(usage, write_long=latest.write_long)
            # The number of calls is not known, so no prompt is taken to be long enough for a higher price.
            call = Call(observed=replace(usage, prompt_size=0), model=re.sub(r"\[\w+\]$", "", name))
            totals.append((call, (count_at(line, "num_turns") or 1) if name == main else 1))
        self.calls.add_run(totals, session or self.calls.file, latest)


def _model_usage(counts: Json) -> Usage | None:
    usage, searches = usage_beside_cache(counts, *_MODEL_COUNTS), count_at(counts, "webSearchRequests")
    long = count_at(counts, "cacheCreationEphemeral1hInputTokens")
    return usage and replace(usage, write_long=long, tool_uses={"web_search": searches} if searches else {})


def _size(usage: Usage | None) -> int:
    return (usage.billed.input or 0) + (usage.billed.output or 0) if usage else 0
