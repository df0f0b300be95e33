"""Finds the template literals of a JavaScript or TypeScript file, with the file's own constants filled in."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from pygments.lexers.javascript import TypeScriptLexer
from pygments.token import String

from workbench.core.block import Role
from workbench.core.errors import WorkbenchError
from workbench.files.templates.engines import read_template
from workbench.files.templates.prompt import PromptText, SourcePrompt, looks_like_prompt
from workbench.files.templates.text import HOLE, Buffer, Hole, SourcePiece, Spelling, Text, spelled

_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", "\n": ""}
# The name comes from `const name =`, `name:`, `name = (…) =>` or the function that returns the literal.
_ASSIGNED = re.compile(
    r"""(?<![\w$])([\w$]++)["']?\s*(?::[^=`;\n]*=|[:=])\s*
    (?:(?:async\s*)?\([^`;]*=>\s*)?  # An arrow function may return it.
    (?:[\w.]+\(?\s*)?\Z              # A tag or a call, such as dedent, may stand ahead of it.""",
    re.VERBOSE,
)
_FUNCTION = re.compile(r"function\s+([\w$]+)|(?:const|let)\s+([\w$]+)[^=\n]*=\s*(?:async\s*)?\(")
_MODEL = re.compile(r"""\bmodel\s*:\s*(?:[\w.]+\(\s*)?["']([\w./:@-]+)["']""")
_QUOTED = re.compile(r"""'[^'\n]*+'|"[^"\n]*+"|`[^`]*+`""")
_REACH_OF_A_SUM = 300
_MOST_DEPTH = 8
_LONGEST_FUNCTION = 2000


@dataclass(eq=False)
class _TemplateLiteral:
    start: int
    end: int = 0
    fields: list[tuple[int, int]] = field(default_factory=list)


def read_javascript(buffer: Buffer, literal: bool) -> list[SourcePrompt]:
    source, literals = buffer.text, list(_template_literals(buffer))
    reader = _LiteralReader(buffer, literals)
    texts = {each: reader.text(each) for each in literals}
    models = set(_MODEL.findall(source))
    prompts = []
    for each, text in texts.items():
        name, line = _name(source, each.start), buffer.line(each.start)
        if each not in reader.filled_in and looks_like_prompt(name, text.string):
            text = text if literal or text.holes else read_template(text)
            text = Text((*_joined_ahead(buffer, each.start - 1), *text.pieces))
            model = next(iter(models)) if len(models) == 1 else None
            prompts.append(SourcePrompt(name or "prompt", line, (PromptText(Role.SYSTEM, text),), model))
    return prompts


def _joined_ahead(buffer: Buffer, start: int) -> Iterator[SourcePiece]:
    """Yields an unknown that cannot move for what `+` joins ahead of a literal, since that could hide all of it."""
    ahead = buffer.text[max(start - _REACH_OF_A_SUM, 0) : start].rstrip()
    if ahead.endswith(("+", "+=")):
        operands = re.split(r"[=;:]|\breturn\b", _QUOTED.sub(_fields_in, ahead.rstrip("+=")))[-1]
        expression = " ".join(operands.replace("+", " ").split()).strip("( ") or "text"
        hole = Hole(expression, is_constant=expression.isupper(), is_unknown=True)
        yield SourcePiece(HOLE, start, start, Spelling(buffer, lambda _: None), hole)


def _fields_in(string: re.Match[str]) -> str:
    return " ".join(re.findall(r"\$\{([^{}]*)\}", string[0]))


def _template_literals(buffer: Buffer) -> Iterator[_TemplateLiteral]:
    """Yields the outermost literals. One that is nested in a field is part of that field."""
    found, depth, field_start = None, 0, 0
    for offset, token, value in TypeScriptLexer().get_tokens_unprocessed(buffer.text):
        if found and token is String.Interpol:
            depth += 1 if value == "${" else -1
            if value == "${" and depth == 1:
                field_start = offset
            elif not depth:
                found.fields.append((field_start, offset + 1))
        elif token is String.Backtick and value == "`" and not depth:
            if found:
                found.end = offset
                yield found
            found = None if found else _TemplateLiteral(offset + 1)
    if found:
        raise WorkbenchError(f"the template literal at line {buffer.line(found.start)} is never closed")


def _name(source: str, start: int) -> str:
    ahead = source[max(start - 300, 0) : start - 1]
    if ahead.rstrip().endswith("return"):
        functions = _FUNCTION.findall(source, max(start - _LONGEST_FUNCTION, 0), start)
        return "".join(functions[-1]) if functions else ""
    found = _ASSIGNED.search(ahead)
    return found[1] if found else ""


class _LiteralReader:
    def __init__(self, buffer: Buffer, literals: list[_TemplateLiteral]) -> None:
        self._buffer, source = buffer, buffer.text
        self._uses = Counter(re.findall(r"[\w$]+", source))
        declared = Counter(re.findall(r"\b(?:const|let|var)\s+([\w$]+)", source))
        self._constants: dict[str, _TemplateLiteral] = {}
        for each in literals:
            found = re.search(
                r"\bconst\s+([\w$]+)\s*(?::\s*string\s*)?=\s*`\Z", source[max(each.start - 200, 0) : each.start]
            )
            is_whole_value = re.match(r"`\s*(?:;|\n\s*[^\s+.]|\Z)", source[each.end : each.end + 200])
            if found and declared[found[1]] == 1 and is_whole_value:
                self._constants[found[1]] = each
        self.filled_in: set[_TemplateLiteral] = set()

    def text(self, literal: _TemplateLiteral, other_uses: int = 0, depth: int = 0) -> Text:
        source = self._buffer.text
        spelling = Spelling(self._buffer, lambda parts: spelled(parts, literal, _escape), other_uses)
        pieces: list[SourcePiece] = []
        position = literal.start
        for start, end in literal.fields:
            expression = source[start + 2 : end - 1].strip()
            hole = Hole(expression, {literal: source[start:end]}, is_constant=expression.isupper())
            own = SourcePiece(HOLE, start, end, spelling, hole)
            pieces += _plain(spelling, position, start)
            if (constant := self._constants.get(expression)) and depth < _MOST_DEPTH:
                self.filled_in.add(constant)
                # The name stands once where it is declared, and once here.
                uses = other_uses + self._uses[expression] - 2
                pieces += self.text(constant, uses, depth + 1).named_by(own).pieces
            else:
                pieces.append(own)
            position = end
        return Text((*pieces, *_plain(spelling, position, literal.end)))


def _plain(spelling: Spelling, start: int, end: int) -> Iterator[SourcePiece]:
    source = spelling.buffer.text
    for found in _ESCAPE.finditer(source, start, end):
        code = found[1] or found[2] or found[3]
        yield SourcePiece(source[start : found.start()], start, found.start(), spelling)
        yield SourcePiece(chr(int(code, 16)) if code else _ESCAPED.get(found[4], found[4]), *found.span(), spelling)
        start = found.end()
    yield SourcePiece(source[start:end], start, end, spelling)


def _escape(text: str) -> str:
    return re.sub(r"[\\`]|\$(?=\{)", r"\\\g<0>", text)
