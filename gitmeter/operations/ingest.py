"""Bringing the ledger up to date, for `ingest` and for the commands and hooks that imply it."""

from typing import NamedTuple

from gitmeter.consent.signing_key import KeyUnavailableError, load_private_key
from gitmeter.core.errors import UsageError
from gitmeter.core.locking import INGEST_LOCK, acquire_lock, wait_silently
from gitmeter.git.repository import discover_repository
from gitmeter.ingest.planner import RepriceScope, list_active_sources
from gitmeter.ingest.progress import IngestResult, ProgressListener
from gitmeter.ingest.reflogs import copy_reflogs
from gitmeter.ingest.runner import ingest_changes, ingest_changes_with_lock_held
from gitmeter.ledger.backup import create_backup
from gitmeter.ledger.clones import get_first_consent_ms
from gitmeter.ledger.connection import Ledger, open_ledger
from gitmeter.ledger.cost_cache import get_cost_versions
from gitmeter.ledger.coverage import list_coverage_gaps, mark_gaps_announced
from gitmeter.ledger.rollups import refresh_rollups
from gitmeter.operations.hook_installation import restore_hooks
from gitmeter.operations.settings import create_calendar, load_settings
from gitmeter.pricing.resolver import RateResolver
from gitmeter.workspace import get_repository_id, sync_workspace


class IngestCommandResult(NamedTuple):
    ingest_result: IngestResult
    has_measured_clone: bool


def update_ledger(
    ledger: Ledger, listener: ProgressListener, reprice_scope: RepriceScope | None = None
) -> IngestResult:
    """Ingest what has changed, and restore the hooks of measured clones."""
    result = ingest_changes(ledger, listener, reprice_scope)
    _finish_update(ledger)
    if new_gaps := list_coverage_gaps(ledger, only_unannounced=True):
        mark_gaps_announced(ledger)
    return result._replace(new_gaps=tuple(new_gaps))


def update_ledger_with_lock_held(ledger: Ledger) -> None:
    """The same as `update_ledger`, for a caller that holds the ingest lock."""
    ingest_changes_with_lock_held(ledger)
    _finish_update(ledger)


def _finish_update(ledger: Ledger) -> None:
    copy_reflogs(ledger)
    refresh_rollups(ledger)
    restore_hooks(ledger)


def update_ledger_for_session(ledger: Ledger, client_name: str, source_path: str) -> None:
    """Ingest only the session that writes `source_path`. The caller holds the ingest lock."""
    ingest_changes_with_lock_held(ledger, list_active_sources(client_name, source_path))
    copy_reflogs(ledger)


def refresh_backup(ledger: Ledger) -> None:
    """Back up now, after a change that the clients' files cannot restore."""
    with acquire_lock(INGEST_LOCK, wait_silently):
        create_backup(ledger)


def run_ingest(
    reprice: bool, since: str | None, all_repositories: bool, listener: ProgressListener
) -> IngestCommandResult:
    """Run `ingest`. Repricing covers this repository, or all if there is none here."""
    if not reprice and (since is not None or all_repositories):
        option = "--all" if since is None else "--since"
        raise UsageError(f"{option} requires --reprice. Add --reprice, or drop {option}.")
    settings = load_settings()
    start_ms = create_calendar(settings).parse_period(since, None).start_ms
    repository, ledger = discover_repository(), open_ledger()
    workspace = sync_workspace(ledger, repository) if repository else None
    reprice_scope = None
    if reprice:
        RateResolver.validate_custom_rates(settings)
        repository_id = get_repository_id(workspace) if workspace and not all_repositories else None
        reprice_scope = RepriceScope(repository_id, start_ms)
    result = update_ledger(ledger, listener, reprice_scope)
    if get_cost_versions(ledger):
        from gitmeter.operations.scope_costs import update_outdated_costs

        update_outdated_costs(ledger)
    RateResolver.validate_custom_rates(settings)
    has_measured_clone = get_first_consent_ms(ledger) is not None
    if has_measured_clone and not load_private_key():
        raise KeyUnavailableError
    return IngestCommandResult(result, has_measured_clone)
