import pytest

from gitmeter.consent.ownership import DirectoryOwner, select_owner

OWNERS = [
    DirectoryOwner("a", ""),
    DirectoryOwner("b", "", start_ms=10, end_ms=20),
    DirectoryOwner("c", "", start_ms=15, end_ms=16),
]


@pytest.mark.parametrize(
    ("time_ms", "expected"), [(9, "a"), (10, "b"), (15, "c"), (16, "b"), (19, "b"), (20, "a")]
)
def test_last_owner_that_covers_time_is_selected(time_ms, expected):
    assert select_owner(OWNERS, time_ms).location_id == expected
