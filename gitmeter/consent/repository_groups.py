"""The clones that form one repository in a user's own reports."""

from gitmeter.core.timestamps import get_current_time_ms
from gitmeter.git.origin import canonicalize_origin
from gitmeter.git.repository_id import read_repository_id
from gitmeter.ledger import clones
from gitmeter.ledger.clones import Clone
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.former_origins import change_origin, list_former_origins
from gitmeter.model.repository_ids import unwrap_remote_helper


def update_origin_id(ledger: Ledger, location_id: str) -> None:
    """Store the origin id that the clone at `location_id` has now."""
    if clone := clones.find_clone(ledger, location_id):
        origin_id = read_repository_id(clone.path, clone.clone_id, clone.origin_id)
        if origin_id != clone.origin_id:
            change_origin(ledger, clone, origin_id, get_current_time_ms())
            regroup_clones(ledger)


def regroup_clones(ledger: Ledger) -> None:
    """Set each clone's `repository` to its canonical origin id, writing only what differs.

    A deleted clone's origin cannot be updated, so it follows the first clone that changed from that
    origin, unless a clone that had the origin at that time still has it.
    """
    locations = clones.list_clones(ledger)
    canonical_ids = {clone.clone_id: canonicalize_origin(clone.origin_id) for clone in locations}
    present_ids = {clone.clone_id for clone in locations if clone.missing_since_ms is None}
    successor_ids: dict[str, str] = {}
    if len(present_ids) < len(canonical_ids):
        successor_ids = _find_successors(ledger, canonical_ids, present_ids)
    for clone in locations:
        lineage = [clone.clone_id]
        while (clone_id := successor_ids.get(lineage[-1])) and clone_id not in lineage:
            lineage.append(clone_id)
        if canonical_ids[lineage[-1]] != clone.repository:
            clones.set_repository(ledger, clone.clone_id, canonical_ids[lineage[-1]])


def _find_successors(
    ledger: Ledger, canonical_ids: dict[str, str], present_ids: set[str]
) -> dict[str, str]:
    """Return, by the id of a deleted clone, the id of the clone whose repository it belongs to."""
    successor_ids: dict[str, str] = {}
    for former in list_former_origins(ledger):
        former_id = canonicalize_origin(former.origin_id)
        sibling_ids = [
            clone_id
            for clone_id, canonical_id in canonical_ids.items()
            if canonical_id == former_id
            and any(
                interval.start_ms <= former.changed_at_ms
                for interval in clones.list_clone_intervals(ledger, clone_id)
            )
        ]
        if former.clone_id not in sibling_ids and present_ids.isdisjoint(sibling_ids):
            successor_ids = dict.fromkeys(sibling_ids, former.clone_id) | successor_ids
    return successor_ids


def get_origin_name(clone: Clone) -> str:
    """Return the clone's own spelling of `clone.repository`, for display."""
    if canonicalize_origin(clone.origin_id) != clone.repository:
        return clone.repository
    name = unwrap_remote_helper(clone.origin_id)
    is_alias = name.partition("/")[0] != clone.repository.partition("/")[0]
    return clone.repository if is_alias else name
