"""`Format`, the interface of a dialect. A body holds groups (tools, a system prompt, messages), which hold parts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple

from workbench.core.block import Block, Field, FieldKind, Group, Kind, Marker, Outline, Role, Section, starts_message
from workbench.core.errors import WorkbenchError
from workbench.core.remark import Remark
from workbench.core.request import Dialect
from workbench.core.rules import Rules
from workbench.core.tree import Json, JsonObject, JsonPath, drop, place
from workbench.dialects.fields import (
    MARKERS,
    FieldReader,
    Holds,
    digest_of,
    enables_citations,
    is_plain_text,
    marker_of,
    names_tool,
    snake_case,
)
from workbench.dialects.rejection_kinds import RejectionKind

_ROLES = {"system": Role.SYSTEM, "developer": Role.SYSTEM, "assistant": Role.ASSISTANT, "model": Role.ASSISTANT}
_CALL_IDS = ("call_id", "tool_use_id", "tool_call_id", "id")
_ENOUGH_TO_RECOGNISE = 50
_PROSE = {Kind.TEXT: "text", Kind.TOOL: "description", Kind.TOOL_RESULT: "text"}


class RefusedSetting(NamedTuple):
    """Something other than a marker for which the provider answers with a 400."""

    path: JsonPath
    reason: Remark
    block: int | None = None
    """The index of the block that is at fault, if one is."""


class Format:
    """One wire format. The defaults describe the commonest shape, and each dialect overrides what differs."""

    dialect: ClassVar[Dialect]
    home_provider: ClassVar[str]
    """The provider whose rules apply when neither the URL nor the model suggests another."""

    # Recognising a request

    route: ClassVar[str]
    """A regular expression for the URL paths at which no other dialect is spoken."""
    prompt_keys: ClassVar[tuple[str, ...]] = ("messages",)
    """Every body has at least one of these keys. The first holds the conversation."""
    declaring_key: ClassVar[str | None] = None
    """A body with this key is in this dialect, whatever its parts look like."""
    can_be_ambiguous: ClassVar[bool] = False
    """Whether a plain conversation in this dialect is also valid in another."""

    def is_spoken_at(self, path: str) -> bool:
        return bool(re.search(self.route, path))

    def could_be(self, body: JsonObject) -> bool:
        return any(key in body for key in self.prompt_keys)

    def is_own_part(self, part: JsonObject) -> bool:
        """Says whether only this dialect would write such a part of a message."""
        return False

    def is_own_tool(self, tool: JsonObject) -> bool:
        return False

    def has_own_keys(self, body: JsonObject) -> bool:
        """Says whether the body has a setting or a role that only this dialect would write."""
        return False

    def is_likely(self, body: JsonObject, model: str) -> bool:
        """Guesses, for a body that shows no sign of any dialect. `model` is in lower case, and may be empty."""
        return False

    def is_own_message(self, message: JsonObject) -> bool:
        """Says whether a message that was saved with no body around it belongs under this dialect's own key."""
        return False

    def from_sdk_arguments(self, arguments: JsonObject) -> JsonObject:
        """Returns the body that this dialect's SDK makes of a call's arguments. Other bodies pass unchanged."""
        return arguments

    # Choosing the provider and the rules

    def provider_stated(self, body: JsonObject) -> str | None:
        """Returns the provider that a field of the body gives away."""
        return None

    def provider_for(self, suggested: str | None, local_server: bool) -> str:
        """Returns the provider of a request to an unknown host. `suggested` is the one that its model suggests."""
        return "local" if local_server else suggested or self.home_provider

    def model_family(self, provider: str) -> str | None:
        """Returns the family of an unknown model, where speaking this dialect to this provider gives it away."""
        return None

    # Settings

    setting_paths: ClassVar[Mapping[str, tuple[JsonPath, ...]]] = {}
    """Where each setting that can affect the cache may stand."""
    headers: ClassVar[tuple[str, ...]] = ()
    """The headers that can affect the cache, in lower case. No other header is ever kept."""
    secret_fields: ClassVar[Mapping[str, Holds]] = {}
    """The fields that the scrubber cannot judge by their names alone.

    Each is named in snake case, alone or after its parent's name. Lists between the two are not written.
    """
    state_paths: ClassVar[tuple[JsonPath, ...]] = ()
    """The fields that name a part of the prompt which the provider holds."""
    removable_settings: ClassVar[tuple[str, ...]] = ("stream", "prompt_cache_options")
    """The keys that a fix may remove when they are refused, since no content goes with them."""
    limit_paths: ClassVar[tuple[JsonPath, ...]] = (("max_tokens",),)
    """Every spelling of the limit on output tokens, with the usual one first."""
    keep_warm_output: ClassVar[int] = 1
    """The output tokens of a call that is sent only to keep the cache warm."""
    model_in_body: ClassVar[bool] = True
    """False if the API takes its model in the URL."""
    renders_own_tool_prompt: ClassVar[bool] = False
    """Whether OpenAI renders tools at another length in this dialect. The token estimate has a weight for that."""

    def limit_path(self, body: JsonObject, provider: str | None) -> JsonPath:
        """Returns the spelling of the output limit that this provider is sure to obey."""
        return self.limit_paths[0]

    def takes_model(self, body: JsonObject) -> bool:
        """Says whether this body, which names no model, may be given one."""
        return self.model_in_body

    def continues_on_server(self, body: JsonObject) -> bool:
        """Says whether the messages come after a history that the provider holds."""
        return False

    def named_cache(self, body: JsonObject) -> Json:
        """Returns the name of the explicit cache that holds the start of the prompt, if the body gives one."""
        return None

    def asks_gateway_to_think(self, body: JsonObject) -> bool:
        """Says whether the body has a setting that a gateway turns into the model's own `thinking`."""
        return False

    def caching_off_switch(self, body: JsonObject, rules: Rules) -> tuple[JsonPath, Json] | None:
        """Returns the place and the value of a setting of this dialect's own that switches caching off."""
        return None

    def refused_settings(self, outline: Outline, rules: Rules) -> Iterator[RefusedSetting]:
        return iter(())

    # The shape of a body

    kinds: ClassVar[Mapping[str, Kind]]
    """The kind of a part, by its `type` or, where parts have no type, by the key that holds its content."""
    marker_keys: ClassVar[tuple[str, ...]] = ()
    parts_key: ClassVar[str] = "content"
    other_block_lists: ClassVar[tuple[str, ...]] = ()
    """The keys, besides `parts_key`, under which a message or a tool holds a list of blocks."""
    assistant_role: ClassVar[str] = "assistant"
    merges_turns: ClassVar[bool] = False
    """Whether consecutive messages of one role are the same prompt as one message."""
    system_in_messages: ClassVar[bool] = False
    """Whether the opening system messages are the system prompt."""
    has_system_role: ClassVar[bool] = True
    """Whether a message inside the conversation can be the system's."""
    takes_bare_message: ClassVar[bool] = False
    """Whether one string or one message may stand in place of the list of messages."""
    system_is_one_text: ClassVar[bool] = False
    """Whether the system prompt is one string, which cannot be divided into blocks."""

    def is_bare_message(self, messages: Json) -> bool:
        """Says whether what stands in place of the list of messages is the shorthand for one message."""
        return self.takes_bare_message and isinstance(messages, str | dict)

    def as_message(self, bare: Json) -> Json:
        """Returns the message that a shorthand stands for."""
        return self.new_message(Role.USER, self.text_part(bare, Role.USER)) if isinstance(bare, str) else bare

    def is_sure_of_system_messages(self, rules: Rules) -> bool:
        """Says whether this model is known to take a system message inside the conversation."""
        return False

    def tools_path(self, body: JsonObject) -> JsonPath:
        return ("tools",)

    def system_path(self, body: JsonObject) -> JsonPath | None:
        return ("system",)

    def messages_path(self, body: JsonObject) -> JsonPath:
        return self.prompt_keys[:1]

    def prompt_paths(self, body: JsonObject) -> list[JsonPath]:
        """Returns the places of the tools, the system prompt and the messages, in that order."""
        return [path for path in (self.tools_path(body), self.system_path(body), self.messages_path(body)) if path]

    # Reading blocks

    def read_tools(self, tools: Json) -> Iterator[Block]:
        return self.read_parts(tools, (), Section.TOOLS, Role.SYSTEM)

    def read_system(self, system: Json) -> Iterator[Block]:
        return self.read_parts(system, (), Section.SYSTEM, Role.SYSTEM)

    def read_message(self, message: Json, section: Section) -> Iterator[Block]:
        if not isinstance(message, dict):
            return self.read_parts(message, (), section, Role.USER)
        role, content = self.role_of(message), message.get(self.parts_key)
        if content is None or content == []:
            return iter([self.read_block(message, (), section, role, kind=Kind.OTHER)])
        return self.read_parts(content, (self.parts_key,), section, role, self.envelope(message))

    def role_of(self, message: JsonObject) -> Role:
        return Role.ASSISTANT if message.get("role") == self.assistant_role else role_of(message)

    def envelope(self, message: JsonObject) -> tuple[Field, ...]:
        """Returns what the cache sees of a message besides its parts. That counts as part of the first block."""
        if self.merges_turns:
            return ()
        return (Field("role", ("role",), self.native_role(self.role_of(message)), FieldKind.LABEL),)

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
            key = hash((digest, starts_message(section, inner)))
            return Block(
                section, role, Kind.TEXT, value, inner, fields, digest, key, plain.value, plain.path, ordinary=ordinary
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
        digest, forms = digest_of(role, fields), "".join([field.form.name for field in fields])
        return Block(
            section,
            role,
            kind,
            value,
            inner,
            fields,
            digest,
            hash((digest, starts_message(section, inner), kind, native, forms)),
            text=prose.value if prose else None,
            text_path=prose.path if prose else (),
            name=(_first(reader.fields, ("name", "server_label", "mcp_server_name")) if named else "") or native,
            call_id=_first(reader.fields, (*_CALL_IDS, "name")) if paired else "",
            markers=tuple(reader.markers),
            ordinary=role is not Role.SYSTEM and (paired or kind is Kind.TEXT) and not any(map(_is_notable, fields)),
        )

    def seen(self, value: Json) -> Json:
        """Returns the element without the keys that the provider does not render."""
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
        if value.keys().isdisjoint(self.marker_keys):
            return Group(value, section, tuple(self.read_message(value, section)))
        *blocks, last = self.read_message(value, section)
        # A marker on the message itself is taken to close its last block.
        outer = [marker_of(key, value[key], ()) for key in self.marker_keys if value.get(key) is not None]
        if outer and last.inner:
            last = last._replace(markers=(*last.markers, *outer))
        return Group(value, section, (*blocks, last))

    # Editing blocks

    def native_role(self, role: Role) -> str:
        return self.assistant_role if role is Role.ASSISTANT else role.value

    def text_part(self, text: str, role: Role) -> Json:
        return {"type": "text", "text": text}

    def new_message(self, role: Role, part: Json) -> JsonObject:
        return {"role": self.native_role(role), self.parts_key: [part]}

    def new_system(self, parts: list[Json]) -> Json:
        return parts

    def new_tool(self, name: str, description: str, schema: JsonObject) -> Json:
        raise NotImplementedError

    def new_tools(self, tools: list[Json]) -> Json:
        """Returns what stands at `tools_path` in a body that has just these tools."""
        return tools

    def cannot_list_tool(self, tool: Json, neighbour: Block) -> str | None:
        """Says why the tool cannot join the list that holds `neighbour`, if it cannot."""
        return None

    def without_group(self, body: JsonObject, path: JsonPath) -> JsonObject:
        """Returns the body without the tools, the system prompt or the message at `path`."""
        rest: JsonObject = drop(body, path)
        return rest

    def is_part(self, block: Block) -> bool:
        """Says whether the block is content that other parts can stand beside."""
        return block.inner[:1] == (self.parts_key,)

    def marker(self, key: str, ttl: str | None) -> JsonObject:
        return {**MARKERS[key], "ttl": ttl} if ttl else dict(MARKERS[key])

    def marker_holder(self, block: Block, key: str) -> JsonPath:
        """Returns the path, from the block's group, of what takes its marker. A bare string there becomes a part."""
        return block.inner

    def cannot_mark(self, block: Block, key: str) -> Remark | None:
        """Says why no marker can be put here, if none can."""
        if block.kind is Kind.THINKING:
            return Remark(RejectionKind.ON_THINKING)
        if block.kind is Kind.OTHER and not block.inner:
            return Remark(RejectionKind.ON_EMPTY_MESSAGE)
        if block.kind is Kind.TEXT and block.text == "":
            return Remark(RejectionKind.ON_EMPTY_TEXT)
        return None

    def refuses(self, block: Block, marker: Marker) -> Remark | None:
        """Says why this marker, which the body already has, gets a 400, if it does."""
        if len(marker.path) == 1 and self.is_part(block):
            return Remark(RejectionKind.ON_MESSAGE, key=marker.key)
        if "citations" in marker.path:
            return Remark(RejectionKind.ON_CITATION)
        return self.cannot_mark(block, marker.key)


def role_of(message: JsonObject) -> Role:
    role = message.get("role")
    return _ROLES.get(role, Role.USER) if isinstance(role, str) else Role.USER


def objects_in(values: Json) -> list[JsonObject]:
    """Returns the objects near the start of a list, which are enough to recognise a dialect by."""
    first = values[:_ENOUGH_TO_RECOGNISE] if isinstance(values, list) else []
    return [value for value in first if isinstance(value, dict)]


def parts_in(body: JsonObject) -> Iterator[JsonObject]:
    """Yields the first parts of a body whose dialect is not yet known, if it keeps them where most dialects do."""
    yield from objects_in(body.get("system"))
    for message in objects_in(body.get("messages")):
        yield from objects_in(message.get("content"))


def is_cache_point(value: Json) -> bool:
    return type(value) is dict and len(value) == 1 and "cachePoint" in value


def describe(value: Json) -> str:
    names = {dict: "an object", list: "a list", str: "a string", bool: "true or false", type(None): "null"}
    return names.get(type(value), "a number")


def _plain_text(value: Json, inner: JsonPath) -> Field | None:
    """Reads plain text, the commonest block, as `FieldReader` would but faster."""
    if type(value) is str:
        return Field("text", inner, value, FieldKind.TEXT)
    return Field("text", (*inner, "text"), value["text"], FieldKind.TEXT) if is_plain_text(value) else None


def _is_notable(field: Field) -> bool:
    return field.form is FieldKind.IMAGE or enables_citations(field) or names_tool(field)


def _first(fields: Sequence[Field], keys: Sequence[str]) -> str:
    """Returns the outermost string under the first of `keys` that the fields have."""
    for key in keys:
        found = [field for field in fields if field.name.rpartition(".")[2] == key and isinstance(field.value, str)]
        if found:
            return str(min(found, key=lambda field: len(field.path)).value)
    return ""


def _prose(kind: Kind, fields: Sequence[Field]) -> Field | None:
    found = [
        field for field in fields if field.form is FieldKind.TEXT and field.name.rpartition(".")[2] == _PROSE.get(kind)
    ]
    return found[0] if len(found) == 1 else None
