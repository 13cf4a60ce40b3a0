"""The fields of a transcript line that counting needs."""

from datetime import datetime

from msgspec import field

from gitmeter.clients.anthropic_api.usage import Usage
from gitmeter.clients.jsonl.records import OptionalCount, OptionalName, Record


class ContentBlock(Record):
    type: OptionalName = None
    id: OptionalName = None
    name: OptionalName = None
    tool_use_id: OptionalName = None
    is_error: bool | None = None


class Message(Record):
    model: OptionalName = None
    id: OptionalName = None
    content: list[ContentBlock] | str | None = None
    stop_reason: OptionalName = None
    usage: Usage | None = None


class ModelUsage(Record, rename="camel"):
    input_tokens: OptionalCount = None
    output_tokens: OptionalCount = None
    cache_read_input_tokens: OptionalCount = None
    cache_creation_input_tokens: OptionalCount = None
    cache_creation_ephemeral_1h_input_tokens: OptionalCount = field(
        default=None, name="cacheCreationEphemeral1hInputTokens"
    )
    web_search_requests: OptionalCount = None


class ApiError(Record, rename="camel"):
    request_id: OptionalName = None


class ProgressData(Record, rename="camel"):
    message: TranscriptLine | str | None = None
    agent_id: OptionalName = None


class TranscriptLine(Record, rename="camel"):
    # The fields are in the client's own key order, which is the fastest to decode.
    is_sidechain: bool | None = None
    team_name: OptionalName = None
    agent_name: OptionalName = None
    agent_id: OptionalName = None
    message: Message | None = None
    request_id: OptionalName = None
    request_ref: OptionalName = None
    requested_model: OptionalName = None
    attribution_agent: OptionalName = None
    type: OptionalName = None
    timestamp: datetime | None = None
    cwd: OptionalName = None
    session_id: OptionalName = None
    git_branch: OptionalName = None
    request_session_id: OptionalName = None
    forked_from: Record | None = None
    subtype: OptionalName = None
    error: ApiError | str | None = None
    data: ProgressData | None = None
    start_time: int | None = None
    model_usage: dict[str, ModelUsage] | None = None
