"""A failing hook exits 0, prints nothing, and leaves its error for `status`."""

import json

import pytest

from tests.support.hooks import PROMPT_EVENT

pytestmark = pytest.mark.processes


def test_malformed_payload_is_silent_and_shown_by_status(sandbox, client):
    for payload in ("", "{", "[]", '{"hook_event_name": 1, "cwd": []}'):
        assert client.run_installed_hook(PROMPT_EVENT, payload) == ""
    assert "Last hook error" in sandbox.run_cli("status")


def test_corrupt_ledger_is_recorded_without_prompt_text(sandbox, client):
    ledger_content = sandbox.ledger_path.read_bytes()
    sandbox.ledger_path.write_text("not a database" * 100)
    assert client.run_installed_hook(PROMPT_EVENT, prompt="my secret") == ""
    assert b"secret" not in sandbox.read_data_directory_bytes()
    sandbox.ledger_path.write_bytes(ledger_content)
    assert "is corrupt" in sandbox.run_json("status")["hook_error"]


def test_command_is_blocked_despite_corrupt_ledger(sandbox, client):
    ledger_content = sandbox.ledger_path.read_bytes()
    sandbox.ledger_path.write_text("not a database" * 100)
    reply = client.run_installed_hook(PROMPT_EVENT, prompt="/meter task secret")
    assert json.loads(reply)["decision"] == "block"
    sandbox.ledger_path.write_bytes(ledger_content)
    assert "is corrupt" in sandbox.run_json("status")["hook_error"]
    assert b"secret" not in sandbox.read_data_directory_bytes()
