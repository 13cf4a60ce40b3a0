"""Which values a write of consent intervals replaces, and which it keeps."""

import pytest

from gitmeter.consent.config_intervals import delete_open_intervals, write_intervals
from gitmeter.consent.signed_intervals import get_interval_key, sign_interval
from gitmeter.core.intervals import Interval

OWN_KEY, OTHER_KEY = bytes(32), bytes([1] * 32)
LOCATION_ID = "location"
CONFIG_KEY = get_interval_key(LOCATION_ID)
OWN_CLOSED = sign_interval(OWN_KEY, LOCATION_ID, Interval(1, 2))
OWN_OPEN = sign_interval(OWN_KEY, LOCATION_ID, Interval(3))
OTHER_OPEN = sign_interval(OTHER_KEY, LOCATION_ID, Interval(4))
MALFORMED = "malformed"


@pytest.fixture
def git_directory(sandbox):
    path = sandbox.create_repository("acme", commit=False) / ".git"
    for value in (OWN_CLOSED, OWN_OPEN, OTHER_OPEN, MALFORMED):
        sandbox.run_git("config", "--add", CONFIG_KEY, value, cwd=path)
    return str(path)


def read_values(sandbox, git_directory):
    return set(sandbox.run_git("config", "--get-all", CONFIG_KEY, cwd=git_directory).splitlines())


def test_write_replaces_every_value_of_the_own_key(sandbox, git_directory):
    write_intervals(OWN_KEY, git_directory, {LOCATION_ID: [Interval(5)]})
    new_value = sign_interval(OWN_KEY, LOCATION_ID, Interval(5))
    assert read_values(sandbox, git_directory) == {OTHER_OPEN, MALFORMED, new_value}


@pytest.mark.parametrize(
    ("snapshot", "expected_open_values"), [([Interval(1, 2), Interval(3)], [OTHER_OPEN]), ([], [])]
)
def test_deletion_keeps_closed_intervals_and_those_known_to_be_anothers(
    sandbox, git_directory, snapshot, expected_open_values
):
    delete_open_intervals(git_directory, LOCATION_ID, snapshot)
    assert read_values(sandbox, git_directory) == {OWN_CLOSED, MALFORMED, *expected_open_values}
