"""The distinct rates at which calls are stored."""

from gitmeter.ledger.connection import Ledger
from gitmeter.model.usage import Rate

_COLUMNS = "input, output, cache_read, cache_write, cache_write_1h, search, is_custom"


def load_rates(ledger: Ledger) -> dict[int | None, Rate | None]:
    """Return the rates by id. The id None, of unpriced calls, maps to None."""
    rates: dict[int | None, Rate | None] = {None: None}
    for rate_id, *prices, is_custom in ledger.execute(f"SELECT rate_id, {_COLUMNS} FROM rates"):
        input, output, cache_read, cache_write, cache_write_1h, search = prices
        rates[rate_id] = Rate(
            input, output, cache_read, cache_write, cache_write_1h, search, bool(is_custom)
        )
    return rates


def ensure_rate_ids(ledger: Ledger, rates: set[Rate | None]) -> dict[Rate | None, int | None]:
    """Store those of `rates` that are new, and return the ids of all stored rates."""
    rate_ids = {rate: rate_id for rate_id, rate in load_rates(ledger).items()}
    for rate in rates.difference(rate_ids):
        assert rate is not None
        prices = rate.input, rate.output, rate.cache_read, rate.cache_write, rate.cache_write_1h
        rate_ids[rate] = ledger.execute(
            f"INSERT INTO rates ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)",
            (*prices, rate.search, rate.is_custom),
        ).lastrowid
    return rate_ids
