"""`share` and `report --team`, through a bare remote."""

import json
import os
import shutil

import pytest

from tests.support.teams import TeamMember


@pytest.fixture
def fetched_statements(sandbox, remote, lead, developer):
    """Publish from three machines, one of them twice, and fetch into the lead's clone."""
    laptop = TeamMember(sandbox, remote, "laptop", "Dév")
    lead.append_call("lead shared")
    laptop.append_call("laptop")
    for member in (lead, developer, laptop, developer):
        fetch_arguments = member.publish_statement()
    sandbox.run_git(*fetch_arguments, cwd=lead.clone)
    lead.append_call("lead unshared")


def test_pushing_all_branches_does_not_publish_a_statement(sandbox, remote, developer):
    developer.run_cli("share")
    sandbox.run_git("push", "--all", cwd=developer.clone)
    assert sandbox.run_git("for-each-ref", "refs/meter", cwd=remote) == ""


def test_team_report_merges_the_ledger_with_the_statements_of_others(lead, fetched_statements):
    lead_calls = {"lead shared", "lead unshared"}
    developer_calls = {"developer", "laptop"}
    assert lead.get_calls_by("person", "--team") == {"Lead": lead_calls, "Dév": developer_calls}
    assert lead.get_calls_by("ticket", "--team", "--person", "Dév") == {"ABC-1": developer_calls}
    assert list(lead.get_calls_by("repository", "--team").values()) == [
        lead_calls | developer_calls
    ]


def test_report_without_team_ignores_fetched_statements(lead, fetched_statements):
    assert lead.get_calls_by("person") == {"Lead": {"lead shared", "lead unshared"}}


def test_team_report_names_contributors_in_every_format(lead, fetched_statements):
    assert lead.run_cli("report", "--team").count("Statement by Dév, key ") == 2
    for format_name in ("csv", "markdown", "html"):
        assert "Dév" in lead.run_cli("report", "--team", "--by", "person", "--format", format_name)


def test_forget_deletes_only_the_own_ref_and_warns_of_pushed_copies(
    sandbox, lead, fetched_statements
):
    result = sandbox.run_cli_unchecked("forget", "--yes", **lead.cli_options)
    assert "pushed copies cannot be recalled" in result.stderr
    assert len(sandbox.run_git("for-each-ref", "refs/meter", cwd=lead.clone).splitlines()) == 2


def test_team_report_skips_invalid_refs_with_a_warning(sandbox, lead, developer):
    sandbox.run_git(*developer.publish_statement(), cwd=lead.clone)
    os.chdir(lead.clone)
    valid_ref = sandbox.run_git("for-each-ref", "--format=%(refname)", "refs/meter")
    sandbox.run_git("update-ref", "refs/meter/no-file", "HEAD")
    sandbox.run_git("update-ref", "refs/meter/wrong-name", valid_ref)
    shutil.copy(sandbox.home / ".gitconfig", "statement.json")
    sandbox.run_git("add", "statement.json")
    sandbox.run_git("commit", "-m", "not JSON")
    sandbox.run_git("update-ref", "refs/meter/not-json", "HEAD")
    result = sandbox.run_cli_unchecked("report", "--team", "--json", **lead.cli_options)
    assert result.exit_code == 0
    assert sandbox.calls.decode_names(json.loads(result.stdout)["totals"]) == {"developer"}
    assert result.stderr.count("Left out: refs/meter/") == 3
