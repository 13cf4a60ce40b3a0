"""Helpers for tests of consent, which copy clones and inspect their config."""

import os
import shutil
import subprocess
from typing import NamedTuple

DISTRUSTING_GIT = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}  # as an `env`: fails `safe.directory`


class IntervalSetting(NamedTuple):
    key: str
    start: str
    end: str
    signature: str


def read_interval_setting(sandbox):
    """Return the only consent interval in the config of the current clone."""
    return IntervalSetting(*sandbox.run_git("config", "--get-regexp", "interval").split())


def get_unmeasured_cause(sandbox, path, **options):
    """Assert that `path` is not measured, and return the cause that `status` gives."""
    status = sandbox.run_json("status", cwd=path, **options)
    assert status["measured"] is False
    return status["cause"]


def copy_clone(source, destination):
    subprocess.run(["cp", "-a", source, destination], check=True)
    return destination


def delete_clone(sandbox, path):
    """Delete `path`, which may be the current directory."""
    os.chdir(sandbox.root)
    shutil.rmtree(path)


def create_second_clone(sandbox, repository):
    """Clone `repository` without an origin, so that both are identified by their root commit."""
    path = sandbox.root / "second"
    sandbox.run_git("clone", repository, path)
    sandbox.run_git("remote", "remove", "origin", cwd=path)
    return path


def add_submodule(sandbox, repository):
    sandbox.run_git("submodule", "add", sandbox.create_repository("library"), "lib", cwd=repository)
    return repository / "lib"


def add_worktree(sandbox, repository, name="linked"):
    path = sandbox.root / name
    sandbox.run_git("worktree", "add", path, cwd=repository)
    return path
