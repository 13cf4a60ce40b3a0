"""What `invoice` tells its user, and never the user's client."""

import shlex

from gitmeter.billing.document import Invoice, InvoiceStatus
from gitmeter.billing.terms import BASE_CURRENCY, InvoiceTerms
from gitmeter.operations.filters import FILTER_AXES, FilterOptions
from gitmeter.operations.invoices import InvoiceResult
from gitmeter.output.formatting import format_count, format_name_list
from gitmeter.output.invoice_text import format_amount, split_text_lines
from gitmeter.output.labels import format_period
from gitmeter.output.table import render_table
from gitmeter.output.text_layout import TerminalStyle, join_lines


def list_invoice_notices(result: InvoiceResult, filters: FilterOptions) -> list[str]:
    invoice, notices = result.invoice, []
    if hidden_terms := _list_hidden_terms(result.terms):
        notices.append(f"Applied, but not shown on the invoice: {', '.join(hidden_terms)}.")
    if counts := result.invoiced_call_counts:
        subject = format_count(counts.total(), "call") if counts.total() else "overhead"
        notices.append(f"Left out {subject} on invoice {format_name_list(sorted(counts))}.")
    if result.unattributed_totals:
        calls = format_count(result.unattributed_totals.call_count, "call")
        notices.append(f"Unattributed: {calls}. Claim with `{_format_claim_command(filters)}`.")
    if invoice.status is InvoiceStatus.ISSUED:
        notices.append(
            f"Issued invoice {invoice.number}, for {format_amount(invoice, invoice.total)}. "
            f"`git meter invoice --show {invoice.number}` prints it again."
        )
    elif result.open_plan_months:
        notices.append(
            f"This is a draft. The plan's month {result.open_plan_months[0]} has not ended, so "
            "its shares can still change, and it cannot be issued yet."
        )
    else:
        notices.append("This is a draft, and nothing was stored. Add --issue to issue it.")
    return notices


def _list_hidden_terms(terms: InvoiceTerms) -> list[str]:
    """Return the terms that change the amounts, so that the user can notice a mistyped one."""
    phrases = [
        f"a plan of ${fee:f} a month" + (f" for {client}" if client else "")
        for client, fee in terms.plan_fees.items()
    ]
    if terms.plan_fees and terms.plan_share_percent != 100:
        phrases.append(f"a plan share of {terms.plan_share_percent:f}%")
    if terms.markup_percent:
        phrases.append(f"a markup of {terms.markup_percent:f}%")
    if terms.currency != BASE_CURRENCY:
        phrases.append(f"{terms.exchange_rate:f} {terms.currency} for a dollar")
    return phrases


def _format_claim_command(filters: FilterOptions) -> str:
    words = ["git", "meter", "reassign", "--unattributed"]
    for name in (*FILTER_AXES, "commits"):
        words += [f"--{name}={value}" for value in getattr(filters, name)]
    for name in ("since", "until", "period"):
        if value := getattr(filters, name):
            words += [f"--{name}", value]
    if filters.all_repositories:
        words.append("--all")
    return f"{shlex.join(words)} --to NAME"


def describe_cancellation(invoice: Invoice) -> str:
    return f"Cancelled invoice {invoice.number}. Its calls can be billed again, under a new number."


def render_invoice_list(invoices: list[Invoice], style: TerminalStyle) -> str:
    if not invoices:
        return "No invoice has been issued.\n"
    rows = [
        [
            invoice.number or "",
            invoice.status,
            next(iter(split_text_lines(invoice.recipient)), ""),
            format_period(invoice.period.since, invoice.period.until),
            format_amount(invoice, invoice.total),
        ]
        for invoice in invoices
    ]
    return join_lines(render_table(["Number", "Status", "To", "Period", "Total"], rows, style, 4))
