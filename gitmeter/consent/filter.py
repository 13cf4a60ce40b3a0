"""The one decision of whether a call is stored, and under which clone."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Protocol

from msgspec import Struct

from gitmeter.consent.evidence import CallOrigin, EvidenceResolver
from gitmeter.consent.hashed_directories import HashedDirectoryResolver
from gitmeter.consent.location_consents import LocationConsent, LocationConsents
from gitmeter.consent.ownership import (
    INVALID_OWNER,
    NO_OWNER,
    DirectoryOwner,
    OwnerResolver,
    Ownership,
    create_ownership,
    select_owner,
)
from gitmeter.core.intervals import Interval, find_covering_interval, list_boundaries
from gitmeter.core.timestamps import MAX_TIMESTAMP
from gitmeter.git.repository import Repository, get_worktree_id
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.deferrals import compute_usage_trigger_id
from gitmeter.ledger.retry_triggers import TriggerKind, fire_trigger, is_trigger_awaited
from gitmeter.ledger.session_visits import SessionVisits, load_session_visits, save_session_visits
from gitmeter.model.calls import CallContext, grant_context
from gitmeter.model.segments import (
    CallSegment,
    SegmentEntry,
    decode_calls,
    partition_segment,
    split_segment,
)
from gitmeter.model.sources import Deferral, FilterResult, SourceBatch
from gitmeter.model.usage import ConsentedCumulativeUsage, CumulativeUsage


class BranchResolver(Protocol):
    """The signature of `CallBranchResolver.resolve_branches`, which consent may not import."""

    def __call__(
        self,
        context: CallContext,
        segment: CallSegment,
        repository: Repository | None,
        is_in_submodule: bool,
        other_repository_ms: int,
    ) -> Iterable[tuple[str | None, CallSegment]]: ...


class _OwnedSegment(Struct, frozen=True, gc=False):
    origin: CallOrigin
    owner: DirectoryOwner | None  # None if the calls cannot be judged yet
    segment: CallSegment


class ConsentFilter:
    """Accepts the calls that a consent interval covers. Use one instance for one ingest."""

    def __init__(
        self,
        ledger: Ledger,
        private_key: bytes,
        unreadable_location_ids: set[str],
        resolve_branches: BranchResolver,
    ) -> None:
        """Calls in `unreadable_location_ids`, whose config is unreadable, block their source."""
        self._ledger = ledger
        self._unreadable_location_ids = unreadable_location_ids
        self._resolve_branches = resolve_branches
        self._owner_resolver = OwnerResolver(ledger, private_key)
        self._ownership_by_directory: dict[str, Ownership | None] = {}
        self._hashed_directories = HashedDirectoryResolver(ledger)
        self._consents = LocationConsents(ledger)
        self._evidence = EvidenceResolver(ledger, self._consents, self._owner_resolver)
        self._sessions_with_new_evidence: set[str] = set()
        self._visits_by_session: dict[str, SessionVisits] = {}

    def filter_batches(self, batches: list[SourceBatch]) -> list[FilterResult]:
        """Return one result for each of `batches`, in the same order."""
        session_ids = {entry.context.session_id for batch in batches for entry in batch.entries}
        session_ids |= {visit.session_id for batch in batches for visit in batch.visits}
        session_ids |= {usage.session_id for batch in batches for usage in batch.cumulative_usages}
        new_session_ids = session_ids.difference(self._visits_by_session)
        self._visits_by_session |= load_session_visits(self._ledger, new_session_ids)
        return [self._filter_batch(batch) for batch in batches]

    def save_state(self) -> None:
        """Store the session visits. Call this in the transaction of the deferrals, after them."""
        save_session_visits(self._ledger, self._visits_by_session)
        for session_id in self._sessions_with_new_evidence:
            if is_trigger_awaited(self._ledger, TriggerKind.SESSION, session_id):
                fire_trigger(self._ledger, TriggerKind.SESSION, session_id)
        self._visits_by_session, self._sessions_with_new_evidence = {}, set()

    def _filter_batch(self, batch: SourceBatch) -> FilterResult:
        # All visits of the batch are recorded first, since they are evidence for each of its calls.
        result = FilterResult(clone_id="" if batch.visits or batch.entries else None)
        for visit in batch.visits:
            if ownership := self._get_ownership(visit.directory, result):
                owner = select_owner(ownership.owners, visit.time_ms)
                self._record_entry(visit.session_id, owner, visit.time_ms, result)
        owned_segments, uncertain_segments = [], []
        for entry in batch.entries:
            context = self._hashed_directories.resolve_directory(entry.context)
            if (ownership := self._get_ownership(context.directory, result)) is None:
                continue
            origin = CallOrigin(context, ownership, self._visits_by_session[context.session_id])
            for segment in split_segment(entry.segment, ownership.boundaries):
                owner = select_owner(ownership.owners, segment.first_ms)
                if segment.first_ms == entry.segment.first_ms:
                    self._record_entry(context.session_id, owner, segment.first_ms, result)
                is_certain = owner.root and not (owner.is_inferred or ownership.is_contested)
                if is_certain and not self._evidence.is_ruled_out(origin, owner, segment.first_ms):
                    owned_segments.append(_OwnedSegment(origin, owner, segment))
                    self._record_call(owned_segments[-1])
                else:
                    uncertain_segments.append(_OwnedSegment(origin, None, segment))
        for uncertain in uncertain_segments:
            for owned_segment in self._resolve_owners(uncertain.origin, uncertain.segment):
                owned_segments.append(owned_segment)
                self._record_call(owned_segment)

        for owned_segment in owned_segments:
            self._filter_segment(owned_segment, batch.repeated_keys, result)
        for usage in () if result.is_blocked else batch.cumulative_usages:
            self._filter_usage(usage, result)
        return result

    def _resolve_owners(self, origin: CallOrigin, segment: CallSegment) -> list[_OwnedSegment]:
        records = self._evidence.list_records(origin.context.session_id)
        return [
            owned_segment
            for subsegment in split_segment(segment, sorted({r.time_ms for r in records}))
            for owned_segment in self._split_by_owner(origin, subsegment)
        ]

    def _split_by_owner(self, origin: CallOrigin, segment: CallSegment) -> list[_OwnedSegment]:
        """Split `segment` until the first and the last call of each part have the same owner."""
        first_ms, last_ms = segment.first_ms, segment.last_ms
        owner = self._evidence.find_owner(origin, first_ms)
        if first_ms < last_ms and owner != self._evidence.find_owner(origin, last_ms):
            halves = split_segment(segment, [(first_ms + last_ms + 1) // 2])
            return [owned for half in halves for owned in self._split_by_owner(origin, half)]
        owner = owner or self._evidence.find_former_worktree(
            origin, Interval(first_ms, last_ms + 1)
        )
        return [_OwnedSegment(origin, owner, segment)]

    def _record_call(self, owned_segment: _OwnedSegment) -> None:
        """Record a call in an observed directory, as evidence for the session's later calls."""
        origin, owner = owned_segment.origin, owned_segment.owner
        if owner and not owner.is_inferred:
            first_ms = owned_segment.segment.first_ms
            is_new = _keep_earliest(origin.visits.first_call_ms, owner.location_id, first_ms)
            if is_new and self._consents[owner.location_id].clone:
                self._sessions_with_new_evidence.add(origin.context.session_id)

    def _record_entry(
        self, session_id: str, owner: DirectoryOwner, time_ms: int, result: FilterResult
    ) -> None:
        """Record that a session entered a directory of `owner`, and assign the source to it."""
        visits = self._visits_by_session[session_id]
        _keep_earliest(visits.first_entry_ms, owner.inner_location_id, time_ms)
        if clone_id := self._consents[owner.location_id].clone_id:
            result.clone_id = clone_id

    def _filter_segment(
        self, owned_segment: _OwnedSegment, repeated_keys: list[int], result: FilterResult
    ) -> None:
        origin, owner = owned_segment.origin, owned_segment.owner
        if owner is None:
            self._defer_segment(origin, owned_segment.segment, result)
            return
        consent = self._consents[owner.location_id]
        intervals = consent.intervals if owner.is_proven else consent.present_intervals
        if period := origin.context.total_period:
            intervals = [
                interval
                for interval in intervals
                if interval.start_ms <= period.start_ms and period.end_ms <= interval.end_ms
            ]
        boundaries = list_boundaries(intervals)
        if intervals is not consent.intervals:
            boundaries = sorted({*boundaries, *list_boundaries(consent.intervals)})
        for override, segment in _split_by_consent(owned_segment.segment, boundaries, consent):
            is_covered = override is None and find_covering_interval(intervals, segment.first_ms)
            if is_covered or (override and not period):
                result.clone_id = result.clone_id or consent.clone_id
                self._accept_segment(origin.context, owner, segment, consent.clone_id, result)
            elif override is None and consent.is_granted_at(segment.first_ms) and not period:
                self._defer_segment(origin, segment, result)  # the clone may come back
            else:
                _reject_segment(origin.visits, segment, repeated_keys, result)

    def _defer_segment(
        self, origin: CallOrigin, segment: CallSegment, result: FilterResult
    ) -> None:
        deferral = result.deferral = result.deferral or Deferral()
        _keep_earliest(deferral.first_ms_by_session, origin.context.session_id, segment.first_ms)
        deferral.trigger_ids |= self._evidence.list_trigger_ids(origin, segment)

    def _accept_segment(
        self,
        context: CallContext,
        owner: DirectoryOwner,
        segment: CallSegment,
        clone_id: str,
        result: FilterResult,
    ) -> None:
        other_repository_ms = self._find_first_entry_outside(context.session_id, clone_id)
        if not owner.root:  # the session's directory is known, but was recorded as another's
            other_repository_ms = MAX_TIMESTAMP
        is_in_submodule = owner.inner_location_id != owner.location_id
        for branch, branch_segment in self._resolve_branches(
            context, segment, owner.repository, is_in_submodule, other_repository_ms
        ):
            worktree_id = None
            if branch is None and owner.repository:
                worktree_id = get_worktree_id(owner.repository)
            consented_context = grant_context(context, clone_id, branch, worktree_id)
            result.entries.append(SegmentEntry(consented_context, branch_segment))

    def _find_first_entry_outside(self, session_id: str, clone_id: str) -> int:
        """Return when the session first entered another repository, or MAX_TIMESTAMP."""
        first_ms = MAX_TIMESTAMP
        for location_id, time_ms in self._visits_by_session[session_id].first_entry_ms.items():
            is_in_repository = location_id != NO_OWNER.location_id
            if is_in_repository and self._consents[location_id].clone_id != clone_id:
                first_ms = min(first_ms, time_ms)
        return first_ms

    def _filter_usage(self, usage: CumulativeUsage, result: FilterResult) -> None:
        """Usage that covers a deferred call is dropped, and read again with that call."""
        deferral = result.deferral = result.deferral or Deferral()
        deferral.trigger_ids.add(compute_usage_trigger_id(usage.session_id))
        deferred_ms = deferral.first_ms_by_session.get(usage.session_id, MAX_TIMESTAMP)
        if usage.end_ms <= deferred_ms and (clone_id := self._find_usage_clone_id(usage)):
            result.cumulative_usages.append(ConsentedCumulativeUsage(clone_id, usage))

    def _find_usage_clone_id(self, usage: CumulativeUsage) -> str | None:
        """Cumulative usage is accepted if it began under consent and covers no rejected call."""
        visits = self._visits_by_session[usage.session_id]
        if visits.first_rejection_ms is not None and visits.first_rejection_ms < usage.end_ms:
            return None
        for location_id in chain(visits.first_entry_ms, visits.first_call_ms):
            consent = self._consents[location_id]
            if consent.is_granted_at(usage.start_ms):
                return consent.clone_id
        return None

    def _get_ownership(self, directory: str, result: FilterResult) -> Ownership | None:
        """Return None, and block `result`, if a clone that may own `directory` is unreadable."""
        if directory not in self._ownership_by_directory:
            self._ownership_by_directory[directory] = self._resolve_readable_ownership(directory)
        ownership = self._ownership_by_directory[directory]
        result.is_blocked |= ownership is None
        return ownership

    def _resolve_readable_ownership(self, directory: str) -> Ownership | None:
        if ownership := self._owner_resolver.resolve_ownership(directory):
            location_ids = {owner.location_id for owner in ownership.owners}
            return ownership if location_ids.isdisjoint(self._unreadable_location_ids) else None
        past_owners = self._owner_resolver.list_past_owners(directory)
        was_measured = any(self._consents[owner.location_id].clone for owner in past_owners)
        if was_measured or self._unreadable_location_ids:
            return None
        return create_ownership(directory, True, [INVALID_OWNER])


