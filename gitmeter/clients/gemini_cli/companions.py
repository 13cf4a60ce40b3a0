"""What a session's file omits and other files hold: its directory, and a sub-agent's type."""

import os
from functools import lru_cache
from hashlib import sha256

from gitmeter.clients.gemini_cli import layout
from gitmeter.clients.gemini_cli.documents import read_chat_records
from gitmeter.clients.gemini_cli.schema import ChatRecord, ToolCall, flatten_records
from gitmeter.clients.jsonl.files import open_jsonl_file
from gitmeter.clients.jsonl.reader import RecordReader
from gitmeter.clients.jsonl.records import decode_untyped_json, get_string, get_value
from gitmeter.clients.line_search import LineMarker, select_marked_lines

MAX_COMPANION_LENGTH = 4 * 1024 * 1024
MAX_CACHED_PARENTS = 4096
_AGENT_ID_MARKERS = [LineMarker(b'"agentId"')]


def read_start_directory(path: str) -> str:
    """Return the directory in which the session of `path` was started, or "" if it is unknown."""
    project_directory = os.path.dirname(layout.get_chats_directory(path))
    marker_path = os.path.join(project_directory, layout.PROJECT_ROOT_FILENAME)
    if directory := _read_optional_text(marker_path).strip():
        return directory
    registry = decode_untyped_json(_read_optional_text(layout.get_registry_path(project_directory)))
    names_by_directory = get_value(registry, "projects")
    project_name = os.path.basename(project_directory)
    for directory, name in names_by_directory.items() if type(names_by_directory) is dict else ():
        # Older clients name a project by the hash of its directory.
        if project_name in (name, sha256(directory.encode()).hexdigest()):
            return str(directory)
    return ""


def _read_optional_text(path: str) -> str:
    """Return "" if `path` is missing. Any other error is raised, so that the read is retried."""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(MAX_COMPANION_LENGTH)
    except FileNotFoundError, NotADirectoryError:
        return ""


def get_agent_type(tool_call: ToolCall) -> str | None:
    """Older clients have a tool for each type of agent instead of `invoke_agent`."""
    return get_string(decode_untyped_json(tool_call.args), "agent_name") or tool_call.name


def find_agent_type(subagent_path: str, parent_session_id: str, agent_id: str) -> str | None:
    """Return the type in the parent's tool call, which names `agent_id` only once it has ended."""
    for path in layout.list_parent_paths(subagent_path, parent_session_id):
        try:
            stat = os.stat(path)
            if agent_type := _read_agent_types(path, stat.st_size, stat.st_mtime_ns).get(agent_id):
                return agent_type
        except OSError:  # it is reported when the parent itself is read
            continue
    return None


@lru_cache(MAX_CACHED_PARENTS)
def _read_agent_types(path: str, size: int, _modified_ns: int) -> dict[str, str | None]:
    if path.endswith(layout.DOCUMENT_SUFFIX):
        messages = list(read_chat_records(path))
    else:
        with open_jsonl_file(path) as file:
            reader = RecordReader(
                file,
                ChatRecord,
                size,
                prefilter=lambda block: [select_marked_lines(block, _AGENT_ID_MARKERS)],
            )
            messages = [message for records in reader for message in flatten_records(records)]
    return {
        tool_call.agent_id: get_agent_type(tool_call)
        for message in messages
        for tool_call in message.tool_calls or ()
        if tool_call.agent_id
    }
