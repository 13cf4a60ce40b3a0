"""Inter-process locks, which the operating system releases when their holder exits."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

from gitmeter.core.errors import GitmeterError
from gitmeter.core.filesystem import open_private_file
from gitmeter.core.paths import get_data_path

INGEST_LOCK = "ingest.lock"
QUEUE_LOCK = "queue.lock"  # held by the one background ingest that waits for INGEST_LOCK
RECOVERY_LOCK = "recovery.lock"  # held while a missing ledger is replaced
POLL_INTERVAL_SECONDS = 0.02


def wait_silently() -> None:
    """The `on_wait` of a caller that must have the lock, and has nobody to tell."""


@contextmanager
def acquire_lock(lock_name: str, on_wait: Callable[[], None] | None = None) -> Iterator[bool]:
    """Acquire `lock_name` and yield True.

    If it is busy, call `on_wait` and block, or yield False if `on_wait` is None.
    """
    with open(get_data_path(lock_name), "ab", opener=open_private_file) as file:
        is_acquired = _try_lock(file)
        if not is_acquired and on_wait:
            on_wait()
            # A blocking lock is not used, because on Windows it fails after ten seconds.
            while not (is_acquired := _try_lock(file)):
                time.sleep(POLL_INTERVAL_SECONDS)
        yield is_acquired


def _try_lock(file: IO[bytes]) -> bool:
    import portalocker

    try:
        portalocker.lock(file, portalocker.LOCK_EX | portalocker.LOCK_NB)
    except portalocker.AlreadyLocked:
        return False
    except portalocker.LockException as error:
        raise GitmeterError(
            f"Cannot lock {file.name}: {error.strerror or 'the file system has no locks'}. "
            "Set GITMETER_HOME to a directory on a local disk."
        ) from None
    return True
