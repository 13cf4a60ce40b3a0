"""Repositories without commits, and in the formats that libgit2 cannot open."""

import os
import subprocess

import pytest


def get_git_version():
    version = subprocess.getoutput("git version").split()[2]
    return tuple(map(int, version.split(".")[:2]))


def test_declaration_survives_first_commit_and_new_origin(sandbox):
    os.chdir(path := sandbox.create_repository("fresh", "-b", "start", commit=False))
    sandbox.run_cli("on")
    sandbox.append_call(path, "before_commit", branch="start")
    sandbox.run_cli("task", "setup")
    sandbox.advance_clock()
    sandbox.run_git("commit", "--allow-empty", "-m", "first")
    assert sandbox.get_calls_by("task") == {"setup": {"before_commit"}}
    sandbox.run_git("remote", "add", "origin", "git@example.invalid:acme/app.git")
    sandbox.append_call(path, "after_origin", branch="start")
    all_calls = {"before_commit", "after_origin"}
    assert sandbox.get_calls_by("task") == {"setup": all_calls}
    assert sandbox.get_calls_by("repository") == {"example.invalid/acme/app": all_calls}


@pytest.mark.parametrize("init_option", ["--object-format=sha256", "--ref-format=reftable"])
def test_renames_reflogs_and_sharing_work_in_format(sandbox, init_option):
    if "reftable" in init_option and get_git_version() < (2, 45):
        pytest.skip("reftable needs git 2.45")
    os.chdir(path := sandbox.create_repository("acme", init_option))
    sandbox.run_cli("on")
    sandbox.run_git("switch", "-c", "old")
    sandbox.advance_clock()
    sandbox.append_call(path, "before_rename", branch="old")
    sandbox.run_cli("task", "login")
    sandbox.advance_clock()
    sandbox.run_git("branch", "-m", "new")
    sandbox.advance_clock()
    sandbox.append_call(path, "after_rename", branch="HEAD")
    calls_by_task = {"login": {"before_rename", "after_rename"}}
    assert sandbox.get_calls_by("task") == calls_by_task
    assert sandbox.get_calls_by("branch") == {"old": {"before_rename"}, "new": {"after_rename"}}
    sandbox.run_cli("share")
    assert sandbox.get_calls_by("task", "--team") == calls_by_task
