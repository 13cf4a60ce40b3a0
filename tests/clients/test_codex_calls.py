"""Counting the calls of Codex rollouts."""

import json
import os
from compression import zstd
from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.datasets import install_sample
from tests.support.limits import set_limits
from tests.support.properties import (
    SANDBOX_SETTINGS,
    create_example_sandbox,
    create_measured_repository,
)
from tests.support.rollouts import (
    FORK_THREAD_ID,
    LATER_TURN_ID,
    THREAD_ID,
    TURN_ID,
    Rollout,
    build_usage,
)
from tests.support.transcripts import append_to_file, encode_line


@pytest.fixture
def rollout(sandbox, repository):
    """A rollout in the measured clone, with one turn started."""
    rollout = Rollout(sandbox, repository)
    rollout.start_turn(TURN_ID)
    return rollout


def test_branch_comes_from_the_reflog(sandbox, rollout):
    rollout.append_call("on main")
    sandbox.run_git("switch", "-c", "feat")
    rollout.append_call("on feat")
    assert sandbox.get_calls_by("branch") == {"main": {"on main"}, "feat": {"on feat"}}
    assert sandbox.get_calls_by("client") == {"codex": {"on main", "on feat"}}


def test_task_declared_in_a_codex_shell_binds_its_session_and_branch(sandbox, rollout):
    rollout.append_call("on main")
    sandbox.run_git("switch", "-c", "feat")
    rollout.append_call("before task")
    sandbox.run_cli("task", "login", env={"CODEX_SESSION_ID": THREAD_ID})
    rollout.append_call("after task")
    assert sandbox.get_calls_by("source") == {
        None: {"on main"},
        "branch": {"before task"},
        "session": {"after task"},
    }


def test_usage_records_replace_the_token_counts_of_their_turn(sandbox, rollout):
    rollout.append_token_count(build_usage(100, 1), build_usage(100, 1))
    rollout.append_token_count(build_usage(100, 1), build_usage(100, 1))
    rollout.append_token_count(build_usage(200, 3), None)
    rollout.start_turn(LATER_TURN_ID)
    rollout.append_token_count(build_usage(300, 7), build_usage(100, 4))
    assert sandbox.get_stored_output() == 7
    rollout.append_call(output=4)
    rollout.append_call(output=8)
    rollout.append_token_count(build_usage(400, 15), build_usage(100, 8))
    assert sandbox.get_stored_output() == 15


def test_fork_does_not_count_the_turns_that_it_copied(sandbox, repository):
    fork = Rollout(sandbox, repository, FORK_THREAD_ID, forked_from_id=THREAD_ID)
    fork.start_turn(TURN_ID)
    fork.append_token_count(build_usage(100, 1), build_usage(100, 1))
    fork.append_call(output=2)
    fork.start_turn(LATER_TURN_ID)
    fork.append_token_count(build_usage(100, 1), build_usage(100, 1))
    fork.append_token_count(build_usage(200, 5), build_usage(100, 4))
    assert sandbox.get_stored_output() == 4


def test_nested_subagents_of_older_versions_belong_to_the_root_thread(sandbox, repository):
    def append_subagent_call(name, thread_id, parent_thread_id, depth):
        spawn = {"parent_thread_id": parent_thread_id, "depth": depth}
        source = {"subagent": {"thread_spawn": spawn}}
        Rollout(sandbox, repository, thread_id, source=source).append_call(name)

    Rollout(sandbox, repository).append_call("root")
    append_subagent_call("child", TURN_ID, THREAD_ID, depth=1)
    append_subagent_call("grandchild", FORK_THREAD_ID, TURN_ID, depth=2)
    assert sandbox.get_calls_by("session") == {THREAD_ID: {"root", "child", "grandchild"}}
    assert sandbox.get_calls_by("agent") == {"main": {"root"}, "subagent": {"child", "grandchild"}}


@pytest.mark.parametrize("sample_name", ["codex/legacy", "codex/compaction"])
def test_rewriting_archiving_and_compressing_a_rollout_changes_no_total(
    sandbox, repository, sample_name
):
    install_sample(sandbox, sample_name, repository)
    expected_report = sandbox.run_json("report", "--by", "agent,session")
    paths = list(sandbox.codex_directory.rglob("*.jsonl"))
    for path in paths:
        records = map(json.loads, path.read_text().splitlines())
        lines = [encode_line({"ordinal": index} | record) for index, record in enumerate(records)]
        path.write_text("".join(lines))
    assert sandbox.run_json("report", "--by", "agent,session") == expected_report
    for path in paths:
        archive_path = sandbox.codex_directory / "archived_sessions" / f"{path.name}.zst"
        append_to_file(archive_path, zstd.compress(path.read_bytes()))
        path.unlink()
    assert sandbox.run_json("report", "--by", "agent,session") == expected_report
    session_id = expected_report["rows"][0]["session"]
    assert sandbox.run_json("show", session_id)["sessions"][0]["transcript"]


def test_priority_service_tier_has_the_fast_price(sandbox, rollout):
    rollout.append_call(output=1000)
    standard_cost = sandbox.run_json("report")["totals"]["cost_usd"]
    assert standard_cost == 0.0305
    settings = {"service_tier": "priority"}
    rollout.append_line("event_msg", type="thread_settings_applied", thread_settings=settings)
    rollout.append_line("token_usage_record", response_id="fast", usage=build_usage(100, 1000))
    fast_cost = sandbox.run_json("report")["totals"]["cost_usd"] - standard_cost
    assert fast_cost == pytest.approx(standard_cost * 2.5)


@pytest.mark.parametrize("separator", ["", "\n"], ids=["adjacent", "after a blank line"])
def test_record_after_a_truncated_tool_output_is_counted(sandbox, rollout, separator):
    rollout.append_call("before")
    append_to_file(rollout.path, separator)
    rollout.append_line("response_item", type="function_call_output", output="some text")
    os.truncate(rollout.path, rollout.path.stat().st_size - 6)
    rollout.append_call("after")
    assert sandbox.get_stored_calls() == {"before", "after"}


class Turn(NamedTuple):
    # Its length moves the offset of a line's type. None is an older version, without usage records.
    first_ordinal: int | None
    token_count_repeats: list[int]  # for each call


TURNS = st.builds(
    Turn,
    st.sampled_from([10**exponent - 2 for exponent in range(6)]) | st.none(),
    st.lists(st.integers(1, 2), max_size=3),
)


@SANDBOX_SETTINGS
@given(turns=st.lists(TURNS, min_size=40, max_size=40), block_bytes=st.sampled_from([1500, 20_000]))
def test_any_mix_of_older_and_current_turns_counts_each_call_once(sandbox, turns, block_bytes):
    sandbox = create_example_sandbox(sandbox)
    rollout = Rollout(sandbox, create_measured_repository(sandbox))
    set_limits(sandbox.monkeypatch.setattr, block_bytes=block_bytes)
    call_count = total_output = 0
    for index, turn in enumerate(turns):
        rollout.ordinal = turn.first_ordinal
        rollout.start_turn(f"turn {index}")
        for repeat_count in turn.token_count_repeats:
            call_count += 1
            total_output += call_count
            if turn.first_ordinal is not None:
                rollout.append_call(output=call_count)
            for _ in range(repeat_count):
                cumulative_usage = build_usage(100 * call_count, total_output)
                rollout.append_token_count(cumulative_usage, build_usage(100, call_count))
    assert sandbox.get_stored_output() == total_output
