"""The owner of a call whose directory is gone, or has been in several clones."""

from functools import cache, cached_property, partial
from typing import NamedTuple

from msgspec.structs import replace

from gitmeter.consent.git_evidence import GitEvidence
from gitmeter.consent.location_consents import LocationConsents
from gitmeter.consent.ownership import (
    NO_OWNER,
    UNKNOWN_OWNER,
    DirectoryOwner,
    OwnerResolver,
    Ownership,
    list_ancestors,
    select_owner,
)
from gitmeter.consent.path_conflicts import (
    RIVAL_EXPIRY_MS,
    ConflictResolver,
    list_rivals,
    read_displacement_ms,
)
from gitmeter.consent.recorded_repositories import RepositoryMatcher
from gitmeter.consent.submodule_evidence import SubmoduleEvidence
from gitmeter.core.intervals import Interval, clip_intervals
from gitmeter.core.timestamps import MAX_TIMESTAMP, get_current_time_ms
from gitmeter.git.dot_git import SHARED_BRANCHES
from gitmeter.git.identity import read_birth_ms
from gitmeter.git.repository import Repository, get_clone_directory
from gitmeter.ledger import session_directories
from gitmeter.ledger.clones import Clone, list_clones
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.hook_state import get_first_hook_ms
from gitmeter.ledger.retry_triggers import TriggerKind, compute_trigger_id
from gitmeter.ledger.session_directories import SessionDirectory, compute_directory_checksum
from gitmeter.ledger.session_visits import SessionVisits
from gitmeter.model.calls import CallContext, RecordedRepository
from gitmeter.model.segments import CallSegment


class CallOrigin(NamedTuple):
    """What is known of where some calls were made."""

    context: CallContext
    ownership: Ownership
    visits: SessionVisits

    @property
    def branch(self) -> str | None:
        """The branch that the client recorded in this directory."""
        branch = self.context.branch
        if not branch and self.context.initial_branch_ms is not None:
            branch = self.context.initial_branch
        return None if branch == "HEAD" else branch

    @property
    def is_detached(self) -> bool:
        """Whether the client recorded that HEAD was on no branch in this directory."""
        return self.context.branch == "HEAD" or (self.repository is not None and not self.branch)

    @property
    def repository(self) -> RecordedRepository | None:
        """The repository that the client recorded in this directory."""
        return None if self.context.initial_branch_ms is None else self.context.recorded_repository


