"""Generating a release's directory for tests/fixtures:

PYTEST_FIXTURE_DIRECTORY=$PWD/tests/fixtures/v4 pytest tests/ledger/test_fixture_generation.py
"""

import os
import shutil
import sqlite3
from contextlib import closing
from itertools import product
from pathlib import Path

from gitmeter.git import identity
from gitmeter.statements import clone_files
from gitmeter.statements.clone_keys import KEY_FILE_PATTERN
from tests.support.commits import Project
from tests.support.datasets import install_sample
from tests.support.hooks import HookClient
from tests.support.invoices import set_date, spend_dollars
from tests.support.ledgers import query_ledger
from tests.support.transcripts import SESSION_2

OUTPUT_DIRECTORY = os.environ.get("PYTEST_FIXTURE_DIRECTORY")
ORIGIN = "https://example.com/acme/app.git"
NEUTRAL_ROOT = "/demo"
SAMPLE_NAMES = [
    "claude-code/subagents",
    "claude-code/side-calls",
    "claude-code/retries",
    "codex/basic",
]
SETTINGS = {
    "meter.name": "Dev",
    "meter.ticketPattern": "[A-Z]+-[0-9]+",
    "meter-rate.house.output": "2",
    "meter-invoice.to": "Acme",
    "meter-invoice.currency": "EUR",
    "meter-invoice.exchange-rate": "0.92",
    "meter-invoice.tax": "19",
}
COMMANDS_BY_FILENAME = {
    "report.json": "report --by task,ticket,agent,model",
    "log.json": "log",
    "commits.json": "report --by commit,branch,source",
    "invoice.json": "invoice --show 2026-001",
}
# Their rows are pending work or caches, which an ingest or a hook creates again.
TRANSIENT_TABLES = {
    *("cached_costs", "cost_versions", "session_source_states", "client_directories"),
    *("deferred_sessions", "retry_triggers", "fired_triggers", "unreconciled_sessions"),
    *("hook_worktrees", "hook_sessions", "client_processes", "shown_notices", "pricing_attempts"),
    *("price_cache", "segment_rollups"),
}


def create_measured_clone(sandbox, name, origin):
    path = sandbox.create_repository(name)
    sandbox.run_git("remote", "add", "origin", origin, cwd=path)
    sandbox.run_cli("on", "--no-hooks", "--as", "Dev", cwd=path)
    return path


def record_work(sandbox, project):
    """Store calls, commits, declarations, corrections and budgets."""
    project.run_git("switch", "-c", "feat/login")
    sandbox.run_cli("task", "signin", "--ticket", "ABC-1")
    HookClient(sandbox, project.path).send_event("SessionStart", source="startup")
    for sample_name in SAMPLE_NAMES:
        install_sample(sandbox, sample_name, project.path)
    sandbox.advance_clock(3600)
    spend_dollars(sandbox, project.path, 10, branch="feat/login")
    project.create_commit("first")
    project.run_git("commit", "--amend", "-m", "amended")
    spend_dollars(sandbox, project.path, 5, branch="feat/login")
    project.create_commit("second")
    spend_dollars(sandbox, project.path, 3, branch="fix/ABC-2")
    spend_dollars(sandbox, project.path, 25, branch="feat/login", model="house")
    sandbox.run_cli("task", "login", "--amend", "--ticket", "ABC-1")
    sandbox.run_cli("reassign", "--commits", "HEAD~1..HEAD", "--to", "review")
    sandbox.run_cli("reassign", "--unattributed", "--to", "chores")
    sandbox.run_cli("budget", "20", "--stop")
    sandbox.run_cli("budget", "300", "--period", "month")


def close_clone_with_future_call(sandbox):
    path = create_measured_clone(sandbox, "closed", ORIGIN)
    sandbox.append_call(path, session="closed", time_ms=sandbox.get_time_ms() + 3_600_000)
    sandbox.run_cli("off", cwd=path)


def forget_shared_clone(sandbox):
    path = create_measured_clone(sandbox, "forgotten", ORIGIN)
    sandbox.append_call(path, session=SESSION_2)
    sandbox.run_cli("share", cwd=path)
    sandbox.run_cli("forget", "--yes", cwd=path)


def copy_ledger_with_neutral_paths(sandbox, path):
    with closing(sqlite3.connect(sandbox.ledger_path, isolation_level=None)) as ledger:
        ledger.execute("VACUUM INTO ?", [str(path)])
    with closing(sqlite3.connect(path, isolation_level=None)) as copy:
        columns = copy.execute(
            """SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c
            WHERE t.type = 'table'"""
        ).fetchall()
        for (table, column), value_type in product(columns, ["text", "blob"]):
            copy.execute(
                f"""UPDATE {table}
                SET "{column}" = CAST(replace("{column}", :root, :neutral_root) AS {value_type})
                WHERE typeof("{column}") = '{value_type}' AND instr("{column}", :root) = 1""",
                {"root": str(sandbox.root), "neutral_root": NEUTRAL_ROOT},
            )
        copy.execute("VACUUM")


def list_empty_tables(sandbox):
    names = query_ledger(sandbox, "SELECT name FROM sqlite_master WHERE type = 'table'")
    return {name for (name,) in names if not query_ledger(sandbox, f"SELECT 1 FROM {name} LIMIT 1")}


def test_generated_fixture_fills_every_table_and_has_no_local_path(sandbox, monkeypatch):
    monkeypatch.setattr("platform.node", lambda: "demo")
    monkeypatch.setattr("gitmeter.consent.clock_correction.read_first_line", lambda _: "boot id")
    monkeypatch.setattr(identity, "read_birth_ns", lambda *_: None)  # no call may precede a clone
    set_date(sandbox, "2026-11-10")
    os.chdir(repository := create_measured_clone(sandbox, "acme", "https://example.com/old.git"))
    for key, value in SETTINGS.items():
        sandbox.run_git("config", key, value)
    sandbox.run_git("remote", "set-url", "origin", ORIGIN)
    record_work(sandbox, Project(sandbox, repository))
    close_clone_with_future_call(sandbox)
    forget_shared_clone(sandbox)
    set_date(sandbox, "2026-12-20")  # longer after the last ingest than transcripts are kept
    sandbox.run_cli("invoice", "--issue", "--plan", "200")
    sandbox.run_cli("share")

    (directory := Path(OUTPUT_DIRECTORY or sandbox.root / "fixture")).mkdir()
    sandbox.run_cli("export", "-o", directory / "statement.json")
    for filename, command in COMMANDS_BY_FILENAME.items():
        (directory / filename).write_text(sandbox.run_cli(*command.split(), "--json"))
    copy_ledger_with_neutral_paths(sandbox, directory / "ledger.sqlite")
    shutil.copy(sandbox.key_path, directory)
    shutil.copy(repository / ".git/config", directory / "git-config")
    for path in clone_files.list_clone_files(repository / ".git", KEY_FILE_PATTERN):
        shutil.copy(path, directory)

    assert list_empty_tables(sandbox) - TRANSIENT_TABLES == set()
    for path in directory.iterdir():
        assert os.fsencode(sandbox.root) not in path.read_bytes(), path.name
