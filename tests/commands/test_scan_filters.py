"""`scan` without a path, its filters and its repositories."""

import os

import pytest

from tests.support.clones import add_submodule, add_worktree, create_second_clone
from tests.support.transcripts import SESSION_2, SESSION_3, parse_timestamp


def scan_calls(sandbox, *args, **options):
    return sandbox.calls.decode_names(sandbox.run_json("scan", *args, **options)["totals"])


@pytest.fixture
def acme(sandbox):
    """Append calls in two unmeasured repositories and outside any."""
    os.chdir(acme := sandbox.create_repository("acme"))
    other = sandbox.create_repository("other")
    sandbox.run_git("remote", "add", "origin", "git@example.invalid:team/other.git", cwd=other)
    sandbox.append_call(acme / "deleted", "acme", time_ms=parse_timestamp("2026-03-01T10:00Z"))
    sandbox.append_call(other, "other", session=SESSION_2, branch="feat", model="claude-haiku-4-5")
    sandbox.append_call(sandbox.root / "gone", "outside", session=SESSION_3, branch="HEAD")
    return acme


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("", {"acme", "other", "outside"}),
        ("--here", {"acme"}),
        ("--period 2026-03", {"acme"}),
        ("--since 2026-03-01T10:01", {"other", "outside"}),
        ("--model claude-haiku-4-5", {"other"}),
        ("--branch HEAD --branch feat", {"acme", "other"}),
        ("--session 22 --session 33", {"other", "outside"}),
        ("--client codex", set()),
    ],
)
def test_scan_filters_the_default_directories_and_stores_nothing(
    sandbox, acme, arguments, expected
):
    assert scan_calls(sandbox, *arguments.split()) == expected
    assert not sandbox.data_directory.exists()


def test_repository_covers_worktrees_clones_and_submodules(sandbox, acme):
    sandbox.append_call(create_second_clone(sandbox, acme), "clone")
    sandbox.append_call(add_worktree(sandbox, acme), "worktree")
    sandbox.append_call(add_submodule(sandbox, acme), "submodule")
    own_calls = {"acme", "clone", "worktree", "submodule"}
    rows = sandbox.run_json("scan", "--by", "repository")["rows"]
    assert sandbox.calls.group_names(rows, "repository") == {
        f"acme@{sandbox.run_git('rev-parse', 'HEAD')[:10]}": own_calls,
        "example.invalid/team/other": {"other"},
        None: {"outside"},
    }
    assert scan_calls(sandbox, "--here", cwd=acme / "lib") == own_calls


def test_empty_scan_says_why(sandbox):
    assert "default directory" in sandbox.run_cli_unchecked("scan").stderr
    sandbox.append_call(sandbox.root, "call")
    assert "drop the filters" in sandbox.run_cli_unchecked("scan", "--model", "nope").stderr
    assert "no scanned session" in sandbox.run_cli_expecting_error("scan", "--session", "f")
    assert "not a git repository" in sandbox.run_cli_expecting_error("scan", "--here")
