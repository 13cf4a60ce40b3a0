"""What the ledger copies from reflogs, and the calls that commits take."""

from typing import NamedTuple

from msgspec import Struct

from gitmeter.core.timestamps import SECOND_MS

PENDING_HASH = "pending"


class Commit(Struct, frozen=True, gc=False):
    """A commit that takes new calls. As in reflogs, times here are whole seconds."""

    time_ms: int
    hash: str | None  # None for an unknown commit, made after consent ended at `time_ms`
    branch: str | None  # its name at `time_ms`, or None on a detached HEAD
    worktree_id: str | None = None  # set only on a detached HEAD

    @property
    def end_ms(self) -> int:
        """The end of the commit's own second. Calls before it can belong to the commit."""
        return self.time_ms + SECOND_MS


class BranchStart(Struct, frozen=True, gc=False):
    """From `time_ms` on, the name `branch` refers to a new branch, or to a renamed one."""

    time_ms: int
    branch: str
    previous_name: str | None = None  # set for a rename


class Rewrite(Struct, frozen=True, gc=False):
    """`new_hash` replaces `old_hash`. If they are equal, that commit is current again."""

    time_ms: int
    old_hash: str
    new_hash: str


class CommitHistory(Struct):
    """The events of one clone. Each list is in time order."""

    commits: list[Commit] = []
    branch_starts: list[BranchStart] = []
    rewrites: list[Rewrite] = []


class PendingCommit(NamedTuple):
    """A commit that is about to be made. It has PENDING_HASH, and is later than every call."""

    clone_id: str
    branch: str | None
    worktree_id: str | None  # set only if `branch` is None
    session_id: str | None  # of the session that makes it, which may have no call on `branch` yet


class CallGroup(NamedTuple):
    """The calls that one session, or any, makes on a branch or in a detached worktree."""

    clone_id: str
    branch: str | None
    worktree_id: str | None  # set only if `branch` is None
    session_id: str | None  # None for any session that has no group of its own
