"""`on` and `off`: giving and ending consent."""

import sqlite3
from typing import NamedTuple

from gitmeter.clients.registry import list_client_directories
from gitmeter.consent import snapshots
from gitmeter.consent.clock_correction import create_open_interval, read_clock
from gitmeter.consent.config_intervals import delete_open_intervals, write_intervals
from gitmeter.consent.location_consents import LocationConsent, LocationConsents
from gitmeter.consent.lost_key import list_clones_needing_consent
from gitmeter.consent.signed_intervals import close_intervals, get_interval_key, verify_intervals
from gitmeter.consent.signing_key import ensure_private_key, load_private_key
from gitmeter.consent.worktree_roots import record_worktree_roots
from gitmeter.core.filesystem import remove_file
from gitmeter.core.intervals import Interval
from gitmeter.core.paths import HOOK_ERROR_FILENAME, get_data_path
from gitmeter.core.timestamps import get_current_time_ms
from gitmeter.git.config import read_config
from gitmeter.git.repository import (
    Repository,
    get_clone_directory,
)
from gitmeter.ingest.future_calls import find_future_calls
from gitmeter.ingest.progress import ProgressListener
from gitmeter.ledger import clones, hook_state
from gitmeter.ledger.backup import get_backup_time_ms
from gitmeter.ledger.clock_readings import set_clock_reading
from gitmeter.ledger.clones import Clone
from gitmeter.ledger.connection import Ledger, Transaction, open_ledger, open_memory_ledger
from gitmeter.ledger.consent_overrides import add_consent_overrides
from gitmeter.ledger.retry_triggers import TriggerKind, fire_trigger
from gitmeter.operations.clone_identity import prepare_clone_identity
from gitmeter.operations.hook_installation import clear_notice_marks, remove_clone_hooks
from gitmeter.operations.hook_problems import HookProblem
from gitmeter.operations.hook_setup import HookOptions, HookSetup, configure_hooks
from gitmeter.operations.ingest import refresh_backup, update_ledger
from gitmeter.workspace import Workspace, require_identity, sync_workspace


class StartResult(NamedTuple):
    is_changed: bool  # False if the clone was measured already
    path: str
    since_ms: int
    person: str | None
    hooks: HookSetup
    paths_needing_consent: list[str]  # of the other clones whose consent a lost key signed


class StopResult(NamedTuple):
    is_changed: bool  # False if the clone was not measured
    path: str
    hook_problems: list[HookProblem]


def start_measuring(
    repository: Repository, person: str | None, anonymous: bool, hook_options: HookOptions
) -> StartResult:
    """Open a consent interval unless one is open, and install or remove the hooks.

    A stored person changes only if `person` or `anonymous` is given.
    """
    common_directory = repository.common_directory
    ledger = open_ledger(create=True)
    future_calls = find_future_calls(ledger)
    with Transaction(ledger):
        private_key = ensure_private_key()
        workspace = sync_workspace(ledger, repository, exact=True, force=True)
        earlier_consent = LocationConsents(ledger)[workspace.identity.location_id]
        clone, intervals_by_location = _open_interval(ledger, workspace)
        if workspace.measured_since_ms is None:
            _keep_earlier_consent(ledger, clone, earlier_consent, future_calls)
        is_new = workspace.clone is None and clone.clone_id == clone.location_id
        prepare_clone_identity(ledger, clone, private_key, is_new, person, anonymous)
        for directory in list_client_directories():
            hook_state.record_client_directory(ledger, directory.client, directory.path)
        record_worktree_roots(ledger, common_directory, clone.location_id, repository.worktree_root)
        write_intervals(private_key, common_directory, intervals_by_location)
    clone = sync_workspace(ledger, repository, exact=True).clone or clone

    hooks = configure_hooks(ledger, repository, clone, hook_options)
    remove_file(get_data_path(HOOK_ERROR_FILENAME))
    clear_notice_marks(common_directory)
    return StartResult(
        is_changed=workspace.measured_since_ms is None,
        path=get_clone_directory(common_directory),
        since_ms=next(i.start_ms for i in intervals_by_location[clone.location_id] if i.is_open),
        person=clone.person,
        hooks=hooks,
        paths_needing_consent=list_clones_needing_consent(ledger, private_key),
    )


