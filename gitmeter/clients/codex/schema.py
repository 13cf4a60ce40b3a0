"""The fields of a rollout line that counting needs."""

from datetime import datetime
from typing import Any

from msgspec import Raw

from gitmeter.clients.jsonl.records import OptionalCount, OptionalName, Record


class Usage(Record):
    input_tokens: OptionalCount = None  # includes cache reads and writes
    cached_input_tokens: OptionalCount = None
    cache_write_input_tokens: OptionalCount = None
    output_tokens: OptionalCount = None


class TokenCountInfo(Record):
    total_token_usage: Usage | None = None
    last_token_usage: Usage | None = None


class Item(Record):
    type: OptionalName = None
    id: OptionalName = None
    status: OptionalName = None
    exit_code: int | None = None


class WebAction(Record):
    type: OptionalName = None  # search, open_page or find_in_page


class GitInfo(Record):
    branch: OptionalName = None
    commit_hash: OptionalName = None
    repository_url: OptionalName = None


class ThreadSettings(Record):
    service_tier: OptionalName = None


class Payload(Record):
    """The union of the payloads of all line types."""

    type: OptionalName = None
    thread_id: OptionalName = None
    turn_id: OptionalName = None
    session_id: OptionalName = None
    response_id: OptionalName = None
    model: OptionalName = None
    usage: Usage | None = None
    info: TokenCountInfo | None = None
    item: Item | None = None
    role: OptionalName = None
    name: OptionalName = None
    namespace: OptionalName = None
    call_id: OptionalName = None
    input: Raw = Raw()
    output: Raw = Raw()
    status: OptionalName = None
    action: WebAction | str | None = None
    started_at: float | None = None
    cwd: OptionalName = None
    compaction_response_id: OptionalName = None
    id: OptionalName = None
    forked_from_id: OptionalName = None
    history_base: Any = None  # set in a fork that refers to its parent's lines, and copies none
    parent_thread_id: OptionalName = None
    source: Any = None
    git: GitInfo | None = None
    thread_settings: ThreadSettings | None = None


class RolloutLine(Record):
    timestamp: datetime | None = None
    type: OptionalName = None
    payload: Payload | None = None
