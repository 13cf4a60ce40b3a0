"""Storing calls in the ledger, each exactly once."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from gitmeter.ledger.call_index import SegmentKeys, find_segment_ids, index_calls
from gitmeter.ledger.call_index_cache import CallIndexCache
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.interrupted_calls import save_interrupted_calls
from gitmeter.ledger.segment_writes import NewSegment, append_segments, remove_calls
from gitmeter.ledger.segments import StoredSegment, list_segments, load_calls
from gitmeter.ledger.session_visits import record_rejection
from gitmeter.ledger.teammates import propagate_lead_sessions
from gitmeter.model.calls import Call, CallEntry, ConsentedContext, merge_duplicate_calls
from gitmeter.model.segments import SegmentEntry, build_segment, decode_calls, group_into_segments
from gitmeter.model.usage import get_token_counts
from gitmeter.pricing.resolver import RateResolver

type Entry = CallEntry[ConsentedContext]
type Segments = list[SegmentEntry[ConsentedContext]]


class StoreResult(NamedTuple):
    new_call_count: int
    merged_session_ids: set[str]  # the sessions that had a duplicate of a call


def price_segments(resolver: RateResolver, entries: Segments) -> list[NewSegment]:
    return [
        NewSegment(entry.context, priced.rate, priced.segment)
        for entry in entries
        for priced in resolver.price_segment(entry.context, entry.segment)
    ]


def insert_segments(ledger: Ledger, new_segments: list[NewSegment]) -> None:
    """Store and index calls that the ledger does not hold."""
    segment_ids = append_segments(ledger, new_segments)
    index_calls(
        ledger,
        (
            SegmentKeys(segment_id, new.segment.keys)
            for segment_id, new in zip(segment_ids, new_segments, strict=True)
            if new.context.agent.is_itemized
        ),
    )


def store_segments(
    ledger: Ledger, resolver: RateResolver, entries: Segments, index: CallIndexCache | None = None
) -> StoreResult:
    """Store `entries`, merging duplicates among them and with the calls in the ledger."""
    entries = _apply_context_flags(ledger, entries)
    keys = list(chain.from_iterable(entry.segment.keys for entry in entries))
    distinct_keys = set(keys)
    segment_ids = (index or CallIndexCache(ledger)).find_segment_ids(distinct_keys)
    duplicate_keys = set(segment_ids)
    if len(distinct_keys) < len(keys):
        duplicate_keys |= {key for key, copy_count in Counter(keys).items() if copy_count > 1}
    merger = _DuplicateMerger(ledger)
    unique_entries = merger.extract_duplicates(entries, duplicate_keys)
    same_rate_segments = []
    for stored in list_segments(ledger, set(segment_ids.values())):
        same_rate_segments += merger.merge_stored_calls(stored)
    unique_entries += group_into_segments(merger.pending_entries.values())
    insert_segments(ledger, price_segments(resolver, unique_entries) + same_rate_segments)
    propagate_lead_sessions(ledger, {entry.context.session_id for entry in entries})
    return StoreResult(len(distinct_keys) - merger.stored_count, merger.session_ids)


def _apply_context_flags(ledger: Ledger, entries: Segments) -> Segments:
    """Apply `is_retraction` and `is_interrupted`, and return the calls to store, without them."""
    unflagged_entries = []
    retractions: dict[int, set[tuple[str, int]]] = {}  # session ids and times, by key
    for entry in entries:
        context = entry.context
        if context.is_retraction:
            for call in decode_calls(entry.segment.encoded_calls):
                retractions.setdefault(call.key, set()).add((context.session_id, call.time_ms))
            continue
        if context.is_interrupted:
            save_interrupted_calls(ledger, context, entry.segment.keys)
            entry = SegmentEntry(replace(context, is_interrupted=False), entry.segment)
        unflagged_entries.append(entry)
    _remove_matching_calls(
        ledger,
        set(retractions),
        lambda context, call: (context.session_id, call.time_ms) in retractions[call.key],
    )
    return unflagged_entries


class _DuplicateMerger:
    """Reduces the duplicates of each call to one entry."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.pending_entries: dict[int, Entry] = {}  # by key; these still have to be stored
        self.session_ids: set[str] = set()
        self.stored_count = 0  # of the calls that the ledger already held

    def extract_duplicates(self, entries: Segments, duplicate_keys: set[int]) -> Segments:
        """Move the calls with `duplicate_keys` to `pending_entries`, and return the others."""
        unique_entries = []
        for entry in entries:
            if duplicate_keys.isdisjoint(entry.segment.keys if duplicate_keys else ()):
                unique_entries.append(entry)
                continue
            unique_calls = []
            for call in decode_calls(entry.segment.encoded_calls):
                if call.key not in duplicate_keys:
                    unique_calls.append(call)
                    continue
                duplicate = CallEntry(entry.context, call)
                pending = self.pending_entries.get(call.key)
                self.pending_entries[call.key] = (
                    self._merge_entries(pending, duplicate) if pending else duplicate
                )
            if unique_calls:
                unique_entries.append(SegmentEntry(entry.context, build_segment(unique_calls)))
        return unique_entries

    def merge_stored_calls(self, stored: StoredSegment) -> list[NewSegment]:
        """Merge pending entries with the calls of `stored`, and remove the calls that change.

        Return the changed calls that keep their stored rate. The others become pending again.
        """
        changed_keys = set()
        same_rate_entries = []
        for call in load_calls(self._ledger, stored.segment_id):
            if (pending := self.pending_entries.pop(call.key, None)) is None:
                continue
            self.stored_count += 1
            stored_entry = CallEntry(stored.context, call)
            merged = self._merge_entries(stored_entry, pending)
            if merged == stored_entry:
                continue
            changed_keys.add(call.key)
            if stored.rate and _has_same_price(merged, stored_entry):
                same_rate_entries.append(merged)
            else:
                self.pending_entries[call.key] = merged
        remove_calls(self._ledger, stored, changed_keys)
        return [
            NewSegment(entry.context, stored.rate, entry.segment)
            for entry in group_into_segments(same_rate_entries)
        ]

    def _merge_entries(self, first: Entry, second: Entry) -> Entry:
        merged = merge_duplicate_calls(first, second)
        for entry in (first, second):
            session_id = entry.context.session_id
            self.session_ids.add(session_id)
            if session_id != merged.context.session_id and entry.call.total_tokens:
                # Otherwise this session would get the call back as overhead.
                record_rejection(self._ledger, session_id, entry.call.time_ms)
        return merged


