from datetime import UTC, datetime, timedelta

import pytest

from tests.builders import ESTIMATOR, MARK, assistant, claude, layout_of, outline_of, prompt_of, text, user, words
from workbench.core.call import Call
from workbench.core.errors import WorkbenchError
from workbench.core.usage import Usage
from workbench.layout.convert import convert
from workbench.report import sentences
from workbench.report.whatif import advice, cells, headings
from workbench.traffic import LogEntry, replay_log
from workbench.whatif.calls import from_log
from workbench.whatif.comparison import compare_scenarios
from workbench.whatif.scenarios import ScenarioKind

START = datetime(2026, 12, 1, tzinfo=UTC)
MANUAL = words(10_000)
IMAGE = {"type": "image", "source": {"type": "url", "url": "https://example.com/shelf.png"}}


def call(minute, body, **facts):
    return Call(outline_of(body).request, time=START + timedelta(minutes=minute), **facts)


def question(number, system=MANUAL, **extra):
    return claude([text(system, marked=True)], [user(f"Where is order {number}?")], **extra)


def agent(steps, task="Tidy the shop.", result=lambda step: words(3000, step)):
    messages = [user(task)]
    for step in range(steps):
        call_id = f"{task[:4]}{step}"
        messages += [
            assistant({"type": "tool_use", "id": call_id, "name": "look", "input": {}}),
            user({"type": "tool_result", "tool_use_id": call_id, "content": result(step)}),
        ]
    return claude(words(1500), messages, cache_control=MARK)


def run(calls, **options):
    found = compare_scenarios(
        from_log(ESTIMATOR, replay_log(ESTIMATOR, [LogEntry(each) for each in calls]).reports()), **options
    )
    return found, {each.kind: each for each in found.results}


def test_a_log_out_of_order_gives_the_closed_forms():
    found, results = run([call(20 * number, question(number)) for number in (3, 0, 4, 2, 1)])
    assert results[ScenarioKind.AS_IS].cost_ratio == pytest.approx(1.25, abs=0.005)
    assert results[ScenarioKind.LONG].cost_ratio == pytest.approx((2 + 4 * 0.1) / 5, abs=0.005)
    assert found.recommended.kind is ScenarioKind.LONG


def test_scopes_share_nothing():
    _, results = run([call(number, question(number), scope=str(number)) for number in range(3)])
    assert results[ScenarioKind.LONG].hit_rate == 0


def test_measured_sizes_and_replies_give_the_logs_own_bill():
    cold, warm = Usage(20_010, 0, 20_000, 100), Usage(20_010, 20_000, 0, 100)
    found, results = run([call(0, question(0), observed=cold), call(1, question(1), observed=warm)])
    bill = (20_000 * (3.75 + 0.30) + 20 * 3 + 200 * 15) / 1e6
    assert results[ScenarioKind.AS_IS].cost == pytest.approx(bill, rel=0.005)
    assert found.billed == pytest.approx(bill)
    assert "real usage" not in advice(found)


def test_a_bill_that_the_replay_does_not_match_is_in_the_advice():
    found, _ = run([call(number, question(number), observed=Usage(20_010, 0, 20_000, 100)) for number in range(2)])
    assert "real usage cost $0.15:" in advice(found)


def test_calls_that_show_no_pace_are_priced_by_the_thousand():
    found, results = run([call(0, question(0)) for _ in range(2)])
    row = dict(zip(headings(found), cells(found, as_is := results[ScenarioKind.AS_IS]), strict=True))
    assert row["1,000 calls"] == f"≈${500 * as_is.cost:.2f}"


def test_a_heartbeat_in_a_log_gives_up_after_the_cost_of_one_write():
    _, results = run([call(0, question(0)), call(10, question(1)), call(600, question(2))], heartbeat=240)
    # 1.25x less 0.1x is spent by the twelfth read, both in the long gap and after the last call.
    assert results[ScenarioKind.HEARTBEAT].beats == 2 + 12 + 12
    assert results[ScenarioKind.HEARTBEAT].hit_rate == pytest.approx(1 / 3, abs=0.005)


def test_each_interleaved_conversation_has_its_own_heartbeat():
    def conversation(lane):
        bodies = [
            agent(steps, ("Tidy the shop.", "Order more flour.")[lane], lambda step: words(3000, 10 * lane + step))
            for steps in (1, 2, 3)
        ]
        return [call(20 * position + lane, body) for position, body in enumerate(bodies)]

    calls = conversation(0) + conversation(1)
    _, results = run(calls)
    assert (
        results[ScenarioKind.HEARTBEAT].hit_rate
        == results[ScenarioKind.LONG].hit_rate
        > 0.5
        > results[ScenarioKind.AS_IS].hit_rate
    )


def test_pruning_starts_at_the_expiry_and_then_stays_put():
    times = {5: 0, 6: 1, 7: 30, 8: 31}
    found, results = run([call(minute, agent(steps)) for steps, minute in times.items()])

    def trimmed(step):
        whole = words(3000, step)
        return f"{whole[:1500]}\n…\n{whole[-1500:]}" if step < 7 - 3 else whole

    saved = prompt_of(agent(7)).tokens - prompt_of(agent(7, result=trimmed)).tokens
    # Not written at the expiry, and not read by the call after it.
    assert results[ScenarioKind.AS_IS].cost - results[ScenarioKind.PRUNED].cost == pytest.approx(
        saved * (3.75 + 0.30) / 1e6
    )
    assert found.recommended.kind is not ScenarioKind.PRUNED


def test_nothing_is_pruned_while_the_cache_is_warm():
    assert run([call(steps, agent(steps)) for steps in (5, 6, 7)])[1][ScenarioKind.PRUNED].unavailable


