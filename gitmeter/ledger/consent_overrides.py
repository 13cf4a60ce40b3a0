"""The consent of calls that a clock error has dated after an `on` or `off` that they preceded."""

from gitmeter.ledger.connection import Ledger


def add_consent_overrides(ledger: Ledger, location_id: str, overrides: dict[int, bool]) -> None:
    """Store whether consent is granted for each call key. A stored decision never changes."""
    ledger.executemany(
        """INSERT OR IGNORE INTO consent_overrides (location_id, call_key, is_granted)
        VALUES (?, ?, ?)""",
        [(location_id, key, is_granted) for key, is_granted in overrides.items()],
    )


def load_consent_overrides(ledger: Ledger, location_id: str) -> dict[int, bool]:
    query = "SELECT call_key, is_granted FROM consent_overrides WHERE location_id = ?"
    return {key: bool(is_granted) for key, is_granted in ledger.execute(query, (location_id,))}
