"""The rules of lookup and of list schedules, on a catalog that no library release changes."""

from datetime import date, time, timedelta, timezone
from decimal import Decimal
from time import tzset
from types import SimpleNamespace

import pytest
from genai_prices import types

from gitmeter.core.timestamps import DAY_MS
from gitmeter.model.usage import Rate
from gitmeter.pricing import catalog
from gitmeter.pricing.list_prices import build_list_schedule
from gitmeter.pricing.model_names import parse_model_name
from gitmeter.pricing.schedule import Tier

HOUR_MS = 3_600_000
SECOND_DAY = types.StartDateConstraint(date(1970, 1, 2))
PRICE_NAMES = [
    f"{name}_mtok" for name in "input output cache_read cache_write cache_write_1h".split()
]
MODEL_IDS_BY_PROVIDER = {
    "anthropic": ["shared", "claude", "claude-opus-4-5"],
    "openai": ["gpt", "snapshot-2025-01-02", "dotted-1.5"],
    "x-ai": ["grok", "grok-mini"],
    "google": ["shared", "gemini"],
    "aws": [
        *("global.anthropic.shared", "regional.anthropic.shared", "meta.llama"),
        *("regional.anthropic.claude-v1:0", "regional.anthropic.claude-v2:0"),
    ],
    "groq": ["resold", "groq/own", "author/dated-20250101", "shared"],
    "azure": [],
    "huggingface_together": ["author/open"],
    "openrouter": [
        *("resold", "x-ai/grok", "x-ai/only", "groq/routed", "author/dated"),
        *("openai/gpt", "openai/gpt-20250101", "openai/only"),
    ],
}


def build_prices(*dollars, **prices):
    """Return prices for the first of PRICE_NAMES, at a picodollar per token for each unit."""
    token_prices = {n: Decimal(d) / 10**6 for n, d in zip(PRICE_NAMES, dollars, strict=False)}
    return types.ModelPrice(**(token_prices | prices))


def build_model(model_id, prices=None, match=None, **fields):
    match = match or types.ClauseEquals(model_id)
    return types.ModelInfo(model_id, match, prices=prices or types.ModelPrice(), **fields)


def clear_catalog_caches():
    catalog._get_providers_by_id.cache_clear()
    catalog._list_reseller_ids.cache_clear()
    catalog._build_provider_index.cache_clear()


@pytest.fixture
def install_catalog(monkeypatch):
    def install_providers(**models_by_provider):
        providers = [types.Provider(n, n, "", models=m) for n, m in models_by_provider.items()]
        monkeypatch.setattr(catalog, "get_snapshot", lambda: SimpleNamespace(providers=providers))
        clear_catalog_caches()

    yield install_providers
    clear_catalog_caches()


def find_listed_name(name):
    listing = catalog.find_route_listing(parse_model_name(name))
    return listing and f"{listing.provider.id} {listing.model.id}"


def build_tiers(name, speed=None):
    ((window,),) = (period.windows for period in build_list_schedule(name, speed))
    return window.tiers


@pytest.mark.parametrize(
    ("name", "expected_listing"),
    [
        ("shared", "anthropic shared"),
        ("shared@20250101", "google shared"),
        ("claude@20250101", "anthropic claude"),
        ("publishers/anthropic/models/shared", "google shared"),
        ("snapshot-20250102", "openai snapshot-2025-01-02"),
        ("dotted-1.5-latest", "openai dotted-1.5"),
        ("claude-4.5-opus", "anthropic claude-opus-4-5"),
        ("resold", "openrouter resold"),
        ("resold-latest", "openrouter resold"),
        ("author/dated-20250101", "groq author/dated-20250101"),
        ("author/dated-20250202", "openrouter author/dated"),
        ("huggingface/together/author/open", "huggingface_together author/open"),
        ("x-ai/grok", "openrouter x-ai/grok"),
        ("x-ai/grok-mini", "x-ai grok-mini"),
        ("x-ai/only-latest", "openrouter x-ai/only"),
        ("litellm/xai/grok", "x-ai grok"),
        ("xai/grok", "x-ai grok"),
        ("openai/gpt", "openai gpt"),
        ("openai/gpt-20250101", "openrouter openai/gpt-20250101"),
        ("openai/gpt-latest", "openai gpt"),
        ("openai/only-latest", "openrouter openai/only"),
        ("groq/shared", "groq shared"),
        ("groq/own", "groq groq/own"),
        ("groq/routed", "openrouter groq/routed"),
        ("groq/gpt", None),
        ("azure/gpt", "openai gpt"),
        ("azure/author/gpt", None),
        ("openrouter/proxy/author/gpt", "openai gpt"),
        ("global.anthropic.shared", "aws global.anthropic.shared"),
        ("eu.anthropic.shared", "aws regional.anthropic.shared"),
        ("eu.anthropic.claude-v2:0", "aws regional.anthropic.claude-v2:0"),
        ("eu.anthropic.claude", "aws regional.anthropic.claude-v1:0"),
        ("global.anthropic.claude", "anthropic claude"),
        ("us.meta.llama", "aws meta.llama"),
        ("us.anthropic.claude-opus-4-5", None),
    ],
)
def test_name_selects_its_listing(install_catalog, name, expected_listing):
    install_catalog(**{p: list(map(build_model, ids)) for p, ids in MODEL_IDS_BY_PROVIDER.items()})
    assert find_listed_name(name) == expected_listing


