import pytest

from workbench.core.durations import parse_duration
from workbench.core.errors import WorkbenchError


@pytest.mark.parametrize(
    ("typed", "seconds"),
    [
        ("90s", 90),
        ("4.5 min", 270),
        ("4,5\u00a0Minutes", 270),
        (" 1h30m ", 5400),
        ("1 h 5 min", 3900),
        ("2 days", 172800),
    ],
)
def test_a_length_of_time_as_people_type_it(typed, seconds):
    assert parse_duration(typed) == seconds


@pytest.mark.parametrize("typed", ["", "20", "-5m", "5ms", "1,000s", "1h30", "1:30", "m", "1 month", "99999d", "1e3s"])
def test_what_could_mean_two_things_or_none_is_refused(typed):
    with pytest.raises(WorkbenchError):
        parse_duration(typed)
