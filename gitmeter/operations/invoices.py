"""`invoice`: drafting, issuing, listing, showing and cancelling."""

import re
from collections import Counter
from typing import NamedTuple

from msgspec.structs import replace

from gitmeter.billing.document import Invoice, InvoiceStatus, decode_stored_invoice, sign_invoice
from gitmeter.billing.drafts import Draft, draft_invoice
from gitmeter.billing.marks import build_invoice_marks
from gitmeter.billing.settings import SETTING_PREFIX, merge_invoice_settings
from gitmeter.billing.terms import InvoiceTerms, TermOptions, resolve_terms
from gitmeter.consent.signing_key import KeyUnavailableError, load_private_key
from gitmeter.core.errors import GitmeterError
from gitmeter.core.escaping import replace_surrogates
from gitmeter.git.repository import discover_repository
from gitmeter.git.setting_entries import list_setting_entries
from gitmeter.ingest.progress import ProgressListener
from gitmeter.ledger import invoices
from gitmeter.ledger.connection import Ledger, ReadTransaction, Transaction, open_ledger
from gitmeter.model.attributions import UnattributedReason
from gitmeter.model.records import sum_records
from gitmeter.model.usage import UsageTotals
from gitmeter.operations.filters import FilterOptions
from gitmeter.operations.ingest import refresh_backup
from gitmeter.operations.queries import QueryContext, prepare_query
from gitmeter.reports.query import Query


class InvoiceResult(NamedTuple):
    context: QueryContext
    invoice: Invoice
    invoiced_call_counts: Counter[str]  # of the matching calls that were left out, by invoice
    unattributed_totals: UsageTotals | None  # of the calls that have no declaration
    open_plan_months: list[str]
    terms: InvoiceTerms


def create_invoice(
    filters: FilterOptions, options: TermOptions, issue: bool, listener: ProgressListener
) -> InvoiceResult:
    """Ingest, and draft an invoice. With `issue`, also number, sign and store it."""
    settings = merge_invoice_settings(list_setting_entries(f"^{re.escape(SETTING_PREFIX)}"))
    terms = resolve_terms(options, settings.values, settings.plans)
    context = prepare_query(filters, discover_repository(), listener)
    if issue:
        draft = _issue_invoice(context.query, terms, filters.all_repositories)
    else:
        with ReadTransaction(context.ledger):
            draft = draft_invoice(context.ledger, context.query, terms, filters.all_repositories)
    records = [usage.record for usage in draft.usages]
    unattributed = [record for record in records if record.reason == UnattributedReason.NO_BINDING]
    return InvoiceResult(
        context,
        draft.invoice,
        draft.invoiced_call_counts,
        sum_records(unattributed) if unattributed else None,
        draft.open_plan_months,
        terms,
    )


def _issue_invoice(query: Query, terms: InvoiceTerms, all_repositories: bool) -> Draft:
    """Return the draft, with the issued invoice in it."""
    ledger = open_ledger()
    with Transaction(ledger):  # so that a second command sees this one's number and calls
        draft = draft_invoice(ledger, query, terms, all_repositories)
        if draft.open_plan_months:
            raise GitmeterError(
                f"The plan's month {draft.open_plan_months[0]} has not ended, so its shares can "
                "still change. Use --period last-month, or drop --issue for a draft."
            )
        number = invoices.take_invoice_number(ledger, draft.invoice.issue_date.year)
        document = _sign_with_status(replace(draft.invoice, number=number), InvoiceStatus.ISSUED)
        marks = build_invoice_marks(ledger, number, draft.usages)
        invoices.store_invoice(ledger, number, document, marks, draft.allocations)
    refresh_backup(ledger)
    return draft._replace(invoice=decode_stored_invoice(document))


def _sign_with_status(invoice: Invoice, status: InvoiceStatus) -> bytes:
    if private_key := load_private_key():
        return sign_invoice(private_key, replace(invoice, status=status))
    raise KeyUnavailableError


def list_invoices() -> list[Invoice]:
    return list(map(decode_stored_invoice, invoices.list_invoice_documents(open_ledger())))


def load_invoice(number: str) -> Invoice:
    return _require_invoice(open_ledger(), number)


def cancel_invoice(number: str) -> Invoice:
    """Free the calls and fees of the invoice `number`, and return it as it is now."""
    ledger = open_ledger()
    with Transaction(ledger):
        invoice = _require_invoice(ledger, number)
        if invoice.status is InvoiceStatus.CANCELLED:
            raise GitmeterError(f"Invoice {invoice.number} is already cancelled.")
        document = _sign_with_status(invoice, InvoiceStatus.CANCELLED)
        invoices.release_invoice(ledger, number.strip(), document)
    refresh_backup(ledger)
    return decode_stored_invoice(document)


def _require_invoice(ledger: Ledger, number: str) -> Invoice:
    if document := invoices.find_invoice_document(ledger, replace_surrogates(number.strip())):
        return decode_stored_invoice(document)
    raise GitmeterError(
        f'There is no invoice "{number}". `git meter invoice --list` lists the numbers.'
    )
