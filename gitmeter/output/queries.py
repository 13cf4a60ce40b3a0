"""The notices of the commands that query the ledger."""

from gitmeter.consent.signing_key import describe_key_problem
from gitmeter.operations.queries import EmptyCause, EmptyReason, QueryContext
from gitmeter.output.ingest import list_ingest_notices
from gitmeter.workspace import describe_unmeasured_reason


def list_query_notices(context: QueryContext) -> list[str]:
    """Return a notice for each reason why the ledger may not be up to date."""
    notices = list_ingest_notices(context.ingest_result)
    if context.key_error:
        notices.append(f"No new calls were stored: {describe_key_problem()}.")
    return notices


def describe_empty_reason(reason: EmptyReason) -> str:
    match reason.cause:
        case EmptyCause.NO_FILTER_MATCH:
            return "No stored call matches; widen or drop the filters."
        case EmptyCause.NO_PERIOD_MATCH:
            return "No stored call matches; widen or drop the period."
        case EmptyCause.CLONE_NOT_MEASURED:
            assert reason.unmeasured_reason is not None
            cause = describe_unmeasured_reason(reason.unmeasured_reason)
            return f"No calls, since this clone is not measured: {cause}."
        case EmptyCause.NO_CLONE_MEASURED:
            return "No calls, since no clone is measured; run `git meter on` in one."
        case EmptyCause.NO_CALLS_YET:
            return (
                "No call since `git meter on` has been stored, and earlier ones never are; "
                "`git meter scan --here` counts them without storing."
            )
