"""Editing gitmeter's entries in a JSON settings file, while keeping everything else.

The layout is {"hooks": {EVENT: [GROUP, ...]}}, where a group is {"hooks": [ENTRY, ...]}.
"""

import re
from collections.abc import Collection, Mapping
from typing import Any

import msgspec

from gitmeter.clients.hook_markers import (
    SAVED_STATUS_LINE_KEY,
    SLOT_OPTION,
    STATUS_LINE_KEY,
    is_gitmeter_entry,
)

type Settings = dict[str, Any]
type Group = dict[str, Any]
type Entry = dict[str, Any]

# The ingest of a turn ends after the client's own refresh, and the client runs none while idle.
STATUS_LINE_REFRESH_SECONDS = 1


def parse_settings(content: bytes | None) -> Settings | None:
    """Return the settings, or None if they are invalid. A missing or blank file has none."""
    try:
        text = (content or b"").decode("utf-8-sig").strip()
        settings = msgspec.json.decode(text or "{}", type=dict[str, Any])
        msgspec.convert(settings.get("hooks", {}), dict[str, list[dict[str, Any]]])
    except ValueError, RecursionError, msgspec.DecodeError:
        return None
    return settings


def encode_settings(settings: Settings) -> bytes:
    return msgspec.json.format(msgspec.json.encode(settings), indent=2) + b"\n"


def _list_entries(group: Group) -> list[Any]:
    entries = group.get("hooks")
    return entries if isinstance(entries, list) else []


def _is_own_entry(entry: Any, other_slots: Collection[int]) -> bool:
    """Return True if `entry` is gitmeter's and belongs to none of `other_slots`."""
    if not is_gitmeter_entry(entry):
        return False
    match = re.search(rf" {SLOT_OPTION} (\d+) ", entry["command"])
    return (int(match[1]) if match else 0) not in other_slots


def list_own_commands(
    settings: Settings, event_name: str, other_slots: Collection[int]
) -> list[str]:
    return [
        entry["command"]
        for group in settings.get("hooks", {}).get(event_name, [])
        for entry in _list_entries(group)
        if _is_own_entry(entry, other_slots)
    ]


def set_own_entries(
    settings: Settings, entries_by_event: Mapping[str, Entry], other_slots: Collection[int]
) -> Settings:
    """Return a copy whose only own entries are `entries_by_event`.

    An existing entry keeps its position and its other fields, since a client may tie its trust
    to both. A container that held nothing but own entries is removed.
    """
    old_groups_by_event = settings.get("hooks", {})
    groups_by_event = {}
    for event_name in dict.fromkeys([*old_groups_by_event, *entries_by_event]):
        old_groups = old_groups_by_event.get(event_name, [])
        groups = _set_own_entry(old_groups, entries_by_event.get(event_name), other_slots)
        if groups or not old_groups:
            groups_by_event[event_name] = groups
    if groups_by_event:
        return settings | {"hooks": groups_by_event}
    return _omit_keys(settings, "hooks") if old_groups_by_event else settings


def _set_own_entry(
    old_groups: list[Group], pending_entry: Entry | None, other_slots: Collection[int]
) -> list[Group]:
    groups = []
    for group in old_groups:
        entries = []
        for entry in _list_entries(group):
            if not _is_own_entry(entry, other_slots):
                entries.append(entry)
            elif pending_entry:
                entries.append(entry | {"command": pending_entry["command"]})
                pending_entry = None
        if entries:
            groups.append(group | {"hooks": entries})
        elif not _list_entries(group):
            groups.append(group)
    return [*groups, {"hooks": [pending_entry]}] if pending_entry else groups


def set_status_line(settings: Settings, command: str | None) -> Settings:
    """Return a copy whose status line runs `command`, or is the user's again if that is None."""
    status_line = settings.get(STATUS_LINE_KEY)
    is_users = STATUS_LINE_KEY in settings and not is_gitmeter_entry(status_line)
    if command is None:
        if is_users:
            return _omit_keys(settings, SAVED_STATUS_LINE_KEY)
        if SAVED_STATUS_LINE_KEY not in settings:
            return _omit_keys(settings, STATUS_LINE_KEY)
        restored_settings = settings | {STATUS_LINE_KEY: settings[SAVED_STATUS_LINE_KEY]}
        return _omit_keys(restored_settings, SAVED_STATUS_LINE_KEY)
    fields = dict(status_line) if isinstance(status_line, dict) else {}
    fields |= {"type": "command", "command": command}
    if is_users or "refreshInterval" not in fields:
        fields["refreshInterval"] = STATUS_LINE_REFRESH_SECONDS
    saved_settings = {SAVED_STATUS_LINE_KEY: status_line} if is_users else {}
    return settings | {STATUS_LINE_KEY: fields} | saved_settings


def remove_empty_hooks(settings: Settings) -> Settings:
    """Return a copy without the events that have no groups, or `hooks` if it has no events."""
    groups_by_event = {name: groups for name, groups in settings.get("hooks", {}).items() if groups}
    return (
        settings | {"hooks": groups_by_event} if groups_by_event else _omit_keys(settings, "hooks")
    )


def _omit_keys(settings: Settings, *keys: str) -> Settings:
    return {key: value for key, value in settings.items() if key not in keys}
