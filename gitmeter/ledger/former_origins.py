"""The origins that clones have had."""

from typing import NamedTuple

from gitmeter.ledger.clones import (
    Clone,
)
from gitmeter.ledger.connection import Ledger, Transaction


class FormerOrigin(NamedTuple):
    clone_id: str
    origin_id: str
    changed_at_ms: int


def change_origin(ledger: Ledger, clone: Clone, origin_id: str, time_ms: int) -> None:
    """Store `origin_id`, and keep `clone.origin_id` as a former origin."""
    with Transaction(ledger):
        ledger.execute(
            """INSERT OR REPLACE INTO former_origins (clone_id, origin_id, changed_at_ms)
            VALUES (?, ?, ?)""",
            (clone.clone_id, clone.origin_id, time_ms),
        )
        statement = "UPDATE clones SET origin_id = ? WHERE clone_id = ?"
        ledger.execute(statement, (origin_id, clone.clone_id))


def list_former_origins(ledger: Ledger) -> list[FormerOrigin]:
    """Return the origin ids that clones have had, in the order in which they changed."""
    query = "SELECT clone_id, origin_id, changed_at_ms FROM former_origins ORDER BY changed_at_ms"
    return list(map(FormerOrigin._make, ledger.execute(query)))
