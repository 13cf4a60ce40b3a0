"""The clone in which a command runs. `load_workspace` only reads, and `sync_workspace` writes."""

import os
import sqlite3
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

from gitmeter.attribution.clone_sync import sync_declarations
from gitmeter.consent import snapshots
from gitmeter.consent.clock_correction import correct_intervals
from gitmeter.consent.repository_groups import regroup_clones, update_origin_id
from gitmeter.consent.signed_intervals import get_interval_key, select_interval_keys
from gitmeter.consent.signing_key import describe_key_problem, load_private_key
from gitmeter.consent.worktree_roots import fire_creation_triggers, record_worktree_roots
from gitmeter.core.errors import GitmeterError
from gitmeter.core.timestamps import format_local_time, get_current_time_ms
from gitmeter.git.dot_git import compute_config_fingerprint, find_worktree
from gitmeter.git.identity import FileIdentity, read_identity
from gitmeter.git.origin import canonicalize_origin
from gitmeter.git.repository import Repository, find_superproject, get_clone_directory
from gitmeter.git.repository_id import read_repository_id
from gitmeter.ledger import clones
from gitmeter.ledger.clones import Clone
from gitmeter.ledger.connection import Ledger, Transaction
from gitmeter.ledger.session_directories import record_session_directory
from gitmeter.model.repository_ids import CLONE_ID_PREFIX


class Workspace(NamedTuple):
    repository: Repository
    identity: FileIdentity  # of the common directory
    clone: Clone | None  # None if it has never been measured
    measured_since_ms: int | None  # None unless it is measured now


class UnmeasuredCause(StrEnum):
    """The values of `cause` in `status --json`."""

    UNREADABLE_CONFIG = "config"
    UNAVAILABLE_KEY = "key"
    TURNED_OFF = "off"
    MOVED = "moved"
    INVALID_SIGNATURE = "seal"
    COPIED = "copied"
    RECREATED = "remade"
    NEVER_MEASURED = "never"


class UnmeasuredReason(NamedTuple):
    cause: UnmeasuredCause
    consent_end_ms: int = 0  # for TURNED_OFF
    previous_directory: str = ""  # for MOVED


class NotMeasuredError(GitmeterError):
    def __init__(self, reason: UnmeasuredReason) -> None:
        super().__init__(f"This clone is not measured: {describe_unmeasured_reason(reason)}.")
        self.reason = reason


def load_workspace(ledger: Ledger, repository: Repository) -> Workspace:
    """Return the workspace of `repository`, writing neither the ledger nor the git config.

    A submodule that has never been measured resolves to its superproject, if that has been. A clone
    that only its config knows counts as never measured until `sync_workspace` recovers it.
    """
    identity = require_identity(repository)
    clone = clones.find_clone(ledger, identity.location_id)
    if clone:
        return Workspace(repository, identity, clone, _read_measured_since(ledger, clone))
    if superproject := find_superproject(repository):
        outer_workspace = load_workspace(ledger, superproject)
        if outer_workspace.clone:
            return outer_workspace
    return Workspace(repository, identity, None, None)


def _read_measured_since(ledger: Ledger, clone: Clone) -> int | None:
    """Return the start of the open interval that `sync_clone` would leave in the snapshot."""
    private_key = load_private_key()
    if private_key is None:
        return None
    try:
        if compute_config_fingerprint(clone.path) == clone.config_fingerprint:
            return clones.get_open_interval_start(ledger, clone.location_id)
        from gitmeter.git.config import read_config

        config_values = read_config(clone.path)
    except OSError, GitmeterError:
        return None
    intervals = snapshots.compute_intervals(
        ledger, private_key, clone.location_id, config_values, get_current_time_ms()
    )
    return next((interval.start_ms for interval in intervals if interval.is_open), None)


