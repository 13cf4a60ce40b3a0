"""A reassignment: which calls it selects, and where it moves them."""

from typing import NamedTuple

from msgspec import Struct

from gitmeter.core.intervals import Interval
from gitmeter.core.timestamps import MAX_TIMESTAMP
from gitmeter.model.attributions import Attribution, build_attribution
from gitmeter.model.declarations import BindingSource
from gitmeter.model.usage import UsageTotals


class CallSelector(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """Resolved filters. An empty tuple matches any value. The field names are a stored format."""

    tasks: tuple[str | None, ...] = ()
    tickets: tuple[str | None, ...] = ()  # results of `normalize_ticket`
    unattributed: bool = False
    session_ids: tuple[str | None, ...] = ()
    branches: tuple[str | None, ...] = ()
    models: tuple[str | None, ...] = ()
    agents: tuple[str | None, ...] = ()
    clients: tuple[str | None, ...] = ()
    start_ms: int = 0
    end_ms: int = MAX_TIMESTAMP
    has_windows: bool = False  # a call must also lie in one of the reassignment's `CallWindow`s

    @property
    def has_attribution_filter(self) -> bool:
        return bool(self.tasks or self.tickets or self.unattributed)


class CallWindow(NamedTuple):
    """When the calls on one branch or detached HEAD are selected."""

    clone_id: str
    head: str  # the result of `get_head_name`
    session_id: str | None  # None for every session that has no window of its own
    intervals: list[Interval]


class Target(NamedTuple):
    """Without `task`, a `ticket` keeps each call's task. With neither, calls are declared-none."""

    task: str | None = None
    ticket: str | None = None

    @property
    def is_ticket_only(self) -> bool:
        return self.task is None and self.ticket is not None

    def apply_to(self, previous: Attribution) -> Attribution:
        if self.is_ticket_only:
            source = BindingSource.REASSIGNED
            return Attribution(previous.task, self.ticket, previous.reason, source)
        return build_attribution(self.task, self.ticket, BindingSource.REASSIGNED)


class Reassignment(Struct, gc=False):
    action_id: int
    selector: CallSelector
    target: Target
    ticket_patterns: dict[str, str | None]  # by id, for each clone that it applies to
    windows: list[CallWindow]


class FrozenBinding(Struct, frozen=True, gc=False):
    """A binding as the reassignments from `first_action_id` up to `end_action_id` saw it."""

    source: str
    name: str
    clone_id: str
    start_ms: int
    end_ms: int
    task: str | None
    ticket: str | None
    first_action_id: int
    end_action_id: int | None  # exclusive; None for the latest version


class AttributionChange(NamedTuple):
    """The calls that went from one task and ticket to another. Neither has a `source`."""

    previous: Attribution
    current: Attribution
    totals: UsageTotals
