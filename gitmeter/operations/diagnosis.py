"""The checks of `doctor`. They repair nothing and store no call."""

import os
import sqlite3
from enum import Enum, auto
from typing import NamedTuple

from gitmeter.clients.protocol import UnreadableSource
from gitmeter.clients.registry import ClientDirectory
from gitmeter.consent.lost_key import list_clones_needing_consent
from gitmeter.consent.signing_key import load_private_key
from gitmeter.core.errors import CorruptLedgerError, convert_to_expected_error
from gitmeter.core.paths import BACKUP_FILENAME, get_data_path
from gitmeter.core.timestamps import get_current_time_ms
from gitmeter.git.repository import Repository
from gitmeter.ingest.coverage import get_shortest_retention_ms
from gitmeter.ingest.planner import list_known_directories
from gitmeter.ingest.probe import find_unreadable_sources
from gitmeter.ledger import backup
from gitmeter.ledger.clones import get_first_consent_ms, list_clones
from gitmeter.ledger.connection import (
    Ledger,
    close_all_connections,
    has_ever_consented,
    has_ledger,
    open_ledger,
    open_memory_ledger,
)
from gitmeter.ledger.coverage import get_last_ingest_ms
from gitmeter.ledger.recovery import verify_ledger
from gitmeter.ledger.segments import get_latest_call_ms, list_unpriced_models
from gitmeter.operations.hook_diagnosis import diagnose_hooks
from gitmeter.operations.hook_problems import HookProblem
from gitmeter.operations.status import read_hook_error
from gitmeter.reports.scope import list_clones_in_scope
from gitmeter.workspace import (
    UnmeasuredReason,
    get_repository_id,
    get_unmeasured_reason,
    sync_workspace,
)


class LedgerState(Enum):
    INTACT = auto()
    UNUSED = auto()  # the user has never consented
    MISSING = auto()
    EMPTY = auto()
    CORRUPT = auto()

    @property
    def is_usable(self) -> bool:
        return self in (LedgerState.INTACT, LedgerState.UNUSED)


class BackupState(Enum):
    CURRENT = auto()
    UNNEEDED = auto()  # no call is stored
    MISSING = auto()
    OUTDATED = auto()
    CORRUPT = auto()


class Diagnosis(NamedTuple):
    ledger_state: LedgerState
    backup_state: BackupState
    backup_ms: int | None
    clone_count: int
    is_key_missing: bool
    clones_needing_consent: list[str]  # the directories of those signed with a lost key
    measured_since_ms: int | None
    unmeasured_reason: UnmeasuredReason | None
    hook_problems: list[HookProblem]
    hook_error: str | None
    directories: list[ClientDirectory]  # those that exist
    unreadable_directories: list[ClientDirectory]
    unreadable_sources: list[UnreadableSource]
    last_ingest_ms: int | None
    is_ingest_overdue: bool  # more than half of a client's retention period has passed
    unpriced_models: list[str | None]


def check_ledger() -> LedgerState:
    if not has_ledger():
        return LedgerState.MISSING if has_ever_consented() else LedgerState.UNUSED
    try:
        verify_ledger(open_ledger())
    except (CorruptLedgerError, sqlite3.Error) as error:
        corruption = convert_to_expected_error(error)
        if not isinstance(corruption, CorruptLedgerError):
            raise
        close_all_connections()
        return LedgerState.EMPTY if corruption.is_empty else LedgerState.CORRUPT
    return LedgerState.INTACT


def check_backup(ledger: Ledger) -> BackupState:
    backup_ms, latest_call_ms = backup.get_backup_time_ms(), get_latest_call_ms(ledger)
    if backup_ms is None:
        return BackupState.UNNEEDED if latest_call_ms is None else BackupState.MISSING
    if not backup.is_database_intact(get_data_path(BACKUP_FILENAME)):
        return BackupState.CORRUPT
    latest_call_ms = min(latest_call_ms or 0, get_current_time_ms())
    is_outdated = latest_call_ms - backup_ms > 2 * backup.BACKUP_INTERVAL_MS
    return BackupState.OUTDATED if is_outdated else BackupState.CURRENT


def diagnose_installation(repository: Repository | None) -> Diagnosis:
    """Run every check. Those that need the ledger find nothing while it is not usable."""
    ledger_state = check_ledger()
    ledger = open_ledger() if ledger_state.is_usable else open_memory_ledger()
    workspace = None
    if repository and ledger_state.is_usable:
        workspace = sync_workspace(ledger, repository)
    unmeasured_reason = None
    if workspace and workspace.measured_since_ms is None:
        unmeasured_reason = get_unmeasured_reason(ledger, workspace)
    directories = [d for d in list_known_directories(ledger) if os.path.exists(d.path)]
    clones = list_clones_in_scope(ledger, get_repository_id(workspace) if workspace else None)
    private_key = load_private_key()
    last_ingest_ms = get_last_ingest_ms(ledger)
    return Diagnosis(
        ledger_state=ledger_state,
        backup_state=check_backup(ledger),
        backup_ms=backup.get_backup_time_ms(),
        clone_count=len({clone.clone_id for clone in list_clones(ledger)}),
        is_key_missing=ledger_state is not LedgerState.UNUSED and not private_key,
        clones_needing_consent=list_clones_needing_consent(ledger, private_key)
        if private_key
        else [],
        measured_since_ms=workspace.measured_since_ms if workspace else None,
        unmeasured_reason=unmeasured_reason,
        hook_problems=diagnose_hooks(ledger, workspace) if workspace else [],
        hook_error=read_hook_error(),
        directories=directories,
        unreadable_directories=[d for d in directories if not os.access(d.path, os.R_OK)],
        unreadable_sources=find_unreadable_sources(ledger),
        last_ingest_ms=last_ingest_ms,
        is_ingest_overdue=_is_ingest_overdue(ledger, last_ingest_ms),
        unpriced_models=list_unpriced_models(ledger, {clone.clone_id for clone in clones}),
    )


def _is_ingest_overdue(ledger: Ledger, last_ingest_ms: int | None) -> bool:
    unread_since_ms = last_ingest_ms or get_first_consent_ms(ledger)
    retention_ms = get_shortest_retention_ms(ledger)
    if unread_since_ms is None or retention_ms is None:
        return False
    return get_current_time_ms() - unread_since_ms > retention_ms // 2
