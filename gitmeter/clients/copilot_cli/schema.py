"""The fields of a session event that gitmeter reads."""

from datetime import datetime

from msgspec import Raw

from gitmeter.clients.jsonl.records import OptionalCount, OptionalName, Record


class Usage(Record, rename="camel"):
    model: OptionalName = None
    input_tokens: OptionalCount = None  # includes cache reads and writes
    output_tokens: OptionalCount = None  # includes reasoning
    cache_read_tokens: OptionalCount = None
    cache_write_tokens: OptionalCount = None

    @property
    def uncached_input_tokens(self) -> int | None:
        if self.input_tokens is None:
            return None
        cache_tokens = (self.cache_read_tokens or 0) + (self.cache_write_tokens or 0)
        return max(0, self.input_tokens - cache_tokens)


class RequestMetrics(Record):
    count: OptionalCount = None


class ModelMetrics(Record):
    """Running totals, which include earlier runs and sub-agents, and exclude compactions."""

    requests: RequestMetrics | None = None
    usage: Usage | None = None


class AgentMetrics(Record, rename="camel"):
    model_metrics: dict[str, ModelMetrics] | None = None


class WorkingContext(Record, rename="camel"):
    cwd: OptionalName = None
    git_root: OptionalName = None
    branch: OptionalName = None


class ToolRequest(Record, rename="camel"):
    tool_call_id: OptionalName = None
    name: OptionalName = None
    arguments: Raw = Raw()


class ShellExecution(Record, rename="camel"):
    exit_code: int | None = None


class EventData(WorkingContext, rename="camel"):
    """The union of the data of all event types."""

    usage: Usage | None = None
    model: OptionalName = None
    content: Raw = Raw()
    tool_requests: list[ToolRequest] | None = None
    api_call_id: OptionalName = None
    tool_call_id: OptionalName = None
    success: bool | None = None
    shell_execution: ShellExecution | None = None
    session_id: OptionalName = None
    start_time: datetime | None = None
    selected_model: OptionalName = None
    context: WorkingContext | None = None
    agent_name: OptionalName = None
    compaction_tokens_used: Usage | None = None
    model_metrics: dict[str, ModelMetrics] | None = None
    agent_metrics: dict[str, AgentMetrics] | None = None

    @property
    def has_failed(self) -> bool:
        """A failing command has `success: true`, and a non-zero exit code."""
        execution = self.shell_execution
        return self.success is False or bool(execution and execution.exit_code)


class Event(Record, rename="camel"):
    type: OptionalName = None
    data: EventData | None = None
    agent_id: OptionalName = None
    id: OptionalName = None
    timestamp: datetime | None = None
