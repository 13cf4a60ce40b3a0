"""A clone's own config file, without includes or global values."""

import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from gitmeter.core.errors import GitmeterError
from gitmeter.core.filesystem import HAS_SHARING_VIOLATIONS, open_private_file, remove_file
from gitmeter.git.config_syntax import apply_changes, parse_config

type ConfigValues = dict[str, list[str]]  # by key, which is lower-case except for its subsection

LOCK_TIMEOUT_SECONDS = 2.0
_LOCK_RETRY_SECONDS = 0.05


def read_config(common_directory: str) -> ConfigValues:
    path = os.path.join(common_directory, "config")
    return parse_config(Path(path).read_bytes(), path)


def edit_config(
    common_directory: str,
    get_changes: Callable[[ConfigValues], ConfigValues],
    timeout_seconds: float = LOCK_TIMEOUT_SECONDS,
) -> None:
    """Replace the values of the keys in `get_changes(current values)`, all of them or none.

    An empty list deletes its key. The order of a key's values is not significant. `get_changes` is
    called again if another process holds the lock or changes the file.
    """
    path = os.path.realpath(os.path.join(common_directory, "config"))
    deadline = time.monotonic() + timeout_seconds
    while True:
        old_content = Path(path).read_bytes()
        old_values = parse_config(old_content, path)
        new_content = apply_changes(old_content, old_values, get_changes(old_values), path)
        try:
            if new_content == old_content or _swap_content(path, old_content, new_content):
                return
        except PermissionError:
            if not HAS_SHARING_VIOLATIONS:
                raise
            if time.monotonic() >= deadline:
                raise GitmeterError(
                    f"Cannot replace {path}: it is read-only, or open in another program. "
                    "Close that program or make the file writable, and try again."
                ) from None
        if time.monotonic() >= deadline:
            raise GitmeterError(
                f"Git has locked {path}. Try again, or delete {path}.lock if no git is running."
            )
        time.sleep(_LOCK_RETRY_SECONDS)


def _swap_content(path: str, old_content: bytes, new_content: bytes) -> bool:
    """Write `path` under git's lock protocol. Return False if it is locked or has changed."""
    lock_path = path + ".lock"
    try:
        lock_file = open(lock_path, "xb", opener=open_private_file)  # noqa: SIM115
    except FileExistsError:
        return False
    try:
        with lock_file:
            is_unchanged = Path(path).read_bytes() == old_content
            lock_file.write(new_content)
        if is_unchanged:
            shutil.copymode(path, lock_path)
            os.replace(lock_path, path)
            return True
    except BaseException:
        remove_file(lock_path)
        raise
    os.unlink(lock_path)
    return False
