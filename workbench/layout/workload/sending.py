"""Rewrites a logged call as an edited layout would have sent it.

The template's text, order and breakpoints come from the layout, and the turns and values from the call. A setting or
a tool is the call's own unless the layout differs there from the layout that was learned.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from workbench.core.block import Outline
from workbench.core.layout import Layout, LoggedCall, Workload
from workbench.core.request import Request
from workbench.core.tree import Json, JsonObject, JsonPath, drop, get, put
from workbench.dialects.registry import FORMATS
from workbench.dialects.render import blocks_with_variables, render_with, sample_values, without_blanks
from workbench.dialects.splice import as_part
from workbench.dialects.split import split
from workbench.layout.workload.tools import ToolEdits
from workbench.layout.workload.turns import Conversation

if TYPE_CHECKING:
    from workbench.traffic.predecessors import Outlines

_ABSENT = object()
_outlines: "WeakKeyDictionary[Workload, Outlines]" = WeakKeyDictionary()


def as_sent(layout: Layout, call: LoggedCall) -> Request:
    """For many calls, one `LogSender` is quicker."""
    return LogSender(layout).outline(call).request


def logged_outline(workload: Workload, call: LoggedCall) -> Outline:
    """Returns the call as it was logged. Its messages are read once, however often the workload is replayed."""
    assert call.call.request
    if workload not in _outlines:
        # The window starts sooner without the traffic package, which only a log needs.
        from workbench.traffic.predecessors import Outlines

        _outlines[workload] = Outlines()
    return _outlines[workload].of(call.call.request)


class LogSender:
    """Sends the calls of a learned layout's workload."""

    def __init__(self, layout: Layout) -> None:
        assert layout.workload
        self._layout, self._learned = layout, layout.workload.learned or layout
        self._workload = layout.workload
        self._defaults = sample_values(layout)

    @cached_property
    def _is_unedited(self) -> bool:
        layout, learned = self._layout, self._learned
        return layout.request is learned.request and layout.tool_order is learned.tool_order

    @cached_property
    def _conversation(self) -> Conversation:
        return Conversation(self._layout, self._learned)

    @cached_property
    def _tools(self) -> ToolEdits:
        return ToolEdits(self._layout, self._learned)

    def outline(self, call: LoggedCall, more_values: Mapping[str, str] | None = None) -> Outline:
        """A variable that the call has no value for takes it from `more_values`, or else from the first sample."""
        own = logged_outline(self._workload, call)
        if self._is_unedited and not more_values:
            return own
        values = {**self._defaults, **(more_values or {}), **call.values}
        layout = self._conversation.layout
        template, indexes = without_blanks(render_with(layout, values), blocks_with_variables(layout))
        tools, request = self._tools.applied(own, template, values), self._with_settings(own.request)
        wire, body, edited = FORMATS[request.dialect], request.body, template.request.body
        body = _set(body, wire.tools_path(body), get(tools.request.body, wire.tools_path(body)))
        if path := wire.system_path(edited):
            body = _set(body, wire.system_path(body) or path, get(edited, path))
        if call.turns and wire.is_bare_message(get(own.request.body, own.messages_path)):
            own = as_part(own, len(own.blocks) - 1)
        messages, turns = self._conversation.messages(template, indexes, own, call.turns)
        body = _set(body, own.messages_path, messages)
        outline = split(replace(request, body=body), {**own.known, **template.known, **tools.known})
        return self._conversation.finished(outline, turns, template, indexes)

    def _with_settings(self, own: Request) -> Request:
        learned, edited = self._learned.request, self._layout.request
        names = [name for name in ("url", "headers", "provider", "model") if vars(learned)[name] != vars(edited)[name]]
        body = _merged(own.body, learned.body, edited.body, FORMATS[own.dialect].prompt_paths(edited.body))
        return replace(own, body=body, **{name: vars(edited)[name] for name in names})


def _set(body: JsonObject, path: JsonPath, value: Json) -> JsonObject:
    if value is get(body, path):
        return body
    changed: JsonObject = drop(body, path) if value is None else put(body, path, value)
    return changed


def _merged(own: JsonObject, learned: JsonObject, edited: JsonObject, skipped: list[JsonPath]) -> JsonObject:
    """Returns `own` with the changes that turn `learned` into `edited`, except for those at the skipped paths."""
    for key in {**learned, **edited}:
        old, new = learned.get(key, _ABSENT), edited.get(key, _ABSENT)
        if (key,) in skipped or old is new or old == new:
            continue
        if all(isinstance(each, dict) for each in (own.get(key), old, new)):
            new = _merged(own[key], old, new, [path[1:] for path in skipped if path[0] == key])
        own = drop(own, (key,)) if new is _ABSENT else put(own, (key,), new)
    return own
