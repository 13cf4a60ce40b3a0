"""Each recording of Gemini CLI, OpenCode and Copilot CLI gives the values in its expected.json."""

import json
import random
import subprocess
import sys
from collections import Counter
from contextlib import closing

import pytest

from gitmeter.clients.copilot_cli import events
from gitmeter.clients.gemini_cli import chat, prefilter
from tests.support.fuzzing import EDGE_CASE_VALUES, FUZZ_ROUND_COUNT, mutate_bytes, mutate_json
from tests.support.limits import set_limits
from tests.support.recordings import (
    CLIENTS_BY_GROUP,
    DUMP_FILENAME,
    HOMES_BY_GROUP,
    RECORDING_NAMES,
    connect_database,
    get_home_directory,
    install_recording,
    load_expected_values,
    relocate_recording,
)
from tests.support.samples import TOKEN_COUNTERS
from tests.support.transcripts import append_in_random_chunks, append_to_file, encode_line

AXES = "client,agent,agent-type,session,model"
TODO_CONTENTS = ["Read the code", "Change the greeting", "Run the tests"]


def assert_totals(totals, name):
    expected = load_expected_values(name)
    assert totals["unpriced"] == totals["incomplete"] == 0
    for counter in ("calls", *TOKEN_COUNTERS):
        assert totals[counter] == expected[counter], counter


def sum_tool_calls(sessions):
    return dict(sum((Counter(session["tool_calls"]) for session in sessions), Counter()))


def write_in_pieces(sandbox, directory, contents, rng):
    """Write files in chunks that end at any byte, or a dump by statements, ingesting in between."""
    if dump := contents.get(DUMP_FILENAME):
        schema, *inserts = dump.decode().removesuffix("COMMIT;\n").split("\nINSERT INTO ")
        with closing(connect_database(directory / "opencode.db")) as database:
            database.executescript(f"{schema} COMMIT;")
            for insert in inserts:
                database.execute(f"INSERT INTO {insert}")
                if rng.random() < 0.15:
                    sandbox.run_cli("ingest")
    else:
        append_in_random_chunks(sandbox, directory, contents, rng)


def test_all_recordings_are_found():
    assert len(RECORDING_NAMES) == 13


@pytest.mark.parametrize("name", RECORDING_NAMES)
def test_scan_and_show_give_the_expected_values(sandbox, name):
    directory = install_recording(sandbox, name, "/demo/acme")
    report = sandbox.run_json("scan", directory, "--by", "client")
    assert_totals(report["totals"], name)
    assert [row["client"] for row in report["rows"]] == [CLIENTS_BY_GROUP[name.split("/")[0]]]
    sessions = sandbox.run_json("show", directory)["sessions"]
    assert sum_tool_calls(sessions) == load_expected_values(name)["tool_calls"]
    assert not sandbox.data_directory.exists()


@pytest.mark.parametrize("name", RECORDING_NAMES)
def test_ingest_in_pieces_agrees_with_scan_and_show(sandbox, repository, name):
    directory = get_home_directory(sandbox, name)
    contents = relocate_recording(name, repository, sandbox.get_time_ms())
    write_in_pieces(sandbox, directory, contents, random.Random(name))
    report = sandbox.run_json("report", "--by", AXES)
    assert_totals(report["totals"], name)
    assert report["rows"] == sandbox.run_json("scan", directory, "--by", AXES)["rows"]
    expected_tool_calls = load_expected_values(name)["tool_calls"]
    assert sandbox.run_json("tools")["totals"]["tool_calls"] == expected_tool_calls
    summaries = sandbox.run_json("log")["sessions"]
    assert sum_tool_calls(summaries) == expected_tool_calls
    for summary in summaries:
        assert summary["branches"] == ["main"]
        [detail] = sandbox.run_json("show", summary["session_id"][:18])["sessions"]
        assert detail["transcript"]
        for key in ("session_id", "calls", "total", "tool_calls", "tool_errors"):
            assert detail[key] == summary[key], key


