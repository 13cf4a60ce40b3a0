"""A generated history in a measured clone."""

import json
import sys
from pathlib import Path
from typing import NamedTuple

from benchmarks.generators.history import ClientFormat, HistoryGenerator, HistoryShape
from benchmarks.harness.results import print_result
from benchmarks.harness.sandbox import Sandbox
from benchmarks.harness.scenario import ScenarioContext
from gitmeter.core.timestamps import get_current_time_ms

START_DELAY_MS = 600_000  # so that the first call is well inside the consent interval
RUN_COMMANDS_SCRIPT = """\
import json, sys
from gitmeter.cli.main import run_cli
for args in json.load(sys.stdin):
    assert run_cli(args) == 0, args
"""


class MeasuredHistory(NamedTuple):
    context: ScenarioContext
    client: ClientFormat
    directory: Path  # the client's directory
    source_paths: list[Path]
    start_ms: int
    generator: HistoryGenerator  # has the expected totals

    @property
    def sandbox(self) -> Sandbox:
        return self.context.sandbox


def create_measured_history(
    context: ScenarioContext, client: ClientFormat, shape: HistoryShape
) -> MeasuredHistory:
    """Run `on`, write a history and declare a task for each branch. Nothing is ingested yet.

    Branch `feat/N` has the task `task N` and the ticket `ABC-N`, and `feat/0` is checked out.
    """
    sandbox = context.sandbox
    directory = sandbox.home_directory / client.directory
    start_ms = get_current_time_ms() + START_DELAY_MS
    print_result("on", sandbox.time_cli("on", run_count=1))
    _declare_branches(sandbox, shape.branch_count)  # first, since `task` ingests
    generator = HistoryGenerator(context.seed, shape, sandbox.worktree)
    client.write_history(generator, directory, start_ms)
    source_paths = list(directory.rglob(client.source_pattern))
    gigabytes = sum(path.stat().st_size for path in source_paths) / 1e9
    print(f"  {generator.call_count:,} calls, {len(source_paths):,} files, {gigabytes:.2f} GB")
    return MeasuredHistory(context, client, directory, source_paths, start_ms, generator)


def run_setup_commands(sandbox: Sandbox, argument_lists: list[list[str]]) -> None:
    """Run many gitmeter commands in one process, for set-up that is not timed."""
    command = [sys.executable, "-c", RUN_COMMANDS_SCRIPT]
    sandbox.run_command(command, stdin=json.dumps(argument_lists))


def verify_report_totals(history: MeasuredHistory) -> None:
    """End the benchmark unless the report has exactly the generated calls and tokens."""
    totals = json.loads(history.sandbox.run_cli("report", "--json"))["totals"]
    actual = {"calls": totals["calls"], "total": totals["total"]}
    expected = {"calls": history.generator.call_count, "total": history.generator.token_count}
    if actual != expected:
        sys.exit(f"Wrong report totals: expected {expected}, got {actual}.")


def _declare_branches(sandbox: Sandbox, branch_count: int) -> None:
    task_commands = []
    for index in range(branch_count):
        branch = f"feat/{index}"
        sandbox.run_git("branch", branch)
        task_commands.append(
            ["task", f"task {index}", "--ticket", f"ABC-{index}", "--branch", branch]
        )
    run_setup_commands(sandbox, task_commands)
    sandbox.run_git("switch", "-q", "feat/0")
