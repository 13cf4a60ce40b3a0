"""Which declaration a call belongs to. Every lookup of a task ends here."""

import os
from collections.abc import Iterable
from typing import Protocol

from gitmeter.attribution.ticket_pattern import match_ticket_pattern
from gitmeter.core.timestamps import get_current_time_ms
from gitmeter.ledger.clones import Clone
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.declarations import (
    get_open_detached_bindings,
    list_branch_bindings,
    list_session_bindings,
)
from gitmeter.ledger.ticket_patterns import load_ticket_patterns
from gitmeter.model.declarations import Binding, BindingSource, get_head_name, normalize_ticket

_SOURCE_RANKS = {source: rank for rank, source in enumerate(BindingSource)}


class Worktree(Protocol):
    """A `Repository` or `WorktreeFiles`."""

    @property
    def common_directory(self) -> str: ...
    @property
    def git_directory(self) -> str: ...


def select_binding(bindings: Iterable[Binding], time_ms: int) -> Binding | None:
    """Return the binding in force at `time_ms`: the latest one of the source with precedence.

    `bindings` are those of a call's session and branch, with each source's in creation order.
    """
    selected = None
    for binding in bindings:
        if binding.start_ms <= time_ms < binding.end_ms and (
            selected is None or _SOURCE_RANKS[binding.source] <= _SOURCE_RANKS[selected.source]
        ):
            selected = binding
    return selected


def get_current_binding(
    ledger: Ledger,
    clone: Clone,
    session_id: str | None,
    branch: str | None,
    worktree: Worktree | None = None,
) -> Binding | None:
    """Return the binding of a call made now. If `branch` is None, `worktree` is detached."""
    if branch is None and worktree:
        branch = _find_detached_head_name(ledger, clone, worktree)
    binding = get_declared_binding(ledger, clone, session_id, branch)
    return binding or get_pattern_binding(ledger, clone, branch)


def get_declared_binding(
    ledger: Ledger, clone: Clone, session_id: str | None, head: str | None
) -> Binding | None:
    """Return the stored binding in force. `head` is a result of `get_head_name`."""
    bindings: list[Binding] = []
    if session_id:
        bindings += list_session_bindings(ledger, clone.repository, session_id)
    if head:
        bindings += list_branch_bindings(ledger, clone.clone_id, head)
    return select_binding(bindings, get_current_time_ms())


def get_pattern_binding(ledger: Ledger, clone: Clone, head: str | None) -> Binding | None:
    if not head:
        return None
    pattern = load_ticket_patterns(ledger).get(clone.clone_id)
    return match_ticket_pattern(pattern, clone.clone_id, head)


def _find_detached_head_name(ledger: Ledger, clone: Clone, worktree: Worktree) -> str | None:
    """Return the branch that is being rebased or bisected, else the name of a bound HEAD."""
    from gitmeter.git.bisection import get_suspended_branch

    if branch := get_suspended_branch(worktree.git_directory):
        return branch
    if not get_open_detached_bindings(ledger, clone.clone_id):
        return None
    from gitmeter.git.repository import Repository, get_worktree_id

    git_directory = os.path.realpath(worktree.git_directory)
    repository = Repository(worktree.common_directory, git_directory, None)
    return get_head_name(None, get_worktree_id(repository))


def has_switched_branch(session_binding: Binding, branch: str) -> bool:
    """Return True if the session declared elsewhere than on `branch`.

    A binding made with --session belongs to no branch, so it never switches.
    """
    return session_binding.declared_on_branch not in (None, branch)


def is_different_task(session_binding: Binding, branch_binding: Binding) -> bool:
    """A pattern names only a ticket, so its task, which is the branch name, is not compared."""
    if normalize_ticket(session_binding.ticket) != normalize_ticket(branch_binding.ticket):
        return True
    is_pattern = branch_binding.source is BindingSource.PATTERN
    return not is_pattern and session_binding.task != branch_binding.task


def is_superseded_by_branch(session_binding: Binding, branch_binding: Binding) -> bool:
    """Return True if the session has switched to a branch with a different declaration."""
    return is_different_task(session_binding, branch_binding) and has_switched_branch(
        session_binding, branch_binding.name
    )
