"""The rates of one model by date, time of day and prompt size."""

from collections.abc import Callable

from msgspec import Struct

from gitmeter.model.usage import Rate

BASE_TIER_THRESHOLD = -1


class Tier(Struct, frozen=True, gc=False):
    """The rate of calls whose prompt has more than `threshold_tokens`."""

    threshold_tokens: int
    rate: Rate | None  # None if the calls have no price


class DailyWindow(Struct, frozen=True, gc=False):
    """A part of each UTC day, such as the off-peak hours. It ends where the next one starts."""

    offset_ms: int  # from midnight
    tiers: list[Tier]  # ascending, from the base tier


class PricePeriod(Struct, frozen=True, gc=False):
    """The time from one price change, always at midnight UTC, to the next."""

    start_ms: int
    windows: list[DailyWindow]  # ascending, from offset 0


type Schedule = list[PricePeriod]  # ascending, from timestamp 0

UNPRICED_SCHEDULE: Schedule = [PricePeriod(0, [DailyWindow(0, [Tier(BASE_TIER_THRESHOLD, None)])])]


def get_daily_windows(schedule: Schedule, time_ms: int) -> list[DailyWindow]:
    """Return the windows of the UTC day that contains `time_ms`."""
    for period in reversed(schedule):
        if period.start_ms <= time_ms:
            break
    return period.windows


def map_rates(schedule: Schedule, transform: Callable[[Rate | None], Rate | None]) -> Schedule:
    """Return a copy of `schedule` with `transform` applied to the rate of every tier."""

    def map_window(window: DailyWindow) -> DailyWindow:
        tiers = [Tier(tier.threshold_tokens, transform(tier.rate)) for tier in window.tiers]
        return DailyWindow(window.offset_ms, tiers)

    return [
        PricePeriod(period.start_ms, list(map(map_window, period.windows))) for period in schedule
    ]
