"""OpenCode: its files and their formats."""
