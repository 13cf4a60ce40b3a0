"""A session's records, from a JSONL file or from an older client's JSON document."""

import re
from collections.abc import Iterator

import msgspec

from gitmeter.clients.gemini_cli.layout import DOCUMENT_SUFFIX
from gitmeter.clients.gemini_cli.schema import ChatRecord, flatten_records
from gitmeter.clients.jsonl.reader import read_records
from gitmeter.clients.jsonl.records import DECODE_ERRORS
from gitmeter.clients.jsonl.recovery import RecoveredLine, recover_line

HEADER_BYTES = 1024
_HEADER_PATTERN = re.compile(rb'"sessionId"\s*:\s*"([\w.-]+)"\s*,\s*"projectHash"')
_decode_document = msgspec.json.Decoder(ChatRecord).decode


def decode_document(content: bytes) -> RecoveredLine[ChatRecord]:
    try:
        return RecoveredLine([_decode_document(content)], is_complete=True)
    except DECODE_ERRORS:
        return recover_line(content, ChatRecord)


def read_chat_records(path: str) -> Iterator[ChatRecord]:
    if not path.endswith(DOCUMENT_SUFFIX):
        return flatten_records(read_records(path, ChatRecord))
    with open(path, "rb") as file:
        return flatten_records(decode_document(file.read()).records)


def read_session_id(path: str) -> str | None:
    """Return the id in the header of `path`, or None if it has no header."""
    with open(path, "rb") as file:
        header = file.read(HEADER_BYTES)
    if match := _HEADER_PATTERN.search(header):
        return match[1].decode()
    if b'"projectHash"' not in header:
        return None
    return next((record.session_id for record in read_chat_records(path)), None)


def find_session_id(path: str) -> str | None:
    """Like `read_session_id`, but return None if `path` cannot be read."""
    try:
        return read_session_id(path)
    except OSError:
        return None
