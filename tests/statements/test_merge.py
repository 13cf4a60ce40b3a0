"""`report --with`: statements merged with each other and with the ledger."""

import pytest

from tests.support.transcripts import format_timestamp

DAY_SECONDS = 86_400


def test_newest_statement_wins_for_every_day_of_its_period(sandbox, lead, developer):
    first_day = format_timestamp(sandbox.get_time_ms())[:10]
    sandbox.advance_clock(DAY_SECONDS)
    second_day = format_timestamp(sandbox.get_time_ms())[:10]
    developer.append_call("in both")
    old_path = developer.export_statement("old.json")
    developer.run_cli("task", "renamed", "--amend")
    developer.append_call("in the new one")
    new_path = developer.export_statement("new.json", "--since", second_day)
    arguments = ["--with", old_path, "--with", new_path] * 2
    assert lead.get_calls_by("task", *arguments) == {
        "login": {"developer"},
        "renamed": {"in both", "in the new one"},
    }
    assert lead.get_calls_by("task", *arguments, "--until", first_day) == {"login": {"developer"}}
    # The author's own ledger takes precedence over all of the author's statements.
    assert developer.get_calls_by("task", *arguments) == {
        "renamed": {"developer", "in both", "in the new one"}
    }


def test_statement_of_another_repository_requires_all(sandbox, repository, developer):
    path = developer.export_statement("statement.json")
    assert "another repository" in sandbox.run_cli_expecting_error("report", "--with", path)
    assert sandbox.get_calls_by("person", "--with", path, "--all") == {"Dév": {"developer"}}


@pytest.mark.parametrize(
    "arguments", [["--by", "branch"], ["--by", "agent-type"], ["--session", "1"]], ids=" ".join
)
def test_axis_that_statements_lack_is_rejected(sandbox, repository, arguments):
    assert "Statements hold no" in sandbox.run_cli_expecting_error("report", "--team", *arguments)
