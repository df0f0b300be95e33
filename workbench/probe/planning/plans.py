"""Plans the calls that each kind of probe sends."""

from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum

from workbench.cache.estimator import Estimator
from workbench.core.block import Outline, Role, Section
from workbench.core.durations import duration
from workbench.core.endpoint import Endpoint
from workbench.core.errors import WorkbenchError
from workbench.core.layout import Layout, Rate
from workbench.core.run import ProbeStep
from workbench.core.tree import get, put
from workbench.diagnose import Verdict, compare
from workbench.dialects.markers import markers_at, with_markers
from workbench.dialects.render import render, without_blanks
from workbench.dialects.splice import with_body
from workbench.dialects.split import split
from workbench.layout.next_call import call_series, next_call
from workbench.layout.optimise import optimise
from workbench.layout.take_version import take_version
from workbench.report.comparison import headline
from workbench.report.sentences import words

# By default a wait ends this many seconds after the entry should have expired.
_PAST_LIFETIME = 30
_MOST_REPAIRS = 100
# Every turn resends all those before it, so a replay grows with the square of its length.
_MOST_TURNS = 50


class Plan(StrEnum):
    NEXT = "next"
    AGAIN = "again"
    PAIR = "pair"
    FIXED = "fixed"
    SAMPLES = "samples"
    TURNS = "turns"
    WAIT = "wait"
    PREWARM = "prewarm"

    @property
    def label(self) -> str:
        return _LABELS[self]

    def label_for(self, pair: bool) -> str:
        return "As it is, then optimised" if self is Plan.FIXED and not pair else self.label


_LABELS = {
    Plan.NEXT: "Cold, then its next call",
    Plan.AGAIN: "Cold, then the same bytes",
    Plan.PAIR: "A, then B",
    Plan.FIXED: "A, B, then B fixed",
    Plan.SAMPLES: "Each sample",
    Plan.TURNS: "The conversation, turn by turn",
    Plan.WAIT: "Wait and resend",
    Plan.PREWARM: "Pre-warm, then its next call",
}


def plan_steps(
    estimator: Estimator,
    plan: Plan,
    a: Layout,
    b: Layout | None,
    endpoint: Endpoint,
    sample: str | None = None,
    wait: float | None = None,
) -> list[ProbeStep]:
    """Returns the calls of a plan. Only `Plan.WAIT` uses `wait`, which defaults to just past the entry's lifetime."""
    if b is not None and plan not in (Plan.PAIR, Plan.FIXED):
        raise WorkbenchError(f"the plan “{plan.label}” takes one request, not two")
    steps = _steps(estimator, plan, under_endpoint(a, endpoint), b and under_endpoint(b, endpoint), sample, wait)
    if not a.variables and not (b and b.variables):
        return steps
    # A variable that is empty in some call may leave an empty block, which the provider would refuse.
    outlines = [split(step.request) for step in steps]
    sent = [without_blanks(each, range(len(each.blocks)))[0].request for each in outlines]
    return [replace(step, request=request) for step, request in zip(steps, sent, strict=True)]


def _steps(
    estimator: Estimator, plan: Plan, a: Layout, b: Layout | None, sample: str | None, wait: float | None
) -> list[ProbeStep]:
    match plan:
        case Plan.NEXT:
            return _cold_then_next(estimator, a, sample, "Cold", "Next call")
        case Plan.AGAIN:
            return _chain([("Cold", first := render(a, sample)), ("Same bytes", first)])
        case Plan.PAIR:
            return _pair(estimator, a, b, sample)
        case Plan.FIXED:
            return _fixed(estimator, a, b, sample)
        case Plan.SAMPLES:
            return _samples(estimator, a)
        case Plan.TURNS:
            return _turns(estimator, a, sample)
        case Plan.WAIT:
            return _wait(estimator, render(a, sample), wait)
        case Plan.PREWARM:
            warming, *rest = _cold_then_next(estimator, a, sample, "Pre-warm", "Next call")
            return [replace(warming, prewarm=True), *rest]


def under_endpoint(layout: Layout, endpoint: Endpoint) -> Layout:
    """The endpoint's provider decides the rules and prices, whatever the layout was designed for."""
    if endpoint.provider is None:
        return layout
    return replace(layout, outline=replace(layout.outline, request=replace(layout.request, provider=endpoint.provider)))


def _chain(calls: Sequence[tuple[str, Outline]], start: int = 0) -> list[ProbeStep]:
    """Makes steps that are each meant to read what the one before cached. `start` is the first one's index."""
    return [
        ProbeStep(label, outline.request, against=start + position - 1 if position else None)
        for position, (label, outline) in enumerate(calls)
    ]


def _needs_third_call(estimator: Estimator, outline: Outline) -> bool:
    """A cache of whole units stores a shared prefix only once two requests have shown it."""
    return estimator.prepare(outline).policy.warm_up_calls > 1


def _cold_then_next(
    estimator: Estimator, layout: Layout, sample: str | None, cold: str, warm: str, start: int = 0
) -> list[ProbeStep]:
    calls = next_call(estimator, layout, sample)
    if calls.grows or not _needs_third_call(estimator, calls.first):
        steps = _chain([(cold, calls.first), (warm, calls.second)], start)
    else:
        first, second, third = call_series(estimator, layout, [Rate.CALL] * 2, sample)
        steps = [
            ProbeStep(cold, first.request),
            *_chain([("Showing the prefix", second), (warm, third)], start + 1),
        ]
    if layout.is_learned and {source.rate for source in calls.sources} & {Rate.CONVERSATION, Rate.USER, Rate.TENANT}:
        # Most calls of a real program follow somebody else's, unless they carry a conversation on.
        other = next_call(estimator, layout, sample, Rate.TENANT).second
        kept = steps if calls.grows else steps[:-1]
        label = "Another user" if warm == "Next call" else f"{warm}, by another user"
        steps = [*kept, ProbeStep(label, other.request, against=start + len(kept) - 1)]
    assumed = tuple(map(words, calls.assumed))
    return [*steps[:-1], replace(steps[-1], assumed=assumed)]


