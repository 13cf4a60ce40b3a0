"""The data directory has counts but no conversation text, and nothing of unmeasured clones."""

import stat

import pytest

from tests.support.datasets import install_sample
from tests.support.transcripts import SESSION_1

SAMPLE_TEXTS = ("Write tests", "Add a login form", "ls missing", "login.py", "rollout-")


@pytest.fixture(autouse=True)
def ingested_canaries(sandbox, repository):
    """Ingest two samples, and records with CANARY in every field that must not be stored."""
    unmeasured_clone = sandbox.create_repository("CANARY-clone")
    install_sample(sandbox, "claude-code/todos-skill-mcp", repository)
    install_sample(sandbox, "codex/basic", repository)
    subdirectory = repository / "CANARY-directory"
    subdirectory.mkdir()
    record = sandbox.build_call(subdirectory, tools=["Bash"])
    record["message"]["content"][0]["input"] = {"command": "CANARY", "file_path": "CANARY"}
    sandbox.append_record({"type": "user", "message": {"content": "CANARY"}})
    sandbox.append_record(record)
    fields = {"branch": "CANARY", "model": "CANARY", "tools": ["CANARY"]}
    sandbox.append_call(unmeasured_clone, session="CANARY-session", **fields)
    sandbox.append_call(unmeasured_clone, **fields)
    for command in (["report"], ["show", SESSION_1], ["share"], ["status"]):
        sandbox.run_cli(*command)
    sandbox.run_cli("status", cwd=unmeasured_clone)
    assert sandbox.run_json("report")["totals"]["calls"] == 20


def test_data_directory_has_no_text_and_nothing_of_an_unmeasured_clone(sandbox):
    stored_bytes = sandbox.read_data_directory_bytes()
    assert [text for text in ("CANARY", *SAMPLE_TEXTS) if text.encode() in stored_bytes] == []


def test_data_directory_is_accessible_only_to_its_owner(sandbox):
    for path in [sandbox.data_directory, *sandbox.data_directory.iterdir()]:
        assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO), path
