"""List prices, as `scan` applies them."""

from datetime import datetime

import genai_prices
import pytest

from tests.support.datasets import scan_content
from tests.support.transcripts import (
    SESSION_1,
    build_assistant_record,
    encode_line,
    format_timestamp,
    parse_timestamp,
)

JUNE_MS = parse_timestamp("2026-06-10T12:00:00Z")
MILLION = 1_000_000


def encode_call(model, usage, time_ms=JUNE_MS):
    usage = {"input_tokens": 0} | usage
    return encode_line(build_assistant_record("/x", time_ms, 0, model=model, usage=usage))


def scan_cost(sandbox, model, *usages, time_ms=JUNE_MS):
    """Return the cost in dollars of one call for each of `usages`, or None if all are unpriced."""
    totals = scan_content(sandbox, "".join(encode_call(model, usage, time_ms) for usage in usages))
    assert totals["unpriced"] == (len(usages) if totals["cost_usd"] is None else 0)
    return totals["cost_usd"]


@pytest.mark.parametrize(
    ("model", "expected_cost"),
    [
        ("claude-opus-4-8", 25),
        ("claude-opus-4-8[1m]", 25),
        ("claude-haiku-4-5-20251001", 5),
        ("claude-sonnet-4-20250514", 15),
        ("claude-3-5-sonnet-20241022", 15),
        ("anthropic/claude-sonnet-4.5", 15),
        ("claude-sonnet-4-5@20250929", 15),
        ("claude-opus-4-1@20250805", 75),
        ("global.anthropic.claude-sonnet-4-6", 15),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", 16.5),
        ("arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-opus-4-6-v1", 27.5),
        ("gpt-5.5", 30),
        ("gpt-5.1-codex-max", 10),
    ],
)
def test_known_model_name_has_its_list_price(sandbox, model, expected_cost):
    assert scan_cost(sandbox, model, {"output_tokens": MILLION}) == expected_cost


@pytest.mark.parametrize(
    "model",
    [
        "claude-opus-4-10",
        "claude-opus-4-8-turbo",
        "claude-opus-4-9@20270101",
        "us.anthropic.claude-opus-4-80",
        "my-claude-sonnet-4-6",
        "gpt-5.55",
        None,
    ],
)
def test_model_name_that_only_resembles_a_known_one_is_unpriced(sandbox, model):
    assert scan_cost(sandbox, model, {"output_tokens": MILLION}) is None


def test_long_context_tier_is_chosen_per_call_and_applies_to_the_whole_call(sandbox):
    at_threshold = {"input_tokens": 100_000, "cache_read_input_tokens": 100_000}
    above_threshold = at_threshold | {"cache_creation_input_tokens": 1, "output_tokens": MILLION}
    assert scan_cost(sandbox, "claude-sonnet-4-5", at_threshold, at_threshold) == 0.66
    assert scan_cost(sandbox, "claude-sonnet-4-5", at_threshold, above_threshold) == 23.4900075


def test_overhead_is_priced_at_the_base_tier(sandbox):
    model = "claude-sonnet-4-5"
    request = {"type": "api-request", "timestamp": format_timestamp(JUNE_MS)}
    usage = {model: {"inputTokens": MILLION + 1}}
    cost_state = {"type": "cost-state", "startTime": JUNE_MS, "modelUsage": usage}
    totals = scan_content(
        sandbox,
        encode_line(request | {"sessionId": SESSION_1})
        + encode_call(model, {"input_tokens": 1})
        + encode_line(cost_state | {"sessionId": SESSION_1}),
    )
    assert (totals["cost_usd"], totals["unpriced"]) == (3.000003, 0)


def test_cache_writes_without_a_lifetime_have_the_five_minute_price(sandbox):
    assert scan_cost(sandbox, "claude-opus-4-8", {"cache_creation_input_tokens": MILLION}) == 6.25


def test_fast_call_without_a_fast_rate_is_unpriced(sandbox):
    usage = {"output_tokens": MILLION, "speed": "fast"}
    assert scan_cost(sandbox, "claude-haiku-4-5", usage) is None


def test_us_only_inference_raises_the_price_of_tokens_but_not_of_searches(sandbox):
    usage = {
        "output_tokens": MILLION,
        "inference_geo": "us",
        "server_tool_use": {"web_search_requests": 100},
    }
    assert scan_cost(sandbox, "claude-opus-4-8", usage) == 28.5


@pytest.mark.parametrize(
    "model", ["claude-opus-4-6", "claude-haiku-5-5", "gpt-5.5", "deepseek-chat"]
)
def test_dated_tiered_and_off_peak_prices_match_genai_prices(sandbox, model):
    for timestamp in ("2026-02-10T01:00Z", "2026-12-01T12:00Z", "2026-12-01T20:00Z"):
        for input_count in (1000, 300_000):
            expected = genai_prices.calc_price(
                genai_prices.Usage(
                    input_tokens=input_count + 70, cache_read_tokens=70, output_tokens=9
                ),
                model,
                genai_request_timestamp=datetime.fromisoformat(timestamp),
            )
            usage = {"input_tokens": input_count, "cache_read_input_tokens": 70, "output_tokens": 9}
            cost = scan_cost(sandbox, model, usage, time_ms=parse_timestamp(timestamp))
            assert cost == float(expected.total_price)
