"""`explain` against `report`, on one task."""

import json
import sys
from dataclasses import dataclass

from benchmarks.generators.claude_code import CLAUDE_CODE
from benchmarks.generators.history import HistoryShape
from benchmarks.harness.history import create_measured_history, verify_report_totals
from benchmarks.harness.results import Baseline, print_result
from benchmarks.harness.scenario import Scenario, ScenarioContext

MAX_REPORT_RATIO = 2


@dataclass(frozen=True)
class ExplainBenchmark:
    shape: HistoryShape

    def __call__(self, context: ScenarioContext) -> None:
        sandbox = context.sandbox
        history = create_measured_history(context, CLAUDE_CODE, self.shape)
        verify_report_totals(history)
        actual_count = json.loads(sandbox.run_cli("explain", "--json"))["totals"]["calls"]
        if actual_count != (expected_count := history.generator.call_count):
            sys.exit(f"Wrong explain totals: expected {expected_count} calls, got {actual_count}.")
        baseline = Baseline("report", sandbox.time_cli("report"))
        print_result("report", baseline.seconds)
        for command in ("explain", "explain --json"):
            print_result(command, sandbox.time_cli(*command.split()), baseline, (MAX_REPORT_RATIO,))
        print_result("report --format html", sandbox.time_cli("report", "--format=html"), baseline)


SCENARIOS = [
    Scenario(
        "explain",
        "one task of 10,000 calls",
        ExplainBenchmark(HistoryShape(10_000, text_scale=0.02, branch_count=1)),
    )
]
