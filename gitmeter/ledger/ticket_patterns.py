"""Each clone's `meter.ticketPattern`, which outlasts the clone."""

from gitmeter.ledger.connection import Ledger


def load_ticket_patterns(ledger: Ledger) -> dict[str, str]:
    """Return the pattern of each clone that has one, by clone id."""
    query = "SELECT clone_id, pattern FROM ticket_patterns WHERE pattern IS NOT NULL"
    return dict(ledger.execute(query))


def list_stored_branches(ledger: Ledger, clone_id: str) -> list[str]:
    """Return the branches that the clone has calls on, with one index search for each."""
    rows = ledger.execute(
        """WITH RECURSIVE names (name) AS (
            SELECT ''
            UNION ALL
            SELECT (SELECT min(branch) FROM segments WHERE clone_id = ? AND branch > name)
            FROM names WHERE name IS NOT NULL
        ) SELECT name FROM names WHERE name > ''""",
        (clone_id,),
    )
    return [name for (name,) in rows]
