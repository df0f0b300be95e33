"""Says what the counts of one call of a probe mean, beside the prediction."""

from typing import NamedTuple

from workbench.core.cause import Cause
from workbench.core.figures import count, estimate
from workbench.core.run import ProbeStep
from workbench.core.tree import Json, get
from workbench.core.usage import Usage
from workbench.diagnose.miss import NOISE_TOKENS
from workbench.report.sentences import words
from workbench.report.traffic import explanation
from workbench.traffic import CallReport

# Measured and predicted reads agree if they differ by no more than this share of the prompt.
_SLACK = 0.1
_UNCACHED = (Cause.BELOW_MINIMUM, Cause.NO_BREAKPOINT)
_NOT_BREAKS = (None, *_UNCACHED, Cause.COLD_START, Cause.EXPIRED, Cause.PROVIDER_MISS)
_LOCAL_ADVICE = "vLLM needs --enable-prompt-tokens-details, and SGLang --enable-cache-report. "
_DIAGNOSES = {
    "cache_hit": "it found no difference from the earlier call",
    "pending": "it was not ready in time",
    "unavailable": "it could not tell",
    "previous_message_not_found": "it no longer knew the earlier call",
    "comparison_response_not_found": "it no longer knew the earlier call",
}


class CallVerdict(NamedTuple):
    cause: Cause | None
    headline: str
    explanation: str
    diagnosis: str = ""


def judge(report: CallReport, step: ProbeStep, diagnostics: Json, started_cold: bool) -> CallVerdict:
    name, observed, predicted = f"Call {report.index + 1}", report.observed, report.predicted or Usage()
    # A step that opens a lane is not meant to reuse the calls before it, however alike they are.
    cause = Cause.COLD_START if not step.warm and report.cause not in _NOT_BREAKS else report.cause
    reason = _reason(diagnostics)
    if observed is None or observed.read is None:
        advice = _LOCAL_ADVICE if report.rules.self_hosted else ""
        priced = "The cost shown takes no cache into account." if report.cost and report.cost.total else ""
        why = f"That does not mean a miss. Only the time to the first token can hint at one. {advice}{priced}".strip()
        verdict = CallVerdict(None, f"{name}: the reply has no cache counts.", why)
    elif (surplus := _surplus(observed, predicted, report.rules.step)) > 0:
        verdict = CallVerdict(cause, f"{name} read more than predicted.", _why_more(report, step, started_cold))
    elif surplus < 0 or cause is Cause.PROVIDER_MISS:
        headline = f"{name} read less than predicted." if surplus else f"{name} cached less than predicted."
        verdict = CallVerdict(cause, headline, _why_less(report, reason))
    else:
        verdict = _as_predicted(name, report, cause, observed)
    return verdict._replace(diagnosis=_diagnosis(reason, diagnostics, cause))


def _surplus(observed: Usage, predicted: Usage, step: int) -> int:
    """Returns the sign of measured less predicted reads. It compares shares, so that the estimate's error cancels."""
    size = observed.input or predicted.input or 0
    difference = (observed.read or 0) - (predicted.hit_rate or 0) * size
    one_missed = bool(predicted.read) != ((observed.read or 0) > NOISE_TOKENS)
    if abs(difference) <= (NOISE_TOKENS if one_missed else max(NOISE_TOKENS, step, size * _SLACK)):
        return 0
    return 1 if difference > 0 else -1


def _as_predicted(name: str, report: CallReport, cause: Cause | None, observed: Usage) -> CallVerdict:
    if cause is None:
        read = f"It read {count(observed.read)} of {count(observed.input)} tokens."
        return CallVerdict(None, f"{name} read the cache, as predicted.", read)
    if cause is Cause.COLD_START and (observed.read or 0) > NOISE_TOKENS:
        shared = f"It read the {count(observed.read)} tokens that it shares with earlier calls."
        return CallVerdict(cause, f"{name} started partly cold, as predicted.", shared)
    if cause is Cause.COLD_START:
        written = f"It wrote {count(observed.write)} tokens to the cache." if observed.write else ""
        return CallVerdict(
            cause, f"{name} started cold, as predicted.", written or "Nothing had cached this prompt yet."
        )
    outcome = "cached nothing" if cause in _UNCACHED and not report.lost_tokens else "missed"
    return CallVerdict(cause, f"{name} {outcome}, as predicted.", explanation(report))


def _why_more(report: CallReport, step: ProbeStep, started_cold: bool) -> str:
    observed, predicted = report.observed or Usage(), report.predicted or Usage()
    figures = f"It read {count(observed.read)} tokens, and {estimate(predicted.read)} were predicted."
    if step.wait:
        return f"{figures} The cache lasted longer than the provider promises."
    if not started_cold:
        return f"{figures} An earlier run or other traffic may have cached this prompt: start cold to rule that out."
    return f"{figures} {_rules_are_wrong(report)}"


def _why_less(report: CallReport, reason: str | None) -> str:
    sentence = f"{explanation(report)} " if report.diagnosis else ""
    if report.cause in (Cause.BELOW_MINIMUM, Cause.EXPIRED, Cause.COLD_START):
        return explanation(report)
    if reason and reason not in _DIAGNOSES and report.cause in _NOT_BREAKS:
        return f"The provider saw a change that our rules take for harmless. {_rules_are_wrong(report)}"
    if report.rules.best_effort:
        return f"{sentence}With this provider, a miss now and then is normal: probe again to see whether it repeats."
    doubts = "".join(f"{words(doubt)} " for doubt in report.doubts)
    return f"{sentence}{doubts}If that repeats, our rules for {report.rules.model} are wrong."


def _rules_are_wrong(report: CallReport) -> str:
    borrowed = "" if report.rules.known_model else ", which are only its family's,"
    return f"So our rules for {report.rules.model or 'this model'}{borrowed} are wrong here."


def _reason(diagnostics: Json) -> str | None:
    """Returns the reason that Anthropic's `diagnostics` or OpenAI's `prompt_cache_diagnostics` names."""
    if not isinstance(diagnostics, dict):
        return None
    if "cache_miss_reason" in diagnostics:
        return str(get(diagnostics, ("cache_miss_reason", "type")) or "pending")
    named = diagnostics.get("reason") or diagnostics.get("type")
    return str(named) if named else None


def _diagnosis(reason: str | None, diagnostics: Json, cause: Cause | None) -> str:
    if reason is None:
        return ""
    if reason in _DIAGNOSES:
        return f"The provider's own diagnosis: {_DIAGNOSES[reason]} ({reason})."
    lost = get(diagnostics, ("cache_miss_reason", "cache_missed_input_tokens")) or diagnostics.get(
        "cache_missed_tokens"
    )
    size = f", {estimate(lost)} tokens missed" if type(lost) is int else ""
    return f"The provider's own diagnosis{'' if cause in _NOT_BREAKS else ' also finds a change'}: {reason}{size}."
