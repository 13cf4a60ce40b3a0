"""Work that must not grow with the history: reports, and the ingest after a turn."""

import json
import re
import shutil
import sys
from functools import partial

from benchmarks.generators.claude_code import CLAUDE_CODE
from benchmarks.generators.history import HistoryShape
from benchmarks.generators.shapes import MANY_FILES, SHORT, SMALL, TENFOLD
from benchmarks.harness.history import (
    MeasuredHistory,
    create_measured_history,
    verify_report_totals,
)
from benchmarks.harness.results import Baseline, print_result
from benchmarks.harness.sandbox import Sandbox
from benchmarks.harness.scenario import Scenario, ScenarioContext
from gitmeter.core.timestamps import DAY_MS, format_iso_timestamp
from gitmeter.hooks import launch

RETENTION_DAYS = 30
COMMAND_NAMES = ("report", "log", "tools", "status")
TIMESTAMP_PATTERN = re.compile(rb'"timestamp":"([^"]+)"')


def create_ingested_history(
    context: ScenarioContext, name: str, shape: HistoryShape
) -> MeasuredHistory:
    sandbox = Sandbox(context.sandbox.home_directory / name)
    history = create_measured_history(context._replace(sandbox=sandbox), CLAUDE_CODE, shape)
    print_result(f"first ingest, {name}", sandbox.time_cli("ingest", run_count=1))
    return history


def delete_expired_sources(history: MeasuredHistory) -> None:
    days = history.generator.shape.day_count - RETENTION_DAYS
    cutoff = format_iso_timestamp(history.start_ms + days * DAY_MS).encode()
    for path in list(history.directory.glob("projects/*/*.jsonl")):
        if TIMESTAMP_PATTERN.findall(path.read_bytes())[-1] < cutoff:
            path.unlink()
            shutil.rmtree(path.with_suffix(""), ignore_errors=True)  # its sub-agents, if any


def time_long_history(context: ScenarioContext) -> None:
    """`short` has the calls and files of `heavy`, and a report reads none of their text."""
    short_history = create_ingested_history(context, "short", SHORT)
    long_history = create_ingested_history(context, "tenfold", TENFOLD)
    delete_expired_sources(long_history)
    verify_report_totals(long_history)
    for args in [*([name] for name in COMMAND_NAMES), ["log", "-n", "10"]]:
        baseline = Baseline("short", short_history.sandbox.time_cli(*args))
        print_result(" ".join(args), long_history.sandbox.time_cli(*args), baseline, (1.5, 1.1))


def time_turn_ingest(history: MeasuredHistory) -> float:
    """Time the process that the hook at a turn's end starts, with one new call to store."""
    path = min(history.directory.glob("projects/*/*.jsonl"))
    sandbox = history.sandbox
    session_args = ["session", "claude-code", path.stem, path, ""]
    command = [sys.executable, "-EPS", launch.__file__, "--ingest", "0", *session_args]
    append_call = partial(CLAUDE_CODE.append_call, history.generator, path, history.start_ms)
    seconds = sandbox.time_command([*command, sandbox.worktree], 15, setup=append_call)
    if json.loads(sandbox.run_cli("ingest", "--json"))["calls"]:
        sys.exit("The ingest after a turn left a call unread.")
    return seconds


def time_turn_ingests(context: ScenarioContext) -> None:
    small_history = create_ingested_history(context, "small", SMALL)
    large_history = create_ingested_history(context, "many-files", MANY_FILES)
    baseline = Baseline("small", time_turn_ingest(small_history))
    print_result("ingest after a turn", time_turn_ingest(large_history), baseline, (1.2, 1))


SCENARIOS = [
    Scenario("long-history", "tenfold with 30 days of files, against short", time_long_history),
    Scenario("turn", "The ingest after a turn, on many-files against small", time_turn_ingests),
]
