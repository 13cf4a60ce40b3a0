"""Repeated filters, HEAD, the letter case of tickets, times of day and months."""

import os
from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmeter.reports import periods
from tests.support.transcripts import SESSION_1, SESSION_2, SESSION_3, parse_timestamp

WINDOWS_MAX_SECONDS = 32_536_850_399


def get_calls(sandbox, *args):
    return sandbox.calls.decode_names(sandbox.run_json("report", *args)["totals"])


@pytest.fixture
def ticket_calls(sandbox, repository):
    for name, session, ticket in [
        ("a", SESSION_1, "abc-1"),
        ("b", SESSION_2, "ABC-1"),
        ("c", SESSION_3, "ABC-2"),
    ]:
        sandbox.append_call(repository, name, session=session, branch=name)
        sandbox.run_cli("task", name, "--ticket", ticket, "--session", session)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--task a --task c", {"a", "c"}),
        ("--session 11 --session 33", {"a", "c"}),
        ("--branch a --branch b --task b --task c", {"b"}),
        ("--ticket Abc-1", {"a", "b"}),
        ("--ticket abc-2 --ticket nope", {"c"}),
        ("--client codex --client claude-code", {"a", "b", "c"}),
    ],
)
def test_repeated_filter_means_any_value(sandbox, ticket_calls, arguments, expected):
    assert get_calls(sandbox, *arguments.split()) == expected


def test_tickets_group_without_regard_to_case(sandbox, ticket_calls):
    assert sandbox.get_calls_by("ticket") == {"ABC-1": {"a", "b"}, "ABC-2": {"c"}}
    assert len(sandbox.run_json("tools", "--by", "ticket")["rows"]) == 2


def test_head_is_the_current_branch(sandbox, ticket_calls):
    sandbox.run_git("switch", "-c", "b")
    assert get_calls(sandbox, "--branch", "HEAD", "--branch", "c") == {"b", "c"}
    sandbox.run_git("switch", "--detach")
    assert "detached" in sandbox.run_cli_expecting_error("log", "--branch", "HEAD")


@pytest.mark.parametrize(
    "arguments",
    [
        "--since 2099-01-01 --since 2099-01-02",
        "--since 2099-01-19T25:00",
        "--since 2099-01-19T14:00 --until 2099-01-19T14:00",
        "--period 2099-13",
        "--agent main --agent nope",
        "--task=",
    ],
)
def test_invalid_filter_is_a_usage_error_that_names_the_option(sandbox, repository, arguments):
    error = sandbox.run_cli_expecting_error("report", *arguments.split(), exit_code=2)
    assert arguments.split()[0].rstrip("=") in error


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--since", "2099-01-31T14:00"], {"14:00", "february"}),
        (["--until", "2099-01-31 14:00"], {"13:59"}),
        (["--since", "2099-01-31T13:00Z", "--until", "2099-01-31"], {"14:00"}),
        (["--since", "13:59:59", "--until", "14:00:01"], {"13:59", "14:00"}),
        (["--period", "2099-01"], {"13:59", "14:00"}),
        (["--period", "9999-12"], set()),
    ],
)
def test_period_takes_local_times_and_months(sandbox, repository, arguments, expected):
    sandbox.run_git("config", "meter.timezone", "Europe/Berlin")
    for name, time in [("13:59", "12:59:59.999"), ("14:00", "13:00"), ("february", "23:00")]:
        sandbox.append_call(repository, name, time_ms=parse_timestamp(f"2099-01-31T{time}Z"))
    sandbox.set_clock(parse_timestamp("2099-01-31T18:00Z"))
    assert get_calls(sandbox, *arguments) == expected


@pytest.mark.parametrize("arguments", ["--since=2099-01-31T14:00", "--commits=HEAD", "--by=commit"])
def test_team_report_rejects_what_statements_lack(sandbox, repository, arguments):
    assert "Statements hold" in sandbox.run_cli_expecting_error("report", "--team", arguments)


class WindowsDatetime(datetime):
    """Fails outside the range that the C library of Windows converts."""

    @classmethod
    def fromtimestamp(cls, seconds, tz=None):
        if not 86_400 <= seconds <= WINDOWS_MAX_SECONDS:
            raise OSError(22, "Invalid argument")
        return super().fromtimestamp(seconds, tz)

    def timestamp(self):
        self.fromtimestamp(seconds := super().timestamp())
        return seconds


def test_any_day_converts_within_the_range_of_windows(monkeypatch):
    monkeypatch.setattr(periods, "datetime", WindowsDatetime)

    @given(st.dates(), st.sampled_from([None, "Pacific/Kiritimati", "America/New_York"]))
    def check_day(day, zone_name):
        calendar = periods.Calendar(zone_name)
        period = calendar.parse_period(day.isoformat(), "9999-12-31")
        if date(1970, 1, 5) <= day <= date(9999, 12, 27) and day != date(1994, 12, 31):
            assert calendar.format_time(period.start_ms) == f"{day} 00:00"
        assert calendar.get_day(period.end_ms).year == 9999

    check_day()


def test_zone_name_is_not_a_path_without_etc_localtime(monkeypatch):
    monkeypatch.delenv("TZ")
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "realpath", lambda _: "C:\\etc\\localtime")
        assert periods.Calendar().zone_name == "UTC"
