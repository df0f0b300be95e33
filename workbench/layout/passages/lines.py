"""Groups the lines of a shape into headings, lists, tables, paragraphs and the like, with no nesting yet.

Prompts are seldom strict Markdown. So each line is first rewritten as the Markdown that its author meant, and
markdown-it then says where each list, item, table and quote ends.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from workbench.core.patterns import compiled
from workbench.layout.passages.passage import PassageKind
from workbench.layout.passages.prose import field_name, has_sentences, runs_on
from workbench.layout.passages.shape import ELEMENT, FENCE, HIDDEN, JSON, VALUE

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_SHOWN = 400
"""markdown-it is shown only this much of a line, because its start says what it is."""
_LINE = compiled(r"(?m)^([^\S\n]*+)(\S[^\n]*+)")
_BULLET = compiled(r"[-*+][ \t]+|[•·・◦▪‣–][ \t]*")
_NUMBER = compiled(
    r"(?:\d{1,3}(?:\.\d{1,2})*[.)]|\(\w{1,2}\)|[a-z가나다라마바][.)])[ \t]+|[①-⑳][ \t]*|\d{1,2}[、．）]"
    r"|\d{1,2}\.(?=[^\W\d])"
    r"|\**(?i:step) ?\d{1,2}\b|\d{1,2} ?단계|第.{1,2}步|(?:ステップ|步骤|手順) ?\d"
)
_RULE = compiled(r"([-=*_#~─━])\1{2,}")
_HASHES = compiled(r"(#{1,6})(?:[ \t]|[^\x00-\x7f]|[A-Z])")
_FRAMED_HEADING = compiled(
    rf"\[[^\[\]:{HIDDEN}]{{2,50}}\]:?|【[^【】]{{1,40}}】[:：]?|<[^<>/|{HIDDEN}]{{1,40}}>|[■□◆◇▶].{{1,40}}"
    r"|[-=]{2,}+ ?[^-=|]{1,60}[-=]{2,}|==++ ?\w[\w ]{1,40}|-\w[\w ]{1,40}-|[一二三四五六七八九十]、.{1,20}"
)
_BOLD_HEADING = compiled(rf"\*\*[^*.!{HIDDEN}]{{1,60}}\*\*:?")
_CAPITALS_HEADING = compiled(r"[A-Z][A-Z_&/'()-]++(?: [A-Z\d_&/'()-]++){0,4}:?")
_TITLE = compiled(rf"[^.:!?。：{HIDDEN}]{{1,60}}:?")
_FRAMED_LEVEL, PLAIN_LEVEL = 7, 8
"""Headings that are not Markdown's rank below its six levels."""
_WRAPPERS = {VALUE: PassageKind.VALUE, FENCE: PassageKind.FENCE, JSON: PassageKind.JSON, ELEMENT: PassageKind.ELEMENT}
_CONTAINERS = {
    "bullet_list_open": PassageKind.LIST,
    "ordered_list_open": PassageKind.STEPS,
    "table_open": PassageKind.TABLE,
    "blockquote_open": PassageKind.QUOTE,
}


class LineGroup(NamedTuple):
    """It ends where the next one starts."""

    start: int
    kind: PassageKind
    level: int = 0
    """A heading has its rank here, and a numbered list its first number."""
    parts: tuple[int, ...] = ()
    """The items of a list, or the fields of a group of them, start at these offsets."""


class _Line(NamedTuple):
    start: int
    indent: int
    text: str
    after_blank: bool


def line_groups(shape: str) -> list[LineGroup]:
    lines, levels = _without_rules(list(_lines(shape)))
    markdown, numbers = _as_markdown(lines, levels)
    if set(markdown) <= set("x\n"):
        # Prose has only paragraphs, so it does not wait for markdown-it to load.
        firsts = [numbers[at] for at, line in enumerate(markdown.splitlines()) if not (at and line)]
        spans = pairwise([*dict.fromkeys(firsts), len(lines)])
        return [group for first, stop in spans for group in _paragraph_groups(lines[first:stop])]
    blocks: list[tuple[str, int, list[int]]] = []
    for token in _markdown_parser().parse(markdown):
        if token.map and token.level == 0:
            blocks.append((token.type, numbers[token.map[0]], []))
        elif token.map and token.level == 1 and token.type == "list_item_open":
            blocks[-1][2].append(lines[numbers[token.map[0]]].start)
    groups = []
    stops = [*[first for _, first, _ in blocks[1:]], len(lines)]
    for (name, first, items), stop in zip(blocks, stops, strict=False):
        if name == "heading_open":
            groups.append(LineGroup(lines[first].start, PassageKind.HEADING, levels[first]))
        elif name in _CONTAINERS:
            number = re.search(r"\d+", lines[first].text[:10])
            groups.append(LineGroup(lines[first].start, _CONTAINERS[name], int(number[0]) if number else 0, (*items,)))
        else:
            groups += _paragraph_groups(lines[first:stop])
    return groups


@cache
def _markdown_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("zero", {"maxNesting": 20}).enable(["heading", "list", "table", "blockquote"])
    return parser.disable(["inline", "text_join"])


def _lines(shape: str) -> Iterator[_Line]:
    position = 0
    for line in _LINE.finditer(shape):
        after_blank = not position or line.start() > position + 1
        yield _Line(line.start(), len(line[1][:40].expandtabs(4)), line[2].rstrip(), after_blank)
        position = line.end()


