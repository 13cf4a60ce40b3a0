"""Tools, plans and agents in recorded Codex rollouts."""

import pytest

from tests.support.samples import SAMPLES_DIRECTORY

CODEX_SAMPLES_DIRECTORY = SAMPLES_DIRECTORY / "codex"


def show_first_rollout(sandbox, sample_name):
    path = min((CODEX_SAMPLES_DIRECTORY / sample_name).rglob("*.jsonl"))
    return sandbox.run_json("show", path)["sessions"]


@pytest.mark.parametrize("sample_name", ["basic", "codemode"])
def test_tools_and_plans_are_the_same_in_code_mode(sandbox, sample_name):
    session = show_first_rollout(sandbox, sample_name)[0]
    assert session["tool_calls"] == {"exec_command": 3, "update_plan": 2, "apply_patch": 1}
    assert (session["tool_errors"], session["edit_ratio"]) == (1, 1 / 6)
    assert [todo["status"] for todo in session["todos"]] == ["completed", "completed"]
    assert session["commands"][1:] == ["git switch -c feature/login", "ls missing"]
    assert session["files"] == [{"path": "/demo/acme/login.py", "operation": "write", "count": 1}]


@pytest.mark.parametrize(
    ("sample_name", "call_counts"), [("subagents", [5, 4, 1, 2]), ("legacy", [12, 2])]
)
def test_agent_tree_includes_the_rollouts_of_subagents(sandbox, sample_name, call_counts):
    (session,) = show_first_rollout(sandbox, sample_name)
    assert [agent["calls"] for agent in session["agents"]] == call_counts
    for subagent in session["agents"][1:]:
        assert subagent["spawned_by"]
        assert subagent["prompt"].endswith("Look around")


def test_remote_compaction_is_a_separate_agent(sandbox):
    report = sandbox.run_json("scan", CODEX_SAMPLES_DIRECTORY / "remotecompaction", "--by", "agent")
    assert {row["agent"]: row["calls"] for row in report["rows"]} == {"main": 3, "compaction": 1}
