"""The usage record, of which every report is a grouping, and the axes that it has."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from operator import attrgetter
from typing import Any

from msgspec import Struct

from gitmeter.model.usage import ToolTotals, UsageTotals, sum_totals

AXES = (
    *("task", "ticket", "person", "session", "model", "day", "week", "month"),
    *("repository", "branch", "commit", "source", "agent", "agent-type", "client"),
)
TIME_AXES = ("day", "week", "month")
_ATTRIBUTES_BY_AXIS = {"session": "session_id", "agent-type": "agent_type"}


class UsageRecord(Struct, kw_only=True, gc=False):
    """The totals of calls that have the same value on every axis."""

    totals: UsageTotals
    tools: ToolTotals = ToolTotals()
    task: str | None = None
    ticket: str | None = None
    reason: str | None = None  # why there is no task
    source: str | None = None
    person: str | None = None
    repository: str | None = None  # its display name
    day: str = ""
    week: str = ""
    month: str = ""
    client: str = ""
    model: str | None = None
    agent: str = ""
    # A record from a statement has none of the following.
    agent_type: str | None = None
    agent_id: str | None = None
    session_id: str = ""
    lead_session_id: str | None = None
    branch: str | None = None
    commit: str | None = None  # set only by a query that has the commit axis or filter
    clone_id: str = ""
    worktree_id: str | None = None  # set only for calls on a detached HEAD
    segment_id: int = 0  # the record is that segment's calls from `first_ms` to `last_ms`
    first_ms: int = 0
    last_ms: int = 0  # inclusive


@cache
def build_axis_getter(*names: str) -> Callable[[UsageRecord], Any]:
    """Return a getter for axes or record attributes. It returns a tuple for two or more `names`."""
    return attrgetter(*(_ATTRIBUTES_BY_AXIS.get(name, name) for name in names))


def group_records(
    records: Iterable[UsageRecord], names: Sequence[str]
) -> dict[tuple[Any, ...], list[UsageRecord]]:
    """Group `records` by their values of `names`, which are axes or record attributes."""
    if not names:
        return {(): list(records)}
    groups: dict[Any, list[UsageRecord]] = {}
    get_key = build_axis_getter(*names)
    for record in records:
        groups.setdefault(get_key(record), []).append(record)
    return groups if len(names) > 1 else {(value,): group for value, group in groups.items()}


def normalize_ticket_spellings(records: list[UsageRecord]) -> None:
    """Give tickets that differ only in letter case one spelling, preferring upper case."""
    tickets = sorted(filter(None, {record.ticket for record in records}), reverse=True)
    spellings = {ticket.casefold(): ticket for ticket in tickets}
    if len(spellings) < len(tickets):
        for record in records:
            record.ticket = record.ticket and spellings[record.ticket.casefold()]


def sum_records(records: Iterable[UsageRecord]) -> UsageTotals:
    return sum_totals([record.totals for record in records])
