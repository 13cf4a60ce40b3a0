"""What the commands that read the ledger do first."""

from enum import Enum, auto
from typing import NamedTuple

from gitmeter.attribution.ticket_pattern import validate_ticket_pattern
from gitmeter.consent.signing_key import KeyUnavailableError, load_private_key
from gitmeter.git.repository import Repository
from gitmeter.ingest.progress import IngestResult, ProgressListener
from gitmeter.ledger.clones import get_first_consent_ms
from gitmeter.ledger.connection import Ledger, open_ledger, open_read_only_ledger
from gitmeter.ledger.segments import has_segments
from gitmeter.operations.filters import FilterOptions as FilterOptions
from gitmeter.operations.filters import (
    expand_session_prefixes,
    resolve_axis_filters,
    resolve_commit_filter,
)
from gitmeter.operations.ingest import update_ledger
from gitmeter.operations.settings import create_calendar, load_settings
from gitmeter.pricing.resolver import RateResolver
from gitmeter.reports.query import Query
from gitmeter.reports.scope import list_clones_in_scope
from gitmeter.workspace import (
    UnmeasuredReason,
    Workspace,
    get_repository_id,
    get_unmeasured_reason,
    sync_workspace,
)


class QueryContext(NamedTuple):
    ledger: Ledger  # read-only
    workspace: Workspace | None  # None outside a repository
    settings: dict[str, str]
    query: Query
    ingest_result: IngestResult
    key_error: KeyUnavailableError | None  # set if no new call could be stored


class EmptyCause(Enum):
    NO_FILTER_MATCH = auto()
    NO_PERIOD_MATCH = auto()
    CLONE_NOT_MEASURED = auto()
    NO_CLONE_MEASURED = auto()
    NO_CALLS_YET = auto()


class EmptyReason(NamedTuple):
    cause: EmptyCause
    unmeasured_reason: UnmeasuredReason | None = None  # set for CLONE_NOT_MEASURED


def prepare_query(
    filters: FilterOptions, repository: Repository | None, listener: ProgressListener
) -> QueryContext:
    """Validate `filters`, bring the ledger up to date, and resolve `filters` to a query."""
    settings = load_settings()
    calendar = create_calendar(settings)
    period = calendar.parse_period(filters.since, filters.until, filters.period)
    axis_filters = resolve_axis_filters(filters, repository)
    writable_ledger = open_ledger()
    workspace = sync_workspace(writable_ledger, repository) if repository else None
    ingest_result = update_ledger(writable_ledger, listener)
    RateResolver.validate_custom_rates(settings)
    validate_ticket_pattern(settings)
    ledger = open_read_only_ledger() or writable_ledger  # an empty one in memory, if none exists
    axis_filters = expand_session_prefixes(ledger, axis_filters)
    commit_filter = resolve_commit_filter(filters, repository)
    repository_id = None
    if workspace and not filters.all_repositories:
        repository_id = get_repository_id(workspace)
    is_key_missing = get_first_consent_ms(ledger) is not None and not load_private_key()
    return QueryContext(
        ledger,
        workspace,
        settings,
        Query(calendar, repository_id, period, axis_filters, filters.unattributed, commit_filter),
        ingest_result,
        KeyUnavailableError() if is_key_missing else None,
    )


def find_empty_reason(context: QueryContext, has_other_filter: bool = False) -> EmptyReason:
    """Return why the query of `context` matches no call."""
    ledger, workspace, query = context.ledger, context.workspace, context.query
    clones = list_clones_in_scope(ledger, query.repository_id)
    if any(has_segments(ledger, clone.clone_id) for clone in clones):
        is_filtered = has_other_filter or query.filters or query.unattributed or query.commits
        return EmptyReason(
            EmptyCause.NO_FILTER_MATCH if is_filtered else EmptyCause.NO_PERIOD_MATCH
        )
    if workspace and workspace.measured_since_ms is None:
        return EmptyReason(EmptyCause.CLONE_NOT_MEASURED, get_unmeasured_reason(ledger, workspace))
    return EmptyReason(EmptyCause.NO_CALLS_YET if clones else EmptyCause.NO_CLONE_MEASURED)
