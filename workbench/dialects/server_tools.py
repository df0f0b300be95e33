"""What a provider runs on its own side: how a request asks for it, and how a reply reports it."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from workbench.core.patterns import compiled
from workbench.core.request import Request
from workbench.core.tree import Json, JsonObject, get
from workbench.dialects.fields import snake_case
from workbench.dialects.registry import api_of, reply_formats
from workbench.dialects.values import amount, count_in, values_at

if TYPE_CHECKING:
    from workbench.dialects.api import ServerToolFacts

_SEARCH_MODEL = compiled(r"-search-(api|preview)|:online\b|(^|/)(sonar|compound)\b")
_MODEL_WITH_TOOLS = compiled(rf"{_SEARCH_MODEL.pattern}|deep-research|@preset/|enable_\w+=(on|auto|true)")
_FREE_PLUGINS = ("response-healing", "context-compression")
_CLAUDE_COMPACTS_AT = 150_000
# These bill only their tokens, which the usage holds.
_NO_FEE = ("web_fetch", "tool_search", "mcp", "advisor")
_OTHER_NAMES = {"code_interpreter": "code_execution", "document_search": "file_search"}
MEDIA = ("audio", "image", "video")
_DETAILS_BY_SIDE = {
    "input": ("prompt_tokens_details", "input_tokens_details", "promptTokensDetails", "input_tokens_by_modality"),
    "output": (
        "completion_tokens_details",
        "output_tokens_details",
        "candidatesTokensDetails",
        "output_tokens_by_modality",
    ),
}
_TICKS_IN_A_DOLLAR = 1e10


class ServerTool(NamedTuple):
    name: str
    free_when_idle: bool = False


def server_tools(request: Request, most_tokens: int) -> list[ServerTool]:
    """Returns all that the provider may run for this request, whose prompt has at most this many tokens."""
    facts, body = api_of(request.dialect).server_tools, request.body
    found = [
        ServerTool(str(tool.get("server_label") or kind), bool(re.fullmatch(facts.free_when_idle, kind)))
        for path in facts.tools
        for tool in values_at(body, path)
        if isinstance(tool, dict)
        for kind in _server_types(tool, facts)
    ]
    names = [path.removesuffix(".*") for path in facts.switches if any(map(_is_on, values_at(body, path)))]
    if _MODEL_WITH_TOOLS.search(request.named_model or request.model or ""):
        names.append("the model's own tools")
    if any(most_tokens >= trigger for trigger in _compaction_triggers(body)):
        names.append("compaction")
    if _has_unanswered_call(body):
        names.append("a tool call that the conversation leaves open")
    return list(dict.fromkeys([*found, *map(ServerTool, names)]))


def _server_types(tool: JsonObject, facts: "ServerToolFacts") -> list[str]:
    if facts.typed_by_key and not tool.keys() & {"type", "name"}:
        kinds = [key for key, value in tool.items() if value is not None]
    else:
        kinds = [str(tool.get("type") or "function")]
    if get(tool, ("environment", "type")) not in (None, "local"):
        return kinds
    if tool.get("execution") == "client":
        return []
    return [kind for kind in kinds if not re.fullmatch(facts.client_types, snake_case(kind))]


def _is_on(switch: Json) -> bool:
    """An empty object turns a feature on with its defaults."""
    if isinstance(switch, dict):
        off = switch.get("enabled") is False or switch.get("mode") == "off"
        return not off and switch.get("id") not in _FREE_PLUGINS
    return switch not in (None, False, "off", [])


def _compaction_triggers(body: JsonObject) -> Iterator[float]:
    """A trigger that cannot be read counts as zero, so that the compaction is taken to run."""
    for path in ("context_management", "additional_model_request_fields.context_management"):
        for edit in (*values_at(body, f"{path}.edits.*"), *values_at(body, f"{path}.*")):
            if (kind := str(get(edit, ("type",)))).startswith("compact"):
                usual = 0 if kind == "compaction" else _CLAUDE_COMPACTS_AT
                trigger = edit.get("compact_threshold") or get(edit, ("trigger", "value")) or usual
                yield trigger if isinstance(trigger, int | float) else 0


def _has_unanswered_call(body: JsonObject) -> bool:
    """Claude runs a paused call of its own tool when the conversation comes back, whatever the tool choice."""
    blocks = [block for block in values_at(body, "messages.*.content.*") if isinstance(block, dict)]
    answered = {str(block.get("tool_use_id")) for block in blocks}
    return any(block.get("type") == "server_tool_use" and str(block.get("id")) not in answered for block in blocks)


def tool_uses(response: JsonObject) -> dict[str, int]:
    """Returns how often a reply says that each tool with a fee ran. A reply's own count beats a count of its items."""
    counted = dict(_stated_counts(response))
    shown = [tool for replies in reply_formats() for tool in replies.tools_used(response)]
    uses = {**Counter(shown), **counted} if shown else dict(counted)
    if get(response, ("tool_usage", "image_gen", "total_tokens")):
        uses.setdefault("image_generation", 1)
    if "web_search" not in uses and _SEARCH_MODEL.search(str(response.get("model"))):
        uses["web_search"] = 1
    if not any(counted.values()) and (total := amount(get(response, ("usage", "num_server_side_tools_used")))):
        uses = uses if any(uses.values()) else {"unnamed": int(total)}
    return {name: count for name, count in uses.items() if count and name not in _NO_FEE}


def _stated_counts(response: JsonObject) -> Iterator[tuple[str, int]]:
    for path, tool in (each for replies in reply_formats() for each in replies.tool_counts.items()):
        for value in values_at(response, path):
            for key, count in value.items() if isinstance(value, dict) else [(tool, value)]:
                name = tool or key.removesuffix("_requests").removesuffix("_calls")
                if (tool or name != key) and (number := amount(count)) is not None:
                    yield _OTHER_NAMES.get(name, name), int(number)


def reported_bill(usage: Json) -> float | None:
    """Returns the dollars that a native usage object says were charged. Gateways pad with zeros, so zero is none."""
    if not isinstance(usage, dict):
        return None
    if ticks := amount(usage.get("cost_in_usd_ticks")):
        return ticks / _TICKS_IN_A_DOLLAR
    bill = amount(usage.get("cost")) or amount(get(usage, ("cost", "total_cost"))) or 0
    if usage.get("is_byok") is True:
        # With the user's own key, OpenRouter's cost is only its commission, and the provider bills the rest.
        upstream = amount(get(usage, ("cost_details", "upstream_inference_cost")))
        return bill + upstream if upstream else None
    return bill or None


def media_tokens(usage: Json) -> dict[str, float]:
    """Returns the tokens of a native usage that are not text, under names such as `output_image`."""
    found: dict[str, float] = {}
    for side, keys in _DETAILS_BY_SIDE.items():
        for details in filter(None, (get(usage, (key,)) for key in keys)):
            for medium in MEDIA:
                if isinstance(details, list):
                    own = [each for each in details if str(get(each, ("modality",))).lower() == medium]
                    counts: list[Json] = [count_in(each, "tokenCount", "tokens") for each in own]
                else:
                    counts = [get(details, (f"{medium}_tokens",))]
                if tokens := sum(filter(None, map(amount, counts))):
                    found[f"{side}_{medium}"] = tokens
    return found
