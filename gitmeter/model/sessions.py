"""What happened in one session. This includes text, so it is read on demand and never stored."""

from enum import StrEnum

from msgspec import Struct, field

MAIN_AGENT_ID = "main"
MAX_PROMPT_LENGTH = 2000


class ToolCategory(StrEnum):
    EDIT = "edit"
    SEARCH = "search"
    OTHER = "other"


class AgentDetail(Struct):
    id: str
    parent_id: str | None = None
    type: str | None = None
    spawning_tool_id: str | None = None
    prompt: str | None = None


class TodoItem(Struct):
    content: str
    status: str


class FileAccess(Struct, frozen=True):
    path: str
    operation: str  # read, write, edit or delete


class ShellCommand(Struct):
    command: str
    failed: bool = False


class LoggedRequest(Struct):
    id: str
    agent_id: str | None  # None for a request without tools


class LoggedToolUse(Struct):
    id: str
    name: str
    first_request_id: str
    sighting_count: int = 0  # the number of requests whose history contains it


class SessionDetail(Struct):
    session_id: str
    agents: dict[str, AgentDetail] = field(
        default_factory=lambda: {MAIN_AGENT_ID: AgentDetail(MAIN_AGENT_ID)}
    )
    # By `Call.message_id` up to its first ":" or "/", for formats whose calls have no agent id.
    agent_ids_by_message: dict[str, str] = field(default_factory=dict)
    todos: dict[str, TodoItem] = field(default_factory=dict)
    file_access_counts: dict[FileAccess, int] = field(default_factory=dict)
    commands: list[ShellCommand] = field(default_factory=list)
    searches: list[str] = field(default_factory=list)
    # Only request logs have these two.
    requests: list[LoggedRequest] | None = None
    tool_uses: dict[str, LoggedToolUse] = field(default_factory=dict)

    def ensure_agent(self, agent_id: str) -> AgentDetail:
        """Return the agent with `agent_id`, adding it below the main agent if it is new."""
        return self.agents.setdefault(agent_id, AgentDetail(agent_id, MAIN_AGENT_ID))

    def record_file_access(self, path: str, operation: str, count: int = 1) -> None:
        access = FileAccess(path, operation)
        self.file_access_counts[access] = self.file_access_counts.get(access, 0) + count
