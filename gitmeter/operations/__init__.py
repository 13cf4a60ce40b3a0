"""Use cases for the CLI and the hooks. They return data and print nothing."""
