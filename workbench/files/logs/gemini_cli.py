"""Reads Gemini CLI's run totals and chat files. The key `input` means a different thing in each."""

from pathlib import PurePath

from workbench.core.call import Call
from workbench.core.tree import Json, JsonObject
from workbench.core.usage import Usage, added
from workbench.files.logs.reader import Reader
from workbench.files.logs.values import count_at, objects_at, text_at, time_at, value_at
from workbench.traffic.context import CallContext


class GeminiCliReader(Reader):
    label = "Gemini CLI"
    limits = (
        "Gemini CLI keeps no request as it was sent. Its chats leave out its router's calls, and its JSON output "
        "adds up a whole run for each model."
    )
    has_other_records = True

    def start(self) -> None:
        self._sessions: dict[str, str] = {}
        """This maps each file to its session."""
        self._parents: dict[str, str] = {}
        """This maps a subagent's session to its parent's, whose name is that of the folder that holds its chat."""
        self._models: dict[str, str] = {}
        """This maps a session to the model that its stream began with, for totals that name none."""

    def claims(self, record: JsonObject) -> bool:
        opens = "projectHash" in record or (record.get("type") == "init" and "session_id" in record)
        return opens or record.get("type") == "gemini" or isinstance(record.get("stats"), dict)

    def read(self, record: JsonObject) -> None:
        file = self.calls.file
        if named := text_at(record, "sessionId", "session_id"):
            self._sessions[file] = named
        session = self._sessions.get(file, file)
        if record.get("kind") == "subagent":
            self._parents[session] = PurePath(file).parent.name
        if record.get("type") == "init":
            self._models[session] = text_at(record, "model")
        if "stats" in record:
            self._read_run(record, session)
        for message in (record, *objects_at(record, "messages")):
            if message.get("type") == "gemini":
                self._read_message(message, session)
            elif message is not record:
                self.calls.check_counts({"tokens": message.get("tokens")}, None)

    def _read_message(self, message: JsonObject, session: str) -> None:
        tokens = message.get("tokens")
        if usage := self._usage(tokens, count_at(tokens, "input"), count_at(tokens, "output")):
            model = text_at(message, "model")
            call = Call(observed=usage, time=time_at(message, "timestamp"), model=model, provider="gemini")
            key = (self, session, text_at(message, "id") or object())
            parent = self._parents.get(session, "")
            context = CallContext(conversation=session, session=parent or session, subagent=parent and session)
            self.calls.put(key, call, context)

    def _read_run(self, record: JsonObject, session: str) -> None:
        models = value_at(record, "stats.models")
        runs = models if isinstance(models, dict) and models else {self._models.get(session, ""): record["stats"]}
        totals = []
        for model, run in runs.items():
            tokens = value_at(run, "tokens") or run
            whole = count_at(tokens, "prompt") or count_at(tokens, "input_tokens")
            answer = count_at(tokens, "candidates") or count_at(tokens, "output_tokens")
            if usage := self._usage(tokens, whole, answer):
                call = Call(observed=usage, time=time_at(record, "timestamp"), model=model, provider="gemini")
                totals.append((call, count_at(run, "api.totalRequests") or 1))
        name = session if session != self.calls.file else f"{session}:{self.calls.line}"
        self.calls.add_run(totals, name, added([call.observed for call, _ in totals if call.observed]))

    def _usage(self, tokens: Json, whole: int | None, answer: int | None) -> Usage | None:
        output = None if answer is None else answer + (count_at(tokens, "thoughts") or 0)
        extra = count_at(tokens, "tool") or 0
        usage = Usage(whole, count_at(tokens, "cached"), None, output, extra_input=extra) if whole else None
        # The stats of a run that made no call still have a duration.
        self.calls.check_counts(tokens if value_at(tokens, "duration_ms") else {"tokens": tokens}, usage)
        return usage
