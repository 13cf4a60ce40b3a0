"""Timings of gitmeter's commands and hooks on generated inputs. Run by scripts/bench."""
