"""These are the prompts that the readers find in a file."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from workbench.core.block import Role
from workbench.core.request import Dialect
from workbench.core.tree import Json, JsonObject
from workbench.files.templates.text import Text

MARKER = "<!-- cache breakpoint -->"
SPLITTER = "cache_blocks"
"""This names the function that a fix adds to a program, to cut a prompt into blocks at its marker lines."""

ROLES = {
    **dict.fromkeys(("system", "developer"), Role.SYSTEM),
    **dict.fromkeys(("user", "human"), Role.USER),
    **dict.fromkeys(("assistant", "model", "ai"), Role.ASSISTANT),
}
_PROMPT_NAME = re.compile(
    r"prompt|template|system|instruction|persona|preamble|backstory|프롬프트|提示|プロンプト", re.I
)
_NOT_PROSE = re.compile(
    r"\s*+(?:<!doctype|<html|<div|<svg|<\?xml|select\b.*\bfrom\b|create table|insert into|#!)", re.I | re.S
)


class SdkArgument(NamedTuple):
    """A text is handed to an SDK call at this place, where a breakpoint can be written as code."""

    start: int
    end: int
    expression: tuple[int, int]
    is_block: bool = False
    """It is one element of a list of blocks, and not a message's whole content."""
    splits: int = 0
    """The code cuts it at this many marker lines."""
    marker: JsonObject | None = None
    """These keys mark a block that is cut off, or the whole block if none is."""


class ListPlace(NamedTuple):
    """A block or a message is this element of a list, whose elements can change places."""

    list_start: int
    start: int
    end: int


class Instructions(NamedTuple):
    """The Responses API takes no breakpoint in `instructions`, so a text that needs one moves into `input`."""

    keyword: tuple[int, int]
    """This is the whole argument, with its name and its comma."""
    input: tuple[int, int]
    input_type: type | None
    """The input is a `str` or a `list` that is written in the call, or else a name that may be either."""


@dataclass(frozen=True, eq=False)
class PromptText:
    """A prompt has one of these for each message, or for each block where the code writes blocks out."""

    role: Role
    text: Text
    argument: SdkArgument | None = None
    place: ListPlace | None = None
    instructions: Instructions | None = None


@dataclass(frozen=True, eq=False)
class SourcePrompt:
    name: str
    line: int
    texts: tuple[PromptText, ...]
    model: str | None = None
    samples: Mapping[str, Json] = field(default_factory=dict)
    dialect: Dialect | None = None
    call: Mapping[str, Any] | None = None
    """The body of an SDK call has each `PromptText` in the place of its content or block."""
    unknown: tuple[str, ...] = ()
    """These arguments of the call could not be followed."""


def looks_like_prompt(name: str, text: str) -> bool:
    """A string is a prompt if its name says so and it has a few words, or if it is a few sentences of prose."""
    letters = sum(map(str.isalpha, text))
    has_words = " " in text.strip() or not text.isascii()
    return has_words and letters >= (20 if _PROMPT_NAME.search(name) else 200) and not _NOT_PROSE.match(text)


def role_by_name(name: str) -> Role | None:
    """Reads names such as `system`, `user_prompt` and `systemMessage`."""
    found = re.fullmatch(r"([a-z]+?)[_-]?(?:prompt|message|template|instructions?|prompt_template)?", name.lower())
    return ROLES.get(found[1]) if found and found[1] != "model" else None
