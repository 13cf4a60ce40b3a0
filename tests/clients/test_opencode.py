"""The rules of OpenCode's database that the recordings do not show."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import uuid
from contextlib import closing
from itertools import product

import pytest

from gitmeter.clients.opencode import calls, tool_heads
from gitmeter.clients.opencode.database import read_snapshot
from gitmeter.clients.protocol import SourceError
from gitmeter.clients.registry import get_client
from tests.support.recordings import DUMP_FILENAME, connect_database, get_home_directory
from tests.support.samples import SAMPLES_DIRECTORY

DUMP = (SAMPLES_DIRECTORY / "opencode/basic" / DUMP_FILENAME).read_text()
SCHEMA = DUMP.partition("INSERT INTO")[0] + "COMMIT;"
MODEL = "claude-sonnet-4-5"
CLIENT = get_client("opencode")


def build_tokens(output):
    return {"input": 0, "output": output, "reasoning": 0, "cache": {"read": 0, "write": 0}}


class Writer:
    """Stands for a running OpenCode: it stays connected, and fails at once if it is blocked."""

    def __init__(self, sandbox, cwd, path=None):
        self.sandbox = sandbox
        self.cwd = str(cwd)
        self.path = path or get_home_directory(sandbox, "opencode") / "opencode.db"
        self.database = connect_database(self.path)
        self.database.executescript(SCHEMA)
        self.add_session("ses_main")

    def insert_row(self, table, **values):
        time_ms = self.sandbox.get_time_ms()
        values = {"id": uuid.uuid4().hex, "time_created": time_ms, "time_updated": time_ms} | values
        if "data" in values:
            values["data"] = json.dumps(values["data"], separators=(",", ":"))
        placeholders = ", ".join("?" * len(values))
        statement = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({placeholders})"
        self.database.execute(statement, list(values.values()))
        return values["id"]

    def add_session(self, session_id, **values):
        defaults = {"project_id": "p", "slug": "", "title": "", "version": "1"}
        self.insert_row("session", id=session_id, directory=self.cwd, **defaults | values)

    def start_call(self, session_id="ses_main", **values):
        data = {"role": "assistant", "modelID": MODEL, "path": {"cwd": self.cwd}}
        data |= {"tokens": build_tokens(0), "time": {}}
        return self.insert_row("message", session_id=session_id, data=data, **values)

    def finish_call(self, message_id, output):
        statement = """UPDATE message
            SET data = json_set(data, '$.tokens.output', ?, '$.time.completed', 1) WHERE id = ?"""
        self.database.execute(statement, [output, message_id])

    def add_call(self, name, session_id="ses_main", **values):
        message_id = self.start_call(session_id, **values)
        self.finish_call(message_id, self.sandbox.calls.register_call(name).output_count)
        return message_id

    def fork_session(self, source_id="ses_main", **values):
        self.add_session("ses_fork", **values)
        self.database.execute(
            """INSERT INTO message SELECT 'copy' || id, 'ses_fork', time_created, 0, data
            FROM message WHERE session_id = ?""",
            [source_id],
        )


@pytest.fixture
def writer(sandbox, repository):
    writer = Writer(sandbox, repository)
    with closing(writer.database):
        yield writer


def test_zero_row_counts_once_it_is_updated_in_the_wal_alone(sandbox, writer):
    message_id = writer.start_call()
    for _ in range(30):
        writer.start_call()
    assert sandbox.get_stored_totals()["calls"] == 0
    modified_ns = writer.path.stat().st_mtime_ns
    writer.finish_call(message_id, 7)
    assert writer.path.stat().st_mtime_ns == modified_ns
    totals = sandbox.get_stored_totals()
    assert (totals["calls"], totals["output"]) == (1, 7)


def test_reverted_calls_stay_and_calls_that_reuse_their_rowids_count(sandbox, writer):
    rng, expected_count = random.Random(1), 0
    for round_number in range(12):
        for _ in range(rng.randrange(1, 30)):
            writer.finish_call(writer.start_call(), 1)
            expected_count += 1
        assert sandbox.get_stored_output() == expected_count
        statement = "DELETE FROM message WHERE rowid > (SELECT max(rowid) FROM message) - ?"
        writer.database.execute(statement, [rng.randrange(25)])
        if round_number % 4 == 3:
            writer.database.executescript("DELETE FROM message WHERE rowid % 3 = 0; VACUUM")


def test_incremental_read_decodes_only_new_and_unfinished_rows(sandbox, writer, monkeypatch):
    writer.start_call()
    for _ in range(300):
        writer.finish_call(writer.start_call(), 1)
    sandbox.run_cli("ingest")
    writer.finish_call(writer.start_call(), 1)
    rowids, build_call = [], calls._build_call
    monkeypatch.setattr(
        calls, "_build_call", lambda row, model: rowids.append(row.rowid) or build_call(row, model)
    )
    assert sandbox.get_stored_output() == 301
    assert rowids == [1, 302]


def test_call_made_after_the_listing_is_left_for_the_next_read(sandbox, writer):
    writer.add_call("listed")
    os.utime(f"{writer.path}-wal", ns=(0, sandbox.get_time_ms() * 1_000_000))
    [source] = CLIENT.list_sources(str(writer.path.parent))
    sandbox.advance_clock()
    writer.add_call("late")
    first_batch = CLIENT.read_source(source, None, 10**6)
    [source] = CLIENT.list_sources(str(writer.path.parent))
    second_batch = CLIENT.read_source(source, first_batch.checkpoint, 10**6)
    outputs = [[e.segment.output for e in batch.entries] for batch in (first_batch, second_batch)]
    assert [len(batch_outputs) for batch_outputs in outputs] == [1, 1]
    assert outputs[0][0] + outputs[1][0] == sandbox.get_stored_output()


@pytest.mark.parametrize("is_ingested", [False, True])
def test_copy_counts_only_if_its_original_was_never_stored(sandbox, writer, is_ingested):
    writer.add_call("copied")
    if is_ingested:
        sandbox.run_cli("ingest")
    writer.fork_session()
    writer.database.execute("DELETE FROM message WHERE session_id = 'ses_main'")
    assert sandbox.get_calls_by("session") == {
        "ses_main" if is_ingested else "ses_fork": {"copied"}
    }


def test_fork_brings_in_nothing_from_before_on(sandbox, writer):
    sandbox.run_cli("off")
    writer.add_call("unmeasured")
    sandbox.run_cli("on", "--no-hooks")
    writer.fork_session()
    writer.add_call("own", "ses_fork")
    assert sandbox.get_stored_calls() == {"own"}


def test_identical_calls_of_nested_subagents_count_once_each(sandbox, writer):
    writer.add_session("ses_child", parent_id="ses_main")
    writer.add_session("ses_grandchild", parent_id="ses_child")
    time_ms = sandbox.get_time_ms()
    for session_id in ("ses_child", "ses_grandchild"):
        writer.finish_call(writer.start_call(session_id, time_created=time_ms), 5)
    writer.fork_session("ses_child", title="Look (@explore subagent) (fork #1)")
    assert sandbox.get_output_by("session") == {"ses_main": 10}
    [session] = sandbox.run_json("show", "ses_main")["sessions"]
    assert [agent["parent"] for agent in session["agents"]] == [None, "main", "ses_child"]


def test_second_session_api_is_read(sandbox, writer):
    state = {"status": "completed", "input": {"command": "make"}, "structured": {"exit": 2}}
    tool = {"type": "tool", "id": "call_1", "name": "bash", "state": state}
    reply = {"model": {"id": MODEL}, "tokens": build_tokens(7), "content": [tool]}
    for index, (row_type, data) in enumerate([("user", {"text": "Build"}), ("assistant", reply)]):
        writer.insert_row(
            "session_message", session_id="ses_main", type=row_type, seq=index, data=data
        )
    assert sandbox.get_output_by("model") == {MODEL: 7}
    [session] = sandbox.run_json("show", "ses_main")["sessions"]
    assert (session["commands"], session["tool_errors"]) == (["make"], 1)
    assert session["agents"][0]["prompt"] == "Build"


@pytest.mark.parametrize("min_chunk_row_count", [1, 1000])
@pytest.mark.parametrize("column_type", ["TEXT", "BLOB"])
def test_tool_heads_give_the_tool_uses_of_whole_parts(
    sandbox, writer, monkeypatch, min_chunk_row_count, column_type
):
    monkeypatch.setattr(tool_heads, "MIN_CHUNK_ROW_COUNT", min_chunk_row_count)
    names = ["bash", "read", "é", "x" * tool_heads.HEAD_BYTES]
    cases = list(product(names, ["completed", "error"], [0, 2], [0, 40, tool_heads.TAIL_BYTES]))
    for name, status, exit_code, text_length in cases:
        text, message_id = "→" * text_length, writer.start_call()
        writer.finish_call(message_id, 1)
        metadata = {"output": text, "exit": exit_code, "truncated": False}
        state = {"status": status, "metadata": metadata, "title": text}
        part = {"type": "tool", "tool": name, "callID": "a", "state": state}
        data = json.dumps(part, separators=(",", ":"), ensure_ascii=False)
        part_id = writer.insert_row("part", message_id=message_id, session_id="ses_main", data={})
        statement = f"UPDATE part SET data = CAST(? AS {column_type}) WHERE id = ?"
        writer.database.execute(statement, [data, part_id])
    totals = sandbox.run_json("tools")["totals"]
    assert totals["tool_calls"] == dict.fromkeys(names, len(cases) // len(names))
    assert totals["tool_errors"] == sum(
        status == "error" or (name, exit_code) == ("bash", 2)
        for name, status, exit_code, _ in cases
    )


def test_tool_part_is_read_whatever_the_order_of_its_keys(sandbox, writer):
    message_id = writer.add_call("call")
    state = {"status": "completed", "input": {"exit": 0, "a": 1}, "metadata": {"exit": 1}}
    for part in [
        {"type": "tool", "tool": "bash", "callID": "a", "state": state},
        {"callID": "b", "state": state, "tool": "bash", "type": "tool"},
        {"type": "text", "text": "tool"},
    ]:
        writer.insert_row("part", message_id=message_id, session_id="ses_main", data=part)
    totals = sandbox.run_json("tools")["totals"]
    assert (totals["tool_calls"], totals["tool_errors"]) == ({"bash": 2}, 2)


@pytest.mark.parametrize(
    ("relative_path", "environment"),
    [
        (".local/share/opencode/opencode-dev.db", {}),
        (".local/share/opencode/work.sqlite", {"OPENCODE_DB": "work.sqlite"}),
        ("a b?#%/x.db", {"OPENCODE_DB": "{home}/a b?#%/x.db"}),
        ("data/opencode/opencode.db", {"XDG_DATA_HOME": "{home}/data"}),
    ],
)
def test_other_databases_are_read(sandbox, repository, relative_path, environment):
    environment = {name: value.format(home=sandbox.home) for name, value in environment.items()}
    sandbox.run_cli("on", "--no-hooks", env=environment)  # it remembers the location
    writer = Writer(sandbox, repository, sandbox.home / relative_path)
    writer.add_call("call")
    writer.database.close()
    assert sandbox.get_stored_calls() == {"call"}
    assert sandbox.run_json("scan", writer.path)["totals"]["calls"] == 1


@pytest.mark.parametrize("change", ["DROP TABLE part", "ALTER TABLE message RENAME data TO body"])
def test_unknown_schema_is_one_notice_and_other_clients_are_read(sandbox, writer, change):
    writer.database.execute(change)
    sandbox.append_call(writer.cwd, output=7)
    result = sandbox.run_cli_unchecked("report", "--json")
    assert json.loads(result.stdout)["totals"]["output"] == 7
    [notice] = result.stderr.splitlines()
    assert f"{writer.path} cannot be read (unknown OpenCode schema without the " in notice


def read_directory(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_closed_database_gets_no_wal_or_shm_file(sandbox, writer):
    writer.add_call("call")
    writer.database.close()
    expected = read_directory(writer.path.parent)
    assert sandbox.get_stored_calls() == {"call"}
    sandbox.run_cli("show", "ses_main")
    assert read_directory(writer.path.parent) == expected


def test_files_of_a_killed_writer_are_read_and_not_changed(sandbox, writer):
    writer.add_call("call")
    directory = shutil.copytree(writer.path.parent, sandbox.root / "killed")
    expected = read_directory(directory)
    assert len(expected) == 3
    assert sandbox.run_json("scan", directory)["totals"]["calls"] == 1
    assert read_directory(directory) == expected


@pytest.mark.parametrize("is_writer_connected", [False, True])
def test_writer_is_not_blocked_during_a_read(writer, is_writer_connected):
    writer.add_call("call")
    if not is_writer_connected:
        writer.database.close()
    program = (
        "import sqlite3, sys; database = sqlite3.connect(sys.argv[1], timeout=0);"
        "database.executescript('PRAGMA journal_mode = WAL; DELETE FROM message'); database.close()"
    )
    row_counts = []

    def count_rows_and_write(database):
        row_counts.append(database.execute("SELECT count(*) FROM message").fetchone()[0])
        if len(row_counts) == 1:
            os.utime(writer.path, ns=(0, 0))  # so that the write is not in the same clock tick
            subprocess.run([sys.executable, "-c", program, writer.path], check=True)

    read_snapshot(str(writer.path), count_rows_and_write)
    assert row_counts == ([1] if is_writer_connected else [1, 0])


def test_credentials_cannot_be_queried(writer):
    with pytest.raises(SourceError, match=r"credential\.value is prohibited"):
        read_snapshot(str(writer.path), lambda db: db.execute("SELECT value FROM credential"))


def test_scan_ignores_a_database_of_another_program(sandbox, writer):
    writer.add_call("call")
    with closing(sqlite3.connect(writer.path.with_name("session-store.db"))) as database:
        database.execute("CREATE TABLE session (id)")
    result = sandbox.run_cli_unchecked("scan", writer.path.parent, "--json")
    assert (json.loads(result.stdout)["totals"]["calls"], result.stderr) == (1, "")


def test_row_whose_counts_grow_before_it_completes_is_one_call(sandbox, writer):
    writer.finish_call(writer.start_call(), 100)
    message_id = writer.start_call()
    statement = "UPDATE message SET data = json_set(data, '$.tokens.output', ?) WHERE id = ?"
    for output in (2, 3, 5):
        writer.database.execute(statement, [output, message_id])
        assert sandbox.get_stored_output() == 100 + output
    writer.finish_call(message_id, 7)
    writer.fork_session()
    totals = sandbox.get_stored_totals()
    assert (totals["calls"], totals["output"]) == (2, 107)


def test_reverted_unfinished_call_stays_when_its_rowid_is_reused(sandbox, writer):
    writer.start_call()
    writer.database.execute("UPDATE message SET data = json_set(data, '$.tokens.output', 2)")
    assert sandbox.get_stored_output() == 2
    writer.database.execute("DELETE FROM message")
    writer.finish_call(writer.start_call(), 7)
    assert sandbox.get_stored_output() == 9
