"""The hooks that `on` installs for Codex, Gemini CLI and Copilot CLI, run by those clients."""

import shlex
import shutil

import pytest

from e2e.clients.codex import configure_codex
from e2e.clients.codex_trust import list_hooks, trust_project_hooks
from e2e.clients.copilot_cli import configure_copilot_cli
from e2e.clients.gemini_cli import configure_gemini_cli
from e2e.mocks.anthropic import serve_messages_api
from e2e.mocks.gemini import create_call_part, create_text_part, serve_gemini_api
from e2e.mocks.openai import create_message_item, serve_responses_api
from e2e.totals import get_report_rows, sum_charges

TASK = "discounts"
TICKET = "SHOP-7"
DECLARE_COMMAND = f"git meter task {TASK} --ticket {TICKET}"
PRIVATE_STRINGS = (TASK, TICKET, "git meter", "gitmeter", "has no task")


def run_prompt(sandbox, command, prompt):
    """Run a headless prompt, which may be refused, and return stdout and stderr together."""
    return sandbox.run_command("sh", "-c", f"{shlex.join([*command, prompt])} 2>&1", check=False)


def assert_hooks_stored_all_calls(sandbox, api, client, sessions_path):
    """Delete the client's sessions before any command reads them, and compare the report."""
    sandbox.wait_for_processes()
    shutil.rmtree(sandbox.home_directory / sessions_path)
    expected = sum_charges(api.charges)
    assert expected.calls > 0
    assert get_report_rows(sandbox, "client") == {client: expected}
    assert get_report_rows(sandbox, "ticket") == {TICKET: expected}
    assert api.find_sent_strings(*PRIVATE_STRINGS) == []
    assert sandbox.run_cli_json("status")["hook_error"] is None
    assert sandbox.run_git("status", "--porcelain") == ""


@pytest.mark.parametrize("sandbox_mode", ["danger-full-access", "workspace-write"])
def test_codex_hooks_declare_ingest_and_refuse_over_budget(sandbox, sandbox_mode):
    sandbox.run_git("switch", "--create", "first")
    with serve_responses_api([create_message_item("Done")] * 2) as api:
        executable = configure_codex(sandbox, api)
        assert "/hooks" in sandbox.run_cli("on")
        trust_project_hooks(sandbox, executable)
        sandbox.run_cli("on", "--statusline")
        assert [hook["trustStatus"] for hook in list_hooks(sandbox, executable)] == ["trusted"] * 4

        command = [executable, "exec", "--model", "gpt-5.5", "--sandbox", sandbox_mode]
        output = run_prompt(sandbox, command, "Add a price")
        assert f"sandbox: {sandbox_mode}" in output
        command += ["resume", "--last"]
        assert "UserPromptSubmit Blocked" in run_prompt(sandbox, command, DECLARE_COMMAND)
        assert len(api.charges) == 1
        run_prompt(sandbox, command, "Add a discount")
        assert len(api.charges) == 2
        sandbox.wait_for_processes()

        for prompt in ("git meter budget 0.01 --stop", "Add a coupon"):
            assert "UserPromptSubmit Blocked" in run_prompt(sandbox, command, prompt)
        assert len(api.charges) == 2
    assert_hooks_stored_all_calls(sandbox, api, "codex", ".codex/sessions")


def test_gemini_hooks_ask_declare_and_ingest(sandbox):
    sandbox.run_git("switch", "--create", "first")
    with serve_gemini_api([create_text_part("Done")] * 2) as api:
        command = configure_gemini_cli(sandbox, api)
        sandbox.run_cli("on")
        assert "Branch first has no task" in run_prompt(sandbox, [*command, "-p"], "Add a price")
        command += ["--resume", "latest", "-p"]
        assert f'Declared "{TASK}"' in run_prompt(sandbox, command, DECLARE_COMMAND)
        assert len(api.charges) == 1
        run_prompt(sandbox, command, "Add a discount")
        assert len(api.charges) == 2
    assert_hooks_stored_all_calls(sandbox, api, "gemini-cli", ".gemini/tmp")


def test_gemini_turn_ends_at_the_first_tool_over_budget(sandbox):
    script = [create_call_part("run_shell_command", command="true")] * 5 + [
        create_text_part("Done")
    ]
    with serve_gemini_api(script) as api:
        command = configure_gemini_cli(sandbox, api)
        sandbox.run_cli("on")
        sandbox.run_cli("budget", "0.01", "--period", "day", "--stop")
        assert "budget" in run_prompt(sandbox, [*command, "-p"], "Add a price")
        assert len(api.charges) == 2  # one call costs less than a cent, and two cost more
        sandbox.run_cli("budget", "--remove", "--period", "day")
        run_prompt(sandbox, [*command, "--resume", "latest", "-p"], "Go on")
        assert len(api.charges) == len(script)
    assert api.find_sent_strings(*PRIVATE_STRINGS, "$0.01") == []


def test_copilot_runs_the_shared_hooks_in_its_own_form(sandbox):
    sandbox.run_git("switch", "--create", "first")
    with serve_messages_api({}) as api:
        command = configure_copilot_cli(sandbox, api)
        sandbox.run_cli("on", "--statusline")
        assert "Branch first has no task" in run_prompt(sandbox, [*command, "-p"], "Add a price")
        command += ["--continue", "-p"]
        assert f'Declared "{TASK}"' in run_prompt(sandbox, command, DECLARE_COMMAND)
        assert len(api.charges) == 1
        run_prompt(sandbox, command, "Add a discount")
        assert len(api.charges) == 2
    assert_hooks_stored_all_calls(sandbox, api, "copilot-cli", ".copilot/session-state")
