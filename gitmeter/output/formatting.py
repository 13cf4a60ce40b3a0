"""Numbers, money and names as text. Hooks import this, so it uses only the standard library."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gitmeter.core.escaping import escape_control_characters
from gitmeter.core.money import round_to_cents

if TYPE_CHECKING:
    from gitmeter.model.usage import UsageTotals

MAX_LISTED_NAMES = 3
_UUID_LENGTH = 36
_UUID_VERSION_INDEX = 14


def format_count(count: int, noun: str) -> str:
    """Return `count` with the singular or plural of `noun`, as in "1,200 calls"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_exact_number(number: int | None) -> str:
    """Format `number` with thousands separators, or as "-" if it is unknown."""
    return "-" if number is None else f"{number:,}"


def format_compact_number(number: int | None) -> str:
    """Format `number` to three significant digits (999, 1.23k, 45.6M), or as "-" if unknown."""
    if number is None:
        return "-"
    value = float(number)
    for suffix in ("", "k", "M", "B"):
        if value < 999.5:
            return f"{value:.3g}{suffix}"
        value /= 1000
    return f"{value:,.1f}T"


def format_percentage(ratio: float) -> str:
    return "<1%" if 0 < ratio < 0.005 else f"{ratio:.0%}"


def format_dollars(picodollars: int | None) -> str:
    """Format an amount to the cent. None is "unpriced"; a positive amount is never $0.00."""
    if picodollars is None:
        return "unpriced"
    dollars, cents = divmod(round_to_cents(picodollars), 100)
    if picodollars and not (dollars or cents):
        return "<$0.01"
    return f"${dollars:,}.{cents:02}"


def format_cost(totals: UsageTotals) -> str:
    """Format the cost of `totals`, with "+" if unpriced calls make it a lower bound."""
    return qualify_cost(format_dollars(totals.cost), totals)


def qualify_cost(amount: str, totals: UsageTotals) -> str:
    """Mark the formatted `amount` of `totals` as a lower bound, or as unknown if no counter is."""
    if totals.cost is None:
        return "unknown" if totals.incomplete_count and not totals.unpriced_count else amount
    return amount + ("+" if totals.unpriced_count else "")


def format_usage(totals: UsageTotals, cost: str | None = None) -> str:
    """Format `totals` as in "12 calls, 1.23M tokens, $4.56". `cost` replaces the last item."""
    calls = format_count(totals.call_count, "call")
    tokens = (
        "unknown" if totals.total_tokens is None else format_compact_number(totals.total_tokens)
    )
    return f"{calls}, {tokens} tokens, {cost or format_cost(totals)}"


def format_task(task: str | None, ticket: str | None) -> str:
    if task is None:
        return "no task"
    return f'"{task}" ({ticket})' if ticket else f'"{task}"'


def format_name_list(names: Sequence[str]) -> str:
    """Join and escape the first MAX_LISTED_NAMES of `names`, as in "a, b, c and 4 more"."""
    text = escape_control_characters(", ".join(names[:MAX_LISTED_NAMES]))
    omitted_count = len(names) - MAX_LISTED_NAMES
    return f"{text} and {omitted_count} more" if omitted_count > 0 else text


def abbreviate_session_id(session_id: str) -> str:
    """Return a prefix of a UUID, and any other id whole.

    A UUIDv7 starts with a timestamp, so it needs a longer prefix to be distinct.
    """
    if len(session_id) != _UUID_LENGTH:
        return session_id
    return session_id[:18] if session_id[_UUID_VERSION_INDEX] == "7" else session_id[:8]
