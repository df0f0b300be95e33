"""Adds a list of tools to a layout. They may be written in any dialect, or as an MCP server lists them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from workbench.cache.estimator import Estimator
from workbench.core.block import Block, Section
from workbench.core.errors import Refused
from workbench.core.figures import excerpt
from workbench.core.layout import Layout
from workbench.core.remark import Remark
from workbench.core.request import Dialect, Request
from workbench.core.tree import Json, JsonObject, get, put
from workbench.dialects.base import is_cache_point
from workbench.dialects.block_edits import insert_tool
from workbench.dialects.neutral import Losses
from workbench.dialects.registry import FORMATS, body_keys, converter_of, dialect_named
from workbench.dialects.split import split

_HOLDERS = (("result", "tools"), ("toolConfig", "tools"), ("tools",), ("functions",))
_DECLARATIONS = ("functionDeclarations", "function_declarations")
_SCHEMAS = {"inputSchema", "input_schema", "parameters", "parameters_json_schema"}
_BARE_DIALECT = "gemini"
"""A bare name and schema, as MCP gives them, are read as this dialect's, which alone may write types in capitals."""
_LONGEST_NAMES = 200


class AddedTools(NamedTuple):
    layout: Layout
    added: int
    repeated: tuple[str, ...]
    """Tools with these names were left out, because a provider refuses a name that stands twice."""
    losses: tuple[Remark, ...]


def is_tool_list(value: Json) -> bool:
    """Returns False for a whole request, and for a list of anything else, such as messages."""
    is_request = isinstance(value, dict) and not body_keys().isdisjoint(value)
    return not is_request and any(_dialect_of(tool) for tool in _listed(value) if isinstance(tool, dict))


def add_tools(estimator: Estimator, layout: Layout, index: int, value: Json) -> AddedTools:
    """Puts the tools at `index`, in their order. One that is in the layout's dialect already stays as it is."""
    tools, before, losses, repeated = list(_listed(value)), layout, Losses(), []
    if not tools:
        raise Refused("This JSON has no tools. Copy an array of tools, or an object with one under “tools”")
    taken = {layout.outline.blocks[at].name for at in layout.outline.section(Section.TOOLS)}
    # A built-in tool, such as a web search, has no schema to go by. It is written as the tools beside it are.
    usual = next(filter(None, (_dialect_of(tool) for tool in tools if isinstance(tool, dict))), layout.request.dialect)
    for number, tool in enumerate(tools, 1):
        if not isinstance(tool, dict) or not (_name_of(tool) if _dialect_of(tool) else _is_built_in(tool)):
            raise Refused(f"Item {number:,} of the list is not a tool with a name, so nothing was added")
        for block in _in_dialect(estimator, layout, tool, _dialect_of(tool, layout.request.dialect) or usual, losses):
            if block.name and block.name in taken:
                repeated.append(block.name)
            else:
                taken.add(block.name)
                layout = insert_tool(layout, index + len(layout.ids) - len(before.ids), block.value)
    if repeated and layout is before:
        names = excerpt(", ".join(repeated), _LONGEST_NAMES)
        raise Refused(f"Nothing was added, because tools with these names are here already: {names}")
    return AddedTools(layout, len(layout.ids) - len(before.ids), tuple(repeated), losses.remarks())


def _listed(value: Json) -> Iterator[Json]:
    holder = next((found for path in _HOLDERS if isinstance(found := get(value, path), list)), value)
    for entry in holder if isinstance(holder, list) else [holder]:
        if key := next((key for key in _DECLARATIONS if isinstance(get(entry, (key,)), list)), None):
            yield from entry[key]
            yield from ({other: child} for other, child in entry.items() if other != key and child is not None)
        elif entry is not value or (isinstance(entry, dict) and (_dialect_of(entry) or "type" in entry)):
            yield from [] if is_cache_point(entry) else [entry]


def _dialect_of(tool: JsonObject, preferred: Dialect | None = None) -> Dialect | None:
    """Returns a dialect that writes a function with the keys that this one has, or None if it is no function."""
    if "role" in tool or "id" in tool:
        return None
    shapes = {dialect: set(wire.new_tool("", "", {})) - {"description"} for dialect, wire in FORMATS.items()}
    if fitting := [dialect for dialect, keys in shapes.items() if keys <= tool.keys()]:
        return preferred if preferred in fitting else fitting[0]
    is_bare = tool.keys() & _SCHEMAS or tool.keys() == {"name", "description"} or tool.get("type") == "function"
    return dialect_named(_BARE_DIALECT) if is_bare else None


def _name_of(tool: JsonObject) -> str:
    name = tool.get("name") or get(tool, ("function", "name")) or get(tool, ("toolSpec", "name"))
    return name if isinstance(name, str) else ""


def _is_built_in(tool: JsonObject) -> bool:
    """Such a tool has a type of its own or, in Gemini, is one key with its options."""
    is_typed = isinstance(tool.get("type"), str) and tool.keys().isdisjoint(("role", "text", "properties"))
    return is_typed or [type(each) for each in tool.values()] == [dict]


def _in_dialect(
    estimator: Estimator, layout: Layout, tool: JsonObject, source: Dialect, losses: Losses
) -> Sequence[Block]:
    """Returns the tool's block in the layout's dialect, or no block if that dialect cannot have it."""
    target, wire, rules = layout.request.dialect, FORMATS[source], estimator.rules_for(layout.request)
    body = put({}, wire.tools_path({}), wire.new_tools([tool]) if _name_of(tool) else [tool])
    outline = split(Request(source, put(body, wire.messages_path(body), [])))
    is_foreign = source == _BARE_DIALECT and tool.keys() & {"inputSchema", "input_schema", "type"}
    if source is target and not is_foreign:
        return outline.blocks
    neutral = list(converter_of(source)(wire, rules, losses).read(outline))
    return split(Request(target, converter_of(target)(FORMATS[target], rules, losses).write({}, neutral))).blocks