def _pair(estimator: Estimator, a: Layout, b: Layout | None, sample: str | None) -> list[ProbeStep]:
    if b is None:
        raise WorkbenchError("the plan “A, then B” needs a second request")
    calls = [("A", _rendered(a, sample, b)), ("B", _rendered(b, sample, a))]
    if _needs_third_call(estimator, calls[1][1]):
        calls.append(("B's next call", next_call(estimator, b, sample if sample in b.samples else None).second))
    return _chain(calls)


def _rendered(layout: Layout, sample: str | None, other: Layout) -> Outline:
    """A sample that only one side has applies to that side."""
    return render(layout, None if sample not in layout.samples and sample in other.samples else sample)


def _fixed(estimator: Estimator, a: Layout, b: Layout | None, sample: str | None) -> list[ProbeStep]:
    """Plans a probe that ends with a fix.

    B is fixed by taking A's version of each break. A layout alone is fixed by the optimiser.
    """
    if b is None:
        optimised = optimise(estimator, a, sample)
        if not optimised.changes:
            raise WorkbenchError("the optimiser finds nothing to fix in this request")
        before = _cold_then_next(estimator, a, sample, "Cold", "Next call")
        after = _cold_then_next(estimator, optimised.layout, sample, "Fixed, cold", "Fixed, next call", len(before))
        return [*before, *after]
    first, second = _rendered(a, sample, b), _rendered(b, sample, a)
    fixed = ProbeStep("B, fixed", _repaired(estimator, first, second).request, against=0)
    return [*_chain([("A", first), ("B", second)]), fixed]


def _repaired(estimator: Estimator, first: Outline, second: Outline) -> Outline:
    earlier, later = estimator.prepare(first), Layout.of(second)
    comparison = compare(earlier, estimator.prepare(second))
    if comparison.verdict is not Verdict.BREAKS:
        raise WorkbenchError(f"there is no break to fix. {headline(comparison)}")
    for _ in range(_MOST_REPAIRS):
        if comparison.verdict is not Verdict.BREAKS or comparison.diagnosis is None:
            return later.outline
        later = take_version(Layout.of(first), later, comparison.pair, comparison.diagnosis)
        comparison = compare(earlier, estimator.prepare(later.outline))
    raise WorkbenchError("B differs from A in too many places to be fixed")


def _samples(estimator: Estimator, layout: Layout) -> list[ProbeStep]:
    if not layout.variables:
        raise WorkbenchError("this request has no variables, so its samples are all the same: choose another plan")
    calls = [(f"Sample {name}", render(layout, name)) for name in layout.samples]
    if len(calls) < (3 if _needs_third_call(estimator, calls[0][1]) else 2):
        calls.append(("Next call", next_call(estimator, layout, layout.samples[-1]).second))
    return _chain(calls)


def _turns(estimator: Estimator, layout: Layout, sample: str | None) -> list[ProbeStep]:
    """Replays a conversation. Whatever changes on every call, such as a clock, has another value in each turn."""
    count = len(_replies(whole := render(layout, sample)))
    if not count:
        raise WorkbenchError("this request has a single turn, so there is no conversation to replay")
    numbers = range(max(0, count + bool(whole.final_turn) - _MOST_TURNS), count)
    _, *calls = call_series(estimator, replace(layout, grows=True), [Rate.CALL] * len(numbers), sample)
    turns = [_before(call, _replies(call)[number]) for number, call in zip(numbers, calls, strict=True)]
    if whole.final_turn:
        turns.append(whole)
    return _chain([(f"Turn {number}", turn) for number, turn in enumerate(turns, numbers.start + 1)])


def _replies(outline: Outline) -> list[int]:
    """Returns the index of the block at which each of the assistant's turns begins."""
    blocks = outline.blocks
    return [
        index
        for index in outline.section(Section.MESSAGES)[1:]
        if blocks[index].role is Role.ASSISTANT and blocks[index - 1].role is not Role.ASSISTANT
    ]


def _before(outline: Outline, reply: int) -> Outline:
    """Returns the request that got this reply.

    A breakpoint on the final turn moves along, as it would in the program.
    """
    body, path = outline.request.body, outline.messages_path
    earlier = with_body(outline, put(body, path, get(body, path)[: outline.group_path(reply)[-1]]))
    moving = list(markers_at(outline, outline.final_turn).values())
    if not moving or earlier.blocks[-1].markers:
        return earlier
    return with_markers(earlier, {len(earlier.blocks) - 1: moving[-1]})


def _wait(estimator: Estimator, outline: Outline, wait: float | None) -> list[ProbeStep]:
    if wait is None:
        prompt = estimator.prepare(outline)
        lifetime = prompt.breakpoints[-1].lifetime if prompt.breakpoints else prompt.lifetime
        wait = lifetime.seconds + _PAST_LIFETIME
    check_seconds(wait, "the wait")
    later = ProbeStep(f"After {duration(wait)}", outline.request, against=0, wait=wait)
    return [ProbeStep("Cold", outline.request), later]


def check_seconds(seconds: float, what: str) -> None:
    if not 0 <= seconds <= 7 * 86400:
        raise WorkbenchError(f"{what} should be a number of seconds, from zero to a week's")
