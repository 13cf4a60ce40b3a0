"""Settings and options that would otherwise give a wrong invoice without an error."""

import re
import shlex

import pytest

from tests.support.invoices import get_amounts, spend_dollars
from tests.support.transcripts import SESSION_2


@pytest.fixture(autouse=True)
def store_login_call(sandbox, repository):
    spend_dollars(sandbox, repository, 10, "login")


@pytest.fixture
def set_global_euros(sandbox):
    sandbox.run_git("config", "--global", "meter-invoice.currency", "EUR")
    sandbox.run_git("config", "--global", "meter-invoice.exchange-rate", "0,9")


@pytest.mark.usefixtures("set_global_euros")
def test_global_rate_does_not_apply_to_another_local_currency(sandbox):
    sandbox.run_git("config", "meter-invoice.currency", "GBP")
    assert "GBP needs an exchange rate" in sandbox.run_cli_expecting_error("invoice", exit_code=2)
    sandbox.run_git("config", "meter-invoice.exchange-rate", "0.8")
    assert sandbox.run_json("invoice")["total"] == "8.00"


@pytest.mark.usefixtures("set_global_euros")
@pytest.mark.parametrize(("currency", "expected_total"), [("usd", "10.00"), ("eur", "9.00")])
def test_local_currency_over_global_euros(sandbox, currency, expected_total):
    sandbox.run_git("config", "meter-invoice.currency", currency)
    assert sandbox.run_json("invoice")["total"] == expected_total


def test_global_rate_without_currency_applies_to_local_currency(sandbox):
    sandbox.run_git("config", "--global", "meter-invoice.exchange-rate", "0.9")
    sandbox.run_git("config", "meter-invoice.currency", "EUR")
    assert sandbox.run_json("invoice")["total"] == "9.00"


def test_camel_case_settings_apply_and_stderr_lists_the_hidden_terms(sandbox):
    terms = {"plan": "200", "planShare": "60", "currency": "EUR", "exchangeRate": "0.5"}
    for name, value in terms.items():
        sandbox.run_git("config", f"meter-invoice.{name}", value)
    sandbox.run_git("config", "--add", "meter-invoice.plan", "codex=20 USD")
    result = sandbox.run_cli_unchecked("invoice", "--markup", "1,5")
    assert "€60.90" in result.stdout
    assert result.stderr.splitlines()[0] == (
        "Applied, but not shown on the invoice: a plan of $200 a month, a plan of $20 a month for "
        "codex, a plan share of 60%, a markup of 1.5%, 0.5 EUR for a dollar."
    )
    assert "markup" not in result.stdout


@pytest.mark.parametrize(
    ("name", "expected_message"),
    [
        ("vat", 'Unknown setting "meter-invoice.vat"'),
        ("by", 'Invalid meter-invoice.by "19"'),
        ("format", 'Invalid meter-invoice.format "19"'),
    ],
)
def test_invalid_setting_is_named(sandbox, name, expected_message):
    sandbox.run_git("config", f"meter-invoice.{name}", "19")
    assert expected_message in sandbox.run_cli_expecting_error("invoice", exit_code=2)


@pytest.mark.parametrize("plan", ["00", "0", "codex=00", "050"])
def test_fee_that_a_shell_expanded_is_rejected(sandbox, plan):
    error = sandbox.run_cli_expecting_error("invoice", "--plan", plan, exit_code=2)
    assert "A shell turns $200 into 00" in error


def test_one_client_can_have_a_free_plan(sandbox):
    assert sandbox.run_json("invoice", "--plan", "claude-code=0")["total"] == "0.00"


def test_several_repositories_need_all_even_outside_a_clone(sandbox):
    assert get_amounts(sandbox.run_json("invoice", cwd=sandbox.root)) == {"login": "10.00"}
    other = sandbox.create_repository("other")
    sandbox.run_cli("on", "--no-hooks", cwd=other)
    spend_dollars(sandbox, other, 5, "secret", session=SESSION_2)
    assert "--all" in sandbox.run_cli_expecting_error("invoice", "--issue", cwd=sandbox.root)
    assert sandbox.run_json("invoice", "--all", cwd=sandbox.root)["total"] == "15.00"


@pytest.mark.parametrize(
    ("args", "expected_extension"),
    [(["invoice", "--issue", "-o", "out.pdf"], ".html"), (["report", "-o", "out.XLSX"], ".csv")],
)
def test_unsupported_file_type_is_rejected(sandbox, repository, args, expected_extension):
    assert expected_extension in sandbox.run_cli_expecting_error(*args, exit_code=2)
    assert not list(repository.glob("out.*"))
    assert sandbox.run_json("invoice", "--list")["invoices"] == []


def test_remedy_for_unpriced_call_names_its_model(sandbox, repository):
    spend_dollars(sandbox, repository, 1, model="house $1.5")
    [command] = re.findall("`git (.*?)`", sandbox.run_cli_expecting_error("invoice"))
    sandbox.run_git(*shlex.split(command))
    sandbox.run_git(*shlex.split(command.replace(".input", ".output")))
    assert sandbox.run_json("invoice")["total"] == "10.12"
