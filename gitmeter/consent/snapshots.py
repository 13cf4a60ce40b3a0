"""Maintenance of the ledger's snapshot of each clone's consent."""

import os
from typing import TYPE_CHECKING

from gitmeter.consent.signed_intervals import (
    close_intervals,
    get_interval_key,
    reconcile_intervals,
    verify_intervals,
)
from gitmeter.consent.worktree_roots import read_root_observation
from gitmeter.core.hashing import compute_digest
from gitmeter.core.intervals import Interval
from gitmeter.core.timestamps import get_current_time_ms
from gitmeter.git.identity import FileIdentity, read_identity
from gitmeter.git.origin import canonicalize_origin
from gitmeter.git.repository import get_clone_directory
from gitmeter.git.repository_id import read_repository_id
from gitmeter.ledger import clones
from gitmeter.ledger.clones import Clone
from gitmeter.ledger.connection import Ledger, Transaction
from gitmeter.ledger.directory_owners import (
    OwnerObservation,
    list_owner_observations,
    record_owner_observation,
)
from gitmeter.ledger.retry_triggers import TriggerKind, fire_trigger

if TYPE_CHECKING:
    from gitmeter.git.config import ConfigValues


def compute_intervals(
    ledger: Ledger, private_key: bytes, location_id: str, config_values: ConfigValues, now_ms: int
) -> list[Interval]:
    """Return the location's intervals according to both the snapshot and `config_values`."""
    signed_intervals = [
        interval
        for interval in verify_intervals(
            private_key, location_id, config_values.get(get_interval_key(location_id), [])
        )
        if not clones.is_interval_erased(ledger, _compute_interval_digest(location_id, interval))
    ]
    snapshot = clones.list_location_intervals(ledger, location_id)
    return reconcile_intervals(snapshot, signed_intervals, now_ms)


def close_snapshot(ledger: Ledger, location_id: str, time_ms: int) -> list[Interval]:
    """Close the location's open interval in the ledger, and return all its intervals."""
    intervals = close_intervals(clones.list_location_intervals(ledger, location_id), time_ms)
    clones.save_intervals(ledger, location_id, intervals)
    return intervals


def mark_intervals_erased(ledger: Ledger, location_id: str) -> None:
    """Prevent the location's intervals from granting consent again, as from a restored config."""
    intervals = clones.list_location_intervals(ledger, location_id)
    clones.add_erased_intervals(
        ledger, [_compute_interval_digest(location_id, interval) for interval in intervals]
    )


def _compute_interval_digest(location_id: str, interval: Interval) -> int:
    return compute_digest(f"{location_id} {interval.start_ms}")


def update_presence(ledger: Ledger, clone: Clone, now_ms: int) -> bool:
    """Return whether `clone` is at its path, and record since when it has not been.

    Its consent stays open, since the same clone may be mounted there again.
    """
    identity = read_identity(clone.path)
    if identity and identity.location_id == clone.location_id:
        if clone.missing_since_ms is not None:
            with Transaction(ledger):
                clones.set_missing_since(ledger, clone.location_id, None)
                fire_trigger(ledger, TriggerKind.LOCATION, clone.location_id)
        return True
    if clone.missing_since_ms is None:
        missing_since_ms = now_ms
        if identity and identity.birth_ms:  # it left before the other came, but after its calls
            last_call_ms = clones.get_last_call_ms(ledger, clone.clone_id) or 0
            missing_since_ms = max(min(now_ms, identity.birth_ms), last_call_ms + 1)
        clones.set_missing_since(ledger, clone.location_id, missing_since_ms)
    if identity and identity.path == clone.path:
        _record_replacement(ledger, clone, identity)
    return False


def _record_replacement(ledger: Ledger, clone: Clone, identity: FileIdentity) -> None:
    """Record the repository at the clone's path. Before its birth, any other may have been."""
    root = get_clone_directory(clone.path)
    observation = read_root_observation(root, clone.path, identity.location_id)
    known_ids = {known.location_id for known in list_owner_observations(ledger, root)}
    start_ms = clone.missing_since_ms or observation.start_ms
    if identity.location_id not in known_ids and start_ms < observation.start_ms:
        unknown = OwnerObservation(
            start_ms, "?", "?", True, end_ms=observation.start_ms, seen_ms=observation.seen_ms
        )
        record_owner_observation(ledger, root, unknown)
    record_owner_observation(ledger, root, observation)


def register_clone(ledger: Ledger, identity: FileIdentity, previous: Clone | None = None) -> Clone:
    """Add a location to the ledger. A moved or restored clone continues its `previous` location."""
    clone_id = previous.clone_id if previous else identity.location_id
    origin_id = read_repository_id(identity.path, clone_id)
    clone = Clone(
        location_id=identity.location_id,
        clone_id=clone_id,
        path=identity.path,
        file_id=identity.file_id,
        missing_since_ms=None,
        repository=canonicalize_origin(origin_id),
        person=previous.person if previous else None,
        config_fingerprint=None,
        origin_id=origin_id,
    )
    clones.add_clone(ledger, clone)
    return clones.find_clone(ledger, identity.location_id) or clone


def find_or_recover_clone(
    ledger: Ledger, private_key: bytes | None, identity: FileIdentity
) -> Clone | None:
    """Return the clone at `identity`. A new ledger recovers it from the intervals in its config."""
    location_id = identity.location_id
    clone = clones.find_clone(ledger, location_id)
    if clone or not private_key:
        return clone
    with open(os.path.join(identity.path, "config"), "rb") as file:
        if location_id.encode() not in file.read():  # a prefilter, to avoid importing pygit2
            return None
    from gitmeter.git.config import read_config

    with Transaction(ledger):
        config_values = read_config(identity.path)
        now_ms = get_current_time_ms()
        intervals = compute_intervals(ledger, private_key, location_id, config_values, now_ms)
        if not intervals:
            return None
        clone = register_clone(ledger, identity)
        clones.save_intervals(ledger, location_id, intervals)
    return clone


def find_previous_locations(
    ledger: Ledger, identity: FileIdentity, config_values: ConfigValues
) -> list[Clone]:
    """Return the locations from which the clone at `identity` was moved or restored, oldest first.

    A restored clone is not in the ledger yet, and is at the path of a location that its config
    names. Inodes are reused, so without a birth time a moved clone's config must name it too.
    """
    is_new = clones.find_clone(ledger, identity.location_id) is None
    locations = []
    for clone in clones.list_clones(ledger):
        is_named = get_interval_key(clone.location_id) in config_values
        is_moved = clone.file_id == identity.file_id and (is_named or identity.birth_ns is not None)
        is_restored = is_new and is_named and clone.path == identity.path
        if clone.location_id != identity.location_id and (is_moved or is_restored):
            locations.append(clone)
    return locations
