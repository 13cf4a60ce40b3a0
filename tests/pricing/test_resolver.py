"""How the resolver combines list prices, custom rates and the cache of list prices."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from gitmeter.ledger.connection import open_memory_ledger
from gitmeter.ledger.price_cache import set_cached_schedule
from gitmeter.model.agents import AgentKind
from gitmeter.model.calls import Call, ConsentedContext
from gitmeter.model.segments import build_segment
from gitmeter.model.usage import Rate
from gitmeter.pricing import list_prices, resolver, schedule_cache
from gitmeter.pricing.custom_rates import InvalidRateError
from gitmeter.pricing.resolver import RateResolver
from gitmeter.pricing.schedule import UNPRICED_SCHEDULE, DailyWindow, PricePeriod, Tier
from gitmeter.pricing.schedule_cache import ListScheduleCache

RATE = Rate(None, 100, None, 7, None, None)
OUTPUT_PRICES = {
    ("model", None): 100,
    ("model", "fast"): 200,
    ("us.meta.model", None): 300,
    ("other", None): 400,
}
LONG_PROMPT_TOKENS = 11
TOKEN_PRICE = "0.000001"  # a picodollar


def build_list_schedule(model_name, speed):
    if (price := OUTPUT_PRICES.get((model_name, speed))) is None:
        return UNPRICED_SCHEDULE
    tiers = [Tier(-1, replace(RATE, output=price)), Tier(LONG_PROMPT_TOKENS - 1, None)]
    return [PricePeriod(0, [DailyWindow(0, tiers)])]


@pytest.fixture(autouse=True)
def use_fixed_list_prices(monkeypatch):
    monkeypatch.setattr(list_prices, "build_list_schedule", build_list_schedule)


@pytest.fixture
def settings(monkeypatch):
    """The meter-rate settings of every clone."""
    settings = {}
    monkeypatch.setattr(resolver, "read_settings", lambda *_, **__: dict(settings))
    return settings


@pytest.fixture
def ledger():
    return open_memory_ledger()


def get_rate(rate_resolver, prompt_tokens=0, **fields):
    defaults = {"clone_id": "", "client": "test", "session_id": "1", "model": "model"}
    segment = build_segment([Call(1, 0, 0, 1, 0, prompt_tokens)])
    (priced,) = rate_resolver.price_segment(ConsentedContext(**(defaults | fields)), segment)
    return priced.rate


def test_one_resolver_prices_each_context_separately(ledger, settings):
    rate_resolver = RateResolver(ledger)
    for fields, expected_price in [
        ({}, 100),
        ({"speed": "standard"}, 100),
        ({"speed": "fast"}, 200),
        ({"inference_region": "us"}, 110),
        ({"model": "other"}, 400),
        ({"model": None, "requested_model": "model"}, None),
        ({"requested_model": "other"}, 100),
        ({"requested_model": "us.meta.model"}, 300),
        ({"requested_model": "us.meta.model", "inference_region": "us"}, 300),
        ({"requested_model": "eu.meta.model"}, None),
        ({"requested_model": "gateway/model", "speed": "fast"}, 200),
        ({"model": "unknown", "inference_region": "us"}, None),
        ({"prompt_tokens": LONG_PROMPT_TOKENS}, None),
        ({"prompt_tokens": LONG_PROMPT_TOKENS, "agent": AgentKind.OVERHEAD}, 100),
    ]:
        rate = get_rate(rate_resolver, **fields)
        assert (rate and rate.output) == expected_price, fields


def test_custom_rate_gets_no_surcharge_and_keeps_the_other_list_prices(ledger, settings):
    settings["meter-rate.model:fast.cache-write"] = "0.00002"
    rate = get_rate(RateResolver(ledger), speed="fast", inference_region="us")
    assert rate == Rate(None, 220, None, 20, 20, None, is_custom=True)


def test_invalid_rate_leaves_its_model_unpriced(ledger, settings):
    settings["meter-rate.model.input"] = "x"
    assert get_rate(RateResolver(ledger)) is None
    with pytest.raises(InvalidRateError):
        RateResolver.validate_custom_rates(settings)


def test_rates_version_changes_with_the_settings_and_not_within_an_ingest(ledger, settings):
    rate_resolver = RateResolver(ledger)
    version = rate_resolver.get_rates_version("")
    assert RateResolver(ledger).get_rates_version("") == version
    settings["meter-rate.model.input"] = "1"
    assert rate_resolver.get_rates_version("") == version
    assert RateResolver(ledger).get_rates_version("") != version


def test_clone_has_its_own_rates_and_no_one_off_rate(sandbox, ledger, monkeypatch):
    repository = sandbox.create_repository("acme", commit=False)
    sandbox.run_git("config", "meter-rate.model.output", TOKEN_PRICE, cwd=repository)
    path = str(repository / ".git")
    clones = [
        SimpleNamespace(clone_id=clone_id, path=path, missing_since_ms=missing_since_ms)
        for clone_id, missing_since_ms in [("present", None), ("missing", 1)]
    ]
    monkeypatch.setattr(resolver, "list_clones", {ledger: clones}.get)
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", "'meter-rate.model.output'='0.000002'")
    rate_resolver = RateResolver(ledger)
    clone_ids = ["", "present", "missing"]
    assert [get_rate(rate_resolver, clone_id=name).output for name in clone_ids] == [2, 1, 100]
    assert len(set(map(rate_resolver.get_rates_version, clone_ids))) == 3


def test_cached_schedule_is_used_until_an_upgrade(ledger, monkeypatch):
    expected_schedule = build_list_schedule("model", None)
    assert ListScheduleCache(ledger).load_schedule("model", None) == expected_schedule
    monkeypatch.setattr(list_prices, "build_list_schedule", lambda *_: UNPRICED_SCHEDULE)
    assert ListScheduleCache(ledger).load_schedule("model", None) == expected_schedule
    monkeypatch.setattr(schedule_cache, "__version__", "99")
    assert ListScheduleCache(ledger).load_schedule("model", None) == UNPRICED_SCHEDULE


def test_corrupt_cache_entry_is_replaced(ledger):
    cache = ListScheduleCache(ledger)
    set_cached_schedule(ledger, ascii(("model", None)), cache.price_version, b"{}")
    assert cache.load_schedule("model", None) == build_list_schedule("model", None)


def test_fingerprint_changes_only_with_a_module_of_the_package(sandbox, monkeypatch):
    (package := sandbox.root / "price_package").mkdir()
    (package / "__init__.py").touch()
    monkeypatch.syspath_prepend(sandbox.root)
    fingerprint = schedule_cache._compute_package_fingerprint("price_package")
    (package / "notes.txt").touch()
    assert schedule_cache._compute_package_fingerprint("price_package") == fingerprint
    (package / "__init__.py").write_text("PRICE = 1")
    assert schedule_cache._compute_package_fingerprint("price_package") != fingerprint
    with pytest.raises(ModuleNotFoundError, match="missing_package") as error:
        schedule_cache._compute_package_fingerprint("missing_package")
    assert error.value.name == "missing_package"
