"""The output of `ingest`, and the notices of every command that reads sources."""

from gitmeter.clients.protocol import UnreadableSource
from gitmeter.core.timestamps import format_local_time
from gitmeter.ingest.progress import IngestResult
from gitmeter.ledger.coverage import CoverageGap, GapCause
from gitmeter.output.formatting import format_count

MAX_LISTED_SOURCES = 3
PROGRESS_LABEL = "Reading"
WAITING_NOTICE = "Waiting for another gitmeter to finish reading."


def describe_ingest(result: IngestResult, is_repricing: bool) -> str:
    sources = format_count(result.source_count, "file")
    summary = f"Read {sources}, stored {format_count(result.new_call_count, 'new call')}"
    if is_repricing or result.repriced_call_count:
        summary += f", repriced {result.repriced_call_count:,}"
    return f"{summary}."


def build_ingest_document(result: IngestResult) -> dict[str, object]:
    return {
        "files": result.source_count,
        "calls": result.new_call_count,
        "repriced": result.repriced_call_count,
        "postponed": result.deferred_source_count,
        "damaged_lines": result.malformed_line_count,
    }


def list_ingest_notices(result: IngestResult) -> list[str]:
    """Return a notice for each possible loss, and for sources that must be read again."""
    notices = list(map(describe_coverage_gap, result.new_gaps))
    if result.deferred_source_count:
        notices.append(
            f"{format_count(result.deferred_source_count, 'file')} must wait, because git cannot "
            "read a measured clone or its config; fix that, and the calls will be counted."
        )
    for source in result.unreadable_sources[:MAX_LISTED_SOURCES]:
        notices.append(f"{describe_unreadable_source(source)}, and will be tried again.")
    return notices


def list_ingest_command_notices(result: IngestResult, has_measured_clone: bool) -> list[str]:
    """Return `list_ingest_notices`, and those that only an explicit `ingest` prints."""
    notices = list_ingest_notices(result)
    if not has_measured_clone:
        notices.append("No clone is measured; run `git meter on` in one.")
    if result.malformed_line_count:
        notices.append(describe_malformed_lines(result.malformed_line_count))
    return notices


def list_skipped_input_notices(result: IngestResult) -> list[str]:
    """Return a notice for each source, and for the lines, that `scan` or `show` could not read."""
    notices = [
        f"{describe_unreadable_source(source)}, and was left out."
        for source in result.unreadable_sources
    ]
    if result.malformed_line_count:
        notices.append(describe_malformed_lines(result.malformed_line_count))
    return notices


def describe_coverage_gap(gap: CoverageGap) -> str:
    start, end = map(format_local_time, gap.interval)
    match gap.cause:
        case GapCause.LEDGER_RESTORED:
            return (
                f"The ledger was lost, and is restored from the backup of {start}. Later calls "
                "are read again from the clients' files, as far as those still exist. Tasks "
                "and budgets that were set inside a session since then must be set again."
            )
        case GapCause.LEDGER_LOST:
            return (
                f"The ledger was lost, and there is no backup. Calls before {end} are read again "
                "from the clients' files, as far as those still exist."
            )
        case GapCause.SOURCES_EXPIRED:
            return (
                f"No ingest has run since {start}, so a client may have deleted calls made "
                f"before {end}. Reports list that time as unmeasured."
            )


def describe_malformed_lines(line_count: int) -> str:
    return (
        f"{format_count(line_count, 'malformed line')} could not be read in full; whole records "
        "on them were counted, and any other call there is missing."
    )


def describe_unreadable_source(source: UnreadableSource) -> str:
    return f"{source.path} cannot be read ({source.cause})"
