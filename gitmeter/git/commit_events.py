"""The commits and branch starts that reflogs show.

A branch's own reflog is exact, but is deleted with the branch. A worktree's HEAD reflog outlives
the branch, but is deleted with the worktree. So both are read, and the branch's takes precedence.
"""

from collections.abc import Iterator
from typing import NamedTuple

from gitmeter.core.intervals import Interval, find_covering_interval
from gitmeter.core.timestamps import MAX_TIMESTAMP, SECOND_MS
from gitmeter.git.dot_git import get_rebasing_branch
from gitmeter.git.ref_updates import CloneReflogs, RefUpdate
from gitmeter.git.reflog import ReflogEntry, parse_branch_names, parse_head_timeline
from gitmeter.git.repository import Repository, get_current_branch, get_worktree_id
from gitmeter.model.commits import BranchStart, Commit

_COMMIT_PREFIXES = ("commit:", "commit (initial):", "commit (amend):")


class NamedUpdate(NamedTuple):
    update: RefUpdate
    branch: str | None  # the branch's name after the update, or None on a detached HEAD


class NamedReflogs(NamedTuple):
    by_worktree: dict[Repository, list[NamedUpdate]]
    by_branch: list[list[NamedUpdate]]  # each starts at the branch's creation, if it shows that
    branch_starts: list[BranchStart]  # those that `by_branch` shows
    name_intervals: dict[str, list[Interval]]  # when existing branches had each name


def _build_numbered_entries(updates: list[RefUpdate]) -> list[ReflogEntry]:
    """Return entries newest first, with their index + 1 as the time, which orders them exactly."""
    return [ReflogEntry(index + 1, update.message) for index, update in enumerate(updates)][::-1]


def resolve_branch_names(reflogs: CloneReflogs) -> NamedReflogs:
    """Give each update the name that its branch had at that time."""
    by_worktree = {
        worktree: _resolve_head_branches(worktree, updates)
        for worktree, updates in reflogs.by_worktree.items()
    }
    named = NamedReflogs(by_worktree, [], [], {})
    histories = [
        (parse_branch_names(branch, _build_numbered_entries(updates)), updates)
        for branch, updates in reflogs.by_branch.items()
    ]
    # Within a second, a rename precedes the creation that reuses the old name.
    for names, updates in sorted(histories, key=lambda history: len(history[0]) == 1):
        named.by_branch.append([])
        previous_name = None
        for name, start_number, end_number in names:
            start_ms = updates[start_number - 1].time_ms if start_number else 0
            end_ms = updates[end_number - 1].time_ms + SECOND_MS if end_number else MAX_TIMESTAMP
            named.name_intervals.setdefault(name, []).append(Interval(start_ms, end_ms))
            if start_number:
                named.branch_starts.append(BranchStart(start_ms, name, previous_name))
            own_updates = updates[(start_number or 1) - 1 : end_number - 1 if end_number else None]
            named.by_branch[-1].extend(NamedUpdate(update, name) for update in own_updates)
            previous_name = name
    return named


def _resolve_head_branches(worktree: Repository, updates: list[RefUpdate]) -> list[NamedUpdate]:
    branch = get_current_branch(worktree) or get_rebasing_branch(worktree.git_directory)
    checkouts = parse_head_timeline(branch, _build_numbered_entries(updates))
    branches_by_number = {checkout.time_ms: checkout.branch for checkout in checkouts}
    branch = branches_by_number[0]
    named_updates = []
    for number, update in enumerate(updates, start=1):
        branch = branches_by_number.get(number, branch)
        named_updates.append(NamedUpdate(update, branch))
    return named_updates


def list_commits(reflogs: NamedReflogs) -> list[Commit]:
    """Return the commits that take new calls, in time order."""
    logs = [(get_worktree_id(worktree), log) for worktree, log in reflogs.by_worktree.items()]
    commits = {
        (update.time_ms, update.hash): Commit(
            update.time_ms, update.hash, branch, None if branch else worktree_id
        )
        for worktree_id, log in [*logs, *(("", log) for log in reflogs.by_branch)]
        for update, branch in log
        if update.message.startswith(_COMMIT_PREFIXES)
    }
    return sorted(commits.values(), key=lambda commit: commit.time_ms)


def list_branch_starts(reflogs: NamedReflogs, observed_until_ms: int) -> list[BranchStart]:
    """Return the creations and renames of branches, in time order.

    Those of deleted branches are inferred, but only from `observed_until_ms` on: an earlier read
    has seen those branches' own reflogs.
    """
    inferred_starts = [
        start
        for start in _infer_branch_starts(reflogs)
        if start.time_ms + SECOND_MS > observed_until_ms
        and not find_covering_interval(reflogs.name_intervals.get(start.branch, ()), start.time_ms)
    ]
    return sorted([*inferred_starts, *reflogs.branch_starts], key=lambda start: start.time_ms)


def _infer_branch_starts(reflogs: NamedReflogs) -> Iterator[BranchStart]:
    """Yield the renames in HEAD reflogs, and the checkouts that must have created their branch.

    Those are a name's first checkout, and one that stays on a commit which the name was not at.
    """
    transitions = [
        (log[max(index - 1, 0)], current)
        for log in reflogs.by_worktree.values()
        for index, current in enumerate(log)
    ]
    tips: dict[str, str] = {}
    for previous, (update, branch) in sorted(transitions, key=lambda pair: pair[1].update.time_ms):
        if branch is None:
            continue
        if branch != previous.branch:
            if update.message.lower().startswith("branch: renamed"):
                yield BranchStart(update.time_ms, branch, previous.branch)
                tips.pop(previous.branch or "", None)
            elif branch not in tips or tips[branch] != update.hash == previous.update.hash:
                yield BranchStart(update.time_ms, branch)
        elif branch not in tips and not update.message:  # the first entry of a linked worktree
            yield BranchStart(update.time_ms, branch)
        tips[branch] = update.hash
