"""Gemini's Interactions API, whose conversation is a list of steps."""

from collections.abc import Iterator

from workbench.core.block import Block, Field, FieldKind, Kind, Role, Section
from workbench.core.request import Dialect
from workbench.core.rules import Rules
from workbench.core.tree import Json, JsonObject, JsonPath, get
from workbench.dialects.base import objects_in, role_of
from workbench.dialects.fields import Holds
from workbench.dialects.gemini import GoogleFormat

_STEP_TYPES = {Role.USER: "user_input", Role.ASSISTANT: "model_output", Role.SYSTEM: "system_input"}
_SPEAKERS = {step: role for role, step in _STEP_TYPES.items()}
_CONTENT_TYPES = ("text", "image", "audio", "video", "document")
_OWN_STEPS = (*_SPEAKERS, "thought", "function_result")
_OWN_KEYS = frozenset({"system_instruction", "generation_config", "previous_interaction_id", "agent_config"})
_OTHER_KEYS = frozenset(
    {"model", "agent", "input", "tools", "stream", "store", "background", "service_tier", "labels", "environment"}
    | {"response_format", "response_mime_type", "response_modalities", "safety_settings", "webhook_config"}
    | {"cache_control", "cached_content", "continuation_token", "input_mode"}
)
_RESPONSES_KEYS = ("instructions", "previous_response_id", "max_output_tokens")


class GeminiInteractions(GoogleFormat):
    dialect = Dialect("gemini-interactions", "Gemini Interactions")
    route = r"/interactions/?$"
    prompt_keys = ("input",)
    limit_paths = (("generation_config", "max_output_tokens"),)
    state_paths = (("previous_interaction_id",), ("continuation_token",), ("agent",))
    system_is_one_text = True
    kinds = {
        "text": Kind.TEXT,
        "image": Kind.IMAGE,
        "audio": Kind.DOCUMENT,
        "video": Kind.DOCUMENT,
        "document": Kind.DOCUMENT,
        "function_call": Kind.TOOL_CALL,
        "function_result": Kind.TOOL_RESULT,
        "thought": Kind.THINKING,
    }
    secret_fields = {
        "allowlist.transform": Holds.SECRET,
        "tools.url": Holds.SERVER,
        "added_tools.url": Holds.SERVER,
        "removed_tools.url": Holds.SERVER,
        "webhook_config.uris": Holds.SERVER,
        "sources.source": Holds.LINK,
        "sources.content": Holds.FILE,
        "input.result": Holds.PROMPT_OR_PARTS,
    }
    setting_paths = {
        "cached_content": (("cached_content",),),
        "service_tier": (("service_tier",),),
        "tool_choice": (("generation_config", "tool_choice"),),
        "thinking": (("generation_config", "thinking_level"),),
        "format": (("response_format",),),
    }

    def could_be(self, body: JsonObject) -> bool:
        has_prompt = "input" in body or "previous_interaction_id" in body
        return has_prompt and "messages" not in body and "contents" not in body

    def has_own_keys(self, body: JsonObject) -> bool:
        """Responses has an `input` too, and gateways serve Gemini in it, so a model's name is the last resort."""
        if any(key in body for key in _RESPONSES_KEYS):
            return False
        items = objects_in([body["input"]] if isinstance(body.get("input"), dict) else body.get("input"))
        if body.keys() & _OWN_KEYS or any(map(self.is_own_message, items)):
            return True
        model = str(body.get("model")).removeprefix("models/")
        is_googles = model.startswith(("gemini-", "gemma-")) or ("agent" in body and "model" not in body)
        return is_googles and body.keys() <= _OTHER_KEYS and all(map(_is_content, items))

    def is_own_message(self, message: JsonObject) -> bool:
        return message.get("type") in _OWN_STEPS or (message.get("role") == "model" and "content" in message)

    def takes_model(self, body: JsonObject) -> bool:
        return "agent" not in body

    def continues_on_server(self, body: JsonObject) -> bool:
        return bool(body.get("previous_interaction_id"))

    def caching_off_switch(self, body: JsonObject, rules: Rules) -> tuple[JsonPath, Json] | None:
        return (("cache_control", "mode"), "off") if rules.provider == "gemini" else None

    def system_path(self, body: JsonObject) -> JsonPath | None:
        return ("system_instruction",)

    def is_bare_message(self, messages: Json) -> bool:
        """A list of content, with no step around it, is one turn of the user's."""
        if isinstance(messages, list):
            return bool(messages) and all(map(_is_content, messages))
        return super().is_bare_message(messages)

    def as_message(self, bare: Json) -> Json:
        if isinstance(bare, list):
            return {"type": _STEP_TYPES[Role.USER], "content": bare}
        return self.new_message(Role.USER, bare) if _is_content(bare) else super().as_message(bare)

    def read_message(self, message: Json, section: Section) -> Iterator[Block]:
        if not isinstance(message, dict) or _is_content(message):
            return self.read_parts(message, (), section, Role.USER, self.envelope({}))
        if "content" not in message or not self._is_turn(message):
            return iter([self._read_step(message, section)])
        if message.get("added_tools") or message.get("removed_tools"):
            return iter([self.read_block(message, (), section, Role.SYSTEM)])
        return super().read_message(message, section)

    def _is_turn(self, step: JsonObject) -> bool:
        """Requests from before the API had steps give each turn a role and no type."""
        return "type" not in step or str(step["type"]) in _SPEAKERS

    def _read_step(self, step: JsonObject, section: Section) -> Block:
        """Reads a `result` as the other dialects' results are read: an object as written, and else text or parts."""
        role = self.role_of(step)
        if step.get("type") != "function_result" or step.keys() & {"response", "output"}:
            return self.read_block(step, (), section, role)
        usual = "response" if isinstance(step.get("result"), dict) else "output"
        renamed = {usual if key == "result" else key: value for key, value in step.items()}
        block = self.read_block(renamed, (), section, role)

        def own(path: JsonPath) -> JsonPath:
            return ("result", *path[1:]) if path[:1] == (usual,) else path

        return block._replace(
            value=step,
            fields=tuple(field._replace(path=own(field.path)) for field in block.fields),
            text_path=own(block.text_path),
            markers=tuple(marker._replace(path=own(marker.path)) for marker in block.markers),
        )

    def role_of(self, message: JsonObject) -> Role:
        if "type" not in message:
            return role_of(message)
        kind = str(message["type"])
        return _SPEAKERS.get(kind, Role.USER if kind == "function_result" else Role.ASSISTANT)

    def envelope(self, message: JsonObject) -> tuple[Field, ...]:
        path = next(((key,) for key in ("type", "role") if key in message), ())
        return (Field("role", path, self.native_role(self.role_of(message)), FieldKind.LABEL),)

    def new_message(self, role: Role, part: Json) -> JsonObject:
        return {"type": _STEP_TYPES[role], "content": [part]}

    def new_system(self, parts: list[Json]) -> Json:
        return "\n\n".join(get(part, ("text",)) or "" for part in parts)

    def new_tool(self, name: str, description: str, schema: JsonObject) -> Json:
        return {"type": "function", "name": name, "description": description, "parameters": schema}


def _is_content(value: Json) -> bool:
    return isinstance(value, dict) and value.get("type", "text" if "text" in value else None) in _CONTENT_TYPES


FORMAT = GeminiInteractions()
