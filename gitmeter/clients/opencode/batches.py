"""`Client.read_source` for OpenCode's database."""

from functools import partial

from gitmeter.clients.forks import exclude_copies
from gitmeter.clients.opencode.calls import CallCollector
from gitmeter.clients.opencode.cursors import (
    TableCursor,
    create_anchors,
    decode_cursors,
    encode_cursors,
    find_resume_rowid,
    get_last_rowid,
)
from gitmeter.clients.opencode.database import Database, read_snapshot
from gitmeter.clients.opencode.layout import build_source
from gitmeter.clients.opencode.rows import RowSelection, select_rowid_range
from gitmeter.clients.opencode.sessions import list_session_rowids
from gitmeter.core.timestamps import MAX_TIMESTAMP
from gitmeter.model.segments import group_into_segments
from gitmeter.model.sources import Checkpoint, Source, SourceBatch

BYTES_PER_MESSAGE = 2000  # about what is fetched for one message and its parts
# A killed client leaves its row unfinished for good. An older one that does finish gets a new part.
MAX_UNFINISHED_ROWS = 200
NANOSECONDS_PER_MS = 1_000_000


def read_database_source(
    source: Source, checkpoint: Checkpoint | None, max_bytes: int
) -> SourceBatch:
    if source.size == 0:  # its writer has only just created it
        return SourceBatch([], Checkpoint(state=b""), bytes_read=0)
    if source.session_id:
        return read_snapshot(source.path, partial(_read_session, source))
    return read_snapshot(source.path, partial(_read_changes, source, checkpoint, max_bytes))


def _read_session(source: Source, database: Database) -> SourceBatch:
    collector = CallCollector(database, MAX_TIMESTAMP)
    for table in database.message_tables:
        rowids = list_session_rowids(database, table, source.session_id or "")
        collector.collect_calls(RowSelection(table, rowids))
    checkpoint = Checkpoint(state=b"", malformed_line_count=collector.malformed_row_count)
    batch = SourceBatch(group_into_segments(collector.entries), checkpoint, source.size)
    return exclude_copies(source, batch)


def _read_changes(
    source: Source, checkpoint: Checkpoint | None, max_bytes: int, database: Database
) -> SourceBatch:
    """Read the next new messages, and again those that were unfinished or have a new part."""
    # A database has no earlier state to read, so calls made after the listing are deferred.
    is_unchanged = build_source(source.path) == source
    latest_ms = MAX_TIMESTAMP if is_unchanged else source.modified_ns // NANOSECONDS_PER_MS
    cursors = decode_cursors(checkpoint)
    entries = []
    done_row_count = total_row_count = malformed_row_count = 0
    is_resumed = False
    for table in database.message_tables:
        cursor = cursors.get(table, TableCursor())
        resume_rowid = find_resume_rowid(database, table, cursor)
        is_resumed |= resume_rowid > 0
        end_rowid = _find_batch_end(database, table, resume_rowid, max_bytes)
        changed_rowids = [rowid for rowid in cursor.pending_rowids if rowid <= resume_rowid]
        if table == "message" and resume_rowid:
            part_cursor = cursors.get("part", TableCursor())
            changed_rowids += _list_extended_messages(database, part_cursor, resume_rowid)
        collector = CallCollector(database, latest_ms, cursor.partial_keys)
        collector.collect_calls(RowSelection(table, changed_rowids))
        collector.malformed_row_count = 0  # those rows were counted when they were new
        collector.collect_calls(select_rowid_range(table, resume_rowid, end_rowid))
        pending_rowids = collector.unfinished_rowids[-MAX_UNFINISHED_ROWS:]
        partial_keys = collector.partial_keys
        cursors[table] = TableCursor(
            create_anchors(database, table, end_rowid),
            pending_rowids + collector.deferred_rowids,
            {rowid: partial_keys[rowid] for rowid in pending_rowids if rowid in partial_keys},
        )
        entries += collector.entries
        malformed_row_count += collector.malformed_row_count
        done_row_count += end_rowid
        total_row_count += get_last_rowid(database, table)
    cursors["part"] = TableCursor(
        create_anchors(database, "part", get_last_rowid(database, "part"))
    )
    previous = checkpoint if checkpoint and is_resumed else Checkpoint(state=b"")
    consumed_bytes = source.size * max(0, done_row_count) // max(1, total_row_count)
    return SourceBatch(
        entries=group_into_segments(entries),
        checkpoint=Checkpoint(
            encode_cursors(cursors),
            consumed_bytes,
            previous.malformed_line_count + malformed_row_count,
        ),
        bytes_read=max(0, consumed_bytes - previous.consumed_bytes),
        is_complete=done_row_count >= total_row_count,
    )


def _find_batch_end(database: Database, table: str, after_rowid: int, max_bytes: int) -> int:
    statement = f"SELECT rowid FROM {table} WHERE rowid >= ? ORDER BY rowid LIMIT 1"
    row = database.execute(statement, [after_rowid + 1 + max_bytes // BYTES_PER_MESSAGE]).fetchone()
    return row[0] if row else get_last_rowid(database, table)


def _list_extended_messages(database: Database, cursor: TableCursor, last_rowid: int) -> list[int]:
    """Return the messages up to `last_rowid` that have a part which is new since `cursor`."""
    statement = """SELECT DISTINCT m.rowid FROM part CROSS JOIN message AS m ON m.id = message_id
        WHERE part.rowid > ? AND m.rowid <= ?"""
    rows = database.execute(statement, [find_resume_rowid(database, "part", cursor), last_rowid])
    return [rowid for (rowid,) in rows]
