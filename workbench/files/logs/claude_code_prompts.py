"""Rebuilds the requests that newer transcripts of Claude Code hold in parts.

An `api-request-shape` line has the tools and the system prompt, and an `api-request-blob` line has one message. An
`api-request` line keeps the first messages of an earlier request, names the rest by hash, and lists the markers.
A message that was sent just as the transcript shows it has no blob, and is found by hashing the lines above.
"""

import hashlib
from collections import defaultdict, deque
from datetime import datetime

import msgspec

from workbench.core.errors import WorkbenchError
from workbench.core.request import Request
from workbench.core.tree import Json, JsonObject, get, put
from workbench.dialects.registry import dialect_named
from workbench.files.logs.collector import CallCollector
from workbench.files.logs.values import count_at, objects_at, text_at, time_at

# Older transcripts never ask for their messages, so only this many are held.
_LINES_KEPT = 512


class TranscriptPrompts:
    def __init__(self, calls: CallCollector) -> None:
        self._calls = calls
        self._parts: dict[str, Json] = {}
        self._requests: dict[str, tuple[JsonObject, list[Json]]] = {}
        """This maps the id of a request to its line and its messages. A message that the log lacks is None."""
        self._recent: deque[tuple[str, Json]] = deque(maxlen=_LINES_KEPT)
        self._file = ""

    def note_message(self, role: str, message: Json) -> None:
        """Holds a line's message, whose content may still be unparsed, in case the next request names it."""
        if self._file != self._calls.file:
            self._file = self._calls.file
            self._recent.clear()
        self._recent.append((role, message))

    def read(self, line: JsonObject) -> None:
        kind = line.get("type")
        if kind == "api-request-shape":
            self._keep(text_at(line, "shapeHash"), line.get("shape"))
        elif kind == "api-request-blob":
            self._keep(text_at(line, "hash"), line.get("message"))
        elif kind == "api-request" and isinstance(tail := line.get("tail"), list):
            if any(str(name) not in self._parts for name in tail):
                self._hash_recent(tail)
            self._recent.clear()
            keep, (_, earlier) = count_at(line, "keep") or 0, self._requests.get(text_at(line, "base"), ({}, []))
            kept = earlier[:keep] if keep <= len(earlier) else [None]
            self._requests[text_at(line, "id")] = line, kept + [self._parts.get(str(name)) for name in tail]

    def request(self, name: str) -> tuple[Request | None, datetime | None]:
        """Returns the request, unless a part of it is missing, and its start."""
        if not name or name not in self._requests:
            return None, None
        line, messages = self._requests[name]
        shape, parameters, start = (
            self._parts.get(text_at(line, "shapeHash")),
            line.get("params"),
            time_at(line, "timestamp"),
        )
        if shape is None or not isinstance(parameters, dict) or not all(messages):
            return None, start
        body = {**parameters, **shape, "messages": messages}
        betas = body.pop("betas", None)
        for marker in objects_at(line, "cacheControl"):
            path = tuple(steps) if isinstance(steps := marker.get("path"), list) else ()
            sound = all(isinstance(step, str) or (type(step) is int and step >= 0) for step in path)
            if sound and isinstance(get(body, path), dict):
                body = put(body, (*path, "cache_control"), marker.get("value"))
        headers = {"anthropic-beta": ",".join(map(str, betas))} if isinstance(betas, list) else {}
        return self._calls.shared_request(dialect_named("anthropic"), body, headers), start

    def _hash_recent(self, wanted: list[Json]) -> None:
        """A reply is spread over the lines that have its id, and the results of its tools over the user's lines."""
        joined: defaultdict[tuple[str, str], list[Json]] = defaultdict(list)
        messages, reply = [], ""
        try:
            for role, message in self._recent:
                content, reply = get(message, ("content",)), text_at(message, "id") or reply
                content = msgspec.json.decode(content) if isinstance(content, msgspec.Raw) else content
                blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
                joined[role, reply] += blocks
                messages += [{"role": role, "content": blocks}] if role == "user" else []
            for message in (*messages, *({"role": role, "content": blocks} for (role, _), blocks in joined.items())):
                if (name := hashlib.sha256(msgspec.json.encode(message, order="sorted")).hexdigest()) in wanted:
                    self._keep(name, message)
        except ValueError:
            # Text that is not valid Unicode has no hash, which leaves the call without its request.
            return

    def _keep(self, name: str, part: Json) -> None:
        try:
            if name not in self._parts and isinstance(part, dict):
                self._parts[name] = self._calls.interner.value(part)
        except WorkbenchError as error:
            self._calls.report_problem(str(error), left_out=False)
