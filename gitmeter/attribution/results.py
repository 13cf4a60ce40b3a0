"""What a run of `task` did."""

from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from gitmeter.attribution.requests import TaskRequest
from gitmeter.model.declarations import Binding

if TYPE_CHECKING:
    from gitmeter.model.reassignments import AttributionChange


class BindingExtent(StrEnum):
    """Which calls of a session or branch a new binding covers."""

    FROM_START = "from-start"
    FROM_NOW = "from-now"
    UNCHANGED = "unchanged"  # it was already bound to this declaration
    DELETED_BRANCH = "deleted-branch"  # the stored calls of a branch that no longer exists


class BoundSession(NamedTuple):
    session_id: str
    extent: BindingExtent
    is_current: bool  # the request was made in this session, and not with --session


class BoundBranch(NamedTuple):
    name: str | None  # None for a detached HEAD
    extent: BindingExtent
    previous: Binding | None = None  # which goes on covering the earlier calls
    # The sessions that declared another task on this branch, oldest first.
    ending_sessions: tuple[Binding, ...] = ()  # on a working branch
    kept_sessions: tuple[Binding, ...] = ()  # on a shared one


class PastEffect(NamedTuple):
    """What a change of the bindings did to the calls that were already made."""

    changes: tuple[AttributionChange, ...] = ()
    reassigned_call_count: int = 0  # the calls that would have changed, had they not been moved
    is_lower_bound: bool = False  # some sources could not be ingested first


class DeclarationResult(NamedTuple):
    """Either `amended` is set, or at least one of `session` and `branch`."""

    request: TaskRequest
    task: str | None  # None for --none
    ticket: str | None
    created_at_ms: int
    session: BoundSession | None = None
    branch: BoundBranch | None = None
    amended: Binding | None = None  # with the task and ticket from before the amendment
    past_effect: PastEffect = PastEffect()

    @property
    def is_redundant_amendment(self) -> bool:
        previous = self.amended
        return previous is not None and (previous.task, previous.ticket) == (self.task, self.ticket)

    @property
    def can_change_past(self) -> bool:
        if self.amended:
            return not self.is_redundant_amendment
        extents = {target.extent for target in (self.session, self.branch) if target}
        return bool(extents & {BindingExtent.FROM_START, BindingExtent.DELETED_BRANCH})
