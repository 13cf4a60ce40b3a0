"""What the caller of an ingest is told, while it runs and afterwards."""

from collections.abc import Callable
from typing import NamedTuple

from gitmeter.clients.protocol import UnreadableSource
from gitmeter.ledger.coverage import CoverageGap

type ProgressCallback = Callable[[int, int], None]  # takes done_bytes and total_bytes


def ignore_progress(done_bytes: int, total_bytes: int) -> None:
    """The progress callback of a caller that shows none."""


class ProgressListener(NamedTuple):
    on_progress: ProgressCallback = ignore_progress
    # Called before waiting for another ingest. If None, that ingest is left to do the work.
    on_wait: Callable[[], None] | None = None


class IngestResult(NamedTuple):
    source_count: int = 0
    new_call_count: int = 0
    malformed_line_count: int = 0  # in sources that a measured clone may own
    deferred_source_count: int = 0
    unreadable_sources: tuple[UnreadableSource, ...] = ()
    repriced_call_count: int = 0
    new_gaps: tuple[CoverageGap, ...] = ()  # that no command has told the user of yet
