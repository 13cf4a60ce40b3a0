"""The problems of installing, running and removing hooks, each with its remedy."""

import os

from gitmeter.clients.registry import get_client
from gitmeter.operations.hook_files import ConflictCause, FileConflict
from gitmeter.operations.hook_problems import HookProblem, HookProblemKind

_CONFLICT_PREDICATES = {
    ConflictCause.EXTERNAL_LINK: "links outside this clone",
    ConflictCause.TRACKED: "is tracked by git",
    ConflictCause.UNREADABLE: "cannot be read",
    ConflictCause.INVALID_SETTINGS: "is not valid JSON settings",
    ConflictCause.USER_FILE: "is not gitmeter's",
    ConflictCause.UNWRITABLE: "cannot be written",
    ConflictCause.NOT_IGNORED: "would appear in `git status`, because of a ! pattern in .gitignore",
    ConflictCause.USER_LEVEL: "applies to all of your projects",
}
# Causes that are the project's or the user's choice, so that there is nothing to fix.
_INTENDED_CAUSES = (ConflictCause.TRACKED, ConflictCause.NOT_IGNORED, ConflictCause.USER_LEVEL)


def describe_hook_problem(problem: HookProblem) -> str:
    client = get_client(problem.client).display_name if problem.client else ""
    cause = _describe_conflict(problem.conflict) if problem.conflict else ""
    remedy = "Fix that and run `git meter on`." if cause else "Run `git meter doctor --repair`."
    match problem.kind:
        case HookProblemKind.HOOKS_NOT_INSTALLED:
            return f"No hooks were installed for {client}: {cause}. {_get_remedy(problem)}"
        case HookProblemKind.COMMAND_NOT_INSTALLED:
            return f"/meter was not installed: {cause}. Use `git meter task` instead."
        case HookProblemKind.HOOKS_NOT_REMOVED:
            return f"{cause}. Remove gitmeter's hooks from it by hand."
        case HookProblemKind.HOOKS_OF_OTHER_OWNER:
            return (
                f"The hooks of another data directory, {problem.path}, stay in this clone. "
                "To remove them, run `git meter off` where that one is used."
            )
        case HookProblemKind.HOOKS_MISSING:
            location = f": {cause}" if cause else f" from {problem.path}"
            return f"{client}'s hooks are missing{location}. {remedy}"
        case HookProblemKind.HOOKS_BROKEN:
            reason = f", and {cause}" if cause else ""
            return f"The hooks in {problem.path} are out of date or cannot run{reason}. {remedy}"
        case HookProblemKind.HOOKS_DISABLED:
            return (
                f"{client}'s hooks are disabled by {problem.assignment} in {problem.path}, so a "
                "gitmeter command typed there goes to the model and no budget stops it. "
                "Remove that setting, or run `git meter on --no-hooks` and use a terminal."
            )


def _get_remedy(problem: HookProblem) -> str:
    if not (problem.client and problem.conflict and problem.conflict.cause in _INTENDED_CAUSES):
        return "Fix that and run `git meter on`."
    if retention_days := get_client(problem.client).retention_days:
        return (
            f"It deletes sessions after {retention_days} days, so run `git meter ingest` "
            "or a report at least that often."
        )
    return "Every report still counts its calls."


def _describe_conflict(conflict: FileConflict) -> str:
    path = os.path.normpath(os.path.join(conflict.worktree, conflict.path))
    description = f"{path} {_CONFLICT_PREDICATES[conflict.cause]}"
    return f"{description} ({conflict.system_error})" if conflict.system_error else description
