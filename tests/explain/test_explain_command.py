"""`explain`, through transcripts and the CLI."""

import shutil
from decimal import Decimal

import pytest

from tests.clients.test_copilot_cli import EventLog
from tests.support.datasets import append_login_usage, install_sample
from tests.support.hooks import HookClient
from tests.support.recordings import RECORDING_NAMES, install_recording
from tests.support.transcripts import SESSION_1, SESSION_2

MINUTE_SECONDS = 60


@pytest.fixture
def append_prompt(sandbox, repository):
    """Return a function that appends a call at $5 input, $0.50 read, $6.25 write and $25 output."""

    def append_call(read=0, write=0, *, uncached=0, is_1h=False, delay_seconds=5, **fields):
        sandbox.advance_clock(delay_seconds)
        usage = {
            "input_tokens": uncached,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": write,
            "cache_creation": {
                "ephemeral_1h_input_tokens": write if is_1h else 0,
                "ephemeral_5m_input_tokens": 0 if is_1h else write,
            },
        }
        return sandbox.append_call(repository, usage=usage, **({"output": 100} | fields))

    return append_call


def list_misses(sandbox, *args):
    misses = sandbox.run_json("explain", *args)["cache_misses"]
    return [(miss["cause"], miss["tokens"]) for miss in misses]


def test_parts_divide_the_cost_and_outlive_the_transcript(sandbox, append_prompt):
    append_prompt(write=10_000)
    append_prompt(read=10_000, write=2_000)
    record = append_prompt(read=1_000, write=8_000, uncached=5_000)
    sandbox.run_cli("ingest")
    shutil.rmtree(sandbox.claude_directory)
    document = sandbox.run_json("explain")
    assert document["parts"] == {
        "output": 0.0075,
        "context_replay": 0.0055,
        "cache_rewrite": 0.065,  # 8,000 written and 3,000 of the input
        "new_context": 0.085,
        "other": 0,
    }
    assert (document["totals"]["cost_usd"], document["peak_context"]) == (0.163, 14_000)
    (miss,) = document["cache_misses"]
    assert miss.pop("time")[:19] == record["timestamp"][:19]
    assert miss == {
        "session_id": SESSION_1,
        "tokens": 11_000,
        "extra_usd": 0.0595,
        "cause": "prefix-change",
    }


def test_fewer_than_1000_rewritten_tokens_are_no_miss(sandbox, append_prompt):
    append_prompt(write=10_000)
    append_prompt(read=9_001, write=999)
    append_prompt(read=9_000, write=1_000)
    assert list_misses(sandbox) == [("prefix-change", 1_000)]


def test_idle_depends_on_the_lifetime_of_the_latest_write(sandbox, append_prompt):
    append_prompt(write=5_000)
    append_prompt(write=6_000, is_1h=True, delay_seconds=6 * MINUTE_SECONDS)
    append_prompt(read=6_000)
    append_prompt(write=7_000, is_1h=True, delay_seconds=50 * MINUTE_SECONDS)
    append_prompt(write=8_000, delay_seconds=61 * MINUTE_SECONDS)
    append_prompt(write=9_000, delay_seconds=61 * MINUTE_SECONDS, model="claude-haiku-4-5")
    assert list_misses(sandbox) == [
        ("idle", 5_000),
        ("prefix-change", 6_000),
        ("idle", 7_000),
        ("model-switch", 8_000),
    ]


def test_previous_call_is_found_before_filtering(sandbox, append_prompt):
    append_prompt(write=5_000, branch="other")
    append_prompt(write=6_000)
    assert list_misses(sandbox, "--branch", "main") == [("prefix-change", 5_000)]
    assert list_misses(sandbox, "--branch", "other") == []


def test_each_subagent_and_session_is_a_thread_of_its_own(sandbox, append_prompt):
    append_prompt(write=50_000)
    append_prompt(write=3_000, isSidechain=True, agentId="a1")
    append_prompt(write=4_000, isSidechain=True, agentId="a2")
    append_prompt(write=9_000, session=SESSION_2)
    append_prompt(write=5_000, isSidechain=True, agentId="a1")
    append_prompt(write=7_000, isSidechain=True)
    append_prompt(write=7_000, isSidechain=True)
    append_prompt(read=50_000)
    assert list_misses(sandbox) == [("prefix-change", 3_000)]


def test_tool_results_are_carried_until_the_context_shrinks(sandbox, append_prompt):
    append_prompt(write=10_000, tools=["Read", "Grep"])
    append_prompt(read=10_000, write=4_100, tools=["Read"])
    append_prompt(read=14_100, write=1_100)
    append_prompt(write=900)
    append_prompt(read=900)
    assert sandbox.run_json("explain")["tools"] == [
        {"name": "Read", "calls": 2, "errors": 0, "context_tokens": 3_000, "carry_usd": 0.01975},
        {"name": "Grep", "calls": 1, "errors": 0, "context_tokens": 2_000, "carry_usd": 0.0135},
    ]


def test_unpriced_calls_have_no_amounts(sandbox, append_prompt):
    append_prompt(write=5_000, model="house", tools=["Read"])
    append_prompt(write=6_000, model="house")
    document = sandbox.run_json("explain")
    assert set(document["parts"].values()) == {None}
    assert document["cache_misses"][0]["extra_usd"] is document["tools"][0]["carry_usd"] is None
    assert "$" not in sandbox.run_cli("explain")