class EvidenceResolver:
    """Use one instance for one ingest. A name, origin or commit alone is never evidence."""

    def __init__(self, ledger: Ledger, consents: LocationConsents, owners: OwnerResolver) -> None:
        self._ledger = ledger
        self._consents = consents
        self._owners = owners
        self._git = GitEvidence()
        self._submodules = SubmoduleEvidence()
        self._matcher = RepositoryMatcher()
        self._read_displacement_ms = cache(read_displacement_ms)
        self._conflicts = ConflictResolver(ledger, consents, self._git)
        self.list_records = cache(partial(session_directories.list_session_directories, ledger))

    @cached_property
    def _locations(self) -> list[Clone]:
        return list_clones(self._ledger)

    def find_owner(self, origin: CallOrigin, time_ms: int) -> DirectoryOwner | None:
        """Return the owner of a call at `time_ms`, or None if it cannot be judged yet."""
        owners = origin.ownership.owners
        owner = select_owner(owners, time_ms)
        is_known = owner is not UNKNOWN_OWNER and owner is not NO_OWNER
        if is_known and (rivals := list_rivals(owners, owner, time_ms)):
            candidates = [owner, *rivals]
            records = self._list_clone_records(origin, candidates)
            winner = self._conflicts.select_candidate(candidates, records, origin.branch, time_ms)
            if winner is None or self._is_other_repository(origin, winner):
                return None
            owner = replace(winner, is_proven=True)
        if is_known and not owner.is_inferred:
            return None if self.is_ruled_out(origin, owner, time_ms) else owner
        if recorded_owner := self._find_recorded_owner(origin, time_ms):
            return recorded_owner
        if owner is NO_OWNER:  # a mount point may be empty
            return None if len(owners) > 1 else owner
        return self._confirm_owner(origin, owner, time_ms) if owner.is_inferred else None

    def is_ruled_out(self, origin: CallOrigin, owner: DirectoryOwner, time_ms: int) -> bool:
        """Whether a call was made in another repository, which was at the root of `owner` unseen.

        That needs a mount point or a later rename, and a repository or branch that does not match.
        """
        repository, branch = owner.repository, origin.branch
        if repository is None or time_ms >= self._read_displacement_ms(owner.root):
            return False
        if self._is_other_repository(origin, owner):
            return True
        return (
            branch is not None
            # A session that has been in another repository may record the branch of that one.
            and origin.visits.first_entry_ms.keys()
            <= {owner.location_id, NO_OWNER.location_id, UNKNOWN_OWNER.location_id}
            and self._can_rule_out(origin, owner)
            and self._git.is_unknown_branch(repository, branch, time_ms)
        )

    def _is_other_repository(self, origin: CallOrigin, owner: DirectoryOwner) -> bool:
        clone = self._consents[owner.location_id].clone
        return (
            clone is not None
            and self._matcher.is_other_repository(origin.repository, clone)
            and self._can_rule_out(origin, owner)
        )

    def _can_rule_out(self, origin: CallOrigin, owner: DirectoryOwner) -> bool:
        """A hook or command of the session outranks its records, and a submodule has its own."""
        return (
            self._consents[owner.location_id].clone is not None
            and owner.location_id == owner.inner_location_id
            and not self._list_clone_records(origin, [owner])
        )

    def _list_clone_records(
        self, origin: CallOrigin, candidates: list[DirectoryOwner]
    ) -> list[SessionDirectory]:
        """Return the session's hooks and commands in any of `candidates`, oldest first."""
        session_id = origin.context.session_id
        clone_ids = {self._consents[candidate.location_id].clone_id for candidate in candidates}
        records = [r for r in self.list_records(session_id) if r.clone_id in clone_ids]
        for clone_id in clone_ids:
            if hook_ms := get_first_hook_ms(self._ledger, clone_id, session_id):
                records.append(SessionDirectory(hook_ms, clone_id, directory_checksum=0))
        return sorted(records)

    def _find_recorded_owner(self, origin: CallOrigin, time_ms: int) -> DirectoryOwner | None:
        """Return the clone in which a hook or command of the session found this very directory."""
        session_id, ownership = origin.context.session_id, origin.ownership
        checksum = compute_directory_checksum(session_id, ownership.real_path)
        records = [r for r in self.list_records(session_id) if r.directory_checksum == checksum]
        if not records:
            return None
        record = next((r for r in reversed(records) if r.time_ms <= time_ms), records[0])
        earlier_ms, later_ms = sorted([record.time_ms, time_ms])
        if any(earlier_ms < owner.start_ms <= later_ms for owner in ownership.owners):
            return None  # a worktree was created there in between
        for clone in self._locations:
            consent = self._consents[clone.location_id]
            if clone.clone_id == record.clone_id and consent.is_granted_at(time_ms):
                return DirectoryOwner(clone.location_id, clone.location_id)
        return None

    def _confirm_owner(
        self, origin: CallOrigin, owner: DirectoryOwner, time_ms: int
    ) -> DirectoryOwner | None:
        """Return `owner`, whose root is above the directory, if evidence confirms it."""
        if not self._consents[owner.location_id].is_granted_at(time_ms):
            return None
        first_ms = origin.visits.first_call_ms.get(owner.location_id, MAX_TIMESTAMP)
        has_visited = first_ms <= time_ms or any(
            record.time_ms <= time_ms for record in self._list_clone_records(origin, [owner])
        )
        if has_visited and origin.context.branch not in (None, "", "HEAD"):
            return owner  # the worktree is needed only for its reflog
        repository = self._owners.find_present_worktree(owner)
        if repository and self._is_in_submodule(origin, owner, repository, time_ms):
            inner_location_id = UNKNOWN_OWNER.inner_location_id
            return replace(owner, inner_location_id=inner_location_id, repository=repository)
        if not has_visited and self._is_other_repository(origin, owner):
            return None
        if repository and self._is_subdirectory(origin, repository, time_ms):
            return replace(owner, repository=repository)
        if repository is None and (successor := self._find_successor(owner)):
            path = origin.ownership.real_path
            has_visited |= self._git.is_tracked_directory(successor, path, origin.branch, time_ms)
        return owner if has_visited else None

    def _is_in_submodule(
        self, origin: CallOrigin, owner: DirectoryOwner, repository: Repository, time_ms: int
    ) -> bool:
        """A submodule that has had consent of its own is not covered by that of `owner`."""
        other_ids = {other.location_id for other in origin.ownership.owners} - {owner.location_id}
        if any(self._consents[location_id].clone for location_id in other_ids):
            return False
        return self._submodules.is_in_submodule(repository, origin.ownership.real_path, time_ms)

    def _find_successor(self, owner: DirectoryOwner) -> Repository | None:
        """Return the moved or restored main worktree of `owner`, as if it were at its old root."""
        former = self._consents[owner.location_id].clone
        if former is None or get_clone_directory(former.path) != owner.root:
            return None
        for clone in self._locations:
            is_successor = (
                clone.clone_id == former.clone_id and clone.location_id != former.location_id
            )
            if is_successor and clone.missing_since_ms is None:
                return Repository(clone.path, clone.path, owner.root)
        return None

    def _is_subdirectory(self, origin: CallOrigin, repository: Repository, time_ms: int) -> bool:
        """Whether git shows that the directory was an ordinary part of the worktree."""
        ownership, branch = origin.ownership, origin.branch
        if self._git.is_tracked_directory(repository, ownership.real_path, branch, time_ms):
            return True
        # It is older than the call, and became a nested repository after it.
        return (
            ownership.exists
            and branch is not None
            and 0 < read_birth_ms(ownership.real_path) <= time_ms
            and self._git.is_on_branch_at(repository, branch, time_ms)
        )

    def find_former_worktree(self, origin: CallOrigin, span: Interval) -> DirectoryOwner | None:
        """Return the one clone whose reflogs show a moved or removed worktree for these calls.

        The result is recorded, so that it holds for the session's other calls in the directory.
        """
        ownership, branch = origin.ownership, origin.branch
        presumed_owner = select_owner(ownership.owners, span.start_ms)
        is_observed = presumed_owner.root and not presumed_owner.is_inferred
        has_head = branch is not None or origin.is_detached
        if not has_head or is_observed or not self._is_removed(ownership, span.start_ms):
            return None
        owners = {}
        for clone in self._locations:
            consent = self._consents[clone.location_id]
            if clone.missing_since_ms is None and consent.is_granted_at(span.start_ms):
                repository = self._git.find_moved_worktree(
                    clone.path, ownership.real_path, branch, span.start_ms
                )
                is_shown = repository or self._has_removed_worktree(origin, clone, span)
                if is_shown and not self._matcher.is_other_repository(origin.repository, clone):
                    owners[clone.clone_id] = DirectoryOwner(
                        clone.location_id, clone.location_id, repository=repository
                    )
        if len(owners) != 1:
            return None
        clone_id, owner = owners.popitem()
        session_directories.record_session_directory(
            self._ledger, clone_id, origin.context.session_id, ownership.real_path, span.start_ms
        )
        self.list_records.cache_clear()
        return owner

    def _has_removed_worktree(self, origin: CallOrigin, clone: Clone, span: Interval) -> bool:
        """Any other repository may be on a shared branch too, so for one the name is not enough."""
        branch = origin.branch
        if branch is None or (branch in SHARED_BRANCHES and origin.repository is None):
            return False
        return self._git.has_removed_worktree(clone.path, branch, span) and (
            branch not in SHARED_BRANCHES
            or self._matcher.is_same_repository(origin.repository, clone)
        )

    @staticmethod
    def _is_removed(ownership: Ownership, time_ms: int) -> bool:
        """Whether the directory of a call at `time_ms` is gone, or has been created anew."""
        return not ownership.exists or time_ms < read_birth_ms(ownership.real_path)

    def list_trigger_ids(self, origin: CallOrigin, segment: CallSegment) -> set[int]:
        """Return the triggers of the evidence that could decide the calls of `segment`."""
        ownership = origin.ownership
        path = ownership.real_path
        trigger_ids = {compute_trigger_id(TriggerKind.OWNER, p) for p in list_ancestors(path)}
        trigger_ids.add(compute_trigger_id(TriggerKind.OWNER, path))
        trigger_ids.add(compute_trigger_id(TriggerKind.SESSION, origin.context.session_id))
        if not ownership.exists:
            trigger_ids.add(compute_trigger_id(TriggerKind.CREATION, path))
        known_ids = {owner.location_id for owner in ownership.owners}
        span = Interval(segment.first_ms, segment.last_ms + 1)
        is_recent = get_current_time_ms() < span.end_ms + RIVAL_EXPIRY_MS
        for clone in self._locations:
            if clone.missing_since_ms is None:
                continue
            # Another clone matters only for its reflogs, which a clone in use has shown already.
            is_relevant = clone.location_id in known_ids or (
                is_recent and span.start_ms < clone.missing_since_ms
            )
            if is_relevant and clip_intervals(self._consents[clone.location_id].intervals, span):
                trigger_ids.add(compute_trigger_id(TriggerKind.LOCATION, clone.location_id))
        return trigger_ids
