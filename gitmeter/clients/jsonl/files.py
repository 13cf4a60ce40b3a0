"""Finding and opening JSONL files, plain or compressed."""

import os
import sys
from collections.abc import Iterator
from io import BufferedReader, FileIO

COMPRESSED_SUFFIX = ".zst"
JSONL_SUFFIXES = (".jsonl", ".jsonl.zst")
# Blocks bypass the buffer, so a larger one would only slow the reads of a file's first bytes.
_BUFFER_BYTES = 4096
# On Windows a directory entry has no file id, and its size lags while the file is open.
_HAS_STALE_ENTRIES = sys.platform == "win32"


def walk_files(directory: str, suffixes: tuple[str, ...]) -> Iterator[tuple[str, os.stat_result]]:
    """Yield the path and status of each regular file below `directory` with one of `suffixes`.

    Each target of a symbolic link is entered once. Entries that vanish or cannot be listed are
    skipped.
    """
    pending_directories = [directory]
    link_targets: set[str] = set()
    while pending_directories:
        for entry in _scan_directory(pending_directories.pop()):
            try:
                if entry.is_file():
                    if entry.name.endswith(suffixes):
                        yield entry.path, os.stat(entry) if _HAS_STALE_ENTRIES else entry.stat()
                elif entry.is_dir(follow_symlinks=False):
                    pending_directories.append(entry.path)
                elif entry.is_dir() and (target := os.path.realpath(entry)) not in link_targets:
                    link_targets.add(target)
                    pending_directories.append(entry.path)
            except OSError:
                continue


def _scan_directory(directory: str) -> Iterator[os.DirEntry[str]]:
    try:
        with os.scandir(directory) as entries:
            yield from entries
    except OSError:
        return


def is_compressed(path: str) -> bool:
    return path.endswith(COMPRESSED_SUFFIX)


def open_jsonl_file(path: str) -> BufferedReader:
    """Open `path` for binary reading. A compressed file is decompressed, and is not seekable."""
    if is_compressed(path):
        from gitmeter.clients.jsonl.zstd import ZstdStream

        return BufferedReader(ZstdStream(path))
    return BufferedReader(FileIO(path), _BUFFER_BYTES)
