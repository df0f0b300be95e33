import pytest

from workbench.core.durations import is_short_log
from workbench.core.figures import call_cost


@pytest.mark.parametrize(
    ("amount", "written"),
    [
        (None, "unknown"),
        (0, "$0"),
        (0.000001, "under 0.001¢"),
        (0.000876, "0.088¢"),
        (0.0034, "0.34¢"),
        (0.0243, "2.4¢"),
        (0.34, "34¢"),
        (0.999, "$1.00"),
    ],
)
def test_one_call_is_priced_in_cents(amount, written):
    assert call_cost(amount) == written


def test_a_log_of_nearly_a_day_is_not_short():
    assert [is_short_log(hours and hours * 3600) for hours in (None, 8, 23.8)] == [False, True, False]
