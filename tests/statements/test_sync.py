"""`sync` and `key export`, through a bare remote."""

import json
import os
import shlex
import shutil
import subprocess

import pytest

from gitmeter.consent.signed_documents import sign_document
from gitmeter.statements import refs, remotes, schema
from tests.support.teams import TeamMember, list_statement_refs


def install_hook(git_directory, name, script):
    path = git_directory / "hooks" / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def create_job(sandbox, remote, name, key):
    job = TeamMember(sandbox, remote, name, "CI")
    job.environment["GITMETER_KEY"] = key
    job.append_call(name)
    return job


def test_sync_pushes_only_the_own_ref(sandbox, remote, lead, developer):
    lead.run_cli("sync")
    developer.run_git("config", "push.followTags", "true")
    developer.run_git("config", "remote.origin.mirror", "true")
    developer.run_git("commit", "--allow-empty", "-m", "unpushed")
    developer.run_git("tag", "-a", "-m", "unpushed", "unpushed")
    old_refs = set(sandbox.run_git("for-each-ref", cwd=remote).splitlines())
    document = developer.run_json("sync")
    (changed_ref,) = set(sandbox.run_git("for-each-ref", cwd=remote).splitlines()) ^ old_refs
    assert changed_ref.endswith(document["ref"])
    assert (document["fetched"], document["pushed"], document["totals"]["calls"]) == (1, True, 1)
    assert lead.fetch_calls_by("person") == {"Dév": {"developer"}}


def test_first_sync_says_what_is_shared_and_with_whom(remote, developer):
    notices = developer.run_cli_unchecked("sync").stderr
    assert f"anyone who can fetch from {remote.with_suffix('')}" in notices
    assert "It holds the name Dév" in notices
    assert developer.run_cli_unchecked("sync").stderr == ""


def test_unmeasured_clone_only_fetches_and_stores_nothing(sandbox, remote, developer, reader):
    developer.run_cli("sync")
    assert "Nothing was pushed" in reader.run_cli("sync")
    assert reader.get_calls_by("person", "--team") == {"Dév": {"developer"}}
    assert len(list_statement_refs(sandbox, remote)) == 1
    assert not reader.data_directory.exists()


def test_fetch_only_and_a_clone_that_is_off_push_nothing(sandbox, remote, developer):
    assert developer.run_json("sync", "--fetch-only")["pushed"] is False
    developer.run_cli("off")
    assert developer.run_json("sync")["pushed"] is False
    assert list_statement_refs(sandbox, remote) == []


def test_ref_that_left_the_remote_is_deleted_locally(sandbox, remote, lead, developer):
    ref = developer.run_json("sync")["ref"]
    lead.run_cli("share")
    assert lead.fetch_calls_by("person") == {"Dév": {"developer"}}
    sandbox.run_git("update-ref", "-d", ref, cwd=remote)
    assert lead.fetch_calls_by("person") == {}
    assert len(list_statement_refs(sandbox, lead.clone)) == 1  # which was never pushed


def test_jobs_with_one_key_share_a_ref_and_keep_their_names(sandbox, remote, developer, reader):
    key = developer.run_cli("key", "export")
    developer.run_cli("sync")
    for name in ("job 1", "job 2"):
        create_job(sandbox, remote, name, key).run_cli("sync")
    developer.append_call("later")
    assert "2 other clones" in developer.run_cli("sync")
    assert len(list_statement_refs(sandbox, remote)) == 1
    expected = {"CI": {"job 1", "job 2"}, "Dév": {"developer", "later"}}
    assert reader.fetch_calls_by("person") == developer.fetch_calls_by("person") == expected


def test_machines_with_a_copied_user_key_keep_each_others_rows(sandbox, remote, developer, reader):
    laptop = TeamMember(sandbox, remote, "laptop", is_measured=False)
    laptop.data_directory.mkdir()
    shutil.copy(developer.data_directory / "key", laptop.data_directory)
    laptop.run_cli("on", "--no-hooks")
    laptop.append_call("laptop")
    for member in (developer, laptop):
        member.run_cli("sync")
    developer.run_cli("sync", "--fetch-only")
    developer.publish_statement()
    assert reader.fetch_calls_by("person") == {"Dév": {"developer", "laptop"}}


def test_push_is_retried_when_another_job_pushes_first(sandbox, remote, reader, monkeypatch):
    first_job, second_job = (create_job(sandbox, remote, name, "1" * 64) for name in "ab")
    push_statement = remotes.push_statement

    def push_after_second_job(*args):
        monkeypatch.setattr(remotes, "push_statement", push_statement)
        second_job.run_git("push", "origin", "refs/meter/*")
        return push_statement(*args)

    second_job.run_cli("share")
    monkeypatch.setattr(remotes, "push_statement", push_after_second_job)
    first_job.run_cli("sync")
    assert reader.fetch_calls_by("person") == {"CI": {"a", "b"}}


def test_sync_restores_rows_that_a_forced_push_dropped(sandbox, remote, reader):
    first_job, second_job = (create_job(sandbox, remote, name, "1" * 64) for name in "ab")
    first_job.run_cli("sync")
    second_job.run_cli("sync")
    first_job.publish_statement()
    second_job.run_cli("sync")
    assert reader.fetch_calls_by("person") == {"CI": {"a", "b"}}


