"""What a clone's own reflogs and trees show about a call. Use one instance for one ingest."""

import os
import posixpath
import re
from bisect import bisect_right
from functools import cache
from itertools import accumulate

from gitmeter.core.intervals import Interval, clip_intervals, find_covering_interval
from gitmeter.core.timestamps import DAY_MS, MAX_TIMESTAMP, SECOND_MS
from gitmeter.git.dot_git import SHARED_BRANCHES
from gitmeter.git.identity import read_birth_ms
from gitmeter.git.linked_worktrees import (
    list_linked_worktrees,
    read_latest_removal_ms,
    read_move_ms,
)
from gitmeter.git.process import read_git_output
from gitmeter.git.reflog import (
    ReflogEntry,
    list_worktrees,
    parse_branch_names,
    read_branch_names,
    read_head_timeline,
    read_reflogs,
)
from gitmeter.git.repository import HEADS_PREFIX, Repository, list_branches

# How long before and after a commit its removed worktree is assumed to have existed.
BEFORE_COMMIT_MS = DAY_MS
AFTER_COMMIT_MS = 600 * SECOND_MS
_COMMIT_PATTERN = r"commit|cherry-pick|revert|am: "  # only a worktree on the branch writes these


class GitEvidence:
    def __init__(self) -> None:
        self._list_branches = cache(list_branches)
        self._list_linked_worktrees = cache(list_linked_worktrees)
        self._read_timeline = cache(read_head_timeline)
        self._read_reflog = cache(_read_reflog)
        self._is_tree_by_name: dict[str, bool] = {}  # by git directory, revision and path
        self._index_branch_names = cache(_index_branch_names)
        self._list_unknown_checkouts = cache(self._find_unknown_checkouts)

    def _list_checkouts(
        self, repository: Repository, branch: str | None, include_gaps: bool = False
    ) -> list[Interval]:
        """Return when the worktree was on `branch`. A gap is a time whose entries have expired."""
        timeline = self._read_timeline(repository)
        birth_ms = read_birth_ms(repository.git_directory)
        end_times_ms = [checkout.time_ms + SECOND_MS for checkout in timeline[1:]]
        intervals = [
            Interval(checkout.time_ms, end_ms - SECOND_MS if checkout.is_gap else end_ms)
            for checkout, end_ms in zip(timeline, [*end_times_ms, MAX_TIMESTAMP], strict=False)
            if (include_gaps if checkout.is_gap else checkout.branch == branch)
        ]
        return clip_intervals(intervals, Interval(birth_ms))

    def is_on_branch_at(self, repository: Repository, branch: str | None, time_ms: int) -> bool:
        return find_covering_interval(self._list_checkouts(repository, branch), time_ms) is not None

    def is_branch_contradicted(self, repository: Repository, branch: str, time_ms: int) -> bool:
        """Whether the worktree has a reflog, and had never been on `branch` by `time_ms`."""
        checkouts = self._list_checkouts(repository, branch, include_gaps=True)
        has_reflog = bool(self._read_timeline(repository))
        return has_reflog and all(time_ms < checkout.start_ms for checkout in checkouts)

    def is_unknown_branch(self, repository: Repository, branch: str, time_ms: int) -> bool:
        """Whether the clone does not have `branch`, and the worktree had never been on it."""
        is_listed = branch in self._list_branches(repository.common_directory)
        return not is_listed and self.is_branch_contradicted(repository, branch, time_ms)

    def is_tracked_directory(
        self, repository: Repository, directory: str, branch: str | None, time_ms: int
    ) -> bool:
        """Whether `directory` is in the tree of `branch`, or of HEAD around `time_ms`."""
        path = os.path.relpath(directory, repository.worktree_root).replace(os.sep, "/")
        entries = self._read_reflog(repository.git_directory, "HEAD")
        index = bisect_right(entries, time_ms, key=lambda entry: entry.time_ms)
        revisions = [entries[index - 1].commit_id] if index else []
        if index < len(entries) and re.match(_COMMIT_PATTERN, entries[index].message):
            revisions.append(entries[index].commit_id)  # it may have added the directory
        if branch in self._list_branches(repository.common_directory):
            revisions.append(f"{HEADS_PREFIX}{branch}")
        return "\n" not in path and any(
            self._has_tree(repository.git_directory, revision, path) for revision in revisions
        )

    def _has_tree(self, git_directory: str, revision: str, path: str) -> bool:
        """The directories above `path` are looked up too, since one result can rule out many."""
        prefixes = accumulate(path.split("/"), posixpath.join)
        names = [f"{revision}:{prefix}" for prefix in prefixes]
        keys = [f"{git_directory} {name}" for name in names]
        if False in map(self._is_tree_by_name.get, keys):
            return False
        if keys[-1] not in self._is_tree_by_name:
            object_types = read_object_types(git_directory, names)
            for key, object_type in zip(keys, object_types, strict=False):
                self._is_tree_by_name[key] = object_type == "tree"
        return self._is_tree_by_name.get(keys[-1], False)

    def find_moved_worktree(
        self, common_directory: str, directory: str, branch: str | None, time_ms: int
    ) -> Repository | None:
        """Return the linked worktree that was on `branch` at `time_ms`, and has left `directory`.

        Git names a worktree after its first path, with a number if that name is taken.
        `branch` is None for a detached HEAD, which needs both that name and a later move.
        """
        for worktree in self._list_linked_worktrees(common_directory):
            move_ms = read_move_ms(worktree)
            if move_ms is None or time_ms < read_birth_ms(worktree.git_directory):
                continue
            name = os.path.basename(worktree.git_directory)
            is_named = not {name, name.rstrip("0123456789")}.isdisjoint(directory.split(os.sep))
            if branch is None:
                is_candidate = is_named and time_ms <= move_ms
            else:
                is_candidate = is_named or (time_ms <= move_ms and branch not in SHARED_BRANCHES)
            if is_candidate:
                repository = Repository(common_directory, worktree.git_directory, worktree.root)
                if self.is_on_branch_at(repository, branch, time_ms):
                    return repository
        return None

    def has_removed_worktree(self, common_directory: str, branch: str, span: Interval) -> bool:
        """Whether a worktree that no longer exists was on `branch` during part of `span`."""
        return any(
            start_ms < span.end_ms and span.start_ms < end_ms
            for current_name in self._index_branch_names(common_directory).get(branch, ())
            for start_ms, end_ms in self._list_unknown_checkouts(common_directory, current_name)
        )

    def _find_unknown_checkouts(self, common_directory: str, branch: str) -> list[Interval]:
        """Return the time around each commit on `branch` that no existing worktree made."""
        entries = self._read_reflog(common_directory, HEADS_PREFIX + branch)
        commits = {entry for entry in entries if re.match(_COMMIT_PATTERN, entry.message)}
        names = {name.name for name in parse_branch_names(branch, entries[::-1])}
        known_checkouts: list[Interval] = []
        for repository in list_worktrees(common_directory) if commits else ():
            if head_entries := self._read_reflog(repository.git_directory, "HEAD"):
                commits.difference_update(head_entries)
                for name in names:
                    known_checkouts += self._list_checkouts(repository, name, include_gaps=True)
            elif os.path.exists(os.path.join(repository.git_directory, "index")):
                return []  # a worktree without a reflog may have made any of them
        removal_ms = read_latest_removal_ms(common_directory)
        intervals = []
        for time_ms in {commit.time_ms for commit in commits}:
            start_ms = max(entries[0].time_ms, time_ms - BEFORE_COMMIT_MS)
            end_ms = time_ms + AFTER_COMMIT_MS
            if time_ms <= removal_ms:
                end_ms = min(end_ms, removal_ms)
            for checkout in known_checkouts:
                if checkout.start_ms >= time_ms:
                    end_ms = min(end_ms, checkout.start_ms + SECOND_MS)
                else:
                    start_ms = max(start_ms, checkout.end_ms - SECOND_MS)
            if start_ms <= time_ms:
                intervals.append(Interval(start_ms, end_ms))
        return intervals


def _index_branch_names(common_directory: str) -> dict[str, set[str]]:
    """Return the current names of the clone's branches, by each name that they have had."""
    current_names: dict[str, set[str]] = {}
    branches = set(list_branches(common_directory))
    for current_name, names in read_branch_names(common_directory, branches).items():
        for name in names:
            current_names.setdefault(name.name, set()).add(current_name)
    return current_names


def _read_reflog(git_directory: str, ref: str) -> list[ReflogEntry]:
    """Return the entries of `ref`, oldest first."""
    return read_reflogs(git_directory, [ref]).get(ref, [])[::-1]


def read_object_types(git_directory: str, names: list[str]) -> list[str]:
    output = read_git_output(
        git_directory,
        *("cat-file", "--batch-check=%(objecttype)"),
        stdin="".join(f"{name}\n" for name in names).encode(errors="replace"),
    )
    return output.split("\n")
