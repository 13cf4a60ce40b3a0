"""The hooks of Codex, Gemini CLI and Copilot CLI, with the payloads that those clients send."""

import pytest

from gitmeter.clients.registry import get_hook_adapter
from gitmeter.ledger.connection import open_ledger
from gitmeter.ledger.hook_state import list_client_directories
from gitmeter.model.hook_events import HookEventKind, HookReply
from tests.support.hook_commands import collect_replies
from tests.support.hooks import SETTINGS_PATH, count_background_ingests
from tests.support.sandbox import wait_until
from tests.support.transcripts import SESSION_1

pytestmark = pytest.mark.processes

CLIENTS = {
    "codex": {
        "settings_path": ".codex/hooks.json",
        "prompt_event": "UserPromptSubmit",
        "turn_end_event": "Stop",
        "transcript_path": f"sessions/2027/01/04/rollout-2027-01-04T12-35-48-{SESSION_1}.jsonl",
        "fields": {"model": "gpt-5.5", "permission_mode": "bypassPermissions"},
        "notice_key": "systemMessage",
    },
    "gemini-cli": {
        "settings_path": ".gemini/settings.json",
        "prompt_event": "BeforeAgent",
        "turn_end_event": "AfterAgent",
        "transcript_path": "tmp/acme/chats/session-2027-01-06T06-43-6b04f8bb.jsonl",
        "fields": {"timestamp": "2027-01-07T17:48:04.340Z"},
        "notice_key": "systemMessage",
    },
    "copilot-cli": {
        "settings_path": SETTINGS_PATH,
        "prompt_event": "UserPromptSubmit",
        "turn_end_event": "Stop",
        "transcript_path": f"session-state/{SESSION_1}/events.jsonl",
        "fields": {"timestamp": "2027-01-07T17:48:04.340Z"},
        "notice_key": "message",
    },
}


@pytest.fixture(params=CLIENTS)
def client_name(request, sandbox, repository):
    for name in (".codex", ".gemini", ".copilot"):
        (sandbox.home / name).mkdir()
    sandbox.run_cli("on")
    sandbox.run_git("switch", "-c", "feat")
    return request.param


@pytest.fixture
def send_event(sandbox, repository, client_name):
    client = CLIENTS[client_name]
    environment = {"CLAUDE_CONFIG_DIR": sandbox.root / "inherited"}
    if client_name == "copilot-cli":
        environment |= {"COPILOT_PROJECT_DIR": repository, "CLAUDE_PROJECT_DIR": repository}

    def send_client_event(event_key, **fields):
        payload = {
            "hook_event_name": client[event_key],
            "session_id": SESSION_1,
            "cwd": str(repository),
            "transcript_path": str(sandbox.root / "custom-home" / client["transcript_path"]),
        }
        settings_path = repository / client["settings_path"]
        return collect_replies(settings_path, payload | client["fields"] | fields, environment)

    return send_client_event


def test_question_is_asked_once_and_its_hint_declares_the_task(sandbox, client_name, send_event):
    [notice] = send_event("prompt_event", prompt="Add a login form")
    assert "git meter task NAME" in notice[CLIENTS[client_name]["notice_key"]]
    assert set(notice) in ({"systemMessage"}, {"type", "message"})
    assert send_event("prompt_event", prompt="Add a login form") == []

    [reply] = send_event("prompt_event", prompt="git meter task login")
    assert set(reply) == {"decision", "reason"}
    assert reply["decision"] == "block"
    assert sandbox.run_json("status")["task"] == "login"


def test_turn_end_ingests_and_records_only_that_clients_directory(
    sandbox, repository, client_name, send_event
):
    old_directories = set(list_client_directories(open_ledger()))
    assert send_event("turn_end_event") == []
    assert count_background_ingests(repository) == 1
    wait_until(lambda: count_background_ingests(repository) == 0)
    new_directories = set(list_client_directories(open_ledger())) - old_directories
    assert new_directories == {(client_name, str(sandbox.root / "custom-home"))}


def test_reply_that_ends_a_turn_has_no_text_for_the_model():
    adapter = get_hook_adapter("claude-code")
    event = adapter.parse_event({"hook_event_name": "PostToolBatch"}, {})
    assert event.kind is HookEventKind.TOOL_BATCH
    reply = adapter.format_reply(event, HookReply("over budget", is_blocking=True))
    assert reply == {"continue": False, "systemMessage": "over budget"}
