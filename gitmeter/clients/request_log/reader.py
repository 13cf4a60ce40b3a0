"""Reading of request logs into sessions and calls."""

import os
from typing import NamedTuple

from gitmeter.clients.jsonl.files import open_jsonl_file
from gitmeter.clients.jsonl.reader import RecordReader
from gitmeter.clients.protocol import SourceError, UnreadableSource, describe_source_error
from gitmeter.clients.request_log.exchanges import parse_exchange
from gitmeter.clients.request_log.schema import LogLine
from gitmeter.clients.request_log.sessions import SessionBuilder
from gitmeter.core.escaping import replace_surrogates
from gitmeter.core.timestamps import SECOND_MS
from gitmeter.model.calls import CallContext, CallEntry
from gitmeter.model.sessions import SessionDetail


class RequestLogResult(NamedTuple):
    details: list[SessionDetail]
    entries: list[CallEntry[CallContext]]
    malformed_line_count: int
    errors: list[UnreadableSource]  # the requests before the point of failure are still included


def read_request_logs(paths: list[str]) -> RequestLogResult:
    """Read all of `paths` together, since a session can span several logs."""
    builders: dict[str, SessionBuilder] = {}
    malformed_line_count = 0
    errors = []
    for path in paths:
        try:
            malformed_line_count += _read_request_log(path, builders)
        except (SourceError, OSError) as error:
            errors.append(describe_source_error(path, error))
    sessions = [builder.build_session() for builder in builders.values()]
    return RequestLogResult(
        details=[session.detail for session in sessions],
        entries=[entry for session in sessions for entry in session.entries],
        malformed_line_count=malformed_line_count,
        errors=errors,
    )


def _read_request_log(path: str, builders: dict[str, SessionBuilder]) -> int:
    """Add the exchanges in `path` to `builders`, and return the number of malformed lines."""
    default_session_id = replace_surrogates(os.path.basename(path).partition(".")[0])
    with open_jsonl_file(path) as file:
        modified_ms = int(os.path.getmtime(path) * SECOND_MS)
        reader = RecordReader(file, LogLine)
        for lines in reader:
            for exchange in filter(None, (parse_exchange(line, modified_ms) for line in lines)):
                session_id = exchange.session_id or default_session_id
                if session_id not in builders:
                    builders[session_id] = SessionBuilder(session_id)
                builders[session_id].add_exchange(exchange)
    return reader.malformed_line_count
