"""Version 1 statements beside version 2, and clones that 0.2.0 turned on."""

import json
import re
import shutil

import pytest

from tests.support.samples import FIXTURES_DIRECTORY
from tests.support.teams import TeamMember, list_statement_refs, read_remote_statements

BOTH_CALLS = {"Dév": {"developer", "later"}}


def test_version_2_replaces_version_1_in_the_same_ref(sandbox, remote, developer, reader):
    old_path = developer.export_version_1_statement(
        "old.json", True, made="2999-01-01T00:00:00.000Z"
    )
    assert reader.fetch_calls_by("person") == developer.fetch_calls_by("person")
    developer.run_cli("task", "renamed", "--amend")
    developer.run_cli("sync")
    assert len(list_statement_refs(sandbox, remote)) == 1
    assert "login" not in read_remote_statements(sandbox, remote)
    assert reader.fetch_calls_by("task", "--with", old_path) == {"renamed": {"developer"}}


@pytest.mark.parametrize("is_shared", [False, True])
def test_versions_in_different_zones_count_once(developer, reader, is_shared):
    old_path = developer.export_version_1_statement("old.json", is_shared)
    developer.run_git("config", "meter.timezone", "Pacific/Kiritimati")
    developer.append_call("later")
    developer.run_cli("sync")
    assert reader.fetch_calls_by("person", "--with", old_path) == BOTH_CALLS


def test_version_1_statements_in_different_zones_count_once(developer, reader):
    first_path = developer.export_version_1_statement("first.json")
    developer.run_git("config", "meter.timezone", "Pacific/Kiritimati")
    developer.append_call("later")
    second_path = developer.export_version_1_statement("second.json")
    assert reader.get_calls_by("person", "--with", first_path, "--with", second_path) == BOTH_CALLS


def test_version_1_ref_of_a_lost_key_is_not_doubled(developer, reader):
    developer.export_version_1_statement("old.json", is_shared=True)
    (developer.data_directory / "key").unlink()
    developer.run_cli("on", "--no-hooks")
    developer.append_call("later")
    assert developer.fetch_calls_by("person") == BOTH_CALLS
    new_path = developer.export_statement("new.json")
    assert reader.get_calls_by("person", "--with", new_path) == BOTH_CALLS
    developer.run_cli("sync")
    assert reader.fetch_calls_by("person") == developer.fetch_calls_by("person") == BOTH_CALLS


def test_version_1_refs_of_a_renamed_origin_count_once(sandbox, remote, developer, reader):
    developer.export_version_1_statement("first.json", is_shared=True)
    renamed = remote.rename(sandbox.root / "renamed.git")
    for member in (developer, reader):
        member.run_git("remote", "set-url", "origin", renamed)
    developer.append_call("later")
    developer.export_version_1_statement("second.json", is_shared=True)
    assert reader.fetch_calls_by("person") == reader.fetch_calls_by("person", "--all") == BOTH_CALLS
    developer.run_cli("sync")
    assert reader.fetch_calls_by("person") == developer.fetch_calls_by("person") == BOTH_CALLS


def test_version_1_days_that_a_rebuilt_ledger_lacks_are_kept(sandbox, developer, reader):
    developer.export_version_1_statement("old.json", is_shared=True)
    developer.delete_ledger()
    shutil.rmtree(developer.claude_directory)
    sandbox.advance_clock(86_400)
    developer.append_call("later")
    for _ in range(2):
        developer.run_cli("sync")
        assert reader.fetch_calls_by("person") == developer.fetch_calls_by("person") == BOTH_CALLS


def test_version_1_rows_of_another_machine_with_the_key_are_kept(
    sandbox, remote, developer, reader
):
    developer.export_version_1_statement("old.json", is_shared=True)
    job = TeamMember(sandbox, remote, "job", "CI")
    job.environment["GITMETER_KEY"] = developer.run_cli("key", "export")
    job.append_call("job")
    for member in (job, developer, job):
        member.run_cli("sync")
        assert reader.fetch_calls_by("person") == {"Dév": {"developer"}, "CI": {"job"}}


def test_forget_drops_the_version_1_rows_too(developer, reader):
    old_path = developer.export_version_1_statement("old.json", is_shared=True)
    developer.run_cli("forget", "--yes")
    developer.run_cli("sync")
    assert reader.fetch_calls_by("person", "--with", old_path) == {}


def test_fixtures_of_both_versions_verify_and_add_up(sandbox):
    directory = FIXTURES_DIRECTORY / "statements"
    paths = sorted(directory.glob("version-*.json"))
    assert [sandbox.run_json("verify", path)["valid"] for path in paths] == [True, True]
    arguments = [argument for path in paths for argument in ("--with", path)]
    rows = sandbox.run_json("report", "--by", "person,task", *arguments)["rows"]
    expected = json.loads((directory / "report.json").read_text())["rows"]
    assert [{name: row[name] for name in expected[0]} for row in rows] == expected


@pytest.mark.parametrize("is_synced", [False, True])
def test_forget_names_the_version_1_ref_that_no_tombstone_covers(developer, reader, is_synced):
    developer.export_version_1_statement("old.json", is_shared=True)
    (developer.data_directory / "key").unlink()
    developer.run_cli("on", "--no-hooks")
    if is_synced:
        developer.run_cli("sync")
    notices = developer.run_cli_unchecked("forget", "--yes").stderr
    (command,) = re.findall("`git (push .*)`", notices)
    developer.run_git(*command.split())
    developer.run_cli("sync")
    assert reader.fetch_calls_by("person") == {}


@pytest.mark.parametrize(
    "urls",
    [
        (
            "https://dev.azure.com/Org/My%20Project/_git/App",
            "git@ssh.dev.azure.com:v3/Org/My%20Project/App",
        ),
        ("https://org.visualstudio.com/web/_git/app", "https://dev.azure.com/org/web/_git/app"),
        ("https://git.example.com/scm/web/app.git", "ssh://git@git.example.com:7999/web/app.git"),
    ],
)
@pytest.mark.parametrize("author_index", [0, 1])
def test_version_1_file_matches_over_another_transport(developer, reader, urls, author_index):
    developer.run_git("remote", "set-url", "origin", urls[author_index])
    path = developer.export_version_1_statement("old.json")
    reader.run_git("remote", "set-url", "origin", urls[1 - author_index])
    assert reader.get_calls_by("person", "--with", path) == {"Dév": {"developer"}}
    reader.run_git("remote", "set-url", "origin", urls[1 - author_index] + "2")
    assert "another repository" in reader.run_cli_expecting_error("report", "--with", path)
