"""Only a signed interval in the clone's own config grants consent."""

import os

import pytest

from tests.support.clones import get_unmeasured_cause, read_interval_setting
from tests.support.transcripts import parse_timestamp


def test_restored_config_does_not_reopen_closed_interval(sandbox, repository):
    config_path = repository / ".git/config"
    config_before_off = config_path.read_bytes()
    sandbox.run_cli("off")
    config_path.write_bytes(config_before_off)
    sandbox.append_call(repository, "after_restore")
    assert get_unmeasured_cause(sandbox, repository) == "off"
    sandbox.run_cli("on")
    sandbox.append_call(repository, "after_on")
    assert sandbox.get_stored_calls() == {"after_on"}


def test_interval_removed_from_config_closes_at_next_ingest(sandbox, repository):
    sandbox.run_git("config", "--unset", read_interval_setting(sandbox).key)
    sandbox.append_call(repository, "before_ingest")
    assert sandbox.get_stored_calls() == {"before_ingest"}
    sandbox.append_call(repository, "after_ingest")
    assert sandbox.get_stored_calls() == {"before_ingest"}


def test_edited_interval_grants_no_consent(sandbox):
    os.chdir(path := sandbox.create_repository("acme"))
    call_time_ms = parse_timestamp(sandbox.append_call(path, "before_on")["timestamp"])
    sandbox.run_cli("on")
    setting = read_interval_setting(sandbox)
    sandbox.run_git("config", setting.key, f"{call_time_ms} {setting.end} {setting.signature}")
    assert sandbox.get_stored_calls() == set()


@pytest.mark.parametrize("scope", ["--global", "--local"])
def test_interval_in_included_file_grants_no_consent(sandbox, repository, scope):
    key, *value = read_interval_setting(sandbox)
    included_path = sandbox.root / "included"
    sandbox.run_git("config", "--unset", key)
    sandbox.run_git("config", "--file", included_path, key, " ".join(value))
    sandbox.run_git("config", scope, "include.path", included_path)
    assert get_unmeasured_cause(sandbox, repository) == "off"


def test_users_with_different_keys_consent_independently(sandbox, repository):
    other_user = {"GITMETER_HOME": sandbox.root / "other"}
    sandbox.run_cli("on", cwd=sandbox.create_repository("elsewhere"), env=other_user)
    sandbox.append_call(repository, "first_user_only")
    assert get_unmeasured_cause(sandbox, repository, env=other_user) == "seal"
    sandbox.run_cli("on", env=other_user)
    sandbox.append_call(repository, "both_users")
    assert sandbox.get_calls_by("agent", env=other_user) == {"main": {"both_users"}}
    assert sandbox.get_stored_calls() == {"first_user_only", "both_users"}
    assert sandbox.run_json("status")["measured"]
