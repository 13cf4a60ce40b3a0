"""Parsing and editing the content of a git config file.

pygit2 parses it, and `git config --file` edits it: libgit2 duplicates a one-line
`[branch "main"] merge = x` on every edit, and corrupts a trailing line continuation. Both work on a
temporary copy, and the `path` parameters serve only error messages.
"""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path

from gitmeter.core.errors import GitmeterError
from gitmeter.git.process import extract_error_message, run_git

_UNIQUE_TOKEN = "gitmeter" + os.urandom(8).hex()  # occurs in no config file
# A line continuation, or else a quoted string, comment or escape, inside which none is matched.
_CONTINUATION_PATTERN = rb'(?s)\\\r?\n|("(?:[^"\\\n]|\\\r\n|\\.)*"|[#;][^\n]*|\\.)'


def parse_config(content: bytes, path: str) -> dict[str, list[str]]:
    """Return the values of each key. Bytes that are not UTF-8 become U+FFFD."""
    import pygit2

    text = _join_continued_lines(content).decode(errors="replace")  # pygit2 requires UTF-8 keys
    # pygit2 follows includes without marking their entries, so a prefix disables those sections.
    # The pattern also matches inside values, so the prefix is removed from the results.
    text = re.sub(r"(?i)\[(?=include)", f"[{_UNIQUE_TOKEN}", text)
    values: dict[str, list[str]] = {}
    with _create_temporary_config(text.encode()) as temporary_path:
        try:
            for entry in pygit2.Config(temporary_path):
                key = entry.name.replace(_UNIQUE_TOKEN, "")
                values.setdefault(key, []).append((entry.value or "").replace(_UNIQUE_TOKEN, ""))
        except pygit2.GitError, ValueError, OSError:
            raise GitmeterError(
                f"{path} is not a valid git config file. Fix its syntax and try again."
            ) from None
    return values


def _join_continued_lines(content: bytes) -> bytes:
    """Git ends a continued value at a blank or comment line, but libgit2 reads past that line."""
    return re.sub(_CONTINUATION_PATTERN, rb"\1", content)


def apply_changes(
    content: bytes, old_values: dict[str, list[str]], changes: dict[str, list[str]], path: str
) -> bytes:
    """Return `content`, which parses to `old_values`, with the keys in `changes` replaced."""
    changes = {key: values for key, values in changes.items() if values != old_values.get(key, [])}
    if not changes:
        return content
    # A trailing line continuation would absorb the first line that git appends.
    while content and not _join_continued_lines(content).endswith(b"\n"):
        content += b"\n"
    deleted_keys = []
    with _create_temporary_config(content) as temporary_path:
        for key, values in changes.items():
            raw_key = _find_raw_key(temporary_path, key, path)
            for command in _build_commands(raw_key, old_values.get(key, []), values):
                _run_git_config(temporary_path, command, path)
            if not values:
                deleted_keys.append(raw_key)
        content = temporary_path.read_bytes()
    content = re.sub(rf"(?m)^\t\S+ = {_UNIQUE_TOKEN}\n".encode(), b"", content)
    for key in deleted_keys:
        content = _remove_empty_section(content, key)
    return content


def _find_raw_key(temporary_path: Path, key: str, path: str) -> str:
    """Return `key` as the file spells it, with a surrogate for each byte that is not UTF-8."""
    if "\ufffd" in key:
        output = _run_git_config(temporary_path, ["--list", "--name-only", "-z"], path)
        for raw_key in output.split(b"\0"):
            if raw_key.decode(errors="replace") == key:
                return raw_key.decode(errors="surrogateescape")
    return key


def _build_commands(key: str, old_values: list[str], new_values: list[str]) -> list[list[str]]:
    """Return the arguments of each `git config` process that the change of `key` needs.

    `--unset` also deletes the user's blank lines around a section that it empties. So a value is
    deleted by replacing it with _UNIQUE_TOKEN, whose lines the caller removes.
    """
    key = re.sub(r"\.meter([a-z]+)$", lambda match: f".meter{match[1].title()}", key)  # meterTask
    if len(new_values) <= 1:
        return [["--replace-all", "--", key, new_values[0] if new_values else _UNIQUE_TOKEN]]
    removed_values = [value for value in dict.fromkeys(old_values) if value not in new_values]
    added_values = [value for value in new_values if value not in old_values]
    commands = []
    for removed_value, added_value in zip_longest(removed_values, added_values):
        value = _UNIQUE_TOKEN if added_value is None else added_value
        if removed_value is None:
            commands.append(["--add", "--", key, value])
        else:
            commands.append(["--replace-all", "--fixed-value", "--", key, value, removed_value])
    return commands


def _run_git_config(temporary_path: Path, arguments: list[str], path: str) -> bytes:
    """Return the standard output. `arguments` reach git as UTF-8 in any locale."""
    result = run_git(
        *("-C", str(temporary_path.parent), "config", "--file", str(temporary_path)),
        *(os.fsdecode(argument.encode(errors="surrogateescape")) for argument in arguments),
    )
    if result.returncode:
        raise GitmeterError(
            f"Cannot write {path}: {extract_error_message(result)}. "
            "Check the file's syntax and the disk's free space, and try again."
        )
    return result.stdout


def _remove_empty_section(content: bytes, key: str) -> bytes:
    """Remove each header of the section of `key` that has no entry below it. Comments stay."""
    section, _, subsection = key.rpartition(".")[0].partition(".")
    quoted_subsection = subsection.replace("\\", "\\\\").replace('"', '\\"')
    header = f'[{section} "{quoted_subsection}"]' if subsection else f"[{section}]"
    has_no_entry = r"(?=(?:[ \t\r]*(?:[#;].*)?\n)*[ \t]*(?:\[|(?:[#;].*)?\Z))"
    pattern = rf"(?m)^{re.escape(header)}[ \t]*\r?\n{has_no_entry}"
    return re.sub(pattern.encode(errors="surrogateescape"), b"", content)


@contextmanager
def _create_temporary_config(content: bytes) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "config")
        path.write_bytes(content)
        yield path
