"""The signed form of consent intervals, and their reconciliation with the ledger's snapshot."""

import pytest

from gitmeter.consent.signed_intervals import reconcile_intervals, sign_interval, verify_intervals
from gitmeter.core.intervals import Interval

PRIVATE_KEY = bytes(range(32))
NOW_MS = 99


def sign_intervals(*intervals):
    return [sign_interval(PRIVATE_KEY, "location", interval) for interval in intervals]


def test_verification_skips_malformed_values_and_prefers_closed_interval():
    values = ["malformed", *sign_intervals(Interval(1, 5), Interval(1), Interval(9))]
    assert verify_intervals(PRIVATE_KEY, "location", values) == [Interval(1, 5), Interval(9)]


def test_signature_is_invalid_for_other_location():
    values = sign_intervals(Interval(1, 5), Interval(9))
    assert verify_intervals(PRIVATE_KEY, "other", values) == []


def test_signature_is_invalid_for_other_key():
    values = sign_intervals(Interval(1, 5), Interval(9))
    assert verify_intervals(bytes(32), "location", values) == []


def test_signature_is_invalid_for_other_bounds():
    (value,) = sign_intervals(Interval(1, 5))
    assert verify_intervals(PRIVATE_KEY, "location", [value.replace("1 5", "1 6")]) == []


@pytest.mark.parametrize(
    ("snapshot", "signed_intervals", "expected"),
    [
        pytest.param([Interval(1, 5)], [Interval(1)], [Interval(1, 5)], id="closed_in_snapshot"),
        pytest.param([Interval(1)], [Interval(1, 5)], [Interval(1, 5)], id="closed_in_config"),
        pytest.param([Interval(1, 5)], [Interval(1, 7)], [Interval(1, 5)], id="closed_in_both"),
        pytest.param([Interval(1)], [], [Interval(1, NOW_MS)], id="open_and_removed"),
        pytest.param([Interval(1, 5)], [], [Interval(1, 5)], id="closed_and_removed"),
        pytest.param([Interval(200)], [], [Interval(200, 200)], id="future_and_removed"),
        pytest.param(
            [Interval(1), Interval(9)],
            [Interval(5), Interval(9)],
            [Interval(1, NOW_MS), Interval(5), Interval(9)],
            id="removed_added_and_unchanged",
        ),
    ],
)
def test_reconciliation_keeps_earliest_known_end(snapshot, signed_intervals, expected):
    assert reconcile_intervals(snapshot, signed_intervals, NOW_MS) == expected
