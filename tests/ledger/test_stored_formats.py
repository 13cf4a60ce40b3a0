"""Everything that a release stored can still be read.

For each new format, add a directory to tests/fixtures with test_fixture_generation.py, and never
edit an existing one. The keys in each were generated for the fixture, and protect nothing.
"""

import json
import os
import re
import shutil
from contextlib import closing

import pytest

from gitmeter.git.identity import FileIdentity
from gitmeter.ledger.call_index import SegmentKeys, find_segment_ids, index_calls
from gitmeter.ledger.connection import FORMAT_VERSION, open_ledger
from gitmeter.statements import clone_files
from tests.support.datasets import install_sample
from tests.support.invoices import get_amounts, spend_dollars
from tests.support.ledgers import (
    RELEASE_NAMES,
    assert_fields_preserved,
    assert_release_reports,
    install_release_files,
    load_release_json,
    load_stored_calls,
    query_ledger,
)
from tests.support.samples import FIXTURES_DIRECTORY

# The samples from which each fixture's ledger was ingested.
SAMPLE_NAMES_BY_RELEASE = {
    "v1": ["claude-code/subagents", "claude-code/side-calls", "claude-code/no-request-id"],
    "v2": ["claude-code/subagents", "claude-code/side-calls", "codex/basic"],
    "v3": ["claude-code/subagents", "claude-code/side-calls", "claude-code/retries", "codex/basic"],
}


@pytest.fixture(params=RELEASE_NAMES)
def release_name(request):
    return request.param


def ingest_release_samples_again(sandbox, release_name):
    """Return the result of `ingest` in a new measured clone that has the release's sources."""
    repository = sandbox.create_repository("acme")
    sandbox.run_cli("on", "--no-hooks", cwd=repository)
    for sample_name in SAMPLE_NAMES_BY_RELEASE[release_name]:
        install_sample(sandbox, sample_name, repository)
    return sandbox.run_json("ingest")


def get_itemized_rows(sandbox):
    rows = sandbox.run_json("report", "--all", "--by", "session,agent,model")["rows"]
    return [row for row in rows if row["agent"] != "overhead"]


def test_ledger_gives_the_same_reports(sandbox, release_name):
    install_release_files(sandbox, release_name)
    assert_release_reports(sandbox, release_name)
    assert query_ledger(sandbox, "PRAGMA user_version") == [(FORMAT_VERSION,)]


def test_migrated_ledger_has_the_schema_of_a_new_one(sandbox, release_name):
    schema_query = "SELECT type, name, sql FROM sqlite_master ORDER BY name"
    open_ledger(create=True).close()
    expected_schema = query_ledger(sandbox, schema_query)
    install_release_files(sandbox, release_name)
    open_ledger().close()
    assert query_ledger(sandbox, schema_query) == expected_schema
    assert query_ledger(sandbox, "PRAGMA foreign_key_check") == []


@pytest.mark.parametrize("release_name", ["v1", "v2"])
def test_migrated_call_index_finds_old_and_new_keys(sandbox, release_name):
    install_release_files(sandbox, release_name)
    rows = query_ledger(
        sandbox, "SELECT id, records FROM runs JOIN calls ON run = id WHERE agent != 'overhead'"
    )
    old_ids = {key: segment_id for segment_id, records in rows for key, *_ in json.loads(records)}
    assert old_ids
    with closing(open_ledger()) as ledger:
        index_calls(ledger, [SegmentKeys(segment_id=99, keys=[7])])
        assert find_segment_ids(ledger, {*old_ids, 7, 8}) == old_ids | {7: 99}


def test_stored_calls_deduplicate_when_their_sources_are_read_again(sandbox, release_name):
    install_release_files(sandbox, release_name)
    expected_rows = get_itemized_rows(sandbox)
    result = ingest_release_samples_again(sandbox, release_name)
    assert result["files"] > 0
    assert result["calls"] == 0
    assert get_itemized_rows(sandbox) == expected_rows


def test_stored_calls_gain_agent_ids_when_their_sources_are_read_again(sandbox, release_name):
    install_release_files(sandbox, release_name)
    ingest_release_samples_again(sandbox, release_name)
    agent_ids = [
        stored.attributes["agent_id"]
        for stored in load_stored_calls(sandbox).values()
        if stored.attributes["agent"] == "subagent"
    ]
    assert agent_ids
    assert None not in agent_ids


def enter_release_clone(sandbox, release_name):
    """Change to a new repository with the git config and the identity of the release's clone."""
    repository = sandbox.create_repository("acme", "-b", "feat/login", commit=False)
    os.chdir(repository)
    git_config = (FIXTURES_DIRECTORY / release_name / "git-config").read_text()
    (repository / ".git/config").write_text(git_config)
    location_id = re.search(r'\[meter "(\w+)"', git_config)[1]
    sandbox.monkeypatch.setattr(FileIdentity, "location_id", location_id)
    return repository


