"""Numbers, frozen figures, and no call billed twice."""

import json
from collections import Counter
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.interruption import iterate_interrupted_runs
from tests.support.invoices import get_amounts, set_date, spend_dollars
from tests.support.properties import (
    SANDBOX_SETTINGS,
    create_example_sandbox,
    create_measured_repository,
)
from tests.support.rollouts import TURN_ID, Rollout, build_usage
from tests.support.transcripts import SESSION_2, append_to_file, encode_line

FORMAT_NAMES = ("table", "json", "csv", "markdown", "html")


@pytest.fixture
def billed(sandbox, repository):
    """A repository whose one call, of $10 on "login", is on invoice 2099-001."""
    set_date(sandbox, "2099-01-20")
    spend_dollars(sandbox, repository, 10, "login", "ABC-1")
    sandbox.run_cli("invoice", "--issue")
    return repository


def test_draft_is_marked_and_stores_nothing(sandbox, repository):
    spend_dollars(sandbox, repository, 10)
    for name in FORMAT_NAMES:
        assert "draft" in sandbox.run_cli("invoice", "--format", name).lower().split("</style>")[-1]
    assert sandbox.run_json("invoice", "--list")["invoices"] == []


def test_numbers_count_per_year_across_repositories(sandbox, billed):
    sandbox.run_cli("on", cwd=(other := sandbox.create_repository("other")))
    for day in ("2099-12-31", "2100-01-01"):
        set_date(sandbox, day)
        spend_dollars(sandbox, other, 1, session=SESSION_2)
        sandbox.run_cli("invoice", "--issue", cwd=other)
    invoices = sandbox.run_json("invoice", "--list")["invoices"]
    assert [invoice["number"] for invoice in invoices] == ["2099-001", "2099-002", "2100-001"]


def test_invoiced_calls_are_left_out_and_named(sandbox, billed):
    assert "already on invoice 2099-001" in sandbox.run_cli_expecting_error("invoice")
    spend_dollars(sandbox, billed, 3)
    result = sandbox.run_cli_unchecked("invoice", "--json")
    assert json.loads(result.stdout)["total"] == "3.00"
    assert "Left out 1 call on invoice 2099-001." in result.stderr


def test_show_is_unchanged_by_corrections_and_settings(sandbox, billed):
    def show_all_formats():
        return [
            sandbox.run_cli("invoice", "--show", "2099-001", "--format", n) for n in FORMAT_NAMES
        ]

    expected = show_all_formats()
    assert "2099-001" in sandbox.run_cli("reassign", "--task", "login", "--to", "other")
    for name, value in [("meter-rate.claude-opus-4-8.output", "1"), ("meter-invoice.tax", "19")]:
        sandbox.run_git("config", name, value)
    sandbox.run_git("config", "meter.timezone", "Asia/Tokyo")
    sandbox.run_cli("ingest", "--reprice")
    assert show_all_formats() == expected
    assert "already on invoice" in sandbox.run_cli_expecting_error("invoice")


def test_cancel_frees_the_calls_and_keeps_the_record(sandbox, billed):
    sandbox.run_cli("invoice", "--cancel", "2099-001")
    assert "already cancelled" in sandbox.run_cli_expecting_error("invoice", "--cancel", "2099-001")
    assert sandbox.run_json("invoice", "--issue")["number"] == "2099-002"
    assert "2099-001 (CANCELLED)" in sandbox.run_cli("invoice", "--show", "2099-001")
    assert "no invoice" in sandbox.run_cli_expecting_error("invoice", "--show", "2099-003")


@pytest.mark.processes
def test_concurrent_commands_take_different_numbers_and_calls(sandbox, repository):
    for branch in "ab":
        spend_dollars(sandbox, repository, 1, branch=branch)
    processes = [sandbox.spawn_cli("invoice", "--issue", "--branch", name) for name in "abab"]
    for process in processes:
        process.communicate()
    assert sorted(process.returncode for process in processes) == [0, 0, 1, 1]
    invoices = sandbox.run_json("invoice", "--list")["invoices"]
    assert [(i["number"][-3:], i["total"]) for i in invoices] == [("001", "1.00"), ("002", "1.00")]


@pytest.mark.processes
def test_killed_issue_bills_all_or_nothing(sandbox, repository):
    spend_dollars(sandbox, repository, 1)
    for _ in iterate_interrupted_runs(sandbox, "invoice", "--issue", repository=repository):
        sandbox.run_cli_unchecked("invoice", "--issue")
        (invoice,) = sandbox.run_json("invoice", "--list")["invoices"]
        assert (invoice["number"][-3:], invoice["total"]) == ("001", "1.00")


def test_repair_frees_nothing(sandbox, billed):
    sandbox.ledger_path.write_bytes(b"")
    sandbox.run_cli("doctor", "--repair")
    assert "already on invoice" in sandbox.run_cli_expecting_error("invoice")


def append_subagent_call(sandbox, repository, dollars, time_ms):
    fields = {"output": dollars * 40_000, "usage": {"input_tokens": 0}, "time_ms": time_ms}
    record = sandbox.build_call(repository, isSidechain=True, agentId="a", **fields)
    path = sandbox.get_transcript_path().with_suffix("") / "subagents/agent-a.jsonl"
    append_to_file(path, encode_line(record))


