"""The history of branch names and checkouts, from reflogs. Their resolution is one second."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from gitmeter.core.timestamps import MAX_TIMESTAMP, SECOND_MS
from gitmeter.git.dot_git import get_rebasing_branch
from gitmeter.git.process import read_git_output
from gitmeter.git.repository import HEADS_PREFIX, Repository, get_current_branch

_RENAME_PATTERN = r"(?i)branch: renamed refs/heads/(?P<old>\S+) to refs/heads/(?P<new>\S+)"
_CREATION_PATTERN = r"(?i)branch: (Created from|copied)|clone: from|.*: storing head$"
_CHECKOUT_PATTERN = r"checkout: moving from (?P<old>\S+) to (?P<new>.+)"
_REBASE_START_PATTERN = r"(rebase|pull)[^:]*\(start\): checkout"
_REBASE_END_PATTERN = r"\((?:finish|abort)\): returning to refs/heads/(?P<branch>\S+)"
_ENTRY_PATTERN = r"(?m)^(\S+)@\{(\d+)\} (\w+) (.*)$"
_COMMIT_ID_PATTERN = "[0-9a-f]{40}|[0-9a-f]{64}"


class ReflogEntry(NamedTuple):
    time_ms: int
    message: str
    commit_id: str = ""  # where the ref pointed afterwards


class BranchName(NamedTuple):
    """A name that a branch has had."""

    name: str
    start_ms: int | None  # None if the reflog does not show the branch's creation
    end_ms: int | None  # None for the current name


class Checkout(NamedTuple):
    time_ms: int
    branch: str | None  # None for a detached HEAD
    target: str = ""  # what `git checkout` was given
    # Entries are missing before the next checkout, so HEAD left `branch` at an unknown time.
    is_gap: bool = False
    final_branch: str | None = None  # of a gap: the branch at its end


class Rename(NamedTuple):
    time_ms: int
    old_name: str
    new_name: str


def read_branch_names(git_directory: str, names: set[str]) -> dict[str, list[BranchName]]:
    """Return, for each branch in `names`, the result of `parse_branch_names`."""
    if not names:
        return {}
    reflogs = read_reflogs(git_directory, (HEADS_PREFIX + name for name in names))
    return {name: parse_branch_names(name, reflogs.get(HEADS_PREFIX + name, [])) for name in names}


def parse_branch_names(name: str, entries: list[ReflogEntry]) -> list[BranchName]:
    """Return the names of branch `name` since it was created or copied, oldest first.

    `entries` is the branch's reflog, newest first.
    """
    later_names: list[BranchName] = []
    start_ms = end_ms = None
    for entry in entries:
        if rename := re.match(_RENAME_PATTERN, entry.message):
            later_names.append(BranchName(name, entry.time_ms, end_ms))
            name, end_ms = rename["old"], entry.time_ms
        elif re.match(_CREATION_PATTERN, entry.message):
            start_ms = entry.time_ms
            break
    return [BranchName(name, start_ms, end_ms), *reversed(later_names)]


def find_creation_entry(entries: list[ReflogEntry]) -> ReflogEntry | None:
    """Return the entry that created or copied the branch. `entries` are newest first."""
    return next((entry for entry in entries if re.match(_CREATION_PATTERN, entry.message)), None)


def list_worktrees(common_directory: str) -> list[Repository]:
    """Return the clone as seen from each worktree that git has a HEAD for, without the roots."""
    parent = os.path.join(common_directory, "worktrees")
    names = sorted(os.listdir(parent)) if os.path.isdir(parent) else []
    git_directories = [common_directory, *(os.path.join(parent, name) for name in names)]
    return [Repository(common_directory, directory, None) for directory in git_directories]


def read_head_renames(common_directory: str) -> list[Rename]:
    """Return the renames of branches that were checked out, oldest first.

    Unlike a branch's own reflog, these outlast its deletion.
    """
    renames = [
        Rename(entry.time_ms, rename["old"], rename["new"])
        for worktree in list_worktrees(common_directory)
        for entry in reversed(read_head_entries(worktree))
        if (rename := re.match(_RENAME_PATTERN, entry.message))
    ]
    return sorted(renames, key=lambda rename: rename.time_ms)


def apply_renames(first_name: BranchName, renames: list[Rename]) -> list[BranchName]:
    """Return `first_name`, and the names that `renames` gave that branch from its start on."""
    names = [first_name]
    for time_ms, old_name, new_name in renames:
        if old_name == names[-1].name and time_ms + SECOND_MS > (first_name.start_ms or 0):
            names[-1] = names[-1]._replace(end_ms=time_ms)
            names.append(BranchName(new_name, time_ms, None))
    return names


def read_head_entries(repository: Repository) -> list[ReflogEntry]:
    """Return the worktree's HEAD reflog, newest first."""
    return read_reflogs(repository.git_directory, ["HEAD"]).get("HEAD", [])


