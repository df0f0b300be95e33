"""Says what a name in a Python file stands for, where that can be seen without running the file."""

import ast
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.files.json_text import TOO_DEEP
from workbench.files.templates.python_strings import parse_python
from workbench.files.templates.text import Buffer

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_ONLY_LOOKS = re.compile(r"print|len|debug|info|warning|error")
"""These functions show or measure a text, and send it to no model."""


@dataclass(eq=False)
class Scope:
    node: ast.AST
    parent: "Scope | None"
    bindings: defaultdict[str, list["NameBinding"]] = field(default_factory=lambda: defaultdict(list))
    additions: defaultdict[str, list["NameBinding"]] = field(default_factory=lambda: defaultdict(list))
    """These statements extend a name's value, with `+=`, `append` or `extend`."""

    @property
    def name(self) -> str:
        return getattr(self.node, "name", "")


class NameBinding(NamedTuple):
    value: ast.AST | None
    """The value is None for a parameter, an import or a loop's variable."""
    scope: Scope
    statement: ast.AST


class _ScopedName(NamedTuple):
    """A name belongs to this scope, or to none if the file does not bind it."""

    owner: Scope | None
    name: str


class PythonFile:
    def __init__(self, buffer: Buffer) -> None:
        self.buffer = buffer
        try:
            tree = parse_python(buffer.text)
            self.parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
            self.scopes: dict[ast.AST, Scope] = {}
            self._returns: defaultdict[ast.AST, list[ast.Return]] = defaultdict(list)
            self._visit(tree, Scope(tree, None))
        except SyntaxError as error:
            # Python 3.12 allows more in an f-string than 3.11 does.
            version = " (read as Python 3.11)" if sys.version_info < (3, 12) and "f-string" in error.msg else ""
            raise WorkbenchError(f"broken Python at line {error.lineno or 1}: {error.msg}{version}") from None
        except (RecursionError, MemoryError):
            raise WorkbenchError(TOO_DEEP) from None
        self._lines = buffer.text.split("\n")
        self._line_starts = [0, *accumulate(len(line) + 1 for line in self._lines)]
        self._reads: defaultdict[_ScopedName, list[ast.AST]] = defaultdict(list)
        for node, scope in self.scopes.items():
            if isinstance(getattr(node, "ctx", None), ast.Load) and not self._is_only_looked_at(node):
                self._reads[self._slot(node, scope)].append(node)

    def span(self, node: ast.AST) -> tuple[int, int] | None:
        """Returns None for a node inside an f-string's field, which is parsed apart from the file."""
        if node not in self.scopes or not isinstance(node, ast.expr | ast.stmt | ast.keyword):
            return None
        return self._offset(node.lineno, node.col_offset), self._offset(node.end_lineno or 1, node.end_col_offset or 0)

    def code(self, node: ast.AST) -> str:
        span = self.span(node)
        return self.buffer.text[slice(*span)] if span else ast.unparse(node)

    def binding(self, node: ast.AST, scope: Scope) -> NameBinding | None:
        """Follows a name that is bound once, or a call to a function of this file that returns in one place."""
        bindings = self._bindings(node.func if isinstance(node, ast.Call) else node, scope)
        found = bindings[0] if len(bindings) == 1 and bindings[0].value is not None else None
        if not found or not isinstance(found.value, _FUNCTIONS):
            return None if isinstance(node, ast.Call) else found
        is_property = any(ast.unparse(each).endswith("property") for each in found.value.decorator_list)
        returns = self._returns[found.value]
        if len(returns) != 1 or isinstance(node, ast.Call) == is_property:
            return None
        return NameBinding(returns[0].value, self.scopes[returns[0]], returns[0])

    def additions(self, node: ast.AST, scope: Scope) -> list[NameBinding]:
        owner, name = self._slot(node, scope)
        return owner.additions.get(name, []) if owner else []

    def other_uses(self, node: ast.AST, scope: Scope) -> int:
        slot = self._slot(node.func if isinstance(node, ast.Call) else node, scope)
        return max(len(self._reads[slot]) - 1, 0)

    def only_argument(self, node: ast.AST, scope: Scope) -> ast.expr | None:
        """Returns what a parameter is given, if the file calls its function in just one place."""
        bindings, function = self._bindings(node, scope), scope.node
        if len(bindings) != 1 or not isinstance(function, _FUNCTIONS) or self.additions(node, scope):
            return None
        is_method = isinstance(self.parents[function], ast.ClassDef)
        name, parameters = "." * is_method + function.name, function.args.args[is_method:]
        reads = self._reads[_ScopedName(self._owner(name, scope), name)]
        call = self.parents[reads[0]] if len(reads) == 1 else None
        if not isinstance(call, ast.Call) or call.func is not reads[0] or function.decorator_list:
            return None
        given = {parameter.arg: value for parameter, value in zip(parameters, call.args, strict=False)}
        given |= {each.arg: each.value for each in call.keywords if each.arg}
        parameter = bindings[0].statement
        return given.get(parameter.arg) if isinstance(parameter, ast.arg) else None

    def own_lines(self, statement: ast.AST) -> tuple[int, int] | None:
        """Returns the lines of a statement that can be taken out: it shares no line, and is not alone in its block."""
        span, block = self.span(statement), getattr(self.parents[statement], "body", [])
        if not span or not isinstance(statement, ast.stmt) or statement not in block[1:]:
            return None
        start, end = self._line_starts[statement.lineno - 1], self._line_starts[statement.end_lineno or 1]
        around = self.buffer.text[start : span[0]] + self.buffer.text[span[1] : end]
        return None if around.strip() else (start, end)

    def is_settled(self, node: ast.AST, scope: Scope) -> bool:
        """Says whether an expression would give the same value further down its scope."""
        return all(len(self._bindings(each, scope)) + len(self.additions(each, scope)) < 2 for each in ast.walk(node))

    def conditions(self, binding: NameBinding, beside: NameBinding) -> Iterator[ast.AST]:
        """Yields the loops and branches that one statement stands in and the other does not."""
        around_other = set(self._ancestors(beside.statement))
        return (each for each in self._ancestors(binding.statement) if each not in around_other)

    def _is_only_looked_at(self, node: ast.AST) -> bool:
        parent = self.parents[node]
        if isinstance(parent, ast.Attribute):
            return parent.attr == "append"
        if isinstance(parent, ast.BinOp):
            return node is parent.left and bool(_added_by(self.parents[parent]))
        return isinstance(parent, ast.Call) and node in parent.args and bool(_ONLY_LOOKS.fullmatch(called_name(parent)))

    def _ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def _offset(self, line: int, column: int) -> int:
        text = self._lines[line - 1]
        return self._line_starts[line - 1] + (column if text.isascii() else len(text.encode()[:column].decode()))

    def _bindings(self, node: ast.AST, scope: Scope) -> list[NameBinding]:
        owner, name = self._slot(node, scope)
        return owner.bindings[name] if owner else []

    def _slot(self, node: ast.AST, scope: Scope) -> _ScopedName:
        name = _name_of(node)
        if not name and isinstance(node, ast.Attribute) and node.attr.isupper():
            # Another class's constant is read as in Config.PROMPT.
            match self._bindings(node.value, scope):
                case [NameBinding(value=ast.ClassDef(body=[first, *_]))]:
                    name, scope = f".{node.attr}", self.scopes[first]
        return _ScopedName(self._owner(name, scope), name)

    def _owner(self, name: str, scope: Scope | None) -> Scope | None:
        while scope and name not in scope.bindings:
            scope = scope.parent
        return scope

    def _visit(self, node: ast.AST, scope: Scope) -> None:
        self.scopes[node] = scope
        parent = self.parents.get(node)
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self._bind(node.name, NameBinding(node, scope, node))
                scope = Scope(node, scope)
            case ast.Return():
                self._returns[scope.node].append(node)
            case ast.Lambda():
                scope = Scope(node, scope)
            case ast.arg(arg=name) | ast.alias(asname=None, name=name) | ast.alias(asname=str(name)):
                scope.bindings[name].append(NameBinding(None, scope, node))
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                for name in names:
                    (self._owner(name, scope) or scope).bindings[name].append(NameBinding(None, scope, node))
            case ast.Name(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()) if (name := _name_of(node)) and parent:
                if added := _added_by(parent):
                    (self._owner(name, scope) or scope).additions[name].append(NameBinding(added, scope, parent))
                elif not isinstance(parent, ast.AnnAssign) or parent.value:
                    value = parent.value if isinstance(parent, ast.Assign | ast.AnnAssign) else None
                    self._bind(name, NameBinding(value, scope, parent))
                    self._bind_entries(name, value, scope, parent)
            case ast.Subscript(ctx=ast.Store()) if (name := _name_of(node)) and parent:
                (self._owner(name, scope) or scope).bindings[name].append(NameBinding(None, scope, parent))
            case ast.Call(func=ast.Attribute(value=owner, attr="append" | "extend" | "insert" | "update")):
                if holder := self._owner(name := _name_of(owner), scope):
                    holder.additions[name].append(NameBinding(node, scope, node))
        for child in ast.iter_child_nodes(node):
            self._visit(child, scope)

    def _bind_entries(self, name: str, value: ast.expr | None, scope: Scope, statement: ast.AST) -> None:
        """Each entry of a dict of constants has a name of its own, such as PROMPTS['support']."""
        if name.isupper() and isinstance(value, ast.Dict):
            for key, entry in zip(value.keys, value.values, strict=True):
                if isinstance(key, ast.Constant):
                    self._bind(f"{name}[{key.value!r}]", NameBinding(entry, scope, statement))

    def _bind(self, name: str, binding: NameBinding) -> None:
        """An attribute belongs to the class around it, under a name that starts with a dot."""
        scope = binding.scope
        if name.startswith("."):
            while scope.parent and not isinstance(scope.node, ast.ClassDef):
                scope = scope.parent
        elif isinstance(scope.node, ast.ClassDef):
            name = f".{name}"
        scope.bindings[name].append(binding)


def _name_of(node: ast.AST) -> str:
    match node:
        case ast.Name(id=name):
            return name
        case ast.Attribute(value=ast.Name(id="self" | "cls"), attr=name):
            return f".{name}"
        case ast.Subscript(value=ast.Name(id=name), slice=ast.Constant(value=key)) if name.isupper():
            return f"{name}[{key!r}]"
    return ""


def _added_by(statement: ast.AST) -> ast.expr | None:
    """Returns `more` for the statements `text += more` and `text = text + more`."""
    match statement:
        case ast.AugAssign(value=more):
            return more
        case ast.Assign(targets=[target], value=ast.BinOp(left=left, op=ast.Add(), right=more)):
            return more if _name_of(target) and _name_of(target) == _name_of(left) else None
    return None


def called_name(call: ast.Call) -> str:
    """Returns the name of the function or the method, without its owner."""
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def is_constant_name(code: str) -> bool:
    return bool(re.fullmatch(r"(?:\w+\.)*[A-Z][A-Z\d_]+", code))