def test_calls_that_replace_invoiced_overhead_count_as_invoiced(sandbox, repository):
    sandbox.append_record({"type": "api-request"})
    start_ms = sandbox.get_time_ms()
    spend_dollars(sandbox, repository, 1, branch="earlier")
    spend_dollars(sandbox, repository, 2)
    usage = {"claude-opus-4-8": {"outputTokens": 10 * 40_000}}
    sandbox.append_record({"type": "cost-state", "startTime": start_ms, "modelUsage": usage})
    covered_ms = sandbox.get_time_ms()
    invoice = sandbox.run_json("invoice", "--issue", "--branch", "main", "--by", "agent")
    assert get_amounts(invoice, "agent") == {"overhead": "7.00", "main": "2.00"}
    spend_dollars(sandbox, repository, 20, branch="later")
    append_subagent_call(sandbox, repository, 4, covered_ms)
    invoice = sandbox.run_json("invoice", "--by", "branch")
    assert get_amounts(invoice, "branch") == {"earlier": "1.00", "later": "20.00"}


def test_call_that_supersedes_an_invoiced_provisional_call_counts_as_invoiced(sandbox, repository):
    rollout = Rollout(sandbox, repository)
    rollout.start_turn(TURN_ID)
    rollout.append_token_count(build_usage(100, 7), build_usage(100, 7))
    sandbox.run_cli("invoice", "--issue")
    rollout.append_call(output=7)
    assert "already on invoice" in sandbox.run_cli_expecting_error("invoice")


@pytest.mark.parametrize("status", ["issued", "cancelled"])
def test_verify_accepts_the_issued_json(sandbox, billed, status):
    if status == "cancelled":
        sandbox.run_cli("invoice", "--cancel", "2099-001")
    path = sandbox.root / "invoice.json"
    sandbox.run_cli("invoice", "--show", "2099-001", "-o", path)
    path.write_text("\ufeff" + json.dumps(json.loads(path.read_text()), sort_keys=True))
    expected = {"valid": True, "number": "2099-001", "status": status, "total": "10.00"}
    assert sandbox.run_json("verify", path).items() >= expected.items()


def test_verify_refuses_an_altered_invoice_and_a_draft(sandbox, billed):
    path = sandbox.root / "invoice.json"
    path.write_text(
        sandbox.run_cli("invoice", "--show", "2099-001", "--json").replace("10.", "90.")
    )
    assert "altered" in sandbox.run_cli_expecting_error("verify", path)
    spend_dollars(sandbox, billed, 1)
    sandbox.run_cli("invoice", "-o", path)
    assert "draft" in sandbox.run_cli_expecting_error("verify", path)


def test_forget_erases_the_invoice_and_keeps_the_counter_and_other_marks(sandbox, repository):
    sandbox.run_cli("on", cwd=(other := sandbox.create_repository("other")))
    set_date(sandbox, "2099-01-20")
    spend_dollars(sandbox, repository, 1)
    spend_dollars(sandbox, other, 2, "SECRET", session=SESSION_2)
    sandbox.run_cli("invoice", "--all", "--issue")
    assert "Would erase these invoices: 2099-001." in sandbox.run_cli("forget", other)
    sandbox.run_cli("forget", other, "--yes")
    assert b"SECRET" not in sandbox.read_data_directory_bytes()
    spend_dollars(sandbox, repository, 4)
    invoice = sandbox.run_json("invoice", "--issue")
    assert (invoice["number"], invoice["total"]) == ("2099-002", "4.00")


def test_users_text_stays_text_in_every_format(sandbox, repository):
    hostile = '=1+1 \x1b[31m <script>|[a](b) "q"'
    spend_dollars(sandbox, repository, 1, hostile, hostile)
    for name in ("from", "to", "note"):
        sandbox.run_git("config", f"meter-invoice.{name}", f"{hostile}\\nsecond line")
    outputs = {name: sandbox.run_cli("invoice", "--format", name) for name in FORMAT_NAMES}
    assert not any("\x1b" in output for output in outputs.values())
    assert "<script>" not in outputs["html"]
    assert "<p>second line</p>" in outputs["html"]
    assert not outputs["csv"].splitlines()[1].lstrip('"').startswith("=")
    assert json.loads(outputs["json"])["to"] == f"{hostile}\nsecond line"


@SANDBOX_SETTINGS
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["issue", "issue", "cancel", "reassign", "copy", "reprice"]),
            st.sampled_from("ab"),
        ),
        min_size=6,
        max_size=12,
    )
)
def test_no_order_of_commands_bills_a_call_twice(sandbox, steps):
    sandbox = create_example_sandbox(sandbox)
    repository = create_measured_repository(sandbox)
    records = []
    for index, (action, name) in enumerate(steps):
        # The output counts are distinct bits, so a line's output names its calls.
        records.append(sandbox.append_call(repository, output=2**index, branch=name))
        if action == "issue":
            sandbox.run_cli("invoice", "--issue", "--branch", name)
        elif action == "reassign":
            sandbox.run_cli("reassign", "--branch", name, "--to", f"task {index}")
        elif action == "copy":  # a duplicate in an earlier session id takes the call over
            sandbox.append_record(records[0] | {"sessionId": "0"}, session="0")
        elif action == "reprice":
            sandbox.run_git("config", "meter-rate.claude-opus-4-8.output", index)
            sandbox.run_cli("ingest", "--reprice")
        elif invoices := sandbox.run_json("invoice", "--list")["invoices"]:
            sandbox.run_cli_unchecked("invoice", "--cancel", invoices[-1]["number"])
    sandbox.run_cli_unchecked("invoice", "--issue")
    billed_counts = Counter()
    for summary in sandbox.run_json("invoice", "--list")["invoices"]:
        invoice = sandbox.run_json("invoice", "--show", summary["number"])
        assert sum(Decimal(line["amount"]) for line in invoice["lines"]) == Decimal(
            invoice["total"]
        )
        for line in invoice["lines"] if summary["status"] == "issued" else ():
            assert line["calls"] == line["output"].bit_count()
            billed_counts.update(i for i in range(len(steps)) if line["output"] >> i & 1)
    assert billed_counts == dict.fromkeys(range(len(steps)), 1)
