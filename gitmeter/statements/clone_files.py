"""The private files that statements need in a clone's git directory. Git transfers none of them."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from gitmeter.core.filesystem import write_file_atomically

DIRECTORY_NAME = "meter-statements"


def get_clone_file_path(common_directory: str, filename: str) -> Path:
    return Path(common_directory, DIRECTORY_NAME, filename)


def list_clone_files(common_directory: str, pattern: str) -> list[Path]:
    return sorted(Path(common_directory, DIRECTORY_NAME).glob(pattern))


def read_clone_file[T](path: Path, content_type: type[T]) -> T | None:
    """Return None if the file is missing, malformed or another user's."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=content_type)
    except OSError, ValueError, msgspec.DecodeError:
        return None


def write_clone_file(path: Path, content: object) -> None:
    path.parent.mkdir(exist_ok=True)
    write_file_atomically(os.fspath(path), msgspec.json.encode(content))


def delete_clone_file(path: Path) -> None:
    """Delete `path`, and its directory if that is then empty."""
    path.unlink(missing_ok=True)
    with suppress(OSError):
        path.parent.rmdir()
