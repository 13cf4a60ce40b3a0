"""When a clone was measured, as reports and statements state it."""

from gitmeter.core.intervals import Interval, clip_intervals
from gitmeter.core.timestamps import MAX_TIMESTAMP
from gitmeter.ledger import clones
from gitmeter.ledger.clones import Clone
from gitmeter.ledger.connection import Ledger


def list_measured_intervals(ledger: Ledger, location: Clone) -> list[Interval]:
    """Return the location's consent intervals, without the time in which it was not at its path.

    The time of a move or a restore is unknown, so it is taken to follow the last call before it.
    """
    intervals = clones.list_location_intervals(ledger, location.location_id)
    end_ms = location.missing_since_ms
    if end_ms is None:
        return clip_intervals(intervals, Interval(-MAX_TIMESTAMP))
    is_continued = any(
        other.clone_id == location.clone_id and other.location_id != location.location_id
        for other in clones.list_clones(ledger)
    )
    for interval in intervals if is_continued else ():
        if interval.start_ms < end_ms <= interval.end_ms:
            last_call_ms = clones.get_last_call_ms(ledger, location.clone_id, before_ms=end_ms)
            end_ms = max(interval.start_ms, last_call_ms or 0) + 1
    return clip_intervals(intervals, Interval(-MAX_TIMESTAMP, end_ms))
