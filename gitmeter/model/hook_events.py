"""Hook input and output that is independent of the client. The prompt hook imports this."""

from enum import StrEnum
from typing import NamedTuple


class HookEventKind(StrEnum):
    SESSION_START = "session-start"
    PROMPT = "prompt"
    TOOL_BATCH = "tool-batch"  # between the calls of a turn, around the tools of a response
    TURN_END = "turn-end"
    SESSION_END = "session-end"
    OTHER = "other"


class ClientDirectory(NamedTuple):
    client: str
    path: str


class HookEvent(NamedTuple):
    kind: HookEventKind
    client: str
    name: str  # the client's own name for the event
    session_id: str  # "" if the payload has none
    directory: str
    prompt: str = ""
    is_from_user: bool = False  # a person typed `prompt` in an interactive session
    client_directories: tuple[str, ...] = ()  # absolute paths where this client process writes
    process_id: int | None = None  # of the client
    has_next_session: bool = False  # at SESSION_END: the process goes on to another session
    continues_previous_session: bool = False  # at SESSION_START: it was cleared or forked from it
    is_from_agent: bool = False  # it fired inside a sub-agent
    command_prefix: str = "git meter"  # what the user types in this client before `task NAME`
    is_notification: bool = False  # the client itself submitted `prompt`; never refuse it
    transcript_path: str = ""  # the session's main source, which may not exist yet
    agent_directory: str = ""  # holds the sources of the session's sub-agents


class HookReply(NamedTuple):
    message: str  # one line for the user, which must never reach the model
    is_blocking: bool = False  # refuses the prompt at PROMPT, and ends the turn at TOOL_BATCH
