"""The commands of docs/tasks.md, in order."""

import os

from tests.support.guides import read_guide_sections, run_guide_commands
from tests.support.invoices import spend_dollars
from tests.support.transcripts import SESSION_2, parse_timestamp


def get_costs(sandbox, *axes):
    rows = sandbox.run_json("report", "--by", ",".join(axes))["rows"]
    return {tuple(row[axis] for axis in axes): row["cost_usd"] for row in rows}


def test_guide_goes_from_on_to_corrected_figures(sandbox):
    os.chdir(repository := sandbox.create_repository("acme"))
    sections = read_guide_sections("tasks.md")
    run_guide_commands(sandbox, sections.pop("Start measuring"))
    sandbox.set_clock(parse_timestamp("2099-01-20T09:00:00Z"))
    spend_dollars(sandbox, repository, 1, session=SESSION_2)
    run_guide_commands(sandbox, sections.pop("Declare a task"))
    spend_dollars(sandbox, repository, 2, branch="feat/login")
    assert "$2.00 of $20" in run_guide_commands(sandbox, sections.pop("Set a budget"))[-1]

    (repository / "login.html").touch()
    sandbox.run_git("add", "login.html")
    *_, pull_request_table = run_guide_commands(sandbox, sections.pop("Commit"))
    assert "AI-Cost: $2.00" in sandbox.run_git("log", "-1")
    assert "Add the login form" in pull_request_table

    sandbox.set_clock(parse_timestamp("2099-01-20T15:00:00Z"))
    spend_dollars(sandbox, repository, 4, branch="feat/login")
    explanation, *_ = run_guide_commands(sandbox, sections.pop("Find out why it cost that much"))
    assert "$6.00" in explanation

    outputs = run_guide_commands(sandbox, sections.pop("Correct the past"))
    assert '($4.00) to "payments"' in outputs[3]
    expected = {("login form", "ABC-13"): 6, ("chores", None): 1}
    assert get_costs(sandbox, "task", "ticket") == expected
    assert not any(sections.values())
