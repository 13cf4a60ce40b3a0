"""A clone's linked worktrees according to its own `worktrees` directory, without a subprocess."""

import os
from contextlib import suppress
from typing import NamedTuple

from gitmeter.git.dot_git import find_worktree, read_first_line


class LinkedWorktree(NamedTuple):
    root: str
    git_directory: str
    is_present: bool  # False if it was deleted, moved or unmounted without git


def list_linked_worktrees(common_directory: str) -> list[LinkedWorktree]:
    try:
        entries = list(os.scandir(os.path.join(common_directory, "worktrees")))
    except OSError:
        return []
    worktrees = []
    for entry in entries:
        if link_path := read_first_line(entry.path, "gitdir"):
            root = os.path.realpath(os.path.dirname(os.path.join(entry.path, link_path)))
            # The worktree must link back, since a copy of a clone lists those of the original.
            files = find_worktree(root)
            is_present = files is not None and os.path.realpath(files.git_directory) == entry.path
            worktrees.append(LinkedWorktree(root, entry.path, is_present))
    return worktrees


def read_move_ms(worktree: LinkedWorktree) -> int | None:
    """Return when git last changed the worktree's path, or None if it never has.

    `git worktree add` writes `gitdir` before `commondir`, and a move rewrites only `gitdir`.
    """
    try:
        link_ns, creation_ns = (
            os.stat(os.path.join(worktree.git_directory, name)).st_mtime_ns
            for name in ("gitdir", "commondir")
        )
    except OSError:
        return None
    return link_ns // 1_000_000 if link_ns > creation_ns else None


def read_latest_removal_ms(common_directory: str) -> int:
    """Return a time after which git has removed no worktree, or 0 if that is unknown."""
    for directory in (os.path.join(common_directory, "worktrees"), common_directory):
        with suppress(OSError):  # git deletes `worktrees` together with its last entry
            return os.stat(directory).st_mtime_ns // 1_000_000
    return 0