def test_partial_clone_keeps_rows_whose_blob_it_has_not_fetched(sandbox, remote, reader):
    sandbox.run_git("config", "uploadpack.allowFilter", "true", cwd=remote)
    create_job(sandbox, remote, "first", "1" * 64).run_cli("sync")
    job = TeamMember(sandbox, remote.as_uri(), "job", "CI", clone_options=["--filter=blob:none"])
    job.environment["GITMETER_KEY"] = "1" * 64
    job.run_git("fetch", "origin", "+refs/meter/*:refs/meter/*")
    job.append_call("partial")
    job.run_cli("sync")
    assert reader.fetch_calls_by("person") == {"CI": {"first", "partial"}}


def test_lease_is_taken_where_the_push_goes(sandbox, remote, developer):
    fork = sandbox.root / "fork.git"
    sandbox.run_git("clone", "--bare", remote, fork)
    developer.run_git("remote", "set-url", "--push", "origin", fork)
    developer.run_cli("sync")
    ref = developer.run_json("sync")["ref"]
    assert (list_statement_refs(sandbox, fork), list_statement_refs(sandbox, remote)) == ([ref], [])


def test_statement_of_a_newer_version_is_not_overwritten(sandbox, remote, developer):
    ref = developer.run_json("sync")["ref"]
    key = bytes.fromhex(developer.run_cli("key", "export"))
    document = sign_document(key, {"format": "gitmeter-statement", "version": 3})
    commit_id = refs.commit_statement(str(remote), ref, json.dumps(document).encode())
    assert "Upgrade gitmeter" in developer.run_cli_expecting_error("sync")
    assert sandbox.run_git("rev-parse", ref, cwd=remote) == commit_id


def test_full_ref_warns_then_fails_and_a_new_key_continues(sandbox, remote, reader, monkeypatch):
    monkeypatch.setattr(schema, "MAX_ROW_COUNT", 2)
    jobs = [create_job(sandbox, remote, name, "1" * 64) for name in "abc"]
    assert "size limit" not in jobs[0].run_cli_unchecked("sync").stderr
    assert "100% of its size limit" in jobs[1].run_cli_unchecked("sync").stderr
    assert "Set GITMETER_KEY" in jobs[2].run_cli_expecting_error("sync")
    jobs[2].environment["GITMETER_KEY"] = "2" * 64
    jobs[2].run_cli("sync")
    assert reader.fetch_calls_by("person") == {"CI": set("abc")}


def test_refusal_gives_the_reason_and_a_next_step_after_one_push(remote, developer):
    install_hook(remote, "pre-receive", "echo x >> attempts; echo 'Only branches here.'; exit 1")
    message = developer.run_cli_expecting_error("sync")
    assert "Only branches here; pre-receive hook declined. Get write access" in message
    assert (remote / "attempts").read_text() == "x\n"


def test_unreachable_remote_gives_the_reason_and_a_next_step(remote, developer):
    shutil.rmtree(remote)
    message = developer.run_cli_expecting_error("sync")
    assert "does not appear to be a git repository" in message
    assert "`git ls-remote origin`" in message


def test_git_cannot_prompt_in_ci(sandbox, developer):
    ssh_path = sandbox.root / "hooks" / "ssh"
    install_hook(
        sandbox.root, "ssh", 'echo "$GIT_TERMINAL_PROMPT $SSH_ASKPASS_REQUIRE" >&2; exit 1'
    )
    environment = developer.environment | {"CI": "true", "GIT_SSH": ssh_path}
    url = "ssh://user:secret@host.invalid/app.git"
    message = developer.run_cli_expecting_error("sync", url, env=environment)
    assert "host.invalid/app: 0 force" in message
    assert "secret" not in message


@pytest.mark.parametrize("name", ["orign", "--upload-pack=/bin/false"])
def test_unknown_remote_is_a_usage_error(developer, name):
    assert "one of origin" in developer.run_cli_expecting_error("sync", "--", name, exit_code=2)


def test_clone_without_a_remote_gets_a_remedy(sandbox, repository):
    assert "git remote add origin" in sandbox.run_cli_expecting_error("sync")


def test_exported_key_is_only_this_repositorys(sandbox, developer):
    key = developer.run_cli("key", "export").strip()
    other_key = developer.run_cli("key", "export", cwd=sandbox.create_repository("other")).strip()
    assert len({key, other_key, (developer.data_directory / "key").read_text().strip()}) == 3


def test_supplied_key_grants_no_consent(developer, reader):
    reader.environment["GITMETER_KEY"] = (developer.data_directory / "key").read_text()
    assert reader.run_json("status", cwd=developer.clone)["measured"] is False


def test_malformed_supplied_key_is_rejected_without_being_printed(sandbox, remote, developer):
    developer.environment["GITMETER_KEY"] = "secret"
    message = developer.run_cli_expecting_error("sync")
    assert message.count("Invalid GITMETER_KEY") == 1
    assert "secret" not in message
    developer.environment["GITMETER_KEY"] = ""
    assert "GITMETER_KEY is empty" in developer.run_cli_unchecked("sync").stderr


@pytest.mark.processes
def test_refusal_by_the_pre_push_hook_has_a_working_remedy(developer, reader):
    hook_path = developer.clone / ".git/hooks/pre-push"
    hook_path.write_text("#!/bin/sh\necho 'tests failed' >&2\nexit 1\n")
    hook_path.chmod(0o755)
    message = developer.run_cli_expecting_error("sync")
    assert "tests failed" in message
    assert "write access" not in message
    environment = os.environ | {name: str(value) for name, value in developer.environment.items()}
    command = shlex.split(message.split("`")[1])
    subprocess.run(command, cwd=developer.clone, env=environment, check=True)
    assert reader.fetch_calls_by("person") == {"Dév": {"developer"}}
