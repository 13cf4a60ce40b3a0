"""What the last `sync` saw of each remote, stored in the clone."""

from hashlib import sha256
from pathlib import Path

from msgspec import Struct

from gitmeter.statements import clone_files
from gitmeter.statements.keys import HASH_LENGTH

RECORD_FILE_PATTERN = "remote-*.json"


class RemoteRecord(Struct):
    """Stored as JSON. Its field names must not change."""

    refs: list[str] = []
    is_project: bool = False  # the project's own repository, not one that collects statements
    has_published: bool = False


def _get_record_path(git_directory: str, remote_label: str) -> Path:
    digest = sha256(remote_label.encode(errors="replace")).hexdigest()[:HASH_LENGTH]
    return clone_files.get_clone_file_path(git_directory, RECORD_FILE_PATTERN.replace("*", digest))


def load_remote_record(git_directory: str, remote_label: str) -> RemoteRecord:
    path = _get_record_path(git_directory, remote_label)
    return clone_files.read_clone_file(path, RemoteRecord) or RemoteRecord()


def save_remote_record(git_directory: str, remote_label: str, record: RemoteRecord) -> None:
    clone_files.write_clone_file(_get_record_path(git_directory, remote_label), record)


def list_remote_records(git_directory: str) -> list[RemoteRecord]:
    paths = clone_files.list_clone_files(git_directory, RECORD_FILE_PATTERN)
    return list(filter(None, (clone_files.read_clone_file(path, RemoteRecord) for path in paths)))