def sync_workspace(
    ledger: Ledger,
    repository: Repository,
    exact: bool = False,
    force: bool = False,
    is_command: bool = True,
) -> Workspace:
    """Run `sync_clone` for `repository`, record its worktrees, and return its workspace.

    Unless `exact` is set, a submodule that has never been measured resolves to its superproject,
    if that has been. If `is_command` is set, the session whose shell runs this process is recorded.
    """
    private_key = load_private_key()
    identity = require_identity(repository)
    clone = snapshots.find_or_recover_clone(ledger, private_key, identity)
    if not (clone or exact) and (superproject := find_superproject(repository)):
        outer_workspace = sync_workspace(ledger, superproject, force=force, is_command=is_command)
        if outer_workspace.clone:
            return outer_workspace
    is_synced = clone and private_key and sync_clone(ledger, private_key, clone, force)
    if is_synced and clone and clone.origin_id.startswith(CLONE_ID_PREFIX):
        update_origin_id(ledger, clone.location_id)  # a first commit does not change the config
    regroup_clones(ledger)
    if not (clone and is_synced):
        return Workspace(repository, identity, clone, None)
    since_ms = clones.get_open_interval_start(ledger, clone.location_id)
    if since_ms is not None:
        if get_clone_directory(clone.path) == clone.path:  # `sync_clone` cannot find its worktree
            record_worktree_roots(ledger, clone.path, clone.location_id, repository.worktree_root)
        if is_command:
            _record_current_session(ledger, clone)
    return Workspace(repository, identity, clones.find_clone(ledger, clone.location_id), since_ms)


def _record_current_session(ledger: Ledger, clone: Clone) -> None:
    from gitmeter.clients.registry import get_current_session_id

    if session_id := get_current_session_id():
        with suppress(FileNotFoundError):
            worktree = find_worktree(directory := os.getcwd())
            if worktree and worktree.common_directory == clone.path:
                now_ms = get_current_time_ms()
                record_session_directory(ledger, clone.clone_id, session_id, directory, now_ms)


def sync_clone(ledger: Ledger, private_key: bytes, clone: Clone, force: bool = False) -> bool:
    """Update the ledger from the clone's config. Return False if that cannot be read.

    A config with an unchanged fingerprint is read only if `force` is set.
    """
    try:
        is_present = snapshots.update_presence(ledger, clone, get_current_time_ms())
        if is_present and (
            force or compute_config_fingerprint(clone.path) != clone.config_fingerprint
        ):
            _import_config(ledger, private_key, clone)
        if is_present != (clone.missing_since_ms is None):
            regroup_clones(ledger)
        correct_intervals(ledger, private_key, clone, is_present)
        if is_present:
            sync_declarations(ledger, clone)
            with suppress(sqlite3.OperationalError):  # a ledger that is not writable can report
                if clones.get_open_interval_start(ledger, clone.location_id) is not None:
                    record_worktree_roots(ledger, clone.path, clone.location_id)
                else:  # a call from before `off` may still be deferred
                    fire_creation_triggers(ledger, get_clone_directory(clone.path))
    except OSError, GitmeterError:
        return False
    return True


def _import_config(ledger: Ledger, private_key: bytes, clone: Clone) -> None:
    from gitmeter.attribution import branch_sync
    from gitmeter.git.config import read_config

    with Transaction(ledger):  # `on`, `off` and `task` also write the config inside a transaction
        now_ms = get_current_time_ms()
        fingerprint = compute_config_fingerprint(clone.path)
        config_values = read_config(clone.path)
        intervals = snapshots.compute_intervals(
            ledger, private_key, clone.location_id, config_values, now_ms
        )
        clones.save_intervals(ledger, clone.location_id, intervals)
        branch_sync.sync_branch_bindings(ledger, clone, config_values, now_ms)
        update_origin_id(ledger, clone.location_id)
        clones.set_config_fingerprint(ledger, clone.location_id, fingerprint)
        if branch_sync.compute_config_changes(ledger, clone.clone_id, config_values, now_ms):
            with suppress(OSError, GitmeterError):  # the ledger is correct without these keys
                branch_sync.write_branch_keys(ledger, clone, now_ms, timeout_seconds=0)


