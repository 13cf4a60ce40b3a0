"""Queries for messages and their parts."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct, json

from gitmeter.clients.opencode.database import Database
from gitmeter.clients.opencode.schema import Message, Part, decode_message, decode_part
from gitmeter.clients.opencode.sessions import Session, SessionIndex

MAX_TIME_MS = 250_000_000_000_000  # in the year 9892; no calendar has much later dates
_TYPE_PREFIX = '{"type":"'


class RowSelection(NamedTuple):
    """Rows of one of `Database.message_tables`, which `condition` calls `m`."""

    table: str
    rowids: range | list[int]

    @property
    def condition(self) -> str:
        if isinstance(self.rowids, range):
            return f"m.rowid > {self.rowids.start - 1} AND m.rowid <= {self.rowids.stop - 1}"
        return f"m.rowid IN (SELECT value FROM json_each('{json.encode(self.rowids).decode()}'))"


class MessageRow(Struct, gc=False):
    rowid: int
    hex_id: str  # in upper case
    session: Session
    time_ms: int
    role: str | None
    message: Message

    @property
    def is_copy(self) -> bool:
        return self.time_ms < self.session.start_ms


def select_rowid_range(table: str, after_rowid: int, last_rowid: int) -> RowSelection:
    return RowSelection(table, range(after_rowid + 1, last_rowid + 1))


def read_messages(
    database: Database, sessions: SessionIndex, selection: RowSelection
) -> Iterator[MessageRow | None]:
    """Yield the selected messages in order, and None for each malformed one."""
    role_column = "NULL" if selection.table == "message" else "CAST(type AS TEXT)"
    statement = f"""SELECT rowid, hex(id), CAST(session_id AS BLOB),
        CAST(time_created AS INTEGER), {role_column}, CAST(data AS BLOB)
        FROM {selection.table} AS m WHERE {selection.condition} ORDER BY rowid"""
    for rowid, hex_id, session_id, time_ms, role, data in database.execute(statement):
        message, session = decode_message(data), sessions[session_id]
        if message and session and time_ms and 0 < time_ms < MAX_TIME_MS:
            yield MessageRow(rowid, hex_id, session, time_ms, role or message.role, message)
        else:
            yield None


def build_parts_query(columns: str, selection: RowSelection, part_type: str) -> str:
    """Return a query for `columns` of each selected `m` and `part` that may be of `part_type`.

    In most parts the type comes first, where a comparison excludes it without a search.
    """
    return f"""SELECT {columns} FROM message AS m CROSS JOIN part ON part.message_id = m.id
        WHERE {selection.condition} AND CASE
            WHEN part.data < '{_TYPE_PREFIX}' THEN instr(part.data, '"{part_type}"')
            ELSE part.data >= '{_TYPE_PREFIX}{part_type}' END"""


def read_parts(
    database: Database, selection: RowSelection, part_type: str
) -> Iterator[tuple[int, Part]]:
    """Yield each part of `part_type` in the `part` table, after the rowid of its message."""
    if selection.table != "message":
        return
    query = build_parts_query("m.rowid, CAST(part.data AS BLOB)", selection, part_type)
    for rowid, data in database.execute(query):
        if (part := decode_part(data)) and part.type == part_type:
            yield rowid, part
