"""From the lines' bases to amounts in the invoice's currency that add up."""

import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from babel.numbers import get_currency_precision

from gitmeter.billing.terms import InvoiceTerms
from gitmeter.core.money import PICODOLLARS_PER_DOLLAR
from gitmeter.core.rounding import allocate_by_largest_remainder


class InvoiceAmounts(NamedTuple):
    line_amounts: list[Decimal]
    subtotal: Decimal
    tax: Decimal
    total: Decimal


def _round_half_up(value: Fraction) -> int:
    return math.floor(value + Fraction(1, 2))


def compute_amounts(bases: Sequence[Fraction], terms: InvoiceTerms) -> InvoiceAmounts:
    """Convert `bases`, in picodollars. Only the subtotal and the tax are rounded."""
    digit_count = get_currency_precision(terms.currency)
    factor = (1 + Fraction(terms.markup_percent) / 100) * Fraction(terms.exchange_rate)
    subtotal = _round_half_up(sum(bases) * factor * 10**digit_count / PICODOLLARS_PER_DOLLAR)
    tax = _round_half_up(subtotal * Fraction(terms.tax_percent) / 100)
    denominator = math.lcm(*(base.denominator for base in bases))
    line_amounts = allocate_by_largest_remainder(subtotal, [int(b * denominator) for b in bases])

    def convert_minor_units(units: int) -> Decimal:
        return Decimal(f"{units}E-{digit_count}")

    return InvoiceAmounts(
        list(map(convert_minor_units, line_amounts)),
        *map(convert_minor_units, (subtotal, tax, subtotal + tax)),
    )
