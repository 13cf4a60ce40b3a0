"""Pricing stored calls again: unpriced ones when prices change, and any on request."""

from collections.abc import Iterable
from itertools import batched

from gitmeter.ingest.planner import RepriceScope
from gitmeter.ingest.writer import insert_segments
from gitmeter.ledger import segments
from gitmeter.ledger.call_index import rebuild_call_index
from gitmeter.ledger.clones import list_clones
from gitmeter.ledger.connection import Ledger, Transaction
from gitmeter.ledger.price_cache import set_attempted_rates_version
from gitmeter.ledger.segment_writes import NewSegment, remove_calls
from gitmeter.ledger.segments import StoredSegment
from gitmeter.model.segments import build_segment
from gitmeter.pricing.resolver import RateResolver

SEGMENTS_PER_COMMIT = 500


def reprice_calls(
    ledger: Ledger, resolver: RateResolver, retry_clone_ids: list[str], scope: RepriceScope | None
) -> int:
    """Reprice the unpriced calls of `retry_clone_ids`, and all calls in `scope`.

    Return the number of calls whose rate changed.
    """
    changed_count = 0
    for clone_id in retry_clone_ids:
        segment_ids = segments.list_unpriced_segment_ids(ledger, clone_id)
        changed_count += _reprice_in_batches(ledger, resolver, segment_ids, 0)
    if scope:
        clones = [c for c in list_clones(ledger) if scope.repository_id in (None, c.repository)]
        present_clone_ids = {clone.clone_id for clone in clones if clone.missing_since_ms is None}
        for clone_id in {clone.clone_id for clone in clones}:
            changed_count += _reprice_in_batches(
                ledger,
                resolver,
                segments.list_segment_ids_since(ledger, clone_id, scope.start_ms),
                scope.start_ms,
                # A deleted clone's config is gone, so its custom rates exist only in the ledger.
                keep_custom_rates=clone_id not in present_clone_ids,
            )
    if changed_count:
        with Transaction(ledger):
            rebuild_call_index(ledger)
    for clone_id in segments.list_unpriced_clone_ids(ledger):
        set_attempted_rates_version(ledger, clone_id, resolver.get_rates_version(clone_id))
    return changed_count


def _reprice_in_batches(
    ledger: Ledger,
    resolver: RateResolver,
    segment_ids: Iterable[int],
    start_ms: int,
    keep_custom_rates: bool = False,
) -> int:
    changed_count = 0
    for batch in batched(segment_ids, SEGMENTS_PER_COMMIT, strict=False):
        with Transaction(ledger):
            changed_segments = []
            for stored in segments.list_segments(ledger, batch):
                if not (keep_custom_rates and stored.rate and stored.rate.is_custom):
                    changed_segments += _extract_changed_calls(ledger, resolver, stored, start_ms)
            insert_segments(ledger, changed_segments)
        changed_count += sum(
            len(new.segment.keys) for new in changed_segments if new.context.agent.is_itemized
        )
    return changed_count


def _extract_changed_calls(
    ledger: Ledger, resolver: RateResolver, stored: StoredSegment, start_ms: int
) -> list[NewSegment]:
    """Remove from `stored`, and return, its calls from `start_ms` on that now have another rate.

    A call never loses its price: one that now has none keeps the stored rate.
    """
    calls = [c for c in segments.load_calls(ledger, stored.segment_id) if c.time_ms >= start_ms]
    changed_segments = [
        NewSegment(stored.context, priced.rate, priced.segment)
        for priced in resolver.price_segment(stored.context, build_segment(calls))
        if priced.rate not in (None, stored.rate)
    ]
    remove_calls(ledger, stored, {key for new in changed_segments for key in new.segment.keys})
    return changed_segments
