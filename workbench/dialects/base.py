"""What the wire formats share: a body holds groups, and a group holds parts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from workbench.core.block import Block, Field, Form, Group, Kind, Marker, Role, Section
from workbench.core.errors import WorkbenchError
from workbench.core.request import Dialect
from workbench.core.tree import Json, JsonObject, JsonPath, get, insert, place, put
from workbench.dialects.fields import (
    MARKERS,
    TEXT_TYPES,
    FieldReader,
    digest_of,
    enables_citations,
    marker_of,
    names_tool,
    snake_case,
)

_ROLES = {"system": Role.SYSTEM, "developer": Role.SYSTEM, "assistant": Role.ASSISTANT, "model": Role.ASSISTANT}
_CALL_IDS = ("call_id", "tool_use_id", "tool_call_id", "id")
_PROSE = {Kind.TEXT: "text", Kind.TOOL: "description", Kind.TOOL_RESULT: "text"}


class Format:
    """One wire format. The defaults describe the commonest shape; each dialect overrides what differs."""

    dialect: ClassVar[Dialect]
    kinds: ClassVar[Mapping[str, Kind]]
    """By a part's `type`, or by its one telling key where parts have no type."""
    marker_keys: ClassVar[tuple[str, ...]] = ()
    setting_paths: ClassVar[Mapping[str, tuple[JsonPath, ...]]] = {}
    """Where each setting that can affect the cache may stand."""
    parts_key: ClassVar[str] = "content"
    merges_turns: ClassVar[bool] = False
    """Whether consecutive messages of one role are the same prompt as one message."""
    system_in_messages: ClassVar[bool] = False
    """Whether the opening system messages are the system prompt."""
    assistant_role: ClassVar[str] = "assistant"

    def tools_path(self, body: JsonObject) -> JsonPath:
        return ("tools",)

    def system_path(self, body: JsonObject) -> JsonPath | None:
        return ("system",)

    def messages_path(self, body: JsonObject) -> JsonPath:
        return ("messages",)

    # Reading

    def read_tools(self, tools: Json) -> Iterator[Block]:
        return self.read_parts(tools, (), Section.TOOLS, Role.SYSTEM)

    def read_system(self, system: Json) -> Iterator[Block]:
        return self.read_parts(system, (), Section.SYSTEM, Role.SYSTEM)

    def read_message(self, message: Json, section: Section) -> Iterator[Block]:
        if not isinstance(message, dict):
            return self.read_parts(message, (), section, Role.USER)
        role, content = role_of(message), message.get(self.parts_key)
        if content is None or content == []:
            return iter([self.read_block(message, (), section, role, kind=Kind.OTHER)])
        return self.read_parts(content, (self.parts_key,), section, role, self.envelope(message))

    def envelope(self, message: JsonObject) -> tuple[Field, ...]:
        """What the cache sees of a message besides its parts. It counts as part of the first block."""
        return () if self.merges_turns else (Field("role", ("role",), self.native_role(role_of(message)), Form.LABEL),)

    def read_parts(
        self, parts: Json, path: JsonPath, section: Section, role: Role, envelope: tuple[Field, ...] = ()
    ) -> Iterator[Block]:
        if not isinstance(parts, list):
            yield self.read_block(parts, path, section, role, envelope)
            return
        position = 0
        while position < len(parts):
            start, position = position, position + 1
            following: list[Marker] = []
            while position < len(parts) and is_cache_point(parts[position]):
                following.append(marker_of("cachePoint", parts[position]["cachePoint"], (*path, position)))
                position += 1
            block = self.read_block(parts[start], (*path, start), section, role, envelope)
            yield block._replace(markers=(*block.markers, *following)) if following else block
            envelope = ()

    def read_block(
        self,
        value: Json,
        inner: JsonPath,
        section: Section,
        role: Role,
        envelope: tuple[Field, ...] = (),
        kind: Kind | None = None,
    ) -> Block:
        if section is not Section.TOOLS and kind is None and (plain := _plain_text(value, inner)):
            fields = (*envelope, plain)
            digest, ordinary = digest_of(role, fields), role is not Role.SYSTEM
            return Block(
                section, role, Kind.TEXT, value, inner, fields, digest, plain.value, plain.path, ordinary=ordinary
            )
        reader = FieldReader()
        reader.read(self.seen(value), inner)
        native = self.native_type(value)
        if is_cache_point(value):
            kind = Kind.OTHER
        kind = kind or (Kind.TOOL if section is Section.TOOLS else self.kind_of(value, native))
        fields = (*envelope, *reader.fields)
        prose = _prose(kind, reader.fields)
        named = kind in (Kind.TOOL, Kind.TOOL_CALL)
        paired = kind in (Kind.TOOL_CALL, Kind.TOOL_RESULT)
        return Block(
            section,
            role,
            kind,
            value,
            inner,
            fields,
            digest_of(role, fields),
            text=prose.value if prose else None,
            text_path=prose.path if prose else (),
            name=(_first(reader.fields, ("name", "server_label", "mcp_server_name")) if named else "") or native,
            call_id=_first(reader.fields, (*_CALL_IDS, "name")) if paired else "",
            markers=tuple(reader.markers),
            ordinary=role is not Role.SYSTEM and (paired or kind is Kind.TEXT) and not any(map(_is_notable, fields)),
        )

    def seen(self, value: Json) -> Json:
        """The element without keys that the provider does not render."""
        return value

    def native_type(self, value: Json) -> str:
        if not isinstance(value, dict):
            return ""
        if isinstance(declared := value.get("type"), str):
            return declared
        keys = [snake_case(key) for key, child in value.items() if child is not None]
        return next((key for key in keys if key in self.kinds), keys[0] if keys else "")

    def kind_of(self, value: Json, native: str) -> Kind:
        return self.kinds.get(native, Kind.OTHER)

    def read_group(self, value: Json, section: Section, path: JsonPath) -> Group:
        if not isinstance(value, dict):
            raise WorkbenchError(f"{place(path)} should be an object, but is {describe(value)}")
        *blocks, last = self.read_message(value, section)
        # A marker on the message itself is taken to close its last block.
        outer = [marker_of(key, value[key], ()) for key in self.marker_keys if value.get(key) is not None]
        if outer and last.inner:
            last = last._replace(markers=(*last.markers, *outer))
        return Group(value, section, (*blocks, last))

    # Writing

    def native_role(self, role: Role) -> str:
        return self.assistant_role if role is Role.ASSISTANT else role.value

    def text_part(self, text: str, role: Role) -> Json:
        return {"type": "text", "text": text}

    def new_message(self, role: Role, part: Json) -> JsonObject:
        return {"role": self.native_role(role), self.parts_key: [part]}

    def new_system(self, part: Json) -> Json:
        return [part]

    def new_tool(self, name: str, description: str, schema: JsonObject) -> Json:
        raise NotImplementedError

    def add_tool(self, body: JsonObject, tool: Json) -> JsonObject:
        """The body with its first tool."""
        added: JsonObject = insert(body, self.tools_path(body), 0, [tool])
        return added

    def is_part(self, block: Block) -> bool:
        """Whether the block is content that other parts can stand beside."""
        return block.inner[:1] == (self.parts_key,)

    def marker(self, key: str, ttl: str | None) -> JsonObject:
        return {**MARKERS[key], "ttl": ttl} if ttl else dict(MARKERS[key])

    def marker_holder(self, block: Block, key: str) -> JsonPath:
        """The element that takes a marker for this block, from its group. A bare string there becomes a part."""
        return block.inner

    def cannot_mark(self, block: Block, key: str) -> str | None:
        """Why no marker can be put here, if none can."""
        if block.kind is Kind.THINKING:
            return "A breakpoint cannot close a thinking block"
        if block.kind is Kind.OTHER and not block.inner:
            return "A breakpoint cannot close a message that has no content"
        if block.kind is Kind.TEXT and block.text == "":
            return "A breakpoint cannot close an empty text block"
        return None

    def refuses(self, block: Block, marker: Marker) -> str | None:
        """Why this marker, which the body already has, gets a 400."""
        if len(marker.path) == 1 and self.is_part(block):
            return f"{marker.key} belongs on a content block, not on the message"
        if "citations" in marker.path:
            return "A breakpoint cannot close a citation: mark its text block"
        return self.cannot_mark(block, marker.key)

    def as_parts(self, body: JsonObject, path: JsonPath, role: Role) -> JsonObject:
        """The body with the bare value at `path` written as a list of one part."""
        value = get(body, path)
        widened: JsonObject = put(body, path, [self.text_part(value, role) if isinstance(value, str) else value])
        return widened


