"""The total of one task or session is an indexed read, on a connection that cannot write."""

import re
import sqlite3
from contextlib import closing

import pytest

from gitmeter.ledger.clones import list_clones
from gitmeter.ledger.connection import open_read_only_ledger
from gitmeter.model.records import sum_records
from gitmeter.operations.settings import create_calendar, load_settings
from gitmeter.reports.query import AxisFilter, Query, load_usage_records
from tests.support.transcripts import SESSION_1, SESSION_2

# A search by clone or by time alone would still read a clone's whole history.
SELECTIVE_SEARCH_PATTERN = re.compile(r"SEARCH segments .*\b((lead_)?session_id|branch|rowid)=\?")


@pytest.fixture
def ledger(sandbox, repository):
    """A read-only connection to a ledger in which `login` is bound to a session and a branch."""
    sandbox.append_call(repository, "before task")
    sandbox.run_git("switch", "-c", "feat")
    environment = {"CLAUDE_CODE_SESSION_ID": SESSION_1}
    sandbox.run_cli("task", "login", "--ticket", "ABC-1", env=environment)
    sandbox.append_call(repository, "by session")
    sandbox.append_call(repository, "by branch", session=SESSION_2, branch="feat")
    sandbox.append_call(repository, "unattributed", session=SESSION_2)
    sandbox.run_cli("ingest")
    with closing(open_read_only_ledger()) as ledger:
        yield ledger


def list_segment_plan_steps(ledger, statements):
    """Return the steps of the query plans of `statements` that read the table `segments`."""
    return [
        detail
        for statement in statements
        for *_, detail in ledger.execute(f"EXPLAIN QUERY PLAN {statement}")
        if re.search(r"\bsegments\b", detail)
    ]


@pytest.mark.parametrize(
    ("axis", "value", "expected_calls"),
    [
        ("task", "login", {"by session", "by branch"}),
        ("ticket", "ABC-1", {"by session", "by branch"}),
        ("session", SESSION_1, {"before task", "by session"}),
        ("branch", "feat", {"by branch"}),
    ],
)
def test_total_does_not_scan_the_segments(sandbox, ledger, axis, value, expected_calls):
    (clone,) = list_clones(ledger)
    calendar = create_calendar(load_settings())
    query = Query(calendar, clone.repository, filters=(AxisFilter(axis, (value,)),))
    statements = []
    ledger.set_trace_callback(statements.append)
    totals = sum_records(load_usage_records(ledger, query))
    ledger.set_trace_callback(None)
    names = sandbox.calls.decode_names({"calls": totals.call_count, "output": totals.output})
    assert names == expected_calls
    steps = list_segment_plan_steps(ledger, statements)
    assert steps
    assert [step for step in steps if not SELECTIVE_SEARCH_PATTERN.match(step)] == []


def test_read_only_connection_rejects_writes(ledger):
    with pytest.raises(sqlite3.OperationalError, match="readonly"):
        ledger.execute("DELETE FROM segments")
