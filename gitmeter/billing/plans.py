"""The base of each call: its stored cost, or its share of a plan's monthly fee.

Bases are exact fractions of picodollars, since a fee rarely divides evenly.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from gitmeter.core.money import PICODOLLARS_PER_DOLLAR
from gitmeter.model.invoices import PlanMonth
from gitmeter.model.records import UsageRecord

type PlanFees = Mapping[str | None, Decimal]


class FeeKey(NamedTuple):
    """One month of one plan."""

    month: str
    plan_client: str | None  # None for the plan that covers every other client


def find_fee_key(fees: PlanFees, month: str, client: str) -> FeeKey | None:
    """Return the fee that covers a call, or None if it stays at its stored cost."""
    if client in fees:
        return FeeKey(month, client)
    return FeeKey(month, None) if None in fees else None


class PlanAllocator:
    """`pool` has the uninvoiced calls of every repository in the months to be billed."""

    def __init__(
        self,
        fees: PlanFees,
        share_percent: Decimal,
        pool: Iterable[UsageRecord],
        issued_allocations: Mapping[PlanMonth, int],
    ) -> None:
        self._fees = fees
        issued: Counter[FeeKey | None] = Counter()
        for key, picodollars in issued_allocations.items():
            issued[find_fee_key(fees, key.month, key.client)] += picodollars
        self._factors: dict[FeeKey | None, Fraction] = {None: Fraction(1)}  # base over cost
        for fee_key, cost in self._sum_costs(pool).items():
            if fee_key is not None:
                fee = Fraction(fees[fee_key.plan_client]) * Fraction(share_percent) / 100
                remainder = max(Fraction(0), fee * PICODOLLARS_PER_DOLLAR - issued[fee_key])
                self._factors[fee_key] = remainder / cost if cost else Fraction(0)

    def _sum_costs(self, records: Iterable[UsageRecord]) -> Counter[FeeKey | None]:
        costs: Counter[FeeKey | None] = Counter()
        for record in records:
            costs[find_fee_key(self._fees, record.month, record.client)] += record.totals.cost or 0
        return costs

    def compute_base(self, records: Iterable[UsageRecord]) -> Fraction:
        costs = self._sum_costs(records)
        return sum((self._factors[key] * cost for key, cost in costs.items()), Fraction(0))

    def compute_allocations(self, records: Iterable[UsageRecord]) -> dict[PlanMonth, int]:
        """Return what `records` take of the fees, rounded up so that no fee can be exceeded."""
        groups: dict[PlanMonth, list[UsageRecord]] = {}
        for record in records:
            if find_fee_key(self._fees, record.month, record.client):
                groups.setdefault(PlanMonth(record.month, record.client), []).append(record)
        return {key: math.ceil(self.compute_base(group)) for key, group in groups.items()}
