"""The rules of Copilot CLI's files that the recordings do not show."""

import random
import uuid
from pathlib import Path

import pytest

from gitmeter.clients.copilot_cli import prefilter
from gitmeter.clients.copilot_cli.events import EVENT_FORMAT
from gitmeter.clients.copilot_cli.todos import replay_todo_queries
from gitmeter.clients.jsonl.batches import read_jsonl_source
from gitmeter.clients.registry import get_client
from tests.support.recordings import install_recording
from tests.support.transcripts import (
    SESSION_1,
    SESSION_2,
    append_to_file,
    encode_line,
    format_timestamp,
)

MODEL = "claude-sonnet-4.5"
INSERT_TODO = "INSERT INTO todos (id, title) VALUES ('a', 'Fix')"


def build_counts(output, prompt=30):
    return {
        "inputTokens": prompt,
        "outputTokens": output,
        "cacheReadTokens": 0,
        "cacheWriteTokens": 0,
    }


def build_metrics(call_count, output, prompt=0):
    return {MODEL: {"requests": {"count": call_count}, "usage": build_counts(output, prompt)}}


class EventLog:
    def __init__(self, sandbox, cwd, session=SESSION_1, home=".copilot"):
        self.sandbox = sandbox
        self.cwd = cwd
        self.path = sandbox.home / home / "session-state" / session / "events.jsonl"
        self.context = {"cwd": str(cwd), "gitRoot": str(cwd), "branch": "main"}
        self.append_event("session.start", sessionId=session, context=self.context)

    def append_event(self, event_type, agent_id=None, **data):
        timestamp = format_timestamp(self.sandbox.get_time_ms())
        event = {"type": event_type, "data": data, "id": str(uuid.uuid4()), "timestamp": timestamp}
        append_to_file(self.path, encode_line(event | {"agentId": agent_id}))

    def append_call(self, name, agent_id=None):
        counts = build_counts(self.sandbox.calls.register_call(name).output_count)
        self.append_event("session.usage_record", agent_id, usage={"model": MODEL} | counts)
        self.append_reply(agent_id)

    def append_reply(self, agent_id=None, **data):
        self.append_event("assistant.message", agent_id, model=MODEL, **data)

    def append_shutdown(self, call_count, output, prompt=0, **data):
        metrics = build_metrics(call_count, output, prompt)
        self.append_event("session.shutdown", modelMetrics=metrics, **data)

    def resume_session(self):
        self.append_event("session.resume", context=self.context)

    def fork_session(self):
        fork = EventLog(self.sandbox, self.cwd, SESSION_2)
        append_to_file(fork.path, self.path.read_bytes().partition(b"\n")[2])
        fork.resume_session()
        return fork


@pytest.fixture
def log(sandbox, repository):
    return EventLog(sandbox, repository)


def get_calls_and_output(sandbox):
    totals = sandbox.get_stored_totals()
    return totals["calls"], totals["output"]


def test_rewound_call_stays_and_calls_after_the_truncation_count(sandbox, log):
    log.append_call("kept")
    size = log.path.stat().st_size
    log.append_call("rewound")
    sandbox.run_cli("ingest")
    log.path.write_bytes(log.path.read_bytes()[:size])
    log.append_call("next")
    log.append_call("last")
    assert sandbox.get_stored_calls() == {"kept", "rewound", "next", "last"}


def test_fork_brings_in_nothing_from_before_on(sandbox, log):
    sandbox.run_cli("off")
    log.append_call("unmeasured")
    log.append_shutdown(1, 1)
    sandbox.run_cli("on", "--no-hooks")
    log.fork_session().append_call("own")
    assert sandbox.get_calls_by("session") == {SESSION_2: {"own"}}


@pytest.mark.parametrize("is_ingested", [False, True])
def test_copy_counts_only_if_its_original_was_never_stored(sandbox, log, is_ingested):
    log.append_call("copied")
    if is_ingested:
        sandbox.run_cli("ingest")
    log.fork_session()
    log.path.unlink()
    assert sandbox.get_calls_by("session") == {SESSION_1 if is_ingested else SESSION_2: {"copied"}}


def test_reflog_decides_the_branch_although_the_recorded_one_lags(sandbox, log):
    log.append_call("before")
    sandbox.advance_clock()
    sandbox.run_git("switch", "-c", "feat")
    sandbox.advance_clock()
    log.append_call("after")
    assert sandbox.get_calls_by("branch") == {"main": {"before"}, "feat": {"after"}}


def test_calls_after_a_change_to_an_unmeasured_directory_are_not_stored(sandbox, log):
    other_directory = str(sandbox.create_repository("other"))
    log.append_event("session.context_changed", "agent", cwd=other_directory)
    log.append_call("subagent", "agent")
    log.append_call("inside")
    log.append_event("session.context_changed", cwd=other_directory)
    log.append_call("outside")
    assert sandbox.get_stored_calls() == {"inside"}


def test_home_variable_is_read(sandbox, repository, monkeypatch):
    monkeypatch.setenv("COPILOT_HOME", str(sandbox.home / "moved"))
    EventLog(sandbox, repository, home="moved").append_call("call")
    assert sandbox.get_stored_calls() == {"call"}


@pytest.mark.parametrize("commands", [["off"], ["off", "on"]])
def test_running_total_is_not_stored_if_consent_ends_during_its_run(sandbox, log, commands):
    log.append_reply()
    log.append_shutdown(1, 7)
    log.resume_session()
    log.append_reply()
    for command in commands:
        sandbox.run_cli(command)
    log.append_reply()
    log.append_shutdown(3, 107)
    assert get_calls_and_output(sandbox) == (1, 7)


