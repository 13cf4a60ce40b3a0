"""The calls that a fork or an import copies from another session.

A copy has the key of its original and is provisional. So the original wins wherever both are
read, and the copy counts only if the original was deleted before any ingest.
"""

from gitmeter.model.sources import Source, SourceBatch


def exclude_copies(source: Source, batch: SourceBatch) -> SourceBatch:
    """Remove the copies from `batch` if `source` is restricted to one session's own calls."""
    if source.session_id:
        batch.entries = [entry for entry in batch.entries if not entry.context.is_provisional]
    return batch
