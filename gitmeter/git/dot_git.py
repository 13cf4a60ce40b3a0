"""Read `.git` files without a subprocess.

Use the results to validate cached state, never to grant consent. The prompt hook imports this
module, so it uses only light standard modules.
"""

import os
from typing import NamedTuple
from zlib import crc32

from gitmeter.core.paths import KEY_FILENAME, get_data_path

SHARED_BRANCHES = ("main", "master", "trunk", "develop")  # besides the target of origin/HEAD
REFTABLE_PLACEHOLDER = ".invalid"  # the branch in the HEAD file of every reftable repository
_MAX_LINE_BYTES = 8192


class WorktreeFiles(NamedTuple):
    common_directory: str
    git_directory: str
    branch: str | None  # None on a detached HEAD; may be REFTABLE_PLACEHOLDER


def compute_config_fingerprint(common_directory: str) -> str:
    """Return a string that changes with the clone's config or the user's key.

    Raise OSError if either is unreadable.
    """
    fingerprints = []
    for path in (os.path.join(common_directory, "config"), get_data_path(KEY_FILENAME)):
        with open(path, "rb") as file:
            stat = os.fstat(file.fileno())
            fingerprints.append(f"{stat.st_ino}:{stat.st_ctime_ns}:{crc32(file.read())}")
    return " ".join(fingerprints)


def find_worktree(directory: str) -> WorktreeFiles | None:
    """Return the innermost worktree that contains `directory`."""
    root = os.path.realpath(directory)
    while not os.path.lexists(git_directory := os.path.join(root, ".git")):
        root, name = os.path.split(root)
        if not name:
            return None
    if link_target := read_first_line(git_directory).removeprefix("gitdir: "):
        git_directory = os.path.join(root, link_target)
    head = read_first_line(git_directory, "HEAD")
    if not head:
        return None
    common_directory = os.path.join(git_directory, read_first_line(git_directory, "commondir"))
    branch = _extract_branch(head, "ref: refs/heads/")
    return WorktreeFiles(os.path.realpath(common_directory), git_directory, branch)


def get_branch_lifetime_key(common_directory: str, branch: str) -> str:
    """Return a key that distinguishes `branch` from a deleted branch of the same name."""
    first_entry = read_first_line(common_directory, "logs", "refs", "heads", branch)
    checksum = crc32(os.fsencode(first_entry)) if "Created from" in first_entry else ""
    return f"{branch} {checksum}"


def get_rebasing_branch(git_directory: str) -> str | None:
    ref = read_first_line(git_directory, "rebase-merge", "head-name")
    ref = ref or read_first_line(git_directory, "rebase-apply", "head-name")
    return _extract_branch(ref, "refs/heads/")


def _extract_branch(line: str, prefix: str) -> str | None:
    return os.fsencode(line).decode(errors="replace").partition(prefix)[2] or None


def read_first_line(*path_components: str) -> str:
    """Return "" if the file is unreadable."""
    try:
        with open(os.path.join(*path_components), "rb") as file:
            return os.fsdecode(file.readline(_MAX_LINE_BYTES)).rstrip("\r\n")
    except OSError:
        return ""
