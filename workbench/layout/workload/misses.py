"""Keeps a real pair of calls for each cause that Traffic found, and sends it again as an edited layout would.

A render and its made-up next call cannot show every loss. They miss a window that slides over the history, a setting
that flips, and a wrapper around the question that the history does not keep.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from workbench.cache.estimator import Estimator
from workbench.core.cause import Cause
from workbench.core.layout import Layout, LoggedCall, LoggedMiss, Rate
from workbench.diagnose import Blame, Diagnosis, compare
from workbench.layout.workload.calls import has_logged_calls
from workbench.layout.workload.sending import LogSender

if TYPE_CHECKING:
    from workbench.traffic import CallReport

# A cause counts if it loses this share of the calls' input, and the costliest few are kept.
_LEAST_SHARE, _MOST_CAUSES = 0.02, 3


def misses_among(
    layout: Layout, calls: Sequence[LoggedCall], reports: Mapping[int, "CallReport"]
) -> tuple[LoggedMiss, ...]:
    """Returns the causes that are the request's fault, the costliest first. A one-off edit is none of them."""
    edited = [each.name for each in layout.variables if each.rate is Rate.NEVER]
    by_position = {call.position: call for call in calls}
    by_cause = defaultdict[Cause | None, list[tuple[int, int, int]]](list)
    tokens = 0
    for call in calls:
        report = reports[call.position]
        tokens += (report.usage and report.usage.input) or 0
        found, earlier = report.diagnosis, None if report.earlier is None else by_position.get(report.earlier)
        is_fault = found and found.lost_tokens and found.blame is Blame.REQUEST
        if is_fault and earlier and all(call.values[name] == earlier.values[name] for name in edited):
            by_cause[report.cause].append((report.lost_tokens, earlier.position, call.position))
    misses = []
    for pairs in by_cause.values():
        typical, first, second = sorted(pairs)[len(pairs) // 2]
        if (lost := sum(each[0] for each in pairs)) >= _LEAST_SHARE * tokens:
            misses.append(LoggedMiss(by_position[first], by_position[second], typical, len(pairs), lost))
    return tuple(sorted(misses, key=lambda each: -each.lost_in_all)[:_MOST_CAUSES])


def missed_again(estimator: Estimator, layout: Layout, miss: LoggedMiss) -> Diagnosis | None:
    """Returns why the pair misses when this layout sends it, or None if most of its loss is gone."""
    if not has_logged_calls(layout):
        return None
    sender = LogSender(layout)
    comparison = compare(*(estimator.prepare(sender.outline(each)) for each in (miss.earlier, miss.later)))
    beyond = (each for each in comparison.beyond_cache() if each.cause is not Cause.HISTORY_EDIT)
    found = comparison.diagnosis or next(beyond, None)
    return found if found and found.lost_tokens and 2 * found.lost_tokens >= miss.lost_tokens else None
