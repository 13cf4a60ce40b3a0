"""The recorded client files in tests/samples."""

import os
import re
from compression import zstd
from pathlib import Path

from tests.support.transcripts import format_timestamp, parse_timestamp

SAMPLES_DIRECTORY = Path(__file__).parents[1] / "samples"
FIXTURES_DIRECTORY = Path(__file__).parents[1] / "fixtures"
TOKEN_COUNTERS = ("input", "output", "cache_read", "cache_write")

_TIMESTAMP_PATTERN = re.compile(rb'(?<="timestamp":")\d{4}-[^"]{19}')
_START_TIME_PATTERN = re.compile(rb'(?<="startTime":)\d+')
_CWD_PATTERN = re.compile(rb'"cwd":"(/[^"]*)"')


def relocate_sample(sample_directory, cwd, start_ms):
    """Return a sample's contents by relative path, as if recorded in `cwd` after `start_ms`.

    The working directories that the records name are created.
    """
    contents = _read_sample(sample_directory)
    times_ms = [
        parse_timestamp(timestamp.decode())
        for content in contents.values()
        for timestamp in _TIMESTAMP_PATTERN.findall(content)
    ]
    offset_ms = start_ms + 60_000 - min(times_ms, default=0)
    for path, content in contents.items():
        content = _shift_timestamps(content, offset_ms).replace(b"/demo", os.fsencode(cwd))
        for directory in _CWD_PATTERN.findall(content):
            os.makedirs(directory, exist_ok=True)
        contents[path] = zstd.compress(content) if path.suffix == ".zst" else content
    return contents


def _read_sample(sample_directory):
    contents = {}
    for path in sorted(sample_directory.rglob("*")):
        if path.is_file() and path.name != "expected.json":
            content = path.read_bytes()
            if path.suffix == ".zst":
                content = zstd.decompress(content)
            contents[path.relative_to(sample_directory)] = content
    return contents


def _shift_timestamps(content, offset_ms):
    def shift_timestamp(match):
        return format_timestamp(parse_timestamp(match[0].decode()) + offset_ms).encode()

    content = _TIMESTAMP_PATTERN.sub(shift_timestamp, content)
    return _START_TIME_PATTERN.sub(lambda match: b"%d" % (int(match[0]) + offset_ms), content)
