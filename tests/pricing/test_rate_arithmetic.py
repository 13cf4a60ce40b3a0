"""Rates, custom settings and schedules, without the price library or a repository."""

from decimal import Decimal

import pytest
from msgspec.structs import replace

from gitmeter.core.timestamps import DAY_MS
from gitmeter.model.agents import AgentKind
from gitmeter.model.calls import Call
from gitmeter.model.segments import build_segment
from gitmeter.model.usage import EMPTY_RATE, Rate, TokenCounts
from gitmeter.pricing.custom_rates import (
    InvalidRateError,
    RateSetting,
    find_custom_rate,
    parse_price,
)
from gitmeter.pricing.model_names import (
    ModelName,
    has_additional_route,
    is_generalization,
    parse_model_name,
)
from gitmeter.pricing.rates import apply_us_only_surcharge, can_price_counters, override_rate
from gitmeter.pricing.schedule import DailyWindow, PricePeriod, Tier, get_daily_windows, map_rates
from gitmeter.pricing.segment_pricing import apply_schedule

RATE = Rate(100, 200, 300, 400, 505, 600)
OTHER_RATE = Rate(1, 2, 3, 4, 5, 6)
COUNTS_BY_PRICE = {
    "input": TokenCounts(input=1),
    "output": TokenCounts(output=1),
    "cache_read": TokenCounts(cache_read=1),
    "cache_write": TokenCounts(cache_write=1),
    "cache_write_1h": TokenCounts(cache_write=1, cache_write_1h=1),
    "search": TokenCounts(searches=1),
}


def find_output_price(prices_by_model, model_names, speed=None):
    settings = {f"meter-rate.{model}.output": str(n) for model, n in prices_by_model.items()}
    return find_custom_rate(settings, model_names, speed).output / 10**6


def get_rates_by_key(windows, calls, agent=AgentKind.MAIN):
    priced_segments = apply_schedule([PricePeriod(0, windows)], build_segment(calls), agent)
    return {key: priced.rate for priced in priced_segments for key in priced.segment.keys}


def test_surcharge_applies_to_each_token_price_and_is_rounded_down():
    assert apply_us_only_surcharge(RATE) == Rate(110, 220, 330, 440, 555, 600)
    assert apply_us_only_surcharge(EMPTY_RATE) == EMPTY_RATE


def test_override_takes_only_missing_prices_from_the_rate():
    assert override_rate(RATE, OTHER_RATE) == OTHER_RATE
    assert override_rate(RATE, replace(EMPTY_RATE, is_custom=True)) == replace(RATE, is_custom=True)


@pytest.mark.parametrize("missing_price", COUNTS_BY_PRICE)
def test_missing_price_affects_only_its_own_counter(missing_price):
    rate = replace(RATE, **{missing_price: None})
    unpriced = [name for name, c in COUNTS_BY_PRICE.items() if not can_price_counters(rate, c)]
    assert unpriced == [missing_price]


def test_each_counter_has_its_setting():
    counters = ["input", "output", "cache-read", "cache-write", "cache-write-1h", "web-search"]
    settings = {f"meter-rate.a.b.{name}": str(n) for n, name in enumerate(counters, start=1)}
    expected_rate = Rate(*(n * 10**6 for n in range(1, 6)), 6 * 10**9, is_custom=True)
    assert find_custom_rate(settings | {"a.b.input": "9"}, ["a.b"], None) == expected_rate


@pytest.mark.parametrize("value", ["0", "0.000001", "1000000"])
def test_price_at_a_limit_is_valid(value):
    assert parse_price(RateSetting("house", "input", value)) == Decimal(value)


@pytest.mark.parametrize(
    ("setting", "expected_message"),
    [
        (RateSetting("house", "input", "0.0000001"), r'meter-rate\.house\.input: .* "0\.0000001"'),
        (RateSetting("house", "input", "1000000.5"), "from 0 to 1000000"),
        (RateSetting("", "inptu", "1"), r"meter-rate\.inptu: .* one of input, output"),
    ],
)
def test_invalid_setting_is_named(setting, expected_message):
    with pytest.raises(InvalidRateError, match=expected_message):
        parse_price(setting)


def test_exact_spelling_wins_between_equally_specific_settings():
    assert find_output_price({"gpt-4.1": 1, "gpt-4-1": 2}, ["gpt-4.1"]) == 1


