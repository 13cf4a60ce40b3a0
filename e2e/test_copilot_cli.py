import re
import shlex

from e2e.branch_switch import COMMANDS, TICKET, assert_reported_as_billed, start_measuring
from e2e.clients.copilot_cli import configure_copilot_cli
from e2e.mocks.anthropic import create_text_block, create_tool_block, serve_messages_api
from e2e.terminal import Terminal
from e2e.totals import get_report_rows, sum_charges

SCRIPT = {
    "Add a price": [
        *(create_tool_block("bash", command=command, description="Run") for command in COMMANDS),
        create_text_block("The price is added"),
    ],
    "Go on with it": [create_text_block("Continued")],
}


def test_session_that_switches_branch_and_is_forked_is_reported_as_billed(sandbox):
    with serve_messages_api(SCRIPT) as api:
        command = configure_copilot_cli(sandbox, api)
        start_measuring(sandbox)
        sandbox.run_command(*command, "--prompt", "Add a price")
        with Terminal(sandbox, shlex.join([*command, "--continue"])) as terminal:
            terminal.wait_for_line("The price is added")
            terminal.type_text("/fork")
            terminal.wait_for_line("/fork")
            terminal.press_key("Enter")
            fork_id = re.findall(r"[0-9a-f-]{36}", terminal.wait_for_line("Forked from"))[-1]
        sandbox.wait_for_processes()
        sandbox.run_command(*command, f"--resume={fork_id}", "--prompt", "Go on with it")

    assert_reported_as_billed(sandbox, "copilot-cli", api.charges)
    # The second branch has no declaration, so its calls can only get the ticket from the session.
    assert get_report_rows(sandbox, "ticket")[TICKET] == sum_charges(api.charges[:-1])
