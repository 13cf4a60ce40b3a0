"""The notices of `scan`."""

from gitmeter.operations.scan import ScanReport, ScanRequest
from gitmeter.output.ingest import list_skipped_input_notices


def list_scan_notices(request: ScanRequest, result: ScanReport) -> list[str]:
    notices = list_skipped_input_notices(result.ingest_result)
    if result.report.records:
        return notices
    if result.has_calls:
        return [*notices, "No scanned call matches; widen or drop the filters."]
    if request.paths:
        return [*notices, "No log with a billed call was found there."]
    return [
        *notices,
        "No client's default directory has a log with a billed call; "
        "`git meter scan PATH` reads another directory.",
    ]
