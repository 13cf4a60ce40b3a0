"""The notices and notes of a team report."""

from typing import TYPE_CHECKING

from gitmeter.core.escaping import escape_control_characters
from gitmeter.output.formatting import format_name_list
from gitmeter.output.labels import UNNAMED_LABEL, format_period
from gitmeter.reports.usage import PersonCoverage

if TYPE_CHECKING:
    from gitmeter.statements.team_usage import TeamUsage


def list_team_notices(usage: TeamUsage) -> list[str]:
    notices = [f"Left out: {ref.ref}, because {ref.cause}." for ref in usage.skipped_refs]
    if not (usage.statement_count or usage.skipped_refs):
        notices.append("No statement has been fetched; run `git meter sync` to get the team's.")
    elif usage.statement_count and not usage.records:
        notices.append(
            "No call in the statements matches; widen the period or the filters, "
            "or run `git meter sync` for newer ones."
        )
    return notices


def describe_missing_days(coverage: PersonCoverage) -> str:
    """Return the escaped note for a person whose `missing_days` is not empty."""
    person = escape_control_characters(coverage.person or UNNAMED_LABEL)
    periods = [format_period(*days) for days in coverage.missing_days]
    return f"Missing for {person} (not measured, or not yet synced): {format_name_list(periods)}."
