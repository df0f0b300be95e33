"""Pygments tokens, a line at a time, so that only the lines in view are ever read."""

import re
from collections.abc import Hashable
from enum import Enum, auto
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_OPENS_LIKE_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{"\]])')


class Language(Enum):
    JSON = auto()
    MARKDOWN = auto()


class Style(Enum):
    KEY = auto()
    STRING = auto()
    LITERAL = auto()
    HEADING = auto()
    PUNCTUATION = auto()


class Token(NamedTuple):
    start: int
    end: int
    style: Style


# By the start of a Pygments token type; the first that fits counts.
_STYLES = (
    ("Token.Name", Style.KEY),
    ("Token.Literal.String", Style.STRING),
    ("Token.Literal.Number", Style.LITERAL),
    ("Token.Keyword", Style.LITERAL),
    ("Token.Generic", Style.HEADING),
    ("Token.Punctuation", Style.PUNCTUATION),
)


def language_of(text: str) -> Language:
    """Tool results are often JSON inside a string."""
    return Language.JSON if _OPENS_LIKE_JSON.match(text, 0, 200) else Language.MARKDOWN


@lru_cache(maxsize=512)
def tokens(line: str, language: Language) -> tuple[Token, ...]:
    found, position = [], 0
    for _, kind, value in _lexer(language).get_tokens_unprocessed(line + "\n"):
        end = min(position + len(value), len(line))
        if (style := _style_of(kind)) and end > position:
            found.append(Token(position, end, style))
        position = end
    return tuple(found)


@cache
def _style_of(kind: Hashable) -> Style | None:
    return next((style for prefix, style in _STYLES if str(kind).startswith(prefix)), None)


@cache
def _lexer(language: Language) -> "Lexer":
    # Imported late: the Markdown lexer alone would cost a fifth of the start-up.
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(language.name.lower())
