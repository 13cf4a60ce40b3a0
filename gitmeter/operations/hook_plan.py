"""Which files of a clone should have hooks, and what they should hold. This only reads."""

import contextlib
import os
from collections.abc import Iterable
from typing import NamedTuple

from gitmeter.clients.hook_protocol import HookFiles
from gitmeter.clients.hook_settings import (
    Settings,
    list_own_commands,
    set_own_entries,
    set_status_line,
)
from gitmeter.clients.registry import list_hook_adapters
from gitmeter.git.dot_git import find_worktree
from gitmeter.git.linked_worktrees import list_linked_worktrees
from gitmeter.git.repository import get_clone_directory
from gitmeter.ledger.budgets import has_stop_budget
from gitmeter.ledger.clones import Clone
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.hook_state import list_hook_worktrees
from gitmeter.model.hook_events import HookEventKind
from gitmeter.operations.hook_files import read_settings_file
from gitmeter.operations.hook_owners import (
    HookOwner,
    HookOwners,
    create_current_owner,
    has_same_paths,
    load_owners,
)
from gitmeter.operations.hook_probe import is_current_installation, is_working_installation
from gitmeter.operations.hook_shell import format_hook_command, format_status_line_command


class HookTarget(NamedTuple):
    client: str
    files: HookFiles
    worktree: str


class HookPlan(NamedTuple):
    common_directory: str
    owners: HookOwners  # as they should be stored
    needs_tool_hook: bool = False


def get_files_by_client() -> dict[str, HookFiles]:
    return {
        adapter.client: files
        for adapter in list_hook_adapters()
        if (files := adapter.get_hook_files())
    }


def create_plan(ledger: Ledger, clone: Clone, owners: HookOwners) -> HookPlan:
    return HookPlan(clone.path, owners, has_stop_budget(ledger, clone.repository))


def load_clone_owners(ledger: Ledger, clone: Clone) -> HookOwners:
    """Return the stored owners, with this one added if version 0.2.0 installed its hooks."""
    owners = load_owners(clone.path)
    if owners.own is None and list_hook_worktrees(ledger, clone.clone_id):
        return owners._replace(own=update_own_owner(owners, keeps_other_installation=False))
    return owners


def update_own_owner(owners: HookOwners, keeps_other_installation: bool) -> HookOwner:
    """Return the own owner with the current key and data directory, and a working installation."""
    own, current = owners.own, create_current_owner()
    if own is None:
        return current._replace(slot=_select_slot(current, owners.others))
    current = current._replace(
        slot=own.slot, has_hooks=own.has_hooks, has_status_line=own.has_status_line
    )
    is_kept = is_working_installation if keeps_other_installation else is_current_installation
    if is_kept(own):
        return current._replace(interpreter=own.interpreter, launcher=own.launcher)
    if any(owner.slot == own.slot for owner in owners.others):
        return current._replace(slot=_select_slot(current, owners.others))
    return current


def _select_slot(current: HookOwner, others: list[HookOwner]) -> int:
    """Share a slot among containers of one image, so that a rebuild adds no entries."""
    for owner in others:
        if has_same_paths(owner, current) and owner.interpreter == current.interpreter:
            return owner.slot
    return min(set(range(len(others) + 1)) - {owner.slot for owner in others})


def has_client_directory(files: HookFiles) -> bool:
    """Return True if the user has run the client, or if every user gets its hooks."""
    client = files.optional_client
    return client is None or any(map(os.path.isdir, client.home_directories))


def list_targets(
    ledger: Ledger, clone: Clone, files_by_client: dict[str, HookFiles]
) -> list[HookTarget]:
    """Return each worktree in which each client reads hooks, whether or not the user has it."""
    recorded_roots = select_clone_roots(list_hook_worktrees(ledger, clone.clone_id), clone.path)
    all_roots = recorded_roots
    if get_clone_directory(clone.path) in recorded_roots:  # otherwise `on` selects each worktree
        linked_roots = [
            entry.root for entry in list_linked_worktrees(clone.path) if entry.is_present
        ]
        all_roots = list(dict.fromkeys([*recorded_roots, *sorted(linked_roots)]))
    is_own_clone = _is_own_file(clone.path)
    return [
        HookTarget(client, files, root)
        for client, files in files_by_client.items()
        for root in (
            recorded_roots if files.covers_linked_worktrees and is_own_clone else all_roots
        )
    ]


def select_clone_roots(roots: Iterable[str], common_directory: str) -> list[str]:
    """Return the distinct `roots` that are worktrees of the clone: a copy lists its original's."""
    return [
        root
        for root in dict.fromkeys(roots)
        if os.path.lexists(os.path.join(root, ".git"))
        and (worktree := find_worktree(root))
        and worktree.common_directory == common_directory
    ]


def _is_own_file(path: str) -> bool:
    return not hasattr(os, "geteuid") or os.stat(path).st_uid == os.geteuid()


def has_own_hooks(settings: Settings, files: HookFiles, owners: HookOwners) -> bool:
    other_slots = owners.get_other_slots()
    return any(
        list_own_commands(settings, name, other_slots) for name in files.event_names.values()
    )


def is_maintained(plan: HookPlan, target: HookTarget) -> bool:
    """Return True if every ingest should keep the hooks of `target` current.

    Only `on` adds hooks to an optional client's existing file, which the project may track.
    """
    if target.files.optional_client is None:
        return True
    if not os.path.lexists(path := os.path.join(target.worktree, target.files.settings_path)):
        return has_client_directory(target.files) and not os.path.isfile(os.path.dirname(path))
    with contextlib.suppress(OSError):
        settings = read_settings_file(target.worktree, target.files)
        return has_own_hooks(settings, target.files, plan.owners)
    return False


def plan_settings(plan: HookPlan, files: HookFiles, settings: Settings) -> Settings:
    """Return `settings` with the own hooks and the status line added, updated or removed."""
    own = plan.owners.own
    entries_by_event = {}
    if own and own.has_hooks:
        command = format_hook_command(own, plan.owners, files.client_option)
        entries_by_event = {
            event_name: {"type": "command", "command": command, **files.entry_fields[kind]}
            for kind, event_name in files.event_names.items()
            if kind is not HookEventKind.TOOL_BATCH or plan.needs_tool_hook
        }
    settings = set_own_entries(settings, entries_by_event, plan.owners.get_other_slots())
    if files.has_status_line:
        return set_status_line(settings, format_status_line_command(plan.owners))
    return settings


def is_up_to_date(plan: HookPlan, target: HookTarget) -> bool:
    settings = read_settings_file(target.worktree, target.files)
    if settings != plan_settings(plan, target.files, settings):
        return False
    command_file, own = target.files.command_file, plan.owners.own
    if command_file is None or not (own and own.has_hooks):
        return True
    return os.path.lexists(os.path.join(target.worktree, command_file.path))
