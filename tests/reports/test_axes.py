"""Every axis partitions the same calls."""

from hypothesis import given
from hypothesis import strategies as st

from gitmeter.model.records import AXES
from tests.support.histories import HISTORIES, encode_history
from tests.support.properties import (
    SANDBOX_SETTINGS,
    create_example_sandbox,
    create_measured_repository,
)
from tests.support.samples import TOKEN_COUNTERS
from tests.support.transcripts import SESSION_1, append_to_file


def convert_to_picodollars(cost_usd):
    return round((cost_usd or 0) * 10**12)


@SANDBOX_SETTINGS
@given(
    calls=HISTORIES,
    time_zone=st.sampled_from(["Asia/Kathmandu", "America/St_Johns"]),
    data=st.data(),
)
def test_rows_of_every_axis_sum_to_the_same_totals(sandbox, calls, time_zone, data):
    sandbox = create_example_sandbox(sandbox)
    repository = create_measured_repository(sandbox)
    for session_id, content in encode_history(calls, repository, sandbox.get_time_ms()).items():
        append_to_file(sandbox.get_transcript_path(session_id), content)
    for model in ("claude-opus-4-8", "unknown"):  # at least one priced and one unpriced call
        sandbox.append_call(repository, model=model)
    sandbox.run_git("config", "meter.timezone", time_zone)
    for task in ("a", "b", "c"):
        sandbox.advance_clock(3600 * data.draw(st.integers(0, 22), label="hours before the task"))
        environment = data.draw(st.sampled_from([{}, {"CLAUDE_CODE_SESSION_ID": SESSION_1}]))
        ticket = data.draw(st.sampled_from(["X", "Y"]))
        sandbox.run_cli("task", task, "--ticket", ticket, env=environment)
    totals = sandbox.run_json("report")["totals"]
    assert 0 < totals["unpriced"] < totals["calls"]
    for axis in (*AXES, "day,task,model"):
        report = sandbox.run_json("report", "--by", axis)
        assert report["totals"] == totals
        for name in ("calls", "total", "unpriced", *TOKEN_COUNTERS):
            assert sum(row[name] for row in report["rows"]) == totals[name], (axis, name)
        cost = sum(convert_to_picodollars(row["cost_usd"]) for row in report["rows"])
        assert cost == convert_to_picodollars(totals["cost_usd"]), axis
