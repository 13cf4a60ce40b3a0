"""The input of a status line, independent of the client."""

from typing import NamedTuple


class StatusLineInput(NamedTuple):
    client: str
    session_id: str  # "" if the payload has none
    directory: str
    start_directory: str  # where the client was started, which selects its settings
    source_path: str  # the session's main source, which may not exist yet; "" if unknown
    client_directories: tuple[str, ...]
    client_cost_usd: float | None  # the client's own running total; changes with every call
    agent_directory: str = ""  # holds the sources of the session's sub-agents


class UserStatusLine(NamedTuple):
    """The status line that the client would run if gitmeter's were not installed."""

    command: str  # for a shell
    refresh_interval_seconds: float | None  # None if the client runs it only after an event
