"""The branch of a worktree as a function of time, and how far its reflog can be trusted."""

import os
from bisect import bisect_left, bisect_right
from itertools import groupby

from gitmeter.core.timestamps import DAY_MS, MAX_TIMESTAMP, SECOND_MS
from gitmeter.git.bisection import get_bisecting_branch, read_last_bisection_ms
from gitmeter.git.identity import read_identity
from gitmeter.git.reflog import Checkout, is_commit_id, read_head_timeline
from gitmeter.git.repository import Repository
from gitmeter.model.calls import CallContext

_FILE_TIME_TOLERANCE_MS = DAY_MS  # a file server's clock need not agree with the reflog's
_CREATION_TOLERANCE_MS = 50  # between the creation of the logs directory and of its first file


class HeadTimeline:
    """`declaration_times_ms` are the sorted times at which `task` ran on a detached HEAD."""

    def __init__(self, repository: Repository, declaration_times_ms: list[int]) -> None:
        self._git_directory = repository.git_directory
        checkouts = read_head_timeline(repository)
        checkouts = _assign_bisections(checkouts, self._git_directory, declaration_times_ms)
        # Of several checkouts in one second, the last one wins.
        checkouts_by_time = {checkout.time_ms: checkout for checkout in checkouts}
        self.checkout_times_ms = sorted(checkouts_by_time)
        self._checkouts = [checkouts_by_time[time_ms] for time_ms in self.checkout_times_ms]
        self._branches = {name for c in checkouts for name in (c.branch, c.final_branch) if name}
        self._is_rewritten: bool | None = None

    def get_branch(self, context: CallContext, time_ms: int) -> str | None:
        """Return the branch at `time_ms`. In a gap, the branch that `context` records wins."""
        index = self._find_index(time_ms)
        checkout = self._checkouts[index]
        start_ms = context.initial_branch_ms if context.initial_branch else None
        if start_ms is not None and self._find_index(start_ms) == index:
            if checkout.is_gap or self._is_contradicted(context.initial_branch, start_ms):
                return context.initial_branch
        elif checkout.is_gap:
            if context.branch == "HEAD":
                return None
            # A name that the reflog does not have may be another repository's.
            if context.branch in self._branches:
                return context.branch
            if start_ms is None and context.initial_branch in self._branches:
                return context.initial_branch
        return checkout.branch

    def _find_index(self, time_ms: int) -> int:
        return max(0, bisect_right(self.checkout_times_ms, time_ms) - 1)

    def _is_contradicted(self, branch: str | None, time_ms: int) -> bool:
        """Return True if `branch` was checked out at `time_ms` by entries that have expired.

        Both ends of a visit to a branch can expire, which leaves a reflog that looks complete.
        """
        first_index, last_index = self._find_index(time_ms - SECOND_MS), self._find_index(time_ms)
        if any(c.branch == branch for c in self._checkouts[first_index : last_index + 1]):
            return False
        if self._is_rewritten is None:
            self._is_rewritten = _is_reflog_rewritten(self._git_directory)
        return self._is_rewritten


def _is_reflog_rewritten(git_directory: str) -> bool:
    """Return False only if the HEAD reflog is still the first file. Expiry replaces it."""
    directory = read_identity(os.path.join(git_directory, "logs"))
    reflog = read_identity(os.path.join(git_directory, "logs", "HEAD"))
    if not (directory and directory.birth_ms and reflog and reflog.birth_ms):
        return True
    return reflog.birth_ms - directory.birth_ms > _CREATION_TOLERANCE_MS


def _assign_bisections(
    checkouts: list[Checkout], git_directory: str, declaration_times_ms: list[int]
) -> list[Checkout]:
    """Give the checkouts of each bisection the branch on which it began.

    The reflog shows a bisection only as checkouts of full commit ids. In a worktree that has
    bisected, those count as one if they return to the branch, or if there are several.
    """
    last_bisection_ms = read_last_bisection_ms(git_directory)
    if last_bisection_ms is None:
        return checkouts
    runs = [list(run) for _, run in groupby(checkouts, lambda checkout: checkout.branch is None)]
    for index, run in enumerate(runs):
        if index == 0 or run[0].branch is not None or not is_commit_id(run[0].target):
            continue
        previous = runs[index - 1][-1]
        branch = previous.final_branch if previous.is_gap else previous.branch
        if index + 1 < len(runs):
            end_ms = runs[index + 1][0].time_ms + SECOND_MS
            has_several_steps = sum(is_commit_id(checkout.target) for checkout in run) > 1
            is_bisection = run[0].time_ms <= last_bisection_ms + _FILE_TIME_TOLERANCE_MS and (
                has_several_steps or runs[index + 1][0].branch == branch
            )
        else:
            end_ms, is_bisection = MAX_TIMESTAMP, get_bisecting_branch(git_directory) == branch
        has_own_task = bisect_left(declaration_times_ms, run[0].time_ms) < bisect_left(
            declaration_times_ms, end_ms
        )
        if is_bisection and not has_own_task:
            runs[index] = [Checkout(checkout.time_ms, branch) for checkout in run]
    return [checkout for run in runs for checkout in run]
