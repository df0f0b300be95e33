"""Against closed forms. On Claude Sonnet 4.6 a write costs 1.25x for 5 minutes or 2x for an hour, and a read 0.1x."""

import pytest

from tests.builders import ESTIMATOR, claude, layout_of, prompt_of, text, user, words
from workbench.core.durations import DAY, HOUR, MINUTE
from workbench.core.errors import WorkbenchError
from workbench.core.layout import Rate, Schedule
from workbench.layout.variables import make_variable, set_rate
from workbench.layout.workload import described
from workbench.layout.workload.arrivals import SCHEDULES
from workbench.report import sentences
from workbench.report.sentences import worded
from workbench.report.whatif import advice, cells, explanation
from workbench.whatif.calls import from_layout
from workbench.whatif.comparison import compare_scenarios
from workbench.whatif.scenarios import ScenarioKind

MANUAL = words(20_000)
BODY = claude([text(MANUAL, marked=True)])


def scheduled(layout, schedule, **figures):
    return from_layout(ESTIMATOR, described(ESTIMATOR, layout, schedule=schedule, **figures))


def run(pattern, body=BODY, **options):
    found = compare_scenarios(scheduled(layout_of(body), pattern), **options)
    return found, {each.kind: each for each in found.results}


def ends_and_kind(cheapest):
    return cheapest.start, cheapest.end, cheapest.scenario.kind


def about(value):
    """The question, which is never cached, is a thousandth of the prompt."""
    return pytest.approx(value, abs=0.003)


@pytest.mark.parametrize("calls", [1, 2, 3, 60])
def test_twenty_minutes_apart_a_short_entry_always_costs_a_write_and_a_long_one_tends_to_a_read(calls):
    _, results = run(Schedule(20 * MINUTE, repeats=calls))
    assert results[ScenarioKind.NONE].cost_ratio == 1
    assert results[ScenarioKind.SHORT].cost_ratio == about(1.25)
    assert results[ScenarioKind.LONG].cost_ratio == about((2 + 0.1 * (calls - 1)) / calls)
    assert results[ScenarioKind.NONE].cost == pytest.approx(calls * prompt_of(BODY).tokens * 3e-6, rel=0.001)


def test_a_heartbeat_costs_a_read_for_each_beat():
    _, results = run(Schedule(20 * MINUTE, repeats=10), heartbeat=4 * MINUTE)
    beating, plain_call = results[ScenarioKind.HEARTBEAT], results[ScenarioKind.NONE].cost / 10
    assert beating.beats == 9 * 4  # The call at 20 minutes makes a fifth beat needless.
    assert beating.beat_cost == pytest.approx(36 * 0.1 * plain_call, rel=0.02)
    assert beating.cost_ratio == pytest.approx((1.25 + 9 * 0.1 + 36 * 0.1) / 10, rel=0.02)


def test_a_slow_heartbeat_takes_the_long_lifetime():
    found, results = run(Schedule(3 * HOUR, repeats=20), heartbeat=55 * MINUTE)
    assert results[ScenarioKind.HEARTBEAT].cost_ratio == pytest.approx((2 + 19 * 0.1 + 19 * 3 * 0.1) / 20, rel=0.02)
    assert found.recommended.kind is ScenarioKind.HEARTBEAT


def test_a_heartbeat_that_comes_too_late_only_pays_for_writes():
    _, results = run(Schedule(4 * HOUR, repeats=4), heartbeat=2 * HOUR)
    assert results[ScenarioKind.HEARTBEAT].cost_ratio == about((4 + 3) * 2 / 4)
    assert "too late" in explanation(results[ScenarioKind.HEARTBEAT])


def test_a_heartbeat_that_would_take_too_many_beats_has_no_figures(monkeypatch):
    monkeypatch.setattr("workbench.whatif.replay._MOST_BEATS", 10)
    beating = run(Schedule(HOUR, repeats=3))[1][ScenarioKind.HEARTBEAT]
    assert (explanation(beating), beating.cost) == ("It would take over 10 heartbeats.", None)


def test_a_long_pattern_is_scaled_from_a_part_of_it():
    found, results = run(Schedule(DAY, burst=25_000, spacing=1, repeats=2), claude([text(words(2000), marked=True)]))
    tokens = prompt_of(claude([text(words(2000), marked=True)])).tokens
    assert found.calls == 50_000
    assert results[ScenarioKind.NONE].cost == pytest.approx(50_000 * tokens * 3e-6, rel=0.01)
    assert results[ScenarioKind.SHORT].cost_ratio == pytest.approx(0.1, abs=0.01)
    assert found.per_month(1) == pytest.approx(15)


@pytest.mark.parametrize(("users", "best"), [(1, ScenarioKind.AS_IS), (1000, ScenarioKind.OPTIMISED)])
def test_a_name_changes_with_the_user(users, best):
    layout = make_variable(layout_of(claude([text(f"Name: Ada\n\n{words(3000)}", marked=True)])), 0, 6, 9, "name")
    calls = scheduled(set_rate(layout, "name", Rate.USER), Schedule(MINUTE, repeats=20), users=users)
    assert compare_scenarios(calls).recommended.kind is best


def test_each_burst_writes_once():
    _, results = run(Schedule(DAY, burst=10, spacing=30, repeats=2))
    assert results[ScenarioKind.SHORT].cost_ratio == about((1.25 + 9 * 0.1) / 10)
    assert results[ScenarioKind.LONG].cost_ratio == about((2 + 9 * 0.1) / 10)


