"""Finds the calls that several files tell of, such as a capture and the client's own log, and keeps each once."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from datetime import timedelta

from msgspec import structs

from workbench.core.call import Call
from workbench.core.usage import Usage
from workbench.traffic.context import LogEntry

# One log may stamp a call's start and another its end, so two entries this far apart can still be one call.
_LONGEST_CALL = timedelta(minutes=15)
# Two logs of a request that has no usage both stamp its start.
_SAME_START = timedelta(seconds=2)
# A test server can give thousands of calls one id, so each is compared with only this many others.
_TWINS_TRIED = 8


def without_repeats(entries: Sequence[LogEntry]) -> list[LogEntry]:
    """Repeats within one file are left to its reader."""
    kept, names = dict(enumerate(entries)), [name for call, _ in entries if (name := call.response_id or call.time)]
    # Most logs repeat no id and no time, which is quick to see.
    if len(set(names)) < len(names):
        files: dict[int, set[Hashable]] = {index: {entry.context.file} for index, entry in kept.items()}
        _merge(kept, files, _name_and_counts, _same_record)
    if len(set(map(_kind, entries))) > 1:
        kinds = {index: {_kind(each), (each.context.log_format, each.context.file)} for index, each in kept.items()}
        _merge(kept, kinds, _counts, _same_reply)
        _merge(kept, kinds, _length_of_request, _same_start)
    return list(kept.values())


def _kind(entry: LogEntry) -> Hashable:
    """A capture and a program's own list of usage are both plain logs, but only the capture has requests."""
    return entry.context.log_format, entry.call.request is None


def _merge(
    entries: dict[int, LogEntry],
    sources: dict[int, set[Hashable]],
    group_of: Callable[[Call], Hashable],
    same: Callable[[Call, Call], bool],
) -> None:
    """Merges the entries of a group that are the same call. A call takes at most one entry from each source."""
    groups = defaultdict(list)
    for index, (call, context) in entries.items():
        if context.covers == 1 and (group := group_of(call)):
            groups[group].append(index)
    for members in (each for each in groups.values() if len(each) > 1):
        earlier: list[int] = []
        for index in sorted(members, key=lambda each: time.timestamp() if (time := entries[each].call.time) else 0):
            others = [each for each in earlier[-_TWINS_TRIED:] if sources[each].isdisjoint(sources[index])]
            twin = next((each for each in reversed(others) if same(entries[each].call, entries[index].call)), None)
            if twin is None:
                earlier.append(index)
                continue
            best, other = sorted((twin, index), key=lambda each: (-_exactness(entries[each]), each))
            entries[best] = _merged(entries[best], entries.pop(other))
            sources[best] |= sources[other]
            earlier[earlier.index(twin, max(0, len(earlier) - _TWINS_TRIED))] = best


def _name_and_counts(call: Call) -> Hashable:
    usage, name = call.observed or Usage(), call.response_id or call.time
    return name and (name, usage.input, usage.read or 0, usage.write or 0)


def _same_record(one: Call, other: Call) -> bool:
    """The id is not enough, because test servers give every reply the same one."""
    if (one.scope and other.scope and one.scope != other.scope) or not _within(_LONGEST_CALL, one, other):
        return False
    return one.request is None or other.request is None or one.request.body == other.request.body


def _counts(call: Call) -> Hashable:
    usage = call.observed
    return (usage.input, usage.read or 0) if usage and usage.input else None


def _same_reply(one: Call, other: Call) -> bool:
    """Clients often keep no id, or make up their own, so only ids of the same style can tell two replies apart."""
    if not _within(_LONGEST_CALL, one, other):
        return False
    if (ids := {one.response_id or "", other.response_id or ""}) != {""} and len(ids) == 1:
        return True
    if len(ids) == 2 and "" not in ids and len({re.split("[-_]", name)[0] for name in ids}) == 1:
        return False
    return len({call.observed.output for call in (one, other) if call.observed} - {None}) < 2


def _length_of_request(call: Call) -> Hashable:
    messages = call.request.body.get("messages") if call.request and call.time else None
    return (call.request.model_id, len(messages)) if call.request and isinstance(messages, list) else None


def _same_start(one: Call, other: Call) -> bool:
    return not (one.observed and other.observed) and _within(_SAME_START, one, other)


def _within(span: timedelta, one: Call, other: Call) -> bool:
    return not (one.time and other.time) or abs(one.time - other.time) <= span


def _exactness(entry: LogEntry) -> int:
    """Ranks an entry by how close it is to what crossed the wire."""
    call, context = entry
    if call.request is None:
        return int(bool(call.response_id))
    return 4 - context.rebuilt - context.before_translation + bool(call.observed)


def _merged(best: LogEntry, other: LogEntry) -> LogEntry:
    """Fills in what the better entry lacks. Only the client's own log knows the session and the subagent."""
    lacking = [name for name in ("observed", "time", "model", "response_id") if not getattr(best.call, name)]
    call = replace(best.call, **{name: getattr(other.call, name) for name in lacking})
    if call.observed and other.call.observed and (other.call.observed.output or 0) > (call.observed.output or 0):
        call = replace(call, observed=other.call.observed)
    names = ("conversation", "session", "subagent", "side_call", "compacted")
    known = {name: getattr(other.context, name) for name in names if not getattr(best.context, name)}
    return LogEntry(call, structs.replace(best.context, **known))
