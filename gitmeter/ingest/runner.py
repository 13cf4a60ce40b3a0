"""Running an ingest under the ingest lock."""

import sqlite3
from contextlib import suppress

from gitmeter.consent.signing_key import load_private_key
from gitmeter.core.locking import INGEST_LOCK, acquire_lock
from gitmeter.ingest.coverage import is_ingest_time_outdated, record_ingest
from gitmeter.ingest.planner import IngestPlan, RepriceScope, get_parser_versions, plan_ingest
from gitmeter.ingest.progress import (
    IngestResult,
    ProgressCallback,
    ProgressListener,
    ignore_progress,
)
from gitmeter.ledger.backup import create_backup, has_calls_missing_from_backup, is_backup_due
from gitmeter.ledger.checkpoints import delete_checkpoints, load_checkpoints
from gitmeter.ledger.connection import Ledger, get_data_version, has_ledger
from gitmeter.ledger.deferrals import has_due_sources, reset_due_sources
from gitmeter.model.sources import Source

MAX_RETRY_PASSES = 3


def ingest_changes(
    ledger: Ledger, listener: ProgressListener, reprice_scope: RepriceScope | None = None
) -> IngestResult:
    """Ingest the sources that have changed. The lock is taken only if there is work to do."""
    data_version = get_data_version(ledger)
    plan = plan_ingest(ledger, reprice_scope)
    if plan is None:
        _create_overdue_backup(ledger)
        return _finish_idle_ingest(ledger)
    with acquire_lock(INGEST_LOCK, listener.on_wait) as is_acquired:
        if not (is_acquired and has_ledger()):  # `forget` may have held the lock
            return IngestResult()
        if get_data_version(ledger) != data_version:
            plan = plan_ingest(ledger, reprice_scope)
        return (
            _execute_plan(ledger, plan, listener.on_progress)
            if plan
            else _finish_idle_ingest(ledger)
        )


def ingest_changes_with_lock_held(
    ledger: Ledger, session_sources: list[Source] | None = None
) -> None:
    """Ingest `session_sources`, or all sources if that is None."""
    if plan := plan_ingest(ledger, None, session_sources):
        _execute_plan(ledger, plan, ignore_progress)
    elif session_sources is None:
        _finish_idle_ingest(ledger)


def _create_overdue_backup(ledger: Ledger) -> None:
    """The calls of the last day before a pause were stored while no backup was due."""
    is_due = has_ledger() and is_backup_due() and is_ingest_time_outdated(ledger)
    if is_due and has_calls_missing_from_backup(ledger):
        with suppress(OSError, sqlite3.OperationalError), acquire_lock(INGEST_LOCK) as is_acquired:
            if is_acquired and has_ledger():
                create_backup(ledger)


def _finish_idle_ingest(ledger: Ledger) -> IngestResult:
    if is_ingest_time_outdated(ledger) and load_private_key():
        with suppress(sqlite3.OperationalError):  # a ledger that is not writable can still report
            record_ingest(ledger)
    return IngestResult()


def _execute_plan(ledger: Ledger, plan: IngestPlan, on_progress: ProgressCallback) -> IngestResult:
    """Execute `plan`, and read again the deferred sources for which it has found evidence."""
    result = _execute_pass(ledger, plan, on_progress)
    for _ in range(MAX_RETRY_PASSES):
        if not (has_due_sources(ledger) and (retry_plan := plan_ingest(ledger, None))):
            break
        new_call_count = _execute_pass(ledger, retry_plan, ignore_progress).new_call_count
        result = result._replace(new_call_count=result.new_call_count + new_call_count)
    if not plan.is_partial:
        record_ingest(ledger)
    if is_backup_due() and (result.new_call_count or has_calls_missing_from_backup(ledger)):
        create_backup(ledger)
    return result


def _execute_pass(ledger: Ledger, plan: IngestPlan, on_progress: ProgressCallback) -> IngestResult:
    # A report with nothing new to read does not import these.
    from gitmeter.attribution.call_branch import CallBranchResolver
    from gitmeter.consent.filter import ConsentFilter
    from gitmeter.ingest.jobs import ReadTask, schedule_jobs
    from gitmeter.ingest.pipeline import ingest_sources
    from gitmeter.ingest.reconciliation import reconcile_sessions
    from gitmeter.ingest.repricing import reprice_calls

    reset_due_sources(ledger)
    checkpoints = load_checkpoints(ledger, plan.changed_sources, get_parser_versions())
    schedule = schedule_jobs(map(ReadTask, plan.changed_sources, checkpoints, strict=True))
    # The schedule has these in encoded form. Free their memory for the calls.
    plan.changed_sources.clear()
    checkpoints.clear()
    on_progress(0, schedule.total_bytes)  # before any worker starts, so that it can abort
    consent_filter = ConsentFilter(
        ledger,
        plan.private_key,
        plan.unreadable_location_ids,
        CallBranchResolver(ledger).resolve_branches,
    )
    result = ingest_sources(ledger, plan.resolver, consent_filter, schedule, on_progress)
    reconcile_sessions(ledger, plan.resolver, check_consent=True)
    delete_checkpoints(ledger, plan.orphaned_checkpoints)
    repriced_count = reprice_calls(ledger, plan.resolver, plan.retry_clone_ids, plan.reprice_scope)
    return result._replace(
        unreadable_sources=(*plan.listing_errors, *result.unreadable_sources),
        repriced_call_count=repriced_count,
    )
