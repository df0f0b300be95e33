"""Tracing tools log nested spans, and an outer span may repeat or add up the usage of the calls inside it."""

from collections.abc import Iterator
from dataclasses import replace

from msgspec import structs

from workbench.core.call import Call
from workbench.files.logs.reader import Reader
from workbench.traffic.context import CallContext, LogEntry

SpanName = tuple[str, str]
"""A span is known by its trace's id and its own."""


class SpanReader(Reader):
    """Counts the innermost spans that have usage. They take what they lack from the spans around them."""

    def start(self) -> None:
        self._parents: dict[SpanName, SpanName] = {}
        self._spans: dict[SpanName, LogEntry] = {}
        self._wrappers: set[SpanName] = set()

    def add_span(
        self, trace: str, span: str, parent: str, call: Call, context: CallContext, wraps: bool = False
    ) -> None:
        """`wraps` says that the span is of a kind that adds up others, even if the log does not link them."""
        name = trace, span or f"unnamed {len(self._spans)}"
        if wraps:
            self._wrappers.add(name)
        if parent:
            self._parents[name] = trace, parent
        self._spans[name] = LogEntry(call, self.calls.here(context))

    def finish(self) -> None:
        counted = [name for name, (call, _) in self._spans.items() if call.observed]
        summaries = {outer for name in counted for outer in self._around(name)}
        itemised = {self._spans[name].context.file for name in counted if name not in self._wrappers}
        summaries |= {name for name in self._wrappers if self._spans[name].context.file in itemised}
        for name in (name for name in counted if name not in summaries):
            entry = self._spans[name]
            for outer in filter(None, map(self._spans.get, self._around(name))):
                entry = _inherited(entry, outer)
            self.calls.add(*entry)

    def _around(self, name: SpanName) -> Iterator[SpanName]:
        seen = {name}
        while (parent := self._parents.get(name)) and parent not in seen:
            seen.add(parent)
            yield parent
            name = parent


def _inherited(inner: LogEntry, outer: LogEntry) -> LogEntry:
    call, context = inner
    own, around = call.observed, outer.call.observed
    if own and around and own.input == around.input:
        # A framework and the provider's SDK have each logged this call.
        lacking = {
            name: getattr(around, name) for name in ("read", "write", "write_long") if getattr(own, name) is None
        }
        call = replace(call, observed=replace(own, **lacking), model=call.model or outer.call.model)
        if outer.call.request:
            call, context = replace(call, request=outer.call.request), structs.replace(context, rebuilt=True)
    named = {name: getattr(outer.context, name) for name in ("conversation", "session") if not getattr(context, name)}
    return LogEntry(call, structs.replace(context, **named))
