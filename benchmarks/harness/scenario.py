"""Scenarios, and their discovery in `benchmarks.scenarios`."""

import pkgutil
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

import benchmarks.scenarios
from benchmarks.harness.sandbox import Sandbox


class ScenarioContext(NamedTuple):
    sandbox: Sandbox  # a new one for each scenario
    seed: int
    ccusage_path: str


class Scenario(NamedTuple):
    name: str
    description: str
    run: Callable[[ScenarioContext], None]  # prints its rows with `print_result`


def discover_scenarios() -> dict[str, Scenario]:
    """Return the `SCENARIOS` of every module in `benchmarks.scenarios`, by name."""
    scenarios: dict[str, Scenario] = {}
    for module in pkgutil.iter_modules(benchmarks.scenarios.__path__, "benchmarks.scenarios."):
        for scenario in import_module(module.name).SCENARIOS:
            if scenario.name in scenarios:
                raise ValueError(f"Duplicate scenario name {scenario.name!r} in {module.name}.")
            scenarios[scenario.name] = scenario
    return scenarios
