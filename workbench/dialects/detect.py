"""Recognises the wire format of a body."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.core.request import Dialect
from workbench.core.tree import JsonObject
from workbench.dialects.base import Format, objects_in, parts_in
from workbench.dialects.registry import FORMATS


class Detection(NamedTuple):
    dialect: Dialect
    certain: bool
    """False when the body is valid in several dialects and only its model, or nothing, decided."""


def detect(body: JsonObject, url: str | None = None, model: str | None = None) -> Detection:
    """`model` stands in when the body names none."""
    candidates = [wire for wire in FORMATS.values() if wire.could_be(body)]
    if not candidates:
        raise WorkbenchError("this is not a request body: it has no messages, input or contents")
    if len(candidates) == 1:
        return Detection(candidates[0].dialect, True)
    if shown := next(_signs(candidates, body, (url or "").partition("?")[0]), None):
        return Detection(shown.dialect, True)
    name, readings = str(body.get("model") or model or "").lower(), possible_readings(body) or [candidates[0].dialect]
    likely = next((dialect for dialect in readings if FORMATS[dialect].is_likely(body, name)), readings[0])
    return Detection(likely, len(readings) == 1)


def possible_readings(body: JsonObject) -> list[Dialect]:
    """Returns the dialects in which a body is valid if it shows no sign of any."""
    return [dialect for dialect, wire in FORMATS.items() if wire.can_be_ambiguous and wire.could_be(body)]


def _signs(candidates: Sequence[Format], body: JsonObject, url: str) -> Iterator[Format]:
    """Yields a format for each sign of it, with the strongest signs first."""
    yield from (wire for wire in candidates if url and re.search(wire.route, url))
    yield from (wire for wire in candidates if wire.declaring_key in body)
    # Most parts are bare text, which several formats write alike.
    parts = (part for part in parts_in(body) if len(part) != 2 or part.get("type") != "text" or "text" not in part)
    yield from (wire for part in parts for wire in candidates if wire.is_own_part(part))
    yield from (wire for tool in objects_in(body.get("tools")) for wire in candidates if wire.is_own_tool(tool))
    yield from (wire for wire in candidates if wire.has_own_keys(body))
