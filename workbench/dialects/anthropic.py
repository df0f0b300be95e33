"""Anthropic Messages, also as Vertex and Bedrock InvokeModel carry it."""

from collections.abc import Mapping
from typing import ClassVar

from workbench.core.block import Block, Field, Form, Kind, Outline, Role
from workbench.core.request import Dialect
from workbench.core.tree import Json, JsonObject, JsonPath, get
from workbench.dialects.base import Format, role_of

OLD_VERSION, NEW_VERSION = "2023-06-01", "2026-10-21"
CLOUD_VERSIONS = {"bedrock": "bedrock-2023-05-31", "vertex": "vertex-2023-10-16"}
"""What each cloud calls the old version, by provider."""
SAMPLING_KEYS = ("temperature", "top_p", "top_k")
"""The new version refuses them."""


def needs_old_version(outline: Outline) -> bool:
    """Whether the body holds something that the new version refuses."""
    if any(outline.request.body.get(key) is not None for key in SAMPLING_KEYS):
        return True
    return any(
        (block.role is Role.ASSISTANT and block.kind is Kind.DOCUMENT)
        or (block.role is Role.USER and block.kind is Kind.TEXT and bool(get(block.value, ("citations",))))
        for block in outline.blocks
    )


class AnthropicMessages(Format):
    dialect = Dialect.ANTHROPIC
    merges_turns = True
    marker_keys = ("cache_control",)
    kinds: ClassVar[Mapping[str, Kind]] = {
        "text": Kind.TEXT,
        "image": Kind.IMAGE,
        "document": Kind.DOCUMENT,
        "tool_use": Kind.TOOL_CALL,
        "tool_result": Kind.TOOL_RESULT,
        "thinking": Kind.THINKING,
        "redacted_thinking": Kind.THINKING,
    }
    setting_paths: ClassVar[Mapping[str, tuple[JsonPath, ...]]] = {
        "speed": (("speed",),),
        "tool_choice": (("tool_choice",),),
        "thinking": (("thinking",),),
        "effort": (("output_config", "effort"),),
        "format": (("output_config", "format"), ("output_format",)),
        "context_management": (("context_management",),),
        "betas": (("anthropic_beta",), ("betas",)),
        "service_tier": (("service_tier",),),
        "inference_geo": (("inference_geo",),),
    }

    def envelope(self, message: JsonObject) -> tuple[Field, ...]:
        if role_of(message) is not Role.SYSTEM:
            return ()
        keys = [key for key in ("clear_at", "output_config") if message.get(key) not in (None, "never", {})]
        return tuple(Field(key, (key,), message[key], Form.LABEL if key == "clear_at" else Form.JSON) for key in keys)

    def seen(self, value: Json) -> Json:
        return {**value, "type": None} if get(value, ("type",)) == "custom" else value

    def new_tool(self, name: str, description: str, schema: JsonObject) -> Json:
        return {"name": name, "description": description, "input_schema": schema}

    def cannot_mark(self, block: Block, key: str) -> str | None:
        if block.kind is Kind.TOOL and get(block.value, ("defer_loading",)):
            return "A breakpoint cannot close a deferred tool"
        return super().cannot_mark(block, key)
