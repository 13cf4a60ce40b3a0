"""Traces of `git bisect`. The prompt hook imports this, so it uses only light standard modules."""

import os

from gitmeter.core.timestamps import MAX_TIMESTAMP
from gitmeter.git.dot_git import get_rebasing_branch

_MIN_COMMIT_ID_LENGTH = 40
_MAX_NAME_BYTES = 8192


def get_bisecting_branch(git_directory: str) -> str | None:
    """Return the branch on which the bisection in progress began."""
    try:
        with open(os.path.join(git_directory, "BISECT_START"), "rb") as file:
            name = file.readline(_MAX_NAME_BYTES).decode(errors="replace").strip()
    except OSError:
        return None
    is_commit_id = len(name) >= _MIN_COMMIT_ID_LENGTH and not name.strip("0123456789abcdef")
    return None if is_commit_id else name or None


def get_suspended_branch(git_directory: str) -> str | None:
    """Return the branch that a detached HEAD stands for, during a rebase or a bisection."""
    return get_rebasing_branch(git_directory) or get_bisecting_branch(git_directory)


def read_last_bisection_ms(git_directory: str) -> int | None:
    """Return when the worktree last bisected: None if never, and MAX_TIMESTAMP if unknown.

    `git bisect reset` deletes its refs, but not their directory.
    """
    if os.path.isdir(os.path.join(git_directory, "reftable")):
        return MAX_TIMESTAMP
    try:
        return os.stat(os.path.join(git_directory, "refs", "bisect")).st_mtime_ns // 1_000_000
    except OSError:
        return None
