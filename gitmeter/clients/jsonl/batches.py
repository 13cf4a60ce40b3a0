"""`Client.read_source` for JSONL files."""

import sys
from functools import partial
from io import BufferedReader

from gitmeter.clients.jsonl.checkpoints import CheckpointCodec
from gitmeter.clients.jsonl.files import is_compressed, open_jsonl_file
from gitmeter.clients.jsonl.parser import (
    MAX_SEARCHED_CALLS,
    RETAINED_CALL_COUNT,
    JsonlFormat,
    ParserState,
)
from gitmeter.clients.jsonl.reader import RecordReader
from gitmeter.model.segments import group_into_segments
from gitmeter.model.sources import Checkpoint, Source, SourceBatch

MAX_REREAD_BYTES = 256 * 1024  # reading this much again is cheaper than storing a parser state


def read_jsonl_source[S: ParserState, R](
    file_format: JsonlFormat[S, R], source: Source, checkpoint: Checkpoint | None, max_bytes: int
) -> SourceBatch:
    """Read about `max_bytes` from `checkpoint` on, and nothing beyond `source.size`.

    A compressed file is not seekable, so it is always read whole.
    """
    state = file_format.create_state(source.path)
    with open_jsonl_file(source.path) as file:
        if is_compressed(source.path):
            batch = _parse_batch(file_format, state, file, sys.maxsize, sys.maxsize)
            _add_late_failures(file_format, state, source.path, sys.maxsize, batch)
            batch.bytes_read = source.size
            return batch
        codec = CheckpointCodec(file, source, state)
        offset = malformed_line_count = 0
        if checkpoint and checkpoint.state:
            if resume_point := codec.decode_checkpoint(checkpoint.state):
                state, offset = resume_point
                malformed_line_count = checkpoint.malformed_line_count
            file.seek(offset)
        batch = _parse_batch(file_format, state, file, source.size - offset, max_bytes)
        if not offset:
            if checkpoint:
                batch.repeated_keys = list(state.entries)
            # Resuming would return the retained calls again too, so this repeats no others.
            is_small = source.size <= MAX_REREAD_BYTES and len(state.entries) <= RETAINED_CALL_COUNT
            if is_small and batch.is_complete and state.can_be_rebuilt():
                return batch
        offset += batch.bytes_read
        _add_late_failures(file_format, state, source.path, offset, batch)
        state.prune_for_checkpoint()
        batch.checkpoint = Checkpoint(
            state=codec.encode_checkpoint(state, offset, batch.is_complete),
            consumed_bytes=offset,
            malformed_line_count=malformed_line_count + batch.checkpoint.malformed_line_count,
        )
        return batch


def _create_reader[S: ParserState, R](
    file_format: JsonlFormat[S, R], state: S, file: BufferedReader, size: int, max_bytes: int
) -> RecordReader[R]:
    prefilter = partial(file_format.prefilter, state) if file_format.prefilter else None
    return RecordReader(file, file_format.record_type, size, max_bytes, prefilter)


def _parse_batch[S: ParserState, R](
    file_format: JsonlFormat[S, R], state: S, file: BufferedReader, size: int, max_bytes: int
) -> SourceBatch:
    """Parse `file` from its position into `state`. The batch's checkpoint cannot be resumed."""
    repeated_keys = list(state.entries)
    reader = _create_reader(file_format, state, file, size, max_bytes)
    for records in reader:
        file_format.parse_records(state, records)
    malformed_line_count = reader.malformed_line_count + state.malformed_line_count
    return SourceBatch(
        entries=group_into_segments(state.list_entries()),
        checkpoint=Checkpoint(state=b"", malformed_line_count=malformed_line_count),
        bytes_read=reader.consumed_bytes,
        is_complete=not reader.is_paused,
        repeated_keys=repeated_keys,
        cumulative_usages=state.cumulative_usages,
        visits=state.visits,
    )


def _add_late_failures[S: ParserState, R](
    file_format: JsonlFormat[S, R], state: S, path: str, size: int, batch: SourceBatch
) -> None:
    """Add the calls of `state.late_failed_tool_ids` to `batch`, from the first `size` bytes.

    This waits for the last batch, so that one ingest reads a source twice at most.
    """
    if not (state.late_failed_tool_ids and batch.is_complete):
        return
    search_state = file_format.create_state(path)
    search_state.sought_tool_ids = tool_ids = frozenset(state.late_failed_tool_ids)
    state.late_failed_tool_ids = set()
    retained_count = 0
    with open_jsonl_file(path) as file:
        for records in _create_reader(file_format, search_state, file, size, sys.maxsize):
            file_format.parse_records(search_state, records)
            if len(search_state.entries) > 2 * retained_count + MAX_SEARCHED_CALLS:
                search_state.prune_for_checkpoint()
                retained_count = len(search_state.entries)
    batch.entries += group_into_segments(
        entry
        for entry in search_state.entries.values()
        if not tool_ids.isdisjoint(entry.call.failed_tool_ids)
    )
