"""The relations between threads, from the `session_meta` line that starts each rollout."""

import os

from gitmeter.clients.codex.layout import list_nearby_rollouts
from gitmeter.clients.codex.schema import Payload, RolloutLine
from gitmeter.clients.jsonl.reader import read_records
from gitmeter.clients.jsonl.records import get_string, get_value
from gitmeter.clients.protocol import SourceError

_MONTH_PREFIX_LENGTH = len("rollout-2027-01")


def read_thread_metadata(path: str) -> Payload:
    first_line = next(read_records(path, RolloutLine), None)
    return first_line.payload if first_line and first_line.payload else Payload()


def get_parent_thread_id(metadata: Payload) -> str | None:
    spawner_id = get_string(metadata.source, "subagent", "thread_spawn", "parent_thread_id")
    return spawner_id or metadata.parent_thread_id


def get_agent_type(metadata: Payload) -> str | None:
    """Return the agent type of a sub-agent's thread, or None for a main thread."""
    if not (isinstance(metadata.source, dict) and "subagent" in metadata.source):
        return None
    role = get_string(metadata.source, "subagent", "thread_spawn", "agent_role")
    return role or get_string(metadata.source, "subagent") or "default"


def resolve_session_id(metadata: Payload, path: str) -> str:
    """Return the id of the root thread of the rollout at `path`.

    Older clients record only the parent thread, so the rollouts of ancestors may be read.
    """
    visited_ids = set()
    while not metadata.session_id:
        parent_id = get_parent_thread_id(metadata)
        if not parent_id or parent_id in visited_ids:
            break
        visited_ids.add(parent_id)
        spawn = get_value(metadata.source, "subagent", "thread_spawn")
        if isinstance(spawn, dict) and spawn.get("depth") != 1:
            metadata = _find_thread_metadata(parent_id, path)
        else:
            metadata = Payload(id=parent_id)
    return metadata.session_id or metadata.id or ""


def _find_thread_metadata(thread_id: str, nearby_path: str) -> Payload:
    """Return the metadata of `thread_id`, with only the id if its rollout is missing or corrupt."""
    for path in list_nearby_rollouts(nearby_path):
        if thread_id in path:
            try:
                return read_thread_metadata(path)
            except SourceError:
                continue
    return Payload(id=thread_id)


def list_related_rollouts(path: str) -> list[str]:
    """Return the other rollouts of the thread at `path`, and those of its descendants."""
    thread_ids = {read_thread_metadata(path).id} - {None}
    stat = os.stat(path)
    month_prefix = os.path.basename(path)[:_MONTH_PREFIX_LENGTH]
    related_paths = []
    for other_path in list_nearby_rollouts(path):
        try:
            other_stat = os.stat(other_path)
            # A descendant starts later, so a rollout that is older in both respects is not opened.
            has_older_name = os.path.basename(other_path) < month_prefix
            is_older = has_older_name and other_stat.st_mtime_ns < stat.st_mtime_ns
            if is_older or os.path.samestat(other_stat, stat):
                continue
            metadata = read_thread_metadata(other_path)
        except SourceError, OSError:  # it may belong to any session
            continue
        if thread_ids & {metadata.id, metadata.session_id, get_parent_thread_id(metadata)}:
            thread_ids.add(metadata.id or "")
            related_paths.append(other_path)
    return related_paths
