"""The names and locations of Codex's files."""

import os
import time
from collections.abc import Iterator

from gitmeter.clients.jsonl.files import JSONL_SUFFIXES, walk_files
from gitmeter.core.timestamps import DAY_MS, SECOND_MS, get_current_time_ms

CLIENT_NAME = "codex"
ROLLOUT_PREFIX = "rollout-"
_TIME_PREFIX_LENGTH = len("rollout-2027-01-31T09-30-00")
_ROLLOUT_DIRECTORY_NAMES = ("sessions", "archived_sessions")


def walk_rollouts(home_directory: str) -> Iterator[tuple[str, os.stat_result]]:
    """Yield the path and status of each rollout in a Codex home."""
    for name in _ROLLOUT_DIRECTORY_NAMES:
        yield from walk_files(os.path.join(home_directory, name), JSONL_SUFFIXES)


def walk_newer_rollouts(path: str) -> Iterator[tuple[str, os.stat_result]]:
    """Yield the rollouts of today and yesterday that began after `path`, as its sub-agents did."""
    home_directory = _find_home_directory(os.path.dirname(path))
    if home_directory is None:
        return
    time_prefix = os.path.basename(path)[:_TIME_PREFIX_LENGTH]
    now_ms = get_current_time_ms()
    for time_ms in (now_ms - DAY_MS, now_ms):
        day = time.strftime("%Y %m %d", time.localtime(time_ms // SECOND_MS)).split()
        day_directory = os.path.join(home_directory, "sessions", *day)
        for rollout_path, stat in walk_files(day_directory, JSONL_SUFFIXES):
            if os.path.basename(rollout_path) >= time_prefix:
                yield rollout_path, stat


def list_nearby_rollouts(path: str) -> list[str]:
    """Return the rollouts in the Codex home that holds `path`, or else in its directory.

    They are sorted by file name, and so by creation time.
    """
    directory = os.path.dirname(os.path.abspath(path))
    if home_directory := _find_home_directory(directory):
        paths = [rollout_path for rollout_path, _ in walk_rollouts(home_directory)]
    else:
        paths = [
            os.path.join(directory, name)
            for name in os.listdir(directory)
            if name.startswith(ROLLOUT_PREFIX) and name.endswith(JSONL_SUFFIXES)
        ]
    return sorted(paths, key=os.path.basename)


def _find_home_directory(directory: str) -> str | None:
    parent, name = os.path.split(directory)
    while name and name not in _ROLLOUT_DIRECTORY_NAMES:
        parent, name = os.path.split(parent)
    return parent if name else None
