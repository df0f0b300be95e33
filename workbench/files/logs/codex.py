"""Reads Codex CLI's rollouts, which record each call twice beside a running total, and `codex exec --json`."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from workbench.core.call import Call
from workbench.core.tree import Json, JsonObject
from workbench.core.usage import Usage
from workbench.dialects.usage import read_usage
from workbench.files.logs.reader import Reader
from workbench.files.logs.values import count_at, text_at, time_at, value_at
from workbench.traffic.context import CallContext

_TYPES = ("session_meta", "turn_context", "response_item", "compacted", "event_msg", "token_usage_record")
_Counts = tuple[int | None, ...]


class _Logged(NamedTuple):
    call: Call
    context: CallContext
    counts: _Counts
    total: _Counts | None
    """An event has the session's running total. A usage record has the id of its response instead."""


@dataclass
class _Rollout:
    file: str
    session: str = ""
    start: str = ""
    inherits: bool = False
    """The session is a subagent or a fork, which may begin with its parent's calls."""
    parent: str = ""
    subagent: str = ""
    model: str | None = None
    has_records: bool = False
    logged: list[_Logged] = field(default_factory=list)
    totals: set[tuple[_Counts, _Counts | None]] = field(default_factory=set)


class CodexReader(Reader):
    label = "Codex"
    limits = "Codex's rollouts hold no request as it was sent, so a miss cannot be traced to a byte."
    has_other_records = True

    def start(self) -> None:
        self._rollouts: list[_Rollout] = []

    def claims(self, record: JsonObject) -> bool:
        kind = record.get("type")
        return (kind in _TYPES and "payload" in record) or kind in ("thread.started", "turn.completed")

    def read(self, record: JsonObject) -> None:
        kind, payload = record["type"], record.get("payload")
        if not self._rollouts or self._rollouts[-1].file != self.calls.file or kind == "thread.started":
            self._rollouts.append(_Rollout(self.calls.file, text_at(record, "thread_id")))
        rollout = self._rollouts[-1]
        if kind == "session_meta" and not rollout.session:
            rollout.session, rollout.start = text_at(payload, "id"), text_at(record, "timestamp")
            spawned = value_at(payload, "source.subagent")
            rollout.inherits = bool(value_at(payload, "forked_from_id") or spawned)
            rollout.parent = text_at(spawned, "thread_spawn.parent_thread_id")
            role = text_at(payload, "agent_role", "source.subagent", "source.subagent.thread_spawn.agent_role")
            rollout.subagent = (role or rollout.session) if spawned else ""
        elif kind == "turn_context":
            rollout.model = text_at(payload, "model") or rollout.model
        elif kind == "compacted":
            self.note_compaction(rollout.session)
        elif kind == "token_usage_record":
            self._read_record(rollout, record, payload)
        elif kind == "turn.completed":
            usage = read_usage(record)
            self.calls.check_counts(record, usage)
            # This is the running total of the thread, also after `exec resume`.
            totals = [(Call(observed=replace(usage, prompt_size=0)), 1)] if usage else []
            self.calls.add_run(totals, rollout.session or rollout.file, Usage())
        elif text_at(payload, "type") == "token_count":
            info = value_at(payload, "info")
            usage_json, running = value_at(info, "last_token_usage"), _counts(value_at(info, "total_token_usage"))
            seen = (_counts(usage_json), running) in rollout.totals and any(running)
            rollout.totals.add((_counts(usage_json), running))
            if not rollout.has_records and not seen:
                # A damaged running total makes a repeated event look like a new call.
                self.calls.check_counts(totals := value_at(info, "total_token_usage"), read_usage(totals))
                self._log(rollout, record, usage_json or info, running)
        elif value_at(payload, "usage"):
            self.calls.check_counts(payload, None)

    def finish(self) -> None:
        """Takes parents ahead of their forks, so that a replayed call keeps its own session and time."""
        seen: set[tuple[_Counts, _Counts | None]] = set()
        for rollout in sorted(self._rollouts, key=lambda each: (each.inherits, each.start)):
            for call, context, counts, total in rollout.logged:
                # Two sessions can open alike by chance, but never agree on a running total as well.
                replayed = total and any(total) and (counts, total) in seen and (rollout.inherits or total != counts)
                name = call.response_id or (context.conversation, total if total and any(total) else context.line)
                if not replayed and not self.calls.find((self, name)):
                    self.calls.put((self, name), call, context)
            seen |= rollout.totals
        # A fork's printed total includes its parent's calls, so it is dropped where the rollout lists the fork's own.
        listed = {(each.session, total) for each in self._rollouts for _, total in each.totals}
        self.calls.runs = [
            run
            for run in self.calls.runs
            if (run.models[0].context.session, (run.usage.input, run.usage.read, run.usage.output)) not in listed
        ]

    def _read_record(self, rollout: _Rollout, record: JsonObject, payload: Json) -> None:
        usage = value_at(payload, "usage")
        repeats = rollout.logged and rollout.logged[-1].total and rollout.logged[-1].counts == _counts(usage)
        if repeats and rollout.logged.pop().context.compacted:
            self.note_compaction(rollout.session)
        rollout.has_records = True
        self._log(rollout, record, usage or payload, None)

    def _log(self, rollout: _Rollout, record: JsonObject, counts: Json, total: _Counts | None) -> None:
        usage, session = read_usage(counts), rollout.session or rollout.file
        self.calls.check_counts(counts, usage)
        if usage and usage.input != 0:
            response = text_at(record, "payload.response_id")
            call = Call(observed=usage, time=time_at(record, "timestamp"), model=rollout.model, response_id=response)
            context = CallContext(
                conversation=session,
                session=rollout.parent or session,
                subagent=rollout.subagent,
                compacted=self.take_compaction(rollout.session),
            )
            rollout.logged.append(_Logged(call, self.calls.here(context), _counts(counts), total))


def _counts(usage: Json) -> _Counts:
    return tuple(count_at(usage, key) for key in ("input_tokens", "cached_input_tokens", "output_tokens"))
