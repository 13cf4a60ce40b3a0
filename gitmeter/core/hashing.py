"""The 64-bit digest that identifies calls, paths and sessions in the ledger."""

from xxhash import xxh3_64_intdigest


def compute_digest(text: str) -> int:
    """Return a digest in the range of SQLite's integers. Ledgers store it: it must not change."""
    return xxh3_64_intdigest(text.encode("utf-8", "surrogatepass")) - 2**63
