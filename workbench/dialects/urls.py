"""The URL path that each dialect posts to."""

import re
from urllib.parse import quote

from workbench.core.request import Dialect

FIXED_PATHS = {
    Dialect.ANTHROPIC: "/v1/messages",
    Dialect.OPENAI_CHAT: "/chat/completions",
    Dialect.OPENAI_RESPONSES: "/responses",
}
"""From the base URL. The other dialects name the model in the path."""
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


def path_of_model(model: str, on_bedrock: bool) -> str:
    """The model is one quoted segment, so that no file can steer a key to another path."""
    if on_bedrock:
        return f"/model/{quote(model, safe='', errors='replace')}"
    return f"/models/{quote(model.rpartition('models/')[2], safe='@', errors='replace')}"
