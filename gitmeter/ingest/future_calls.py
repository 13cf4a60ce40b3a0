"""The calls that already exist but are dated later than now, because the clock was set back."""

from collections.abc import Iterator

from gitmeter.clients.protocol import SourceError
from gitmeter.clients.registry import get_client
from gitmeter.consent.clock_correction import FUTURE_TOLERANCE_MS
from gitmeter.core.timestamps import get_current_time_ms
from gitmeter.ingest.planner import NANOSECONDS_PER_MS, list_client_sources
from gitmeter.ledger.connection import Ledger
from gitmeter.model.calls import Call
from gitmeter.model.segments import decode_calls
from gitmeter.model.sources import Source

BATCH_BYTES = 16 * 2**20


def find_future_calls(ledger: Ledger) -> dict[int, int]:
    """Return their times by key. Only a source that was modified in the future is opened."""
    sources = list_client_sources(ledger).sources
    future_ms = get_current_time_ms() + FUTURE_TOLERANCE_MS
    times_by_key = {}
    for source in sources:
        modified_ms = source.modified_ns // NANOSECONDS_PER_MS
        if modified_ms > future_ms:
            for call in _read_calls(source, future_ms):
                if future_ms < call.time_ms <= modified_ms + FUTURE_TOLERANCE_MS:
                    times_by_key[call.key] = call.time_ms
    return times_by_key


def _read_calls(source: Source, after_ms: int) -> Iterator[Call]:
    """Yield the calls of the segments that end after `after_ms`, until `source` is unreadable."""
    client, checkpoint, is_complete = get_client(source.client), None, False
    while not is_complete:
        try:
            batch = client.read_source(source, checkpoint, BATCH_BYTES)
        except SourceError, OSError:  # the next ingest reports it
            return
        checkpoint, is_complete = batch.checkpoint, batch.is_complete
        for entry in batch.entries:
            if entry.segment.last_ms > after_ms:
                yield from decode_calls(entry.segment.encoded_calls)
