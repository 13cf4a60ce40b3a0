"""Copying commits from reflogs into the ledger. With unchanged reflogs, this starts no process."""

from contextlib import suppress

from gitmeter.core.hashing import compute_digest
from gitmeter.core.intervals import Interval, find_covering_interval
from gitmeter.core.timestamps import get_current_time_ms
from gitmeter.git.dot_git import compute_config_fingerprint
from gitmeter.git.ref_updates import compute_reflog_fingerprint, read_clone_reflogs
from gitmeter.ledger.clones import (
    Clone,
    find_clone,
    get_last_call_ms,
    list_clone_intervals,
    list_clones,
)
from gitmeter.ledger.commits import (
    ReflogCheckpoint,
    append_commit_history,
    get_reflog_checkpoint,
    load_commit_history,
    save_reflog_checkpoint,
)
from gitmeter.ledger.connection import Ledger, Transaction
from gitmeter.model.commits import Commit, CommitHistory


def copy_reflogs(ledger: Ledger) -> None:
    """Store the new commits of every clone. Call this after the calls have been ingested."""
    for clone in list_clones(ledger):
        intervals = list_clone_intervals(ledger, clone.clone_id)
        if clone.missing_since_ms is not None or not intervals:
            continue
        previous = get_reflog_checkpoint(ledger, clone.location_id)
        now_ms = get_current_time_ms()
        state = repr(intervals)
        # Once consent has ended, the reflogs are read one last time.
        if any(now_ms < interval.end_ms for interval in intervals):
            state += compute_reflog_fingerprint(clone.path)
        checkpoint = ReflogCheckpoint(compute_digest(state), now_ms)
        if previous is None or previous.fingerprint != checkpoint.fingerprint:
            _copy_clone_reflogs(ledger, clone, intervals, previous, checkpoint)


def _copy_clone_reflogs(
    ledger: Ledger,
    clone: Clone,
    intervals: list[Interval],
    previous: ReflogCheckpoint | None,
    checkpoint: ReflogCheckpoint,
) -> None:
    history = _read_new_history(ledger, clone, intervals, previous.read_at_ms if previous else 0)
    if history is None:
        return
    with Transaction(ledger):
        # Another process may have copied the same entries, or run `off` or `forget`.
        is_first = get_reflog_checkpoint(ledger, clone.location_id) == previous
        if is_first and _is_consent_current(ledger, clone):
            append_commit_history(ledger, clone.clone_id, history)
            save_reflog_checkpoint(ledger, clone.location_id, checkpoint)


def _is_consent_current(ledger: Ledger, clone: Clone) -> bool:
    """Return True if the ledger's intervals for `clone` are still those of its config."""
    with suppress(OSError):
        is_synced = compute_config_fingerprint(clone.path) == clone.config_fingerprint
        return is_synced and find_clone(ledger, clone.location_id) == clone
    return False


def _read_new_history(
    ledger: Ledger, clone: Clone, intervals: list[Interval], observed_until_ms: int
) -> CommitHistory | None:
    """Return the events in `intervals` that the ledger lacks, or None if they are unreadable."""
    from gitmeter.git.commit_events import list_branch_starts, list_commits, resolve_branch_names
    from gitmeter.git.rewrites import find_new_rewrites

    def is_time_covered(time_ms: int) -> bool:
        return find_covering_interval(intervals, time_ms) is not None

    clone_reflogs = read_clone_reflogs(clone.path) if _is_consent_current(ledger, clone) else None
    if clone_reflogs is None:
        return None
    reflogs = resolve_branch_names(clone_reflogs)
    stored = load_commit_history(ledger, clone.clone_id)
    commits, starts = list_commits(reflogs), list_branch_starts(reflogs, observed_until_ms)
    stored_keys = {(commit.time_ms, commit.hash) for commit in stored.commits}
    stored_starts = set(stored.branch_starts)
    new_commits = [
        commit
        for commit in commits
        if (commit.time_ms, commit.hash) not in stored_keys and is_time_covered(commit.time_ms)
    ]
    events = [*commits, *(Commit(start.time_ms, None, start.branch) for start in starts)]
    unmeasured_events = [event for event in events if not is_time_covered(event.time_ms)]
    unknown_commits = _build_unknown_commits(ledger, clone, intervals, unmeasured_events)
    return CommitHistory(
        [*new_commits, *unknown_commits.difference(stored.commits)],
        [s for s in dict.fromkeys(starts) if s not in stored_starts and is_time_covered(s.time_ms)],
        find_new_rewrites(clone.path, reflogs, stored.rewrites, is_time_covered),
    )


def _build_unknown_commits(
    ledger: Ledger, clone: Clone, intervals: list[Interval], unmeasured_events: list[Commit]
) -> set[Commit]:
    """Return a commit without a hash for each branch that changed between two `intervals`.

    It keeps the calls before `off` from a commit after the next `on`, which is not their next.
    It has the time of `off`, and names only a branch that stored calls name too.
    """
    unknown_commits = set()
    for event in unmeasured_events:
        end_times_ms = [i.end_ms for i in intervals if i.end_ms <= event.time_ms]
        if end_times_ms and event.time_ms < intervals[-1].start_ms:
            unknown_commits.add(Commit(max(end_times_ms), None, event.branch, event.worktree_id))
    return {c for c in unknown_commits if get_last_call_ms(ledger, clone.clone_id, c.branch)}
