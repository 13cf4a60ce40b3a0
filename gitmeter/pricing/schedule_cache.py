"""List schedules, cached in the ledger: importing genai-prices takes longer than a report."""

import os
from functools import cached_property
from importlib.util import find_spec

import msgspec

from gitmeter import __version__
from gitmeter.core.hashing import compute_digest
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.price_cache import get_cached_schedule, set_cached_schedule
from gitmeter.pricing.schedule import Schedule


class ListScheduleCache:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    @cached_property
    def price_version(self) -> str:
        """A string that changes when gitmeter or genai-prices is upgraded."""
        return f"{__version__} {_compute_package_fingerprint('genai_prices')}"

    def load_schedule(self, model_name: str, speed: str | None) -> Schedule:
        """Return the list rates of `model_name`. A cache miss writes to the ledger."""
        cache_key = ascii((model_name, speed))
        if encoded_schedule := get_cached_schedule(self._ledger, cache_key, self.price_version):
            try:
                cached_schedule: Schedule = msgspec.json.decode(encoded_schedule, type=Schedule)
            except msgspec.DecodeError:
                pass  # the entry is replaced below
            else:
                return cached_schedule
        from gitmeter.pricing import list_prices

        schedule = list_prices.build_list_schedule(model_name, speed)
        encoded_schedule = msgspec.json.encode(schedule)
        set_cached_schedule(self._ledger, cache_key, self.price_version, encoded_schedule)
        return schedule


def _compute_package_fingerprint(package_name: str) -> int:
    """Digest the size and modification time of each module of a package, without importing it.

    Reading the version with importlib.metadata would add a fifth to the run time of a report.
    """
    spec = find_spec(package_name)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named {package_name!r}", name=package_name)
    with os.scandir(os.path.dirname(spec.origin)) as entries:
        descriptions = [
            f"{entry.name} {entry.stat().st_size} {entry.stat().st_mtime_ns}"
            for entry in entries
            if entry.name.endswith(".py")
        ]
    return compute_digest("\n".join(sorted(descriptions)))