@pytest.mark.parametrize("name", RECORDING_NAMES)
def test_prefilter_and_batch_size_do_not_change_the_result(sandbox, monkeypatch, name):
    directory = install_recording(sandbox, name, "/demo/acme")
    with monkeypatch.context() as patch:
        for module, format_name in ((chat, "CHAT_FORMAT"), (events, "EVENT_FORMAT")):
            file_format = getattr(module, format_name)._replace(prefilter=None)
            patch.setattr(module, format_name, file_format)
        expected = sandbox.run_json("show", directory)
    monkeypatch.setattr(prefilter, "MIN_TRIMMED_LINE_BYTES", 0)
    monkeypatch.setattr("gitmeter.clients.copilot_cli.prefilter.MIN_TRIMMED_REPLY_BYTES", 0)
    monkeypatch.setattr("gitmeter.clients.opencode.tool_heads.MIN_CHUNK_ROW_COUNT", 1)
    monkeypatch.setattr("os.process_cpu_count", lambda: 1)
    set_limits(monkeypatch.setattr, block_bytes=700, job_bytes=1500)
    assert sandbox.run_json("show", directory) == expected


@pytest.mark.parametrize("group", HOMES_BY_GROUP)
def test_show_lists_todos_files_commands_and_failures(sandbox, group):
    directory = install_recording(sandbox, f"{group}/basic", "/demo/acme")
    sessions = sandbox.run_json("show", directory)["sessions"]
    session = max(sessions, key=lambda session: session["calls"])
    assert session["todos"] == [{"content": text, "status": "completed"} for text in TODO_CONTENTS]
    assert "echo 'test failed'; exit 3" in session["commands"]
    operations = {(file["path"], file["operation"]) for file in session["files"]}
    assert {("/demo/acme/src/app.py", "read"), ("/demo/acme/src/app.py", "edit")} <= operations
    assert session["searches"] == ["hello"]
    assert session["tool_errors"] == 2  # a missing file, and a command that exits with 3
    assert session["edit_ratio"] > 0 < session["search_ratio"]
    assert "[play:one]" in session["agents"][0]["prompt"]


@pytest.mark.parametrize(
    ("group", "expected_types"),
    [
        ("gemini", ["generalist", "generalist"]),
        ("opencode", ["general", "explore"]),
        ("copilot", ["general-purpose", "explore"]),
    ],
)
def test_subagents_belong_to_the_session_that_spawned_them(
    sandbox, repository, group, expected_types
):
    install_recording(sandbox, f"{group}/subagents", repository)
    rows = sandbox.run_json("report", "--by", "agent-type")["rows"]
    assert {row["agent_type"] for row in rows} == {None, *expected_types}
    [summary] = sandbox.run_json("log")["sessions"]
    [session] = sandbox.run_json("show", summary["session_id"])["sessions"]
    main_agent, *subagents = session["agents"]
    assert main_agent["calls"] == 3
    assert [agent["type"] for agent in subagents] == expected_types
    assert [agent["calls"] for agent in subagents] == [2, 3]
    assert [agent["prompt"][-8:] for agent in subagents] == ["[play:a]", "[play:b]"]
    assert {agent["parent"] for agent in subagents} == {"main"}
    assert len({agent["spawned_by"] for agent in subagents} - {None}) == 2


@pytest.mark.parametrize("group", HOMES_BY_GROUP)
def test_copied_calls_stay_with_the_original_session(sandbox, repository, group):
    install_recording(sandbox, f"{group}/resume-and-fork", repository)
    assert sorted(session["calls"] for session in sandbox.run_json("log")["sessions"]) == [2, 5]


@pytest.mark.parametrize("group", HOMES_BY_GROUP)
def test_calls_count_toward_a_commit_and_a_budget(sandbox, repository, group):
    sandbox.run_cli("task", "login", "--ticket", "ABC-1")
    sandbox.run_cli("budget", "20")
    install_recording(sandbox, f"{group}/basic", repository)
    sandbox.advance_clock(3600)
    sandbox.run_git("commit", "--allow-empty", "-m", "Change the greeting")
    [row] = sandbox.run_json("report", "--by", "commit,ticket")["rows"]
    assert sandbox.run_git("rev-parse", "HEAD").startswith(row["commit"])
    assert (row["ticket"], row["calls"]) == ("ABC-1", 11)
    assert f"${row['cost_usd']:.2f}" in sandbox.run_cli("budget")


