"""What can only be decided for a whole session, whichever of its sources was read first."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import NamedTuple

from gitmeter.core.intervals import Interval, find_covering_interval
from gitmeter.core.timestamps import MAX_TIMESTAMP
from gitmeter.ingest.overhead import ItemizedUsage, compute_overhead
from gitmeter.ingest.writer import Entry, insert_segments, price_segments
from gitmeter.ledger import cumulative_usages
from gitmeter.ledger.clones import list_clone_intervals
from gitmeter.ledger.connection import Ledger, Transaction
from gitmeter.ledger.interrupted_calls import load_interrupted_keys
from gitmeter.ledger.segment_summaries import slice_segment
from gitmeter.ledger.segment_writes import remove_calls
from gitmeter.ledger.segments import StoredSegment, list_session_segments, load_calls
from gitmeter.ledger.session_visits import get_first_rejections
from gitmeter.model.calls import Call, CallEntry
from gitmeter.model.segments import group_into_segments
from gitmeter.model.usage import ConsentedCumulativeUsage, TokenCounts, get_token_counts
from gitmeter.pricing.resolver import RateResolver

SESSIONS_PER_COMMIT = 1000

type IntervalLookup = Callable[[str], list[Interval]]  # takes a clone id


class SupersededCall(NamedTuple):
    provisional_call: Call
    original: Entry


def reconcile_sessions(ledger: Ledger, resolver: RateResolver, check_consent: bool) -> None:
    """Remove the superseded provisional calls, and recompute the overhead, of marked sessions."""
    while session_ids := cumulative_usages.list_unreconciled_sessions(ledger, SESSIONS_PER_COMMIT):
        with Transaction(ledger):
            get_intervals = cache(partial(list_clone_intervals, ledger)) if check_consent else None
            new_entries = _reconcile_batch(ledger, session_ids, get_intervals)
            cumulative_usages.mark_sessions_reconciled(ledger, session_ids)
            insert_segments(ledger, price_segments(resolver, group_into_segments(new_entries)))


def _reconcile_batch(
    ledger: Ledger, session_ids: list[str], get_intervals: IntervalLookup | None
) -> list[Entry]:
    """Return the overhead that must be added for `session_ids`."""
    usages_by_session = cumulative_usages.load_cumulative_usages(ledger, session_ids)
    first_rejections = get_first_rejections(ledger, session_ids)
    interrupted_keys = load_interrupted_keys(ledger, session_ids)
    segments_by_session: dict[str, list[StoredSegment]] = {name: [] for name in session_ids}
    for stored in list_session_segments(ledger, session_ids):
        segments_by_session[stored.context.session_id].append(stored)
    new_entries: list[Entry] = []
    for session_id, segments in segments_by_session.items():
        if remove_superseded_calls(ledger, segments):
            segments = list_session_segments(ledger, [session_id])
        usages = usages_by_session.get(session_id, [])
        first_rejection_ms = first_rejections.get(session_id, MAX_TIMESTAMP)
        itemized_usages = _list_itemized_usages(ledger, segments, usages)
        if keys := interrupted_keys.get(session_id):
            itemized_usages += _build_negative_usages(ledger, segments, keys)
        overhead = compute_overhead(
            usages,
            itemized_usages,
            partial(_admit_cumulative_usage, ledger, first_rejection_ms, get_intervals),
        )
        new_entries += _remove_outdated_overhead(ledger, segments, overhead)
    return new_entries


def remove_superseded_calls(ledger: Ledger, segments: list[StoredSegment]) -> list[SupersededCall]:
    """Remove and return each provisional call whose message id another call in `segments` has."""
    provisional_segments = [stored for stored in segments if stored.context.is_provisional]
    if len(provisional_segments) in (0, len(segments)):
        return []
    provisional_calls = [load_calls(ledger, stored.segment_id) for stored in provisional_segments]
    message_ids = {
        message_id
        for calls in provisional_calls
        for call in calls
        for message_id in call.message_id.split()
    }
    originals = {
        call.message_id: CallEntry(stored.context, call)
        for stored in segments
        if not stored.context.is_provisional
        for call in load_calls(ledger, stored.segment_id)
        if call.message_id in message_ids
    }
    all_superseded = []
    for stored, calls in zip(provisional_segments, provisional_calls, strict=True):
        superseded = [
            SupersededCall(call, originals[message_id])
            for call in calls
            for message_id in call.message_id.split()
            if message_id in originals
        ]
        remove_calls(ledger, stored, {item.provisional_call.key for item in superseded})
        all_superseded += superseded
    return all_superseded


def _list_itemized_usages(
    ledger: Ledger, segments: list[StoredSegment], usages: list[ConsentedCumulativeUsage]
) -> list[ItemizedUsage]:
    """Return the itemized calls in `segments`, split at the end of each of `usages`."""
    end_times = [item.usage.end_ms for item in usages]
    itemized_usages = []
    for stored in segments if usages else ():
        if not stored.context.agent.is_itemized:
            continue
        if boundaries := [t for t in end_times if stored.first_ms < t <= stored.last_ms]:
            itemized_usages += [
                ItemizedUsage(s.first_ms, s.last_ms, stored.context, get_token_counts(s.totals))
                for s in slice_segment(ledger, stored.segment_id, boundaries)
            ]
        else:
            itemized_usages.append(
                ItemizedUsage(stored.first_ms, stored.last_ms, stored.context, stored.counts)
            )
    return itemized_usages


def _build_negative_usages(
    ledger: Ledger, segments: list[StoredSegment], keys: set[int]
) -> list[ItemizedUsage]:
    """Return negative usages that cancel the calls with `keys`."""
    return [
        ItemizedUsage(
            call.time_ms, call.time_ms, stored.context, TokenCounts() - get_token_counts(call)
        )
        for stored in segments
        for call in load_calls(ledger, stored.segment_id)
        if call.key in keys
    ]


def _admit_cumulative_usage(
    ledger: Ledger,
    first_rejection_ms: int,
    get_intervals: IntervalLookup | None,
    item: ConsentedCumulativeUsage,
    covered: list[ItemizedUsage],
) -> bool:
    """Return whether `item` and the calls it covers lie in one consent interval of one clone.

    `item` is deleted if it includes a call that the session does not have in the ledger.
    """
    if first_rejection_ms < item.usage.end_ms:
        cumulative_usages.delete_cumulative_usage(ledger, item.usage)
        return False
    if get_intervals is None:
        return True
    interval = find_covering_interval(get_intervals(item.clone_id), item.usage.start_ms)
    return interval is not None and all(
        itemized.context.clone_id == item.clone_id
        and interval.start_ms <= itemized.first_ms
        and itemized.last_ms < interval.end_ms
        for itemized in covered
    )


def _remove_outdated_overhead(
    ledger: Ledger, segments: list[StoredSegment], overhead: Iterable[Entry]
) -> Iterable[Entry]:
    """Remove stored overhead that is not in `overhead`, and return the entries not yet stored."""
    missing_entries = {entry.call.key: entry for entry in overhead}
    for stored in segments:
        if stored.context.agent.is_itemized:
            continue
        outdated_keys = set()
        for call in load_calls(ledger, stored.segment_id):
            if missing_entries.get(call.key) == CallEntry(stored.context, call):
                del missing_entries[call.key]
            else:
                outdated_keys.add(call.key)
        remove_calls(ledger, stored, outdated_keys)
    return missing_entries.values()
