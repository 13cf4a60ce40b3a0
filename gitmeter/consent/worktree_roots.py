"""Recording a clone's worktrees, so that their calls keep an owner after they are removed."""

import os

from gitmeter.core.hashing import compute_digest
from gitmeter.core.timestamps import get_current_time_ms
from gitmeter.git.dot_git import REFTABLE_PLACEHOLDER, find_worktree
from gitmeter.git.identity import read_birth_ms, read_identity
from gitmeter.git.linked_worktrees import list_linked_worktrees
from gitmeter.git.repository import get_clone_directory
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.directory_owners import (
    OwnerObservation,
    end_removed_roots,
    list_owner_observations,
    record_owner_observation,
)
from gitmeter.ledger.retry_triggers import TriggerKind, fire_trigger, is_trigger_awaited


def record_worktree_roots(
    ledger: Ledger, common_directory: str, location_id: str, current_root: str | None = None
) -> None:
    """Record the clone's worktrees as they are now, and the deferred directories that are back.

    Without `current_root`, a main worktree is found only as the parent of a `.git` directory.
    """
    now_ms = get_current_time_ms()
    clone_directory = get_clone_directory(common_directory)
    roots = {clone_directory, current_root or clone_directory}
    for worktree in list_linked_worktrees(common_directory):
        if worktree.is_present:
            roots.add(worktree.root)
        elif not list_owner_observations(ledger, worktree.root):
            birth_ms = read_birth_ms(worktree.git_directory)
            observation = OwnerObservation(birth_ms, location_id, location_id, True, now_ms)
            record_owner_observation(ledger, worktree.root, observation)
    for root in roots:
        record_owner_observation(
            ledger, root, read_root_observation(root, common_directory, location_id)
        )
        fire_creation_triggers(ledger, root)
    if clone_directory != common_directory:
        end_removed_roots(ledger, location_id, {common_directory, *roots}, now_ms)


def read_root_observation(root: str, common_directory: str, location_id: str) -> OwnerObservation:
    """Return the present state of the worktree at `root`, which belongs to `location_id`."""
    files, parent = find_worktree(root), read_identity(os.path.dirname(root))
    is_branch_known = files is not None and files.branch != REFTABLE_PLACEHOLDER
    return OwnerObservation(
        read_worktree_birth_ms(common_directory, root),
        location_id,
        location_id,
        is_worktree_root=True,
        seen_ms=get_current_time_ms(),
        branch_digest=compute_digest(files.branch or "") if files and is_branch_known else None,
        parent_digest=compute_digest(parent.file_id) if parent else None,
    )


def read_worktree_birth_ms(common_directory: str, worktree_root: str | None) -> int:
    """Return when the worktree became part of the clone, or 0 if that is unknown."""
    birth_ms = read_birth_ms(common_directory)
    if worktree_root:
        birth_ms = max(birth_ms, read_birth_ms(os.path.join(worktree_root, ".git")))
    return birth_ms


def fire_creation_triggers(ledger: Ledger, root: str) -> None:
    """Search `root` for deferred directories, of which the ledger has only checksums.

    Only a directory that is above a deferred one is listed.
    """
    directories = [root]
    while directories:
        directory = directories.pop()
        if not is_trigger_awaited(ledger, TriggerKind.OWNER, directory):
            continue
        if is_trigger_awaited(ledger, TriggerKind.CREATION, directory):
            fire_trigger(ledger, TriggerKind.CREATION, directory)
        try:
            with os.scandir(directory) as entries:
                directories += [entry.path for entry in entries if entry.is_dir()]
        except OSError:
            continue
