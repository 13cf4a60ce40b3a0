"""The output of `reassign` and `undo`."""

import shlex
from typing import TYPE_CHECKING

from gitmeter.core.timestamps import format_iso_timestamp
from gitmeter.model.actions import ActionKind
from gitmeter.model.reassignments import Target
from gitmeter.output.attribution_changes import (
    build_changes_json,
    describe_change,
    format_attribution,
    format_calls_and_cost,
    sum_changes,
)
from gitmeter.output.declarations import describe_binding_targets
from gitmeter.output.formatting import format_count, format_name_list, format_task

if TYPE_CHECKING:
    from gitmeter.operations.reassign import ReassignmentResult
    from gitmeter.operations.undo import UndoResult
    from gitmeter.reports.periods import Calendar


def _format_target(target: Target) -> str:
    return f"ticket {target.ticket}" if target.is_ticket_only else format_task(*target)


def describe_reassignment(result: ReassignmentResult) -> list[str]:
    move, rename = ("Would move", "Would rename") if result.is_dry_run else ("Moved", "Renamed")
    totals = sum_changes(result.changes)
    lines = [f"{move} {format_calls_and_cost(totals)} to {_format_target(result.target)}:"]
    lines += [
        f"  {format_calls_and_cost(change.totals)} from {format_attribution(change.previous)}"
        for change in result.changes
    ]
    if count := result.renamed_declaration_count:
        lines.append(f"{rename} {format_count(count, 'declaration')} too, for later calls.")
    if result.pattern_branches:
        branches = format_name_list(result.pattern_branches)
        lines.append(
            f"Later calls on {branches} follow meter.ticketPattern until a task is declared."
        )
    if counts := result.invoiced_call_counts:
        lines.append(
            f"Already invoiced: {format_count(counts.total(), 'call')} of these, on "
            f"{format_name_list(sorted(counts))}. An issued invoice does not change."
        )
    lines += _describe_missing_ticket(result)
    return lines


def _describe_missing_ticket(result: ReassignmentResult) -> list[str]:
    if result.target.task is None or result.target.ticket is not None:
        return []
    lost_tickets = {change.previous.ticket for change in result.changes if change.previous.ticket}
    if tickets := result.candidate_tickets:
        cause = f"the task has several ({format_name_list(tickets)})"
    elif lost_tickets:
        cause = f"{format_task(result.target.task, None)} has none"
    else:
        return []
    option = "--to-ticket REF"
    if not tickets and len(lost_tickets) == 1:
        option = shlex.quote(f"--to-ticket={lost_tickets.pop()}")
    remedy = "add" if result.is_dry_run else "run `git meter undo` and repeat the command with"
    return [f"The calls get no ticket, since {cause}; to give one, {remedy} {option}."]


def build_reassignment_document(result: ReassignmentResult) -> dict[str, object]:
    return {
        "dry_run": result.is_dry_run,
        "task": result.target.task,
        "ticket": result.target.ticket,
        **build_changes_json(result.changes),
        "renamed_declarations": result.renamed_declaration_count,
        "invoices": sorted(result.invoiced_call_counts),
    }


def describe_undo(result: UndoResult, calendar: Calendar) -> list[str]:
    action = result.action
    summary = _describe_action(result)
    lines = [f"Reverted the {summary}, made on {calendar.format_time(action.created_at_ms)}."]
    lines += [f"  Moved {describe_change(change)}" for change in result.changes]
    if not result.changes:
        lines.append("No stored call changed its task or ticket.")
    if action.kind is ActionKind.REASSIGN and result.restored_bindings:
        count = len({binding.declaration_id for binding in result.restored_bindings})
        lines.append(f"Restored {format_count(count, 'renamed declaration')}.")
    if count := result.remaining_repository_count:
        repositories = "1 other repository" if count == 1 else f"{count} other repositories"
        lines.append(
            f"It still applies in {repositories}, where later changes must be undone first."
        )
    return lines


def _describe_action(result: UndoResult) -> str:
    action = result.action
    task = format_task(action.task, action.ticket)
    if action.kind is ActionKind.REASSIGN:
        return f"reassignment to {_format_target(Target(action.task, action.ticket))}"
    if action.kind is ActionKind.AMEND:
        origins = [f" from {format_task(b.task, b.ticket)}" for b in result.restored_bindings[:1]]
        return f"amendment{''.join(origins)} to {task}"
    bindings = [b for b in result.reverted_bindings if b.ending_action_id is None]
    return f"declaration of {task}" + (
        f" for {describe_binding_targets(bindings)}" if bindings else ""
    )


def build_undo_document(result: UndoResult) -> dict[str, object]:
    action = result.action
    return {
        "reverted": {
            "kind": action.kind,
            "task": action.task,
            "ticket": action.ticket,
            "made": format_iso_timestamp(action.created_at_ms),
        },
        **build_changes_json(result.changes),
    }
