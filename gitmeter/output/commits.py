"""The labels of commits, and the output of `trailer`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from gitmeter.core.escaping import escape_control_characters
from gitmeter.output.formatting import format_cost

if TYPE_CHECKING:
    from gitmeter.model.usage import UsageTotals

UNCOMMITTED_LABEL = "(not committed)"
SHORT_HASH_LENGTH = 10
TRAILER_KEY = "AI-Cost"


def format_commit_label(commit_hash: str | None, subjects: Mapping[str, str]) -> str:
    """Return the short hash, which a forge links, and the escaped subject if git has it."""
    if commit_hash is None:
        return UNCOMMITTED_LABEL
    subject = escape_control_characters(subjects.get(commit_hash, ""))
    return f"{commit_hash[:SHORT_HASH_LENGTH]} {subject}".rstrip()


def format_trailer(totals: UsageTotals) -> str:
    return f"{TRAILER_KEY}: {format_cost(totals)}"
