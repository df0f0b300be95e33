"""A sentence for each way in which a provider can disagree with the prediction."""

import pytest

from tests.builders import claude, prompt_of, text, words
from tests.dialect_names import Dialects
from tests.probe.provider import BODIES, CLAUDE, MANUAL, probed, reply
from workbench.core.cause import Cause
from workbench.probe.endpoints import at_base_url
from workbench.probe.planning.plans import Plan

CHAT, RESPONSES = BODIES[Dialects.OPENAI_CHAT], BODIES[Dialects.OPENAI_RESPONSES]
WRITE, READ = {"write": 7770}, {"read": 7770}
SYSTEM_CHANGED = {"cache_miss_reason": {"type": "system_changed", "cache_missed_input_tokens": 7700}}


def results(provider, body, *figures, **options):
    provider.script = [reply(**each) for each in figures]
    return probed(body, at_base_url(provider.url), **options).results


def test_agreement_allows_for_the_estimates_error(provider):
    cold, warm = results(provider, CLAUDE, WRITE, READ)
    assert cold.headline == "Call 1 started cold, as predicted."
    assert (warm.headline, warm.cause) == ("Call 2 read the cache, as predicted.", None)
    assert (warm.expires - warm.time).total_seconds() == pytest.approx(300)


def test_a_best_effort_miss(provider):
    miss = results(provider, CHAT, {}, {})[1]
    assert (miss.headline, miss.cause) == ("Call 2 read less than predicted.", Cause.PROVIDER_MISS)
    assert "a miss now and then" in miss.explanation


def test_a_miss_that_the_rules_rule_out(provider):
    miss = results(provider, CLAUDE, WRITE, WRITE)[1]
    assert miss.cause is Cause.PROVIDER_MISS and "our rules for claude-sonnet-4-6 are wrong" in miss.explanation


def test_under_the_minimum(provider):
    size = next(
        size for size in range(700, 1100, 10) if prompt_of(claude([text(words(size), marked=True)])).ends[0] > 1030
    )
    for result in results(provider, claude([text(words(size), marked=True)]), {"whole": 1000}, {"whole": 1000}):
        assert result.cause is Cause.BELOW_MINIMUM and "needs at least 1,024" in result.explanation


def test_counts_that_are_not_reported_are_no_miss(provider):
    silent = {"prompt_tokens_details": None}
    result = results(provider, CHAT, silent, silent)[1]
    assert (result.observed.read, result.cause) == (None, None)
    assert "no cache counts" in result.headline


def test_a_read_that_nothing_in_the_run_explains(provider):
    assert "start cold to rule that out" in results(provider, CLAUDE, READ, READ)[0].explanation
    assert (
        "rules for claude-sonnet-4-6 are wrong" in results(provider, CLAUDE, READ, READ, start_cold=True)[0].explanation
    )


def test_the_providers_diagnosis_stands_beside_ours(provider):
    b = claude([text("Now. " + MANUAL, marked=True)])
    miss = results(provider, CLAUDE, WRITE, {**WRITE, "diagnostics": SYSTEM_CHANGED}, plan=Plan.PAIR, b=b)[1]
    assert miss.headline == "Call 2 missed, as predicted." and "byte 0 of the system prompt" in miss.explanation
    assert miss.diagnosis == "The provider's own diagnosis also finds a change: system_changed, ≈7,700 tokens missed."


def test_a_change_that_only_the_provider_sees_means_our_rules_are_wrong(provider):
    said = {"type": "cache_miss", "reason": "service_tier_changed", "cache_missed_tokens": 7000}
    miss = results(provider, RESPONSES, WRITE, {**WRITE, "prompt_cache_diagnostics": said})[1]
    assert "our rules take for harmless" in miss.explanation and "service_tier_changed" in miss.diagnosis


def test_a_diagnosis_that_is_pending(provider):
    hit = results(provider, CLAUDE, WRITE, {**READ, "diagnostics": {"cache_miss_reason": None}})[1]
    assert "not ready in time" in hit.diagnosis
