"""Labels for axes, their values and periods."""

from collections.abc import Collection, Mapping
from datetime import date
from typing import TYPE_CHECKING, Any

from gitmeter.core.escaping import escape_control_characters
from gitmeter.model.agents import AgentKind
from gitmeter.model.attributions import UnattributedReason
from gitmeter.output.commits import format_commit_label
from gitmeter.output.formatting import abbreviate_session_id

if TYPE_CHECKING:
    from gitmeter.reports.periods import Period

UNATTRIBUTED_LABEL = "(unattributed)"
UNNAMED_LABEL = "(unnamed)"
UNKNOWN_MODEL_LABEL = "(unknown)"

_LABELS_BY_REASON = {
    UnattributedReason.NO_BINDING: UNATTRIBUTED_LABEL,
    UnattributedReason.DECLARED_NONE: "(declared none)",
}
_NULL_LABELS_BY_AXIS = {
    "ticket": "(no ticket)",
    "person": UNNAMED_LABEL,
    "model": UNKNOWN_MODEL_LABEL,
    "repository": "(no repository)",
    "branch": "(no branch)",
    "source": UNATTRIBUTED_LABEL,
    "agent-type": "(no agent type)",
}
_LABELS_BY_AGENT = {
    AgentKind.MAIN: "main agent",
    AgentKind.SUBAGENT: "sub-agent of unknown type",
    AgentKind.ADVISOR: "advisor",
    AgentKind.COMPACTION: "compaction",
    AgentKind.OVERHEAD: "overhead",
}


def format_axis_heading(axis: str) -> str:
    return axis.replace("-", " ").capitalize()


def format_axis_value(
    axis: str, values: Mapping[str, Any], commit_subjects: Mapping[str, str] | None = None
) -> str:
    """Return the escaped label of `values[axis]`, where `values` are a row's values by axis."""
    value = values[axis]
    if axis == "commit":
        return format_commit_label(value, commit_subjects or {})
    if value is not None:
        return escape_control_characters(
            abbreviate_session_id(value) if axis == "session" else value
        )
    if axis in ("task", "ticket") and (reason := values.get("reason")):
        return _LABELS_BY_REASON[reason]
    if axis == "agent-type" and "agent" in values:
        return format_agent_kinds([values["agent"]])
    return _NULL_LABELS_BY_AXIS.get(axis, f"(no {axis})")


def format_agent_kinds(kinds: Collection[str]) -> str:
    """Label calls that have no agent type by their `kinds`, as in "(main agent, overhead)"."""
    labels = [label for kind, label in _LABELS_BY_AGENT.items() if kind in kinds]
    return f"({', '.join(labels)})" if labels else _NULL_LABELS_BY_AXIS["agent-type"]


def format_exact_period(period: Period) -> str:
    """Format `period` with its times of day, if it has any."""
    start = " ".join(map(str, filter(None, [period.first_day, period.start_time])))
    end = " ".join(map(str, filter(None, [period.last_day, period.end_time])))
    return format_period(start, end)


def format_period(first_day: date | str | None, last_day: date | str | None) -> str:
    """Format an inclusive range of days, in which None is an open end."""
    if first_day and last_day:
        return str(first_day) if first_day == last_day else f"{first_day} to {last_day}"
    if first_day:
        return f"since {first_day}"
    return f"until {last_day}" if last_day else "all time"