@pytest.mark.parametrize(
    ("provider", "model"),
    [
        ("anthropic", "claude-sonnet-4-6"),
        ("openai", "gpt-5.6-sol"),
        ("deepseek", "deepseek-flash"),
        ("gemini", "gemini-3.8-flash"),
        ("bedrock", "anthropic.claude-sonnet-4-6"),
    ],
)
def test_results_are_pruned_in_every_dialect(provider, model):
    requests = [convert(ESTIMATOR, layout_of(agent(steps)), provider, model).layout.request for steps in (6, 7)]
    _, results = run([Call(each, time=START + timedelta(days=9 * n)) for n, each in enumerate(requests)])
    assert results[ScenarioKind.PRUNED].cost < 0.85 * results[ScenarioKind.AS_IS].cost


def test_old_images_are_pruned():
    def screenshots(steps):
        return agent(steps, result=lambda step: [text(f"Shelf {step}"), IMAGE])

    _, results = run([call(0, screenshots(7)), call(30, screenshots(8))])
    assert results[ScenarioKind.PRUNED].cost < 0.85 * results[ScenarioKind.AS_IS].cost


def test_what_cannot_be_replayed_is_counted_and_left_out():
    calls = [
        call(0, question(0)),
        call(1, question(1), status=529),
        Call(observed=Usage(10, 0, 0), model="claude-sonnet-4-6"),
        call(2, question(2, model="claude-unheard-of")),
    ]
    found, results = run(calls)
    assert sentences.words(found.description) == "1 call of the log"
    assert [note.split(" ")[2] for note in map(sentences.words, found.notes) if note.startswith("Left out")] == [
        "2",
        "1",
    ]
    assert results[ScenarioKind.AS_IS].cost is not None


def test_a_log_of_usage_alone_says_why_not():
    with pytest.raises(WorkbenchError, match="no whole request"):
        run([Call(observed=Usage(10, 0, 0), model="claude-sonnet-4-6")])


def test_a_cache_that_was_warm_before_the_log_stays_warm():
    found, results = run([call(0, question(0), observed=Usage(20_010, 20_000, 0, 100))])
    assert results[ScenarioKind.AS_IS].cost == pytest.approx((20_000 * 0.30 + 10 * 3 + 100 * 15) / 1e6, rel=0.005)
    assert results[ScenarioKind.NONE].cost == pytest.approx((20_010 * 3 + 100 * 15) / 1e6)
    assert found.recommended.kind is ScenarioKind.AS_IS
    assert found.chart.curves[1].cost_at(3000) == pytest.approx(20_000 * 3.75 / 1e6, rel=0.005)


@pytest.mark.parametrize("tool", ["web_search", "a_tool_with_no_known_fee"])
def test_the_fees_of_tools_are_in_neither_the_replay_nor_the_bill(tool):
    found, _ = run([call(0, question(0), observed=Usage(20_010, 0, 20_000, 100, tool_uses={tool: 5}))])
    assert found.billed == pytest.approx((20_000 * 3.75 + 10 * 3 + 100 * 15) / 1e6)
    assert "real usage" not in advice(found)


def test_reads_that_the_long_retention_earned_are_not_given_to_the_short():
    body = claude([{"type": "text", "text": MANUAL, "cache_control": MARK | {"ttl": "1h"}}], [user("Hello")])
    usages = Usage(20_010, 0, 20_000, 1), Usage(20_010, 20_000, 0, 1)
    _, results = run([call(20 * number, body, observed=usage) for number, usage in enumerate(usages)])
    assert (round(results[ScenarioKind.AS_IS].hit_rate, 2), results[ScenarioKind.SHORT].hit_rate) == (0.5, 0)


def test_a_replay_is_billed_as_the_model_that_answered():
    asked = call(0, question(0), observed=Usage(20_010, 0, 20_000, 0), model="claude-haiku-4-5")
    found, _ = run([asked], models=[("anthropic", "claude-opus-4-6")])
    as_is, *_, opus = found.results
    assert as_is.cost == pytest.approx(20_000 * 1.25 / 1e6, rel=0.005)
    assert opus.cost == pytest.approx(5 * as_is.cost, rel=0.005)


def test_history_that_the_server_holds_is_in_the_cost():
    body = {"model": "gpt-5.4", "input": "And then?", "previous_response_id": "resp_1"}
    _, results = run([call(0, body, observed=Usage(10_000, 8_000, None, 0))])
    assert results[ScenarioKind.AS_IS].cost == pytest.approx((2_000 * 2.5 + 8_000 * 0.25) / 1e6)


def test_optimised_is_the_repair_of_what_the_calls_show_to_change():
    names = ["Ada Park", "Jon Weiss", "Mina Cole", "Raj Nair", "Sven Berg", "Lea Silva"]
    prompts = [f"# Customer\n{names[number % 6]}\n\n# Manual\n{MANUAL}" for number in range(18)]
    found, results = run([call(number, question(number, prompt)) for number, prompt in enumerate(prompts)])
    assert found.recommended.kind is ScenarioKind.OPTIMISED
    assert results[ScenarioKind.OPTIMISED].cost_ratio == pytest.approx((1.25 + 17 * 0.1) / 18, abs=0.01)
    assert found.per_month(found.results[0].cost) == pytest.approx(found.results[0].cost / 18 * 1440 * 30)
    assert any("extrapolated from 17 min" in sentences.words(each) for each in found.notes)


def test_a_repair_that_pays_only_with_the_long_retention_is_found():
    prompts = [f"# Ticket\n{words(30, number)}\n\n# Manual\n{MANUAL}" for number in range(12)]
    found, _ = run([call(20 * number, claude(prompt)) for number, prompt in enumerate(prompts)])
    assert found.recommended.kind is ScenarioKind.OPTIMISED_LONG
