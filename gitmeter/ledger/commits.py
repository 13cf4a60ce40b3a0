"""The commits, branch starts and rewrites that are copied from reflogs."""

from itertools import starmap
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import asdict

from gitmeter.core.errors import CorruptLedgerError
from gitmeter.ledger.connection import Ledger
from gitmeter.model.commits import BranchStart, Commit, CommitHistory, Rewrite
from gitmeter.model.segment_slices import decode_call_times


class ReflogCheckpoint(NamedTuple):
    fingerprint: int
    read_at_ms: int


class SessionSegment(Struct, gc=False):
    """Where and when a stored segment's calls were made."""

    segment_id: int
    session_id: str
    branch: str | None
    worktree_id: str | None
    first_ms: int
    last_ms: int


def load_commit_history(ledger: Ledger, clone_id: str) -> CommitHistory:
    def load_events[T: Struct](table: str, event_type: type[T]) -> list[T]:
        columns = ", ".join(event_type.__struct_fields__)
        statement = f"SELECT {columns} FROM {table} WHERE clone_id = ? ORDER BY time_ms, rowid"
        return list(starmap(event_type, ledger.execute(statement, (clone_id,))))

    return CommitHistory(
        load_events("commits", Commit),
        load_events("branch_starts", BranchStart),
        load_events("commit_rewrites", Rewrite),
    )


def append_commit_history(ledger: Ledger, clone_id: str, history: CommitHistory) -> None:
    def insert_events[T: Struct](table: str, event_type: type[T], events: list[T]) -> None:
        columns = ("clone_id", *event_type.__struct_fields__)
        ledger.executemany(
            f"INSERT INTO {table} ({', '.join(columns)}) VALUES (:{', :'.join(columns)})",
            [asdict(event) | {"clone_id": clone_id} for event in events],
        )

    insert_events("commits", Commit, history.commits)
    insert_events("branch_starts", BranchStart, history.branch_starts)
    insert_events("commit_rewrites", Rewrite, history.rewrites)


def get_reflog_checkpoint(ledger: Ledger, location_id: str) -> ReflogCheckpoint | None:
    statement = "SELECT fingerprint, read_at_ms FROM reflog_checkpoints WHERE location_id = ?"
    row = ledger.execute(statement, (location_id,)).fetchone()
    return ReflogCheckpoint(*row) if row else None


def save_reflog_checkpoint(ledger: Ledger, location_id: str, checkpoint: ReflogCheckpoint) -> None:
    ledger.execute(
        """INSERT OR REPLACE INTO reflog_checkpoints (location_id, fingerprint, read_at_ms)
        VALUES (?, ?, ?)""",
        (location_id, checkpoint.fingerprint, checkpoint.read_at_ms),
    )


def list_multi_branch_segments(
    ledger: Ledger, clone_id: str, other_session_id: str | None
) -> list[SessionSegment]:
    """Return the clone's segments of sessions with several branches, and of `other_session_id`."""
    rows = ledger.execute(
        """SELECT segment_id, session_id, branch, worktree_id, first_ms, last_ms FROM segments
        WHERE +clone_id = :clone_id AND session_id IN (
            SELECT session_id FROM segments WHERE +clone_id = :clone_id
            GROUP BY session_id HAVING min(ifnull(branch, '')) < max(branch)
            UNION ALL SELECT :session_id
        )""",
        {"clone_id": clone_id, "session_id": other_session_id},
    )
    return list(starmap(SessionSegment, rows))


def load_call_times(ledger: Ledger, segment_id: int) -> list[int]:
    statement = "SELECT encoded_calls FROM segment_calls WHERE segment_id = ?"
    row = ledger.execute(statement, (segment_id,)).fetchone()
    if row is None:
        raise CorruptLedgerError
    return decode_call_times(row[0])
