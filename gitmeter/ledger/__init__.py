"""The SQLite ledger. All ledger SQL is in this package."""
