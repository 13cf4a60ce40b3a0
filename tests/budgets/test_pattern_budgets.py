"""Budgets of tasks that come from `meter.ticketPattern`."""

import pytest

from tests.support.budgets import append_priced_call

BRANCH = "feat/ABC-7"


@pytest.fixture(autouse=True)
def set_pattern_budget(sandbox, repository):
    sandbox.run_git("config", "meter.ticketPattern", "[A-Z]+-[0-9]+")
    sandbox.run_git("switch", "-c", BRANCH)
    sandbox.advance_clock()
    append_priced_call(sandbox, repository, 3, BRANCH)
    sandbox.run_cli("budget", "5")


def get_task_costs(sandbox):
    return {budget["task"]: budget["cost_usd"] for budget in sandbox.run_json("budget")["budgets"]}


@pytest.mark.parametrize("options", [[], ["--amend"]])
def test_budget_follows_first_declaration_and_its_undo(sandbox, options):
    sandbox.run_cli("task", "login", *options)
    assert get_task_costs(sandbox) == {"login": 3}
    sandbox.run_cli("task", "--amend", "signin")
    sandbox.run_cli("task", "signup")
    sandbox.run_cli("undo")
    assert get_task_costs(sandbox) == {"signin": 3}
    sandbox.run_cli("undo")
    assert get_task_costs(sandbox) == {"login": 3}
    sandbox.run_cli("undo")
    assert get_task_costs(sandbox) == {BRANCH: 3}


def test_budget_of_declared_name_is_not_replaced(sandbox):
    sandbox.run_cli("budget", "9", "--task", "login")
    sandbox.run_cli("task", "login")
    assert get_task_costs(sandbox) == {BRANCH: 0, "login": 3}
