"""All reflogs of a clone with the commit of each entry, and a cheap test for changes."""

import os
import re
from contextlib import suppress
from typing import NamedTuple

from gitmeter.core.timestamps import SECOND_MS
from gitmeter.git.process import run_git
from gitmeter.git.repository import HEADS_PREFIX, Repository

_ENTRY_PATTERN = r"^([^ \n]+)@\{(\d+)\} (\w+) (\w+) ([\w ]*)\t(.*)$"


class RefUpdate(NamedTuple):
    """A reflog entry, with the commit that the ref points to after it."""

    time_ms: int
    hash: str
    tree: str
    parents: str  # hashes, separated by spaces
    message: str


class CloneReflogs(NamedTuple):
    """Each reflog is oldest first."""

    by_worktree: dict[Repository, list[RefUpdate]]  # of HEAD
    by_branch: dict[str, list[RefUpdate]]


def read_clone_reflogs(common_directory: str) -> CloneReflogs | None:
    """Read every reflog in one process. Return None if git fails."""
    worktrees = {"HEAD": Repository(common_directory, common_directory, None)}
    for directory in _list_subdirectories(os.path.join(common_directory, "worktrees")):
        ref = f"worktrees/{os.path.basename(directory)}/HEAD"
        worktrees[ref] = Repository(common_directory, directory, None)
    result = run_git(
        *("--git-dir", common_directory, "log", "--walk-reflogs", "--no-show-signature"),
        *("--date=unix", "--encoding=UTF-8", "--format=%gD %H %T %P%x09%gs", "--ignore-missing"),
        *(f"--glob={HEADS_PREFIX}*", *worktrees, "--"),
    )
    if result.returncode:
        return None
    updates_by_ref: dict[str, list[RefUpdate]] = {}
    entries = re.findall(_ENTRY_PATTERN, result.stdout.decode(errors="replace"), re.MULTILINE)
    for ref, seconds, commit_hash, tree, parents, message in reversed(entries):
        update = RefUpdate(int(seconds) * SECOND_MS, commit_hash, tree, parents, message)
        updates_by_ref.setdefault(ref, []).append(update)
    return CloneReflogs(
        {worktrees[ref]: updates for ref, updates in updates_by_ref.items() if ref in worktrees},
        {
            ref.removeprefix(HEADS_PREFIX): updates
            for ref, updates in updates_by_ref.items()
            if ref.startswith(HEADS_PREFIX)
        },
    )


def compute_reflog_fingerprint(common_directory: str) -> str:
    """Return a string that changes with any reflog, without starting git.

    An update of a branch changes its directory, in which git creates a lock file.
    """
    worktree_directories = _list_subdirectories(os.path.join(common_directory, "worktrees"))
    paths = [os.path.join(common_directory, "refs", "heads")]
    for directory in paths:  # a breadth-first traversal
        paths.extend(_list_subdirectories(directory))
    for git_directory in (common_directory, *worktree_directories):
        paths.append(os.path.join(git_directory, "logs", "HEAD"))
        paths.append(os.path.join(git_directory, "reftable", "tables.list"))
    fingerprints = []
    for path in paths:
        with suppress(OSError):
            stat = os.stat(path)
            fingerprints.append(f"{stat.st_ino}:{stat.st_size}:{stat.st_mtime_ns}")
    return " ".join(fingerprints)


def _list_subdirectories(directory: str) -> list[str]:
    try:
        with os.scandir(directory) as entries:
            return sorted(entry.path for entry in entries if entry.is_dir(follow_symlinks=False))
    except OSError:
        return []
