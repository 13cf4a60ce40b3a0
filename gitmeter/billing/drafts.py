"""Drafting an invoice for the calls of a query that no issued invoice covers."""

import shlex
from collections import Counter
from datetime import date
from typing import Any, NamedTuple

from gitmeter.billing.amounts import compute_amounts
from gitmeter.billing.document import (
    Invoice,
    InvoiceLine,
    InvoicePeriod,
    InvoiceStatus,
    TimeSpan,
    UsageRow,
)
from gitmeter.billing.marks import InvoicedCalls, UninvoicedUsage
from gitmeter.billing.plans import PlanAllocator, find_fee_key
from gitmeter.billing.terms import InvoiceTerms
from gitmeter.core.errors import GitmeterError
from gitmeter.core.timestamps import get_current_time_ms
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.invoices import load_plan_allocations
from gitmeter.model.invoices import PlanMonth
from gitmeter.model.records import UsageRecord, sum_records
from gitmeter.reports.query import Query, load_usage_records
from gitmeter.reports.scope import find_unmeasured_intervals
from gitmeter.reports.usage import ReportRow, build_rows

MAX_NAMED_MODELS = 5
UNKNOWN_MODEL = "(unknown)"


class Draft(NamedTuple):
    invoice: Invoice
    usages: list[UninvoicedUsage]
    allocations: dict[PlanMonth, int]
    invoiced_call_counts: Counter[str]  # of the matching calls that it leaves out, by invoice
    open_plan_months: list[str]  # the months under a plan that have not ended


def draft_invoice(
    ledger: Ledger, query: Query, terms: InvoiceTerms, all_repositories: bool
) -> Draft:
    """Return the draft, or raise GitmeterError. Call this inside a transaction."""
    invoiced_calls = InvoicedCalls(ledger)
    usages, invoiced_call_counts = invoiced_calls.partition_records(
        load_usage_records(ledger, query, split_days=True, split_commits="commit" in terms.axes)
    )
    if not usages:
        raise _build_no_calls_error(invoiced_call_counts)
    records = [usage.record for usage in usages]
    if not all_repositories:
        _require_single_repository(records)
    _require_prices(records, "on this invoice", "git config")
    plan_months = {r.month for r in records if find_fee_key(terms.plan_fees, r.month, r.client)}
    allocator = PlanAllocator(
        terms.plan_fees,
        terms.plan_share_percent,
        _load_plan_pool(ledger, query, terms, plan_months, invoiced_calls),
        load_plan_allocations(ledger),
    )
    today = query.calendar.get_day(get_current_time_ms())
    return Draft(
        _build_invoice(ledger, query, terms, records, allocator, today),
        usages,
        allocator.compute_allocations(records),
        invoiced_call_counts,
        sorted(month for month in plan_months if month >= today.isoformat()[:7]),
    )


def _build_no_calls_error(invoiced_call_counts: Counter[str]) -> GitmeterError:
    if invoiced_call_counts:
        return GitmeterError(
            f"Every matching call is already on invoice {', '.join(sorted(invoiced_call_counts))}. "
            "To bill them again, first run `git meter invoice --cancel NUMBER`."
        )
    return GitmeterError(
        "No stored call matches, so there is nothing to invoice. "
        "Run `git meter report --by month,ticket` to see what is stored."
    )


def _require_single_repository(records: list[UsageRecord]) -> None:
    """Outside a clone, a query covers every repository, and so other customers' work."""
    if (repository_count := len({record.repository for record in records})) > 1:
        raise GitmeterError(
            f"The current directory is not a git repository, and the matching calls are in "
            f"{repository_count} repositories. Run the command inside the clone to bill, or add "
            "--all to bill them together."
        )


def _require_prices(records: list[UsageRecord], scope: str, config_command: str) -> None:
    models = sorted({r.model or UNKNOWN_MODEL for r in records if r.totals.unpriced_count})
    if models:
        example_model = next((model for model in models if model != UNKNOWN_MODEL), "MODEL")
        key = shlex.quote(f"meter-rate.{example_model}.input")
        raise GitmeterError(
            f"Calls to {', '.join(models[:MAX_NAMED_MODELS])} {scope} are unpriced, so the amounts "
            f"would be wrong. Set dollars per million tokens with `{config_command} "
            f"{key} 3`, and .output, .cache-read and .cache-write, "
            "or upgrade gitmeter."
        )


def _load_plan_pool(
    ledger: Ledger, query: Query, terms: InvoiceTerms, months: set[str], invoiced: InvoicedCalls
) -> list[UsageRecord]:
    """Return the uninvoiced calls of every repository that a plan covers in `months`."""
    records = []
    for month in months:
        month_query = Query(query.calendar, period=query.calendar.parse_period(None, None, month))
        records += [
            record
            for record in load_usage_records(ledger, month_query, split_days=True)
            if find_fee_key(terms.plan_fees, month, record.client)
        ]
    pool = [usage.record for usage in invoiced.partition_records(records).uninvoiced]
    _require_prices(pool, "that share this invoice's plan", "git config --global")
    return pool


def _build_invoice(
    ledger: Ledger,
    query: Query,
    terms: InvoiceTerms,
    records: list[UsageRecord],
    allocator: PlanAllocator,
    today: date,
) -> Invoice:
    rows = build_rows(records, terms.axes)
    amounts = compute_amounts([allocator.compute_base(row.records) for row in rows], terms)
    return Invoice(
        number=None,
        status=InvoiceStatus.DRAFT,
        issue_date=today,
        sender=terms.sender,
        recipient=terms.recipient,
        period=_build_period(ledger, query, records),
        by=list(terms.axes),
        currency=terms.currency,
        lines=[
            InvoiceLine(**_get_row_fields(row), amount=amount)
            for row, amount in zip(rows, amounts.line_amounts, strict=True)
        ],
        subtotal=amounts.subtotal,
        tax_percent=terms.tax_percent,
        tax=amounts.tax,
        total=amounts.total,
        note=terms.note,
        locale=terms.locale,
        breakdown=[UsageRow(**_get_row_fields(row)) for row in build_rows(records, ["model"])],
        incomplete=sum_records(records).incomplete_count,
    )


def _get_row_fields(row: ReportRow) -> dict[str, Any]:
    return {
        **{axis.replace("-", "_"): value for axis, value in row.values.items()},
        "calls": row.totals.call_count,
        "tokens": row.totals.total_tokens,
        "input": row.totals.input,
        "output": row.totals.output,
        "cache_read": row.totals.cache_read,
        "cache_write": row.totals.cache_write,
    }


def _build_period(ledger: Ledger, query: Query, records: list[UsageRecord]) -> InvoicePeriod:
    """An open end of the query's period is replaced by the day of the first or last call."""
    calendar, period = query.calendar, query.period
    first_day = period.first_day or calendar.get_day(min(record.first_ms for record in records))
    last_day = period.last_day or calendar.get_day(max(record.last_ms for record in records))
    billed_days = calendar.build_period(first_day, last_day)
    bounded_period = period._replace(end_ms=min(period.end_ms, billed_days.end_ms))
    unmeasured = [
        TimeSpan(calendar.format_time(interval.start_ms), calendar.format_time(interval.end_ms))
        for interval in find_unmeasured_intervals(ledger, query.repository_id, bounded_period)
        if interval.end_ms > billed_days.start_ms
    ]
    return InvoicePeriod(first_day, last_day, calendar.zone_name, unmeasured)
