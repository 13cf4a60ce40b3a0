"""Declarations and bindings. The prompt hook imports this, so it uses only the standard library."""

from enum import StrEnum
from typing import NamedTuple

# A detached HEAD is bound like a branch, under a name that no branch can have.
DETACHED_HEAD_PREFIX = "HEAD:"


class BindingSource(StrEnum):
    """The values of the `source` axis, in order of precedence."""

    REASSIGNED = "reassigned"
    SESSION = "session"
    CARRY = "carry"
    BRANCH = "branch"
    PATTERN = "pattern"


class Binding(NamedTuple):
    """A session or branch that refers to a declaration for an interval, with that declaration."""

    source: BindingSource
    name: str  # the session id, or the result of `get_head_name`
    clone_id: str
    start_ms: int
    end_ms: int
    declaration_id: int  # 0 for a match of meter.ticketPattern, which is not stored
    declared_on_branch: str | None  # for a session: "" if detached, None if bound by --session
    created_at_ms: int  # of the declaration
    task: str | None  # None for `task --none`
    ticket: str | None
    binding_id: int = 0
    ending_action_id: int | None = None  # the terminal `task` that ends it at the next prompt

    @property
    def is_detached_head(self) -> bool:
        return self.source is BindingSource.BRANCH and self.name.startswith(DETACHED_HEAD_PREFIX)


def get_head_name(branch: str | None, worktree_id: str | None) -> str:
    """Return `branch`, else the name of the worktree's detached HEAD, else ""."""
    return branch or ("" if worktree_id is None else DETACHED_HEAD_PREFIX + worktree_id)


def normalize_ticket(ticket: str | None) -> str | None:
    """Return a value that is equal for all spellings of `ticket` that differ only in case."""
    return ticket and ticket.casefold()
