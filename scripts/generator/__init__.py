"""The files that are derived from the code. Run by scripts/generate."""