@pytest.mark.parametrize("group", ["opencode", "copilot"])
def test_recorded_compaction_is_its_own_agent(sandbox, group):
    directory = install_recording(sandbox, f"{group}/compaction", "/demo/acme")
    rows = sandbox.run_json("scan", directory, "--by", "agent")["rows"]
    assert {row["agent"]: row["calls"] for row in rows} == {"main": 6, "compaction": 1}


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("gemini/compaction", "tmp/*/chats"),
        ("gemini/compaction", "tmp/*/chats/*.jsonl"),
        ("opencode/compaction", "opencode.db"),
        ("copilot/compaction", "session-state"),
        ("copilot/compaction", "session-state/*/events.jsonl"),
    ],
)
def test_scan_takes_an_inner_directory_or_one_file(sandbox, name, pattern):
    [path] = install_recording(sandbox, name, "/demo/acme").glob(pattern)
    assert_totals(sandbox.run_json("scan", path)["totals"], name)
    if path.is_file():
        renamed_path = path.rename(sandbox.root / "export")
        assert_totals(sandbox.run_json("scan", renamed_path)["totals"], name)


@pytest.mark.parametrize("group", HOMES_BY_GROUP)
def test_unmeasured_work_leaves_no_trace_in_the_data_directory(sandbox, repository, group):
    directory = install_recording(
        sandbox, f"{group}/subagents", sandbox.create_repository("covert")
    )
    assert sandbox.get_stored_totals()["calls"] == 0
    [session] = sandbox.run_json("show", directory)["sessions"]
    private_strings = ["covert", "Inspect", "msg_", "call_0", session["session_id"]]
    private_strings += [agent["id"] for agent in session["agents"][1:]]
    private_strings += session["agents"][0]["models"]
    stored_bytes = sandbox.read_data_directory_bytes()
    assert [text for text in private_strings if text.encode() in stored_bytes] == []


def test_client_without_files_imports_no_parser(sandbox, repository):
    program = (
        "import sys; from gitmeter.cli.main import run_cli; run_cli(['report']);"
        "print(*sys.modules, file=sys.stderr)"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    packages = [f"gitmeter.clients.{name}." for name in ("gemini_cli", "opencode", "copilot_cli")]
    modules = [name for name in result.stderr.split() if name.startswith(tuple(packages))]
    names = {module.rpartition(".")[2] for module in modules}
    assert {name for name in names if not name.startswith("hooks")} == {"client", "layout"}


def write_mutated_database(path, dump, rng, probability):
    path.unlink(missing_ok=True)
    scalars = [value for value in EDGE_CASE_VALUES if value in (None, -1, 0, 1e308, "", "\0", "/")]
    with closing(connect_database(path)) as database:
        database.executescript(dump.decode())
        for table in ("message", "part"):
            for rowid, data in database.execute(f"SELECT rowid, data FROM {table}").fetchall():
                content = json.dumps(mutate_json(rng, json.loads(data), probability)).encode()
                if rng.random() < probability:
                    content = mutate_bytes(rng, content)
                database.execute(f"UPDATE {table} SET data = ? WHERE rowid = ?", [content, rowid])
        for table, column in [
            *(("session", column) for column in ("parent_id", "directory", "time_created")),
            *(("message", column) for column in ("id", "session_id", "time_created")),
        ]:
            statement = f"UPDATE OR IGNORE {table} SET {column} = ? WHERE rowid = ?"
            database.execute(statement, [rng.choice([*scalars, b"\xff"]), rng.randrange(1, 9)])


@pytest.mark.parametrize(
    "name", [name for name in RECORDING_NAMES if name.endswith(("basic", "subagents", "legacy"))]
)
def test_mutated_recording_causes_no_unexpected_error(sandbox, repository, name):
    rng = random.Random(name)
    directory = get_home_directory(sandbox, name)
    for _ in range(FUZZ_ROUND_COUNT):
        probability = rng.choice([0.003, 0.02, 0.08])
        for path, content in relocate_recording(name, repository, sandbox.get_time_ms()).items():
            if path == DUMP_FILENAME:
                write_mutated_database(directory / "opencode.db", content, rng, probability)
                continue
            if path.endswith(".jsonl"):
                records = [json.loads(line) for line in content.splitlines()]
                lines = [encode_line(mutate_json(rng, record, probability)) for record in records]
                content = mutate_bytes(rng, "".join(lines).encode(errors="backslashreplace"))
            (directory / path).unlink(missing_ok=True)
            append_to_file(directory / path, content)
        for command in (["show", directory], ["report", "--by", "week,task"], ["log", "--json"]):
            sandbox.run_cli(*command)
