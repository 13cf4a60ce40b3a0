"""Rates from `meter-rate.*` in git config."""

import os
import shutil

import pytest

from tests.support.costs import MILLION, ReportedCost, append_million_token_call, get_reported_cost


@pytest.fixture
def unpriced_call(sandbox, repository):
    append_million_token_call(sandbox, repository, MILLION, model="House.v2")
    assert get_reported_cost(sandbox) == ReportedCost(None, unpriced_count=1)


def test_report_names_the_setting_that_prices_an_unpriced_call(sandbox, unpriced_call):
    assert "meter-rate.MODEL.input" in sandbox.run_cli("report")


def test_call_stays_unpriced_while_one_of_its_counters_has_no_rate(sandbox, unpriced_call):
    sandbox.run_git("config", "meter-rate.House.v2.input", "0.5")
    assert get_reported_cost(sandbox) == ReportedCost(None, unpriced_count=1)


def test_ingest_in_any_directory_prices_unpriced_calls_at_the_clones_rates(sandbox, unpriced_call):
    sandbox.run_git("config", "meter-rate.House.v2.input", "0.5")
    sandbox.run_cli("ingest")
    sandbox.run_git("config", "meter-rate.House.v2.output", "2")
    sandbox.run_cli("ingest", cwd=sandbox.root)
    assert get_reported_cost(sandbox) == ReportedCost(2.5)
    assert "Custom rates (meter-rate) priced 1 call." in sandbox.run_cli("report")


def test_deleted_clone_uses_global_rates(sandbox, repository):
    append_million_token_call(sandbox, repository, model="house")
    sandbox.run_git("config", "--global", "meter-rate.house.output", "2")
    os.chdir(sandbox.root)
    shutil.rmtree(repository)
    assert get_reported_cost(sandbox) == ReportedCost(2)


@pytest.mark.parametrize(
    ("field", "value"), [("input", "3,5"), ("input", "-1"), ("input", "nan"), ("inptu", "3")]
)
def test_invalid_rate_is_named_and_the_call_is_still_stored(sandbox, repository, field, value):
    key = f"meter-rate.claude-opus-4-8.{field}"
    sandbox.run_git("config", "--", key, value)
    append_million_token_call(sandbox, repository)
    assert key in sandbox.run_cli_expecting_error("report")
    sandbox.get_transcript_path().unlink()
    sandbox.run_git("config", "--unset", key)
    assert get_reported_cost(sandbox) == ReportedCost(25)
