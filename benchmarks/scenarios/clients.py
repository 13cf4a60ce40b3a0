"""Gemini CLI, OpenCode and Copilot CLI histories, each beside ccusage's command for that client."""

from benchmarks.generators.copilot_cli import COPILOT_CLI
from benchmarks.generators.gemini_cli import GEMINI_CLI
from benchmarks.generators.opencode import OPENCODE
from benchmarks.generators.shapes import HEAVY
from benchmarks.harness.scenario import Scenario
from benchmarks.scenarios.histories import HistoryBenchmark

_FORMATS_BY_DISPLAY_NAME = {
    "Gemini CLI": GEMINI_CLI,
    "OpenCode": OPENCODE,
    "Copilot CLI": COPILOT_CLI,
}

SCENARIOS = [
    Scenario(
        client.ccusage_name,
        f"265,000 {display_name} calls",
        HistoryBenchmark(HEAVY, client, ingest_targets=(1,)),
    )
    for display_name, client in _FORMATS_BY_DISPLAY_NAME.items()
]
