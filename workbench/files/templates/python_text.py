"""Works out the text that a Python expression builds, from literals, constants, formatting and concatenation."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from string import Formatter
from typing import NamedTuple

from workbench.files.templates.engines import BadTemplate, read_template, substitute_matches
from workbench.files.templates.python_names import NameBinding, PythonFile, Scope, called_name, is_constant_name
from workbench.files.templates.python_strings import (
    StringLiteral,
    dedented,
    new_literals,
    string_literals,
    string_parts,
    written_in,
)
from workbench.files.templates.text import HOLE, Hole, SourcePiece, Spelling, Substitution, Text

_MOST_DEPTH = 12
_MOST_STEPS = 5000
"""A few constants that each repeat the one before can stand for billions of pieces."""
_FORMAT_FIELD = re.compile(r"\{\{|\}\}|\{(?:[^{}]|\{[^{}]*\})*\}")
_PERCENT_FIELD = re.compile(r"%(?:\((\w+)\))?[-\d.]*[sdrf]")
_SEPARATOR = re.compile(r"\s*[+,]?\s*")
_TAKES_A_PLUS = (ast.Constant, ast.JoinedStr, ast.Name, ast.Attribute, ast.Call, ast.Subscript, ast.BinOp)
"""Text can be added behind these expressions with no brackets around them."""
_FILLERS = ("render", "substitute", "safe_substitute", "replace", "format_prompt", "compile")


class Context(NamedTuple):
    scope: Scope
    other_uses: int = 0
    margin: str = ""
    """This names the function that takes the margin off the text, if any."""
    depth: int = 0


class TextFollower:
    def __init__(self, file: PythonFile) -> None:
        self.file = file
        self.used: set[ast.AST] = set()
        """These values became part of some text, so they are no prompts of their own."""
        self._steps = 0

    def text(self, node: ast.expr, context: Context) -> Text:
        """Returns the text of an argument or of an assigned value. What cannot be followed is one hole."""
        self._steps = 0
        return self._operands([node], context, must_be_text=False) or Text(())

    def unknown(self, node: ast.expr) -> Text:
        """Returns one hole that cannot move, for messages or blocks that the file does not write out."""
        start, _ = self.file.span(node) or (0, 0)
        hole = Hole(self.file.code(node).lstrip("*"), is_unknown=True)
        return Text((SourcePiece(HOLE, start, start, Spelling(self.file.buffer, lambda _: None), hole),))

    def followed(self, node: ast.AST, context: Context) -> Text | None:
        """Returns None if the expression is not a text that the file writes out."""
        self._steps = 0
        return self._followed(node, context)

    def _followed(self, node: ast.AST, context: Context) -> Text | None:
        self._steps += 1
        if context.depth > _MOST_DEPTH or self._steps > _MOST_STEPS:
            return None
        match node:
            case ast.Constant(value=str()) | ast.JoinedStr():
                found = self._literals(node, context)
            case ast.BinOp(op=ast.Add()):
                found = self._operands(list(_summands(node)), context)
            case ast.BinOp(op=ast.Mod(), left=left, right=right):
                found = self._percent_formatted(left, right, context)
            case ast.Call():
                found = self._called(node, context) or self._named(node, context)
            case _:
                found = self._named(node, context)
        if found:
            self.used.add(node)
        return found

    def inside(self, node: ast.AST, binding: NameBinding, context: Context) -> Context:
        other_uses = context.other_uses + self.file.other_uses(node, context.scope)
        return Context(binding.scope, other_uses, context.margin, context.depth + 1)

    def _named(self, node: ast.AST, context: Context) -> Text | None:
        binding = self.file.binding(node, context.scope)
        if not binding or not isinstance(binding.value, ast.expr):
            return None
        inner = self.inside(node, binding, context)
        if not (first := self._operands([binding.value], inner)):
            return None
        texts = [first]
        for added in self.file.additions(node, context.scope):
            if isinstance(added.value, ast.expr):
                texts.append(self._added(node, added, added.value, binding, inner))
        return Text.join(texts)

    def _added(
        self, node: ast.AST, added: NameBinding, value: ast.expr, binding: NameBinding, context: Context
    ) -> Text:
        """Returns what a `+=` or an `append` adds. If it may not have run when `node` is read, it cannot move."""
        statement = self.file.parents[added.statement] if isinstance(added.statement, ast.Call) else added.statement
        text = self._operand(value, context, self.file.own_lines(statement), " + ")[0]
        around = list(self.file.conditions(added._replace(statement=statement), binding))
        span, read_at = self.file.span(value) or (0, 0), self.file.span(node)
        is_read = isinstance(getattr(node, "ctx", None), ast.Load)
        if not around and not (is_read and read_at and read_at < span and added.scope is self.file.scopes[node]):
            return text
        tests = [getattr(each, "test", None) or getattr(each, "iter", None) for each in around]
        first, *rest = [self.file.code(test) for test in tests if test] or [ast.unparse(node)]
        body = tuple(piece.hole or piece.text for piece in text.pieces)
        if around and isinstance(around[0], ast.If):
            hole = Hole(first, {}, (*rest, *(each.expression for each in text.holes)), (body, ()))
        else:
            hole = Hole(first, {}, tuple(rest), (body,))
        return Text((SourcePiece(HOLE, *span, Spelling(self.file.buffer, lambda _: None, other_uses=1), hole),))

    def _joined(self, separator: str, items: ast.expr, context: Context) -> Text | None:
        """Follows `separator.join(items)` for a list that is written out, or that a name holds and `append` extends."""
        binding = self.file.binding(items, context.scope) if isinstance(items, ast.Name) else None
        listed, inner = (binding.value, self.inside(items, binding, context)) if binding else (items, context)
        if not isinstance(listed, ast.List | ast.Tuple):
            return None
        texts = [text for text, _ in self._each_operand(listed.elts, inner)]
        for added in self.file.additions(items, context.scope):
            match added.value:
                case ast.Call(func=ast.Attribute(attr="append"), args=[value]) if binding:
                    texts.append(self._added(items, added, value, binding, inner))
                case _:
                    return None
        # The file spells the separator nowhere between the items, so it can be cut only between whole pieces.
        unwritten = Spelling(self.file.buffer, lambda _: None)
        between = Text(tuple(SourcePiece(character, 0, 0, unwritten) for character in separator))
        return Text.join([each for text in texts for each in (between, text)][1:]) if texts else None

    def _operands(self, nodes: Sequence[ast.expr], context: Context, must_be_text: bool = True) -> Text | None:
        parts = self._each_operand(nodes, context)
        if must_be_text and not any(is_text for _, is_text in parts):
            return None
        return Text.join(text for text, _ in parts)

    def _each_operand(self, nodes: Sequence[ast.expr], context: Context) -> list[tuple[Text, bool]]:
        """Returns each operand's text, and whether it could be followed."""
        spans = [span for node in nodes if (span := self.file.span(node))]
        if len(spans) < len(nodes):
            # Inside an f-string's field nothing has a place, so only a lone name can be followed.
            text = self._followed(nodes[0], context) if len(nodes) == 1 else None
            return [(text, True)] if text else []
        parts = []
        for node, span, following in zip(nodes, spans, [*spans[1:], None], strict=False):
            gap = self.file.buffer.text[span[1] : following[0]] if following else ""
            whole = (span[0], following[0]) if following and _SEPARATOR.fullmatch(gap) else None
            parts.append(self._operand(node, context, whole, gap if whole and "+" in gap else " + "))
        return parts

    def _operand(
        self, node: ast.expr, context: Context, whole: tuple[int, int] | None, joiner: str
    ) -> tuple[Text, bool]:
        """`whole` is what goes if all of the operand moves. Without it the operand stays, and the patch is refused."""
        buffer, (start, end) = self.file.buffer, self.file.span(node) or (0, 0)
        own = SourcePiece(HOLE, *(whole or (start, start)), Spelling(buffer, lambda _: None), self._hole(node, context))
        followed = self._followed(node, context)
        if not followed:
            text = Text((own,))
        elif isinstance(node, ast.Constant | ast.JoinedStr):
            text = _removable(followed, whole)
        else:
            text = followed.named_by(own) if whole else followed
        if isinstance(node, _TAKES_A_PLUS):
            write = partial(new_literals, joiner, context.scope, end)
            text = Text(
                (*text.pieces, SourcePiece("", end, end, Spelling(buffer, write, context.other_uses, preference=-1)))
            )
        return text, bool(followed)

    def _hole(self, node: ast.expr, context: Context, field: str | None = None, offset: int = 0) -> Hole:
        code, binding = self.file.code(node), self.file.binding(node, context.scope)
        defined = (ast.unparse(binding.value),) if binding and isinstance(binding.value, ast.expr) else ()
        is_simple = isinstance(node, ast.Name | ast.Attribute | ast.Call | ast.Subscript)
        field = field or (f"{{{code}}}" if is_simple else f"{{({code})}}")
        spellings: dict[object, str] = {context.scope: field} if self.file.is_settled(node, context.scope) else {}
        offset = (self.file.span(node) or (offset,))[0]
        return Hole(code, spellings, defined, offset=offset, is_constant=is_constant_name(code))

    def _literals(self, node: ast.expr, context: Context) -> Text | None:
        file, span = self.file.buffer, self.file.span(node)
        if not span:
            return None
        literals, pieces = list(string_literals(file.text, *span)), []
        for number, literal in enumerate(literals, 1):
            following = literals[number].start if number < len(literals) else None
            has_gap = following and not file.text[literal.end : following].strip()
            buffer, (start, end) = file, literal.body
            if context.margin and len(literal.quote) == 3:
                buffer = dedented(file, literal, skips_first_line=context.margin == "cleandoc")
                start, end = 0, len(buffer.text)
            write = partial(written_in, literal.prefix, literal.quote, context.scope, literal.end)
            whole = (literal.start, following) if has_gap and following and buffer is file else None
            spelling = Spelling(buffer, write, context.other_uses, whole)
            for part_start, part_end, value in string_parts(buffer.text, start, end, literal.prefix):
                if isinstance(value, str):
                    pieces.append(SourcePiece(value, part_start, part_end, spelling))
                    continue
                hole = self._hole(value.value, context, buffer.text[part_start:part_end], literal.start)
                own = SourcePiece(HOLE, part_start, part_end, spelling, hole)
                is_plain = value.conversion == -1 and not value.format_spec
                constant = self._followed(value.value, context._replace(margin="")) if is_plain else None
                pieces += constant.named_by(own).pieces if constant else [own]
            if len(literals) > 1 and len(literal.quote) == 1:
                pieces += self._place_for_a_line(literal, context)
        return Text(tuple(pieces))

    def _place_for_a_line(self, literal: StringLiteral, context: Context) -> Iterator[SourcePiece]:
        """Where each line has a literal of its own, new text is best written as further lines."""
        file = self.file.buffer
        indent = file.text[file.text.rfind("\n", 0, literal.start) + 1 : literal.start]
        if indent.isspace():
            write = partial(new_literals, f"\n{indent}", context.scope, literal.end)
            yield SourcePiece("", literal.end, literal.end, Spelling(file, write, context.other_uses, preference=1))

    def _called(self, call: ast.Call, context: Context) -> Text | None:
        name = called_name(call)
        first = next(iter([*call.args, *(each.value for each in call.keywords if each.arg == "template")]), None)
        if first and name in ("dedent", "cleandoc"):
            text = self._followed(first, context._replace(margin=name))
            return text.stripped() if text and name == "cleandoc" else text
        if first and name.endswith(("Template", "from_string", "from_template")):
            return self._followed(first, context)
        if not isinstance(call.func, ast.Attribute):
            return None
        if name == "join" and first and isinstance(call.func.value, ast.Constant):
            return self._joined(str(call.func.value.value), first, context)
        if name not in ("strip", "lstrip", "rstrip", "format", "format_map", *_FILLERS):
            return None
        if not (text := self._followed(call.func.value, context)):
            return None
        if name.endswith("strip"):
            return text.stripped(name != "rstrip", name != "lstrip")
        if name in ("format", "format_map"):
            return self._formatted(text, call, context)
        if name.endswith("substitute"):
            return substitute_matches(text, list(re.finditer(r"(?<!\$)\$(?:\{(\w+)\}|(\w+))", text.string)))
        if name == "replace" and isinstance(first, ast.Constant) and first.value and len(call.args) > 1:
            template, old = object(), str(first.value)
            found = re.finditer(re.escape(old), text.string)
            filled = [self._filled(each, old.strip("{}$<>[]_ "), call.args[1], template, context) for each in found]
            return text.substituted(filled, template)
        return read_template(text)

    def _formatted(self, text: Text, call: ast.Call, context: Context) -> Text:
        try:
            list(Formatter().parse(text.string))
        except ValueError as error:
            raise BadTemplate(text.line_at(0), f"str.format would fail: {error}") from None
        given = {str(n): each for n, each in enumerate(call.args)} | {each.arg: each.value for each in call.keywords}
        template, unnamed, found = object(), iter(call.args), []
        for match in _FORMAT_FIELD.finditer(text.string):
            if match[0] in ("{{", "}}"):
                found.append(Substitution(*match.span(), match[0][0]))
                continue
            name = re.split(r"[!:]", match[0][1:-1])[0]
            value = given.get(name) if name else next(unnamed, None)
            found.append(self._filled(match, name, value, template if name else None, context))
        return text.substituted(found, template, lambda each: each.replace("{", "{{").replace("}", "}}"))

    def _percent_formatted(self, left: ast.expr, right: ast.expr, context: Context) -> Text | None:
        if not (text := self._followed(left, context)):
            return None
        template, unnamed, found = object(), iter(right.elts if isinstance(right, ast.Tuple) else [right]), []
        for match in re.finditer(f"%%|{_PERCENT_FIELD.pattern}", text.string):
            if match[0] == "%%":
                found.append(Substitution(*match.span(), "%"))
            elif match[1]:
                found.append(self._filled(match, match[1], None, template, context))
            else:
                found.append(self._filled(match, "", next(unnamed, None), None, context))
        return text.substituted(found, template, lambda each: each.replace("%", "%%"))

    def _filled(
        self, match: re.Match[str], name: str, value: ast.expr | None, template: object, context: Context
    ) -> Substitution:
        """`template` is None for a field that is filled by its position, since moving it would swap the values."""
        hole = self._hole(value, context) if value else Hole(name)
        spellings = {**(hole.spellings if match[0][1:-1] == name else {}), template: match[0]} if template else {}
        if name and not name.isdigit():
            hole = replace(hole, expression=name, depends_on=(hole.expression, *hole.depends_on))
        constant = self._followed(value, context._replace(margin="")) if value else None
        return Substitution(*match.span(), replace(hole, spellings=spellings), constant)


def _summands(node: ast.expr) -> Iterator[ast.expr]:
    later = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        later.append(node.right)
        node = node.left
    yield node
    yield from reversed(later)


def _removable(text: Text, whole: tuple[int, int] | None) -> Text:
    """Lets a lone literal go with its operator once it is empty."""
    own = text.pieces[0].spelling
    if not whole or own.whole or own.buffer.parent or text.pieces[-1].spelling is not own:
        return text
    removable = replace(own, whole=whole)

    def moved(piece: SourcePiece) -> SourcePiece:
        piece = replace(piece, reference=moved(piece.reference)) if piece.reference else piece
        return replace(piece, spelling=removable) if piece.spelling is own else piece

    return Text(tuple(map(moved, text.pieces)))
