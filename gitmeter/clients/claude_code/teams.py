"""The lead session of a teammate that runs in its own process, and so has its own transcript."""

import os
import re
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from gitmeter.clients.claude_code.layout import TRANSCRIPT_SUFFIX
from gitmeter.clients.claude_code.metadata import read_json_file
from gitmeter.clients.jsonl.files import open_jsonl_file
from gitmeter.clients.jsonl.reader import RecordReader
from gitmeter.clients.jsonl.records import (
    OptionalName,
    Record,
    convert_to_epoch_ms,
    get_string,
    get_value,
)
from gitmeter.clients.line_search import LineMarker, select_marked_lines
from gitmeter.core.timestamps import SECOND_MS

MAX_SPAWN_DELAY_MS = 60 * SECOND_MS  # a teammate can write before its lead records the spawn
MAX_CACHED_TRANSCRIPTS = 100_000
_SPAWN_STATUS = "teammate_spawned"


class _ResultLine(Record, rename="camel"):
    timestamp: datetime | None = None
    session_id: OptionalName = None
    tool_use_result: Any = None


class _Spawn(NamedTuple):
    team_name: str | None
    time_ms: int
    session_id: str


def read_configured_lead(transcript_path: str, team_name: str, time_ms: int) -> str | None:
    """Return `leadSessionId` from the config of the team that had `team_name` at `time_ms`."""
    home_directory, separator, _ = os.path.abspath(transcript_path).rpartition(
        f"{os.sep}projects{os.sep}"
    )
    if not separator:
        return None
    for directory_name in (
        os.path.basename(team_name),
        re.sub("[^a-z0-9]", "-", team_name.lower()),
    ):
        config = read_json_file(
            os.path.join(home_directory, "teams", directory_name, "config.json")
        )
        created_ms = get_value(config, "createdAt")
        is_later_team = isinstance(created_ms, int) and created_ms > time_ms + MAX_SPAWN_DELAY_MS
        if not is_later_team and (session_id := get_string(config, "leadSessionId")):
            return session_id
    return None


def find_spawning_session(transcript_path: str, team_name: str, time_ms: int) -> str | None:
    """Return the session beside `transcript_path` that spawned into `team_name` near `time_ms`.

    This is for a team whose config was deleted before the teammate's transcript was first read.
    """
    spawns = [
        spawn
        for spawn in _list_nearby_spawns(os.path.dirname(transcript_path), time_ms)
        if spawn.team_name == team_name and spawn.time_ms <= time_ms + MAX_SPAWN_DELAY_MS
    ]
    return (
        min(spawns, key=lambda spawn: abs(spawn.time_ms - time_ms)).session_id if spawns else None
    )


def _list_nearby_spawns(directory: str, time_ms: int) -> list[_Spawn]:
    """Return the spawns in those transcripts of `directory` that were written around `time_ms`."""
    spawns: list[_Spawn] = []
    try:
        filenames = sorted(os.listdir(directory or os.curdir))
    except OSError:
        return spawns
    for filename in filenames:
        if filename.endswith(TRANSCRIPT_SUFFIX):
            path = os.path.join(directory, filename)
            try:
                stat = os.stat(path)
                if stat.st_size and stat.st_mtime * SECOND_MS >= time_ms - MAX_SPAWN_DELAY_MS:
                    spawns += _read_spawns(path, stat.st_size)
            except OSError:  # it may belong to any session
                continue
    return spawns


@lru_cache(MAX_CACHED_TRANSCRIPTS)
def _read_spawns(path: str, size: int) -> list[_Spawn]:
    with open_jsonl_file(path) as file:
        return [
            _Spawn(
                get_string(line.tool_use_result, "team_name"),
                convert_to_epoch_ms(line.timestamp),
                line.session_id,
            )
            for lines in RecordReader(file, _ResultLine, size, prefilter=_select_spawn_lines)
            for line in lines
            if line.timestamp
            and line.session_id
            and get_string(line.tool_use_result, "status") == _SPAWN_STATUS
        ]


def _select_spawn_lines(block: Any) -> list[list[Any]]:
    return [select_marked_lines(block, [LineMarker(_SPAWN_STATUS.encode())])]
