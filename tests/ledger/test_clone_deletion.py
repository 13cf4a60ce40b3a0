"""Deleting a row of `clones` deletes the clone's rows in every other table."""

from contextlib import closing

import pytest

from gitmeter.ledger import hook_state
from gitmeter.ledger.clones import delete_clone, find_clones_at
from gitmeter.ledger.connection import open_ledger
from gitmeter.ledger.cost_cache import enable_cost_versions
from gitmeter.ledger.cumulative_usages import mark_sessions_unreconciled

# These name no clone. `forget` rebuilds `call_index`, and a trigger unlinks `checkpoints`.
RETAINED_TABLES = {
    *("call_index", "checkpoints", "client_directories", "erased_intervals"),
    *("coverage_gaps", "last_ingest", "invoice_counters", "plan_allocations", "tombstones"),
    *("deferred_sessions", "fired_triggers", "retry_triggers"),
}
# Every clone shares this cache, which any deletion clears.
CLEARED_TABLES = {"price_cache"}


def create_clone_with_rows(sandbox, name, model):
    """Create a measured clone with rows in every table that can have them, and return its id."""
    repository = sandbox.create_repository(name)
    session_id = f"session-{name}"
    sandbox.run_cli("on", cwd=repository)
    sandbox.run_cli("task", name, cwd=repository, env={"CLAUDE_CODE_SESSION_ID": session_id})
    sandbox.append_record({"type": "api-request"}, session_id)
    start_ms = sandbox.get_time_ms()
    sandbox.append_call(repository, session=session_id, model=model)
    sandbox.append_call(repository, session=session_id, model=f"unpriced-{name}")
    request_id = sandbox.append_call(repository, session=session_id, model=model)["requestId"]
    error = {"type": "system", "subtype": "api_error", "error": {"requestId": request_id}}
    sandbox.append_record(error, session_id)
    usage = {model: {"outputTokens": 9}}
    cost_state = {"type": "cost-state", "startTime": start_ms, "modelUsage": usage}
    sandbox.append_record(cost_state, session_id)
    sandbox.run_cli("ingest")
    sandbox.run_cli("share", cwd=repository)
    sandbox.run_cli("invoice", "--issue", "--model", model, cwd=repository)
    with closing(open_ledger()) as ledger:
        (clone,) = find_clones_at(ledger, str(repository / ".git"))
        hook_state.record_hook_session(ledger, clone.clone_id, session_id, start_ms)
        hook_state.set_process_session(ledger, f"process-{name}", clone.clone_id, session_id)
        hook_state.mark_notice_shown(ledger, clone.clone_id, "notice")
        mark_sessions_unreconciled(ledger, {session_id})
    return clone.clone_id


def load_rows_by_table(excluded_tables):
    with closing(open_ledger()) as ledger:
        tables = ledger.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {
            table: set(ledger.execute(f"SELECT * FROM {table}"))
            for (table,) in tables
            if table not in excluded_tables
        }


def is_deleted_with_clone(ledger, table):
    statement = "SELECT `table` FROM pragma_foreign_key_list(?) WHERE on_delete = 'CASCADE'"
    parents = [parent for (parent,) in ledger.execute(statement, (table,)) if parent != table]
    return table == "clones" or any(is_deleted_with_clone(ledger, parent) for parent in parents)


def delete_clone_row(clone_id):
    with closing(open_ledger()) as ledger:
        delete_clone(ledger, clone_id)


@pytest.fixture
def clone_id(sandbox):
    return create_clone_with_rows(sandbox, "first", "claude-opus-4-8")


def test_deleting_the_only_clone_empties_every_table(clone_id):
    with closing(open_ledger()) as ledger:
        enable_cost_versions(ledger)
    empty_tables = [name for name, rows in load_rows_by_table(RETAINED_TABLES).items() if not rows]
    with closing(open_ledger()) as ledger:  # for a table without rows, the schema must show it
        assert [name for name in empty_tables if not is_deleted_with_clone(ledger, name)] == []
    delete_clone_row(clone_id)
    assert [name for name, rows in load_rows_by_table(RETAINED_TABLES).items() if rows] == []


def test_retained_tables_do_not_refer_to_a_deleted_clone(clone_id):
    delete_clone_row(clone_id)
    for table, rows in load_rows_by_table(excluded_tables=()).items():
        assert not any(clone_id in row for row in rows), table


def test_deleting_a_clone_leaves_the_rows_of_another(sandbox, clone_id):
    # The next ingest reconciles the first clone's session.
    excluded_tables = RETAINED_TABLES | CLEARED_TABLES | {"unreconciled_sessions"}
    expected_rows = load_rows_by_table(excluded_tables)
    delete_clone_row(create_clone_with_rows(sandbox, "second", "claude-haiku-4-5"))
    assert load_rows_by_table(excluded_tables) == expected_rows
