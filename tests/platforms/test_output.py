"""Pipes, the pager, and the platform's time functions."""

import shlex
import subprocess
import sys

import pytest

from tests.platforms.processes import find_executable


@pytest.mark.parametrize(
    "bound", ["--until=9999-12-31", "--since=0001-01-01", "--since=1970-01-01"]
)
def test_period_can_reach_the_limits_of_the_calendar(sandbox, repository, monkeypatch, bound):
    monkeypatch.delenv("TZ")
    sandbox.append_call(repository)
    assert sandbox.run_json("report", bound, "--by", "day")["totals"]["calls"] == 1


def test_time_zone_has_a_name(sandbox, repository, monkeypatch):
    monkeypatch.delenv("TZ")
    zone_name = sandbox.run_json("report")["period"]["timezone"]
    assert zone_name and "\\" not in zone_name and "localtime" not in zone_name
    sandbox.run_git("config", "meter.timezone", "Asia/Tokyo")
    assert sandbox.run_json("report")["period"]["timezone"] == "Asia/Tokyo"


def test_pager_command_has_the_quoting_of_gits_shell(sandbox, repository, monkeypatch):
    sandbox.run_cli("task", "login")
    sandbox.append_call(repository, branch="feat")
    sandbox.run_git("config", "core.pager", f"'cat' >{shlex.quote('paged report')}")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert sandbox.run_cli("log") == ""
    assert b"login" in (repository / "paged report").read_bytes()


@pytest.mark.processes
def test_closed_pipe_ends_the_command_without_a_message(sandbox, repository):
    sandbox.append_call(repository)
    sandbox.run_cli("ingest")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([find_executable(), "log", "--json"], **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)
