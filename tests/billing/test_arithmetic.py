"""The exact arithmetic of plans and amounts, without a ledger."""

from decimal import Decimal
from fractions import Fraction

import pytest

from gitmeter.billing.amounts import InvoiceAmounts, compute_amounts
from gitmeter.billing.plans import PlanAllocator
from gitmeter.billing.terms import TermOptions, resolve_terms
from gitmeter.core.money import PICODOLLARS_PER_DOLLAR as DOLLAR
from gitmeter.model.invoices import PlanMonth
from gitmeter.model.records import UsageRecord
from gitmeter.model.usage import UsageTotals

JANUARY, FEBRUARY = "2099-01", "2099-02"


def build_record(cost, client="codex", month=JANUARY):
    return UsageRecord(totals=UsageTotals(output_cost=cost), client=client, month=month)


@pytest.mark.parametrize(
    ("currency", "expected_amounts"),
    [
        ("EUR", ["3.68", "7.36", "11.04", "2.10", "13.14"]),
        ("JPY", ["4", "7", "11", "2", "13"]),
        ("KWD", ["3.680", "7.360", "11.040", "2.098", "13.138"]),
    ],
)
def test_amounts_have_the_digits_of_their_currency(currency, expected_amounts):
    options = TermOptions(currency=currency, exchange_rate="0.92", markup="20", tax="19")
    bases = [Fraction(10 * DOLLAR, 3), Fraction(20 * DOLLAR, 3)]
    amounts = compute_amounts(bases, resolve_terms(options, {}, []))
    values = [*amounts.line_amounts, amounts.subtotal, amounts.tax, amounts.total]
    assert list(map(str, values)) == expected_amounts


def test_half_a_cent_is_rounded_up_and_the_larger_fraction_gets_it():
    terms = resolve_terms(TermOptions(tax="50"), {}, [])
    bases = [DOLLAR // 400 + Fraction(sign, 3) for sign in (-1, 1)]
    cent = Decimal("0.01")
    assert compute_amounts(bases, terms) == InvoiceAmounts([0, cent], cent, cent, 2 * cent)
    assert compute_amounts([bases[0], bases[0]], terms).total == 0


def test_each_month_and_plan_has_its_own_pool():
    pool = [
        *(build_record(1), build_record(3), build_record(5, month=FEBRUARY)),
        *(build_record(1, "opencode"), build_record(9, "claude-code")),
        build_record(7, "claude-code", FEBRUARY),
    ]
    allocator = PlanAllocator({"codex": Decimal(40), None: Decimal(200)}, Decimal(50), pool, {})
    assert [allocator.compute_base([record]) / DOLLAR for record in pool] == [
        *(5, 15, 20),
        *(10, 90, 100),
    ]


def test_call_without_a_plan_keeps_its_cost_and_takes_no_allocation():
    records = [build_record(7, "opencode"), build_record(1), build_record(3)]
    allocator = PlanAllocator({"codex": Decimal(20)}, Decimal(100), records, {})
    assert allocator.compute_base(records) == 20 * DOLLAR + 7
    assert allocator.compute_allocations(records) == {PlanMonth(JANUARY, "codex"): 20 * DOLLAR}


@pytest.mark.parametrize("plan_client", [None, "codex"])
@pytest.mark.parametrize(("issued_dollars", "expected_dollars"), [(5, 15), (20, 0), (30, 0)])
def test_issued_allocations_reduce_the_fee(plan_client, issued_dollars, expected_dollars):
    issued = {PlanMonth(JANUARY, "codex"): issued_dollars * DOLLAR, PlanMonth(FEBRUARY, "codex"): 1}
    pool = [build_record(1)]
    allocator = PlanAllocator({plan_client: Decimal(20)}, Decimal(100), pool, issued)
    assert allocator.compute_base(pool) == expected_dollars * DOLLAR


def test_allocations_of_all_clients_count_against_a_common_plan():
    issued = {PlanMonth(JANUARY, client): 5 * DOLLAR for client in ("codex", "opencode")}
    pool = [build_record(1), build_record(2, "opencode")]
    allocator = PlanAllocator({None: Decimal(20)}, Decimal(100), pool, issued)
    assert allocator.compute_allocations(pool) == {
        PlanMonth(JANUARY, "codex"): 3_333_333_333_334,
        PlanMonth(JANUARY, "opencode"): 6_666_666_666_667,
    }


def test_calls_without_a_cost_take_none_of_the_fee():
    pool = [build_record(0)]
    allocator = PlanAllocator({None: Decimal(20)}, Decimal(100), pool, {})
    assert allocator.compute_base(pool) == 0
