"""The write path, from client sources to the ledger."""
