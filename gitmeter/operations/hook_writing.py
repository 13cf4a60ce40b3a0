"""Bringing one client's files in one worktree in line with a plan."""

import os

from gitmeter.clients.hook_markers import HOOK_MARKER
from gitmeter.clients.hook_protocol import CommandFile
from gitmeter.core.filesystem import read_optional_file
from gitmeter.operations.hook_backups import write_settings
from gitmeter.operations.hook_files import (
    ConflictCause,
    FileConflict,
    add_exclude_patterns,
    delete_with_empty_parents,
    find_command_conflict,
    find_scope_conflict,
    find_settings_conflict,
    read_settings_file,
    write_file_if_changed,
)
from gitmeter.operations.hook_plan import HookPlan, HookTarget, plan_settings
from gitmeter.operations.hook_problems import HookProblem, HookProblemKind


def find_install_conflict(target: HookTarget) -> FileConflict | None:
    worktree, files = target.worktree, target.files
    return find_settings_conflict(worktree, files) or find_scope_conflict(worktree, files)


def install_target(plan: HookPlan, target: HookTarget) -> HookProblem | None:
    """Write the hooks, the status line and the command file, unless that is unsafe."""
    conflict = find_install_conflict(target)
    if conflict is None:
        add_exclude_patterns(plan.common_directory, target.files)
        conflict = _write_planned_settings(plan, target)
    if conflict:
        return HookProblem(HookProblemKind.HOOKS_NOT_INSTALLED, conflict, target.client)
    command_file, own = target.files.command_file, plan.owners.own
    if command_file and own and own.has_hooks:
        conflict = _write_command_file(target.worktree, command_file)
    return HookProblem(HookProblemKind.COMMAND_NOT_INSTALLED, conflict) if conflict else None


def uninstall_target(plan: HookPlan, target: HookTarget) -> HookProblem | None:
    """Remove what no owner in `plan` needs."""
    worktree, files = target.worktree, target.files
    conflict = None
    if _has_marker(os.path.join(worktree, files.settings_path)):
        conflict = find_settings_conflict(worktree, files) or _write_planned_settings(plan, target)
    if files.command_file and not any(owner.has_hooks for owner in plan.owners.list_all()):
        _remove_command_file(worktree, files.command_file)
    return HookProblem(HookProblemKind.HOOKS_NOT_REMOVED, conflict) if conflict else None


def _has_marker(path: str) -> bool:
    try:
        return HOOK_MARKER.encode() in (read_optional_file(path) or b"")
    except OSError:  # then the client cannot read it either
        return False


def _write_planned_settings(plan: HookPlan, target: HookTarget) -> FileConflict | None:
    worktree, files = target.worktree, target.files
    old_settings = read_settings_file(worktree, files)
    settings = plan_settings(plan, files, old_settings)
    try:
        if settings != old_settings:
            write_settings(worktree, files.settings_path, settings)
    except OSError as error:
        return FileConflict(worktree, files.settings_path, ConflictCause.UNWRITABLE, error.strerror)
    return None


def _write_command_file(worktree: str, command_file: CommandFile) -> FileConflict | None:
    if conflict := find_command_conflict(worktree, command_file):
        return conflict
    try:
        write_file_if_changed(os.path.join(worktree, command_file.path), command_file.content)
    except OSError as error:
        return FileConflict(worktree, command_file.path, ConflictCause.UNWRITABLE, error.strerror)
    return None


def _remove_command_file(worktree: str, command_file: CommandFile) -> None:
    is_present = os.path.isfile(os.path.join(worktree, command_file.path))
    if is_present and not find_command_conflict(worktree, command_file):
        delete_with_empty_parents(worktree, command_file.path)
