"""The output of `on` and `off`."""

import shlex

from gitmeter.clients.registry import get_client
from gitmeter.core.paths import get_ledger_path
from gitmeter.core.timestamps import format_iso_timestamp, format_local_time
from gitmeter.operations.consent import StartResult, StopResult
from gitmeter.operations.hook_problems import HookProblemKind
from gitmeter.operations.hook_setup import ClientHooks, HookSetup
from gitmeter.output.hook_problems import describe_hook_problem


def describe_start(result: StartResult) -> list[str]:
    hooks = result.hooks
    person = f" as {result.person}" if result.person else ""
    start = "from now on" if result.is_changed else f"since {format_local_time(result.since_ms)}"
    return [
        f"Measuring {result.path}{person} {start}.",
        "Token counts, models, branches and tool names, never text, "
        f"are kept on this machine, in {get_ledger_path()}.",
        *(_describe_client_hooks(client_hooks, hooks) for client_hooks in hooks.clients),
        *(
            f"{get_client(client).display_name}: no hooks; every ingest and report reads its calls."
            for client in hooks.hookless_clients
        ),
        _describe_next_step(hooks),
    ]


def _describe_client_hooks(client_hooks: ClientHooks, hooks: HookSetup) -> str:
    files = client_hooks.files
    parts = ["hooks"] if hooks.has_hooks else []
    if hooks.has_status_line and files.has_status_line and not files.optional_client:
        parts.append("status line")
    location = files.settings_path
    if client_hooks.worktree_count > 1:
        location += f" of {client_hooks.worktree_count} worktrees"
    line = f"{get_client(client_hooks.client).display_name}: {' and '.join(parts)} in {location}."
    if files.optional_client:
        line += f" They run once you {files.optional_client.trust_step}."
    return line


def _describe_next_step(hooks: HookSetup) -> str:
    disabled_clients = {
        problem.client
        for problem in hooks.problems
        if problem.kind is HookProblemKind.HOOKS_DISABLED
    }
    alternatives = ["`git meter task NAME [--ticket REF]`"]
    alternatives += [
        f"`/meter task NAME` in {get_client(client_hooks.client).display_name}"
        for client_hooks in hooks.clients
        if hooks.has_hooks
        and client_hooks.files.command_file
        and not client_hooks.files.optional_client
        and client_hooks.client not in disabled_clients
    ]
    return f"Next: {', or '.join(alternatives)}."


def list_start_notices(result: StartResult) -> list[str]:
    notices = list(map(describe_hook_problem, result.hooks.problems))
    notices += [
        f"The key that signed the consent of {path} is lost. "
        f"To measure it again, run `git -C {shlex.quote(path)} meter on`."
        for path in result.paths_needing_consent
    ]
    if result.hooks.lacks_worktree:
        notices.append("No hooks were installed; run `git meter on` in each worktree to add them.")
    return notices


def build_start_document(result: StartResult) -> dict[str, object]:
    hooks = result.hooks
    return {
        "measured": True,
        "since": format_iso_timestamp(result.since_ms),
        "person": result.person,
        "hooks": hooks.has_hooks,
        "hook_clients": [entry.client for entry in hooks.clients] if hooks.has_hooks else [],
        "statusline": hooks.has_status_line,
        "needs_consent": result.paths_needing_consent,
    }


def describe_stop(result: StopResult) -> str:
    if not result.is_changed:
        return f"{result.path} was not being measured."
    return (
        f"Stopped measuring {result.path}. What was recorded stays; `git meter forget` erases it."
    )


def build_stop_document(result: StopResult) -> dict[str, object]:
    return {"measured": False, "changed": result.is_changed}
