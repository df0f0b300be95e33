"""Reads opencode's exported sessions, the events of `opencode run --format json`, and its stored messages and parts."""

from collections import defaultdict
from dataclasses import replace

from msgspec import structs

from workbench.core.call import Call
from workbench.core.tree import JsonObject
from workbench.core.usage import Usage
from workbench.files.logs.reader import Reader
from workbench.files.logs.values import (
    count_at,
    is_plain_call,
    number_at,
    objects_at,
    provider_named,
    text_at,
    time_at,
    usage_beside_cache,
    value_at,
)
from workbench.traffic.context import CallContext

_Found = tuple[JsonObject, CallContext]


class OpencodeReader(Reader):
    label = "opencode"
    limits = "opencode keeps no request as it was sent, and its printed events name no model: give one with --model."
    has_other_records = True

    def start(self) -> None:
        self._messages: dict[str, _Found] = {}
        self._steps: defaultdict[str, dict[str, _Found]] = defaultdict(dict)
        """A message has the counts of only its last step, so its steps are used where the log has them."""

    def claims(self, record: JsonObject) -> bool:
        if is_plain_call(record):
            return False
        if "info" in record:
            return "messages" in record or "parts" in record
        return "sessionID" in record or (record.get("type") == "step_finish" and "part" in record)

    def read(self, record: JsonObject) -> None:
        session = text_at(record, "sessionID", "info.sessionID", "info.id") or self.calls.file
        parent = text_at(record, "info.parentID") if "messages" in record else ""
        context = self.calls.here(
            CallContext(conversation=session, session=parent or session, subagent=parent and session)
        )
        for position, message in enumerate(objects_at(record, "messages") or [record]):
            info, place = message.get("info", message), f"{context.file}:{context.line}:{position}"
            name = text_at(message, "info.id", "part.messageID", "messageID", "id") or place
            if value_at(info, "role") == "assistant":
                self._messages[name] = _counted(info, info), context
            for number, part in enumerate([*objects_at(message, "parts"), message.get("part", message)]):
                if value_at(part, "type") == "step-finish" or (
                    part is message.get("part") and value_at(part, "tokens")
                ):
                    self._steps[name][text_at(part, "id") or f"{place}:{number}"] = _counted(part, message), context
                elif value_at(part, "tokens") and value_at(part, "role") != "assistant" and "info" not in part:
                    self.calls.check_counts({"tokens": part["tokens"]}, None)

    def finish(self) -> None:
        compacted = set()
        for name in dict.fromkeys([*self._messages, *self._steps]):
            info, own = self._messages.get(name, ({}, None))
            model, provider = text_at(info, "model"), provider_named(text_at(info, "provider"))
            for step, context in self._steps[name].values() or [self._messages[name]]:
                usage = _usage(step, provider)
                self.calls.file, self.calls.line = context.file, context.line
                self.calls.check_counts({"tokens": step["tokens"]}, usage)
                if not (usage and usage.input != 0):
                    continue
                context = own or context
                if info.get("summary"):
                    compacted.add(context.conversation)
                    context = structs.replace(context, conversation="", side_call="compaction")
                elif context.conversation in compacted:
                    compacted.remove(context.conversation)
                    context = structs.replace(context, compacted=True)
                # With no model to price, opencode's own figure is the only cost.
                usage = usage if model else replace(usage, bill=number_at(step, "cost") or None)
                call = Call(observed=usage, time=info.get("time") or step["time"], model=model, provider=provider)
                # A fork copies its parent's messages under new ids, with their times.
                key = (self, call.time or object(), model, usage)
                if not self.calls.find(key):
                    self.calls.put(key, call, context)


def _counted(holder: JsonObject, timed: JsonObject) -> JsonObject:
    """Keeps the little that is needed of a message or a step."""
    return {
        "tokens": holder.get("tokens"),
        "cost": holder.get("cost"),
        "summary": holder.get("summary") is True,
        "model": holder.get("modelID"),
        "provider": holder.get("providerID"),
        "time": time_at(timed, "time.created", "timestamp"),
    }


def _usage(step: JsonObject, provider: str) -> Usage | None:
    tokens = step["tokens"]
    usage = usage_beside_cache(tokens, "input", "cache.read", "cache.write", "output")
    if usage is None or usage.output is None:
        return usage
    # Newer versions leave reasoning out of the output, which shows in the total. Older ones do so only for Gemini.
    reasoning, total = count_at(tokens, "reasoning") or 0, count_at(tokens, "total")
    apart = total > (usage.input or 0) + usage.output if total else provider == "gemini" or reasoning > usage.output
    return replace(usage, output=usage.output + reasoning) if apart else usage
