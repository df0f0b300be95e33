"""Works out the smallest edit that mends each kind of finding, by running some of the optimiser's steps."""

from collections.abc import Sequence
from functools import cached_property, partial

from workbench.cache.prompt import Origin, Rejection
from workbench.core.block import Section
from workbench.core.cause import Cause
from workbench.core.errors import Refused
from workbench.core.layout import Rate, Retention
from workbench.core.remark import Remark
from workbench.core.tree import drop
from workbench.diagnose.loss import NOTABLE_TOKENS
from workbench.dialects.registry import FORMATS
from workbench.dialects.text_edits import set_body
from workbench.layout.findings.finding import Fix, FixKind
from workbench.layout.findings.saving import Saving
from workbench.layout.inspection import Inspection
from workbench.layout.next_call import ChangeBasis, ChangeSource
from workbench.layout.optimise import Optimisation, changes_role, optimise
from workbench.layout.optimise.arrange import arrange_text, arrange_tools
from workbench.layout.optimise.draft import LayoutDraft
from workbench.layout.optimise.references import refer_to_woven
from workbench.layout.optimise.repairs import repair_breakpoints, steady_cache_key, steady_tools
from workbench.layout.optimise.search import EVERY_STEP, OptimiserStep, read_after
from workbench.layout.retention import set_retention


class Fixes:
    """It remembers each run of the optimiser, since several findings can need the same one."""

    def __init__(self, inspection: Inspection, known: Optimisation | None = None) -> None:
        """`known` is the whole optimiser's result for this layout, if the caller has it."""
        self._inspection, self._layout, self._known = inspection, inspection.layout, known
        self._text_moved: dict[Rate, Optimisation] = {}

    @cached_property
    def optimised(self) -> Optimisation:
        return self._known or self._run(EVERY_STEP)

    def for_rejection(self, rejection: Rejection) -> Fix | None:
        if rejection.cause is Cause.INVALID_BREAKPOINT:
            repair_breakpoints(draft := LayoutDraft.of(self._inspection))
            return _fix(Remark(FixKind.REPAIR_BREAKPOINTS), draft) if draft.changes else None
        if rejection.path[0] not in FORMATS[self._layout.request.dialect].removable_settings:
            return None
        body = drop(self._layout.request.body, rejection.path)
        return Fix(Remark(FixKind.REMOVE_SETTING, path=rejection.path), set_body(self._layout, body))

    def caching_on(self) -> Fix | None:
        if self._inspection.prompt.policy.breakpoint_slots:
            return self.placing(FixKind.ADD_BREAKPOINT)
        try:
            layout = set_retention(self._inspection.estimator, self._layout, Retention.SHORT)
        except Refused:
            return None
        return Fix(Remark(FixKind.SWITCH_ON), layout) if layout.request.body != self._layout.request.body else None

    def placing(self, kind: FixKind, rate: Rate = Rate.CALL) -> Fix | None:
        """Changes the breakpoints, and moves no text unless that is what it takes."""
        if self._layout.is_learned:
            best = self.optimised
            return _fix(Remark(FixKind.OPTIMISE if best.moved else kind), best) if best.changes else None
        moved, placed = self._moving_text(rate), self._placed
        if moved.moved and read_after(moved.after, rate) - read_after(placed.after, rate) >= NOTABLE_TOKENS:
            return _fix(Remark(FixKind.SPLIT_OFF), moved)
        return _fix(Remark(kind), placed) if placed.changes else None

    def moving(self, sources: Sequence[ChangeSource]) -> Fix | None:
        """Takes what changes out of the way of the stable text behind it."""
        source = sources[0]
        if source.basis is ChangeBasis.CACHE_KEY:
            steady_cache_key(draft := LayoutDraft.of(self._inspection))
            return _fix(Remark(FixKind.STEADY_CACHE_KEY), draft)
        is_tool = self._layout.outline.blocks[source.index].section is Section.TOOLS
        slowest = max((each.rate for each in sources), key=list(Rate).index)
        result = self._tools_moved if is_tool else self._moving_text(slowest)
        if not self._mends(result, sources):
            return _fix(Remark(FixKind.OPTIMISE), self.optimised) if self._mends(self.optimised, sources) else None
        if source.basis is ChangeBasis.TOOL_ORDER:
            return _fix(Remark(FixKind.STEADY_TOOLS), result)
        if sources[1:]:
            return _fix(Remark(FixKind.MOVE_SEVERAL), result)
        return _fix(Remark(FixKind.MOVE_TOOL) if is_tool else self._destination(source, result), result)

    def referring(self, sources: Sequence[ChangeSource]) -> Fix | None:
        """Puts a name wherever a value is woven through fixed text, and the value once at the end."""
        estimator, sample = self._inspection.estimator, self._inspection.sample
        # Rewording is too much to offer on a guess.
        if not any(each.basis is ChangeBasis.VARIABLE for each in sources):
            return None
        if (referring := refer_to_woven(estimator, self._layout)) is self._layout:
            return None
        result = optimise(estimator, referring, sample)
        moved_only = self._inspection.replayed_as(self.optimised.layout)
        if not Saving(moved_only, self._inspection.replayed_as(result.layout)).is_worthwhile:
            return None
        return _fix(Remark(FixKind.REFER), result)

    def _mends(self, result: Optimisation, sources: Sequence[ChangeSource]) -> bool:
        if sources[0].basis is ChangeBasis.TOOL_ORDER:
            return result.layout.tool_order is Rate.NEVER
        return any(self._layout.ids[each.index] in result.moved for each in sources)

    @cached_property
    def _placed(self) -> Optimisation:
        return self._run(())

    @cached_property
    def _tools_moved(self) -> Optimisation:
        return self._run([steady_tools, arrange_tools])

    def _moving_text(self, rate: Rate) -> Optimisation:
        """Moving one value gains nothing while another that changes as often stays, so those move with it."""
        sources, tools = self._inspection.call.sources, self._layout.outline.section(Section.TOOLS)
        # The whole optimiser does the same where nothing else is left for it to mend.
        is_all = not any(rate.is_faster_than(each.rate) or each.basis is ChangeBasis.CACHE_KEY for each in sources)
        if (is_all or self._layout.is_learned) and not any(each.index in tools for each in sources):
            return self.optimised
        if rate not in self._text_moved:
            self._text_moved[rate] = self._run([partial(arrange_text, slowest=rate)])
        return self._text_moved[rate]

    def _run(self, steps: Sequence[OptimiserStep]) -> Optimisation:
        if self._known and not self._known.changes:
            return self._known
        return optimise(self._inspection.estimator, self._layout, self._inspection.sample, steps)

    def _destination(self, source: ChangeSource, result: Optimisation) -> Remark:
        prompt = self._inspection.prompt
        if any(changes_role(change) for change in result.changes):
            return Remark(FixKind.MOVE_INTO_TURN)
        if not prompt.policy.breakpoint_slots or source.rate is not Rate.CALL:
            return Remark(FixKind.MOVE_BELOW_TEXT)
        is_marked = any(point.origin is Origin.EXPLICIT for point in prompt.breakpoints)
        return Remark(FixKind.MOVE_BELOW_BREAKPOINT, is_new=not is_marked)


def _fix(label: Remark, result: Optimisation | LayoutDraft) -> Fix:
    return Fix(label, result.layout, tuple(result.changes))
