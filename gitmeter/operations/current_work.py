"""What a session is working on, and the budgets and cached costs that apply to it.

The status line and the prompt hook import this, so it starts no git and uses no dependency.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from gitmeter.attribution.precedence import get_current_binding
from gitmeter.core.timestamps import get_current_time_ms
from gitmeter.git.dot_git import REFTABLE_PLACEHOLDER, WorktreeFiles, compute_config_fingerprint
from gitmeter.ledger.clones import Clone, find_clones_at
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.cost_cache import CachedCost, list_cached_costs
from gitmeter.model.budgets import Budget, CostScope
from gitmeter.model.declarations import Binding

if TYPE_CHECKING:
    from gitmeter.workspace import Workspace


class CurrentWork(NamedTuple):
    clone: Clone
    session_id: str | None  # None in a terminal
    binding: Binding | None


def find_synced_clone(ledger: Ledger, common_directory: str) -> Clone | None:
    """Return the clone at `common_directory` if its config is unchanged since the last sync."""
    try:
        fingerprint = compute_config_fingerprint(common_directory)
    except OSError:
        return None
    for clone in find_clones_at(ledger, common_directory):
        if clone.config_fingerprint == fingerprint:
            return clone
    return None


def get_worktree_branch(worktree: WorktreeFiles) -> str | None:
    if worktree.branch != REFTABLE_PLACEHOLDER:
        return worktree.branch
    from gitmeter.git.repository import Repository, get_current_branch

    return get_current_branch(Repository(worktree.common_directory, worktree.git_directory, None))


def get_worktree_work(
    ledger: Ledger, clone: Clone, worktree: WorktreeFiles, session_id: str | None
) -> CurrentWork:
    branch = get_worktree_branch(worktree)
    binding = get_current_binding(ledger, clone, session_id, branch, worktree)
    return CurrentWork(clone, session_id, binding)


def find_workspace_work(
    ledger: Ledger, workspace: Workspace, session_id: str | None
) -> CurrentWork | None:
    """Return None unless `workspace` is measured."""
    from gitmeter.git.repository import get_current_branch

    clone, repository = workspace.clone, workspace.repository
    if clone is None or workspace.measured_since_ms is None:
        return None
    branch = get_current_branch(repository)
    binding = get_current_binding(ledger, clone, session_id, branch, repository)
    return CurrentWork(clone, session_id, binding)


def select_applicable_budgets(budgets: Iterable[Budget], binding: Binding | None) -> list[Budget]:
    """Return the budgets towards which a call under `binding` counts."""
    scopes = []
    if binding and binding.task:
        scopes.append(CostScope("task", binding.task))
    if binding and binding.ticket:
        scopes.append(CostScope("ticket", binding.ticket))
    return [
        budget
        for budget in budgets
        if budget.scope.kind == "period" or any(map(budget.scope.is_same_as, scopes))
    ]


def get_cached_costs(ledger: Ledger, clone: Clone) -> dict[CostScope, CachedCost]:
    """Return the costs that are right for today's attribution. They may lack the latest calls."""
    return {
        cached.scope: cached
        for cached in list_cached_costs(ledger, get_current_time_ms())
        if cached.clone_id == clone.clone_id and cached.has_current_attribution
    }


def are_costs_current(
    cached_costs: dict[CostScope, CachedCost], scopes: Iterable[CostScope]
) -> bool:
    return all(scope in cached_costs and cached_costs[scope].is_current for scope in scopes)
