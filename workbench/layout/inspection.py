"""Runs a layout's render and its next call through the simulator. Design and `workbench inspect` show the result."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from workbench.cache.estimator import Estimator
from workbench.cache.outcome import ABOUT_THE_MINIMUM, Fate, Outcome, near_minimum
from workbench.cache.prompt import Breakpoint, Prompt
from workbench.cache.simulator import Simulator
from workbench.core.block import Kind, Role, Section
from workbench.core.figures import excerpt
from workbench.core.layout import Evidence, Layout, Rate
from workbench.core.remark import Remark
from workbench.core.rules import UNKNOWN_HOST, Rules
from workbench.core.usage import Usage
from workbench.diagnose.diagnosis import Caveat
from workbench.dialects.render import sample_values
from workbench.layout.next_call import Assumption, ChangeBasis, ChangeSource, NextCall, call_series, next_call
from workbench.layout.next_call.sources import source_text
from workbench.layout.questions import KEY_PREFIX, Question, find_questions

# The window's first paint needs no price, diagnosis or replay, so each is imported where it is worked out.
if TYPE_CHECKING:
    from workbench.cache.prices import Cost
    from workbench.diagnose.comparison import Comparison
    from workbench.layout.workload import WorkloadCost
# A new day, user or conversation is worth a mention if it reads less than this share of what the next call does.
_MOSTLY = 0.8
_LONGEST_TITLE = 48
_HEADING = re.compile(r"\s*(?:#{1,6} +(\S[^\r\n]*)|<([A-Za-z][\w -]*)>)")


class BreakpointStatus(StrEnum):
    HITS = "hits"
    NEVER_READ = "never read"
    BELOW_MINIMUM = "below the minimum"
    IGNORED = "ignored"
    REJECTED = "rejected"


class BreakpointReport(NamedTuple):
    number: int
    """Counts from 1, in cache order."""
    point: Breakpoint
    tokens: int
    """The size of the prefix that it closes."""
    status: BreakpointStatus


class Boundary(NamedTuple):
    """The first place at which something changes at this rate. That of `Rate.CALL` is the cache boundary."""

    rate: Rate
    block: int
    """The first block that changes, or the number of blocks if none does."""
    source: ChangeSource | None = None

    @property
    def offset(self) -> int:
        """The change starts at this place in the block's stored text."""
        return self.source.span[0] if self.source and self.source.span and not self.source.path else 0


@dataclass(frozen=True)
class VariableReport:
    """Something that changes: one of the layout's variables, or a value that only looks like a clock or an id."""

    name: str
    rate: Rate
    evidence: Evidence
    examples: tuple[str, ...]
    values_seen: int | None
    index: int
    """The first block that it stands in."""


