"""Lines as shares of a subscription's monthly fee."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.invoices import get_amounts, set_date, spend_dollars
from tests.support.properties import (
    SANDBOX_SETTINGS,
    create_example_sandbox,
    create_measured_repository,
)
from tests.support.rollouts import TURN_ID, Rollout
from tests.support.transcripts import SESSION_2


@pytest.fixture
def other(sandbox, repository):
    """In January, $30 on "login" and $10 on "search" here, and $60 in another repository."""
    path = sandbox.create_repository("other")
    sandbox.run_cli("on", "--no-hooks", cwd=path)
    set_date(sandbox, "2099-01-20")
    spend_dollars(sandbox, repository, 10, "search")
    spend_dollars(sandbox, repository, 30, "login")
    spend_dollars(sandbox, path, 60, "SECRET", session=SESSION_2)
    set_date(sandbox, "2099-02-10")
    return path


def test_fee_is_shared_with_every_repository(sandbox, other):
    invoice = sandbox.run_json("invoice", "--plan", "200")
    assert get_amounts(invoice) == {"login": "60.00", "search": "20.00"}


def test_plan_share_reduces_the_fee(sandbox, other):
    assert sandbox.run_json("invoice", "--plan", "$200", "--plan-share", "60%")["total"] == "48.00"


def test_task_over_two_months_takes_a_share_of_each(sandbox, repository, other):
    spend_dollars(sandbox, repository, 1)
    invoice = sandbox.run_json("invoice", "--plan", "200", "--task", "login", "--by", "month")
    assert get_amounts(invoice, "month") == {"2099-01": "60.00", "2099-02": "200.00"}


def test_late_calls_share_only_what_is_left_of_the_fee(sandbox, repository, other):
    sandbox.run_cli("invoice", "--plan", "200", "--issue")
    set_date(sandbox, "2099-01-25")
    spend_dollars(sandbox, repository, 60)
    set_date(sandbox, "2099-02-11")
    assert sandbox.run_json("invoice", "--plan", "200", "--issue")["total"] == "60.00"
    assert sandbox.run_json("invoice", "--plan", "200", cwd=other)["total"] == "60.00"
    assert sandbox.run_json("invoice", "--plan", "100", cwd=other)["total"] == "0.00"


def test_cancelling_returns_the_share(sandbox, other):
    sandbox.run_cli("invoice", "--plan", "1000", "--issue")
    sandbox.run_cli("invoice", "--cancel", "2099-001")
    assert sandbox.run_json("invoice", "--plan", "200")["total"] == "80.00"


def test_each_client_has_its_own_fee_or_its_stored_cost(sandbox, repository, other):
    set_date(sandbox, "2099-01-21")
    rollout = Rollout(sandbox, repository)
    rollout.start_turn(TURN_ID)
    rollout.append_call(output=100_000)

    def get_client_amounts(*plans):
        options = [f"--plan={plan}" for plan in plans]
        return get_amounts(sandbox.run_json("invoice", "--by", "client", *options), "client")

    assert get_client_amounts("codex=20") == {"claude-code": "40.00", "codex": "20.00"}
    assert get_client_amounts("codex=20", "200") == {"claude-code": "80.00", "codex": "20.00"}
    assert get_client_amounts("claude-code=200") == {"claude-code": "80.00", "codex": "3.00"}
    for value in ("100", "codex=20", "200"):
        sandbox.run_git("config", "--add", "meter-invoice.plan", value)
    assert get_client_amounts() == {"claude-code": "80.00", "codex": "20.00"}
    assert get_client_amounts("none") == {"claude-code": "40.00", "codex": "3.00"}


def test_open_month_can_be_drafted_and_not_issued(sandbox, repository, other):
    spend_dollars(sandbox, repository, 1)
    assert "has not ended" in sandbox.run_cli_unchecked("invoice", "--plan", "200").stderr
    assert "2099-02 has not ended" in sandbox.run_cli_expecting_error(
        "invoice", "--plan", "200", "--issue"
    )
    invoice = sandbox.run_json("invoice", "--plan", "200", "--issue", "--period", "last-month")
    assert invoice["number"] == "2099-001"


def test_unpriced_call_of_another_repository_refuses_a_plan(sandbox, other):
    set_date(sandbox, "2099-01-21")
    spend_dollars(sandbox, other, 1, model="house", session=SESSION_2)
    assert "share this invoice's plan" in sandbox.run_cli_expecting_error("invoice", "--plan", "9")
    assert sandbox.run_json("invoice")["total"] == "40.00"


@pytest.mark.parametrize("format_name", ["table", "json", "csv", "markdown", "html"])
def test_document_hides_the_fee_the_markup_and_other_repositories(sandbox, other, format_name):
    options = "--plan", "777", "--markup", "33", "--format", format_name
    text = sandbox.run_cli("invoice", *options).split("</style>")[-1]
    assert "310.02" in text
    for hidden in ("SECRET", "other", "777", "33", "30.00", "markup", "cost_usd"):
        assert hidden not in text


def test_forget_keeps_the_allocated_fee(sandbox, other):
    sandbox.run_cli("invoice", "--plan", "200", "--issue")
    sandbox.run_cli("forget", "--yes")
    assert sandbox.run_json("invoice", "--plan", "200", cwd=other)["total"] == "120.00"


@SANDBOX_SETTINGS
@given(
    st.lists(
        st.tuples(st.sampled_from("abc"), st.integers(1, 9), st.booleans(), st.booleans()),
        min_size=4,
        max_size=8,
    )
)
def test_bases_of_a_month_never_exceed_its_fee(sandbox, steps):
    sandbox = create_example_sandbox(sandbox)
    repository = create_measured_repository(sandbox)
    issued = {}
    for branch, dollars, is_issued, is_cancelled in steps:
        set_date(sandbox, "2099-01-20")
        spend_dollars(sandbox, repository, dollars, branch=branch)
        set_date(sandbox, "2099-02-10")
        if is_issued:
            # This rate shows each base to twelve decimal places.
            options = "--plan=200", "--currency=JPY", "--exchange-rate=1000000000", "--markup=99900"
            invoice = sandbox.run_json("invoice", *options, "--branch", branch, "--issue")
            issued[invoice["number"]] = Decimal(invoice["total"]) / 10**12
        if is_cancelled and issued:
            sandbox.run_cli("invoice", "--cancel", issued.popitem()[0])
        assert sum(issued.values()) <= 200
