"""Tells a prompt of its own, such as a subagent's, from one prompt that a variable keeps breaking.

Two calls cannot show which it is. So causes are given at first sight, and reconsidered with the templates that the
whole log shows. A miss is the request's fault if a call with the same template was cached and fixed text stands behind
a variable, because moving that text ahead would have prevented it.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from msgspec import structs

from workbench.cache.prompt import Prompt
from workbench.core.block import Outline, Section
from workbench.core.cause import Cause
from workbench.core.layout import Rate
from workbench.core.remark import Remark
from workbench.core.text import common_prefix_length
from workbench.diagnose import Diagnosis
from workbench.diagnose.loss import NOTABLE_TOKENS
from workbench.diagnose.miss import LEAST_WAIT, EarlierCall, MissReason, SentCall
from workbench.diagnose.volatile import find_volatile
from workbench.inference.families import Family, Member, families_of
from workbench.inference.prompts import joined_text
from workbench.inference.rates import Timeline, rate_of
from workbench.inference.template import Template
from workbench.traffic.call_report import CallReport
from workbench.traffic.predecessors import Predecessor, SeenCall, head_of

_EDITS = (Cause.TOOL_EDIT, Cause.TEXT_EDIT, Cause.BREAKPOINT_ON_CHANGING_BLOCK)
# No text that is moved lets two calls share a cache across these.
_SEPARATE_CACHES = (Cause.MODEL, Cause.CACHE_KEY, Cause.SETTING, Cause.TOOL_SET)
# A clock is looked for within this many characters of a difference.
_NEARBY = 200


class _CallWithHead(NamedTuple):
    seen: SeenCall
    system: Member
    tools: int
    """This identifies all that the cache reads ahead of the system prompt."""
    forks_from: Predecessor | None
    """It starts a conversation, with another head than that of the call most like it."""
    read_nothing: bool
    blameless: SentCall | None
    """It is kept for a call that seemed to start cold or too late."""
    edit: tuple[str, str] | None
    """This is the text around its first edit, before and after."""


@dataclass
class _PromptCalls:
    """The calls that have the same tools, and whose system prompts one template wrote."""

    template: Template
    values: Mapping[Member, tuple[str, ...]]
    calls: list[_CallWithHead]
    reports: Mapping[int, CallReport]

    @cached_property
    def _columns(self) -> list[tuple[str, ...]]:
        return list(zip(*[self.values[call.system] for call in self.calls], strict=True))

    @cached_property
    def _timeline(self) -> Timeline:
        conversations = [self.reports[call.seen.index].conversation or 0 for call in self.calls]
        return Timeline(conversations, [call.seen.seconds for call in self.calls])

    @cached_property
    def _rates(self) -> list[Rate]:
        return [rate_of(column, self._timeline) for column in self._columns]

    @cached_property
    def _uses(self) -> dict[tuple[int, str], list[int]]:
        """Returns the calls that have each value of each variable, by their places among `calls`."""
        uses = defaultdict[tuple[int, str], list[int]](list)
        for at, call in enumerate(self.calls):
            for key in enumerate(self.values[call.system]):
                uses[key].append(at)
        return uses

    def _first_difference(self, call: _CallWithHead, other: _CallWithHead) -> int | None:
        ours, theirs = self.values[call.system], self.values[other.system]
        return None if ours == theirs else common_prefix_length(ours, theirs)

    def is_new_tenant(self, call: _CallWithHead, other: _CallWithHead) -> bool:
        """A tenant's text serves several conversations beside another's, and is long or has few rivals."""
        if (blank := self._first_difference(call, other)) is None:
            return False
        value = self.values[call.system][blank]
        ours, theirs = (self._uses[blank, self.values[each.system][blank]] for each in (call, other))
        if self.calls[ours[0]] is not call or theirs[-1] < ours[0]:
            return False
        is_shared = len({self._timeline.conversations[at] for at in ours}) > 1
        return self._rates[blank] is Rate.TENANT or (is_shared and len(value) > self.template.size)

    def twins(self) -> Iterator[tuple[_CallWithHead, _CallWithHead]]:
        """Pairs each blameless call with the cached call that differs from it only in variables, and least."""
        latest: dict[Hashable, _CallWithHead] = {}
        warm_since = warm_until = float("-inf")
        for call in self.calls if self._columns else ():
            seen, values = call.seen, self.values[call.system]
            # Any call will do, but one with the same long value, such as a handbook, shares more.
            keys = [*sorted(enumerate(values), key=lambda each: -len(each[1])), None]
            # The calls of a log with no times all start at once, and each has been answered before the next.
            if call.blameless and (not seen.timed or seen.seconds >= warm_since + LEAST_WAIT):
                alive = (each for each in map(latest.get, keys) if each and (each.seen.expires or 0) >= seen.seconds)
                twin = next(alive, None)
                if (
                    twin
                    and self._is_variable(self._first_difference(call, twin))
                    and not self.is_new_tenant(call, twin)
                ):
                    yield call, twin
            if seen.expires is not None:
                warm_since = seen.seconds if seen.seconds > warm_until else warm_since
                warm_until = max(warm_until, seen.expires)
                latest.update(dict.fromkeys(keys, call))

    def _is_variable(self, blank: int | None) -> bool:
        return blank is not None and self._rates[blank] is not Rate.NEVER


class OwnPrompts:
    """Follows the heads, meaning the tools and system prompts, of the calls in one scope."""

    def __init__(self, earlier: Callable[[Predecessor], EarlierCall]) -> None:
        self._earlier = earlier
        self._calls: dict[int, _CallWithHead] = {}
        self._systems: dict[int, Member] = {}
        self._breaks: dict[tuple[int, int], Diagnosis | None] = {}
        self._last_volatile: dict[Hashable, float] = {}

    def add(self, sent: SentCall, seen: SeenCall, before: Predecessor | None, found: Diagnosis | None) -> None:
        prompt, cause = sent.outcome.prompt, found and found.cause
        if seen.head not in self._systems:
            self._systems[seen.head] = _system_of(prompt)
        tools = prompt.outline.section(Section.TOOLS).stop
        forks = before and not before.continues and before.seen.head != seen.head
        is_blameless = cause is Cause.EXPIRED or (found and cause is Cause.COLD_START and not found.lost_tokens)
        self._calls[seen.index] = _CallWithHead(
            seen,
            self._systems[seen.head],
            prompt.keys[tools - 1] if tools else prompt.root,
            before if forks else None,
            sent.read_nothing,
            sent if is_blameless and prompt.stores else None,
            _around_edit(found, prompt.outline) if found and cause in _EDITS else None,
        )
        if found and cause is Cause.VOLATILE_VALUE:
            self._last_volatile[found.place] = seen.seconds

    def families(self, tick: Callable[[], None]) -> dict[int, Family]:
        """Returns the family of each head, or nothing if there is only one head. `tick` cancels by raising."""
        found = families_of((call.system for call in self._calls.values()), tick) if len(self._systems) > 1 else []
        family_of = {member: family for family in found for member in family.values}
        return {head: family_of[member] for head, member in self._systems.items() if member in family_of}

    def reconsidered(
        self, reports: Mapping[int, CallReport], families: Mapping[int, Family], tick: Callable[[], None]
    ) -> Iterator[CallReport]:
        """Yields the reports whose cause the whole log changes. `tick` is called often, and cancels by raising."""
        programs = self._programs(reports, families)
        program_of = {call.seen.index: program for program in programs for call in program.calls}
        for index, call in self._calls.items():
            report = reports[index]
            if (found := report.diagnosis) is None:
                continue
            # An edit that brings in a clock is the first of the misses that later calls have at the same place.
            if call.edit and self._last_volatile.get(found.place, -1) >= report.seconds and _adds_volatile(*call.edit):
                reason = Remark(MissReason.CHANGES_LATER, change=found.reason)
                yield structs.replace(report, diagnosis=replace(found, cause=Cause.VOLATILE_VALUE, reason=reason))
            elif call.forks_from and self._stands_apart(call, call.forks_from, found, program_of):
                reason = Remark(MissReason.FIRST_OF_ITS_PROMPT, other=call.forks_from.seen.index, place=found.place)
                yield structs.replace(
                    report, diagnosis=Diagnosis(Cause.COLD_START, reason) if call.read_nothing else None
                )
        for call, twin in (pair for program in programs for pair in program.twins()):
            tick()
            if broken := self._behind_a_variable(call, twin, reports[call.seen.index].lost_tokens):
                yield structs.replace(reports[call.seen.index], diagnosis=broken, earlier=twin.seen.index)

    def _programs(self, reports: Mapping[int, CallReport], families: Mapping[int, Family]) -> Sequence[_PromptCalls]:
        programs: dict[Hashable, _PromptCalls] = {}
        for call in self._calls.values():
            if family := families.get(call.seen.head):
                if (key := (id(family), call.tools)) not in programs:
                    programs[key] = _PromptCalls(*family, [], reports)
                programs[key].calls.append(call)
        return list(programs.values())

    def _stands_apart(
        self, call: _CallWithHead, fork: Predecessor, found: Diagnosis, programs: Mapping[int, _PromptCalls]
    ) -> bool:
        ours, theirs = programs.get(call.seen.index), programs.get(fork.seen.index)
        # A clock, a space or an order is never what makes one prompt differ from another.
        if not (ours and theirs) or found.cause not in (*_SEPARATE_CACHES, *_EDITS):
            return False
        if ours is theirs:
            return ours.is_new_tenant(call, self._calls[fork.seen.index])
        # An edit retires the old prompt and keeps most of it. Another program or a subagent does not do both.
        in_use = (ours, theirs) if found.cause in _EDITS and not fork.alike else (theirs,)
        return any(each.calls[-1].seen.order > call.seen.order for each in in_use)

    def _behind_a_variable(self, call: _CallWithHead, twin: _CallWithHead, lost_tokens: int) -> Diagnosis | None:
        assert call.blameless
        if (key := (call.seen.index, twin.seen.index)) not in self._breaks:
            self._breaks[key] = call.blameless.against(self._earlier(Predecessor(twin.seen, 0)))
        # A long conversation that has expired loses more by that than by its system prompt.
        least = max(NOTABLE_TOKENS, lost_tokens / 2)
        broken = self._breaks[key]
        if broken is None or broken.cause in _SEPARATE_CACHES or (broken.lost_tokens or 0) < least:
            return None
        if broken.read + (broken.lost_tokens or 0) < call.blameless.outcome.prompt.rules.minimum:
            return None
        return replace(broken, reason=Remark(MissReason.BEHIND_A_LINE, change=broken.reason, tokens=broken.lost_tokens))


def _system_of(prompt: Prompt) -> Member:
    head = head_of(prompt.outline)
    return Member(joined_text(head), frozenset(block.name for block in head if block.section is Section.TOOLS))


def _around_edit(found: Diagnosis, outline: Outline) -> tuple[str, str]:
    if at := found.difference:
        old, new = (text[max(0, at.position - _NEARBY) : at.position + _NEARBY] for text in (at.a, at.b))
    else:
        old, new = "", "" if found.index is None else (outline.blocks[found.index].text or "")[:_NEARBY]
    return old, new


def _adds_volatile(old: str, new: str) -> bool:
    return len(find_volatile(new)) > len(find_volatile(old))
