"""Turns the diagnoses of a render against its next calls into findings, and adds advice that needs no second call."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from workbench.cache.prices import price_for
from workbench.cache.prompt import Origin
from workbench.core.block import Section
from workbench.core.cause import Cause
from workbench.core.layout import Layout, Rate, Retention
from workbench.core.remark import Remark
from workbench.diagnose import Comparison, Diagnosis, Verdict, compare
from workbench.diagnose.comparison import rejected, too_short
from workbench.diagnose.diagnosis import Reason
from workbench.diagnose.loss import NOTABLE_TOKENS
from workbench.dialects.base import is_cache_point
from workbench.dialects.markers import clear_marker
from workbench.layout.findings.finding import Explanation, Finding, FindingKind, Fix, FixKind, Severity
from workbench.layout.findings.fixes import Fixes
from workbench.layout.findings.logged import with_logged_causes
from workbench.layout.findings.pricing import priced, with_shared_saving
from workbench.layout.findings.saving import Saving
from workbench.layout.inspection import BreakpointStatus, Inspection, block_title
from workbench.layout.next_call import ChangeBasis, ChangeSource, next_call
from workbench.layout.next_call.sources import QUESTION_KEY
from workbench.layout.next_call.turns import has_history
from workbench.layout.optimise import Optimisation

_MOST_FOR_ONE_RATE = 20
_ABOUT_BREAKPOINTS = (
    FindingKind.BREAKPOINT_AFTER_CHANGE,
    FindingKind.NO_BREAKPOINT_AHEAD,
    FindingKind.OUT_OF_REACH,
    FindingKind.WASTED_WRITE,
)
_CHANGES_TOLD = 2
_COSTLY_KEY, _UNCACHED_KEY = "workload", "no-breakpoint"
_SLOWER_RATES = (Rate.CONVERSATION, Rate.USER, Rate.TENANT, Rate.DAY)


def find(inspection: Inspection, known: Optimisation | None = None) -> tuple[Finding, ...]:
    """Returns rejections first, then the rest by dollars, and dismissed ones last.

    It works out each fix, so keep it off the UI thread. `known` is the optimiser's result, if the caller has it.
    """
    checks, by_key = _Checks(inspection, known), dict[object, Finding]()
    for each in checks.findings():
        key = each.diagnosis.path if each.severity is Severity.REJECTED else None, each.key
        by_key.setdefault(key, replace(each, dismissed=each.key in inspection.layout.dismissed))
    found = list(by_key.values())
    found = [priced(inspection, each) for each in (_borne_out(found) if inspection.layout.is_learned else found)]
    found = with_logged_causes(inspection, found, lambda: checks.fixes.optimised)
    if inspection.layout.is_learned and not any(each.fails and each.fix for each in found):
        found += checks.what_calls_show(found)
    elif inspection.layout.is_learned and sum(each.fails for each in found) > 1:
        found = with_shared_saving(found, Saving.of(inspection, checks.fixes.optimised.layout))
    gravity = list(Severity).index
    return tuple(sorted(found, key=lambda each: (each.dismissed, gravity(each.severity), -(each.dollars or 0))))


def remaining(result: Optimisation) -> tuple[Finding, ...]:
    """Returns the findings that the optimiser has left."""
    return find(result.after, replace(result, before=result.after, changes=(), moved=frozenset()))


def _borne_out(found: Sequence[Finding]) -> Iterator[Finding]:
    """Leaves out what the calls refute, which is a fault in the breakpoints that no repair improves on.

    A fault in the breakpoints is part of the first finding that blames some text or tool and has the same repair.
    """
    by_repair: dict[Layout, Finding] = {}
    for each in sorted(found, key=lambda each: each.problem.kind is not FindingKind.CHANGES_AHEAD):
        if not each.fix:
            yield from () if each.problem.kind in _ABOUT_BREAKPOINTS else (each,)
        elif (first := by_repair.setdefault(each.fix.layout, each)) is each:
            continue
        elif each.problem.kind is FindingKind.CHANGES_AHEAD:
            yield each
        elif each.key == _UNCACHED_KEY:
            # Traffic looks no further than a request that asks for no caching, so that is the cause here too.
            told = (Remark(Explanation.REASON, why=each.problem), *first.explanations)
            by_repair[each.fix.layout] = replace(first, diagnosis=each.diagnosis, explanations=told)
    yield from by_repair.values()


class _Checks:
    def __init__(self, inspection: Inspection, known: Optimisation | None) -> None:
        self.inspection, self.fixes = inspection, Fixes(inspection, known)
        self.layout, self.prompt, self.rules = inspection.layout, inspection.prompt, inspection.rules
        self.last_stable = max(0, inspection.boundary.block - 1)
        self._ahead: list[tuple[Diagnosis, ChangeSource]] = []
        """Each of these changes in the text hides stable text behind it. Together they are one finding."""

    def findings(self) -> Iterator[Finding]:
        if self.inspection.rejected:
            yield from self._rejections()
        elif self.prompt.policy.has_cache and self.layout.ids:
            misses = list(self._misses(self.inspection.comparison, Rate.CALL))
            # A write that is wasted because of a miss is part of that miss.
            is_rewritten = any(found.lost_tokens != 0 and self._is_written(found) for found, _ in self._ahead)
            yield from misses
            if not is_rewritten and not any(each.fails and each.written for each in misses):
                yield from self._wasted_write()
            in_use = {each.rate for each in self.inspection.boundaries}
            for rate in [rate for rate in _SLOWER_RATES if rate in in_use]:
                later = next_call(self.prompt.estimator, self.layout, self.inspection.sample, rate, alone=True).second
                yield from self._misses(compare(self.prompt, self.prompt.estimator.prepare(later, self.rules)), rate)
            yield from self._text_ahead() if self._ahead else self._little_text_behind()
            yield from chain(self._too_short(), self._ignored_markers(), self._long_question())

    def what_calls_show(self, found: Sequence[Finding]) -> list[Finding]:
        """Two calls in a row cannot show every loss, so a learned layout is also held against its best repair."""
        best = self.fixes.optimised
        if not best.changes or any(each.dismissed for each in found):
            return []
        problem, fix = Remark(FindingKind.COULD_COST_LESS), Fix(Remark(FixKind.OPTIMISE), best.layout, best.changes)
        is_dismissed = _COSTLY_KEY in self.layout.dismissed
        finding = Finding(_COSTLY_KEY, Diagnosis(Cause.WASTED_WRITE, problem), problem, fix=fix, dismissed=is_dismissed)
        finding = priced(self.inspection, replace(finding, explanations=best.changes[:_CHANGES_TOLD]))
        if (saving := finding.saving) and (saving.after.usage.read or 0) > (saving.before.usage.read or 0):
            finding = replace(finding, diagnosis=Diagnosis(Cause.NO_BREAKPOINT, problem))
        return [finding] if finding.severity is Severity.COSTS else []

    def _rejections(self) -> Iterator[Finding]:
        for each in self.prompt.rejections:
            yield Finding(
                f"rejected:{each.cause}:{each.path[-1] if each.path else ''}",
                rejected(each),
                Remark(FindingKind.REJECTED, why=each.reason),
                Severity.REJECTED,
                each.index,
                self.fixes.for_rejection(each),
                explanations=(Remark(Explanation.WOULD_BE_REFUSED),),
            )

    # The diagnoses

    def _misses(self, comparison: Comparison, rate: Rate) -> Iterator[Finding]:
        """`comparison` sets the render against a call in which only what changes at `rate` has changed."""
        first = comparison.diagnosis
        if first and comparison.verdict is Verdict.UNCACHED and rate is Rate.CALL:
            yield from self._uncached(first)
        # An edit that only a made-up call gets refused for is still a miss.
        breaks = [first] if first and comparison.verdict is Verdict.REJECTED else comparison.breaks
        for found in islice(chain(breaks, comparison.beyond_cache()), _MOST_FOR_ONE_RATE):
            source = self._source_of(found, rate)
            if source and rate is not Rate.CALL:
                found = self._without_conversation(comparison, found, source)
            # Two calls share few whole lines where a variable stands in most of them, but the layout knows its text.
            is_woven = source and source.basis is ChangeBasis.VARIABLE and self._has_text_behind(source)
            if source and source.basis is not ChangeBasis.QUESTION and (self._hides_text(found) or is_woven):
                is_text = source.index >= self.layout.outline.section(Section.TOOLS).stop
                if is_text and source.basis is not ChangeBasis.CACHE_KEY:
                    self._ahead.append((found, source))
                else:
                    yield self._changes_ahead(found, source, [source])
            elif (found.lost_tokens or 0) >= NOTABLE_TOKENS and self.prompt.policy.breakpoint_slots:
                yield from self._misplaced_breakpoint(found, source, rate)

    def _hides_text(self, found: Diagnosis) -> bool:
        """Says whether much of the user's own text stands behind the change. What the provider adds cannot be moved."""
        added = sum(self.prompt.counts.hidden[found.changes[0].section + 1 :]) if found.changes else 0
        return found.shared_behind - added >= NOTABLE_TOKENS

    def _source_of(self, found: Diagnosis, rate: Rate) -> ChangeSource | None:
        """Returns the first thing in the blamed place that changes at this rate."""
        if found.cause is Cause.TOOL_ORDER:
            return next((each for each in self.inspection.call.sources if each.basis is ChangeBasis.TOOL_ORDER), None)
        is_key = found.cause is Cause.CACHE_KEY
        block = 0 if is_key else found.changes[0].a_at if found.changes else -1
        sources = self.inspection.sources_in.get(block, ())
        return next(
            (each for each in sources if each.rate is rate and is_key == (each.basis is ChangeBasis.CACHE_KEY)), None
        )

    def _without_conversation(self, comparison: Comparison, found: Diagnosis, source: ChangeSource) -> Diagnosis:
        """A conversation is new for each user and day anyway, so a change in the head does not lose its messages."""
        own = self.layout.own_turns
        first = self.prompt.outline.section(Section.MESSAGES).start
        start = next((index for index, each in enumerate(self.layout.ids) if each in own), first)
        shared = min(found.shared, self.prompt.tokens_before(start)) if source.index < start else found.shared
        return comparison.pair.with_loss(found, found.read, shared, found.shared_ahead)

    def _finding(self, key: str, found: Diagnosis, problem: Remark, index: int | None, fix: Fix | None) -> Finding:
        return Finding(key, found, problem, Severity.COSTS, index, fix, written=self._is_written(found))

    def _is_written(self, found: Diagnosis) -> bool:
        cold = self.inspection.cold
        return bool(cold.usage.write) and found.read < cold.stored

    def _uncached(self, found: Diagnosis) -> Iterator[Finding]:
        asked = [each for each in self.inspection.breakpoints if each.point.writes and each.point.path]
        if found.cause is Cause.BELOW_MINIMUM and asked:
            problem = Remark(FindingKind.SHORT_BREAKPOINT, breakpoint=asked[-1], minimum=self.rules.minimum)
            fix = self.fixes.placing(FixKind.CACHE_MORE) if self.fixes.optimised.after.usage.read else None
            finding = self._finding("below-minimum", found, problem, asked[-1].point.index, fix)
            yield replace(finding, explanations=(Remark(Explanation.REASON, why=found.reason),))
        elif found.cause is Cause.NO_BREAKPOINT and (found.lost_tokens or 0) >= NOTABLE_TOKENS:
            problem = Remark(FindingKind.NOT_CACHED, why=self.prompt.policy.why_not_stored(self.prompt)[0])
            finding = self._finding(_UNCACHED_KEY, found, problem, self.last_stable, self.fixes.caching_on())
            yield replace(finding, severity=Severity.ADVICE) if self.layout.retention is Retention.NONE else finding

    def _text_ahead(self) -> Iterator[Finding]:
        """All the text that changes ahead of stable text is one finding, with the diagnosis of its gravest change."""
        dismissed = self.layout.dismissed
        yield from (self._changes_ahead(*pair, [pair[1]]) for pair in self._ahead if self._key(pair[1]) in dismissed)
        if not (pairs := [pair for pair in self._ahead if self._key(pair[1]) not in dismissed]):
            return
        found, source = min(pairs, key=lambda pair: (pair[0].lost_tokens == 0, list(Rate).index(pair[1].rate)))
        blamed = {each for _, each in pairs}
        blocks = {each.index for each in blamed}
        others = [each for each in self.inspection.call.sources if each.index in blocks and self._has_text_behind(each)]
        sources: dict[str, ChangeSource] = {}
        for each in sorted({*blamed, *others}, key=lambda each: (each.index, each.span or (0, 0))):
            sources.setdefault(self._key(each), each)
        yield self._changes_ahead(found, source, [each for key, each in sources.items() if key not in dismissed])

    def _little_text_behind(self) -> Iterator[Finding]:
        """A diagnosis passes over a few hundred tokens behind the last breakpoint, but each call pays for them."""
        changing = (each for each in self.inspection.call.sources if each.rate is Rate.CALL)
        hiding = [each for each in changing if each.basis is ChangeBasis.VARIABLE and self._has_text_behind(each)]
        sources = [*{self._key(each): each for each in hiding if self._key(each) not in self.layout.dismissed}.values()]
        if sources and self.inspection.usage.read:
            tokens, path = self._text_behind(hiding[0]), self.layout.outline.path(sources[0].index)
            found = Diagnosis(Cause.TEXT_EDIT, Remark(Reason.PAST_LAST_BREAKPOINT, tokens=tokens), path)
            cached = self.inspection.usage.read
            found = self.inspection.comparison.pair.with_loss(found, cached, cached + tokens, cached)
            yield replace(self._changes_ahead(found, sources[0], sources), severity=Severity.ADVICE, written=False)

    def _has_text_behind(self, source: ChangeSource) -> bool:
        return self._text_behind(source) >= NOTABLE_TOKENS

    def _text_behind(self, source: ChangeSource) -> int:
        """Returns the tokens of fixed text that stand behind a value in its own block."""
        stored = self.layout.outline.blocks[source.index].text or ""
        rendered = self.prompt.outline.blocks[source.index].text
        if not source.span or source.path or not rendered:
            return 0
        later = [span for span in self.layout.note(source.index).spans if span.start >= source.span[1]]
        fixed = len(stored) - source.span[1] - sum(span.end - span.start for span in later)
        return round(fixed / len(rendered) * self.inspection.tokens[source.index])

    def _key(self, source: ChangeSource) -> str:
        if source.basis is ChangeBasis.MARKED:
            return f"changing:{self.layout.outline.blocks[source.index].section.label.lower()}:{source.rate}"
        return "tool-order" if source.basis is ChangeBasis.TOOL_ORDER else source.key or f"variable:{source.name}"

    def _changes_ahead(self, found: Diagnosis, source: ChangeSource, sources: Sequence[ChangeSource]) -> Finding:
        """`found` is the diagnosis of a change to `source`, which is one of `sources`."""
        section, titles = self.layout.outline.blocks[source.index].section, partial(block_title, self.layout)
        other_fix = self.fixes.referring(sources)
        problem = Remark(
            FindingKind.CHANGES_AHEAD,
            sources=tuple((each, titles(each.index)) for each in sources),
            section=section,
            tokens=max(found.shared_behind, self._text_behind(sources[0]) if other_fix or sources[1:] else 0),
        )
        index = None if source.basis is ChangeBasis.CACHE_KEY else source.index
        finding = self._finding("+".join(map(self._key, sources)), found, problem, index, None)
        finding = replace(finding, rate=source.rate, sources=tuple(sources))
        if found.lost_tokens == 0 and not other_fix:
            free = Remark(Explanation.FREE_BELOW_MINIMUM, minimum=max(self.rules.minimum, self.rules.step))
            return replace(finding, severity=Severity.ADVICE, written=False, explanations=(free,))
        finding = replace(finding, fix=self.fixes.moving(sources), other_fix=other_fix)
        if source.basis is ChangeBasis.TOOL_ORDER:
            return finding
        if section is Section.TOOLS and index is not None:
            kind = Explanation.TOOLS_VARY if source.basis is ChangeBasis.MARKED else Explanation.TOOL_HOLDS_VALUE
            return replace(finding, explanations=(Remark(kind, provider=self.rules.provider),))
        if finding.fix or index is None:
            return finding
        may_stay = self.layout.is_learned or (section is Section.SYSTEM and source.rate is not Rate.CALL)
        if may_stay and not self.fixes.optimised.notes and not finding.other_fix:
            return replace(finding, severity=Severity.ADVICE, explanations=(Remark(Explanation.NOT_WORTH_MOVING),))
        return replace(finding, explanations=self.fixes.optimised.notes[:1])

    def _misplaced_breakpoint(self, found: Diagnosis, source: ChangeSource | None, rate: Rate) -> Iterator[Finding]:
        """Little stable text stands behind the change, so what is lost is the text ahead of it."""
        reports = [each for each in self.inspection.breakpoints if each.status is BreakpointStatus.NEVER_READ]
        if rate is not Rate.CALL:
            if source and self.inspection.usage.read and source.index < self.inspection.boundary.block:
                problem = Remark(FindingKind.NO_BREAKPOINT_AHEAD, source=source)
                fix = self.fixes.placing(FixKind.ADD_BREAKPOINT, rate)
                finding = self._finding(f"on-changing:{rate}", found, problem, source.index, fix)
                yield replace(finding, rate=rate, severity=Severity.ADVICE if rate is Rate.DAY else Severity.COSTS)
        elif found.cause is Cause.NO_BREAKPOINT:
            if fix := self.fixes.placing(FixKind.ADD_BREAKPOINT):
                problem = Remark(FindingKind.PAST_LAST_BREAKPOINT)
                index = max(self.last_stable, self.inspection.cold.stored_blocks)
                yield self._finding("uncovered", found, problem, index, fix)
        elif found.cause is Cause.LOOKBACK and reports:
            fix = self.fixes.placing(FixKind.MARK_TURN_BEFORE)
            finding = self._finding("lookback", found, Remark(FindingKind.OUT_OF_REACH), reports[-1].point.index, fix)
            yield replace(finding, explanations=(Remark(Explanation.REASON, why=found.reason),))
        elif found.changes and (late := [each for each in reports if each.point.index >= found.changes[0].a_at]):
            point, block = late[0].point, found.changes[0].a_at
            inside = source and source.kind and found.shared_ahead - self.prompt.tokens_before(block) >= NOTABLE_TOKENS
            problem = Remark(FindingKind.BREAKPOINT_AFTER_CHANGE, breakpoint=late[0], source=source)
            fix = self.fixes.placing(FixKind.MOVE_BREAKPOINT_UP if point.path else FixKind.ADD_BREAKPOINT)
            key, index = (source.key, block) if source and inside else ("on-changing", point.index)
            yield replace(self._finding(key, found, problem, index, fix), sources=(source,) if source else ())

    # What is not a miss

    def _wasted_write(self) -> Iterator[Finding]:
        inspection, warm, usage = self.inspection, self.inspection.warm, self.inspection.usage
        never_read = [each for each in inspection.breakpoints if each.status is BreakpointStatus.NEVER_READ]
        if not never_read or (last := never_read[-1]).point.index < inspection.boundary.block:
            return
        if sum(warm.prompt.counts.blocks[warm.read_blocks : warm.stored_blocks]) < NOTABLE_TOKENS:
            return
        cost = inspection.comparison.pair.bill(0).excess_over(replace(usage, write=0, write_long=0))
        path, outline = last.point.path or self.layout.outline.path(last.point.index), self.layout.outline
        may_grow = self.layout.grows is None and not has_history(outline) and last.point.index in outline.final_turn
        price = price_for(self.rules, self.prompt.tokens, self.prompt.request)
        written = Remark(Explanation.WRITTEN_FOR_NOTHING, tokens=usage.write, cost=cost)
        yield Finding(
            "wasted-write",
            Diagnosis(Cause.WASTED_WRITE, Remark(Reason.NEVER_READ, tokens=usage.write), path, lost_cost=cost),
            Remark(FindingKind.WASTED_WRITE, breakpoint=last),
            Severity.COSTS if not price or not price.input or price.write > price.input else Severity.ADVICE,
            last.point.index,
            self.fixes.placing(FixKind.STOP_WRITING),
            explanations=(written, Remark(Explanation.MAY_GROW)) if may_grow else (written,),
        )

    def _too_short(self) -> Iterator[Finding]:
        least = max(self.rules.minimum, self.rules.step)
        if not self.inspection.usage.read and 0 < (stable := self.inspection.comparison.pair.shared) < least:
            found = too_short(stable, least, self.rules.model)
            problem = Remark(FindingKind.SHORT_PROMPT, missing=least - stable, is_near=self.inspection.is_near_minimum)
            why = Remark(Explanation.REASON, why=found.reason)
            yield Finding("below-minimum", found, problem, Severity.ADVICE, self.last_stable, explanations=(why,))

    def _ignored_markers(self) -> Iterator[Finding]:
        layout, policy = self.layout, self.prompt.policy
        ignored = [each.point for each in self.inspection.breakpoints if each.status is BreakpointStatus.IGNORED]
        # In a growing conversation, markers that write nothing are still looked up.
        if not ignored or (self.inspection.call.grows and ignored[0].index in self.prompt.reach):
            return
        writing = {point.index for point in self.prompt.breakpoints if point.writes and point.origin is Origin.EXPLICIT}
        for point in ignored:
            if point.index not in writing and not is_cache_point(layout.outline.blocks[point.index].value):
                layout = clear_marker(layout, point.index)
        why = policy.why_ignored(ignored[0])
        yield Finding(
            "ignored",
            Diagnosis(Cause.INVALID_BREAKPOINT, why, ignored[0].path),
            Remark(FindingKind.IGNORED_MARKERS, markers=len(ignored)),
            Severity.ADVICE,
            ignored[0].index,
            Fix(Remark(FixKind.REMOVE_IGNORED), layout) if layout is not self.layout else None,
            explanations=(Remark(Explanation.REASON, why=why),),
        )

    def _long_question(self) -> Iterator[Finding]:
        """A document ahead of the question is only assumed to change with it."""
        layout, sizes = self.layout, self.inspection.tokens
        asked = [each.index for each in self.inspection.call.sources if each.key == QUESTION_KEY]
        long = [index for index in asked[:-1] if sizes[index] >= max(self.rules.minimum, 4 * NOTABLE_TOKENS)]
        for index in long[-1:]:
            problem = Remark(FindingKind.LONG_QUESTION, tokens=sizes[index])
            fixed = layout.with_note(index, replace(layout.note(index), changes=Rate.NEVER))
            yield Finding(
                "long-question",
                Diagnosis(Cause.TEXT_EDIT, problem, layout.outline.path(index)),
                problem,
                Severity.ADVICE,
                index,
                Fix(Remark(FixKind.DECLARE_FIXED), fixed),
                explanations=(Remark(Explanation.MAY_BE_FIXED),),
            )
