"""Gemini generateContent, in camelCase or snake_case."""

from collections.abc import Iterator, Mapping
from typing import ClassVar

from workbench.core.block import Block, Kind, Role, Section
from workbench.core.request import Dialect
from workbench.core.tree import Json, JsonObject, JsonPath, get, put
from workbench.dialects.base import Format

HELD_BY_CACHE = ("systemInstruction", "system_instruction", "tools", "toolConfig", "tool_config")
"""A request that names an explicit cache may not state these itself."""
_DECLARATIONS = ("functionDeclarations", "function_declarations")


class Gemini(Format):
    dialect = Dialect.GEMINI
    parts_key = "parts"
    assistant_role = "model"
    kinds: ClassVar[Mapping[str, Kind]] = {
        "text": Kind.TEXT,
        "inline_data": Kind.DOCUMENT,
        "file_data": Kind.DOCUMENT,
        "function_call": Kind.TOOL_CALL,
        "function_response": Kind.TOOL_RESULT,
    }
    setting_paths: ClassVar[Mapping[str, tuple[JsonPath, ...]]] = {
        "cached_content": (("cachedContent",), ("cached_content",)),
        "service_tier": (("serviceTier",), ("service_tier",)),
        "tool_choice": (("toolConfig",), ("tool_config",)),
        "thinking": (("generationConfig", "thinkingConfig"), ("generation_config", "thinking_config")),
        "format": (
            ("generationConfig", "responseJsonSchema"),
            ("generationConfig", "responseSchema"),
            ("generation_config", "response_json_schema"),
            ("generation_config", "response_schema"),
        ),
    }

    def system_path(self, body: JsonObject) -> JsonPath | None:
        return ("system_instruction",) if "system_instruction" in body else ("systemInstruction",)

    def messages_path(self, body: JsonObject) -> JsonPath:
        return ("contents",)

    def read_tools(self, tools: Json) -> Iterator[Block]:
        entries: list[tuple[JsonPath, Json]] = (
            [((position,), tool) for position, tool in enumerate(tools)] if isinstance(tools, list) else [((), tools)]
        )
        for path, entry in entries:
            key = next((key for key in _DECLARATIONS if get(entry, (key,))), None)
            if key is None:
                yield self.read_block(entry, path, Section.TOOLS, Role.SYSTEM)
                continue
            yield from self.read_parts(entry[key], (*path, key), Section.TOOLS, Role.SYSTEM)
            for other, value in entry.items():
                if other != key and value is not None:
                    block = self.read_block(value, (*path, other), Section.TOOLS, Role.SYSTEM)
                    yield block._replace(name=other, digest=hash((other, block.digest)))

    def read_system(self, system: Json) -> Iterator[Block]:
        if isinstance(system, dict) and "parts" in system:
            return self.read_parts(system["parts"] or [], ("parts",), Section.SYSTEM, Role.SYSTEM)
        return super().read_system(system)

    def kind_of(self, value: Json, native: str) -> Kind:
        if get(value, ("thought",)) is True and native == "text":
            return Kind.THINKING
        kind = super().kind_of(value, native)
        if kind is Kind.DOCUMENT:
            mimes = [get(child, (key,)) for child in value.values() for key in ("mimeType", "mime_type")]
            return Kind.IMAGE if any(str(mime).startswith("image/") for mime in mimes) else kind
        return kind

    def text_part(self, text: str, role: Role) -> Json:
        return {"text": text}

    def new_system(self, part: Json) -> Json:
        return {"parts": [part]}

    def new_tool(self, name: str, description: str, schema: JsonObject) -> Json:
        return {"name": name, "description": description, "parametersJsonSchema": schema}

    def add_tool(self, body: JsonObject, tool: Json) -> JsonObject:
        added: JsonObject = put(body, ("tools",), [{"functionDeclarations": [tool]}])
        return added


def named_cache(body: JsonObject) -> Json:
    """The explicit cache that the body names, if any."""
    return body.get("cachedContent") or body.get("cached_content")
