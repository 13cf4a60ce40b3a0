import pytest

from e2e.clients.codex import configure_codex
from e2e.mocks.openai import (
    convert_to_code_mode,
    create_message_item,
    create_patch_item,
    create_shell_item,
    serve_responses_api,
)
from e2e.totals import get_report_rows, get_report_totals, sum_charges

TASK = "discounts"
TICKET = "SHOP-7"
DECLARE_COMMAND = f"git meter task {TASK} --ticket {TICKET}"
# A reflog's resolution is one second, so the switch is more than that from the nearest calls.
SWITCH_COMMAND = "sleep 1.5 && git switch --create second && sleep 1.5"
FIRST_BRANCH_ITEMS = [create_shell_item(DECLARE_COMMAND), create_shell_item(SWITCH_COMMAND)]
SECOND_BRANCH_ITEMS = [
    create_patch_item("*** Begin Patch\n*** Add File: price.py\n+price = 1\n*** End Patch\n"),
    create_message_item("Done"),
]
SCRIPT = FIRST_BRANCH_ITEMS + SECOND_BRANCH_ITEMS
SCRIPTS_BY_MODEL = {"gpt-5.5": SCRIPT, "gpt-6.1-sol": list(map(convert_to_code_mode, SCRIPT))}


@pytest.mark.parametrize("model", SCRIPTS_BY_MODEL)
def test_thread_that_switches_branch_is_reported_as_billed(sandbox, model):
    sandbox.run_git("switch", "--create", "first")
    sandbox.run_cli("on")
    with serve_responses_api(SCRIPTS_BY_MODEL[model]) as api:
        sandbox.run_command(configure_codex(sandbox, api), "exec", "--model", model, "Add a price")

    expected = sum_charges(api.charges)
    expected_by_branch = {
        "first": sum_charges(api.charges[: len(FIRST_BRANCH_ITEMS)]),
        "second": sum_charges(api.charges[len(FIRST_BRANCH_ITEMS) :]),
    }
    assert expected.calls == len(SCRIPT)
    assert get_report_totals(sandbox) == expected
    assert get_report_rows(sandbox, "client") == {"codex": expected}
    assert get_report_rows(sandbox, "model") == {model: expected}
    assert get_report_rows(sandbox, "branch") == expected_by_branch
    assert get_report_rows(sandbox, "ticket") == {TICKET: expected}
    # The second branch has no declaration, so its calls can only get the task from the session's.
    totals_by_source = get_report_rows(sandbox, "source", "--branch", "second")
    assert totals_by_source == {"session": expected_by_branch["second"]}

    [summary] = sandbox.run_cli_json("log")["sessions"]
    assert summary["tasks"] == [TASK]
    assert summary["tool_calls"] == {"exec_command": 2, "apply_patch": 1}
    [detail] = sandbox.run_cli_json("show", summary["session_id"])["sessions"]
    assert detail["tool_calls"] == summary["tool_calls"]
    assert detail["commands"] == [DECLARE_COMMAND, SWITCH_COMMAND]
    # Codex records a relative path in a direct call, and an absolute one in code mode.
    operations = [(sandbox.worktree / file["path"], file["operation"]) for file in detail["files"]]
    assert operations == [(sandbox.worktree / "price.py", "write")]
