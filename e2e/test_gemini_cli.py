from e2e.branch_switch import COMMANDS, assert_reported_as_billed, start_measuring
from e2e.clients.gemini_cli import configure_gemini_cli
from e2e.mocks.gemini import UNRECORDED, create_call_part, create_text_part, serve_gemini_api

SCRIPT = [
    *(create_call_part("run_shell_command", command=command) for command in COMMANDS),
    create_text_part("Done"),
    create_text_part("Continued"),
]


def test_session_that_switches_branch_and_is_imported_is_reported_as_billed(sandbox):
    with serve_gemini_api(SCRIPT) as api:
        command = configure_gemini_cli(sandbox, api)
        start_measuring(sandbox)
        sandbox.run_command(*command, "--prompt", "Add a price")
        [path] = sandbox.home_directory.glob(".gemini/tmp/*/chats/session-*.jsonl")
        sandbox.run_command(*command, "--session-file", str(path), "--prompt", "Continue")

    recorded_charges = [charge for charge in api.charges if charge.agent != UNRECORDED]
    assert_reported_as_billed(sandbox, "gemini-cli", recorded_charges)
