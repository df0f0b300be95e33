"""Adds and removes the markers that ask for breakpoints."""

from dataclasses import replace

from workbench.core.block import Kind, Outline
from workbench.core.errors import Refused
from workbench.core.layout import Layout
from workbench.core.rules import Lifetime, Rules
from workbench.core.tree import drop, get, put
from workbench.dialects.base import is_cache_point
from workbench.dialects.splice import as_part, insert_after, with_blocks, with_body
from workbench.dialects.split import FORMATS
from workbench.dialects.text_edits import set_body

REQUEST_FIELDS = ("cache_control", "prompt_cache_options", "prompt_cache_retention")
"""What a body says of caching outside its blocks."""
MODE_PATH = ("prompt_cache_options", "mode")
TTL_PATH = ("prompt_cache_options", "ttl")
OLD_TTL_PATH = ("prompt_cache_retention",)


def marker_key(outline: Outline, rules: Rules) -> str | None:
    """The marker that this provider honours in this dialect, if any."""
    return next((key for key in rules.marker_keys if key in FORMATS[outline.request.dialect].marker_keys), None)


def cannot_mark(outline: Outline, index: int, rules: Rules) -> str | None:
    """Why no breakpoint can close this block, or None if one can."""
    key, block = marker_key(outline, rules), outline.blocks[index]
    if key is None:
        return f"{rules.model or 'This model'} takes no breakpoints here: the provider decides what it caches"
    if block.kind is Kind.TOOL and not rules.marks_tools:
        return f"{rules.model} takes no breakpoint on a tool definition"
    if not isinstance(block.value, dict | str) or not block.fields:
        return "A breakpoint cannot close a malformed block"
    return FORMATS[outline.request.dialect].cannot_mark(block, key)


def set_marker(layout: Layout, index: int, rules: Rules, lifetime: Lifetime | None = None) -> Layout:
    """Closes the block with one marker. Responses `instructions` take none, so they become a developer message."""
    if reason := cannot_mark(layout.outline, index, rules):
        raise Refused(reason)
    ttl = _ttl(lifetime, rules.lifetime(_request_ttl(layout)))
    outline = marked(unmarked(layout.outline, index), index, marker_key(layout.outline, rules) or "", ttl)
    return replace(layout, outline=with_blocks(outline, len(layout.ids)), source=None)


def clear_marker(layout: Layout, index: int) -> Layout:
    if not layout.outline.blocks[index].markers:
        return layout
    if is_cache_point(layout.outline.blocks[index].value):
        raise Refused("This cache point stands on its own: delete it as a block")
    return replace(layout, outline=unmarked(layout.outline, index), source=None)


def move_marker(layout: Layout, source: int, target: int, rules: Rules) -> Layout:
    if source == target:
        return layout
    lifetime = rules.lifetime(layout.outline.blocks[source].markers[-1].ttl or _request_ttl(layout))
    return set_marker(clear_marker(layout, source), target, rules, lifetime)


def set_automatic(layout: Layout, rules: Rules, on: bool, lifetime: Lifetime | None = None) -> Layout:
    """Switches top-level `cache_control`, which keeps a breakpoint on the last block."""
    if not on:
        return set_body(layout, drop(layout.request.body, ("cache_control",)))
    if not rules.automatic:
        raise Refused(f"{rules.model or 'This model'} has no automatic breakpoint on this provider")
    marker = FORMATS[layout.request.dialect].marker("cache_control", _ttl(lifetime, rules.lifetimes[0]))
    return set_body(layout, put(layout.request.body, ("cache_control",), marker))


def marked(outline: Outline, index: int, key: str, ttl: str | None) -> Outline:
    wire = FORMATS[outline.request.dialect]
    marker = wire.marker(key, ttl)
    if key == "cachePoint" and "schemaVersion" not in outline.request.body:
        return insert_after(outline, index, {key: marker})
    outline = as_part(outline, index)
    block, body = outline.blocks[index], outline.request.body
    path = outline.group_path(index) + wire.marker_holder(block, key)
    holder = get(body, path)
    if isinstance(holder, str):
        part = {**wire.text_part(holder, block.role), key: marker}
        return with_body(outline, put(body, path, part if isinstance(path[-1], int) else [part]))
    return with_body(outline, put(body, (*path, key), marker))


def unmarked(outline: Outline, index: int) -> Outline:
    body, group_path, block = outline.request.body, outline.group_path(index), outline.blocks[index]
    if not block.markers or is_cache_point(block.value):
        return outline
    for marker in reversed(block.markers):
        path = group_path + marker.path
        body = drop(body, path[:-1] if is_cache_point(get(body, path[:-1])) else path)
    return with_blocks(with_body(outline, body), len(outline.blocks))


def _request_ttl(layout: Layout) -> object:
    """What an OpenAI marker with no lifetime of its own inherits."""
    return get(layout.request.body, TTL_PATH)


def _ttl(lifetime: Lifetime | None, inherited: Lifetime | None) -> str | None:
    return lifetime.name if lifetime and lifetime != inherited else None
