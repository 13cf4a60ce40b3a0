"""The main job, and each command once."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import psutil
import pytest

from gitmeter.ingest import jobs
from tests.platforms.processes import run_executable, run_launcher
from tests.support.budgets import append_priced_call
from tests.support.hook_commands import read_settings, snapshot_files
from tests.support.hooks import PROMPT_EVENT, SETTINGS_PATH
from tests.support.samples import SAMPLES_DIRECTORY
from tests.support.sandbox import wait_until
from tests.support.teams import TeamMember, create_remote
from tests.support.transcripts import SESSION_1

TASK = "résumé 登录"


def has_background_ingest(directory):
    try:
        command_lines = [entry.info["cmdline"] or [] for entry in psutil.process_iter(["cmdline"])]
    except OSError:  # under Wine, for a process that is exiting
        return True
    return any("--ingest" in words and str(directory) in words for words in command_lines)


def count_stored_records(sandbox):
    """Read the ledger directly, because a command would ingest."""
    with closing(sqlite3.connect(sandbox.ledger_path)) as ledger:
        return ledger.execute("SELECT total(record_count) FROM segments").fetchone()[0]


@pytest.mark.processes
def test_main_job_through_the_executable_and_the_hook(sandbox):
    clone = sandbox.create_repository("ácme 项目", "--initial-branch=feat")
    os.chdir(clone)
    original_files = snapshot_files(clone)
    append_priced_call(sandbox, clone, 7)  # before consent
    run_executable("on")
    assert PROMPT_EVENT in read_settings(clone / SETTINGS_PATH)["hooks"]

    prompt = f'/meter task "{TASK}" --ticket ABC-1'
    reply = run_launcher(sandbox, clone, hook_event_name=PROMPT_EVENT, prompt=prompt)
    assert TASK in json.loads(reply)["reason"]
    assert run_launcher(sandbox, clone, hook_event_name=PROMPT_EVENT, prompt="continue") == ""
    append_priced_call(sandbox, clone, 2)
    run_launcher(sandbox, clone, hook_event_name="Stop")
    wait_until(lambda: count_stored_records(sandbox) == 1, timeout_seconds=90)
    wait_until(lambda: not has_background_ingest(clone), timeout_seconds=90)

    (row,) = json.loads(run_executable("report", "--by", "ticket,task", "--json"))["rows"]
    assert (row["ticket"], row["task"], float(row["cost_usd"])) == ("ABC-1", TASK, 2)
    log = run_executable("log", "--json")
    assert TASK in json.dumps(json.loads(log), ensure_ascii=False)
    assert "\r" not in log
    run_executable("off")
    assert snapshot_files(clone) == original_files


@pytest.mark.processes
def test_status_line_refreshes_in_the_background(sandbox, repository):
    sandbox.run_cli("task", TASK)
    append_priced_call(sandbox, repository, 2)
    wait_until(lambda: "$2.00" in run_launcher(sandbox, repository, "--statusline"), 90)
    wait_until(lambda: not has_background_ingest(repository), timeout_seconds=90)
    line = run_executable("statusline")
    assert TASK in line and "$2.00" in line


def test_read_commands_show_the_task(sandbox, repository):
    sandbox.run_cli("task", TASK)
    append_priced_call(sandbox, repository, 2, tools=["Bash"])
    for format_name in ("table", "json", "csv", "markdown", "html"):
        assert TASK in sandbox.run_cli("report", "--format", format_name), format_name
    for arguments in (["status"], ["log"], ["show", SESSION_1]):
        assert "$2.00" in sandbox.run_cli(*arguments), arguments
    assert "Bash" in sandbox.run_cli("tools")


def test_reassign_undo_and_budget(sandbox, repository):
    sandbox.run_cli("task", "login")
    append_priced_call(sandbox, repository, 2)
    sandbox.run_cli("reassign", "--task", "login", "--branch", "feat", "--to", TASK)
    assert set(sandbox.get_output_by("task")) == {TASK}
    sandbox.run_cli("undo")
    assert set(sandbox.get_output_by("task")) == {"login"}
    sandbox.run_cli("budget", "1")
    assert sandbox.run_cli_unchecked("budget", "--check").exit_code == 4


def test_issued_invoice_survives_a_corrupt_ledger(sandbox, repository):
    sandbox.run_cli("task", TASK)
    append_priced_call(sandbox, repository, 2)
    sandbox.advance_clock(40 * 86_400)
    sandbox.run_cli("invoice", "--since", "2020-01-01", "--issue", "-o", "invoice.json")
    content = (repository / "invoice.json").read_bytes()
    sandbox.run_cli("verify", "invoice.json")
    (entry,) = sandbox.run_json("invoice", "--list")["invoices"]

    sandbox.ledger_path.write_bytes(b"corrupt" * 1000)
    assert "doctor --repair" in sandbox.run_cli_expecting_error("report")
    sandbox.run_cli("doctor", "--repair")
    sandbox.run_cli("invoice", "--show", entry["number"], "-o", "restored.json")
    assert (repository / "restored.json").read_bytes() == content


def test_sync_shares_calls_through_a_remote(sandbox):
    remote = create_remote(sandbox)
    lead = TeamMember(sandbox, remote, "lead", "Lead")
    developer = TeamMember(sandbox, remote, "developer", "Dév")
    developer.append_call("shared")
    developer.run_cli("sync")
    lead.run_cli("sync", "--fetch-only")
    assert lead.get_calls_by("person", "--team") == {"Dév": {"shared"}}


@pytest.mark.processes
def test_executable_and_launcher_start_workers_for_many_sources(sandbox, repository):
    source_count = jobs.JOB_BYTES // jobs.SOURCE_OVERHEAD_BYTES + 1
    for number in range(source_count):
        sandbox.append_call(repository, session=f"{number:08}{SESSION_1[8:]}")
    assert json.loads(run_executable("scan", "--json"))["totals"]["calls"] == source_count
    run_launcher(sandbox, repository, "--ingest", "0", str(repository))
    assert count_stored_records(sandbox) == source_count


@pytest.mark.parametrize("client", ["claude-code", "codex", "copilot", "gemini", "opencode"])
def test_scan_reads_each_client(sandbox, client):
    directory = sandbox.root / "50% #1 é"  # a SQLite URI must escape these characters
    shutil.copytree(SAMPLES_DIRECTORY / client / "basic", directory, copy_function=shutil.copyfile)
    expected = json.loads((directory / "expected.json").read_bytes())
    if client == "opencode":
        with closing(sqlite3.connect(directory / "opencode.db")) as database:
            database.executescript((directory / "opencode.sql").read_text(encoding="utf-8"))
    totals = sandbox.run_json("scan", directory)["totals"]
    assert totals["calls"] == expected["calls"]
