from e2e.branch_switch import COMMANDS, assert_reported_as_billed, start_measuring
from e2e.clients.opencode import configure_opencode
from e2e.mocks.gemini import UNRECORDED, create_call_part, create_text_part, serve_gemini_api

SCRIPT = [
    *(create_call_part("bash", command=command, description="Run") for command in COMMANDS),
    create_text_part("Done"),
    create_text_part("Continued"),
]


def test_session_that_switches_branch_and_is_forked_is_reported_as_billed(sandbox):
    with serve_gemini_api(SCRIPT) as api:
        command = configure_opencode(sandbox, api)
        start_measuring(sandbox)
        sandbox.run_command(*command, "Add a price")
        sandbox.run_command(*command, "--continue", "--fork", "Continue")

    recorded_charges = [charge for charge in api.charges if charge.agent != UNRECORDED]
    assert len(api.charges) == len(recorded_charges) + 1  # the call for the title
    assert_reported_as_billed(sandbox, "opencode", recorded_charges)