@dataclass(frozen=True, eq=False)
class Inspection:
    """Every index is that of a block of the layout, also when the next call has more."""

    layout: Layout
    sample: str | None
    call: NextCall
    cold: Outcome
    """The render, on an empty cache."""
    warm: Outcome
    """The next call, straight after it."""

    @property
    def prompt(self) -> Prompt:
        return self.cold.prompt

    @property
    def estimator(self) -> Estimator:
        return self.prompt.estimator

    @property
    def rules(self) -> Rules:
        return self.prompt.rules

    @property
    def usage(self) -> Usage:
        """Returns the next call's usage."""
        return self.warm.usage

    @property
    def tokens(self) -> Sequence[int]:
        """Returns the size of each block."""
        return self.prompt.counts.blocks

    @property
    def assumptions(self) -> tuple[Assumption, ...]:
        return self.call.assumptions

    @cached_property
    def questions(self) -> tuple[Question, ...]:
        """Returns the open questions, in cache order."""
        return find_questions(self.layout, self.call.sources)

    @cached_property
    def variables(self) -> tuple[VariableReport, ...]:
        """Returns each once, in cache order."""
        layout, found = self.layout, dict[str, VariableReport]()
        for source in self.call.sources:
            if source.basis is ChangeBasis.VARIABLE and (known := layout.variable(source.name)):
                given = (sample_values(layout, each)[known.name] for each in layout.samples)
                examples = tuple(dict.fromkeys(filter(None, given)))
                report = VariableReport(
                    known.name, known.rate, known.evidence, examples, known.values_seen, source.index
                )
                found.setdefault(known.name, report)
            elif source.is_guess:
                name, examples = source.name.removeprefix("the "), (source_text(layout, source),)
                found.setdefault(
                    source.key, VariableReport(name, source.rate, Evidence.GUESS, examples, None, source.index)
                )
        return tuple(found.values())

    @cached_property
    def replayed(self) -> "WorkloadCost":
        """Returns what the workload costs. This is slow, so keep it off the UI thread."""
        return self._replay(self.layout)

    def replayed_as(self, edited: Layout) -> "WorkloadCost":
        """Returns what the same calls would cost if an edited layout sent them."""
        if edited is self.layout:
            return self.replayed
        return self._replay(replace(edited, workload=edited.workload or self.replayed.workload))

    def _replay(self, layout: Layout) -> "WorkloadCost":
        from workbench.layout.workload import PREVIEW_CALLS, REPORT_CALLS, replay

        # Made-up calls are so much alike that a few give the figures of them all.
        size = REPORT_CALLS if layout.workload and layout.workload.calls else PREVIEW_CALLS
        return replay(self.estimator, layout, size, self.sample)

    @property
    def certain(self) -> bool:
        """Says whether the result rests on calls or on the user's word, and not on a guess.

        That nothing else changes in a lone request is a guess, also once the questions about it have been answered.
        """
        return self.is_certain()

    def is_certain(self, asking: bool = True) -> bool:
        """Without `asking`, the text is not searched for open questions, which needs the parser of passages."""
        layout = self.layout
        if self.rejected or not self.prompt.policy.has_cache:
            return True
        if layout.workload and layout.is_learned:
            return not layout.workload.is_one_sitting
        is_described = bool(layout.variables) or any(note.changes for note in layout.notes.values())
        was_asked = any(key.startswith(KEY_PREFIX) for key in layout.dismissed)
        has_guess = any(source.is_guess for source in self.call.sources)
        has_guess |= any(each.evidence in (Evidence.TEMPLATE, Evidence.GUESS) for each in layout.variables)
        return is_described and not was_asked and not has_guess and not (asking and self.questions)

    @property
    def rejected(self) -> bool:
        return bool(self.prompt.rejections)

    def fate(self, index: int) -> Fate:
        return self.warm.fate(self.call.second_index(index))

    @cached_property
    def comparison(self) -> "Comparison":
        """Returns what Compare says of the render and its next call."""
        from workbench.diagnose.comparison import Comparison

        return Comparison.of(self.cold, self.warm)

    @cached_property
    def sources_in(self) -> Mapping[int, Sequence[ChangeSource]]:
        by_block: dict[int, list[ChangeSource]] = {}
        for source in self.call.sources:
            by_block.setdefault(source.index, []).append(source)
        return by_block

    @cached_property
    def cost(self) -> "Cost | None":
        """Returns the next call's cost, or None when the price is unknown."""
        from workbench.cache.prices import token_cost

        return token_cost(self.usage, self.rules, self.call.second.request)

    @property
    def dollars(self) -> float | None:
        """The next call's input costs this on a warm cache. It is None if the call is unpriced or would be rejected."""
        return self.cost.input if self.cost and not self.rejected else None

    @cached_property
    def breakpoints(self) -> tuple[BreakpointReport, ...]:
        points = enumerate(self.prompt.breakpoints, 1)
        return tuple(BreakpointReport(n, each, self.prompt.ends[each.index], self._status(each)) for n, each in points)

    def _status(self, point: Breakpoint) -> BreakpointStatus:
        if self.rejected:
            return BreakpointStatus.REJECTED
        if not point.writes:
            return BreakpointStatus.IGNORED
        if self.prompt.ends[point.index] < self.rules.minimum:
            return BreakpointStatus.BELOW_MINIMUM
        is_read = self.call.second_index(point.index) < self.warm.read_blocks
        return BreakpointStatus.HITS if is_read else BreakpointStatus.NEVER_READ

    @cached_property
    def boundaries(self) -> tuple[Boundary, ...]:
        """There is one for each rate at which something changes, and always the cache boundary, in cache order."""
        firsts: dict[Rate, Boundary] = {}
        for source in self.call.sources:
            firsts.setdefault(source.rate, Boundary(source.rate, source.index, source))
        firsts.setdefault(Rate.CALL, Boundary(Rate.CALL, len(self.call.first.blocks)))
        return tuple(firsts.values())

    @property
    def boundary(self) -> Boundary:
        """Returns the cache boundary."""
        return next(each for each in self.boundaries if each.rate is Rate.CALL)

    @property
    def lasts_until(self) -> ChangeSource | None:
        """Returns what lasts into the next call, but loses much of the prefix for a new day, user or conversation."""
        prompt, read = self.prompt, self.usage.read or 0
        messages = prompt.outline.section(Section.MESSAGES)
        for boundary in self.boundaries[: self.boundaries.index(self.boundary)]:
            # A conversation is new for each user and day anyway.
            shared = read if boundary.block in messages else min(read, prompt.tokens_before(messages.start))
            if prompt.policy.read_before(self.cold, boundary.block, self._tokens_inside(boundary)) < _MOSTLY * shared:
                return boundary.source
        return None

    @cached_property
    def read_doubts(self) -> tuple[Remark, ...]:
        """Returns the simulator's doubts, with any about the minimum held against the text that could be read.

        The simulator also doubts whether the whole prompt is long enough to be stored. That says nothing of the next
        call's read if the fixed text alone is far too short.
        """
        doubts = tuple(each for each in self.warm.doubts if each.kind not in ABOUT_THE_MINIMUM)
        if doubts == self.warm.doubts:
            return doubts
        prompt, boundary = self.prompt, self.boundary
        if prompt.policy.breakpoint_slots:
            ends = [prompt.ends[point.index] for point in prompt.writers if point.index < boundary.block]
            fixed = (self.usage.read and self.warm.estimated_read) or max(ends, default=0)
        else:
            fixed = prompt.tokens_before(boundary.block) + self._tokens_inside(boundary) - prompt.held
        return (*near_minimum(prompt, fixed), *doubts)

    def _tokens_inside(self, boundary: Boundary) -> int:
        """Returns the tokens of the boundary's own block that come before it."""
        if not boundary.offset:
            return 0
        share = boundary.offset / len(self.layout.outline.blocks[boundary.block].text or " ")
        return round(share * self.tokens[boundary.block])

    @property
    def is_near_minimum(self) -> bool:
        """Says whether the text that the next call could read is too close to the minimum to be sure of."""
        return any(each.kind in ABOUT_THE_MINIMUM for each in self.read_doubts)

    @property
    def doubts(self) -> tuple[Remark, ...]:
        """Says why the prediction could be wrong."""
        rules, doubts = self.rules, list(self.read_doubts)
        if self.prompt.policy.warm_up_calls > 1 and not self.call.grows:
            doubts.append(Remark(Caveat.SLOW_START))
        if not rules.known_model and rules.provider != UNKNOWN_HOST:
            doubts.append(Remark(Caveat.UNKNOWN_MODEL, model=rules.model, family=rules.family))
        return (*doubts, *self.prompt.counts.caveats)


