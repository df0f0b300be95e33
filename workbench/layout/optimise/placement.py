"""Puts a breakpoint at the end of each stretch that stays the same, and removes those that only cost."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from workbench.cache.breakpoints import BreakpointPlan
from workbench.cache.prompt import Origin, Prompt
from workbench.core.block import Kind, Section
from workbench.core.layout import Layout, Rate, Retention
from workbench.core.remark import Remark
from workbench.core.rules import Lifetime
from workbench.diagnose.loss import NOTABLE_TOKENS
from workbench.dialects.base import is_cache_point
from workbench.dialects.markers import cannot_mark, clear_marker
from workbench.dialects.render import render
from workbench.layout.next_call.turns import has_history, last_turn, previous_turn, question_index
from workbench.layout.optimise.draft import LayoutChange, LayoutDraft, Obstacle


def place_breakpoints(draft: LayoutDraft, rolling: bool = True, in_wrapper: bool = False) -> None:
    """Without `rolling`, the turns of a growing conversation are not cached.

    With `in_wrapper`, the fixed text that opens the last turn gets a breakpoint too. A conversation's first call reads
    it, and later calls write it for nothing, so only a replay can tell whether it pays.
    """
    prompt = draft.start.estimator.prepare(render(draft.layout, draft.start.sample), draft.start.rules)
    policy, old = prompt.policy, prompt.policy.plan_of(prompt.outline)
    if not policy.breakpoint_slots:
        if policy.has_automatic and not old.rolling:
            draft.record(policy.spell(draft.layout, old._replace(rolling=True)), Remark(LayoutChange.AUTOMATIC_ADDED))
        return
    placement = _Placement(draft, prompt, rolling)
    new = placement.plan(old, in_wrapper)
    draft.changes += placement.changes(old, new)
    draft.layout = policy.spell(draft.layout, new)


def with_fewer_breakpoints(draft: LayoutDraft, block_id: int) -> LayoutDraft | None:
    """Returns the draft without this block's breakpoint, or None if it has none that may go. The last one stays."""
    layout = draft.layout
    index, blocks = layout.ids.index(block_id), layout.outline.blocks
    if not blocks[index].markers or _is_untouchable(layout, index):
        return None
    fewer, title = replace(draft.copy(), layout=clear_marker(layout, index)), draft.title(index)
    if not draft.start.estimator.prepare(fewer.layout.outline, draft.start.rules).stores:
        return None
    added = [each for each in fewer.changes if each.kind is LayoutChange.BREAKPOINT_ADDED]
    if own := [each for each in added if each.facts["block_id"] == block_id]:
        fewer.changes.remove(own[0])
    else:
        fewer.changes.append(Remark(LayoutChange.IDLE_BREAKPOINT_REMOVED, title=title))
    return fewer


def _is_untouchable(layout: Layout, index: int) -> bool:
    return layout.note(index).pinned or is_cache_point(layout.outline.blocks[index].value)


def _end_of_conversation(layout: Layout) -> int:
    """What stands behind the question is not cached, because the program does not keep it in its history."""
    own = layout.own_turns
    last = max((index for index, each in enumerate(layout.ids) if each in own), default=question_index(layout))
    return len(layout.ids) if last is None else last + 1


