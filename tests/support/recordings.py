"""The recordings of Gemini CLI, OpenCode and Copilot CLI in tests/samples."""

import json
import os
import re
import sqlite3
from contextlib import closing

from tests.support.samples import SAMPLES_DIRECTORY
from tests.support.transcripts import append_to_file, format_timestamp, parse_timestamp

HOMES_BY_GROUP = {"gemini": ".gemini", "opencode": ".local/share/opencode", "copilot": ".copilot"}
CLIENTS_BY_GROUP = {"gemini": "gemini-cli", "opencode": "opencode", "copilot": "copilot-cli"}
RECORDING_NAMES = sorted(
    f"{group}/{path.parent.name}"
    for group in HOMES_BY_GROUP
    for path in (SAMPLES_DIRECTORY / group).glob("*/expected.json")
)
DUMP_FILENAME = "opencode.sql"
RECORDED_MS = parse_timestamp("2027-01-06T06:40:00.000Z")  # before the first recording

_TIMESTAMP_PATTERN = re.compile(rb"2027-01-06T[\d:.]{12}Z")
_EPOCH_MS_PATTERN = re.compile(rb"(?<![\w-])17992\d{8}\b")


def get_home_directory(sandbox, name):
    """Return where the client of the recording or group `name` writes in `sandbox`."""
    return sandbox.home / HOMES_BY_GROUP[name.partition("/")[0]]


def load_expected_values(name):
    return json.loads((SAMPLES_DIRECTORY / name / "expected.json").read_text())


def relocate_recording(name, cwd, start_ms):
    """Return a recording's contents by relative path, as if made in `cwd` after `start_ms`."""
    offset_ms = start_ms - RECORDED_MS

    def shift_timestamp(match):
        return format_timestamp(parse_timestamp(match[0].decode()) + offset_ms).encode()

    contents = {}
    for path in sorted((SAMPLES_DIRECTORY / name).rglob("*")):
        if path.is_file() and path.name != "expected.json":
            content = _TIMESTAMP_PATTERN.sub(shift_timestamp, path.read_bytes())
            content = _EPOCH_MS_PATTERN.sub(lambda m: b"%d" % (int(m[0]) + offset_ms), content)
            relative_path = path.relative_to(SAMPLES_DIRECTORY / name).as_posix()
            contents[relative_path] = content.replace(b"/demo/acme", os.fsencode(cwd))
    return contents


def connect_database(path):
    """Open the database at `path` for writing, in WAL mode as OpenCode does."""
    path.parent.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(path, autocommit=True, timeout=0)
    database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF")
    return database


def write_contents(directory, contents):
    """Write `contents` below `directory`. A dump of OpenCode's database becomes that database."""
    for path, content in contents.items():
        if path == DUMP_FILENAME:
            with closing(connect_database(directory / "opencode.db")) as database:
                database.executescript(content.decode())
        else:
            append_to_file(directory / path, content)


def install_recording(sandbox, name, cwd):
    """Write the recording `name` to its client's home, as if just made in `cwd`. Return that."""
    directory = get_home_directory(sandbox, name)
    write_contents(directory, relocate_recording(name, cwd, sandbox.get_time_ms()))
    return directory
