"""Rounding that keeps the sum."""

import pytest

from gitmeter.core.rounding import allocate_by_largest_remainder, round_preserving_sum


@pytest.mark.parametrize(
    ("total", "weights", "expected_parts"),
    [(10, [1, 2], [3, 7]), (2, [1, 1, 1], [1, 1, 0]), (5, [0, 3], [0, 5]), (0, [0, 0], [0, 0])],
)
def test_largest_remainders_are_rounded_up(total, weights, expected_parts):
    assert allocate_by_largest_remainder(total, weights) == expected_parts


@pytest.mark.parametrize(
    ("values", "expected_counts"),
    [([12, 22], [1, 2]), ([12, 23], [1, 3]), ([29, 14, 8], [3, 1, 1]), ([], [])],
)
def test_sum_is_rounded_half_up(values, expected_counts):
    assert round_preserving_sum(values, 10) == expected_counts
