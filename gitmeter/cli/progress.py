"""The progress of an ingest, on stderr."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gitmeter.cli.terminal import print_notices
from gitmeter.ingest.progress import ProgressListener
from gitmeter.output.ingest import PROGRESS_LABEL, WAITING_NOTICE

if TYPE_CHECKING:
    from rich.progress import Progress

INITIAL_DELAY_SECONDS = 0.5
REFRESH_INTERVAL_SECONDS = 0.1


@contextmanager
def show_progress(wait_for_lock: bool = True) -> Iterator[ProgressListener]:
    """Yield a listener that draws a progress bar on a terminal, and erase the bar on exit.

    Without `wait_for_lock`, an ingest is skipped if another one is running.
    """
    progress_bar = _ProgressBar()
    on_wait = _print_waiting_notice if wait_for_lock else None
    try:
        yield ProgressListener(progress_bar.update_progress, on_wait)
    finally:
        progress_bar.stop_display()


def _print_waiting_notice() -> None:
    print_notices([WAITING_NOTICE])


class _ProgressBar:
    """A bar that appears, and imports rich, only after INITIAL_DELAY_SECONDS."""

    def __init__(self) -> None:
        self._display: Progress | None = None
        self._next_refresh_time = time.monotonic() + INITIAL_DELAY_SECONDS

    def update_progress(self, done_bytes: int, total_bytes: int) -> None:
        if time.monotonic() < self._next_refresh_time or not sys.stderr.isatty():
            return
        if self._display is None:
            self._display = _start_display()
        (task_id,) = self._display.task_ids
        completed_bytes = min(done_bytes, total_bytes)
        self._display.update(task_id, completed=completed_bytes, total=total_bytes, refresh=True)
        self._next_refresh_time = time.monotonic() + REFRESH_INTERVAL_SECONDS

    def stop_display(self) -> None:
        if self._display is not None:
            self._display.stop()


def _start_display() -> Progress:
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress

    display = Progress(
        PROGRESS_LABEL,
        BarColumn(),
        DownloadColumn(),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
    )
    display.add_task("")
    display.start()
    return display
