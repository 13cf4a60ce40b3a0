"""The status line, warnings and stops in Claude Code."""

import json
import time

from e2e.clients.claude_code import ClaudeCodeTerminal, configure_claude_code
from e2e.mocks.anthropic import create_text_block, serve_messages_api
from e2e.test_claude_code import PRIVATE_STRINGS, READ_CART, SCRIPT, TASK, TICKET

TOOL_CALL_COUNT = 8
SETTINGS_RELOAD_SECONDS = 5  # the client loads a new hook after a delay, and shows no sign of it
BUDGET_SCRIPT = SCRIPT | {
    "Keep working": [*[READ_CART] * TOOL_CALL_COUNT, create_text_block("The work is done.")]
}
BUDGET_STRINGS = (*PRIVATE_STRINGS, "Budget for", "work is stopped", "raise it")
CLIENT_STOP_SENTENCE = "Execution stopped by PostToolBatch hook"
# Slower than the interval at which Claude Code kills and restarts the status line.
USER_STATUS_LINE = {"type": "command", "command": "sleep 2; echo my-own-status-line"}


def declare_task(sandbox, *on_options):
    sandbox.run_git("switch", "--create", "feature")
    sandbox.run_cli("on", *on_options)
    sandbox.run_cli("task", TASK, "--ticket", TICKET)


def scan_cost(sandbox):
    """Return the cost in the transcripts. Unlike a report, this does not ingest it."""
    return sandbox.run_cli_json("scan", str(sandbox.home_directory / ".claude"))["totals"][
        "cost_usd"
    ]


def count_main_calls(api):
    return sum(charge.agent == "main" for charge in api.charges)


def test_interactive_session_shows_cost_warns_and_stops(sandbox):
    declare_task(sandbox, "--statusline")
    with serve_messages_api(BUDGET_SCRIPT) as api:
        executable = configure_claude_code(sandbox, api)
        settings_path = sandbox.home_directory / ".claude/settings.json"
        settings = json.loads(settings_path.read_text()) | {"statusLine": USER_STATUS_LINE}
        settings_path.write_text(json.dumps(settings))
        with ClaudeCodeTerminal(sandbox, executable) as terminal:
            terminal.wait_for_line(f"{TASK} ({TICKET}) $0.00 · session $0.00 · today $0.00")
            terminal.wait_for_line("my-own-status-line")

            terminal.submit_prompt("Get a second opinion")
            terminal.wait_for_line("The sub-agent agrees.")
            amount = f"${scan_cost(sandbox):.2f}"
            terminal.wait_for_line(f"({TICKET}) {amount} · session {amount} · today {amount}")

            terminal.submit_prompt(f"/meter budget {scan_cost(sandbox) / 0.905:.4f}")
            terminal.wait_for_line(f"({TICKET}) {amount} of $")
            terminal.submit_prompt("Suggest a next step")
            assert "(90%)" in terminal.wait_for_line("says: gitmeter: Budget for task")
            terminal.wait_for_line("Add a price.")

            terminal.submit_prompt(f"/meter budget {scan_cost(sandbox) + 0.001:.4f} --stop")
            terminal.wait_for_line("stops work at the limit")
            time.sleep(SETTINGS_RELOAD_SECONDS)
            call_count = count_main_calls(api)
            terminal.submit_prompt("Keep working")
            assert "work is stopped" in terminal.wait_for_line("PostToolBatch says: gitmeter:")
            stopped_call_count = count_main_calls(api)
            assert stopped_call_count == call_count + 1

            terminal.submit_prompt("Look at the cart")
            terminal.wait_for_screen(
                lambda screen: screen.count("work is stopped") == 2, "a refused prompt"
            )
            assert count_main_calls(api) == stopped_call_count
            terminal.press_key("C-u")  # a refused prompt stays in the input box
            terminal.submit_prompt("/meter budget 50 --stop")
            terminal.wait_for_line("of $50 ·")
            terminal.submit_prompt("Look at the cart")
            terminal.wait_for_line("The cart is empty.")
            terminal.submit_prompt("/exit")
            sandbox.wait_for_processes()

    assert sandbox.run_cli_json("status")["hook_error"] is None
    assert api.find_sent_strings(*BUDGET_STRINGS, "my-own-status-line") == []


def test_headless_run_is_stopped_and_then_refused(sandbox):
    declare_task(sandbox)
    sandbox.run_cli("budget", "0.001", "--stop")
    with serve_messages_api(BUDGET_SCRIPT) as api:
        executable = configure_claude_code(sandbox, api)
        output = sandbox.run_command(executable, "-p", "Keep working", "--output-format", "json")
        assert json.loads(output)["terminal_reason"] == "hook_stopped"
        assert len(api.charges) == 1
        assert sandbox.run_command("sh", "-c", "git meter budget --check >&2; echo $?") == "4\n"

        assert "work is stopped" in sandbox.run_command(executable, "-p", "-c", "Keep working")
        assert len(api.charges) == 1

        sandbox.run_cli("budget", "50", "--stop")
        assert "Add a price." in sandbox.run_command(executable, "-p", "-c", "Suggest a next step")

    assert api.find_sent_strings(*BUDGET_STRINGS, CLIENT_STOP_SENTENCE) == [CLIENT_STOP_SENTENCE]
