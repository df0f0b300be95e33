import pytest

from workbench.core.errors import WorkbenchError
from workbench.core.figures import per_month, per_thousand, sentence


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (WorkbenchError("the URL has no host"), "The URL has no host."),
        ("api.example.com: no reply", "api.example.com: no reply."),
        ("max_tokens is missing", "max_tokens is missing."),
        ("Is it running?", "Is it running?"),
    ],
)
def test_a_message_becomes_a_sentence_and_names_keep_their_spelling(message, expected):
    assert sentence(message) == expected


@pytest.mark.parametrize(
    ("one_call", "expected"),
    [(0.000876, "≈$0.88"), (1.2404, "≈$1,240"), (0.099999, "≈$100"), (1e-7, "under $0.01"), (0, "$0")],
)
def test_money_is_in_cents_at_the_finest_and_never_rounds_to_nothing(one_call, expected):
    assert per_thousand(one_call) == f"{expected} per 1,000 calls"
    assert per_month(1000 * one_call) == f"{expected} a month"
