"""Sources in other directories, on other routes, and in formats that resemble known ones."""

import json
import os

import pytest

from tests.support.rollouts import Rollout
from tests.support.samples import SAMPLES_DIRECTORY
from tests.support.transcripts import append_to_file, encode_line

STREAM_JSON_RECORDS = [
    {"type": "system", "subtype": "init", "session_id": "s", "cwd": "/x"},
    {"type": "assistant", "message": {"usage": {}}, "parent_tool_use_id": None, "session_id": "s"},
]


def test_xcode_directories_are_read(sandbox, repository):
    directory = sandbox.home / "Library/Developer/Xcode/CodingAssistant"
    sandbox.claude_directory = directory / "ClaudeAgentConfig"
    sandbox.codex_directory = directory / "codex"
    sandbox.append_call(repository, "claude")
    Rollout(sandbox, repository).append_call("codex")
    assert sandbox.get_stored_calls() == {"claude", "codex"}


@pytest.mark.parametrize(("region", "expected"), [("us", 27.5), ("global", 25)])
def test_requested_model_selects_the_bedrock_price(sandbox, repository, region, expected):
    sandbox.append_call(
        repository,
        output=1_000_000,
        usage={"input_tokens": 0},
        requestedModel=f"{region}.anthropic.claude-opus-4-8",
    )
    assert sandbox.run_json("report")["totals"]["cost_usd"] == expected


@pytest.mark.parametrize("first_index", [0, 1])
def test_stream_json_is_named(sandbox, first_index):
    path = sandbox.root / "logs/run.jsonl"
    append_to_file(path, "".join(map(encode_line, STREAM_JSON_RECORDS[first_index:])))
    assert "stream-json" in sandbox.run_cli_expecting_error("scan", path)
    stderr = sandbox.run_cli_unchecked("scan", path.parent).stderr
    assert "stream-json" in stderr and "malformed" not in stderr


def test_corrupt_compressed_file_costs_only_itself(sandbox):
    sandbox.append_call("/x")
    append_to_file(
        sandbox.claude_directory / "corrupt.jsonl.zst", b"\x28\xb5\x2f\xfd" + b"\xff" * 99
    )
    result = sandbox.run_cli_unchecked("scan", sandbox.claude_directory, "--json")
    assert json.loads(result.stdout)["totals"]["calls"] == 1
    assert "corrupt.jsonl.zst" in result.stderr


@pytest.mark.parametrize(
    "fields",
    [
        {"timestamp": 1_782_907_200},
        {"timestamp": 1_782_907_200_000},
        {"logged_at": "2026-07-01T12:00:00Z"},
        {},
    ],
    ids=["seconds", "milliseconds", "logged_at", "modification time"],
)
def test_request_is_dated_by_any_time_that_its_log_has(sandbox, fields):
    sample_path = (
        SAMPLES_DIRECTORY / "reported/request-log-top-level-timestamp/requests/trace.jsonl"
    )
    record = json.loads(sample_path.read_text())
    del record["timestamp"]
    path = sandbox.root / "trace.jsonl"
    path.write_text(encode_line(record | fields))
    if not fields:
        os.utime(path, (1_782_907_200, 1_782_907_200))
    assert [row["day"] for row in sandbox.run_json("scan", path, "--by", "day")["rows"]] == [
        "2026-07-01"
    ]
