"""`doctor`: diagnosing the installation, and repairing what needs no decision from the user."""

from typing import NamedTuple

from gitmeter.core.filesystem import remove_file
from gitmeter.core.locking import INGEST_LOCK, acquire_lock, wait_silently
from gitmeter.core.paths import HOOK_ERROR_FILENAME, LEDGER_FILENAME, get_data_path
from gitmeter.git.repository import Repository, discover_repository
from gitmeter.ingest.progress import IngestResult, ProgressListener
from gitmeter.ledger.backup import set_aside_database
from gitmeter.ledger.connection import close_all_connections, open_ledger
from gitmeter.operations.diagnosis import (
    BackupState,
    Diagnosis,
    LedgerState,
    check_backup,
    check_ledger,
    diagnose_installation,
)
from gitmeter.operations.hook_diagnosis import diagnose_hooks
from gitmeter.operations.hook_setup import reinstall_hooks
from gitmeter.operations.ingest import refresh_backup, update_ledger
from gitmeter.workspace import sync_workspace


class Repairs(NamedTuple):
    corrupt_file_path: str | None = None  # where the corrupt or empty ledger was moved
    reinstalled_hooks: bool = False
    replaced_backup: bool = False
    ingest_result: IngestResult = IngestResult()


class DoctorResult(NamedTuple):
    diagnosis: Diagnosis  # after the repairs
    repairs: Repairs


def run_doctor(repair: bool, listener: ProgressListener) -> DoctorResult:
    repository = discover_repository()
    repairs = _repair_installation(repository, listener) if repair else Repairs()
    return DoctorResult(diagnose_installation(repository), repairs)


def _repair_installation(repository: Repository | None, listener: ProgressListener) -> Repairs:
    ledger_state = check_ledger()
    if ledger_state is LedgerState.UNUSED:
        return Repairs()
    corrupt_file_path = None if ledger_state.is_usable else _set_aside_corrupt_ledger(listener)
    ledger = open_ledger()  # which restores a missing ledger from the backup
    workspace = sync_workspace(ledger, repository) if repository else None
    reinstalled_hooks = False
    if workspace:
        problems = diagnose_hooks(ledger, workspace)
        reinstall_hooks(ledger, workspace)
        remaining_problems = diagnose_hooks(ledger, workspace)
        reinstalled_hooks = any(problem not in remaining_problems for problem in problems)
    ingest_result = update_ledger(ledger, listener)
    replaces_backup = check_backup(ledger) not in (BackupState.CURRENT, BackupState.UNNEEDED)
    if replaces_backup:
        refresh_backup(ledger)
    remove_file(get_data_path(HOOK_ERROR_FILENAME))
    return Repairs(corrupt_file_path, reinstalled_hooks, replaces_backup, ingest_result)


def _set_aside_corrupt_ledger(listener: ProgressListener) -> str | None:
    with acquire_lock(INGEST_LOCK, listener.on_wait or wait_silently):
        is_corrupt = check_ledger() in (LedgerState.CORRUPT, LedgerState.EMPTY)  # still
        close_all_connections()
        return set_aside_database(LEDGER_FILENAME) if is_corrupt else None
