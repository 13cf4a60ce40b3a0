"""Rollups change no result."""

import sqlite3
from contextlib import closing

from hypothesis import given
from hypothesis import strategies as st

from gitmeter.ledger import rollups
from gitmeter.ledger.clones import list_clones
from gitmeter.ledger.connection import open_read_only_ledger
from gitmeter.reports.periods import Calendar
from gitmeter.reports.query import Query, load_usage_records
from tests.support.ledgers import query_ledger
from tests.support.properties import (
    SANDBOX_SETTINGS,
    create_example_sandbox,
    create_measured_repository,
)
from tests.support.transcripts import SESSION_1, SESSION_2, format_timestamp

SESSIONS = [f"{number}{SESSION_1[1:]}" for number in range(1, 10)]
BRANCHES = ["main", "feat", "HEAD"]


def add_distant_segment(sandbox, path):
    """Ingest a call and give it a segment id after which all earlier segments count as old."""
    sandbox.append_call(path, session="distant")
    sandbox.run_cli("ingest")
    offset = rollups.CHUNK_SIZE + rollups.RECENT_SEGMENT_COUNT
    with closing(sqlite3.connect(sandbox.ledger_path)) as ledger, ledger:
        (last_id,) = ledger.execute("SELECT max(segment_id) FROM segments").fetchone()
        for table in ("segments", "segment_calls"):
            statement = f"UPDATE {table} SET segment_id = segment_id + ? WHERE segment_id = ?"
            ledger.execute(statement, (offset, last_id))


def append_random_call(sandbox, path, random):
    sandbox.advance_clock(random.choice([5, 5, 40_000]))
    sandbox.append_call(
        path,
        session=random.choice(SESSIONS),
        branch=random.choice(BRANCHES),
        model=random.choice(["claude-opus-4-8", "claude-opus-4-8", "unlisted"]),
        output=random.randrange(1, 1000),
        usage=random.choice([{}, {"cache_read_input_tokens": None}]),
        tools=random.sample(["Read", "Edit", "Bash"], 2),
    )


def change_attribution(sandbox, random):
    name, session = random.choice("abc"), random.choice(SESSIONS)
    commands = [
        ["task", name, "--ticket", name.upper()],
        ["task", name, "--branch", "feat"],
        ["task", name, "--session", session],
        ["reassign", "--session", session, "--to", name],
        ["reassign", "--task", random.choice("abc"), "--branch", "feat", "--to", name],
        ["reassign", "--until", format_timestamp(sandbox.get_time_ms() - 10**8), "--to", name],
    ]
    sandbox.run_cli_unchecked(*random.choice(commands))


@SANDBOX_SETTINGS
@given(random=st.randoms(use_true_random=True))
def test_results_equal_those_without_rollups(sandbox, monkeypatch, random):
    sandbox = create_example_sandbox(sandbox)
    path = create_measured_repository(sandbox)
    sandbox.run_git("branch", "feat")
    for index in range(40):
        append_random_call(sandbox, path, random)
        if index == 20:
            until = format_timestamp(sandbox.get_time_ms())
        if random.random() < 0.05:
            change_attribution(sandbox, random)
    add_distant_segment(sandbox, path)
    commands = [
        ["report", "--by", "task,ticket,source,model,branch"],
        ["report", "--by", "agent,client,person", "--until", until],
        ["report", "--branch", "feat", "--unattributed"],
        ["report", "--task", "a"],
        ["tools", "--by", "model"],
        ["tools", "--by", "task", "--branch", "main"],
    ]
    for _ in range(2):  # the second round reprices old segments, which invalidates rollups
        results = [sandbox.run_json(*command) for command in commands]
        assert query_ledger(sandbox, "SELECT count(*) FROM segment_rollups") != [(0,)]
        with monkeypatch.context() as patch:
            patch.setattr(rollups, "RECENT_SEGMENT_COUNT", 10**9)
            assert results == [sandbox.run_json(*command) for command in commands]
        change_attribution(sandbox, random)
        append_random_call(sandbox, path, random)
        sandbox.run_git("config", "meter-rate.unlisted.input", random.randrange(1, 9))
        sandbox.run_git("config", "meter-rate.unlisted.output", 1)


def test_old_sessions_of_one_task_are_one_record(sandbox, repository):
    sandbox.run_cli("task", "login")
    for session in (SESSION_1, SESSION_2):
        sandbox.append_call(repository, session=session)
    add_distant_segment(sandbox, repository)
    sandbox.run_cli("ingest")
    ledger = open_read_only_ledger()
    query = Query(Calendar(), list_clones(ledger)[0].repository)
    records = load_usage_records(ledger, query, only_axes=["task"])
    assert [(r.task, r.totals.call_count) for r in records] == [("login", 2), ("login", 1)]
    assert len(load_usage_records(ledger, query, only_axes=["session"])) == 3