class _Placement:
    def __init__(self, draft: LayoutDraft, prompt: Prompt, rolling: bool) -> None:
        self.draft, self.prompt, self.rules, self.policy = draft, prompt, prompt.rules, prompt.policy
        self.outline = prompt.outline
        self.marked = [each.index for each in prompt.breakpoints if each.writes and each.origin is Origin.EXPLICIT]
        self.unmarked = [each.index for each in prompt.breakpoints if each.origin is not Origin.EXPLICIT]
        self.grows = draft.start.call.grows and rolling
        end = _end_of_conversation(draft.layout) if self.grows else len(prompt.ends)
        if draft.start.call.grows and not rolling:
            end = self._start_of_conversation()
        self.stable = min(end, self._first_change(Rate.CALL))
        """How many leading blocks the next call repeats."""
        self.rolls = self.grows and self.stable - 1 in self.unmarked
        """Whether a rolling breakpoint closes those blocks already."""
        self.keeps_rolling = self.rolls or draft.is_guess

    def plan(self, old: BreakpointPlan, in_wrapper: bool) -> BreakpointPlan:
        chosen = self._choose(in_wrapper)
        # A marker that writes nothing, because there are too many, costs nothing and is left alone.
        kept = {index: old.marked[index] for index in old.marked if index in chosen or index not in self.marked}
        added = {index: self._lifetime(index) for index in chosen if index not in kept}
        return old._replace(marked={**kept, **added}, rolling=old.rolling and self.keeps_rolling)

    def changes(self, old: BreakpointPlan, new: BreakpointPlan) -> Iterator[Remark]:
        if old.rolling and not new.rolling:
            automatic = self.policy.has_automatic
            yield Remark(LayoutChange.CHANGING_AUTOMATIC_REMOVED if automatic else LayoutChange.EXPLICIT_MODE)
        for index in sorted(old.marked.keys() - new.marked.keys()):
            kind = LayoutChange.CHANGING_BREAKPOINT_REMOVED if index >= self.stable else LayoutChange.BREAKPOINT_REMOVED
            yield Remark(kind, title=self.draft.title(index))
        for index in sorted(new.marked.keys() - old.marked.keys()):
            facts = {"title": self.draft.title(index), "block_id": self.draft.layout.ids[index]}
            yield Remark(LayoutChange.BREAKPOINT_ADDED, lifetime=new.marked[index], **facts)

    def _choose(self, in_wrapper: bool) -> list[int]:
        """Returns the blocks to mark.

        The slots go first to markers that may not be touched, then to the ends of stable stretches, and last to
        markers that are there already and do no harm. On a guess, those markers give way only to the last stretch,
        because their author may know of a change that we have not seen. The provider's own breakpoints take slots too.
        """
        given = self.unmarked if self.keeps_rolling or not self.policy.request_places_entries else []
        fixed = [index for index in self.marked if self._must_stay(index)]
        harmless = [each for each in self.marked if each < self.stable and self.prompt.ends[each] >= self.rules.minimum]
        needed = [*self._markable(self._ends()), *(harmless[::-1] if self.draft.is_guess else ())]
        needed += [*self._longest_first(self._markable(self._boundaries())), *self._markable(self._hedge())]
        needed += self._markable(self._end_of_wrapper()) if in_wrapper else []
        wanted = dict.fromkeys([*fixed, *[index for index in (*needed, *harmless[::-1]) if index not in given]])
        return list(wanted)[: max(len(fixed), self.policy.breakpoint_slots - len(given))]

    def _must_stay(self, index: int) -> bool:
        """On a guess, a marker may only step back over a few tokens of the system prompt, such as a clock's."""
        if _is_untouchable(self.draft.layout, index):
            return True
        is_far = self.prompt.ends[index] - self.prompt.tokens_before(self.stable) >= NOTABLE_TOKENS
        in_messages = index in self.outline.section(Section.MESSAGES)
        return self.draft.is_guess and index >= self.stable and (is_far or in_messages)

    def _ends(self) -> Iterator[int]:
        """Yields where what the next call repeats ends, and where that of the call before did if it is out of reach."""
        if not self.rolls:
            yield self.stable
        turn, previous = last_turn(self.outline), previous_turn(self.outline)
        found = self.policy.finds_previous_turn(turn.stop - previous.stop, self.rolls)
        if self.grows and previous and previous.stop < self.stable and not found:
            yield previous.stop

    def _boundaries(self) -> list[int]:
        """Returns the first block of each rate, and of the conversation."""
        stops = [self._first_change(rate) for rate in (Rate.CONVERSATION, Rate.USER, Rate.TENANT, Rate.DAY)]
        if self.grows or has_history(self.outline):
            stops.append(self._start_of_conversation())
        return [stop for stop in stops if stop < self.stable]

    def _hedge(self) -> Iterator[int]:
        """If the conversation only seems to grow, the next call has another last question."""
        turn = last_turn(self.outline)
        is_loop = any(self.outline.blocks[index].kind is Kind.TOOL_RESULT for index in turn)
        if self.grows and not self.draft.layout.is_learned and not is_loop and turn.start < self.stable:
            yield turn.start

    def _end_of_wrapper(self) -> Iterator[int]:
        """Yields where the last turn's fixed opening ends, if the conversation ahead of it leaves it uncached."""
        start, stop = last_turn(self.outline).start, self._first_change(Rate.CONVERSATION)
        if self.stable <= start < stop < len(self.prompt.ends):
            yield stop

    def _start_of_conversation(self) -> int:
        layout = self.draft.layout
        own = layout.own_turns
        first = self.outline.section(Section.MESSAGES).start
        return next((index for index, each in enumerate(layout.ids) if each in own), first)

    def _markable(self, stops: Iterable[int]) -> list[int]:
        return [index for stop in stops if (index := self._last_markable(stop)) is not None]

    def _longest_first(self, indexes: Iterable[int]) -> list[int]:
        """A breakpoint is worth the tokens between it and the one ahead of it, since a call falls back on that one."""
        ordered = sorted(set(indexes))
        sizes = pairwise([0, *[self.prompt.ends[index] for index in ordered]])
        worth = {index: end - start for index, (start, end) in zip(ordered, sizes, strict=True)}
        return sorted(ordered, key=worth.__getitem__, reverse=True)

    def _first_change(self, rate: Rate) -> int:
        """Returns the first block that changes at least this often."""
        ids, rates = self.draft.layout.ids, self.draft.rates
        found = (index for index, each in enumerate(ids) if each in rates and not rate.is_faster_than(rates[each]))
        return next(found, len(ids))

    def _last_markable(self, stop: int) -> int | None:
        for index in reversed(range(stop)):
            if self.prompt.ends[index] < self.rules.minimum:
                break
            if index in self.marked:
                return index
            if index in self.prompt.unseen or cannot_mark(self.outline, index, self.rules):
                continue
            if not _is_untouchable(self.draft.layout, index):
                return index
            self.draft.notes.append(Remark(Obstacle.PINNED_UNMARKED, title=self.draft.title(index)))
        return None

    def _lifetime(self, index: int) -> Lifetime:
        """Returns the lifetime of the breakpoint that covered this block before, so long ones stay ahead of short."""
        points = [each for each in self.prompt.breakpoints if each.writes] or self.draft.start.prompt.breakpoints
        kept = [each for each in points if each.index >= index][:1] or points[-1:]
        if kept:
            return kept[0].lifetime
        long = self.draft.layout.retention is Retention.LONG
        return self.rules.lifetimes[-1] if long else self.prompt.lifetime
