"""Splitting a segment into parts that each have one rate."""

from bisect import bisect_left, bisect_right
from operator import attrgetter

from gitmeter.core.timestamps import DAY_MS, floor_to_utc_day
from gitmeter.model.agents import AgentKind
from gitmeter.model.calls import Call
from gitmeter.model.segments import CallSegment, PricedSegment, partition_segment, split_segment
from gitmeter.model.usage import EMPTY_RATE, Rate, has_unknown_usage
from gitmeter.pricing.rates import can_price_counters
from gitmeter.pricing.schedule import Schedule, Tier, get_daily_windows

_get_offset_ms = attrgetter("offset_ms")
_get_threshold_tokens = attrgetter("threshold_tokens")


def apply_schedule(
    schedule: Schedule, segment: CallSegment, agent: AgentKind
) -> list[PricedSegment]:
    """Price `segment`, which lies within one UTC day. It is decoded only if its rates differ."""
    windows = get_daily_windows(schedule, segment.first_ms)
    if len(windows) == 1:
        return _apply_tiers(windows[0].tiers, segment, agent)
    midnight_ms = floor_to_utc_day(segment.first_ms)
    priced_segments = []
    for part in split_segment(segment, [midnight_ms + window.offset_ms for window in windows]):
        window_index = bisect_right(windows, part.first_ms % DAY_MS, key=_get_offset_ms) - 1
        priced_segments += _apply_tiers(windows[window_index].tiers, part, agent)
    return priced_segments


def _apply_tiers(tiers: list[Tier], segment: CallSegment, agent: AgentKind) -> list[PricedSegment]:
    if (
        len(tiers) == 1
        or segment.max_prompt_tokens <= tiers[1].threshold_tokens
        or not agent.is_itemized  # the size of a sum of calls says nothing of any one prompt
    ):
        return _apply_rate(tiers[0].rate, segment)
    parts_by_tier_index = partition_segment(
        segment, lambda call: bisect_left(tiers, call.prompt_tokens, key=_get_threshold_tokens) - 1
    )
    return [
        priced_segment
        for tier_index, part in parts_by_tier_index.items()
        for priced_segment in _apply_rate(tiers[tier_index].rate, part)
    ]


def _apply_rate(rate: Rate | None, segment: CallSegment) -> list[PricedSegment]:
    """A call that used a quantity without a price is unpriced, rather than priced in part."""
    if can_price_counters(rate, segment) if rate else not segment.incomplete_count:
        return [PricedSegment(segment, rate)]

    def select_rate(call: Call) -> Rate | None:
        if rate is None:
            return EMPTY_RATE if has_unknown_usage(call) else None
        return rate if can_price_counters(rate, call) else None

    parts_by_rate = partition_segment(segment, select_rate)
    return [PricedSegment(part, part_rate) for part_rate, part in parts_by_rate.items()]
