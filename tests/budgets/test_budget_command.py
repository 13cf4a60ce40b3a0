"""`git meter budget`."""

import shlex

import pytest

from tests.support.budgets import append_agent_call, append_priced_call
from tests.support.transcripts import SESSION_2, parse_timestamp

ORIGIN_URL = "https://example.invalid/acme.git"


def get_costs(sandbox, **options):
    budgets = sandbox.run_json("budget", **options)["budgets"]
    return {b["task"] or b["ticket"] or b["period"]: b["cost_usd"] for b in budgets}


@pytest.fixture
def second_clone(sandbox, client):
    """Return another measured clone of the repository, on an undeclared branch feat."""
    sandbox.run_git("remote", "add", "origin", ORIGIN_URL)
    sandbox.run_cli("status")
    path = sandbox.create_repository("second")
    sandbox.run_git("remote", "add", "origin", ORIGIN_URL, cwd=path)
    sandbox.run_git("switch", "-c", "feat", cwd=path)
    sandbox.run_cli("on", cwd=path)
    return path


def test_budget_is_for_current_task_across_sessions_and_agents(sandbox, repository, spend_dollars):
    spend_dollars(10)
    spend_dollars(4, session=SESSION_2)
    append_agent_call(sandbox, repository, 0.2)
    spend_dollars(7, "main")
    assert sandbox.run_cli("budget", "$20") == 'Budget for task "login": $14.20 of $20 (71%).\n'
    assert sandbox.run_json("budget")["budgets"] == [
        {"task": "login", "ticket": None, "period": None, "limit_usd": 20, "cost_usd": 14.2}
        | {"exceeded": False, "stop": False, "lower_bound": False}
    ]
    assert 'Budget for task "login": $14.20 of $20' in sandbox.run_cli("status")
    assert sandbox.run_json("status")["budgets"] == sandbox.run_json("budget")["budgets"]


def test_ticket_budget_covers_its_tasks_in_any_letter_case(sandbox, spend_dollars):
    spend_dollars(1)
    sandbox.run_cli("task", "signup", "--ticket", "abc-1")
    spend_dollars(2)
    sandbox.run_cli("budget", "9", "--ticket", "ABC-1")
    sandbox.run_cli("budget", "5", "--ticket", "Abc-1")
    assert get_costs(sandbox) == {"Abc-1": 3}


def test_period_budgets_follow_the_configured_time_zone(sandbox, spend_dollars):
    sandbox.run_git("config", "meter.timezone", "Asia/Tokyo")
    for time, dollars in [("07-31T14", 1), ("07-31T16", 2), ("08-02T16", 4), ("08-03T16", 8)]:
        sandbox.set_clock(parse_timestamp(f"2099-{time}:00:00Z"))  # August 3 is a Monday
        spend_dollars(dollars)
    for period in ("day", "week", "month"):
        sandbox.run_cli("budget", "100", "--period", period)
    assert get_costs(sandbox) == {"day": 8, "week": 12, "month": 14}


def test_check_exits_4_once_a_budget_is_reached(sandbox, spend_dollars):
    assert sandbox.run_cli("budget", "--check").startswith("No budget.")
    sandbox.run_cli("budget", "5")
    sandbox.run_cli("budget", "50", "--period", "month")
    spend_dollars(4.99)
    sandbox.run_cli("budget", "--check")
    spend_dollars(0.01)
    result = sandbox.run_cli_unchecked("budget", "--check")
    assert result.exit_code == 4
    assert "$5.00 of $5 (100%), exceeded." in result.stdout
    assert sandbox.run_cli_unchecked("budget", "--check", "--json").exit_code == 4
    sandbox.run_cli("budget", "--check", "--period", "month")
    sandbox.run_cli("budget")


def test_unpriced_calls_make_the_cost_a_lower_bound(sandbox, spend_dollars):
    spend_dollars(1)
    spend_dollars(1, model="unknown-model")
    output = sandbox.run_cli("budget", "5")
    assert "at least $1.00 of $5" in output and "lower bound" in output
    assert sandbox.run_json("budget")["budgets"][0]["lower_bound"]


def test_remove_deletes_only_the_named_budget(sandbox, client):
    sandbox.run_cli("budget", "5")
    sandbox.run_cli("budget", "9", "--period", "day")
    assert sandbox.run_cli("budget", "--remove") == 'Removed the $5 budget for task "login".\n'
    assert get_costs(sandbox) == {"day": 0}
    assert "has no budget" in sandbox.run_cli_expecting_error("budget", "--remove")


