"""The git executable's location, and sharing violations on the config file."""

import os

import pytest

from gitmeter.core.errors import GitmeterError
from gitmeter.git import config


def test_git_in_working_directory_is_not_run(sandbox, repository):
    (repository / "git").write_text("#!/bin/sh\n: > executed\n")
    (repository / "git").chmod(0o755)
    search_path = os.pathsep.join([".", "", os.environ["PATH"]])
    assert sandbox.run_json("status", env={"PATH": search_path})["measured"]
    assert not (repository / "executed").exists()


@pytest.mark.parametrize("failure_count", [2, 1000])
def test_config_swap_is_retried_while_file_is_open(sandbox, monkeypatch, failure_count):
    directory = sandbox.create_repository("acme") / ".git"
    failures, replace_file = [PermissionError()] * failure_count, os.replace

    def replace_unless_open(source, destination):
        if failures:
            raise failures.pop()
        replace_file(source, destination)

    monkeypatch.setattr(config, "HAS_SHARING_VIOLATIONS", True)
    monkeypatch.setattr(os, "replace", replace_unless_open)
    if failure_count == 2:
        config.edit_config(str(directory), lambda _: {"a.b": ["c"]}, timeout_seconds=30)
        assert config.read_config(str(directory))["a.b"] == ["c"]
    else:
        with pytest.raises(GitmeterError, match="open in another program"):
            config.edit_config(str(directory), lambda _: {"a.b": ["c"]}, timeout_seconds=0.1)
    assert not (directory / "config.lock").exists()
