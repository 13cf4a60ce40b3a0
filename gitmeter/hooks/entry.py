"""The launcher's own options, which precede those of `main`.

--repair    `git-meter` on PATH is standing in for the installed command, so restore the hooks
--slot N    the owner that installed this command, if the clone has several (default 0)
"""

import io
import os
import sys

from gitmeter.clients.hook_json import get_string_field, parse_json_object, read_json_object
from gitmeter.clients.hook_markers import OWNERS_FILENAME, REPAIR_OPTION, SLOT_OPTION
from gitmeter.git.dot_git import find_worktree
from gitmeter.hooks.main import main

_REPAIR_TIMEOUT_SECONDS = 0.25  # for the ledger's lock


def run_entry(arguments: list[str]) -> None:
    needs_repair = arguments[:1] == [REPAIR_OPTION]
    if needs_repair:
        arguments = arguments[1:]
    slot = 0
    match arguments:
        case [option, number, *other_arguments] if option == SLOT_OPTION and number.isdecimal():
            slot, arguments = int(number), other_arguments
    is_event = arguments[:1] in ([], ["--client"])
    if is_event and not _is_answering(slot):
        return
    main(arguments)
    if is_event and needs_repair:
        _repair_hooks()


def _is_answering(slot: int) -> bool:
    """Return False if another hook answers the event on stdin, which stays readable."""
    payload = sys.stdin.buffer.read()
    sys.stdin = io.TextIOWrapper(io.BytesIO(payload))
    try:
        directory = get_string_field(parse_json_object(payload), "cwd") or os.getcwd()
        common_directory = _find_shared_clone(directory)
    except OSError, ValueError:  # `main` reports an unusable directory
        return True
    if common_directory is None:
        return True
    from gitmeter.operations.hook_owners import is_answering_slot

    return is_answering_slot(slot, common_directory)


def _find_shared_clone(directory: str) -> str | None:
    """Return the common directory of the innermost clone with hooks, if it has several owners.

    A session keeps its hooks when it enters a nested repository.
    """
    directory = os.path.realpath(directory)
    while True:
        has_worktree = os.path.lexists(os.path.join(directory, ".git"))
        if has_worktree and (worktree := find_worktree(directory)):
            path = os.path.join(worktree.common_directory, OWNERS_FILENAME)
            if isinstance(owners := read_json_object(path).get("owners"), list):
                return worktree.common_directory if len(owners) > 1 else None
        directory, name = os.path.split(directory)
        if not name:
            return None


def _repair_hooks() -> None:
    from gitmeter.hooks.error_log import record_hook_error
    from gitmeter.ledger.connection import close_all_connections, open_read_only_ledger
    from gitmeter.operations.hook_installation import restore_hooks

    try:
        if ledger := open_read_only_ledger(_REPAIR_TIMEOUT_SECONDS):
            restore_hooks(ledger)
    except Exception as error:
        record_hook_error(error, "the repair of hooks")
    finally:
        close_all_connections()
