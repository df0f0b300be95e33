"""Gemini's `cachedContents` on loopback. Every cache that it describes has passed the SDK's own type."""

import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from google.genai import types

from tests.builders import words

MODEL = "gemini-2.5-flash"
TOKENS = 5000
MANUAL = words(TOKENS)


def question(text="Where is my order?", system="Answer from the manual.", **extra):
    return {
        "model": MODEL,
        "systemInstruction": {"parts": [{"text": system}]},
        "contents": [{"role": "user", "parts": [{"text": MANUAL}, {"text": text}]}],
        **extra,
    }


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        self.body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        self.server.seen.append(self)
        action = "GENERATE" if "GenerateContent" in self.path else self.command
        status, reply = self.server.faults.get(action) or self.routed(action)
        if action in self.server.dropped:
            return
        data = reply.encode() if isinstance(reply, str) else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("content-type", "text/event-stream" if data.startswith(b"data:") else "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PATCH = do_DELETE = answer

    def routed(self, action):
        address, caches = urlsplit(self.path), self.server.caches
        name = address.path.split("/", 2)[2]
        if action == "GENERATE":
            return self.generated()
        if action == "POST":
            name = f"{name}/c{len(self.server.seen)}"
            held = {"usageMetadata": {"totalTokenCount": TOKENS}, "displayName": self.body["displayName"]}
            caches[name] = {"name": name, "model": self.body["model"], **held}
        elif name.endswith("cachedContents"):
            start = int(parse_qs(address.query).get("pageToken", ["0"])[0])
            more = {"nextPageToken": str(start + 2)} if start + 2 < len(caches) else {}
            return 200, {"cachedContents": list(caches.values())[start : start + 2], **more} if caches else {}
        if name not in caches:
            return refusal(404, "No such cache.")
        if action == "DELETE":
            del caches[name]
            return 200, {}
        if "ttl" in self.body:
            expires = datetime.now(UTC) + timedelta(seconds=int(self.body["ttl"].removesuffix("s")))
            caches[name]["expireTime"] = f"{expires:%Y-%m-%dT%H:%M:%S.%f}123Z"
        types.CachedContent.model_validate(caches[name])
        return 200, caches[name]

    def generated(self):
        if self.body["cachedContent"] not in self.server.caches or "systemInstruction" in self.body:
            return refusal(400, "The cache is gone, or the request repeats what it holds.")
        reply = {
            "candidates": [{"content": {"role": "model", "parts": [{"text": "Soon."}]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": TOKENS + 9, "cachedContentTokenCount": TOKENS},
        }
        types.GenerateContentResponse.model_validate(reply)
        return 200, f"data: {json.dumps(reply)}\n\n"

    def log_message(self, *_):
        pass


def refusal(status, message):
    return status, {"error": {"code": status, "message": message, "status": "INVALID_ARGUMENT"}}


@pytest.fixture
def gemini():
    """`faults` replaces the answer to a method, and `dropped` holds the methods that act but never answer."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.caches, server.seen, server.faults, server.dropped = {}, [], {}, set()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
