"""The clone that owned a working directory at a given time."""

import os
from functools import cache, partial

from msgspec import Struct
from msgspec.structs import replace

from gitmeter.consent.snapshots import find_or_recover_clone
from gitmeter.consent.worktree_roots import read_root_observation, read_worktree_birth_ms
from gitmeter.core.errors import GitmeterError
from gitmeter.core.timestamps import MAX_TIMESTAMP, get_current_time_ms
from gitmeter.git.identity import read_birth_ms, read_identity
from gitmeter.git.repository import (
    Repository,
    discover_repository,
    find_candidate_root,
    find_superproject,
)
from gitmeter.ledger.clones import list_clones, list_location_intervals
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.directory_owners import (
    OwnerObservation,
    list_owner_observations,
    record_owner_observation,
)


class DirectoryOwner(Struct, frozen=True, gc=False):
    """A clone that owns a directory from `start_ms` to `end_ms`, unless a later entry overrides it.

    In a list of owners, the first entry covers all time and the last has the highest precedence.
    """

    location_id: str  # of the clone whose consent applies
    inner_location_id: str  # of the innermost repository, which may be a submodule of that clone
    start_ms: int = -MAX_TIMESTAMP
    end_ms: int = MAX_TIMESTAMP
    repository: Repository | None = None  # None if the worktree no longer exists
    # The directory was never observed, and only lies below a known worktree root. A call in it
    # needs other evidence that its session was in the clone.
    is_inferred: bool = False
    is_proven: bool = False  # evidence shows that the clone was there, even if it is missing now
    root: str = ""  # of the worktree; "" if it is unknown
    # As in OwnerObservation, for the root.
    seen_ms: int = 0
    arrived_ms: int = 0
    previous_seen_ms: int = 0
    branch_digest: int | None = None
    parent_digest: int | None = None


class Ownership(Struct, frozen=True, gc=False):
    real_path: str
    exists: bool
    owners: list[DirectoryOwner]
    boundaries: list[int]  # the times at which the owner can change
    is_contested: bool  # it has been in several repositories


NO_OWNER = DirectoryOwner("", "")  # the directory is in no repository
UNKNOWN_OWNER = DirectoryOwner("?", "?")  # the directory was not observed at that time
INVALID_OWNER = DirectoryOwner("?", "?", root="?")  # no later evidence can give it an owner


def select_owner(owners: list[DirectoryOwner], time_ms: int) -> DirectoryOwner:
    """Return the presumed owner. A deleted nested repository keeps the time until it was seen."""
    selected = None
    for owner in reversed(owners):
        if owner.start_ms <= time_ms < owner.end_ms and (
            selected is None or (time_ms <= owner.seen_ms and _is_nested(owner, selected))
        ):
            selected = owner
    return selected or UNKNOWN_OWNER


def _is_nested(inner: DirectoryOwner, outer: DirectoryOwner) -> bool:
    return bool(outer.root) and inner.root.startswith(os.path.join(outer.root, ""))


def create_ownership(real_path: str, exists: bool, owners: list[DirectoryOwner]) -> Ownership:
    boundaries = {time_ms for owner in owners for time_ms in (owner.start_ms, owner.end_ms)}
    is_contested = len({owner.inner_location_id for owner in owners[1:]}) > 1
    return Ownership(real_path, exists, owners, sorted(boundaries), is_contested)


