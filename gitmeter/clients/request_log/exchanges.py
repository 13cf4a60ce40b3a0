"""One line of a request log, as a Messages API request and its response."""

import re
from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from gitmeter.clients.anthropic_api.usage import Usage
from gitmeter.clients.jsonl.records import (
    convert_to_epoch_ms,
    decode_untyped_json,
    get_list,
    get_string,
)
from gitmeter.clients.request_log.schema import HttpResponse, LogLine, RequestBody
from gitmeter.core.timestamps import SECOND_MS

MAX_EPOCH_SECONDS = 253_402_300_799  # the end of the year 9999
_IGNORED_ENDPOINTS = ("count_tokens", "responses", "completions")
_SESSION_ID_PATTERN = re.compile(r'(?:_session_|"session_id":\s*")([\w-]+)')


class Exchange(NamedTuple):
    time_ms: int
    session_id: str | None
    agent_id: str | None  # from the request's header
    request_body: RequestBody
    message_id: str
    model: str | None
    usage: Usage
    tool_use_blocks: list[dict[str, Any]]  # of the response, if the log has its content


class _StreamedBlock(NamedTuple):
    block: dict[str, Any]
    input_fragments: list[str]


def parse_exchange(line: LogLine, default_time_ms: int) -> Exchange | None:
    """Return None if `line` is not a billed Messages call: a token count, error or other API."""
    request = line.request or line
    endpoint = (request.url or request.path or "").partition("?")[0]
    if endpoint.endswith(_IGNORED_ENDPOINTS):
        return None
    response = line.response or HttpResponse()
    timestamp = request.timestamp or line.timestamp or response.timestamp or line.logged_at
    message = _extract_message(response)
    try:
        usage = msgspec.convert(message.get("usage"), Usage)
    except msgspec.ValidationError:
        return None
    body = request.body if isinstance(request.body, RequestBody) else RequestBody()
    headers = {name.lower(): value for name, value in (request.headers or {}).items()}
    return Exchange(
        time_ms=_convert_timestamp(timestamp) if timestamp else default_time_ms,
        session_id=get_string(headers, "x-claude-code-session-id") or _extract_session_id(body),
        agent_id=get_string(headers, "x-claude-code-agent-id"),
        request_body=body,
        message_id=get_string(message, "id") or "",
        model=get_string(message, "model") or body.model,
        usage=usage,
        tool_use_blocks=[
            block
            for block in get_list(message, "content")
            if get_string(block, "type") == "tool_use" and get_string(block, "id")
        ],
    )


def _convert_timestamp(timestamp: datetime | float) -> int:
    """Convert a date and time, or seconds or milliseconds since the epoch, to milliseconds."""
    if isinstance(timestamp, datetime):
        return convert_to_epoch_ms(timestamp)
    seconds = timestamp / SECOND_MS if timestamp > MAX_EPOCH_SECONDS else timestamp
    return int(min(max(seconds, 0), MAX_EPOCH_SECONDS) * SECOND_MS)


def _extract_session_id(body: RequestBody) -> str | None:
    match = _SESSION_ID_PATTERN.search(get_string(body.metadata, "user_id") or "")
    return match[1] if match else None


def _extract_message(response: HttpResponse) -> dict[str, Any]:
    if isinstance(response.body, dict) and response.body.get("usage"):
        return response.body
    return _assemble_streamed_message(response.body_raw or get_string(response.body) or "")


def _assemble_streamed_message(event_stream: str) -> dict[str, Any]:
    """Return the message of a server-sent event stream. Later counters overwrite earlier ones."""
    message: dict[str, Any] = {}
    usage: dict[str, Any] = {}
    blocks: list[_StreamedBlock] = []
    for line in event_stream.split("\n"):
        if not line.startswith("data:"):
            continue
        event = decode_untyped_json(line.removeprefix("data:"))
        if not isinstance(event, dict):
            continue
        if isinstance(event.get("message"), dict):
            event = message = event["message"]
        if isinstance(counters := event.get("usage"), dict):
            usage |= {name: value for name, value in counters.items() if value is not None}
        elif isinstance(event.get("content_block"), dict):
            blocks.append(_StreamedBlock(event["content_block"], []))
        elif blocks and (fragment := get_string(event, "delta", "partial_json")):
            blocks[-1].input_fragments.append(fragment)
    content = [
        block | {"input": decode_untyped_json("".join(fragments))} for block, fragments in blocks
    ]
    return message | {"usage": usage or None, "content": content}
