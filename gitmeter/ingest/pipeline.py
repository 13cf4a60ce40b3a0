"""Sources through a call filter into a ledger. `ingest` and `scan` differ only in the filter."""

from typing import Protocol

from gitmeter.clients.protocol import UnreadableSource
from gitmeter.ingest import jobs
from gitmeter.ingest.jobs import JobSchedule
from gitmeter.ingest.planner import get_parser_versions
from gitmeter.ingest.progress import IngestResult, ProgressCallback
from gitmeter.ingest.workers import run_jobs
from gitmeter.ingest.writer import retract_partial_calls, store_segments
from gitmeter.ledger.call_index_cache import CallIndexCache
from gitmeter.ledger.checkpoints import CheckpointUpdate, save_checkpoints
from gitmeter.ledger.connection import Ledger, Transaction
from gitmeter.ledger.cumulative_usages import mark_sessions_unreconciled, save_cumulative_usages
from gitmeter.ledger.deferrals import DeferralUpdate, save_deferrals
from gitmeter.model.sources import FilterResult, SourceBatch
from gitmeter.pricing.resolver import RateResolver

# Few commits are faster. This limit bounds memory, and how long `task` can wait for the ledger.
CALLS_PER_COMMIT = 70_000
SOURCE_WEIGHT_IN_CALLS = 20
# The last commit has no reading to overlap with, so commits shrink during the last few jobs.
FINAL_JOB_COUNT = 3
FINAL_COMMIT_DIVISOR = 4


class CallFilter(Protocol):
    def filter_batches(self, batches: list[SourceBatch]) -> list[FilterResult]: ...

    def save_state(self) -> None:
        """Store what the filter has learned. This is called inside each commit."""


class _PendingCommit:
    """Filtered calls, and the checkpoints that say they were read. Both are stored together."""

    def __init__(self) -> None:
        self.results: list[FilterResult] = []
        self.checkpoint_updates: list[CheckpointUpdate] = []
        self.deferral_updates: list[DeferralUpdate] = []
        self.session_ids: set[str] = set()  # of accepted and rejected calls alike
        self.weight = 0

    def add_result(self, batch: SourceBatch, result: FilterResult) -> None:
        self.results.append(result)
        self.session_ids.update([entry.context.session_id for entry in batch.entries])
        self.weight += SOURCE_WEIGHT_IN_CALLS + sum([len(e.segment.keys) for e in result.entries])

    def write_to_ledger(
        self, ledger: Ledger, resolver: RateResolver, call_filter: CallFilter, index: CallIndexCache
    ) -> int:
        """Commit, and return the number of calls that were new to the ledger."""
        entries = [entry for result in self.results for entry in result.entries]
        retracted_calls = [call for result in self.results for call in result.retracted_calls]
        usages = [usage for result in self.results for usage in result.cumulative_usages]
        with Transaction(ledger):
            stored = store_segments(ledger, resolver, entries, index)
            retract_partial_calls(ledger, retracted_calls)
            save_cumulative_usages(ledger, usages)
            save_checkpoints(ledger, self.checkpoint_updates, get_parser_versions())
            save_deferrals(ledger, self.deferral_updates)
            self.session_ids.update(stored.merged_session_ids, [u.usage.session_id for u in usages])
            mark_sessions_unreconciled(ledger, self.session_ids)
            call_filter.save_state()
        return stored.new_call_count


def ingest_sources(
    ledger: Ledger,
    resolver: RateResolver,
    call_filter: CallFilter,
    schedule: JobSchedule,
    on_progress: ProgressCallback,
) -> IngestResult:
    pending, index = _PendingCommit(), CallIndexCache(ledger)
    blocked_paths: set[str] = set()
    malformed_line_counts: dict[str, int] = {}
    unreadable_sources: list[UnreadableSource] = []
    done_bytes = new_call_count = 0
    for read_results in run_jobs(schedule):
        unreadable_sources += [
            UnreadableSource(read.source.path, read.error_cause)
            for read in read_results
            if read.batch is None
        ]
        sources = [read.source for read in read_results if read.batch]
        batches = [read.batch for read in read_results if read.batch]
        results = call_filter.filter_batches(batches)
        for source, batch, result in zip(sources, batches, results, strict=True):
            if result.is_blocked:
                blocked_paths.add(source.path)
            elif result.clone_id != "" and batch.checkpoint.malformed_line_count:
                malformed_line_counts[source.path] = batch.checkpoint.malformed_line_count
            if source.path not in blocked_paths:
                pending.checkpoint_updates.append(
                    CheckpointUpdate(source, batch.checkpoint, batch.is_complete, result.clone_id)
                )
            if result.deferral:
                pending.deferral_updates.append(DeferralUpdate(source.path, result.deferral))
            pending.add_result(batch, result)
            done_bytes += batch.bytes_read
        is_near_end = schedule.total_bytes - done_bytes < FINAL_JOB_COUNT * jobs.JOB_BYTES
        if pending.weight >= CALLS_PER_COMMIT // (FINAL_COMMIT_DIVISOR if is_near_end else 1):
            new_call_count += pending.write_to_ledger(ledger, resolver, call_filter, index)
            pending = _PendingCommit()
        on_progress(done_bytes, schedule.total_bytes)
    if pending.results:
        new_call_count += pending.write_to_ledger(ledger, resolver, call_filter, index)
    return IngestResult(
        source_count=schedule.source_count,
        new_call_count=new_call_count,
        malformed_line_count=sum(malformed_line_counts.values()),
        deferred_source_count=len(blocked_paths),
        unreadable_sources=tuple(unreadable_sources),
    )
