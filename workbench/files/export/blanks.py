"""Lets generated code leave out a block whose variables are blank, because providers refuse empty text."""

from collections.abc import Iterator
from dataclasses import dataclass

from workbench.core.block import Kind, Outline, Section
from workbench.core.layout import Layout
from workbench.core.tree import Json, JsonObject, JsonPath, get, put
from workbench.dialects.base import is_cache_point
from workbench.dialects.render import blocks_with_variables, fill, sample_values

_Names = tuple[str, ...]


@dataclass(frozen=True)
class Conditional:
    """This stands in the body for an element or a member that is sent only if one of these variables has text."""

    value: Json
    variables: _Names
    if_blank: bool = False
    """With this, it is sent only if none of them has."""


def with_conditions(body: JsonObject, layout: Layout) -> JsonObject:
    """Does in the generated code what `render_to_send` does for one sample."""
    outline, optional = layout.outline, dict(_optional_blocks(layout))
    conditions: dict[JsonPath, _Names] = {}
    for index, names in optional.items():
        siblings = outline.siblings(index)
        if all(each in optional for each in siblings):
            # A message or a system prompt with no block left goes too.
            conditions[outline.group_path(index)] = tuple(name for each in siblings for name in optional[each])
        if len(siblings) > 1:
            conditions[outline.path(index)] = names
        conditions |= _cache_point_condition(outline, index, optional)
        body = _with_marker_handed_back(body, layout, index, optional)
    if len(system := outline.section(Section.SYSTEM)) > 1 and all(each in optional for each in system):
        holder = outline.group_path(system.start)[:-1]
        if holder and holder != outline.messages_path and outline.group_path(system[-1])[:-1] == holder:
            conditions[holder] = tuple(name for each in system for name in optional[each])
    for path in sorted(conditions, key=len, reverse=True):
        body = put(body, path, Conditional(get(body, path), tuple(dict.fromkeys(conditions[path]))))
    return body


def _optional_blocks(layout: Layout) -> Iterator[tuple[int, _Names]]:
    """Yields the blocks that hold nothing but variables. One in a message counts only if a sample leaves it blank."""
    outline, samples = layout.outline, [sample_values(layout, each) for each in layout.samples]
    for index in sorted(blocks_with_variables(layout)):
        block, spans = outline.blocks[index], layout.note(index).spans
        names = tuple(span.variable for span in spans)
        if block.kind is not Kind.TEXT or outline.section(Section.MESSAGES) == range(index, index + 1):
            continue
        if block.section is Section.SYSTEM:
            generated = {each.name for each in layout.variables if each.generator}
            tried = [{name: "" if name not in generated else name for name in names}]
        else:
            tried = samples
        if any(not fill(block.text or "", spans, values).strip() for values in tried):
            yield index, names


def _cache_point_condition(outline: Outline, index: int, optional: dict[int, _Names]) -> dict[JsonPath, _Names]:
    """A cache point that is an element of its own goes too, unless some text stands between it and the one before."""
    *holder, position = outline.path(index)
    if not isinstance(position, int) or not is_cache_point(get(outline.request.body, (*holder, position + 1))):
        return {}
    names = optional[index]
    for earlier in reversed(range(index)):
        if outline.blocks[earlier].markers or list(outline.path(earlier)[:-1]) != holder:
            break
        if earlier not in optional:
            return {}
        names += optional[earlier]
    return {(*holder, position + 1): names}


def _with_marker_handed_back(body: JsonObject, layout: Layout, index: int, optional: dict[int, _Names]) -> JsonObject:
    """The breakpoint of a block that is left out closes the text ahead of it instead."""
    outline, names = layout.outline, optional[index]
    for marker in outline.blocks[index].markers[-1:]:
        written = get(body, (*outline.path(index), marker.key))
        for earlier in reversed(range(index) if written is not None else ()):
            block, path = outline.blocks[earlier], outline.path(earlier)
            is_near = block.section is Section.SYSTEM or earlier in outline.siblings(index)
            if block.kind is not Kind.TEXT or block.markers or not is_near or len(block.text_path) <= len(block.inner):
                break
            body = put(body, (*path, marker.key), Conditional(written, tuple(dict.fromkeys(names)), if_blank=True))
            if earlier not in optional:
                break
            names += optional[earlier]
    return body
