"""Warnings, refused prompts and stopped turns."""

import json
import sqlite3
from contextlib import closing

import pytest

from gitmeter.core.locking import INGEST_LOCK, acquire_lock
from gitmeter.hooks import background
from gitmeter.hooks.background import run_background_ingest
from gitmeter.ingest import planner
from gitmeter.operations import session_ingest
from tests.support.budgets import append_agent_call
from tests.support.hooks import PROMPT_EVENT, SETTINGS_PATH
from tests.support.transcripts import SESSION_2

TOOL_EVENT = "PostToolBatch"
HEADLESS_ENVIRONMENT = {"CLAUDE_CODE_SESSION_ATTENDED": "0"}


def test_prompt_warns_once_at_80_and_once_at_100_percent(sandbox, client, spend_dollars):
    sandbox.run_cli("budget", "10")
    messages = []
    for dollars in (7.99, 0.01, 1, 1, 5):
        spend_dollars(dollars)
        messages.append(client.submit_prompt())
    assert messages == [
        None,
        'gitmeter: Budget for task "login": $8.00 of $10 (80%).',
        None,
        'gitmeter: Budget for task "login": $10.00 of $10 (100%), exceeded.',
        None,
    ]
    assert client.submit_prompt(session=SESSION_2) is None


def test_only_a_new_amount_arms_the_warnings_again(sandbox, client, spend_dollars):
    sandbox.run_cli("budget", "10")
    spend_dollars(17)
    assert "(170%), exceeded" in client.submit_prompt()
    sandbox.run_cli("budget", "10")
    assert client.submit_prompt() is None
    client.submit_command("/meter budget $20")
    assert "(85%)" in client.submit_prompt()
    spend_dollars(3)
    assert "(100%)" in client.submit_prompt()


def test_period_budget_starts_again_in_the_next_period(sandbox, client, spend_dollars):
    sandbox.run_cli("budget", "10", "--period", "day", "--stop")
    spend_dollars(9)
    assert "today: $9.00 of $10" in client.submit_prompt()
    spend_dollars(1)
    client.submit_command("continue")
    sandbox.advance_clock(86_400)
    assert client.submit_prompt() is None
    spend_dollars(8)
    assert "today: $8.00 of $10" in client.submit_prompt()


def test_headless_run_does_not_use_up_the_warning(sandbox, client, spend_dollars):
    sandbox.run_cli("budget", "10")
    spend_dollars(9)
    assert "(90%)" in client.submit_prompt(env=HEADLESS_ENVIRONMENT)
    assert client.submit_prompt(env=HEADLESS_ENVIRONMENT) is None
    assert "(90%)" in client.submit_prompt()


def test_stop_refuses_prompts_until_its_hint_is_followed(sandbox, client, spend_dollars):
    sandbox.run_cli("task", "log in", "--amend")
    sandbox.run_cli("budget", "10", "--stop")
    spend_dollars(11)
    reason = client.submit_command("continue")
    assert "$11.00 of $10 (110%), exceeded, so work is stopped" in reason
    assert client.submit_command("continue", env=HEADLESS_ENVIRONMENT) == reason
    assert "$11.00 of $10" in client.submit_command("/meter status")
    assert "$11.00 of $17" in client.submit_command(reason.split("`")[1])
    assert client.submit_prompt() is None
    assert sandbox.run_json("budget")["budgets"][0]["stop"]


def test_stop_spares_notifications_and_other_tasks(sandbox, client, spend_dollars):
    client.submit_command("/meter task login")
    sandbox.run_cli("budget", "1", "--stop")
    spend_dollars(2)
    assert client.submit_prompt("<task-notification>done</task-notification>") is None
    sandbox.run_git("switch", "-c", "other")
    sandbox.run_cli("task", "signup")
    assert 'counts towards "signup"' in client.submit_prompt()
    assert client.send_event(TOOL_EVENT) == {}


def test_tool_batch_sees_running_turn_and_sends_no_reason(
    sandbox, repository, client, spend_dollars
):
    sandbox.run_cli("budget", "10", "--ticket", "abc-1", "--stop")
    spend_dollars(9)
    assert client.send_event(TOOL_EVENT) == {}
    append_agent_call(sandbox, repository, 1)
    for fields in ({"agent_id": "a1"}, {}):
        reply = client.send_event(TOOL_EVENT, **fields)
        assert set(reply) == {"continue", "systemMessage"} and reply["continue"] is False
        assert "ticket abc-1: $10.00 of $10" in reply["systemMessage"]


def test_budget_without_stop_never_ends_a_turn(sandbox, client, spend_dollars):
    sandbox.run_cli("budget", "1")
    spend_dollars(2)
    assert client.send_event(TOOL_EVENT) == {}


def test_tool_hook_exists_only_while_a_budget_stops(sandbox, repository, client):
    def has_tool_hook():
        return TOOL_EVENT in json.loads((repository / SETTINGS_PATH).read_text())["hooks"]

    sandbox.run_cli("budget", "1")
    assert not has_tool_hook()
    client.submit_command("git meter budget 1 --stop")
    assert has_tool_hook()
    sandbox.run_cli("budget", "--remove")
    assert not has_tool_hook()


def test_locked_ledger_leaves_the_decision_to_stored_calls(sandbox, client, spend_dollars):
    sandbox.monkeypatch.setattr(session_ingest, "LOCK_TIMEOUT_SECONDS", 0)
    sandbox.run_cli("budget", "1", "--stop")
    client.submit_prompt()
    spend_dollars(2)
    with acquire_lock(INGEST_LOCK):
        assert client.send_event(TOOL_EVENT) == {}
    sandbox.run_cli("report")
    with closing(sqlite3.connect(sandbox.ledger_path)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert "work is stopped" in client.submit_command("continue")


@pytest.mark.parametrize("content", [b"", b"not a database" * 100])
def test_broken_ledger_stops_nothing(sandbox, client, spend_dollars, content):
    sandbox.run_cli("budget", "1", "--stop")
    spend_dollars(2)
    client.submit_command("continue")
    sandbox.ledger_path.write_bytes(content)
    assert client.send_event(PROMPT_EVENT, prompt="continue") == {}
    assert client.send_event(TOOL_EVENT) == {}


def test_budget_command_in_a_prompt_lists_and_explains_errors(sandbox, client, spend_dollars):
    assert "`/meter budget AMOUNT`" in client.submit_command("/meter budget")
    assert "ambiguous" in client.submit_command("git meter budget 1,200")
    assert "Quote a name" in client.submit_command("/meter budget 5 --task two words")
    assert client.submit_prompt("git meter budget fails") is None
    client.submit_command("/meter budget 20.50 --period=week")
    spend_dollars(2)
    assert "this week: $2.00 of $20.50" in client.submit_command("/meter budget")


def test_ingest_after_a_turn_reads_only_its_session(sandbox, repository, client, spend_dollars):
    sandbox.monkeypatch.setattr(
        background, "start_background_ingest", lambda _, *args: run_background_ingest(0, *args)
    )
    spend_dollars(1)
    append_agent_call(sandbox, repository, 2)
    spend_dollars(4, session=SESSION_2)
    with sandbox.monkeypatch.context() as patch:
        patch.setattr(planner, "list_client_sources", None)
        client.send_event("Stop")
    assert sandbox.run_cli("statusline") == "login (ABC-1) $3.00\n"
    client.send_event("SessionStart", source="resume")
    assert sandbox.run_cli("statusline") == "login (ABC-1) $7.00\n"
