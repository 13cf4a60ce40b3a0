"""The labels, numbers and notes that every format of an invoice shares."""

from datetime import date
from decimal import Decimal
from typing import NamedTuple

from babel.dates import format_date
from babel.numbers import format_currency, format_decimal, format_percent

from gitmeter.billing.document import Invoice, InvoiceStatus, UsageRow
from gitmeter.core.escaping import escape_control_characters
from gitmeter.output.formatting import format_count, format_name_list
from gitmeter.output.labels import format_axis_heading, format_axis_value, format_period
from gitmeter.reports.axes import get_row_keys


class TextTable(NamedTuple):
    """Cells that are safe on a terminal. The first `label_count` columns hold names."""

    headings: list[str]
    rows: list[list[str]]
    label_count: int


class SummaryRow(NamedTuple):
    label: str
    amount: str


def format_invoice_title(invoice: Invoice) -> str:
    if invoice.status is InvoiceStatus.DRAFT:
        return "DRAFT invoice"
    suffix = " (CANCELLED)" if invoice.status is InvoiceStatus.CANCELLED else ""
    return f"Invoice {invoice.number}{suffix}"


def format_amount(invoice: Invoice, amount: Decimal) -> str:
    """Format `amount` with the digits that it has, whatever the currency has today."""
    return format_currency(
        amount, invoice.currency, locale=invoice.locale, decimal_quantization=False
    )


def _format_number(invoice: Invoice, number: int | None) -> str:
    return "-" if number is None else format_decimal(number, locale=invoice.locale)


def _format_day(invoice: Invoice, day: date) -> str:
    return format_date(day, locale=invoice.locale)


def list_invoice_facts(invoice: Invoice) -> dict[str, str]:
    period = invoice.period
    return {
        "Date": _format_day(invoice, invoice.issue_date),
        "Period": format_period(*(_format_day(invoice, d) for d in (period.since, period.until))),
        "Currency": invoice.currency,
    }


def split_text_lines(text: str | None) -> list[str]:
    """Return the escaped lines of an address or a note."""
    return list(map(escape_control_characters, (text or "").splitlines()))


def _list_labels(row: UsageRow, axes: list[str]) -> list[str]:
    values = row.get_axis_values(get_row_keys(axes))
    return [format_axis_value(axis, values) for axis in axes]


def build_line_table(invoice: Invoice) -> TextTable:
    rows = [
        [
            *_list_labels(line, invoice.by),
            _format_number(invoice, line.calls),
            _format_number(invoice, line.tokens),
            format_amount(invoice, line.amount),
        ]
        for line in invoice.lines
    ]
    headings = [*map(format_axis_heading, invoice.by), "Calls", "Tokens", "Amount"]
    return TextTable(headings, rows, len(invoice.by))


def build_breakdown_table(invoice: Invoice) -> TextTable:
    rows = []
    for row in invoice.breakdown:
        counts = row.calls, row.input, row.output, row.cache_read, row.cache_write
        rows.append([*_list_labels(row, ["model"]), *(_format_number(invoice, n) for n in counts)])
    return TextTable(["Model", "Calls", "Input", "Output", "Cache read", "Cache write"], rows, 1)


def list_summary_rows(invoice: Invoice) -> list[SummaryRow]:
    """Return the subtotal, the tax and the total."""
    tax_rate = format_percent(
        invoice.tax_percent / 100, locale=invoice.locale, decimal_quantization=False
    )
    return [
        SummaryRow("Subtotal", format_amount(invoice, invoice.subtotal)),
        SummaryRow(f"Tax {tax_rate}", format_amount(invoice, invoice.tax)),
        SummaryRow("Total", format_amount(invoice, invoice.total)),
    ]


def list_invoice_caveats(invoice: Invoice) -> list[str]:
    caveats = []
    if invoice.incomplete:
        calls = format_count(invoice.incomplete, "call")
        caveats.append(f"A token count is unknown in {calls}; only known tokens are billed.")
    if spans := [f"{span.since} to {span.until}" for span in invoice.period.unmeasured]:
        zone = escape_control_characters(invoice.period.timezone)
        caveats.append(f"Part of the period was not measured: {format_name_list(spans)} ({zone}).")
    return caveats
