"""Writing a settings file so that undoing gitmeter's changes restores its bytes.

Most files are in the format that gitmeter writes. Of any other, a copy is kept in the worktree's
git directory, named after its parsed content, and is written back when that content recurs.
"""

import contextlib
import hashlib
import json
import os
import stat

from gitmeter.clients.hook_settings import (
    Settings,
    encode_settings,
    parse_settings,
    remove_empty_hooks,
)
from gitmeter.core.filesystem import read_optional_file, remove_file, write_file_atomically
from gitmeter.git.dot_git import find_worktree
from gitmeter.operations.hook_files import delete_with_empty_parents, write_file_if_changed

_BACKUP_PREFIX = "gitmeter-settings-"


def write_settings(worktree: str, relative_path: str, settings: Settings) -> None:
    """Write `settings`, or delete the file if they are empty and gitmeter created it."""
    path = os.path.join(worktree, relative_path)
    if (old_content := read_optional_file(path)) is not None:
        old_settings = remove_empty_hooks(parse_settings(old_content) or {})
        if backup_path := _get_backup_path(worktree, relative_path, old_settings):
            if old_settings and old_content == encode_settings(old_settings):
                remove_file(backup_path)
            else:
                write_file_atomically(backup_path, old_content, stat.S_IMODE(os.stat(path).st_mode))
    if (content := _read_backup(worktree, relative_path, settings)) is not None:
        write_file_if_changed(path, content)
    elif settings:
        write_file_if_changed(path, encode_settings(settings))
    elif old_content is not None:
        delete_with_empty_parents(worktree, relative_path)


def delete_backups(worktree: str) -> None:
    if files := find_worktree(worktree):
        for name in os.listdir(files.git_directory):
            if name.startswith(_BACKUP_PREFIX):
                remove_file(os.path.join(files.git_directory, name))


def _read_backup(worktree: str, relative_path: str, settings: Settings) -> bytes | None:
    backup_path = _get_backup_path(worktree, relative_path, remove_empty_hooks(settings))
    with contextlib.suppress(OSError):  # it may belong to a container's user
        return read_optional_file(backup_path) if backup_path else None
    return None


def _get_backup_path(worktree: str, relative_path: str, settings: Settings) -> str | None:
    files = find_worktree(worktree)
    if files is None:
        return None
    digest = hashlib.sha256(json.dumps([relative_path, settings], sort_keys=True).encode())
    return os.path.join(files.git_directory, _BACKUP_PREFIX + digest.hexdigest()[:16])
