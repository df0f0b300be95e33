"""Finds the placeholders, loops and conditions of Jinja, Handlebars, Mustache and plain braces. Nothing is rendered."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.files.templates.text import Hole, Statement, Substitution, Text


class Engine(Enum):
    JINJA = auto()
    HANDLEBARS = auto()
    """Mustache is read as Handlebars."""


class BadTemplate(WorkbenchError):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(
            f"broken template at line {line}: {cause.rstrip('.')}. To read it as plain text, add --literal"
        )


class _TagKind(Enum):
    VALUE = auto()
    INCLUDE = auto()
    LOOP = auto()
    CONDITION = auto()
    DEFINITION = auto()
    ELSE = auto()
    END = auto()
    STATEMENT = auto()
    COMMENT = auto()


class _EngineTag(NamedTuple):
    start: int
    end: int
    kind: _TagKind
    expression: str = ""
    names: frozenset[str] = frozenset()
    """A loop or a statement defines these."""


@dataclass
class _OpenBlock:
    tag: _EngineTag
    depends_on: list[str] = field(default_factory=list)
    branches: list[list[str | Hole]] = field(default_factory=lambda: [[]])


_NAME = r"[^\W\d][\w-]*+(?>\.\w++|\[[\w'\"-]++\])*+"
_PLACEHOLDER_STYLES = (
    # Semantic Kernel writes {{$input}}, Go writes {{ .Name }}, and Dify writes {{#context#}}.
    re.compile(
        r"\{\{\{?+[-~]?+ *+(?!\$\w++\[)"
        rf"([$.#]?+{_NAME}(?> \w++)*+(?>\([^{{}}\n]*+|\s*+\|[^{{}}\n]*+)?+)"
        r"#?+ *+[-~]?+\}\}\}?"
    ),
    re.compile(rf"\$\{{ *+({_NAME})(?>:-[^{{}}\n]*+)?+ *+\}}"),
    # A brace after a backslash command, a caret or another brace is TeX or an escape.
    re.compile(rf"\\[a-zA-Z]++(?>\{{[^{{}}\n]*+\}})++|(?<![{{$^])\{{({_NAME})(?>![rsa])?+(?>:[^\s{{}}\"']++)?+\}}"),
)
_JINJA = re.compile(r"\{%[-+]?\s*+[a-z]++(?>(?!\{%|%\})[^\n])*+%\}|^[ \t]*+\{#[-\s]", re.MULTILINE)
_HANDLEBARS = re.compile(r"\{\{~?+(?:[#^/>] *+[^\W\d][^{}#\n]*+\}\}|!| *+role\s++[\"'])")
_HANDLEBARS_TAG = re.compile(
    r"""(?<!\\)\{\{~?+(?:
        !--(?>(?!--~?\}\}|\{\{!--).)*+--~?  # A long comment may hold braces.
        | \{[^{}]*+\}~?                     # Three braces leave a value unescaped.
        | (?>(?!\}\}|\{\{).)*+
    )\}\} | (?<!\\)\{\{""",
    re.DOTALL | re.VERBOSE,
)
_JINJA_KINDS = {
    "for": _TagKind.LOOP,
    **dict.fromkeys(("if", "with", "filter", "call", "trans"), _TagKind.CONDITION),
    **dict.fromkeys(("elif", "else", "pluralize"), _TagKind.ELSE),
    **dict.fromkeys(("endfor", "endif", "endwith", "endfilter", "endcall", "endtrans"), _TagKind.END),
    **dict.fromkeys(("endmacro", "endset"), _TagKind.END),
    **dict.fromkeys(("include", "extends"), _TagKind.INCLUDE),
    "macro": _TagKind.DEFINITION,
}
_CODE_EXAMPLE = re.compile(r"```(?:python|py|[jt]sx?|javascript|typescript|rust|csharp)\n(?>[^`]++|`(?!``))*+")
_MOST_DEPTH = 50
_WORD = re.compile(r"[^\W\d]\w*")


def read_template(text: Text, engine: Engine | None = None) -> Text:
    """Turns a template's tags into holes. With no engine named, the text's own tags decide."""
    string = text.string
    engine = engine or (
        Engine.JINJA if _JINJA.search(string) else Engine.HANDLEBARS if _HANDLEBARS.search(string) else None
    )
    if engine is None:
        return substitute_matches(text, _placeholders(string))
    template = object()
    tags = _jinja_tags(text) if engine is Engine.JINJA else _handlebars_tags(text)
    return text.substituted(_outermost(text, list(tags), template), template)


def substitute_matches(text: Text, matches: Sequence[re.Match[str]]) -> Text:
    """Makes a hole of each match, whose last group is its expression."""
    template = object()
    found = [Substitution(*each.span(), Hole(each[each.lastindex or 0], {template: each[0]})) for each in matches]
    return text.substituted(found, template) if found else text


def _placeholders(string: str) -> list[re.Match[str]]:
    """A template has one style, so the commonest is taken. Braces in another style are text for the model."""
    double, dollar, single = ([each for each in style.finditer(string) if each[1]] for style in _PLACEHOLDER_STYLES)
    if single and "{{" not in string:
        single = _outside_code_examples(string, single)
    # Doubled braces that are no placeholder, as in a JSON example, are the escapes of a format string.
    return single if single and string.count("{{") > 2 * len(double) else max(double, dollar, single, key=len)


def _outside_code_examples(string: str, matches: list[re.Match[str]]) -> list[re.Match[str]]:
    """In a fenced example of code, braces are the language's own, unless they have a line to themselves."""
    edges = [edge for example in _CODE_EXAMPLE.finditer(string) for edge in example.span()]
    return [each for each in matches if not bisect(edges, each.start()) % 2 or _is_whole_line(string, *each.span())]


def _is_whole_line(string: str, start: int, end: int) -> bool:
    return string[start - 1 : start] in ("", "\n") and string[end : end + 1] == "\n"


def _jinja_tags(text: Text) -> Iterator[_EngineTag]:
    from jinja2 import Environment, TemplateSyntaxError

    extensions = ["jinja2.ext.do", "jinja2.ext.loopcontrols", "jinja2.ext.i18n"]
    jinja = Environment(extensions=extensions, keep_trailing_newline=True)
    # The lexer drops the space that a minus sign trims. Without those signs, its tokens add up to the text.
    source = re.sub(r"(?<=\{[{%#])-|-(?=[}%#]\})|\r", " ", text.string)
    try:
        jinja.parse(source)
    except TemplateSyntaxError as error:
        offset = sum(len(line) + 1 for line in source.split("\n")[: error.lineno - 1])
        raise BadTemplate(text.line_at(offset), error.message or "its syntax is wrong") from None
    except RecursionError:
        raise BadTemplate(text.line_at(0), "its tags are nested too deeply") from None
    start = position = 0
    for _, token, value in jinja.lex(source):
        start = position if token.endswith("_begin") or token == "raw_end" else start
        position += len(value)
        inside = source[start + 2 : position - 2].strip("+ \t\n") if token.endswith("_end") else ""
        if token == "variable_end":
            yield _EngineTag(start, position, _TagKind.VALUE, inside)
        elif token == "comment_end":
            yield _EngineTag(start, position, _TagKind.COMMENT)
        elif token == "block_end":
            yield _jinja_statement(start, position, inside)
        elif token in ("raw_begin", "raw_end"):
            yield _EngineTag(start, position, _TagKind.STATEMENT)


def _jinja_statement(start: int, end: int, inside: str) -> _EngineTag:
    _, word, rest = re.split(r"(\w+)\s*", inside, maxsplit=1)
    if word == "for":
        targets, items = re.split(r"(?<=[\s)])in\b\s*", rest, maxsplit=1)
        return _EngineTag(start, end, _TagKind.LOOP, items, frozenset({"loop", *_WORD.findall(targets)}))
    if word in ("set", "macro", "import", "from", "do"):
        kind = _TagKind.DEFINITION if word == "macro" or (word == "set" and "=" not in rest) else _TagKind.STATEMENT
        return _EngineTag(start, end, kind, rest, frozenset(_WORD.findall(re.split(r"[=(]", rest)[0])))
    return _EngineTag(start, end, _JINJA_KINDS.get(word, _TagKind.STATEMENT), rest)


def _handlebars_tags(text: Text) -> Iterator[_EngineTag]:
    opened: list[tuple[str, int]] = []
    for found in _HANDLEBARS_TAG.finditer(text.string):
        start, end = found.span()
        if found[0] == "{{":
            raise BadTemplate(text.line_at(start), "{{ is never closed")
        inside = found[0].strip("{}~").strip()
        sign, words = inside[:1], inside[1:].lstrip(">*").split(maxsplit=1)
        if sign == "!":
            yield _EngineTag(start, end, _TagKind.COMMENT)
        elif sign == "=":
            raise BadTemplate(text.line_at(start), "a change of delimiters cannot be followed")
        elif inside == "^" or inside.split()[:1] == ["else"]:
            yield _EngineTag(start, end, _TagKind.ELSE, inside.removeprefix("else").strip("^ ").removeprefix("if "))
        elif sign in ("#", "^") and words:
            opened.append((words[0], start))
            is_condition = sign == "^" or words[0].startswith(("if", "unless"))
            yield _EngineTag(
                start, end, _TagKind.CONDITION if is_condition else _TagKind.LOOP, words[-1].split(" as |")[0]
            )
        elif sign == "/":
            if not opened or words[:1] != [opened[-1][0]]:
                wanted = f"{{{{/{opened[-1][0]}}}}} must come first" if opened else "nothing is open"
                raise BadTemplate(text.line_at(start), f"{found[0]} closes a block, but {wanted}")
            opened.pop()
            yield _EngineTag(start, end, _TagKind.END)
        else:
            yield _EngineTag(start, end, _TagKind.INCLUDE if sign == ">" else _TagKind.VALUE, inside.lstrip(">& "))
    if opened:
        raise BadTemplate(text.line_at(opened[-1][1]), f"{{{{#{opened[-1][0]}}}}} is never closed")


def _outermost(text: Text, tags: Sequence[_EngineTag], template: object) -> Iterator[Substitution]:
    """Folds each loop and condition, with all that is in it, into one hole."""
    blocks: list[_OpenBlock] = []
    definitions: dict[str, str] = {}
    string, position = text.string, 0
    for tag in tags:
        if blocks:
            blocks[-1].branches[-1].append(string[position : tag.start])
        position, start, kind = tag.end, tag.start, tag.kind
        value: str | Hole | Statement = ""
        if kind in (_TagKind.LOOP, _TagKind.CONDITION, _TagKind.DEFINITION):
            blocks.append(_OpenBlock(tag))
            if len(blocks) > _MOST_DEPTH:
                raise BadTemplate(text.line_at(start), "its tags are nested too deeply")
            continue
        if kind is _TagKind.ELSE and blocks:
            blocks[-1].branches.append([])
            blocks[-1].depends_on += filter(None, [tag.expression])
            continue
        if kind is _TagKind.END:
            block = blocks.pop()
            start = block.tag.start
            value = _block_value(block, {template: string[start:position]})
        elif kind in (_TagKind.VALUE, _TagKind.INCLUDE):
            defined = tuple(definitions[word] for word in _WORD.findall(tag.expression) if word in definitions)
            value = Hole(
                tag.expression, {template: string[start:position]}, defined, is_unknown=kind is _TagKind.INCLUDE
            )
        elif kind is _TagKind.STATEMENT:
            definitions |= dict.fromkeys(tag.names, tag.expression.partition("=")[2])
            value = Statement(tag.names)
        if not blocks:
            # A comment or a statement that has a line to itself takes the line's end along.
            takes_line_end = _is_whole_line(string, start, position) and not isinstance(value, Hole)
            yield Substitution(start, position + takes_line_end, value)
        elif isinstance(value, Hole):
            blocks[-1].branches[-1].append(value)


def _block_value(block: _OpenBlock, spellings: dict[object, str]) -> Hole | Statement:
    tag = block.tag
    if tag.kind is _TagKind.DEFINITION:
        return Statement(tag.names)
    inner = [part for branch in block.branches for part in branch if isinstance(part, Hole)]
    used = [each for hole in inner for each in (hole.expression, *hole.depends_on)]
    if tag.kind is _TagKind.LOOP:
        # An item changes as its list does. Handlebars gives the item no name, so all that is inside may be the item's.
        used = [each for each in used if tag.names and tag.names.isdisjoint(_WORD.findall(each))]
    elif len(block.branches) == 1:
        block.branches.append([])
    return Hole(tag.expression, spellings, (*block.depends_on, *used), tuple(map(tuple, block.branches)))
