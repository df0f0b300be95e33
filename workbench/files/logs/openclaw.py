"""Reads OpenClaw's cache trace and payload log, which spread one call over several stages, and over both files."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime

from workbench.core.call import Call
from workbench.core.cause import Cause
from workbench.core.request import Request
from workbench.core.tree import Json, JsonObject, get
from workbench.core.usage import Usage
from workbench.files.logs.reader import Reader
from workbench.files.logs.rebuilt import message_digest, rebuilt_body
from workbench.files.logs.values import (
    count_at,
    objects_at,
    provider_named,
    text_at,
    time_at,
    usage_beside_cache,
    value_at,
)
from workbench.traffic.context import CallContext, PartDigest

# These are the parts of a prompt, in cache order. Each has its key in a snapshot or a stage, its code in a list of
# changes, its name, and the cause of a miss when it changes.
_PARTS = (
    ("cacheRetention", "cacheRetention", "the retention", Cause.SETTING),
    ("toolNames", "", "the set of tools", Cause.TOOL_SET),
    ("toolDigest", "tools", "the tools", Cause.TOOL_EDIT),
    ("systemPromptDigest", "systemPrompt", "the system prompt", Cause.TEXT_EDIT),
    ("systemPromptSuffixDigest", "systemPromptSuffix", "the system prompt after its boundary", Cause.TEXT_EDIT),
    ("systemDigest", "", "the system text", Cause.TEXT_EDIT),
    ("messageFingerprints", "", "messages", Cause.HISTORY_EDIT),
)
_BOUNDARY = "<!-- OPENCLAW_CACHE_BOUNDARY -->"
_REPEATED = "[Circular]"
_PLACEHOLDER = re.compile(r"\[(?:Circular|Truncated|\w+ diagnostic JSON redacted)\]")
# OpenClaw adds a message with this flag to the end of each call, behind the breakpoint, and keeps it in no history.
_PASSING = "runtimeContextCarrier"


@dataclass(eq=False)
class _PartialCall:
    """This holds what the stages have said of one call so far."""

    file: str
    line: int
    time: datetime | None = None
    model: str = ""
    provider: str = ""
    request: Request | None = None
    exact: bool = False
    usage: Usage | None = None
    message_count: int | None = None
    digests: dict[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass
class _AgentRun:
    session: str = ""
    drafts: list[_PartialCall] = field(default_factory=list)
    told: Counter[str] = field(default_factory=Counter)
    """This counts the calls that each stage has recorded. Stages have no common index, and pair by position."""
    by_index: dict[int | None, _PartialCall] = field(default_factory=dict)
    seq: int = 0


class OpenClawReader(Reader):
    label = "OpenClaw"
    limits = (
        "OpenClaw's trace holds no tool definitions and often no output count, and its payload log has the usage "
        "of only a run's last call. Open both for the most."
    )

    def start(self) -> None:
        self._runs: defaultdict[str, _AgentRun] = defaultdict(_AgentRun)
        self._files: dict[Hashable, str] = {}
        self._changes: Counter[tuple[str, str]] = Counter()
        self._abridged: set[str] = set()
        """These files have already been said to leave parts of requests out."""

    def claims(self, record: JsonObject) -> bool:
        return isinstance(record.get("stage"), str) and ("ts" in record or "runId" in record)

    def read(self, record: JsonObject) -> None:
        stage, name, seq = record["stage"], text_at(record, "runId"), count_at(record, "seq")
        if self._files.setdefault((name, stage, seq, text_at(record, "ts")), self.calls.file) != self.calls.file:
            return
        session = text_at(record, "sessionId", "sessionKey")
        run = self._runs[name or session]
        # A session's key stays the same when the session is reset, so its id is taken wherever a line has it.
        run.session = text_at(record, "sessionId") or run.session or session or name or self.calls.file
        if seq is not None:
            if seq <= run.seq:
                _start_attempt(run)
            run.seq = seq
        if stage in ("stream:context", "session:after"):
            self._take_replies(run, objects_at(record, "messages"))
        if draft := self._draft_for(run, stage, record):
            self._update(draft, run, stage, record)
            self._put(draft, run)
        elif "usage" in record:
            self.calls.check_counts({"usage": record["usage"]}, None)

    def _draft_for(self, run: _AgentRun, stage: str, record: JsonObject) -> _PartialCall | None:
        index = count_at(record, "options.requestIndex")
        if stage == "cache:result" and index in run.by_index:
            return run.by_index.pop(index)
        if stage in ("cache:result", "usage"):
            asked = run.told["request" if stage == "usage" else "stream:context"]
            position = max(asked - 1, run.told[stage]) if stage == "cache:result" or asked else len(run.drafts) - 1
        elif stage in ("stream:context", "cache:state", "request"):
            position = run.told[stage]
        else:
            return None
        position = min(max(0, position), len(run.drafts))
        run.told[stage] = position + 1
        if position == len(run.drafts):
            run.drafts.append(_PartialCall(self.calls.file, self.calls.line))
        if stage == "cache:state":
            run.by_index[index] = run.drafts[position]
        return run.drafts[position]

    def _update(self, draft: _PartialCall, run: _AgentRun, stage: str, record: JsonObject) -> None:
        draft.time = min(filter(None, (draft.time, time_at(record, "ts"))), default=None)
        draft.model = draft.model or text_at(record, "modelId", "options.snapshot.modelId", "model.id")
        draft.provider = draft.provider or text_at(record, "provider", "options.snapshot.provider")
        draft.digests |= _digests(record) | _digests(value_at(record, "options.snapshot"))
        if stage == "request":
            self._take_payload(draft, record.get("payload"))
        elif stage == "stream:context":
            self._take_context(draft, record)
        elif stage == "usage":
            draft.usage = self._checked_usage(record, "usage") or draft.usage
        elif stage == "cache:result":
            draft.usage = draft.usage or self._checked_usage(record, "options")
            self._take_changes(draft, run, record.get("options"))

    def _checked_usage(self, record: JsonObject, key: str) -> Usage | None:
        usage = _usage(record.get(key))
        self.calls.check_counts({key: record.get(key)}, usage)
        return usage

    def _take_payload(self, draft: _PartialCall, payload: Json) -> None:
        try:
            draft.request, draft.exact = self.calls.request(_restored(payload, []), "/v1/messages"), True
        except (ValueError, RecursionError):
            if self.calls.file not in self._abridged:
                self._abridged.add(self.calls.file)
                self.calls.report_problem("OpenClaw left parts of its requests out of this log", left_out=False)

    def _take_context(self, draft: _PartialCall, record: JsonObject) -> None:
        messages = [message for message in objects_at(record, "messages") if not message.get(_PASSING)]
        system = record.get("system")
        if messages:
            # OpenClaw's own fingerprints cover fields that are never sent, and differ once a session is loaded again.
            draft.digests["messageFingerprints"] = tuple(map(sys.intern, map(message_digest, messages)))
        draft.message_count = len(messages) or None
        if messages and isinstance(system, str) and not draft.exact:
            retention = text_at(record, "options.cacheRetention") or "".join(draft.digests.get("cacheRetention", ()))
            # Where a placeholder stands for some text, the digests show a change that the request would hide.
            with suppress(ValueError, RecursionError):
                body = rebuilt_body(draft.model, _system_texts(system), messages, retention)
                draft.request = self.calls.request(_restored(body, []))

    def _take_changes(self, draft: _PartialCall, run: _AgentRun, options: Json) -> None:
        """Makes digests for a call that has no snapshot, from how often OpenClaw has said that each part changed."""
        if "toolDigest" not in draft.digests and isinstance(options, dict) and "changes" in options:
            self._changes.update((run.session, text_at(change, "code")) for change in objects_at(options, "changes"))
            counts = {key: (str(self._changes[run.session, code]),) for key, code, *_ in _PARTS if code}
            draft.digests = counts | draft.digests

    def _take_replies(self, run: _AgentRun, messages: list[JsonObject]) -> None:
        """Takes a call's usage from the answer that follows its messages. Early builds give it nowhere else."""
        for draft in run.drafts[-2:]:
            answer = get(messages, (draft.message_count, "usage")) if draft.message_count else None
            usage = _usage(answer)
            if usage and usage.input and (draft.usage is None or draft.usage.input == usage.input):
                draft.usage = usage
                self._put(draft, run)

    def _put(self, draft: _PartialCall, run: _AgentRun) -> None:
        usage, provider = draft.usage, provider_named(draft.provider)
        if usage and draft.digests.get("cacheRetention") == ("long",) and "claude" in draft.model:
            usage = replace(usage, write_long=usage.write)
        digests = tuple(
            PartDigest(part, cause, draft.digests[key], grows=cause is Cause.HISTORY_EDIT)
            for key, _, part, cause in _PARTS
            if key in draft.digests
        )
        call = Call(draft.request, usage, draft.time, model=draft.model, provider=provider)
        self.calls.put(
            draft,
            call,
            CallContext(
                draft.file,
                draft.line,
                run.session,
                digests,
                not draft.exact,
                session=run.session,
                log_format=self.label,
            ),
        )


