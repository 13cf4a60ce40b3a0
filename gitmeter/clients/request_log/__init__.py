"""Logs of API traffic, from a proxy or claude-trace. Only `scan` and `show` read them."""
