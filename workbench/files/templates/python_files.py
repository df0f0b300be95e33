"""Finds the prompts in a Python file: SDK calls that are written out, lists of messages, and strings."""

import ast
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from workbench.core.block import Role
from workbench.core.errors import WorkbenchError
from workbench.core.tree import Json, JsonObject
from workbench.dialects.fields import MARKER_KEYS
from workbench.dialects.registry import dialect_named
from workbench.files.templates.engines import read_template
from workbench.files.templates.prompt import (
    ROLES,
    SPLITTER,
    Instructions,
    ListPlace,
    PromptText,
    SdkArgument,
    SourcePrompt,
    looks_like_prompt,
    role_by_name,
)
from workbench.files.templates.python_names import PythonFile, called_name
from workbench.files.templates.python_text import Context, TextFollower
from workbench.files.templates.text import Buffer

_METHODS = ("create", "stream", "parse")
_DIALECT_OF_RESOURCE = {"messages": "anthropic", "completions": "openai-chat", "responses": "openai-responses"}
_TEXT_ARGUMENTS = {"system": Role.SYSTEM, "instructions": Role.SYSTEM, "messages": Role.USER, "input": Role.USER}
_CACHED_ARGUMENTS = ("model", "tools", "tool_choice", "thinking", "response_format", "text", "output_config")
_STORED_ARGUMENTS = ("previous_response_id", "conversation")
_CLIENT_OPTIONS = ("timeout", "extra_headers", "extra_query", "betas", "api_key", "api_base", "base_url")
_HOLDS_A_VALUE = (ast.Assign, ast.AnnAssign, ast.Return, ast.keyword, ast.Dict, ast.Call, ast.arguments)
_COMMA = re.compile(r"\s*,\s*")
_MOST_DEPTH = 40
_MOST_VALUES = 50_000
"""A few lists that each repeat the one before can stand for billions of values."""


class _Unknown(Exception):
    """The value cannot be known without running the program."""


def read_python_file(buffer: Buffer, literal: bool) -> list[SourcePrompt]:
    return _PromptFinder(PythonFile(buffer), literal).prompts()