def test_route_is_more_specific_than_a_date_and_another_model_does_not_apply():
    prices = {"a/m": 1, "m-20250101": 2, "m": 3, "other/route/n": 4}
    assert find_output_price(prices, ["a/m-20250101"]) == 1
    assert find_output_price(prices, ["m-20250101"]) == 2


def test_speed_without_a_setting_of_its_own_has_the_standard_one():
    assert find_output_price({"house": 1, "house:slow": 2}, ["house"], "fast") == 1


def test_model_name_is_split_into_its_parts():
    assert parse_model_name("US.anthropic.claude-4.5-haiku-2025-10-01-v1:0[1m]") == ModelName(
        route="us.anthropic.",
        bedrock_region="us",
        bedrock_vendor="anthropic",
        versioned_name="claude-4.5-haiku-2025-10-01-v1:0",
        stem="claude-4.5-haiku",
        canonical_name="claude-haiku-4-5",
        decorations=frozenset({"20251001", "v1:0", "[1m]"}),
    )


@pytest.mark.parametrize(
    ("name", "expected_stem"), [("house-v2@20250101", "house"), ("house-v2", "house-v2")]
)
def test_plain_version_is_a_revision_only_on_vertex(name, expected_stem):
    assert parse_model_name(name).stem == expected_stem


@pytest.mark.parametrize(
    ("requested", "reported", "expected"),
    [("a@latest", "a", True), ("a@latest", "a@latest", False), ("a", "a", False)],
)
def test_vertex_name_adds_a_route(requested, reported, expected):
    assert has_additional_route(parse_model_name(requested), parse_model_name(reported)) is expected


@pytest.mark.parametrize(
    ("general", "specific", "expected"),
    [("ai/a", "openai/a", False), ("ai/a", "open/ai/a", True), ("meta.a", "us.meta.a", True)],
)
def test_route_is_compared_by_whole_segments(general, specific, expected):
    assert is_generalization(parse_model_name(general), parse_model_name(specific)) is expected


def test_price_period_includes_its_start():
    schedule = [PricePeriod(0, ["old"]), PricePeriod(DAY_MS, ["new"])]
    assert get_daily_windows(schedule, DAY_MS - 1) == ["old"]
    assert get_daily_windows(schedule, DAY_MS) == ["new"]


def test_daily_window_includes_its_start():
    windows = [DailyWindow(0, [Tier(-1, RATE)]), DailyWindow(1000, [Tier(-1, OTHER_RATE)])]
    calls = [Call(offset, DAY_MS + offset, 1, 1, 0, 0) for offset in (999, 1000)]
    assert get_rates_by_key(windows, calls) == {999: RATE, 1000: OTHER_RATE}


@pytest.mark.parametrize("window_count", [1, 2])
def test_tier_starts_above_its_threshold_and_not_for_overhead(window_count):
    tiers = [Tier(-1, RATE), Tier(10, OTHER_RATE)]
    windows = [DailyWindow(index * 1000, tiers) for index in range(window_count)]
    calls = [Call(size, 0, size, 1, 0, 0) for size in (10, 11)]
    assert get_rates_by_key(windows, calls) == {10: RATE, 11: OTHER_RATE}
    assert get_rates_by_key(windows, calls, AgentKind.OVERHEAD) == {10: RATE, 11: RATE}


def test_only_the_call_that_uses_a_quantity_without_a_price_is_unpriced():
    rate = replace(RATE, search=None)
    calls = [Call(1, 0, 1, 1, 0, 0), Call(2, 0, 1, 1, 0, 0, searches=1)]
    assert get_rates_by_key([DailyWindow(0, [Tier(-1, rate)])], calls) == {1: rate, 2: None}


def test_call_without_known_usage_is_not_unpriced():
    calls = [Call(1, 0, 1, 1, 0, 0), Call(2, 0, None, None, None, None)]
    assert get_rates_by_key([DailyWindow(0, [Tier(-1, None)])], calls) == {1: None, 2: EMPTY_RATE}


def test_mapped_schedule_keeps_its_times_and_thresholds():
    def build_schedule(rate):
        return [PricePeriod(DAY_MS, [DailyWindow(1000, [Tier(10, rate)])])]

    assert map_rates(build_schedule(RATE), {RATE: OTHER_RATE}.get) == build_schedule(OTHER_RATE)
