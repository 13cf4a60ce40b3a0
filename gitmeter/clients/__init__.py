"""Everything that is specific to a client: its files, their formats and its hooks."""
