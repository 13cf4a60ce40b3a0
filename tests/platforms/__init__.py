"""Tests that run on Linux, macOS and Windows. They need no POSIX shell, terminal or signal."""