def read_head_timeline(repository: Repository) -> list[Checkout]:
    """Return the checkouts from time 0 on, oldest first, or [] if the worktree has no reflog."""
    entries = read_head_entries(repository)
    if not entries:
        return []
    branch = get_current_branch(repository) or get_rebasing_branch(repository.git_directory)
    first, *checkouts = parse_head_timeline(branch, entries)
    checkouts = _shorten_gaps(repository, checkouts, entries)
    if entries[-1].message.startswith(("commit (initial)", "clone: from")):
        return [first, *checkouts]
    oldest_ms = min(entry.time_ms for entry in entries)  # anything earlier has expired
    leading_gap = first._replace(is_gap=True, final_branch=first.branch)
    return [leading_gap, first._replace(time_ms=oldest_ms), *checkouts]


def parse_head_timeline(current_branch: str | None, entries: list[ReflogEntry]) -> list[Checkout]:
    """Return the checkouts from time 0 on, oldest first. A rebase counts as its branch.

    `entries` is the HEAD reflog, newest first. It is processed in that order, because only the
    "from" of an entry distinguishes a branch from a detached HEAD.
    """
    checkouts: list[Checkout] = []
    branch = current_branch
    is_branch_known = True
    for entry in entries:
        time_ms, message = entry.time_ms, entry.message
        if checkout := re.fullmatch(_CHECKOUT_PATTERN, message):
            target = checkout["new"]
            if not is_branch_known:
                branch = _parse_checkout_target(target)
            if branch in (None, target):
                checkouts.append(Checkout(time_ms, branch, target))
            else:
                target_branch = _parse_checkout_target(target)
                checkouts.append(Checkout(time_ms, target_branch, target, True, branch))
            branch, is_branch_known = _parse_checkout_target(checkout["old"]), True
        elif (rename := re.match(_RENAME_PATTERN, message)) and branch != rename["old"]:
            is_gap = is_branch_known and branch != rename["new"]
            checkouts.append(Checkout(time_ms, rename["new"], "", is_gap, branch))
            branch, is_branch_known = rename["old"], True
        elif rebase_end := re.search(_REBASE_END_PATTERN, message):
            if is_branch_known and branch != rebase_end["branch"]:
                checkouts.append(Checkout(time_ms, rebase_end["branch"], "", True, branch))
            branch, is_branch_known = rebase_end["branch"], True
        elif re.match(_REBASE_START_PATTERN, message):
            checkouts.append(Checkout(time_ms, branch))
            is_branch_known = False  # `git rebase A B` can start from any branch
    return [Checkout(0, branch), *reversed(checkouts)]


def _shorten_gaps(
    repository: Repository, checkouts: list[Checkout], head_entries: list[ReflogEntry]
) -> list[Checkout]:
    """End each gap at the first entry that HEAD shares with the gap's final branch."""
    refs = {HEADS_PREFIX + c.final_branch for c in checkouts if c.is_gap and c.final_branch}
    if not refs:
        return checkouts
    head_entry_set = set(head_entries)
    shared_times = {
        ref: sorted(entry.time_ms for entry in head_entry_set.intersection(entries))
        for ref, entries in read_reflogs(repository.git_directory, refs).items()
    }
    end_times = [*(checkout.time_ms for checkout in checkouts[1:]), MAX_TIMESTAMP]
    shortened = []
    for checkout, end_ms in zip(checkouts, end_times, strict=True):
        shortened.append(checkout)
        if checkout.is_gap:
            times_ms = shared_times.get(f"{HEADS_PREFIX}{checkout.final_branch}", [])
            index = bisect_right(times_ms, checkout.time_ms)
            if index < len(times_ms) and times_ms[index] < end_ms:
                shortened.append(Checkout(times_ms[index], checkout.final_branch))
    return shortened


def is_commit_id(name: str) -> bool:
    return re.fullmatch(_COMMIT_ID_PATTERN, name) is not None


def _parse_checkout_target(target: str) -> str | None:
    return None if is_commit_id(target) else target


def read_reflogs(git_directory: str, refs: Iterable[str]) -> dict[str, list[ReflogEntry]]:
    """Return the entries of each ref that has a reflog, newest first. `refs` must not be empty."""
    output = read_git_output(
        git_directory,
        *("log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%gD %H %gs"),
        *("--ignore-missing", "--stdin"),
        stdin="".join(f"{ref}\n" for ref in refs).encode(),
    )
    reflogs: dict[str, list[ReflogEntry]] = {}
    for ref, seconds, commit_id, message in re.findall(_ENTRY_PATTERN, output):
        entry = ReflogEntry(int(seconds) * SECOND_MS, message, commit_id)
        reflogs.setdefault(ref, []).append(entry)
    return reflogs
