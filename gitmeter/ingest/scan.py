"""The pipeline without the consent filter, into a ledger in memory."""

from typing import NamedTuple

from msgspec.structs import replace

from gitmeter.clients.detection import DetectedSources
from gitmeter.ingest.jobs import ReadTask, schedule_jobs
from gitmeter.ingest.pipeline import ingest_sources
from gitmeter.ingest.progress import IngestResult, ProgressCallback
from gitmeter.ingest.reconciliation import reconcile_sessions, remove_superseded_calls
from gitmeter.ingest.writer import store_segments
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.cumulative_usages import mark_sessions_unreconciled
from gitmeter.ledger.segments import list_all_segments
from gitmeter.model.calls import CallContext, CallEntry, ConsentedContext, grant_context
from gitmeter.model.segments import SegmentEntry, group_into_segments
from gitmeter.model.sessions import SessionDetail
from gitmeter.model.sources import FilterResult, SourceBatch
from gitmeter.model.usage import ConsentedCumulativeUsage
from gitmeter.pricing.resolver import RateResolver

SCAN_CLONE_ID = ""


class ScanResult(NamedTuple):
    ingest_result: IngestResult
    request_log_details: list[SessionDetail]
    directories_by_id: dict[str, str]  # by the `worktree_id` of calls


class AcceptAllFilter:
    """Accepts every call into one clone. A call's `worktree_id` identifies its directory."""

    def __init__(self) -> None:
        self.ids_by_directory: dict[str, str] = {}

    def accept_context(self, context: CallContext) -> ConsentedContext:
        branch = None if context.branch == "HEAD" else context.branch or context.initial_branch
        new_id = str(len(self.ids_by_directory))
        directory_id = self.ids_by_directory.setdefault(context.directory, new_id)
        return grant_context(context, SCAN_CLONE_ID, branch, directory_id)

    def filter_batches(self, batches: list[SourceBatch]) -> list[FilterResult]:
        return [
            FilterResult(
                [SegmentEntry(self.accept_context(e.context), e.segment) for e in batch.entries],
                [ConsentedCumulativeUsage(SCAN_CLONE_ID, u) for u in batch.cumulative_usages],
            )
            for batch in batches
        ]

    def save_state(self) -> None:
        """This filter has no state."""


def scan_sources(
    memory_ledger: Ledger, detected: DetectedSources, on_progress: ProgressCallback
) -> ScanResult:
    """Store every call of `detected` in `memory_ledger`."""
    resolver = RateResolver(memory_ledger)
    schedule = schedule_jobs(map(ReadTask, detected.sources))
    call_filter = AcceptAllFilter()
    result = ingest_sources(memory_ledger, resolver, call_filter, schedule, on_progress)
    result = result._replace(unreadable_sources=(*detected.errors, *result.unreadable_sources))
    details = []
    if detected.request_logs:
        from gitmeter.clients.request_log.reader import read_request_logs

        logs = read_request_logs(sorted(detected.request_logs))
        entries = [CallEntry(call_filter.accept_context(e.context), e.call) for e in logs.entries]
        _store_logged_calls(memory_ledger, resolver, entries)
        details = logs.details
        result = result._replace(
            malformed_line_count=result.malformed_line_count + logs.malformed_line_count,
            unreadable_sources=(*result.unreadable_sources, *logs.errors),
        )
    reconcile_sessions(memory_ledger, resolver, check_consent=False)
    directories_by_id = {key: directory for directory, key in call_filter.ids_by_directory.items()}
    return ScanResult(result, details, directories_by_id)


def _store_logged_calls(
    ledger: Ledger, resolver: RateResolver, entries: list[CallEntry[ConsentedContext]]
) -> None:
    """Store the calls of request logs. One that a transcript has too keeps the larger counters."""
    store_segments(ledger, resolver, group_into_segments(entries))
    logged_keys = {entry.call.key for entry in entries}
    duplicates = [
        CallEntry(
            original.context,
            replace(
                logged_call,
                key=original.call.key,
                time_ms=original.call.time_ms,
                message_id=original.call.message_id,
            ),
        )
        for logged_call, original in remove_superseded_calls(ledger, list_all_segments(ledger))
        if logged_call.key in logged_keys
    ]
    store_segments(ledger, resolver, group_into_segments(duplicates))
    mark_sessions_unreconciled(ledger, {entry.context.session_id for entry in entries})
