"""Reads Claude Code's transcripts and its printed JSON, which repeat a reply's usage for each of its blocks."""

import re
import sys
from collections.abc import Hashable
from dataclasses import replace
from datetime import datetime

from workbench.core.call import Call
from workbench.core.tree import Json, JsonObject
from workbench.core.usage import Usage
from workbench.dialects.reply import miss_reason_in
from workbench.dialects.usage import read_usage
from workbench.files.logs.claude_code_lines import SIDE_CALLS, TranscriptLine, line_of, usual_usage
from workbench.files.logs.claude_code_prompts import TranscriptPrompts
from workbench.files.logs.reader import Reader
from workbench.files.logs.values import count_at, parse_time, text_at, time_at, usage_beside_cache, value_at
from workbench.traffic.context import CallContext

_PRINTED_TYPES = ("assistant", "user", "system", "result", "stream_event")
_COMPACTIONS = ("compact_boundary", "microcompact_boundary")
_MODEL_COUNTS = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens")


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
        nested = value_at(record, "data.message")
        whole = {**record, **nested, "isSidechain": True} if isinstance(nested, dict) else record
        line = line_of(whole)
        session = line.session_id = text_at(record, "sessionId", "session_id")
        self.read_line(line, is_nested=whole is not record)
        if value_at(line.message, "usage") or line.is_api_error_message:
            return
        agent = self._agent(line) if line.is_sidechain else ""
        if line.type == "result":
            self._read_run(whole, session)
        elif whole.get("subtype") in _COMPACTIONS:
            self.note_compaction(f"{session}/{agent}")
        elif agent == SIDE_CALLS:
            self._read_side_call(whole, session)
        elif line.type == "assistant":
            self.calls.check_counts({**whole, "message": None}, None)
        elif line.type not in ("user", "system") and "usage" in whole:
            # A kind of line that is not known here may be a call. The system's lines only add up a subagent's calls.
            self.calls.check_counts(whole, None)
        else:
            self._prompts.read(whole)

    def read_line(self, line: TranscriptLine, is_nested: bool = False) -> None:
        """`is_nested` says that the line is a subagent's, and stands inside one of its parent's."""
        kind, message, agent = line.type, line.message, self._agent(line) if line.is_sidechain else ""
        if kind in ("user", "assistant") and not is_nested:
            self._prompts.note_message(kind, message)
        if message and (kind == "assistant" or message.get("usage")) and not line.is_api_error_message:
            self._read_reply(line, message, agent)

    def _agent(self, line: TranscriptLine) -> str:
        """Names the subagent that wrote a line. Older subagents have no id, and are known by their first line."""
        own, parent = line.uuid, line.parent_uuid or ""
        root = line.agent_id or (self._roots.get(parent, self.calls.file) if parent or not own else own)
        self._roots[own] = root
        return root

    def _read_reply(self, line: TranscriptLine, message: Json, agent: str) -> None:
        calls, model, response = self.calls, message.get("model"), message.get("id")
        if model == "<synthetic>":
            return
        name, conversation = response or line.uuid or f"{calls.file}:{calls.line}", f"{line.session_id}/{agent}"
        key: Hashable = (self, name, line.request_id)
        compacted, held = self.take_compaction(conversation), calls.find(key)
        first, first_side = self._first_of_message.setdefault(name, (key, bool(agent)))
        # A subagent's file can replay a message of its parent under a new request id.
        if agent and not first_side:
            return
        if first_side and not agent:
            calls.drop(first)
            self._first_of_message[name], held = (key, False), None
        if held and held.call.observed and held.call.observed.raw == message.get("usage"):
            return
        if (usage := usual_usage(message)) is None:
            calls.check_counts(message, usage := read_usage(message))
        if usage is None:
            return
        reason = miss_reason_in(message["diagnostics"]) if "diagnostics" in message else ""
        if held:
            if _size(usage) > _size(held.call.observed):
                call = replace(held.call, observed=usage, miss_reason=reason or held.call.miss_reason)
                calls.put(key, call, held.context)
            return
        request, start = self._prompts.request(line.request_ref) if line.request_ref else (None, None)
        time = start or parse_time(line.timestamp)
        context = CallContext(
            calls.file,
            calls.line,
            sys.intern(conversation),
            rebuilt=request is not None,
            session=sys.intern(line.session_id),
            subagent=agent and (line.attribution_agent or agent),
            compacted=compacted,
            log_format=self.label,
        )
        calls.put(
            key,
            Call(request, usage, time, model=model and sys.intern(model), response_id=response, miss_reason=reason),
            context,
        )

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
