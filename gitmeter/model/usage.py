"""Token counts, rates, and exact totals over calls."""

from collections.abc import Iterable, Sequence
from operator import add, sub
from typing import Any, Protocol, Self

from msgspec import Struct
from msgspec.structs import astuple


class HasCounters(Protocol):
    """A call, a segment or a total."""

    @property
    def input(self) -> int | None: ...
    @property
    def output(self) -> int | None: ...
    @property
    def cache_read(self) -> int | None: ...
    @property
    def cache_write(self) -> int | None: ...
    @property
    def cache_write_1h(self) -> int: ...
    @property
    def searches(self) -> int: ...


class TokenCounts(Struct, frozen=True, omit_defaults=True, gc=False):
    """The billed quantities, with unknown counters as zero."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0  # a part of `cache_write`
    searches: int = 0

    def __add__(self, other: Self) -> TokenCounts:
        return TokenCounts(*map(add, astuple(self), astuple(other), strict=True))

    def __sub__(self, other: Self) -> TokenCounts:
        return TokenCounts(*map(sub, astuple(self), astuple(other), strict=True))


class Rate(Struct, frozen=True, gc=False):
    """Picodollars per token, and per search. A price is None if there is none."""

    input: int | None
    output: int | None
    cache_read: int | None
    cache_write: int | None
    cache_write_1h: int | None
    search: int | None
    is_custom: bool = False


# For calls without any known quantity, when their model has no rate. They are not unpriced.
EMPTY_RATE = Rate(None, None, None, None, None, None)


class UsageTotals(Struct, frozen=True, gc=False):
    """Sums over calls. A counter or cost is None if there are calls and none has a value for it."""

    call_count: int = 0
    input: int | None = 0
    output: int | None = 0
    cache_read: int | None = 0
    cache_write: int | None = 0
    cache_write_1h: int = 0
    searches: int = 0
    incomplete_count: int = 0  # calls with an unknown counter
    unpriced_count: int = 0
    custom_rate_count: int = 0
    input_cost: int | None = 0  # costs are in picodollars
    output_cost: int | None = 0
    cache_read_cost: int | None = 0
    cache_write_cost: int | None = 0
    search_cost: int | None = 0

    @property
    def total_tokens(self) -> int | None:
        return sum_known((self.input, self.output, self.cache_read, self.cache_write))

    @property
    def cost(self) -> int | None:
        return sum_known(
            (
                self.input_cost,
                self.output_cost,
                self.cache_read_cost,
                self.cache_write_cost,
                self.search_cost,
            )
        )


class ToolTotals(Struct, frozen=True, gc=False):
    use_counts: dict[str, int] = {}  # by tool name
    error_count: int = 0


class CumulativeUsage(Struct):
    """A client's own running totals for a session, which include calls it does not itemize."""

    session_id: str
    start_ms: int
    end_ms: int  # it covers the session's calls before this time
    counts_by_model: dict[str, TokenCounts]  # by requested model


class ConsentedCumulativeUsage(Struct):
    """Cumulative usage that has passed a filter."""

    clone_id: str
    usage: CumulativeUsage


def get_token_counts(counters: HasCounters) -> TokenCounts:
    return TokenCounts(
        counters.input or 0,
        counters.output or 0,
        counters.cache_read or 0,
        counters.cache_write or 0,
        counters.cache_write_1h,
        counters.searches,
    )


def has_unknown_usage(counters: HasCounters) -> bool:
    """Return whether no billed quantity is known, so that there is nothing to price."""
    return (
        counters.output is None
        and counters.input is None
        and counters.cache_read is None
        and counters.cache_write is None
        and not counters.searches
    )


def compute_totals(
    counters: HasCounters,
    rate: Rate | None,
    record_count: int,
    incomplete_count: int,
    is_itemized: bool,
) -> UsageTotals:
    """Price the summed `counters` of `record_count` records. Only itemized ones count as calls."""
    input_cost = output_cost = cache_read_cost = cache_write_cost = search_cost = None
    if has_unknown_usage(counters):
        rate = EMPTY_RATE
    elif rate is not None:
        cache_write_5m = (counters.cache_write or 0) - counters.cache_write_1h
        input_cost = (counters.input or 0) * (rate.input or 0)
        output_cost = (counters.output or 0) * (rate.output or 0)
        cache_read_cost = (counters.cache_read or 0) * (rate.cache_read or 0)
        cache_write_cost = cache_write_5m * (rate.cache_write or 0)
        cache_write_cost += counters.cache_write_1h * (rate.cache_write_1h or 0)
        search_cost = counters.searches * (rate.search or 0)
    return UsageTotals(
        record_count if is_itemized else 0,
        counters.input,
        counters.output,
        counters.cache_read,
        counters.cache_write,
        counters.cache_write_1h,
        counters.searches,
        incomplete_count,
        record_count if rate is None else 0,
        record_count if rate is not None and rate.is_custom else 0,
        input_cost,
        output_cost,
        cache_read_cost,
        cache_write_cost,
        search_cost,
    )


def sum_known(values: Sequence[Any]) -> int | None:
    """Sum the integers in `values`, skipping None. Return None if every value is None."""
    try:
        total: int = sum(values)
    except TypeError:
        known_values = [value for value in values if value is not None]
        return sum(known_values) if known_values else None
    return total


def sum_totals(totals: Iterable[UsageTotals]) -> UsageTotals:
    sums: Iterable[Any] = map(sum_known, zip(*map(astuple, totals), strict=True))
    return UsageTotals(*sums)


def sum_tool_totals(totals: Iterable[ToolTotals]) -> ToolTotals:
    use_counts: dict[str, int] = {}
    error_count = 0
    for tool_totals in totals:
        error_count += tool_totals.error_count
        for name, use_count in tool_totals.use_counts.items():
            use_counts[name] = use_counts.get(name, 0) + use_count
    return ToolTotals(use_counts, error_count)