def inspect(estimator: Estimator, layout: Layout, sample: str | None = None, after: Rate = Rate.CALL) -> Inspection:
    """This is quick enough for every keystroke, because prices and diagnoses are worked out when first asked for."""
    call, simulator = next_call(estimator, layout, sample, after), Simulator()
    cold = simulator.send(estimator.prepare(call.first))
    rules = cold.prompt.rules
    only_appends = call.grows and after is Rate.CALL and all(each.rate is not after for each in call.sources)
    if cold.prompt.policy.warm_up_calls > 1 and not only_appends:
        # Such a cache is warm only once two calls have shared the prefix.
        *_, another = call_series(estimator, layout, [after, after], sample)
        simulator.send(estimator.prepare(another, rules))
    return Inspection(layout, sample, call, cold, simulator.send(estimator.prepare(call.second, rules)))


def block_title(layout: Layout, index: int) -> str:
    """Returns the name that the user gave the block, or else one that follows from what it is."""
    outline, block = layout.outline, layout.outline.blocks[index]
    if name := layout.note(index).name:
        return name
    if block.kind in (Kind.TOOL, Kind.TOOL_CALL, Kind.OTHER):
        return excerpt(block.name, _LONGEST_TITLE) or block.kind.capitalize()
    if block.kind is not Kind.TEXT:
        return block.kind.capitalize()
    if block.role is Role.SYSTEM and (heading := _HEADING.match((block.text or "")[: 4 * _LONGEST_TITLE])):
        return excerpt(heading[1] or heading[2], _LONGEST_TITLE)
    if block.section is Section.SYSTEM:
        system = outline.section(Section.SYSTEM)
        return "System prompt" if len(system) == 1 else f"System prompt {index - system.start + 1}"
    if block.role is Role.USER:
        return "Question" if index in outline.final_turn else "User message"
    return "Reply" if block.role is Role.ASSISTANT else "System note"
