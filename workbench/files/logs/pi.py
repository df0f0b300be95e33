"""Reads the sessions of pi and of OpenClaw, which is built on it, and the events that `pi --mode json` prints."""

from msgspec import structs

from workbench.core.call import Call
from workbench.core.tree import JsonObject
from workbench.dialects.usage import read_usage
from workbench.files.logs.reader import Reader
from workbench.files.logs.values import provider_named, text_at, time_at
from workbench.traffic.context import CallContext

_WHOLE_MESSAGES = ("message", "message_end")
_REPEATS = ("message_start", "message_update", "turn_end")
_SUMMARIES = ("compaction", "branch_summary")


class PiReader(Reader):
    label = "pi or OpenClaw session"
    limits = "The sessions of pi and OpenClaw hold no system prompt or tools, so a miss cannot be traced to a byte."
    has_other_records = True

    def start(self) -> None:
        self._sessions: dict[str, str] = {}
        """This maps each file to its session."""
        self._model = self._provider = ""

    def claims(self, record: JsonObject) -> bool:
        kind = record.get("type")
        if kind in (*_WHOLE_MESSAGES, *_REPEATS):
            return bool(text_at(record, "message.role")) and not text_at(record, "message.type")
        return (
            (kind == "session" and "id" in record)
            or (kind in _SUMMARIES and "summary" in record)
            or kind == "agent_end"
        )

    def read(self, record: JsonObject) -> None:
        kind = record["type"]
        if kind == "session":
            self._sessions[self.calls.file] = text_at(record, "id")
        session = self._sessions.get(self.calls.file) or self.calls.file
        if kind in _SUMMARIES:
            self.note_compaction(session)
            self._put(record, record, CallContext(session=session, side_call="compaction"))
        elif kind in _WHOLE_MESSAGES and (message := record["message"])["role"] == "assistant":
            self._model, self._provider = text_at(message, "model"), text_at(message, "provider")
            self._put(record, message, CallContext(conversation=session, session=session))
        elif kind in _WHOLE_MESSAGES:
            self.calls.check_counts({"usage": message.get("usage")}, None)

    def _put(self, record: JsonObject, message: JsonObject, context: CallContext) -> None:
        usage, time = read_usage(message), time_at(record, "message.timestamp", "timestamp")
        self.calls.check_counts(message, usage)
        # An error or a mirrored delivery has counts of zero.
        if not (usage and usage.input != 0):
            return
        if context.conversation and self.take_compaction(context.conversation):
            context = structs.replace(context, compacted=True)
        # A fork copies its parent's entries, with their times.
        key = (self, time or object(), text_at(record, "id"), self._model, usage)
        if not self.calls.find(key):
            provider, response = provider_named(self._provider), text_at(message, "responseId")
            call = Call(observed=usage, time=time, model=self._model, provider=provider, response_id=response)
            self.calls.put(key, call, context)
