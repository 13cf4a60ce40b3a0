"""`forget`: erasing everything that is stored for a clone."""

import os
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from gitmeter.consent.repository_groups import regroup_clones
from gitmeter.consent.snapshots import mark_intervals_erased
from gitmeter.core.filesystem import FileInUseError, remove_file, wait_until_closed
from gitmeter.core.locking import (
    INGEST_LOCK,
    QUEUE_LOCK,
    RECOVERY_LOCK,
    acquire_lock,
    wait_silently,
)
from gitmeter.core.paths import (
    HOOK_ERROR_FILENAME,
    KEY_FILENAME,
    LEDGER_FILENAME,
    get_data_directory,
    get_data_path,
)
from gitmeter.git.config import edit_config
from gitmeter.ingest.progress import ProgressListener
from gitmeter.ledger.backup import create_backup, get_backup_time_ms, remove_ledger_copies
from gitmeter.ledger.call_index import rebuild_call_index
from gitmeter.ledger.clones import delete_clone, list_clones
from gitmeter.ledger.connection import (
    Transaction,
    close_all_connections,
    vacuum_ledger,
)
from gitmeter.operations.erasure_plan import ErasurePlan
from gitmeter.operations.hook_installation import remove_clone_hooks
from gitmeter.operations.hook_problems import HookProblem
from gitmeter.operations.own_config import compute_config_erasure
from gitmeter.operations.statement_erasure import StatementErasure, erase_statements
from gitmeter.operations.status_line_files import remove_status_line_files

_DATA_FILENAMES = (
    KEY_FILENAME,  # first, because no interval grants consent without it
    HOOK_ERROR_FILENAME,
    f"{LEDGER_FILENAME}-wal",
    f"{LEDGER_FILENAME}-shm",
    LEDGER_FILENAME,
)


class ErasureResult(NamedTuple):
    hook_problems: list[HookProblem]
    statements: StatementErasure


def erase_clones(plan: ErasurePlan, listener: ProgressListener) -> ErasureResult:
    """Execute `plan`. The ledger is changed last, so that an interrupted run can be repeated."""
    hook_problems: list[HookProblem] = []
    statement_erasure = erase_statements(plan)
    for target in plan.targets:
        if target.repository:
            clone = target.locations[-1] if target.locations else None
            edit_config(
                target.repository.common_directory, partial(compute_config_erasure, plan.ledger)
            )
            hook_problems += remove_clone_hooks(plan.ledger, target.repository, clone)
    if os.path.isdir(get_data_directory()):
        remove_status_line_files()
        if plan.erases_ledger:
            _delete_data_files(listener)
        else:
            _delete_ledger_rows(plan, listener)
    return ErasureResult(hook_problems, statement_erasure)


def _delete_ledger_rows(plan: ErasurePlan, listener: ProgressListener) -> None:
    ledger = plan.ledger
    clone_ids = {location.clone_id for target in plan.targets for location in target.locations}
    with acquire_lock(INGEST_LOCK, listener.on_wait or wait_silently):
        had_backup = get_backup_time_ms() is not None
        remove_ledger_copies()  # first, so that no copy outlives the rows if this is interrupted
        with Transaction(ledger):
            for location in list_clones(ledger):
                if location.clone_id in clone_ids:
                    mark_intervals_erased(ledger, location.location_id)
            for clone_id in clone_ids:
                delete_clone(ledger, clone_id)
            regroup_clones(ledger)
            rebuild_call_index(ledger)
        remove_file(get_data_path(HOOK_ERROR_FILENAME))
        vacuum_ledger(ledger)
        if had_backup:
            create_backup(ledger)


def _delete_data_files(listener: ProgressListener) -> None:
    with acquire_lock(INGEST_LOCK, listener.on_wait or wait_silently):
        close_all_connections()
        wait_until_closed(get_data_path(LEDGER_FILENAME))  # before anything is deleted
        remove_ledger_copies()
        for filename in _DATA_FILENAMES:
            remove_file(get_data_path(filename))
    for lock_name in (QUEUE_LOCK, RECOVERY_LOCK, INGEST_LOCK):
        with suppress(FileInUseError):  # a waiting ingest has it open, and it holds no data
            remove_file(get_data_path(lock_name))
    directory = get_data_directory()
    if not os.listdir(directory) and not os.environ.get("GITMETER_HOME"):
        os.rmdir(directory)
