"""Which listing prices a model name, and which custom rates apply to it."""

import pytest

from gitmeter.ledger.connection import open_memory_ledger
from gitmeter.model.calls import Call, ConsentedContext
from gitmeter.model.segments import build_segment, compute_segment_totals
from gitmeter.pricing import list_prices
from gitmeter.pricing.resolver import RateResolver
from tests.support.costs import MILLION, append_million_token_call, get_reported_cost
from tests.support.transcripts import parse_timestamp

TIME_MS = parse_timestamp("2026-12-10T12:00:00Z")
DATED_HAIKU = "claude-haiku-4-5-20251001"
ONE_HOUR_WRITES = {"cache_write": MILLION, "cache_write_1h": MILLION}


def compute_cost(model, counters=None, *, time_ms=TIME_MS, ledger=None, **context_fields):
    """Return the dollar cost of one call, by default of a million output tokens, or None."""
    zero_counters = {"input": 0, "output": 0, "cache_read": 0, "cache_write": 0}
    call = Call(key=1, time_ms=time_ms, **(zero_counters | (counters or {"output": MILLION})))
    context = ConsentedContext(
        clone_id="", client="test", session_id="1", model=model, **context_fields
    )
    resolver = RateResolver(ledger or open_memory_ledger())
    (priced,) = resolver.price_segment(context, build_segment([call]))
    cost = compute_segment_totals(priced.segment, priced.rate, is_itemized=True).cost
    return None if cost is None else cost / 10**12


@pytest.fixture
def set_rate(sandbox):
    def set_global_rate(key, dollars):
        sandbox.run_git("config", "--global", f"meter-rate.{key}", dollars)

    return set_global_rate


@pytest.mark.parametrize(
    ("model", "time", "expected_cost"),
    [
        ("glm-4.6", "2026-12-10T12:00Z", 0.005),
        ("glm-5.1", "2026-12-10T12:00Z", 0.011),
        ("zai/glm-5.2", "2026-12-10T12:00Z", 0.011),
        ("codex-mini-latest", "2025-10-01T12:00Z", 0.015),
        ("anthropic/claude-4.6-sonnet-20260217", "2026-09-20T12:00Z", 0.024),
        ("deepseek/deepseek-v4-flash-vision-exp-20260821", "2026-09-20T12:00Z", 0.0009996),
    ],
)
def test_listed_name_is_priced_for_every_counter(model, time, expected_cost):
    counters = {"input": 1000, "output": 1000, "cache_read": 20_000}
    assert compute_cost(model, counters, time_ms=parse_timestamp(time)) == expected_cost


@pytest.mark.parametrize(
    ("model", "expected_cost"),
    [
        ("GLM-4.7", 2.2),
        ("glm-5.1-20260406", 4.4),
        ("glm-4-plus", 0.69),
        ("MiniMax-M2.5-highspeed", 2.4),
        ("kimi-k2.5", 3),
        ("gpt-4o-20240513", 15),
        ("deepseek/deepseek-v3.2", 0.3432),
    ],
)
def test_first_party_price_precedes_resellers(model, expected_cost):
    assert compute_cost(model) == expected_cost


@pytest.mark.parametrize(
    ("model", "expected_cost"),
    [
        ("moonshot/kimi-k2.5", 3),
        ("gemini/gemini-3.1-flash-lite", 1.5),
        ("vertex_ai/claude-sonnet-4-6", 15),
        ("publishers/anthropic/models/claude-sonnet-4-6", 15),
        ("azure/gpt-5.2", 14),
        ("openai/glm-4.6", 2.2),
        ("litellm_proxy/anthropic/claude-opus-4-8", 25),
        ("github_copilot/gpt-4.1", 8),
        ("bedrock/converse/us.anthropic.claude-sonnet-4-6", 16.5),
        ("us.amazon.nova-pro-v1:0", 3.2),
        ("openai.gpt-oss-120b-1:0", 0.6),
        ("openrouter/deepseek/deepseek-v3.2", 0.38),
        ("openrouter/anthropic/claude-opus-4-8", 25),
        ("deepseek/deepseek-v3.2-20251201", 0.38),
        ("z-ai/glm-5-turbo", 4),
        ("qwen/qwen3-coder-plus", 3.25),
        ("qwen/qwen3-coder:free", 0),
    ],
)
def test_prefix_selects_the_provider(model, expected_cost):
    assert compute_cost(model) == expected_cost