def _start_attempt(run: _AgentRun) -> None:
    """Lines the stages up again for a retry, whose recorder counts from 1.

    Otherwise a stage that the last attempt never reached would be paired with the wrong call.
    """
    stages = ("stream:context", "cache:state", "cache:result")
    reached = max(run.told[stage] for stage in stages)
    for stage in stages:
        run.told[stage] = reached
    run.by_index.clear()


def _digests(holder: Json) -> dict[str, tuple[str, ...]]:
    found = {key: value for key, *_ in _PARTS if (value := get(holder, (key,))) is not None}
    return {
        key: tuple(sys.intern(str(each)) for each in (value if isinstance(value, list) else [value]))
        for key, value in found.items()
    }


def _usage(counts: Json) -> Usage | None:
    return usage_beside_cache(counts, "input", "cacheRead", "cacheWrite", "output")


def _system_texts(system: str) -> tuple[str, ...]:
    stable, boundary, changing = system.partition(_BOUNDARY)
    return (stable.rstrip(), changing.lstrip()) if boundary else (system,)


def _restored(value: Json, markers: list[Json]) -> Json:
    """Restores a payload's markers. They are one object, so the log writes all but the first as `[Circular]`.

    It raises ValueError if anything else was replaced, because the payload is then not what was sent.
    """
    if isinstance(value, list):
        return [_restored(each, markers) for each in value]
    if not isinstance(value, dict):
        if isinstance(value, str) and _PLACEHOLDER.fullmatch(value):
            raise ValueError(value)
        return value
    if isinstance(marker := value.get("cache_control"), dict):
        markers.append(marker)
    elif marker == _REPEATED and markers:
        value = {**value, "cache_control": markers[-1]}
    return {key: _restored(each, markers) for key, each in value.items()}
