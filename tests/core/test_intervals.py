import pytest

from gitmeter.core.intervals import Interval, find_covering_interval

CLOSED = Interval(10, 20)
OPEN = Interval(30)


@pytest.mark.parametrize(
    ("time_ms", "expected"), [(9, None), (10, CLOSED), (19, CLOSED), (20, None), (30, OPEN)]
)
def test_interval_covers_its_start_and_not_its_end(time_ms, expected):
    assert find_covering_interval([CLOSED, OPEN], time_ms) == expected
