"""The branch of a call: the one that its client recorded, or else the one in the HEAD reflog."""

from typing import NamedTuple

from msgspec.structs import replace

from gitmeter.attribution.head_timeline import HeadTimeline
from gitmeter.core.timestamps import MAX_TIMESTAMP
from gitmeter.git.repository import Repository
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.declarations import list_detached_start_times
from gitmeter.model.calls import CallContext
from gitmeter.model.segments import CallSegment, split_segment

_UNRECORDED_BRANCHES = (None, "", "HEAD")


class BranchSegment(NamedTuple):
    branch: str | None  # None if HEAD was detached, or the branch is unknown
    segment: CallSegment


class CallBranchResolver:
    """Reads each worktree's reflog at most once. Use one instance for one ingest."""

    def __init__(self, ledger: Ledger) -> None:
        self._declaration_times_ms = sorted(list_detached_start_times(ledger))
        self._timelines: dict[Repository, HeadTimeline] = {}

    def resolve_branches(
        self,
        context: CallContext,
        segment: CallSegment,
        repository: Repository | None,
        is_in_submodule: bool,
        other_repository_ms: int,
    ) -> list[BranchSegment]:
        """Split `segment` by the branch of its calls.

        `repository` is the worktree of the clone that stores the calls, or None if it is gone.
        `other_repository_ms` is when the session first entered another repository: from then on,
        a recorded branch may be that repository's.
        """
        untrusted_since_ms = other_repository_ms
        if context.branch in _UNRECORDED_BRANCHES:
            untrusted_since_ms = -MAX_TIMESTAMP
        if segment.last_ms < untrusted_since_ms:
            return [BranchSegment(context.branch, segment)]
        if is_in_submodule:  # the initial branch is the submodule's
            context = replace(context, initial_branch=None)
        timeline = self._get_timeline(repository) if repository else None
        checkout_times_ms = timeline.checkout_times_ms if timeline else []
        branch_segments = []
        for subsegment in split_segment(segment, [untrusted_since_ms, *checkout_times_ms]):
            if subsegment.first_ms < untrusted_since_ms:
                branch = context.branch
            elif timeline and checkout_times_ms:
                branch = timeline.get_branch(context, subsegment.first_ms)
            else:
                branch = context.initial_branch
            branch_segments.append(BranchSegment(branch, subsegment))
        return branch_segments

    def _get_timeline(self, repository: Repository) -> HeadTimeline:
        if repository not in self._timelines:
            self._timelines[repository] = HeadTimeline(repository, self._declaration_times_ms)
        return self._timelines[repository]
