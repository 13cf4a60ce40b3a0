"""A session that switches branch and is then forked, and what gitmeter must report of it."""

from e2e.mocks.server import Charge
from e2e.sandbox import Sandbox
from e2e.totals import get_report_rows, get_report_totals, sum_charges

TICKET = "SHOP-7"
DECLARE_COMMAND = f"git meter task discounts --ticket {TICKET}"
# A reflog's resolution is one second, so the switch is more than that from the nearest calls.
SWITCH_COMMAND = "sleep 1.5 && git switch --create second && sleep 1.5"
# This also ingests while the client is running.
FAILING_COMMAND = "git meter report && exit 3"
COMMANDS = [DECLARE_COMMAND, SWITCH_COMMAND, FAILING_COMMAND]
FIRST_BRANCH_CALL_COUNT = 2


def start_measuring(sandbox: Sandbox) -> None:
    sandbox.run_git("switch", "--create", "first")
    sandbox.run_cli("on")


def assert_reported_as_billed(sandbox: Sandbox, client: str, charges: list[Charge]) -> None:
    """`charges` are one call for each of COMMANDS, a final reply, and one reply in the fork."""
    expected = sum_charges(charges)
    assert expected.calls == len(COMMANDS) + 2
    assert get_report_totals(sandbox) == expected
    assert get_report_rows(sandbox, "client") == {client: expected}
    assert get_report_rows(sandbox, "branch") == {
        "first": sum_charges(charges[:FIRST_BRANCH_CALL_COUNT]),
        "second": sum_charges(charges[FIRST_BRANCH_CALL_COUNT:]),
    }
    totals_by_ticket = get_report_rows(sandbox, "ticket", "--branch", "first")
    assert list(totals_by_ticket) == [TICKET]
    fork, original = sorted(sandbox.run_cli_json("log")["sessions"], key=lambda s: s["calls"])
    assert (fork["calls"], fork["tool_total"]) == (1, 0)
    assert (original["tool_total"], original["tool_errors"]) == (len(COMMANDS), 1)
    [detail] = sandbox.run_cli_json("show", original["session_id"])["sessions"]
    assert detail["commands"] == COMMANDS
