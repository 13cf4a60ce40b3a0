"""The fields of a row's JSON that gitmeter reads, for both of OpenCode's session APIs."""

import msgspec
from msgspec import Raw, field

from gitmeter.clients.jsonl.records import DECODE_ERRORS, OptionalCount, OptionalName, Record
from gitmeter.clients.jsonl.recovery import recover_line

SHELL_TOOLS = ("bash", "shell")


class CacheTokens(Record):
    read: OptionalCount = None
    write: OptionalCount = None


class Tokens(Record):
    """No two of the counts overlap."""

    input: OptionalCount = None
    output: OptionalCount = None
    reasoning: OptionalCount = None
    cache: CacheTokens | None = None


class ToolMetadata(Record):
    exit: int | None = None
    session_id: OptionalName = field(default=None, name="sessionId")  # of a sub-agent


class ToolState(Record):
    status: OptionalName = None
    input: Raw = Raw()
    metadata: ToolMetadata | None = None
    structured: ToolMetadata | None = None  # the second API's name for `metadata`


class Part(Record):
    type: OptionalName = None
    tool: OptionalName = None
    call_id: OptionalName = field(default=None, name="callID")
    state: ToolState | None = None
    text: Raw = Raw()
    synthetic: bool | None = None
    # The second API's names for `tool` and `call_id`.
    name: OptionalName = None
    id: OptionalName = None

    @property
    def has_failed(self) -> bool:
        """A failing command has the status `completed`, and a non-zero exit code."""
        if (state := self.state) is None:
            return False
        metadata = state.metadata or state.structured
        is_command = (self.tool or self.name) in SHELL_TOOLS
        return state.status == "error" or bool(is_command and metadata and metadata.exit)


class MessageTime(Record):
    completed: float | None = None


class MessagePath(Record):
    cwd: OptionalName = None


class ModelReference(Record):
    id: OptionalName = None


class Message(Record):
    role: OptionalName = None
    mode: OptionalName = None  # an older name for `agent`
    agent: OptionalName = None
    path: MessagePath | None = None
    tokens: Tokens | None = None
    model_id: OptionalName = field(default=None, name="modelID")
    time: MessageTime | None = None
    # Only the second API has these.
    model: ModelReference | None = None
    content: list[Part] | None = None
    text: Raw = Raw()


class RowDecoder[R]:
    def __init__(self, record_type: type[R]) -> None:
        self._record_type = record_type
        self._decode = msgspec.json.Decoder(record_type).decode

    def decode_row(self, data: bytes | None) -> R | None:
        """Return the record in `data` without any invalid field, or None if it is malformed."""
        try:
            return self._decode(data or b"")
        except DECODE_ERRORS:
            records, is_complete = recover_line(data or b"", self._record_type)
            return records[0] if records and is_complete else None


decode_message = RowDecoder(Message).decode_row
decode_part = RowDecoder(Part).decode_row
