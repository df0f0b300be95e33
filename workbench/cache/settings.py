"""The values outside the blocks that a provider mixes into the prefix."""

import json
from collections.abc import Callable, Mapping

from workbench.cache.prompt import Setting
from workbench.core.block import Block, Form, Kind, Outline, Section
from workbench.core.cause import Cause
from workbench.core.request import MODEL_KEYS
from workbench.core.rules import Rules
from workbench.core.tree import Json, JsonPath, get
from workbench.dialects.fields import snake_case
from workbench.dialects.split import FORMATS

_CACHE_KEYS = frozenset({"cache_key", "session_id", "user_id", "cache_salt", "conversation_id", "cached_content"})
_HEADERS = {"betas": "anthropic-beta", "session_id": "x-session-id", "conversation_id": "x-grok-conv-id"}


def is_web_tool(block: Block) -> bool:
    return block.kind is Kind.TOOL and str(get(block.value, ("type",))).startswith(("web_search", "web_fetch"))


def _shows_image(block: Block) -> bool:
    return any(field.form is Form.IMAGE for field in block.fields)


def _cites(block: Block) -> bool:
    return any(field.name.endswith("citations.enabled") and field.value is True for field in block.fields)


_DERIVED: Mapping[str, Callable[[Block], bool]] = {
    "images": _shows_image,
    "citations": _cites,
    "web_tools": is_web_tool,
}


def read_settings(outline: Outline, rules: Rules) -> dict[str, Setting]:
    """The rules may name any key of a dialect's `setting_paths`, `conversation_id`, or a derived setting."""
    request = outline.request
    model_path = next(((key,) for key in MODEL_KEYS if key in request.body), None)
    model = f"{rules.model} in {rules.region}" if rules.region else rules.model
    # Two deployments that the user gave one rule set are still two caches.
    if request.model and request.named_model:
        model += f" ({request.named_model})"
    settings = [Setting("model", Section.TOOLS, Cause.MODEL, model, model_path)]
    uncommon = [index for index, block in enumerate(outline.blocks) if block.kind is not Kind.TEXT]
    for name, section in rules.settings.items():
        if name in _DERIVED:
            settings.append(_derived(outline, uncommon, name, section))
            continue
        paths = FORMATS[request.dialect].setting_paths.get(name, ())
        path = next((path for path in paths if get(request.body, path) is not None), None)
        value = _normalised(name, get(request.body, path) if path else request.headers.get(_HEADERS.get(name, "")))
        if value == rules.setting_defaults.get(name):
            value = None
        settings.append(Setting(name, section, Cause.CACHE_KEY if name in _CACHE_KEYS else Cause.SETTING, value, path))
    settings.sort(key=lambda setting: (setting.section, list(Cause).index(setting.cause)))
    return {setting.name: setting for setting in settings}


def section_seeds(settings: Mapping[str, Setting]) -> list[int]:
    """For each section, a digest of the settings that enter the prefix there."""
    return [
        hash(json.dumps([(each.name, each.value) for each in settings.values() if each.section is section]))
        for section in Section
    ]


def _derived(outline: Outline, candidates: list[int], name: str, section: Section) -> Setting:
    found = [index for index in candidates if _DERIVED[name](outline.blocks[index])]
    path: JsonPath | None = outline.path(found[0]) if found else None
    value = sorted(outline.blocks[index].name for index in found) if name == "web_tools" else bool(found)
    return Setting(name, section, Cause.SETTING, value or None, path, derived=True)


def _normalised(name: str, value: Json) -> Json:
    """One spelling for each meaning. A schema keeps its key order, which is part of the prompt."""
    if name == "betas" and isinstance(value, str | list):
        names = value.split(",") if isinstance(value, str) else value
        return sorted({str(each).strip() for each in names}) or None
    if name == "thinking" and isinstance(value, dict):
        value = {key: child for key, child in value.items() if key not in ("display", "block_binding")}
    value = _sorted_envelope(value)
    if name == "tool_choice" and value in ("auto", {"type": "auto"}, {"auto": {}}):
        return None
    if value in ({"type": "disabled"}, {"type": "text"}) or (name, value) == ("service_tier", "auto"):
        return None
    return value


def _sorted_envelope(value: Json) -> Json:
    if not isinstance(value, dict):
        return value
    return {
        snake_case(key): child if key in ("schema", "properties") else _sorted_envelope(child)
        for key, child in sorted(value.items())
        if child is not None and (key, child) != ("disable_parallel_tool_use", False)
    }
