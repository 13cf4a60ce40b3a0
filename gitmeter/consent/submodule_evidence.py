"""Whether a directory that is gone, or was created anew, was in a submodule during a call."""

import os
from bisect import bisect_right
from functools import cache

from gitmeter.git.process import read_git_output
from gitmeter.git.reflog import read_head_entries
from gitmeter.git.repository import Repository

_GITLINK_MODE = "160000"


class SubmoduleEvidence:
    """Use one instance for one ingest."""

    def __init__(self) -> None:
        self._read_head_entries = cache(read_head_entries)
        self._list_submodule_paths = cache(_list_submodule_paths)

    def is_in_submodule(self, repository: Repository, directory: str, time_ms: int) -> bool:
        """Whether the worktree's HEAD at `time_ms` had a submodule at or above `directory`.

        A later commit shows nothing: until then, the directory may have been a separate clone.
        """
        if not os.path.isdir(os.path.join(repository.git_directory, "modules")):
            return False  # this worktree has never checked one out
        entries = self._read_head_entries(repository)[::-1]
        index = bisect_right(entries, time_ms, key=lambda entry: entry.time_ms)
        if not index:
            return False
        path = os.path.relpath(directory, repository.worktree_root).replace(os.sep, "/")
        paths = self._list_submodule_paths(repository.git_directory, entries[index - 1].commit_id)
        return any(f"{path}/".startswith(f"{submodule_path}/") for submodule_path in paths)


def _list_submodule_paths(git_directory: str, commit_id: str) -> list[str]:
    output = read_git_output(git_directory, "ls-tree", "-r", "-d", "-z", "--full-tree", commit_id)
    entries = [entry for entry in output.split("\0") if entry.startswith(_GITLINK_MODE)]
    return [entry.partition("\t")[2] for entry in entries]
