import pytest

from gitmeter.core.timestamps import DAY_MS, floor_to_utc_day
from tests.support.teams import TeamMember, create_remote


@pytest.fixture
def remote(sandbox):
    return create_remote(sandbox)


@pytest.fixture
def lead(sandbox, remote):
    """A team member with no calls."""
    return TeamMember(sandbox, remote, "lead", "Lead")


@pytest.fixture
def developer(sandbox, remote):
    """A team member with one call, named `developer`."""
    member = TeamMember(sandbox, remote, "developer", "Dév")
    member.append_call("developer")
    return member


@pytest.fixture
def reader(sandbox, remote):
    """A lead who has never run `on`."""
    return TeamMember(sandbox, remote, "reader", is_measured=False)


@pytest.fixture(autouse=True)
def set_clock_to_noon(sandbox, request):
    """Start at the next noon in UTC, so that no test meets a midnight by chance."""
    if request.node.get_closest_marker("processes"):  # which have the system's clock
        return
    sandbox.set_clock(floor_to_utc_day(sandbox.get_time_ms()) + DAY_MS + DAY_MS // 2)
