"""Safe access to the files that hooks are installed in."""

import contextlib
import os
import stat
from enum import StrEnum
from typing import NamedTuple

from gitmeter.clients.hook_protocol import CommandFile, HookFiles
from gitmeter.clients.hook_settings import Settings, parse_settings
from gitmeter.core.filesystem import read_optional_file, remove_file, write_file_atomically
from gitmeter.git.process import run_git

_DEFAULT_FILE_MODE = 0o644


class ConflictCause(StrEnum):
    EXTERNAL_LINK = "external-link"
    TRACKED = "tracked"
    UNREADABLE = "unreadable"
    INVALID_SETTINGS = "invalid-settings"
    USER_FILE = "user-file"
    UNWRITABLE = "unwritable"
    NOT_IGNORED = "not-ignored"  # a negated pattern overrides .git/info/exclude
    USER_LEVEL = "user-level"  # the worktree is the home directory, so it applies to all projects


class FileConflict(NamedTuple):
    """Why gitmeter must not modify a file."""

    worktree: str
    path: str  # relative to `worktree`
    cause: ConflictCause
    system_error: str | None = None  # for UNREADABLE and UNWRITABLE


def read_settings_file(worktree: str, files: HookFiles) -> Settings:
    """Return the settings, which are empty if the file is missing or invalid."""
    return parse_settings(read_optional_file(os.path.join(worktree, files.settings_path))) or {}


def write_file_if_changed(path: str, content: bytes) -> None:
    """Write `content` atomically, keeping the file's mode and any symbolic link to it."""
    old_content = read_optional_file(path)
    if old_content == content:
        return
    real_path = os.path.realpath(path)
    os.makedirs(os.path.dirname(real_path), exist_ok=True)
    mode = _DEFAULT_FILE_MODE if old_content is None else stat.S_IMODE(os.stat(real_path).st_mode)
    write_file_atomically(real_path, content, mode)


def find_settings_conflict(worktree: str, files: HookFiles) -> FileConflict | None:
    content = _read_modifiable_file(worktree, files.settings_path)
    if isinstance(content, FileConflict):
        return content
    if parse_settings(content) is None:
        return FileConflict(worktree, files.settings_path, ConflictCause.INVALID_SETTINGS)
    return None


def find_scope_conflict(worktree: str, files: HookFiles) -> FileConflict | None:
    """Return why an optional client's hooks would be visible outside this user's clone."""
    if files.optional_client is None:
        return None
    directory = os.path.realpath(os.path.dirname(os.path.join(worktree, files.settings_path)))
    if directory in map(os.path.realpath, files.optional_client.home_directories):
        return FileConflict(worktree, files.settings_path, ConflictCause.USER_LEVEL)
    result = run_git(
        *("-C", worktree, "check-ignore", "--verbose", "-z", "--stdin"),
        stdin=files.settings_path.encode(),
    )
    match result.stdout.split(b"\0"):
        case [_source, _line_number, pattern, *_] if pattern.startswith(b"!"):
            return FileConflict(worktree, files.settings_path, ConflictCause.NOT_IGNORED)
    return None


def find_command_conflict(worktree: str, command_file: CommandFile) -> FileConflict | None:
    content = _read_modifiable_file(worktree, command_file.path)
    if isinstance(content, FileConflict):
        return content
    if content is not None and command_file.marker not in content:
        return FileConflict(worktree, command_file.path, ConflictCause.USER_FILE)
    return None


def _read_modifiable_file(worktree: str, path: str) -> bytes | FileConflict | None:
    """Return the content of `path`, None if it is missing, or why it must not be modified."""
    real_path = os.path.realpath(os.path.join(worktree, path))
    if not real_path.startswith(os.path.join(os.path.realpath(worktree), "")):
        return FileConflict(worktree, path, ConflictCause.EXTERNAL_LINK)
    if run_git("-C", worktree, "ls-files", "--", path, real_path).stdout:
        return FileConflict(worktree, path, ConflictCause.TRACKED)
    try:
        return read_optional_file(real_path)
    except OSError as error:
        return FileConflict(worktree, path, ConflictCause.UNREADABLE, error.strerror)


def delete_with_empty_parents(worktree: str, path: str) -> None:
    """Delete `path`, which is relative to `worktree`, and each directory that becomes empty."""
    remove_file(os.path.join(worktree, path))
    with contextlib.suppress(OSError):  # a directory holds other files
        while path := os.path.dirname(path):
            os.rmdir(os.path.join(worktree, path))


def _get_exclude_path(common_directory: str) -> str:
    return os.path.join(common_directory, "info", "exclude")


def _format_exclude_block(files: HookFiles) -> bytes:
    lines = ["# gitmeter", f"/{files.settings_path}"]
    if files.command_file:
        lines.append(f"/{files.command_file.path}")
    return "".join(f"{line}\n" for line in lines).encode()


def add_exclude_patterns(common_directory: str, files: HookFiles) -> None:
    """Make git ignore `files` in every worktree of the clone."""
    path, block = _get_exclude_path(common_directory), _format_exclude_block(files)
    content = read_optional_file(path) or b""
    if block not in content:
        # Before a last line that has no newline, so that removing the block restores the bytes.
        offset = content.rfind(b"\n") + 1
        write_file_if_changed(path, content[:offset] + block + content[offset:])


def remove_exclude_patterns(common_directory: str, files: HookFiles) -> None:
    path, block = _get_exclude_path(common_directory), _format_exclude_block(files)
    content = read_optional_file(path) or b""
    if block in content:
        write_file_if_changed(path, content.replace(block, b""))
