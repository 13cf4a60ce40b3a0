"""Why a clone's hooks would not run. This writes nothing."""

import os

from gitmeter.clients.hook_markers import STATUS_LINE_KEY, is_gitmeter_entry
from gitmeter.clients.hook_settings import Settings, list_own_commands
from gitmeter.git.repository import Repository
from gitmeter.ledger.connection import Ledger
from gitmeter.operations.hook_files import find_command_conflict, read_settings_file
from gitmeter.operations.hook_plan import (
    HookPlan,
    HookTarget,
    create_plan,
    get_files_by_client,
    is_maintained,
    is_up_to_date,
    list_targets,
    load_clone_owners,
    plan_settings,
)
from gitmeter.operations.hook_probe import is_working_installation
from gitmeter.operations.hook_problems import HookProblem, HookProblemKind
from gitmeter.operations.hook_writing import find_install_conflict
from gitmeter.workspace import Workspace


def diagnose_hooks(ledger: Ledger, workspace: Workspace) -> list[HookProblem]:
    """Return the problems of a measured clone's hooks; none if `on --no-hooks` was chosen."""
    clone = workspace.clone
    if clone is None or workspace.measured_since_ms is None:
        return []
    plan = create_plan(ledger, clone, load_clone_owners(ledger, clone))
    own = plan.owners.own
    if own is None:
        return []
    problems_by_path: dict[str, HookProblem] = {}
    installed_targets = []
    for target in list_targets(ledger, clone, get_files_by_client()):
        path = os.path.join(target.worktree, target.files.settings_path)
        # An optional client's file is created by the next ingest, and its absence is no fault.
        if target.files.optional_client and not (
            os.path.exists(path) and is_maintained(plan, target)
        ):
            continue
        problem = _find_file_problem(plan, target, path)
        if problem is None and not is_working_installation(own):
            problem = HookProblem(HookProblemKind.HOOKS_BROKEN, client=target.client, path=path)
        if problem:
            problems_by_path.setdefault(path, problem)
        installed_targets.append(target)
    return [
        *problems_by_path.values(),
        *find_disabled_hooks(workspace.repository, installed_targets),
    ]


def _find_file_problem(plan: HookPlan, target: HookTarget, path: str) -> HookProblem | None:
    files = target.files
    try:
        if is_up_to_date(plan, target):
            return None
        settings = read_settings_file(target.worktree, files)
    except OSError:
        settings = {}
    planned_settings = plan_settings(plan, files, settings)
    if settings == planned_settings and files.command_file:
        if find_command_conflict(target.worktree, files.command_file):
            return None  # `on` has said so, and `git meter task` works without it
        path = os.path.join(target.worktree, files.command_file.path)
        return HookProblem(HookProblemKind.HOOKS_MISSING, client=target.client, path=path)
    is_complete = _list_installed_keys(plan, settings) >= _list_installed_keys(
        plan, planned_settings
    )
    kind = HookProblemKind.HOOKS_BROKEN if is_complete else HookProblemKind.HOOKS_MISSING
    return HookProblem(kind, find_install_conflict(target), target.client, path)


def _list_installed_keys(plan: HookPlan, settings: Settings) -> set[str]:
    """Return the events that have an own hook, and the status line's key if it is gitmeter's."""
    other_slots = plan.owners.get_other_slots()
    keys = {
        name for name in settings.get("hooks", {}) if list_own_commands(settings, name, other_slots)
    }
    return keys | {STATUS_LINE_KEY} if is_gitmeter_entry(settings.get(STATUS_LINE_KEY)) else keys


def find_disabled_hooks(repository: Repository, targets: list[HookTarget]) -> list[HookProblem]:
    """Return a problem for each client whose settings disable hooks in the current worktree."""
    first_targets = {target.client: target for target in reversed(targets)}
    problems = []
    for target in reversed(first_targets.values()):
        worktrees = list(
            dict.fromkeys([target.worktree, repository.worktree_root or target.worktree])
        )
        if setting := target.files.find_disabling_setting(worktrees):
            problems.append(
                HookProblem(
                    HookProblemKind.HOOKS_DISABLED,
                    client=target.client,
                    path=setting.path,
                    assignment=setting.assignment,
                )
            )
    return problems
