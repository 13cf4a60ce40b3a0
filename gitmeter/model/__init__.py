"""Named data types and pure functions on them."""
