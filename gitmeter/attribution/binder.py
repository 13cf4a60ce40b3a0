"""Binding sessions, branches and detached HEADs to one declaration."""

from gitmeter.attribution.branch_sync import compute_binding_end
from gitmeter.attribution.precedence import get_declared_binding, is_different_task, select_binding
from gitmeter.attribution.results import BindingExtent, BoundBranch, BoundSession
from gitmeter.attribution.session_ids import NoStoredCallsError
from gitmeter.core.timestamps import MAX_TIMESTAMP
from gitmeter.git.reflog import read_branch_names
from gitmeter.git.repository import Repository, is_shared_branch
from gitmeter.ledger.actions import add_action
from gitmeter.ledger.clones import Clone, get_last_call_ms
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.declarations import (
    add_binding,
    list_branch_bindings,
    list_open_session_bindings,
    list_session_bindings,
    mark_binding_ending,
)
from gitmeter.model.actions import ActionKind, Declaration
from gitmeter.model.declarations import DETACHED_HEAD_PREFIX, Binding, BindingSource


class Binder:
    """A `head` is a result of `get_head_name`. The first change adds an action for `undo`."""

    def __init__(
        self,
        ledger: Ledger,
        repository: Repository,
        clone: Clone,
        declaration: Declaration,
        now_ms: int,
    ) -> None:
        self._ledger = ledger
        self._repository = repository
        self._clone = clone
        self._declaration = declaration
        self._now_ms = now_ms
        self._action_id: int | None = None

    def bind_whole_session(self, session_id: str) -> BoundSession:
        bindings = list_session_bindings(self._ledger, self._clone.repository, session_id)
        current = select_binding(bindings, self._now_ms)
        if current and current.start_ms == 0 and self._is_same_session_binding(current, None):
            return BoundSession(session_id, BindingExtent.UNCHANGED, is_current=False)
        self._add_binding(BindingSource.SESSION, session_id, start_ms=0, superseded=current)
        return BoundSession(session_id, BindingExtent.FROM_START, is_current=False)

    def bind_current_session(self, session_id: str, head: str) -> BoundSession:
        """Bind from now on, or from the start if the session has only a carry that is open."""
        bindings = list_session_bindings(self._ledger, self._clone.repository, session_id)
        current = select_binding(bindings, self._now_ms)
        branch = "" if head.startswith(DETACHED_HEAD_PREFIX) else head
        if current and self._is_same_session_binding(current, branch):
            return BoundSession(session_id, BindingExtent.UNCHANGED, is_current=True)
        has_only_carry = bool(bindings) and all(
            binding.source is BindingSource.CARRY and binding.end_ms == MAX_TIMESTAMP
            for binding in bindings
        )
        self._add_binding(
            BindingSource.SESSION,
            session_id,
            start_ms=0 if has_only_carry else self._now_ms,
            declared_on_branch=branch,
            superseded=current,
        )
        extent = BindingExtent.FROM_START if has_only_carry else BindingExtent.FROM_NOW
        return BoundSession(session_id, extent, is_current=True)

    def _is_same_session_binding(self, binding: Binding, declared_on_branch: str | None) -> bool:
        return (
            binding.source is BindingSource.SESSION
            and binding.declaration_id == self._declaration.declaration_id
            and binding.clone_id == self._clone.clone_id
            and binding.declared_on_branch == declared_on_branch
            and binding.ending_action_id is None
        )

    def bind_undeclared_working_head(self, head: str) -> BoundBranch | None:
        """Bind `head` unless it is a shared branch or already bound."""
        if get_declared_binding(self._ledger, self._clone, None, head):
            return None
        return None if is_shared_branch(self._repository, head) else self._bind_head(head)

    def bind_head_outside_session(self, head: str) -> BoundBranch:
        """Bind `head`, and on a working branch end the sessions that declared otherwise there."""
        bound_branch = self._bind_head(head)
        binding = list_branch_bindings(self._ledger, self._clone.clone_id, head)[-1]
        sessions = tuple(
            session
            for session in self._list_sessions_declared_on(bound_branch.name or "")
            if is_different_task(session, binding)
        )
        if sessions and (bound_branch.name is None or is_shared_branch(self._repository, head)):
            return bound_branch._replace(kept_sessions=sessions)
        for session in sessions:
            if session.ending_action_id is None:
                mark_binding_ending(self._ledger, session.binding_id, self._ensure_action())
        return bound_branch._replace(ending_sessions=sessions)

    def _list_sessions_declared_on(self, branch: str) -> list[Binding]:
        """Return the binding in force of each session that declared on `branch` of this clone."""
        bindings_by_session: dict[str, list[Binding]] = {}
        for binding in list_open_session_bindings(self._ledger, self._clone.repository):
            bindings_by_session.setdefault(binding.name, []).append(binding)
        return [
            current
            for bindings in bindings_by_session.values()
            if (current := select_binding(bindings, self._now_ms))
            and (current.clone_id, current.declared_on_branch) == (self._clone.clone_id, branch)
        ]

    def _bind_head(self, head: str) -> BoundBranch:
        current = get_declared_binding(self._ledger, self._clone, None, head)
        branch = None if head.startswith(DETACHED_HEAD_PREFIX) else head
        if current and current.declaration_id == self._declaration.declaration_id:
            return BoundBranch(branch, BindingExtent.UNCHANGED)
        if branch and not (current or is_shared_branch(self._repository, branch)):
            return self._bind_branch_from_start(branch)
        reflog_offset = 0
        if branch is None:
            from gitmeter.attribution.detached_heads import count_recent_reflog_entries

            reflog_offset = count_recent_reflog_entries(self._repository, self._now_ms)
        self._add_binding(
            BindingSource.BRANCH,
            head,
            self._now_ms,
            superseded=current,
            reflog_offset=reflog_offset,
        )
        return BoundBranch(branch, BindingExtent.FROM_NOW, current)

    def _bind_branch_from_start(self, branch: str) -> BoundBranch:
        """Bind `branch` from its creation, under its earlier names too, except shared ones."""
        for branch_name in read_branch_names(self._repository.git_directory, {branch})[branch]:
            name = branch_name.name
            if branch_name.end_ms is not None and is_shared_branch(self._repository, name):
                continue
            bindings = list_branch_bindings(self._ledger, self._clone.clone_id, name)
            end_ms = compute_binding_end(branch_name, self._now_ms)
            named_at_ms = min(branch_name.start_ms or 0, self._now_ms)
            start_ms = max(named_at_ms, _get_previous_end(bindings, end_ms))
            # A branch that has since taken an earlier name keeps its own declaration.
            later_starts = [binding.start_ms for binding in bindings if binding.end_ms > end_ms]
            self._add_binding(BindingSource.BRANCH, name, start_ms, min([end_ms, *later_starts]))
        return BoundBranch(branch, BindingExtent.FROM_START)

    def bind_deleted_branch(self, branch: str) -> BoundBranch:
        """Bind the calls since the name's last binding, or that binding's own if there are none."""
        last_call_ms = get_last_call_ms(self._ledger, self._clone.clone_id, branch)
        if last_call_ms is None:
            raise NoStoredCallsError(
                f"Invalid --branch: there is no branch {branch}, and no stored call on one. "
                "Check the name."
            )
        bindings = list_branch_bindings(self._ledger, self._clone.clone_id, branch)
        start_ms = _get_previous_end(bindings, last_call_ms)
        end_ms = max(self._now_ms, last_call_ms + 1)
        self._add_binding(BindingSource.BRANCH, branch, start_ms, end_ms)
        return BoundBranch(branch, BindingExtent.DELETED_BRANCH)

    def _ensure_action(self) -> int:
        if self._action_id is None:
            task, ticket = self._declaration.task, self._declaration.ticket
            self._action_id = add_action(
                self._ledger, ActionKind.DECLARE, self._now_ms, task, ticket, [self._clone.clone_id]
            )
        return self._action_id

    def _add_binding(
        self,
        source: BindingSource,
        name: str,
        start_ms: int,
        end_ms: int = MAX_TIMESTAMP,
        declared_on_branch: str | None = None,
        superseded: Binding | None = None,
        reflog_offset: int = 0,
    ) -> None:
        add_binding(
            self._ledger,
            source,
            name,
            self._clone.clone_id,
            self._declaration.declaration_id,
            start_ms,
            end_ms,
            declared_on_branch,
            action_id=self._ensure_action(),
            superseded=superseded,
            reflog_offset=reflog_offset,
        )


def _get_previous_end(bindings: list[Binding], time_ms: int) -> int:
    """Return the latest end among `bindings` that is not after `time_ms`, or 0."""
    return max((binding.end_ms for binding in bindings if binding.end_ms <= time_ms), default=0)