@pytest.mark.parametrize(
    ("gap", "best"), [(MINUTE, ScenarioKind.AS_IS), (20 * MINUTE, ScenarioKind.LONG), (6 * HOUR, ScenarioKind.NONE)]
)
def test_the_recommendation_follows_the_gap(gap, best):
    assert run(Schedule(gap, repeats=10))[0].recommended.kind is best


def test_a_clock_is_mended_by_the_optimised_layout():
    clocked = claude([text("Current time: 2027-01-04T09:30:00Z\n" + MANUAL, marked=True)])
    found, results = run(Schedule(MINUTE, repeats=10), clocked)
    assert results[ScenarioKind.AS_IS].cost_ratio == about(1.25)
    assert found.recommended.kind is ScenarioKind.OPTIMISED
    assert found.recommended.cost_ratio == about((1.25 + 9 * 0.1) / 10)
    assert found.chart.cheapest[0].scenario.kind is ScenarioKind.SHORT


def test_another_model_is_priced_and_never_recommended():
    found, results = run(Schedule(MINUTE, repeats=10), models=[("anthropic", "claude-haiku-4-5")])
    assert results[ScenarioKind.MODEL].cost == pytest.approx(results[ScenarioKind.AS_IS].cost / 3, rel=0.01)
    assert found.recommended.kind is ScenarioKind.AS_IS
    assert "claude-haiku-4-5" in advice(found)


def test_another_provider_caches_by_its_own_rules():
    _, results = run(Schedule(20 * MINUTE, repeats=10), models=[("openai", "gpt-5.6-sol")])
    assert results[ScenarioKind.MODEL].cost_ratio == about((1.25 + 9 * 0.1) / 10)  # Its short entries last 30 minutes.


def test_the_break_even_points():
    chart = run(Schedule(MINUTE, repeats=2))[0].chart
    assert [ends_and_kind(band) for band in chart.cheapest] == [
        (0, 300, ScenarioKind.SHORT),
        (300, 3600, ScenarioKind.LONG),
        (3600, None, ScenarioKind.NONE),
    ]
    curves = {curve.scenario.kind: curve for curve in chart.curves}
    plain = curves[ScenarioKind.NONE].cost_at(DAY / 24)
    assert [curves[ScenarioKind.SHORT].cost_at(gap) / plain for gap in (300, 301)] == [about(0.1), about(1.25)]
    assert [curves[ScenarioKind.LONG].cost_at(gap) / plain for gap in (3600, 3601)] == [about(0.1), about(2)]


def test_a_heartbeat_pays_until_its_reads_add_up_to_the_plain_price():
    bands = run(Schedule(MINUTE, repeats=2), heartbeat=55 * MINUTE)[0].chart.cheapest
    # Eight beats and the call's own read are 0.9x; nine come to just over 1x, with their questions.
    assert ends_and_kind(bands[-2]) == (HOUR, 9 * 55 * MINUTE, ScenarioKind.HEARTBEAT)


def test_what_a_provider_does_not_offer_is_neither_priced_nor_advised():
    body = {"model": "deepseek-flash", "messages": [{"role": "system", "content": MANUAL}, user("Where is it?")]}
    found, results = run(Schedule(400 * DAY, repeats=2), body, heartbeat=MINUTE * 600)
    assert (bool(results[ScenarioKind.LONG].unavailable), results[ScenarioKind.LONG].cost) == (True, None)
    assert not results[ScenarioKind.NONE].advisable
    assert "does not promise a hit" in advice(found)


def test_an_unknown_price_gives_hit_rates_and_no_advice():
    found, results = run(Schedule(MINUTE, repeats=10), {**BODY, "model": "claude-unheard-of"})
    assert (results[ScenarioKind.AS_IS].cost, found.recommended, found.chart) == (None, None, None)
    assert results[ScenarioKind.AS_IS].hit_rate == about(0.9)
    assert cells(found, results[ScenarioKind.LONG])[1] == "unknown"


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        (Schedule(0), "once a second"),
        (Schedule(60, burst=10, spacing=10), "a burst takes 1 min 30 s"),
        (Schedule(DAY, repeats=0), "at least one call"),
    ],
)
def test_a_pattern_that_cannot_be_is_refused(pattern, reason):
    with pytest.raises(WorkbenchError, match=reason):
        scheduled(layout_of(BODY), pattern)


def test_a_request_that_would_be_rejected_is_not_priced():
    with pytest.raises(WorkbenchError) as refusal:
        scheduled(layout_of(claude([text(MANUAL, marked=True)] * 5)), SCHEDULES["steady"])
    assert "refuse this request. There are 5 breakpoints" in str(worded(refusal.value))


def test_a_long_run_gives_figures_on_the_way_but_no_advice():
    early = []
    found, _ = run(Schedule(MINUTE, repeats=101), interim=early.append)
    assert [sentences.words(each.description) for each in early] == ["the first 100 of 101 calls, one every 1 min"]
    assert early[0].results[0].cost_ratio == about((1.25 + 99 * 0.1) / 100)
    assert (early[0].recommended, found.recommended.kind) == (None, ScenarioKind.AS_IS)


def test_progress_can_cancel():
    shares = []

    def progress(share):
        shares.append(share)
        if share >= 0.1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(SCHEDULES["nightly"], progress=progress)
    assert max(shares) == pytest.approx(0.1)
