"""The timings that apply to every client's history: reading it, and reporting on it."""

import statistics
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.harness.history import MeasuredHistory
from benchmarks.harness.results import Baseline, print_result
from benchmarks.harness.sandbox import Sandbox

PROCESSOR_TIME_SCRIPT = """\
import gc, os
from gitmeter.cli.main import run_cli
gc.disable()
run_cli(["ingest"])
times = os.times()
print(times.user + times.system, times.children_user + times.children_system)
"""


def time_first_ingest(
    history: MeasuredHistory,
    ingest_targets: Sequence[float] = (),
    scan_targets: Sequence[float] = (),
    run_count: int = 9,
) -> Baseline:
    """Time ccusage, a first ingest and `scan` in alternation, then `task` during an ingest.

    Return ccusage's time. `history` must not be ingested before the call, and is after it.
    """
    sandbox = history.sandbox
    ccusage_args = [history.client.ccusage_name, "daily", "--json", "--offline"]
    ccusage_command = [history.context.ccusage_path, *ccusage_args]
    ingest_command = ["git", "meter", "ingest"]
    scan_command = ["git", "meter", "scan", history.directory]
    sandbox.save_ledger()

    # These two runs also fill the page cache.
    ccusage_megabytes = sandbox.measure_peak_megabytes(ccusage_command)
    ingest_megabytes = sandbox.measure_peak_megabytes(ingest_command)
    ccusage_durations, ingest_durations, scan_durations = [], [], []
    for _ in range(run_count):
        ccusage_durations.append(sandbox.time_command(ccusage_command, run_count=1))
        sandbox.restore_ledger()
        ingest_durations.append(sandbox.time_command(ingest_command, run_count=1))
        scan_durations.append(sandbox.time_command(scan_command, run_count=1))
    scan_megabytes = sandbox.measure_peak_megabytes(scan_command)

    ccusage = Baseline("ccusage", statistics.median(ccusage_durations))
    ingest_seconds = statistics.median(ingest_durations)
    print_result("ccusage", ccusage.seconds, peak_megabytes=ccusage_megabytes)
    print_result("first ingest", ingest_seconds, ccusage, ingest_targets, ingest_megabytes)
    print_result("scan", statistics.median(scan_durations), ccusage, scan_targets, scan_megabytes)
    sandbox.restore_ledger()
    _print_storing_share(sandbox)
    sandbox.restore_ledger()
    print_result("task during a first ingest, slowest", _time_slowest_task(sandbox))
    return ccusage


def time_reports(
    history: MeasuredHistory, baseline: Baseline, target_ratios: Sequence[float] = ()
) -> None:
    """Time the reporting commands with nothing to ingest, then `report` after one new call."""
    sandbox = history.sandbox
    for command_name in ("report", "log", "tools", "status"):
        print_result(command_name, sandbox.time_cli(command_name), baseline, target_ratios)
    largest_path = max(history.source_paths, key=lambda path: path.stat().st_size)
    append_call = partial(
        history.client.append_call, history.generator, largest_path, history.start_ms
    )
    seconds = sandbox.time_cli("report", setup=append_call)
    print_result("report, one new call", seconds, baseline, target_ratios)


def _print_storing_share(sandbox: Sandbox) -> None:
    output = sandbox.run_command([sys.executable, "-c", PROCESSOR_TIME_SCRIPT])
    storing_seconds, worker_seconds = map(float, output.splitlines()[-1].split())
    total = Baseline("all processes", storing_seconds + worker_seconds)
    print_result("processor time of the storing process", storing_seconds, total, (0.15, 0.08))


def _time_slowest_task(sandbox: Sandbox) -> float:
    durations: list[float] = []
    with ThreadPoolExecutor() as executor:
        ingest = executor.submit(sandbox.run_cli, "ingest")
        while not durations or not ingest.done():
            durations.append(sandbox.time_cli("task", f"task {len(durations)}", run_count=1))
    ingest.result()
    return max(durations)
