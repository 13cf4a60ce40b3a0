"""Options that several commands share. typer does not accept `type` statements as annotations."""

from collections.abc import Sequence
from typing import Annotated

from typer import Option

JsonOption = Annotated[bool, Option("--json", help="Print JSON.")]
SinceOption = Annotated[
    str | None,
    Option("--since", metavar="DAY", help="Only calls on or after this day, as YYYY-MM-DD."),
]
UntilOption = Annotated[
    str | None, Option("--until", metavar="DAY", help="Only calls on or before this day.")
]
OutputOption = Annotated[
    str | None, Option("-o", "--output", metavar="FILE", help="Write here, not to stdout.")
]


def build_axes_option(allowed_axes: Sequence[str]) -> object:
    """Return the --by option, for use in `Annotated`."""
    return Option("--by", metavar="AXIS[,AXIS...]", help=f"Group by: {', '.join(allowed_axes)}.")


def parse_output_path(value: str | None) -> str | None:
    """Return the file that --output names, or None for stdout."""
    return None if value == "-" else value
