import shutil

from e2e.clients.claude_code import ClaudeCodeTerminal, configure_claude_code
from e2e.mocks.anthropic import create_text_block, create_tool_block, serve_messages_api
from e2e.totals import get_report_rows, get_report_totals, sum_charges, sum_charges_by_agent

TASK = "quokka-discounts"
TICKET = "ZEBRA-4711"
PRIVATE_STRINGS = (TASK, TICKET, "/meter", "gitmeter:")  # no request may contain these
READ_CART = create_tool_block("Bash", command="cat cart.py")
SPAWN_SUBAGENT = create_tool_block(
    "Agent", description="Review", prompt="List the sources", subagent_type="general-purpose"
)
SCRIPT = {
    "Look at the cart": [READ_CART, create_text_block("The cart is empty.")],
    "Get a second opinion": [SPAWN_SUBAGENT, create_text_block("A sub-agent is running.")],
    "Look, then delegate": [
        READ_CART,
        SPAWN_SUBAGENT,
        create_text_block("A sub-agent is running."),
    ],
    "List the sources": [
        create_tool_block("Bash", command="git ls-files"),
        create_text_block("There is one source file."),
    ],
    "There is one source file.": [create_text_block("The sub-agent agrees.")],
    "Suggest a next step": [create_text_block("Add a price.")],
}


def test_headless_run_is_reported_as_billed(sandbox):
    sandbox.run_git("switch", "--create", "feature")
    sandbox.run_cli("on")
    sandbox.run_cli("task", TASK, "--ticket", TICKET)
    with serve_messages_api(SCRIPT) as api:
        sandbox.run_command(configure_claude_code(sandbox, api), "-p", "Look, then delegate")

    expected = sum_charges(api.charges)
    assert {charge.agent for charge in api.charges} == {"main", "subagent"}
    assert get_report_totals(sandbox) == expected
    assert get_report_rows(sandbox, "agent") == sum_charges_by_agent(api.charges)
    assert get_report_rows(sandbox, "task") == {TASK: expected}
    [session] = sandbox.run_cli_json("log")["sessions"]
    assert session["tool_calls"] == {"Bash": 2, "Agent": 1}
    assert api.find_sent_strings(*PRIVATE_STRINGS) == []


def test_hooks_declare_carry_and_ingest_in_interactive_session(sandbox):
    sandbox.run_git("switch", "--create", "feature")
    sandbox.run_cli("on")
    task_label = f'"{TASK}" ({TICKET})'
    with (
        serve_messages_api(SCRIPT) as api,
        ClaudeCodeTerminal(sandbox, configure_claude_code(sandbox, api)) as terminal,
    ):
        terminal.submit_prompt("Look at the cart")
        assert "Branch feature has no task" in terminal.wait_for_line("/meter task NAME")
        terminal.wait_for_line("The cart is empty.")

        terminal.submit_prompt(f"/meter task {TASK} --ticket {TICKET}")
        assert task_label in terminal.wait_for_line("gitmeter: Declared")
        terminal.submit_prompt("/meter status")
        assert task_label in terminal.wait_for_line("gitmeter: Task")

        terminal.submit_prompt("Get a second opinion")
        terminal.wait_for_line("The sub-agent agrees.")

        terminal.submit_prompt("/clear")
        assert task_label in terminal.wait_for_line("This session goes on with")
        charge_count_before_clear = len(api.charges)
        terminal.submit_prompt("Suggest a next step")
        terminal.wait_for_line("Add a price.")
        terminal.submit_prompt("/compact")
        terminal.wait_for_line("Compacted")
        terminal.submit_prompt("/exit")
        sandbox.wait_for_processes()

    # Without the transcripts, a report has only what the hooks' background ingests stored.
    shutil.rmtree(sandbox.home_directory / ".claude/projects")
    expected = sum_charges(api.charges)
    expected_by_agent = sum_charges_by_agent(api.charges)
    assert set(expected_by_agent) == {"main", "subagent", "compaction", "overhead"}
    assert get_report_totals(sandbox) == expected
    assert get_report_rows(sandbox, "agent") == expected_by_agent
    assert get_report_rows(sandbox, "task") == {TASK: expected}
    assert get_report_rows(sandbox, "ticket") == {TICKET: expected}
    totals_by_source = get_report_rows(sandbox, "source")
    assert set(totals_by_source) == {"branch", "session", "carry"}
    assert totals_by_source["carry"] == sum_charges(api.charges[charge_count_before_clear:])
    assert sandbox.run_cli_json("status")["hook_error"] is None
    assert sandbox.run_git("status", "--porcelain") == ""
    assert api.find_sent_strings(*PRIVATE_STRINGS) == []
