"""`show` on Claude Code sessions."""

import shutil

import pytest

from tests.support.datasets import install_sample
from tests.support.samples import SAMPLES_DIRECTORY
from tests.support.transcripts import append_to_file, encode_line

SESSION_PREFIX = "95b0"  # of the sample claude-code/subagents
GENERAL_PURPOSE = "general-purpose"


def summarize_agents(session):
    return {agent["id"]: (agent["type"], agent["calls"]) for agent in session["agents"]}


@pytest.fixture
def subagent_sample(sandbox, repository):
    install_sample(sandbox, "claude-code/subagents", repository)


@pytest.fixture
def tool_transcript(sandbox):
    """Write a transcript that repeats one call, whose tool inputs contain control characters."""
    record = sandbox.build_call("/x", tools=["Read", "Read", "Edit", "Write", "Bash", "Grep"])
    for block in record["message"]["content"]:
        block["input"] = {"file_path": "a\x1b[2J", "command": "ls\x1b]0;x\x07", "pattern": "[red]"}
    path = sandbox.root / "log.jsonl"
    append_to_file(path, encode_line(record) * 2)
    return path


def test_agent_tree_has_parents_types_and_spawning_tool_uses(sandbox, subagent_sample):
    (session,) = sandbox.run_json("show", SESSION_PREFIX)["sessions"]
    fields = ("id", "parent", "type", "spawned_by", "calls")
    assert [tuple(agent[field] for field in fields) for agent in session["agents"]] == [
        ("main", None, None, None, 8),
        ("a6e8fd042abcead30", "main", GENERAL_PURPOSE, "toolu_subagents_0001_0", 2),
        ("a5489f26b145fa374", "a6e8fd042abcead30", GENERAL_PURPOSE, "toolu_subagents_0003_1", 2),
        ("a1d1359e3e7cadb07", "main", "Explore", "toolu_subagents_0001_1", 2),
        ("ae734bb68e4ef7f76", "main", GENERAL_PURPOSE, "toolu_subagents_0008_0", 2),
        ("a43c20af345504bc4", "main", GENERAL_PURPOSE, "toolu_subagents_0013_0", 1),
        ("a3604f191b2b95054", "main", "workflow-subagent", "toolu_subagents_0015_0", 1),
    ]
    assert session["agents"][2]["prompt"] == "Do the inner part [play:inner]"


def test_text_indents_a_nested_agent_under_its_parent(sandbox, subagent_sample):
    assert "│  └─ general-purpose a5489f26b145fa374" in sandbox.run_cli("show", SESSION_PREFIX)


def test_session_without_a_transcript_is_shown_from_the_ledger(sandbox, subagent_sample):
    (session,) = sandbox.run_json("show", SESSION_PREFIX)["sessions"]
    sandbox.run_cli("ingest")
    shutil.rmtree(sandbox.claude_directory)
    (stored_session,) = sandbox.run_json("show", SESSION_PREFIX)["sessions"]
    assert stored_session["transcript"] is False
    assert (stored_session["total"], stored_session["tool_total"]) == (session["total"], 9)
    assert summarize_agents(stored_session) == summarize_agents(session)
    assert "The transcript is gone" in sandbox.run_cli("show", SESSION_PREFIX)


def test_unknown_session_is_an_error(sandbox, subagent_sample):
    assert "No file or session" in sandbox.run_cli_expecting_error("show", "ffff")


@pytest.mark.parametrize(
    "pattern",
    [
        "subagent-layouts/projects/*/28781353-*.jsonl",
        "subagent-layouts/projects/*/34278f41-*.jsonl",
        "subagent-layouts/projects/*/ea80930e-*.jsonl",
        "progress-only/projects/*/*.jsonl",
    ],
)
def test_subagent_is_found_in_older_transcript_layouts(sandbox, pattern):
    (path,) = (SAMPLES_DIRECTORY / "cases").glob(pattern)
    (session,) = sandbox.run_json("show", path)["sessions"]
    _, subagent = session["agents"]
    assert (subagent["type"], subagent["calls"]) == ("Explore", 2)
    assert subagent["prompt"] == "List the callers of total()."
    assert subagent["spawned_by"].startswith("toolu_")


def test_todos_come_from_the_task_tools_and_from_todo_write(sandbox):
    sample_directory = SAMPLES_DIRECTORY / "claude-code/todos-skill-mcp"
    task_session, todo_write_session = sandbox.run_json("show", sample_directory)["sessions"]
    assert task_session["todos"] == [
        {"content": "Write tests", "status": "completed"},
        {"content": "Ship", "status": "deleted"},
    ]
    assert todo_write_session["todos"] == [{"content": "Write tests", "status": "completed"}]


def test_json_lists_files_commands_and_searches_once(sandbox, tool_transcript):
    (session,) = sandbox.run_json("show", tool_transcript)["sessions"]
    operations = [(file["operation"], file["count"]) for file in session["files"]]
    assert operations == [("read", 2), ("edit", 1), ("write", 1)]
    assert (session["commands"], session["searches"]) == (["ls\x1b]0;x\x07"], ["[red]"])


def test_text_escapes_commands_and_keeps_brackets_in_searches(sandbox, tool_transcript):
    output = sandbox.run_cli("show", tool_transcript)
    assert "  $ ls\\x1b]0;x\\x07\n\nSearches\n  [red]\n" in output
