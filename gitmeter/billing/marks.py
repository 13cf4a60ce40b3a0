"""Which calls an issued invoice covers, so that no call is billed twice.

A call is marked by its key, which survives reassignment, repricing and merging. Two kinds of record
can later be replaced by calls with other keys: a provisional call, and overhead.
"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.invoices import has_invoice_marks, load_invoice_marks
from gitmeter.ledger.segments import StoredSegment, list_segments, list_session_segments, load_calls
from gitmeter.model.calls import Call
from gitmeter.model.invoices import InvoiceMark, SessionMark
from gitmeter.model.records import UsageRecord
from gitmeter.model.segments import build_segment, compute_segment_totals
from gitmeter.reports.query import load_record_calls


class UninvoicedUsage(NamedTuple):
    record: UsageRecord  # with the totals of `calls` only
    segment: StoredSegment
    calls: list[Call]


class Partition(NamedTuple):
    uninvoiced: list[UninvoicedUsage]
    invoiced_call_counts: Counter[str]  # by invoice number; 0 if it covers only overhead


class _SessionCall(NamedTuple):
    segment: StoredSegment
    call: Call


class InvoicedCalls:
    """The invoice number of each call. Use one instance within one transaction."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._numbers_by_key: dict[int, str] = {}
        self._unresolved_marks: dict[str, list[InvoiceMark]] = {}  # by session id
        for item in load_invoice_marks(ledger):
            mark = item.mark
            self._numbers_by_key |= dict.fromkeys(mark.call_keys + mark.overhead_keys, item.number)
            if mark.overhead_keys or mark.provisional_message_ids:
                self._unresolved_marks.setdefault(item.session_id, []).append(item)

    def partition_records(self, records: list[UsageRecord]) -> Partition:
        """Separate the calls of `records` that no invoice covers from those that one does."""
        segment_ids = {record.segment_id for record in records}
        segments = {s.segment_id: s for s in list_segments(self._ledger, segment_ids)}
        partition = Partition([], Counter())
        for record in records:
            self._resolve_replacements(record.session_id)
            segment, calls = segments[record.segment_id], load_record_calls(self._ledger, record)
            is_itemized = segment.context.agent.is_itemized
            uninvoiced_calls = []
            for call in calls:
                if number := self._numbers_by_key.get(call.key):
                    partition.invoiced_call_counts[number] += is_itemized
                else:
                    uninvoiced_calls.append(call)
            if not uninvoiced_calls:
                continue
            if len(uninvoiced_calls) < len(calls):
                remainder = build_segment(uninvoiced_calls)
                record = replace(
                    record,
                    totals=compute_segment_totals(remainder, segment.rate, is_itemized),
                    first_ms=remainder.first_ms,
                    last_ms=remainder.last_ms,
                )
            partition.uninvoiced.append(UninvoicedUsage(record, segment, uninvoiced_calls))
        return partition

    def _resolve_replacements(self, session_id: str) -> None:
        """Mark the calls that replaced the session's invoiced overhead or provisional calls."""
        if marks := self._unresolved_marks.pop(session_id, None):
            session_calls = _load_session_calls(self._ledger, session_id)
            for item in marks:
                for call in _find_superseding_calls(item.mark, session_calls):
                    self._numbers_by_key.setdefault(call.key, item.number)
                for call in _find_overhead_replacements(item, session_calls):
                    self._numbers_by_key.setdefault(call.key, item.number)


def count_invoiced_calls(ledger: Ledger, records: list[UsageRecord]) -> Counter[str]:
    """Return how many calls of `records` each issued invoice covers."""
    if not has_invoice_marks(ledger):
        return Counter()
    return InvoicedCalls(ledger).partition_records(records).invoiced_call_counts


def _load_session_calls(ledger: Ledger, session_id: str) -> list[_SessionCall]:
    return [
        _SessionCall(segment, call)
        for segment in list_session_segments(ledger, [session_id])
        for call in load_calls(ledger, segment.segment_id)
    ]


def _find_superseding_calls(mark: SessionMark, session_calls: list[_SessionCall]) -> list[Call]:
    message_ids = set(mark.provisional_message_ids)
    return [
        call
        for segment, call in session_calls
        if call.message_id in message_ids and not segment.context.is_provisional
    ]


def _find_overhead_replacements(item: InvoiceMark, session_calls: list[_SessionCall]) -> list[Call]:
    """Return the earliest new calls that make up for the tokens the invoiced overhead has lost."""
    mark = item.mark
    calls = [call for segment, call in session_calls if segment.context.clone_id == item.clone_id]
    overhead_keys = set(mark.overhead_keys)
    remaining_tokens = sum(call.total_tokens for call in calls if call.key in overhead_keys)
    lost_tokens = mark.overhead_tokens - remaining_tokens
    if lost_tokens <= 0:
        return []
    known_keys = overhead_keys.union(mark.call_keys, mark.other_keys)
    replacements = []
    for call in sorted(calls, key=lambda call: (call.time_ms, call.key)):
        if call.key not in known_keys and lost_tokens > 0:
            replacements.append(call)
            lost_tokens -= call.total_tokens
    return replacements


def build_invoice_marks(
    ledger: Ledger, number: str, usages: Iterable[UninvoicedUsage]
) -> list[InvoiceMark]:
    """Return the marks with which the invoice `number` covers `usages`."""
    marks: dict[tuple[str, str], SessionMark] = {}
    for record, segment, calls in usages:
        mark = marks.setdefault((record.clone_id, record.session_id), SessionMark())
        if not segment.context.agent.is_itemized:
            mark.overhead_keys += [call.key for call in calls]
            mark.overhead_tokens += sum(call.total_tokens for call in calls)
            continue
        mark.call_keys += [call.key for call in calls]
        if segment.context.is_provisional:
            mark.provisional_message_ids += {m for call in calls for m in call.message_id.split()}
    for (_, session_id), mark in marks.items():
        if mark.overhead_keys:
            session_keys = {item.call.key for item in _load_session_calls(ledger, session_id)}
            mark.other_keys = sorted(session_keys.difference(mark.call_keys, mark.overhead_keys))
    return [
        InvoiceMark(number, clone_id, session_id, mark)
        for (clone_id, session_id), mark in marks.items()
    ]
