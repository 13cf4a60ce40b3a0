"""Days, time zones and named periods."""

import pytest

from tests.support.datasets import append_login_usage
from tests.support.transcripts import parse_timestamp


@pytest.fixture
def new_york_calls(sandbox, repository):
    """Append calls at both edges of 2099-03-08, a 23-hour day in New York."""
    sandbox.run_git("config", "meter.timezone", "America/New_York")
    timestamps = {
        "day before": "2099-03-08T04:59:59.999Z",
        "first": "2099-03-08T05:00Z",
        "last": "2099-03-09T03:59Z",
        "day after": "2099-03-09T04:00Z",
    }
    for name, timestamp in timestamps.items():
        sandbox.append_call(repository, name, time_ms=parse_timestamp(timestamp))


def test_days_follow_the_time_zone_in_chronological_order(sandbox, new_york_calls):
    assert list(sandbox.get_calls_by("day").items()) == [
        ("2099-03-07", {"day before"}),
        ("2099-03-08", {"first", "last"}),
        ("2099-03-09", {"day after"}),
    ]


def test_weeks_follow_the_time_zone(sandbox, new_york_calls):
    assert sandbox.get_calls_by("week") == {
        "2099-W10": {"day before", "first", "last"},
        "2099-W11": {"day after"},
    }


def test_since_and_until_are_inclusive_days_in_the_time_zone(sandbox, new_york_calls):
    calls = sandbox.get_calls_by("month", "--since", "2099-03-08", "--until", "2099-03-08")
    assert calls == {"2099-03": {"first", "last"}}


def test_title_names_the_time_zone(sandbox, new_york_calls):
    assert "2099-03-08 (America/New_York)" in sandbox.run_cli("report", "--until", "2099-03-08")


def test_earliest_and_latest_dates_are_accepted(sandbox, new_york_calls):
    calls = sandbox.get_calls_by("agent", "--since", "0001-01-01", "--until", "9999-12-31")
    assert calls == {"main": {"day before", "first", "last", "day after"}}


def test_unknown_time_zone_is_named(sandbox, repository):
    sandbox.run_git("config", "meter.timezone", "Mars/Olympus")
    assert "Mars/Olympus" in sandbox.run_cli_expecting_error("report")


@pytest.mark.parametrize(
    ("name", "since", "until"),
    [
        ("today", "2099-01-07", "2099-01-07"),
        ("week", "2099-01-05", "2099-01-11"),
        ("month", "2099-01-01", "2099-01-31"),
        ("last-month", "2098-12-01", "2098-12-31"),
        ("30d", "2098-12-09", "2099-01-07"),
    ],
)
def test_named_period_is_relative_to_today(sandbox, repository, name, since, until):
    sandbox.set_clock(parse_timestamp("2099-01-07T12:00Z"))
    period = sandbox.run_json("report", "--period", name)["period"]
    assert (period["since"], period["until"], period["unmeasured"]) == (since, until, [])


def test_report_notes_a_period_that_starts_before_consent(sandbox, repository):
    append_login_usage(sandbox, repository)
    assert "not measured" not in sandbox.run_cli("report")
    assert "not measured" in sandbox.run_cli("report", "--period", "30d")


def test_report_lists_the_gap_between_consent_intervals(sandbox, repository):
    append_login_usage(sandbox, repository)
    sandbox.run_cli("off")
    sandbox.advance_clock(3600)
    sandbox.run_cli("on")
    (gap,) = sandbox.run_json("report")["period"]["unmeasured"]
    assert 3_600_000 <= parse_timestamp(gap["until"]) - parse_timestamp(gap["since"]) < 3_660_000
