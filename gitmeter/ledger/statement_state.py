"""What statements need to remember: shared refs, clones' signing states and tombstones."""

from collections.abc import Iterable

from gitmeter.ledger.connection import Ledger


def add_shared_ref(ledger: Ledger, clone_id: str, ref: str) -> None:
    ledger.execute(
        "INSERT OR IGNORE INTO shared_refs (clone_id, ref) VALUES (?, ?)", (clone_id, ref)
    )


def list_shared_refs(ledger: Ledger, clone_id: str) -> list[str]:
    rows = ledger.execute("SELECT ref FROM shared_refs WHERE clone_id = ?", (clone_id,))
    return [ref for (ref,) in rows]


def get_clone_state(ledger: Ledger, clone_id: str) -> bytes | None:
    query = "SELECT encoded_state FROM clone_states WHERE clone_id = ?"
    row = ledger.execute(query, (clone_id,)).fetchone()
    return row[0] if row else None


def set_clone_state(ledger: Ledger, clone_id: str, encoded_state: bytes) -> None:
    statement = "INSERT OR REPLACE INTO clone_states (clone_id, encoded_state) VALUES (?, ?)"
    ledger.execute(statement, (clone_id, encoded_state))


def add_tombstone(ledger: Ledger, repository_hash: str, encoded_tombstone: bytes) -> None:
    statement = (
        "INSERT OR IGNORE INTO tombstones (repository_hash, encoded_tombstone) VALUES (?, ?)"
    )
    ledger.execute(statement, (repository_hash, encoded_tombstone))


def list_tombstones(ledger: Ledger, repository_hashes: Iterable[str]) -> list[bytes]:
    query = "SELECT encoded_tombstone FROM tombstones WHERE repository_hash = ?"
    return [
        encoded_tombstone
        for repository_hash in repository_hashes
        for (encoded_tombstone,) in ledger.execute(query, (repository_hash,))
    ]
