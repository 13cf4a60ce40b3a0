"""`show` on large request logs."""

from benchmarks.generators.request_log import write_request_log
from benchmarks.harness.results import print_result
from benchmarks.harness.scenario import Scenario, ScenarioContext

LOG_SIZES_BYTES = (10**8, 10**9)


def time_request_logs(context: ScenarioContext) -> None:
    sandbox = context.sandbox
    log_path = sandbox.home_directory / "requests.jsonl"
    command = ["git", "meter", "show", log_path, "--json"]
    for size_bytes in LOG_SIZES_BYTES:
        write_request_log(log_path, size_bytes, context.seed)
        peak_megabytes = sandbox.measure_peak_megabytes(command)
        seconds = sandbox.time_command(command, run_count=3)
        label = f"show, {log_path.stat().st_size / 1e6:.0f} MB"
        print_result(label, seconds, peak_megabytes=peak_megabytes)


SCENARIOS = [Scenario("request-log", "show on proxy logs of 100 MB and 1 GB", time_request_logs)]
