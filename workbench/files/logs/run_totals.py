"""Squares the totals that an agent prints at the end of a run with the calls that the logs list one by one."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs

from workbench.core.usage import Usage, added
from workbench.traffic.context import LogEntry

UNLISTED = "unlisted"


class RunTotal(NamedTuple):
    models: Sequence[LogEntry]
    """Each entry adds up the calls to one model, and names the session."""
    latest: Usage
    """This much is known to be the run's own. The rest may be carried over from a run that it resumed."""

    @property
    def usage(self) -> Usage:
        return added([call.observed for call, _ in self.models if call.observed])


def with_unlisted(
    entries: list[LogEntry], runs: Sequence[RunTotal], model_named: Callable[[str | None], str]
) -> list[LogEntry]:
    """Adds an entry for whatever a session's totals hold beyond its listed calls, such as a subagent's."""
    sessions: defaultdict[str, list[RunTotal]] = defaultdict(list)
    for run in runs:
        sessions[run.models[0].context.session].append(run)
    listed = defaultdict(list)
    for index, (call, context) in enumerate(entries if runs else ()):
        if call.observed:
            listed[context.session].append(index)
    for session, its_runs in sessions.items():
        totals: defaultdict[str, list[LogEntry]] = defaultdict(list)
        for total in (total for run in _separate(its_runs) for total in run.models):
            totals[model_named(total.call.model)].append(total)
        # A gateway may answer under another name than the one that the agent asked for.
        main = max(totals, key=lambda model: _usage_of(totals[model]).input or 0)
        for model, parts in totals.items():
            names = {index: model_named(entries[index].call.model) for index in (*listed[session], *listed[""])}
            alike = [index for index, name in names.items() if (name if name in totals else main) == model]
            own = [index for index in alike if entries[index].context.session]
            # A capture names no session, but its calls are this one's if they make up the total exactly.
            captured = _usage_of([entries[index] for index in alike]).input == _usage_of(parts).input
            _add_rest(entries, parts, alike if captured else own)
    return entries


def _separate(runs: Sequence[RunTotal]) -> Iterator[RunTotal]:
    """Leaves out each total that is a copy of another, or that a resumed run carried on from."""
    ordered = sorted({run.usage: run for run in runs}.values(), key=lambda run: run.usage.input or 0)
    for position, run in enumerate(ordered):
        carried = (_minus(later.usage, later.latest) for later in ordered[position + 1 :])
        if not any(_is_empty(_minus(run.usage, each)) for each in carried):
            yield run


def _add_rest(entries: list[LogEntry], totals: Sequence[LogEntry], listed: Sequence[int]) -> None:
    whole, known = _usage_of(totals), _usage_of([entries[index] for index in listed])
    rest = _minus(whole, known)
    if rest.input and (whole.input or 0) > (known.input or 0):
        call, context = totals[-1]
        covers = max(1, sum(each.context.covers for each in totals) - len(listed))
        usage = replace(
            rest, prompt_size=rest.input // covers if call.observed and call.observed.prompt_size is None else 0
        )
        purpose = UNLISTED if listed else ""
        entries.append(
            LogEntry(replace(call, observed=usage), structs.replace(context, covers=covers, side_call=purpose))
        )
    elif rest.output and listed and whole.input == known.input and (last := entries[listed[-1]]).call.observed:
        # A stream lists each call with the output of its first event, so the last call takes what is missing.
        usage = replace(last.call.observed, output=(last.call.observed.output or 0) + rest.output)
        entries[listed[-1]] = LogEntry(replace(last.call, observed=usage), last.context)


def _usage_of(entries: Sequence[LogEntry]) -> Usage:
    usages = [call.observed.billed for call, _ in entries if call.observed]
    searches = sum(usage.tool_uses.get("web_search", 0) for usage in usages)
    extra = sum(usage.extra_input for usage in usages)
    return replace(added(usages), extra_input=extra, tool_uses={"web_search": searches} if searches else {})


def _minus(whole: Usage, part: Usage) -> Usage:
    def less(count: int | None, taken: int | None) -> int | None:
        return None if count is None else max(0, count - (taken or 0))

    read, write = less(whole.read, part.read), less(whole.write, part.write)
    size = (less(whole.uncached, part.uncached) or 0) + (read or 0) + (write or 0)
    uses = {tool: rest for tool, n in whole.tool_uses.items() if (rest := less(n, part.tool_uses.get(tool)))}
    output, long = less(whole.output, part.output), less(whole.write_long, part.write_long)
    return Usage(size, read, write, output, long, less(whole.extra_input, part.extra_input) or 0, tool_uses=uses)


def _is_empty(usage: Usage) -> bool:
    return not (usage.input or usage.output)