def _open_interval(ledger: Ledger, workspace: Workspace) -> tuple[Clone, dict[str, list[Interval]]]:
    """Open an interval in the ledger, and close those of the locations that the clone continues.

    Return the clone, and the intervals of all these locations by location id.
    """
    now_ms = get_current_time_ms()
    config_values = read_config(workspace.repository.common_directory)
    locations = snapshots.find_previous_locations(ledger, workspace.identity, config_values)
    clone = workspace.clone or snapshots.register_clone(
        ledger, workspace.identity, locations[-1] if locations else None
    )
    intervals_by_location = {
        location.location_id: snapshots.close_snapshot(ledger, location.location_id, now_ms)
        for location in locations
    }
    for location in locations:
        snapshots.update_presence(ledger, location, now_ms)
        if workspace.clone is None:  # its trees and reflogs are evidence for the old path too
            fire_trigger(ledger, TriggerKind.LOCATION, location.location_id)
    intervals = clones.list_location_intervals(ledger, clone.location_id)
    if workspace.measured_since_ms is None:
        new_interval = create_open_interval(ledger, clone.location_id, now_ms)
        intervals = [*close_intervals(intervals, now_ms), new_interval]
        set_clock_reading(ledger, clone.location_id, read_clock())
        clones.save_intervals(ledger, clone.location_id, intervals)
    return clone, intervals_by_location | {clone.location_id: intervals}


def _keep_earlier_consent(
    ledger: Ledger, clone: Clone, consent: LocationConsent, future_calls: dict[int, int]
) -> None:
    """Judge `future_calls`, which precede this `on` or `off`, by the `consent` before it."""
    overrides = {key: consent.is_granted_at(time_ms) for key, time_ms in future_calls.items()}
    add_consent_overrides(ledger, clone.location_id, overrides)


def stop_measuring(repository: Repository, listener: ProgressListener) -> StopResult:
    """End consent and remove the hooks, even if the ledger is unusable, and then ingest."""
    now_ms = get_current_time_ms()
    ledger = None
    try:
        ledger = open_ledger()
        workspace = sync_workspace(ledger, repository)
        repository = workspace.repository
        earlier_consent = LocationConsents(ledger)[workspace.identity.location_id]
    finally:
        result = _end_consent(ledger or open_memory_ledger(), repository, now_ms)
    if result.is_changed and earlier_consent.clone:
        future_calls = find_future_calls(ledger)
        with Transaction(ledger):
            _keep_earlier_consent(ledger, earlier_consent.clone, earlier_consent, future_calls)
    update_ledger(ledger, listener)
    if result.is_changed and get_backup_time_ms() is not None:
        refresh_backup(ledger)  # without the clone's config, a restore would reopen the interval
    return result


def _end_consent(ledger: Ledger, repository: Repository, now_ms: int) -> StopResult:
    """Close the open intervals in the ledger and in the config, in each even if the other fails."""
    common_directory = repository.common_directory
    private_key = load_private_key()
    config_values = read_config(common_directory)
    identity = require_identity(repository)
    location_id = identity.location_id

    signed_values = config_values.get(get_interval_key(location_id), [])
    intervals = verify_intervals(private_key, location_id, signed_values) if private_key else []
    is_changed = any(interval.is_open for interval in intervals)
    intervals_by_location = {location_id: close_intervals(intervals, now_ms)}
    clone = ledger_error = None
    try:
        with Transaction(ledger):
            clone = clones.find_clone(ledger, location_id)
            locations = snapshots.find_previous_locations(ledger, identity, config_values)
            for location in filter(None, [*locations, clone]):
                if clones.get_open_interval_start(ledger, location.location_id) is not None:
                    is_changed = True
                    set_clock_reading(ledger, location.location_id, read_clock())
                intervals = snapshots.close_snapshot(ledger, location.location_id, now_ms)
                intervals_by_location[location.location_id] = intervals
                hook_state.clear_hook_worktrees(ledger, location.clone_id)
    except sqlite3.Error as error:
        ledger_error, clone = error, None

    if private_key:
        write_intervals(private_key, common_directory, intervals_by_location)
    else:
        delete_open_intervals(common_directory, location_id, intervals_by_location[location_id])
    hook_problems = remove_clone_hooks(ledger, repository, clone)
    if ledger_error:
        raise ledger_error
    return StopResult(is_changed, get_clone_directory(common_directory), hook_problems)
