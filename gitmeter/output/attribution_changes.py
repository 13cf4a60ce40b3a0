"""The calls that `task`, `reassign` or `undo` moved. Hooks import this."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gitmeter.model.attributions import Attribution, UnattributedReason
from gitmeter.output.formatting import MAX_LISTED_NAMES, format_cost, format_count, format_task

if TYPE_CHECKING:
    from gitmeter.model.reassignments import AttributionChange
    from gitmeter.model.usage import UsageTotals


def format_attribution(attribution: Attribution) -> str:
    if attribution.task is not None:
        return format_task(attribution.task, attribution.ticket)
    label = "unattributed" if attribution.reason == UnattributedReason.NO_BINDING else "no task"
    return f"{label} ({attribution.ticket})" if attribution.ticket else label


def format_calls_and_cost(totals: UsageTotals) -> str:
    return f"{format_count(totals.call_count, 'call')} ({format_cost(totals)})"


def sum_changes(changes: Sequence[AttributionChange]) -> UsageTotals:
    from gitmeter.model.usage import sum_totals

    return sum_totals([change.totals for change in changes])


def describe_moved_calls(changes: Sequence[AttributionChange]) -> str:
    """Return a phrase such as `5 calls ($1.20): 3 from "login", 2 from unattributed`."""
    summary = format_calls_and_cost(sum_changes(changes))
    if len(changes) == 1:
        return f"{summary} from {format_attribution(changes[0].previous)}"
    origins = [
        f"{change.totals.call_count:,} from {format_attribution(change.previous)}"
        for change in changes[:MAX_LISTED_NAMES]
    ]
    if others := changes[MAX_LISTED_NAMES:]:
        other_tasks = format_count(len(others), "other task")
        origins.append(f"{sum_changes(others).call_count:,} from {other_tasks}")
    return f"{summary}: {', '.join(origins)}"


def describe_change(change: AttributionChange) -> str:
    previous, current = format_attribution(change.previous), format_attribution(change.current)
    return f"{format_calls_and_cost(change.totals)} from {previous} to {current}"


def build_changes_json(changes: Sequence[AttributionChange]) -> dict[str, object]:
    """Return the `totals` of all moved calls, and `moved`, with a row for each of `changes`."""
    from gitmeter.output.json_documents import build_totals_json

    return {
        "totals": build_totals_json(sum_changes(changes)),
        "moved": [
            {
                "from": _build_attribution_json(change.previous),
                "to": _build_attribution_json(change.current),
                **build_totals_json(change.totals),
            }
            for change in changes
        ],
    }


def _build_attribution_json(attribution: Attribution) -> dict[str, object]:
    return {"task": attribution.task, "ticket": attribution.ticket, "reason": attribution.reason}
