"""The hooks and the status line that `on` installs or removes."""

import os
import shutil
from typing import NamedTuple

from gitmeter.clients.hook_protocol import HookFiles
from gitmeter.clients.registry import list_clients
from gitmeter.git.repository import Repository, find_main_worktree
from gitmeter.ledger.clones import Clone
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.hook_state import add_hook_worktree, clear_hook_worktrees
from gitmeter.operations.hook_diagnosis import find_disabled_hooks
from gitmeter.operations.hook_installation import list_all_worktrees, remove_unused_hooks
from gitmeter.operations.hook_owners import HookOwners, load_owners, save_owners
from gitmeter.operations.hook_plan import (
    HookPlan,
    HookTarget,
    create_plan,
    get_files_by_client,
    has_client_directory,
    is_maintained,
    list_targets,
    load_clone_owners,
    update_own_owner,
)
from gitmeter.operations.hook_problems import HookProblem, HookProblemKind
from gitmeter.operations.hook_writing import install_target
from gitmeter.workspace import Workspace


class HookOptions(NamedTuple):
    has_hooks: bool = True
    has_status_line: bool | None = None  # None keeps what is installed


class ClientHooks(NamedTuple):
    client: str
    files: HookFiles
    worktree_count: int


class HookSetup(NamedTuple):
    has_hooks: bool
    has_status_line: bool
    clients: list[ClientHooks]  # those whose settings now have the hooks or the status line
    hookless_clients: list[str]  # those that the user has, and that gitmeter has no hooks for
    lacks_worktree: bool  # something was requested, but there is no worktree to install it in
    problems: list[HookProblem]


def configure_hooks(
    ledger: Ledger, repository: Repository, clone: Clone, options: HookOptions
) -> HookSetup:
    """Install what `options` selects for the clients that the user has, and remove the rest."""
    stored_owners = load_owners(clone.path)
    own = update_own_owner(stored_owners, keeps_other_installation=False)
    own = own._replace(has_hooks=options.has_hooks)
    if options.has_status_line is not None:
        own = own._replace(has_status_line=options.has_status_line)
    is_owner = own.has_hooks or own.has_status_line
    plan = create_plan(ledger, clone, HookOwners(own if is_owner else None, stored_owners.others))

    problems = []
    if not own.has_hooks:
        worktrees = list_all_worktrees(ledger, repository, clone)
        if not is_owner:
            clear_hook_worktrees(ledger, clone.clone_id)
        problems = remove_unused_hooks(plan, worktrees)
    if not is_owner:
        return HookSetup(False, False, [], [], lacks_worktree=False, problems=problems)

    save_owners(clone.path, plan.owners)
    if main_worktree := find_main_worktree(repository):
        add_hook_worktree(ledger, clone.clone_id, main_worktree)
    targets = _select_targets(ledger, clone, plan)
    installed_targets = []
    for target in targets:
        if problem := install_target(plan, target):
            problems.append(problem)
        if problem is None or problem.kind is HookProblemKind.COMMAND_NOT_INSTALLED:
            installed_targets.append(target)
    clients = _group_by_client(installed_targets)
    return HookSetup(
        has_hooks=own.has_hooks and bool(clients),
        has_status_line=own.has_status_line
        and any(hooks.files.has_status_line for hooks in clients),
        clients=clients,
        hookless_clients=_list_hookless_clients() if own.has_hooks else [],
        lacks_worktree=not targets,
        problems=list(dict.fromkeys(problems)) + find_disabled_hooks(repository, installed_targets),
    )


def reinstall_hooks(ledger: Ledger, workspace: Workspace) -> list[HookProblem]:
    """Install again what `on` last installed in a measured clone, for this installation."""
    clone = workspace.clone
    if clone is None or workspace.measured_since_ms is None:
        return []
    own = load_clone_owners(ledger, clone).own
    if own is None:
        return []
    return configure_hooks(ledger, workspace.repository, clone, HookOptions(own.has_hooks)).problems


def _select_targets(ledger: Ledger, clone: Clone, plan: HookPlan) -> list[HookTarget]:
    has_hooks = plan.owners.own is not None and plan.owners.own.has_hooks
    files_by_client = {
        client: files
        for client, files in get_files_by_client().items()
        if has_hooks or files.optional_client is None
    }
    present_clients = {client for client, files in files_by_client.items() if _has_client(files)}
    required_paths = {
        files.settings_path for files in files_by_client.values() if files.optional_client is None
    }
    return [
        target
        for target in list_targets(ledger, clone, files_by_client)
        if target.client in present_clients
        or (target.files.settings_path not in required_paths and is_maintained(plan, target))
    ]


def _has_client(files: HookFiles) -> bool:
    client = files.optional_client
    return (
        client is None or has_client_directory(files) or bool(shutil.which(client.executable_name))
    )


def _list_hookless_clients() -> list[str]:
    files_by_client = get_files_by_client()
    return [
        client.name
        for client in list_clients()
        if client.name not in files_by_client and any(map(os.path.isdir, client.list_directories()))
    ]


def _group_by_client(targets: list[HookTarget]) -> list[ClientHooks]:
    files_by_client = {target.client: target.files for target in targets}
    return [
        ClientHooks(client, files, sum(target.client == client for target in targets))
        for client, files in files_by_client.items()
    ]