@pytest.mark.parametrize(
    ("model", "listed_model"),
    [
        ("claude-sonnet-4.5", "claude-sonnet-4-5"),
        ("claude-fable-5.1", "claude-fable-5-1"),
        ("claude-opus-4.6-1m", "claude-opus-4-6"),
        ("gpt-4.1", "gpt-4.1-2025-04-14"),
        ("gemini-2.5-pro-preview-06-05", "gemini-2.5-pro"),
        ("models/gemini-2.5-flash", "gemini-2.5-flash"),
        ("gemini-2.0-flash-001", "gemini-2.0-flash"),
        ("gemini-3.1-pro-preview-customtools", "gemini-3.1-pro-preview"),
    ],
)
def test_alternative_spelling_has_the_listed_price(model, listed_model):
    expected_cost = compute_cost(listed_model)
    assert expected_cost is not None
    assert compute_cost(model) == expected_cost


@pytest.mark.parametrize(
    "model",
    [
        "claude-opus-4-8-turbo",
        "claude-sonnet-4.55",
        "anthropic/claude-opus-4.80",
        "zai/glm-4.66",
        "deepseek-chat-v9",
        "deepseek-v4-flash-ultra",
        "gemini-2.5-pro-max",
        "gpt-5.5-preview",
        "ollama/gpt-oss-20b",
        "groq/claude-opus-4-8",
        "us-gov.anthropic.claude-sonnet-4-6",
        "cerebras/qwen-3-coder-480b",
        "",
        "/",
    ],
)
def test_similar_name_or_unknown_route_is_unpriced(model):
    assert compute_cost(model) is None


def test_reseller_at_list_price_inherits_missing_cache_prices():
    assert compute_cost("anthropic/claude-3.5-sonnet-20240620", {"cache_read": MILLION}) == 0.3
    assert compute_cost("anthropic/claude-4.8-opus-20260528", ONE_HOUR_WRITES) == 10


@pytest.mark.parametrize(
    ("model", "requested_model", "expected_cost"),
    [
        ("claude-sonnet-4-6", "us.anthropic.claude-sonnet-4-6", 16.5),
        (DATED_HAIKU, f"eu.anthropic.{DATED_HAIKU}-v1:0", 5.5),
        ("claude-opus-4-6", "us.anthropic.claude-opus-4-6-v1[1m]", 27.5),
        ("anthropic.claude-sonnet-4-6", "global.anthropic.claude-sonnet-4-6", 15),
        ("global.anthropic.claude-sonnet-4-6", "us.anthropic.claude-sonnet-4-6", 15),
        ("claude-sonnet-4-6", "us-gov.anthropic.claude-sonnet-4-6", None),
        (DATED_HAIKU, "us.anthropic.claude-sonnet-4-6", 5),
        ("claude-sonnet-4-6", "arn:aws:bedrock:us-east-1:1:application-inference-profile/a1", 15),
        ("claude-sonnet-4-6", "acme-gateway/claude-sonnet-4-6", 15),
    ],
)
def test_requested_name_supplies_the_route_of_the_same_model(model, requested_model, expected_cost):
    assert compute_cost(model, requested_model=requested_model) == expected_cost


def test_regional_bedrock_price_gets_no_second_surcharge():
    assert compute_cost("us.anthropic.claude-sonnet-4-6", inference_region="us") == 16.5


@pytest.mark.parametrize("model", ["gpt-5.5", "gpt-5.3-codex", "codex-mini-latest"])
def test_openai_search_has_a_price_for_every_model(model):
    assert compute_cost(model, {"searches": 100}) == 1


def test_search_without_a_price_leaves_the_call_unpriced():
    assert compute_cost("glm-4.6", {"output": MILLION, "searches": 1}) is None


