"""Removing and restoring the hooks of every client in a clone's worktrees."""

import contextlib
import os
from collections.abc import Iterable

from gitmeter.clients.hook_protocol import HookFiles
from gitmeter.consent.signing_key import load_private_key
from gitmeter.core.errors import GitmeterError
from gitmeter.core.filesystem import remove_file
from gitmeter.git.dot_git import find_worktree
from gitmeter.git.repository import Repository, list_worktree_roots
from gitmeter.ledger.clones import Clone, get_open_interval_start, list_clones
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.hook_state import list_hook_worktrees
from gitmeter.operations.hook_backups import delete_backups
from gitmeter.operations.hook_files import read_settings_file, remove_exclude_patterns
from gitmeter.operations.hook_owners import HookOwners, load_owners, save_owners
from gitmeter.operations.hook_plan import (
    HookPlan,
    HookTarget,
    create_plan,
    get_files_by_client,
    has_own_hooks,
    is_maintained,
    is_up_to_date,
    list_targets,
    load_clone_owners,
    select_clone_roots,
    update_own_owner,
)
from gitmeter.operations.hook_problems import HookProblem, HookProblemKind
from gitmeter.operations.hook_writing import install_target, uninstall_target

# In the common directory: checksums of the sessions that were told that the clone is not measured.
NOTICE_MARKS_FILENAME = "gitmeter-told"


def has_hooks(worktree: str) -> bool:
    """Return True if any client has hooks in `worktree` that are not another data directory's."""
    worktree_files = find_worktree(worktree)
    if worktree_files is None:
        return False
    owners = load_owners(worktree_files.common_directory)
    for files in get_files_by_client().values():
        with contextlib.suppress(OSError):
            if has_own_hooks(read_settings_file(worktree, files), files, owners):
                return True
    return False


def list_all_worktrees(ledger: Ledger, repository: Repository, clone: Clone | None) -> list[str]:
    """Return every worktree that git lists, or that is recorded for `clone`."""
    roots = [repository.worktree_root, *list_worktree_roots(repository)]
    if clone:
        roots += list_hook_worktrees(ledger, clone.clone_id)
    return select_clone_roots(filter(None, roots), repository.common_directory)


def remove_clone_hooks(
    ledger: Ledger, repository: Repository, clone: Clone | None
) -> list[HookProblem]:
    """Remove this data directory's hooks and status line. Return a problem for any that stay."""
    common_directory = repository.common_directory
    worktrees = list_all_worktrees(ledger, repository, clone)
    owners = load_owners(common_directory)._replace(own=None)
    problems = remove_unused_hooks(HookPlan(common_directory, owners), worktrees)
    clear_notice_marks(common_directory)
    return problems + [
        HookProblem(
            HookProblemKind.HOOKS_OF_OTHER_OWNER, path=f"{owner.host_name}:{owner.data_directory}"
        )
        for owner in owners.others
    ]


def remove_unused_hooks(plan: HookPlan, worktrees: Iterable[str]) -> list[HookProblem]:
    """Store the owners of `plan`, and remove from `worktrees` what none of them needs."""
    save_owners(plan.common_directory, plan.owners)
    files_by_client = get_files_by_client()
    problems = []
    for worktree in sorted(worktrees):
        targets = [HookTarget(*client_files, worktree) for client_files in files_by_client.items()]
        problems += [problem for target in targets if (problem := uninstall_target(plan, target))]
        if not plan.owners.list_all():
            delete_backups(worktree)
    if not plan.owners.list_all():
        for files in files_by_client.values():
            remove_exclude_patterns(plan.common_directory, files)
    return list(dict.fromkeys(problems))


def clear_notice_marks(common_directory: str) -> None:
    remove_file(os.path.join(common_directory, NOTICE_MARKS_FILENAME))


def restore_hooks(ledger: Ledger) -> None:
    """Update the hooks of measured clones: deleted or broken ones, new worktrees, the tool hook."""
    if load_private_key() is None:  # without the key, no clone is measured
        return
    files_by_client = get_files_by_client()
    for clone in list_clones(ledger):
        is_measured = get_open_interval_start(ledger, clone.location_id) is not None
        if is_measured and clone.missing_since_ms is None:
            with contextlib.suppress(OSError):
                _restore_clone_hooks(ledger, clone, files_by_client)


def _restore_clone_hooks(
    ledger: Ledger, clone: Clone, files_by_client: dict[str, HookFiles]
) -> None:
    stored_owners = load_clone_owners(ledger, clone)
    if stored_owners.own is None or not os.path.isdir(clone.path):
        return
    own = update_own_owner(stored_owners, keeps_other_installation=True)
    plan = create_plan(ledger, clone, HookOwners(own, stored_owners.others))
    save_owners(clone.path, plan.owners)
    for target in list_targets(ledger, clone, files_by_client):
        with contextlib.suppress(OSError, GitmeterError):
            if is_maintained(plan, target) and not is_up_to_date(plan, target):
                install_target(plan, target)