def require_identity(repository: Repository) -> FileIdentity:
    if identity := read_identity(repository.common_directory):
        return identity
    raise GitmeterError(
        f"The git directory {repository.common_directory} no longer exists. "
        "Run the command from another directory."
    )


def get_repository_id(workspace: Workspace) -> str:
    """Return the `Clone.repository` of the clones that a report in `workspace` covers."""
    if workspace.clone:
        return workspace.clone.repository
    return canonicalize_origin(get_origin_id(workspace))


def get_origin_id(workspace: Workspace) -> str:
    """Return the repository id as this clone spells it. Statement keys are derived from it."""
    if workspace.clone:
        return workspace.clone.origin_id
    return read_repository_id(workspace.repository.common_directory, workspace.identity.location_id)


def get_unmeasured_reason(ledger: Ledger, workspace: Workspace) -> UnmeasuredReason:
    """Return why `workspace.measured_since_ms` is None. This only reads."""
    from gitmeter.git.config import read_config

    try:
        config_values = read_config(workspace.repository.common_directory)
    except OSError, GitmeterError:
        return UnmeasuredReason(UnmeasuredCause.UNREADABLE_CONFIG)
    identity = workspace.identity
    has_own_intervals = get_interval_key(identity.location_id) in config_values
    if (workspace.clone or has_own_intervals) and not load_private_key():
        return UnmeasuredReason(UnmeasuredCause.UNAVAILABLE_KEY)
    if workspace.clone:
        intervals = clones.list_location_intervals(ledger, identity.location_id)
        now_ms = get_current_time_ms()  # an interval is open if the snapshot is behind the config
        ends_ms = [min(end, now_ms) for start, end in intervals if start <= now_ms]
        end_ms = max(ends_ms, default=now_ms)
        return UnmeasuredReason(UnmeasuredCause.TURNED_OFF, consent_end_ms=end_ms)
    previous_locations = snapshots.find_previous_locations(ledger, identity, config_values)
    if previous_locations and previous_locations[-1].path != identity.path:
        directory = get_clone_directory(previous_locations[-1].path)
        return UnmeasuredReason(UnmeasuredCause.MOVED, previous_directory=directory)
    if has_own_intervals:
        return UnmeasuredReason(UnmeasuredCause.INVALID_SIGNATURE)
    if select_interval_keys(config_values):
        return UnmeasuredReason(UnmeasuredCause.COPIED)
    if clones.find_clones_at(ledger, identity.path):
        return UnmeasuredReason(UnmeasuredCause.RECREATED)
    return UnmeasuredReason(UnmeasuredCause.NEVER_MEASURED)


def describe_unmeasured_reason(reason: UnmeasuredReason) -> str:
    """Return the cause and its remedy as a clause that follows "This clone is not measured: "."""
    remedy = "run `git meter on` to measure from now on"
    match reason.cause:
        case UnmeasuredCause.UNREADABLE_CONFIG:
            return "its git config cannot be read; fix the file, and no call will be lost"
        case UnmeasuredCause.UNAVAILABLE_KEY:
            return describe_key_problem()
        case UnmeasuredCause.TURNED_OFF:
            return f"consent ended on {format_local_time(reason.consent_end_ms)}; {remedy}"
        case UnmeasuredCause.MOVED:
            return (
                f"it was moved from {reason.previous_directory}; "
                "run `git meter on` to continue its history"
            )
        case UnmeasuredCause.INVALID_SIGNATURE:
            return f"its consent was erased, edited or signed with another key; {remedy}"
        case UnmeasuredCause.COPIED:
            return f"it is a copy of a measured clone, and consent is not copied; {remedy}"
        case UnmeasuredCause.RECREATED:
            return f"it is not the clone that was measured at this path; {remedy}"
        case UnmeasuredCause.NEVER_MEASURED:
            return "it has not been turned on; run `git meter on`"
