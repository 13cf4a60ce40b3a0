"""Checkpoints in a database whose rows are updated and deleted, and have no index by change time.

New rows are found by rowid. SQLite reuses the rowids of the last rows once they are deleted, and
VACUUM may renumber all. So a cursor has anchors at growing distances from its end, and resumes at
the last one whose row is still in place. An anchor holds only a digest of its row's random id.
"""

import msgspec
from msgspec import Struct, field

from gitmeter.clients.jsonl.records import DECODE_ERRORS
from gitmeter.clients.opencode.database import Database
from gitmeter.core.hashing import compute_digest
from gitmeter.model.sources import Checkpoint

ANCHOR_DISTANCE_FACTOR = 4


class Anchor(Struct, gc=False):
    rowid: int
    id_digest: int


class TableCursor(Struct):
    anchors: list[Anchor] = field(default_factory=list)  # the last row first
    pending_rowids: list[int] = field(default_factory=list)  # of rows that must be read again
    partial_keys: dict[int, int] = field(default_factory=dict)  # of unfinished calls, by rowid


type Cursors = dict[str, TableCursor]  # by table


def decode_cursors(checkpoint: Checkpoint | None) -> Cursors:
    try:
        state = checkpoint.state if checkpoint else b""
        return msgspec.msgpack.decode(state, type=dict[str, TableCursor])
    except DECODE_ERRORS:
        return {}


def encode_cursors(cursors: Cursors) -> bytes:
    return msgspec.msgpack.encode(cursors)


def find_resume_rowid(database: Database, table: str, cursor: TableCursor) -> int:
    """Return a rowid up to which `table` has no row that is new since `cursor` was made."""
    for anchor in cursor.anchors:
        if _read_anchor(database, table, anchor.rowid) == anchor:
            return anchor.rowid
    return 0


def create_anchors(database: Database, table: str, last_rowid: int) -> list[Anchor]:
    anchors, distance = [], 0
    while anchor := _read_anchor(database, table, last_rowid - distance):
        anchors.append(anchor)
        distance = max(last_rowid - anchor.rowid + 1, distance * ANCHOR_DISTANCE_FACTOR)
        if distance >= last_rowid:
            break
    return anchors


def get_last_rowid(database: Database, table: str) -> int:
    return database.execute(f"SELECT max(rowid) FROM {table}").fetchone()[0] or 0


def _read_anchor(database: Database, table: str, max_rowid: int) -> Anchor | None:
    statement = f"SELECT rowid, hex(id) FROM {table} WHERE rowid <= ? ORDER BY rowid DESC LIMIT 1"
    row = database.execute(statement, [max_rowid]).fetchone()
    return Anchor(row[0], compute_digest(row[1])) if row else None