def test_replacing_a_stopping_budget_prints_a_hint_that_restores_it(sandbox, client):
    sandbox.run_cli("budget", "5", "--task=-it's", "--stop")
    hint = sandbox.run_cli("budget", "1200", "--task=-it's").split("`")[1]
    assert not sandbox.run_json("budget")["budgets"][0]["stop"]
    sandbox.run_cli(*shlex.split(hint)[2:])
    [budget] = sandbox.run_json("budget")["budgets"]
    assert (budget["stop"], budget["limit_usd"]) == (True, 1200)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("1,200", "ambiguous"),
        ("0", "more than 0"),
        ("lots", "expected a number"),
        ("99999999", "at most"),
        ("5 --period year", '--period "year"'),
        ("5 --task a --ticket b", "mutually exclusive"),
        ("5 --task ''", "--task"),
        ("5 --remove", "--remove"),
        ("5 --check", "--check"),
        ("--stop", "AMOUNT"),
    ],
)
def test_invalid_arguments_are_usage_errors(sandbox, repository, arguments, expected):
    message = sandbox.run_cli_expecting_error("budget", *shlex.split(arguments), exit_code=2)
    assert expected in message
    assert get_costs(sandbox) == {}


def test_budget_needs_a_task_and_a_measured_clone(sandbox, repository):
    assert "no current task" in sandbox.run_cli_expecting_error("budget", "5")
    assert "no hooks" in sandbox.run_cli("budget", "5", "--period", "day")
    sandbox.run_cli("off")
    assert "not measured" in sandbox.run_cli_expecting_error("budget", "5", "--period", "day")
    assert "Removed" in sandbox.run_cli("budget", "--remove", "--period", "day")


def test_budget_covers_all_clones_but_no_other_repository(sandbox, spend_dollars, second_clone):
    other_repository = sandbox.create_repository("other")
    sandbox.run_cli("on", cwd=other_repository)
    for path in (second_clone, other_repository):
        sandbox.run_cli("task", "login", cwd=path)
    spend_dollars(1)
    append_priced_call(sandbox, second_clone, 2, session=SESSION_2)
    append_priced_call(sandbox, other_repository, 4, "main", session=SESSION_2)
    sandbox.run_cli("budget", "20")
    assert get_costs(sandbox, cwd=second_clone) == {"login": 3}
    assert get_costs(sandbox, cwd=other_repository) == {}


def test_forget_keeps_budgets_but_erases_names_of_only_that_clone(sandbox, second_clone):
    sandbox.run_cli("task", "login", cwd=second_clone)
    sandbox.run_cli("budget", "20")
    sandbox.run_cli("budget", "9", "--period", "week")
    sandbox.run_cli("task", "secret-project")
    sandbox.run_cli("budget", "5")
    sandbox.run_cli("forget", "--yes")
    assert get_costs(sandbox, cwd=second_clone) == {"login": 0, "week": 0}
    assert b"secret-project" not in sandbox.read_data_directory_bytes()


def test_budgets_follow_an_amended_task_and_ticket(sandbox, spend_dollars):
    spend_dollars(3)
    sandbox.run_cli("budget", "20")
    sandbox.run_cli("budget", "30", "--ticket", "abc-1")
    sandbox.run_cli("task", "signin", "--ticket", "ABC-2", "--amend")
    assert get_costs(sandbox) == {"signin": 3, "ABC-2": 3}


def test_budget_stays_with_a_name_that_is_still_declared(sandbox, client):
    sandbox.run_cli("budget", "20")
    sandbox.run_git("switch", "-c", "other")
    sandbox.run_cli("task", "login")
    sandbox.run_cli("task", "signup", "--amend")
    assert get_costs(sandbox) == {"login": 0}


def test_budget_follows_a_reassignment_and_its_undo(sandbox, spend_dollars):
    spend_dollars(3)
    sandbox.run_cli("budget", "20")
    sandbox.run_git("switch", "-c", "other")
    sandbox.run_cli("task", "signup")
    sandbox.run_cli("reassign", "--task", "login", "--to", "signup")
    assert get_costs(sandbox) == {"signup": 3}
    sandbox.run_cli("undo")
    assert get_costs(sandbox) == {"login": 3}
