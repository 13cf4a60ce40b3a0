"""Copilot CLI: its files and their formats."""
