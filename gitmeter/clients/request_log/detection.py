"""Recognition of a request log by one of its records."""

from typing import Any


def is_request_record(record: dict[str, Any]) -> bool:
    """Return whether `record` is an HTTP request, at the top level or under "request"."""
    request = record.get("request", record)
    if not isinstance(request, dict):
        return False
    return "method" in request and ("url" in request or "path" in request)
