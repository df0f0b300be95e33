"""How a sentence names a call, a place in a request or a piece of the user's text."""

import json
import unicodedata
from typing import TYPE_CHECKING

from workbench.core.block import BlockPlace, Section
from workbench.core.cause import Cause
from workbench.core.figures import shortened
from workbench.core.patterns import compiled
from workbench.core.tree import Json, JsonPath, place

if TYPE_CHECKING:
    from workbench.core.layout import Rate
    from workbench.diagnose import Diagnosis

_QUOTED_MOST = 32
_SYSTEM_KEYS = ("system", "instructions", "systemInstruction", "system_instruction")
_MESSAGES_KEYS = ("messages", "input", "contents")
_BLOCK_PATH = compiled(r"\w+(\[\d+\])?(\.(content|parts)\[0\])?")
_WHEN = {"call": "on every call", "conversation": "in every conversation", "day": "every day", "never": "never"}
_SECTIONS = {Section.TOOLS: "the tools", Section.SYSTEM: "the system prompt", Section.MESSAGES: "the messages"}


def when(rate: "Rate") -> str:
    """Follows a verb, as in `changes for every user`."""
    return _WHEN.get(rate, f"for every {rate}")


def call_name(index: int) -> str:
    return f"call {index + 1:,}"


def place_name(path: JsonPath | Section | None) -> str:
    """Leaves out the last steps of a path where they say nothing: `/system/0/text` is `system[0]`."""
    if isinstance(path, Section):
        return f"the end of {path.label}"
    if not path:
        return "" if path is None else "the body"
    while len(path) > 1 and path[-1] in ("text", "content"):
        path = path[:-1]
    return shown(place(path), 72)


def block_name(block: BlockPlace, with_quotes: bool = True) -> str:
    """Returns `the system prompt`, `the tool search_orders` or `message 4`. A tool's name is prompt text."""
    if block.section is Section.TOOLS:
        return f"the tool {shown(block.tool, 64)}" if block.tool and with_quotes else f"tool {block.number:,}"
    if block.section is Section.MESSAGES:
        return f"message {block.number:,}"
    return f"part {block.number:,} of the system prompt" if block.number else "the system prompt"


def cause_place(found: "Diagnosis", with_quotes: bool = True) -> str:
    """Names the block to blame in plain words. It returns nothing where no block is, as for a setting or an expiry."""
    if isinstance(found.place, Section):
        return f"the end of {_SECTIONS[found.place]}"
    return block_name(found.block, with_quotes) if found.block and found.near is None else ""


def part_name(path: JsonPath | Section | None) -> str:
    """Names a place in plain words where only its path is known, and not its block."""
    if isinstance(path, Section) or not path:
        return _SECTIONS[path] if isinstance(path, Section) else ""
    if "tools" in path[:2] or path[0] in _SYSTEM_KEYS:
        return _SECTIONS[Section.SYSTEM if path[0] in _SYSTEM_KEYS else Section.TOOLS]
    if path[0] in _MESSAGES_KEYS and path[1:] and isinstance(path[1], int):
        return f"message {path[1] + 1:,}"
    return place_name(path)


def exact_place(found: "Diagnosis") -> str:
    """Returns `byte 34 of system[0]`, or only the place, or nothing."""
    return f"byte {found.offset:,} of {place_name(found.place)}" if found.difference else place_name(found.place)


def at(place: str) -> str:
    return f" at {place}" if place else ""


def place_detail(found: "Diagnosis") -> str:
    """Returns the exact place in brackets, to end a sentence with. Settings and whole tools are named already.

    A path is given only where the block's name would not tell which of its texts is meant, as within a tool.
    """
    if not found.path or found.setting or found.cause in (Cause.TOOL_ORDER, Cause.TOOL_SET):
        return ""
    path = found.place
    is_whole_block = isinstance(path, Section) or _BLOCK_PATH.fullmatch(place_name(path))
    place = (is_whole_block and cause_place(found)) or place_name(path)
    return f" (first difference: byte {found.offset:,} of {place})" if found.difference else f" (at {place})"


def shown_value(value: Json, absent: str = "not set") -> str:
    if value is None:
        return absent
    if isinstance(value, dict) and isinstance(value.get("type"), str) and len(value) <= 2:
        return " ".join(shown_value(value[key]) for key in sorted(value, key=lambda key: key != "type"))
    return shown(value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False), 48)


def shown(text: str, most: int = _QUOTED_MOST) -> str:
    """Returns a short piece of the user's text, on one line and with nothing invisible in it."""
    cut = shortened(text, most)
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in cut)


def quoted(text: str) -> str:
    return f"“{shown(text)}”"


def excerpts(a: str, b: str, position: int) -> tuple[str, str, str]:
    """Returns both strings around their first difference, each on one line, and the start that the lines share."""
    start = max(0, position - _QUOTED_MOST)
    lead = ("…" if start else "") + shown(a[start:position])
    return lead + shown(a[position : position + 64]), lead + shown(b[position : position + 64]), lead


def character_name(character: str) -> str:
    """Returns a name such as `U+00A0 NO-BREAK SPACE`. The Unicode database has none for control characters."""
    controls = {"\n": "LINE FEED", "\r": "CARRIAGE RETURN", "\t": "TAB", "\0": "NULL", "\x1b": "ESCAPE"}
    unnamed = {"Cc": "CONTROL CHARACTER", "Cs": "LONE SURROGATE"}.get(unicodedata.category(character), "")
    return f"U+{ord(character):04X} {controls.get(character) or unicodedata.name(character, unnamed)}".rstrip()
