"""A clone's days count once, whatever happens to its key, ledger, origin or time zone."""

import json
import shutil
import time

import pytest

from tests.support.clones import copy_clone
from tests.support.teams import TeamMember, list_statement_refs
from tests.support.transcripts import format_timestamp

DAY_SECONDS = 86_400


def list_clone_names(member, **options):
    return {
        section["clone"] for section in json.loads(member.run_cli("export", **options))["clones"]
    }


def assert_team_calls(expected, *members):
    for member in members:
        assert member.fetch_calls_by("person", "--all") == {"Dév": expected}


def test_lost_key_does_not_double_the_calls(sandbox, remote, developer, reader):
    developer.publish_statement()
    (developer.data_directory / "key").unlink()
    developer.run_cli("on", "--no-hooks")
    developer.append_call("later")
    developer.publish_statement()
    assert len(list_statement_refs(sandbox, remote)) == 2
    assert_team_calls({"developer", "later"}, reader, developer)


def test_lost_data_directory_loses_no_call_of_that_day(developer, reader):
    developer.run_cli("sync")
    shutil.rmtree(developer.data_directory)
    developer.run_cli("on", "--no-hooks")
    developer.append_call("later")
    developer.run_cli("sync")
    assert_team_calls({"developer", "later"}, reader, developer)


def test_rebuilt_ledger_keeps_the_identity_and_overrides_nothing(developer, reader):
    developer.run_cli("sync")
    clone_names = list_clone_names(developer)
    developer.delete_ledger()
    shutil.rmtree(developer.claude_directory)
    assert_team_calls({"developer"}, developer)
    developer.append_call("later")
    developer.run_cli("sync")
    assert list_clone_names(developer) == clone_names
    assert_team_calls({"developer", "later"}, reader, developer)


def test_rebuilt_ledger_does_not_override_a_task_that_it_lost(developer, reader):
    developer.run_cli("reassign", "--task", "login", "--since", "2020-01-01", "--to", "payments")
    developer.run_git("config", "--remove-section", "branch.main")
    developer.run_cli("sync")
    developer.delete_ledger()
    assert developer.get_calls_by("task") == {None: {"developer"}}
    developer.run_cli("sync", "--fetch-only")
    developer.run_cli("share")
    developer.run_git("push", "--force", "origin", "refs/meter/*")
    assert reader.fetch_calls_by("task") == {"payments": {"developer"}}


def test_copy_gets_its_own_key(developer):
    copy = copy_clone(developer.clone, developer.home / "copy")
    developer.run_cli("on", "--no-hooks", cwd=copy)
    assert len(list_clone_names(developer)) == 2


def test_another_user_of_the_same_clone_gets_their_own_key(sandbox, remote, developer, reader):
    guest = TeamMember(sandbox, remote, "guest", is_measured=False)
    guest.clone = guest.cli_options["cwd"] = developer.clone
    guest.run_cli("on", "--as", "Guest", "--no-hooks")
    guest.append_call("guest")
    developer.append_call("later")
    for member in (developer, guest):
        member.run_cli("sync")
    assert reader.fetch_calls_by("person") == {"Dév": {"developer", "later"}, "Guest": {"guest"}}


def test_renamed_origin_does_not_double_the_calls(sandbox, remote, developer, reader):
    developer.publish_statement()
    renamed = remote.rename(sandbox.root / "renamed.git")
    for member in (developer, reader):
        member.run_git("remote", "set-url", "origin", renamed)
    developer.append_call("later")
    developer.publish_statement()
    assert_team_calls({"developer", "later"}, reader, developer)
    assert reader.get_calls_by("person", "--team") == {"Dév": {"developer", "later"}}


def test_time_zone_is_fixed_at_the_first_statement(developer, reader):
    first_path = developer.export_statement("first.json")
    developer.run_git("config", "meter.timezone", "Pacific/Kiritimati")  # where it is tomorrow
    second_path = developer.export_statement("second.json")
    assert json.loads(second_path.read_text())["timezone"] == "UTC"
    calls = reader.get_calls_by("day", "--with", first_path, "--with", second_path)
    assert calls == reader.get_calls_by("day", "--with", first_path)


def test_future_date_of_a_statement_decides_nothing(sandbox, developer, reader):
    sandbox.advance_clock(400 * DAY_SECONDS)
    future_path = developer.export_statement("future.json")
    sandbox.advance_clock(-400 * DAY_SECONDS)
    developer.run_cli("task", "renamed", "--amend")
    path = developer.export_statement("statement.json")
    calls = reader.get_calls_by("task", "--with", path, "--with", future_path)
    assert calls == {"renamed": {"developer"}}


@pytest.mark.parametrize("is_rebuilt", [False, True])
def test_corrections_with_the_same_calls_win(developer, reader, is_rebuilt):
    developer.run_cli("sync")
    old_path = developer.export_statement("old.json")
    if is_rebuilt:
        developer.delete_ledger()
    developer.run_cli("reassign", "--client", "claude-code", "--to", "payments")
    model = developer.run_json("report", "--by", "model")["rows"][0]["model"]
    developer.run_git("config", f"meter-rate.{model}.output", "1")
    developer.run_cli("ingest", "--reprice")
    developer.run_cli("sync")
    assert reader.fetch_calls_by("task", "--with", old_path) == {"payments": {"developer"}}
    team_totals = reader.run_json("report", "--team", "--with", old_path)["totals"]
    assert team_totals == developer.run_json("report")["totals"]
    assert team_totals != reader.run_json("verify", old_path)["totals"]


def test_deleted_clone_is_not_called_measured(sandbox, remote, developer):
    second_clone = developer.create_second_clone(remote)
    shutil.rmtree(second_clone)
    developer.run_cli("ingest")
    sandbox.advance_clock(3 * DAY_SECONDS)
    sections = json.loads(developer.run_cli("export"))["clones"]
    assert sorted(first == last for ((first, last),) in (s["measured"] for s in sections)) == [
        False,
        True,
    ]


def test_second_clone_keeps_the_name_unless_it_is_anonymous(remote, developer, reader):
    second_clone = developer.create_second_clone(remote)
    developer.append_call("second", second_clone)
    developer.run_cli("sync", cwd=second_clone)
    assert_team_calls({"developer", "second"}, reader, developer)
    developer.run_cli("on", "--anonymous", "--no-hooks", cwd=second_clone)
    developer.run_cli("on", "--no-hooks", cwd=second_clone)
    assert "Dév" not in developer.run_cli("share", cwd=second_clone)


def test_meter_name_is_the_default_name(reader):
    reader.run_git("config", "meter.name", "Default")
    assert reader.run_json("on", "--no-hooks")["person"] == "Default"
    reader.run_cli("on", "--as", "Given", "--no-hooks")
    assert reader.run_json("on", "--no-hooks")["person"] == "Given"


def test_zone_without_an_iana_name_is_fixed_as_its_offset(sandbox, developer, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "XYZ-13:30")  # POSIX syntax for UTC+13:30, where it is tomorrow
        time.tzset()
        first_statement = json.loads(developer.run_cli("export"))
    time.tzset()
    statement = json.loads(developer.run_cli("export"))
    assert statement["timezone"] == first_statement["timezone"] == "UTC+13:30"
    tomorrow = format_timestamp(sandbox.get_time_ms() + DAY_SECONDS * 1000)[:10]
    assert [row[0] for row in statement["clones"][0]["rows"]] == [tomorrow]
