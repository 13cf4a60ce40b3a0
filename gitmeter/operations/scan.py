"""`scan`: a report on any sources, without consent and without storing anything."""

from typing import NamedTuple

from gitmeter.attribution.session_ids import NoStoredCallsError
from gitmeter.clients.detection import DetectedSources, find_sources
from gitmeter.core.errors import GitmeterError
from gitmeter.core.hashing import compute_digest
from gitmeter.git.directory_repositories import find_common_directories, find_outermost_superproject
from gitmeter.git.repository import discover_repository, require_repository
from gitmeter.git.repository_id import read_repository_id
from gitmeter.ingest.planner import list_client_sources
from gitmeter.ingest.progress import IngestResult, ProgressListener
from gitmeter.ingest.scan import scan_sources
from gitmeter.ledger.clones import Clone
from gitmeter.ledger.connection import Ledger, open_memory_ledger
from gitmeter.ledger.price_cache import copy_cached_schedules
from gitmeter.model.records import TIME_AXES, UsageRecord
from gitmeter.operations.filters import FilterOptions, expand_session_prefixes, resolve_axis_filters
from gitmeter.operations.settings import create_calendar, load_settings
from gitmeter.pricing.resolver import RateResolver
from gitmeter.reports.query import AxisFilter, Query, filter_records, load_usage_records
from gitmeter.reports.scope import get_repository_names
from gitmeter.reports.usage import Report, build_report

SCAN_FILTER_FIELDS = ("session", "model", "branch", "agent", "client", "since", "until", "period")


class ScanRequest(NamedTuple):
    paths: list[str]  # empty for every client's default directories
    axes: tuple[str, ...]
    filters: FilterOptions = FilterOptions()
    only_this_repository: bool = False
    split_days: bool = False  # these two as for `query_report`
    include_explanation: bool = False


class ScanReport(NamedTuple):
    report: Report
    settings: dict[str, str]
    ingest_result: IngestResult
    has_calls: bool  # before filtering


def scan_logs(request: ScanRequest, listener: ProgressListener) -> ScanReport:
    filters, axes = request.filters, request.axes
    settings = load_settings()
    calendar = create_calendar(settings)
    period = calendar.parse_period(filters.since, filters.until, filters.period)
    axis_filters = resolve_axis_filters(filters, discover_repository() if filters.branch else None)
    own_directory = None
    if request.only_this_repository:
        own_directory = find_outermost_superproject(require_repository()).common_directory
    ledger = open_memory_ledger()
    copy_cached_schedules(ledger)
    RateResolver.validate_custom_rates(settings)
    scan = scan_sources(ledger, _find_scan_sources(ledger, request.paths), listener.on_progress)
    query = Query(calendar, None, period, _expand_session_prefixes(ledger, axis_filters))
    split_days = request.split_days or any(axis in TIME_AXES for axis in axes)
    records = load_usage_records(ledger, query, split_days)
    if own_directory or "repository" in axes:
        own_name = _set_repositories(records, scan.directories_by_id, own_directory)
        if own_name:
            query = query._replace(filters=(AxisFilter("repository", (own_name,)), *query.filters))
            records = filter_records(records, query)
    report = build_report(query, axes, records)._replace(is_scan=True)
    if request.include_explanation:
        from gitmeter.reports.explanation import explain_records

        report = report._replace(explanation=explain_records(ledger, records))
    return ScanReport(report, settings, scan.ingest_result, bool(scan.directories_by_id))


def _find_scan_sources(ledger: Ledger, paths: list[str]) -> DetectedSources:
    if paths:
        return find_sources(paths)
    listing = list_client_sources(ledger)
    return DetectedSources(listing.sources, [], listing.errors)


def _expand_session_prefixes(
    ledger: Ledger, axis_filters: tuple[AxisFilter, ...]
) -> tuple[AxisFilter, ...]:
    try:
        return expand_session_prefixes(ledger, axis_filters)
    except NoStoredCallsError:
        prefixes = next(f.values for f in axis_filters if f.axis == "session")
        raise GitmeterError(
            f"Invalid --session: no scanned session starts with {' or '.join(map(str, prefixes))}. "
            "Replace --session with `--by session` to list them."
        ) from None


def _set_repositories(
    records: list[UsageRecord], directories_by_id: dict[str, str], own_directory: str | None
) -> str | None:
    """Set the `repository` of `records`, and return the name for the common `own_directory`."""
    directory_ids = list({record.worktree_id or "" for record in records})
    directories = [directories_by_id.get(directory_id, "") for directory_id in directory_ids]
    paths_by_id = dict(zip(directory_ids, find_common_directories(directories), strict=True))
    paths = dict.fromkeys(
        filter(None, [own_directory, *sorted(filter(None, paths_by_id.values()))])
    )
    clones = list(map(_describe_clone, paths))
    names = get_repository_names(clones)
    names_by_path: dict[str | None, str] = {clone.path: names[clone.repository] for clone in clones}
    for record in records:
        record.repository = names_by_path.get(paths_by_id[record.worktree_id or ""])
    return names_by_path.get(own_directory)


def _describe_clone(common_directory: str) -> Clone:
    clone_id = f"{compute_digest(common_directory) % 2**64:016x}"
    repository_id = read_repository_id(common_directory, clone_id)
    return Clone(clone_id, clone_id, common_directory, "", None, repository_id, None, None)
