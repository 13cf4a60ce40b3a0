"""The --by option."""

from collections.abc import Sequence

from gitmeter.core.errors import UsageError
from gitmeter.model.records import AXES

LEDGER_AXES = ("task", "ticket", "person", "commit", "source")
SCAN_AXES = tuple(axis for axis in AXES if axis not in LEDGER_AXES)


def parse_axes(
    text: str, allowed_axes: Sequence[str] = AXES, parameter: str = "--by"
) -> tuple[str, ...]:
    """Parse a comma-separated list of axes, dropping repeats."""
    axes = [axis.strip().lower().replace("_", "-") for axis in text.split(",")]
    for axis in axes:
        if axis not in allowed_axes:
            cause = "this axis needs the ledger" if axis in AXES else "unknown axis"
            raise UsageError(
                f'Invalid {parameter} "{axis}": {cause}. Use one of {", ".join(allowed_axes)}.'
            )
    return tuple(dict.fromkeys(axes))


def get_row_keys(axes: Sequence[str]) -> tuple[str, ...]:
    """Return `axes`, followed by "reason" if they include the task or the ticket."""
    return (*axes, "reason") if "task" in axes or "ticket" in axes else tuple(axes)
