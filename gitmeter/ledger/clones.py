"""Clones, their locations, and the snapshot of each location's consent intervals."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from gitmeter.core.intervals import Interval
from gitmeter.core.timestamps import MAX_TIMESTAMP
from gitmeter.ledger.connection import Ledger, Transaction


class Clone(NamedTuple):
    """A clone at one location. A clone that has moved has several, with one `clone_id`."""

    location_id: str
    clone_id: str
    path: str  # of the git common directory
    file_id: str
    missing_since_ms: int | None  # None while the clone is at `path`
    repository: str  # equal for the clones that a report covers together
    person: str | None
    config_fingerprint: str | None  # None until the config is first read
    origin_id: str = ""  # the repository id as this clone spells it; statement keys derive from it


def list_clones(ledger: Ledger) -> list[Clone]:
    """Return every location of every clone, oldest first."""
    return _select_clones(ledger, "TRUE")


def find_clone(ledger: Ledger, location_id: str) -> Clone | None:
    clones = _select_clones(ledger, "location_id = ?", location_id)
    return clones[0] if clones else None


def find_clones_at(ledger: Ledger, path: str) -> list[Clone]:
    """Return the clones whose common directory is or was `path`, oldest first."""
    return _select_clones(ledger, "path = ?", os.fsencode(path))


def _select_clones(ledger: Ledger, condition: str, *parameters: object) -> list[Clone]:
    rows = ledger.execute(
        f"""SELECT location_id, clone_id, path, file_id, missing_since_ms, repository, person,
            config_fingerprint, origin_id
        FROM clone_locations JOIN clones USING (clone_id)
        WHERE {condition} ORDER BY clone_locations.rowid""",
        parameters,
    )
    return [clone._replace(path=os.fsdecode(clone.path)) for clone in map(Clone._make, rows)]


def add_clone(ledger: Ledger, clone: Clone) -> None:
    """Insert the clone and its location. A row that exists already is left unchanged."""
    parameters = clone._asdict() | {"path": os.fsencode(clone.path)}
    with Transaction(ledger):
        ledger.execute(
            """INSERT OR IGNORE INTO clones (clone_id, repository, person, origin_id)
            VALUES (:clone_id, :repository, :person, :origin_id)""",
            parameters,
        )
        ledger.execute(
            """INSERT OR IGNORE INTO clone_locations
                (location_id, clone_id, path, file_id, missing_since_ms, config_fingerprint)
            VALUES
                (:location_id, :clone_id, :path, :file_id, :missing_since_ms, :config_fingerprint)
            """,
            parameters,
        )


def set_missing_since(ledger: Ledger, location_id: str, time_ms: int | None) -> None:
    statement = "UPDATE clone_locations SET missing_since_ms = ? WHERE location_id = ?"
    ledger.execute(statement, (time_ms, location_id))


def set_config_fingerprint(ledger: Ledger, location_id: str, fingerprint: str | None) -> None:
    statement = "UPDATE clone_locations SET config_fingerprint = ? WHERE location_id = ?"
    ledger.execute(statement, (fingerprint, location_id))


def set_repository(ledger: Ledger, clone_id: str, repository: str) -> None:
    ledger.execute("UPDATE clones SET repository = ? WHERE clone_id = ?", (repository, clone_id))


def set_person(ledger: Ledger, clone_id: str, person: str | None) -> None:
    ledger.execute("UPDATE clones SET person = ? WHERE clone_id = ?", (person, clone_id))


def delete_clone(ledger: Ledger, clone_id: str) -> None:
    """Delete the clone and, by cascade, every row that refers to it."""
    ledger.execute("DELETE FROM clones WHERE clone_id = ?", (clone_id,))


def list_location_intervals(ledger: Ledger, location_id: str) -> list[Interval]:
    """Return the consent intervals of one location, ordered by start."""
    query = "SELECT start_ms, end_ms FROM consent_intervals WHERE location_id = ? ORDER BY start_ms"
    return [Interval(*row) for row in ledger.execute(query, (location_id,))]


def list_clone_intervals(ledger: Ledger, clone_id: str) -> list[Interval]:
    """Return the consent intervals of all locations of a clone, ordered by start."""
    query = """SELECT start_ms, end_ms FROM consent_intervals
        JOIN clone_locations USING (location_id) WHERE clone_id = ? ORDER BY start_ms"""
    return [Interval(*row) for row in ledger.execute(query, (clone_id,))]


def get_open_interval_start(ledger: Ledger, location_id: str) -> int | None:
    intervals = list_location_intervals(ledger, location_id)
    return next((interval.start_ms for interval in intervals if interval.is_open), None)


def get_first_consent_ms(ledger: Ledger) -> int | None:
    query = "SELECT min(start_ms) FROM consent_intervals"
    time_ms: int | None = ledger.execute(query).fetchone()[0]
    return time_ms


def save_intervals(ledger: Ledger, location_id: str, intervals: Iterable[Interval]) -> None:
    """Insert `intervals`, each replacing a stored one with the same start."""
    ledger.executemany(
        "INSERT OR REPLACE INTO consent_intervals (location_id, start_ms, end_ms) VALUES (?, ?, ?)",
        [(location_id, interval.start_ms, interval.end_ms) for interval in intervals],
    )


def add_erased_intervals(ledger: Ledger, digests: Iterable[int]) -> None:
    statement = "INSERT OR IGNORE INTO erased_intervals (digest) VALUES (?)"
    ledger.executemany(statement, [(digest,) for digest in digests])


def is_interval_erased(ledger: Ledger, digest: int) -> bool:
    query = "SELECT 1 FROM erased_intervals WHERE digest = ?"
    return ledger.execute(query, (digest,)).fetchone() is not None


def get_last_call_ms(
    ledger: Ledger, clone_id: str, branch: str | None = None, before_ms: int = MAX_TIMESTAMP
) -> int | None:
    """Return the time of the clone's latest stored call, on `branch` if that is given.

    A segment that does not end before `before_ms` is ignored.
    """
    query = "SELECT max(last_ms) FROM segments WHERE clone_id = :clone_id AND last_ms < :before_ms"
    if branch is not None:
        query += " AND branch = :branch"
    parameters = {"clone_id": clone_id, "branch": branch, "before_ms": before_ms}
    time_ms: int | None = ledger.execute(query, parameters).fetchone()[0]
    return time_ms
