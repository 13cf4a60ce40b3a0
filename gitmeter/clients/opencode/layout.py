"""The names and locations of OpenCode's databases."""

import os
from stat import S_ISREG

from gitmeter.core.hashing import compute_digest
from gitmeter.model.sources import Source

CLIENT_NAME = "opencode"
DATABASE_SUFFIX = ".db"
WAL_SUFFIX = "-wal"


def list_data_paths() -> list[str]:
    """Return the data directories, and the file that OPENCODE_DB names if they do not list it."""
    parents = filter(None, ("~/.local/share", os.getenv("XDG_DATA_HOME")))
    paths = [os.path.abspath(os.path.join(os.path.expanduser(p), CLIENT_NAME)) for p in parents]
    configured_name = os.getenv("OPENCODE_DB")
    if configured_name and configured_name != ":memory:":
        path = os.path.normpath(os.path.join(paths[-1], configured_name))
        if not (os.path.dirname(path) in paths and has_database_name(path)):
            paths.append(path)
    return list(dict.fromkeys(paths))


def has_database_name(path: str) -> bool:
    """Builds outside the release channels write opencode-CHANNEL.db instead of opencode.db."""
    stem, suffix = os.path.splitext(os.path.basename(path))
    return suffix == DATABASE_SUFFIX and stem.partition("-")[0] == CLIENT_NAME


def build_source(path: str) -> Source | None:
    """Return the current state of the database at `path`, or None if it is not a regular file.

    A write may change only the write-ahead log, so that is a part of the state.
    """
    try:
        stat = os.stat(path)
    except FileNotFoundError, NotADirectoryError:
        return None
    if not S_ISREG(stat.st_mode):
        return None
    source = Source(CLIENT_NAME, path, stat.st_size, stat.st_mtime_ns, stat.st_ino)
    try:
        wal_stat = os.stat(os.path.realpath(path) + WAL_SUFFIX)
    except FileNotFoundError:
        return source
    if wal_stat.st_size:
        source.companion_version = compute_digest(f"{stat.st_mtime_ns} {wal_stat.st_mtime_ns}")
        source.size += wal_stat.st_size
        source.modified_ns = max(stat.st_mtime_ns, wal_stat.st_mtime_ns)
    return source
