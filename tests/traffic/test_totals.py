import pytest

from tests.traffic_logs import at, body, claude_usage, incident, line, size, surveyed
from workbench.report import sentences
from workbench.report import traffic as tables

SONNET = "claude-sonnet-4-6"


def reply(read, write, model=SONNET, **extra):
    return {"response": {"model": model, "usage": claude_usage(read, write, plain=1000, output=100)}, **extra}


def test_totals_by_hand(tmp_path):
    totals = surveyed(tmp_path, [reply(0, 9000, first_token=2), reply(9000, 0, first_token=0.5)]).totals
    paid = 2000 * 3 + 9000 * 3.75 + 9000 * 0.3
    assert totals.usage.as_json() == {"input": 20000, "read": 9000, "write": 9000, "output": 200}
    assert totals.hit_rate == 0.45
    assert totals.cost == pytest.approx((paid + 200 * 15) / 1e6)
    assert totals.cost_ratio == pytest.approx(paid / (20000 * 3))
    assert totals.first_token == 1.25


def test_an_unknown_price_is_not_zero(tmp_path):
    survey = surveyed(tmp_path, [reply(0, 9000), reply(0, 9000, model="house-model")])
    assert (survey.totals.cost, survey.totals.cost_ratio, survey.totals.unpriced) == (None, None, 1)
    assert tables.cost_text(survey.totals).startswith("over $")
    assert survey.models[SONNET].cost > 0
    assert "No price is known for: house-model." in tuple(map(sentences.words, survey.notes))


def test_a_call_that_does_not_report_its_reads_is_not_a_miss(tmp_path):
    silent = {"usage": {"prompt_tokens": 5000, "completion_tokens": 1}}
    assert surveyed(tmp_path, [silent, reply(9000, 0)]).totals.hit_rate == 0.9
    totals = surveyed(tmp_path, [silent]).totals
    assert (totals.usage.read, totals.usage.write, totals.hit_rate) == (None, None, None)


def test_usage_alone_gives_no_cause_and_no_loss(tmp_path):
    survey = surveyed(tmp_path, [reply(read, 9000 - read) for read in (0, 9000, 9000, 9000, 0, 0)])
    assert all(report.diagnosis is None and report.predicted is None for report in survey.reports)
    assert survey.totals.lost is None
    assert tables.headline(survey) == "The hit rate fell from 68% to 0% at call 5."


def test_predictions_never_add_to_measurements(tmp_path):
    mixed = surveyed(tmp_path, [line(body("a", 0), 0, 0, 4000), line(body("a", 1), 1)]).totals
    assert (mixed.calls, mixed.counted, mixed.usage.input, mixed.estimated) == (2, 1, 4003, False)
    predicted = surveyed(tmp_path, [line(body("a", 0)), line(body("a", 1))]).totals
    assert predicted.estimated
    assert tables.cost_text(predicted).startswith("≈$")


def test_days_and_before_against_after(tmp_path):
    survey = surveyed(tmp_path, [reply(0, 9000, time=at(86400 * 2)), reply(9000, 0, time=at(0))])
    assert [totals.hit_rate for totals in survey.days.values()] == [0.9, 0]
    assert [totals.hit_rate for totals in survey.around(0)] == [0.9, 0]


def test_a_healthy_log_has_no_fall(tmp_path):
    survey = surveyed(tmp_path, [each for each, *_ in incident()[:7]])
    assert survey.fall is None
    assert tables.headline(survey) == "No call missed the cache."


def test_a_call_is_billed_as_the_model_that_answered(tmp_path):
    asked = {"request": body("a", 0), **reply(0, 0, model="claude-haiku-4-5")}
    assert surveyed(tmp_path, [asked]).totals.cost == pytest.approx((1000 * 1 + 100 * 5) / 1e6)


def test_one_late_miss_is_no_fall_and_the_headline_names_the_cause(tmp_path):
    steady = [line(body("a", turn), turn, turn and size(turn - 1), size(turn)) for turn in range(6)]
    survey = surveyed(tmp_path, [*steady, line(body("a", 6), 1205, 0, size(6))])
    assert tables.headline(survey).startswith("The cache had expired. 1 of ")
    assert tables.explanation(survey.reports[6]) == "It came 20 min after call 6, and the cache lasts 5 min."
    lasting = surveyed(tmp_path, [each for each, *_ in incident()])
    assert "at call 13. A time, date or id differs in the system prompt." in tables.headline(lasting)


def test_a_cost_without_its_replies_says_so(tmp_path):
    survey = surveyed(tmp_path, [{"model": SONNET, "observed": {"input": 1000, "read": 0}}])
    assert "Not in the cost: the replies to 1 call whose usage has no output count." in tuple(
        map(sentences.words, survey.notes)
    )


def test_usage_without_an_input_count_is_not_blamed_on_the_price(tmp_path):
    notes = " ".join(
        tuple(
            map(sentences.words, surveyed(tmp_path, [{"model": SONNET, "observed": {"input": "n/a", "read": 5}}]).notes)
        )
    )
    assert "no input count" in notes
    assert "price" not in notes


def test_a_run_total_counts_as_its_calls_in_the_notes(tmp_path):
    run = {"api": {"totalRequests": 2}, "tokens": {"prompt": 900, "cached": 0, "candidates": 1}}
    survey = surveyed(tmp_path, [{"stats": {"models": {"gemini-2.5-pro": run}}}])
    assert tuple(map(sentences.words, survey.notes)) == (
        "No cause can be given for 2 calls whose request is not in the log.",
    )
