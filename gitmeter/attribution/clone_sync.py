"""The declarations that can change while a clone's own config file does not."""

import os
from contextlib import suppress
from zlib import crc32

from gitmeter.attribution.ticket_pattern import SETTING_KEY, find_pattern_error
from gitmeter.core.errors import GitmeterError
from gitmeter.core.timestamps import SECOND_MS, get_current_time_ms
from gitmeter.git.process import run_git
from gitmeter.ledger.clones import Clone, get_last_call_ms
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.declarations import (
    get_open_detached_bindings,
    list_future_bindings,
    set_binding_start,
)
from gitmeter.ledger.pattern_settings import StoredPattern, find_stored_pattern, save_stored_pattern

_KEY_PATTERN = r"^(meter\.ticketpattern|include\.path|includeif\..*\.path)$"
_NO_MATCH_EXIT_CODE = 1
_CLOCK_TOLERANCE_MS = 60 * SECOND_MS


def sync_declarations(ledger: Ledger, clone: Clone) -> None:
    """Update the ticket pattern and the bindings of a clone that is present."""
    _sync_ticket_pattern(ledger, clone)
    _correct_future_starts(ledger, clone)
    if get_open_detached_bindings(ledger, clone.clone_id):
        from gitmeter.attribution.detached_heads import sync_detached_bindings

        with suppress(OSError, GitmeterError):  # the config is locked: the next sync repeats it
            sync_detached_bindings(ledger, clone)


def _correct_future_starts(ledger: Ledger, clone: Clone) -> None:
    """Start now what was declared under a clock that was ahead. No stored call changes its task."""
    now_ms = get_current_time_ms()
    if bindings := list_future_bindings(ledger, clone.clone_id, now_ms + _CLOCK_TOLERANCE_MS):
        start_ms = max(now_ms, (get_last_call_ms(ledger, clone.clone_id) or 0) + 1)
        for binding in bindings:
            if start_ms < binding.start_ms:
                set_binding_start(ledger, binding.binding_id, start_ms)


def _sync_ticket_pattern(ledger: Ledger, clone: Clone) -> None:
    """Store the effective pattern. Git runs only if one of the config files has changed."""
    stored = find_stored_pattern(ledger, clone.clone_id) or StoredPattern(None, [], -1)
    default_paths = _list_default_config_paths(clone)
    # This precedes the read, so that a concurrent change is found by the next sync.
    fingerprint = _compute_fingerprint(default_paths + stored.config_paths)
    if fingerprint == stored.config_fingerprint:
        return
    options = ("-z", "--show-origin", "--get-regexp", _KEY_PATTERN)
    result = run_git("--git-dir", clone.path, "config", *options)
    if result.returncode > _NO_MATCH_EXIT_CODE:
        return
    pattern, paths = None, set()
    fields = result.stdout.split(b"\0")
    for origin, entry in zip(fields[::2], fields[1::2], strict=False):
        if not origin.startswith(b"file:"):  # a one-off `git -c` is never stored
            continue
        path = os.path.abspath(os.fsdecode(origin.removeprefix(b"file:")))
        paths.add(path)
        key, _, value = entry.partition(b"\n")
        if key == SETTING_KEY.encode():
            pattern = value.decode(errors="replace") or None
        else:
            paths.add(os.path.join(os.path.dirname(path), os.path.expanduser(os.fsdecode(value))))
    if pattern and find_pattern_error(pattern):  # commands report it; the last valid one holds
        pattern = stored.pattern
    config_paths = sorted(paths.difference(default_paths))
    save_stored_pattern(ledger, clone.clone_id, StoredPattern(pattern, config_paths, fingerprint))


def _list_default_config_paths(clone: Clone) -> list[str]:
    user_directory = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return [
        os.path.join(clone.path, "config"),
        os.environ.get("GIT_CONFIG_GLOBAL") or os.path.expanduser("~/.gitconfig"),
        os.path.join(user_directory, "git", "config"),
        os.environ.get("GIT_CONFIG_SYSTEM") or "/etc/gitconfig",
    ]


def _compute_fingerprint(paths: list[str]) -> int:
    checksum = 0
    for path in paths:
        with suppress(OSError):
            stat = os.stat(path)
            checksum = crc32(
                f"{stat.st_ino} {stat.st_ctime_ns}:{stat.st_mtime_ns} {stat.st_size};".encode(),
                checksum,
            )
    return checksum