@pytest.mark.parametrize(
    "model",
    [
        DATED_HAIKU,
        "claude-haiku-4-5[1m]",
        "claude-haiku-4-5@20251001",
        "claude-haiku-4.5",
        "anthropic/claude-4.5-haiku-20251001",
        f"us.anthropic.{DATED_HAIKU}-v1:0",
    ],
)
def test_custom_rate_applies_to_decorated_names(set_rate, model):
    set_rate("claude-haiku-4-5.output", 2)
    assert compute_cost(model) == 2


@pytest.mark.parametrize(
    "setting_model", ["claude-haiku-4", "claude-haiku-4-5-20990101", "openrouter/claude-haiku-4-5"]
)
def test_custom_rate_of_another_name_does_not_apply(set_rate, setting_model):
    set_rate(f"{setting_model}.output", 2)
    assert compute_cost(DATED_HAIKU) == 5


def test_most_specific_custom_rate_wins_for_each_counter(set_rate):
    set_rate("us.anthropic.claude-haiku-4-5.output", 4)
    set_rate(f"{DATED_HAIKU}.output", 3)
    set_rate("claude-haiku-4-5.output", 2)
    set_rate("claude-haiku-4-5.input", 10)
    counters = {"input": MILLION, "output": MILLION}
    assert compute_cost("claude-haiku-4-5", counters) == 12
    assert compute_cost(DATED_HAIKU, counters) == 13
    assert compute_cost(DATED_HAIKU, counters, requested_model=f"us.anthropic.{DATED_HAIKU}") == 14


def test_custom_rate_for_a_speed_precedes_a_more_specific_name(set_rate):
    set_rate("claude-haiku-4-5:fast.output", 30)
    set_rate(f"{DATED_HAIKU}.output", 3)
    assert compute_cost(DATED_HAIKU, speed="fast") == 30
    assert compute_cost(DATED_HAIKU) == 3


def test_custom_cache_write_keeps_the_one_hour_list_price(set_rate):
    set_rate("claude-opus-4-8.cache-write", 1)
    assert compute_cost("claude-opus-4-8", {"cache_write": MILLION}) == 1
    assert compute_cost("claude-opus-4-8", ONE_HOUR_WRITES) == 10


def test_custom_one_hour_rate_applies_only_to_one_hour_writes(set_rate):
    set_rate("claude-opus-4-8.cache-write-1h", 7)
    assert compute_cost("claude-opus-4-8", {"cache_write": MILLION}) == 6.25
    assert compute_cost("claude-opus-4-8", ONE_HOUR_WRITES) == 7


@pytest.mark.parametrize("model", ["house-model", "glm-4.6"])
def test_custom_cache_write_applies_where_no_one_hour_price_exists(set_rate, model):
    set_rate(f"{model}.cache-write", 3)
    assert compute_cost(model, ONE_HOUR_WRITES) == 3


@pytest.mark.parametrize(
    "environment",
    [
        {"GIT_CONFIG_PARAMETERS": "'meter-rate.claude-opus-4-8.output'='1'"},
        {
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": "meter-rate.claude-opus-4-8.output",
            "GIT_CONFIG_VALUE_0": "1",
        },
    ],
    ids=["git -c", "GIT_CONFIG_COUNT"],
)
def test_one_off_rate_applies_to_scan_but_is_not_stored(sandbox, repository, environment):
    append_million_token_call(sandbox, repository)
    sandbox.run_cli("ingest", env=environment)
    assert get_reported_cost(sandbox).cost_usd == 25
    scan = sandbox.run_json("scan", sandbox.get_transcript_path(), env=environment)
    assert scan["totals"]["cost_usd"] == 1


@pytest.mark.parametrize("model", ["baseten/bison-1", "perplexity/hydra-1-flash"])
def test_listed_name_that_starts_with_a_provider_is_priced(model):
    assert compute_cost(model, {"input": MILLION}) is not None


def test_cached_list_price_is_used_without_the_library(monkeypatch):
    ledger = open_memory_ledger()
    assert compute_cost("claude-opus-4-8", ledger=ledger) == 25
    monkeypatch.delattr(list_prices, "build_list_schedule")
    assert compute_cost("claude-opus-4-8", ledger=ledger) == 25
