"""Data rendered as text, JSON, CSV, Markdown and HTML."""