def _has_same_price(first: Entry, second: Entry) -> bool:
    """Whether two versions of a call agree in all that its price depends on."""
    return _get_price_inputs(first) == _get_price_inputs(second)


def _get_price_inputs(entry: Entry) -> tuple[object, ...]:
    context = entry.context
    model = context.model, context.requested_model, context.speed, context.inference_region
    return context.clone_id, model, get_token_counts(entry.call)


def retract_partial_calls(ledger: Ledger, rejected_calls: Iterable[Call]) -> None:
    """Remove each stored call whose complete version, in `rejected_calls`, lacks consent."""
    final_totals = {call.key: call.total_tokens for call in rejected_calls}
    _remove_matching_calls(
        ledger, set(final_totals), lambda _, call: call.total_tokens < final_totals[call.key]
    )


def _remove_matching_calls(
    ledger: Ledger, keys: set[int], is_match: Callable[[ConsentedContext, Call], bool]
) -> None:
    """Remove each stored call that has one of `keys` and satisfies `is_match`."""
    for stored in list_segments(ledger, set(find_segment_ids(ledger, keys).values())):
        calls = (call for call in load_calls(ledger, stored.segment_id) if call.key in keys)
        remove_calls(ledger, stored, {call.key for call in calls if is_match(stored.context, call)})