def role_of(message: JsonObject) -> Role:
    role = message.get("role")
    return _ROLES.get(role, Role.USER) if isinstance(role, str) else Role.USER


def is_cache_point(value: Json) -> bool:
    return type(value) is dict and len(value) == 1 and "cachePoint" in value


def describe(value: Json) -> str:
    names = {dict: "an object", list: "a list", str: "a string", bool: "true or false", type(None): "null"}
    return names.get(type(value), "a number")


def _plain_text(value: Json, inner: JsonPath) -> Field | None:
    """The short cut for the commonest block, which gives what `FieldReader` would."""
    if type(value) is str:
        return Field("text", inner, value, Form.TEXT)
    if type(value) is not dict or type(value.get("text")) is not str:
        return None
    if len(value) == 1 or (len(value) == 2 and value.get("type") in TEXT_TYPES):
        return Field("text", (*inner, "text"), value["text"], Form.TEXT)
    return None


def _is_notable(field: Field) -> bool:
    return field.form is Form.IMAGE or enables_citations(field) or names_tool(field)


def _first(fields: Sequence[Field], keys: Sequence[str]) -> str:
    """The outermost string under the first of `keys` that there is."""
    for key in keys:
        found = [field for field in fields if field.name.rpartition(".")[2] == key and isinstance(field.value, str)]
        if found:
            return str(min(found, key=lambda field: len(field.path)).value)
    return ""


def _prose(kind: Kind, fields: Sequence[Field]) -> Field | None:
    found = [field for field in fields if field.form is Form.TEXT and field.name.rpartition(".")[2] == _PROSE.get(kind)]
    return found[0] if len(found) == 1 else None
