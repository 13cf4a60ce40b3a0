"""The text of `status`."""

from tests.support.datasets import append_login_usage
from tests.support.hooks import HookClient
from tests.support.transcripts import SESSION_1, SESSION_2


def test_status_shows_consent_the_current_task_and_the_latest_session(sandbox, repository):
    append_login_usage(sandbox, repository)
    measured_since = sandbox.run_json("status")["since"][:16].replace("T", " ")
    assert sandbox.run_cli("status") == (
        f"Measured since {measured_since} (UTC), with no name.\n"
        'Task "login" (ABC-1), declared on branch feat: 1 call, 1.35M tokens, $3.62.\n'
        "Latest session: no tool calls.\n"
    )


def test_running_session_is_not_the_previous_one(sandbox, repository):
    client = HookClient(sandbox, repository)
    sandbox.append_call(repository, session=SESSION_2, tools=["Read"])
    client.send_event("SessionStart", source="startup")
    sandbox.append_call(repository, tools=["Bash"])
    assert "Previous session: 1 tool call (Read 1)." in sandbox.run_cli("status")
    assert sandbox.run_json("status")["previous_session"]["session_id"] == SESSION_2
    client.send_event("SessionEnd", reason="exit")
    assert sandbox.run_json("status")["previous_session"]["session_id"] == SESSION_1
