"""The output of `export`, `share`, `sync` and `key export`."""

import shlex

from gitmeter.operations.sharing import ExportedKey, ExportResult, ShareResult
from gitmeter.operations.sync import SyncResult
from gitmeter.output.formatting import format_count, format_usage
from gitmeter.output.json_documents import build_totals_json
from gitmeter.output.labels import format_period
from gitmeter.output.queries import list_query_notices
from gitmeter.reports.periods import Period
from gitmeter.statements.builder import REF_REMEDY, SignedStatement
from gitmeter.statements.keys import KEY_VARIABLE, is_supplied_key_empty
from gitmeter.workspace import describe_unmeasured_reason

_LIMIT_WARNING_SHARE = 0.8


def describe_export(result: ExportResult, path: str | None) -> str:
    """Return what was written to the file `path`, or to stdout if `path` is None."""
    contents = _describe_contents(result.statement, result.context.query.period)
    return f"Wrote {path or 'the statement'}. {contents}"


def describe_share(result: ShareResult) -> list[str]:
    ref, remote = result.statement.ref, shlex.quote(result.remote)
    return [
        f"Committed your statement to {ref}.",
        _describe_contents(result.statement, result.context.query.period),
        "Nothing has been sent. Once you push it, anyone who can fetch will see it:",
        f"  git push --force {remote} {ref}",
        "Teammates then run this, and `git meter report --team`:",
        f"  git fetch {remote} '+refs/meter/*:refs/meter/*'",
        "`git meter sync` does all of this, and keeps what other machines pushed with your key.",
    ]


def describe_sync(result: SyncResult) -> list[str]:
    label = result.remote.label
    lines = [f"Fetched {format_count(result.fetched_count, 'statement')} from {label}."]
    if statement := result.statement:
        lines.append(f"Pushed {statement.ref} ({format_usage(statement.totals)}).")
        if statement.kept_clone_count:
            clones = format_count(statement.kept_clone_count, "other clone")
            lines.append(f"That includes {clones} with the same key.")
    lines += [f"Removed the forgotten rows from {ref}." for ref in result.retracted_refs]
    if result.unmeasured_reason and not result.retracted_refs:
        cause = describe_unmeasured_reason(result.unmeasured_reason)
        lines.append(f"Nothing was pushed, since this clone is not measured: {cause}.")
    if result.fetched_count and not result.retracted_refs:
        lines.append("`git meter report --team` shows the team's totals.")
    return lines


def list_sync_notices(result: SyncResult) -> list[str]:
    if not (result.statement and result.context):
        return []
    notices = [*list_query_notices(result.context), *list_key_notices()]
    if (share := result.statement.limit_share) >= _LIMIT_WARNING_SHARE:
        remedy = f" {REF_REMEDY}" if result.statement.kept_clone_count else ""
        notices.append(f"The statement has reached {share:.0%} of its size limit.{remedy}")
    if result.is_first_push:
        notices += [
            f"Your statement is now visible to anyone who can fetch from {result.remote.address}.",
            _describe_contents(result.statement, Period()),
        ]
    return notices


def build_sync_document(result: SyncResult) -> dict[str, object]:
    statement = result.statement
    return {
        "remote": result.remote.label,
        "fetched": result.fetched_count,
        "pushed": statement is not None,
        "ref": statement.ref if statement else None,
        "person": statement.person if statement else None,
        "totals": build_totals_json(statement.totals) if statement else None,
        "retracted": list(result.retracted_refs),
    }


def list_key_notices() -> list[str]:
    if not is_supplied_key_empty():
        return []
    return [
        f"{KEY_VARIABLE} is empty, so this machine's own key and ref were used. "
        "Set it to the output of `git meter key export`."
    ]


def describe_exported_key(key: ExportedKey) -> str:
    return (
        f"Keep this key secret, and give it to CI jobs as {KEY_VARIABLE}. Its holder can rewrite "
        f"{key.ref}, and can sign nothing else."
    )


def _describe_contents(statement: SignedStatement, period: Period) -> str:
    name = f"the name {statement.person}" if statement.person else "no name"
    return (
        f"It holds {name} and totals by day ({statement.timezone}), task, ticket, model, client "
        f"and agent, {format_period(period.first_day, period.last_day)} "
        f"({format_usage(statement.totals)}), and no path, branch, session or time of a call."
    )
