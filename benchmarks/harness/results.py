"""Result rows: a duration, its ratio to a baseline, and whether that meets its targets."""

from collections.abc import Iterable
from typing import NamedTuple


class Baseline(NamedTuple):
    name: str
    seconds: float


def print_result(
    label: str,
    seconds: float,
    baseline: Baseline | None = None,
    target_ratios: Iterable[float] = (),
    peak_megabytes: float | None = None,
) -> None:
    """Print one row. A target is met if `seconds` is at most that multiple of `baseline`."""
    line = f"  {label:<38}{seconds * 1000:>8.0f} ms"
    if baseline:
        ratio = seconds / baseline.seconds
        line += f"{ratio:>8.3f} x {baseline.name}"
        for target_ratio in target_ratios:
            line += f", target {target_ratio:g}: {'met' if ratio <= target_ratio else 'MISSED'}"
    if peak_megabytes:
        line += f", {peak_megabytes:.0f} MB"
    print(line, flush=True)
