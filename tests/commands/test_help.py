"""The help of each command."""

import pytest

from gitmeter.cli.app import list_command_names

pytestmark = pytest.mark.parametrize("command", list_command_names())


def test_main_help_lists_command(sandbox, command):
    assert f"  {command} " in sandbox.run_cli("-h")


def test_command_help_has_examples(sandbox, command):
    assert f"Examples:\n    git meter {command}" in sandbox.run_cli(command, "-h")


def test_help_command_equals_help_option(sandbox, command):
    assert sandbox.run_cli("help", command) == sandbox.run_cli(command, "--help")
