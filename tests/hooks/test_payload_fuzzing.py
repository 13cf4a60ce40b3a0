"""Whatever a client sends, a hook or status line prints a valid reply or nothing."""

import io
import json
import random

import pytest

from gitmeter.hooks.main import main
from tests.support.budgets import StatusLineClient, append_priced_call
from tests.support.fuzzing import FUZZ_ROUND_COUNT, mutate_bytes, mutate_json
from tests.support.hooks import ATTENDED_ENVIRONMENT, EVENT_NAMES, HookClient
from tests.support.transcripts import SESSION_1

EVENT_NAMES_BY_CLIENT = {
    "claude-code": [*EVENT_NAMES, "PostToolBatch"],
    "codex": EVENT_NAMES,
    "copilot-cli": EVENT_NAMES,
    "gemini-cli": ["SessionStart", "BeforeAgent", "BeforeTool", "AfterAgent", "SessionEnd"],
}


@pytest.fixture
def status_line(sandbox, repository):
    """A session that has spent $2 of a $1 budget. Ingests start only on request."""
    sandbox.run_cli("on")
    sandbox.run_git("switch", "-c", "feat")
    sandbox.run_cli("task", "login")
    append_priced_call(sandbox, repository, 2)
    sandbox.run_cli("budget", "1", "--stop")
    HookClient(sandbox, repository)
    return StatusLineClient(sandbox, repository)


def run_launcher(sandbox, arguments, data):
    sandbox.capfd.readouterr()
    sandbox.monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
    main(arguments)
    stdout, stderr = sandbox.capfd.readouterr()
    assert stderr == "", data
    return stdout


def mutate_payload(rng, payload):
    data = json.dumps(mutate_json(rng, payload, 0.12)).encode()
    return mutate_bytes(rng, data) if rng.random() < 0.2 else data


def assert_state_is_unchanged(sandbox, status_line):
    assert sandbox.get_output_by("task") == {"login": 80_000}
    assert "$2.00" in status_line.read_settled_output()


@pytest.mark.parametrize("client", EVENT_NAMES_BY_CLIENT)
def test_mutated_hook_payload_gets_json_or_nothing(sandbox, repository, status_line, client):
    arguments, environment = ["--client", client], ATTENDED_ENVIRONMENT
    if client == "copilot-cli":
        arguments, environment = [], {"COPILOT_PROJECT_DIR": str(repository)}
    for name, value in environment.items():
        sandbox.monkeypatch.setenv(name, value)
    rng = random.Random(client)
    reply_count = 0
    for event_name in EVENT_NAMES_BY_CLIENT[client] * FUZZ_ROUND_COUNT * 2:
        fields = {"hook_event_name": event_name, "source": "clear", "reason": "clear"}
        fields["prompt"] = rng.choice(["continue", "/meter status"])
        data = mutate_payload(rng, json.loads(status_line.encode_payload(**fields)))
        if stdout := run_launcher(sandbox, arguments, data):
            assert isinstance(json.loads(stdout), dict), data
            assert "has a bug" not in stdout, data
            reply_count += 1
    assert reply_count
    assert_state_is_unchanged(sandbox, status_line)


def test_mutated_status_line_payload_gets_one_printable_line(sandbox, repository, status_line):
    workspace = dict.fromkeys(["current_dir", "project_dir"], str(repository))
    payload = status_line.encode_payload(SESSION_1, workspace=workspace, cost={"total_cost_usd": 2})
    rng = random.Random(0)
    for _ in range(FUZZ_ROUND_COUNT * 15):
        data = mutate_payload(rng, json.loads(payload))
        stdout = run_launcher(sandbox, ["--statusline"], data)
        assert stdout.removesuffix("\n").isprintable(), data
        assert "error" not in stdout, data
        status_line.finish_ingests()
    assert_state_is_unchanged(sandbox, status_line)
