"""Signed consent intervals, and the filter that decides which calls are stored."""
