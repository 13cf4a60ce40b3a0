"""Whether a running session has written since its latest ingest. This imports no client."""

import os
from typing import TYPE_CHECKING, NamedTuple

from gitmeter.core.filesystem import get_file_size
from gitmeter.ledger.cost_cache import SourceState
from gitmeter.model.hook_events import HookEvent

if TYPE_CHECKING:
    from gitmeter.model.status_lines import StatusLineInput

_USAGE_MARKER = b"usage"  # in each line that records a call
_MAX_SEARCH_BYTES = 256 * 1024


class SessionFiles(NamedTuple):
    client: str
    session_id: str
    source_path: str  # "" if the client does not name it
    agent_directory: str  # of the sub-agents' sources; "" if there is none


def get_session_files(event: HookEvent | StatusLineInput) -> SessionFiles:
    path = event.transcript_path if isinstance(event, HookEvent) else event.source_path
    return SessionFiles(event.client, event.session_id, path, event.agent_directory)


def read_source_state(files: SessionFiles) -> SourceState:
    agent_bytes = sum(
        get_file_size(os.path.join(directory, filename))
        for directory, _, filenames in os.walk(files.agent_directory)
        for filename in filenames
    )
    return SourceState(get_file_size(files.source_path), agent_bytes)


def has_new_calls(files: SessionFiles, ingested_state: SourceState) -> bool:
    """Return False only if what was written after `ingested_state` cannot hold a call.

    Clients append other lines between turns, and a prompt must not wait for an ingest of those.
    """
    state = read_source_state(files)
    if state == ingested_state or not state.main_bytes:
        return False
    new_bytes = state.main_bytes - ingested_state.main_bytes
    if state.agent_bytes != ingested_state.agent_bytes or not 0 < new_bytes <= _MAX_SEARCH_BYTES:
        return True
    with open(files.source_path, "rb") as file:
        file.seek(max(ingested_state.main_bytes - 1, 0))
        was_line_truncated = ingested_state.main_bytes > 0 and file.read(1) != b"\n"
        return was_line_truncated or _USAGE_MARKER in file.read(new_bytes)
