"""Recognises the logs and replies that people bring in place of a request."""

import json

from workbench.cache.estimator import Estimator
from workbench.cache.prices import cost_of
from workbench.core import figures
from workbench.core.errors import WorkbenchError
from workbench.core.patterns import compiled
from workbench.core.tree import Json, get
from workbench.dialects.base import describe
from workbench.dialects.registry import body_keys
from workbench.dialects.reply import Reply, read_reply, read_reply_text
from workbench.files.importing.results import IsALog, IsAResponse
from workbench.files.overrides import Overrides

_LOG = "this is a log of calls and not one request: open it in Traffic, or with `workbench traffic`"
# A compressed log and the probe history start with these bytes.
_LOG_SIGNATURES = (b"\x1f\x8b", b"SQLite format 3")
_LOG_KEYS = frozenset(
    {"log", "resourceSpans", "projectHash", "stats", "schemaType", "call_type", "sessionId", "requests", "@message"}
)
_REPLY_KEYS = ("choices", "candidates", "stop_reason", "stopReason")
_HAR = compiled(r'\s*\{\s*"log"\s*:')
_TWO_RECORDS = compiled(r"\s*+(\{[^\n]*+)\n\s*+\{")
_EVENTS = compiled(r"\s*(?:event: *[\w.]+\r?\n)?data: *\{")


def refuse_packed_log(data: bytes) -> None:
    if data.startswith(_LOG_SIGNATURES):
        raise IsALog(_LOG)


def refuse_log_text(text: str) -> None:
    """Raises `IsALog` for a HAR or for JSON Lines. It needs only the start of the text."""
    if _HAR.match(text):
        raise IsALog(_LOG)
    if records := _TWO_RECORDS.match(text):
        try:
            json.loads(records[1])
        except (ValueError, RecursionError):
            return
        raise IsALog(_LOG)


def refuse_event_stream(estimator: Estimator, text: str, choices: Overrides) -> None:
    if _EVENTS.match(text):
        raise IsAResponse(_account(estimator, read_reply_text(text), choices))


def refuse_other_values(estimator: Estimator, value: Json, choices: Overrides) -> None:
    """Raises for anything but an object that can be a request body."""
    if isinstance(value, list) and value and all(isinstance(element, dict) for element in value):
        if any("candidates" in element for element in value):
            raise IsAResponse(_account(estimator, read_reply(value), choices))
        if any(element.keys() & {"request", "response", "usage", *body_keys(), *_LOG_KEYS} for element in value):
            raise IsALog(_LOG)
    if not isinstance(value, dict):
        raise WorkbenchError(f"this is {describe(value)}, and not a request body or a list of messages")
    # A Responses reply echoes `instructions`, and several logs have `messages` or `input`.
    has_prompt = bool(value.keys() & body_keys()) and value.get("object") != "response"
    if value.keys() & ({"projectHash", "schemaType", "call_type"} if has_prompt else _LOG_KEYS):
        raise IsALog(_LOG)
    if has_prompt:
        return
    reply = read_reply(value["response"] if isinstance(value.get("response"), dict) else value)
    if reply.usage or value.get("object") == "response" or any(key in value for key in _REPLY_KEYS):
        raise IsAResponse(_account(estimator, reply, choices))
    if get(value, ("error",)):
        raise IsAResponse("this is a provider's error reply and not a request. It reports no usage")


def _account(estimator: Estimator, reply: Reply, choices: Overrides) -> str:
    usage, model = reply.usage, choices.model or reply.model
    opening = f"this is a response{f' from {model}' if model else ''} and not a request."
    if usage is None:
        return f"{opening} It reports no usage"
    cost = cost_of(usage, estimator.rules_of(choices.provider, model, None)) if model else None
    counts = {"input": usage.input, "read": usage.read, "written": usage.write, "output": usage.output}
    tokens = ", ".join(f"{figures.count(count)} {label}" for label, count in counts.items() if count is not None)
    if cost is None:
        reason = "that model has no known price" if model else "it names no model"
        return f"{opening} Tokens: {tokens}. Its cost is unknown, as {reason}"
    plain = figures.dollars(cost.without_cache + cost.output)
    return f"{opening} Tokens: {tokens}. It cost {figures.dollars(cost.total)}, against {plain} with no cache"
