"""Signed statements of a user's totals, and team reports made from them."""
