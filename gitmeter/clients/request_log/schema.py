"""The fields of a line in a flat proxy log or a claude-trace log."""

from datetime import datetime
from typing import Any

from msgspec import Raw

from gitmeter.clients.jsonl.records import OptionalName, Record


class ContentBlock(Record):
    """Large values stay undecoded, because every request repeats the conversation's history."""

    type: OptionalName = None
    id: OptionalName = None
    name: OptionalName = None
    input: Raw = Raw()
    text: Raw = Raw()
    tool_use_id: OptionalName = None
    is_error: bool | None = None
    content: Raw = Raw()


class Message(Record):
    role: OptionalName = None
    content: list[ContentBlock] | str | None = None


class RequestBody(Record):
    model: OptionalName = None
    system: Any = None
    messages: list[Message] | None = None
    tools: list[Record] | None = None
    metadata: Any = None


class HttpRequest(Record):
    timestamp: datetime | float | None = None
    url: str | None = None
    path: str | None = None
    headers: dict[str, Any] | None = None
    body: RequestBody | str | None = None


class HttpResponse(Record):
    timestamp: datetime | float | None = None
    body: Any = None
    body_raw: str | None = None


class LogLine(HttpRequest):
    """A proxy log has the request's fields at the top level, and claude-trace under `request`."""

    request: HttpRequest | None = None
    response: HttpResponse | None = None
    logged_at: datetime | float | None = None
