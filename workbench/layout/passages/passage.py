"""A passage is a stretch of a block's text that means something only as a whole."""

from bisect import bisect_right
from collections.abc import Sequence
from enum import StrEnum
from operator import attrgetter
from typing import NamedTuple

from workbench.core.figures import shortened
from workbench.core.patterns import compiled

_LONGEST_TITLE = 40
_PLACEHOLDER = compiled(r"\{\{ ?(\w+) ?\}\}")
_MARKUP = compiled(r"^[\s#*_=>\[【<■□◆◇▶●•+-]+|[\s#*_=>\]】:：.。-]+$")


class PassageKind(StrEnum):
    SECTION = "section"
    """Its first child is its heading."""
    HEADING = "heading"
    ELEMENT = "element"
    """If it has children, the first and the last are its tags."""
    TAG = "tag"
    LABELLED = "labelled"
    """Its first child, such as `Documents:`, introduces the others."""
    LABEL = "label"
    EXAMPLE = "example"
    FENCE = "fence"
    JSON = "json"
    LIST = "list"
    STEPS = "steps"
    ITEM = "item"
    TABLE = "table"
    QUOTE = "quote"
    FIELDS = "fields"
    FIELD = "field"
    """It is one line of the form `Name: value`."""
    PARAGRAPH = "paragraph"
    SENTENCE = "sentence"
    VALUE = "value"
    """It is a variable on a line of its own, or a stretch that the parser was told to keep whole."""


class Passage(NamedTuple):
    """Offsets are code points. A passage includes the blank lines that follow it."""

    start: int
    end: int
    kind: PassageKind
    title: str
    children: tuple["Passage", ...] = ()
    """If there are any, they cover the passage with no gap."""


def path_to(passages: Sequence[Passage], offset: int) -> list[Passage]:
    """Returns the passages that hold the character at `offset`, from the outermost to the innermost."""
    path = []
    while passages:
        path.append(passages[max(0, bisect_right(passages, offset, key=attrgetter("start")) - 1)])
        passages = path[-1].children
    return path


def title_of(text: str, start: int, end: int) -> str:
    """Returns the first words of the stretch, without their markup."""
    line = text[start : min(end, start + 3 * _LONGEST_TITLE)].strip().partition("\n")[0]
    words = " ".join(line.split())
    if placeholder := _PLACEHOLDER.fullmatch(words):
        words = placeholder[1].replace("_", " ").capitalize()
    return shortened(_MARKUP.sub("", words).replace("**", "") or words, _LONGEST_TITLE)
