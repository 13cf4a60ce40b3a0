"""The repositories in which each session has worked. Sessions are stored only as digests."""

from collections.abc import Iterable, Iterator
from enum import StrEnum

from msgspec import Struct, field

from gitmeter.core.hashing import compute_digest
from gitmeter.ledger.batching import execute_in_batches
from gitmeter.ledger.connection import Ledger


class VisitKind(StrEnum):
    ENTERED = "entered"
    CALLED = "called"
    REJECTED = "rejected"


class SessionVisits(Struct, gc=False):
    """The time of a session's first event of each kind."""

    # Any line in a repository, by the location id of the innermost repository.
    first_entry_ms: dict[str, int] = field(default_factory=dict)
    # A call, by the location id of the clone whose consent applies.
    first_call_ms: dict[str, int] = field(default_factory=dict)
    # A call that is not stored, or is stored as another session's.
    first_rejection_ms: int | None = None


def load_session_visits(ledger: Ledger, session_ids: Iterable[str]) -> dict[str, SessionVisits]:
    """Return an entry for each of `session_ids`, which is empty for an unknown session."""
    visits_by_session = {session_id: SessionVisits() for session_id in session_ids}
    visits_by_digest = {
        compute_digest(session_id): visits for session_id, visits in visits_by_session.items()
    }
    query = """SELECT session_digest, kind, location_id, first_ms FROM session_visits
        WHERE session_digest IN ({})"""
    for digest, kind, location_id, first_ms in execute_in_batches(ledger, query, visits_by_digest):
        visits = visits_by_digest[digest]
        match kind:
            case VisitKind.ENTERED:
                visits.first_entry_ms[location_id] = first_ms
            case VisitKind.CALLED:
                visits.first_call_ms[location_id] = first_ms
            case VisitKind.REJECTED:
                visits.first_rejection_ms = first_ms
    return visits_by_session


def save_session_visits(ledger: Ledger, visits_by_session: dict[str, SessionVisits]) -> None:
    """Merge `visits_by_session` into the stored visits. The earlier time wins."""
    ledger.executemany(
        """INSERT INTO session_visits (session_digest, kind, location_id, first_ms)
        VALUES (?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET first_ms = excluded.first_ms
            WHERE excluded.first_ms < first_ms""",
        _build_rows(visits_by_session),
    )


def _build_rows(visits_by_session: dict[str, SessionVisits]) -> Iterator[tuple[int, str, str, int]]:
    # sqlite3 binds a plain string faster than an enum member.
    entered, called = VisitKind.ENTERED.value, VisitKind.CALLED.value
    for session_id, visits in visits_by_session.items():
        digest = compute_digest(session_id)
        for location_id, first_ms in visits.first_entry_ms.items():
            yield digest, entered, location_id, first_ms
        for location_id, first_ms in visits.first_call_ms.items():
            yield digest, called, location_id, first_ms
        if visits.first_rejection_ms is not None:
            yield digest, VisitKind.REJECTED, "", visits.first_rejection_ms


def record_rejection(ledger: Ledger, session_id: str, time_ms: int) -> None:
    """Record that the session's call at `time_ms` is not stored as that session's."""
    save_session_visits(ledger, {session_id: SessionVisits(first_rejection_ms=time_ms)})


def get_first_rejections(ledger: Ledger, session_ids: Iterable[str]) -> dict[str, int]:
    """Return the time of the first rejected or deferred call of each session that has one."""
    session_ids_by_digest = {compute_digest(session_id): session_id for session_id in session_ids}
    query = """SELECT session_digest, first_ms FROM session_visits
        WHERE session_digest IN ({}) AND kind = ?"""
    rows = list(execute_in_batches(ledger, query, session_ids_by_digest, VisitKind.REJECTED))
    query = "SELECT session_digest, first_ms FROM deferred_sessions WHERE session_digest IN ({})"
    rows += execute_in_batches(ledger, query, session_ids_by_digest)
    rows.sort(reverse=True)  # so that the earliest time of a session is assigned last
    return {session_ids_by_digest[digest]: first_ms for digest, first_ms in rows}
