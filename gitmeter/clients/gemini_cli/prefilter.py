"""Selection of the parts of a session's lines that are worth decoding."""

from typing import Any

from gitmeter.clients.line_search import LineMarker, select_marked_lines

MIN_TRIMMED_LINE_BYTES = 2000
_HEADER_MARKER = LineMarker(b'"sessionId"')
_CALL_MARKER = LineMarker(b'"tokens"')
# A quotation mark inside a string is escaped, so these can only match a record's structure.
_RESULT_START = b',"result":[{"functionResponse":'
_FIELDS_BEFORE_RESULT = (b'"renderOutputAsMarkdown":true', b'"renderOutputAsMarkdown":false')
_MESSAGE_END = b"}]}"  # closes a tool call, `toolCalls` and the message


def select_chat_lines(block: Any, has_header: bool) -> list[Any]:
    markers = [_CALL_MARKER] if has_header else [_HEADER_MARKER, _CALL_MARKER]
    return [
        line if len(line) < MIN_TRIMMED_LINE_BYTES else _trim_result(line)
        for line in select_marked_lines(block, markers)
    ]


def _trim_result(line: Any) -> Any:
    """Return a message without the result of its last tool call, unless that has an exit code.

    A line that is not laid out as the client writes it, or holds two records, is returned whole.
    """
    offset = line.rfind(_RESULT_START)
    if offset < 0 or not (line.startswith(b'{"id":"') and line.endswith(_MESSAGE_END)):
        return line
    result = line[offset:]
    if b"Exit Code: " in result or b'"timestamp":' in result:
        return line
    head = bytes(line[:offset])
    return head + _MESSAGE_END if head.endswith(_FIELDS_BEFORE_RESULT) else line
