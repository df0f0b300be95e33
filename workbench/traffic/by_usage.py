"""Diagnoses a call where the log names its conversation, but does not hold what was sent."""

from collections.abc import Callable
from dataclasses import replace

from workbench.cache.policies import policy_for
from workbench.core.cause import Cause
from workbench.core.remark import Remark
from workbench.core.text import common_prefix_length
from workbench.diagnose import Blame, Diagnosis
from workbench.diagnose.circumstances import after_compaction, rerouted, shrunk, stated_by_provider
from workbench.diagnose.comparison import too_short
from workbench.diagnose.loss import NOTABLE_TOKENS, Bill
from workbench.diagnose.miss import NOISE_TOKENS, CachedCall, MissReason, on_its_own, too_late
from workbench.traffic.call_report import CallReport
from workbench.traffic.context import PartDigest

# Reads wander by a few blocks from call to call with nothing wrong.
_CLEAR_FALL = 0.05
# A history that is sent again uncached is worth a breakpoint from this size.
_LEAST_RESENT = 4 * NOTABLE_TOKENS

FindBreak = Callable[[], Diagnosis | None]


def expiry_of(report: CallReport, before: CallReport | None) -> float | None:
    """A call that writes nothing renews what it read, for as long as that was written for."""
    usage, rules = report.call.observed, report.rules
    if usage is None or report.call.time is None:
        return None
    if usage.write_long:
        return report.seconds + rules.lifetimes[-1].seconds
    if not usage.write and before and before.expires is not None:
        return report.seconds + before.expires - before.seconds
    return report.seconds + (rules.lifetime() or rules.lifetimes[0]).seconds


def diagnose(
    report: CallReport, before: CallReport | None, before_that: CallReport | None, find_break: FindBreak
) -> Diagnosis | None:
    """`find_break` compares what the log does hold of the requests of `before` and `report`."""
    usage, rules = report.call.observed, report.rules
    if usage is None or usage.read is None or usage.input is None:
        return None
    earlier = before.call.observed if before else None
    held = policy_for(before.rules).held_after(earlier) if before and earlier else 0
    readable = min(held, usage.input)
    if before and (lost := readable - usage.read) > NOISE_TOKENS and lost > max(rules.step, readable * _CLEAR_FALL):
        unexplained = Remark(MissReason.UNEXPLAINED, read=usage.read, earlier=before.index, cached=held)
        found = _explained(report, before, find_break) or Diagnosis(None, unexplained)
        bill = Bill(usage, report.billed_by, report.call.request, report.call.time)
        return bill.with_loss(found, lost)
    if usage.write == 0 and before and before_that and (resent := _resent(report, before, before_that)):
        found = Diagnosis(Cause.NO_BREAKPOINT, Remark(MissReason.HISTORY_RESENT, earlier=before.index, tokens=resent))
        return Bill(usage, report.billed_by, report.call.request, report.call.time).with_loss(found, resent)
    if usage.read:
        return None
    if usage.input < rules.minimum and not usage.write and rules.known_model:
        return replace(on_its_own(too_short(usage.input, rules.minimum, rules.model)), blamed=Blame.NOBODY)
    if usage.write == 0 and policy_for(rules).reports_held(usage):
        return Diagnosis(None, Remark(MissReason.NO_CACHE_COUNTS))
    return Diagnosis(Cause.COLD_START, Remark(MissReason.FIRST_IN_CONVERSATION))


def _resent(report: CallReport, before: CallReport, before_that: CallReport) -> int:
    """Returns the tokens of history that a call which wrote nothing paid for again.

    One larger prompt may only have a longer question, but two in a row show a history that grows.
    """
    first, second, third = ((each.observed and each.observed.input) or 0 for each in (before_that, before, report))
    if not (0 < first < second < third) or second < report.rules.minimum or report.model != before.model:
        return 0
    if not policy_for(report.rules).request_places_entries or (before.expires or 0) < report.seconds:
        return 0
    resent = second - ((report.observed and report.observed.read) or 0)
    return resent if resent >= _LEAST_RESENT else 0


def _explained(report: CallReport, before: CallReport, find_break: FindBreak) -> Diagnosis | None:
    if report.model and before.model and report.model != before.model:
        reason = Remark(MissReason.MODEL_CHANGED, old=before.model, new=report.model, earlier=before.index)
        return Diagnosis(Cause.MODEL, reason, near=("model",))
    if before.expires is not None and report.call.time and report.seconds > before.expires:
        cached = CachedCall(before.index, before.call, before.seconds, before.expires)
        return Diagnosis(Cause.EXPIRED, too_late(cached, report.seconds))
    if report.context.compacted:
        return after_compaction(before.index)
    if found := rerouted(report.call, before.call, before.index):
        return found
    earlier = {digest.part: digest for digest in before.context.digests}
    both = [digest for digest in report.context.digests if digest.part in earlier]
    changed = next((digest for digest in both if _differs(earlier[digest.part], digest)), None)
    in_text = changed is None or changed.cause in (Cause.TEXT_EDIT, Cause.HISTORY_EDIT)
    if in_text and (broken := find_break()):
        return broken
    if changed:
        position = common_prefix_length(earlier[changed.part].values, changed.values)
        part = (changed.part, position) if changed.grows else (changed.part,)
        return Diagnosis(changed.cause, Remark(MissReason.PART_CHANGED, part=part, earlier=before.index), near=part)
    if found := stated_by_provider(report.call, has_requests=False) or shrunk(report.call, before.call, before.index):
        return found
    is_timed = report.call.time and before.call.time
    if is_timed and {Cause.TOOL_EDIT, Cause.TEXT_EDIT, Cause.HISTORY_EDIT} <= {digest.cause for digest in both}:
        return Diagnosis(Cause.PROVIDER_MISS, Remark(MissReason.NO_PART_CHANGED, earlier=before.index))
    return None


def _differs(old: PartDigest, new: PartDigest) -> bool:
    return old.values != (new.values[: len(old.values)] if new.grows else new.values)
