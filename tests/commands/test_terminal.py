"""The pager, colour and progress, which depend on a terminal."""

import itertools
import os
import pty

import pytest

from gitmeter.cli import progress, terminal
from tests.support.datasets import append_login_usage

BOLD = "\x1b[1m"
PAGER_ENVIRONMENT = {"GIT_PAGER": "sed s/^/paged:/"}


@pytest.fixture(autouse=True)
def login_usage(sandbox, repository):
    append_login_usage(sandbox, repository)


def run_report_on_terminal(sandbox, **environment):
    """Return what `report` writes to a pseudo-terminal, with a pager that prefixes each line."""
    primary_descriptor, secondary_descriptor = pty.openpty()
    environment = os.environ | {"TERM": "xterm"} | PAGER_ENVIRONMENT | environment
    process = sandbox.spawn_cli("report", stdout=secondary_descriptor, env=environment)
    _, stderr = process.communicate()
    assert stderr == ""
    os.close(secondary_descriptor)
    with open(primary_descriptor, "rb", buffering=0) as primary:
        return primary.read(65536).decode()


def test_terminal_output_has_colour_and_uses_gits_pager(sandbox):
    assert f"paged:{BOLD}Task" in run_report_on_terminal(sandbox)


def test_pager_that_quits_ends_endless_output(monkeypatch, capfd):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("GIT_PAGER", "head -n 2")
    capfd.readouterr()
    terminal.print_with_pager((f"{number}\n" for number in itertools.count()), {})
    assert capfd.readouterr().out == "0\n1\n"


def test_no_color_variable_disables_colour(sandbox):
    assert "paged:Task" in run_report_on_terminal(sandbox, NO_COLOR="1")


def test_git_config_disables_colour_and_the_pager(sandbox):
    sandbox.run_git("config", "color.ui", "never")
    sandbox.run_git("config", "pager.meter", "false")
    assert "\nTask" in run_report_on_terminal(sandbox)


def test_color_meter_always_overrides_color_ui_without_a_terminal(sandbox):
    sandbox.run_git("config", "color.ui", "never")
    sandbox.run_git("config", "color.meter", "always")
    assert BOLD in sandbox.run_cli("report")


def test_progress_is_shown_only_on_a_terminal(sandbox, monkeypatch):
    monkeypatch.setattr(progress, "INITIAL_DELAY_SECONDS", 0)
    assert sandbox.run_cli_unchecked("scan", sandbox.claude_directory).stderr == ""
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    result = sandbox.run_cli_unchecked("scan", sandbox.claude_directory, env={"TERM": "xterm"})
    assert "Reading" in result.stderr
