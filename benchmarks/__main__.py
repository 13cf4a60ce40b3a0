"""Time every command and hook as a user runs it, beside ccusage where it does the same job."""

import argparse
import random
import tempfile
from pathlib import Path

from benchmarks.harness.sandbox import Sandbox
from benchmarks.harness.scenario import Scenario, ScenarioContext, discover_scenarios

DEFAULT_SCENARIO_NAMES = ["small", "heavy", "codex"]


def parse_arguments(scenarios: dict[str, Scenario]) -> argparse.Namespace:
    descriptions = [f"  {name:<16}{scenario.description}" for name, scenario in scenarios.items()]
    parser = argparse.ArgumentParser(
        "scripts/bench",
        description=__doc__,
        epilog="\n".join(["scenarios:", *descriptions]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "names",
        nargs="*",
        choices=["all", *scenarios],
        metavar="SCENARIO",
        help=f"a scenario below, or all (default: {' '.join(DEFAULT_SCENARIO_NAMES)})",
    )
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: random")
    parser.add_argument("--ccusage", required=True, help=argparse.SUPPRESS)
    return parser.parse_args()


def main() -> None:
    scenarios = discover_scenarios()
    arguments = parse_arguments(scenarios)
    names = list(scenarios) if "all" in arguments.names else arguments.names
    for name in names or DEFAULT_SCENARIO_NAMES:
        print(f"{name}, seed {arguments.seed}", flush=True)
        with tempfile.TemporaryDirectory() as root_directory:
            sandbox = Sandbox(Path(root_directory).resolve())
            scenarios[name].run(ScenarioContext(sandbox, arguments.seed, arguments.ccusage))


if __name__ == "__main__":
    main()
