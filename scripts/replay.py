"""Copy a Claude Code recording into ~/.claude, as if it were made now in the current directory.

Usage: replay.py RECORDING_DIRECTORY BRANCH, with HOME set to a temporary directory.
"""

import os
import re
import sys
import time
from itertools import count
from pathlib import Path

from gitmeter.core.timestamps import SECOND_MS, format_iso_timestamp, get_current_time_ms

RECORDED_WORKING_DIRECTORY = "/demo/acme"
TIMESTAMP_PATTERN = re.compile(r'(?<="timestamp":")[^"]+')


def rewrite_transcript(content: str, branch: str, new_times_ms: dict[str, int]) -> str:
    """Rewrite `content` with `new_times_ms`, which has the new time of each recorded timestamp."""
    content = content.replace(RECORDED_WORKING_DIRECTORY, os.getcwd())
    content = TIMESTAMP_PATTERN.sub(
        lambda match: format_iso_timestamp(new_times_ms[match[0]]), content
    )
    content = re.sub(r'(?<="startTime":)\d+', str(min(new_times_ms.values())), content)
    return re.sub(r'(?<="gitBranch":")[^"]+', branch, content)


def replay_recording(recording_directory: Path, branch: str) -> None:
    """The lines keep their order, a millisecond apart. This returns after the last one's time."""
    contents = {
        path.relative_to(recording_directory): path.read_text(encoding="utf-8")
        for path in (recording_directory / "projects").rglob("*.json*")
    }
    timestamps = sorted(set(TIMESTAMP_PATTERN.findall("".join(contents.values()))))
    new_times_ms = dict(zip(timestamps, count(get_current_time_ms()), strict=False))
    time.sleep(len(timestamps) / SECOND_MS)
    for relative_path, content in contents.items():
        target_path = Path.home() / ".claude" / relative_path
        target_path.parent.mkdir(parents=True, exist_ok=True)
        target_path.write_text(rewrite_transcript(content, branch, new_times_ms), encoding="utf-8")


if __name__ == "__main__":
    replay_recording(Path(sys.argv[1]), branch=sys.argv[2])
