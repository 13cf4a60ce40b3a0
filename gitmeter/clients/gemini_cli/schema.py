"""The fields of a chat record that gitmeter reads."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime

from msgspec import Raw, field

from gitmeter.clients.jsonl.records import OptionalCount, OptionalName, Record

SHELL_TOOL = "run_shell_command"
_FAILED_STATUSES = ("error", "cancelled")
_EXIT_CODE_PATTERN = re.compile(rb"\\nExit Code: (-?\d+)")
_RESULT_TAIL_BYTES = 240


class Tokens(Record):
    input: OptionalCount = None  # includes `cached`
    output: OptionalCount = None  # excludes `thoughts`
    cached: OptionalCount = 0
    thoughts: OptionalCount = 0
    tool: OptionalCount = 0  # prompt tokens of tool use, which `input` excludes


class ToolCall(Record, rename="camel"):
    id: OptionalName = None
    name: OptionalName = None
    status: OptionalName = None
    agent_id: OptionalName = None  # the session id of the sub-agent that it ran
    args: Raw = Raw()
    result: Raw = Raw()

    @property
    def has_failed(self) -> bool:
        """A failing command has the status `success`, and its exit code after its output."""
        if self.status in _FAILED_STATUSES:
            return True
        if self.name != SHELL_TOOL:
            return False
        exit_codes = _EXIT_CODE_PATTERN.findall(memoryview(self.result)[-_RESULT_TAIL_BYTES:])
        return bool(exit_codes) and exit_codes[-1] != b"0"


class ChatRecord(Record, rename="camel"):
    """A header, a message or an edit. An older client's document is a header with `messages`."""

    id: OptionalName = None
    timestamp: datetime | None = None
    type: OptionalName = None
    content: Raw = Raw()
    tokens: Tokens | None = None
    model: OptionalName = None
    tool_calls: list[ToolCall] | None = None
    session_id: OptionalName = None
    project_hash: OptionalName = None  # the SHA-256 of the start directory
    start_time: datetime | None = None
    kind: OptionalName = None
    messages: list[ChatRecord] | None = None
    assignment: ChatRecord | None = field(default=None, name="$set")


def flatten_records(records: Iterable[ChatRecord]) -> Iterator[ChatRecord]:
    """Yield each of `records`, followed by the messages that it lists.

    Edits that remove or rewind messages are ignored, since those were still billed.
    """
    for record in records:
        yield record
        if messages := (record.assignment or record).messages:
            yield from messages