@pytest.mark.parametrize(
    ("name", "expected_listing"),
    [
        ("alias", "aws model"),
        ("alias-preview-001", "aws model"),
        ("alias-pro", None),
        ("pattern-1", "aws model"),
        ("pattern-1-pro", None),
        ("both", "aws model"),
        ("us.meta.other", "aws model"),
        ("model-preview", None),
    ],
)
def test_match_clause_lists_only_whole_names(install_catalog, name, expected_listing):
    clauses = [types.ClauseStartsWith("alias"), types.ClauseRegex(r"pattern-\d")]
    clauses += [types.ClauseAnd([types.ClauseContains("both"), types.ClauseEndsWith("h")])]
    clauses += [types.ClauseEquals("meta.other")]
    install_catalog(aws=[build_model("model", match=types.ClauseOr(clauses))])
    assert find_listed_name(name) == expected_listing


@pytest.mark.parametrize("name", PRICE_NAMES)
def test_each_price_can_have_tiers(install_catalog, name):
    tiers = [types.Tier(10, Decimal("0.000007")), types.Tier(20, Decimal("0.000008"))]
    prices = build_prices(1, 1, 1, 1, 1, **{name: types.TieredPrices(Decimal("0.000006"), tiers)})
    install_catalog(anthropic=[build_model("model", prices)])
    assert build_tiers("model") == [
        Tier(threshold, Rate(*(price if other == name else 1 for other in PRICE_NAMES), None))
        for threshold, price in [(-1, 6), (10, 7), (20, 8)]
    ]


def test_model_without_prices_is_free_only_if_its_name_says_so(install_catalog):
    paid_model = build_model("paid:free", build_prices(1, 2))
    install_catalog(openrouter=[build_model("a:free"), build_model("a"), paid_model])
    assert build_tiers("a:free") == [Tier(-1, Rate(0, 0, 0, 0, 0, None))]
    assert build_tiers("a") == [Tier(-1, Rate(*[None] * 6))]
    assert build_tiers("paid:free") == [Tier(-1, Rate(1, 2, 1, 1, None, None))]


def test_prices_change_by_date_and_time_of_day_in_any_local_zone(install_catalog, monkeypatch):
    monkeypatch.setenv("TZ", "EST5")
    tzset()
    zone = timezone(timedelta(hours=8))
    off_peak = types.TimeOfDateConstraint(time(9, tzinfo=zone), time(11, tzinfo=zone))
    prices = [
        types.ConditionalPrice(constraint, prices=build_prices(price))
        for constraint, price in [(None, 1), (SECOND_DAY, 2), (off_peak, 3)]
    ]
    install_catalog(anthropic=[build_model("model", prices)])
    assert {
        period.start_ms: {window.offset_ms: window.tiers[0].rate.input for window in period.windows}
        for period in build_list_schedule("model", None)
    } == {0: {0: 1, HOUR_MS: 3, 3 * HOUR_MS: 1}, DAY_MS: {0: 2, HOUR_MS: 3, 3 * HOUR_MS: 2}}


@pytest.mark.parametrize(
    ("speed", "expected_prices"),
    [("fast", [None, 2]), ("flex", [3, 3]), ("slow", [None, None]), (None, [1, 1])],
)
def test_speed_has_the_price_of_its_active_variant(install_catalog, speed, expected_prices):
    variants = [
        types.PriceVariant({"speed": "fast"}, build_prices(2), SECOND_DAY),
        types.PriceVariant({"service_tier": "flex"}, build_prices(3)),
    ]
    prices = [types.ConditionalPrice(prices=build_prices(1))]
    install_catalog(anthropic=[build_model("model", prices, price_variants=variants)])
    tiers = [period.windows[0].tiers[0] for period in build_list_schedule("model", speed)]
    assert [tier.rate and tier.rate.input for tier in tiers] == expected_prices
    assert {tier.threshold_tokens for tier in tiers} == {-1}


def test_reseller_inherits_cache_prices_only_at_the_list_price(install_catalog):
    prices = build_prices(1, 2, 3, 4, 5, web_searches_kcount=Decimal(10))
    install_catalog(
        anthropic=[build_model("model", prices)],
        azure=[build_model("model", build_prices(1, 2, 9))],
        groq=[build_model("model", build_prices(1, 7, web_searches_kcount=Decimal(20)))],
    )
    assert build_tiers("azure/model") == [Tier(-1, Rate(1, 2, 9, 4, 5, 10 * 10**9))]
    assert build_tiers("groq/model") == [Tier(-1, Rate(1, 7, 1, 1, None, 20 * 10**9))]


def test_reseller_inherits_the_cache_prices_of_the_same_speed_and_date(install_catalog):
    def build_fast_model(*dollars):
        variant = types.PriceVariant({"speed": "fast"}, build_prices(*dollars), SECOND_DAY)
        return build_model("model", build_prices(1, 1, 1), price_variants=[variant])

    install_catalog(anthropic=[build_fast_model(2, 2, 2, 4)], azure=[build_fast_model(2, 2, 2)])
    assert build_list_schedule("azure/model", "fast")[1].windows[0].tiers[0].rate.cache_write == 4


@pytest.mark.parametrize(
    ("provider_id", "search_prices", "expected_price"),
    [("openai", [25, 10, 10, 5], 10**10), ("openai", [], None), ("anthropic", [10], None)],
)
def test_search_price_defaults_to_openais_most_common(
    install_catalog, provider_id, search_prices, expected_price
):
    prices = [build_prices(1, web_searches_kcount=Decimal(price)) for price in search_prices]
    prices += [build_prices(1)] * 3
    dated_prices = [[types.ConditionalPrice(SECOND_DAY, prices=price)] for price in prices]
    install_catalog(**{provider_id: [build_model(f"m{i}", p) for i, p in enumerate(dated_prices)]})
    period, _ = build_list_schedule(f"m{len(prices) - 1}", None)
    assert period.windows[0].tiers[0].rate.search == expected_price
