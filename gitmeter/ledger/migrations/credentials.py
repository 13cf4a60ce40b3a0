"""Removing the credentials that earlier releases stored as part of an origin."""

from gitmeter.ledger.connection import Ledger
from gitmeter.model.repository_ids import remove_credentials


def remove_stored_credentials(ledger: Ledger) -> None:
    """Rewrite the repository ids of a ledger in format 1 or 2."""
    repository_ids = [row[0] for row in ledger.execute("SELECT DISTINCT repository FROM clones")]
    changes = [(new, old) for old in repository_ids if (new := remove_credentials(old)) != old]
    ledger.executemany("UPDATE clones SET repository = ? WHERE repository = ?", changes)
