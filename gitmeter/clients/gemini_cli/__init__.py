"""Gemini CLI: its files and their formats."""