class OwnerResolver:
    """Resolves directories to their owners, and records in the ledger what it observes."""

    def __init__(self, ledger: Ledger, private_key: bytes) -> None:
        self._ledger = ledger
        self._private_key = private_key
        self._owners_by_root: dict[str, list[DirectoryOwner] | None] = {}
        self._list_root_observations = cache(partial(_list_root_observations, ledger))

    def resolve_ownership(self, directory: str) -> Ownership | None:
        """Return the owners of `directory`, or None if git cannot open its repository now."""
        if not os.path.isabs(directory) or "\0" in directory:
            return create_ownership(directory, False, [INVALID_OWNER])
        real_path = os.path.realpath(directory)
        if not os.path.isdir(directory):
            owners = [UNKNOWN_OWNER, *self.list_past_owners(directory)]
            return create_ownership(real_path, False, owners)
        root = find_candidate_root(real_path)
        current_owners = self._resolve_root(root) if root else []
        if current_owners is None:
            return None
        past_owners = self.list_past_owners(directory)
        if not (root and current_owners):
            owners = [NO_OWNER, *self._limit_to_birth(past_owners, real_path)]
            return create_ownership(real_path, True, owners)
        for owner in current_owners:
            for path in {directory, real_path} - {root}:
                observation = OwnerObservation(
                    owner.start_ms,
                    owner.location_id,
                    owner.inner_location_id,
                    is_worktree_root=False,
                    seen_ms=get_current_time_ms(),
                )
                record_owner_observation(self._ledger, path, observation)
        return create_ownership(real_path, True, [UNKNOWN_OWNER, *past_owners, *current_owners])

    def list_past_owners(self, directory: str) -> list[DirectoryOwner]:
        """Return the owners of the worktree roots above `directory`, then its own observed ones."""
        real_path = os.path.realpath(directory)
        roots = [
            _create_owner(observation, root)
            for root in (*list_ancestors(real_path), real_path)
            for observation in self._list_root_observations(root)
        ]
        roots_by_worktree = {(r.start_ms, r.location_id, r.inner_location_id): r for r in roots}
        observed_owners = [
            roots_by_worktree.get(
                (observation.start_ms, observation.location_id, observation.inner_location_id)
            )
            or _create_owner(observation, root="")
            for path in sorted({directory, real_path})
            for observation in list_owner_observations(self._ledger, path)
        ]
        observed_owners.sort(key=lambda owner: (owner.start_ms, owner.seen_ms))
        inferred_owners = [replace(r, is_inferred=True) for r in roots if r.root != real_path]
        # A later worktree at the same root replaces the one in which the directory was observed.
        births_by_root = {owner.root: owner.start_ms for owner in observed_owners}
        replacements = [
            owner
            for owner in inferred_owners
            if owner.start_ms > births_by_root.get(owner.root, MAX_TIMESTAMP)
        ]
        return inferred_owners + observed_owners + replacements

    def find_present_worktree(self, owner: DirectoryOwner) -> Repository | None:
        """Return the worktree of `owner` if it is at its root now."""
        if os.path.lexists(os.path.join(owner.root, ".git")):
            for current in self._resolve_root(owner.root) or ():
                if current.location_id == current.inner_location_id == owner.inner_location_id:
                    return current.repository
        return None

    def _limit_to_birth(self, owners: list[DirectoryOwner], directory: str) -> list[DirectoryOwner]:
        """End `owners` at the birth of `directory`, which exists and is now in no repository.

        It was a clone's only before it was created anew, or if that clone has been deleted.
        """
        birth_ms = read_birth_ms(directory)
        missing_location_ids = {
            clone.location_id
            for clone in list_clones(self._ledger)
            if clone.missing_since_ms is not None
        }
        return [
            owner
            if owner.location_id in missing_location_ids
            else replace(owner, end_ms=min(owner.end_ms, birth_ms))
            for owner in owners
        ]

    def _resolve_root(self, root: str) -> list[DirectoryOwner] | None:
        if root not in self._owners_by_root:
            try:
                repository = discover_repository(root)
                owners = self._list_worktree_owners(repository) if repository else []
                owners = [self._record_root(root, owner) for owner in owners]
            except GitmeterError, OSError:
                self._owners_by_root[root] = None
            else:
                self._owners_by_root[root] = owners
        return self._owners_by_root[root]

    def _record_root(self, root: str, owner: DirectoryOwner) -> DirectoryOwner:
        """Record that `owner` is at `root` now, and return it with the stored observation."""
        observation = read_root_observation(root, root, owner.location_id)._replace(
            start_ms=owner.start_ms, inner_location_id=owner.inner_location_id
        )
        record_owner_observation(self._ledger, root, observation, resolution_ms=0)
        self._list_root_observations.cache_clear()
        stored = max(self._list_root_observations(root), key=lambda other: other.seen_ms)
        observation = observation._replace(
            arrived_ms=stored.arrived_ms, previous_seen_ms=stored.previous_seen_ms
        )
        return replace(_create_owner(observation, root), repository=owner.repository)

    def _list_worktree_owners(self, repository: Repository) -> list[DirectoryOwner]:
        """A submodule belongs to its superproject until its own first consent interval."""
        identity = read_identity(repository.common_directory)
        if identity is None:
            return []
        location_id = identity.location_id
        birth_ms = read_worktree_birth_ms(repository.common_directory, repository.worktree_root)
        own_clone = DirectoryOwner(location_id, location_id, birth_ms, repository=repository)
        find_or_recover_clone(self._ledger, self._private_key, identity)
        superproject = find_superproject(repository)
        if superproject is None:
            return [own_clone]
        owners = [
            replace(owner, start_ms=max(owner.start_ms, birth_ms), inner_location_id=location_id)
            for owner in self._list_worktree_owners(superproject)
        ]
        if intervals := list_location_intervals(self._ledger, location_id):
            owners.append(replace(own_clone, start_ms=intervals[0].start_ms))
        return owners


def _list_root_observations(ledger: Ledger, root: str) -> list[OwnerObservation]:
    return [other for other in list_owner_observations(ledger, root) if other.is_worktree_root]


def _create_owner(observation: OwnerObservation, root: str) -> DirectoryOwner:
    return DirectoryOwner(
        observation.location_id,
        observation.inner_location_id,
        observation.start_ms,
        observation.end_ms,
        root=root,
        seen_ms=observation.seen_ms,
        arrived_ms=observation.arrived_ms,
        previous_seen_ms=observation.previous_seen_ms,
        branch_digest=observation.branch_digest,
        parent_digest=observation.parent_digest,
    )


def list_ancestors(path: str) -> list[str]:
    """Return the directories above the absolute `path`, outermost first."""
    ancestors = []
    parent, name = os.path.split(path)
    while name:
        ancestors.append(parent)
        parent, name = os.path.split(parent)
    return ancestors[::-1]
