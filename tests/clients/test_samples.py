"""Every sample gives the values in its expected.json, by `scan` and through the ledger."""

import random

import msgspec
import pytest

from gitmeter.clients.claude_code import transcript
from gitmeter.clients.codex import rollout
from tests.support.datasets import get_client_directory
from tests.support.limits import set_limits
from tests.support.recordings import HOMES_BY_GROUP
from tests.support.samples import SAMPLES_DIRECTORY, TOKEN_COUNTERS, relocate_sample
from tests.support.transcripts import append_in_random_chunks

SAMPLE_NAMES = sorted(
    path.parent.relative_to(SAMPLES_DIRECTORY).as_posix()
    for path in SAMPLES_DIRECTORY.glob("*/*/expected.json")
    if path.parent.parent.name not in HOMES_BY_GROUP  # test_recordings.py has those
)
CLIENT_SAMPLE_NAMES = [name for name in SAMPLE_NAMES if "request-log" not in name]


class ExpectedCounts(msgspec.Struct, forbid_unknown_fields=True):
    input: int
    output: int
    cache_read: int
    cache_write: int


class ExpectedValues(msgspec.Struct, forbid_unknown_fields=True):
    """The keys of expected.json, which tests/samples/README.md describes."""

    calls: int | None = None
    why: str | None = None
    incomplete: int | None = None
    unpriced: int = 0
    day: str | None = None
    tool_total: int | None = None
    billed_calls: int | None = None
    input: int | None = None
    output: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    prompt: int | None = None
    cost_usd: float | None = None
    itemised: ExpectedCounts | None = None
    with_overhead: ExpectedCounts | None = None
    billed: ExpectedCounts | None = None
    tool_calls: int | None = None
    tools: dict[str, int] | None = None
    agents: int | None = None
    spawned: int | None = None


def load_expected_values(sample_name):
    content = (SAMPLES_DIRECTORY / sample_name / "expected.json").read_bytes()
    return msgspec.json.decode(content, type=ExpectedValues)


def disable_prefilters(monkeypatch):
    for module, name in ((transcript, "TRANSCRIPT_FORMAT"), (rollout, "ROLLOUT_FORMAT")):
        jsonl_format = getattr(module, name)._replace(prefilter=lambda _state, block: [[block]])
        monkeypatch.setattr(module, name, jsonl_format)


def assert_token_counts(report, expected):
    """Compare `report`, which has the `agent` axis, with each count that `expected` states."""
    totals = report["totals"] | {"prompt": report["totals"]["total"] - report["totals"]["output"]}
    assert expected.calls or expected.with_overhead
    for name in ("calls", "incomplete", "unpriced", "prompt", *TOKEN_COUNTERS):
        assert getattr(expected, name) in (None, totals[name]), name
    assert expected.billed_calls is None or totals["calls"] <= expected.billed_calls
    itemized_rows = [row for row in report["rows"] if row["agent"] != "overhead"]
    for name in TOKEN_COUNTERS:
        if expected.with_overhead:
            assert totals[name] == getattr(expected.with_overhead, name), name
        if expected.itemised:
            assert sum(row[name] for row in itemized_rows) == getattr(expected.itemised, name), name
        if expected.billed:
            assert totals[name] <= getattr(expected.billed, name), name


def test_unknown_key_in_expected_json_is_an_error():
    with pytest.raises(msgspec.ValidationError, match="ouptut"):
        msgspec.json.decode(b'{"calls": 1, "ouptut": 2}', type=ExpectedValues)


@pytest.mark.parametrize("sample_name", SAMPLE_NAMES)
def test_scan_gives_the_expected_totals_and_stores_nothing(sandbox, sample_name):
    expected = load_expected_values(sample_name)
    report = sandbox.run_json("scan", SAMPLES_DIRECTORY / sample_name, "--by", "agent,day")
    assert expected.day is None or {row["day"] for row in report["rows"]} == {expected.day}
    assert_token_counts(report, expected)
    assert expected.cost_usd in (None, report["totals"]["cost_usd"])
    assert not sandbox.data_directory.exists()


@pytest.mark.parametrize("sample_name", SAMPLE_NAMES)
def test_show_gives_the_expected_tools_and_agents(sandbox, sample_name):
    expected = load_expected_values(sample_name)
    sessions = sandbox.run_json("show", SAMPLES_DIRECTORY / sample_name)["sessions"]
    agents = [agent for session in sessions for agent in session["agents"]]
    tool_count = sum(session["tool_total"] for session in sessions)
    assert {expected.tool_calls, expected.tool_total} <= {None, tool_count}
    assert expected.tools is None or [expected.tools] == [s["tool_calls"] for s in sessions]
    assert expected.agents in (None, len(agents))
    assert expected.spawned in (None, len({agent["spawned_by"] for agent in agents} - {None}))


@pytest.mark.parametrize("sample_name", CLIENT_SAMPLE_NAMES)
def test_prefilter_does_not_change_the_result_at_any_block_size(sandbox, monkeypatch, sample_name):
    sample_directory = SAMPLES_DIRECTORY / sample_name
    with monkeypatch.context() as patch:
        disable_prefilters(patch)
        expected_document = sandbox.run_json("show", sample_directory)
    assert sandbox.run_json("show", sample_directory) == expected_document
    for block_bytes in (700, 5000):
        set_limits(monkeypatch.setattr, block_bytes=block_bytes)
        assert sandbox.run_json("show", sample_directory) == expected_document


@pytest.mark.parametrize("sample_name", CLIENT_SAMPLE_NAMES)
def test_incremental_ingest_agrees_with_scan_and_show(sandbox, repository, sample_name):
    expected = load_expected_values(sample_name)
    directory = get_client_directory(sandbox, sample_name)
    contents = relocate_sample(SAMPLES_DIRECTORY / sample_name, repository, sandbox.get_time_ms())
    append_in_random_chunks(sandbox, directory, contents, random.Random(sample_name))
    axes = "agent,agent-type,session,model,day"
    report = sandbox.run_json("report", "--by", axes)
    assert_token_counts(report, expected)  # the cost is not compared: it depends on the date
    assert report["rows"] == sandbox.run_json("scan", directory, "--by", axes)["rows"]
    tool_totals = sandbox.run_json("tools")["totals"]
    assert {expected.tool_calls, expected.tool_total} <= {None, tool_totals["tool_total"]}
    sessions = sandbox.run_json("show", directory)["sessions"]
    for name in ("tool_total", "tool_errors"):
        assert tool_totals[name] == sum(session[name] for session in sessions), name