def test_default_scope_is_the_current_task(sandbox, repository):
    append_login_usage(sandbox, repository)
    assert "task login" in sandbox.run_cli("explain")
    expected_totals = sandbox.run_json("report", "--task", "login")["totals"]
    assert sandbox.run_json("explain")["totals"] == expected_totals
    assert sandbox.run_json("explain", "--all")["totals"]["calls"] == 2
    sandbox.run_git("switch", "main")
    result = sandbox.run_cli_unchecked("explain")
    assert "2 calls" in result.stdout
    assert "no current task" in result.stderr


def test_task_without_calls_is_named_as_the_cause(sandbox, repository):
    sandbox.append_call(repository)
    sandbox.run_git("switch", "-c", "feat")
    sandbox.run_cli("task", "login")
    assert "current task has no calls" in sandbox.run_cli_unchecked("explain").stderr


@pytest.mark.parametrize(
    "name",
    [
        *("claude-code/compact-fork", "claude-code/subagents", "claude-code/side-calls"),
        *("claude-code/basic", "codex/compaction", "codex/subagents", "codex/legacy"),
        *(name for name in RECORDING_NAMES if "resume" not in name),
    ],
)
def test_recording_agrees_with_report_and_tools(sandbox, repository, name):
    install = install_recording if name in RECORDING_NAMES else install_sample
    install(sandbox, name, repository)
    document, tool_totals = sandbox.run_json("explain"), sandbox.run_json("tools")["totals"]
    assert document["totals"] == sandbox.run_json("report")["totals"]
    assert document["totals"]["calls"] > 0
    amounts = [Decimal(str(amount or 0)) for amount in document["parts"].values()]
    assert min(amounts) >= 0
    assert sum(amounts) == Decimal(str(document["totals"]["cost_usd"] or 0))
    assert {tool["name"]: tool["calls"] for tool in document["tools"]} == tool_totals["tool_calls"]
    assert sum(tool["errors"] for tool in document["tools"]) == tool_totals["tool_errors"]
    output = sandbox.run_cli("explain")
    assert ("GitHub bills Copilot" in output) == name.startswith("copilot/")


def test_equal_shares_of_a_total_are_no_misses(sandbox, repository):
    log = EventLog(sandbox, repository)
    for _ in range(3):
        log.append_reply()
    log.append_shutdown(call_count=3, output=30, prompt=90_000)
    document = sandbox.run_json("explain")
    assert document["totals"]["calls"] == 3
    assert (document["cache_misses"], document["peak_context"]) == ([], None)


@pytest.mark.parametrize("group", ["copilot", "gemini", "opencode"])
def test_recorded_compaction_is_the_cause_of_a_miss(sandbox, repository, group):
    install_recording(sandbox, f"{group}/compaction", repository)
    assert "compaction" in dict(list_misses(sandbox))


def test_server_side_compaction_precedes_its_call(sandbox, repository, append_prompt):
    append_prompt(write=150_000)
    iteration = {"type": "compaction", "input_tokens": 150_000, "output_tokens": 3_000}
    sandbox.append_call(repository, usage={"input_tokens": 4_000, "iterations": [iteration]})
    append_prompt(write=5_000)
    assert list_misses(sandbox) == [("compaction", 4_000), ("prefix-change", 4_000)]


def test_slash_command_explains_the_session_then_its_task(sandbox, repository, append_prompt):
    sandbox.run_git("switch", "-c", "feat")
    client = HookClient(sandbox, repository)
    append_prompt(write=100_000, branch="feat", tools=["Read"], output=4_000)
    append_prompt(write=120_000, branch="feat", output=4_000)
    sandbox.run_cli("ingest")
    assert client.submit_command("/meter explain") == (
        "gitmeter: This session cost $1.58: output $0.20, cache rewrite $0.63, new context $0.75. "
        "1 cache miss, $0.58 extra. Peak context: 120k tokens. "
        "Costliest tool: Read (1 call, an estimated $0.10)."
    )
    sandbox.run_cli("task", "login")
    assert '"login" cost $1.58' in client.submit_command("/meter explain")


def test_show_without_an_argument_takes_the_latest_session(sandbox, repository, append_prompt):
    assert "No session" in sandbox.run_cli_expecting_error("show")
    append_prompt(session=SESSION_2)
    append_prompt(session=SESSION_1)
    append_prompt(session=SESSION_2)
    (session,) = sandbox.run_json("show")["sessions"]
    assert (session["session_id"], session["calls"]) == (SESSION_2, 2)


def test_show_marks_the_failed_commands(sandbox, repository):
    record = sandbox.build_call(repository, tools=["Bash", "Bash"])
    passing_use, failing_use = record["message"]["content"]
    passing_use["input"], failing_use["input"] = {"command": "ls"}, {"command": "make"}
    result = {"type": "tool_result", "tool_use_id": failing_use["id"], "is_error": True}
    sandbox.append_record(record)
    sandbox.append_record(record | {"type": "user", "message": {"content": [result]}})
    assert "  $ ls\n  $ make  # failed\n" in sandbox.run_cli("show")
    assert sandbox.run_json("show")["sessions"][0]["failed_commands"] == ["make"]
