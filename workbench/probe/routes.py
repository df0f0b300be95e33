"""Where each dialect posts, and what moves from the body into the URL."""

import re
from urllib.parse import quote

from workbench.core.endpoint import Auth, Endpoint
from workbench.core.errors import WorkbenchError
from workbench.core.request import MODEL_KEYS, Dialect, Request
from workbench.core.tree import JsonObject

_PATHS = {
    Dialect.ANTHROPIC: "/v1/messages",
    Dialect.OPENAI_CHAT: "/chat/completions",
    Dialect.OPENAI_RESPONSES: "/responses",
}
_ROUTES = (
    (re.compile(r"/messages(/count_tokens)?$|:(streamR|r)awPredict$|/model/.+/invoke$"), Dialect.ANTHROPIC),
    (re.compile(r"/chat/completions$"), Dialect.OPENAI_CHAT),
    (re.compile(r"/responses(/input_tokens)?$"), Dialect.OPENAI_RESPONSES),
    (re.compile(r":(streamG|g)enerateContent$|/cachedContents(/[^/]+)?$"), Dialect.GEMINI),
    (re.compile(r"/model/.+/converse(-stream)?$"), Dialect.BEDROCK_CONVERSE),
)


def dialect_at(path: str) -> Dialect | None:
    """The dialect that is spoken at this path, given without its query."""
    return next((dialect for ending, dialect in _ROUTES if ending.search(path)), None)


def wire_path(request: Request, endpoint: Endpoint) -> str:
    """From the dialect's base URL. Bedrock streams in a binary framing, so it is asked for a whole reply."""
    if request.dialect is Dialect.GEMINI:
        return f"{model_path(request, endpoint)}:streamGenerateContent?alt=sse"
    if request.dialect is Dialect.BEDROCK_CONVERSE:
        return f"{model_path(request, endpoint)}/converse"
    return _PATHS[request.dialect]


def model_path(request: Request, endpoint: Endpoint) -> str:
    """The model is one quoted segment, so that no file can steer a key to another path."""
    model = request.named_model or ""
    if not model.strip("."):
        raise WorkbenchError("the request names no model")
    if request.dialect is Dialect.BEDROCK_CONVERSE:
        return f"/model/{quote(model, safe='', errors='replace')}"
    path = f"/models/{quote(model.rpartition('models/')[2], safe='@', errors='replace')}"
    if endpoint.auth is Auth.GOOGLE_CLOUD:
        return f"/projects/{endpoint.project}/locations/{endpoint.region}/publishers/google{path}"
    return path


def wire_body(request: Request) -> JsonObject:
    if request.dialect in _PATHS:
        return request.body
    return {key: value for key, value in request.body.items() if key not in MODEL_KEYS}
