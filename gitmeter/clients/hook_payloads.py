"""The payload fields and replies that several clients have in common."""

import os
from collections.abc import Mapping

from gitmeter.model.hook_events import HookEvent, HookEventKind, HookReply


def parse_common_fields(
    client: str, event_names: Mapping[HookEventKind, str], payload: Mapping[str, str]
) -> HookEvent:
    """Return an event from `hook_event_name`, `session_id`, `cwd` and `prompt`."""
    event_name = payload.get("hook_event_name", "")
    kinds_by_name = {name: kind for kind, name in event_names.items()}
    return HookEvent(
        kind=kinds_by_name.get(event_name, HookEventKind.OTHER),
        client=client,
        name=event_name,
        session_id=payload.get("session_id", ""),
        directory=payload.get("cwd", "") or os.getcwd(),
        prompt=payload.get("prompt", ""),
        transcript_path=payload.get("transcript_path", ""),
        is_from_agent=bool(payload.get("agent_id")),
    )


def format_common_reply(event: HookEvent, reply: HookReply) -> dict[str, object]:
    if reply.is_blocking and event.kind is HookEventKind.TOOL_BATCH:
        # A `stopReason` or a `reason` would be sent to the model with the next request.
        return {"continue": False, "systemMessage": reply.message}
    if reply.is_blocking:
        return {"decision": "block", "reason": reply.message}
    return {"systemMessage": reply.message}


def find_home_directory(path: str, child_name: str, depth: int) -> str | None:
    """Return HOME if `path` is `depth` levels below HOME/`child_name`."""
    for _ in range(depth):
        path = os.path.dirname(path)
    home_directory, name = os.path.split(path)
    return home_directory if home_directory and name == child_name else None


def list_absolute_paths(*paths: str | None) -> tuple[str, ...]:
    """Return the distinct absolute forms of the `paths` that are neither None nor empty."""
    return tuple(dict.fromkeys(os.path.abspath(path) for path in paths if path))
