"""Proxy and claude-trace logs, in which every request repeats the conversation so far."""

import json

import pytest

from tests.support.samples import SAMPLES_DIRECTORY
from tests.support.transcripts import SESSION_1, append_to_file, encode_line

LOGS_DIRECTORY = SAMPLES_DIRECTORY / "request-logs"
LOG_NAMES = ("proxy", "claude-trace")
PROXY_SESSION_ID = "6e624eef-698f-4ce2-b13e-98e77007624c"
TOOL_USE_COUNT = 7
SUBAGENT_CALL_COUNT = 4


def get_log_path(log_name):
    (path,) = (LOGS_DIRECTORY / log_name).glob("*.jsonl")
    return path


def load_expected(log_name):
    return json.loads((LOGS_DIRECTORY / log_name / "expected.json").read_text())


def show_log(sandbox, log_name):
    (session,) = sandbox.run_json("show", get_log_path(log_name))["sessions"]
    return session


@pytest.mark.parametrize("log_name", LOG_NAMES)
def test_subagents_are_linked_to_their_spawning_tool_uses(sandbox, log_name):
    expected = load_expected(log_name)
    _, *subagents = show_log(sandbox, log_name)["agents"]
    assert len(subagents) + 1 == expected["agents"]
    prompts = [agent["prompt"] for agent in subagents]
    assert prompts == ["[[first]] Look around", "[[second]] Look around"]
    for agent in subagents:
        assert (agent["type"], agent["parent"], agent["calls"]) == ("general-purpose", "main", 2)
    assert len({agent["spawned_by"] for agent in subagents} - {None}) == expected["spawned"]


@pytest.mark.parametrize(("log_name", "side_call_count"), [("proxy", 0), ("claude-trace", 3)])
def test_each_request_belongs_to_an_agent_or_is_a_side_call(sandbox, log_name, side_call_count):
    session = show_log(sandbox, log_name)
    assert [request["agent"] for request in session["requests"]].count(None) == side_call_count
    call_count = session["agents"][0]["calls"] + SUBAGENT_CALL_COUNT + side_call_count
    assert call_count == len(session["requests"]) == load_expected(log_name)["calls"]


@pytest.mark.parametrize(("log_name", "occurrence_count"), [("proxy", 18), ("claude-trace", 13)])
def test_repeated_tool_uses_count_once(sandbox, log_name, occurrence_count):
    session = show_log(sandbox, log_name)
    assert session["tool_calls"] == load_expected(log_name)["tools"]
    assert sum(tool_use["sightings"] for tool_use in session["tool_uses"]) == occurrence_count
    assert session["repeat_factor"] == occurrence_count / TOOL_USE_COUNT


@pytest.mark.parametrize(("log_name", "todo_count"), [("proxy", 0), ("claude-trace", 2)])
def test_todos_exclude_failed_tool_uses(sandbox, log_name, todo_count):
    assert len(show_log(sandbox, log_name)["todos"]) == todo_count


@pytest.mark.parametrize("log_name", LOG_NAMES)
def test_reordered_and_duplicated_lines_give_the_same_session(sandbox, log_name):
    lines = get_log_path(log_name).read_text().splitlines(keepends=True)
    (sandbox.root / "reordered.jsonl").write_text("".join(reversed(lines)) + lines[3])
    assert sandbox.run_json("show", "reordered.jsonl")["sessions"] == [show_log(sandbox, log_name)]


@pytest.mark.parametrize("log_name", LOG_NAMES)
def test_request_headers_are_never_printed(sandbox, log_name):
    path = get_log_path(log_name)
    output = sandbox.run_cli("show", path) + sandbox.run_cli("show", path, "--json")
    assert "x-api-key" not in output.lower()


@pytest.mark.parametrize("session", [SESSION_1, PROXY_SESSION_ID])
def test_call_in_both_a_log_and_a_transcript_counts_once(sandbox, session):
    record = sandbox.build_call("/x", session=session, usage={"input_tokens": 748})
    record["message"]["id"] = "resp_proxyclaude2_002"
    append_to_file(sandbox.root / "session.jsonl", encode_line(record))
    combined_totals = sandbox.run_json("scan", LOGS_DIRECTORY / "proxy", "session.jsonl")["totals"]
    log_totals = sandbox.run_json("scan", LOGS_DIRECTORY / "proxy")["totals"]
    assert (combined_totals["calls"], combined_totals["total"]) == (9, log_totals["total"])
