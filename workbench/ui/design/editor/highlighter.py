"""The highlighter colours the text in view: its syntax, variables, clocks, ids and stand-in characters."""

import re
from collections.abc import Hashable, Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from PySide6.QtCore import QEvent, QObject, QPoint
from PySide6.QtGui import QColor, QTextCharFormat
from PySide6.QtWidgets import QTextEdit

from workbench.ui.design.editor.area import TextArea
from workbench.ui.tasks import single_shot
from workbench.ui.theme import theme, theme_events

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_OPENS_LIKE_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{"\]])')
# Pygments is slow on plain prose, in which it colours nothing.
_MAY_BE_MARKUP = re.compile(r"[#*_`~@\[]|^\s*(?:[->=]|\d+\.)")
# A line that begins further out of view than this is read from the middle.
_MARGIN = 600
Language: TypeAlias = Literal["json", "markdown"]


class SyntaxToken(NamedTuple):
    start: int
    end: int
    colour: str
    """The theme has a colour of this name."""


# A token gets the colour of the first prefix that its Pygments type starts with.
_COLOURS = {
    "Token.Name": "syntax_key",
    "Token.Literal.String": "syntax_string",
    "Token.Literal.Number": "syntax_literal",
    "Token.Keyword": "syntax_literal",
    "Token.Generic": "syntax_heading",
    "Token.Punctuation": "syntax_punctuation",
}


def language_of(text: str) -> Language:
    """Guesses the language from the opening characters, because tool results are often JSON inside a string."""
    return "json" if _OPENS_LIKE_JSON.match(text, 0, 200) else "markdown"


@lru_cache(maxsize=512)
def tokens(line: str, language: Language) -> tuple[SyntaxToken, ...]:
    if language == "markdown" and not _MAY_BE_MARKUP.search(line):
        return ()
    found, position = [], 0
    for _, kind, value in _lexer(language).get_tokens_unprocessed(line + "\n"):
        end = min(position + len(value), len(line))
        if (colour := _colour_of(kind)) and end > position:
            found.append(SyntaxToken(position, end, colour))
        position = end
    return tuple(found)


@cache
def _colour_of(kind: Hashable) -> str | None:
    return next((colour for prefix, colour in _COLOURS.items() if str(kind).startswith(prefix)), None)


@cache
def _lexer(language: Language) -> "Lexer":
    # Pygments is imported late, because the Markdown lexer alone would cost a fifth of the start-up.
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(language)


class Highlighter(QObject):
    """It colours with Qt's extra selections, which leave the document alone and cannot disturb an input method."""

    def __init__(self, area: TextArea) -> None:
        super().__init__(area)
        self.language: Language = "markdown"
        self.detected: Sequence[range] = ()
        self.sought: re.Pattern[str] | None = None
        self._area = area
        self._timer = single_shot(self, self.refresh)
        area.page_changed.connect(self.refresh_soon)
        area.verticalScrollBar().valueChanged.connect(self.refresh_soon)
        area.viewport().installEventFilter(self)
        theme_events().changed.connect(self.refresh_soon)
        self._painted = False

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Paint and not self._painted:
            self._painted = True
            self.refresh_soon()
        elif event.type() is QEvent.Type.Resize:
            self.refresh_soon()
        return False

    def refresh_soon(self) -> None:
        # Loading Pygments waits until the window is on screen.
        if self._painted:
            self._timer.start(0)

    def refresh(self) -> None:
        area, selections = self._area, []
        for start, end, text_format in self._formats(self._in_view()):
            selection = QTextEdit.ExtraSelection()
            selection.cursor = area.cursor_between(area.page.position(start), area.page.position(end))
            selection.format = text_format
            selections.append(selection)
        area.setExtraSelections(selections)

    def _in_view(self) -> range:
        area, page = self._area, self._area.page
        first = page.offset(area.cursorForPosition(QPoint(0, 0)).position())
        last = page.offset(area.cursorForPosition(area.viewport().rect().bottomRight()).position())
        earliest, latest = max(page.start, first - _MARGIN), min(page.end, last + _MARGIN // 4)
        line_end = area.text.find("\n", last, latest)
        return range(max(earliest, area.text.rfind("\n", earliest, first) + 1), latest if line_end < 0 else line_end)

    def _formats(self, view: range) -> Iterator[tuple[int, int, QTextCharFormat]]:
        colours, area, offset = theme(), self._area, view.start
        for line in area.text[view.start : view.stop].split("\n"):
            for token in tokens(line, self.language):
                yield offset + token.start, offset + token.end, _text_format(getattr(colours, token.colour))
            offset += len(line) + 1
        for found in self.detected:
            if found.start < view.stop and found.stop > view.start:
                yield found.start, found.stop, _text_format(colours.danger, colours.danger_soft, underlined=True)
        for span in area.spans:
            if span.start < view.stop and span.end > view.start:
                yield span.start, span.end, _text_format(colours.variable, colours.variable_soft)
        for match in self.sought.finditer(area.text, view.start, view.stop) if self.sought else ():
            yield match.start(), match.end(), _text_format(colours.text, colours.written_soft, underlined=True)
        for place in area.page.stand_ins(view.start, view.stop):
            yield place, place + 1, _text_format(colours.written_text, colours.written_soft)


def _text_format(colour: QColor, behind: QColor | None = None, underlined: bool = False) -> QTextCharFormat:
    text_format = QTextCharFormat()
    text_format.setForeground(colour)
    if behind:
        text_format.setBackground(behind)
    text_format.setFontUnderline(underlined)
    return text_format
