"""The client processes that hooks have seen in a session."""

from gitmeter.ledger.connection import Ledger


def list_session_process_keys(ledger: Ledger, session_id: str) -> list[str]:
    query = "SELECT process_key FROM client_processes WHERE session_id = ?"
    return [process_key for (process_key,) in ledger.execute(query, (session_id,))]