def test_running_total_is_not_stored_if_its_run_began_before_on(sandbox, repository):
    sandbox.run_cli("off")
    log = EventLog(sandbox, repository)
    log.append_reply()
    sandbox.run_cli("on", "--no-hooks")
    log.append_reply()
    log.append_shutdown(2, 100)
    log.resume_session()
    log.append_reply()
    log.append_shutdown(2 + 1, 100 + 7)
    assert get_calls_and_output(sandbox) == (1, 7)


def test_running_total_is_not_stored_if_its_run_left_the_worktree(sandbox, log):
    log.append_event("session.context_changed", cwd=str(sandbox.create_repository("other")))
    log.append_reply()
    log.append_event("session.context_changed", **log.context)
    log.append_reply()
    log.append_shutdown(2, 100)
    assert get_calls_and_output(sandbox) == (0, 0)
    assert sandbox.run_json("scan", log.path)["totals"]["output"] == 100


@pytest.mark.parametrize("reply_count", [0, 2, 3, 5])
def test_running_total_gives_its_own_call_count_and_every_tool_use(sandbox, log, reply_count):
    for index in range(reply_count):
        log.append_reply(toolRequests=[{"toolCallId": f"t{index}", "name": "bash"}])
        log.append_event("tool.execution_complete", toolCallId=f"t{index}", success=False)
        sandbox.run_cli("ingest")
    log.append_shutdown(3, 100)
    log.fork_session().append_shutdown(3, 100)
    assert get_calls_and_output(sandbox) == (3, 100)
    tool_totals = sandbox.run_json("tools")["totals"]
    assert tool_totals["tool_total"] == tool_totals["tool_errors"] == reply_count


def test_running_total_is_exact_for_each_agent_and_is_priced_per_call(sandbox, log):
    log.append_event("subagent.started", "agent", agentName="explore")
    for agent_id in (None, "agent", None):
        log.append_reply(agent_id)
    agent_metrics = {"agent": {"modelMetrics": build_metrics(1, 10, 100_000)}}
    log.append_shutdown(3, 1000, 300_000, agentMetrics=agent_metrics)
    assert sandbox.get_output_by("agent-type") == {None: 990, "explore": 10}
    assert sandbox.get_stored_totals()["cost_usd"] == pytest.approx(0.3 * 3 + 0.001 * 15)


def test_decreased_total_adds_calls_only_if_its_run_has_replies(sandbox, log):
    log.append_shutdown(3, 100)
    log.resume_session()
    log.append_shutdown(2, 60)
    assert get_calls_and_output(sandbox) == (3, 100)
    log.resume_session()
    log.append_reply()
    log.append_shutdown(1, 7)
    assert get_calls_and_output(sandbox) == (4, 107)


def test_task_in_a_subagent_shell_binds_the_session(sandbox, repository):
    directory = install_recording(sandbox, "copilot/subagents", repository)
    [session_directory] = (directory / "session-state").iterdir()
    sandbox.run_git("switch", "--detach")  # only a session can be bound here
    for task, shell_session_id in [
        ("main-task", session_directory.name),
        ("subagent-task", "5ca0efbc-fa07-424a-8333-0ff021467dbb"),
    ]:
        sandbox.run_cli("task", task, env={"COPILOT_AGENT_SESSION_ID": shell_session_id})
        assert list(sandbox.get_output_by("task")) == [task]


@pytest.mark.parametrize("name", ["basic", "subagents", "legacy"])
def test_prefilter_does_not_change_the_calls_of_truncated_and_joined_lines(
    sandbox, monkeypatch, name
):
    monkeypatch.setattr(prefilter, "MIN_TRIMMED_REPLY_BYTES", 0)
    directory = install_recording(sandbox, f"copilot/{name}", "/demo/acme")
    source = max(get_client("copilot-cli").list_sources(str(directory)), key=lambda s: s.size)
    path, rng = Path(source.path), random.Random(name)
    lines = path.read_bytes().splitlines(keepends=True)
    for _ in range(100):
        source.size = path.write_bytes(
            b"".join(
                line[: rng.choice([-1, rng.randrange(len(line))])] + rng.choice([b"", b"\n"])
                if rng.random() < 0.1
                else line
                for line in lines
            )
        )
        actual, expected = (
            read_jsonl_source(file_format, source, None, source.size).entries
            for file_format in (EVENT_FORMAT, EVENT_FORMAT._replace(prefilter=None))
        )
        assert actual == expected


def get_todo_statuses(*queries):
    return {todo.content: todo.status for todo in replay_todo_queries(queries).values()}


def test_deleted_todo_keeps_its_last_status_and_renamed_todo_is_listed_once():
    queries = [
        f"{INSERT_TODO}; INSERT INTO todos (id, title, status) VALUES ('b', 'Tset', 'blocked')",
        "UPDATE todos SET title = 'Test' WHERE id = 'b'; UPDATE todos SET status = 'done'",
        "not SQL",
        "DELETE FROM todos",
    ]
    assert get_todo_statuses(*queries) == {"Fix": "completed", "Test": "completed"}


@pytest.mark.parametrize(
    "query",
    [
        "ATTACH 'written.db' AS other; CREATE TABLE other.t (x)",
        "VACUUM INTO 'written.db'",
        "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x FROM n) SELECT count(*) FROM n",
        "UPDATE todos SET title = zeroblob(1e9)",
        "DROP TABLE todos",
        "SELECT '\0'",
    ],
)
def test_replayed_sql_writes_no_file_and_ends(sandbox, query):
    assert get_todo_statuses(INSERT_TODO, query) == {"Fix": "pending"}
    assert not (sandbox.root / "written.db").exists()
