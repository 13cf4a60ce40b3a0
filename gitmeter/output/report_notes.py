"""The notes under a report."""

import shlex
from collections.abc import Iterable
from datetime import date

from gitmeter.clients.registry import CLIENT_NAMES, get_client
from gitmeter.core.escaping import escape_control_characters
from gitmeter.model.agents import AgentKind
from gitmeter.model.attributions import UnattributedReason
from gitmeter.model.records import UsageRecord, sum_records
from gitmeter.model.usage import UsageTotals, sum_totals
from gitmeter.output.formatting import (
    format_count,
    format_name_list,
    format_usage,
)
from gitmeter.output.labels import UNKNOWN_MODEL_LABEL, UNNAMED_LABEL
from gitmeter.output.rounding import build_cost_column, build_share_column
from gitmeter.output.summed_table import list_share_weights
from gitmeter.output.team import describe_missing_days
from gitmeter.reports.query import Query
from gitmeter.reports.usage import Contributor, Report, build_rows

_OVERHEAD_NOTE = "Overhead is usage that a client reports only in a session total, such as titles."
_SOURCE_NOTE = (
    "Source is where the task came from: a declaration for the session or the branch, "
    "a carry from the session before /clear or /branch, the ticket pattern in the branch name, "
    "or a reassignment."
)


def list_report_notes(report: Report, include_remedies: bool) -> list[str]:
    """Return the escaped caveats of `report`. Remedies are of use only to the ledger's owner."""
    totals = report.totals
    notes = _describe_unattributed_calls(report, include_remedies)
    if totals.unpriced_count:
        notes.append(_describe_unpriced_calls(report, include_remedies))
    if totals.incomplete_count:
        calls = format_count(totals.incomplete_count, "call")
        notes.append(f"A token counter is unknown in {calls}.")
    if report.unmeasured_intervals:
        format_time = report.query.calendar.format_time
        intervals = [
            f"{format_time(interval.start_ms)} to {format_time(interval.end_ms)}"
            for interval in report.unmeasured_intervals
        ]
        notes.append(f"Part of the period was not measured: {format_name_list(intervals)}.")
    notes += [describe_missing_days(entry) for entry in report.coverage if entry.missing_days]
    notes += _describe_labels(report)
    if report.rows:
        notes += [_describe_rates(report), *list_billing_notes(report.records)]
    notes += map(_describe_contributor, report.contributors)
    return notes


def list_billing_notes(records: Iterable[UsageRecord]) -> list[str]:
    """Return the note of each client that does not bill by the token, unless at custom rates."""
    names = {record.client for record in records if not record.totals.custom_rate_count}
    notes = [get_client(name).billing_note for name in CLIENT_NAMES if name in names]
    return list(dict.fromkeys(filter(None, notes)))


def _describe_labels(report: Report) -> list[str]:
    notes = [_SOURCE_NOTE] if "source" in report.axes and report.rows else []
    shows_agents = report.explanation or not {"agent", "agent-type"}.isdisjoint(report.axes)
    if shows_agents and any(record.agent == AgentKind.OVERHEAD for record in report.records):
        notes.append(_OVERHEAD_NOTE)
    return notes


def _describe_rates(report: Report) -> str:
    def has_published_rate(totals: UsageTotals) -> bool:
        priced_count = max(1, totals.call_count - totals.unpriced_count)  # overhead has no calls
        return bool(totals.cost) and totals.custom_rate_count < priced_count

    if not report.totals.custom_rate_count:
        return "Cost is the API list price, which is not what a subscription charges."
    note = (
        f"Custom rates (meter-rate) priced {format_count(report.totals.custom_rate_count, 'call')}"
    )
    if any(has_published_rate(record.totals) for record in report.records):
        return f"{note}, and the providers' API rates priced the rest."
    return f"{note}."


def _describe_unattributed_calls(report: Report, include_remedy: bool) -> list[str]:
    no_binding = UnattributedReason.NO_BINDING
    records = [record for record in report.records if record.reason == no_binding]
    if report.is_scan or not records:
        return []
    totals = sum_records(records)
    rows = [row.totals for row in report.rows]
    if totals not in rows:  # otherwise the note repeats that row's rounding
        rows = [totals, sum_totals(r.totals for r in report.records if r.reason != no_binding)]
    index = rows.index(totals)
    share = build_share_column(list_share_weights(rows)).cells[index]
    usage = format_usage(totals, build_cost_column(rows).cells[index])
    notes = [f"Unattributed: {share} ({usage})."]
    own_records = [record for record in records if record.clone_id]  # not a teammate's
    if include_remedy and own_records:
        notes.append(_suggest_reassignment(report.query, own_records))
    return notes


def _suggest_reassignment(query: Query, records: list[UsageRecord]) -> str:
    """Return a command that moves those of `records` on their costliest branch, or else all."""
    values_by_option = {axis_filter.axis: axis_filter.values for axis_filter in query.filters}
    subject = "them"
    branch = build_rows(records, ["branch"])[0].values["branch"]
    if branch and branch.isprintable() and "`" not in branch:
        values_by_option["branch"] = (branch,)
        subject = f"those on {branch}"
    period = query.period
    values_by_option["commits"] = query.commits.revision_ranges if query.commits else ()
    values_by_option["since"] = (_format_period_bound(period.first_day, period.start_time),)
    values_by_option["until"] = (_format_period_bound(period.last_day, period.end_time),)
    arguments = ["--unattributed", *(["--all"] if query.repository_id is None else [])]
    for name, values in values_by_option.items():
        arguments += [word for value in values if value for word in (f"--{name}", value)]
    command = f"git meter reassign {shlex.join(arguments)} --to NAME"
    return escape_control_characters(f"To give {subject} a task, run `{command}`.")


def _format_period_bound(day: date | None, time_of_day: str | None) -> str:
    return "T".join(map(str, filter(None, [day, time_of_day])))


def _describe_unpriced_calls(report: Report, include_remedy: bool) -> str:
    models = {
        record.model or UNKNOWN_MODEL_LABEL
        for record in report.records
        if record.totals.unpriced_count
    }
    note = (
        f"Unpriced, and so not in the cost: {format_count(report.totals.unpriced_count, 'call')} "
        f"({format_name_list(sorted(models))}), since that model or speed has no price."
    )
    if report.totals.cost is not None:
        note += " A cost with + is a lower bound."
    if include_remedy:
        note += (
            " Upgrade gitmeter, or set dollars per million tokens with `git config "
            "meter-rate.MODEL.input 3`, and .output, .cache-read, .cache-write and .web-search."
        )
    return note


def _describe_contributor(contributor: Contributor) -> str:
    person = escape_control_characters(contributor.person or UNNAMED_LABEL)
    created_at = contributor.created_at[: len("YYYY-MM-DDTHH:MM")].replace("T", " ")
    return f"Statement by {person}, key {contributor.fingerprint}, made {created_at} UTC."
