"""The clone in which each directory was observed. Directories are stored only as digests."""

from collections.abc import Iterable
from typing import NamedTuple

from gitmeter.core.hashing import compute_digest
from gitmeter.core.timestamps import DAY_MS, MAX_TIMESTAMP
from gitmeter.ledger.connection import Ledger, Transaction
from gitmeter.ledger.retry_triggers import TriggerKind, fire_trigger


class OwnerObservation(NamedTuple):
    start_ms: int  # the birth of the worktree
    location_id: str  # of the clone whose consent applies
    inner_location_id: str  # of the innermost repository, which may be a submodule of that clone
    is_worktree_root: bool
    end_ms: int = MAX_TIMESTAMP  # when the worktree was first seen to be removed
    seen_ms: int = 0  # the latest observation
    arrived_ms: int = 0  # the first observation since another repository was at the path
    previous_seen_ms: int = 0  # the last observation before `arrived_ms`
    branch_digest: int | None = None  # of a root's branch at `seen_ms`
    parent_digest: int | None = None  # of the identity of the directory above a root


_COLUMNS = ", ".join(OwnerObservation._fields)
_PARAMETERS = ", ".join(f":{name}" for name in OwnerObservation._fields)


def list_owner_observations(ledger: Ledger, directory: str) -> list[OwnerObservation]:
    """Return the observations of `directory`, oldest first."""
    query = f"SELECT {_COLUMNS} FROM directory_owners WHERE directory_digest = ? ORDER BY start_ms"
    return [OwnerObservation(*row) for row in ledger.execute(query, (compute_digest(directory),))]


def record_owner_observation(
    ledger: Ledger, directory: str, observation: OwnerObservation, resolution_ms: int = DAY_MS
) -> None:
    """Store `observation`, unless only its `seen_ms` is new, by less than `resolution_ms`."""
    stored = None
    rival_seen_ms = 0
    for other in list_owner_observations(ledger, directory):
        if (other.start_ms, other.location_id) == (observation.start_ms, observation.location_id):
            stored = other
        elif other.inner_location_id != observation.inner_location_id:
            rival_seen_ms = max(rival_seen_ms, other.seen_ms)
    has_stayed = stored is not None and stored.seen_ms >= rival_seen_ms
    arrived_ms, previous_seen_ms = observation.seen_ms, stored.seen_ms if stored else 0
    if stored and has_stayed:
        arrived_ms, previous_seen_ms = stored.arrived_ms, stored.previous_seen_ms
    observation = observation._replace(arrived_ms=arrived_ms, previous_seen_ms=previous_seen_ms)
    is_recent = stored is not None and abs(observation.seen_ms - stored.seen_ms) < resolution_ms
    if (
        stored
        and has_stayed
        and is_recent
        and stored == observation._replace(seen_ms=stored.seen_ms)
    ):
        return  # a read takes no lock
    with Transaction(ledger):
        ledger.execute(
            f"""INSERT OR REPLACE INTO directory_owners (directory_digest, {_COLUMNS})
            VALUES (:digest, {_PARAMETERS})""",
            observation._asdict() | {"digest": compute_digest(directory)},
        )
        is_new = stored is None or stored.end_ms < observation.end_ms
        if is_new and observation.is_worktree_root:
            fire_trigger(ledger, TriggerKind.OWNER, directory)


def end_removed_roots(
    ledger: Ledger, location_id: str, current_roots: Iterable[str], time_ms: int
) -> None:
    """End the observation of each worktree root of the clone that is not in `current_roots`."""
    condition = """is_worktree_root AND inner_location_id = :location_id AND end_ms > :time_ms"""
    parameters = {"location_id": location_id, "time_ms": time_ms}
    rows = ledger.execute(
        f"SELECT directory_digest FROM directory_owners WHERE {condition}", parameters
    )
    for digest in {digest for (digest,) in rows}.difference(map(compute_digest, current_roots)):
        ledger.execute(
            f"""UPDATE directory_owners SET end_ms = :time_ms
            WHERE directory_digest = :digest AND {condition}""",
            parameters | {"digest": digest},
        )
