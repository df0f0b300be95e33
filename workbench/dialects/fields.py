"""Reduces a native element to what the cache sees of it, so that equivalent spellings compare equal."""

import marshal
import re
from collections.abc import Iterable
from enum import Enum, auto
from functools import lru_cache

from workbench.core.block import Field, FieldKind, Marker
from workbench.core.tree import Json, JsonObject, JsonPath

MARKERS = {
    "cache_control": {"type": "ephemeral"},
    "prompt_cache_breakpoint": {"mode": "explicit"},
    "cachePoint": {"type": "default"},
}
MARKER_KEYS = tuple(MARKERS)
TEXT_TYPES = ("text", "input_text", "output_text")

# Rendered as written: nothing inside is an envelope or a marker.
_SCHEMAS = ("input_schema", "schema", "parameters", "parameters_json_schema", "response_json_schema")
_VERBATIM = frozenset({*_SCHEMAS, "input_examples", "input", "args", "arguments", "response", "json"})
ID_KEYS = ("id", "call_id", "tool_use_id", "tool_call_id")
_LABELS = frozenset({*ID_KEYS, "type", "role", "status", "media_type", "mime_type", "format", "detail", "phase"})
_SEALED = frozenset({"signature", "thought_signature", "encrypted_content", "encrypted_index", "redacted_content"})
_MEDIA = frozenset({"data", "bytes", "url", "uri", "file_id", "file_uri", "file_data", "file_url", "image_url"})
_MEDIA_HOLDERS = re.compile(r"image|document|file|audio|video|inline_data|screenshot")
_OFF_BY_DEFAULT = frozenset({"is_error", "thought", "defer_loading"})
_TEXT_OR_PARTS = frozenset({"content", "output"})
_RANK = {key: rank for rank, key in enumerate(("role", "type", *ID_KEYS, "name", "description", "text"))}


class Holds(Enum):
    """What a field holds, as far as the scrubber of secrets is concerned."""

    SECRET = auto()
    """Every string in the field is a secret."""
    ENVIRONMENT = auto()
    """The field maps the names of environment variables to values, and a name says whether its value is secret."""
    FILE = auto()
    """The field is the text of a file for the provider's container, such as `.env`, which can assign keys to names."""
    VARIABLES = auto()
    """The field maps names to pieces of the prompt, which are text or links."""
    SERVER = auto()
    """The field is the URL of a server, which can have a key in any part."""
    LINK = auto()
    """The field is the URL of a page or a file, which can be signed."""
    PROMPT = auto()
    """The model reads the field as it is written, whatever the keys in it are called."""
    PROMPT_OR_PARTS = auto()
    """The field is a list of parts, each of which is judged for itself, or else the model reads it as written."""
    FIELDS = auto()
    """Each field inside is judged for itself."""


@lru_cache(maxsize=1024)
def snake_case(key: str) -> str:
    return re.sub(r"(?<=[a-z0-9])[A-Z]", lambda found: "_" + found[0].lower(), key)


def marker_of(key: str, value: Json, path: JsonPath) -> Marker:
    return Marker(key, (*path, key), value.get("ttl") if isinstance(value, dict) else None)


def digest_of(role: str, fields: Iterable[Field]) -> int:
    # Version 2 of marshal keeps key order and tells 1 from 1.0 and True, and never depends on sharing.
    digest = hash(role)
    for name, _, value, _ in fields:
        digest = hash((digest, name, value if type(value) is str else marshal.dumps(value, 2)))
    return digest


def is_plain_text(part: Json) -> bool:
    """Says whether a part holds text and nothing else, not even a marker."""
    if type(part) is not dict or type(part.get("text")) is not str:
        return False
    return len(part) == 1 or (len(part) == 2 and part.get("type") in TEXT_TYPES)


def enables_citations(field: Field) -> bool:
    return field.value is True and field.name.endswith("citations.enabled")


def names_tool(field: Field) -> bool:
    """Says whether the field brings in a deferred tool, as a search result or a `tool_addition` does."""
    return field.form is FieldKind.TEXT and field.name.endswith(("tool_name", "tool.name"))


class FieldReader:
    """Collects the fields and markers of one block."""

    def __init__(self) -> None:
        self.fields: list[Field] = []
        self.markers: list[Marker] = []

    def read(self, value: Json, path: JsonPath, prefix: str = "", media: FieldKind | None = None) -> None:
        if isinstance(value, dict):
            self._read_object(value, path, prefix, media)
        elif isinstance(value, list):
            for position, element in enumerate(value):
                self.read(element, (*path, position), f"{prefix}{position}.", media)
        elif value is not None:
            self.fields.append(
                Field(prefix + "text", path, value, FieldKind.TEXT if isinstance(value, str) else FieldKind.LABEL)
            )

    def _read_object(self, value: JsonObject, path: JsonPath, prefix: str, media: FieldKind | None) -> None:
        kind = value.get("type")
        if isinstance(kind, str):
            # A text source is a document that the model reads as prose.
            media = None if kind in (*TEXT_TYPES, "content") else _media_form(kind, media)
        mime = value.get("mimeType") or value.get("mime_type")
        if media and isinstance(mime, str) and mime.startswith("image/"):
            media = FieldKind.IMAGE
        for key in _in_order(tuple(value)):
            child, name = value[key], snake_case(key)
            if child is None or (child is False and name in _OFF_BY_DEFAULT):
                continue
            if key in MARKER_KEYS:
                self.markers.append(marker_of(key, child, path))
            elif name in _VERBATIM and not isinstance(child, str):
                self.fields.append(Field(prefix + name, (*path, key), child, FieldKind.JSON))
            elif isinstance(child, dict | list):
                self.read(child, (*path, key), f"{prefix}{name}.", _media_form(name, media))
            elif name in _TEXT_OR_PARTS:
                self.read(child, (*path, key), f"{prefix}{name}.0.")
            elif name != "type" or child not in (*TEXT_TYPES, "message"):
                form = FieldKind.SEALED if (kind, name) == ("redacted_thinking", "data") else _form(name, child, media)
                self.fields.append(Field(prefix + name, (*path, key), child, form))


@lru_cache(maxsize=1024)
def _in_order(keys: tuple[str, ...]) -> list[str]:
    return sorted(keys, key=lambda key: (_RANK.get(snake_case(key), len(_RANK)), snake_case(key)))


@lru_cache(maxsize=1024)
def _media_form(name: str, inherited: FieldKind | None) -> FieldKind | None:
    if inherited or not _MEDIA_HOLDERS.search(name):
        return inherited
    return FieldKind.IMAGE if "image" in name or "screenshot" in name else FieldKind.FILE


def _form(name: str, value: Json, media: FieldKind | None) -> FieldKind:
    if name in _LABELS or not isinstance(value, str):
        return FieldKind.LABEL
    if name in _SEALED:
        return FieldKind.SEALED
    return media if media and name in _MEDIA else FieldKind.TEXT