class _PromptFinder:
    def __init__(self, file: PythonFile, literal: bool) -> None:
        self._file, self._literal, self._follower = file, literal, TextFollower(file)
        self._values = 0

    def prompts(self) -> list[SourcePrompt]:
        nodes = [node for node in self._file.scopes if isinstance(node, ast.expr)]
        found = [prompt for node in nodes if isinstance(node, ast.Call) and (prompt := self._sdk_call(node))]
        for node in nodes:
            if isinstance(node, ast.List | ast.Tuple) and node not in self._follower.used:
                found += self._message_list(node)
        strings = [prompt for node in nodes if not self._is_taken(node) and (prompt := self._string(node))]
        found += _not_part_of_another(strings)
        models = {model for node in nodes if (model := self._model_named_by(node))}
        only_model = models.pop() if len(models) == 1 else None
        return sorted((replace(each, model=each.model or only_model) for each in found), key=lambda each: each.line)

    def _is_taken(self, node: ast.AST) -> bool:
        """Says whether the node is in a call or a list that was read as a prompt, or is a docstring or a field."""
        parent = self._file.parents.get(node)
        is_reference = isinstance(node, ast.Name | ast.Attribute | ast.Subscript)
        return is_reference or node in self._follower.used or not isinstance(parent, _HOLDS_A_VALUE)

    def _model_named_by(self, node: ast.expr) -> str | None:
        parent = self._file.parents.get(node)
        if isinstance(parent, ast.keyword) and parent.arg in ("model", "model_name", "modelId"):
            value = self._known(node, self._context(node))
            return value if isinstance(value, str) else None
        return None

    def _context(self, node: ast.AST) -> Context:
        return Context(self._file.scopes[node])

    def _name(self, node: ast.AST) -> str:
        """Returns the name that the value is given, or else that of the function around it."""
        match parent := self._file.parents.get(node):
            case ast.Assign(targets=[target, *_]) | ast.AnnAssign(target=target):
                return ".".join(re.findall(r"\w+", ast.unparse(target))).removeprefix("self.")
            case ast.keyword(arg=str(name)):
                return name
            case ast.Dict(keys=keys, values=values) if node in values:
                return str(getattr(keys[values.index(node)], "value", ""))
            case ast.arguments(args=args, defaults=defaults, kwonlyargs=keywords, kw_defaults=keyword_defaults):
                pairs = zip([*args, *keywords][::-1], [*defaults, *keyword_defaults][::-1], strict=False)
                return next((parameter.arg for parameter, default in pairs if default is node), "")
            case ast.Call():
                return self._name(parent)
        return self._file.scopes[node].name

    def _string(self, node: ast.expr) -> SourcePrompt | None:
        context = self._context(node)
        # A string that is no prompt must not use up the constants in it, so a follower of its own tries it first.
        text = TextFollower(self._file).followed(node, context)
        name = self._name(node) if text else ""
        if not text or name in ("help", "description", "epilog") or not looks_like_prompt(name, text.string):
            return None
        target, *_ = getattr(self._file.parents[node], "targets", [node])
        is_extended = self._file.additions(target, context.scope)
        text = (is_extended and self._follower.followed(target, context)) or self._follower.text(node, context)
        text = text if self._literal or text.holes else read_template(text)
        return SourcePrompt(name or "prompt", node.lineno, (PromptText(Role.SYSTEM, text),))

    def _message_list(self, node: ast.List | ast.Tuple) -> Iterator[SourcePrompt]:
        """Reads messages that go to a framework or to a call that cannot be followed."""
        context = self._context(node)
        messages = [self._role_and_content(each, context) for each in node.elts]
        texts = []
        for element, message in zip(node.elts, messages, strict=True) if any(messages) else ():
            role, content, inner = message or (Role.USER, element, context)
            text = self._follower.text(content, inner) if message else self._follower.unknown(element)
            texts.append(PromptText(role, text if self._literal or text.holes else read_template(text)))
        if any(looks_like_prompt("prompt", each.text.string) for each in texts):
            yield SourcePrompt(self._name(node) or "messages", node.lineno, tuple(texts))

    def _role_and_content(self, node: ast.expr, context: Context) -> tuple[Role, ast.expr, Context] | None:
        node, context = self._resolved(node, context)
        fields = self._fields(node, context) if isinstance(node, ast.Dict) else {}
        match node:
            case ast.Tuple(elts=[ast.Constant(value=str(role)), content]) if role in ROLES:
                return ROLES[role], content, context
            case ast.Call(func=ast.Name(id=name)) if name.endswith("Message") and (found := role_by_name(name)):
                given = [*node.args, *(each.value for each in node.keywords if each.arg == "content")]
                return (found, given[0], context) if given else None
        if "content" in fields and "role" in fields and (role := str(self._known(*fields["role"]))) in ROLES:
            return ROLES[role], *fields["content"]
        return None

    def _sdk_call(self, call: ast.Call) -> SourcePrompt | None:
        method = called_name(call)
        owners = ast.unparse(call.func).split(".")[:-1] if method in _METHODS else []
        if method in ("completion", "acompletion"):
            dialect = "openai-chat"
        elif owners and "threads" not in owners:
            dialect = _DIALECT_OF_RESOURCE.get(next((each for each in owners[::-1] if "with_" not in each), ""), "")
        else:
            return None
        fields = self._fields(call, self._context(call))
        if not dialect or not fields.keys() & {"messages", "input"}:
            return None
        body: dict[str, Any] = {}
        texts: list[PromptText] = []
        unknown = []
        # The system prompt is read first, as the cache reads it.
        for key, (node, context) in sorted(fields.items(), key=lambda each: each[0] in ("messages", "input")):
            if key == "instructions":
                text = self._handed_over(Role.SYSTEM, node, node, context, is_block=False)
                if keywords := self._instructions(call, fields):
                    body[key] = replace(text, instructions=keywords)
                else:
                    body[key] = replace(text, argument=None)
                texts.append(body[key])
            elif key in _TEXT_ARGUMENTS:
                body[key] = self._prompt_argument(key, node, context, texts)
            elif (value := self._known(node, context)) is not None and key not in _CLIENT_OPTIONS:
                body |= value if key == "extra_body" and isinstance(value, dict) else {key: value}
            elif key in (*_CACHED_ARGUMENTS, *_STORED_ARGUMENTS, "**"):
                unknown.append(key)
        if not any(map(_is_written_out, texts)):
            return None
        name = self._file.scopes[call].name or self._name(call) or "call"
        model = str(body.get("model") or "") or None
        return SourcePrompt(name, call.lineno, tuple(texts), model, {}, dialect_named(dialect), body, tuple(unknown))

    def _instructions(self, call: ast.Call, fields: dict[str, tuple[ast.expr, Context]]) -> Instructions | None:
        """Returns None unless the instructions can become a message. A stored conversation would pile those up."""
        keywords = {each.arg: each for each in call.keywords}
        if not {"instructions", "input"} <= keywords.keys() or fields.keys() & {*_STORED_ARGUMENTS, "**"}:
            return None
        given = keywords["input"].value
        keyword, span = self._file.span(keywords["instructions"]), self._file.span(given)
        is_text = isinstance(given, ast.Constant | ast.JoinedStr)
        if not (keyword and span and (is_text or isinstance(given, ast.List | ast.Name | ast.Attribute))):
            return None
        comma = _COMMA.match(self._file.buffer.text, keyword[1])
        input_type = str if is_text else list if isinstance(given, ast.List) else None
        return Instructions((keyword[0], comma.end() if comma else keyword[1]), span, input_type)

    def _prompt_argument(self, key: str, node: ast.expr, context: Context, texts: list[PromptText]) -> Any:
        role = _TEXT_ARGUMENTS[key]
        elements = self._elements(node, context)
        if key == "input" and elements is None:
            texts.append(PromptText(role, self._follower.text(node, context)))
            return texts[-1]
        if key == "system":
            return self._content(role, node, context, texts)
        messages = []
        for element, inner in elements or [(node, context)]:
            if found := self._role_and_content(element, inner):
                spoken = self._known(*self._fields(*self._resolved(element, inner)).get("role", (element, inner)))
                content = self._content(*found, texts)
                if isinstance(content, PromptText):
                    content = texts[-1] = replace(content, place=self._place(element))
                messages.append({"role": spoken or found[0].value, "content": content})
            elif isinstance(element, ast.Starred) and (question := _question_or_turns(element.value)):
                texts.append(PromptText(Role.USER, self._follower.text(question, inner)))
                messages.append({"role": "user", "content": texts[-1]})
            else:
                texts.append(PromptText(Role.USER, self._follower.unknown(element)))
                messages.append({"role": "user", "content": texts[-1]})
        return messages

    def _place(self, element: ast.expr) -> ListPlace | None:
        parent = self._file.parents[element]
        around, own = self._file.span(parent), self._file.span(element)
        return ListPlace(around[0], *own) if around and own and isinstance(parent, ast.List | ast.Tuple) else None

    def _content(self, role: Role, node: ast.expr, context: Context, texts: list[PromptText]) -> Any:
        elements = self._elements(node, context)
        if elements is None:
            texts.append(self._handed_over(role, node, node, context, is_block=False))
            return texts[-1]
        blocks: list[Any] = []
        for element, inner in elements:
            block, inner = self._resolved(element, inner)
            fields = self._fields(block, inner) if isinstance(block, ast.Dict) else {}
            if "text" in fields:
                marker = {key: self._known(*fields[key]) for key in MARKER_KEYS if key in fields}
                texts.append(self._handed_over(role, block, *fields["text"], is_block=True, marker=marker or None))
            elif isinstance(block, ast.Starred) and _is_split(block.value):
                texts.append(self._handed_over(role, block, block.value, inner, is_block=True))
            elif (known := self._known(block, inner)) is not None:
                blocks.append(known)
                continue
            else:
                texts.append(PromptText(role, self._follower.unknown(block)))
            texts[-1] = replace(texts[-1], place=self._place(element))
            blocks.append(texts[-1])
        return blocks

    def _handed_over(
        self,
        role: Role,
        whole: ast.expr,
        node: ast.expr,
        context: Context,
        is_block: bool,
        marker: JsonObject | None = None,
    ) -> PromptText:
        splits = 0
        if isinstance(node, ast.Call) and _is_split(node):
            count = self._known(node.args[1], context) if len(node.args) > 1 else 1
            node, splits, marker = node.args[0], count if isinstance(count, int) else 1, self._marker_of_splitter()
        outer, inner = self._file.span(whole), self._file.span(node)
        argument = SdkArgument(*outer, inner, is_block, splits, marker) if outer and inner else None
        # Many programs wrap the call in a function of their own, and hand the prompt to that.
        if role is Role.SYSTEM and (given := self._file.only_argument(node, context.scope)):
            inside = Context(self._file.scopes[given], context.other_uses + self._file.other_uses(node, context.scope))
            if self._follower.followed(given, inside):
                node, context = given, inside
        return PromptText(role, self._follower.text(node, context), argument)

    def _marker_of_splitter(self) -> JsonObject | None:
        for node, scope in self._file.scopes.items():
            if isinstance(node, ast.Dict) and scope.name == SPLITTER:
                fields = self._fields(node, Context(scope))
                if marker := {key: self._known(*fields[key]) for key in MARKER_KEYS if key in fields}:
                    return marker
        return None

    def _resolved(self, node: ast.expr, context: Context) -> tuple[ast.expr, Context]:
        while context.depth < _MOST_DEPTH and not _is_split(node) and not self._file.additions(node, context.scope):
            binding = self._file.binding(node, context.scope)
            if not binding or not isinstance(binding.value, ast.expr):
                break
            node, context = binding.value, self._follower.inside(node, binding, context)
        return node, context

    def _elements(self, node: ast.expr, context: Context) -> list[tuple[ast.expr, Context]] | None:
        """Returns a list's elements, with what is appended ahead of this use. An unknown stretch is one element."""
        node, context = self._resolved(node, context)
        if isinstance(node, ast.List | ast.Tuple):
            self._follower.used.add(node)
            return [(each, context) for each in node.elts]
        if isinstance(node, ast.BinOp) and context.depth < _MOST_DEPTH:
            inner = context._replace(depth=context.depth + 1)
            left, right = self._elements(node.left, inner), self._elements(node.right, inner)
            is_list = left is not None or right is not None
            return [*(left or [(node.left, inner)]), *(right or [(node.right, inner)])] if is_list else None
        binding = self._file.binding(node, context.scope)
        if not binding or not isinstance(binding.value, ast.List):
            return None
        elements = self._elements(binding.value, Context(binding.scope, depth=context.depth + 1)) or []
        for added in self._file.additions(node, context.scope):
            if isinstance(added.value, ast.expr) and added.value.lineno < node.lineno:
                value = added.value.args[-1] if isinstance(added.value, ast.Call) and added.value.args else added.value
                elements.append((value, Context(added.scope)))
        return elements

    def _fields(self, node: ast.expr, context: Context) -> dict[str, tuple[ast.expr, Context]]:
        """Returns a dict's values or a call's keywords. The key `**` is an unpacking that cannot be followed."""
        pairs: list[tuple[Json, ast.expr]] = []
        if isinstance(node, ast.Dict):
            keys = [key and (self._known(key, context) or "**") for key in node.keys]
            pairs = list(zip(keys, node.values, strict=True))
        elif isinstance(node, ast.Call):
            pairs = [(each.arg, each.value) for each in node.keywords]
        fields: dict[str, tuple[ast.expr, Context]] = {}
        for key, value in pairs:
            inner = self._resolved(value, context._replace(depth=context.depth + 1))
            is_mapping = key is None and context.depth < _MOST_DEPTH and _is_dict(inner[0])
            fields |= self._fields(*inner) if is_mapping else {str(key or "**"): (value, context)}
        return fields

    def _known(self, node: ast.expr, context: Context) -> Json:
        """Returns the JSON value, or None if any part of it is unknown."""
        self._values = self._values if context.depth else 0
        try:
            value: Json = json.loads(json.dumps(self._value(node, context), allow_nan=False))
        except (_Unknown, ValueError, TypeError, WorkbenchError):
            return None
        return value

    def _value(self, node: ast.expr, context: Context) -> Any:
        node, context = self._resolved(node, context._replace(depth=context.depth + 1))
        self._values += 1
        if context.depth >= _MOST_DEPTH or self._values > _MOST_VALUES:
            raise _Unknown
        if isinstance(node, ast.List | ast.Tuple):
            return [self._value(each, context) for each in node.elts]
        if _is_dict(node) and "**" not in (fields := self._fields(node, context)):
            return {key: self._value(*field) for key, field in fields.items()}
        if (text := self._follower.followed(node, context._replace(depth=0))) and not text.holes:
            return text.string
        return ast.literal_eval(node)


def _not_part_of_another(strings: list[SourcePrompt]) -> Iterator[SourcePrompt]:
    """A constant that is defined first is found first, and only later turns out to be part of a longer prompt."""
    later: set[tuple[int, int]] = set()
    for prompt in reversed(strings):
        own = {(piece.line, piece.start) for piece in prompt.texts[0].text.pieces if piece.text.strip()}
        if not own <= later:
            yield prompt
        later |= own


def _is_written_out(text: PromptText) -> bool:
    """A few words are enough in a call's system prompt, whose long part is often read from a file."""
    string = text.text.string
    return looks_like_prompt("prompt", string) or (text.role is Role.SYSTEM and any(map(str.isalpha, string)))


def _question_or_turns(node: ast.expr) -> ast.expr | None:
    """Reads back what a patch writes for an `input` that may be a question or a list of turns."""
    match node:
        case ast.IfExp(test=ast.Call(func=ast.Name(id="isinstance")), orelse=given):
            return given
    return None


def _is_dict(node: ast.expr) -> bool:
    return isinstance(node, ast.Dict) or (isinstance(node, ast.Call) and called_name(node) == "dict")


def _is_split(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and bool(node.args) and called_name(node) == SPLITTER
