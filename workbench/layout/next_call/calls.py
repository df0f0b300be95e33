"""Makes the calls that would follow a render of a layout."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from workbench.cache.estimator import Estimator
from workbench.core.block import Outline, Section
from workbench.core.layout import Layout, Rate
from workbench.core.remark import Remark
from workbench.dialects.render import render
from workbench.layout.next_call.assumptions import GROWS_KEY, Assumption, list_assumptions
from workbench.layout.next_call.growth import grown
from workbench.layout.next_call.sources import ChangeBasis, ChangeSource, find_sources
from workbench.layout.next_call.turns import looks_growing
from workbench.layout.next_call.variation import Variation, Versions


@dataclass(frozen=True, eq=False)
class NextCall:
    first: Outline
    """The render. Its blocks have the layout's indexes."""
    second: Outline
    grows: bool
    """Whether `second` keeps the final turn and adds an exchange."""
    sources: tuple[ChangeSource, ...]
    """What changes, at any rate, in cache order. Only those of `Rate.CALL` differ in `second`."""
    assumptions: tuple[Assumption, ...]
    """These include the dismissed ones, which have no effect."""
    inserted: tuple[int, ...] = ()

    @property
    def assumed(self) -> tuple[Remark, ...]:
        return tuple(each.remark for each in self.assumptions if not each.dismissed)

    def second_index(self, index: int) -> int:
        """Returns the index that a block of the layout has in `second`."""
        return index + bisect_right(self.inserted, index)


def next_call(
    estimator: Estimator, layout: Layout, sample: str | None = None, after: Rate = Rate.CALL, alone: bool = False
) -> NextCall:
    """Returns the very next call or, with `after=Rate.USER`, the first call of the next user, and so on."""
    series = CallSeries(estimator, layout, sample)
    versions = {after: 1} if alone else _changing_with(after)
    second, inserted = series.call(versions, turns=int(after is Rate.CALL))
    return NextCall(series.first, second, series.grows, series.sources, series.assumptions, inserted)


def call_series(
    estimator: Estimator, layout: Layout, steps: Iterable[Rate], sample: str | None = None
) -> Iterator[Outline]:
    """Yields the render, and then a call for each step. A step says what is new in its call. No value comes twice."""
    series = CallSeries(estimator, layout, sample)
    yield series.first
    versions, turns = Counter[Rate](), 0
    for step in steps:
        versions.update(_changing_with(step))
        turns = turns + 1 if step is Rate.CALL else 0
        yield series.call(versions, turns)[0]


def _changing_with(rate: Rate) -> dict[Rate, int]:
    rates = list(Rate)
    return dict.fromkeys(rates[: rates.index(rate) + 1], 1)


def _wrapper_variables(layout: Layout) -> set[str]:
    """Returns the variables that calls showed in the message that holds the question."""
    if not (learned := layout.workload and layout.workload.learned):
        return set()
    return {span.variable for index in learned.outline.final_turn for span in learned.note(index).spans}


class CallSeries:
    def __init__(self, estimator: Estimator, layout: Layout, sample: str | None) -> None:
        self.first = render(layout, sample)
        rules = estimator.rules_for(layout.request)
        inferred = layout.grows is None and looks_growing(layout.outline, rules)
        self.grows = bool(layout.grows) or (inferred and GROWS_KEY not in layout.dismissed)
        found = find_sources(layout, rules, self.grows)
        self.assumptions = tuple(list_assumptions(layout, found, inferred))
        found = [source for source in found if source.key not in layout.dismissed]
        self._variation = Variation(layout, sample, [*found, *self._new_conversation()])
        self._grown: dict[int, Outline] = {}
        kept = self.first.final_turn if self.grows else range(0)
        wrapped = _wrapper_variables(layout)
        # The next turn is only added, but the next conversation has other values in the wrapper around its question.
        self.sources = tuple(
            replace(each, rate=Rate.CONVERSATION)
            if each.index in kept and each.rate is Rate.CALL and each.name in wrapped
            else each
            for each in found
            if each.index not in kept or each.basis is ChangeBasis.CACHE_KEY or each.name in wrapped
        )

    def call(self, versions: Versions, turns: int) -> tuple[Outline, tuple[int, ...]]:
        everything = range(len(self.first.blocks))
        if not (self.grows and turns):
            return self._variation.apply(self.first, versions, everything)
        # The final turn is history from now on, and its new values go into the added turns.
        turn = self.first.final_turn
        if turns not in self._grown:
            self._grown[turns] = grown(self.first, turns, lambda at: self._variation.texts({Rate.CALL: at}, turn))
        longer, _ = self._variation.apply(self._grown[turns], {**versions, Rate.CALL: 0}, turn)
        return self._variation.apply(longer, versions, range(turn.start))

    def _new_conversation(self) -> Iterator[ChangeSource]:
        """Yields the opening message of a conversation, because the next conversation opens with other words."""
        if not self.grows:
            return
        blocks, messages = self.first.blocks, self.first.section(Section.MESSAGES)
        opening = next((index for index in messages if blocks[index].text), None)
        if opening is not None:
            yield ChangeSource(ChangeBasis.QUESTION, opening, Rate.CONVERSATION, "the conversation")
