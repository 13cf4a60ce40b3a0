"""A stored price changes only with `ingest --reprice`."""

from gitmeter.pricing import list_prices, schedule_cache
from gitmeter.pricing.schedule import UNPRICED_SCHEDULE
from tests.support.costs import MILLION, ReportedCost, append_million_token_call, get_reported_cost
from tests.support.transcripts import format_timestamp, parse_timestamp

DAY_SECONDS = 86_400


def simulate_upgrade(monkeypatch, version, schedule):
    """Install the gitmeter `version`, in which every model has the list prices `schedule`."""
    monkeypatch.setattr(list_prices, "build_list_schedule", lambda _model, _speed: schedule)
    monkeypatch.setattr(schedule_cache, "__version__", version)


def test_new_rate_applies_to_a_priced_call_only_with_reprice(sandbox, repository):
    append_million_token_call(sandbox, repository, MILLION)
    sandbox.advance_clock(2 * DAY_SECONDS)
    append_million_token_call(sandbox, repository, MILLION)
    assert get_reported_cost(sandbox) == ReportedCost(30 + 30)
    sandbox.run_git("config", "--global", "meter-rate.claude-opus-4-8.output", "0")
    assert get_reported_cost(sandbox) == ReportedCost(30 + 30)
    today = format_timestamp(sandbox.get_time_ms())[:10]
    assert "repriced 1" in sandbox.run_cli("ingest", "--reprice", "--since", today)
    assert get_reported_cost(sandbox) == ReportedCost(30 + 5)
    sandbox.run_cli("ingest", "--reprice")
    assert get_reported_cost(sandbox) == ReportedCost(5 + 5)


def test_reprice_since_starts_exactly_at_midnight(sandbox, repository):
    midnight_ms = parse_timestamp("2099-01-02T00:00Z")
    for time_ms in (midnight_ms - 1, midnight_ms):
        append_million_token_call(sandbox, repository, time_ms=time_ms)
    sandbox.run_cli("ingest")
    sandbox.run_git("config", "meter-rate.claude-opus-4-8.output", "1")
    assert sandbox.run_json("ingest", "--reprice", "--since", "2099-01-02")["repriced"] == 1
    assert get_reported_cost(sandbox) == ReportedCost(25 + 1)


def test_upgrade_prices_unpriced_calls_and_keeps_other_prices(sandbox, repository, monkeypatch):
    for model in ("claude-opus-4-8", "claude-next"):
        append_million_token_call(sandbox, repository, model=model)
    assert get_reported_cost(sandbox) == ReportedCost(25, unpriced_count=1)
    simulate_upgrade(monkeypatch, "next", list_prices.build_list_schedule("claude-haiku-4-5", None))
    assert get_reported_cost(sandbox) == ReportedCost(25 + 5)
    simulate_upgrade(monkeypatch, "later", UNPRICED_SCHEDULE)
    assert get_reported_cost(sandbox) == ReportedCost(25 + 5)