def _split_by_consent(
    segment: CallSegment, boundaries: list[int], consent: LocationConsent
) -> Iterator[tuple[bool | None, CallSegment]]:
    """Split `segment` at `boundaries`, and yield each part after its override, if it has one."""
    overrides = consent.overrides
    for subsegment in split_segment(segment, boundaries):
        if overrides and not overrides.keys().isdisjoint(subsegment.keys):
            yield from partition_segment(subsegment, lambda call: overrides.get(call.key)).items()
        else:
            yield None, subsegment


def _reject_segment(
    visits: SessionVisits, segment: CallSegment, repeated_keys: list[int], result: FilterResult
) -> None:
    if visits.first_rejection_ms is None or segment.first_ms < visits.first_rejection_ms:
        visits.first_rejection_ms = segment.first_ms
    if repeated_keys and (keys := set(repeated_keys).intersection(segment.keys)):
        calls = decode_calls(segment.encoded_calls)
        result.retracted_calls += [call for call in calls if call.key in keys]


def _keep_earliest(times_by_id: dict[str, int], identifier: str, time_ms: int) -> bool:
    """Return whether `time_ms` is the new earliest time of `identifier`."""
    if is_earlier := time_ms < times_by_id.get(identifier, MAX_TIMESTAMP):
        times_by_id[identifier] = time_ms
    return is_earlier
