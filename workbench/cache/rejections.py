"""What a provider answers with a 400, as far as caching is concerned."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from workbench.cache.breakpoints import automatic_index
from workbench.cache.prompt import Breakpoint, Origin, Rejection
from workbench.core.block import Kind, Outline, Role, Section
from workbench.core.cause import Cause
from workbench.core.request import Dialect
from workbench.core.rules import Matching, Rules
from workbench.core.tree import Json, JsonPath, get
from workbench.dialects.split import FORMATS

_SAMPLING_REMOVED_IN = "2026-10-21"
_HELD_BY_CACHE = ("systemInstruction", "system_instruction", "tools", "toolConfig", "tool_config")


def find_rejections(
    outline: Outline, rules: Rules, unseen: frozenset[int], breakpoints: Sequence[Breakpoint]
) -> tuple[Rejection, ...]:
    return (
        *_misplaced_markers(outline, rules, breakpoints),
        *_marker_set(outline, rules, unseen, [point for point in breakpoints if point.writes]),
        *_request_lifetimes(outline, rules),
        *_settings(outline, rules),
    )


def _invalid(path: JsonPath, message: str, index: int | None = None) -> Rejection:
    return Rejection(Cause.INVALID_BREAKPOINT, path, message, index)


def _unknown_lifetime(rules: Rules, ttl: Json) -> str | None:
    if ttl is None or rules.lifetime(ttl):
        return None
    return f"{ttl} is not a lifetime that {rules.model} takes here ({', '.join(each.name for each in rules.lifetimes)})"


def _misplaced_markers(outline: Outline, rules: Rules, breakpoints: Sequence[Breakpoint]) -> Iterator[Rejection]:
    wire = FORMATS[outline.request.dialect]
    for index in sorted({point.index for point in breakpoints if point.origin is Origin.EXPLICIT}):
        block = outline.blocks[index]
        for marker in block.markers:
            if marker.key in rules.rejected_marker_keys:
                reason: str | None = f"{rules.model} refuses a request that has a {marker.key}"
            elif marker.key not in rules.marker_keys:
                reason = None
            elif block.kind is Kind.TOOL and not rules.marks_tools:
                reason = f"{rules.model} takes no breakpoint on a tool definition"
            elif not block.fields and index and outline.blocks[index - 1].kind is Kind.THINKING:
                reason = wire.cannot_mark(outline.blocks[index - 1], marker.key)
            else:
                ttl = None if rules.converts_markers else marker.ttl
                reason = wire.cannot_mark(block, marker.key) or _unknown_lifetime(rules, ttl)
            if reason:
                yield _invalid(outline.group_path(index) + marker.path, reason, index)


def _marker_set(
    outline: Outline, rules: Rules, unseen: frozenset[int], writing: Sequence[Breakpoint]
) -> Iterator[Rejection]:
    control = outline.request.body.get("cache_control")
    explicit = [point for point in writing if point.origin is Origin.EXPLICIT]
    automatic = isinstance(control, dict) and rules.automatic
    if control is not None and rules.automatic is False:
        yield _invalid(("cache_control",), "This endpoint refuses top-level cache_control: mark the last block")
    if rules.surplus_rejected and len(explicit) > rules.max_breakpoints:
        first = explicit[rules.max_breakpoints]
        message = f"There are {len(explicit)} breakpoints, and the most is {rules.max_breakpoints}"
        yield _invalid(first.path or (), message, first.index)
    elif automatic and rules.surplus_rejected and len(explicit) == rules.max_breakpoints:
        yield _invalid(("cache_control",), f"Automatic caching needs a slot, and all {len(explicit)} are taken")
    if automatic:
        ttl = get(control, ("ttl",))
        if reason := _unknown_lifetime(rules, ttl):
            yield _invalid(("cache_control",), reason)
        elif explicit and explicit[-1].index == automatic_index(outline, unseen):
            last = explicit[-1]
            if last.lifetime != rules.lifetime(ttl):
                yield _invalid(
                    last.path or (), "The last block's lifetime differs from automatic caching's", last.index
                )
    if rules.longest_first:
        asked = [point for point in writing if point.path]
        for earlier, later in pairwise(asked):
            if later.lifetime.seconds > earlier.lifetime.seconds:
                message = f"A {later.lifetime.label} breakpoint must come before every {earlier.lifetime.label} one"
                yield _invalid(later.path or (), message, later.index)


def _request_lifetimes(outline: Outline, rules: Rules) -> Iterator[Rejection]:
    path = ("prompt_cache_options", "ttl")
    takes_it = rules.implicit or (rules.matching is Matching.PREFIX and rules.reports_writes)
    if takes_it and (reason := _unknown_lifetime(rules, get(outline.request.body, path))):
        yield Rejection(Cause.SETTING, path, reason)


def _settings(outline: Outline, rules: Rules) -> Iterator[Rejection]:
    request, body = outline.request, outline.request.body
    if request.dialect is Dialect.GEMINI and (body.get("cachedContent") or body.get("cached_content")):
        for key in _HELD_BY_CACHE:
            if body.get(key):
                yield Rejection(Cause.SETTING, (key,), f"{key} cannot be sent with cachedContent: put it in the cache")
    if request.dialect is not Dialect.ANTHROPIC or rules.family != "Claude":
        return
    if _SAMPLING_REMOVED_IN in (request.headers.get("anthropic-version"), body.get("anthropic_version")):
        for key in ("temperature", "top_p", "top_k"):
            if body.get(key) is not None:
                yield Rejection(Cause.SETTING, (key,), f"API version {_SAMPLING_REMOVED_IN} refuses {key}")
    if body.get("max_tokens") == 0:
        for path in _prewarm_conflicts(body):
            yield Rejection(Cause.SETTING, path, f"A pre-warm (max_tokens 0) cannot have this {path[0]}")
    yield from _system_messages(outline, rules)


def _prewarm_conflicts(body: Json) -> Iterator[JsonPath]:
    if body.get("stream"):
        yield ("stream",)
    if get(body, ("thinking", "type")) == "enabled":
        yield ("thinking",)
    if get(body, ("output_config", "format")):
        yield ("output_config", "format")
    if get(body, ("tool_choice", "type")) in ("any", "tool"):
        yield ("tool_choice",)


def _system_messages(outline: Outline, rules: Rules) -> Iterator[Rejection]:
    blocks, messages, system = outline.blocks, outline.section(Section.MESSAGES), Role.SYSTEM
    for index in [index for index in messages if blocks[index].role is system]:
        before = blocks[index - 1] if index > messages.start else None
        after = blocks[index + 1] if index + 1 < messages.stop else None
        follows_turn = before and (before.role is not Role.ASSISTANT or before.name.endswith("_tool_result"))
        if rules.system_messages is False:
            message = f"{rules.model} takes no system message inside the conversation"
        elif not follows_turn or (after and after.role is Role.USER):
            message = "A system message must follow a user turn, and come last or before an assistant turn"
        else:
            continue
        yield Rejection(Cause.SETTING, (*outline.group_path(index), "role"), message, index)
