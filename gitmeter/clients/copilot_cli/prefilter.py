"""Selection of the parts of a session's events that are worth decoding."""

import re
from typing import Any

from gitmeter.clients.line_search import LineMarker, select_marked_lines

# A quotation mark inside a string is escaped, so these can only match an event's structure.
_EVENT_START = b'{"type":"'
_FAILURE_MARKERS = [LineMarker(b'"success":false'), LineMarker(b'"exitCode":', b"0")]
_USAGE_COUNTS_PATTERN = re.compile(
    rb'\{"type":"session\.usage_record","data":\{"usage":\{"model":"[^"]*+",'
    rb'(?:"modelDisplayName":"[^"]*+",)?"inputTokens":\d++,"outputTokens":\d++,'
    rb'"cacheReadTokens":\d++,"cacheWriteTokens":\d++'
)
MIN_TRIMMED_REPLY_BYTES = 1000


def select_event_lines(block: Any) -> list[Any]:
    """Return the lines of `block`, a stringzilla Str, without what the parser does not read.

    A line that is not laid out as the client writes it, or holds two events, is returned whole.
    """
    selected_lines = []
    for line in block.split(b"\n"):
        if line.rfind(_EVENT_START) != 0:
            selected_lines.append(line)
        elif line.startswith(b'{"type":"assistant.'):
            if line.startswith(b'{"type":"assistant.message"'):
                selected_lines.append(_trim_reply(line))
        elif line.startswith(b'{"type":"tool.'):
            if line.startswith(b'{"type":"tool.execution_complete"'):
                selected_lines += select_marked_lines(line, _FAILURE_MARKERS)
        elif line.startswith(b'{"type":"session.'):
            selected_lines.append(_trim_usage_record(line))
        elif line.startswith(b'{"type":"subagent.started"'):
            selected_lines.append(line)
    return selected_lines


def _trim_usage_record(line: Any) -> Any:
    """Return a usage record without the metadata after its counts, and any other event whole."""
    match = _USAGE_COUNTS_PATTERN.match(line)
    if match and (offset := line.rfind(b'}},"id":"')) >= 0:
        return b"".join((line[: match.end()], line[offset:]))
    return line


def _trim_reply(line: Any) -> Any:
    """Return a reply without the reasoning between its tool requests and its call id."""
    if len(line) < MIN_TRIMMED_REPLY_BYTES:
        return line
    start, end = line.rfind(b'],"interactionId":"') + 1, line.rfind(b',"apiCallId":"')
    if 0 < start < end and 0 < line.find(b'"model":"') < line.find(b'"toolRequests":[') < start:
        return b"".join((line[:start], line[end:]))
    return line
