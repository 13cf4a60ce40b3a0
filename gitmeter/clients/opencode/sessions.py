"""The sessions in a database. A sub-agent is a session with a parent."""

import re
from typing import NamedTuple

from gitmeter.clients.opencode.database import Database, read_snapshot

MAX_NESTING_DEPTH = 100
# A fork has no parent, and only its title shows what it was made from.
_SUBAGENT_FORK_TITLE_PATTERN = re.compile(r"\(@\S+ subagent\) \(fork #\d+\)$")


class Session(NamedTuple):
    id: str
    root_id: str
    parent_id: str | None
    directory: str
    start_ms: int  # older messages were copied by a fork
    is_fork_of_subagent: bool


class SessionIndex(dict[bytes | None, Session | None]):
    """Loads each session when its encoded id is first looked up."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def __missing__(self, encoded_id: bytes | None) -> Session | None:
        session = self[encoded_id] = self._load_session(_decode_text(encoded_id), depth=0)
        return session

    def _load_session(self, session_id: str, depth: int) -> Session | None:
        statement = """SELECT CAST(parent_id AS BLOB), CAST(directory AS BLOB), CAST(title AS BLOB),
            CAST(time_created AS INTEGER) FROM session WHERE id = ?"""
        if (row := self._database.execute(statement, [session_id]).fetchone()) is None:
            return None
        parent_id, directory, title = map(_decode_text, row[:3])
        root_id = parent_id or session_id
        has_parent = parent_id and depth < MAX_NESTING_DEPTH
        if has_parent and (parent := self._load_session(parent_id, depth + 1)):
            root_id = parent.root_id
        is_fork_of_subagent = bool(_SUBAGENT_FORK_TITLE_PATTERN.search(title[-200:]))
        return Session(
            session_id, root_id, parent_id or None, directory, row[3] or 0, is_fork_of_subagent
        )


def _decode_text(value: bytes | None) -> str:
    return (value or b"").decode(errors="replace")


def find_session_ids(path: str, prefix: str) -> list[str]:
    """Return the top-level sessions in the database at `path` whose id starts with `prefix`."""
    statement = """SELECT CAST(id AS BLOB) FROM session
        WHERE instr(CAST(id AS BLOB), ?) = 1 AND parent_id IS NULL"""
    parameters = [prefix.encode(errors="replace")]
    rows = read_snapshot(path, lambda database: database.execute(statement, parameters).fetchall())
    return [_decode_text(session_id) for (session_id,) in rows]


def list_session_rowids(database: Database, table: str, session_id: str) -> list[int]:
    """Return the messages in `table` of `session_id` and of its sub-agents, in order."""
    session_ids, seen_ids, rowids = [session_id], {session_id}, []
    for current_id in session_ids:
        rows = database.execute(f"SELECT rowid FROM {table} WHERE session_id = ?", [current_id])
        rowids += [rowid for (rowid,) in rows]
        rows = database.execute("SELECT id FROM session WHERE parent_id = ?", [current_id])
        child_ids = {child_id for (child_id,) in rows} - seen_ids
        seen_ids |= child_ids
        session_ids += child_ids
    return sorted(rowids)