def test_git_config_gives_the_same_consent_and_task(sandbox, release_name):
    install_release_files(sandbox, release_name, ["key"])
    enter_release_clone(sandbox, release_name)
    status = sandbox.run_json("status")
    assert (status["measured"], status["task"], status["ticket"]) == (True, "login", "ABC-1")


@pytest.mark.parametrize("command", ["verify", "report --with"])
def test_statement_gives_the_same_totals(sandbox, release_name, command):
    path = FIXTURES_DIRECTORY / release_name / "statement.json"
    totals = sandbox.run_json(*command.split(), path)["totals"]
    assert_fields_preserved([totals], [load_release_json(release_name, "report.json")["totals"]])


@pytest.mark.parametrize(
    ("birth_ns", "expected_id"),
    [(3, "6a1be6dfe52966706407ae85"), (None, "0abb1d62717d314f4d16982e")],
)
def test_location_id_is_the_one_that_releases_signed(birth_ns, expected_id):
    identity = FileIdentity(path="/demo/acme/.git", device=1, inode=2, birth_ns=birth_ns)
    assert identity.location_id == expected_id


@pytest.mark.parametrize("release_name", ["v1", "v2"])
def test_show_groups_subagents_without_a_stored_id_by_type(sandbox, release_name):
    install_release_files(sandbox, release_name)
    (session,) = sandbox.run_json("show", "95b0")["sessions"]
    call_counts = [(agent["type"], agent["calls"]) for agent in session["agents"]]
    expected = [(None, 8), ("general-purpose", 7), ("Explore", 2), ("workflow-subagent", 1)]
    assert sorted(call_counts, key=str) == sorted(expected, key=str)


@pytest.fixture
def format_3_clone(sandbox):
    """Another measured clone of the repository in the ledger of format 3."""
    install_release_files(sandbox, "v3")
    os.chdir(repository := sandbox.create_repository("second"))
    sandbox.run_git("remote", "add", "origin", "https://example.com/acme/app.git")
    sandbox.run_cli("on", "--no-hooks")
    return repository


def test_format_3_gives_the_same_commits_and_budgets(sandbox, format_3_clone):
    expected_report = load_release_json("v3", "commits.json")
    report = sandbox.run_json("report", "--by", ",".join(expected_report["by"]))
    assert_fields_preserved(report["rows"], expected_report["rows"])
    budgets = sandbox.run_json("budget")["budgets"]
    assert {(b["limit_usd"], b["stop"]) for b in budgets} == {(20, True), (300, False)}


def test_format_3_reassignments_can_be_undone(sandbox, format_3_clone):
    for reverted_task in ("chores", "review"):
        assert reverted_task in sandbox.get_output_by("task")
        sandbox.run_cli("undo")
        assert reverted_task not in sandbox.get_output_by("task")


def test_format_3_invoice_is_unchanged_and_still_covers_its_calls(sandbox, format_3_clone):
    expected_invoice = load_release_json("v3", "invoice.json")
    assert sandbox.run_json("invoice", "--show", "2026-001") == expected_invoice
    assert sandbox.run_json("verify", FIXTURES_DIRECTORY / "v3/invoice.json")["total"] == "218.96"
    assert "already on invoice 2026-001" in sandbox.run_cli_expecting_error("invoice")
    sandbox.run_cli("invoice", "--cancel", "2026-001")
    assert sandbox.run_json("invoice", "--plan", "200")["total"] == "200.00"


def test_format_3_ledger_continues_its_statement(sandbox, format_3_clone):
    old_statement = load_release_json("v3", "statement.json")
    statement = json.loads(sandbox.run_cli("export"))
    assert old_statement["forgotten"]
    for field in ("key", "forgotten", "totals"):
        assert statement[field] == old_statement[field]
    totals = sandbox.run_json("report", "--with", FIXTURES_DIRECTORY / "v3/statement.json")[
        "totals"
    ]
    assert_fields_preserved([totals], [load_release_json("v3", "report.json")["totals"]])


def test_format_3_clone_keeps_its_settings_and_key_without_the_ledger(sandbox):
    install_release_files(sandbox, "v3", ["key"])
    repository = enter_release_clone(sandbox, "v3")
    (key_path,) = (FIXTURES_DIRECTORY / "v3").glob("clone-*.json")
    (directory := repository / ".git" / clone_files.DIRECTORY_NAME).mkdir()
    shutil.copy(key_path, directory)
    sandbox.run_cli("status")
    spend_dollars(sandbox, repository, 125, branch="fix/ABC-3", model="house")
    invoice = sandbox.run_json("invoice")
    assert (invoice["to"], invoice["total"]) == ("Acme", "10.95")
    assert get_amounts(invoice, "ticket") == {"ABC-3": "9.20"}
    old_names = {
        section["clone"] for section in load_release_json("v3", "statement.json")["clones"]
    }
    assert {
        section["clone"] for section in json.loads(sandbox.run_cli("export"))["clones"]
    } < old_names
