"""What an ingest copies from reflogs, and when."""

import subprocess

from gitmeter.ingest.reflogs import copy_reflogs
from gitmeter.ledger.connection import open_ledger
from tests.support.ledgers import query_ledger


def test_commits_outlive_their_reflog_and_objects(sandbox, feature):
    commit = feature.commit_call("work")
    sandbox.run_cli("ingest")
    feature.run_git("switch", "main")
    feature.run_git("branch", "-D", "feat")
    feature.run_git("reflog", "expire", "--expire=all", "--all")
    feature.run_git("gc", "--prune=now")
    assert feature.get_calls_by_commit() == {commit: {"work"}}
    assert commit[:10] in sandbox.run_cli("report", "--by", "commit")


def test_unchanged_reflogs_start_no_process(sandbox, project, monkeypatch):
    project.commit_call("work")
    sandbox.run_cli("ingest")
    ledger = open_ledger()
    monkeypatch.delattr(subprocess, "Popen")
    copy_reflogs(ledger)
    assert ledger.total_changes == 0


def test_repeated_copies_add_no_rows(sandbox, feature):
    feature.commit_call("work")
    feature.commit_call("more", "--amend", "--no-edit")
    feature.run_git("rebase", "main")
    snapshots = []
    for _ in range(2):
        feature.run_git("switch", "--detach")
        sandbox.run_cli("ingest")
        tables = ("commits", "branch_starts", "commit_rewrites")
        snapshots.append([query_ledger(sandbox, f"SELECT * FROM {table}") for table in tables])
    assert all(snapshots[0])
    assert snapshots[0] == snapshots[1]


def test_nothing_is_stored_from_outside_consent_nor_any_subject(sandbox, project):
    measured = project.commit_call("confidential-subject")
    project.append_call("committed while off")
    sandbox.run_cli("off")
    while_off = project.create_commit("while off")
    project.run_git("switch", "-c", "private-branch")
    on_private_branch = project.create_commit("private")
    project.run_git("switch", "main")
    sandbox.run_cli("on", "--no-hooks")
    later = project.commit_call("later")
    assert project.get_calls_by_commit() == {
        measured: {"confidential-subject"},
        None: {"committed while off"},
        later: {"later"},
    }
    stored_bytes = sandbox.read_data_directory_bytes()
    assert measured.encode() in stored_bytes
    for text in (while_off, on_private_branch, "private-branch", "confidential"):
        assert text.encode() not in stored_bytes


def test_uncommitted_calls_wait_across_a_pause_in_consent(sandbox, project):
    project.append_call("before")
    sandbox.run_cli("off")
    sandbox.advance_clock()
    sandbox.run_cli("on", "--no-hooks")
    commit = project.commit_call("after")
    assert project.get_calls_by_commit() == {commit: {"before", "after"}}
