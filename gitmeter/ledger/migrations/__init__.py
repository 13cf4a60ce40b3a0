"""Creation of the ledger, and migration from earlier formats. Migrations are only appended."""