def _without_rules(lines: Sequence[_Line]) -> tuple[list[_Line], list[int]]:
    """Returns the lines that are no rules, and the level of each as a heading, or 0.

    A rule stays with the text above it, unless it is the top of a box around a heading.
    """
    kept: list[_Line] = []
    levels: list[int] = []
    rule: _Line | None = None
    box: _Line | None = None
    for line in lines:
        if not _RULE.fullmatch(line.text):
            box = rule if not line.after_blank else None
            kept.append(line._replace(after_blank=True) if rule else line)
            level = _heading_level(line)
            is_introduced = kept[1:] and not line.after_blank and kept[-2].text.endswith(":") and not levels[-1]
            levels.append(0 if level == _FRAMED_LEVEL and is_introduced else level)
            rule = None
        elif kept and not rule and not line.after_blank and kept[-1].after_blank and _TITLE.fullmatch(kept[-1].text):
            levels[-1] = levels[-1] if 0 < levels[-1] < _FRAMED_LEVEL else 1 if line.text[0] == "=" else 2
            kept[-1] = kept[-1]._replace(start=box.start) if box else kept[-1]
        else:
            rule = line
    return kept, levels


def _heading_level(line: _Line) -> int:
    if hashes := _HASHES.match(line.text):
        return len(hashes[1])
    if _FRAMED_HEADING.fullmatch(line.text):
        return _FRAMED_LEVEL
    if _NUMBER.match(line.text) or len(line.text) > 70:
        return 0
    in_capitals = _CAPITALS_HEADING.fullmatch(line.text) and (line.after_blank or line.text.endswith(":"))
    return PLAIN_LEVEL if in_capitals or _BOLD_HEADING.fullmatch(line.text) else 0


def _as_markdown(lines: Sequence[_Line], levels: Sequence[int]) -> tuple[str, list[int]]:
    """Returns the Markdown, and for each of its lines the number of the line that it stands for."""
    written: list[str] = []
    numbers: list[int] = []
    margin: int | None = None  # The open list is indented this far.
    bullet, is_tight = "- ", False
    for number, (line, level) in enumerate(zip(lines, levels, strict=True)):
        above = lines[number - 1].text if number else ""
        marker = bullet if _BULLET.match(line.text) else "1. " if _NUMBER.match(line.text) else ""
        inside = margin is not None and not 0 < level < PLAIN_LEVEL and line.indent > margin
        if margin is not None and not inside and not marker and not level:
            wrapped = not line.after_blank and line.text[0].islower() and runs_on(above, line.text)
            inside = (
                wrapped
                or _is_between_items(lines, number)
                or (above.endswith((":", "：")) and (not line.after_blank or line.text[0] in HIDDEN))
            )
        if marker == bullet and not inside:
            if is_tight and line.after_blank:
                # A blank line ends a list whose items have none between them. Markdown needs another bullet for that.
                marker = bullet = "* " if bullet == "- " else "- "
            is_tight = margin is not None and not line.after_blank
        if inside:
            new = ["    x"]
        elif level or marker:
            new, margin = ["", "# x" if level else f"{marker}x"], None if level else line.indent
        else:
            ends_table = "|" in above[:_SHOWN] and "|" not in line.text[:_SHOWN]
            parted = line.after_blank or margin is not None or (ends_table and above.startswith("|"))
            shown = line.text[:_SHOWN].replace("\r", " ")
            new, margin = [""] * parted + [shown if "|" in shown else ">x" if shown[0] == ">" else "x"], None
        written += new
        numbers += [number] * len(new)
    return "\n".join(written), numbers


def _is_between_items(lines: Sequence[_Line], number: int) -> bool:
    """A line of words that has lost its indentation still belongs to the list that goes on right below it."""
    line, below = lines[number], lines[number + 1] if number + 1 < len(lines) else None
    if below is None or line.after_blank or below.after_blank or line.text.endswith((":", "：")) or VALUE in line.text:
        return False
    return bool(_BULLET.match(below.text))


def _paragraph_groups(lines: Sequence[_Line]) -> list[LineGroup]:
    """Parts prose from the fields, variables and wrappers that follow it without a blank line."""
    found: list[tuple[PassageKind, list[int]]] = []
    above = ""
    for line in lines:
        kind = _kind_of(line.text)
        if not above or not runs_on(above, line.text):
            same = found and found[-1][0] is kind and kind in (PassageKind.FIELDS, PassageKind.PARAGRAPH)
            if same and not above.endswith((":", "：")):
                found[-1][1].append(line.start)
            else:
                found.append((kind, [line.start]))
        elif found[-1][0] is not PassageKind.FIELDS:
            found[-1] = (PassageKind.PARAGRAPH, found[-1][1])
        elif has_sentences(line.text):
            # The last field was only the first line of wrapped prose.
            *fields, first = found.pop()[1]
            found += [*([(PassageKind.FIELDS, fields)] if fields else []), (PassageKind.PARAGRAPH, [first])]
        above = line.text
    return [LineGroup(starts[0], kind, parts=tuple(starts)) for kind, starts in found]


def _kind_of(line: str) -> PassageKind:
    if line[0] in HIDDEN and not line.strip(f"{line[0]} \t"):
        return _WRAPPERS[line[0]]
    return PassageKind.FIELDS if field_name(line) else PassageKind.PARAGRAPH
